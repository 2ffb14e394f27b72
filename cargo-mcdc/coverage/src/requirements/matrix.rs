//! Counts what the tests of each requirement cover, and what all such tests cover together.

use super::links::{TagLinks, TaggedCode};
use super::list::RequirementList;
use super::syntax::TagSyntax;
use crate::traceability::{OpenCondition, Requirement, Traceability, Traced};
use crate::{Coverage, Decision, Function, Location, Status};
use anyhow::{Result, ensure};
use mcdc_run::{Outcome, Test, Witnesses};
use mcdc_system::exit::Exit;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

const NOT_PER_TEST: &str = "coverage by requirement needs every test behind each vector, and each test's \
    result\nhelp: run the tests with `--requirements` or `--per-test`";

impl Coverage {
    /// Ties the requirements in `list` to the code and the tests under `root`. Returns warnings.
    pub fn trace(
        &mut self,
        root: &Path,
        list: &RequirementList,
        syntax: &TagSyntax,
    ) -> Result<Vec<String>> {
        let has_results = self.tests_run == 0 || !self.results.is_empty();
        ensure!(self.per_test && has_results, Exit::NoData.because(NOT_PER_TEST));
        let TagLinks { mut code, mut tests, warnings } = TagLinks::find(self, root, list, syntax)?;
        let passed = self.results.iter().filter(|it| it.outcome == Outcome::Passed);
        let passed = BTreeSet::from_iter(passed.map(|it| &it.test));
        let numbers = BTreeMap::<&Test, usize>::from_iter(self.tests.iter().zip(0..));

        let (file, sha256) = (list.file.clone(), list.sha256.clone());
        let (mut all, mut traced) =
            (Traceability { file, sha256, ..Traceability::default() }, Witnesses::new());
        for (id, text) in list.rows.iter().cloned() {
            let (tests, code) = (tests.remove(&id).unwrap_or_default(), code.remove(&id));
            let own = tests.iter().filter(|test| passed.contains(test));
            let witnesses =
                Witnesses::from_iter(own.clone().filter_map(|test| numbers.get(test)).copied());
            let mut requirement =
                Requirement { id, text, passed: own.count(), ..Requirement::default() };
            if let Some(code) = code {
                self.count(&mut requirement, code, &witnesses, &mut all);
            }
            for test in &tests {
                all.by_test.entry(test.clone()).or_default().insert(requirement.id.clone());
            }
            traced.extend(witnesses);
            all.requirements.push(Requirement { tests, ..requirement });
        }
        let each = Vec::from_iter(self.decisions.iter().map(|one| self.traced(one, &traced)));
        self.decisions.iter_mut().zip(each).for_each(|(one, traced)| one.traced = Some(traced));
        self.traceability = Some(all);
        Ok(list.warnings.iter().cloned().chain(warnings).collect())
    }

    fn count(
        &self,
        requirement: &mut Requirement,
        code: TaggedCode,
        tests: &Witnesses,
        all: &mut Traceability,
    ) {
        let tagged = || code.extents.iter().map(|(file, extent)| Location::written(file, *extent));
        let holds = |inner: Location| tagged().any(|outer| outer.contains(inner));
        // A function that a macro makes is there once for each expansion.
        let enclosing = Vec::from_iter(tagged().filter_map(|inner| {
            let functions = self.file(inner.file).functions.iter().map(|it| it.site.extent);
            Some((inner.file, functions.rev().find(|it| it.contains(inner.extent))?))
        }));
        let is_enclosing = |it: &Function| enclosing.contains(&(&it.file, it.site.extent));
        for function in self.functions.iter().filter(|it| holds(it.location()) || is_enclosing(it))
        {
            requirement.functions.insert(function.site.name.clone());
            all.by_function.entry(function.id.clone()).or_default().insert(requirement.id.clone());
        }
        for decision in self.decisions.iter().filter(|it| holds(it.location())) {
            let totals = decision.totals();
            requirement.conditions += totals.conditions;
            requirement.justified += totals.justified;
            let statuses = self.statuses_from_tests(decision, tests);
            requirement.covered +=
                statuses.iter().filter(|it| matches!(it, Status::Covered(_))).count();
            let open = Vec::from_iter((0..statuses.len()).filter(|&k| {
                statuses[k].is_gap() && decision.statuses[k].justification().is_none()
            }));
            requirement.open.extend(open.iter().map(|&k| self.open_condition(decision, k)));
            all.by_decision
                .entry(decision.id.clone())
                .or_default()
                .insert(requirement.id.clone(), open);
        }
        requirement.places = code.places;
    }

    fn open_condition(&self, decision: &Decision, index: usize) -> OpenCondition {
        let condition = &decision.site.conditions[index];
        OpenCondition {
            decision: decision.id.clone(),
            file: decision.file.clone(),
            start: condition.extent.start,
            text: self.file(&decision.file).with_operand(&condition.text, condition.extent).into(),
            expansion: decision.site.expansion.clone(),
        }
    }

    fn traced(&self, decision: &Decision, tests: &Witnesses) -> Traced {
        let met = |(own_status, status): (Status, &Status)| {
            (own_status != Status::Constant)
                .then(|| !own_status.is_gap() || status.justification().is_some())
        };
        let own = |decisions: &str| format!("{decisions}-traced");
        Traced {
            id: own(&decision.id),
            aliases: decision.aliases.of_part(own),
            met: self
                .statuses_from_tests(decision, tests)
                .into_iter()
                .zip(&decision.statuses)
                .map(met)
                .collect(),
        }
    }

    fn statuses_from_tests(&self, decision: &Decision, tests: &Witnesses) -> Vec<Status> {
        let all = decision.evaluations().into_iter().zip(&decision.vectors);
        let own = all
            .filter(|(_, seen)| !seen.tests.is_disjoint(tests))
            .map(|(evaluation, _)| evaluation);
        decision.statuses_from(&Vec::from_iter(own), self.criterion)
    }
}
