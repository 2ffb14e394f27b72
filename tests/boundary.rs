//! `source` is the one crate that reads Rust. The others ask it, or take syn's tree from it.

use mcdc_source::outline::Tokens;
use std::fs;
use std::path::{Path, PathBuf};

/// What it takes to cut a file into tokens, or to tell one token from another.
const READING: [&str; 4] = ["TokenTree", "TokenBuffer", "LexError", "parse_file"];

/// The files that may do so, each with the reason.
const EXCEPTIONS: [(&str, &str); 10] = [
    ("cargo-mcdc/source/", "it is the reader"),
    ("cargo-mcdc/decisions/src/audit.rs", "it checks the reader, so it shares no code with it"),
    ("cargo-mcdc/decisions/src/macros/definition.rs", "it is a part of the macro matcher"),
    ("cargo-mcdc/decisions/src/macros/matcher.rs", "it is a part of the macro matcher"),
    ("cargo-mcdc/decisions/src/macros/transcriber.rs", "it is a part of the macro matcher"),
    ("cargo-mcdc/generate/src/api/template.rs", "it fills the holes in the generator's own code"),
    ("cargo-mcdc/generate/src/emit/mod.rs", "it rewrites tests that the generator made"),
    ("cargo-mcdc/generate/src/emit/destructure.rs", "it rewrites tests that the generator made"),
    ("cargo-mcdc/generate/src/emit/table.rs", "it rewrites tests that the generator made"),
    ("mcdc-macros/src/tokens.rs", "it runs in the user's build, and passes rustc's tokens on"),
];

fn add_sources(directory: &Path, found: &mut Vec<PathBuf>) {
    for path in fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path()) {
        if path.is_dir() && !path.ends_with("tests") {
            add_sources(&path, found);
        } else if path.extension().is_some_and(|it| it == "rs") && !path.ends_with("tests.rs") {
            found.push(path);
        }
    }
}

fn reads_rust(text: &str) -> bool {
    let product = text.split("#[cfg(test)]\nmod tests {").next().unwrap();
    Tokens::new(product).has_any(&READING)
}

#[test]
fn only_source_reads_rust() {
    let (root, mut files) = (crate::project::repository(), Vec::new());
    for directory in ["cargo-mcdc", "mcdc-macros", "mcdc-runtime"] {
        add_sources(&root.join(directory), &mut files);
    }
    files.retain(|file| reads_rust(&fs::read_to_string(file).unwrap()));
    for (exception, reason) in EXCEPTIONS {
        let before = files.len();
        files.retain(|file| !file.starts_with(root.join(exception)));
        assert!(files.len() < before, "{exception} needs its exception no more: {reason}");
    }
    assert!(files.is_empty(), "these must ask `source` instead of reading Rust: {files:#?}");
}
