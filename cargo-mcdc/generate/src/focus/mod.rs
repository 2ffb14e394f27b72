//! Chooses the functions that a harness holds when only a part of a crate is wanted.
//!
//! The *focus* is the wanted functions, the callers through which alone a goal can be reached, and
//! the constructors of their inputs. As many helpful functions as are cheap to build join them. All
//! that is guessed from the source, so the focus widens if a harness shows that it is too narrow.
//! A caller may need most of a large crate to be called, and is then left out.

mod callers;
mod producers;

use crate::api::{Api, OperationId};
use crate::builds::Builds;
use crate::goals::Site;
use crate::search::Grammar;
use crate::source::{Declaration, Program, SourceLines};
use crate::types::Ty;
use callers::{CallGraph, Calls, items_of};
use mcdc_coverage::{Coverage, Location};
use mcdc_settings::GenerateSettings;
use producers::TypeGraph;
use std::collections::BTreeSet;

/// Indexes [`Program::declarations`].
type FunctionId = usize;

/// How many functions may join the wanted ones so that every goal can be reached.
const MAX_INDIRECT: usize = 60;
/// How many more may join them to make better tests.
const MAX_HELPFUL: usize = 80;
const MAX_PUBLIC_CALLERS: usize = 20;

pub struct Focus<'a> {
    program: &'a Program,
    settings: &'a GenerateSettings,
    calls: CallGraph<'a>,
    types: TypeGraph<'a>,
    wanted_lines: Vec<SourceLines>,
    /// The token items in which goals stand.
    with_goals: BTreeSet<usize>,
    chosen: BTreeSet<FunctionId>,
    /// What is left of [`MAX_INDIRECT`].
    room: usize,
    /// The functions with which a harness has shown that no test can end.
    not_entries: BTreeSet<FunctionId>,
    /// Those of them that no test can use in any other way.
    unusable: BTreeSet<FunctionId>,
}

/// The crate's functions and decisions that are wanted, unless all of them are.
pub fn wanted_part(
    builds: &Builds<'_>,
    is_wanted: &dyn Fn(Location, &str) -> bool,
) -> Option<Vec<Site>> {
    let Builds { coverage, subject, .. } = *builds;
    let functions = (0..coverage.functions.len()).map(Site::Function);
    let sites = functions.chain((0..coverage.decisions.len()).map(Site::Decision));
    let (wanted, others): (Vec<_>, Vec<_>) = sites
        .filter(|site| subject.files.contains(site.place(coverage).0))
        .partition(|site| is_wanted(site.location(coverage), site.id(coverage)));
    (!others.is_empty()).then_some(wanted)
}

impl<'a> Focus<'a> {
    /// `None` if a goal stands where no known function does.
    pub fn new(builds: &Builds<'a>, program: &'a Program, wanted: &[Site]) -> Option<Self> {
        let Builds { coverage, subject, settings, .. } = *builds;
        let mut with_goals = BTreeSet::new();
        for site in BTreeSet::from_iter(subject.goals.iter().map(|goal| goal.site)) {
            with_goals.extend(Some(items_at(program, coverage, site)).filter(|it| !it.is_empty())?);
        }
        let lines = |site: &Site| {
            let (file, extent, _) = site.place(coverage);
            (file.to_owned(), extent.start.line..=extent.end.line)
        };
        let (chosen, not_entries, unusable) = Default::default();
        let mut focus = Self {
            program,
            settings: &settings.generate,
            calls: CallGraph::new(program),
            types: TypeGraph::new(program),
            wanted_lines: wanted.iter().map(lines).collect(),
            with_goals,
            chosen,
            room: MAX_INDIRECT,
            not_entries,
            unusable,
        };
        let own = wanted.iter().flat_map(|&site| functions_at(program, coverage, site));
        let mut entries = Vec::from_iter(BTreeSet::from_iter(own));
        focus.chosen = focus.types.with_producers(&entries, &focus.unusable);
        entries.extend(focus.add_nearest_entries());
        focus.add_helpful(entries);
        Some(focus)
    }

    pub fn declarations(&self) -> Vec<&'a Declaration> {
        self.chosen.iter().map(|&id| &self.program.declarations[id]).collect()
    }

    /// The paths of the functions that are left out.
    pub fn left_out(&self) -> impl Iterator<Item = String> {
        let all = self.program.declarations.iter().enumerate();
        all.filter(|(id, _)| !self.chosen.contains(id)).map(|(_, it)| path_of(it))
    }

    pub fn wants(&self, file: &str, line: usize) -> bool {
        self.wanted_lines.iter().any(|(own, lines)| own == file && lines.contains(&line))
    }

    /// Learns which functions the `grammars` cannot use. If a goal so needs others, this adds them
    /// and returns true.
    pub fn widen(&mut self, api: &Api<'_>, grammars: &[Grammar]) -> bool {
        let missing_from = |operations: Vec<OperationId>| {
            let functions = operations.into_iter().filter_map(|id| api.operation(id).function());
            let key = |place: &Option<SourceLines>| place.as_ref().map(|it| *it.1.start());
            let present =
                BTreeSet::from_iter(functions.map(|it| (it.home, it.name(), key(&it.place))));
            let is_missing = |id: &FunctionId| {
                let Declaration { home, name, place, .. } = &self.program.declarations[*id];
                !present.contains(&(*home, name, key(place)))
            };
            self.chosen.iter().copied().filter(is_missing).collect()
        };
        let entries = Vec::from_iter(grammars.iter().flat_map(|it| &it.entries).copied());
        let helpers = grammars.iter().flat_map(|it| it.producers.iter().chain(&it.steps).flatten());
        let usable = helpers.chain(&entries).copied().collect();
        (self.not_entries, self.unusable) = (missing_from(entries), missing_from(usable));
        let before = self.chosen.len();
        self.add_nearest_entries();
        self.chosen.len() > before
    }

    /// Whether a function that was left out might have reached `site`, which no test can call.
    pub fn lacks_caller_of(&self, coverage: &Coverage, site: Site) -> bool {
        let nearest = self.nearest_entries(Calls::Possible, items_at(self.program, coverage, site));
        nearest.iter().any(|id| !self.chosen.contains(id))
    }

    /// Adds what the goals need while there is room, and returns the functions to end tests with.
    fn add_nearest_entries(&mut self) -> Vec<FunctionId> {
        let mut lacking = self.nearest_entries(Calls::Likely, self.with_goals.clone());
        lacking.retain(|id| self.unusable.contains(id) || !self.chosen.contains(id));
        let limit = self.chosen.len() + self.room;
        lacking.retain(|&id| self.add_within(limit, &[id]));
        self.room = limit - self.chosen.len();
        lacking
    }

    /// The functions among the `first` items, and their callers up to the first with which a test
    /// may end.
    fn nearest_entries(
        &self,
        calls: Calls,
        first: impl IntoIterator<Item = usize>,
    ) -> Vec<FunctionId> {
        let is_entry = |id| self.seems_callable(id) && !self.not_entries.contains(&id);
        let limit = self.chosen.len() + MAX_INDIRECT + MAX_HELPFUL;
        let mut found = self.calls.with_callers(calls, first, &is_entry, limit);
        found.retain(|&id| self.seems_callable(id));
        found
    }

    /// What the signature and the settings suggest.
    fn seems_callable(&self, id: FunctionId) -> bool {
        let declaration = &self.program.declarations[id];
        let Declaration { inputs, output, implements, has_receiver, .. } = declaration;
        let takes = |is_it: &dyn Fn(&Ty) -> bool| inputs.iter().any(|(_, ty)| is_it(ty));
        let is_formatting = implements.as_ref().is_some_and(Ty::is_standard);
        let shows_something = *output != Ty::UNIT
            || *has_receiver
            || takes(&|ty| matches!(ty, Ty::Mutable(_)) || ty.is_generic());
        declaration.refusal.is_none()
            && shows_something
            && (is_formatting || !takes(&|ty| ty.referent().path() == "std::fmt::Formatter"))
            && (self.settings.private || self.is_public(id))
            && self.settings.admits(&path_of(declaration))
    }

    fn is_public(&self, id: FunctionId) -> bool {
        self.program.declarations[id].is_public(&self.program.krate.names)
    }

    /// Adds what makes better tests of the `entries`, the most useful first, while there is room.
    fn add_helpful(&mut self, mut entries: Vec<FunctionId>) {
        let (declarations, limit) = (&self.program.declarations, self.chosen.len() + MAX_HELPFUL);
        let file = |id: FunctionId| &self.program.krate.homes[declarations[id].home].file;
        let own = self.with_goals.iter().flat_map(|&item| self.calls.functions_of(item));
        let files = BTreeSet::from_iter(own.map(|&id| file(id)));
        let neighbours =
            Vec::from_iter((0..declarations.len()).filter(|&id| files.contains(file(id))));

        let is_public = |id| self.is_public(id) && self.seems_callable(id);
        let mut public =
            self.calls.with_callers(Calls::Likely, self.with_goals.clone(), &is_public, limit);
        public.retain(|&id| is_public(id));
        // Calls that cannot be told from those of a namesake would take up all the room.
        public.truncate(self.with_goals.len() + MAX_PUBLIC_CALLERS);
        for &id in neighbours.iter().chain(&public).chain(&self.sharing_statics(&entries)) {
            entries.extend(self.add_within(limit, &[id]).then_some(id));
        }
        // A type that is added for the sake of one function may need steps of its own.
        let mut types = BTreeSet::new();
        while !entries.is_empty() {
            let (needed, returned) =
                (self.types.needed_by(&entries), self.types.returned_by(&entries));
            let new = needed
                .union(&returned)
                .filter(|it| self.types.is_opaque(it) && types.insert((*it).clone()));
            let new = Vec::from_iter(new);
            let methods = new.iter().flat_map(|it| self.types.methods_of(it));
            let producers = new.iter().filter(|it| needed.contains(**it));
            let producers = producers.flat_map(|it| self.types.producers_of(it));
            entries = methods.chain(producers).copied().collect();
            entries.retain(|&id| self.add_within(limit, &[id]));
        }
        // A caller may pass a value that no test could make. Some callers would only slow the search.
        let all = self.calls.with_callers(
            Calls::Possible,
            self.with_goals.clone(),
            &|_| false,
            limit + 1,
        );
        self.add_within(limit, &all);
    }

    /// Adds the `functions` with their constructors, if the focus then has no more than `limit`.
    fn add_within(&mut self, limit: usize, functions: &[FunctionId]) -> bool {
        let all = self.types.with_producers(functions, &self.unusable);
        let fits = self.chosen.len() + all.difference(&self.chosen).count() <= limit;
        self.chosen.extend(all.into_iter().filter(|_| fits));
        fits
    }

    /// The functions that may use a static which one of the `entries` uses too.
    fn sharing_statics(&self, entries: &[FunctionId]) -> Vec<FunctionId> {
        let statics = self.program.token_items.iter().enumerate().filter(|(_, it)| it.has_static());
        let users = statics
            .map(|(at, _)| self.calls.with_callers(Calls::Likely, [at], &|_| false, MAX_HELPFUL));
        users.filter(|all| all.iter().any(|id| entries.contains(id))).flatten().collect()
    }
}

/// The function that encloses `site`. One that a macro made has no lines, and is found by its name.
fn functions_at(program: &Program, coverage: &Coverage, site: Site) -> Vec<FunctionId> {
    let (file, extent, _) = site.place(coverage);
    let those = |is_it: &dyn Fn(&Declaration) -> bool| {
        let ids = (0..program.declarations.len()).filter(|&id| is_it(&program.declarations[id]));
        Some(Vec::from_iter(ids)).filter(|ids| !ids.is_empty())
    };
    let holds = |(own, lines): &SourceLines| lines.contains(&extent.start.line) && own == file;
    let is_made_there =
        |it: &Declaration| it.place.is_none() && program.krate.homes[it.home].file == file;
    let name = site.function_name(coverage);
    those(&|it| it.place.as_ref().is_some_and(holds))
        .or_else(|| those(&|it| it.name == name && is_made_there(it)))
        .or_else(|| those(&|it| it.name == name && it.place.is_none()))
        .or_else(|| those(&|it| site.location(coverage).expansion.is_some() && is_made_there(it)))
        .unwrap_or_default()
}

/// The token items in which `site` may stand. A closure in a constant is in no function.
fn items_at(program: &Program, coverage: &Coverage, site: Site) -> Vec<usize> {
    let (items, functions) = (&program.token_items, functions_at(program, coverage, site));
    if functions.is_empty() {
        let path = site.place(coverage).2;
        let is_named = |at: &usize| path.split("::").any(|it| it == items[*at].name);
        return (0..items.len()).filter(|&at| items[at].runs_code()).filter(is_named).collect();
    }
    functions.iter().flat_map(|&id| items_of(program, &program.declarations[id])).collect()
}

/// As the settings name a function.
fn path_of(Declaration { owner, module, name, .. }: &Declaration) -> String {
    match owner {
        Some(ty) if !ty.referent().is_standard() => format!("{}::{name}", ty.referent().path()),
        Some(ty) => format!("{module}::{ty}::{name}"),
        None => format!("{module}::{name}"),
    }
}
