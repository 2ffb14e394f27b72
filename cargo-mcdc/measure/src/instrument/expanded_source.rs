//! Has rustc print a crate after `cfg`, `include!` and every macro, for the test generator.

use super::additions::apply_overlay;
use super::invocation::Invocation;
use super::mirror::Mirror;
use super::session::Session;
use anyhow::Result;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

const EXTENSION: &str = "expanded";

/// Writes the expanded text beside the crate's executable, or an empty file if rustc fails.
pub(super) fn expand(session: &Session, plain: &Invocation, routes: &[PathBuf]) -> Result<()> {
    let scratch = tempfile::tempdir_in(plain.out_directory())?;
    let mut printing = plain.only_checking(scratch.path());
    printing.allow_unstable("-Zunpretty=expanded");
    let output = match session.options.overlay.is_empty() {
        true => printing.command(&printing.arguments)?.output()?,
        false => {
            let mut texts = BTreeMap::new();
            apply_overlay(session, &mut texts)?;
            loop {
                let mirror = Mirror::build(plain.output("mirror"), plain, &texts, routes)?;
                let output = mirror.rustc(&printing)?.output()?;
                if output.status.success() || !mirror.lacks_a_file(plain)? {
                    break output;
                }
            }
        }
    };
    let text = if output.status.success() { output.stdout } else { Vec::new() };
    Ok(fs::write(plain.output(EXTENSION), text)?)
}

/// The expanded text. Empty unless it was built with [`super::WrapperOptions::expands`].
pub fn expansion_of(executable: &Path) -> String {
    fs::read_to_string(executable.with_extension(EXTENSION)).unwrap_or_default()
}
