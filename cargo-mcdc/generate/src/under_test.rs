//! The crates that have goals. Each is searched on its own, in its own unit-test binary.

use super::goals::Goal;
use super::source::{Crate, Declaration, Literals};
use cargo_metadata::{Package, Target};
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::Workspace;
use mcdc_solve::AdviceTable;
use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

pub struct CrateUnderTest<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    pub declarations: Vec<Declaration>,
    pub goals: Vec<Goal>,
}

impl<'a> CrateUnderTest<'a> {
    /// Each with its source. A goal belongs to the first crate that has its file, or else to the
    /// first in whose package the file stands, as one that is `include!`d does.
    pub fn all(
        workspace: &'a Workspace,
        coverage: &Coverage,
        advice: &AdviceTable,
    ) -> Vec<(Self, Crate)> {
        let (root, mut subjects) = (workspace.root(), Vec::new());
        for package in workspace.metadata.workspace_packages() {
            let is_code = |target: &&Target| {
                !(target.is_test()
                    || target.is_bench()
                    || target.is_example()
                    || target.is_custom_build())
            };
            // Firmware has `test = false` because its target has no libtest, which the host has.
            let has_tests = |it: &&Target| it.test || (coverage.is_from_device() && !it.is_bin());
            for target in package.targets.iter().filter(is_code).filter(has_tests) {
                let entry = workspace.name_of(target.src_path.as_ref());
                let Some(unit) = coverage.crates.iter().find(|unit| unit.root == entry) else {
                    continue;
                };
                let (krate, declarations) = Crate::read(unit, &coverage.sources);
                subjects.extend(
                    (!krate.files.is_empty()).then_some((
                        Self { package, target, declarations, goals: Vec::new() },
                        krate,
                    )),
                );
            }
        }
        for goal in Goal::all(coverage, advice) {
            let file = Path::new(goal.site.place(coverage).0);
            let by_module = subjects.iter().position(|(_, krate)| krate.file_at(file).is_some());
            let by_package = || {
                subjects
                    .iter()
                    .position(|(subject, _)| root.join(file).starts_with(subject.directory()))
            };
            if let Some(index) = by_module.or_else(by_package) {
                subjects[index].0.goals.push(goal);
            }
        }
        subjects.retain(|(subject, _)| !subject.goals.is_empty());
        subjects
    }

    pub fn name(&self) -> String {
        self.target.name.replace('-', "_")
    }

    pub fn directory(&self) -> PathBuf {
        self.package.manifest_path.as_std_path().with_file_name("")
    }

    /// Those of its own files, with their unit tests, and of its package's other tests and examples.
    pub fn literals(&self, root: &Path, krate: &Crate) -> BTreeMap<String, Literals> {
        let others =
            self.package.targets.iter().filter(|target| target.is_test() || target.is_example());
        let others = others.map(|target| target.src_path.as_std_path().to_owned());
        // A test module in a file of its own stands beside the file that it tests, or below it.
        let own = || krate.files.iter().map(|file| root.join(&file.path));
        let directories = own().flat_map(|file| [file.with_file_name(""), file.with_extension("")]);
        let neighbours = directories
            .filter_map(|it| fs::read_dir(it).ok())
            .flatten()
            .flatten()
            .map(|entry| entry.path());
        let mut paths: Vec<_> = own()
            .chain(others)
            .chain(neighbours.filter(|path| path.extension().is_some_and(|it| it == "rs")))
            .collect();
        paths.sort();
        paths.dedup();
        let read = |path: PathBuf| {
            let literals = Literals::of(&fs::read_to_string(&path).ok()?);
            Some((
                path.strip_prefix(root).unwrap_or(&path).to_string_lossy().into_owned(),
                literals,
            ))
        };
        paths.into_iter().filter_map(read).collect()
    }
}
