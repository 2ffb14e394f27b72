//! Turns confirmed drafts into pending tests, each named, commented and formatted as it will stand.

use super::change::{PendingTest, Support};
use super::hashes::CodeHashes;
use super::place::{GeneratedModule, OwnFile};
use crate::accepted::AcceptedCode;
use crate::builds::prelude;
use crate::confirm::Confirmer;
use crate::emit;
use crate::emit::{Draft, SupportCollector, SupportItem, TableTest, Title};
use crate::goals::{Event, Goal, Site};
use crate::run_flags::RunFlags;
use crate::select::goals_met_only_by;
use crate::source::{Conditionals, HomeModule, Program};
use anyhow::Result;
use mcdc_coverage::{Coverage, GENERATED_MODULE};
use std::collections::{BTreeMap, BTreeSet};

/// What the new tests have to fit in with.
pub struct Destination<'a> {
    pub accepted: &'a AcceptedCode,
    /// Whether an accepted test has a name that a new one for a home would have.
    pub is_taken: &'a dyn Fn(&HomeModule, &str) -> bool,
    pub flags: RunFlags,
}

/// The tests of each home are in the order of the code that they test.
pub fn offer(
    confirmer: &mut Confirmer<'_>,
    program: &Program,
    goals: &[Goal],
    drafts: Vec<Draft>,
    destination: &Destination<'_>,
) -> Result<Vec<PendingTest>> {
    let (krate, coverage) = (&program.krate, confirmer.builds.coverage);
    let tests = with_tables(confirmer, titled(program, coverage, goals, drafts))?;

    let drafts = &Vec::from_iter(tests.iter().map(|(draft, _)| draft));
    let supports = SupportCollector {
        krate,
        stand_ins: confirmer.stand_ins,
        module: GENERATED_MODULE,
        present: &program.accepted,
        drafts,
    };
    let (mut taken, mut written) = (BTreeSet::new(), Vec::new());
    for (draft, title) in &tests {
        let home = &krate.homes[draft.home];
        // A test with the name of a function would shadow it for the other tests in the module.
        let is_free = |name: &String| {
            !krate.names.is_taken(&home.module, name)
                && !(destination.is_taken)(home, name)
                && taken.insert((&home.file, name.clone()))
        };
        let numbered = (2..).map(|number| format!("{}_{number}", title.names[0]));
        let mut names = title.names.iter().cloned().chain(numbered);
        let name = names.find(is_free).unwrap_or_default();
        let note = destination.flags.note().into_iter().flat_map(|note| [String::new(), note]);
        let comment: String = (title.comment.iter().cloned().chain(note))
            .map(|line| format!("/// {line}").trim_end().to_owned() + "\n")
            .collect();
        let code = emit::function(draft, &name, confirmer.async_test);
        let mut needed = supports.of(draft, &code);
        let homes = BTreeSet::from_iter(needed.iter().map(|it| it.home).chain([draft.home]));
        needed.extend(homes.into_iter().flat_map(|home| confirmer.allowed_lints.of(home)));
        written.push((draft, name, needed, comment + &code));
    }
    let texts = written.iter().flat_map(|(draft, _, needed, code)| {
        needed.iter().map(|it| (it.home, &it.code)).chain([(draft.home, code)])
    });
    let layout = Layout::of(confirmer, destination.accepted, texts);
    let hashes = CodeHashes::new(confirmer.builds.workspace, coverage);
    let events = BTreeSet::from_iter(drafts.iter().flat_map(|it| it.events.iter().cloned()));
    let of_decisions = goals.iter().filter(|goal| !matches!(goal.site, Site::Function(_)));
    let helpful: BTreeSet<&Event> =
        of_decisions.flat_map(|it| it.ways(coverage, &events)).flatten().collect();
    let pending = |(draft, name, needed, code): &(&Draft, String, Vec<SupportItem>, String)| {
        let support = |it: &SupportItem| Support {
            mark: it.mark.clone(),
            code: layout.text(it.home, &it.code),
            place: (it.home != draft.home).then(|| layout.place(it.home)),
        };
        let ran = draft.events.iter().flat_map(|event| event.site().location(coverage).files());
        let touched = needed
            .iter()
            .map(|it| it.home)
            .chain([draft.home])
            .map(|home| &*krate.homes[home].file);
        let closing = draft.events.iter().filter(|event| helpful.contains(event));
        PendingTest {
            name: name.clone(),
            place: layout.place(draft.home),
            private: draft.tier.is_private,
            should_panic: draft.tier.panics,
            code: layout.text(draft.home, code),
            helpers: needed.iter().map(support).collect(),
            sources: hashes.of(ran.chain(touched)),
            closes: closing.map(|event| event.site().id(coverage).into()).collect(),
            replaces: None,
        }
    };
    Ok(written.iter().map(pending).collect())
}

/// Each draft with its `cfg` and its title, in the order in which they will stand.
fn titled(
    program: &Program,
    coverage: &Coverage,
    goals: &[Goal],
    mut drafts: Vec<Draft>,
) -> Vec<(Draft, Title)> {
    let conditionals = Conditionals::of(program);
    for draft in &mut drafts {
        draft.cfg =
            conditionals.needed(coverage, draft.home, &draft.body, &draft.functions_entered());
    }
    let titled = |(index, draft): (usize, &Draft)| {
        let sole_goals = goals_met_only_by(coverage, goals, &drafts, index);
        let place =
            sole_goals.iter().map(|(goal, _)| (goal.site.place(coverage), goal.condition)).min();
        Some((
            (draft.home, draft.tier.is_private, place),
            (draft.clone(), Title::of(coverage, draft, &sole_goals)?),
        ))
    };
    let mut ordered: Vec<_> = drafts.iter().enumerate().filter_map(titled).collect();
    ordered.sort_by_key(|(order, _)| *order);
    ordered.into_iter().map(|(_, test)| test).collect()
}

/// The tables that [`offer`] will make, if the drafts are measured to do what they did in the harness.
pub fn likely_tables(
    confirmer: &Confirmer<'_>,
    program: &Program,
    goals: &[Goal],
    drafts: &[Draft],
) -> Vec<TableTest> {
    let tests = titled(program, confirmer.builds.coverage, goals, drafts.to_vec());
    emit::tables(confirmer.api, &tests)
}

/// Merges similar tests into tables. Each table that passes takes the place of its first row.
fn with_tables(
    confirmer: &mut Confirmer<'_>,
    tests: Vec<(Draft, Title)>,
) -> Result<Vec<(Draft, Title)>> {
    let tables = confirmer.passing_tables(emit::tables(confirmer.api, &tests))?;
    let mut tests: Vec<_> = tests.into_iter().map(Some).collect();
    for TableTest { rows, draft, title, .. } in tables {
        rows.iter().for_each(|&row| tests[row] = None);
        tests[rows[0]] = Some((draft, title));
    }
    Ok(tests.into_iter().flatten().collect())
}

/// The formatted form of some texts, and of the preludes of their homes.
struct Layout<'a> {
    confirmer: &'a Confirmer<'a>,
    by_home: BTreeMap<usize, (Option<OwnFile>, BTreeMap<String, String>)>,
}

impl<'a> Layout<'a> {
    fn of<'t>(
        confirmer: &'a Confirmer<'a>,
        accepted: &AcceptedCode,
        texts: impl Iterator<Item = (usize, &'t String)>,
    ) -> Self {
        let (krate, builds) = (confirmer.api.krate, confirmer.builds);
        let mut all: BTreeMap<usize, BTreeSet<String>> = BTreeMap::new();
        for (home, text) in texts {
            all.entry(home)
                .or_insert_with(|| BTreeSet::from([emit::pretty(&prelude(krate, home))]))
                .insert(text.clone());
        }
        let lay_out = |(home, texts): (usize, BTreeSet<String>)| {
            let (texts, place) = (Vec::from_iter(texts), &krate.homes[home]);
            let directory = builds.workspace.root().join(&place.file).with_file_name("");
            let (wanted, text) = (builds.settings.generate.place, &krate.texts[&place.file]);
            let own_file = OwnFile::of(builds.workspace, accepted, wanted, place, text);
            let laid_out = emit::lay_out(
                &texts,
                if own_file.is_some() { 0 } else { place.inline.len() + 1 },
                &directory,
                builds.subject.target.edition.as_str(),
            );
            (home, (own_file, texts.into_iter().zip(laid_out).collect()))
        };
        Self { confirmer, by_home: all.into_iter().map(lay_out).collect() }
    }

    fn text(&self, home: usize, text: &str) -> String {
        self.by_home[&home].1[text].clone()
    }

    fn place(&self, home: usize) -> GeneratedModule {
        let krate = self.confirmer.api.krate;
        let prelude = self.text(home, &emit::pretty(&prelude(krate, home)));
        GeneratedModule {
            file: krate.homes[home].file.clone(),
            inline: krate.homes[home].inline.clone(),
            prelude,
            own_file: self.by_home[&home].0.clone(),
        }
    }
}
