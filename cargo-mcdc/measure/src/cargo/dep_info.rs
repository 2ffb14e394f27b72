//! The dependency file, in which rustc tells cargo what it read.

use std::path::{Path, PathBuf};

/// As rustc spelled them, so some are relative to its working directory.
pub fn files(text: &str) -> impl Iterator<Item = PathBuf> {
    let rules = text.lines().filter(|line| !line.starts_with('#'));
    rules.filter_map(|line| Some(line.strip_suffix(':')?.replace("\\ ", " ").into()))
}

/// Each as `NAME` or `NAME=VALUE`.
pub fn variables(text: &str) -> impl Iterator<Item = &str> {
    text.lines().filter_map(|line| line.strip_prefix("# env-dep:"))
}

pub fn escaped(path: &Path) -> String {
    path.to_string_lossy().replace(' ', "\\ ")
}

/// Cargo reads the first rule alone.
pub fn with_file(text: &str, file: &Path) -> String {
    let file = escaped(file);
    format!("{}\n{file}:\n", text.replacen(": ", &format!(": {file} "), 1))
}

pub fn with_variable(text: &str, name: &str, value: &str) -> String {
    format!("{text}\n# env-dep:{name}={value}\n")
}
