//! Has rustc print a crate after `cfg`, `include!` and every macro, for the test generator.

use super::additions::apply_overlay;
use super::invocation::Invocation;
use super::mirror::Mirror;
use super::session::Session;
use anyhow::Result;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, fs};

const EXTENSION: &str = "expanded";

/// Writes the expanded text beside the crate's executable, or an empty file if rustc fails.
pub(super) fn expand(session: &Session, plain: &Invocation, routes: &[PathBuf]) -> Result<()> {
    let scratch = tempfile::tempdir_in(plain.out_directory())?;
    let mut printing = plain.only_checking(scratch.path());
    printing.allow_unstable("-Zunpretty=expanded");
    let mut rustc = printing.command(&printing.arguments)?;
    let mut mirror = None;
    if !session.options.overlay.is_empty() {
        let (mut texts, directory) = (BTreeMap::new(), env::current_dir()?);
        apply_overlay(session, &mut texts)?;
        let routes = [routes, std::slice::from_ref(&directory)].concat();
        let built = Mirror::build(scratch.path().join("mirror"), &texts, &routes)?;
        rustc.current_dir(mirror.insert(built).of(&directory));
    }
    let output = rustc.output()?;
    let text = if output.status.success() { output.stdout } else { Vec::new() };
    Ok(fs::write(plain.output(EXTENSION), text)?)
}

/// The expanded text. Empty unless it was built with [`super::WrapperOptions::expands`].
pub fn expansion_of(executable: &Path) -> String {
    fs::read_to_string(executable.with_extension(EXTENSION)).unwrap_or_default()
}
