//! Gets the run that a search starts from: one of the present code, in which every test passed.

use super::building::BuildArgs;
use super::measuring::{Measured, MutantChoice, measure, try_mutants};
use super::printing::warn;
use super::verdict::{coverage_of, last_coverage};
use anyhow::{Result, bail};
use mcdc_coverage::Coverage;
use mcdc_generate::{Triage, TriageRun};
use mcdc_logic::Criterion;
use mcdc_measure::cargo::{CargoArguments, Workspace};
use mcdc_measure::{Build, Purpose, Runner, TestOutput, instrument};
use mcdc_run::{Evidence, MutantSet, Provenance, Run, Transports};
use mcdc_settings::Settings;
use mcdc_system::{exit::Exit, status::say};

const MEND: &str = "help: if the tests at fault were generated, `cargo mcdc update` mends them";

pub struct FullRun<'a> {
    pub workspace: &'a Workspace,
    pub settings: &'a Settings,
    pub criterion: Option<Criterion>,
    pub mutants: MutantSet,
    /// The user's `--config` arguments, to go with the last run's.
    pub config: Vec<String>,
}

impl FullRun<'_> {
    /// Measures again if the last run is stale or partial. `arguments` are used only if there was none.
    pub fn coverage(&self, arguments: CargoArguments) -> Result<Coverage> {
        let last = Run::last_provenance(&self.workspace.our_directory());
        let arguments = last.as_ref().map_or(Ok(arguments), |last| self.arguments_of(last))?;
        let is_filtered = last.as_ref().is_some_and(is_filtered);
        let load = || last_coverage(self.workspace, self.settings, self.criterion);
        let mut coverage = match load() {
            Err(error) if Exit::of(&error) != Exit::NoData => return Err(error),
            Ok(coverage) if !is_filtered && coverage.can_guide_search(self.mutants) => coverage,
            _ => {
                if is_filtered {
                    say("Measuring", "all the tests, since the last run was filtered");
                }
                let build = self.build(arguments.clone(), last.as_ref());
                if let Measured::BuildFailed(_) =
                    measure(&build, self.settings, MutantChoice::default())?
                {
                    bail!(Exit::BuildFailed.because(format!("the tests do not build\n{MEND}")));
                }
                load()?
            }
        };
        let failure = coverage.unfit_as_evidence().filter(|it| it.exit() == Exit::TestFailed);
        if let Some(failure) = failure {
            let help = format!("make the tests pass, and run `cargo mcdc test` again\n{MEND}");
            bail!(Exit::TestFailed.because(format!("in the last run, {failure}\nhelp: {help}")));
        }
        // The generator builds with these arguments, so they must not be the redacted ones.
        if let Some(run) = coverage.provenance.first_mut() {
            run.arguments = arguments.0;
        }
        Ok(coverage)
    }

    /// Measures the tests as they will be once the generated ones are mended. No run is saved.
    pub fn triage(&self, arguments: CargoArguments) -> Result<Triage> {
        let Self { workspace, settings, .. } = *self;
        let last = Run::last_provenance(&workspace.our_directory());
        let arguments = last.as_ref().map_or(Ok(arguments), |last| self.arguments_of(last))?;
        let measure = |overlay, filter: Option<&str>| {
            let mut build = self.build(arguments.clone(), last.as_ref());
            let to_the_end = (!arguments.has("--no-fail-fast")).then_some("--no-fail-fast");
            build.arguments.0.splice(..0, to_the_end.into_iter().chain(filter).map(String::from));
            (build.options.overlay, build.per_test) = (overlay, true);
            build.output = TestOutput::Captured;
            let mut measurement = build.run()?;
            if let Some(mutants) = measurement.mutants.take().filter(|_| filter.is_none())
                && let Some((catalog, run)) =
                    measurement.result.as_mut().filter(|it| !it.1.tests_failed)
            {
                try_mutants(&build, settings, MutantChoice::default(), mutants, catalog, run)?;
            }
            Ok(measurement)
        };
        let judge = |mut run: Run| {
            run.provenance.iter_mut().for_each(|it| it.arguments.clone_from(&arguments.0));
            let evidence = Evidence::fresh(workspace.root(), run, "this run")?;
            coverage_of(evidence, self.criterion.unwrap_or(settings.criterion), settings)
        };
        TriageRun { workspace, measure: &measure, judge: &judge }.run()
    }

    fn arguments_of(&self, last: &Provenance) -> Result<CargoArguments> {
        let (recorded, lost) = CargoArguments::recorded(&last.arguments);
        if !lost.is_empty() && self.config.is_empty() {
            warn(&[format!(
                "the last run had `{}`, which may hold a secret and was not recorded\n\
                 help: if the build needs a `--config`, give that to `generate` too",
                lost.join(" ")
            )])?;
        }
        let whole = recorded.without_filters();
        let (for_cargo, for_tests) = whole.split();
        Ok(CargoArguments([for_cargo, &self.config, for_tests].concat()))
    }

    /// A build with the last run's options, if there was one.
    fn build(&self, arguments: CargoArguments, last: Option<&Provenance>) -> Build<'_> {
        let Self { workspace, settings, mutants, .. } = *self;
        let mut flags = BuildArgs::default();
        flags.strict = last.is_some_and(|last| last.strict);
        let command = last.and_then(|last| last.command.as_ref());
        let is_nextest = command.is_some_and(|command| command == "cargo nextest run");
        let transports = last.map(|last| Transports::Everywhere(last.transport));
        Build {
            workspace,
            purpose: Purpose::Measuring,
            options: instrument::WrapperOptions { mutants, ..flags.options(settings) },
            arguments,
            runner: if is_nextest { Runner::Nextest } else { Runner::Cargo },
            per_test: settings.per_test,
            cross_check: false,
            previews: None,
            transports: transports.unwrap_or_else(|| settings.transport.clone()),
            verdict_words: settings.log.clone(),
            output: TestOutput::Stderr,
        }
    }
}

/// Whether a name or a partition left out some tests.
pub fn is_filtered(run: &Provenance) -> bool {
    CargoArguments(run.arguments.clone()).are_filtered()
}

/// Why the gaps of the last run may not be the true ones.
pub fn doubts_about(coverage: &Coverage) -> Vec<String> {
    let failure = coverage.unfit_as_evidence().filter(|it| it.exit() == Exit::TestFailed);
    let is_partial = coverage.provenance.iter().any(is_filtered);
    let partial = "the last run was filtered, so other tests may close some of these gaps";
    failure.map(|it| it.to_string()).into_iter().chain(is_partial.then(|| partial.into())).collect()
}
