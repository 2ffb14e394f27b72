//! Reads and edits the dependency file (`.d`), in which rustc tells cargo what it read.

use std::path::{Path, PathBuf};

const VARIABLE: &str = "# env-dep:";

/// The files that rustc read. Some are relative to its working directory.
pub fn files(text: &str) -> impl Iterator<Item = PathBuf> {
    let rules = text.lines().filter(|line| !line.starts_with('#'));
    rules.filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ").into()))
}

/// The files in the one rule of the list that cargo itself writes beside a program or a library.
pub fn prerequisites(text: &str) -> Vec<PathBuf> {
    let files = text.split_once(": ").map_or("", |(_, files)| files).replace("\\ ", "\0");
    files.split_whitespace().map(|file| file.replace('\0', " ").into()).collect()
}

/// The environment variables that the code read, each as `NAME` or `NAME=VALUE`.
pub fn variables(text: &str) -> impl Iterator<Item = String> {
    let unescaped = |line: &str| {
        let parts = line.split(r"\\").map(|it| it.replace(r"\n", "\n").replace(r"\r", "\r"));
        Vec::from_iter(parts).join(r"\")
    };
    text.lines().filter_map(|line| line.strip_prefix(VARIABLE)).map(unescaped)
}

/// Removes variables that only rustc has set. Cargo would see them as changed, and rebuild.
pub fn without_variables(text: &str, prefix: &str) -> String {
    let is_kept =
        |line: &&str| !line.strip_prefix(VARIABLE).is_some_and(|it| it.starts_with(prefix));
    text.split_inclusive('\n').filter(is_kept).collect()
}

pub fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ")
}

/// Adds a file to the first rule, which is the only one that cargo reads.
pub fn with_file(text: &str, file: &Path) -> String {
    let file = escaped(file);
    format!("{}\n{file}:\n", text.replacen(": ", &format!(": {file} "), 1))
}

pub fn with_variable(text: &str, name: &str, value: &str) -> String {
    format!("{text}\n{VARIABLE}{name}={value}\n")
}
