//! The crates that have goals. Each is searched on its own, in its own unit-test binary.

use crate::goals::Goal;
use crate::source::{CrateLayout, OTHER_VERSION};
use cargo_metadata::{Dependency, DependencyKind, Package, Target};
use mcdc_coverage::Coverage;
use mcdc_measure::cargo::Workspace;
use mcdc_source::Unit;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{MAIN_SEPARATOR, Path};

pub struct CrateUnderTest<'a> {
    pub package: &'a Package,
    pub target: &'a Target,
    pub goals: Vec<Goal>,
    pub files: BTreeSet<&'a str>,
}

impl<'a> CrateUnderTest<'a> {
    /// A goal belongs to the first crate that has its file.
    pub fn all(workspace: &'a Workspace, coverage: &'a Coverage, goals: &[Goal]) -> Vec<Self> {
        let (mut left, mut subjects) = (goals.to_vec(), Vec::new());
        for package in workspace.metadata.workspace_packages() {
            let is_code = |it: &&Target| {
                !(it.is_test() || it.is_bench() || it.is_example() || it.is_custom_build())
            };
            // Firmware has `test = false` because its target has no libtest, which the host has.
            let has_tests = |it: &&Target| it.test || (coverage.is_from_device() && !it.is_bin());
            for target in package.targets.iter().filter(is_code).filter(has_tests) {
                let entry = workspace.name_of(target.src_path.as_ref());
                let files = coverage
                    .crates
                    .iter()
                    .filter(|unit| unit.root == entry)
                    .flat_map(|unit| &unit.files);
                let files = BTreeSet::from_iter(files.map(|it| &*it.file));
                let goals: Vec<_> = left
                    .extract_if(.., |goal| files.contains(goal.site.place(coverage).0))
                    .collect();
                subjects.extend((!goals.is_empty()).then_some(Self {
                    package,
                    target,
                    goals,
                    files,
                }));
            }
        }
        subjects
    }

    pub fn name(&self) -> String {
        self.target.name.replace('-', "_")
    }

    /// The names of its normal dependencies, which leaves out a library of mocks.
    pub fn dependencies(&self) -> BTreeSet<String> {
        let normal =
            self.package.dependencies.iter().filter(|it| it.kind == DependencyKind::Normal);
        normal.map(|it| it.name.replace('-', "_")).collect()
    }

    /// The crates that the user writes: the workspace's, and those that they take from a path.
    pub fn local_crates(workspace: &Workspace) -> BTreeSet<String> {
        let packages = workspace.metadata.packages.iter();
        let by_path =
            packages.clone().flat_map(|it| &it.dependencies).filter(|it| it.path.is_some());
        let targets = packages.flat_map(|it| &it.targets).filter(|it| !it.is_test());
        let names = targets.map(|it| &it.name).chain(by_path.map(|it| &it.name));
        names.map(|name| name.replace('-', "_")).collect()
    }

    /// Renames dependencies in `unit` so that no two versions share a name. Debug information does
    /// not tell versions apart, so the name stays with the likeliest: the newest normal dependency.
    pub fn with_versions_apart(&self, mut unit: Unit) -> Unit {
        let rank = |local: &str| {
            let is_it = |it: &&Dependency| {
                it.rename.as_ref().unwrap_or(&it.name).replace('-', "_") == local
            };
            let of = |it: &Dependency| {
                let least = it.req.comparators.first().map(|it| (it.major, it.minor));
                (it.kind == DependencyKind::Normal, least)
            };
            (self.package.dependencies.iter().filter(is_it).map(of).max(), local.to_owned())
        };
        let all = unit.dependencies.clone();
        for (local, own) in &mut unit.dependencies {
            let mut same_named = all.iter().filter(|(_, other)| *other == own);
            if same_named.any(|(other, _)| rank(other) > rank(local)) {
                *own = own.as_ref().map(|own| format!("{own}{OTHER_VERSION}{local}"));
            }
        }
        unit
    }

    /// Whether the build script names a file of the workspace, and so may copy what a test adds to it.
    pub fn build_script_names(&self, workspace: &Workspace) -> impl Fn(&str) -> bool {
        let script = self.package.targets.iter().find(|it| it.is_custom_build());
        let text = script.and_then(|it| fs::read_to_string(&it.src_path).ok()).unwrap_or_default();
        let directory = self.package.manifest_path.with_file_name("");
        move |file| {
            let path = workspace.root().join(file);
            let name = |it: &Path| it.to_string_lossy().replace(MAIN_SEPARATOR, "/");
            path.strip_prefix(&directory).is_ok_and(|it| text.contains(&(name(it) + "\"")))
        }
    }

    /// The small files that lie beside its integration tests and below them, which are often inputs.
    pub fn test_data(&self) -> Vec<Vec<u8>> {
        const MAX_FILES: usize = 500;
        const MAX_BYTES: u64 = 1000;
        let (mut waiting, mut found) = (
            vec![self.package.manifest_path.with_file_name("tests").into_std_path_buf()],
            Vec::new(),
        );
        while let Some(directory) = waiting.pop().filter(|_| found.len() < MAX_FILES) {
            let entries = fs::read_dir(directory).into_iter().flatten().flatten();
            for (path, metadata) in
                BTreeMap::from_iter(entries.filter_map(|it| Some((it.path(), it.metadata().ok()?))))
            {
                let is_code =
                    path.extension().is_some_and(|it| it == "rs") || path.ends_with("target");
                if metadata.is_dir() && !is_code {
                    waiting.push(path);
                } else if metadata.is_file()
                    && metadata.len() <= MAX_BYTES
                    && !is_code
                    && found.len() < MAX_FILES
                {
                    found.extend(fs::read(path).ok());
                }
            }
        }
        found
    }

    /// The text of the crate's files, and of its package's integration tests and examples, by name.
    pub fn texts(&self, workspace: &Workspace, krate: &CrateLayout) -> BTreeMap<String, String> {
        let others =
            self.package.targets.iter().filter(|target| target.is_test() || target.is_example());
        let read = |it: &Target| {
            Some((workspace.name_of(it.src_path.as_ref()), fs::read_to_string(&it.src_path).ok()?))
        };
        others.filter_map(read).chain(krate.texts.clone()).collect()
    }
}
