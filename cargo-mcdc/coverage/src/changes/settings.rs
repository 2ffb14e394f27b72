//! Compares `mcdc.toml` with its earlier version, since stricter settings can turn old code into
//! gaps.

use crate::{
    ExcludedFiles, FileCoverage, JustifyRules, Level, PathThresholds, ThresholdPolicy, Thresholds,
};
use mcdc_logic::Criterion;
use serde::Deserialize;

pub const SETTINGS_FILE: &str = "mcdc.toml";

/// The keys that bear on what is a gap.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct GateSettings {
    pub only_marked: bool,
    pub exclude: Vec<ExcludedFiles>,
    pub justify: JustifyRules,
    criterion: Criterion,
    strict: bool,
    fail_under: Thresholds,
    path: Vec<PathThresholds>,
    macros: Macros,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Macros {
    enter: Vec<String>,
    ignore: Vec<String>,
}

pub struct SettingsChange {
    pub then: GateSettings,
    now: GateSettings,
    pub is_edited: bool,
}

impl SettingsChange {
    pub fn new(then: Option<&String>, now: Option<&String>) -> Self {
        // With settings that cannot be read, no gate ran and nothing was excused.
        let read = |text: Option<&String>| text.and_then(|text| toml::from_str(text).ok());
        Self {
            then: read(then).unwrap_or_default(),
            now: read(now).unwrap_or_default(),
            is_edited: then != now,
        }
    }

    /// Whether the arguments of this macro were left out, or were taken in another way.
    pub fn changes_macro(&self, name: &str) -> bool {
        let has = |paths: &[String]| {
            paths.iter().any(|path| path.trim_end_matches('!').rsplit("::").next() == Some(name))
        };
        let (then, now) = (&self.then.macros, &self.now.macros);
        has(&then.ignore) || has(&then.enter) != has(&now.enter)
    }

    /// The levels at which old code in this file may now fail the gate.
    pub fn raised_for(&self, file: FileCoverage) -> Vec<Level> {
        let (then, now) = (&self.then, &self.now);
        let threshold = |settings: &GateSettings, level| {
            let (general, by_path) = (settings.fail_under.clone(), settings.path.clone());
            ThresholdPolicy { general, by_path }.demand(file.name, level).map(|it| it.threshold)
        };
        // Each pair under another criterion is also one under masking.
        let needs_other_pairs =
            then.criterion != now.criterion && now.criterion != Criterion::Masking;
        // Which gaps that rule justified is known only to the solver.
        let has_lost_proofs = then.justify.infeasible.is_some() && now.justify.infeasible.is_none();
        let is_raised = |&level: &Level| {
            (now.strict && !then.strict)
                || has_lost_proofs
                || (needs_other_pairs && matches!(level, Level::Mcdc | Level::Traced))
                || threshold(now, level) > threshold(then, level)
        };
        Level::ALL.into_iter().filter(|level| self.is_edited && is_raised(level)).collect()
    }
}
