//! What the wrapper tells `cargo mcdc` about one compiled crate.
//!
//! The wrapper writes a file beside rustc's outputs, and names it in a diagnostic. Cargo replays
//! the diagnostics of a fresh crate, so a run always learns of exactly the crates that it uses.

use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use mcdc_decisions::{Entry, ProbeExpansion, Slots};
use mcdc_run::Transport;
use mcdc_source::Unit;
use serde::{Deserialize, Serialize};
use serde_json::json;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

const RECORD: &str = "cargo-mcdc unit: ";
const DEPENDENCY_FILE: &str = "cargo-mcdc inputs: ";
const PREVIEW: &str = "cargo-mcdc preview: ";

/// A file that the wrapper names in a diagnostic.
pub enum Announcement {
    CrateRecord(PathBuf),
    /// The list of what rustc read. Only the wrapper knows where cargo has it written.
    DependencyFile(PathBuf),
    /// A [`mcdc_run::CratePreview`].
    Preview(PathBuf),
}

impl Announcement {
    pub fn of(Diagnostic { message, .. }: &Diagnostic) -> Option<Self> {
        let path = |start: &str| message.strip_prefix(start).map(PathBuf::from);
        path(RECORD)
            .map(Self::CrateRecord)
            .or_else(|| path(DEPENDENCY_FILE).map(Self::DependencyFile))
            .or_else(|| path(PREVIEW).map(Self::Preview))
    }

    /// As a line of rustc's JSON.
    pub(super) fn line(&self) -> String {
        let message = match self {
            Self::CrateRecord(path) => format!("{RECORD}{}", path.display()),
            Self::DependencyFile(path) => format!("{DEPENDENCY_FILE}{}", path.display()),
            Self::Preview(path) => format!("{PREVIEW}{}", path.display()),
        };
        diagnostic("note", &message, &message)
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct CrateRecord {
    pub entries: Vec<Entry>,
    /// The hash of each source file, by name.
    pub sources: BTreeMap<String, String>,
    /// The probes that rustc compiled here, of those that a macro may discard.
    pub compiled_probes: BTreeSet<u64>,
    /// The ids of the entries that lost their probes, since the crate did not compile with them.
    pub dropped: BTreeSet<u64>,
    pub expansions: Vec<ProbeExpansion>,
    /// `None` for an integration test.
    pub unit: Option<Unit>,
    /// `None` for the host.
    pub target: Option<String>,
    /// As in [`mcdc_run::Provenance::flags`].
    pub flags: Vec<String>,
    pub transport: Transport,
    /// The crate's stamp and slots, if it sends its vectors as lines of text.
    pub slots: Option<(u32, Slots)>,
    pub warnings: Vec<String>,
    /// The trace of the procedural macros that ran while this test was compiled, if any did.
    pub macro_trace: Option<PathBuf>,
}

impl CrateRecord {
    /// Writes the record, and returns the diagnostic that announces it.
    pub(super) fn save(&self, path: &Path) -> Result<String> {
        fs::write(path, serde_json::to_vec(self)?)
            .with_context(|| format!("cannot write `{}`", path.display()))?;
        Ok(Announcement::CrateRecord(path.into()).line())
    }

    pub fn load(path: &Path) -> Result<Self> {
        Ok(serde_json::from_slice(&fs::read(path)?)?)
    }
}

/// Formats a diagnostic as a line of rustc's JSON.
pub(super) fn diagnostic(level: &str, message: &str, rendered: &str) -> String {
    let diagnostic = json!({
        "$message_type": "diagnostic", "message": message, "rendered": rendered,
        "level": level, "code": null, "spans": [], "children": [],
    });
    format!("{diagnostic}\n")
}

/// The extension of the [`CrateRecord`] among a crate's outputs.
pub(super) const RECORD_EXTENSION: &str = "mcdc";

/// The extension of an empty file beside each executable that has libtest's command line.
pub(super) const LIBTEST: &str = "libtest";

pub fn is_libtest(executable: &Path) -> bool {
    executable.with_extension(LIBTEST).exists()
}
