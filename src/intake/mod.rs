//! Getting bytes from a caller's thread into staged, hashed files without ever blocking that thread.

mod blocks;
pub(crate) mod multipart;
mod pipeline;
mod staged;

use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};

use blocks::Block;
pub use blocks::Pool;
pub use multipart::Encoding;
pub(crate) use staged::{Sealed, Staged, TEMP_PREFIX, Temp, new_id};

use crate::error::{Doing, Result, StoreError};

/// One body on its way in. The caller copies bytes into blocks, and a worker thread consumes them.
/// Dropping it counts as a cut.
pub struct Intake<T> {
    pool: Arc<Pool>,
    block: Option<Block>,
    position: u64,
    /// `None` tells the worker that the body is whole.
    sender: mpsc::Sender<Option<Block>>,
    worker: JoinHandle<Result<T>>,
}

/// The worker's end: the blocks of the body, in order.
pub(crate) struct Body {
    receiver: mpsc::Receiver<Option<Block>>,
    whole: bool,
}

impl<T: Send + 'static> Intake<T> {
    /// `position` is where in the file the first byte goes.
    pub(crate) fn start(position: u64, consume: impl FnOnce(Body) -> Result<T> + Send + 'static) -> Result<Self> {
        let (sender, receiver) = mpsc::channel();
        let worker = thread::Builder::new().name("dfu-intake".into());
        let worker = worker.spawn(move || consume(Body { receiver, whole: false }));
        let worker = worker.doing("start", "a thread".as_ref())?;
        Ok(Self { pool: Arc::default(), block: None, position, sender, worker })
    }

    /// Takes as many bytes as there is room for; after a short count, wait for `Pool::freed`.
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

    pub fn pool(&self) -> Arc<Pool> {
        Arc::clone(&self.pool)
    }

    /// Waits for the worker. Unless the body is `whole`, a resumable upload keeps what arrived and any other drops it.
    pub fn end(self, whole: bool) -> Result<T> {
        // A send fails only when the worker has stopped, and then its own error is the one to report.
        if self.block.is_some() {
            let _ = self.sender.send(self.block);
        }
        if whole {
            let _ = self.sender.send(None);
        }
        drop(self.sender);
        self.worker.join().map_err(|_| StoreError::Panicked)?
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
