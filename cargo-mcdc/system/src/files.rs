//! Writes a file whole or not at all, whatever kills us or fills the disk.

use crate::exit::Exit;
use crate::paths::canonical;
use crate::platform::{inherit_access, rename_over};
use anyhow::{Context, Result};
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

/// Has `content` write a temporary file beside `path`, and renames it to `path`. An existing file
/// keeps its permissions, and its owner if we may set that. Missing directories are created.
pub fn replace(
    path: &Path,
    content: impl FnOnce(&mut dyn Write) -> io::Result<()>,
) -> io::Result<()> {
    let fill = |file: &File| {
        let mut out = BufWriter::with_capacity(1 << 16, file);
        content(&mut out).and_then(|()| out.flush())
    };
    if is_windows_device(path) {
        return fill(&File::options().write(true).open(path)?);
    } else if is_stream(path) {
        return fill(&File::create(path)?);
    }
    // Renaming onto a link would replace the link.
    let path = canonical(path).or_else(|_| std::path::absolute(path))?;
    let directory = path.parent().unwrap_or(&path);
    fs::create_dir_all(directory)?;
    let mut draft = tempfile::Builder::new();
    let draft = draft.prefix(".mcdc-").make_in(directory, |name| File::create_new(name))?;
    let (new, old) = (draft.as_file(), fs::metadata(&path).ok());
    old.iter().try_for_each(|old| inherit_access(new, old))?;
    fill(new)?;
    // Syncing reveals a full disk, and ensures that a power cut leaves the old file or the new one.
    old.map_or(Ok(()), |_| new.sync_all())?;
    rename_over(draft.into_temp_path(), &path)
}

/// The same, for content that is at hand.
pub fn write(path: &Path, bytes: impl AsRef<[u8]>) -> io::Result<()> {
    replace(path, |out| out.write_all(bytes.as_ref()))
}

/// Replaces the text of one of the user's files with what `change` makes of it, if that differs. A
/// missing file counts as empty. Returns the old text and the new.
pub fn edit(path: &Path, change: impl FnOnce(String) -> Result<String>) -> Result<[String; 2]> {
    let before = match fs::read_to_string(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
        other => other?,
    };
    let after = change(before.clone())?;
    if after != before {
        write(path, &after)?;
    }
    Ok([before, after])
}

/// What ends the first line of `text`, and should end any that is added.
pub fn line_ending(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) {
        "\r\n"
    } else {
        "\n"
    }
}

/// The paths in a directory. There are none if it cannot be read.
pub fn children(directory: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(directory).into_iter().flatten().flatten().map(|entry| entry.path())
}

/// Keeps our other processes from the user's sources and the pending tests, until the result is
/// dropped. `directory` is ours, under the target directory.
pub fn lock_sources(directory: &Path) -> Result<File> {
    let path = directory.join("pending.lock");
    let take = || {
        fs::create_dir_all(directory)?;
        File::create(&path).and_then(|file| file.lock().map(|()| file))
    };
    take().with_context(|| Exit::BadInput.because(format!("cannot lock `{}`", path.display())))
}

/// A device, a pipe, or a name such as `/dev/stdout` for a file that is already open.
fn is_stream(path: &Path) -> bool {
    // On macOS, an entry of `/dev/fd` is no link, and looks like the file that it stands for.
    let is_descriptor = path.parent() == Some(Path::new("/dev/fd"));
    is_descriptor
        || (path.exists() && !path.is_file())
        || (path.starts_with("/dev") && path.is_symlink())
}

/// A name such as `NUL`, which has no metadata and cannot be emptied. Made absolute, it is `\\.\NUL`.
fn is_windows_device(path: &Path) -> bool {
    let name = std::path::absolute(path).unwrap_or_default();
    // A drive's letter may follow that prefix too.
    name.to_string_lossy().strip_prefix(r"\\.\").is_some_and(|rest| !rest.contains(':'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_that_fails_half_way_leaves_the_old_file_and_no_draft() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("new/file");
        write(&path, "old").unwrap();
        let full = |out: &mut dyn Write| {
            out.write_all(&[b'x'; 1 << 17]).and(Err(io::ErrorKind::StorageFull.into()))
        };
        assert_eq!(replace(&path, full).unwrap_err().kind(), io::ErrorKind::StorageFull);
        assert_eq!(fs::read_to_string(&path).unwrap(), "old");
        assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }

    #[test]
    fn a_file_that_is_held_open_is_replaced() {
        let directory = tempfile::tempdir().unwrap();
        let path = directory.path().join("file");
        write(&path, "the old text").unwrap();
        let _held = File::open(&path).unwrap();
        write(&path, "new").unwrap();
        assert_eq!(fs::read_to_string(&path).unwrap(), "new");
        assert_eq!(fs::read_dir(directory.path()).unwrap().count(), 1);
    }

    #[test]
    #[cfg(unix)]
    fn a_link_stays_a_link_and_its_file_keeps_its_permissions() {
        use std::os::unix::fs::{PermissionsExt, symlink};
        let directory = tempfile::tempdir().unwrap();
        let [file, link] = ["file", "link"].map(|name| directory.path().join(name));
        write(&file, "old").unwrap();
        fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
        symlink(&file, &link).unwrap();
        write(&link, "new").unwrap();
        assert!(link.is_symlink());
        assert_eq!(fs::read_to_string(&file).unwrap(), "new");
        assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    }
}
