//! Reports the libraries and binaries that cargo did not build, so that none is left out silently.

use super::artifacts::Artifacts;
use crate::cargo::{CargoArguments, Workspace, is_product};
use anyhow::Result;
use cargo_metadata::{PackageId, Target};
use mcdc_run::site::{self, Cause, Kind, WHOLE_TARGET};
use mcdc_run::{NotCompiled, Run, Unmeasured};
use mcdc_source::{Unit, source_hash};
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::fs;

/// With any of these the user has chosen the targets, and knows what is left out.
const CHOICES: &str =
    "--lib --bin --bins --test --tests --bench --benches --example --examples --doc";

pub const NOT_FOR_TESTS: &str = "cargo does not build this target for tests; remove its `test = false`, or \
    exclude its files in mcdc.toml";

pub const NOT_BY_COMMAND: &str = "the command did not build this target with probes; merge a run \
    that does, choose packages with `-p`, or exclude its files in mcdc.toml";

pub fn are_targets_chosen(arguments: &CargoArguments) -> bool {
    CHOICES.split(' ').any(|flag| arguments.has(flag))
}

/// Returns a warning for each unbuilt target, and lists it in `run` as unmeasured for this `reason`.
/// There is none if the user chose the targets. Only a `--strict` run then lists it, as not compiled.
pub fn report(
    workspace: &Workspace,
    reason: Option<&str>,
    artifacts: &Artifacts,
    packages: &BTreeSet<PackageId>,
    run: &mut Run,
) -> Result<Vec<String>> {
    let is_built =
        |target: &Target| artifacts.built.iter().any(|one| one.target.src_path == target.src_path);
    let members = workspace.metadata.packages.iter().filter(|one| packages.contains(&one.id));
    let targets = members.flat_map(|package| &package.targets);
    let (root, mut warnings) = (canonical(workspace.root())?, Vec::new());
    let measured = BTreeSet::from_iter(run.sources.keys().cloned());
    for target in targets.filter(|target| is_product(target) && !is_built(target)) {
        let name = format!("the {} `{}`", target.kind[0], target.name);
        warnings.push(format!("{name} is not measured, since this run does not build it"));
        let file = workspace.name_of(target.src_path.as_ref());
        let Some(reason) = reason.filter(|_| target.required_features.is_empty()) else {
            if run.is_strict() && run.provenance.iter().all(|it| !it.only_marked) {
                let text = fs::read_to_string(&target.src_path)?;
                run.sources.insert(file.clone(), source_hash(&text));
                run.not_compiled.push(NotCompiled { file, site: whole_target(target) });
                run.not_compiled.sort();
            }
            continue;
        };
        let edition = target.edition.as_str().parse()?;
        let mut unit = Unit { root: file.clone(), edition, ..Unit::default() };
        unit.find_files(&root, &|_| true);
        // What it shares with a target that was built is measured there.
        let own = unit.files.into_iter().map(|it| it.file).filter(|it| !measured.contains(it));
        let files = BTreeSet::from_iter(own.chain([file.clone()]));
        for own in &files {
            run.sources.insert(own.clone(), source_hash(&fs::read_to_string(root.join(own))?));
        }
        run.unbuilt.insert(file.clone(), files);
        let site = site::Unmeasured {
            expansion: None,
            kind: Kind::Expression,
            text: name,
            extent: WHOLE_TARGET,
            function: target.name.clone(),
            cause: Cause::Unsupported,
            reason: reason.into(),
        };
        let index = run.unmeasured.partition_point(|other| other.file < file);
        run.unmeasured
            .insert(index, Unmeasured { id: source_hash(&file)[..16].into(), file, site });
    }
    Ok(warnings)
}

fn whole_target(target: &Target) -> site::NotCompiled {
    let cfg = match &target.required_features[..] {
        [] => "the choice of targets".into(),
        features => format!("required-features = {features:?}"),
    };
    site::NotCompiled { extent: WHOLE_TARGET, item: target.name.clone(), cfg }
}
