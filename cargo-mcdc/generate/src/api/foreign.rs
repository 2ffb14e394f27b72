//! Recipes that call the constructors of other crates' types.

use super::Api;
use super::standard::Recipe;
use crate::instances::converting;
use crate::source::Declaration;
use crate::types::{CompiledFunction, Ty, TypeBindings, ident};
use quote::quote;

/// More constructors of one type add build time, and seldom a value.
const MAX_CONSTRUCTORS: usize = 4;
/// Generic constructors may take ever larger types.
const MAX_PARTS: usize = 12;

impl Api<'_> {
    /// Those that the other crate's source declares, those that the tests linked, and the usual
    /// ones. Any that does not compile is dropped later.
    pub(super) fn foreign_recipes(&self, ty: &Ty) -> Vec<Recipe> {
        let is_open = self.debug_info.definition(ty).is_some_and(|it| it.is_open());
        let declared = self.krate.foreign_constructors.iter().filter(|_| !is_open);
        let mut declared = Vec::from_iter(declared.filter_map(|it| Some((it, recipe(it, ty)?))));
        declared.retain(|(_, (_, inputs))| {
            inputs.iter().all(|it| self.krate.can_write(it) && it.walk().len() <= MAX_PARTS)
        });
        declared.sort_by_key(|(it, (_, inputs))| {
            let parts = inputs.iter().flat_map(Ty::walk);
            let others = parts.filter(|part| !part.is_standard()).count();
            (it.name != "new", others, it.implements.is_some(), inputs.is_empty())
        });
        // A wrapper, such as a lock, has no value that its `new` cannot make.
        let is_wrapper = declared.first().is_some_and(|(it, (_, inputs))| {
            it.name == "new" && !inputs.is_empty() && inputs == ty.parts()
        });
        declared.truncate(if is_wrapper { 1 } else { MAX_CONSTRUCTORS });
        let is_new = |it: &&CompiledFunction| {
            it.constructs() == Some(ty) && declared.iter().all(|(known, _)| known.name != it.name)
        };
        let linked = self.debug_info.constructors.iter().filter(is_new).map(linked_recipe);
        let usual = self.is_opaque(ty).then(usual_recipes).into_iter().flatten();
        let guessed = Vec::from_iter(linked.chain(usual).filter(|_| !is_wrapper));
        declared.into_iter().map(|(_, recipe)| recipe).chain(guessed).collect()
    }
}

/// `None` unless `constructor` can make a `ty`.
fn recipe(constructor: &Declaration, ty: &Ty) -> Option<Recipe> {
    let Declaration { owner, generics, inputs, .. } = constructor;
    let mut bindings = TypeBindings::new();
    let owner =
        owner.as_ref().filter(|it| it.path() == ty.path() && it.unify(ty, &mut bindings))?;
    for name in &generics.types {
        let suggested =
            generics.bounds_on(name).flat_map(|by| converting(&by.with(&bindings))).next();
        if let Some(first) = suggested {
            bindings.entry(name.clone()).or_insert(first);
        }
    }
    let is_inferred = |part: &Ty| {
        matches!(part, Ty::Parameter(_)) && inputs.iter().any(|(_, it)| it.walk().contains(&part))
    };
    let is_plain = constructor.implements.is_none() && owner.parts().len() == ty.parts().len();
    let path =
        if is_plain && owner.parts().iter().all(is_inferred) { quote!(N0) } else { quote!(P0) };
    let name = ident(&constructor.name);
    let unwrap = constructor.output.success().map(|_| quote!(.unwrap()));
    Some((
        quote!(#path::#name(_all) #unwrap),
        inputs.iter().map(|(_, it)| it.with(&bindings)).collect(),
    ))
}

/// Debug information does not say whether `constructor` is private or unsafe.
fn linked_recipe(constructor: &CompiledFunction) -> Recipe {
    let name = ident(&constructor.name);
    let unwrap = constructor.result.success().map(|_| quote!(.unwrap()));
    (
        quote!(P0::#name(_all) #unwrap),
        constructor.parameters.iter().map(|(_, ty)| ty.clone()).collect(),
    )
}

/// Guesses for a type of which nothing is known.
fn usual_recipes() -> Vec<Recipe> {
    let text = Ty::plain("str").shared();
    vec![
        (quote!(P0::default()), Vec::new()),
        (quote!(P0::new()), Vec::new()),
        (quote!(_0.parse::<T0>().unwrap()), vec![text]),
        (quote!(P0::from(_0)), vec![Ty::plain(Ty::STRING)]),
        (quote!(P0::from(_0)), vec![Ty::named(Ty::VEC, [Ty::plain("u8")])]),
    ]
}
