//! The `[generate]` table of `mcdc.toml`, which steers `cargo mcdc generate`.

use globset::{Glob, GlobSet, GlobSetBuilder};
use serde::Deserialize;
use std::num::NonZero;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct GenerateSettings {
    /// The time to search for, in seconds.
    pub budget: NonZero<u32>,
    pub seed: u64,
    /// If any are given, each test is of one of these functions.
    pub entry_points: Patterns,
    /// Functions that a test never calls itself, not even to make an argument.
    pub skip: Patterns,
    /// Whether tests may use private items.
    pub private: bool,
    pub place: TestPlace,
}

/// Where the tests of a module go, unless it has generated tests already.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestPlace {
    /// At the end of the module.
    Inline,
    /// In a file of their own.
    File,
}

impl Default for GenerateSettings {
    fn default() -> Self {
        Self {
            budget: const { NonZero::new(60).unwrap() },
            seed: 0,
            entry_points: Patterns::default(),
            skip: Patterns::default(),
            private: true,
            place: TestPlace::Inline,
        }
    }
}

impl GenerateSettings {
    /// Whether a test may end with a call of the function `path`.
    pub fn admits(&self, path: &str) -> bool {
        !self.skip.matches(path)
            && (self.entry_points.texts.is_empty() || self.entry_points.matches(path))
    }
}

/// Paths of functions, in which `*` stands for any text.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Vec<String>")]
pub struct Patterns {
    texts: Vec<String>,
    set: GlobSet,
}

impl TryFrom<Vec<String>> for Patterns {
    type Error = globset::Error;

    fn try_from(texts: Vec<String>) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for text in &texts {
            set.add(Glob::new(text)?);
        }
        Ok(Self { set: set.build()?, texts })
    }
}

impl Patterns {
    pub fn texts(&self) -> &[String] {
        &self.texts
    }

    pub fn matches(&self, path: &str) -> bool {
        self.matching(path).next().is_some()
    }

    /// The patterns that match `path` whole, or from any of its segments on.
    pub fn matching(&self, path: &str) -> impl Iterator<Item = &String> {
        let starts = [0].into_iter().chain(path.match_indices("::").map(|(at, _)| at + 2));
        starts
            .flat_map(move |start| self.set.matches(&path[start..]))
            .map(|index| &self.texts[index])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_pattern_may_leave_out_the_start_of_a_path_but_not_of_a_name() {
        let patterns = Patterns::try_from(vec!["Valve::*".into(), "engage".into()]).unwrap();
        assert!(patterns.matches("car::brake::Valve::open") && patterns.matches("car::engage"));
        assert!(!patterns.matches("car::disengage") && !patterns.matches("car::engage::inner"));
    }
}
