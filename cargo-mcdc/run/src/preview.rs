//! What is known of a crate once it has probes, and before rustc has compiled it.

use crate::site::Decision;
use mcdc_source::Unit;
use serde::{Deserialize, Serialize};
use std::{fs, io, path::Path};

/// Its file lasts for one build, so it has no format's number.
#[derive(Serialize, Deserialize)]
pub struct CratePreview {
    /// It may list a file that rustc will not read.
    pub unit: Unit,
    /// Each after the name of its file.
    pub decisions: Vec<(String, Decision)>,
}

impl CratePreview {
    pub fn save(&self, path: &Path) -> io::Result<()> {
        fs::write(path, serde_json::to_vec(self)?)
    }

    pub fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&fs::read(path).ok()?).ok()
    }
}
