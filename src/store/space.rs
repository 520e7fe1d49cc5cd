//! Refusing what cannot fit before it is sent, and keeping enough room to delete on a full disk.

use std::path::Path;

use fs4::FileExt;
use parking_lot::Mutex;

use crate::disk;
use crate::error::{Doing, Result, StoreError, is_disk_full};
use crate::intake::Staged;

/// Left free for the database and for dsh's own logs.
const HEADROOM: u64 = 2 << 20;
const BALLAST: u64 = 1 << 20;
const BALLAST_NAME: &str = ".dfu-ballast";
const MIN_RESERVED: u64 = 1 << 20;

pub fn require(dir: &Path, needed: u64) -> Result<()> {
    let stats = fs4::statvfs(dir).doing("inspect", dir)?;
    let free = stats.available_space().saturating_sub(HEADROOM);
    // Some FUSE mounts report no size at all.
    if needed > free && stats.total_space() > 0 { Err(StoreError::DiskFull { needed, free }) } else { Ok(()) }
}

/// Claims room for the whole file now, so that two uploads cannot both count on the same free space.
pub fn reserve(dir: &Path, staged: &Staged, length: u64) -> Result<()> {
    static RESERVING: Mutex<()> = Mutex::new(());
    let _reserving = RESERVING.lock();
    require(dir, length.saturating_sub(staged.size))?;
    if length < MIN_RESERVED {
        return Ok(());
    }
    match FileExt::allocate(staged.file(), length) {
        Err(error) if is_disk_full(&error) || error.kind() == std::io::ErrorKind::FileTooLarge => {
            Err(error).doing("reserve space for", staged.path())
        }
        // A file system that cannot reserve finds out while writing.
        _ => Ok(()),
    }
}

/// Whether a transaction may not fit, though the ballast is given up.
pub fn is_short(dir: &Path) -> bool {
    fs4::statvfs(dir).is_ok_and(|stats| stats.total_space() > 0 && stats.available_space() < BALLAST / 2)
}

/// Even a delete writes to the database. The ballast holds space for that, and is given up here if the disk is full.
/// Call it only just before such a write: a program that is still filling the disk takes any room left lying.
pub fn adjust_ballast(dir: &Path) {
    if fs4::available_space(dir).is_ok_and(|free| free < BALLAST) {
        // Best effort: whatever needs the space reports its own failure.
        drop(disk::remove(&dir.join(BALLAST_NAME)));
    } else {
        restore_ballast(dir);
    }
}

pub fn restore_ballast(dir: &Path) {
    let path = dir.join(BALLAST_NAME);
    if !path.exists() && fs4::available_space(dir).is_ok_and(|free| free > HEADROOM + BALLAST) {
        drop(disk::private().create(true).open(&path).and_then(|file| FileExt::allocate(&file, BALLAST)));
    }
}
