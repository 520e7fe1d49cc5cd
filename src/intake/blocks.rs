//! The reusable buffers that bound an upload's memory: 8 MiB shared, and 2 MiB for each upload at the least.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use tokio::sync::Notify;

/// Direct I/O needs the address, the offset and the length to be multiples of this.
pub const ALIGN: usize = 4096;
const BLOCK_BYTES: usize = 1 << 20;
const SHARED_BLOCKS: usize = 8;
const OWN_BLOCKS: usize = 2;

static IN_USE: AtomicUsize = AtomicUsize::new(0);
/// Fresh buffers cost a page fault every 4 KiB, so spent ones are kept.
static SPARE: Lazy<Mutex<Vec<Vec<u8>>>> = Lazy::new(|| Mutex::new(Vec::with_capacity(SHARED_BLOCKS)));

/// One upload's share of the blocks.
#[derive(Default)]
pub struct Pool {
    in_use: AtomicUsize,
    freed: Notify,
}

impl Pool {
    /// A block for the bytes from `position` on. It ends on an aligned offset, so that the next one starts on one.
    pub(super) fn take(self: &Arc<Self>, position: u64) -> Option<Block> {
        if self.in_use.load(SeqCst) >= OWN_BLOCKS && IN_USE.load(SeqCst) >= SHARED_BLOCKS {
            return None;
        }
        self.in_use.fetch_add(1, SeqCst);
        IN_USE.fetch_add(1, SeqCst);
        let buffer = SPARE.lock().pop().unwrap_or_else(|| vec![0; BLOCK_BYTES + ALIGN]);
        let start = buffer.as_ptr().addr().wrapping_neg() % ALIGN;
        let capacity = match (position % ALIGN as u64) as usize {
            0 => BLOCK_BYTES,
            past => ALIGN - past,
        };
        Some(Block { buffer, start, end: start, limit: start + capacity, pool: Arc::clone(self) })
    }

    /// Resolves once a block has come back since the last call.
    pub async fn freed(&self) {
        self.freed.notified().await;
    }
}

/// Returns to its pool when dropped, so no failure can leave a writer waiting.
pub struct Block {
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    limit: usize,
    pool: Arc<Pool>,
}

impl Block {
    pub(super) fn fill(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.limit - self.end);
        self.buffer[self.end..self.end + count].copy_from_slice(&bytes[..count]);
        self.end += count;
        count
    }

    pub(super) fn is_full(&self) -> bool {
        self.end == self.limit
    }
}

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        let mut spare = SPARE.lock();
        if spare.len() < IN_USE.fetch_sub(1, SeqCst).max(SHARED_BLOCKS) {
            spare.push(std::mem::take(&mut self.buffer));
        } else {
            spare.pop();
        }
        self.pool.in_use.fetch_sub(1, SeqCst);
        self.pool.freed.notify_one();
    }
}
