//! Writes the `impl`s for the *stand-in*: a test double that implements any trait by replaying a
//! script.
//!
//! The crate's own traits are read from its source. For another crate's trait, an empty `impl` is
//! compiled, and rustc's errors say what it lacks.

mod body;
mod bounds;
mod closure;
mod constants;
mod embedded;
mod implementation;
mod missing;
mod objects;
mod vocabulary;

pub use bounds::{RequiredTraits, is_native, without_bindings};
pub use closure::{Closure, closure};
pub use implementation::StandInImpl;
pub use objects::objects_in;
pub use vocabulary::ScriptVocabulary;

use crate::builds::Appendices;
use crate::source::{CrateLayout, Declaration, Program, Speller, Trait, segments};
use crate::types::{Signature, Ty};
use body::StandInMethod;
use cargo_metadata::diagnostic::Diagnostic;
use constants::Wrapper;
use mcdc_source::has_word;
use mcdc_source::tokens::{last_segment, replace_words};
use mcdc_system::status::warn;
use missing::MissingItem;
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};

/// A foreign trait with more required methods is probably one for numbers or formats, which a
/// script cannot play.
const MAX_FOREIGN_METHODS: usize = 12;

/// Chooses a type that implements all of some traits, if they suggest one.
type Choose<'a> = &'a dyn Fn(&[Ty]) -> Option<(Ty, RequiredTraits)>;

#[derive(Default)]
pub struct StandIns {
    all: Vec<StandInImpl>,
    /// The error for each trait that the stand-in cannot implement, by the trait's path.
    refused: BTreeMap<String, String>,
    /// By name.
    wrappers: BTreeMap<String, Wrapper>,
    /// Set once an `impl` for a wrapper may have failed to compile.
    are_wrappers_refused: bool,
    /// The names of the traits whose accepted `impl` does less than a new one would.
    outdated: BTreeSet<String>,
}

impl StandIns {
    pub fn refused(&self) -> BTreeMap<String, String> {
        self.refused.clone()
    }

    fn live(&self) -> impl Iterator<Item = (usize, &StandInImpl)> {
        self.all.iter().enumerate().filter(|(_, one)| !one.is_dropped)
    }

    /// Adds an `impl` of the trait `need`, which `home` can name. Returns whether it is new.
    pub fn require(
        &mut self,
        program: &Program,
        home: usize,
        need: &Ty,
        choose: Choose<'_>,
    ) -> bool {
        let implements = without_bindings(need)
            .map(&mut |it| if *it == Ty::hole() { Ty::plain("u8") } else { it.clone() });
        if is_native(need) || self.all.iter().any(|one| one.implements == implements) {
            return false;
        }
        let required_type = |part: &Ty| match part {
            Ty::Binding(name, ty) if !ty.walk().contains(&&Ty::hole()) => {
                Some((name.clone(), (**ty).clone()))
            }
            _ => None,
        };
        let own = program.traits.get(need.path());
        let home = own.map_or(home, |it| program.krate.enclosing_home(&segments(&it.module)));
        let (supertraits, attributes, lifetimes, types, constants, methods) = Default::default();
        let required_types = need.parts().iter().filter_map(required_type).collect();
        self.all.push(StandInImpl {
            implements,
            home,
            required_types,
            supertraits,
            attributes,
            lifetimes,
            types,
            constants,
            methods,
            wrapper: None,
            has_unknown_supertraits: own.is_none(),
            is_dropped: false,
        });
        if let Some(own) = own {
            self.copy_from(program, self.all.len() - 1, own, choose);
        }
        true
    }

    fn require_for(
        &mut self,
        program: &Program,
        child: usize,
        need: &Ty,
        choose: Choose<'_>,
    ) -> bool {
        let StandInImpl { home, required_types, supertraits, .. } = &mut self.all[child];
        let is_new_supertrait = supertraits.insert(need.path().into());
        // An associated type that is asked of a trait may belong to its supertrait.
        let required_types =
            required_types.iter().map(|(name, ty)| Ty::Binding(name.clone(), Box::new(ty.clone())));
        let (home, need) = (
            *home,
            Ty::named(
                need.path(),
                required_types.chain(need.parts().iter().cloned()).collect::<Vec<_>>(),
            ),
        );
        self.require(program, home, &need, choose) || is_new_supertrait
    }

    fn copy_from(&mut self, program: &Program, number: usize, own: &Trait, choose: Choose<'_>) {
        let (krate, one) = (&program.krate, &mut self.all[number]);
        let arguments =
            own.parameters.iter().cloned().zip(one.implements.parts().iter().cloned()).collect();
        let speller = Speller::new(krate, one.home);
        let is_macro = |it: &&syn::Attribute| last_segment(it.path()) == "async_trait";
        one.attributes =
            own.syntax.attrs.iter().filter(is_macro).map(ToTokens::to_token_stream).collect();
        one.lifetimes = own.syntax.generics.lifetimes().map(|it| it.lifetime.clone()).collect();
        let is_compiled = |attributes: &[syn::Attribute]| {
            krate.cfg.reach_under(attributes) <= mcdc_source::cfg::Reach::Test
        };
        for item in &own.syntax.items {
            match syn::parse2(substituted(item.to_token_stream(), &arguments, &speller)) {
                Ok(syn::TraitItem::Fn(it)) if is_compiled(&it.attrs) => {
                    self.all[number].methods.push(StandInMethod::new(&it.attrs, it.sig));
                }
                Ok(syn::TraitItem::Const(it)) if is_compiled(&it.attrs) => {
                    let provided = it.default.map(|(_, value)| value);
                    self.all[number].add_constant(program, it.ident, it.ty, provided);
                }
                _ => {}
            }
        }
        for (name, traits) in &own.associated {
            let known = traits.iter().map(|by| {
                if by.is_future() {
                    self.all[number].resolved(&by.with(&arguments))
                } else {
                    by.clone()
                }
            });
            let (ty, needs) = choose(&Vec::from_iter(known)).unzip();
            self.all[number].add_type(name, ty);
            needs
                .iter()
                .flatten()
                .for_each(|need| _ = self.require_for(program, number, need, choose));
        }
        for parent in &own.supertraits {
            self.require_for(program, number, &parent.with(&arguments), choose);
        }
        self.require_objects(program, number, choose);
    }

    /// Implements the traits of the objects that the methods of an `impl` return.
    fn require_objects(&mut self, program: &Program, number: usize, choose: Choose<'_>) {
        for at in 0..self.all[number].methods.len() {
            let StandInImpl { home, implements, methods, .. } = &self.all[number];
            let signature = objects::with_objects(methods[at].signature.clone());
            let method = program.method(*home, &signature, &Ty::stand_in(), implements);
            let mut chosen =
                objects_in(&method.output).into_iter().filter_map(|it| choose(it.parts()));
            let Some((_, needs)) = chosen.find(|(ty, _)| ty.is_stand_in()) else { continue };
            if objects::is_accepted_without_object(&program.token_items, implements, &method.name) {
                self.outdated.insert(implements.short_name().into());
            } else {
                self.all[number].methods[at].gives_object = true;
                needs.iter().for_each(|need| _ = self.require_for(program, number, need, choose));
            }
        }
    }

    pub fn warn_if_outdated(&self) {
        for name in &self.outdated {
            warn(&format!(
                "the accepted `impl {name} for StandIn` returns no trait objects, which may leave \
                 gaps open; for one that does, delete it and run `cargo mcdc update`"
            ));
        }
    }

    /// The instances of the wrappers that implement these traits with other constants.
    pub fn with_other_constants(
        &mut self,
        program: &Program,
        traits: &BTreeSet<String>,
    ) -> Vec<Ty> {
        let needed = self.needed_for(traits).into_iter().filter(|_| !self.are_wrappers_refused);
        let mut all = Vec::new();
        for new in Vec::from_iter(needed.map(|one| Wrapper::new(&one.implements, &one.constants))) {
            let instances = new.instances(program);
            if !instances.is_empty() {
                let known = self.wrappers.entry(new.name()).or_insert_with(|| new.clone());
                if known.of == new.of {
                    *known = Wrapper { traits: &known.traits | traits, ..new };
                    all.extend(instances);
                }
            }
        }
        all
    }

    /// The name and the definition of each wrapper that `code` names.
    pub fn wrappers_in(&self, code: &str) -> impl Iterator<Item = (&str, TokenStream)> {
        let named = self.wrappers.iter().filter(move |(name, _)| has_word(code, name));
        named.map(|(name, wrapper)| (&**name, wrapper.definition()))
    }

    /// `one`, and the same `impl` for each wrapper that needs it and whose name `is_wanted`.
    pub fn with_wrappers(
        &self,
        one: &StandInImpl,
        is_wanted: &dyn Fn(&str) -> bool,
    ) -> Vec<StandInImpl> {
        let needs_it = |wrapper: &&Wrapper| {
            is_wanted(&wrapper.name())
                && self.needed_for(&wrapper.traits).iter().any(|it| it.implements == one.implements)
        };
        let wrappers = self.wrappers.values().filter(needs_it).cloned().map(Some);
        [None]
            .into_iter()
            .chain(wrappers)
            .map(|wrapper| StandInImpl { wrapper, ..one.clone() })
            .collect()
    }

    /// Adds what rustc's errors say that an `impl` lacks, or else gives the `impl` up.
    pub fn learn(
        &mut self,
        program: &Program,
        number: usize,
        errors: &[Diagnostic],
        choose: Choose<'_>,
    ) {
        let (krate, mut has_changed) = (&program.krate, false);
        let owner = self.all[number].implements.krate().to_owned();
        for missing in errors.iter().flat_map(|error| MissingItem::of(error, &krate.names, &owner))
        {
            let one = &mut self.all[number];
            has_changed |= match missing {
                MissingItem::Supertrait(path) => {
                    let parent = program.trait_in(one.home, &path);
                    self.require_for(program, number, &parent, choose)
                }
                MissingItem::Duplicate => !std::mem::replace(&mut one.is_dropped, true),
                MissingItem::Method(signature) => one.add_method(*signature),
                MissingItem::Type(name) => one.add_type(&name, None),
                MissingItem::Constant(name, ty) => one.add_constant(program, name, *ty, None),
            };
        }
        let one = &mut self.all[number];
        let is_foreign = !program.traits.contains_key(one.implements.path());
        let names_wrapper = |error: &Diagnostic| {
            error.rendered.iter().any(|text| self.wrappers.keys().any(|it| has_word(text, it)))
        };
        let reason = if is_foreign
            && (one.methods.len() > MAX_FOREIGN_METHODS
                || one.methods.iter().any(StandInMethod::is_static))
        {
            "it describes values, and no script can play those".into()
        } else if has_changed {
            return self.require_objects(program, number, choose);
        } else if errors.iter().all(names_wrapper) {
            self.are_wrappers_refused = true;
            return self.wrappers.clear();
        } else {
            errors[0].message.clone()
        };
        one.is_dropped = true;
        self.refused.insert(one.implements.path().into(), reason);
    }

    /// The methods of every `impl`, in the order in which [`Self::learn_signatures`] takes them.
    pub fn methods(&self, program: &Program) -> Vec<Declaration> {
        let of_impl = |(_, one): (usize, &StandInImpl)| {
            let declare = |it: &StandInMethod| {
                program.method(one.home, &it.signature, &Ty::stand_in(), &one.implements)
            };
            one.methods.iter().map(declare).collect::<Vec<_>>()
        };
        self.live().flat_map(of_impl).collect()
    }

    pub fn learn_signatures(&mut self, signatures: impl Iterator<Item = Option<Signature>>) {
        let methods =
            self.all.iter_mut().filter(|one| !one.is_dropped).flat_map(|one| &mut one.methods);
        methods.zip(signatures).for_each(|(method, types)| method.types = types);
    }

    /// Leaves a method that does not compile without a body.
    pub fn give_up(&mut self, number: usize, method: usize) -> bool {
        self.all[number].methods[method].types.take().is_some()
    }

    pub fn vocabulary(&self) -> ScriptVocabulary {
        let mut vocabulary = ScriptVocabulary::default();
        self.live()
            .flat_map(|(_, one)| &one.methods)
            .for_each(|method| method.extend(&mut vocabulary));
        vocabulary
    }

    /// Appends every `impl`. `owner` gives a line's owner from the indices of its `impl` and
    /// method.
    pub fn append<T: Copy>(
        &self,
        krate: &CrateLayout,
        appendices: &mut Appendices<'_, T>,
        owner: impl Fn(usize, Option<usize>) -> Option<T>,
    ) {
        for (name, wrapper) in &self.wrappers {
            appendices.push_shared(name, wrapper.definition());
        }
        for (number, own) in self.live() {
            for one in self.with_wrappers(own, &|_| true) {
                appendices.push(
                    one.home,
                    owner(number, None),
                    format!("{} {{ {}", one.opening(krate), one.items(krate)),
                );
                for (index, method) in one.method_texts(krate).enumerate() {
                    appendices.push(one.home, owner(number, Some(index)), method);
                }
                appendices.push(one.home, owner(number, None), "}");
            }
        }
    }

    /// Appends an empty `impl` of each new foreign trait for a type that implements nothing else,
    /// so that rustc names all of the supertraits.
    pub fn ask_for_supertraits<T: Copy>(
        &mut self,
        krate: &CrateLayout,
        appendices: &mut Appendices<'_, T>,
        owner: impl Fn(usize) -> T,
    ) {
        for (number, one) in self.all.iter_mut().enumerate() {
            if std::mem::take(&mut one.has_unknown_supertraits) && !one.is_dropped {
                let (module, header) = (format_ident!("alone_{number}"), one.header(krate));
                let code = quote!(mod #module {
                    use super::*;
                    #[derive(Clone, Debug, Default)] pub struct StandIn;
                    #header {}
                });
                appendices.push(one.home, Some(owner(number)), code);
            }
        }
    }

    /// The `impl`s of the traits with these paths, and those that they need.
    pub fn needed_for(&self, traits: &BTreeSet<String>) -> Vec<&StandInImpl> {
        let (mut paths, mut found) = (traits.clone(), BTreeMap::new());
        while let Some((number, one)) = self
            .live()
            .find(|(at, it)| paths.contains(it.implements.path()) && !found.contains_key(at))
        {
            paths.extend(one.supertraits.iter().cloned());
            found.insert(number, one);
        }
        found.into_values().collect()
    }
}

/// Puts the arguments of a trait in place of its parameters.
fn substituted(
    tokens: TokenStream,
    arguments: &BTreeMap<String, Ty>,
    speller: &Speller<'_>,
) -> TokenStream {
    replace_words(tokens, |word, _| speller.ty(arguments.get(&word.to_string())?))
}
