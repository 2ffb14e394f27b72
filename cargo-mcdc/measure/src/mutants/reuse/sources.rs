//! Reads the workspace's Rust files that the build compiled, and says which programs hold each.

use crate::build::FinishedBuild;
use crate::cargo::{Workspace, dep_info, is_product};
use cargo_metadata::{DependencyKind, Package};
use mcdc_source::outline::{Reflection, Sensitivity, Tokens};
use mcdc_source::{normalise, relative_name, sha256};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::PathBuf;

/// A file that matters only as the code of some programs.
pub struct CompiledSource {
    pub path: PathBuf,
    pub name: String,
    pub tokens: Tokens,
    pub sensitivity: Sensitivity,
    pub holders: Holders,
}

/// The crates that have compiled a file.
#[derive(Default)]
pub struct Holders {
    /// The integration tests among them, as in [`mcdc_run::Test::binary`].
    pub tests: BTreeSet<String>,
    /// Whether there are others, whose code any test may run.
    pub is_shared: bool,
    /// Whether one of them has no probes.
    pub lacks_probes: bool,
    /// Whether one of them may run during the build, where it can change any code.
    runs_in_build: bool,
}

/// `None` if one has been edited since it was compiled.
pub fn compiled_sources(
    workspace: &Workspace,
    ended: &FinishedBuild,
) -> Option<Vec<CompiledSource>> {
    let root = &ended.session.workspace_root;
    let has_procedural_macros = ended.artifacts.built.iter().any(|it| it.target.is_proc_macro());
    let mut sources = Vec::new();
    for (path, holders) in holders(workspace, ended) {
        let Some(compiled) = ended.inputs.files.get(&path) else { continue };
        let bytes = fs::read(&path).ok().filter(|it| sha256(it) == *compiled)?;
        let tokens = Tokens::new(&normalise(&String::from_utf8_lossy(&bytes)));
        let (name, sensitivity) = (relative_name(&path, root), Sensitivity::default());
        sources.push(CompiledSource { path, name, tokens, sensitivity, holders });
    }
    let reflections = Vec::from_iter(sources.iter().map(|it| Reflection::of(&it.tokens)));
    let seen = |(index, source): (usize, &CompiledSource)| {
        let any = |sees: &dyn Fn(&Reflection) -> bool| reflections.iter().any(sees);
        let is_text = !source.tokens.is_rust() || any(&|it| it.may_read(&source.name));
        (!is_text && !source.holders.runs_in_build).then(|| Sensitivity {
            to_spacing: any(&|it| it.sees_spacing()),
            to_lines: reflections[index].sees_lines(true) || any(&|it| it.sees_lines(false)),
            has_procedural_macros,
        })
    };
    let seen = Vec::from_iter(sources.iter().enumerate().map(seen));
    let code = sources.into_iter().zip(seen);
    Some(code.filter_map(|(it, seen)| Some(CompiledSource { sensitivity: seen?, ..it })).collect())
}

fn holders(workspace: &Workspace, ended: &FinishedBuild) -> BTreeMap<PathBuf, Holders> {
    let FinishedBuild { artifacts, packages, session, .. } = ended;
    let (of_the_build, mut all) = (run_in_build(workspace), BTreeMap::<_, Holders>::new());
    for artifact in &artifacts.built {
        let (target, package) = (&artifact.target, &artifact.package_id);
        let lists = artifacts.dependency_files.get(&target.src_path).into_iter().flatten();
        let lists = Vec::from_iter(lists.flat_map(fs::read_to_string));
        let files = lists.iter().flat_map(|text| dep_info::files(text));
        let files = files.filter(|file| file.extension().is_some_and(|it| it == "rs"));
        let is_test = target.is_test() || target.is_bench();
        let runs_in_build = target.is_custom_build()
            || (is_product(target) && of_the_build.iter().any(|it| it.id == *package));
        for file in files.flat_map(|it| fs::canonicalize(session.workspace_root.join(it))) {
            let holders = all.entry(file).or_default();
            holders.tests.extend(is_test.then(|| artifacts.name_of(artifact)));
            holders.is_shared |= !is_test;
            holders.lacks_probes |= !(is_product(target) && packages.contains(package));
            holders.runs_in_build |= runs_in_build;
        }
    }
    all
}

/// The members that are procedural macros, and those that such a macro or a build script may use.
fn run_in_build(workspace: &Workspace) -> Vec<&Package> {
    let members = &workspace.metadata.packages;
    let used_by = |package: &Package, kind| {
        let uses = |other: &&Package| {
            package.dependencies.iter().any(|it| it.kind == kind && it.name == *other.name)
        };
        Vec::from_iter(members.iter().filter(uses))
    };
    let macros = members.iter().filter(|it| it.targets.iter().any(|it| it.is_proc_macro()));
    let of_scripts = members.iter().flat_map(|it| used_by(it, DependencyKind::Build));
    let (mut pending, mut found) =
        (Vec::from_iter(macros.chain(of_scripts)), Vec::<&Package>::new());
    while let Some(package) = pending.pop() {
        if found.iter().all(|it| it.id != package.id) {
            found.push(package);
            pending.extend(used_by(package, DependencyKind::Normal));
        }
    }
    found
}
