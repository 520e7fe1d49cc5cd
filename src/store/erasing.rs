//! Erasing many copies, a commit at a time.

use std::thread::{self, Scope};
use std::time::{Duration, Instant};

use super::copies::Erased;
use super::database::Tx;
use super::{Store, space};
use crate::error::Result;

const MIN_COUNT: usize = 500;
const MAX_COUNT: usize = 5000;
/// Uploads and messages wait for each commit, so commits shrink again once they take this long.
const LONG_ENOUGH: Duration = Duration::from_millis(200);
/// Well over what the largest commit adds to the log, before its files are freed.
const LOG_BYTES: u64 = 64 << 20;
/// Freeing a file waits for the disk, so several threads get through more.
const FREED_PER_THREAD: usize = 1000;

pub struct Eraser<'scope, 'env> {
    store: &'env Store,
    scope: &'scope Scope<'scope, 'env>,
    /// How many copies the next commit should take. It grows, since hashes lie all over their index: in a big store,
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
    /// Gives the number of copies that `erase` has erased.
    pub fn commit(&mut self, erase: impl FnOnce(&Tx) -> Result<Vec<Erased>>) -> Result<usize> {
        let began = Instant::now();
        let mut trash = self.store.db.write(erase)?;
        let erased = trash.len();
        // Rows that are only passed over are quick, and say nothing about the next ones.
        let was_quick = began.elapsed() < LONG_ENOUGH && erased > self.count / 2;
        let may_grow = was_quick && space::require(&self.store.dir, LOG_BYTES).is_ok();
        self.count = if may_grow { self.count * 3 / 2 } else { self.count * 2 / 3 }.clamp(MIN_COUNT, MAX_COUNT);
        // Freeing many files takes as long as erasing them did, so the next commit goes ahead meanwhile.
        while trash.len() > 100 {
            let share = trash.split_off(trash.len().saturating_sub(FREED_PER_THREAD));
            self.scope.spawn(|| drop(share));
        }
        Ok(erased)
    }
}
