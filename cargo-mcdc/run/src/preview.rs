//! What is known of a crate once its unit tests are compiled, and before any of them has run.

use crate::site::Decision;
use mcdc_source::Unit;

pub struct CratePreview {
    pub unit: Unit,
    /// Each after the name of its file.
    pub decisions: Vec<(String, Decision)>,
}
