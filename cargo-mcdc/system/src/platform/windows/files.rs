//! Links and times of files, and replacing one that another program holds open.

use super::handles::{checked, size, wide};
use crate::platform::FileStamp;
use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::os::windows::{fs::OpenOptionsExt, io::AsRawHandle};
use std::path::{Path, PathBuf};
use std::{thread, time::Duration};
use tempfile::TempPath;
use windows_sys::Win32::Storage::FileSystem::{
    BY_HANDLE_FILE_INFORMATION, FILE_BASIC_INFO, FILE_FLAG_BACKUP_SEMANTICS,
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_READ_ATTRIBUTES, FileBasicInfo, GetFileInformationByHandle,
    GetFileInformationByHandleEx, GetShortPathNameW,
};

/// An ordinary account may make no symbolic link.
pub const SYMLINK: Option<fn(PathBuf, PathBuf) -> io::Result<()>> = None;

/// A virus scanner or an indexer lets go of a file within so many tries.
const RENAME_TRIES: u32 = 20;
const RENAME_PERIOD: Duration = Duration::from_millis(25);

/// Gives a program a second name, by a copy. A hard link to a running program could not be removed.
pub fn link_program(program: &Path, name: &Path) -> io::Result<()> {
    let version = |path: &Path| fs::metadata(path).and_then(|it| Ok((it.len(), it.modified()?)));
    let (length, time) = version(program)?;
    if version(name).ok() != Some((length, time)) {
        // `fs::copy` would keep the mark of a program that is installed read-only.
        let mut copy = File::create(name)?;
        io::copy(&mut File::open(program)?, &mut copy)?;
        copy.set_modified(time)?;
    }
    Ok(())
}

/// False only for what is missing, and for a file that is marked read-only.
pub fn is_writable(path: &Path) -> bool {
    match fs::metadata(path) {
        Ok(file) => file.is_dir() || !file.permissions().readonly(),
        Err(error) => error.kind() != io::ErrorKind::NotFound,
    }
}

/// A new file has the access rules of its directory.
pub fn inherit_access(_new: &File, _old: &Metadata) -> io::Result<()> {
    Ok(())
}

/// A file that a program holds open cannot be replaced, but most programs let it be written. The
/// draft is kept if that fails half way.
pub fn rename_over(mut draft: TempPath, path: &Path) -> io::Result<()> {
    if path.exists() && !is_writable(path) {
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, "it is marked read-only"));
    }
    for _ in 0..RENAME_TRIES {
        if fs::rename(&draft, path).is_ok() {
            return Ok(());
        }
        thread::sleep(RENAME_PERIOD);
    }
    let (bytes, mut file) = (fs::read(&draft)?, File::options().write(true).open(path)?);
    let written = file.write_all(&bytes).and_then(|()| file.set_len(bytes.len() as u64));
    written.and_then(|()| file.sync_all()).map_err(|error| {
        draft.disable_cleanup(true);
        io::Error::other(format!("{error}; what it should hold is in `{}`", draft.display()))
    })
}

/// A shell that joins them gives both one handle, or two handles to one file.
pub fn stdout_is_stderr() -> bool {
    let (stdout, stderr) = (io::stdout(), io::stderr());
    stdout.as_raw_handle() == stderr.as_raw_handle()
        || identity(&stdout).is_some_and(|it| it.1 != 0 && Some(it) == identity(&stderr))
}

/// The spelling with 8.3 names, such as `C:\Users\ADMINI~1`, which `TEMP` often has.
pub fn short_path(path: &Path) -> Option<PathBuf> {
    let mut short = [0; 1024];
    // SAFETY: the path ends in a zero, and the size given is the buffer's.
    let length = unsafe { GetShortPathNameW(wide(path).as_ptr(), short.as_mut_ptr(), 1024) };
    Some(String::from_utf16(short.get(..length as usize).filter(|_| length > 0)?).ok()?.into())
}

pub fn stamp(file: &Path) -> Option<FileStamp> {
    stamp_with(file, 0)
}

/// Like [`stamp`], but does not follow a symbolic link.
pub fn link_stamp(file: &Path) -> Option<FileStamp> {
    stamp_with(file, FILE_FLAG_OPEN_REPARSE_POINT)
}

fn stamp_with(path: &Path, flags: u32) -> Option<FileStamp> {
    /// From 1601 to 1970, in units of 100 ns.
    const UNIX_EPOCH: i64 = 116_444_736_000_000_000;
    let mut options = File::options();
    options.access_mode(FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags);
    let (file, mut times) = (options.open(path).ok()?, FILE_BASIC_INFO::default());
    let (room, length) = ((&raw mut times).cast(), size(&times));
    // SAFETY: the class takes this structure.
    checked(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), FileBasicInfo, room, length)
    })
    .ok()?;
    let time = |ticks: i64| Duration::from_nanos((ticks - UNIX_EPOCH).max(0) as u64) * 100;
    let (modified, replaced) = (time(times.LastWriteTime), time(times.ChangeTime));
    Some(FileStamp { inode: identity(&file)?.1, modified, replaced })
}

/// The numbers of its volume, and of the file there.
fn identity(file: &impl AsRawHandle) -> Option<(u32, u64)> {
    let mut about = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: there is room for the structure.
    checked(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut about) }).ok()?;
    let index = u64::from(about.nFileIndexHigh) << 32 | u64::from(about.nFileIndexLow);
    Some((about.dwVolumeSerialNumber, index))
}
