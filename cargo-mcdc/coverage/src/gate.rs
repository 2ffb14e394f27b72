//! The gate: compares coverage with its thresholds, and gives the verdict.

use super::goal::CoverageGoal;
use super::policy::AppliedThreshold;
use super::{
    Baseline, Changes, Coverage, GateFailure, Level, Location, Narrowing, Ratio, Threshold,
    ThresholdCheck, ThresholdPolicy, Verdict,
};
use std::collections::{BTreeMap, BTreeSet};

#[derive(Debug, Default)]
pub struct Gate {
    pub policy: ThresholdPolicy,
    pub baseline: Option<Baseline>,
    pub changes: Option<Changes>,
    /// The paths of `--only`, to which the coverage must have been narrowed.
    pub only: Vec<String>,
}

/// The goals that count towards one threshold.
struct Tally<'a> {
    demand: AppliedThreshold<'a>,
    ratio: Ratio,
    /// The ids of what falls short.
    open: BTreeSet<&'a str>,
}

/// What the gate has counted so far.
#[derive(Default)]
struct GateCounts<'a> {
    /// Keyed by level, by the index of the rule that sets the threshold, and by what is left out.
    tallies: BTreeMap<(Level, Option<usize>, Option<Narrowing>), Tally<'a>>,
    never_entered: BTreeSet<&'a str>,
    unmeasured: BTreeSet<&'a str>,
    not_compiled: BTreeSet<&'a str>,
}

impl Gate {
    pub fn judge(&self, coverage: &Coverage) -> Verdict {
        let is_for_some_files = !self.only.is_empty();
        let mut verdict = Verdict { scope: self.scope(), is_for_some_files, ..Verdict::default() };
        let mut count = GateCounts::default();
        for file in coverage.files() {
            let mut by_call = BTreeMap::new();
            let items = Vec::from_iter(file.gated());
            let excuses = self.baseline.as_ref().map(|baseline| baseline.excuses(file, &items));
            for item in items {
                let call = item.location.call().map(|(file, _)| file);
                let demands = by_call
                    .entry(call)
                    .or_insert_with(|| self.demands(item.location, file.is_strict));
                let excuse = excuses.as_ref().and_then(|all| all.get(item.id));
                let (had_gaps, mut has_gated_gap) = (item.gaps().next().is_some(), false);
                verdict.closed += usize::from(!had_gaps && excuse.is_some());
                for &(goal, met) in &item.goals {
                    let is_new = met || !excuse.is_some_and(|excuse| excuse.applies_to(goal));
                    // The baseline and `--since` are counted apart, so that a change must pass
                    // under each.
                    let counts = [
                        self.baseline.as_ref().map(|_| (Some(Narrowing::Baseline), is_new)),
                        self.changes
                            .as_ref()
                            .map(|all| (Some(Narrowing::Since), all.affect_goal(&item, goal))),
                        (self.baseline.is_none() && self.changes.is_none()).then_some((None, true)),
                    ];
                    for (narrowing, _) in counts.into_iter().flatten().filter(|(_, counts)| *counts)
                    {
                        has_gated_gap |= !met;
                        count.add(item.id, (goal, met), narrowing, demands);
                    }
                }
                if had_gaps && !has_gated_gap {
                    verdict.old.insert(item.id.into());
                }
            }
        }
        verdict.failures.extend(coverage.unfit_as_evidence());
        count.finish(&mut verdict);
        let needless = coverage.justifications.iter().filter(|one| !one.needed).count();
        verdict
            .failures
            .extend((needless > 0).then_some(GateFailure::NeedlessJustifications(needless)));
        verdict
    }

    /// The threshold for each level. Where the files of a macro and of its call differ, the higher
    /// one holds.
    fn demands(
        &self,
        code: Location,
        is_strict: bool,
    ) -> [Option<AppliedThreshold<'_>>; Level::ALL.len()] {
        let all = AppliedThreshold { threshold: Threshold::FULL, rule: None };
        Level::ALL.map(|level| {
            let implied = (is_strict && level == Level::Statement).then_some(all);
            let each = code.files().filter_map(|file| self.policy.demand(file, level).or(implied));
            each.reduce(|one, next| if next.threshold > one.threshold { next } else { one })
        })
    }

    fn scope(&self) -> Option<String> {
        let changed =
            self.changes.as_ref().map(|all| format!("code changed since {}", all.revision));
        let gaps = match (&self.baseline, changed) {
            (Some(_), Some(changed)) => Some(format!("new gaps and {changed}")),
            (Some(_), None) => Some("new gaps".into()),
            (None, changed) => changed,
        };
        let paths = (!self.only.is_empty()).then(|| self.only.join(", "));
        gaps.into_iter().chain(paths).reduce(|gaps, paths| format!("{gaps} in {paths}"))
    }
}

impl<'a> GateCounts<'a> {
    /// `demands` has one entry for each level.
    fn add(
        &mut self,
        id: &'a str,
        (goal, met): (CoverageGoal, bool),
        narrowing: Option<Narrowing>,
        demands: &[Option<AppliedThreshold<'a>>],
    ) {
        let is_full = |level: Level| {
            demands[level as usize].is_some_and(|it| it.threshold == Threshold::FULL)
        };
        let wants_all = is_full(Level::Mcdc);
        // What has no probes has no mutants either.
        let wants_every_decision = wants_all || is_full(Level::Mutants);
        let open = (!met).then_some(id);
        match goal {
            CoverageGoal::Entered if wants_all => self.never_entered.extend(open),
            CoverageGoal::Measured | CoverageGoal::Built(_) if wants_every_decision => {
                self.unmeasured.extend(open)
            }
            CoverageGoal::Compiled if wants_all => self.not_compiled.extend(open),
            _ => {}
        }
        let Some(level) = goal.level() else { return };
        let Some(demand) = demands[level as usize] else { return };
        let key = (level, demand.rule.map(|(place, _)| place), narrowing);
        let empty = Tally { demand, ratio: Ratio::default(), open: BTreeSet::new() };
        let tally = self.tallies.entry(key).or_insert(empty);
        tally.ratio += Ratio { met: met.into(), total: 1 };
        tally.open.extend(open);
    }

    fn finish(self, verdict: &mut Verdict) {
        let mut fail = |failure: GateFailure, ids: BTreeSet<&str>| {
            if !ids.is_empty() {
                verdict.failures.push(failure);
                verdict.failing.extend(ids.into_iter().map(String::from));
            }
        };
        for ((level, _, narrowing), Tally { demand, ratio, open }) in self.tallies {
            let AppliedThreshold { threshold, rule } = demand;
            let paths = rule.map(|(_, files)| files.to_string());
            let check = ThresholdCheck { level, ratio, threshold, paths, narrowing };
            match ratio.reaches(threshold) {
                true => verdict.reached.push(check),
                false => fail(GateFailure::Below(check), open),
            }
        }
        fail(GateFailure::NeverEntered(self.never_entered.len()), self.never_entered);
        fail(GateFailure::Unmeasured(self.unmeasured.len()), self.unmeasured);
        fail(GateFailure::NotCompiled(self.not_compiled.len()), self.not_compiled);
    }
}

impl Coverage {
    /// Why no figure of this run could pass, however high.
    pub fn unfit_as_evidence(&self) -> Option<GateFailure> {
        let only_marked = self.provenance.iter().any(|run| run.only_marked);
        let differences = self.provenance.iter().flat_map(|run| &run.cross_check).flatten();
        let differences = Vec::from_iter(differences.cloned());
        if !differences.is_empty() {
            Some(GateFailure::DiffersWithoutProbes(differences))
        } else if self.tests_failed {
            Some(GateFailure::TestFailed)
        } else if self.tests_run == 0
            && !matches!(&self.provenance[..], [run] if run.is_empty_shard)
        {
            Some(GateFailure::NoTestRan)
        } else {
            (only_marked && self.files().all(|file| file.has_only_removed_code()))
                .then_some(GateFailure::NothingMarked)
        }
    }
}
