//! Holds `cargo-mcdc` to the layers of docs/design.md: a module imports only from those below it.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top down. Modules on one layer do not know each other.
const LAYERS: &[&[&str]] = &[
    &["main"],
    &["commands"],
    &["generate", "report"],
    &["measure", "settings"],
    &["instrument"],
    &["coverage"],
    &["solve"],
    &["logic"],
    &["cargo", "stored"],
    &["git", "interrupt"],
    &["exit", "platform", "threads", "wording"],
];

fn layer(module: &str) -> usize {
    let found = LAYERS.iter().position(|layer| layer.contains(&module));
    found.unwrap_or_else(|| panic!("`{module}` is on no layer"))
}

fn files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| files(&entry.unwrap().path())).collect(),
        Err(_) => vec![path.to_owned()],
    }
}

/// The first word after each `crate::`, or after each comma of a `crate::{…}`.
fn imports(text: &str) -> Vec<String> {
    let word = |rest: &str| -> String {
        rest.trim_start().chars().take_while(|c| c.is_alphanumeric() || *c == '_').collect()
    };
    let paths = text.split("crate::").skip(1);
    let words = paths.flat_map(|rest| match rest.strip_prefix('{') {
        Some(list) => list.split('}').next().unwrap().split(',').map(word).collect(),
        None => vec![word(rest)],
    });
    words.filter(|word| LAYERS.concat().contains(&word.as_str())).collect()
}

/// Each source file, with the top-level module that it is in and its text up to its tests.
fn sources() -> Vec<(PathBuf, String, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../cargo-mcdc/src");
    let describe = |path: PathBuf| {
        let relative = path.strip_prefix(&root).unwrap().to_owned();
        let top = Path::new(relative.iter().next().unwrap()).file_stem().unwrap();
        let module = top.to_str().unwrap().to_owned();
        let text = fs::read_to_string(&path).unwrap();
        (relative, module, text.split("#[cfg(test)]\nmod tests {").next().unwrap().to_owned())
    };
    files(&root).into_iter().filter(|path| !path.ends_with("tests.rs")).map(describe).collect()
}

#[test]
fn imports_run_one_way() {
    let mut wrong = Vec::new();
    for (path, module, text) in sources() {
        let upward = |import: &String| *import != module && layer(import) <= layer(&module);
        wrong
            .extend(imports(&text).into_iter().filter(upward).map(|import| (path.clone(), import)));
    }
    assert_eq!(wrong, []);
}

#[test]
fn logic_has_no_input_output_or_syntax() {
    for (path, _, text) in sources().into_iter().filter(|(_, module, _)| module == "logic") {
        assert!(imports(&text).iter().all(|import| import == "logic"), "{path:?}");
        for word in ["syn::", "std::fs", "std::io", "std::env", "std::process"] {
            assert!(!text.contains(word), "{path:?} uses {word}");
        }
    }
}

#[test]
fn an_import_is_seen_in_either_form() {
    assert_eq!(
        imports("use crate::{report, solve::Advice}; crate::exit::Exit"),
        ["report", "solve", "exit"]
    );
}
