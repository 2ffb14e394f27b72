//! Keeps the bodies of functions out of those of the generator's builds that do not need them.

use anyhow::Result;
use mcdc_source::normalise;
use mcdc_source::outline::{ElidedBodies, Tokens};
use mcdc_system::paths::canonical;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

/// It applies to a build of unit tests, and is given up if the crate does not compile with it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Elision {
    pub bodies: ElidedBodies,
    /// By their names in the workspace.
    pub files: Vec<String>,
}

impl Elision {
    /// Changes `texts`, to which it adds the files that had no changes yet.
    pub(super) fn apply(
        &self,
        workspace_root: &Path,
        texts: &mut BTreeMap<PathBuf, String>,
    ) -> Result<()> {
        for file in &self.files {
            let path = canonical(workspace_root.join(file))?;
            let read = || fs::read_to_string(&path).map(|text| normalise(&text));
            let text = texts.remove(&path).map_or_else(read, Ok)?;
            texts.insert(path, Tokens::new(&text).eliding(self.bodies));
        }
        Ok(())
    }
}
