//! What `test`, `nextest` and `generate` share: builds, runs tests and mutants, and saves the run.

use super::paths::files_under;
use super::printing::warn;
use anyhow::Result;
use mcdc_coverage::Coverage;
use mcdc_measure::{Build, Catalog, Mutants};
use mcdc_run::{Evidence, Run};
use mcdc_settings::Settings;
use mcdc_system::interrupt;
use std::collections::HashSet;
use std::path::PathBuf;

pub enum Measured {
    Run(Box<Run>),
    /// With the compiler's messages, as lines of cargo's JSON.
    BuildFailed(Vec<u8>),
}

/// Mutates only the files under `only`, if that names any.
pub fn measure(build: &Build, settings: &Settings, only: &[PathBuf]) -> Result<Measured> {
    let directory = build.workspace.our_directory();
    Run::forget_last(&directory)?;
    let measurement = build.run()?;
    let Some((catalog, mut run)) = measurement.result else {
        return Ok(Measured::BuildFailed(measurement.artifacts.diagnostic_lines));
    };
    let project = super::evidence::project(build.workspace, settings);
    run.provenance.iter_mut().for_each(|one| one.project = Some(project.clone()));
    warn(&measurement.warnings)?;
    run.keep_sources(build.workspace.root(), &directory);
    if let Some(mutants) = measurement.mutants {
        // The run is saved first, so that it remains if the mutants cannot be tried.
        run.save_as_last(&directory)?;
        try_mutants(build, settings, only, mutants, &catalog, &mut run)?;
    }
    run.save_as_last(&directory)?;
    Ok(Measured::Run(run.into()))
}

/// Excluded code is never mutated, and Ctrl-C leaves mutants untried.
pub fn try_mutants(
    build: &Build,
    settings: &Settings,
    only: &[PathBuf],
    mutants: Mutants,
    catalog: &Catalog,
    run: &mut Run,
) -> Result<()> {
    let evidence = Evidence::fresh(build.workspace.root(), run.clone(), "this run")?;
    let coverage = Coverage::new(evidence, settings.criterion, &settings.excuses())?;
    let files = files_under(only, build.workspace, &coverage)?;
    let decisions = coverage.decisions.iter().map(|one| (one.location(), &one.aliases));
    let all = decisions.chain(coverage.points.iter().map(|one| (one.location(), &one.aliases)));
    let counted = all.filter(|(code, _)| code.is_in(&files));
    let counted = HashSet::<_>::from_iter(counted.map(|(_, aliases)| &*aliases.key));
    interrupt::defer();
    warn(&mutants.try_all(catalog, run, &|key, _| counted.contains(key), false)?)
}
