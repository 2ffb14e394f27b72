//! Shows one decision in the style of a rustc warning: its source, its vectors, and what is
//! missing.

use super::show::Show;
use super::style::{BOLD, GREEN, YELLOW};
use crate::expansions::{ExpansionGroup, FEW};
use crate::remark::{Remark, uncovered_in_words};
use crate::results::ReportInput;
use annotate_snippets::renderer::DEFAULT_LINE_NUM_STYLE as GUTTER;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet, Title};
use anstyle::Style;
use mcdc_coverage::{Coverage, Decision, GapStanding, Status};
use mcdc_logic::Vector;
use mcdc_solve::Advice;
use mcdc_source::{Extent, Position};
use mcdc_system::wording::{count, one_line};
use std::collections::HashMap;
use std::io::{self, Write};

/// Up to this many conditions, each has a column of its own.
const MAX_COLUMNS: usize = 16;

/// The lines of each source.
pub type LinesByFile<'a> = HashMap<&'a str, Vec<&'a str>>;

pub struct SnippetRenderer<'a> {
    pub results: &'a ReportInput<'a>,
    pub show: Show,
    pub lines: &'a LinesByFile<'a>,
}

impl SnippetRenderer<'_> {
    pub fn draw(&self, alike: &ExpansionGroup, out: &mut dyn Write) -> io::Result<()> {
        let (decision, advice) = (alike.first, self.results.advice.of(alike.first));
        let labelled = (0..decision.statuses.len())
            .filter(|&index| self.show == Show::All || decision.statuses[index].is_gap());
        let labelled: Vec<usize> = labelled.take(self.show.limit(8)).collect();
        let (picture, last_line) = self.source(alike, &labelled);
        writeln!(out, "{picture}")?;

        let margin = " ".repeat(last_line.to_string().len() + 1);
        writeln!(out, "{margin}{GUTTER}|{GUTTER:#}")?;
        for (style, row) in self.rows(alike) {
            writeln!(out, "{margin}{GUTTER}|{GUTTER:#}     {style}{}{style:#}", row.trim_end())?;
        }
        let mut footer = |kind: &str, text: &str| {
            writeln!(out, "{margin}{GUTTER}={GUTTER:#} {BOLD}{kind}{BOLD:#}: {}", one_line(text))
        };
        for call in alike.calls(self.results.coverage, self.show.limit(FEW)) {
            footer("note", &call.to_string())?;
        }
        for &index in &labelled {
            if let Some(reason) = advice.reason(decision, index) {
                let note =
                    format!("C{} is {}: {reason}", index + 1, advice.status(decision, index));
                footer(
                    "note",
                    &Remark::plain(note).with_rule(&decision.statuses[index]).to_string(),
                )?;
            }
        }
        for &index in labelled.iter().filter(|&&it| decision.search_failure(it).is_some()) {
            let gap =
                Remark::plain(format!("C{} {}", index + 1, uncovered_in_words(decision, index)));
            footer("note", &gap.with_search(decision, index).to_string())?;
        }
        let constants = decision.statuses.iter().zip(1..).filter(|(s, _)| **s == Status::Constant);
        let constants: Vec<_> = constants.map(|(_, number)| format!("C{number}")).collect();
        if !constants.is_empty() && self.show != Show::All {
            footer("note", &format!("constant, and so not counted: {}", constants.join(", ")))?;
        }
        for warning in &advice.warnings {
            footer("warning", warning)?;
        }
        help(self.results.coverage, decision, advice)
            .iter()
            .try_for_each(|help| footer("help", help))
    }

    /// The heading and the annotated source, with the number of the last line that it shows.
    fn source(&self, alike: &ExpansionGroup, labelled: &[usize]) -> (String, usize) {
        let decision = alike.first;
        let (site, advice) = (&decision.site, self.results.advice.of(decision));
        let extents = || labelled.iter().map(|&index| site.conditions[index].extent);
        let start = extents().fold(site.extent.start, |start, one| start.min(one.start));
        let end = extents().fold(start, |end, one| end.max(one.end));
        let lines = &self.lines[&*decision.file][start.line - 1..end.line];
        let offset = |Position { line, column }: Position| {
            let above: usize = lines[..line - start.line].iter().map(|line| line.len() + 1).sum();
            let before = lines[line - start.line].chars().take(column - 1);
            above + before.map(char::len_utf8).sum::<usize>()
        };
        let annotations = labelled.iter().map(|&index| {
            let Extent { start, end } = site.conditions[index].extent;
            let is_gap = decision.statuses[index].is_gap();
            let kind = if is_gap { AnnotationKind::Primary } else { AnnotationKind::Context };
            kind.span(offset(start)..offset(end)).label(label(decision, advice, index))
        });
        let snippet = Snippet::source(lines.join("\n"))
            .path(one_line(&decision.file))
            .line_start(start.line)
            .annotation(AnnotationKind::Visible.span(offset(start)..offset(start)))
            .annotations(annotations);
        let report = title(self.results, alike).element(snippet);
        (Renderer::styled().note(GREEN).render(&[report]), end.line)
    }

    /// The vectors seen and missing, under a heading. Pairs refer to them by number.
    fn rows(&self, alike: &ExpansionGroup) -> Vec<(Style, String)> {
        let decision = alike.first;
        let (width, advice) = (decision.statuses.len(), self.results.advice.of(decision));
        let names = (1..=width).map(|number| format!("C{number}"));
        let heading = match width {
            ..=MAX_COLUMNS => names.collect::<Vec<_>>().join(" "),
            _ => format!("{:<width$}", format!("C1 to C{width}")),
        };
        let digits = decision.vectors.len().to_string().len();
        let number = |label: String| match self.show {
            Show::All => format!("{label:>digits$}  "),
            _ => String::new(),
        };
        let mut rows = vec![(BOLD, format!("{}{heading}  result  test", number("#".into())))];
        let limit = self.show.limit(10);
        let mut add = |style: Style, total: usize, row: &dyn Fn(usize) -> String| {
            rows.extend((0..total.min(limit)).map(|index| (style, row(index))));
            rows.extend((total > limit).then(|| (style, format!("and {} more", total - limit))));
        };
        add(Style::new(), decision.vectors.len(), &|index| {
            let seen = &decision.vectors[index];
            let tests = abridged(&self.results.coverage.test_names(&alike.tests(index)), self.show);
            let lead = number((index + 1).to_string());
            format!("{lead}{}  {:<6}  {tests}", cells(&seen.vector), seen.outcome)
        });
        add(YELLOW, advice.missing.len(), &|index| {
            let missing = &advice.missing[index];
            let inputs = Remark::how_to_produce(missing).to_string();
            let (lead, colon) = (number(String::new()), if inputs.is_empty() { "" } else { ": " });
            format!(
                "{lead}{}  {:<6}  missing{colon}{inputs}",
                cells(&missing.vector),
                missing.outcome
            )
        });
        rows
    }
}

fn title(results: &ReportInput, alike: &ExpansionGroup) -> Title<'static> {
    let (decision, totals, each) = (alike.first, alike.first.totals(), alike.in_each());
    let (all, criterion) = (count(totals.conditions, "condition"), results.coverage.criterion);
    if decision.has_gaps() {
        let is_old = results.verdict.standing(&decision.id) == GapStanding::Old;
        let level = if is_old { Level::NOTE.with_name("old gap") } else { Level::WARNING };
        let gaps = totals.mcdc().missed();
        return level
            .primary_title(format!("{gaps} of {all} not shown independent ({criterion}){each}"));
    }
    let verdict = match (totals.covered, totals.justified) {
        (0, 0) => "every condition is constant".into(),
        (covered, 0) => format!("{covered} of {all} covered ({criterion})"),
        (covered, justified) => {
            format!("{covered} of {all} covered ({criterion}), {justified} justified")
        }
    };
    Level::NOTE.primary_title(verdict + &each)
}

fn label(decision: &Decision, advice: &Advice, index: usize) -> String {
    let verdict = match &decision.statuses[index] {
        Status::Covered(Some([one, other])) => {
            format!("has the pair #{} and #{}", one + 1, other + 1)
        }
        Status::Covered(None) => "was taken".into(),
        Status::Uncovered if !advice.infeasible.contains_key(&index) => {
            uncovered_in_words(decision, index).into()
        }
        _ => format!("is {}", advice.status(decision, index)),
    };
    format!("C{} {verdict}", index + 1)
}

fn help(coverage: &Coverage, decision: &Decision, advice: &Advice) -> Option<String> {
    let is_untried = |gap: usize| decision.search_failure(gap).is_none();
    match advice.infeasible.keys().next() {
        Some(_) if decision.vectors.is_empty() && !advice.is_unreachable => {
            Some("write a test that reaches the decision, which `justify.infeasible` needs".into())
        }
        Some(&gap) => Some(format!(
            "simplify the decision, or {}, or set `justify.infeasible` in mcdc.toml",
            how_to_justify(decision, gap)
        )),
        None if decision.gaps().any(is_untried) && generator_can_try(coverage, decision) => {
            let tests = if advice.missing.len() > 1 { "these tests" } else { "this test" };
            Some(format!("`cargo mcdc generate` can try to write {tests}"))
        }
        None => decision.gaps().find(|&gap| !is_untried(gap)).map(|gap| {
            format!(
                "write the test yourself, or if there can be none, {}",
                how_to_justify(decision, gap)
            )
        }),
    }
}

fn how_to_justify(decision: &Decision, gap: usize) -> String {
    let Position { line, column } = decision.site.conditions[gap].extent.start;
    format!("run `cargo mcdc justify {}:{line}:{column} --reason TEXT`", decision.file)
}

/// The generator needs unit tests that run on the host. It calls neither `main`, nor a function
/// that is `unsafe` or takes raw pointers.
fn generator_can_try(coverage: &Coverage, decision: &Decision) -> bool {
    let file = decision.location().call().map_or(&*decision.file, |call| call.0);
    let has_unit_tests = |unit: &mcdc_source::Unit| {
        unit.cfg.is_test() && unit.files.iter().any(|it| it.file == file)
    };
    let function =
        coverage.enclosing_functions(decision.location()).next().map(|it| &coverage.functions[it]);
    let is_callable = function.is_none_or(|function| {
        let lines =
            coverage.sources[&function.file].text.lines().skip(function.site.extent.start.line - 1);
        let header: String = lines.flat_map(str::chars).take_while(|&it| it != '{').collect();
        !["unsafe ", "*const ", "*mut ", "fn main("].iter().any(|word| header.contains(word))
    });
    is_callable && !coverage.is_from_device() && coverage.crates.iter().any(has_unit_tests)
}

/// Each value under the name of its condition.
fn cells(vector: &Vector) -> String {
    if vector.0.len() > MAX_COLUMNS {
        return vector.to_string();
    }
    let cell = |(value, number): (&Option<bool>, usize)| {
        format!("{:<1$}", Vector::letter(*value), format!("C{number}").len())
    };
    vector.0.iter().zip(1..).map(cell).collect::<Vec<_>>().join(" ")
}

fn abridged(names: &[String], show: Show) -> String {
    let room = if show == Show::All { names.len() } else { names.len().min(1) };
    let rest =
        if room < names.len() { format!(" and {} more", names.len() - room) } else { "".into() };
    one_line(&(names[..room].join(", ") + &rest))
}
