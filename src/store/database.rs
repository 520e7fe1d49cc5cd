//! The SQLite file: opening, migrating, and the commit lock that every change holds.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use parking_lot::Mutex;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension, Params, Row, TransactionBehavior};

use super::journal::{self, Journal};
use crate::disk;
use crate::error::{Doing, Result, StoreError};

pub const FILE_NAME: &str = ".dfu-store.db";
/// `user_version` counts how many of these have run.
const MIGRATIONS: &[&str] = &[include_str!("schema-1.sql"), include_str!("schema-2.sql")];
const MAX_PLAUSIBLE_VERSION: i64 = 256;
/// Holds the pages that a large commit changes. Past its cache, SQLite writes a page out each time it is touched.
const WRITER_CACHE_KIB: i64 = 16 << 10;

pub struct Database {
    path: PathBuf,
    identity: [Option<u64>; 3],
    is_corrupt: AtomicBool,
    writer: Mutex<Option<(Connection, Journal)>>,
    waiting_writers: AtomicUsize,
    /// Reads don't wait for a commit's syncs.
    reader: Mutex<Option<Connection>>,
}

/// What a transaction must survive.
pub enum Durability {
    PowerCut,
    /// Of the process. Only for rows that nobody has been told of.
    Crash,
}

/// A write transaction. Its renames are undone unless it commits.
pub struct Tx<'a> {
    db: &'a Connection,
    journal: &'a Journal,
}

impl Database {
    /// Also says whether the folder was a store before.
    pub fn open(dir: &Path, now: i64, copies_changed: impl Fn() + Send + 'static) -> Result<(Self, bool)> {
        let path = dir.join(FILE_NAME);
        let (journal, used_before) = Journal::open(dir)?;
        let lock = journal.lock()?;
        if is_damaged(&path)? {
            for suffix in ["-wal", "-shm", ""] {
                let part = dir.join(format!("{FILE_NAME}{suffix}"));
                if disk::stat(&part)?.is_some() {
                    disk::set_aside(&part, now)?;
                }
            }
        }
        // SQLite gives its side files the mode of the database. Closing a handle to one in use would drop its locks.
        if disk::stat(&path)?.is_none() {
            disk::private().create_new(true).open(&path).doing("create", &path)?;
        }
        let mut writer = connect(&path)?;
        if version(&writer)? == 0 {
            journal.clear()?;
        }
        migrate(&mut writer)?;
        writer.pragma_update(None, "cache_size", -WRITER_CACHE_KIB)?;
        writer.update_hook(Some(move |_, _: &str, table: &str, _| {
            if table == "copies" {
                copies_changed();
            }
        }))?;
        drop(lock);
        let reader = connect(&path)?;
        // The log is there only after a read.
        version(&reader)?;
        let reader = Mutex::new(Some(reader));
        let (identity, writer) = (identity(&path), Mutex::new(Some((writer, journal))));
        let (is_corrupt, waiting_writers) = Default::default();
        Ok((Self { path, identity, is_corrupt, writer, waiting_writers, reader }, used_before))
    }

    /// Whether someone has removed, replaced or damaged a file, so that rows written now would be lost.
    pub fn is_detached(&self) -> bool {
        // A file may have gone during the opening, before its identity was noted.
        self.is_corrupt.load(Relaxed) || self.identity.contains(&None) || identity(&self.path) != self.identity
    }

    fn note_damage(&self, error: &StoreError) {
        self.is_corrupt.fetch_or(error.is_corrupt_database(), Relaxed);
    }

    pub fn read<T>(&self, work: impl FnOnce(&Connection) -> Result<T>) -> Result<T> {
        work(self.reader.lock().as_ref().ok_or(StoreError::Closed)?).inspect_err(|error| self.note_damage(error))
    }

    /// For a long read that must not hold up the others.
    pub fn own_connection(&self) -> Result<Connection> {
        connect(&self.path)
    }

    /// Runs `work` alone among all processes. When it returns `Ok`, its rows are durable.
    pub fn write<T>(&self, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.write_as(Durability::PowerCut, work)
    }

    pub fn write_as<T>(&self, durability: Durability, work: impl FnOnce(&Tx) -> Result<T>) -> Result<T> {
        self.waiting_writers.fetch_add(1, Relaxed);
        let mut guard = self.writer.lock();
        self.waiting_writers.fetch_sub(1, Relaxed);
        let (db, journal) = guard.as_mut().ok_or(StoreError::Closed)?;
        // In WAL mode only FULL syncs each commit. NORMAL may lose the last ones, whole.
        db.execute_batch(match durability {
            Durability::PowerCut => "PRAGMA synchronous = FULL",
            Durability::Crash => "PRAGMA synchronous = NORMAL",
        })?;
        let _lock = journal.lock()?;
        if self.is_detached() {
            return Err(StoreError::Closed);
        }
        journal.settle(db)?;
        let result = db.transaction_with_behavior(TransactionBehavior::Immediate).map_err(StoreError::from);
        let result = result.and_then(|transaction| {
            let value = work(&Tx { db: &transaction, journal })?;
            journal.commit(transaction)?;
            Ok(value)
        });
        // If this fails, the next write tries again before it does anything else.
        if result.is_ok() { journal.forget() } else { journal.settle(db) }.unwrap_or_else(crate::warn);
        result.inspect_err(|error| self.note_damage(error))
    }

    /// Whether another thread of this process waits for the running transaction to end.
    pub fn is_awaited(&self) -> bool {
        self.waiting_writers.load(Relaxed) > 0
    }

    /// The last connection to close removes the log. Any code in a process that reads the database file drops that
    /// process's SQLite locks, so "last" can be wrong: hence the commit lock, and the care for someone else's log.
    pub fn close(&self) {
        self.reader.lock().take();
        let Some((db, journal)) = self.writer.lock().take() else { return };
        let _lock = journal.lock().inspect_err(|error| crate::warn(error));
        let log = identity(&self.path)[1];
        if self.is_corrupt.load(Relaxed) || log.is_some() && log != self.identity[1] {
            let _ = db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
        drop(db);
    }
}

impl Tx<'_> {
    /// Moves staged content to `to` unless that exists, and says whether it did.
    pub fn publish(&self, from: &Path, to: &Path) -> Result<bool> {
        self.journal.rename(self.db, from, to)
    }

    pub fn erase(&self, name: &str) -> Result<super::copies::Erased> {
        self.journal.erase(self.db, name)
    }
}

impl Deref for Tx<'_> {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        self.db
    }
}

/// Short forms of cached statements.
pub trait Query {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize>;
    fn any(&self, sql: &str, params: impl Params) -> Result<bool>;
    fn one<T>(&self, sql: &str, params: impl Params, map: impl Mapper<T>) -> Result<Option<T>>;
    fn all<T>(&self, sql: &str, params: impl Params, map: impl Mapper<T>) -> Result<Vec<T>>;
}

pub trait Mapper<T>: FnMut(&Row) -> rusqlite::Result<T> {}
impl<T, F: FnMut(&Row) -> rusqlite::Result<T>> Mapper<T> for F {}

impl Query for Connection {
    fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        Ok(self.prepare_cached(sql)?.execute(params)?)
    }

    fn any(&self, sql: &str, params: impl Params) -> Result<bool> {
        Ok(self.prepare_cached(sql)?.exists(params)?)
    }

    fn one<T>(&self, sql: &str, params: impl Params, map: impl Mapper<T>) -> Result<Option<T>> {
        Ok(self.prepare_cached(sql)?.query_row(params, map).optional()?)
    }

    fn all<T>(&self, sql: &str, params: impl Params, map: impl Mapper<T>) -> Result<Vec<T>> {
        Ok(self.prepare_cached(sql)?.query_map(params, map)?.collect::<rusqlite::Result<_>>()?)
    }
}

fn connect(path: &Path) -> Result<Connection> {
    let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX)?;
    db.busy_timeout(Duration::from_secs(30))?;
    db.set_prepared_statement_cache_capacity(96);
    // On macOS only fullfsync reaches the medium.
    db.execute_batch(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;
         PRAGMA foreign_keys = ON; PRAGMA temp_store = MEMORY;",
    )?;
    Ok(db)
}

/// The files that every process must share: the database, its log and the commit lock.
fn identity(path: &Path) -> [Option<u64>; 3] {
    [FILE_NAME, &format!("{FILE_NAME}-wal"), journal::FILE_NAME].map(|name| disk::identity(&path.with_file_name(name)))
}

fn is_damaged(path: &Path) -> Result<bool> {
    // The log and shared memory of a database that is gone must not be paired with a new one.
    if disk::stat(path)?.is_none_or(|found| found.is_symlink()) {
        return Ok(true);
    }
    let check = |db: Connection| {
        // Closing must not fold the log into a file that is about to be set aside.
        db.set_db_config(rusqlite::config::DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        let verdict: String = db.query_row("PRAGMA quick_check(1)", [], |row| row.get(0))?;
        let version: i64 = db.pragma_query_value(None, "user_version", |row| row.get(0))?;
        Ok(verdict != "ok" || !(0..MAX_PLAUSIBLE_VERSION).contains(&version))
    };
    Connection::open(path).and_then(check).or_else(|error| match error.sqlite_error_code() {
        // A bad format number in the header gives the generic code.
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase | ErrorCode::Unknown) => Ok(true),
        _ => Err(error.into()),
    })
}

fn version(db: &Connection) -> Result<u32> {
    Ok(db.pragma_query_value(None, "user_version", |row| row.get(0))?)
}

fn migrate(db: &mut Connection) -> Result<()> {
    let found = version(db)?;
    let pending = MIGRATIONS.get(found as usize..).ok_or(StoreError::StoreTooNew(found))?;
    for (sql, version) in pending.iter().zip(found + 1..) {
        let transaction = db.transaction()?;
        transaction.execute_batch(sql)?;
        transaction.pragma_update(None, "user_version", version)?;
        transaction.commit()?;
    }
    Ok(())
}
