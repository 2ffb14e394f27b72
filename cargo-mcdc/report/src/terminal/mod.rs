//! Writes the report for a terminal: a table by file, the gaps, and the verdict.

mod show;
mod snippet;
pub(crate) mod style;
mod table;

pub use show::Show;

use super::expansions;
use super::finding::Finding;
use super::remark::abridged;
use super::results::ReportInput;
use super::topic::Topic;
use anstyle::Style;
use mcdc_coverage::{Decision, GapStanding, PROBABLY_UNREACHABLE, Status};
use mcdc_source::Extent;
use mcdc_system::wording::{count, one_line};
use snippet::LinesByFile;
use std::io::{self, Write};
use style::{BOLD, GREEN, RED, YELLOW};

/// How many macro calls a brief report names for one entry.
const CALLS_IN_A_LIST: usize = 3;

pub fn write(
    results: &ReportInput,
    show: Show,
    warnings: &[String],
    out: &mut dyn Write,
) -> io::Result<()> {
    let sources = results.coverage.sources.iter();
    let lines =
        sources.map(|(file, source)| (&**file, source.text.split('\n').collect())).collect();
    let mut page = TerminalReport { results, show, lines: &lines, out };
    // Without a test, each gap would say only that nothing ran.
    if results.coverage.tests_run > 0 || show != Show::Brief {
        table::write(results, show, page.out)?;
        for topic in Topic::ALL {
            match topic {
                Topic::Gap => page.decisions()?,
                Topic::NotCompiled => page.not_compiled()?,
                _ => page.findings(topic)?,
            }
        }
        page.requirements()?;
        page.remarks()?;
        page.ranking()?;
        page.summary()?;
    }
    for warning in warnings {
        writeln!(page.out, "{YELLOW}warning{YELLOW:#}: {}", one_line(warning))?;
    }
    page.verdict()
}

struct TerminalReport<'a> {
    results: &'a ReportInput<'a>,
    show: Show,
    lines: &'a LinesByFile<'a>,
    out: &'a mut dyn Write,
}

impl TerminalReport<'_> {
    fn decisions(&mut self) -> io::Result<()> {
        let (drawn, rest) = self.show.decisions(self.results.coverage, self.results.verdict);
        let renderer =
            snippet::SnippetRenderer { results: self.results, show: self.show, lines: self.lines };
        for alike in drawn {
            writeln!(self.out)?;
            renderer.draw(&alike, self.out)?;
        }
        let lines = rest.iter().map(|alike| {
            let decision = alike.first;
            let (file, site, ratio) = (&decision.file, &decision.site, decision.totals().mcdc());
            let code = self.excerpt(file, site.extent, Some(&site.text));
            let (place, each) = (place(file, site.extent), alike.in_each());
            let calls = alike.calls(self.results.coverage, CALLS_IN_A_LIST);
            let calls = String::from_iter(calls.iter().map(|it| format!("\n{it}")));
            format!("{place}  {}/{}  {code}{each}{calls}", ratio.met, ratio.total)
        });
        self.list("More decisions with gaps", YELLOW, lines.collect())
    }

    fn findings(&mut self, topic: Topic) -> io::Result<()> {
        let is_shown = |finding: &&Finding| {
            finding.topic == topic
                && (self.show != Show::Brief || finding.standing != Some(GapStanding::Old))
        };
        let mut shown: Vec<_> = self.results.findings.iter().filter(is_shown).collect();
        shown.sort_by_key(|it| (it.standing.is_none(), it.standing, it.is_implied));
        let style = if shown.iter().any(|one| one.standing.is_some()) { YELLOW } else { BOLD };
        let lines = shown.iter().map(|finding| {
            let what = match (topic, finding.code) {
                (Topic::NeverEntered, Some(name)) => name.into(),
                (Topic::Excluded, Some(item)) => {
                    format!("`{}`: {}", abridged(item), finding.headline)
                }
                (Topic::Excluded | Topic::NeedlessJustification, _) => finding.headline.clone(),
                (_, code) => self.excerpt(finding.file, finding.extent, code),
            };
            let each = expansions::in_each(finding.expansions.len());
            let mut line = format!("{}  {what}{each}", place(finding.file, finding.extent));
            let room = self.show.limit(3);
            line.extend(finding.remarks.iter().take(room).map(|remark| format!("\n{remark}")));
            if finding.remarks.len() > room {
                line += &format!("\nand {} more", finding.remarks.len() - room);
            }
            let calls = expansions::in_words(&finding.expansions, self.show.limit(CALLS_IN_A_LIST));
            line.extend(calls.iter().map(|it| format!("\n{it}")));
            line
        });
        self.list(topic.heading(), style, lines.collect())
    }

    /// One line for each, and few of them, since most crates have such code. Only `--strict` fails on it.
    fn not_compiled(&mut self) -> io::Result<()> {
        let lines = self.results.coverage.not_compiled.iter().map(|one| {
            let (place, site) = (place(&one.file, one.site.extent), &one.site);
            one_line(&format!("{place}  {}  `cfg({})`", site.item, site.cfg))
        });
        let (style, few) = if self.results.coverage.is_strict() { (YELLOW, 8) } else { (BOLD, 3) };
        self.short_list(Topic::NotCompiled.heading(), style, lines.collect(), few)
    }

    fn requirements(&mut self) -> io::Result<()> {
        let Some(matrix) = self.results.matrix() else { return Ok(()) };
        let (heading, rows) = match self.show {
            Show::All => ("Requirements", Vec::from_iter(&matrix.requirements)),
            _ => ("Requirements that lack something", matrix.unmet()),
        };
        let lines = rows.iter().map(|row| {
            // Without a test that passed, every condition is open, and the status says so.
            let open =
                row.open(self.show.limit(3)).into_iter().filter(|_| row.requirement.passed > 0);
            let open = String::from_iter(open.map(|it| format!("\n{it}")));
            format!("{}  {}{open}", one_line(&row.requirement.id), row.status())
        });
        self.list(heading, YELLOW, lines.collect())?;
        let lines = matrix.untagged().into_iter().map(|row| {
            let place = place(&row.function.file, row.function.site.extent);
            format!("{place}  {}", row.name(self.results.coverage))
        });
        self.list("Functions that implement no requirement", YELLOW, lines.collect())
    }

    /// This list comes last, so that it is on the screen when the command ends.
    fn ranking(&mut self) -> io::Result<()> {
        let lines = self
            .results
            .ranking()
            .into_iter()
            .map(|it| format!("{}:{}  {}: {}", it.file, it.line, it.name, it.in_words()));
        self.short_list("Functions by their gaps, most first", BOLD, lines.collect(), 5)
    }

    /// What is worth knowing, though it is no gap.
    fn remarks(&mut self) -> io::Result<()> {
        let coverage = self.results.coverage;
        let dormant = coverage.dormant_justifications.iter();
        let heading = "Justifications ignored, as their code was not compiled or not measured";
        self.list(heading, BOLD, dormant.map(|(file, line)| format!("{file}:{line}")).collect())
    }

    /// The start of `code`, or else of its line.
    fn excerpt(&self, file: &str, extent: Extent, code: Option<&str>) -> String {
        let code = code.map(|code| self.results.coverage.file(file).with_operand(code, extent));
        format!("`{}`", abridged(code.unwrap_or(self.lines[file][extent.start.line - 1])))
    }

    fn list(&mut self, heading: &str, style: Style, items: Vec<String>) -> io::Result<()> {
        self.short_list(heading, style, items, 8)
    }

    /// The further lines of an item are indented under its first.
    fn short_list(
        &mut self,
        heading: &str,
        style: Style,
        items: Vec<String>,
        few: usize,
    ) -> io::Result<()> {
        let (length, limit) = (items.len(), self.show.limit(few));
        if length > 0 {
            writeln!(self.out, "\n{style}{heading} ({length}){style:#}")?;
        }
        for item in items.iter().take(limit) {
            for (number, line) in item.lines().enumerate() {
                writeln!(
                    self.out,
                    "  {}{}",
                    if number == 0 { "" } else { "    " },
                    one_line(line)
                )?;
            }
        }
        if length > limit {
            writeln!(self.out, "  and {} more: `cargo mcdc report --show gaps`", length - limit)?;
        }
        Ok(())
    }

    fn summary(&mut self) -> io::Result<()> {
        let ReportInput { coverage, verdict, totals, .. } = self.results;
        let mcdc = totals.mcdc();
        let mut parts =
            vec![format!("{} of {} covered", totals.covered, count(mcdc.total, "condition"))];
        let (unmeasured, infeasible) = (coverage.unmeasured.len(), self.results.infeasible());
        let is_advised = |one: &Decision| !one.has_gaps() || self.results.advice.has(one);
        let at_least = if coverage.decisions.iter().all(is_advised) { "" } else { "at least " };
        let failures = coverage
            .decisions
            .iter()
            .flat_map(|it| it.gaps().filter_map(|gap| it.search_failure(gap)));
        let unreachable = failures.filter(|it| it.is_probably_unreachable()).count();
        let extras = [
            (totals.justified, format!("{} justified", totals.justified)),
            (infeasible, format!("{at_least}{infeasible} infeasible")),
            (unreachable, format!("{unreachable} {PROBABLY_UNREACHABLE}")),
            (unmeasured, format!("{} unmeasured", count(unmeasured, "decision"))),
        ];
        parts.extend(extras.into_iter().filter(|(number, _)| *number > 0).map(|(_, text)| text));
        let (criterion, parts) = (self.results.criterion_in_words(), parts.join(", "));
        writeln!(self.out, "\n{BOLD}MC/DC {mcdc}{BOLD:#} ({criterion}): {parts}")?;
        if let Some(ungenerated) = coverage.without_generated_tests {
            let counts = format!("{} of {}", ungenerated.covered, count(mcdc.total, "condition"));
            writeln!(
                self.out,
                "MC/DC {} without generated tests: {counts} covered",
                ungenerated.mcdc()
            )?;
        }
        if let Some(ratio) = totals.mutants {
            let statuses = || coverage.mutants().map(|it| it.mutant.status.name());
            let having = |name| (statuses().filter(|it| *it == name).count(), name);
            let others = ["missed", "justified", "equivalent", "skipped"]
                .map(having)
                .into_iter()
                .filter(|it| it.0 > 0);
            let others =
                String::from_iter(others.map(|(number, name)| format!(", {number} {name}")));
            writeln!(
                self.out,
                "{BOLD}Mutants {ratio}{BOLD:#}: {} caught{others}",
                having("caught").0
            )?;
        }
        if let Some(matrix) = self.results.matrix() {
            writeln!(self.out, "{BOLD}Requirements{BOLD:#}: {}", matrix.in_words())?;
        }
        if coverage.provenance.iter().all(|run| run.cross_check.as_ref().is_some_and(Vec::is_empty))
            && !coverage.provenance.is_empty()
        {
            self.note("each test had the same result without probes")?;
        }
        if let Some(view) = self.results.view_in_words() {
            self.note(&one_line(&view))?;
        }
        if self.show != Show::Brief {
            return Ok(());
        }
        if !verdict.old.is_empty() {
            let old = count(verdict.old.len(), "place");
            self.note(&format!("old gaps in {old} are not gated; `--show gaps` lists them"))?;
        }
        if verdict.closed > 0 {
            let closed = count(verdict.closed, "place");
            self.note(&format!(
                "old gaps in {closed} are closed; `--save-baseline` keeps them so"
            ))?;
        }
        let statuses = || coverage.decisions.iter().flat_map(|one| &one.statuses);
        if statuses().any(|status| matches!(status, Status::Covered(Some(_)))) {
            self.note("`cargo mcdc report --show all` gives the pair for each covered condition")?;
        }
        Ok(())
    }

    fn note(&mut self, text: &str) -> io::Result<()> {
        writeln!(self.out, "{BOLD}note{BOLD:#}: {text}")
    }

    fn verdict(&mut self) -> io::Result<()> {
        let verdict = self.results.verdict;
        for failure in &verdict.failures {
            writeln!(self.out, "{RED}error{RED:#}: {}", one_line(&failure.to_string()))?;
        }
        let style = if verdict.passed() { GREEN } else { RED };
        writeln!(self.out, "{style}{}{style:#}", one_line(&self.results.verdict_in_words()))
    }
}

fn place(file: &str, Extent { start, .. }: Extent) -> String {
    format!("{file}:{}:{}", start.line, start.column)
}
