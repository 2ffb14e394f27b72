//! The validation suite: small programs with known results, measured with the project's own
//! toolchain, flags, target and runner.
//!
//! `suite` reads the cases in `cases/`, `test_binary` chooses the binary that calls them, `observe`
//! describes what the tool measured for each, and this file compares that with what the case expects.

mod libraries;
mod observe;
mod suite;
mod test_binary;

use anyhow::Result;
use libraries::Libraries;
use mcdc_measure::cargo::{CargoArguments, Workspace};
use mcdc_measure::instrument::WrapperOptions;
use mcdc_measure::{Build, Purpose, Runner, TestOutput};
use mcdc_report::validation::{CaseResult, Validation};
use mcdc_run::{Run, Transports, VerdictWords};
use mcdc_system::exit::Exit;
use observe::CaseObserver;

/// Fails only on bad input from the user. If the cases cannot run, they are reported as not passed.
pub fn validate(
    workspace: &Workspace,
    arguments: CargoArguments,
    transports: Transports,
) -> Result<Validation> {
    let (requirements, cases) = suite::read();
    let libraries = Libraries::write(workspace, &cases)?;
    // Nothing of the project's own needs probes.
    let options = WrapperOptions {
        only_marked: true,
        statements: true,
        validation_libraries: libraries.validation_libraries(),
        ..WrapperOptions::default()
    };
    let run = test_binary::chosen(workspace, arguments).and_then(|arguments| {
        let build = Build {
            workspace,
            purpose: Purpose::Validating,
            options,
            arguments,
            runner: Runner::Cargo,
            per_test: false,
            cross_check: false,
            previews: None,
            transports,
            verdict_words: VerdictWords::default(),
            output: TestOutput::Stderr,
        };
        Ok(build.run()?.result.map(|(_, run)| run))
    });
    let (run, obstacle) = match run {
        Err(error) if Exit::of(&error) != Exit::NoData => return Err(error),
        Err(error) => (None, Some(format!("{error:#}"))),
        Ok(None) => (None, Some("the test binary that calls the cases does not build".into())),
        Ok(Some(run)) => {
            let failure =
                run.tests_failed.then(|| "the test binary that calls the cases failed".into());
            (Some(run), failure)
        }
    };
    let observe = |run: &Run| CaseObserver::new(workspace.root(), run, &libraries);
    let observer = run.as_ref().filter(|_| obstacle.is_none()).map(observe).transpose()?;
    let results = cases.iter().map(|case| {
        let observed = observer.as_ref().map(|it| it.observe(case, &libraries.file_of(case)));
        CaseResult {
            name: case.name,
            requirement: case.requirement,
            passed: observed.as_ref() == Some(&case.expected),
            strict: case.is_strict,
            source: case.source.clone(),
            expected: case.expected.clone(),
            observed,
        }
    });
    let run = run.and_then(|run| run.provenance.into_iter().next());
    let project = workspace.root().file_name().unwrap_or_default().display().to_string();
    Ok(Validation { project, run, obstacle, requirements, cases: results.collect() })
}
