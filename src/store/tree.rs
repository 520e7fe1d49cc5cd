//! Reading stored content back from the disk, to learn whether it is still what was stored.

use std::fs::{File, Metadata};
use std::io::{self, BufRead, BufReader};
use std::path::Path;

use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::disk;
use crate::error::{Doing, Result};

pub struct Entry {
    /// Relative to the root, with `/` between its parts.
    pub path: String,
    pub metadata: Metadata,
}

/// Everything below `root` in a fixed order, without following links.
pub fn walk(root: &Path) -> Result<Vec<Entry>> {
    let entries = WalkDir::new(root).min_depth(1).sort_by_file_name().into_iter().map(|entry| {
        let entry = entry.doing("list", root)?;
        let parts = entry.path().iter().skip(root.iter().count()).map(|part| part.to_string_lossy());
        Ok(Entry { path: parts.collect::<Vec<_>>().join("/"), metadata: entry.metadata().doing("list", root)? })
    });
    entries.collect()
}

/// SHA-256 over each entry's path and what `describe` says of its file. Folders count by their path alone.
pub fn digest(entries: &[Entry], mut describe: impl FnMut(&Entry) -> Result<String>) -> Result<String> {
    let mut hasher = Sha256::new();
    for entry in entries {
        let description = if entry.metadata.is_dir() { String::new() } else { describe(entry)? };
        hasher.update(format!("{}\0{description}\0", entry.path));
    }
    Ok(hex::encode(hasher.finalize()))
}

/// A cheap value that changes whenever the file, or anything in the folder, may have.
pub fn stamp(path: &Path, metadata: &Metadata) -> Result<String> {
    if !metadata.is_dir() {
        return Ok(disk::stamp(metadata));
    }
    digest(&walk(path)?, |entry| Ok(disk::stamp(&entry.metadata)))
}

pub fn sha256(path: &Path, metadata: &Metadata) -> Result<String> {
    if metadata.is_dir() {
        digest(&walk(path)?, |entry| sha256(&path.join(&entry.path), &entry.metadata))
    } else if metadata.is_file() {
        hash_file(path).doing("read", path)
    } else {
        Ok("not a file".into())
    }
}

fn hash_file(path: &Path) -> io::Result<String> {
    let mut reader = BufReader::with_capacity(256 << 10, File::open(path)?);
    let mut hasher = Sha256::new();
    while !reader.fill_buf()?.is_empty() {
        hasher.update(reader.buffer());
        reader.consume(reader.buffer().len());
    }
    Ok(hex::encode(hasher.finalize()))
}
