//! Groups libtest's output into suites, one for each test binary, with the result of each test.

use super::libtest::{SuiteSummary, TestLine};
use mcdc_run::{Outcome, redaction::without_home};
use std::collections::BTreeMap;
use std::{mem::replace, path::MAIN_SEPARATOR};

/// What one test binary printed. libtest does not say which binary that was.
#[derive(Debug, Default)]
pub struct LibtestSuite {
    pub results: BTreeMap<String, Outcome>,
    /// `None` if the binary ended before its summary.
    pub summary: Option<SuiteSummary>,
    announced: usize,
    /// The length of what a runner puts before each line, such as the time.
    prefix: usize,
    /// The suite that was open when this one began. A test may start its own binary again.
    within: Option<usize>,
    /// After the verdicts, libtest prints the tests' own output, and last the names of the failed
    /// tests. These are the indented lines since the latest `failures:` or `successes:`.
    listed: Option<Vec<String>>,
    /// The tests that were named with no verdict on the same line.
    unfinished: Vec<String>,
}

#[derive(Default)]
pub struct SuiteParser {
    all: Vec<LibtestSuite>,
    /// Indexes into `all`, the innermost last.
    open: Vec<usize>,
    /// The length of the previous line.
    last_length: usize,
}

impl LibtestSuite {
    /// Whether it names as many tests of each outcome as its summary counts.
    pub fn is_complete(&self) -> bool {
        self.summary.is_some_and(|summary| summary.agrees_with(self.results.values()))
    }

    /// Whether a test failed, or the binary ended before its summary.
    pub fn has_failed(&self) -> bool {
        self.summary.is_none_or(|summary| summary.failed > 0)
    }

    fn read_line(&mut self, line: &str) {
        if matches!(line, "failures:" | "successes:") {
            self.listed = Some(Vec::new());
        }
        if let Some(listed) = &mut self.listed {
            return listed.extend(line.strip_prefix("    ").map(portable_name));
        }
        let Some(test) = TestLine::of(line).filter(|_| !line.starts_with("    ")) else { return };
        let name = portable_name(test.name);
        match test.outcome {
            Some(outcome) => drop(self.results.insert(name, outcome)),
            None => self.unfinished.push(name),
        }
    }
}

/// A doctest is named by the path of its file, which an `include!` may make absolute.
pub fn portable_name(name: &str) -> String {
    let name = without_home(name);
    if name.contains(" (line ") { name.replace(MAIN_SEPARATOR, "/") } else { name }
}

impl SuiteParser {
    /// Returns the summary, if the line is one.
    pub fn read_line(&mut self, line: &str) -> Option<SuiteSummary> {
        let (line, within) = (line.trim_end(), self.open.last().copied());
        // Inside a suite whose lines have no prefix, a heading with one is a test's own output.
        let may_have_prefix = within.is_none_or(|it| self.all[it].prefix > 0);
        let heading = heading(line, replace(&mut self.last_length, line.len()));
        if let Some((prefix, announced)) = heading.filter(|it| it.0 == 0 || may_have_prefix) {
            self.open.push(self.all.len());
            self.all.push(LibtestSuite { announced, prefix, within, ..LibtestSuite::default() });
            return None;
        }
        let line = line.get(within.map_or(0, |it| self.all[it].prefix)..)?;
        let summary = SuiteSummary::of(line);
        match (summary, within) {
            (Some(summary), _) => self.close(summary),
            (None, Some(index)) => self.all[index].read_line(line),
            (None, None) => {}
        }
        summary
    }

    fn close(&mut self, summary: SuiteSummary) {
        let is_its = |&index: &usize| self.all[index].announced == summary.total();
        let suite = match self.open.iter().rposition(is_its) {
            Some(depth) => &mut self.all[self.open.split_off(depth)[0]],
            // The JSON and JUnit formats have no heading.
            None => self.all.push_mut(LibtestSuite {
                within: self.open.last().copied(),
                ..LibtestSuite::default()
            }),
        };
        let failed = suite.listed.take().into_iter().flatten().take(summary.failed);
        let unfinished = suite.unfinished.drain(..).map(|name| (name, Outcome::Passed));
        suite.results.extend(unfinished.chain(failed.map(|name| (name, Outcome::Failed))));
        // A test may print what looks like the verdict of another.
        suite.results.retain(|_, outcome| summary.failed > 0 || *outcome != Outcome::Failed);
        suite.summary = Some(summary);
    }

    /// The suites in their order, without those that a test started.
    pub fn finish(self) -> Vec<LibtestSuite> {
        let mut is_inner = Vec::new();
        for suite in &self.all {
            // A suite that never ended has crashed, so the suites after it are not inside it.
            is_inner.push(
                suite.within.is_some_and(|it| is_inner[it] || self.all[it].summary.is_some()),
            );
        }
        let outer = self.all.into_iter().zip(is_inner).filter(|(_, is_inner)| !is_inner);
        let finished = |(mut suite, _): (LibtestSuite, bool)| {
            suite.results.extend(suite.unfinished.drain(..).map(|name| (name, Outcome::Failed)));
            suite
        };
        outer.map(finished).collect()
    }
}

/// Parses `running 3 tests` into the length of its prefix and the number of tests. libtest leaves
/// the previous line empty, so the prefix is as long as that line.
fn heading(line: &str, last_length: usize) -> Option<(usize, usize)> {
    let (prefix, rest) = line.split_once("running ")?;
    let announced = rest.split_once(" test")?.0.parse().ok()?;
    (prefix.is_empty() || (last_length > 0 && prefix.trim_end().len() == last_length))
        .then_some((prefix.len(), announced))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Vec<String> {
        let mut suites = SuiteParser::default();
        text.lines().for_each(|line| _ = suites.read_line(line));
        let described = |suite: &LibtestSuite| {
            let results = suite.results.iter().map(|(name, it)| format!("{name} {}", it.name()));
            Vec::from_iter(results).join(", ") + if suite.is_complete() { "." } else { "…" }
        };
        suites.finish().iter().map(described).collect()
    }

    fn summary(passed: usize, failed: usize, ignored: usize) -> String {
        format!("test result: ok. {passed} passed; {failed} failed; {ignored} ignored; 0 measured")
    }

    #[test]
    fn what_a_test_prints_is_no_verdict() {
        let text = format!(
            "running 4 tests\ntest a ... hello\nok\ntest b - should panic ... ok\n\
             noisetest c ... ignored, slow\ntest d ... bye\nFAILED\n\
             failures:\ntest e ... ok\n    indented\nfailures:\n    d\n{}",
            summary(2, 1, 1)
        );
        assert_eq!(read(&text), ["a passed, b passed, c ignored, d failed."]);
    }

    #[test]
    fn a_binary_that_a_test_starts_is_left_out_and_a_crash_ends_nothing() {
        let text = format!(
            "running 2 tests\nrunning 1 test\ntest inner ... ok\n{}\ntest a ... ok\ntest b ... ok\n{}\n\
             running 3 tests\ntest c ... \nrunning 1 test\n.\n{0}",
            summary(1, 0, 0),
            summary(2, 0, 0)
        );
        assert_eq!(read(&text), ["a passed, b passed.", "c failed…", "…"]);
    }

    #[test]
    fn a_prefix_on_each_line_changes_nothing() {
        let text = format!(
            "\nrunning 2 tests\ntest a ... ok\ntest b ... FAILED\nfailures:\n    b\n{}\n\
             now running 9 tests\n\nrunning 1 test",
            summary(1, 1, 0)
        );
        let stamped = String::from_iter(text.lines().map(|line| format!("[12:00] {line}\n")));
        assert_eq!(read(&stamped), ["a passed, b failed.", "…"]);
    }

    #[test]
    fn the_summary_overrules_a_failure_that_a_test_prints() {
        let text =
            format!("running 1 test\ntest x ... FAILED\ntest a ... ok\n{}", summary(1, 0, 0));
        assert_eq!(read(&text), ["a passed."]);
    }
}
