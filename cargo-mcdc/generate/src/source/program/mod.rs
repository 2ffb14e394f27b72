//! Collects a crate's functions, traits and `impl`s, from which the types for its generics are
//! chosen.

mod constants;

use super::declaration::{Bound, Declaration, Generics, ImplDeclaration, Trait};
use super::krate::CrateLayout;
use super::names::{is_compiled, segments};
use super::reading::{MACRO_GENERATED, read};
use crate::types::{Lowering, Ty};
use mcdc_coverage::GENERATED_MODULE;
use mcdc_measure::instrument::Overlay;
use mcdc_source::Unit;
use mcdc_source::cfg::Reach;
use mcdc_source::items::{
    Container, DefKind, Definition, FnDef, Items, Meaning, Namespace, Visibility,
};
use mcdc_source::tokens::{last_segment, unraw};
use mcdc_source::usage::{Invariants, ItemKind, TokenItem, has};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use syn::visit_mut::{self, VisitMut};

/// Type aliases may refer to each other, or by mistake to themselves.
const MAX_ALIASES: usize = 8;

pub const BREAKS_INVARIANT: &str = "it is private, and a direct call could break what `unsafe` code \
    relies on; no other call was found that closes the gap";

pub struct Program {
    pub krate: CrateLayout,
    pub declarations: Vec<Declaration>,
    pub implementations: Vec<ImplDeclaration>,
    /// By path.
    pub traits: BTreeMap<String, Trait>,
    /// The traits that tests accepted earlier already implement, each with the name of the
    /// stand-in or of its wrapper.
    pub accepted: Vec<(Ty, String)>,
    /// The crate's items as tokens, with macros expanded if rustc gave the expansion.
    pub token_items: Vec<TokenItem>,
    items: Items,
}

/// What the names in a type can refer to.
#[derive(Clone, Copy)]
struct LoweringContext<'a> {
    module: &'a [String],
    parameters: &'a [String],
    /// What `Self` is.
    owner: Option<&'a Ty>,
    aliases: usize,
}

impl Program {
    /// `unit` is a build of the crate's unit tests, and `expanded` is its text after macro
    /// expansion, or empty. No test will stand in a file that `is_skipped`, except in the root.
    pub fn read(
        root: &Path,
        unit: &Unit,
        expanded: &str,
        overlay: &Overlay,
        is_skipped: &dyn Fn(&str) -> bool,
    ) -> Self {
        let (mut krate, items) = read(root, unit, expanded, overlay);
        krate.homes.retain(|home| home.file == unit.root || !is_skipped(&home.file));
        let mut token_items = TokenItem::all_in(expanded);
        if token_items.is_empty() {
            token_items.extend(krate.texts.values().flat_map(|text| TokenItem::all_in(text)));
        }
        let mut program = Self { token_items, ..Self::collect((krate, items)) };
        program.protect_invariants();
        program
    }

    pub(super) fn collect((krate, items): (CrateLayout, Items)) -> Self {
        let (declarations, implementations, traits, accepted, token_items) = Default::default();
        let mut program =
            Self { krate, declarations, implementations, traits, accepted, token_items, items };
        let items = &program.items;

        let is_generated = |scope| items.path_of(scope).iter().any(|name| name == GENERATED_MODULE);
        let (mut declarations, mut traits, mut constants) =
            (Vec::new(), BTreeMap::new(), Vec::new());
        for (id, definition) in items.definitions() {
            let Definition { scope, reach, .. } = *definition;
            if is_compiled(reach) && !items.is_in_block(scope) && !is_generated(scope) {
                let function = items.function(id).filter(|function| !function.is_test);
                declarations.extend(function.map(|it| program.function(definition, it)));
                traits.extend(items.required_by(id).map(|it| program.own_trait(definition, it)));
                constants.extend(program.constant(id));
            }
        }
        let (mut implementations, mut accepted) = (Vec::new(), Vec::new());
        for one in items.implementations().iter().filter(|one| is_compiled(one.reach)) {
            let module = items.path_of(one.scope);
            let (generics, ty, implements) = program.header(module, &one.generics, &one.container);
            let (Some(ty), Some(implements), Container::TraitImpl(.., types)) =
                (ty, implements, &one.container)
            else {
                continue;
            };
            let parameters = &[&generics.types[..], &generics.constants].concat();
            let context =
                LoweringContext { module, parameters, owner: Some(&ty), aliases: MAX_ALIASES };
            let lower = |(name, ty): &(String, syn::Type)| {
                (name.clone(), program.lower(context, |it| it.ty(ty)))
            };
            let (associated, is_test_code) =
                (types.iter().map(lower).collect(), one.reach == Reach::Test);
            if is_generated(one.scope) {
                accepted.push((implements, ty.short_name().to_owned()));
            } else {
                implementations.push(ImplDeclaration {
                    generics,
                    implements,
                    ty,
                    associated,
                    is_test_code,
                });
            }
        }
        let implementors = |is_it: fn(&Ty) -> bool| {
            let chosen = implementations.iter().filter(|it| is_it(&it.implements));
            chosen.map(|it| it.ty.path().to_owned()).collect()
        };
        program.krate.debuggable = implementors(|it| it.short_name() == "Debug");
        program.krate.flags = implementors(Ty::is_bitflags);
        program.krate.constants = constants;
        program.krate.named_bytes = program.named_bytes();
        (program.declarations, program.traits) = (declarations, traits);
        (program.implementations, program.accepted) = (implementations, accepted);
        program
    }

    /// Refuses each function with which a test could break what `unsafe` code relies on.
    fn protect_invariants(&mut self) {
        // `unsafe` code from other crates' macros is sound whatever this crate does, so only the
        // written text counts.
        let has_unsafe = |text: &String| {
            text.contains("unsafe") && mcdc_source::outline::Tokens::new(text).has_any(&["unsafe"])
        };
        if !self.krate.texts.values().any(has_unsafe) {
            return;
        }
        let (names, items) = (&self.krate.names, &self.token_items);
        let bodies = Vec::from_iter(self.declarations.iter().map(|it| it.among(items)));
        let [mut public, mut private] = [BTreeSet::<usize>::new(), BTreeSet::new()];
        for (declaration, own) in self.declarations.iter().zip(&bodies) {
            if declaration.is_public(names) { &mut public } else { &mut private }.extend(own);
        }
        let is_public = |at: usize| match &items[at] {
            TokenItem { kind: ItemKind::Function, .. } => {
                public.contains(&at) && !private.contains(&at)
            }
            TokenItem { module, name, head, .. } => {
                let path = format!("{}::{name}", names.module(module));
                has(head, "pub") && names.scope(&path) == Some(Visibility::Public)
            }
        };
        let Invariants { functions, types } = Invariants::of(items, &is_public);
        for (declaration, own) in self.declarations.iter_mut().zip(bodies) {
            // A helper of the tests that takes nothing does only what its author meant.
            let is_fixed = declaration.is_test_code && declaration.inputs.is_empty();
            if own.iter().any(|it| functions.contains(it))
                && !is_fixed
                && !declaration.is_public(names)
            {
                declaration.refusal.get_or_insert(BREAKS_INVARIANT);
            }
        }
        self.krate.types_with_invariants = types;
    }

    /// Each struct and enum, with the types of the fields that a test can name, and whether those
    /// are all of its fields.
    pub fn public_fields(&self) -> impl Iterator<Item = (Ty, Vec<Ty>, bool)> {
        self.items.definitions().filter_map(|(id, definition)| {
            let (mut fields, is_struct) = match &definition.kind {
                DefKind::Struct(fields) => (Vec::from_iter(fields), true),
                DefKind::Enum { variants, .. } => {
                    (variants.iter().flat_map(|it| &it.fields).collect(), false)
                }
                _ => return None,
            };
            let (count, is_fake) = (fields.len(), definition.reach == Reach::Test);
            fields
                .retain(|it| !is_struct || is_fake || matches!(it.vis, syn::Visibility::Public(_)));
            let module = self.items.path_of(definition.scope);
            let context =
                LoweringContext { module, parameters: &[], owner: None, aliases: MAX_ALIASES };
            let types = fields.iter().map(|field| self.lower(context, |it| it.ty(&field.ty)));
            let path = self.krate.names.path_of(&self.items, &Meaning::Item(id))?;
            Some((Ty::plain(&path), types.collect(), fields.len() == count && !is_fake))
        })
    }

    /// What the path of a trait means in a home.
    pub fn trait_in(&self, home: usize, path: &syn::Path) -> Ty {
        let module = &segments(&self.krate.homes[home].module);
        self.lower(
            LoweringContext { module, parameters: &[], owner: None, aliases: MAX_ALIASES },
            |it| it.path(path),
        )
    }

    /// The variants without fields, if `ty` names one of the crate's enums in a home.
    pub fn unit_variants(&self, home: usize, ty: &syn::Type) -> Vec<syn::Ident> {
        let (items, module) = (&self.items, segments(&self.krate.homes[home].module));
        let (syn::Type::Path(ty), Some(scope)) = (ty, items.module(&module)) else {
            return Vec::new();
        };
        let path = mcdc_source::tokens::segments_of(&ty.path);
        let mut found =
            items.resolve_as_built(scope, &path, Namespace::Type, items.reach_of(scope));
        let Some(Meaning::Item(id)) = found.meanings.pop() else { return Vec::new() };
        let is_usable = |it: &&syn::Variant| {
            matches!(it.fields, syn::Fields::Unit)
                && is_compiled(self.krate.cfg.reach_under(&it.attrs))
        };
        items.variants(id).iter().filter(is_usable).map(|it| it.ident.clone()).collect()
    }

    /// Declares a method of `impl implements for owner`, as if it were written in `home`.
    pub fn method(
        &self,
        home: usize,
        signature: &syn::Signature,
        owner: &Ty,
        implements: &Ty,
    ) -> Declaration {
        let module = segments(&self.krate.homes[home].module);
        self.declare(
            &module,
            signature,
            (Generics::default(), Some(owner.clone()), Some(implements.clone())),
        )
    }

    fn function(&self, definition: &Definition, function: &FnDef) -> Declaration {
        let (module, signature) = (self.items.path_of(definition.scope), &function.signature);
        let header = self.header(module, &function.outer_generics, &function.container);
        let is_drop = matches!(&function.container, Container::TraitImpl(_, path, _) if last_segment(path) == "Drop");
        let refusal = if matches!(signature.safety, syn::Safety::Unsafe(_)) {
            Some("it is an `unsafe fn`, whose contract only its callers know")
        } else if is_drop {
            Some("it runs only when a value is dropped")
        } else {
            (module.is_empty() && header.1.is_none() && signature.ident == "main")
                .then_some("it is the program's entry point")
        };
        let lines =
            self.krate.texts.get(&*definition.file).into_iter().flat_map(|text| text.lines());
        let above = lines.take(function.body.start.line).skip(function.lines.start() - 1);
        let documentation: Vec<_> =
            above.filter_map(|line| line.trim().strip_prefix("///")).collect();
        Declaration {
            place: (&*definition.file != MACRO_GENERATED)
                .then(|| (definition.file.to_string(), function.lines.clone())),
            scope: definition.visibility.clone(),
            is_deprecated: function.is_deprecated,
            is_test_code: definition.reach == Reach::Test,
            on_panics: Some(documentation.concat().to_lowercase())
                .filter(|text| promises_panic(text)),
            refusal,
            ..self.declare(module, signature, header)
        }
    }

    /// The generics of an `impl` or a trait, its `Self`, and its trait.
    fn header(
        &self,
        module: &[String],
        generics: &syn::Generics,
        owner: &Container,
    ) -> (Generics, Option<Ty>, Option<Ty>) {
        let mut parameters = names_of(generics);
        parameters.extend(matches!(owner, Container::Trait(_)).then(|| "Self".into()));
        let context =
            LoweringContext { module, parameters: &parameters, owner: None, aliases: MAX_ALIASES };
        let ty = match owner {
            Container::Module => None,
            Container::Trait(_) => Some(Ty::Parameter("Self".into())),
            Container::Inherent(ty) | Container::TraitImpl(ty, ..) => {
                Some(self.lower(context, |it| it.ty(ty)))
            }
        };
        let (context, mut all) =
            (LoweringContext { owner: ty.as_ref(), ..context }, Generics::default());
        self.add_generics(&mut all, generics, context);
        let implements = match owner {
            Container::TraitImpl(_, path, _) => Some(self.lower(context, |it| it.path(path))),
            Container::Trait(name) => {
                let arguments = names_of(generics).into_iter().map(Ty::Parameter);
                let by =
                    Ty::named(&format!("{}::{name}", self.krate.names.module(module)), arguments);
                all.types.push("Self".into());
                all.bounds.push(Bound { subject: Ty::Parameter("Self".into()), by: by.clone() });
                Some(by)
            }
            _ => None,
        };
        (all, ty, implements)
    }

    fn declare(
        &self,
        module: &[String],
        signature: &syn::Signature,
        (mut generics, owner, implements): (Generics, Option<Ty>, Option<Ty>),
    ) -> Declaration {
        let (own, mut inputs) = (names_of(&signature.generics), signature.inputs.clone());
        let mut anonymous = ImplTraitToParameter(signature.generics.clone());
        inputs.iter_mut().for_each(|input| anonymous.visit_fn_arg_mut(input));
        let parameters =
            &[generics.types.clone(), generics.constants.clone(), names_of(&anonymous.0)].concat();
        let context =
            LoweringContext { module, parameters, owner: owner.as_ref(), aliases: MAX_ALIASES };
        self.add_generics(&mut generics, &anonymous.0, context);
        let input = |input: &syn::FnArg| match input {
            syn::FnArg::Receiver(_) => (Some("self".into()), owner.clone().unwrap_or(Ty::UNIT)),
            syn::FnArg::Typed(typed) => {
                let name = if let syn::Pat::Ident(it) = &*typed.pat {
                    Some(unraw(&it.ident))
                } else {
                    None
                };
                (name, self.lower(context, |it| it.ty(&typed.ty)))
            }
        };
        let is_static = |at: &usize| {
            let syn::FnArg::Typed(typed) = &inputs[*at] else { return false };
            matches!(&*typed.ty, syn::Type::Reference(to) if to.lifetime.as_ref().is_some_and(|it| it.ident == "static"))
        };
        Declaration {
            name: unraw(&signature.ident),
            module: self.krate.names.module(module),
            home: self.krate.enclosing_home(module),
            place: None,
            scope: Visibility::Public,
            inputs: inputs.iter().map(input).collect(),
            output: self.lower(context, |it| it.output(&signature.output)),
            has_receiver: signature.receiver().is_some(),
            statics: (0..inputs.len()).filter(is_static).collect(),
            is_deprecated: false,
            is_test_code: false,
            on_panics: None,
            refusal: None,
            owner,
            implements,
            generics,
            own,
        }
    }

    fn own_trait(&self, definition: &Definition, syntax: &syn::ItemTrait) -> (String, Trait) {
        let (module, parameters) =
            (self.items.path_of(definition.scope), names_of(&syntax.generics));
        let owner = Ty::Parameter("Self".into());
        let context = LoweringContext {
            module,
            parameters: &parameters,
            owner: Some(&owner),
            aliases: MAX_ALIASES,
        };
        let associated = syntax.items.iter().filter_map(|item| match item {
            syn::TraitItem::Type(ty) => {
                Some((unraw(&ty.ident), self.lower(context, |it| it.bounds(&ty.bounds))))
            }
            _ => None,
        });
        let (associated, supertraits) =
            (associated.collect(), self.lower(context, |it| it.bounds(&syntax.supertraits)));
        let module = self.krate.names.module(module);
        (
            format!("{module}::{}", definition.name),
            Trait { module, syntax: syntax.clone(), parameters, supertraits, associated },
        )
    }

    fn add_generics(
        &self,
        all: &mut Generics,
        generics: &syn::Generics,
        context: LoweringContext<'_>,
    ) {
        all.types.extend(generics.type_params().map(|it| unraw(&it.ident)));
        all.constants.extend(generics.const_params().map(|it| unraw(&it.ident)));
        self.lower(context, |lowering| {
            let inline =
                generics.type_params().map(|it| (Ty::Parameter(unraw(&it.ident)), &it.bounds));
            let predicates = generics.where_clause.iter().flat_map(|clause| &clause.predicates);
            let apart = predicates.filter_map(|predicate| match predicate {
                syn::WherePredicate::Type(it) => Some((lowering.ty(&it.bounded_ty), &it.bounds)),
                _ => None,
            });
            for (subject, bounds) in inline.chain(apart) {
                let bound = |by| Bound { subject: subject.clone(), by };
                all.bounds.extend(lowering.bounds(bounds).into_iter().map(bound));
            }
        });
    }

    fn lower<T>(&self, context: LoweringContext<'_>, work: impl FnOnce(&Lowering<'_>) -> T) -> T {
        work(&Lowering(&|path, arguments| {
            let base = match (context.owner, &path[0]) {
                (Some(owner), first) if first == "Self" => owner.clone(),
                (_, first) if context.parameters.contains(first) => Ty::Parameter(first.clone()),
                _ => return self.named(context, path, arguments),
            };
            path[1..].iter().fold(base, |ty, name| Ty::Projection(Box::new(ty), name.clone()))
        }))
    }

    fn named(&self, context: LoweringContext<'_>, path: &[String], arguments: Vec<Ty>) -> Ty {
        let (items, written) = (&self.items, path.join("::"));
        // `use std::str` brings in a module, and leaves the type as it is.
        let is_primitive = ["str", "char", "f32", "f64"].contains(&&*written)
            || mcdc_harness::Integer::named(&written).is_some();
        let meaning = items.module(context.module).filter(|_| !is_primitive).and_then(|scope| {
            items
                .resolve_as_built(scope, path, Namespace::Type, items.reach_of(scope))
                .meanings
                .pop()
        });
        if let Some(Meaning::Item(id)) = meaning
            && let (DefKind::Alias(ty, parameters), Some(aliases)) =
                (&items.get(id).kind, context.aliases.checked_sub(1))
        {
            let inner = LoweringContext {
                module: items.path_of(items.get(id).scope),
                parameters,
                owner: None,
                aliases,
            };
            return self
                .lower(inner, |it| it.ty(ty))
                .with(&parameters.iter().cloned().zip(arguments).collect());
        }
        let item = meaning.and_then(|it| self.krate.names.path_of(items, &it)).unwrap_or(written);
        let in_prelude =
            Ty::PRELUDE.into_iter().find(|full| full.rsplit("::").next() == Some(&item));
        Ty::named(in_prelude.unwrap_or(item.trim_start_matches(':')), arguments)
    }
}

fn names_of(generics: &syn::Generics) -> Vec<String> {
    let name = |parameter: &syn::GenericParam| match parameter {
        syn::GenericParam::Type(it) => Some(unraw(&it.ident)),
        syn::GenericParam::Const(it) => Some(unraw(&it.ident)),
        _ => None,
    };
    generics.params.iter().filter_map(name).collect()
}

fn promises_panic(documentation: &str) -> bool {
    let denials = [
        "not panic",
        "n't panic",
        "never panic",
        "no panic",
        "without panic",
        "instead of panic",
        "than panic",
    ];
    denials
        .iter()
        .fold(documentation.to_owned(), |text, denial| text.replace(denial, ""))
        .contains("panic")
}

/// Replaces each `impl Trait` argument with a named generic parameter.
struct ImplTraitToParameter(syn::Generics);

impl VisitMut for ImplTraitToParameter {
    fn visit_type_mut(&mut self, ty: &mut syn::Type) {
        visit_mut::visit_type_mut(self, ty);
        if let syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
            let name = quote::format_ident!("Anonymous{}", self.0.params.len());
            self.0.params.push(syn::parse_quote!(#name: #bounds));
            *ty = syn::parse_quote!(#name);
        }
    }
}
