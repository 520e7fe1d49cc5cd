//! Erasing many copies, a commit at a time.

use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::copies::Erased;
use super::database::Tx;
use super::{Store, space};
use crate::error::Result;

/// A commit takes this many copies even if an upload waits for it, so that erasing ends.
const MIN_COUNT: usize = 500;
const MAX_COUNT: usize = 10_000;
/// Another process may be waiting, unseen.
const LONGEST: Duration = Duration::from_secs(1);
/// Well over what a copy adds to the log, before its file is freed.
const LOG_BYTES_PER_COPY: u64 = 32 << 10;
/// Freeing a file waits for the disk, so several threads get through more.
const FREED_PER_THREAD: usize = 1000;

pub struct Eraser<'scope, 'env> {
    store: &'env Store,
    scope: &'scope Scope<'scope, 'env>,
    /// How many copies the next commit may take. It grows, since hashes lie all over their index: in a big store,
    /// a small commit rewrites a page of it for every row.
    pub count: usize,
}

impl Store {
    /// Returns once all that `work` has erased is off the disk.
    pub(super) fn erasing<T>(&self, work: impl FnOnce(Eraser) -> Result<T>) -> Result<T> {
        thread::scope(|scope| work(Eraser { store: self, scope, count: MIN_COUNT }))
    }
}

impl Eraser<'_, '_> {
    /// Runs `erase` on the first of `ids` in one commit, and gives their number. It stops early for a waiting upload.
    pub fn commit(&mut self, ids: &[i64], mut erase: impl FnMut(&Tx, i64) -> Result<Erased>) -> Result<usize> {
        space::adjust_ballast(&self.store.dir);
        let db = &self.store.db;
        let mut trash = db.write(|tx| {
            let began = Instant::now();
            let goes_on = |taken| taken < MIN_COUNT || !db.is_awaited() && began.elapsed() < LONGEST;
            let share = ids.iter().take(self.count).enumerate().take_while(|(taken, _)| goes_on(*taken));
            share.map(|(_, id)| erase(tx, *id)).collect::<Result<Vec<_>>>()
        })?;
        let taken = trash.len();
        let grown = (taken * 3 / 2).clamp(MIN_COUNT, MAX_COUNT);
        let has_room = space::require(&self.store.dir, grown as u64 * LOG_BYTES_PER_COPY).is_ok();
        self.count = if has_room { grown } else { MIN_COUNT };
        // Freeing many files takes as long as erasing them did, so the next commit goes ahead meanwhile.
        while trash.len() > 100 {
            let share = trash.split_off(trash.len().saturating_sub(FREED_PER_THREAD));
            self.scope.spawn(|| drop(share));
        }
        Ok(taken)
    }
}

#[cfg(test)]
#[path = "../tests/erasing.rs"]
mod tests;
