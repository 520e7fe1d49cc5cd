//! Placing files in the staged tree of a folder upload.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use rusqlite::{Connection, params};
use serde::Serialize;

use super::database::{Query, Tx};
use super::{Store, uploads};
use crate::disk;
use crate::error::{Result, StoreError};
use crate::intake::Sealed;
use crate::names::{self, Portable};

#[derive(Debug, Serialize)]
pub struct Member {
    /// As the user gave it.
    pub path: String,
    pub size: u64,
    pub sha256: String,
    #[serde(skip)]
    pub(super) stored: String,
}

/// A staged tree, and the folders in it that have new entries to sync.
pub struct StagedTree {
    root: PathBuf,
    touched: BTreeSet<PathBuf>,
    /// The last number given to each name, so that a run of equal names is not searched from the start each time.
    numbers: HashMap<String, u64>,
}

impl Store {
    /// The files that a folder upload has so far.
    pub fn members(&self, folder: &str) -> Result<Vec<Member>> {
        self.intact_members(&self.db.own_connection()?, folder)
    }

    /// Takes files out of a folder upload, for a client whose folder has lost them.
    pub fn drop_members(&self, folder: &str, paths: &[String]) -> Result<()> {
        let root = self.staging(folder).path().to_owned();
        self.db.write(|tx| {
            uploads::open_folder(tx, folder, self.now())?;
            for path in paths {
                let Some(file) = take_out(tx, folder, &root, path)? else { continue };
                // Only empty folders can be removed this way, which is the point.
                let emptied = file.ancestors().skip(1).take_while(|dir| *dir != root);
                let _ = emptied.into_iter().try_for_each(std::fs::remove_dir);
            }
            Ok(())
        })
    }

    pub(super) fn intact_members(&self, db: &Connection, folder: &str) -> Result<Vec<Member>> {
        let root = self.staging(folder);
        let sql = "SELECT path, size, sha256, stored, stamp FROM members WHERE tree = ?";
        let rows: Vec<(Member, String)> = db.all(sql, [folder], |row| {
            Ok((Member { path: row.get(0)?, size: row.get(1)?, sha256: row.get(2)?, stored: row.get(3)? }, row.get(4)?))
        })?;
        let mut members = Vec::new();
        for (member, stamp) in rows {
            if disk::stamp_of(&root.path().join(&member.stored))? == Some(stamp) {
                members.push(member);
            }
        }
        Ok(members)
    }

    /// A path that arrives again replaces the earlier file, so a request can be repeated.
    pub(super) fn add_members(&self, tx: &Tx, folder: &str, files: &[Sealed]) -> Result<()> {
        uploads::open_folder(tx, folder, self.now())?;
        let mut tree = StagedTree::new(self.staging(folder).path());
        let mut seen = HashSet::new();
        for file in files {
            if !seen.insert(&file.name) {
                return Err(StoreError::InvalidName("occurs twice in the folder"));
            }
            take_out(tx, folder, &tree.root, &file.name)?;
            let stored = tree.place(tx, folder, file)?;
            let path = tree.root.join(&stored);
            disk::set_mode(&path, 0o400);
            let row =
                params![folder, file.name, stored, names::key(&stored), file.sha256, file.size, disk::stamp_of(&path)?];
            tx.run("INSERT INTO members VALUES (?, ?, ?, ?, ?, ?, ?)", row)?;
        }
        tree.flush()
    }
}

impl StagedTree {
    pub fn new(root: &Path) -> Self {
        Self { root: root.to_owned(), touched: BTreeSet::from([root.to_owned()]), numbers: HashMap::new() }
    }

    /// Creates the folders of a given path, and returns their stored path with a closing `/`.
    pub fn make_dirs(&mut self, given: &str) -> Result<String> {
        let mut stored = String::new();
        for part in given.split('/').filter(|part| !part.is_empty()) {
            let portable = Portable::folder(part);
            for number in 0.. {
                let name = portable.numbered(number);
                let dir = self.root.join(&stored).join(&name);
                if !self.touched.contains(&dir) {
                    match disk::stat(&dir)? {
                        Some(found) if !found.is_dir() => continue,
                        Some(_) => {}
                        None => disk::create_dirs(&dir)?,
                    }
                    self.touched.insert(dir);
                }
                stored = format!("{stored}{name}/");
                break;
            }
        }
        Ok(stored)
    }

    pub fn flush(self) -> Result<()> {
        disk::flush_all(&Vec::from_iter(self.touched))
    }

    /// Names that become equal when made portable get numbers, so no file is lost to another.
    fn place(&mut self, tx: &Tx, folder: &str, file: &Sealed) -> Result<String> {
        let (dirs, name) = file.name.rsplit_once('/').unwrap_or(("", &file.name));
        let (dirs, portable) = (self.make_dirs(dirs)?, Portable::file(name));
        let number = self.numbers.entry(format!("{dirs}{}", portable.numbered(0))).or_default();
        loop {
            let stored = format!("{dirs}{}", portable.numbered(*number));
            let path = self.root.join(&stored);
            if tx.publish(file.temp.path(), &path)? {
                return Ok(stored);
            }
            let is_member = "SELECT 1 FROM members WHERE tree = ? AND stored_key = ?";
            if path.is_dir() || tx.any(is_member, [folder, &names::key(&stored)])? {
                *number += 1;
            } else {
                // A power cut left it without a row.
                disk::remove(&path)?;
            }
        }
    }
}

fn take_out(tx: &Tx, folder: &str, root: &Path, given: &str) -> Result<Option<PathBuf>> {
    let sql = "DELETE FROM members WHERE tree = ? AND path = ? RETURNING stored";
    let file = tx.one(sql, [folder, given], |row| row.get::<_, String>(0))?.map(|stored| root.join(stored));
    file.as_deref().map_or(Ok(()), disk::remove)?;
    Ok(file)
}
