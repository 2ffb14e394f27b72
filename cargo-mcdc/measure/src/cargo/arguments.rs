//! The arguments that are passed on to cargo, as far as we need to understand them.

use super::config::Config;
use super::flags::flag_values;
use super::libtest;
use super::workspace::Workspace;
use anyhow::{Context, Result};
use mcdc_system::exit::Exit;
use std::path::PathBuf;

/// The flags of `cargo test` and of nextest whose value may be the next argument. A letter is a
/// short flag.
const WITH_A_VALUE: &str = "--bench --bin --color --config --example --exclude --features --jobs \
    --manifest-path --package --profile --target --test F Z j m p \
    --build-jobs --cargo-metadata --cargo-profile --config-file --debugger --failure-output \
    --filter-expr --filterset --final-status-level --flaky-result --max-fail \
    --max-progress-running --message-format --message-format-version --no-tests --partition \
    --platform-filter --rerun --retries --run-ignored --show-progress --status-level \
    --stress-count --stress-duration --success-output --test-threads --tool-config-file --tracer \
    --user-config-file E P R";

/// Prefixes of the flags that skip some tests of the chosen targets.
const FILTERS: [&str; 7] =
    ["--filter-expr", "--filterset", "--no-run", "--partition", "--rerun", "-E", "-R"];

#[derive(Clone, Debug, Default)]
pub struct CargoArguments(pub Vec<String>);

impl CargoArguments {
    /// Splits at the first `--`: cargo's own arguments, and the `--` with those for the test binaries.
    pub fn split(&self) -> (&[String], &[String]) {
        self.0.split_at(self.0.iter().position(|argument| argument == "--").unwrap_or(self.0.len()))
    }

    /// What `cargo test` gives each test binary: its own filter, and all after the `--`.
    pub fn for_libtest(&self) -> Vec<String> {
        let filters = self.grouped().filter(|group| !group[0].starts_with('-'));
        filters.flatten().chain(self.split().1.iter().skip(1)).cloned().collect()
    }

    /// Cargo's own arguments, each flag together with its value.
    pub(super) fn grouped(&self) -> impl Iterator<Item = &[String]> {
        let mut rest = self.split().0;
        std::iter::from_fn(move || {
            let word = rest.first()?;
            // `-q`, `-r` and `-v` take no value, so they can lead a cluster such as `-qp`.
            let short = word.strip_prefix('-').map(|it| it.trim_start_matches(['q', 'r', 'v']));
            let takes_next = WITH_A_VALUE
                .split(' ')
                .any(|flag| if flag.len() == 1 { Some(flag) == short } else { flag == word });
            rest.split_off(..rest.len().min(1 + usize::from(takes_next)))
        })
    }

    /// The arguments that run every test of the same targets.
    pub fn without_filters(&self) -> Self {
        let is_kept = |group: &&[String]| {
            group[0].starts_with('-') && !FILTERS.iter().any(|it| group[0].starts_with(it))
        };
        let (dashes, for_tests) = self.split().1.split_at(self.split().1.len().min(1));
        let for_tests = dashes.iter().chain(libtest::without_filters(for_tests));
        Self(self.grouped().filter(is_kept).flatten().chain(for_tests).cloned().collect())
    }

    /// Whether a name or a partition leaves out some tests.
    pub fn are_filtered(&self) -> bool {
        self.without_filters().0 != self.0
    }

    pub fn has(&self, flag: &str) -> bool {
        self.split().0.iter().any(|argument| argument.split('=').next() == Some(flag))
    }

    /// The targets that `--target` names, or else `config`. With none, cargo builds for the host.
    pub fn targets(&self, config: &Config) -> Vec<String> {
        let named = self.values("--target");
        if named.is_empty() { config.targets() } else { named }
    }

    pub fn is_release(&self) -> bool {
        let is_short = |word: &String| {
            word.strip_prefix('-')
                .is_some_and(|it| it.trim_start_matches(['q', 'v']).starts_with('r'))
        };
        self.has("--release") || self.split().0.iter().any(is_short)
    }

    /// Whether the tests are only built, or only listed.
    pub fn is_build_or_list_only(&self) -> bool {
        self.has("--no-run") || self.split().1.iter().any(|argument| argument == "--list")
    }

    /// Every value of a long flag, however the flag is spelled.
    pub fn values(&self, flag: &str) -> Vec<String> {
        let long = |argument: &String| long_form(argument).unwrap_or_else(|| argument.clone());
        let arguments: Vec<String> = self.split().0.iter().map(long).collect();
        flag_values(&arguments, flag).map(String::from).collect()
    }

    /// The arguments that choose the packages, their features and the target.
    pub fn choice_of_packages(&self) -> Vec<String> {
        let switches = ["--workspace", "--all-features", "--no-default-features", "--offline"];
        let mut kept =
            Vec::from_iter(switches.into_iter().filter(|it| self.has(it)).map(String::from));
        kept.extend(self.has("--all").then(|| "--workspace".into()));
        kept.extend(self.has("--frozen").then(|| "--offline".into()));
        kept.extend(self.with_values(&["--package", "--exclude", "--features", "--target"]));
        kept
    }

    /// The arguments that choose which tests there are: packages, features and kinds of target.
    pub fn choice_of_tests(&self) -> Vec<String> {
        let mut kept = self.choice_of_packages();
        kept.retain(|it| it != "--offline" && !it.starts_with("--target="));
        let kinds = ["--lib", "--bins", "--tests", "--all-targets"].into_iter();
        kept.extend(kinds.filter(|it| self.has(it)).map(String::from));
        kept.extend(self.with_values(&["--bin", "--test"]));
        kept
    }

    /// Whether they choose the library's unit tests, and no integration test.
    pub fn is_lib_only(&self) -> bool {
        self.has("--lib")
            && !["--tests", "--all-targets"].iter().any(|it| self.has(it))
            && self.values("--test").is_empty()
    }

    /// The arguments with which `cargo check` compiles the same code, without its tests.
    pub fn for_cargo_check(&self, is_nextest: bool) -> Self {
        let mut kept = self.choice_of_packages();
        kept.extend(self.with_values(&["--config", "--manifest-path"]));
        kept.extend(self.values("-Z").iter().map(|option| format!("-Z{option}")));
        kept.extend(self.has("--ignore-rust-version").then(|| "--ignore-rust-version".into()));
        let profile = self.values(if is_nextest { "--cargo-profile" } else { "--profile" }).pop();
        // With the profile `test` or `bench`, `cargo check` would check the tests.
        kept.extend(match profile.as_deref() {
            None | Some("test") => self.is_release().then(|| "--release".into()),
            Some("bench") => Some("--release".into()),
            Some(custom) => Some(format!("--profile={custom}")),
        });
        Self(kept)
    }

    fn with_values(&self, flags: &[&str]) -> Vec<String> {
        let each = |flag| self.values(flag).into_iter().map(move |value| format!("{flag}={value}"));
        flags.iter().copied().flat_map(each).collect()
    }

    pub fn config(&self) -> Config {
        Config::load(&self.values("--config"))
    }

    /// Removes a long flag, and returns its value.
    pub fn take(&mut self, flag: &str) -> Option<String> {
        let index =
            self.split().0.iter().position(|argument| argument.split('=').next() == Some(flag))?;
        match self.0.remove(index).split_once('=') {
            Some((_, value)) => Some(value.to_owned()),
            None => (index < self.0.len()).then(|| self.0.remove(index)),
        }
    }

    /// Finds the workspace, and marks our build directory as this workspace's. `--target-dir` is removed from the
    /// arguments, since we build in a directory below it.
    pub fn workspace(&mut self) -> Result<Workspace> {
        let manifest = self.values("--manifest-path").pop().map(PathBuf::from);
        let mut config = self.values("--config");
        if let Some(directory) = self.take("--target-dir") {
            let directory = std::path::absolute(directory)
                .context(Exit::BadInput.because("bad `--target-dir`"))?;
            config.push(super::config::path_setting("build.target-dir", &directory));
        }
        let workspace = Workspace::configured(manifest.as_deref(), &config)?;
        let directory = workspace.directory();
        directory
            .claim()
            .with_context(|| format!("cannot write in `{}`", directory.path().display()))?;
        Ok(workspace)
    }
}

/// Rewrites `-qpNAME` as `--package=NAME`. Only flags without a value can precede the `p`.
fn long_form(argument: &str) -> Option<String> {
    let mut letters = argument.strip_prefix('-')?.trim_start_matches(['q', 'r', 'v']).chars();
    let long = match letters.next()? {
        'F' => "--features",
        'm' => "--manifest-path",
        'p' => "--package",
        _ => return None,
    };
    Some(match letters.as_str() {
        "" => long.to_owned(),
        value => format!("{long}={}", value.strip_prefix('=').unwrap_or(value)),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_filter_is_told_from_the_value_of_a_flag() {
        let line = "-qp a --test b parse --features=c --release -- --skip d";
        let arguments = CargoArguments(line.split(' ').map(String::from).collect());
        assert_eq!(arguments.for_libtest(), ["parse", "--skip", "d"]);
    }

    #[test]
    fn a_choice_of_targets_is_no_filter() {
        let of = |line: &str| CargoArguments(line.split(' ').map(String::from).collect());
        let whole = "--lib -p a --retries 2 -P ci -- --include-ignored --test-threads 1";
        assert!(!of(whole).are_filtered());
        let filtered =
            whole.replace("-P ci --", "p -Eall() -P ci --partition hash:1/2 -- b --skip c");
        assert_eq!(of(&filtered).without_filters().0, of(whole).0);
    }

    #[test]
    fn an_integration_test_beside_the_library_is_seen() {
        let of = |line: &str| CargoArguments(line.split(' ').map(String::from).collect());
        let lines = ["--lib --bins", "--bins", "--lib --tests", "--lib --test a"];
        assert_eq!(lines.map(|line| of(line).is_lib_only()), [true, false, false, false]);
    }

    #[test]
    fn a_package_is_seen_in_every_spelling() {
        let line = "-p a -pb -p=c -qp d -vvrpe --package f --package=g -Fp -Zpanic -j2 p -- -p x";
        let arguments = CargoArguments(line.split(' ').map(String::from).collect());
        assert_eq!(arguments.values("--package"), ["a", "b", "c", "d", "e", "f", "g"]);
    }
}
