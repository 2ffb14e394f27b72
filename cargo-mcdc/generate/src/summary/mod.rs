//! Prints the summary of `generate`: the tests and faults that it found, and the goals that are
//! left.

mod changes;
mod entries;
mod findings;
mod obstacle;
mod unreachable;

pub use findings::FaultFinding;
pub use obstacle::{Diagnosis, Obstacle, encloses};

use crate::goals::{Goal, Site, mutant_in_words};
use crate::pending::PendingTest;
use anstyle::{AnsiColor, Style};
use mcdc_coverage::{Coverage, Location, SearchFailure};
use mcdc_harness::protocol::MAX_MEGABYTES;
use mcdc_solve::AdviceTable;
use mcdc_source::Position;
use mcdc_system::wording::{count, one_line, printable};
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

const BOLD: Style = Style::new().bold();
const YELLOW: Style = AnsiColor::Yellow.on_default().bold();
const MAX_CONDITION: usize = 60;
const MAX_EXPANSIONS: usize = 3;

pub struct GenerateSummary<'a> {
    coverage: &'a Coverage,
    pub tests: Vec<PendingTest>,
    /// Those tests, and all that is to change in the accepted ones.
    pub changes: Vec<PendingTest>,
    /// How many accepted tests were made for other flags than this run's.
    pub unjudged: usize,
    pub findings: Vec<FaultFinding>,
    /// The goals and the infeasible gaps that the tests leave.
    pub left: BTreeMap<Goal, Obstacle>,
    pub interrupted: bool,
    /// How many findings need a private item, and are not among `findings`.
    hidden_findings: usize,
    gaps: usize,
    never_entered: usize,
    mutants: usize,
}

impl<'a> GenerateSummary<'a> {
    /// A summary in which every goal that `is_wanted` is still left.
    pub fn new(
        coverage: &'a Coverage,
        advice: &AdviceTable,
        goals: &[Goal],
        is_wanted: &dyn Fn(Site) -> bool,
    ) -> Self {
        let unsearched =
            Obstacle::NotCallable("its target has `test = false`, so it has no unit tests".into());
        let mut left = BTreeMap::from_iter(goals.iter().map(|goal| (*goal, unsearched.clone())));
        for (index, decision) in coverage.decisions.iter().enumerate() {
            for (&condition, reason) in &advice.of(decision).infeasible {
                left.insert(
                    Goal { site: Site::Decision(index), condition, mutation: None },
                    Obstacle::Infeasible(reason.clone()),
                );
            }
        }
        left.retain(|goal, _| is_wanted(goal.site));
        let [gaps, never_entered, mutants] = by_kind(left.keys());
        Self {
            coverage,
            tests: Vec::new(),
            changes: Vec::new(),
            unjudged: 0,
            findings: Vec::new(),
            interrupted: false,
            hidden_findings: 0,
            gaps,
            never_entered,
            mutants,
            left,
        }
    }

    /// The callers of a private function mostly rule its findings out, so those are only counted.
    pub fn hide_private_findings(&mut self) {
        self.hidden_findings += self.findings.extract_if(.., |it| it.private).count();
    }

    /// Keeps what came of the search for `goals` in our `directory`, for the reports.
    pub fn record(&self, goals: &[Goal], directory: &Path) -> anyhow::Result<()> {
        let result = |goal: &Goal| {
            let (Site::Decision(index), None) = (goal.site, goal.mutation) else { return None };
            let failure = self.left.get(goal).map(|it| SearchFailure {
                reason: it.reason().into(),
                detail: it.detail().map(String::from),
            });
            Some((index, goal.condition, failure))
        };
        let tried = goals.iter().filter(|goal| self.left.get(goal) != Some(&Obstacle::NotTried));
        self.coverage.record_search(directory, tried.filter_map(result))
    }

    pub fn write(&self, out: &mut dyn Write) -> io::Result<()> {
        let mut groups: BTreeMap<&Obstacle, Vec<Goal>> = BTreeMap::new();
        self.left
            .iter()
            .for_each(|(goal, obstacle)| groups.entry(obstacle).or_default().push(*goal));
        for (obstacle, goals) in &groups {
            let detail = obstacle.detail().map(|it| format!(": {}", printable(it)));
            writeln!(out, "\n{BOLD}{}{BOLD:#}{}", obstacle.reason(), detail.unwrap_or_default())?;
            self.write_goals(goals, out)?;
        }
        // Findings in the public API matter most, so they are printed last, where they stay in
        // view.
        let (private, public): (Vec<_>, Vec<_>) = self.findings.iter().partition(|it| it.private);
        private.into_iter().chain(public).try_for_each(|finding| write_finding(finding, out))?;
        changes::write(&self.changes, out)?;
        writeln!(out)?;
        self.write_totals(out)?;
        changes::write_totals(&self.changes, self.unjudged, out)
    }

    /// Lists `goals`. Of the expansions of one piece of a macro, only the first few get a line.
    fn write_goals(&self, goals: &[Goal], out: &mut dyn Write) -> io::Result<()> {
        let written = |goal: &Goal| {
            let code = goal.site.location(self.coverage);
            (code.file, code.extent, code.expansion.is_none().then_some(goal.site))
        };
        for all in goals.chunk_by(|one, next| written(one) == written(next)) {
            let room = if written(&all[0]).2.is_some() { all.len() } else { MAX_EXPANSIONS };
            for goal in all.iter().take(room) {
                writeln!(out, "  {}", printable(&self.describe(*goal)))?;
            }
            if all.len() > room {
                writeln!(out, "    and {} more in its expansions", all.len() - room)?;
            }
        }
        Ok(())
    }

    fn describe(&self, goal: Goal) -> String {
        let Location { file, extent, expansion } = goal.site.location(self.coverage);
        let function = goal.site.place(self.coverage).2;
        let call = expansion.map(|it| {
            let (Position { line, column }, label) = (it.extent.start, self.coverage.label(it));
            format!(", expanded at {}:{line}:{column}: `{}`", it.file, abridged(&label))
        });
        let (call, start) = (call.unwrap_or_default(), extent.start);
        let mutant = goal.mutation.and_then(|it| goal.site.mutant(self.coverage, it));
        let (what, Position { line, column }) = match (mutant, goal.site) {
            (Some(it), Site::Point(_)) => {
                let change = mutant_in_words(it, |code| format!("`{}`", abridged(code)), "");
                let is_named = it.label == function;
                (if is_named { change } else { format!("{change}, in `{function}`") }, start)
            }
            (Some(it), _) => {
                let (kind, text) = (it.mutant.mutation.kind(), abridged(it.text));
                (
                    format!("the mutant `{kind}` of `{text}` in `{function}`"),
                    it.location.extent.start,
                )
            }
            (None, Site::Decision(index)) => {
                let condition = &self.coverage.decisions[index].site.conditions[goal.condition];
                let (number, text) = (goal.condition + 1, abridged(&condition.text));
                (format!("C{number} `{text}` in `{function}`"), condition.extent.start)
            }
            _ => (format!("`{function}` is never entered"), start),
        };
        format!("{file}:{line}:{column}: {what}{call}")
    }

    fn write_totals(&self, out: &mut dyn Write) -> io::Result<()> {
        if self.gaps + self.never_entered + self.mutants == 0 {
            return writeln!(out, "There are no gaps, so no tests are needed.");
        }
        let [gaps_left, functions_left, mutants_left] = by_kind(self.left.keys());
        let private = self.tests.iter().filter(|test| test.private).count();
        let private = if private > 0 { format!(" ({private} private)") } else { String::new() };
        let effects = [
            ("close", self.gaps, gaps_left, "gap", ""),
            ("enter", self.never_entered, functions_left, "function", " never entered"),
            ("catch", self.mutants, mutants_left, "missed mutant", ""),
        ];
        let effects = effects.into_iter().filter(|(_, all, ..)| *all > 0);
        let effects = Vec::from_iter(effects.map(|(verb, all, left, noun, end)| {
            format!("{verb} {} of {}{end}", all - left, count(all, noun))
        }));
        let tests = count(self.tests.len(), "test");
        writeln!(out, "{BOLD}{tests}{private} would {}.{BOLD:#}", effects.join(", and "))?;
        let mut by_reason: BTreeMap<&str, usize> = BTreeMap::new();
        for (_, obstacle) in self.left.iter().filter(|(goal, _)| goal.is_gap()) {
            *by_reason.entry(obstacle.reason()).or_default() += 1;
        }
        if !by_reason.is_empty() {
            let reasons: Vec<_> =
                by_reason.iter().map(|(reason, gaps)| format!("{reason} {gaps}")).collect();
            writeln!(out, "Gaps left: {}.", reasons.join(", "))?;
        }
        if by_reason.contains_key(mcdc_coverage::PROBABLY_UNREACHABLE) {
            writeln!(
                out,
                "If no test can reach one, say why: `cargo mcdc justify PLACE --reason TEXT`."
            )?;
        }
        if !self.findings.is_empty() {
            writeln!(
                out,
                "{} above: no test was written for these inputs.",
                count(self.findings.len(), "finding")
            )?;
        }
        if self.hidden_findings > 0 {
            let findings = count(self.hidden_findings, "finding");
            writeln!(out, "{findings} with private items not shown: pass `--private-findings`.")?;
        }
        if self.interrupted {
            writeln!(out, "The search was interrupted. What it had found is kept.")?;
        }
        Ok(())
    }
}

fn abridged(code: &str) -> String {
    let text = one_line(code);
    let ellipsis = if text.chars().count() > MAX_CONDITION { "…" } else { "" };
    format!("{text:.MAX_CONDITION$}{ellipsis}")
}

/// How many are gaps, functions and mutants.
fn by_kind<'a>(goals: impl Iterator<Item = &'a Goal> + Clone) -> [usize; 3] {
    let kinds: [fn(&&Goal) -> bool; 3] =
        [|it| it.is_gap(), |it| matches!(it.site, Site::Function(_)), |it| it.mutation.is_some()];
    kinds.map(|kind| goals.clone().filter(kind).count())
}

fn write_finding(finding: &FaultFinding, out: &mut dyn Write) -> io::Result<()> {
    let FaultFinding { kind, message, file, line, input, private } = finding;
    writeln!(
        out,
        "\n{YELLOW}finding{YELLOW:#}{BOLD}: {}: {}{BOLD:#}",
        kind.name(),
        printable(message)
    )?;
    writeln!(out, "  --> {}:{line}\n   |", printable(file))?;
    input.lines().try_for_each(|line| writeln!(out, "   | {line}"))?;
    if message.starts_with("memory allocation") {
        writeln!(out, "   = note: the search allows {MAX_MEGABYTES} MB")?;
    }
    if *private {
        writeln!(
            out,
            "   = note: this uses private items, and their callers may rule such an input out"
        )?;
    }
    Ok(())
}
