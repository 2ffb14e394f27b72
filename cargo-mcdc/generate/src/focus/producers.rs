//! Finds the functions that make, change and inspect the values of a type, going by signatures.

use super::FunctionId;
use crate::source::{Declaration, Program, segments};
use crate::types::Ty;
use mcdc_source::items::Visibility;
use std::collections::{BTreeMap, BTreeSet};

/// Types and traits are given by their paths.
pub struct TypeGraph<'a> {
    program: &'a Program,
    /// The types of which a test can write every value out.
    open: BTreeSet<String>,
    /// What a value is made from: a type's public fields, or a trait's implementors and the types
    /// that its stand-in may return.
    parts: BTreeMap<String, BTreeSet<String>>,
    producers: BTreeMap<String, Vec<FunctionId>>,
    /// The functions that take a value as their first argument.
    methods: BTreeMap<String, Vec<FunctionId>>,
}

/// The paths within `types`, except the standard library's.
fn paths<'t>(types: impl IntoIterator<Item = &'t Ty>) -> BTreeSet<String> {
    let all = types.into_iter().flat_map(Ty::walk);
    all.filter(|ty| !ty.is_standard()).map(|ty| ty.path().to_owned()).collect()
}

fn inputs(declaration: &Declaration) -> impl Iterator<Item = &Ty> {
    declaration.inputs.iter().map(|(_, ty)| ty)
}

impl<'a> TypeGraph<'a> {
    pub fn new(program: &'a Program) -> Self {
        let (open, parts, producers, methods) = Default::default();
        let mut graph = Self { program, open, parts, producers, methods };
        for (ty, fields, are_all) in program.public_fields() {
            let has_invariants = program.krate.types_with_invariants.contains(ty.short_name());
            graph.open.extend((are_all && !has_invariants).then(|| ty.path().to_owned()));
            graph.parts.insert(ty.path().into(), paths(&fields));
        }
        for (id, declaration) in program.declarations.iter().enumerate() {
            graph.add_function(id, declaration);
        }
        for one in &program.implementations {
            if one.is_test_code || !one.implements.is_standard() {
                let types = one.associated.iter().map(|(_, ty)| ty).chain([&one.ty]);
                graph.parts.entry(one.implements.path().into()).or_default().extend(paths(types));
            }
        }
        for (path, own) in &program.traits {
            let home = program.krate.enclosing_home(&segments(&own.module));
            let returned = own.syntax.items.iter().filter_map(|item| {
                let syn::TraitItem::Fn(method) = item else { return None };
                Some(program.method(home, &method.sig, &Ty::stand_in(), &Ty::plain(path)).output)
            });
            let returned = Vec::from_iter(returned);
            let bounds = own.associated.iter().flat_map(|(_, bounds)| bounds);
            let types = returned.iter().chain(bounds).chain(&own.supertraits);
            graph.parts.entry(path.clone()).or_default().extend(paths(types));
        }
        graph
    }

    fn add_function(&mut self, id: FunctionId, declaration: &Declaration) {
        if declaration.refusal.is_some() {
            return;
        }
        let mut made = paths([&declaration.output]);
        // A test can take a public field out of what is returned.
        made.extend(Vec::from_iter(
            made.iter().filter_map(|it| self.parts.get(it)).flatten().cloned(),
        ));
        for ty in declaration.output.walk() {
            let Ty::Parameter(name) = ty else { continue };
            let traits = paths(declaration.generics.bounds_on(name));
            let suitable = self.program.implementations.iter();
            let suitable = suitable.filter(|it| traits.contains(it.implements.path()));
            made.extend(paths(suitable.map(|it| &it.ty)));
        }
        for path in made.difference(&paths(inputs(declaration))) {
            self.producers.entry(path.clone()).or_default().push(id);
        }
        // What a derive wrote, such as `clone`, neither changes a value nor shows more of it.
        let is_derived =
            declaration.place.is_none() && declaration.implements.iter().any(Ty::is_standard);
        if let Some(first) = inputs(declaration).next().map(Ty::referent).filter(|_| !is_derived) {
            self.methods.entry(first.path().into()).or_default().push(id);
        }
    }

    /// The types and traits of which a call of the `functions` may need a value.
    pub fn needed_by(&self, functions: &[FunctionId]) -> BTreeSet<String> {
        let (mut found, mut waiting) = (BTreeSet::new(), Vec::new());
        for declaration in functions.iter().map(|&id| &self.program.declarations[id]) {
            let bounds = declaration.generics.bounds.iter().map(|it| &it.by);
            let all = inputs(declaration).chain(bounds).flat_map(Ty::walk);
            waiting.extend(all.map(|ty| ty.path().to_owned()));
        }
        while let Some(path) = waiting.pop() {
            let parts = self.parts.get(&path).into_iter().flatten();
            waiting.extend(parts.filter(|_| !found.contains(&path)).cloned());
            found.insert(path);
        }
        found
    }

    /// The `functions`, with the producers without which they could not be called.
    pub fn with_producers(
        &self,
        functions: &[FunctionId],
        unusable: &BTreeSet<FunctionId>,
    ) -> BTreeSet<FunctionId> {
        let (mut found, mut new) =
            (BTreeSet::from_iter(functions.iter().copied()), functions.to_vec());
        while !new.is_empty() {
            let types = self.needed_by(&new);
            let producers = types.iter().flat_map(|it| self.constructors(it, unusable));
            new = producers.filter(|&id| found.insert(id)).collect();
        }
        found
    }

    /// The producers that stand beside a type, or if none of those will do, all of them. Getters all
    /// over a crate may return the type, and each needs a receiver.
    fn constructors(&self, path: &str, unusable: &BTreeSet<FunctionId>) -> Vec<FunctionId> {
        let (names, all) = (&self.program.krate.names, self.producers_of(path));
        let is_public = names.scope(path) == Some(Visibility::Public);
        let module = path.rsplit_once("::").unwrap_or_default().0;
        let is_beside = |id: &FunctionId| {
            let declaration = &self.program.declarations[*id];
            let is_own = declaration.owner.as_ref().is_some_and(|it| it.path() == path);
            (is_own || declaration.module == module && !self.open.contains(path))
                && (!is_public || declaration.is_public(names))
                && !unusable.contains(id)
        };
        let beside = Vec::from_iter(all.iter().copied().filter(is_beside));
        // Another crate's type is made by that crate's functions, until that is seen to fail.
        let has_other_way =
            self.open.contains(path) || !names.is_local(path) && unusable.is_empty();
        if beside.is_empty() && !has_other_way { all.to_vec() } else { beside }
    }

    pub fn producers_of(&self, path: &str) -> &[FunctionId] {
        self.producers.get(path).map_or(&[], Vec::as_slice)
    }

    pub fn methods_of(&self, path: &str) -> &[FunctionId] {
        self.methods.get(path).map_or(&[], Vec::as_slice)
    }

    /// Whether a test needs functions to make a value of the type, and to look into it.
    pub fn is_opaque(&self, path: &str) -> bool {
        !Ty::plain(path).is_standard() && !self.open.contains(path)
    }

    /// The types within the results of the `functions`.
    pub fn returned_by(&self, functions: &[FunctionId]) -> BTreeSet<String> {
        paths(functions.iter().map(|&id| &self.program.declarations[id].output))
    }
}
