//! Loads the runs that a command is to work on.

use anyhow::Result;
use mcdc_measure::cargo::Workspace;
use mcdc_run::{Evidence, Project};
use mcdc_settings::Settings;
use mcdc_source::Unit;
use mcdc_system::paths::canonical;
use std::path::PathBuf;

/// The targets and settings that a run records. It is stale once they change.
pub fn project(workspace: &Workspace, settings: &Settings) -> Project {
    Project { targets: workspace.targets(), settings: settings.choice_of_code() }
}

/// Merges the runs saved in `files`. With none, loads the last run.
pub fn load(workspace: &Workspace, settings: &Settings, files: &[PathBuf]) -> Result<Evidence> {
    let Evidence { mut run, sources } = Evidence::load(
        workspace.root(),
        &project(workspace, settings),
        &workspace.our_directory(),
        files,
    )?;
    // A run of format 1 does not say which crates its files are in.
    for target in workspace.metadata.packages.iter().flat_map(|package| &package.targets) {
        let root = workspace.name_of(target.src_path.as_ref());
        if sources.contains_key(&root) && run.units.iter().all(|unit| unit.root != root) {
            let (name, edition) = (target.name.replace('-', "_"), target.edition.as_str().parse()?);
            let mut unit = Unit { name, root, edition, ..Unit::default() };
            unit.find_files(&canonical(workspace.root())?, &|it| sources.contains_key(it));
            run.units.insert(unit);
        }
    }
    Ok(Evidence { run, sources })
}
