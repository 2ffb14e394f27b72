//! Chooses types for generic parameters by their bounds.

use super::bounds::{Bounds, is_custom};
use crate::source::Generics;
use crate::stand_in::{is_native, without_bindings};
use crate::types::{Ty, TypeBindings};
use mcdc_source::usage::has;

/// The value for a const parameter. It is small, so that a test can fill a buffer of that size.
const SMALL_SIZE: &str = "3";
/// The types to try, in order, for a parameter whose bounds suggest nothing.
pub const PLAIN: [&str; 4] = ["i32", "f64", Ty::STRING, "u8"];
/// How deep generic implementors may nest.
pub const DEPTH: usize = 2;

/// Which of the possible guesses to make.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct GuessIndex {
    /// Indexes the types that suit a parameter. Past their end, it is the last.
    pub variant: usize,
    /// Indexes [`PLAIN`].
    pub plain: usize,
}

impl Bounds<'_, '_> {
    /// Binds the parameters that `bindings` leaves open. `preferred` gives the types to try first.
    pub fn complete(
        &self,
        generics: &Generics,
        mut bindings: TypeBindings,
        preferred: &dyn Fn(&str) -> Vec<Ty>,
        choice: GuessIndex,
        depth: usize,
    ) -> TypeBindings {
        for name in &generics.constants {
            bindings.entry(name.clone()).or_insert_with(|| Ty::Constant(SMALL_SIZE.into()));
        }
        // rustc infers a parameter that is bound to an associated type, as `E` is in `I2c<Error =
        // E>`.
        let is_inferred = |name: &String| {
            let arguments =
                generics.bounds.iter().filter(|it| is_custom(&it.by)).flat_map(|it| it.by.parts());
            let mut bound = arguments.filter(|it| matches!(it, Ty::Binding(..))).flat_map(Ty::walk);
            bound.any(|ty| matches!(ty, Ty::Parameter(own) if own == name))
        };
        let is_open = |name: &&String| {
            !is_inferred(name) && bindings.get(*name).is_none_or(|it| *it == Ty::hole())
        };
        let mut open: Vec<_> = generics.types.iter().filter(is_open).collect();
        // A parameter whose bounds mention other parameters is chosen after those.
        while !open.is_empty() {
            let waits = |name: &&String| {
                let is_awaited =
                    |ty: &Ty| matches!(ty, Ty::Parameter(it) if it != *name && open.contains(&it));
                generics.bounds_on(name).flat_map(Ty::walk).any(is_awaited)
            };
            let next = open.iter().position(|name| !waits(name)).unwrap_or(0);
            let name = open.remove(next);
            let traits: Vec<Ty> =
                generics.bounds_on(name).map(|by| self.resolve(by, &bindings)).collect();
            let mut suitable = self.suitable(&traits, preferred(name), depth);
            if let Some(ready) = suitable.iter().find(|it| it.path() == Ty::READY)
                && self.may_be_pending(generics, name)
            {
                suitable.push(Ty::named(Ty::helper("PendingOnce").path(), ready.parts().to_vec()));
            }
            let chosen = suitable.get(choice.variant).or(suitable.last()).cloned();
            bindings.insert(name.clone(), chosen.unwrap_or_else(|| Ty::plain(PLAIN[choice.plain])));
        }
        bindings
    }

    /// Whether the future `name` is also passed as one that is not ready at first. Only code that
    /// polls can tell, and our closures return ready ones.
    fn may_be_pending(&self, generics: &Generics, name: &str) -> bool {
        let closures = generics.bounds.iter().filter(|it| matches!(it.by, Ty::Function(_)));
        let mut in_closures = closures.flat_map(|it| it.by.walk());
        !in_closures.any(|ty| matches!(ty, Ty::Parameter(own) if own == name))
            && self.program.token_items.iter().any(|it| has(&it.body, "poll"))
    }

    /// The types that implement all of `traits`: the project's fakes first, and then the stand-in.
    pub fn suitable(&self, traits: &[Ty], preferred: Vec<Ty>, depth: usize) -> Vec<Ty> {
        let mut all = preferred;
        let constraining: Vec<&Ty> = traits.iter().filter(|by| !is_native(by)).collect();
        match constraining[..] {
            _ if let Some(function) = traits.iter().find(|by| matches!(by, Ty::Function(_))) => {
                let rules_out_box =
                    |by: &Ty| matches!(by.short_name(), "AsyncFn" | "Clone" | "Copy");
                all = vec![function.clone()];
                all.extend((!traits.iter().any(rules_out_box)).then(|| boxed_closure(function)));
            }
            [only] if let Some(failing) = failing(only) => all.insert(0, failing),
            _ if constraining.iter().any(|by| {
                is_custom(by)
                    || failing(by).is_some()
                    || by.krate() == "std" && self.may_stand_in(by)
            }) =>
            {
                all.push(Ty::stand_in());
            }
            // Every kind of range is wanted, and the kind that the tests use shows nothing new.
            _ if constraining.iter().any(|by| by.short_name() == "RangeBounds") => {
                all = traits.iter().flat_map(converting).collect()
            }
            _ => all.extend(traits.iter().flat_map(converting)),
        }
        if let Some(depth) = depth.checked_sub(1) {
            let by = constraining.iter().filter(|by| is_custom(by) || failing(by).is_some());
            all.extend(by.flat_map(|by| self.implementors(by, depth)));
        }
        let names = &self.program.krate.names;
        all.sort_by_key(|ty| {
            (names.fake(ty).is_none(), !ty.walk().iter().any(|it| it.krate() == "mcdc_harness"))
        });
        let mut kept = Vec::new();
        for ty in all {
            if !kept.contains(&ty)
                && self.program.krate.can_write(&ty)
                && traits.iter().all(|by| self.implements(&ty, by).is_some())
            {
                kept.push(ty);
            }
        }
        kept
    }

    fn implementors(&self, by: &Ty, depth: usize) -> Vec<Ty> {
        let mut all = Vec::new();
        for one in
            self.implementations(by).filter(|one| !matches!(one.ty.referent(), Ty::Parameter(_)))
        {
            let mut bindings = TypeBindings::new();
            if one.implements.unify(&without_bindings(by), &mut bindings)
                && (is_custom(by) || one.is_test_code)
            {
                let bindings = self.complete(
                    &one.generics,
                    bindings,
                    &|_| Vec::new(),
                    GuessIndex::default(),
                    depth,
                );
                all.push(self.resolve(&one.ty, &bindings));
            }
        }
        all
    }
}

/// A boxed closure, which unlike a function pointer can capture a stand-in.
pub fn boxed_closure(function: &Ty) -> Ty {
    let markers = [Ty::SEND, Ty::SYNC].map(Ty::plain);
    let traits = [Ty::named(Ty::CALLABLE[0], [function.clone()])].into_iter().chain(markers);
    Ty::named(Ty::BOX, [Ty::Dyn(traits.collect())])
}

/// The helper that implements a trait for reading or writing, and fails on demand.
fn failing(by: &Ty) -> Option<Ty> {
    match by.path() {
        "std::io::Write" | "std::fmt::Write" => Some(Ty::helper("FailingWriter")),
        "std::io::Read" => Some(Ty::helper("FailingReader")),
        _ => None,
    }
}

/// The types that a trait of the standard library suggests.
pub fn converting(by: &Ty) -> Vec<Ty> {
    let argument = match by.parts().first() {
        Some(Ty::Binding(_, item)) => (**item).clone(),
        Some(other) if *other != Ty::hole() => other.clone(),
        _ if by.short_name().ends_with("Iterator") || by.is_future() => Ty::plain(PLAIN[0]),
        _ if by.path() == "std::error::Error" => return vec![Ty::helper("StandInError")],
        _ if by.short_name() == "Hasher" => return vec![Ty::plain("std::hash::DefaultHasher")],
        _ => return Vec::new(),
    };
    let of = |path| Ty::named(path, [argument.clone()]);
    match by.short_name() {
        "Into" | "PartialEq" | "PartialOrd" => vec![argument],
        "AsRef" | "Borrow" => vec![argument.shared()],
        "IntoIterator" => vec![of(Ty::VEC)],
        "Iterator" | "ExactSizeIterator" | "DoubleEndedIterator" => vec![of("std::vec::IntoIter")],
        "RangeBounds" => vec![of("std::ops::Range"), Ty::Tuple(vec![of("std::ops::Bound"); 2])],
        _ if by.is_future() => vec![of(Ty::READY)],
        "SliceIndex" => vec![Ty::plain("usize")],
        _ => Vec::new(),
    }
}
