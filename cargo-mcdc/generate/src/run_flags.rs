//! The flags under which a test was generated. Its comment records them, since a test that adds
//! nothing under some flags may be needed under others.

use mcdc_coverage::Coverage;
use mcdc_logic::Criterion;
use mcdc_measure::cargo::CargoArguments;
use mcdc_run::MutantSet;
use std::collections::BTreeSet;

const LEAD: &str = "Generated with `";
/// These only add goals. A test that is needless with them is needless without them.
const STRICTER: [&str; 2] = ["--mutants", "--strict"];
/// It adds goals too, and implies `--mutants`.
const ALL_MUTANTS: &str = "--mutants=all";

#[derive(Debug, PartialEq, Eq)]
pub struct RunFlags(BTreeSet<String>);

impl RunFlags {
    pub fn of(coverage: &Coverage, mutants: MutantSet) -> Self {
        let arguments = coverage.provenance.first().map(|run| run.arguments.clone());
        let mut flags = CargoArguments(arguments.unwrap_or_default()).choice_of_tests();
        flags.extend(mutants.flag().map(String::from));
        flags.extend(coverage.is_strict().then(|| "--strict".into()));
        let criterion = Some(coverage.criterion).filter(|it| *it != Criterion::default());
        flags.extend(criterion.map(|it| format!("--criterion={it}")));
        Self(flags.iter().map(|flag| flag.replace(char::is_whitespace, ",")).collect())
    }

    /// The line for a test's comment. The default flags need none.
    pub fn note(&self) -> Option<String> {
        let flags = Vec::from_iter(self.0.iter().map(String::as_str)).join(" ");
        (!flags.is_empty()).then(|| format!("{LEAD}{flags}`."))
    }

    pub fn is_note(line: &str) -> bool {
        line.contains(LEAD)
    }

    /// Whether a run with these flags shows what the test `code` adds under its own.
    pub fn can_judge(&self, code: &str) -> bool {
        let noted = code.split_once(LEAD).and_then(|(_, rest)| rest.split_once('`'));
        let own = match noted {
            Some((flags, _)) => flags.split_whitespace().map(String::from).collect(),
            // The releases that wrote line numbers noted no flags.
            None if has_line_number(code) => &self.0 | &STRICTER.map(String::from).into(),
            None => BTreeSet::new(),
        };
        let is_implied = |it: &String| it == STRICTER[0] && self.0.contains(ALL_MUTANTS);
        own.difference(&self.0).all(is_implied)
            && self.0.difference(&own).all(|it| it == ALL_MUTANTS || STRICTER.contains(&&**it))
    }
}

fn has_line_number(code: &str) -> bool {
    code.split(".rs:").skip(1).any(|rest| rest.starts_with(|it: char| it.is_ascii_digit()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_run_with_the_same_or_stricter_flags_judges_a_test() {
        let flags = |all: &str| RunFlags(all.split_whitespace().map(String::from).collect());
        for (made, run, expected) in [
            ("", "", true),
            ("", "--mutants --strict", true),
            ("--mutants", "--strict", false),
            ("--mutants", "--mutants=all", true),
            ("--mutants=all", "--mutants", false),
            ("--lib", "", false),
            ("", "--all-features", false),
            ("--lib --strict", "--strict --lib", true),
        ] {
            let code = format!("/// {}\nfn t() {{}}", flags(made).note().unwrap_or_default());
            assert_eq!(flags(run).can_judge(&code), expected, "{made:?} under {run:?}");
        }
        let earlier = "/// Enters `f` (src/lib.rs:7).";
        assert!(!flags("--strict").can_judge(earlier));
        assert!(flags("--strict --mutants --lib").can_judge(earlier));
    }
}
