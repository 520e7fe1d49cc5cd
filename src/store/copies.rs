//! A stored file or folder, and whether the disk still holds what its row says.

use rusqlite::{Connection, Row, params};

use super::database::{Durability, Query, Tx};
use super::{Store, tree};
use crate::disk;
use crate::error::{Result, StoreError};

/// The cards, receipts and queued messages that refer to copy `?1`. Add a `WHERE` on their session's columns.
pub const HOLDERS: &str = "SELECT session, kind, name FROM (
      SELECT session, iif(receipt_at IS NULL, 'card', 'receipt') AS kind, name FROM cards WHERE copy = ?1 UNION ALL
      SELECT session, 'message', name FROM holds JOIN messages ON messages.id = message WHERE copy = ?1
    ) LEFT JOIN sessions ON sessions.id = session";

/// An erased copy is only renamed. Dropping this, after the commit lock, removes it.
pub type Erased = Option<super::journal::Trash>;

pub struct Copy {
    pub id: i64,
    pub name: String,
    pub sha256: String,
    pub size: u64,
    pub file_count: Option<u64>,
    pub used_at: i64,
    stamp: Option<String>,
    edited: bool,
}

#[derive(PartialEq)]
pub enum Condition {
    /// With the stamp it has now.
    Intact(String),
    /// The user's work: never reused, never swept.
    Edited,
    Missing,
}

impl Copy {
    pub fn from_row(row: &Row) -> rusqlite::Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            name: row.get("name")?,
            sha256: row.get("sha256")?,
            size: row.get("size")?,
            file_count: row.get("file_count")?,
            used_at: row.get("used_at")?,
            stamp: row.get("stamp")?,
            edited: row.get("edited")?,
        })
    }

    pub fn with_id(db: &Connection, id: i64) -> Result<Self> {
        db.one("SELECT * FROM copies WHERE id = ?", [id], Self::from_row)?.ok_or(StoreError::NotFound("file"))
    }

    pub fn with_content(db: &Connection, sha256: &str, is_folder: bool) -> Result<Option<Self>> {
        let sql = "SELECT * FROM copies WHERE sha256 = ? AND (tree IS NULL) = ? AND edited = 0";
        db.one(sql, params![sha256, !is_folder], Self::from_row)
    }

    /// Starts its retention again. A copy without a time stays so.
    pub fn touch(tx: &Tx, id: i64, now: i64) -> Result<()> {
        tx.run("UPDATE copies SET used_at = max(used_at, ?), parked = 0 WHERE id = ? AND used_at > 0", [now, id])?;
        Ok(())
    }

    /// A use by the user, which no later cancel may undo.
    pub fn confirm(tx: &Tx, id: i64, now: i64) -> Result<()> {
        tx.run("UPDATE copies SET provisional = 0 WHERE id = ? AND provisional", [id])?;
        Self::touch(tx, id, now)
    }

    fn record(&self, tx: &Tx, condition: &Condition) -> Result<()> {
        match condition {
            Condition::Intact(stamp) if self.stamp.as_ref() != Some(stamp) => {
                tx.run("UPDATE copies SET stamp = ? WHERE id = ? AND name = ?", params![stamp, self.id, self.name])?
            }
            Condition::Edited => {
                tx.run("UPDATE copies SET edited = 1 WHERE id = ? AND name = ?", params![self.id, self.name])?
            }
            _ => 0,
        };
        Ok(())
    }
}

impl Store {
    /// Judges a copy under the commit lock. It is hashed only if its stamp has changed.
    pub(super) fn verify(&self, tx: &Tx, copy: &Copy) -> Result<Condition> {
        let condition = self.inspect(copy, copy.stamp.as_ref())?;
        copy.record(tx, &condition)?;
        Ok(condition)
    }

    /// Does any hashing that `verify` would need, without holding up other commits.
    pub(super) fn verify_ahead(&self, copy: &Copy) -> Result<Condition> {
        self.judge(copy, copy.stamp.as_ref())
    }

    /// Hashes the copy unless it has the `trusted` stamp.
    pub(super) fn judge(&self, copy: &Copy, trusted: Option<&String>) -> Result<Condition> {
        let condition = self.inspect(copy, trusted)?;
        if !matches!(&condition, Condition::Intact(stamp) if copy.stamp.as_ref() == Some(stamp)) {
            // Whoever finds this verdict lost reaches it again.
            self.db.write_as(Durability::Crash, |tx| copy.record(tx, &condition))?;
        }
        Ok(condition)
    }

    /// Removes the copy and its row, both or neither. A folder that the user put in place of a file stays.
    pub(super) fn erase(&self, tx: &Tx, copy: &Copy) -> Result<Erased> {
        let found = disk::stat(&self.dir.join(&copy.name))?;
        let is_ours = found.is_some_and(|found| !found.is_dir() || copy.file_count.is_some());
        let trash = if is_ours { tx.erase(&copy.name)? } else { None };
        self.forget(tx, copy)?;
        Ok(trash)
    }

    /// Drops the row with its cards, and leaves the copy itself alone.
    pub(super) fn forget(&self, tx: &Tx, copy: &Copy) -> Result<()> {
        self.forget_image(copy);
        tx.run("DELETE FROM members WHERE tree = (SELECT tree FROM copies WHERE id = ?)", [copy.id])?;
        tx.run("DELETE FROM copies WHERE id = ?", [copy.id]).map(drop)
    }

    fn inspect(&self, copy: &Copy, trusted: Option<&String>) -> Result<Condition> {
        let path = self.dir.join(&copy.name);
        let Some(metadata) = disk::stat(&path)? else { return Ok(Condition::Missing) };
        let plausible = match copy.file_count {
            Some(_) => metadata.is_dir(),
            None => metadata.is_file() && metadata.len() == copy.size,
        };
        if copy.edited || !plausible {
            return Ok(Condition::Edited);
        }
        let intact_stamp = || -> Result<Option<String>> {
            // Taken before hashing, so that an edit during it shows next time.
            let stamp = tree::stamp(&path, &metadata)?;
            let intact = trusted == Some(&stamp) || tree::sha256(&path, &metadata)? == copy.sha256;
            Ok(intact.then_some(stamp))
        };
        // What cannot be read cannot be vouched for, so it is left to the user.
        let Ok(Some(stamp)) = intact_stamp().inspect_err(|error| crate::warn(error)) else {
            return Ok(if disk::stat(&path)?.is_some() { Condition::Edited } else { Condition::Missing });
        };
        if copy.stamp.is_none() && cfg!(unix) {
            // Whoever wrote a taken-in file may never have synced it.
            disk::flush_all(&[path])?;
        }
        Ok(Condition::Intact(stamp))
    }
}
