//! Compiles, runs and measures each test as it will stand, and then names it for what it showed.

use super::api::Api;
use super::builds::Builds;
use super::emit::{self, Support};
use super::harness::Appendix;
use super::pending::PendingTest;
use super::select::{Loss, Selection, drop_redundant, met, owed_to};
use super::status::say;
use super::under_test::CrateUnderTest;
use crate::draft::Draft;
use crate::prelude;
use anyhow::Result;
use mcdc_coverage::Coverage;
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::wording::count;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Not that of generated tests, which the file may have already.
const MODULE: &str = "__mcdc_candidates";

/// Keeps the drafts that compile and pass, each with the events that it was measured to cause.
pub fn confirm(builds: &Builds<'_>, api: &Api, selection: &mut Selection) -> Result<()> {
    let (coverage, goals) = (builds.coverage, &builds.subject.goals);
    let hoped = met(coverage, goals, &selection.drafts);
    let mut drafts: BTreeMap<usize, Draft> = selection.drafts.drain(..).enumerate().collect();
    let mut failures: Vec<(Draft, String)> = Vec::new();
    if !drafts.is_empty() {
        say("Confirming", &count(drafts.len(), "test"));
    }
    while !drafts.is_empty() {
        match builds.measure(&api.krate, &appendices(api, &drafts), MODULE) {
            // The first Ctrl-C keeps what was found, and a second ends the program at once.
            Err(error) if Exit::of(&error) == Exit::Interrupted && interrupt::is_requested() => {}
            Err(error) => return Err(error),
            Ok(Err(refused)) => {
                let failure = |(number, error)| {
                    Some((drafts.remove(&number)?, format!("does not compile: {error}")))
                };
                failures.extend(refused.into_iter().filter_map(failure));
            }
            Ok(Ok(mut passed)) => {
                for (number, draft) in std::mem::take(&mut drafts) {
                    match passed.remove(&name(number)) {
                        Some(events) => selection.drafts.push(Draft { events, ..draft }),
                        None => failures.push((draft, "fails outside the harness".into())),
                    }
                }
            }
        }
    }
    drop_redundant(coverage, goals, &mut selection.drafts);
    for goal in hoped.difference(&met(coverage, goals, &selection.drafts)) {
        let failure =
            failures.iter().find(|(draft, _)| goal.site.among(&draft.events).next().is_some());
        let why = failure.map_or("takes another path outside the harness", |(_, why)| why);
        selection.lost.push((*goal, Loss::NotConfirmed(why.into())));
    }
    Ok(())
}

fn name(number: usize) -> String {
    format!("candidate_{number}")
}

fn appendices(api: &Api, drafts: &BTreeMap<usize, Draft>) -> BTreeMap<usize, Appendix<usize>> {
    let appendix = |file: usize| {
        let (mut appendix, prelude) = (Appendix::default(), prelude::prelude(&api.krate, file));
        appendix.push(None, format!("#[cfg(test)] mod {MODULE} {{ {}", quote!(#(#prelude)*)));
        let mut helpers = BTreeSet::new();
        for (&number, draft) in drafts.iter().filter(|(_, draft)| draft.file == file) {
            let code = emit::pretty(&emit::function(draft, &name(number)));
            code.lines().for_each(|line| appendix.push(Some(number), line));
            helpers.extend(emit::helpers(&code).into_iter().map(|helper| helper.code));
        }
        helpers
            .iter()
            .flat_map(|code| code.lines())
            .chain(["}"])
            .for_each(|line| appendix.push(None, line));
        (file, appendix)
    };
    drafts
        .values()
        .map(|draft| draft.file)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .map(appendix)
        .collect()
}

/// In each file, in the order of the code that they are about.
pub fn pending_tests(
    root: &Path,
    subject: &CrateUnderTest<'_>,
    api: &Api,
    coverage: &Coverage,
    drafts: &[Draft],
) -> Vec<PendingTest> {
    let mut by_file: BTreeMap<usize, Vec<_>> = BTreeMap::new();
    for (index, draft) in drafts.iter().enumerate() {
        let owed = owed_to(coverage, &subject.goals, drafts, index);
        let place = owed.iter().map(|(goal, _)| (goal.site.place(coverage), goal.condition)).min();
        let titled =
            emit::title(coverage, draft, &owed).map(|title| ((draft.private, place), title, draft));
        by_file.entry(draft.file).or_default().extend(titled);
    }
    let mut tests = Vec::new();
    for (index, mut titled) in by_file {
        titled.sort_by_key(|(order, ..)| *order);
        let (file, prelude) = (&api.krate.files[index], prelude::prelude(&api.krate, index));
        let mut taken: BTreeSet<String> = file.generated.iter().cloned().collect();
        let (mut names, mut texts) = (Vec::new(), vec![emit::pretty(&quote!(#(#prelude)*))]);
        for (_, (stem, comment), draft) in &titled {
            // A test would hide its namesake from the tests that call that.
            let is_free = |name: &String| {
                !api.krate.names.is_taken(&file.module, name) && taken.insert(name.clone())
            };
            let name = [stem.clone()]
                .into_iter()
                .chain((2..).map(|number| format!("{stem}_{number}")))
                .find(is_free)
                .unwrap_or_default();
            let comment: String = comment
                .iter()
                .map(|line| format!("/// {line}").trim_end().to_owned() + "\n")
                .collect();
            texts.push(comment + &emit::pretty(&emit::function(draft, &name)));
            names.push(name);
        }
        let helpers = emit::helpers(&texts.concat());
        texts.extend(helpers.iter().map(|helper| helper.code.clone()));
        let laid_out = emit::lay_out(
            &texts,
            &root.join(&file.path).with_file_name(""),
            subject.target.edition.as_str(),
        );
        let helper_codes = &laid_out[1 + names.len()..];
        for ((name, code), (.., draft)) in names.into_iter().zip(&laid_out[1..]).zip(titled) {
            let needed: Vec<_> =
                emit::helpers(code).into_iter().map(|helper| helper.mark).collect();
            let helpers = helpers
                .iter()
                .zip(helper_codes)
                .filter(|(helper, _)| needed.contains(&helper.mark));
            let ran = draft
                .events
                .iter()
                .map(|event| event.site().place(coverage).0)
                .chain([file.path.as_str()]);
            tests.push(PendingTest {
                name,
                file: file.path.clone(),
                private: draft.private,
                code: code.clone(),
                prelude: laid_out[0].clone(),
                helpers: helpers
                    .map(|(helper, code)| Support { mark: helper.mark.clone(), code: code.clone() })
                    .collect(),
                sources: ran
                    .filter_map(|file| {
                        Some((file.into(), coverage.sources.get(file)?.hash.clone()))
                    })
                    .collect(),
            });
        }
    }
    tests
}
