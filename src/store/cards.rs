//! Cards: a session's claim on a stored copy.

use std::path::PathBuf;

use rusqlite::{Connection, Row, params};
use serde::{Deserialize, Serialize};

use super::copies::{Copy, Erased, HOLDERS};
use super::database::{Query, Tx};
use super::{Store, space};
use crate::error::{Result, StoreError};
use crate::intake::new_id;

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Card {
    pub id: String,
    pub session: String,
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
    pub missing: bool,
}

/// What a folder's upload skipped. `paths` may list only the first few.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftOut {
    pub count: u64,
    pub paths: Vec<String>,
}

const SELECT: &str = "SELECT cards.id, session, cards.name, copies.name, size, sha256, file_count, left_out
                      FROM cards JOIN copies ON copies.id = cards.copy";

impl Store {
    /// Oldest first.
    pub fn cards(&self, session: &str) -> Result<Vec<Card>> {
        let sql = format!("{SELECT} WHERE session = ? ORDER BY cards.rowid");
        let mut cards = self.db.read(|db| db.all(&sql, [session], |row| self.card_from(row)))?;
        cards.iter_mut().for_each(|card| card.missing = !card.path.exists());
        Ok(cards)
    }

    /// Closes a card. Its file stays, and its retention starts now.
    pub fn remove(&self, session: &str, id: &str) -> Result<()> {
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| self.close_card(tx, session, id).map(drop))
    }

    pub fn remove_all(&self, session: &str) -> Result<()> {
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| {
            let ids: Vec<String> = tx.all("SELECT id FROM cards WHERE session = ?", [session], |row| row.get(0))?;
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
            tx.run("UPDATE OR REPLACE cards SET session = ?2 WHERE session = ?1", [from, to])?;
            tx.run("UPDATE uploads SET session = ?2 WHERE session = ?1", [from, to]).map(drop)
        })
    }

    /// The same content under the same name is the same card, so a repeated request adds nothing.
    pub(super) fn open_card(
        &self,
        tx: &Tx,
        session: &str,
        copy: i64,
        name: &str,
        left_out: Option<&LeftOut>,
        dedup: bool,
    ) -> Result<Card> {
        let sql = "INSERT INTO cards VALUES (?1, ?2, ?3, ?4, ?5)
                   ON CONFLICT (copy, session, name) DO UPDATE SET left_out = ?5 RETURNING id";
        let left_out = left_out.and_then(|left_out| serde_json::to_string(left_out).ok());
        let id: Option<String> = tx.one(sql, params![new_id(), session, copy, name, left_out], |row| row.get(0))?;
        let card = self.card(tx, &id.unwrap_or_default())?.ok_or(StoreError::NotFound("card"))?;
        Ok(Card { dedup: Some(dedup), ..card })
    }

    pub(super) fn card(&self, db: &Connection, id: &str) -> Result<Option<Card>> {
        db.one(&format!("{SELECT} WHERE cards.id = ?"), [id], |row| self.card_from(row))
    }

    fn close_card(&self, tx: &Tx, session: &str, id: &str) -> Result<Copy> {
        let copy = drop_card(tx, session, id)?;
        Copy::confirm(tx, copy.id, self.now())?;
        Ok(copy)
    }

    fn erase_if_free(&self, tx: &Tx, copy: &Copy) -> Result<Option<Erased>> {
        // An archived session's cards are out of the user's reach, so they do not count.
        let holders = format!("{HOLDERS} WHERE archived IS NOT 1");
        if tx.any(&holders, [copy.id])? { Ok(None) } else { self.erase(tx, copy).map(Some) }
    }

    fn card_from(&self, row: &Row) -> rusqlite::Result<Card> {
        Ok(Card {
            id: row.get(0)?,
            session: row.get(1)?,
            name: row.get(2)?,
            path: self.dir.join(row.get::<_, String>(3)?),
            size: row.get(4)?,
            sha256: row.get(5)?,
            dedup: None,
            file_count: row.get(6)?,
            left_out: row.get::<_, Option<String>>(7)?.and_then(|json| serde_json::from_str(&json).ok()),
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
