//! `cargo mcdc generate`: finds tests that close gaps, and keeps them pending.

use super::verdict::{last_coverage, print};
use anyhow::{Result, ensure};
use mcdc_generate as generate;
use mcdc_generate::{Options, Pending, Technique};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::Arguments;
use mcdc_run::{Run, Transports};
use mcdc_settings::Settings;
use mcdc_system::exit::Exit;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::Duration;

#[derive(clap::Args)]
#[command(
    after_help = "It works from the last run of `cargo mcdc test`, with that run's packages and \
    features. If there is none, or the source has changed since, it measures first."
)]
pub struct Generate {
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
    /// Go on even where the code under test cannot be kept from files, sockets and processes
    #[arg(long)]
    unconfined: bool,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
    /// Switches parts of the search off, for the benchmark that weighs them.
    #[arg(long, hide = true, value_delimiter = ',')]
    without: Vec<Technique>,
}

impl Generate {
    pub fn run(self) -> Result<Exit> {
        ensure!(
            cfg!(unix),
            Exit::BadInput.because("`generate` needs a Unix system; on Windows, use WSL")
        );
        let manifest =
            self.manifest_path.iter().map(|path| format!("--manifest-path={}", path.display()));
        let mut arguments = Arguments(manifest.collect());
        let workspace = super::building::workspace(&mut arguments)?;
        let settings = Settings::load(workspace.root())?;
        let coverage = match last_coverage(&workspace, &settings, self.criterion) {
            Err(error) if Exit::of(&error) == Exit::NoData => {
                let (arguments, transports) = match Run::last_provenance(&workspace.our_directory())
                {
                    Some(last) => {
                        (Arguments(last.arguments), Transports::Everywhere(last.transport))
                    }
                    None => (arguments, settings.transport.clone()),
                };
                generate::measure_afresh(&workspace, &settings, arguments, transports)?;
                last_coverage(&workspace, &settings, self.criterion)
            }
            other => other,
        };
        let coverage = coverage?;
        let options = Options {
            budget: Duration::from_secs(
                self.budget.unwrap_or(settings.generate.budget).get().into(),
            ),
            seed: self.seed.unwrap_or(settings.generate.seed),
            workers: self.jobs,
            unconfined: self.unconfined,
            without: &self.without,
        };
        let keep = |tests: &[_]| Pending::new(&workspace, tests.to_vec()).save();
        let summary = generate::generate(&workspace, &settings, &coverage, &options, &keep)?;
        keep(&summary.tests)?;
        print(false, |out| summary.write(out))?;
        Ok(if summary.interrupted { Exit::Interrupted } else { Exit::Passed })
    }
}
