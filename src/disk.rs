//! File-system calls whose right form differs between platforms.

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::time::{Duration, UNIX_EPOCH};

use walkdir::WalkDir;

use crate::error::{Doing, Result, StoreError};

/// Syncs that overlap share one journal commit and one device flush.
const SYNC_THREADS: usize = 8;

/// Options for a file that only its owner can read. A link in its place is not followed.
pub fn private() -> OpenOptions {
    let mut options = OpenOptions::new();
    options.read(true).write(true);
    #[cfg(unix)]
    {
        use std::os::unix::fs::OpenOptionsExt;
        options.mode(0o600).custom_flags(rustix::fs::OFlags::NOFOLLOW.bits().cast_signed());
    }
    // FILE_FLAG_OPEN_REPARSE_POINT
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(&mut options, 0x0020_0000);
    options
}

pub fn create_dirs(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).doing("create", path)
}

/// Best effort: FAT and some network shares have no modes, and still store files.
pub fn set_mode(path: &Path, mode: u32) {
    #[cfg(unix)]
    let _ = fs::set_permissions(path, std::os::unix::fs::PermissionsExt::from_mode(mode));
    #[cfg(not(unix))]
    let _ = fs::metadata(path).and_then(|metadata| {
        let mut permissions = metadata.permissions();
        permissions.set_readonly(mode & 0o200 == 0);
        fs::set_permissions(path, permissions)
    });
}

/// Makes the folder's entries durable. On macOS this also empties the drive's cache.
pub fn sync_dir(path: &Path) -> Result<()> {
    let mut options = OpenOptions::new();
    // Windows opens a folder only with FILE_FLAG_BACKUP_SEMANTICS, and flushes only what is open for writing.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::custom_flags(options.write(true), 0x0200_0000);
    match options.read(true).open(path).and_then(|dir| sync(&dir, File::sync_all)) {
        // Not every volume lets Windows do that. NTFS journals its entries in any case.
        Err(error) if cfg!(windows) || is_unsupported(&error) => Ok(()),
        other => other.doing("sync", path),
    }
}

/// Makes the folder's own entry durable. A parent that we may not read cannot be synced.
pub fn sync_parent(path: &Path) -> Result<()> {
    match path.parent().map_or(Ok(()), sync_dir) {
        Err(StoreError::Io { source, .. }) if source.kind() == ErrorKind::PermissionDenied => Ok(()),
        other => other,
    }
}

/// `how` is `File::sync_all` or `File::sync_data`. On macOS both ask for a full sync, which some volumes lack.
pub fn sync(file: &File, how: fn(&File) -> io::Result<()>) -> io::Result<()> {
    match how(file) {
        #[cfg(target_os = "macos")]
        Err(error) if is_unsupported(&error) => Ok(rustix::fs::fsync(file)?),
        other => other,
    }
}

/// The file system has no such call, as opposed to the call having failed.
fn is_unsupported(error: &io::Error) -> bool {
    #[cfg(unix)]
    {
        use rustix::io::Errno;
        matches!(Errno::from_io_error(error), Some(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP | Errno::NOTTY))
    }
    #[cfg(not(unix))]
    (error.kind() == ErrorKind::Unsupported)
}

/// Hands files or folders to the drive. They are durable after the next `sync_dir`.
pub fn flush_all(paths: &[PathBuf]) -> Result<()> {
    let flush_each = |paths: &[PathBuf]| paths.iter().try_for_each(|path| flush(path).doing("sync", path));
    if paths.len() < 2 {
        return flush_each(paths);
    }
    std::thread::scope(|scope| {
        let shares = paths.chunks(paths.len().div_ceil(SYNC_THREADS));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || flush_each(share))).collect();
        workers.into_iter().try_for_each(|worker| worker.join().map_err(|_| StoreError::Panicked)?)
    })
}

/// A plain `fsync`: on macOS `sync_all` would empty the drive's cache once for every file.
#[cfg(unix)]
fn flush(path: &Path) -> io::Result<()> {
    match rustix::fs::fsync(File::open(path)?).map_err(io::Error::from) {
        Err(error) if is_unsupported(&error) && path.is_dir() => Ok(()),
        other => other,
    }
}

#[cfg(not(unix))]
fn flush(path: &Path) -> io::Result<()> {
    if path.is_dir() { sync_dir(path).map_err(io::Error::other) } else { private().open(path)?.sync_all() }
}

/// Renames unless `to` exists, and says whether it did.
pub fn rename_new(from: &Path, to: &Path) -> Result<bool> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        use rustix::io::Errno;
        match renameat_with(CWD, from, CWD, to, RenameFlags::NOREPLACE) {
            Ok(()) => return Ok(true),
            Err(Errno::EXIST) => return Ok(false),
            // The file system lacks the flag. The commit lock still keeps our own writers apart.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            Err(error) => return Err(error).doing("create", to),
        }
    }
    if stat(to)?.is_some() {
        return Ok(false);
    }
    replace(from, to).doing("create", to).map(|()| true)
}

/// The entry itself, never what a link points to.
pub fn stat(path: &Path) -> Result<Option<Metadata>> {
    match fs::symlink_metadata(path) {
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some).doing("inspect", path),
    }
}

/// `root` joined with `relative`, if that is reached through real folders alone: no link, `..` or absolute path.
pub fn inside(root: &Path, relative: &Path) -> Result<Option<PathBuf>> {
    let mut path = root.to_owned();
    for (depth, part) in relative.components().enumerate() {
        let is_reachable = depth == 0 || stat(&path)?.is_some_and(|found| found.is_dir());
        let (Component::Normal(name), true) = (part, is_reachable) else { return Ok(None) };
        path.push(name);
    }
    Ok((path != root).then_some(path))
}

/// Removes a file or a tree. One that is already gone is no error.
pub fn remove(path: &Path) -> Result<()> {
    let Some(metadata) = stat(path)? else { return Ok(()) };
    let remove = || if metadata.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) };
    let remove_even_read_only = || match remove() {
        Err(error) if error.kind() == ErrorKind::PermissionDenied => {
            // A read-only folder is in the way on Unix, and a read-only file on some Windows volumes.
            let entries = WalkDir::new(path).follow_root_links(false).into_iter().flatten();
            let is_in_the_way = |kind: fs::FileType| if cfg!(windows) { kind.is_file() } else { kind.is_dir() };
            entries.filter(|entry| is_in_the_way(entry.file_type())).for_each(|entry| set_mode(entry.path(), 0o700));
            remove()
        }
        other => other,
    };
    match patiently(remove_even_read_only) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
        other => other.doing("remove", path),
    }
}

/// Renames over `to`.
pub fn replace(from: &Path, to: &Path) -> io::Result<()> {
    patiently(|| fs::rename(from, to))
}

/// On Windows, a virus scanner that has a new file open blocks renaming or removing it, or its folder, for a moment.
fn patiently(call: impl Fn() -> io::Result<()>) -> io::Result<()> {
    const ACCESS_DENIED: i32 = 5;
    const SHARING_VIOLATION: i32 = 32;
    for wait_ms in [10, 30, 100, 300] {
        match call() {
            Err(error) if cfg!(windows) && matches!(error.raw_os_error(), Some(ACCESS_DENIED | SHARING_VIOLATION)) => {
                std::thread::sleep(Duration::from_millis(wait_ms));
            }
            other => return other,
        }
    }
    call()
}

pub fn modified_ns(metadata: &Metadata) -> u128 {
    metadata.modified().ok().and_then(|time| time.duration_since(UNIX_EPOCH).ok()).map_or(0, |age| age.as_nanos())
}

/// Changes whenever the file may have. The change time catches an edit that restores the modification time.
pub fn stamp(metadata: &Metadata) -> String {
    #[cfg(unix)]
    let changed = {
        use std::os::unix::fs::MetadataExt;
        format!("{}.{}", metadata.ctime(), metadata.ctime_nsec())
    };
    #[cfg(not(unix))]
    let changed = metadata.permissions().readonly();
    format!("{}:{}:{changed}", metadata.len(), modified_ns(metadata))
}

/// Which file a path names. Windows does not let an open file be replaced, so there it need only exist.
pub fn identity(path: &Path) -> Option<u64> {
    #[cfg(unix)]
    return fs::metadata(path).ok().map(|found| std::os::unix::fs::MetadataExt::ino(&found));
    #[cfg(not(unix))]
    path.exists().then_some(0)
}

pub fn is_same_folder(one: &Path, other: &Path) -> bool {
    fs::canonicalize(one).is_ok_and(|one| fs::canonicalize(other).is_ok_and(|other| one == other))
}

pub fn stamp_of(path: &Path) -> Result<Option<String>> {
    Ok(stat(path)?.as_ref().map(stamp))
}

/// Keeps a damaged file under another name, so that nothing overwrites it.
pub fn set_aside(path: &Path, now: i64) -> Result<()> {
    for number in now.. {
        let mut aside = path.as_os_str().to_owned();
        aside.push(format!(".damaged-{number}"));
        if rename_new(path, Path::new(&aside))? {
            crate::warn(format_args!("{} is damaged and was set aside as {}", path.display(), aside.display()));
            break;
        }
    }
    Ok(())
}

/// Frees the cached pages of a synced prefix. Writing into those again costs a fifth of the CPU that fresh ones do.
#[cfg(target_os = "linux")]
pub fn uncache(file: &File, length: u64) {
    // Failing changes only the speed.
    let _ = rustix::fs::fadvise(file, 0, length.try_into().ok(), rustix::fs::Advice::DontNeed);
}

#[cfg(not(target_os = "linux"))]
pub fn uncache(_: &File, _: u64) {}

/// Opens a second handle that bypasses the page cache, where the file system allows it.
#[cfg(target_os = "linux")]
pub fn open_direct(path: &Path) -> Option<File> {
    use rustix::fs::{Mode, OFlags, open};
    open(path, OFlags::WRONLY | OFlags::DIRECT | OFlags::CLOEXEC | OFlags::NOFOLLOW, Mode::empty()).ok().map(File::from)
}

#[cfg(not(target_os = "linux"))]
pub fn open_direct(_: &Path) -> Option<File> {
    None
}
