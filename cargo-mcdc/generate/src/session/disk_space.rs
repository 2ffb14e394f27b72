//! Detects a full disk, which must end the run and not be blamed on the user's crate.

use anyhow::{Context, Result};
use mcdc_measure::cargo::Workspace;
use mcdc_system::exit::Exit;
use std::env;
use std::io::Write;

/// If this many bytes cannot be written, other writes may have failed without an error.
const MIN_FREE_BYTES: usize = 256 << 10;

/// Fails unless there is room in the temporary directory, and in ours.
pub fn ensure_disk_space(workspace: &Workspace) -> Result<()> {
    for directory in [env::temp_dir(), workspace.our_directory()] {
        let write = || tempfile::tempfile_in(&directory)?.write_all(&[1; MIN_FREE_BYTES]);
        let problem = format!("cannot write in `{}`, so the search stops", directory.display());
        write().context(Exit::BadInput.because(problem))?;
    }
    Ok(())
}

/// rustc and the linker delete their partial output, so only their message shows a full disk.
pub fn is_disk_full(error: &anyhow::Error) -> bool {
    let text = format!("{error:#}").to_lowercase();
    ["no space left on device", "quota exceeded", "not enough space on the disk"]
        .iter()
        .any(|it| text.contains(it))
}
