//! Plans which instances of each generic function to ask rustc about.
//!
//! A method is of use only at types that some constructor returns. So the instances of each generic
//! type are found first: in the tests, from its constructors, and from what its methods return.

use super::bounds::{Bounds, is_custom};
use super::callable::{Callable, Instances};
use super::from_tests::TestInstances;
use super::guess::{DEPTH, GuessIndex, PLAIN};
use super::query::{MAX_INPUTS, TypeQuery};
use crate::source::Declaration;
use crate::stand_in::{RequiredTraits, StandIns};
use crate::types::{Signature, Ty, TypeBindings};
use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

/// More instances of one function add build time, and seldom a vector.
const MAX_INSTANCES: usize = 4;
/// This many instances are enough where they differ only in standard types.
const PLAIN_INSTANCES: usize = 2;
const MAX_OF_A_TYPE: usize = 40;
/// How many changes of type state are followed from a constructor.
const TRANSITIONS: usize = 6;

#[derive(Clone)]
pub struct PlannedInstance<'a> {
    pub declaration: &'a Declaration,
    pub bindings: TypeBindings,
    pub needs: RequiredTraits,
    pub query: TypeQuery,
}

/// A function, the bindings that are given for it, and how the others are guessed.
type RequestKey = (*const Declaration, TypeBindings, GuessIndex);

pub struct InstancePlan<'a, 'r> {
    pub bounds: Bounds<'a, 'r>,
    chosen: &'r [&'a Declaration],
    used: &'r TestInstances,
    /// The instances of each generic type, by its path, the most useful first.
    known: BTreeMap<String, Vec<Ty>>,
    pub requests: Vec<PlannedInstance<'a>>,
    /// For each trait that is used as `dyn`, a home that names it and the types that implement it.
    objects: BTreeMap<String, (usize, Vec<(Ty, RequiredTraits)>)>,
    /// The queries about the types in `objects`.
    type_queries: Vec<TypeQuery>,
    /// The results of [`Self::request`], most of which each transition needs again.
    planned: RefCell<BTreeMap<RequestKey, Option<PlannedInstance<'a>>>>,
}

impl<'a, 'r> InstancePlan<'a, 'r> {
    pub fn new(
        bounds: Bounds<'a, 'r>,
        chosen: &'r [&'a Declaration],
        used: &'r TestInstances,
        may_ask: &dyn Fn(&TypeQuery) -> bool,
    ) -> Self {
        let (known, requests, objects, type_queries, planned) = Default::default();
        let mut plan =
            Self { bounds, chosen, used, known, requests, objects, type_queries, planned };
        plan.find_types(may_ask);
        plan.requests =
            plan.declarations().flat_map(|it| plan.requests_for(it, may_ask, true)).collect();
        for declaration in plan.declarations() {
            let traits = declaration.generics.bounds.iter().map(|bound| &bound.by);
            let closures = traits.filter(|by| matches!(by, Ty::Function(_)));
            for ty in declaration.mentions().chain(closures).flat_map(Ty::walk) {
                let Ty::Dyn(traits) = bounds.resolve(ty, &TypeBindings::new()) else { continue };
                let Some(first) = traits.first().filter(|it| !it.path().is_empty()) else {
                    continue;
                };
                let with_needs = |ty: Ty| Some((ty.clone(), bounds.implements(&ty, first)?));
                let types =
                    bounds.suitable(&traits, Vec::new(), DEPTH).into_iter().filter_map(with_needs);
                plan.objects
                    .entry(first.path().into())
                    .or_insert((declaration.home, types.collect()));
            }
        }
        let types = plan.objects.values().flat_map(|(_, types)| types);
        let queries = types.filter_map(|(ty, _)| TypeQuery::about_type(&bounds.program.krate, ty));
        plan.type_queries = queries.filter(may_ask).collect();
        plan
    }

    /// The functions that a test may call. Of test code, only the helpers and what makes or changes
    /// a fake are of use.
    fn declarations(&self) -> impl Iterator<Item = &'a Declaration> + use<'a, 'r> {
        let program = self.bounds.program;
        let is_fake = |ty: &&Ty| program.krate.names.fake(ty).is_some();
        self.chosen.iter().copied().filter(move |it| {
            let serves_fake = it.output.walk().iter().any(is_fake)
                || (it.implements.is_none() && it.owner.iter().any(|ty| is_fake(&ty)));
            it.refusal.is_none() && (!it.is_test_code || serves_fake || it.is_helper())
        })
    }

    fn is_generic_type(&self, ty: &Ty) -> bool {
        self.bounds.program.krate.names.is_local(ty.path()) && !ty.parts().is_empty()
    }

    /// The first of the crate's generic types in a function's signature.
    pub fn subject<'d>(&self, declaration: &'d Declaration) -> Option<&'d Ty> {
        let mut types = declaration.mentions().chain([&declaration.output]).flat_map(Ty::walk);
        types.find(|ty| self.is_generic_type(ty) && ty.is_generic())
    }

    fn find_types(&mut self, may_ask: &dyn Fn(&TypeQuery) -> bool) {
        for ty in &self.used.types {
            // Where a test has a fake or a mock, the stand-in may do more.
            let mut position = 0..;
            let with_stand_in = ty.map(&mut |argument| {
                let preferred = self.preferred_at(ty, position.next().unwrap_or_default());
                let is_double = self.bounds.program.krate.names.fake(argument).is_some()
                    || *argument == Ty::hole();
                let other = preferred
                    .iter()
                    .find(|it| it.walk().iter().any(|part| part.krate() == "mcdc_harness"));
                other.filter(|_| is_double).unwrap_or(argument).clone()
            });
            let whole = [ty.clone(), with_stand_in]
                .into_iter()
                .filter(|ty| !ty.parts().contains(&Ty::hole()));
            whole.for_each(|ty| _ = self.add_type(ty));
        }
        self.rank_types(may_ask);
        for _ in 0..TRANSITIONS {
            let mut made = Vec::new();
            for declaration in self.declarations() {
                let subject = self.subject(declaration);
                let takes_one = declaration
                    .inputs
                    .iter()
                    .flat_map(|(_, ty)| ty.walk())
                    .any(|ty| subject.is_some_and(|it| it.is_item(ty)));
                let requests = self.requests_for(declaration, may_ask, !takes_one);
                made.extend(
                    requests
                        .iter()
                        .map(|it| self.bounds.resolve(&declaration.output, &it.bindings)),
                );
            }
            let new =
                made.iter().flat_map(Ty::walk).filter(|ty| self.add_type((*ty).clone())).count();
            self.rank_types(may_ask);
            if new == 0 {
                break;
            }
        }
    }

    fn add_type(&mut self, ty: Ty) -> bool {
        const MAX_PARTS: usize = 12;
        if !self.is_generic_type(&ty)
            || ty.walk().len() > MAX_PARTS
            || !self.bounds.program.krate.can_write(&ty)
        {
            return false;
        }
        let known = self.known.entry(ty.path().into()).or_default();
        let is_new = !known.contains(&ty);
        known.extend(is_new.then_some(ty));
        is_new
    }

    /// Sorts each type's instances: first those that the most functions take, then the simple and
    /// the common.
    fn rank_types(&mut self, may_ask: &dyn Fn(&TypeQuery) -> bool) {
        let mut known = std::mem::take(&mut self.known);
        let mut by_subject = BTreeMap::<_, Vec<_>>::new();
        for declaration in self.declarations() {
            by_subject
                .entry(self.subject(declaration).map(Ty::path))
                .or_default()
                .push(declaration);
        }
        for (path, types) in &mut known {
            let functions = by_subject.get(&Some(path.as_str())).map_or(&[][..], Vec::as_slice);
            let is_complex = |part: &&Ty| match part {
                Ty::Array(_, length) => !(1..=8).contains(length),
                Ty::Constant(length) => length == "0",
                Ty::Named(..) => part.krate() == "std",
                _ => true,
            };
            let popularity = |ty: &Ty| self.used.popularity.get(ty.parts()).copied().unwrap_or(0);
            types.sort_by_cached_key(|ty| {
                (
                    ty.walk().into_iter().filter(is_complex).count(),
                    Reverse(popularity(ty)),
                    ty.clone(),
                )
            });
            types.truncate(MAX_OF_A_TYPE);
            types.sort_by_cached_key(|ty| {
                let query = |declaration: &'a Declaration| {
                    Some(
                        self.request(
                            declaration,
                            self.start_at(declaration, ty)?,
                            GuessIndex::default(),
                        )?
                        .query,
                    )
                };
                let queries: Vec<_> = functions.iter().copied().filter_map(query).collect();
                // A few refusals must not change the order, or each build would have new queries.
                let is_refused =
                    2 * queries.iter().filter(|it| may_ask(it)).count() < queries.len();
                (is_refused, Reverse(queries.len()))
            });
        }
        self.known = known;
    }

    /// The bindings under which a function's subject is `ty`.
    fn start_at(&self, declaration: &Declaration, ty: &Ty) -> Option<TypeBindings> {
        let mut bindings = TypeBindings::new();
        self.subject(declaration)?.unify(ty, &mut bindings).then_some(bindings)
    }

    /// The types that any function uses, or that its bounds suggest, for one argument of a generic
    /// type.
    fn preferred_at(&self, generic: &Ty, position: usize) -> Vec<Ty> {
        let (mut types, mut traits) = (Vec::new(), BTreeSet::new());
        for declaration in self.declarations() {
            let same_named =
                declaration.mentions().map(Ty::referent).filter(|ty| ty.is_item(generic));
            for argument in same_named.filter_map(|ty| ty.parts().get(position)) {
                match argument {
                    Ty::Parameter(name) => {
                        let own = declaration
                            .generics
                            .bounds_on(name)
                            .filter(|by| is_custom(by) || by.path().starts_with("std::io::"));
                        traits.extend(own.map(|by| self.bounds.resolve(by, &TypeBindings::new())));
                    }
                    other if !other.is_generic() => types.push(other.clone()),
                    _ => {}
                }
            }
        }
        let traits = Vec::from_iter(traits);
        let for_each = traits.chunks(1).flat_map(|by| self.bounds.suitable(by, Vec::new(), DEPTH));
        self.bounds
            .suitable(&traits, Vec::new(), DEPTH)
            .into_iter()
            .chain(types)
            .chain(for_each)
            .collect()
    }

    /// The types to try first for a parameter.
    fn preferred(&self, declaration: &Declaration, name: &str) -> Vec<Ty> {
        let is_it = |ty: &Ty| matches!(ty, Ty::Parameter(own) if own == name);
        if let Some(subject) = self.subject(declaration)
            && let Some(position) = subject.parts().iter().position(is_it)
        {
            return self.preferred_at(subject, position);
        }
        let bindings = self.used.bindings.get(&declaration.name).into_iter().flatten();
        let mut types = Vec::from_iter(
            bindings.filter_map(|it| it.get(name)).cloned().collect::<BTreeSet<_>>(),
        );
        // A bound with arguments ties it to other parameters, which the tests may have bound otherwise.
        types.retain(|_| !declaration.generics.bounds_on(name).any(Ty::is_generic));
        types.sort_by_key(|ty| ty.walk().len());
        types.truncate(PLAIN_INSTANCES);
        types
    }

    fn request(
        &self,
        declaration: &'a Declaration,
        start: TypeBindings,
        choice: GuessIndex,
    ) -> Option<PlannedInstance<'a>> {
        let mut planned = self.planned.borrow_mut();
        let known = planned.entry((declaration, start.clone(), choice));
        known.or_insert_with(|| self.guess(declaration, start, choice)).clone()
    }

    fn guess(
        &self,
        declaration: &'a Declaration,
        start: TypeBindings,
        choice: GuessIndex,
    ) -> Option<PlannedInstance<'a>> {
        let (bounds, generics) = (self.bounds, &declaration.generics);
        let bindings = bounds.complete(
            generics,
            start,
            &|name| self.preferred(declaration, name),
            choice,
            DEPTH,
        );
        let needs = bounds.hold(generics, &bindings)?;
        let query = TypeQuery::about(&bounds.program.krate, declaration, &|ty| {
            bounds.resolve(ty, &bindings)
        })?;
        Some(PlannedInstance { declaration, bindings, needs, query })
    }

    /// The instances of a function at the known types that it takes. If there are none and
    /// `may_guess` is set, other types are guessed.
    fn requests_for(
        &self,
        declaration: &'a Declaration,
        may_ask: &dyn Fn(&TypeQuery) -> bool,
        may_guess: bool,
    ) -> Vec<PlannedInstance<'a>> {
        let known = self
            .subject(declaration)
            .and_then(|it| self.known.get(it.path()))
            .map_or(&[][..], Vec::as_slice);
        let is_plain = |ty: &Ty| ty.parts().iter().flat_map(Ty::walk).all(Ty::is_standard);
        let starts: Vec<_> = known
            .iter()
            .filter_map(|ty| Some((self.start_at(declaration, ty)?, is_plain(ty))))
            .collect();
        let afresh = Vec::from_iter(may_guess.then(|| (TypeBindings::new(), false)));
        for (starts, plain) in [starts, afresh]
            .iter()
            .flat_map(|starts| (0..PLAIN.len()).map(move |plain| (starts, plain)))
        {
            let mut requests: Vec<PlannedInstance<'a>> = Vec::new();
            let mut plain_starts = 0;
            for (start, is_plain) in starts {
                let before = requests.len();
                let variants = if requests.is_empty() {
                    MAX_INSTANCES.div_ceil(starts.len().min(2))
                } else {
                    1
                };
                for variant in (0..variants).filter(|_| !is_plain || plain_starts < PLAIN_INSTANCES)
                {
                    let request =
                        self.request(declaration, start.clone(), GuessIndex { variant, plain });
                    let is_new = |it: &PlannedInstance<'_>| {
                        may_ask(&it.query) && requests.iter().all(|old| old.query != it.query)
                    };
                    let request = request.filter(is_new);
                    requests.extend(request);
                }
                plain_starts += usize::from(*is_plain && requests.len() > before);
                if requests.len() - before.min(1) >= MAX_INSTANCES {
                    break;
                }
            }
            if !requests.is_empty() {
                return requests;
            }
        }
        Vec::new()
    }

    pub fn first_query(&self, declaration: &Declaration) -> Option<TypeQuery> {
        let bounds = self.bounds;
        let bindings = bounds.complete(
            &declaration.generics,
            TypeBindings::new(),
            &|_| Vec::new(),
            GuessIndex::default(),
            DEPTH,
        );
        TypeQuery::about(&bounds.program.krate, declaration, &|ty| bounds.resolve(ty, &bindings))
    }

    /// A type with all of `traits`, if they suggest one.
    pub fn choose(&self, traits: &[Ty]) -> Option<(Ty, RequiredTraits)> {
        let traits: Vec<_> =
            traits.iter().map(|by| self.bounds.resolve(by, &TypeBindings::new())).collect();
        let ty = self
            .bounds
            .suitable(&traits, Vec::new(), DEPTH)
            .into_iter()
            .find(|ty| self.bounds.program.krate.names.fake(ty).is_none())?;
        let needs =
            traits.iter().filter_map(|by| self.bounds.implements(&ty, by)).flatten().collect();
        Some((ty, needs))
    }

    /// The traits that the stand-in must implement, each with a home that can name it.
    pub fn needs(&self) -> impl Iterator<Item = (usize, &Ty)> {
        let of_objects = self
            .objects
            .values()
            .flat_map(|(home, types)| types.iter().map(|(_, needs)| (*home, needs)));
        let all = self.requests.iter().map(|it| (it.query.home, &it.needs)).chain(of_objects);
        all.flat_map(|(home, needs)| needs.iter().map(move |need| (home, need)))
    }

    pub fn queries(&self) -> impl Iterator<Item = TypeQuery> {
        self.requests.iter().map(|it| &it.query).chain(&self.type_queries).cloned()
    }

    pub fn answered(
        self,
        answer: &dyn Fn(&TypeQuery) -> Option<Signature>,
        refused: &BTreeMap<TypeQuery, String>,
        stand_ins: StandIns,
    ) -> Instances<'a> {
        let is_answered = |declaration: &Declaration| {
            self.requests
                .iter()
                .any(|it| std::ptr::eq(it.declaration, declaration) && answer(&it.query).is_some())
        };
        let left = self.chosen.iter().copied().filter(|it| !it.is_test_code && !is_answered(it));
        let refusals = left.map(|it| (it, self.reason(it, refused))).collect();
        let callable = |PlannedInstance { declaration, bindings, needs, query }| {
            Some(Callable { declaration, bindings, needs, signature: answer(&query)? })
        };
        let objects = self.objects.into_iter().map(|(path, (_, types))| (path, types)).collect();
        Instances {
            callables: self.requests.into_iter().filter_map(callable).collect(),
            refusals,
            objects,
            stand_ins,
        }
    }

    /// Explains why no instance of a function can be called.
    fn reason(
        &self,
        declaration: &'a Declaration,
        refused: &BTreeMap<TypeQuery, String>,
    ) -> String {
        let mut traits = declaration.generics.bounds.iter().map(|bound| &bound.by);
        let first = self.requests_for(declaration, &|_| true, true).into_iter().next();
        if let Some(refusal) = declaration.refusal {
            refusal.into()
        } else if let Some((by, error)) =
            traits.find_map(|by| Some((by, self.bounds.refused.get(by.path())?)))
        {
            format!("no stand-in can implement `{}`: {error}", by.short_name())
        } else if let Some(first) = first {
            let error = refused.get(&first.query);
            error.map_or("no test can write the types of its arguments".into(), |it| {
                format!("a call of it does not compile: {it}")
            })
        } else if declaration.inputs.len() > MAX_INPUTS {
            format!("it has more than {MAX_INPUTS} parameters")
        } else if declaration.generics.types.is_empty() {
            "no module that can hold a test can name it".into()
        } else {
            "it is generic, and no types were found that suit it".into()
        }
    }
}
