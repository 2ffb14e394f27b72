//! Confirms each drafted test by compiling, running and measuring it in the module where it will
//! stand.

mod lints;
mod tables;

use crate::api::Api;
use crate::builds::{Appendices, Builds, MODULE, Unlinked};
use crate::discard::DiscardReason;
use crate::emit;
use crate::emit::{Draft, SupportCollector, SupportItem, TableTest};
use crate::goals::{Event, Goal};
use crate::select::{SelectedTests, drop_redundant, met};
use crate::stand_in::StandIns;
use anyhow::Result;
use lints::AllowedLints;
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::status::say;
use mcdc_system::wording::count;
use std::collections::{BTreeMap, BTreeSet};
use tables::TriedTables;

pub struct Confirmer<'a> {
    pub builds: &'a Builds<'a>,
    pub api: &'a Api<'a>,
    pub stand_ins: &'a StandIns,
    /// The attribute of the project's own `async` tests.
    pub async_test: Option<&'a str>,
    pub allowed_lints: AllowedLints,
    tried_tables: TriedTables,
}

/// The home and the draft that an appended line belongs to.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct DraftLineOwner {
    home: usize,
    /// `None` for a prelude, which all the drafts there need.
    draft: Option<usize>,
}

impl<'a> Confirmer<'a> {
    pub fn new(
        builds: &'a Builds<'a>,
        api: &'a Api<'a>,
        stand_ins: &'a StandIns,
        async_test: Option<&'a str>,
    ) -> Self {
        let (allowed_lints, tried_tables) = Default::default();
        Self { builds, api, stand_ins, async_test, allowed_lints, tried_tables }
    }

    /// Keeps the drafts that compile and pass, each with the events that it was measured to cause.
    /// `likely_tables` are tried in the same build, which may spare [`Self::passing_tables`] its own.
    pub fn confirm(
        &mut self,
        goals: &[Goal],
        selection: &mut SelectedTests,
        likely_tables: &[TableTest],
    ) -> Result<()> {
        let coverage = self.builds.coverage;
        let expected = met(coverage, goals, &selection.drafts);
        if !selection.drafts.is_empty() {
            say("Confirming", &count(selection.drafts.len(), "test"));
        }
        let (drafts, mut failures) = (std::mem::take(&mut selection.drafts), Vec::new());
        let all = drafts.iter().chain(likely_tables.iter().map(|it| &it.draft));
        let verdicts = self.try_all(&Vec::from_iter(all.cloned()), goals)?;
        self.tried_tables.record(likely_tables, &verdicts[drafts.len()..]);
        for (draft, verdict) in drafts.iter().zip(verdicts) {
            match verdict {
                Ok(measured) => selection.drafts.push(measured),
                Err(why) => failures.push((draft, why)),
            }
        }
        drop_redundant(coverage, goals, &mut selection.drafts);
        for goal in expected.difference(&met(coverage, goals, &selection.drafts)) {
            let failure =
                failures.iter().find(|(draft, _)| goal.site.among(&draft.events).next().is_some());
            let otherwise = match goal.mutation {
                Some(_) => "does not catch it outside the harness",
                None => "takes another path outside the harness",
            };
            let why = failure.map_or(otherwise, |(_, why)| why);
            selection.discarded.push((*goal, DiscardReason::NotConfirmed(why.into())));
        }
        Ok(())
    }

    /// Those of `tables` that compile and pass.
    pub fn passing_tables(&mut self, tables: Vec<TableTest>) -> Result<Vec<TableTest>> {
        let new = Vec::from_iter(tables.iter().filter(|it| !self.tried_tables.has(it)));
        let verdicts = self.try_all(&Vec::from_iter(new.iter().map(|it| it.draft.clone())), &[])?;
        self.tried_tables.record(new, &verdicts);
        Ok(tables.into_iter().filter_map(|it| self.tried_tables.as_passed(it)).collect())
    }

    /// For each draft, a copy with the events that it was measured to cause, or what went wrong.
    /// Only the mutants among `goals` are tried.
    fn try_all(&mut self, drafts: &[Draft], goals: &[Goal]) -> Result<Vec<Result<Draft, String>>> {
        let mut verdicts = BTreeMap::new();
        while verdicts.len() < drafts.len() {
            let left: Vec<_> =
                drafts.iter().enumerate().filter(|(at, _)| !verdicts.contains_key(at)).collect();
            match self.builds.measure(&self.appendices(&left), goals) {
                // The first Ctrl-C keeps what was found, and a second ends the program at once.
                Err(error)
                    if Exit::of(&error) == Exit::Interrupted && interrupt::is_requested() => {}
                // The linker does not say which test needs the missing function, so this bisects.
                Err(error) if error.is::<Unlinked>() => {
                    let mut left = left;
                    left.sort_by_key(|(_, draft)| draft.operation);
                    for half in left.chunks(left.len().div_ceil(2)) {
                        let (numbers, own): (Vec<usize>, Vec<Draft>) =
                            half.iter().map(|&(number, it)| (number, it.clone())).unzip();
                        let tried = match left.len() {
                            1 => vec![Err(error.to_string())],
                            _ => self.try_all(&own, goals)?,
                        };
                        verdicts.extend(numbers.into_iter().zip(tried));
                    }
                }
                Err(error) => return Err(error),
                Ok(Err(refused)) => {
                    let before = self.allowed_lints.clone();
                    for (DraftLineOwner { home, draft }, mut errors) in refused {
                        errors.retain(|error| !self.allowed_lints.allow(home, error, &before));
                        let Some(error) = errors.first() else { continue };
                        let needs_home = |it: &Draft| self.homes_of(it).contains(&home);
                        let blamed = left.iter().filter(|(number, it)| {
                            draft.map_or_else(|| needs_home(it), |owner| owner == *number)
                        });
                        let verdict = Err(format!("does not compile: {}", error.message));
                        verdicts.extend(blamed.map(|(number, _)| (*number, verdict.clone())));
                    }
                }
                Ok(Ok(mut passed)) => {
                    for (number, draft) in left {
                        // After Ctrl-C no mutant is tried, so the harness's results are trusted.
                        let is_taken_on_trust = |it: &&Event| {
                            matches!(it, Event::Caught(..)) && interrupt::is_requested()
                        };
                        let measured = passed.remove(&name(number)).map(|mut events| {
                            events.extend(draft.events.iter().filter(is_taken_on_trust).cloned());
                            Draft { events, ..draft.clone() }
                        });
                        verdicts.insert(number, measured.ok_or("fails outside the harness".into()));
                    }
                }
            }
        }
        Ok(verdicts.into_values().collect())
    }

    /// The code of a draft, and the items that it needs beside it.
    fn written(&self, draft: &Draft, number: usize) -> (String, Vec<SupportItem>) {
        let (krate, stand_ins) = (self.api.krate, self.stand_ins);
        let supports =
            SupportCollector { krate, stand_ins, module: MODULE, present: &[], drafts: &[] };
        let code = emit::function(draft, &name(number), self.async_test);
        let needed = supports.of(&Draft { cfg: Default::default(), ..draft.clone() }, &code);
        (code, needed)
    }

    fn homes_of(&self, draft: &Draft) -> BTreeSet<usize> {
        self.written(draft, 0).1.iter().map(|it| it.home).chain([draft.home]).collect()
    }

    /// An item that several tests need is owned by the first of them, which is blamed if it fails.
    fn appendices(&self, drafts: &[(usize, &Draft)]) -> Appendices<'_, DraftLineOwner> {
        let (mut appendices, mut added) = (Appendices::new(self.api.krate), Vec::new());
        for &(number, draft) in drafts {
            let mut push = |home: usize, code: &str| {
                // A warning would fail a suite that is run with `-D warnings`.
                let allowed = String::from_iter(self.allowed_lints.of(home).map(|it| it.mark));
                let attributes = format!("#![deny(warnings)] {allowed}");
                appendices.begin(home, Some(DraftLineOwner { home, draft: None }), &attributes);
                appendices.push(home, Some(DraftLineOwner { home, draft: Some(number) }), code);
            };
            let (code, all) = self.written(draft, number);
            for needed in all {
                if !added.contains(&needed) {
                    push(needed.home, &needed.code);
                    added.push(needed);
                }
            }
            push(draft.home, &code);
        }
        appendices
    }
}

fn name(number: usize) -> String {
    format!("candidate_{number}")
}
