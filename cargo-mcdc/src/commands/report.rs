//! `cargo mcdc report`: reports and the gate again, without building.

use super::verdict::{ReportArgs, conclude_from};
use anyhow::Result;
use mcdc_measure::cargo::Workspace;
use mcdc_settings::Settings;
use mcdc_system::exit::Exit;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Report {
    /// Merge these runs from `--save-run`, and leave the last run aside
    #[arg(long, value_name = "FILE", num_args = 1..)]
    run: Vec<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

impl Report {
    pub fn run(self) -> Result<Exit> {
        let workspace = Workspace::find(self.manifest_path.as_deref())?;
        let settings = Settings::load(workspace.root())?;
        conclude_from(
            &workspace,
            &settings,
            &self.report,
            super::evidence::load(&workspace, &self.run)?,
        )
    }
}
