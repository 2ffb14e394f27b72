//! Gives a crate outside the workspace the errors that it would get if ours had no probes.
//!
//! rustc quotes a dependency's source only if that is the text which it compiled. A test may
//! compare such errors with a snapshot, as trybuild does, so they must not change.

use super::protocol::NestedSession;
use crate::instrument::invocation::Invocation;
use anyhow::Result;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;

fn plain_directory(nested: &NestedSession) -> PathBuf {
    nested.directory().join("plain")
}

/// Writes the metadata that a library has without probes.
pub(super) fn prepare(nested: &NestedSession, plain: &Invocation) -> Result<()> {
    if plain.values("--crate-type").any(|kind| ["lib", "rlib"].contains(&kind)) {
        let directory = plain_directory(nested);
        fs::create_dir_all(&directory)?;
        let checking = against_plain(plain, &directory).unwrap_or_else(|| plain.clone());
        let checking = checking.only_checking(&directory);
        // If it fails, so will the real compilation.
        checking.command(&checking.arguments)?.output()?;
    }
    Ok(())
}

/// Returns whether the crate compiled, or `None` if it uses no library of ours.
pub(super) fn compile(nested: &NestedSession, plain: &Invocation) -> Result<Option<bool>> {
    let Some(checking) = against_plain(plain, &plain_directory(nested)) else { return Ok(None) };
    let mut output = plain.command(&plain.arguments)?.stdout(Stdio::inherit()).output()?;
    let succeeded = output.status.success();
    if !succeeded {
        let scratch = tempfile::tempdir_in(nested.directory())?;
        let checking = checking.only_checking(scratch.path());
        let checked = checking.command(&checking.arguments)?.output()?;
        if !checked.status.success() {
            output = checked;
        }
    }
    io::stderr().write_all(&output.stderr)?;
    Ok(Some(succeeded))
}

/// The same compilation, with the libraries in `directory`. `None` if it uses none of them.
fn against_plain(plain: &Invocation, directory: &Path) -> Option<Invocation> {
    let mut changed = plain.clone();
    for at in (1..plain.arguments.len()).filter(|at| plain.arguments[at - 1] == "--extern") {
        let Some((name, library)) = plain.arguments[at].split_once('=') else { continue };
        let metadata = directory.join(Path::new(library).file_name()?).with_extension("rmeta");
        if metadata.exists() {
            changed.arguments[at] = format!("{name}={}", metadata.display());
        }
    }
    let has_changed = changed.arguments != plain.arguments;
    changed.arguments.push(format!("-Ldependency={}", directory.display()));
    has_changed.then_some(changed)
}
