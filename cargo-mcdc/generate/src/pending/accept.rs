//! Writes the accepted changes into the user's source.

use super::change::{Change, PendingTest};
use super::insert::{declared, inserted};
use super::place::GeneratedModule;
use super::remove::{is_empty_file, replaced, without_empty_module};
use super::store::{Pending, hashes};
use anyhow::{Context, Result};
use mcdc_system::{exit::Exit, files};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;

#[derive(Default)]
pub struct Accepted {
    /// How many changes of each kind each file got.
    pub made: BTreeMap<(String, Change), usize>,
    /// How many changes each changed file held back.
    pub refused: BTreeMap<String, usize>,
}

impl Pending {
    /// Makes the changes that have these `labels`. Those whose source has changed stay pending.
    pub fn accept(&mut self, labels: &BTreeSet<String>, accepted: &mut Accepted) -> Result<()> {
        let _lock = self.lock()?;
        self.reload()?;
        let is_helper =
            |test: &PendingTest| test.replaces.as_ref().is_some_and(|old| old.is_helper);
        // A broken helper would be taken for the new one that a test needs.
        let needs_helpers =
            self.tests.iter().any(|it| labels.contains(&it.label()) && !it.helpers.is_empty());
        let mut chosen = Vec::new();
        for test in &self.tests {
            if labels.contains(&test.label()) || (needs_helpers && is_helper(test)) {
                match self.changed_source(test) {
                    Some(file) => *accepted.refused.entry(file.into()).or_default() += 1,
                    None => chosen.push(test.clone()),
                }
            }
        }
        let (old_helpers, tests): (Vec<_>, Vec<_>) = chosen.iter().partition(|it| is_helper(it));
        self.make(&old_helpers, accepted)?;
        // All helpers go in before any test, so that the suite builds wherever this is cut short.
        self.add_helpers(&tests)?;
        self.make(&tests, accepted)?;
        let emptied = chosen.iter().filter(|it| it.change() == Change::Remove);
        let emptied = emptied.map(|it| ((&it.place.file, &it.place.inline), &it.place));
        BTreeMap::from_iter(emptied).into_values().try_for_each(|it| self.remove_if_empty(it))
    }

    fn add_helpers(&mut self, tests: &[&PendingTest]) -> Result<()> {
        let mut helpers: BTreeMap<&str, Vec<_>> = BTreeMap::new();
        for test in tests {
            for helper in &test.helpers {
                let place = helper.place.as_ref().unwrap_or(&test.place);
                helpers.entry(place.holder()).or_default().push((place, helper));
            }
        }
        let mut helpers = Vec::from_iter(helpers);
        helpers.sort_by_key(|(_, all)| !all.iter().any(|(_, it)| it.mark == "struct StandIn("));
        for (_, all) in helpers {
            self.edit_module(all[0].0, |text| {
                all.iter().try_fold(text, |text, (place, it)| {
                    inserted(&text, place, Some(&it.mark), &it.code)
                })
            })?;
        }
        Ok(())
    }

    /// Each file is written once, with all its changes.
    fn make(&mut self, changes: &[&PendingTest], accepted: &mut Accepted) -> Result<()> {
        for file in BTreeSet::from_iter(changes.iter().map(|test| test.place.holder())) {
            let own = Vec::from_iter(changes.iter().filter(|test| test.place.holder() == file));
            self.tests.retain(|test| !own.iter().any(|it| it.is_same_change(test)));
            let make = |text: String, test: &&&PendingTest| match &test.replaces {
                Some(old) => replaced(&text, &test.place, &old.code, &test.code),
                None => inserted(&text, &test.place, None, &test.code),
            };
            self.edit_module(&own[0].place, |text| own.iter().try_fold(text, make))?;
            own.iter()
                .for_each(|it| *accepted.made.entry((file.into(), it.change())).or_default() += 1);
        }
        Ok(())
    }

    /// Changes the file that holds the module. A file of its own is declared in the parent's, and
    /// starts with the same line endings.
    fn edit_module(
        &mut self,
        place: &GeneratedModule,
        change: impl FnOnce(String) -> Result<String>,
    ) -> Result<()> {
        let parent = self.root.join(&place.file);
        let ending = || files::line_ending(&fs::read_to_string(parent).unwrap_or_default());
        self.edit(place.holder(), |text| match text.is_empty() {
            true => Ok(change(text)?.replace('\n', ending())),
            false => change(text),
        })?;
        match place.own_file.as_ref().filter(|own| !own.declaration.is_empty()) {
            Some(own) => self.edit(&place.file, |text| declared(&text, place, &own.declaration)),
            None => Ok(()),
        }
    }

    /// A module stays while a pending test is to stand in it.
    fn remove_if_empty(&mut self, place: &GeneratedModule) -> Result<()> {
        let holder = self.root.join(place.holder());
        let places = |test: &PendingTest| {
            Vec::from_iter(
                test.helpers.iter().flat_map(|it| it.place.clone()).chain([test.place.clone()]),
            )
        };
        let is_awaited = self.tests.iter().flat_map(places).any(|it| it.holder() == place.holder());
        if is_awaited || (place.own_file.is_some() && !is_empty_file(&fs::read_to_string(&holder)?))
        {
            return Ok(());
        }
        self.edit(&place.file, |text| Ok(without_empty_module(text, place)))?;
        place
            .own_file
            .iter()
            .try_for_each(|_| fs::remove_file(&holder))
            .context(cannot_change(place.holder()))
    }

    /// Changes a file, which need not exist, and then saves the list.
    fn edit(&mut self, file: &str, change: impl FnOnce(String) -> Result<String>) -> Result<()> {
        let texts = files::edit(&self.root.join(file), change).context(cannot_change(file))?;
        let [before, [after, _]] = texts.map(|text| hashes(&text));
        // Our own edit is no change to the code that the other tests were made for.
        let stored = self.tests.iter_mut().filter_map(|test| test.sources.get_mut(file));
        stored.filter(|hash| before.contains(hash)).for_each(|hash| hash.clone_from(&after));
        self.write()
    }
}

fn cannot_change(file: &str) -> mcdc_system::exit::ExitError {
    Exit::BadInput.because(format!("cannot add tests to `{file}`, or change them"))
}
