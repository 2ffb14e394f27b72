//! libtest, the harness of `#[test]`: its arguments, its list of tests, and the lines that it prints.

use super::flags::flag_values;
use anyhow::{Result, ensure};
use mcdc_run::{Outcome, redaction::HIDDEN};
use serde::Deserialize;
use std::process::{Command, Stdio};

/// How the summary starts in the formats `pretty` and `terse`.
pub const SUMMARY: &str = "test result: ";
/// What separates a test's name from its verdict.
const DOTS: &str = " ... ";

/// The flags whose value may be the next argument.
const TAKE_A_VALUE: [&str; 7] =
    ["--color", "--format", "--logfile", "--shuffle-seed", "--skip", "--test-threads", "-Z"];

/// The counts that one test binary prints at its end.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
pub struct SuiteSummary {
    pub passed: usize,
    pub failed: usize,
    pub ignored: usize,
}

impl SuiteSummary {
    /// Parses a summary line in any of libtest's formats.
    pub fn of(line: &str) -> Option<Self> {
        Self::of_text(line).or_else(|| Self::of_json(line)).or_else(|| Self::of_junit(line))
    }

    pub fn total(&self) -> usize {
        self.passed + self.failed + self.ignored
    }

    /// Whether the counts match these outcomes.
    pub fn agrees_with<'a>(&self, outcomes: impl Iterator<Item = &'a Outcome> + Clone) -> bool {
        let having = |wanted| outcomes.clone().filter(|outcome| **outcome == wanted).count();
        [Outcome::Passed, Outcome::Failed, Outcome::Ignored].map(having)
            == [self.passed, self.failed, self.ignored]
    }

    fn of_text(line: &str) -> Option<Self> {
        let counts = line.strip_prefix(SUMMARY)?;
        let count = |word: &str| counts.split_once(word)?.0.rsplit(' ').next()?.parse().ok();
        Some(Self {
            passed: count(" passed;")?,
            failed: count(" failed;")?,
            ignored: count(" ignored;")?,
        })
    }

    fn of_json(line: &str) -> Option<Self> {
        serde_json::from_str(&line[line.find(r#"{ "type": "suite""#)?..]).ok()
    }

    fn of_junit(line: &str) -> Option<Self> {
        let suite = line.split_once("<testsuites><testsuite ")?.1;
        let count = |name: &str| -> Option<usize> {
            suite.split_once(&format!(" {name}=\""))?.1.split('"').next()?.parse().ok()
        };
        let (failed, ignored) = (count("failures")?, count("skipped")?);
        Some(Self {
            passed: count("tests")?.checked_sub(failed)?.checked_sub(ignored)?,
            failed,
            ignored,
        })
    }
}

/// A line such as `test NAME ... ok`.
pub struct TestLine<'a> {
    pub name: &'a str,
    /// `None` if something else follows the dots, as a test's own output does under `--nocapture`.
    pub outcome: Option<Outcome>,
}

impl<'a> TestLine<'a> {
    /// Other output, or a time stamp, may come before the word `test`.
    pub fn of(line: &'a str) -> Option<Self> {
        let (head, verdict) = line.split_once(DOTS).or(line.strip_suffix(" ...").zip(Some("")))?;
        let (head, modes) = (head.trim_end(), [" - should panic", " - compile fail", " - compile"]);
        let head = modes.iter().find_map(|mode| head.strip_suffix(mode)).unwrap_or(head);
        let name = head.strip_prefix("test ").or_else(|| Some(head.rsplit_once("test ")?.1))?;
        let outcome = match verdict {
            "ok" => Some(Outcome::Passed),
            "FAILED" => Some(Outcome::Failed),
            _ if verdict == "ignored" || verdict.starts_with("ignored, ") => Some(Outcome::Ignored),
            _ => None,
        };
        Some(Self { name, outcome })
    }
}

/// The test that the end of a device's `line` shows to have passed or failed. A name with spaces is
/// refused, since firmware prints sentences such as `self test of the ADC ... ok`.
pub fn device_result(line: &str) -> Option<(&str, Outcome)> {
    // A reset may have cut short an earlier test's line.
    let start = line.rmatch_indices(DOTS).nth(1).map_or(0, |(at, _)| at + DOTS.len());
    let TestLine { name, outcome } = TestLine::of(&line[start..])?;
    let name = name.rsplit("test ").next().filter(|name| !name.contains(' '));
    name.zip(outcome.filter(|outcome| *outcome != Outcome::Ignored))
}

/// The arguments, each flag together with its value.
fn grouped(mut arguments: &[String]) -> impl Iterator<Item = &[String]> {
    std::iter::from_fn(move || {
        let length = match arguments.first()?.as_str() {
            "--" => arguments.len(),
            flag if flag == "-qZ" || TAKE_A_VALUE.contains(&flag) => arguments.len().min(2),
            _ => 1,
        };
        arguments.split_off(..length)
    })
}

/// The arguments that run `test` alone, and are otherwise like `arguments`.
pub fn only<'a>(test: &'a str, arguments: &'a [String]) -> impl Iterator<Item = &'a str> {
    let is_flag = |word: &str| word.starts_with('-') && !["--", "--exact"].contains(&word);
    let flags = grouped(arguments).filter(move |group| is_flag(&group[0]));
    flags.flatten().map(String::as_str).chain(["--exact", test])
}

/// The arguments that run every test, and are otherwise like `arguments`.
pub fn without_filters(arguments: &[String]) -> impl Iterator<Item = &String> {
    let is_kept = |word: &str| {
        let name = word.split('=').next().unwrap_or(word);
        word == HIDDEN || (word.starts_with('-') && !["--", "--list", "--skip"].contains(&name))
    };
    grouped(arguments).filter(move |group| is_kept(&group[0])).flatten()
}

pub const ONE_THREAD: &str = "--test-threads=1";
pub const THREADS_VARIABLE: &str = "RUST_TEST_THREADS";

/// How many tests may run at once, by a flag or else by the value of [`THREADS_VARIABLE`].
pub fn threads(arguments: &[String], variable: Option<&str>) -> Option<usize> {
    flag_values(arguments, "--test-threads").last().or(variable)?.parse().ok()
}

/// The tests of a binary that `arguments` select.
pub fn list(mut binary: Command, arguments: &[String]) -> Result<Vec<String>> {
    let kept = grouped(arguments).filter(|group| group[0].split('=').next() != Some("--format"));
    let output = binary.arg("--list").args(kept.flatten()).stdin(Stdio::null()).output()?;
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr).trim_end());
    let name = |line: &str| {
        line.strip_suffix(": test").or(line.strip_suffix(": benchmark")).map(String::from)
    };
    Ok(String::from_utf8_lossy(&output.stdout).lines().filter_map(name).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_format_gives_the_same_summary() {
        for line in [
            "test result: FAILED. 3 passed; 1 failed; 2 ignored; 0 measured; 5 filtered out\n",
            "{ \"type\": \"suite\", \"event\": \"failed\", \"passed\": 3, \"failed\": 1, \"ignored\": 2 }\n",
            r#"<?xml version="1.0"?><testsuites><testsuite name="test" failures="1" tests="6" skipped="2" >"#,
        ] {
            assert_eq!(
                SuiteSummary::of(line),
                Some(SuiteSummary { passed: 3, failed: 1, ignored: 2 }),
                "{line}"
            );
        }
    }

    #[test]
    fn a_listing_or_a_start_is_no_summary() {
        for line in [
            "3 tests, 0 benchmarks",
            r#"{ "type": "suite", "event": "started", "test_count": 3 }"#,
            r#"{ "type": "suite", "event": "completed", "tests": 3, "total": 3, "ignored": 0 }"#,
        ] {
            assert_eq!(SuiteSummary::of(line), None, "{line}");
        }
    }

    #[test]
    fn a_result_is_found_among_a_devices_other_output() {
        for (line, expected) in [
            ("[1.5] test self_test - should panic   ... ok", Some(("self_test", Outcome::Passed))),
            ("test cut_short ... test b ... FAILED", Some(("b", Outcome::Failed))),
            ("test started test b ... ok", Some(("b", Outcome::Passed))),
            ("self test of the ADC ... ok", None),
            ("test a ... ignored", None),
        ] {
            assert_eq!(device_result(line), expected, "{line}");
        }
    }

    #[test]
    fn one_test_keeps_the_flags_and_loses_the_filters() {
        let arguments = "a --skip b --exact -qZ unstable-options --format=json -- --c";
        let arguments: Vec<String> = arguments.split(' ').map(String::from).collect();
        assert_eq!(
            Vec::from_iter(only("t", &arguments)).join(" "),
            "--skip b -qZ unstable-options --format=json --exact t"
        );
    }
}
