//! Reads the Rust files that the build compiled, and says which programs hold each.

use crate::artifacts::Artifacts;
use crate::build::FinishedBuild;
use crate::cargo::{Workspace, dep_info, is_product};
use crate::inputs::dependency_files_beside;
use cargo_metadata::{DependencyKind, Package};
use mcdc_source::outline::{Reflection, Sensitivity, Tokens};
use mcdc_source::{normalise, relative_name, sha256};
use mcdc_system::paths::canonical;
use memchr::memmem;
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

/// A file that is code of some of the workspace's crates.
pub struct CompiledSource {
    pub path: PathBuf,
    pub name: String,
    pub tokens: Tokens,
    pub sensitivity: Sensitivity,
    pub holders: Holders,
    /// Whether it matters only as the code of the tests' programs. If not, every byte of it counts.
    pub is_only_code: bool,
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
    let FinishedBuild { artifacts, inputs, session, .. } = ended;
    let has_procedural_macros = artifacts.built.iter().any(|it| it.target.is_proc_macro());
    let generated = Vec::from_iter(artifacts.scripts.iter().flat_map(|it| canonical(&it.out_dir)));
    let is_input = |path: &PathBuf| {
        inputs.files.contains_key(path) || generated.iter().any(|it| path.starts_with(it))
    };
    let read = |(path, holders): (PathBuf, Holders)| {
        let is_as_compiled =
            |it: &Vec<u8>| inputs.files.get(&path).is_none_or(|old| sha256(it) == *old);
        let tokens = tokens_of(&fs::read(&path).ok().filter(is_as_compiled)?);
        let (name, sensitivity) =
            (relative_name(&path, &session.workspace_root), Sensitivity::default());
        Some(CompiledSource { path, name, tokens, sensitivity, holders, is_only_code: false })
    };
    let files = holders(workspace, ended).into_iter().filter(|it| is_input(&it.0));
    let (rust, others): (Vec<_>, Vec<_>) = files.partition(|it| is_named_as_rust(&it.0));
    let mut sources = rust.into_iter().map(read).collect::<Option<Vec<_>>>()?;
    let reflections = Vec::from_iter(sources.iter().map(|it| Reflection::of(&it.tokens)));
    let any = |sees: &dyn Fn(&Reflection) -> bool| reflections.iter().any(sees);
    let all = || sources.iter().zip(&reflections);
    let build_lists_files =
        all().any(|(source, it)| source.holders.runs_in_build && it.lists_files);
    let seen = |(source, own): (&CompiledSource, &Reflection)| {
        let is_text =
            !source.tokens.is_rust() || build_lists_files || any(&|it| it.may_read(&source.name));
        let sensitivity = Sensitivity {
            to_spacing: any(&|it| it.sees_spacing()),
            to_lines: own.sees_lines(true) || any(&|it| it.sees_lines(false)),
            has_procedural_macros,
        };
        (sensitivity, !is_text && !source.holders.runs_in_build)
    };
    let (seen, others_may_be_code) =
        (Vec::from_iter(all().map(seen)), any(&|it| it.compiles_any_file));
    for (source, seen) in sources.iter_mut().zip(seen) {
        (source.sensitivity, source.is_only_code) = seen;
    }
    for other in others.into_iter().filter(|_| others_may_be_code) {
        sources.push(read(other)?);
    }
    Some(sources)
}

/// The files of the crates outside the workspace that may define a macro for it.
pub fn foreign_macros(artifacts: &Artifacts, root: &Path) -> impl Iterator<Item = Tokens> {
    let crates = artifacts.built.iter().filter(|it| {
        it.target.is_proc_macro() || !it.target.is_custom_build() && artifacts.is_foreign(it)
    });
    let mut signs = BTreeMap::new();
    for artifact in crates {
        let sign = if artifact.target.is_proc_macro() { "quote" } else { "macro_export" };
        let lists = dependency_files_beside(artifact).into_iter().flat_map(fs::read_to_string);
        for list in lists {
            signs.extend(dep_info::files(&list).map(|file| (root.join(file), sign)));
        }
    }
    signs.into_iter().filter(|it| is_named_as_rust(&it.0)).filter_map(|(file, sign)| {
        let bytes = fs::read(file).ok()?;
        memmem::find(&bytes, sign.as_bytes()).map(|_| tokens_of(&bytes))
    })
}

fn is_named_as_rust(file: &Path) -> bool {
    file.extension().is_some_and(|it| it == "rs")
}

fn tokens_of(bytes: &[u8]) -> Tokens {
    Tokens::new(&normalise(&String::from_utf8_lossy(bytes)))
}

fn holders(workspace: &Workspace, ended: &FinishedBuild) -> BTreeMap<PathBuf, Holders> {
    let FinishedBuild { artifacts, packages, session, .. } = ended;
    let (of_the_build, mut all) = (run_in_build(workspace), BTreeMap::<_, Holders>::new());
    for artifact in &artifacts.built {
        let (target, package) = (&artifact.target, &artifact.package_id);
        let lists = artifacts.dependency_files.get(&target.src_path).into_iter().flatten();
        let lists = Vec::from_iter(lists.flat_map(fs::read_to_string));
        let files = lists.iter().flat_map(|text| dep_info::files(text));
        let is_test = target.is_test() || target.is_bench();
        let runs_in_build = target.is_custom_build()
            || (is_product(target) && of_the_build.iter().any(|it| it.id == *package));
        for file in files.flat_map(|it| canonical(session.workspace_root.join(it))) {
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
