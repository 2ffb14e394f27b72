//! Records what exactly a build was made of, and how its tests were started.

use super::artifacts::CompiledCrate;
use super::build::{Build, FinishedBuild};
use super::invoke::Runner;
use crate::cargo::{Compiler, is_product};
use mcdc_run::Provenance;
use mcdc_source::{Unit, relative_name, source_hash};
use std::collections::{BTreeMap, BTreeSet};

impl Build<'_> {
    pub(super) fn provenance(&self, ended: &FinishedBuild, crates: &[CompiledCrate]) -> Provenance {
        let FinishedBuild { session, artifacts, packages, git_status, inputs, .. } = ended;
        let measured =
            artifacts.built.iter().filter(|artifact| packages.contains(&artifact.package_id));
        let features = measured.flat_map(|artifact| {
            let package = &self.workspace.metadata[&artifact.package_id].name;
            artifact.features.iter().map(move |feature| format!("{package}/{feature}"))
        });
        let suite = self.suite(ended.nested.as_ref());
        let own = crates.iter().filter(|one| suite.is_some() || !one.is_nested);
        let cross_compiled = own.map(|one| &one.record).find(|record| record.target.is_some());
        let target = cross_compiled.and_then(|record| record.target.as_deref());
        let target = target.unwrap_or(session.toolchain.host());
        let (root, config) = (&session.workspace_root, self.arguments.config());
        let hashed =
            inputs.files.iter().map(|(file, hash)| (relative_name(file, root), hash.clone()));
        let runner = config.runner_for(target, || Compiler::of(&config).printed_cfg(target));
        let within = self.workspace.root().join("").display().to_string();
        let runner = runner.iter().map(|word| word.strip_prefix(&within).unwrap_or(word).into());
        let mut provenance = Provenance {
            tool_version: env!("CARGO_PKG_VERSION").to_owned(),
            toolchain: session.toolchain.name().to_owned(),
            target: target.to_owned(),
            transport: cross_compiled.map(|record| record.transport).unwrap_or_default(),
            features: Vec::from_iter(features.collect::<BTreeSet<_>>()),
            arguments: self.arguments.0.clone(),
            commit: git_status.as_ref().map(|git_status| git_status.commit.clone()),
            dirty: git_status.as_ref().map(|git_status| git_status.is_dirty(inputs.files.keys())),
            only_marked: self.options.only_marked,
            strict: self.options.strict,
            command: Some(format!("cargo {}", self.runner.subcommand().join(" "))),
            profile: Some(self.profile()),
            runner: runner.filter(|_| self.runner != Runner::Rig).collect(),
            flags: flags(ended, crates),
            inputs: hashed.collect(),
            incidental_inputs: inputs.incidental.iter().map(|it| relative_name(it, root)).collect(),
            configuration: self.configuration(ended, crates),
            ..Provenance::default()
        };
        if let Some((suite, nested)) = suite.zip(ended.nested.as_ref()) {
            let listed = |all: &BTreeSet<String>| Vec::from_iter(all.clone()).join(", ");
            provenance.arguments = self.arguments.split().0.to_vec();
            (provenance.command, provenance.runner) = (Some(suite.name), Vec::new());
            provenance.profile = Some(listed(&nested.profiles)).filter(|it| !it.is_empty());
            if !nested.toolchains.is_empty() {
                provenance.toolchain = listed(&nested.toolchains);
            }
        }
        provenance.redact();
        provenance
    }

    /// As in [`Provenance::configuration`]. Where the checkout lies is no part of it.
    fn configuration(&self, ended: &FinishedBuild, crates: &[CompiledCrate]) -> String {
        let built =
            ended.artifacts.built.iter().filter(|it| is_product(&it.target) && !it.target.is_bin());
        let features = BTreeSet::from_iter(built.map(|it| (&it.target.name, &it.features)));
        let flags = BTreeSet::from_iter(crates.iter().flat_map(|it| &it.record.flags));
        source_hash(&format!("{} {features:?} {flags:?}", self.profile()))[..16].into()
    }

    fn profile(&self) -> String {
        let flag = if self.runner == Runner::Nextest { "--cargo-profile" } else { "--profile" };
        let usual = if self.runner == Runner::Rig { "dev" } else { "test" };
        let implied = if self.arguments.is_release() { "release" } else { usual };
        self.arguments.values(flag).pop().unwrap_or(implied.into())
    }

    pub(super) fn test_crates(
        &self,
        FinishedBuild { artifacts, .. }: &FinishedBuild,
    ) -> BTreeMap<String, Unit> {
        let unit = |artifact: &cargo_metadata::Artifact| {
            let target = &artifact.target;
            let (name, root) =
                (target.name.clone(), self.workspace.name_of(target.src_path.as_ref()));
            let edition = target.edition.as_str().parse().ok()?;
            Some((artifacts.name_of(artifact), Unit { name, root, edition, ..Unit::default() }))
        };
        artifacts.test_binaries().filter_map(unit).collect()
    }
}

/// The rustc flags of each crate. If a library and its unit tests differ in them, both sets are given.
fn flags(
    FinishedBuild { artifacts, .. }: &FinishedBuild,
    crates: &[CompiledCrate],
) -> BTreeMap<String, Vec<String>> {
    let mut sets = BTreeMap::<_, BTreeSet<_>>::new();
    for one in crates.iter().filter(|one| one.is_measured) {
        sets.entry(artifacts.name(&one.package, &one.target))
            .or_default()
            .insert(&one.record.flags);
    }
    let numbered = |(name, sets): (String, BTreeSet<&Vec<String>>)| {
        let key =
            move |number| if number == 1 { name.clone() } else { format!("{name} #{number}") };
        Vec::from_iter(
            sets.into_iter().zip(1..).map(|(flags, number)| (key(number), flags.clone())),
        )
    };
    sets.into_iter().flat_map(numbered).collect()
}
