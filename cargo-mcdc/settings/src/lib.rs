//! Reads and checks the settings file, `mcdc.toml`, at the root of the workspace. docs/settings.md
//! describes each setting.

mod generate;
mod requirements;

pub use generate::{GenerateSettings, TestPlace};
pub use requirements::Requirements;

use anyhow::{Context, Result};
use mcdc_coverage::{
    ExcludedFiles, Exemptions, JustifyRules, Level, PathThresholds, ThresholdPolicy, Thresholds,
};
use mcdc_logic::Criterion;
use mcdc_run::{MutantSet, Transports, VerdictWords};
use mcdc_system::exit::Exit;
use serde::Deserialize;
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{fs, io};

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Settings {
    pub criterion: Criterion,
    pub fail_under: Thresholds,
    /// Relative to the workspace root.
    pub baseline: Option<PathBuf>,
    pub only_marked: bool,
    pub strict: bool,
    /// Also true when some threshold is on statements.
    pub statements: bool,
    /// At least those of conditions when some threshold is on mutants.
    #[serde(deserialize_with = "MutantSet::of_setting")]
    pub mutants: MutantSet,
    /// Also true when there is a list of requirements.
    pub per_test: bool,
    pub cross_check: bool,
    /// Whether a cargo that a test starts builds with probes. `None` means that it does.
    pub nested_builds: Option<bool>,
    pub transport: Transports,
    pub log: VerdictWords,
    pub path: Vec<PathThresholds>,
    pub exclude: Vec<ExcludedFiles>,
    pub justify: JustifyRules,
    pub requirements: Requirements,
    pub macros: MacroSettings,
    pub generate: GenerateSettings,
}

/// The `[macros]` table: macros whose arguments are measured as plain code, and macros to ignore.
/// Names have no `!`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct MacroSettings {
    pub enter: Vec<String>,
    pub ignore: Vec<String>,
}

impl Settings {
    /// The defaults, if the workspace has no settings file.
    pub fn load(root: &Path) -> Result<Self> {
        let path = root.join("mcdc.toml");
        let failure = |verb| Exit::BadInput.because(format!("cannot {verb} `{}`", path.display()));
        match fs::read_to_string(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Self::default()),
            text => Self::parse(&text.context(failure("read"))?).context(failure("use")),
        }
    }

    /// A summary of the settings that choose which code is measured. A saved run stores it, since
    /// the run would not otherwise show that code was left out.
    pub fn choice_of_code(&self) -> String {
        let MacroSettings { enter, ignore } = &self.macros;
        let [enter, ignore] = [enter, ignore].map(|names| {
            Vec::from_iter(names.iter().map(String::as_str).collect::<BTreeSet<_>>()).join(",")
        });
        format!("only-marked={} enter={enter} ignore={ignore}", self.only_marked)
    }

    pub fn policy(&self) -> ThresholdPolicy {
        ThresholdPolicy { general: self.fail_under.clone(), by_path: self.path.clone() }
    }

    pub fn excuses(&self) -> Exemptions {
        Exemptions { excluded: self.exclude.clone(), rules: self.justify.clone() }
    }

    fn parse(text: &str) -> Result<Self, toml::de::Error> {
        let mut settings: Self = toml::from_str(text)?;
        settings.statements |= settings.policy().has_threshold(Level::Statement);
        if settings.policy().has_threshold(Level::Mutants) {
            settings.mutants = settings.mutants.max(MutantSet::Conditions);
        }
        settings.per_test |= settings.requirements.file.is_some();
        for name in settings.macros.enter.iter_mut().chain(&mut settings.macros.ignore) {
            name.truncate(name.trim_end_matches('!').len());
        }
        Ok(settings)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_threshold_on_statements_measures_them() {
        let text = "[[path]]\nfiles = ['src']\nfail-under = { statement = 90 }";
        assert!(Settings::parse(text).unwrap().statements);
        assert!(!Settings::parse("fail-under = 90").unwrap().statements);
    }

    #[test]
    fn the_manual_shows_the_defaults_and_only_valid_settings() {
        let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/settings.md");
        let manual = fs::read_to_string(manual).unwrap();
        let blocks = manual.split("```").filter_map(|block| block.strip_prefix("toml"));
        let examples: Vec<_> = blocks.map(|block| Settings::parse(block).unwrap()).collect();
        let defaults = Settings::parse("fail-under = 100\nnested-builds = true").unwrap();
        assert_eq!(format!("{:?}", examples[0]), format!("{defaults:?}"));
    }

    #[test]
    fn a_file_from_windows_reads_the_same() {
        let settings = Settings::parse("\u{feff}per-test = true\r\nfail-under = 87.5").unwrap();
        assert!(settings.per_test);
        assert_eq!(settings.fail_under.get(Level::Mcdc), "87.5".parse().ok());
    }

    #[test]
    fn each_mistake_is_named() {
        for (text, problem) in [
            ("fail-undr = 60", "unknown field `fail-undr`"),
            ("fail-under = 101", "from 0 to 100"),
            ("fail-under = nan", "from 0 to 100"),
            ("fail-under = { branch = 1 }", "unknown variant `branch`"),
            ("criterion = 'strict'", "unknown variant `strict`"),
            ("exclude = ['src/ffi.rs']", "a table with `files` and `reason`"),
            ("[[exclude]]\nfiles = ['a']\nreason = ' '", "needs a reason"),
            ("[[exclude]]\nfiles = ['a[']\nreason = 'x'", "unclosed character class"),
            ("[[path]]\nfiles = []\nfail-under = 1", "at least one"),
            ("transport = 'uart'", "\"console\" or \"function\""),
            ("[requirements]\ntags = 'doors'", "\"tracey\""),
            ("[requirements.tags]\nimplements = 'a'\nverifies = '(b)'", "needs a group"),
            ("[log]\npassed = 'OK|'", "matches an empty line"),
            ("[log]\nfailed = '('", "no regular expression"),
            ("[macros]\nskip = []", "unknown field `skip`"),
        ] {
            let error = Settings::parse(text).unwrap_err().to_string();
            assert!(error.contains(problem), "{text}: {error}");
        }
    }
}
