//! A message holds the cards that were open when it was sent, until it is delivered.

use std::path::PathBuf;

use rusqlite::params;
use serde::Serialize;

use super::copies::Copy;
use super::database::{Query, Tx};
use super::{Store, commit, naming, space};
use crate::disk;
use crate::error::Result;
use crate::intake::{Staged, Temp};

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Attachment {
    pub name: String,
    pub path: PathBuf,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file_count: Option<u64>,
}

impl Store {
    /// Notes the session's open cards for this message. Only the first call for a message counts.
    pub fn hold(&self, session: &str, message: &str) -> Result<()> {
        space::adjust_ballast(&self.dir);
        self.db.write(|tx| hold(tx, session, message))
    }

    /// The message's files that still exist. Their names are promised from here on.
    pub fn attachments(&self, session: &str, message: &str) -> Result<Vec<Attachment>> {
        self.db.write(|tx| {
            hold(tx, session, message)?;
            let sql = "SELECT holds.name, copies.name, sha256, file_count FROM holds JOIN copies ON copies.id = copy
                       WHERE message = ? ORDER BY holds.rowid";
            let held: Vec<(String, String, String, _)> = tx.all(sql, [message], |row| row.try_into())?;
            let mut attachments = Vec::new();
            for (name, stored, sha256, file_count) in held {
                let path = self.dir.join(&stored);
                if path.exists() {
                    naming::promise(tx, &stored, &sha256)?;
                    attachments.push(Attachment { name, path, file_count });
                }
            }
            Ok(attachments)
        })
    }

    /// Stores the lines that did not fit in the message as a file like any other.
    pub fn attach_list(&self, message: &str, text: &str) -> Result<PathBuf> {
        let mut staged = Staged::create(Temp::new(&self.dir))?;
        staged.append(text.as_bytes())?;
        let list = [staged.seal("attached-files.txt".into())];
        commit::flush(&list)?;
        self.db.write(|tx| {
            let (copy, _) = self.keep(tx, &list[0], None)?;
            tx.run("INSERT INTO holds VALUES (?, ?, ?)", params![message, copy, list[0].name])?;
            disk::sync_dir(&self.dir)?;
            let name: String = tx.query_row("SELECT name FROM copies WHERE id = ?", [copy], |row| row.get(0))?;
            naming::promise(tx, &name, &list[0].sha256)?;
            Ok(self.dir.join(name))
        })
    }

    /// The message was delivered or dropped. Either counts as a use of its files.
    pub fn release(&self, message: &str) -> Result<()> {
        self.db.write(|tx| release(tx, message, self.now()))
    }

    /// Releases every message of the session but those still `waiting`. A stop or a crash drops messages unannounced.
    pub fn release_others(&self, session: &str, waiting: &[String]) -> Result<()> {
        self.db.write(|tx| {
            let held: Vec<String> = tx.all("SELECT id FROM messages WHERE session = ?", [session], |row| row.get(0))?;
            held.iter().filter(|id| !waiting.contains(id)).try_for_each(|id| release(tx, id, self.now()))
        })
    }

    /// For a session whose messages this store did not see: from now on its cards keep their files.
    pub fn mark_messaged(&self, session: &str) -> Result<()> {
        self.db.write(|tx| mark_messaged(tx, session))
    }
}

fn hold(tx: &Tx, session: &str, message: &str) -> Result<()> {
    if tx.run("INSERT OR IGNORE INTO messages VALUES (?, ?)", [message, session])? > 0 {
        tx.run(
            "INSERT INTO holds SELECT ?, copy, name FROM cards WHERE session = ? ORDER BY rowid",
            [message, session],
        )?;
    }
    mark_messaged(tx, session)
}

fn release(tx: &Tx, message: &str, now: i64) -> Result<()> {
    for copy in tx.all("SELECT copy FROM holds WHERE message = ?", [message], |row| row.get(0))? {
        Copy::confirm(tx, copy, now)?;
    }
    tx.run("DELETE FROM messages WHERE id = ?", [message]).map(drop)
}

fn mark_messaged(tx: &Tx, session: &str) -> Result<()> {
    let sql =
        "INSERT INTO sessions (id, messaged) VALUES (?, 1) ON CONFLICT DO UPDATE SET messaged = 1 WHERE NOT messaged";
    tx.run(sql, [session]).map(drop)
}
