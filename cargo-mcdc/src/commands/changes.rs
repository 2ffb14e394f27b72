//! Works out what changed for `--since`. Git has the earlier files, and cargo says what they built.

use anyhow::Result;
use mcdc_coverage::{Baseline, Changes, Coverage, History};
use mcdc_measure::cargo::{Workspace, earlier_roots};

/// `None` without `--since`.
pub fn changes_since(
    history: Option<&History>,
    workspace: &Workspace,
    coverage: &Coverage,
    baseline: Option<&Baseline>,
) -> Result<Option<Changes>> {
    // The directory holds the earlier manifests and lock file, with empty sources.
    let ask_cargo = |skeleton: &_| earlier_roots(workspace, skeleton, &coverage.provenance);
    history.map(|history| Changes::new(history, coverage, baseline, ask_cargo)).transpose()
}
