//! Everything that is true on disk. docs/architecture.md gives the commit order and its invariants.

mod cards;
mod commit;
mod copies;
mod database;
mod erasing;
mod files;
mod fitted;
mod folders;
mod index;
mod journal;
mod known;
mod members;
mod messages;
mod naming;
mod receipts;
mod receive;
mod resumable;
mod space;
mod sweep;
mod tree;
mod uploads;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicI64};

pub use cards::{Card, LeftOut};
pub use commit::Destination;
use database::Database;
pub use fitted::Image;
pub use folders::FolderManifest;
use index::Publisher;
pub use receive::BatchRequest;
pub use uploads::Upload;

use crate::disk;
use crate::error::{Doing, Result};
use crate::intake::Temp;

/// Epoch milliseconds. An argument, so that tests need not wait.
pub type Clock = Box<dyn Fn() -> i64 + Send + Sync>;

/// One uploads folder. Any number of threads and processes may use it at once. Every call may block.
pub struct Store {
    dir: PathBuf,
    clock: Clock,
    db: Database,
    publisher: Arc<Publisher>,
    can_clone: AtomicBool,
    next_leftover_scan: AtomicI64,
}

impl Store {
    pub fn open(dir: &Path, clock: Clock) -> Result<Arc<Self>> {
        let dir = std::path::absolute(dir).doing("resolve", dir)?;
        disk::create_dirs(&dir)?;
        disk::set_mode(&dir, 0o700);
        disk::sync_parent(&dir)?;
        space::adjust_ballast(&dir);

        let publisher = Arc::<Publisher>::default();
        let listener = Arc::clone(&publisher);
        let (db, used_before) = Database::open(&dir, clock(), move || listener.changed())?;
        let (can_clone, next_leftover_scan) = (AtomicBool::new(true), AtomicI64::new(0));
        let store = Arc::new(Self { dir, clock, db, publisher, can_clone, next_leftover_scan });
        store.take_in_index(used_before)?;
        Publisher::start(&store)?;
        Ok(store)
    }

    /// Whether this package, or the JavaScript plugin that it replaces, has stored files in `dir`.
    pub fn exists(dir: &Path) -> bool {
        [journal::FILE_NAME, index::FILE_NAME].iter().any(|name| dir.join(name).exists())
    }

    /// Publishes the index and lets go of the database. Later calls fail.
    pub fn close(&self) -> Result<()> {
        let published = self.publisher.stop(self);
        self.db.close();
        published
    }

    /// Whether the folder was removed or replaced under the store. It then takes no changes, and must be opened again.
    pub fn is_detached(&self) -> bool {
        self.db.is_detached()
    }

    fn now(&self) -> i64 {
        (self.clock)()
    }

    fn staging(&self, upload: &str) -> Temp {
        Temp::of_upload(&self.dir, upload)
    }
}
