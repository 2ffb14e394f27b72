//! What cargo says that it built.

use crate::instrument::{Record, is_libtest};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, BuildScript, Message, PackageId, Target};
use mcdc_system::exit::Exit;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

#[derive(Default)]
pub struct Artifacts {
    pub built: Vec<Artifact>,
    pub scripts: Vec<BuildScript>,
    /// Without repeats, which a library and its record tests would give.
    pub diagnostics: Vec<Diagnostic>,
    records: BTreeMap<PathBuf, (PackageId, Target)>,
}

/// One compilation that the wrapper has reported on.
pub struct Crate {
    pub record: Record,
    pub package: PackageId,
    pub target: Target,
    /// Whether its code is measured.
    pub counts: bool,
}

/// Whether a target is part of the product, and no test, bench, example or build script.
pub fn is_product(target: &Target) -> bool {
    !(target.is_test() || target.is_bench() || target.is_example() || target.is_custom_build())
}

impl Artifacts {
    /// Returns a diagnostic that the user has yet to see.
    pub fn hear(&mut self, message: Message) -> Option<&Diagnostic> {
        match message {
            Message::CompilerArtifact(artifact) => self.built.push(artifact),
            Message::BuildScriptExecuted(script) => self.scripts.push(script),
            Message::CompilerMessage(about)
                if let Some(path) = Record::announced_in(&about.message) =>
            {
                self.records.insert(path, (about.package_id, about.target));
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

    /// By its path without links, each program that was built.
    pub fn by_executable(&self) -> FxHashMap<PathBuf, &Artifact> {
        let path = |one: &Artifact| fs::canonicalize(one.executable.as_ref()?).ok();
        self.built.iter().filter_map(|one| Some((path(one)?, one))).collect()
    }

    pub fn has_test_binary(&self) -> bool {
        self.built.iter().any(|one| one.profile.test && one.executable.is_some())
    }

    /// The test binaries without libtest. They print no summary, so each counts as one test.
    pub fn custom_harnesses(&self) -> usize {
        let tests = self.built.iter().filter(|artifact| artifact.profile.test);
        tests.flat_map(|test| &test.executable).filter(|path| !is_libtest(path.as_ref())).count()
    }

    pub fn load_crates(&self, packages: &BTreeSet<PackageId>) -> Result<Vec<Crate>> {
        let remedy = "help: run `cargo mcdc clean`, and try again";
        for Artifact { package_id, target, .. } in &self.built {
            let is_expected = packages.contains(package_id) && is_product(target);
            let is_it = |(package, other): &(PackageId, Target)| {
                package == package_id && other.src_path == target.src_path
            };
            if is_expected && !self.records.values().any(is_it) {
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
            Ok(Crate {
                record: Record::load(path).with_context(damaged)?,
                package: package.clone(),
                target: target.clone(),
                counts: packages.contains(package),
            })
        };
        let mut crates = self.records.iter().map(load).collect::<Result<Vec<_>>>()?;
        // In a cross build, what is compiled for the host serves only build scripts and macros.
        if crates.iter().any(|one| one.record.target.is_some()) {
            for one in &mut crates {
                one.counts &= one.record.target.is_some() || one.target.is_proc_macro();
            }
        }
        Ok(crates)
    }
}
