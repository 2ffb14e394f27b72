//! What cargo says that it built.

use crate::exit::Exit;
use crate::instrument::{Unit, is_libtest};
use anyhow::{Context, Result};
use cargo_metadata::diagnostic::Diagnostic;
use cargo_metadata::{Artifact, Message, PackageId, Target};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

#[derive(Default)]
pub struct Artifacts {
    pub built: Vec<Artifact>,
    /// Without repeats, which a library and its unit tests would give.
    pub diagnostics: Vec<Diagnostic>,
    units: BTreeMap<PathBuf, (PackageId, Target)>,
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
            Message::CompilerMessage(about)
                if let Some(path) = Unit::announced_in(&about.message) =>
            {
                self.units.insert(path, (about.package_id, about.target));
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

    /// The test binaries without libtest. They print no summary, so each counts as one test.
    pub fn custom_harnesses(&self) -> usize {
        let tests = self.built.iter().filter(|artifact| artifact.profile.test);
        tests.flat_map(|test| &test.executable).filter(|path| !is_libtest(path.as_ref())).count()
    }

    /// Each unit, with whether its code counts.
    pub fn load_units(&self, packages: &BTreeSet<PackageId>) -> Result<Vec<(Unit, bool)>> {
        let remedy = "help: run `cargo mcdc clean`, and try again";
        for Artifact { package_id, target, profile, .. } in &self.built {
            let is_expected = packages.contains(package_id)
                && is_product(target)
                && (profile.test || !target.is_proc_macro());
            let is_it = |(package, other): &(PackageId, Target)| {
                package == package_id && other.src_path == target.src_path
            };
            if is_expected && !self.units.values().any(is_it) {
                let message = format!(
                    "`{}` was built without probes, perhaps by a compiler cache\n{remedy}",
                    target.name
                );
                return Err(Exit::NoData.because(message).into());
            }
        }
        let load = |(path, (package, _)): (&PathBuf, &(PackageId, Target))| {
            let damaged =
                || Exit::NoData.because(format!("cannot read `{}`\n{remedy}", path.display()));
            Ok((Unit::load(path).with_context(damaged)?, packages.contains(package)))
        };
        let mut units = self.units.iter().map(load).collect::<Result<Vec<_>>>()?;
        // In a cross build, what is compiled for the host serves only build scripts and macros.
        if units.iter().any(|(unit, _)| unit.target.is_some()) {
            let only_macros = |path: &PathBuf| self.units[path].1.is_proc_macro();
            for ((unit, counts), path) in units.iter_mut().zip(self.units.keys()) {
                *counts &= unit.target.is_some() || only_macros(path);
            }
        }
        Ok(units)
    }
}
