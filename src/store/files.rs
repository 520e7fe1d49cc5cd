//! The stored files as a whole, whichever sessions use them: listing, attaching again, deleting and verifying.

use std::path::PathBuf;

use rusqlite::{Connection, params};
use serde::Serialize;

use super::copies::{Condition, Copy, Erased, HOLDERS};
use super::database::{Query, Tx};
use super::{Card, Destination, Store};
use crate::error::{Result, StoreError};
use crate::{images, names};

const MAX_PAGE: u32 = 1000;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StoredFile {
    pub id: i64,
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub sha256: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_type: Option<&'static str>,
    /// 0 for a file that is never swept.
    pub used_at: i64,
    pub missing: bool,
    pub holders: Vec<Holder>,
}

#[derive(Debug, Serialize)]
pub struct Holder {
    pub session: String,
    /// `card`, `receipt` or `message`.
    pub kind: String,
    pub name: String,
}

#[derive(Debug, Serialize)]
pub struct FilePage {
    pub files: Vec<StoredFile>,
    /// The `before` of the next page, if there is one.
    pub next: Option<i64>,
    /// Of the whole store.
    pub count: u64,
    pub bytes: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Deleted {
    pub removed: Vec<i64>,
    pub kept: Vec<StoredFile>,
}

impl Store {
    /// Newest first. `search` is part of a stored name or a card's, in any case.
    pub fn files(&self, search: &str, before: Option<i64>, limit: u32) -> Result<FilePage> {
        let limit = limit.clamp(1, MAX_PAGE) as usize;
        let page = |db: &Connection| {
            let sql = "SELECT * FROM copies WHERE id < ?1 AND (?2 = '' OR instr(name_key, ?2)
                         OR id IN (SELECT value FROM json_each(?4))) ORDER BY id DESC LIMIT ?3";
            let key = names::key(search.trim());
            let wanted = params![before.unwrap_or(i64::MAX), key, limit + 1, with_card_named(db, &key)?];
            let copies = db.all(sql, wanted, Copy::from_row)?;
            let next = (copies.len() > limit).then(|| copies[limit - 1].id);
            let files = copies.into_iter().take(limit).map(|copy| self.describe(db, copy)).collect::<Result<_>>()?;
            let (count, bytes) = db.query_row("SELECT count, bytes FROM totals", [], |row| row.try_into())?;
            Ok(FilePage { files, next, count, bytes })
        };
        // A search may read every name, and must not hold up other reads.
        if search.is_empty() { self.db.read(page) } else { page(&self.db.own_connection()?) }
    }

    pub fn file(&self, id: i64) -> Result<StoredFile> {
        self.db.read(|db| self.describe(db, Copy::with_id(db, id)?))
    }

    /// Opens a card for a stored file, under its stored name unless the session has a card for it already.
    pub fn attach(&self, session: &str, id: i64) -> Result<Card> {
        self.db.write(|tx| {
            let file = self.describe(tx, Copy::with_id(tx, id)?)?;
            if file.missing {
                return Err(StoreError::NotFound("file"));
            }
            Copy::confirm(tx, id, self.now())?;
            let sql = "SELECT id FROM cards WHERE copy = ? AND session = ? AND receipt_at IS NULL";
            match tx.one(sql, params![id, session], |row| row.get::<_, String>(0))? {
                Some(card) => self.card(tx, &card)?.ok_or(StoreError::NotFound("card")),
                None => self.open_card(tx, &Destination::Session(session.into()), id, &file.name, None, true),
            }
        })
    }

    /// Erases the files that nothing holds. With `close_cards`, only a receipt or a queued message keeps one.
    pub fn delete_files(&self, ids: &[i64], close_cards: bool) -> Result<Deleted> {
        self.erasing(|mut eraser| {
            let (mut deleted, mut rest) = (Deleted::default(), ids);
            while !rest.is_empty() {
                rest = &rest[eraser.commit(rest, |tx, id| self.erase_free(tx, id, close_cards, &mut deleted))?..];
            }
            Ok(deleted)
        })
    }

    fn erase_free(&self, tx: &Tx, id: i64, close_cards: bool, deleted: &mut Deleted) -> Result<Erased> {
        let trash = match tx.one("SELECT * FROM copies WHERE id = ?", [id], Copy::from_row)? {
            Some(copy) if holders(tx, id)?.iter().any(|holder| !close_cards || holder.kind != "card") => {
                deleted.kept.push(self.describe(tx, copy)?);
                return Ok(None);
            }
            Some(copy) => self.erase(tx, &copy)?,
            // One that is gone already is as the caller wants it.
            None => None,
        };
        deleted.removed.push(id);
        Ok(trash)
    }

    /// Reads a stored file in full, and says whether it is `intact`, `changed` or `missing`.
    pub fn rehash(&self, id: i64) -> Result<&'static str> {
        let copy = self.db.read(|db| Copy::with_id(db, id))?;
        Ok(match self.judge(&copy, None)? {
            Condition::Intact(_) => "intact",
            Condition::Edited => "changed",
            Condition::Missing => "missing",
        })
    }

    fn describe(&self, db: &Connection, copy: Copy) -> Result<StoredFile> {
        let Copy { id, name, sha256, size, file_count, used_at, .. } = copy;
        let path = self.dir.join(&name);
        let (missing, image_type) = look_at(&path);
        let holders = holders(db, id)?;
        Ok(StoredFile { id, name, path, size, sha256, file_count, image_type, used_at, missing, holders })
    }
}

/// A JSON list of copies. Done here, since SQLite knows the case of ASCII letters only.
fn with_card_named(db: &Connection, key: &str) -> Result<String> {
    let sql = "SELECT copy, cards.name FROM cards JOIN copies ON copies.id = copy WHERE cards.name != copies.name";
    let cards: Vec<(i64, String)> = if key.is_empty() { Vec::new() } else { db.all(sql, [], |row| row.try_into())? };
    let found = cards.into_iter().filter(|(_, name)| names::key(name).contains(key));
    Ok(serde_json::Value::from_iter(found.map(|(copy, _)| copy)).to_string())
}

/// Whether a copy is missing, and its media type if it is an image. A link in its place is not the copy.
pub fn look_at(path: &std::path::Path) -> (bool, Option<&'static str>) {
    match path.symlink_metadata() {
        Ok(found) if found.is_file() => (false, images::media_type(path)),
        found => (!found.is_ok_and(|found| found.is_dir()), None),
    }
}

/// What keeps a copy from being deleted. An archived session's cards are out of the user's reach, so they do not.
pub fn holders(db: &Connection, copy: i64) -> Result<Vec<Holder>> {
    db.all(&format!("{HOLDERS} WHERE archived IS NOT 1"), [copy], |row| {
        Ok(Holder { session: row.get(0)?, kind: row.get(1)?, name: row.get(2)? })
    })
}
