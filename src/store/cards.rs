//! Cards: a session's claim on a stored copy.

use std::path::PathBuf;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::copies::{Copy, Erased};
use super::database::{Query, Tx};
use super::files::{holders, look_at};
use super::{Destination, Store, space};
use crate::error::{Result, StoreError};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: String,
    pub session: String,
    /// The stored copy, as the file list knows it.
    pub file_id: i64,
    /// As the user gave it.
    pub name: String,
    pub path: PathBuf,
    pub size: u64,
    pub sha256: String,
    /// Only in the answer to an upload.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub dedup: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub left_out: Option<LeftOut>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub image_type: Option<&'static str>,
    pub missing: bool,
}

impl Card {
    /// Adds what only the disk knows.
    fn looked_at(self) -> Self {
        let (missing, image_type) = look_at(&self.path);
        Self { missing, image_type, ..self }
    }
}

/// What a folder's upload skipped. `paths` may list only the first few.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub count: u64,
    pub paths: Vec<String>,
}

pub const SELECT: &str = "SELECT cards.id, session, cards.name, copies.name, size, sha256, file_count, left_out, copy
                          FROM cards JOIN copies ON copies.id = cards.copy";

impl Store {
    /// Oldest first.
    pub fn cards(&self, session: &str) -> Result<Vec<Card>> {
        let sql = format!("{SELECT} WHERE session = ? AND receipt_at IS NULL ORDER BY cards.rowid");
        let cards = self.db.read(|db| db.all(&sql, [session], |row| self.card_from(row)))?;
        Ok(cards.into_iter().map(Card::looked_at).collect())
    }

    /// Closes a card. Its file stays, and its retention starts now.
    pub fn remove(&self, session: &str, id: &str) -> Result<()> {
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| self.close_card(tx, session, id).map(drop))
    }

    pub fn remove_all(&self, session: &str) -> Result<()> {
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| {
            let sql = "SELECT id FROM cards WHERE session = ? AND receipt_at IS NULL";
            let ids: Vec<String> = tx.all(sql, [session], |row| row.get(0))?;
            ids.iter().try_for_each(|id| self.close_card(tx, session, id).map(drop))
        })
    }

    /// Closes a card and erases its file, unless something else holds that. Says whether it was erased.
    pub fn delete(&self, session: &str, id: &str) -> Result<bool> {
        space::adjust_ballast(&self.dir);
        Ok(self.db.write(|tx| self.erase_if_free(tx, &self.close_card(tx, session, id)?))?.is_some())
    }

    /// Undoes an upload that was cancelled too late. A copy that the user had before stays.
    pub fn take_back(&self, session: &str, id: &str) -> Result<()> {
        let undo = |tx: &Tx| {
            let copy = drop_card(tx, session, id)?;
            let is_provisional = tx.any("SELECT 1 FROM copies WHERE id = ? AND provisional", [copy.id])?;
            if is_provisional { self.erase_if_free(tx, &copy) } else { Ok(None) }
        };
        self.db.write(undo).map(drop)
    }

    /// Follows a draft: every card and unfinished upload of one session goes to another.
    pub fn move_session(&self, from: &str, to: &str) -> Result<()> {
        if from == to {
            return Ok(());
        }
        self.db.write(|tx| {
            tx.run("UPDATE copies SET parked = 0 WHERE id IN (SELECT copy FROM cards WHERE session = ?)", [from])?;
            tx.run("UPDATE OR REPLACE cards SET session = ?2 WHERE session = ?1 AND receipt_at IS NULL", [from, to])?;
            tx.run("UPDATE uploads SET session = ?2 WHERE session = ?1 AND NOT for_receipt", [from, to]).map(drop)
        })
    }

    /// The same content under the same name is the same card, so a repeated request adds nothing.
    pub(super) fn open_card(
        &self,
        tx: &Tx,
        to: &Destination,
        copy: i64,
        name: &str,
        left_out: Option<&LeftOut>,
        dedup: bool,
    ) -> Result<Card> {
        if matches!(to, Destination::Nobody) {
            Copy::confirm(tx, copy, self.now())?;
            let sql = "SELECT '', '', ?, name, size, sha256, file_count, NULL, id FROM copies WHERE id = ?";
            let card = tx.one(sql, params![name, copy], |row| self.card_from(row))?;
            return Ok(Card { dedup: Some(dedup), ..card.ok_or(StoreError::NotFound("file"))? });
        }
        let sql = "INSERT INTO cards VALUES (?1, ?2, ?3, ?4, ?5, ?6, NULL)
                   ON CONFLICT (copy, session, name) WHERE receipt_at IS NULL DO UPDATE SET left_out = ?5 RETURNING id";
        let left_out = left_out.and_then(|left_out| serde_json::to_string(left_out).ok());
        let receipt_at = matches!(to, Destination::Receipt(_)).then(|| self.now());
        // In order of time, so that cards made together share a page of their index.
        let row = params![uuid::Uuid::now_v7().simple().to_string(), to.session(), copy, name, left_out, receipt_at];
        let id: Option<String> = tx.one(sql, row, |row| row.get(0))?;
        let card = self.card(tx, &id.unwrap_or_default())?.ok_or(StoreError::NotFound("card"))?;
        Ok(Card { dedup: Some(dedup), ..card })
    }

    pub(super) fn card(&self, db: &Connection, id: &str) -> Result<Option<Card>> {
        db.one(&format!("{SELECT} WHERE cards.id = ?"), [id], |row| self.card_from(row).map(Card::looked_at))
    }

    fn close_card(&self, tx: &Tx, session: &str, id: &str) -> Result<Copy> {
        let copy = drop_card(tx, session, id)?;
        Copy::confirm(tx, copy.id, self.now())?;
        Ok(copy)
    }

    fn erase_if_free(&self, tx: &Tx, copy: &Copy) -> Result<Option<Erased>> {
        if holders(tx, copy.id)?.is_empty() { self.erase(tx, copy).map(Some) } else { Ok(None) }
    }

    pub(super) fn card_from(&self, row: &Row) -> rusqlite::Result<Card> {
        Ok(Card {
            id: row.get(0)?,
            session: row.get(1)?,
            file_id: row.get(8)?,
            name: row.get(2)?,
            path: self.dir.join(row.get::<_, String>(3)?),
            size: row.get(4)?,
            sha256: row.get(5)?,
            dedup: None,
            file_count: row.get(6)?,
            left_out: row.get::<_, Option<String>>(7)?.and_then(|json| serde_json::from_str(&json).ok()),
            image_type: None,
            missing: false,
        })
    }
}

fn drop_card(tx: &Tx, session: &str, id: &str) -> Result<Copy> {
    let sql = "SELECT copies.* FROM cards JOIN copies ON copies.id = copy WHERE cards.id = ? AND session = ?";
    let copy = tx.one(sql, [id, session], Copy::from_row)?.ok_or(StoreError::NotFound("card"))?;
    tx.run("DELETE FROM cards WHERE id = ?", [id])?;
    Ok(copy)
}
