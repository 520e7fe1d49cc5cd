//! Retention. A sweep reads only the rows that are due, through an index.

use std::fs;
use std::sync::atomic::Ordering::Relaxed;

use rusqlite::{Connection, params};

use super::copies::{Condition, Copy, Erased, HOLDERS};
use super::database::{Query, Tx};
use super::uploads::IDLE_MS;
use super::{Store, space};
use crate::disk;
use crate::error::{Doing, Result};
use crate::intake::TEMP_PREFIX;

const LEFTOVER_SCAN_MS: i64 = 3_600_000;
const DUE: &str = "SELECT * FROM copies WHERE parked = 0 AND used_at > 0 AND used_at < ?";

impl Store {
    /// Removes files unused for `ttl_ms` (never, for 0), idle uploads and idle receipts. Returns the number of files removed.
    pub fn sweep(&self, ttl_ms: i64) -> Result<u64> {
        space::restore_ballast(&self.dir);
        let now = self.now();
        let idle = "SELECT id FROM uploads WHERE touched_at < ? AND parent IS NULL";
        for id in self.db.read(|db| db.all(idle, [now - IDLE_MS], |row| row.get::<_, String>(0)))? {
            self.drop_upload(&id, now - IDLE_MS)?;
        }
        self.drop_idle_receipts(now)?;
        let removed = if ttl_ms > 0 { self.sweep_copies(now.saturating_sub(ttl_ms))? } else { 0 };
        if self.next_leftover_scan.load(Relaxed) <= now {
            self.next_leftover_scan.store(now + LEFTOVER_SCAN_MS, Relaxed);
            self.sweep_leftovers(now - IDLE_MS)?;
        }
        Ok(removed)
    }

    /// Exactly these sessions are archived: their cards and queued messages keep no file.
    pub fn set_archived(&self, sessions: &[String]) -> Result<()> {
        let list = serde_json::Value::from(sessions).to_string();
        self.db.write(|tx| {
            let restore =
                "UPDATE sessions SET archived = 0 WHERE archived AND id NOT IN (SELECT value FROM json_each(?))";
            tx.run(restore, [list])?;
            let archive = "INSERT INTO sessions (id, archived) VALUES (?, 1)
                           ON CONFLICT DO UPDATE SET archived = 1 WHERE NOT archived";
            let unpark = "UPDATE copies SET parked = 0 WHERE id IN (SELECT copy FROM cards WHERE session = ?1
                          UNION SELECT copy FROM holds JOIN messages ON messages.id = holds.message WHERE session = ?1)";
            for session in sessions {
                if tx.run(archive, [session])? > 0 {
                    tx.run(unpark, [session])?;
                }
            }
            Ok(())
        })
    }

    fn sweep_copies(&self, before: i64) -> Result<u64> {
        let (oldest, still_due) = (format!("{DUE} ORDER BY used_at LIMIT ?"), format!("{DUE} AND id = ?"));
        let mut removed = 0;
        self.erasing(|mut eraser| {
            loop {
                let due = self.db.read(|db| db.all(&oldest, params![before, eraser.count], Copy::from_row))?;
                if due.is_empty() {
                    return Ok(removed);
                }
                for copy in &due {
                    if !self.db.read(|db| is_held(db, copy))? {
                        self.verify_ahead(copy)?;
                    }
                }
                let ids: Vec<_> = due.into_iter().map(|copy| copy.id).collect();
                eraser.commit(&ids, |tx, id| {
                    let Some(copy) = tx.one(&still_due, [before, id], Copy::from_row)? else { return Ok(None) };
                    let erased = self.sweep_copy(tx, &copy)?;
                    removed += u64::from(erased.is_some());
                    Ok(erased.flatten())
                })?;
            }
        })
    }

    /// Takes one copy off the due list. `Some` if it was erased.
    fn sweep_copy(&self, tx: &Tx, copy: &Copy) -> Result<Option<Erased>> {
        if !is_held(tx, copy)? {
            if !matches!(self.verify(tx, copy)?, Condition::Intact(_)) {
                return self.forget(tx, copy).map(|()| None);
            }
            match self.erase(tx, copy) {
                Ok(trash) => return Ok(Some(trash)),
                // One stuck file must not stop the rest.
                Err(error) => crate::warn(error),
            }
        }
        tx.run("UPDATE copies SET parked = 1 WHERE id = ?", [copy.id]).map(|_| None)
    }

    /// Staging files that a crash left without a row. Finding them takes a listing, hence hourly at most.
    fn sweep_leftovers(&self, before: i64) -> Result<()> {
        for entry in fs::read_dir(&self.dir).doing("list", &self.dir)? {
            let entry = entry.doing("list", &self.dir)?;
            let name = entry.file_name();
            let Some(id) = name.to_str().and_then(|name| name.strip_prefix(TEMP_PREFIX)) else { continue };
            let idle =
                entry.metadata().is_ok_and(|found| (disk::modified_ns(&found) / 1_000_000) < before.max(0) as u128);
            if idle && !self.db.read(|db| db.any("SELECT 1 FROM uploads WHERE id = ? AND NOT finished", [id]))? {
                disk::remove(&entry.path()).unwrap_or_else(crate::warn);
            }
        }
        Ok(())
    }
}

/// A card in a session that never got a message does not count: dsh leaves such drafts behind unseen.
fn is_held(db: &Connection, copy: &Copy) -> Result<bool> {
    db.any(&format!("{HOLDERS} WHERE messaged AND NOT archived"), [copy.id])
}
