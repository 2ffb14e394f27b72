//! What `test`, `nextest` and `generate` share: builds, runs tests and mutants, and saves the run.

use super::changes::changes_since;
use super::paths::files_under;
use super::printing::warn;
use anyhow::Result;
use mcdc_coverage::{Coverage, History, MutantScope};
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

/// Which mutants to try. The default is each one whose earlier verdict may no longer hold.
#[derive(Clone, Copy, Default)]
pub struct MutantChoice<'a> {
    /// Only those under these paths, if there are any.
    pub only: &'a [PathBuf],
    pub since: Option<&'a History>,
    pub is_fresh: bool,
}

pub fn measure(build: &Build, settings: &Settings, choice: MutantChoice) -> Result<Measured> {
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
        try_mutants(build, settings, choice, mutants, &catalog, &mut run)?;
    }
    run.save_as_last(&directory)?;
    Ok(Measured::Run(run.into()))
}

/// Excluded code is never mutated, and Ctrl-C leaves mutants untried.
pub fn try_mutants(
    build: &Build,
    settings: &Settings,
    choice: MutantChoice,
    mut mutants: Mutants,
    catalog: &Catalog,
    run: &mut Run,
) -> Result<()> {
    let evidence = Evidence::fresh(build.workspace.root(), run.clone(), "this run")?;
    let coverage = Coverage::new(evidence, settings.criterion, &settings.excuses())?;
    let files = &files_under(choice.only, build.workspace, &coverage)?;
    let changes = changes_since(choice.since, build.workspace, &coverage, None)?;
    let scope = MutantScope { files, changes: changes.as_ref() };
    let decisions = coverage.decisions.iter().map(|one| (one.location(), &one.id, &one.aliases));
    let points = coverage.points.iter().map(|one| (one.location(), &one.id, &one.aliases));
    let counted = decisions.chain(points).filter(|(code, id, _)| scope.holds(*code, id));
    let counted = HashSet::<_>::from_iter(counted.map(|(.., aliases)| &*aliases.key));
    mutants.is_fresh |= choice.is_fresh;
    interrupt::defer();
    warn(&mutants.try_all(catalog, run, &|key, _| counted.contains(key), false)?)
}
