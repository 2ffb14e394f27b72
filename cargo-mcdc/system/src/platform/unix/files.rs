//! Owners, links and times of files.

use crate::platform::FileStamp;
use std::fs::{self, File, Metadata};
use std::os::fd::AsFd;
use std::os::unix::fs::{MetadataExt, fchown, symlink};
use std::path::{Path, PathBuf};
use std::{io, time::Duration};
use tempfile::TempPath;

/// Makes a symbolic link to its first path at its second. `None` where not every user may do that.
pub const SYMLINK: Option<fn(PathBuf, PathBuf) -> io::Result<()>> = Some(symlink);

/// Gives a program a second name.
pub fn link_program(program: &Path, name: &Path) -> io::Result<()> {
    // It may be left from another copy of the program.
    let _ = fs::remove_file(name);
    symlink(program, name)
}

/// Whether we have the right to write the file, or to add to and remove from the directory.
pub fn is_writable(path: &Path) -> bool {
    rustix::fs::access(path, rustix::fs::Access::WRITE_OK).is_ok()
}

/// Gives `new` the permissions of `old`, and its owner if we may set that.
pub fn inherit_access(new: &File, old: &Metadata) -> io::Result<()> {
    // Only root may give a file to another user, while any member may give it to a group.
    let _ = (fchown(new, None, Some(old.gid())), fchown(new, Some(old.uid()), None));
    new.set_permissions(old.permissions())
}

pub fn rename_over(draft: TempPath, path: &Path) -> io::Result<()> {
    Ok(draft.persist(path)?)
}

pub fn stdout_is_stderr() -> bool {
    let identity =
        |stream: &dyn AsFd| rustix::fs::fstat(stream).map(|file| (file.st_dev, file.st_ino));
    identity(&io::stdout()).is_ok_and(|stdout| Ok(stdout) == identity(&io::stderr()))
}

/// Only Windows has short names.
pub fn short_path(_path: &Path) -> Option<PathBuf> {
    None
}

pub fn stamp(file: &Path) -> Option<FileStamp> {
    fs::metadata(file).ok().map(stamp_of)
}

/// Like [`stamp`], but does not follow a symbolic link.
pub fn link_stamp(file: &Path) -> Option<FileStamp> {
    fs::symlink_metadata(file).ok().map(stamp_of)
}

fn stamp_of(status: Metadata) -> FileStamp {
    let time =
        |seconds: i64, nanoseconds: i64| Duration::new(seconds.max(0) as u64, nanoseconds as u32);
    FileStamp {
        inode: status.ino(),
        modified: time(status.mtime(), status.mtime_nsec()),
        replaced: time(status.ctime(), status.ctime_nsec()),
    }
}
