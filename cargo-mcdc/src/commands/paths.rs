//! The files that the paths on a command line stand for.

use anyhow::{Result, ensure};
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::Workspace;
use mcdc_system::exit::{Exit, ExitError};
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

/// The measured files that `paths` name or hold, or with no paths, all of them.
pub fn files_under(
    paths: &[PathBuf],
    workspace: &Workspace,
    coverage: &Coverage,
) -> Result<BTreeSet<String>> {
    let all = || coverage.sources.keys().cloned();
    let mut files = BTreeSet::from_iter(all().filter(|_| paths.is_empty()));
    for path in paths {
        let is_under = |file: &String| is_under_any(std::slice::from_ref(path), workspace, file);
        let own: Vec<_> = all().filter(is_under).collect();
        ensure!(!own.is_empty(), not_measured(path));
        files.extend(own);
    }
    Ok(files)
}

/// `path` as reports name it. It must exist.
pub fn name_in(workspace: &Workspace, path: &Path) -> Result<String> {
    ensure!(path.exists(), not_measured(path));
    Ok(Some(workspace.name_of(path)).filter(|name| !name.is_empty()).unwrap_or(".".into()))
}

fn not_measured(path: &Path) -> ExitError {
    Exit::BadInput.because(format!("`{}` is no measured file, and holds none", path.display()))
}

/// Whether one of `paths` names or holds `file`, or there are none.
pub fn is_under_any(paths: &[PathBuf], workspace: &Workspace, file: &str) -> bool {
    let real = |path: &Path| canonical(path).ok();
    let holds = |path: &PathBuf| {
        real(&workspace.root().join(file))
            .zip(real(path))
            .is_some_and(|(it, outer)| it.starts_with(outer))
    };
    paths.is_empty() || paths.iter().any(holds)
}
