//! `cargo mcdc test` and `cargo mcdc nextest`: build, run, report and gate.

use super::building::{self, BuildArgs};
use super::measuring::{Measured, measure};
use super::verdict::{ReportArgs, conclude};
use anyhow::{Result, ensure};
use mcdc_coverage::Level;
use mcdc_measure::cargo::CargoArguments;
use mcdc_measure::{Build, Purpose, Runner, TestOutput};
use mcdc_run::{Evidence, MutantSet};
use mcdc_settings::Settings;
use mcdc_system::{exit::Exit, interrupt};

#[derive(clap::Args)]
#[command(
    after_help = "Every other argument goes to the test runner: --workspace, -p NAME, --features LIST, \
    --lib, --release, --target TRIPLE, a filter, and whatever follows `--`."
)]
pub struct TestCommand {
    #[command(flatten)]
    pub build: BuildArgs,
    /// Record every test behind every vector, by running each test in its own process
    #[arg(long)]
    per_test: bool,
    /// Change each condition in small ways, and see whether a test fails; `=all` changes more
    ///
    /// The changed code runs with your rights.
    #[arg(long, value_name = "KINDS", num_args = 0..=1, require_equals = true)]
    #[arg(default_missing_value = "conditions", conflicts_with = "no_mutants")]
    mutants: Option<MutantSet>,
    /// Try every mutant again, and reuse no earlier verdict; --strict implies it
    #[arg(long)]
    fresh: bool,
    /// Also run the tests without probes, and fail if any result differs
    #[arg(long)]
    cross_check: bool,
    #[command(flatten)]
    report: ReportArgs,
}

impl TestCommand {
    pub fn run(self, runner: Runner) -> Result<Exit> {
        let mut arguments = CargoArguments(self.build.passed_on.clone());
        if runner == Runner::Nextest && arguments.0.first().is_some_and(|word| word == "run") {
            arguments.0.remove(0);
        }
        refuse_unmeasurable(&arguments, runner)?;
        self.run_with(arguments, runner)
    }

    pub fn run_with(self, mut arguments: CargoArguments, runner: Runner) -> Result<Exit> {
        let workspace = building::workspace(&mut arguments)?;
        let settings = Settings::load(workspace.root())?;
        let mut options = self.build.options(&settings);
        let loaded = self.report.gate_inputs(&workspace, &settings, options.strict)?;
        let loaded = loaded.with_prefetch(&workspace, &self.report);

        options.statements |= self.report.needs(Level::Statement);
        options.mutants =
            self.report.wanted_mutants(&settings).max(self.mutants.unwrap_or_default());
        let output =
            if self.report.takes_stdout() { TestOutput::Stderr } else { TestOutput::Stdout };
        let per_test = self.per_test || settings.per_test || self.report.names_requirements();
        let build = Build {
            workspace: &workspace,
            purpose: Purpose::Measuring,
            options,
            arguments,
            runner,
            per_test,
            cross_check: self.cross_check || settings.cross_check,
            transports: self.build.transports(&settings),
            verdict_words: settings.log.clone(),
            output,
            previews: loaded.previews(),
        };
        let choice = self.report.mutant_choice(&loaded, self.fresh);
        let run = match measure(&build, &settings, choice)? {
            Measured::Run(run) => *run,
            Measured::BuildFailed(messages) => {
                return self.report.write_build_failure(&messages).map(|()| Exit::BuildFailed);
            }
        };
        let evidence = Evidence::fresh(workspace.root(), run, "this run")?;
        let exit = conclude(&workspace, &settings, &self.report, Some(loaded), evidence, &[])?;
        Ok(if interrupt::is_requested() { Exit::Interrupted } else { exit })
    }
}

fn refuse_unmeasurable(arguments: &CargoArguments, runner: Runner) -> Result<()> {
    let reserved =
        if runner == Runner::Cargo { "--message-format" } else { "--cargo-message-format" };
    let message = format!("`{reserved}` cannot be set: we read cargo's messages");
    ensure!(!arguments.has(reserved), Exit::BadInput.because(message));
    for flag in ["--archive-file", "--binaries-metadata"] {
        let message = format!(
            "`{flag}` runs tests that were built without probes\n\
             help: leave it out, so that each shard builds its own"
        );
        ensure!(!arguments.has(flag), Exit::BadInput.because(message));
    }
    Ok(())
}
