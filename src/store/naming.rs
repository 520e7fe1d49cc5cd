//! Choosing a free name at the top of the store.

use rusqlite::params;

use super::Store;
use super::database::{Query, Tx};
use crate::error::Result;
use crate::intake::Sealed;
use crate::names::{self, Portable};

impl Store {
    /// Moves staged content to its own name, or to the next numbered one, and returns that name.
    pub(super) fn publish_named(&self, tx: &Tx, sealed: &Sealed, is_folder: bool) -> Result<String> {
        let portable = if is_folder { Portable::folder(&sealed.name) } else { Portable::file(&sealed.name) };
        let portable = portable.unreserved();
        let mut name = portable.numbered(0);
        let key = names::key(&name);
        while is_taken(tx, &name, &sealed.sha256)? || !tx.publish(sealed.temp.path(), &self.dir.join(&name))? {
            let next = "INSERT INTO name_numbers VALUES (?, 1)
                        ON CONFLICT DO UPDATE SET number = number + 1 RETURNING number";
            name = portable.numbered(tx.one(next, [&key], |row| row.get(0))?.unwrap_or(1));
        }
        Ok(name)
    }
}

/// From now on this name means this content, or nothing.
pub fn promise(tx: &Tx, name: &str, sha256: &str) -> Result<()> {
    tx.run("INSERT OR IGNORE INTO promised_names VALUES (?, ?)", [&names::key(name), sha256]).map(drop)
}

fn is_taken(tx: &Tx, name: &str, sha256: &str) -> Result<bool> {
    let sql = "SELECT 1 FROM copies WHERE name_key = ?1 AND (sha256 != ?2 OR edited)
               UNION ALL SELECT 1 FROM promised_names WHERE name_key = ?1 AND sha256 != ?2";
    tx.any(sql, params![names::key(name), sha256])
}
