//! `cargo mcdc generate` and `update`: find tests that close gaps, and keep them pending.

use super::changes::changes_since;
use super::full_run::FullRun;
use super::paths::{files_under, is_under_any};
use super::printing::print;
use anyhow::Result;
use mcdc_coverage::{History, Location};
use mcdc_generate as generate;
use mcdc_generate::{GenerateOptions, Pending, Revision, Technique};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::CargoArguments;
use mcdc_report::{is_stdout, write_to};
use mcdc_run::MutantSet;
use mcdc_settings::Settings;
use mcdc_solve::AdviceTable;
use mcdc_system::exit::Exit;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(
    after_help = "It works from the last run of `cargo mcdc test`, with that run's packages and \
    features. If there is none, or it was filtered, or the source has changed since, it measures \
    first. `update` always does."
)]
pub struct GenerateCommand {
    /// Work only on the gaps in these files and directories
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Work only on the code that changed since this git revision
    #[arg(long, value_name = "REV")]
    since: Option<String>,
    /// Also write tests that catch the mutants which the present ones miss
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "conditions")]
    mutants: Option<MutantSet>,
    /// Work on the gaps of the strict reading, measuring afresh if the last run had the default one
    #[arg(long)]
    strict: bool,
    /// How long to search, not counting builds [default: 60]
    #[arg(long, value_name = "SECONDS")]
    budget: Option<NonZero<u32>>,
    /// With one seed, a search that ends within its budget gives the same tests [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// How many processes search at once [default: one for each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZero<usize>>,
    /// The form of MC/DC to apply [default: masking]
    #[arg(long, value_name = "FORM")]
    criterion: Option<Criterion>,
    /// Also show the findings that need a private item, which its callers may rule out
    #[arg(long)]
    private_findings: bool,
    /// Go on even where the code under test cannot be kept from files, sockets and processes
    #[arg(long)]
    unconfined: bool,
    /// Override a value of cargo's configuration. A run does not record one that may be a secret
    #[arg(long, value_name = "KEY=VALUE")]
    config: Vec<String>,
    /// Write the pending tests, the gaps that are left and the findings as JSON; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Switches parts of the search off.
    #[arg(long, hide = true, value_delimiter = ',')]
    without: Vec<Technique>,
    /// First searches without each part in turn, with so many seeds, for the benchmark.
    #[arg(long, hide = true)]
    weigh: Option<u64>,
    /// Ends a search after about so many calls, so that its result does not depend on the clock.
    #[arg(long, hide = true)]
    calls: Option<u64>,
}

/// Where the search starts.
#[derive(Clone, Copy)]
pub enum Start {
    FromLastRun,
    /// From the tests as they will be once the generated ones are mended.
    FromMendedTests,
}

impl GenerateCommand {
    pub fn run(self, start: Start) -> Result<Exit> {
        let manifest =
            self.manifest_path.iter().map(|path| format!("--manifest-path={}", path.display()));
        let config = Vec::from_iter(self.config.iter().map(|value| format!("--config={value}")));
        let mut arguments = CargoArguments(manifest.chain(config.clone()).collect());
        let workspace = super::building::workspace(&mut arguments)?;
        let mut settings = Settings::load(workspace.root())?;
        settings.strict |= self.strict;
        let history =
            self.since.as_ref().map(|it| History::since(it, workspace.root())).transpose()?;
        let mutants = self.mutants.map_or(MutantSet::None, |it| it.max(settings.mutants));
        let wanted = FullRun {
            workspace: &workspace,
            settings: &settings,
            criterion: self.criterion,
            mutants,
            config,
        };
        let (revision, mut coverage) = match start {
            Start::FromLastRun => (Revision::none(&workspace), wanted.coverage(arguments)?),
            Start::FromMendedTests => {
                let is_wanted = |file: &str| is_under_any(&self.paths, &workspace, file);
                Revision::new(wanted.triage(arguments)?, &workspace, &settings, &is_wanted)
            }
        };
        if mutants.is_any() {
            AdviceTable::for_missed_mutants(&mut coverage);
        }
        let changes = changes_since(history.as_ref(), &workspace, &coverage, None)?;
        let files = files_under(&self.paths, &workspace, &coverage)?;
        let is_wanted = |code: Location, id: &str| {
            code.files().any(|file| files.contains(file))
                && changes.as_ref().is_none_or(|it| it.affect(code, id))
        };
        let options = GenerateOptions {
            is_wanted: &is_wanted,
            budget: Duration::from_secs(
                self.budget.unwrap_or(settings.generate.budget).get().into(),
            ),
            seed: self.seed.unwrap_or(settings.generate.seed),
            workers: self.jobs,
            unconfined: self.unconfined,
            mutants,
            private_findings: self.private_findings,
            without: &self.without,
            weigh: self.weigh,
            max_calls: self.calls,
        };
        let summary = generate::generate(&workspace, &settings, &coverage, &revision, &options)?;
        print(self.json.as_deref().is_some_and(is_stdout), |out| summary.write(out))?;
        if let Some(path) = &self.json {
            let pending = Pending::load(&workspace)?;
            write_to(path, |out| pending.write_json(&pending.tests, out))?;
        }
        Ok(if summary.interrupted { Exit::Interrupted } else { Exit::Passed })
    }
}
