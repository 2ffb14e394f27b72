//! Finds values that belong to this user, machine or checkout, and keeps them out of all output.

use mcdc_measure::cargo::{Workspace, config::Config};
use mcdc_source::tokens::literals;
use mcdc_system::git;
use proc_macro2::TokenStream;
use std::collections::BTreeMap;
use std::process::Command;
use std::{env, fs};

/// Shorter values, such as `true` and `xterm`, turn up in results by chance.
const MIN_LENGTH: usize = 8;
/// The lower limit for a path, and for a value that rustc is known to have compiled in.
const MIN_KNOWN_LENGTH: usize = 3;
/// In bytes. A longer file is taken for generated data, and not for a secret.
const MAX_SECRET_FILE: u64 = 16 << 10;

pub struct HostValues {
    /// Each variable's name and value, the longest value first.
    values: Vec<(String, String)>,
    /// The variables that the project's configuration gives every test, wherever it runs.
    project_variables: Vec<String>,
}

impl HostValues {
    /// `command` starts the tests, `compiled_in` are the variables that rustc read, and `inputs` the
    /// files that the build read. What the `texts` hold already is no secret.
    pub fn new<'a>(
        workspace: &Workspace,
        command: &Command,
        compiled_in: &BTreeMap<String, String>,
        inputs: impl Iterator<Item = &'a String>,
        texts: &[&String],
    ) -> Self {
        let config = Config::load(&[]);
        let variables = command.get_envs().filter_map(|(name, value)| {
            Some((name.to_string_lossy().into_owned(), value?.to_string_lossy().into_owned()))
        });
        let of_runner = command.get_args().filter_map(|word| word.to_str()?.split_once('='));
        let (project_variables, others): (BTreeMap<_, _>, BTreeMap<_, _>) = variables
            .chain(of_runner.map(|(name, value)| (name.into(), value.into())))
            .partition(|(name, value)| config.project_sets(name, value));
        let paths = [
            ("HOME", env::home_dir()),
            ("CARGO_WORKSPACE_DIR", Some(workspace.root().into())),
            ("CARGO_TARGET_DIR", Some(workspace.metadata.target_directory.clone().into())),
        ];
        let paths =
            paths.into_iter().filter_map(|(name, it)| Some((name.into(), it?.to_str()?.into())));
        let known = compiled_in
            .clone()
            .into_iter()
            .filter(|(name, _)| !project_variables.contains_key(name));
        let known = known.chain(paths).chain(kept_out_of_git(workspace, inputs));
        let known = known.filter(|(_, value)| value.len() >= MIN_KNOWN_LENGTH);
        // A package's name, authors and version reach a result only if they are compiled in, or read.
        let others = others.into_iter().filter(|(name, value)| {
            value.len() >= MIN_LENGTH
                && !name.starts_with("CARGO_PKG_")
                && name != "CARGO_CRATE_NAME"
        });
        // The version may stand in a link of the documentation, and will change all the same.
        let is_new = |(name, value): &(String, String)| {
            name == "CARGO_PKG_VERSION" || !texts.iter().any(|text| text.contains(value))
        };
        let mut values = Vec::from_iter(known.chain(others).filter(is_new));
        values.sort_by_key(|(_, value)| std::cmp::Reverse(value.len()));
        Self { values, project_variables: project_variables.into_keys().collect() }
    }

    /// Whether a test may depend on the variable. Backtraces count, since each test is run with
    /// them both on and off.
    pub fn is_reproducible(&self, name: &str) -> bool {
        ["RUST_BACKTRACE", "RUST_LIB_BACKTRACE"].contains(&name)
            || self.project_variables.iter().any(|it| it == name)
    }

    /// The name of a variable whose value stands in a literal of `code`.
    pub fn held_by(&self, code: TokenStream) -> Option<&str> {
        literals(code).find_map(|literal| {
            let text = literal.to_string();
            let is_held = |value: &str| spellings(value).iter().any(|it| text.contains(it));
            self.values.iter().find(|(_, value)| is_held(value)).map(|(name, _)| &**name)
        })
    }

    /// Replaces each value in `text` with the name of its variable.
    pub fn hide(&self, text: &str) -> String {
        let all =
            self.values.iter().flat_map(|(name, value)| spellings(value).map(|it| (name, it)));
        all.fold(text.into(), |text, (name, value)| text.replace(&value, &format!("${name}")))
    }
}

/// The possible secrets in the `inputs` that git ignores, such as `.env`: each line, and its value.
fn kept_out_of_git<'a>(
    workspace: &Workspace,
    inputs: impl Iterator<Item = &'a String>,
) -> Vec<(String, String)> {
    let (root, mut values) = (workspace.root(), Vec::new());
    let is_data =
        |file: &&String| ![".rs", "Cargo.toml", "Cargo.lock"].iter().any(|it| file.ends_with(it));
    let is_ignored = |file: &str| git::line(root, &["check-ignore", "--", file]).is_ok();
    let is_short =
        |file: &&String| fs::metadata(root.join(file)).is_ok_and(|it| it.len() <= MAX_SECRET_FILE);
    for file in inputs.filter(is_data).filter(is_short).filter(|it| is_ignored(it)) {
        for line in fs::read_to_string(root.join(file)).unwrap_or_default().lines() {
            let value = line.split_once('=').map(|it| it.1.trim_matches([' ', '"', '\'']));
            let all = value.into_iter().chain([line.trim()]).filter(|it| it.len() >= MIN_LENGTH);
            values.extend(all.map(|it| (file.clone(), it.into())));
        }
    }
    values
}

/// `value` as it is, as a string literal has it, and as a literal of its `Debug` text has it.
fn spellings(value: &str) -> [String; 3] {
    let quoted = |text: &str| {
        let literal = format!("{text:?}");
        literal[1..literal.len() - 1].to_owned()
    };
    [value.into(), quoted(value), quoted(&quoted(value))]
}

#[cfg(test)]
mod tests {
    use super::*;
    use quote::quote;

    #[test]
    fn a_value_is_found_and_hidden_however_it_is_quoted() {
        let host = HostValues {
            values: vec![("KEY".into(), r"a\b".into())],
            project_variables: Vec::new(),
        };
        assert_eq!(host.held_by(quote!(f(g("Some(\"a\\\\b\")")))), Some("KEY"));
        assert_eq!(host.held_by(quote!(f("ab"))), None);
        assert_eq!(host.hide(r#"a\b is not "a\\b""#), r#"$KEY is not "$KEY""#);
    }
}
