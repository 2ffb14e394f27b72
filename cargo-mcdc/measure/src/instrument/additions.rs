//! What the wrapper adds to a crate's text, besides probes.

use super::invocation::Invocation;
use super::session::Session;
use super::toolchain::{self, Runtime};
use anyhow::Result;
use mcdc_decisions::RUNTIME;
use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;

/// What the first file of a crate ends in. It starts a line, in case the file ends in a comment.
pub(super) fn footer(session: &Session, runtime: &Runtime, invocation: &Invocation) -> String {
    let naming = match invocation.has("--test") && toolchain::can_name_threads(session) {
        true => format!("#[path = {:?}] mod __mcdc_threads;", runtime.thread_module),
        false => String::new(),
    };
    // The root of a procedural macro may export nothing else.
    let is_macro = invocation.values("--extern").any(|name| name == "proc_macro");
    format!(
        "\n#[doc(hidden)] {} extern crate {RUNTIME}; {naming}\n",
        if is_macro { "" } else { "pub" }
    )
}

/// Adds the session's appendices: to any file if `anywhere`, or else to those in `texts`.
pub(super) fn append(
    session: &Session,
    texts: &mut BTreeMap<PathBuf, String>,
    anywhere: bool,
) -> Result<()> {
    for (name, appendix) in &session.options.appendices {
        let path = fs::canonicalize(session.workspace_root.join(name))?;
        if anywhere && !texts.contains_key(&path) {
            texts.insert(path.clone(), fs::read_to_string(&path)?);
        }
        if let Some(text) = texts.get_mut(&path) {
            *text += &format!("\n{appendix}");
        }
    }
    Ok(())
}
