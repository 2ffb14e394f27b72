//! Where a report goes: a file, or standard output.

use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

/// Whether the user named standard output in place of a file.
pub fn is_stdout(path: &Path) -> bool {
    path == Path::new("-")
}

pub(crate) fn name(path: &Path) -> String {
    if is_stdout(path) { "standard output".into() } else { format!("`{}`", path.display()) }
}

/// Has `content` write to `path`, creating the directories above it. `-` is standard output,
/// whose reader may leave early, as `head` does.
pub fn write_to(path: &Path, content: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
    let write = || {
        let sink: Box<dyn Write> = if is_stdout(path) {
            Box::new(io::stdout().lock())
        } else {
            fs::create_dir_all(path.parent().unwrap_or(path))?;
            Box::new(File::create(path)?)
        };
        let mut out = BufWriter::with_capacity(1 << 16, sink);
        content(&mut out)?;
        out.flush()
    };
    match write() {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => {
            other.with_context(|| Exit::BadInput.because(format!("cannot write {}", name(path))))
        }
    }
}
