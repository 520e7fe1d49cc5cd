//! The rows of resumable files and folders, from creation until they are finished or idle.

use rusqlite::{Connection, Row, params};
use serde::Serialize;
use sha2::digest::common::hazmat::SerializableState;
use sha2::{Digest, Sha256};

use super::database::{Query, Tx};
use super::{Card, Destination, Store, space};
use crate::disk;
use crate::error::{Result, StoreError};

pub const IDLE_MS: i64 = 24 * 3_600_000;
/// Files and folders of all sessions. A browser has a handful under way.
const MAX_UNFINISHED: u32 = 1000;

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Upload {
    pub id: String,
    pub session: String,
    pub name: String,
    pub is_folder: bool,
    pub for_receipt: bool,
    /// The folder upload that this file belongs to.
    pub parent: Option<String>,
    pub length: Option<u64>,
    /// Bytes that are safe on disk.
    pub offset: u64,
    /// Of those bytes, so that a client can prove that its file still starts with them.
    pub sha256: String,
    pub metadata: Option<String>,
    pub finished: bool,
    pub card: Option<Card>,
    pub expires_at: i64,
    #[serde(skip)]
    pub(super) hasher: Sha256,
    #[serde(skip)]
    outcome: Option<(String, bool)>,
}

impl Upload {
    pub(super) fn destination(&self) -> Destination {
        match &self.parent {
            Some(folder) => Destination::Folder(folder.clone()),
            None if self.for_receipt => Destination::Receipt(self.session.clone()),
            None => Destination::Session(self.session.clone()),
        }
    }

    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let state: Option<Vec<u8>> = row.get("hash_state")?;
        let restored = state.and_then(|state| Sha256::deserialize(state.as_slice().try_into().ok()?).ok());
        let finished = row.get("finished")?;
        Ok(Self {
            id: row.get("id")?,
            session: row.get("session")?,
            name: row.get("name")?,
            is_folder: row.get("is_folder")?,
            for_receipt: row.get("for_receipt")?,
            parent: row.get("parent")?,
            length: row.get("length")?,
            // Bytes without their hash state are worth nothing.
            offset: if restored.is_some() || finished { row.get("received")? } else { 0 },
            sha256: hex::encode(restored.clone().unwrap_or_default().finalize()),
            metadata: row.get("metadata")?,
            finished,
            card: None,
            expires_at: row.get::<_, i64>("touched_at")? + IDLE_MS,
            hasher: restored.unwrap_or_default(),
            outcome: row.get::<_, Option<String>>("card")?.zip(row.get("dedup")?),
        })
    }
}

impl Store {
    pub fn upload(&self, id: &str) -> Result<Upload> {
        // Under the commit lock, so that a commit which a crash interrupted is undone first.
        self.db.write(|tx| {
            let mut upload = get(tx, id)?;
            if let Some((card, dedup)) = &upload.outcome {
                upload.card = self.card(tx, card)?.map(|card| Card { dedup: Some(*dedup), ..card });
            }
            if upload.finished {
                // The hash state is that of the last checkpoint. With its card or member gone, no hash is vouched for.
                let member = "SELECT sha256 FROM members WHERE tree = ? AND path = ?";
                upload.sha256 = match &upload.card {
                    Some(card) => card.sha256.clone(),
                    None => tx.one(member, params![upload.parent, upload.name], |row| row.get(0))?.unwrap_or_default(),
                };
            }
            let staged = disk::stat(self.staging(id).path())?;
            let has_bytes = staged.is_some_and(|staged| match upload.is_folder {
                true => staged.is_dir(),
                false => staged.is_file() && staged.len() >= upload.offset,
            });
            if upload.finished || has_bytes { Ok(upload) } else { Err(StoreError::NotFound("upload")) }
        })
    }

    /// The session's unfinished uploads. A folder's offset counts its whole files and its partial ones.
    pub fn uploads(&self, session: &str) -> Result<Vec<Upload>> {
        self.db.read(|db| {
            let sql = "SELECT * FROM uploads WHERE session = ? AND NOT finished ORDER BY rowid";
            let mut uploads = db.all(sql, [session], Upload::from_row)?;
            for folder in uploads.iter_mut().filter(|upload| upload.is_folder) {
                let sql = "SELECT (SELECT coalesce(sum(size), 0) FROM members WHERE tree = ?1)
                           + (SELECT coalesce(sum(received), 0) FROM uploads WHERE parent = ?1 AND NOT finished)";
                folder.offset = db.query_row(sql, [&folder.id], |row| row.get(0))?;
            }
            Ok(uploads)
        })
    }

    /// Drops an upload with all that it has staged. What a finished one stored stays.
    pub fn abort_upload(&self, id: &str) -> Result<()> {
        if self.drop_upload(id, i64::MAX)? { Ok(()) } else { Err(StoreError::NotFound("upload")) }
    }

    pub(super) fn drop_upload(&self, id: &str, if_idle_before: i64) -> Result<bool> {
        space::adjust_ballast(&self.dir);
        let dropped: Vec<String> = self.db.write(|tx| {
            if !tx.any("SELECT 1 FROM uploads WHERE id = ? AND touched_at < ?", params![id, if_idle_before])? {
                return Ok(Vec::new());
            }
            tx.run("DELETE FROM members WHERE tree = ?1 AND NOT EXISTS (SELECT 1 FROM copies WHERE tree = ?1)", [id])?;
            tx.all("DELETE FROM uploads WHERE id = ?1 OR parent = ?1 RETURNING id", [id], |row| row.get(0))
        })?;
        dropped.iter().for_each(|id| self.staging(id).discard());
        Ok(!dropped.is_empty())
    }

    /// Records an upload once `prepare` has made its staging path. If anything fails, the path goes.
    /// A client that chose the id may repeat the request, and gets the same upload.
    pub(super) fn insert_upload(&self, upload: &Upload, prepare: impl FnOnce() -> Result<()>) -> Result<Upload> {
        if upload.id.len() != 32 || !upload.id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f')) {
            return Err(StoreError::InvalidRequest("an upload's id is 32 lower-case hexadecimal digits"));
        }
        let mut is_ours = false;
        // All under the lock: only there is a staging path without a row known to be left over, and not just made.
        let inserted = self.db.write(|tx| {
            if let Some(earlier) = earlier_creation(tx, upload)? {
                return Ok(earlier);
            }
            let open = "SELECT count(*) FROM uploads WHERE touched_at >= ? AND NOT finished";
            if tx.one(open, [self.now() - IDLE_MS], |row| row.get(0))? >= Some(MAX_UNFINISHED) {
                let advice = "finish or cancel some, or wait until they expire";
                return Err(StoreError::TooLarge(format!(
                    "at most {MAX_UNFINISHED} uploads may be unfinished: {advice}"
                )));
            }
            let session = match &upload.parent {
                Some(folder) => open_folder(tx, folder, self.now())?.session,
                None => upload.session.clone(),
            };
            is_ours = true;
            disk::remove(self.staging(&upload.id).path())?;
            prepare()?;
            disk::sync_dir(&self.dir)?;
            let sql =
                "INSERT INTO uploads (id, session, name, is_folder, for_receipt, parent, length, metadata, touched_at)
                       VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)";
            let Upload { id, name, is_folder, for_receipt, parent, length, metadata, .. } = upload;
            tx.run(sql, params![id, session, name, is_folder, for_receipt, parent, length, metadata, self.now()])?;
            get(tx, id)
        });
        if inserted.is_err() && is_ours {
            self.staging(&upload.id).discard();
        }
        inserted
    }
}

fn earlier_creation(tx: &Tx, upload: &Upload) -> Result<Option<Upload>> {
    let earlier = tx.one("SELECT * FROM uploads WHERE id = ?", [&upload.id], Upload::from_row)?;
    let is_free_or_same = match &earlier {
        Some(earlier) => {
            let has_same_length = upload.is_folder || upload.length.is_none() || upload.length == earlier.length;
            (&earlier.name, earlier.is_folder) == (&upload.name, upload.is_folder) && has_same_length
        }
        // A stored folder's members go by the id of the upload that brought them.
        None => !tx.any("SELECT 1 FROM copies WHERE tree = ?", [&upload.id])?,
    };
    if is_free_or_same { Ok(earlier) } else { Err(StoreError::InvalidRequest("another upload has this id")) }
}

pub fn get(db: &Connection, id: &str) -> Result<Upload> {
    db.one("SELECT * FROM uploads WHERE id = ?", [id], Upload::from_row)?.ok_or(StoreError::NotFound("upload"))
}

/// A folder upload that still takes files. Asking counts as activity.
pub fn open_folder(tx: &Tx, id: &str, now: i64) -> Result<Upload> {
    let sql = "UPDATE uploads SET touched_at = ? WHERE id = ? AND is_folder AND NOT finished RETURNING *";
    tx.one(sql, params![now, id], Upload::from_row)?.ok_or(StoreError::NotFound("folder upload"))
}

pub fn finish(tx: &Tx, id: &str, size: u64, card: Option<&Card>, now: i64) -> Result<()> {
    let sql = "UPDATE uploads SET finished = 1, length = ?1, received = ?1, card = ?2, dedup = ?3, touched_at = ?4
               WHERE id = ?5 AND NOT finished";
    let (card, dedup) = card.map(|card| (&card.id, card.dedup)).unzip();
    let changed = tx.run(sql, params![size, card, dedup, now, id])?;
    if changed == 0 { Err(StoreError::NotFound("upload")) } else { Ok(()) }
}
