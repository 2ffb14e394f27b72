//! Writes the JSON report, by converting the model to the types in `schema`.

pub(crate) mod schema;

use crate::mutant::fate_in_words;
use crate::remark::need_in_words;
use crate::requirements::{RequirementRow, implemented_by};
use crate::results::ReportInput;
use mcdc_coverage as coverage;
use mcdc_coverage::{Coverage, GapStanding, GateFailure, Status, ThresholdCheck, Verdict};
use mcdc_run as run;
use mcdc_solve::Advice;
use mcdc_source::Extent;
use schema::*;
use std::io::{self, Write};

/// Rises only when a field changes its meaning or goes away.
const SCHEMA: u32 = 1;

pub fn write(results: &ReportInput, out: &mut dyn Write) -> io::Result<()> {
    let ReportInput { coverage, verdict, .. } = results;
    let standing = |id: &str, has_gap: bool| {
        has_gap.then(|| match verdict.standing(id) {
            GapStanding::Failing => "failing",
            GapStanding::Tolerated => "tolerated",
            GapStanding::Old => "old",
        })
    };
    let decisions = coverage.decisions.iter();
    let functions = coverage.functions.iter().map(|one| Function {
        id: &one.id,
        place: place(&one.file, one.site.extent),
        expansion: expansion(one.site.expansion.as_ref()),
        name: &one.site.name,
        entered: !one.entered_by.is_empty(),
        requirements: implemented_by(coverage, one),
        standing: standing(&one.id, one.entered_by.is_empty()),
    });
    let statements = coverage.statements.as_ref().map(|all| {
        all.iter().map(|one| Statement {
            place: place(&one.file, one.extent),
            expansion: expansion(one.expansion.as_ref()),
            reached: !one.reached_by.is_empty(),
            justification: one.justification.as_deref(),
            standing: standing(&one.id, one.is_gap()),
        })
    });
    let mutants = coverage.mutants().map(|one| Mutant {
        standing: standing(&one.mutant.id, one.mutant.is_missed()),
        ..mutant(results, one)
    });
    let files = coverage.sources.keys().map(|name| coverage.file(name)).map(|file| File {
        file: file.name,
        sha256: &file.source.hash,
        totals: totals(file.totals(), results.advice.infeasible_among(file.decisions)),
    });
    let not_compiled =
        coverage.not_compiled.iter().map(|coverage::NotCompiled { id, file, site, .. }| {
            NotCompiled {
                file,
                line: site.extent.start.line,
                item: &site.item,
                cfg: &site.cfg,
                standing: standing(id, coverage.is_strict()),
            }
        });
    let tests = results.test_rows().into_iter().map(|row| Test {
        name: row.name,
        binary: row.binary,
        result: row.outcome.name(),
        requirements: row.requirements,
    });
    let matrix = results.matrix();
    let report = Report {
        schema: SCHEMA,
        criterion: coverage.criterion,
        strict: coverage.is_strict(),
        paths: &coverage.paths,
        totals: totals(results.totals, results.infeasible()),
        without_generated_tests: coverage
            .without_generated_tests
            .map(|ungenerated| totals(ungenerated, 0)),
        gate: Gate {
            passed: verdict.passed(),
            scope: verdict.scope.as_deref(),
            failures: verdict.failures.iter().map(ToString::to_string).collect(),
            thresholds: thresholds(verdict),
        },
        decisions: decisions
            .map(|one| {
                decision(one, results.advice.of(one), coverage, standing(&one.id, one.has_gaps()))
            })
            .collect(),
        unmeasured: (coverage.unmeasured.iter())
            .map(|one| unmeasured(one, standing(&one.id, one.is_gap())))
            .collect(),
        not_compiled: not_compiled.collect(),
        functions: functions.collect(),
        statements: statements.map(Iterator::collect),
        mutants: coverage.mutant_set.is_any().then(|| mutants.collect()),
        justifications: coverage.justifications.iter().map(justification).collect(),
        exclusions: coverage.exclusions.iter().map(exclusion).collect(),
        files: files.collect(),
        per_test: coverage.per_test,
        runs: coverage.provenance.iter().map(provenance).collect(),
        tests: tests.collect(),
        requirement_list: matrix
            .as_ref()
            .map(|it| RequirementList { file: it.file, sha256: it.sha256 }),
        requirements: matrix.map(|it| it.requirements.into_iter().map(requirement).collect()),
    };
    serde_json::to_writer_pretty(&mut *out, &report)?;
    writeln!(out)
}

fn place(file: &str, extent: Extent) -> JsonPosition<'_> {
    JsonPosition { file, line: extent.start.line, column: extent.start.column }
}

pub(crate) fn expansion(site: Option<&run::site::Expansion>) -> Option<Expansion<'_>> {
    site.map(|it| Expansion {
        call: place(&it.file, it.extent),
        arguments: it.arguments.iter().map(|(name, tokens)| (&**name, &**tokens)).collect(),
    })
}

fn totals(totals: coverage::Totals, infeasible: usize) -> Totals {
    let coverage::Totals { conditions, covered, justified, .. } = totals;
    let levels = totals.levels().into_iter();
    let levels =
        levels.map(|(level, coverage::Ratio { met, total })| (level.key(), Ratio { met, total }));
    Totals { conditions, covered, justified, infeasible, levels: levels.collect() }
}

fn decision<'a>(
    decision: &'a coverage::Decision,
    advice: &'a Advice,
    coverage: &Coverage,
    standing: Option<&'static str>,
) -> Decision<'a> {
    let coverage::Decision { id, file, site, statuses, vectors, .. } = decision;
    let conditions = site.conditions.iter().zip(0..).map(|(condition, k)| Condition {
        text: &condition.text,
        line: condition.extent.start.line,
        column: condition.extent.start.column,
        status: advice.status(decision, k),
        pair: if let Status::Covered(pair) = statuses[k] { pair } else { None },
        reason: advice.reason(decision, k),
        rule: statuses[k].rule(),
        proof: statuses[k].proof(),
        left_by_generate: decision
            .search_failure(k)
            .map(|it| SearchFailure { reason: &it.reason, detail: it.detail.as_deref() }),
        traced: decision.traced.as_ref().and_then(|traced| traced.met[k]),
    });
    let vectors = vectors.iter().map(|seen| Seen {
        values: &seen.vector,
        outcome: seen.outcome,
        tests: coverage.test_names(&seen.tests),
    });
    let missing = advice.missing.iter().map(|missing| Missing {
        values: &missing.vector,
        outcome: missing.outcome,
        inputs: missing.inputs.iter().map(|input| (&*input.name, &*input.value)).collect(),
        needs: missing.needs.iter().map(need_in_words).collect(),
    });
    Decision {
        id,
        place: place(file, site.extent),
        expansion: expansion(site.expansion.as_ref()),
        function: &site.function,
        kind: site.kind,
        text: &site.text,
        conditions: conditions.collect(),
        vectors: vectors.collect(),
        missing: missing.collect(),
        warnings: &advice.warnings,
        standing,
    }
}

fn mutant<'a>(results: &'a ReportInput, placed: coverage::PlacedMutant<'a>) -> Mutant<'a> {
    let coverage::PlacedMutant { mutant: one, location, text, function, decision, .. } = placed;
    let mut tests =
        one.outcome.tests().map(|it| results.coverage.test_names(it)).unwrap_or_default();
    let (test, ran_by) =
        if one.outcome.is_caught() { (tests.pop(), Vec::new()) } else { (None, tests) };
    let why_missed = || one.is_missed().then(|| fate_in_words(results.coverage, placed));
    Mutant {
        id: &one.id,
        place: place(location.file, location.extent),
        end_line: location.extent.end.line,
        end_column: location.extent.end.column,
        expansion: expansion(location.expansion),
        function,
        decision: decision.map(|it| &*it.id),
        kind: one.mutation.kind().row().name,
        text,
        replacement: &one.replacement,
        status: one.status.name(),
        reused: one.is_reused,
        test,
        ran_by,
        reason: one.status.justification().map(String::from).or_else(why_missed),
        inputs: results
            .advice
            .killing_inputs(one)
            .iter()
            .map(|input| (&*input.name, &*input.value))
            .collect(),
        standing: None,
    }
}

fn unmeasured<'a>(one: &'a coverage::Unmeasured, standing: Option<&'static str>) -> Unmeasured<'a> {
    Unmeasured {
        id: &one.id,
        place: place(&one.file, one.site.extent),
        expansion: expansion(one.site.expansion.as_ref()),
        function: &one.site.function,
        kind: one.site.kind,
        text: &one.site.text,
        cause: one.site.cause,
        reason: &one.site.reason,
        justification: one.justification.as_deref(),
        standing,
    }
}

fn thresholds(verdict: &Verdict) -> Vec<Threshold<'_>> {
    let missed = verdict.failures.iter().filter_map(|failure| match failure {
        GateFailure::Below(check) => Some(check),
        _ => None,
    });
    let all = missed.chain(&verdict.reached).map(
        |ThresholdCheck { level, ratio, threshold, paths, .. }| Threshold {
            level: level.key(),
            paths: paths.as_deref(),
            threshold: threshold.to_string(),
            met: ratio.met,
            total: ratio.total,
            reached: ratio.reaches(*threshold),
        },
    );
    all.collect()
}

fn requirement(RequirementRow { requirement, tests, lacks }: RequirementRow) -> Requirement {
    let coverage::Requirement { id, text, functions, .. } = requirement;
    let coverage::Requirement { passed, conditions, covered, justified, .. } = *requirement;
    let open = Vec::from_iter(requirement.open.iter().map(|it| OpenCondition {
        place: JsonPosition { file: &it.file, line: it.start.line, column: it.start.column },
        expansion: expansion(it.expansion.as_ref()),
        text: &it.text,
    }));
    Requirement { id, text, tests, passed, functions, conditions, covered, justified, open, lacks }
}

fn justification(one: &coverage::Justification) -> Justification<'_> {
    let place = place(&one.file, one.extent);
    let standing = (!one.needed).then_some("failing");
    Justification {
        place,
        condition: one.condition,
        mutants: one.is_for_mutants,
        reason: &one.reason,
        needed: one.needed,
        standing,
    }
}

fn exclusion(one: &coverage::Exclusion) -> Exclusion<'_> {
    let lines = one.extent.map(|extent| [extent.start.line, extent.end.line]);
    Exclusion {
        file: &one.file,
        lines,
        item: one.item.as_deref(),
        reason: &one.reason,
        conditions: one.conditions,
    }
}

pub(crate) fn provenance(run: &run::Provenance) -> Run<'_> {
    Run {
        tool_version: &run.tool_version,
        toolchain: &run.toolchain,
        target: &run.target,
        features: &run.features,
        arguments: &run.arguments,
        commit: run.commit.as_deref(),
        only_marked: run.only_marked,
        transport: run.transport,
        strict: run.strict,
        dirty: run.dirty,
        command: run.command.as_deref(),
        profile: run.profile.as_deref(),
        runner: &run.runner,
        flags: &run.flags,
        inputs: &run.inputs,
        edited: &run.edited,
        cross_check: run.cross_check.as_deref(),
    }
}
