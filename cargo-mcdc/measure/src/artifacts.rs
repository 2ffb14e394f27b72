//! Collects cargo's JSON messages about a build: its artifacts, diagnostics and crate records.

use crate::cargo::{Workspace, is_product};
use crate::instrument::{Announcement, CrateRecord, is_libtest};
use anyhow::{Context, Result};
use cargo_metadata::camino::Utf8PathBuf;
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, BuildScript, Message, PackageId, Target};
use mcdc_system::exit::Exit;
use mcdc_system::paths::canonical;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::mpsc::Sender;

#[derive(Default)]
pub struct Artifacts {
    pub built: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// Without the repeats that compiling a library and its unit tests would give.
    pub diagnostics: Vec<Diagnostic>,
    /// The same diagnostics, as cargo's lines of JSON.
    pub diagnostic_lines: Vec<u8>,
    /// The dependency files of each target in the workspace, keyed by its crate root.
    pub dependency_files: BTreeMap<Utf8PathBuf, BTreeSet<PathBuf>>,
    /// As [`crate::Build::previews`], until the build has ended.
    pub previews: Option<Sender<PathBuf>>,
    records: BTreeMap<PathBuf, (PackageId, Target)>,
    nested_records: Vec<(PathBuf, (PackageId, Target))>,
    /// The package name of each target whose name another package also uses.
    namesakes: BTreeMap<(PackageId, String), String>,
}

/// One compilation that the wrapper has reported on.
pub struct CompiledCrate {
    pub record: CrateRecord,
    pub package: PackageId,
    pub target: Target,
    /// Whether its code is measured.
    pub is_measured: bool,
    /// Whether a cargo that a test started has compiled it.
    pub is_nested: bool,
}

fn target_name(target: &Target) -> String {
    let is_library = target.is_dylib() || target.is_cdylib() || target.is_rlib();
    let kind = if is_library { "lib".into() } else { target.kind[0].to_string() };
    format!("{} ({kind})", target.name)
}

impl Artifacts {
    pub fn new(workspace: &Workspace) -> Self {
        let mut packages_by_name = BTreeMap::<_, Vec<_>>::new();
        for package in &workspace.metadata.packages {
            for target in &package.targets {
                packages_by_name.entry(target_name(target)).or_default().push(package);
            }
        }
        let mut namesakes = BTreeMap::new();
        for (name, packages) in
            packages_by_name.into_iter().filter(|(_, packages)| packages.len() > 1)
        {
            namesakes.extend(
                packages.iter().map(|it| ((it.id.clone(), name.clone()), it.name.to_string())),
            );
        }
        Self { namesakes, ..Self::default() }
    }

    /// The name that [`mcdc_run::Test::binary`] has for a target.
    pub fn name(&self, package: &PackageId, target: &Target) -> String {
        let key = (package.clone(), target_name(target));
        self.namesakes.get(&key).map_or_else(|| key.1.clone(), |it| format!("{it}/{}", key.1))
    }

    pub fn name_of(&self, artifact: &Artifact) -> String {
        self.name(&artifact.package_id, &artifact.target)
    }

    /// Finds a test binary by its file name, which holds a hash, since a runner may run a copy.
    pub fn copied_as(&self, executable: &Path) -> Option<&Artifact> {
        let name =
            |it: &Artifact| Some(it.executable.as_ref()?.as_std_path().file_name()?.to_owned());
        self.test_binaries().find(|it| name(it).as_deref() == executable.file_name())
    }

    /// Whether it is from outside the workspace, so that the wrapper has not seen it.
    pub fn is_foreign(&self, artifact: &Artifact) -> bool {
        !self.dependency_files.contains_key(&artifact.target.src_path)
    }

    pub fn test_binaries(&self) -> impl Iterator<Item = &Artifact> {
        self.built.iter().filter(|one| one.profile.test && one.executable.is_some())
    }

    /// Records a message. Returns its diagnostic, if the user has yet to see that.
    pub fn record_message(&mut self, message: Message) -> Option<&Diagnostic> {
        match message {
            Message::CompilerArtifact(artifact) => self.built.push(artifact),
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::CompilerMessage(about)
                if let Some(file) = Announcement::of(&about.message) =>
            {
                match file {
                    Announcement::CrateRecord(path) => {
                        self.records.insert(path, (about.package_id, about.target));
                    }
                    // Nobody may be listening any more.
                    Announcement::Preview(path) => _ = self.previews.as_ref()?.send(path),
                    Announcement::DependencyFile(path) => {
                        self.dependency_files
                            .entry(about.target.src_path)
                            .or_default()
                            .insert(path);
                    }
                }
            }
            Message::CompilerMessage(about)
                if self.diagnostics.iter().all(|seen| seen.rendered != about.message.rendered) =>
            {
                self.diagnostics.push(about.message);
                return self.diagnostics.last();
            }
            _ => {}
        }
        None
    }

    /// Records what a nested build has compiled, with the list of its inputs and its record.
    pub fn add_nested(&mut self, artifact: Artifact, inputs: PathBuf, record: Option<PathBuf>) {
        self.dependency_files.entry(artifact.target.src_path.clone()).or_default().insert(inputs);
        let owner = (artifact.package_id.clone(), artifact.target.clone());
        self.nested_records.extend(record.map(|path| (path, owner)));
        self.built.push(artifact);
    }

    /// Whether every build of the package had the same features.
    pub fn has_one_feature_set(&self, package: &PackageId) -> bool {
        let own = self.built.iter().filter(|it| it.package_id == *package);
        BTreeSet::from_iter(own.map(|it| BTreeSet::from_iter(&it.features))).len() == 1
    }

    /// Each program that was built, keyed by its canonical path.
    pub fn by_executable(&self) -> FxHashMap<PathBuf, &Artifact> {
        let path = |one: &Artifact| canonical(one.executable.as_ref()?).ok();
        self.built.iter().filter_map(|one| Some((path(one)?, one))).collect()
    }

    /// Counts the test binaries without libtest. They print no summary, so each is one test.
    pub fn custom_harnesses(&self) -> usize {
        let paths = self.test_binaries().flat_map(|test| &test.executable);
        paths.filter(|path| !is_libtest(path.as_ref())).count()
    }

    pub fn load_crates(&self, packages: &BTreeSet<PackageId>) -> Result<Vec<CompiledCrate>> {
        let remedy = "help: run `cargo mcdc clean`, and try again";
        for Artifact { package_id, target, .. } in &self.built {
            let is_expected = packages.contains(package_id) && is_product(target);
            let is_it = |(package, other): &(PackageId, Target)| {
                package == package_id && other.src_path == target.src_path
            };
            let nested = self.nested_records.iter().map(|(_, owner)| owner);
            if is_expected && !self.records.values().chain(nested).any(is_it) {
                let message = format!(
                    "`{}` was built without probes, perhaps by a compiler cache\n{remedy}",
                    target.name
                );
                return Err(Exit::NoData.because(message).into());
            }
        }
        let load = |(path, (package, target)): (&PathBuf, &(PackageId, Target))| {
            let damaged =
                || Exit::NoData.because(format!("cannot read `{}`\n{remedy}", path.display()));
            Ok(CompiledCrate {
                record: CrateRecord::load(path).with_context(damaged)?,
                package: package.clone(),
                target: target.clone(),
                is_measured: packages.contains(package),
                is_nested: false,
            })
        };
        let mut crates = self.records.iter().map(load).collect::<Result<Vec<_>>>()?;
        // In a cross build, what is compiled for the host serves only build scripts and macros.
        if crates.iter().any(|one| one.record.target.is_some()) {
            for one in &mut crates {
                one.is_measured &= one.record.target.is_some() || one.target.is_proc_macro();
            }
        }
        for (path, owner) in &self.nested_records {
            crates.push(CompiledCrate { is_nested: true, ..load((path, owner))? });
        }
        if !self.nested_records.is_empty() {
            ensure_one_text(&crates)?;
        }
        Ok(crates)
    }
}

/// A probe keeps its number through most edits, so the hits of two texts could not be told apart.
fn ensure_one_text(crates: &[CompiledCrate]) -> Result<()> {
    let mut hashes = FxHashMap::default();
    for (file, hash) in crates.iter().flat_map(|one| &one.record.sources) {
        if *hashes.entry(file).or_insert(hash) != hash {
            let message = format!("`{file}` has changed during the run, between two of its builds");
            return Err(Exit::NoData.because(message).into());
        }
    }
    Ok(())
}
