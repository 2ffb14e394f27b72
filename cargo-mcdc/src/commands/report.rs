//! `cargo mcdc report`: reports and the gate, without building.

use super::printing::warn;
use super::verdict::{ReportArgs, conclude};
use anyhow::{Result, ensure};
use mcdc_measure::cargo::Workspace;
use mcdc_measure::device::{RunFromLogs, read_logs};
use mcdc_run::{Evidence, Run};
use mcdc_settings::Settings;
use mcdc_system::exit::Exit;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct ReportCommand {
    /// Show only these files and directories. The gate still judges all
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Refuse a run that was not made with `--strict`
    #[arg(long)]
    strict: bool,
    /// Merge these runs from `--save-run`, and leave the last run aside
    #[arg(long, value_name = "FILE", num_args = 1..)]
    run: Vec<PathBuf>,
    /// Read the captured output of images from `cargo mcdc build`; it becomes the last run
    #[arg(long, value_name = "FILE", num_args = 1..)]
    log: Vec<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    #[command(flatten)]
    report: ReportArgs,
}

impl ReportCommand {
    pub fn run(self) -> Result<Exit> {
        let workspace = Workspace::find(self.manifest_path.as_deref())?;
        let mut settings = Settings::load(workspace.root())?;
        settings.strict |= self.strict;
        let saved = || super::evidence::load(&workspace, &settings, &self.run);
        let evidence = match (&self.log[..], &self.run[..]) {
            ([], _) => saved()?,
            (logs, []) => logged(&workspace, &settings, logs)?,
            (logs, _) => logged(&workspace, &settings, logs)?.merged(saved()?)?,
        };
        let missing = evidence.run.missing_partitions().join(", ");
        if !missing.is_empty() {
            let problem =
                format!("the runs lack these partitions, whose tests may have failed: {missing}");
            let help = "give each with `--run`, or pass `--fail-under 0` to see what there is";
            ensure!(
                self.report.waives_gate(),
                Exit::NoData.because(format!("{problem}\nhelp: {help}"))
            );
            warn(&[problem])?;
        }
        conclude(&workspace, &settings, &self.report, None, evidence, &self.paths)
    }
}

fn logged(workspace: &Workspace, settings: &Settings, logs: &[PathBuf]) -> Result<Evidence> {
    let directory = workspace.our_directory();
    // An earlier run must not stand in for logs that are refused.
    Run::forget_last(&directory)?;
    let RunFromLogs { run, warnings } = read_logs(&directory, logs, &settings.log)?;
    warn(&warnings)?;
    let evidence = Evidence::fresh(workspace.root(), run, "the image")?;
    let project = super::evidence::project(workspace, settings);
    evidence.run.ensure_current(workspace.root(), &project, "the image")?;
    evidence.run.save_as_last(&directory)?;
    evidence.run.keep_sources(workspace.root(), &directory);
    Ok(evidence)
}
