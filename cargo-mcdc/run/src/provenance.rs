//! How a run was made: toolchain, arguments and inputs. Format 1 has only the fields without a default.

use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Provenance {
    pub tool_version: String,
    /// As `rustc --version` prints it.
    pub toolchain: String,
    pub target: String,
    /// Each as `package/feature`.
    pub features: Vec<String>,
    /// What was passed on to cargo.
    pub arguments: Vec<String>,
    pub commit: Option<String>,
    pub only_marked: bool,
    #[serde(default)]
    pub transport: crate::Transport,
    #[serde(default)]
    pub strict: bool,
    /// Whether the tree differed from the commit. `None` without one.
    #[serde(default)]
    pub dirty: Option<bool>,
    /// Such as `cargo test`.
    #[serde(default)]
    pub command: Option<String>,
    #[serde(default)]
    pub profile: Option<String>,
    /// What cargo puts before the path of a test binary.
    #[serde(default)]
    pub runner: Vec<String>,
    /// For each crate, what cargo gave rustc, apart from names, features and dependencies.
    #[serde(default)]
    pub flags: BTreeMap<String, Vec<String>>,
    /// The SHA-256 of the bytes of each file that the build read.
    #[serde(default)]
    pub inputs: BTreeMap<String, String>,
    /// The inputs that the build is not known to depend on: configuration, and the other files of
    /// a package whose build script names nothing to watch.
    #[serde(default)]
    pub incidental_inputs: BTreeSet<String>,
    /// A hash of all that decides which types the code has, besides its text and its target: the
    /// features of every crate, the profile and rustc's flags. Formats 1 and 2 have none.
    #[serde(default)]
    pub configuration: String,
    /// Formats 1 and 2 have none.
    #[serde(default)]
    pub project: Option<Project>,
    /// Whether it is a partition that got no test, and nextest was told to allow that.
    #[serde(default)]
    pub is_empty_shard: bool,
    /// If the tests also ran without probes, a description of each result that differed.
    #[serde(default)]
    pub cross_check: Option<Vec<String>>,
    /// The files whose comments or layout have changed since, each with the SHA-256 that it has now.
    /// The run's positions are in that text.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub edited: BTreeMap<String, String>,
    /// Whether a comment has changed within a decision, to which a new build would give another key.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub has_stale_keys: bool,
}

impl Provenance {
    /// The hash that the input `file` must have for the run to hold.
    pub fn expected_hash(&self, file: &str) -> Option<&String> {
        self.edited.get(file).or(self.inputs.get(file))
    }
}

/// What decides which code and which tests a workspace has, apart from the text of its files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Project {
    /// By the manifest of each member, the root of each of its targets.
    pub targets: BTreeMap<String, BTreeSet<String>>,
    /// The settings that choose what is measured, in a form that only needs comparing.
    pub settings: String,
}
