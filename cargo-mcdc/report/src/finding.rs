//! Turns coverage into *findings*: each gap, justification and exclusion, in words that all formats
//! share.

use crate::expansions::{self, FEW, LabelledExpansion};
use crate::mutant;
use crate::remark::Remark;
use crate::topic::Topic;
use mcdc_coverage::{
    Coverage, Decision, FileCoverage, GapStanding, Location, MutantStatus, MutationPoint,
    NotCompiled, PlacedMutant, Statement, Status, Verdict,
};
use mcdc_run::{MutantKind, MutantOutcome};
use mcdc_solve::{Advice, AdviceTable};
use mcdc_source::{Extent, Position};
use mcdc_system::wording::{count, one_line};
use std::collections::BTreeMap;

#[derive(Debug)]
pub struct Finding<'a> {
    pub topic: Topic,
    /// Unique within its topic, and the same when lines move.
    pub id: String,
    pub file: &'a str,
    pub extent: Extent,
    /// The expansions that it is about, if it is in a macro's definition.
    pub expansions: Vec<LabelledExpansion<'a>>,
    /// The text of the decision, or the name of the function or item.
    pub code: Option<&'a str>,
    pub headline: String,
    pub remarks: Vec<Remark>,
    /// Its effect on the gate. `None` for what is only listed, and could fail no gate.
    pub standing: Option<GapStanding>,
    /// Whether it only restates the status of each condition, so that a listing needs no note for it.
    pub is_about_conditions: bool,
    /// Whether it follows from a gap: a mutant of a value that no test has.
    pub is_implied: bool,
}

impl<'a> Finding<'a> {
    /// Its remarks, and then sentences about at most `limit` of its macro calls.
    pub fn sentences(&self, limit: usize) -> Vec<Remark> {
        [self.remarks.clone(), expansions::in_words(&self.expansions, limit)].concat()
    }

    /// Where a code host or an editor should show it. That is the call, if it is about just one,
    /// since the call is what the reader wrote.
    pub fn anchor(&self) -> (&'a str, Extent) {
        let mut calls = self.expansions.iter().map(|it| it.site.call());
        calls
            .next()
            .filter(|&first| calls.all(|it| it == first))
            .unwrap_or((self.file, self.extent))
    }

    /// Its location, with the first of its expansions.
    pub fn location(&self) -> Location<'a> {
        let expansion = self.expansions.first().map(|it| it.site);
        Location { file: self.file, extent: self.extent, expansion }
    }

    /// Whether a format that holds only counts by line shows it, by a count of zero.
    pub fn shows_in_counts(&self) -> bool {
        self.expansions.is_empty()
            && matches!(self.topic, Topic::Gap | Topic::NeverEntered | Topic::NeverReached)
    }

    /// How many decisions, functions or the like it stands for.
    pub fn weight(&self) -> usize {
        self.expansions.len().max(1)
    }

    /// The headline and the sentences, with `separator` between them.
    pub fn in_words(&self, separator: &str) -> String {
        let code = self.code.map(|code| format!(": `{}`", one_line(code))).unwrap_or_default();
        let mut sentences = vec![format!("{}{code}", self.headline)];
        let rest = self.sentences(FEW).into_iter().chain(expansions::definition(self.location()));
        sentences.extend(rest.map(|it| it.to_string()));
        sentences.join(separator)
    }

    /// Unique among all findings.
    pub fn fingerprint(&self) -> String {
        format!("{}/{}", self.topic.name(), self.id)
    }
}

/// Every finding, one for each expansion, sorted by file and place.
pub fn all<'a>(
    coverage: &'a Coverage,
    verdict: &Verdict,
    advice: &AdviceTable,
) -> Vec<Finding<'a>> {
    let mut findings = Vec::new();
    for file in coverage.files() {
        let mut collector = FindingCollector {
            coverage,
            file,
            verdict,
            findings: Vec::new(),
            ranks: BTreeMap::new(),
        };
        for decision in file.decisions {
            collector.decision(decision, advice.of(decision));
            decision.placed_mutants().for_each(|one| collector.mutant(one, advice));
            collector.untraced(decision);
        }
        let of_points = file.points.iter().flat_map(MutationPoint::placed_mutants);
        of_points.for_each(|one| collector.mutant(one, advice));
        collector.unvisited();
        collector.unmeasured();
        collector.needless_justifications_and_exclusions();
        collector.not_compiled();
        for finding in &mut collector.findings {
            finding.code = finding.code.map(|code| file.with_operand(code, finding.extent));
        }
        collector.findings.sort_by_key(|finding| (finding.extent.start, finding.topic));
        findings.append(&mut collector.findings);
    }
    findings
}

/// Collects the findings of one file.
struct FindingCollector<'a, 'v> {
    coverage: &'a Coverage,
    file: FileCoverage<'a>,
    verdict: &'v Verdict,
    findings: Vec<Finding<'a>>,
    /// How often each reason or item has occurred, to tell apart those that read the same.
    ranks: BTreeMap<&'a str, usize>,
}

impl<'a> FindingCollector<'a, '_> {
    fn add(
        &mut self,
        topic: Topic,
        id: &str,
        Location { file, extent, expansion }: Location<'a>,
        headline: String,
    ) -> &mut Finding<'a> {
        let standing = match topic {
            Topic::Justified | Topic::Excluded | Topic::NotCompiled => None,
            _ => Some(self.verdict.standing(id)),
        };
        self.findings.push_mut(Finding {
            topic,
            id: id.to_owned(),
            file,
            extent,
            expansions: Vec::from_iter(
                expansion.map(|it| LabelledExpansion::new(self.coverage, it)),
            ),
            code: None,
            headline,
            remarks: Vec::new(),
            standing,
            is_about_conditions: false,
            is_implied: false,
        })
    }

    fn decision(&mut self, decision: &'a Decision, advice: &Advice) {
        let (totals, site) = (decision.totals(), &decision.site);
        let of_all = |some: usize| format!("{some} of {}", count(totals.conditions, "condition"));
        if decision.has_gaps() {
            let gaps = of_all(totals.mcdc().missed());
            let headline = format!("{gaps} not shown independent ({})", self.coverage.criterion);
            let finding = self.add(Topic::Gap, &decision.id, decision.location(), headline);
            finding.code = Some(&site.text);
            finding.is_about_conditions = true;
            finding
                .remarks
                .extend(decision.gaps().map(|gap| Remark::condition(decision, advice, gap)));
            finding.remarks.extend(advice.missing.iter().map(Remark::missing));
            finding.remarks.extend(advice.warnings.iter().map(Remark::plain));
        }
        if totals.justified > 0 {
            let headline = format!("{} justified", of_all(totals.justified));
            let finding = self.add(Topic::Justified, &decision.id, decision.location(), headline);
            finding.code = Some(&site.text);
            finding.is_about_conditions = true;
            for (index, status) in decision.statuses.iter().enumerate() {
                if matches!(status, Status::Justified { .. }) {
                    finding.remarks.push(Remark::condition(decision, advice, index));
                }
            }
        }
    }

    fn mutant(&mut self, placed: PlacedMutant<'a>, advice: &AdviceTable) {
        let (coverage, one, kind) = (self.coverage, placed.mutant, placed.mutant.mutation.kind());
        let topic = match one.status {
            MutantStatus::Missed => Topic::MissedMutant,
            MutantStatus::Justified { .. } => Topic::Justified,
            _ => return,
        };
        let mut location = placed.location;
        if kind == MutantKind::Body {
            location.extent.end = end_of("{", location.extent.start);
        }
        let finding = self.add(topic, &one.id, location, format!("mutant {}", one.status.name()));
        (finding.code, finding.remarks) =
            (Some(placed.label), mutant::remarks(coverage, advice, placed));
        finding.is_implied = match &one.outcome {
            // Another operator that tests reach and do not infect needs a new value, not a vector.
            MutantOutcome::NotInfected(reached_by) => {
                (reached_by.is_empty() && !placed.is_point_reached) || kind.row().effect.is_some()
            }
            _ => false,
        };
    }

    /// Reports the conditions that no test of a requirement covers. An ordinary gap has its own
    /// finding, so it is skipped unless only the level `traced` fails on it.
    fn untraced(&mut self, decision: &'a Decision) {
        let Some(traced) = &decision.traced else { return };
        let fails_alone = self.verdict.failing.contains(&traced.id)
            && !self.verdict.failing.contains(&decision.id);
        let remarks = traced.conditions().filter(|(_, met)| !met).filter_map(|(index, _)| {
            let fate = match decision.statuses[index].is_gap() {
                true => fails_alone.then_some("is covered by no test")?,
                false => "is covered only with tests that verify no requirement",
            };
            Some(Remark::naming(decision, index).prose(fate))
        });
        let remarks = Vec::from_iter(remarks);
        if !remarks.is_empty() {
            let headline = format!(
                "{} not covered by tests of requirements",
                count(remarks.len(), "condition")
            );
            let finding = self.add(Topic::Untraced, &traced.id, decision.location(), headline);
            (finding.code, finding.remarks) = (Some(&*decision.site.text), remarks);
        }
    }

    /// A function that was never entered stands for the statements in it.
    fn unvisited(&mut self) {
        for function in self.file.functions.iter().filter(|one| one.entered_by.is_empty()) {
            let (whole, headline) = (function.location(), "function never entered".into());
            let extent = Extent { end: end_of("fn", whole.extent.start), ..whole.extent };
            let finding =
                self.add(Topic::NeverEntered, &function.id, Location { extent, ..whole }, headline);
            finding.code = Some(&function.site.name);
        }
        let (coverage, statements) = (self.coverage, self.file.statements.unwrap_or_default());
        for statement in statements.iter().filter(|one| one.reached_by.is_empty()) {
            let (Statement { id, justification, .. }, code) = (statement, statement.location());
            let is_unentered = |index: usize| coverage.functions[index].entered_by.is_empty();
            let headline = "statement never reached".into();
            if let Some(reason) = justification {
                let remark =
                    Remark::plain(format!("only a justified outcome reaches it: {reason}"));
                self.add(Topic::Justified, id, code, headline).remarks.push(remark);
            } else if !coverage.enclosing_functions(code).any(is_unentered) {
                self.add(Topic::NeverReached, id, code, headline);
            }
        }
    }

    fn unmeasured(&mut self) {
        for unmeasured in self.file.unmeasured {
            let (id, site) = (&unmeasured.id, &unmeasured.site);
            let headline = format!("decision not measured ({})", site.cause.name());
            let justification = unmeasured.justification.as_ref();
            let topic = justification.map_or(Topic::Unmeasured, |_| Topic::Justified);
            let finding = self.add(topic, id, unmeasured.location(), headline);
            finding.code = Some(&site.text);
            finding.standing = finding.standing.filter(|_| unmeasured.is_gap());
            finding.remarks.push(Remark::plain(&site.reason));
            finding
                .remarks
                .extend(justification.map(|why| Remark::plain(format!("justified: {why}"))));
        }
    }

    fn needless_justifications_and_exclusions(&mut self) {
        for needless in self.file.justifications.iter().filter(|one| !one.needed) {
            let headline = "justification no longer needed".into();
            let finding = self.add_with_reason(
                Topic::NeedlessJustification,
                needless.extent,
                headline,
                &needless.reason,
            );
            finding.standing = Some(GapStanding::Failing);
        }
        for exclusion in self.file.exclusions {
            let what = if exclusion.extent.is_some() { "item" } else { "file" };
            let headline =
                format!("{what} excluded, with {}", count(exclusion.conditions, "condition"));
            let top = Position { line: 1, column: 1 };
            let extent = exclusion.extent.unwrap_or(Extent { start: top, end: top });
            self.add_with_reason(Topic::Excluded, extent, headline, &exclusion.reason).code =
                exclusion.item.as_deref();
        }
    }

    fn not_compiled(&mut self) {
        for NotCompiled { id, site, .. } in self.file.not_compiled {
            let standing = self.file.is_strict.then(|| self.verdict.standing(id));
            let id = self.id_of(&site.item);
            let finding = self.add(
                Topic::NotCompiled,
                &id,
                Location::written(self.file.name, site.extent),
                "not compiled".into(),
            );
            (finding.code, finding.standing) = (Some(&*site.item), standing);
            finding.remarks.push(Remark::plain("needs").code(format!("cfg({})", site.cfg)));
        }
    }

    fn add_with_reason(
        &mut self,
        topic: Topic,
        extent: Extent,
        headline: String,
        reason: &'a str,
    ) -> &mut Finding<'a> {
        let id = self.id_of(reason);
        let finding = self.add(topic, &id, Location::written(self.file.name, extent), headline);
        finding.remarks.push(Remark::plain(reason));
        finding
    }

    fn id_of(&mut self, text: &'a str) -> String {
        let rank = self.ranks.entry(text).and_modify(|rank| *rank += 1).or_default();
        mcdc_source::source_hash(&format!("{}\n{text}\n{rank}", self.file.name))[..16].into()
    }
}

/// A code host or editor that marks the whole of a finding's extent would otherwise paint the whole function.
fn end_of(token: &str, start: Position) -> Position {
    Position { column: start.column + token.len(), ..start }
}
