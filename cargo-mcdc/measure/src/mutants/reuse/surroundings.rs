//! Hashes what a verdict rests on besides Rust code: the build, the environment and other files.

use crate::artifacts::Artifacts;
use crate::build::FinishedBuild;
use crate::launch::RecordedStart;
use mcdc_run::Provenance;
use mcdc_source::relative_name;
use rustc_hash::FxHashSet;
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::path::{Path, PathBuf};

/// The variables that differ from one terminal, CI job or run to the next. A name here that ends
/// in `_` is a prefix.
const VOLATILE: &str = "OLDPWD PWD SHLVL TMPDIR TMP TEMP SESSIONNAME WT_ HOSTNAME COLUMNS LINES SSH_ TERM_ TMUX TMUX_ STY \
    WINDOWID VSCODE_ XDG_SESSION_ INVOCATION_ID JOURNAL_STREAM SYSTEMD_EXEC_PID \
    ACTIONS_ BUILDKITE_ CI_ CIRCLE_ GITHUB_ GITLAB_ RUNNER_ \
    CARGO_MAKEFLAGS MAKEFLAGS MFLAGS NEXTEST_ __NEXTEST_ RUSTDOC_DOCTEST_BIN_PATH __MCDC_";
/// A larger file is known by its length and its time.
const MAX_BYTES_READ: u64 = 1 << 20;

/// It is the same in every run of one build of this program.
pub fn hash(value: impl Hash) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(value)
}

/// Of a file's content, a directory's names, or the absence of either.
pub fn hash_of_file(path: &Path) -> u64 {
    let Ok(file) = fs::metadata(path) else { return 0 };
    if file.is_dir() {
        let entries = fs::read_dir(path).into_iter().flatten().flatten();
        hash(BTreeSet::from_iter(entries.map(|it| it.file_name())))
    } else if file.is_file() && file.len() <= MAX_BYTES_READ {
        hash((fs::read(path).ok(), format!("{:?}", file.permissions())))
    } else {
        hash((file.len(), file.modified().ok()))
    }
}

/// Of the environment and the runner. A volatile variable counts if it is among the sources' `words`.
pub fn hash_of_start(start: &RecordedStart, words: &FxHashSet<u64>) -> u64 {
    let counts = |(name, _): &&(OsString, OsString)| {
        let name = name.to_string_lossy();
        let fits = |it: &str| if it.ends_with('_') { name.starts_with(it) } else { name == it };
        let is_volatile = VOLATILE.split_whitespace().any(fits);
        // A shell keeps its last command in `_`, which every source has as a word.
        // Windows's keeps its last exit code and its directories in names that start with `=`.
        name != "_" && !name.starts_with('=') && (!is_volatile || words.contains(&hash(&*name)))
    };
    hash((Vec::from_iter(start.variables().iter().filter(counts)), start.surroundings()))
}

/// By a phrase that names it, the hash of each thing on which every verdict rests. The files that
/// are `left_out` are not among them, nor what is under those.
pub fn shared_inputs(
    ended: &FinishedBuild,
    provenance: &Provenance,
    left_out: &BTreeSet<PathBuf>,
) -> BTreeMap<String, u64> {
    let FinishedBuild { session, artifacts, inputs, arguments, .. } = ended;
    let Provenance { toolchain, target, configuration, .. } = provenance;
    let options = serde_json::to_string(&session.options).ok();
    // The `configuration` has neither the features of programs nor the values of some flags.
    let features =
        BTreeSet::from_iter(artifacts.built.iter().map(|it| (&it.package_id, &it.features)));
    let settings = Vec::from_iter(arguments.config().files().map(|it| hash_of_file(it)));
    let flags =
        hash((target, configuration, options, features, settings, arguments.values("--config")));
    let mut all = BTreeMap::from([
        ("the compiler".into(), hash(toolchain)),
        ("`cargo mcdc` itself".into(), hash(&session.tool)),
        ("a flag of the build".into(), flags),
        ("a dependency or what a build script gives".into(), hash_of_dependencies(artifacts)),
    ]);
    let root = &session.workspace_root;
    let mut files = BTreeSet::new();
    add_tree(root.clone(), left_out, &mut files);
    files.extend(inputs.files.keys().filter(|it| !left_out.contains(*it)).cloned());
    all.extend(files.iter().map(|file| {
        (
            format!("`{}`", relative_name(file, root)),
            hash((hash_of_file(file), file.read_link().ok())),
        )
    }));
    all
}

fn hash_of_dependencies(artifacts: &Artifacts) -> u64 {
    let built = artifacts.built.iter().filter(|it| !it.profile.test && it.executable.is_none());
    let outside = built.filter(|it| artifacts.is_foreign(it));
    let crates = outside.map(|it| hash((&it.package_id, &it.profile, &it.features)));
    let scripts = artifacts.scripts.iter().map(|script| {
        let mut files = BTreeSet::new();
        // The script of a published crate reads nothing of the user's.
        if script.package_id.repr.contains("path+file:") {
            add_tree(script.out_dir.clone().into(), &BTreeSet::new(), &mut files);
        }
        let files = Vec::from_iter(files.iter().map(|file| (file, hash_of_file(file))));
        hash((&script.package_id, &script.cfgs, &script.env, &script.linked_libs, files))
    });
    hash(BTreeSet::from_iter(crates.chain(scripts)))
}

/// Adds every file and link under `path`, except git's and those of builds.
fn add_tree(path: PathBuf, left_out: &BTreeSet<PathBuf>, files: &mut BTreeSet<PathBuf>) {
    if left_out.contains(&path) || path.ends_with(".git") {
        return;
    }
    if !fs::symlink_metadata(&path).is_ok_and(|it| it.is_dir()) {
        files.insert(path);
    } else if !path.join("CACHEDIR.TAG").exists() {
        mcdc_system::files::children(&path).for_each(|entry| add_tree(entry, left_out, files));
    }
}
