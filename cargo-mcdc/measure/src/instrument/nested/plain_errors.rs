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

/// Compiles a library without probes. A check would not do: some errors, such as a failed `const`
/// assertion, come only as a generic function is instantiated.
pub(super) fn prepare(nested: &NestedSession, plain: &Invocation) -> Result<()> {
    if plain.values("--crate-type").any(|kind| ["lib", "rlib"].contains(&kind)) {
        let directory = plain_directory(nested);
        fs::create_dir_all(&directory)?;
        let library = against_plain(plain, &directory).unwrap_or_else(|| plain.clone());
        let library = library.emitting("metadata,link", &directory);
        // If it fails, so will the real compilation.
        library.command(&library.arguments)?.output()?;
    }
    Ok(())
}

/// Returns whether the crate compiled, or `None` if it uses no library of ours.
pub(super) fn compile(nested: &NestedSession, plain: &Invocation) -> Result<Option<bool>> {
    let Some(again) = against_plain(plain, &plain_directory(nested)) else { return Ok(None) };
    let mut output = plain.command(&plain.arguments)?.stdout(Stdio::inherit()).output()?;
    let succeeded = output.status.success();
    if !succeeded {
        let scratch = tempfile::tempdir_in(nested.directory())?;
        let again = again.emitting("link", scratch.path());
        let ordinary = again.command(&again.arguments)?.output()?;
        if !ordinary.status.success() {
            output = ordinary;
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
        let library = directory.join(Path::new(library).file_name()?);
        if library.exists() {
            changed.arguments[at] = format!("{name}={}", library.display());
        }
    }
    let has_changed = changed.arguments != plain.arguments;
    changed.arguments.push(format!("-Ldependency={}", directory.display()));
    has_changed.then_some(changed)
}
