//! The buffers that bound memory: 12 MiB shared by all uploads, and 512 KiB for each that finds those taken.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use memmap2::MmapMut;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::handover::Handover;

/// Direct I/O needs the address, the offset and the length to be multiples of this.
pub const ALIGN: usize = 4096;
const SHARED_BLOCKS: usize = 6;
const SHARED_BYTES: usize = 2 << 20;
const OWN_BLOCKS: usize = 2;
const OWN_BYTES: usize = 256 << 10;

/// Mapped once and kept. In huge pages a block reaches the device as one piece instead of 512.
static SHARED: Lazy<Mutex<Vec<&'static mut [u8]>>> = Lazy::new(|| {
    // Without the mapping, every upload works on blocks of its own.
    let Ok(map) = MmapMut::map_anon(SHARED_BLOCKS * SHARED_BYTES) else { return Mutex::default() };
    #[cfg(target_os = "linux")]
    let _ = map.advise(memmap2::Advice::HugePage);
    Mutex::new(Box::leak(Box::new(map)).chunks_mut(SHARED_BYTES).collect())
});

/// One upload's claim on blocks.
pub struct Pool {
    /// A small body leaves the shared blocks alone: the first touch of one takes longer than storing it does.
    is_small: bool,
    in_use: AtomicUsize,
    /// Given whenever a block comes back.
    pub freed: Handover<()>,
}

/// Whether a body of this length fits one block.
pub fn is_small(length: Option<u64>) -> bool {
    length.is_some_and(|length| length < OWN_BYTES as u64)
}

impl Pool {
    pub fn new(length: Option<u64>) -> Arc<Self> {
        Arc::new(Self { is_small: is_small(length), in_use: AtomicUsize::new(0), freed: Handover::default() })
    }

    /// A block for the bytes from `position` on. It ends on an aligned offset, so that the next one starts on one.
    pub(super) fn take(self: &Arc<Self>, position: u64) -> Option<Block> {
        let shared = if self.is_small { None } else { SHARED.lock().pop() };
        let (buffer, start, size) = match shared {
            Some(shared) => (Buffer::Shared(shared), 0, SHARED_BYTES),
            None if self.in_use.load(SeqCst) < OWN_BLOCKS => {
                let own = vec![0; OWN_BYTES + ALIGN];
                let start = own.as_ptr().addr().wrapping_neg() % ALIGN;
                (Buffer::Own(own), start, OWN_BYTES)
            }
            None => return None,
        };
        self.in_use.fetch_add(1, SeqCst);
        let capacity = match (position % ALIGN as u64) as usize {
            0 => size,
            past => ALIGN - past,
        };
        Some(Block { buffer, start, end: start, limit: start + capacity, pool: Arc::clone(self) })
    }
}

enum Buffer {
    Shared(&'static mut [u8]),
    Own(Vec<u8>),
}

/// Returns to its pool when dropped, so no failure can leave a writer waiting.
pub struct Block {
    buffer: Buffer,
    start: usize,
    end: usize,
    limit: usize,
    pool: Arc<Pool>,
}

impl Block {
    pub(super) fn fill(&mut self, bytes: &[u8]) -> usize {
        let count = bytes.len().min(self.limit - self.end);
        let buffer: &mut [u8] = match &mut self.buffer {
            Buffer::Shared(shared) => shared,
            Buffer::Own(own) => own,
        };
        buffer[self.end..self.end + count].copy_from_slice(&bytes[..count]);
        self.end += count;
        count
    }

    pub(super) fn is_full(&self) -> bool {
        self.end == self.limit
    }
}

impl AsRef<[u8]> for Block {
    fn as_ref(&self) -> &[u8] {
        match &self.buffer {
            Buffer::Shared(shared) => &shared[self.start..self.end],
            Buffer::Own(own) => &own[self.start..self.end],
        }
    }
}

impl Drop for Block {
    fn drop(&mut self) {
        if let Buffer::Shared(shared) = &mut self.buffer {
            SHARED.lock().push(std::mem::take(shared));
        }
        self.pool.in_use.fetch_sub(1, SeqCst);
        self.pool.freed.give(());
    }
}
