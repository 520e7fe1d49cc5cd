//! Getting bytes from a caller's thread into staged, hashed files without ever blocking that thread.

mod blocks;
mod handover;
pub(crate) mod multipart;
mod pipeline;
mod staged;

use std::sync::{Arc, mpsc};
use std::thread;

pub use blocks::is_small;
use blocks::{Block, Pool};
use handover::Handover;
pub use multipart::Encoding;
pub(crate) use staged::{Sealed, Staged, TEMP_PREFIX, Temp, new_id};

use crate::error::{Doing, Result, StoreError, unless_panic};

/// One body on its way in. The caller copies bytes into blocks, and a worker thread consumes them.
/// Dropping it counts as a cut.
pub struct Intake<T> {
    pool: Arc<Pool>,
    block: Option<Block>,
    position: u64,
    /// `None` tells the worker that the body is whole.
    sender: mpsc::Sender<Option<Block>>,
    outcome: Arc<Handover<Result<T>>>,
}

/// The worker's end: the blocks of the body, in order.
pub(crate) struct Body {
    receiver: mpsc::Receiver<Option<Block>>,
    whole: bool,
}

impl<T: Send + 'static> Intake<T> {
    /// `position` is where in the file the first byte goes, and `length` the size of the body, if known.
    pub(crate) fn start(
        position: u64,
        length: Option<u64>,
        consume: impl FnOnce(Body) -> Result<T> + Send + 'static,
    ) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let outcome = Arc::<Handover<_>>::default();
        let report = Arc::clone(&outcome);
        let work = move || report.give(unless_panic(|| consume(Body { receiver, whole: false })));
        thread::Builder::new().name("dfu-intake".into()).spawn(work).doing("start", "a thread".as_ref())?;
        Ok(Self { pool: Pool::new(length), block: None, position, sender, outcome })
    }

    /// Takes as many bytes as there is room for; after a short count, wait for `when_freed`.
    /// `None` means that the worker has failed, and `end` says why.
    pub fn write(&mut self, bytes: &[u8]) -> Option<usize> {
        let mut taken = 0;
        while taken < bytes.len() {
            let Some(mut block) = self.block.take().or_else(|| self.pool.take(self.position)) else { break };
            let count = block.fill(&bytes[taken..]);
            taken += count;
            self.position += count as u64;
            if block.is_full() {
                self.sender.send(Some(block)).ok()?;
            } else {
                self.block = Some(block);
            }
        }
        Some(taken)
    }

    /// Calls back once a block has come back since the last call. One caller may wait at a time.
    pub fn when_freed(&self, then: impl FnOnce(()) + Send + 'static) {
        self.pool.freed.take(then);
    }

    /// Calls back with the worker's result.
    /// Unless the body is `whole`, a resumable upload keeps what arrived and any other drops it.
    pub fn end(self, whole: bool, then: impl FnOnce(Result<T>) + Send + 'static) {
        self.outcome.take(then);
        // A send fails only when the worker has stopped, and then its own error is the one to report.
        if self.block.is_some() {
            let _ = self.sender.send(self.block);
        }
        if whole {
            let _ = self.sender.send(None);
        }
    }
}

impl Body {
    /// Call it after the last block.
    pub fn require_whole(&self) -> Result<()> {
        if self.whole { Ok(()) } else { Err(StoreError::CutOff) }
    }
}

impl Iterator for Body {
    type Item = Block;

    fn next(&mut self) -> Option<Block> {
        let block = self.receiver.recv().ok()?;
        self.whole = block.is_none();
        block
    }
}
