//! Compiles, runs and measures each test as it will stand.

use super::api::Api;
use super::appendix::{Appendices, MODULE};
use super::builds::Builds;
use super::draft::Draft;
use super::drafting::Loss;
use super::emit;
use super::goals::{Event, Goal};
use super::lints::Allowances;
use super::select::{Selection, drop_redundant, met};
use super::stand_in::StandIns;
use super::support::{Needed, Supports};
use super::unlinked::Unlinked;
use anyhow::Result;
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::status::say;
use mcdc_system::wording::count;
use std::collections::{BTreeMap, BTreeSet};

pub struct Confirmer<'a> {
    pub builds: &'a Builds<'a>,
    pub api: &'a Api<'a>,
    pub stand_ins: &'a StandIns,
    /// The attribute of the project's own `async` tests.
    pub async_test: Option<&'a str>,
    pub allowances: Allowances,
}

/// Whose a line is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Owner {
    home: usize,
    /// `None` for a prelude, which all the drafts there need.
    draft: Option<usize>,
}

impl Confirmer<'_> {
    /// Keeps the drafts that compile and pass, each with the events that it was measured to cause.
    pub fn confirm(&mut self, goals: &[Goal], selection: &mut Selection) -> Result<()> {
        let coverage = self.builds.coverage;
        let hoped = met(coverage, goals, &selection.drafts);
        if !selection.drafts.is_empty() {
            say("Confirming", &count(selection.drafts.len(), "test"));
        }
        let (drafts, mut failures) = (std::mem::take(&mut selection.drafts), Vec::new());
        for (draft, verdict) in drafts.iter().zip(self.try_all(&drafts, goals)?) {
            match verdict {
                Ok(measured) => selection.drafts.push(measured),
                Err(why) => failures.push((draft, why)),
            }
        }
        drop_redundant(coverage, goals, &mut selection.drafts);
        for goal in hoped.difference(&met(coverage, goals, &selection.drafts)) {
            let failure =
                failures.iter().find(|(draft, _)| goal.site.among(&draft.events).next().is_some());
            let otherwise = match goal.mutation {
                Some(_) => "does not catch it outside the harness",
                None => "takes another path outside the harness",
            };
            let why = failure.map_or(otherwise, |(_, why)| why);
            selection.lost.push((*goal, Loss::NotConfirmed(why.into())));
        }
        Ok(())
    }

    /// For each draft, itself as it was measured, or what it did wrong. It catches no mutant but those
    /// among `goals`.
    pub fn try_all(
        &mut self,
        drafts: &[Draft],
        goals: &[Goal],
    ) -> Result<Vec<Result<Draft, String>>> {
        let mut verdicts = BTreeMap::new();
        while verdicts.len() < drafts.len() {
            let left: Vec<_> =
                drafts.iter().enumerate().filter(|(at, _)| !verdicts.contains_key(at)).collect();
            match self.builds.measure(&self.appendices(&left), goals) {
                // The first Ctrl-C keeps what was found, and a second ends the program at once.
                Err(error)
                    if Exit::of(&error) == Exit::Interrupted && interrupt::is_requested() => {}
                // The linker does not say which test it is that needs a function.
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
                    let before = self.allowances.clone();
                    for (Owner { home, draft }, mut errors) in refused {
                        errors.retain(|error| !self.allowances.excuse(home, error, &before));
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
                        // After Ctrl-C no mutant is tried, so the harness's word must do.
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

    /// Its code, and what that needs beside it.
    fn written(&self, draft: &Draft, number: usize) -> (String, Vec<Needed>) {
        let (krate, stand_ins) = (self.api.krate, self.stand_ins);
        let supports = Supports { krate, stand_ins, module: MODULE, present: &[], drafts: &[] };
        let code = emit::function(draft, &name(number), self.async_test);
        let needed = supports.of(&Draft { cfg: Default::default(), ..draft.clone() }, &code);
        (code, needed)
    }

    fn homes_of(&self, draft: &Draft) -> BTreeSet<usize> {
        self.written(draft, 0).1.iter().map(|it| it.home).chain([draft.home]).collect()
    }

    /// An error in what several tests need is the first one's, and then the next one's.
    fn appendices(&self, drafts: &[(usize, &Draft)]) -> Appendices<'_, Owner> {
        let (mut appendices, mut added) = (Appendices::new(self.api.krate), Vec::new());
        for &(number, draft) in drafts {
            let mut push = |home: usize, code: &str| {
                // A warning would fail a suite that is run with `-D warnings`.
                let allowed = String::from_iter(self.allowances.of(home).map(|it| it.mark));
                let attributes = format!("#![deny(warnings)] {allowed}");
                appendices.begin(home, Some(Owner { home, draft: None }), &attributes);
                appendices.push(home, Some(Owner { home, draft: Some(number) }), code);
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
