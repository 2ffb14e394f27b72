//! Collects the traits and the members that each type may have.
//!
//! An `impl` counts wherever it stands, even in a macro or a constant, so types and traits are
//! known here by their bare names. Two of the same name share their `impl`s, which errs on the safe
//! side.

use mcdc_source::Extent;
use mcdc_source::attributes::derived;
use mcdc_source::items::{ExpansionEstimate, Items, ModuleContext};
use mcdc_source::tokens::identifiers;
use quote::ToTokens;
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;
use syn::{ext::IdentExt, visit::Visit};

/// Traits whose methods are all either written in the `impl` or in [`COMMON_METHODS`], and whose
/// derives implement nothing else.
const PLAIN_TRAITS: &str = "Add AddAssign AsMut AsRef BitAnd BitAndAssign BitOr BitOrAssign BitXor \
    BitXorAssign Clone Copy Debug Default Deserialize Display Div DivAssign Drop Eq Error From \
    FromIterator FromStr Hash Index IndexMut Into IntoIterator Mul MulAssign Neg Not Ord PartialEq \
    PartialOrd Rem RemAssign Send Serialize Shl ShlAssign Shr ShrAssign Sub SubAssign Sync TryFrom";

/// What a type can get from a blanket `impl`, a derive or a default in those traits.
const COMMON_METHODS: &str = "as_mut as_ref borrow borrow_mut cause clamp clone clone_from \
    clone_into cmp description eq fmt ge gt hash into into_future into_iter le lt max min ne \
    partial_cmp serialize source to_owned to_string try_into type_id";

#[derive(Default)]
pub struct Impls {
    by_type: FxHashMap<String, Vec<Rc<ImplSummary>>>,
    implemented: FxHashSet<String>,
    /// The crate's own traits.
    traits: FxHashSet<String>,
    /// The members of the crate's own traits, which may hide those of any type.
    trait_members: FxHashSet<String>,
}

#[derive(Default)]
struct ImplSummary {
    /// What its trait may be called. Empty for an inherent `impl`.
    traits: FxHashSet<String>,
    members: FxHashSet<String>,
    /// Whether another crate's macro writes it, so that it may implement anything.
    foreign: bool,
    /// Whether it has the associated type `Target = [T]`.
    targets_slice: bool,
}

impl Impls {
    pub(super) fn of<'a>(
        items: &'a Items,
        files: impl Iterator<Item = (ModuleContext<'a>, &'a syn::File)> + Clone,
    ) -> Self {
        let mut synonyms = Synonyms::default();
        files.clone().for_each(|(_, syntax)| synonyms.visit_file(syntax));
        let mut collector =
            ImplCollector { impls: Self::default(), items, synonyms, file: "", module: Vec::new() };
        for (context, syntax) in files {
            (collector.file, collector.module) = (context.file, context.module.to_vec());
            collector.visit_file(syntax);
        }
        collector.impls
    }

    pub fn is_trait_member(&self, name: &str) -> bool {
        self.trait_members.contains(name)
    }

    /// Whether any type of the crate may implement a trait of this name.
    pub fn is_implemented(&self, name: &str) -> bool {
        self.implemented.contains(name)
    }

    /// Whether the crate's own code may implement the trait `name` for `ty`.
    pub fn may_implement(&self, ty: &str, name: &str) -> bool {
        self.of_type(ty).any(|one| one.traits.contains(name))
    }

    /// Whether just one `impl` can give `ty` a trait of this name.
    pub fn implements_once(&self, ty: &str, name: &str) -> bool {
        !self.has_foreign(ty)
            && self.of_type(ty).filter(|one| one.traits.contains(name)).count() == 1
    }

    /// Whether only the `impl`s of the trait `name` can give `ty` this `member`.
    pub fn has_only_from(&self, ty: &str, member: &str, name: &str) -> bool {
        let mut having = self.of_type(ty).filter(|one| one.foreign || one.members.contains(member));
        !self.is_trait_member(member) && having.all(|one| one.traits.iter().eq([name]))
    }

    /// Whether `ty` may have a `Deref`, and only one to a slice, which has no fields and none of the
    /// crate's methods.
    pub fn derefs_to_slice(&self, ty: &str) -> bool {
        let mut all = self.of_type(ty).filter(|one| one.traits.contains("Deref")).peekable();
        all.peek().is_some() && all.all(|one| one.targets_slice)
    }

    /// Whether `ty` is given to a macro or a derive that we cannot see into.
    pub fn has_foreign(&self, ty: &str) -> bool {
        self.of_type(ty).any(|one| one.foreign)
    }

    /// Whether an `impl` or a trait in the crate may give `ty` a member of this name.
    pub fn may_have_member(&self, ty: &str, member: &str) -> bool {
        self.is_trait_member(member) || self.of_type(ty).any(|one| one.members.contains(member))
    }

    /// Whether at most one `impl` can give `ty` a member of this name.
    pub fn has_at_most_one(&self, ty: &str, member: &str) -> bool {
        !self.has_foreign(ty)
            && self.of_type(ty).filter(|one| one.members.contains(member)).count() <= 1
    }

    /// Whether a trait of the crate, or a trait's `impl` for `ty`, has a member of this name.
    pub fn may_have_trait_member(&self, ty: &str, member: &str) -> bool {
        self.is_trait_member(member)
            || self.of_type(ty).any(|one| !one.traits.is_empty() && one.members.contains(member))
    }

    /// Whether some trait may give `ty` a method of this name, even one that no `impl` spells out.
    pub fn may_have_trait_method(&self, ty: &str, method: &str) -> bool {
        self.may_have_trait_member(ty, method) || self.may_have_foreign_method(ty, method)
    }

    /// Whether another crate's trait may give `ty` a method of this name that no `impl` spells out.
    pub fn may_have_foreign_method(&self, ty: &str, method: &str) -> bool {
        let is_known = |name: &String| {
            self.traits.contains(name)
                || lists(PLAIN_TRAITS, name)
                || lists("Deref DerefMut", name)
                || (name == "Write" && !method.contains("write") && !lists("by_ref flush", method))
        };
        lists(COMMON_METHODS, method)
            || self.of_type(ty).any(|one| one.foreign || !one.traits.iter().all(is_known))
    }

    fn of_type(&self, ty: &str) -> impl Iterator<Item = &ImplSummary> {
        self.by_type.get(ty).into_iter().flatten().map(|one| &**one)
    }
}

pub(super) fn lists(list: &str, name: &str) -> bool {
    list.split(' ').any(|one| one == name)
}

/// The names behind each name that `use … as` or `type` introduces.
#[derive(Default)]
struct Synonyms(FxHashMap<String, Vec<String>>);

impl Synonyms {
    /// `names`, and all that they may stand for.
    fn of(&self, names: impl IntoIterator<Item = String>) -> FxHashSet<String> {
        let (mut all, mut pending) = (FxHashSet::default(), Vec::from_iter(names));
        while let Some(name) = pending.pop() {
            if !all.contains(&name) {
                pending.extend(self.0.get(&name).into_iter().flatten().cloned());
                all.insert(name);
            }
        }
        all
    }

    fn add(&mut self, name: &syn::Ident, meant: &impl ToTokens) {
        let names = self.0.entry(name.unraw().to_string()).or_default();
        names.extend(identifiers(meant.to_token_stream()));
    }
}

impl Visit<'_> for Synonyms {
    fn visit_use_rename(&mut self, import: &syn::UseRename) {
        if import.rename != "_" {
            self.add(&import.rename, &import.ident);
        }
    }

    fn visit_item_type(&mut self, item: &syn::ItemType) {
        self.add(&item.ident, &item.ty);
    }
}

struct ImplCollector<'a> {
    impls: Impls,
    items: &'a Items,
    synonyms: Synonyms,
    file: &'a str,
    module: Vec<String>,
}

impl ImplCollector<'_> {
    fn add(&mut self, types: impl IntoIterator<Item = String>, found: ImplSummary) {
        let found = Rc::new(ImplSummary { traits: self.synonyms.of(found.traits), ..found });
        self.impls.implemented.extend(found.traits.iter().cloned());
        for name in self.synonyms.of(types) {
            self.impls.by_type.entry(name).or_default().push(found.clone());
        }
    }

    fn expansion(&self, at: proc_macro2::Span, code: &impl ToTokens) -> ExpansionEstimate {
        let scope = self
            .items
            .scope_at(ModuleContext { file: self.file, module: &self.module }, Extent::of(at));
        self.items.expansion(scope.unwrap_or(Items::ROOT), code.to_token_stream())
    }

    /// A macro that we know nothing of may implement anything for the types that it is given.
    fn add_foreign(&mut self, types: impl IntoIterator<Item = String>) {
        self.add(types, ImplSummary { foreign: true, ..ImplSummary::default() });
    }

    fn derives(&mut self, ty: &syn::Ident, attributes: &[syn::Attribute]) {
        let names = attributes.iter().flat_map(derived).filter_map(|mut path| path.pop());
        let traits = FxHashSet::from_iter(names.filter(|name| !lists(PLAIN_TRAITS, name)));
        if !traits.is_empty() {
            self.add(
                [ty.unraw().to_string()],
                ImplSummary { traits, foreign: true, ..ImplSummary::default() },
            );
        }
    }
}

impl Visit<'_> for ImplCollector<'_> {
    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        self.module.push(item.ident.unraw().to_string());
        syn::visit::visit_item_mod(self, item);
        self.module.pop();
    }

    fn visit_item_impl(&mut self, item: &syn::ItemImpl) {
        let name = item.trait_.as_ref().and_then(|(path, _)| path.segments.last());
        let traits = name.iter().map(|name| name.ident.unraw().to_string()).collect();
        let mut found = ImplSummary { traits, ..ImplSummary::default() };
        let types = identifiers(item.self_ty.to_token_stream());
        for member in &item.items {
            match member {
                syn::ImplItem::Const(syn::ImplItemConst { ident, .. })
                | syn::ImplItem::Fn(syn::ImplItemFn {
                    sig: syn::Signature { ident, .. }, ..
                }) => {
                    found.members.insert(ident.unraw().to_string());
                }
                syn::ImplItem::Type(alias) if alias.ident == "Target" => {
                    found.targets_slice = matches!(alias.ty, syn::Type::Slice(_));
                }
                other => {
                    let expansion = self.expansion(item.impl_token.span, other);
                    found.members.extend(expansion.words.iter().cloned());
                    if expansion.foreign {
                        self.add_foreign(types.clone());
                    }
                }
            }
        }
        self.add(types, found);
        syn::visit::visit_item_impl(self, item);
    }

    fn visit_item_trait(&mut self, item: &syn::ItemTrait) {
        self.impls.traits.insert(item.ident.unraw().to_string());
        for member in &item.items {
            match member {
                syn::TraitItem::Const(syn::TraitItemConst { ident, .. })
                | syn::TraitItem::Fn(syn::TraitItemFn {
                    sig: syn::Signature { ident, .. }, ..
                }) => _ = self.impls.trait_members.insert(ident.unraw().to_string()),
                syn::TraitItem::Type(_) => {}
                other => {
                    let words = self.expansion(item.trait_token.span, other).words;
                    self.impls.trait_members.extend(words);
                }
            }
        }
        syn::visit::visit_item_trait(self, item);
    }

    fn visit_item_struct(&mut self, item: &syn::ItemStruct) {
        self.derives(&item.ident, &item.attrs);
    }

    fn visit_item_enum(&mut self, item: &syn::ItemEnum) {
        self.derives(&item.ident, &item.attrs);
    }

    fn visit_item_macro(&mut self, item: &syn::ItemMacro) {
        if item.ident.is_none() {
            self.visit_macro(&item.mac);
        }
    }

    /// Any word of an expansion may be the type, the trait or a member.
    fn visit_macro(&mut self, invocation: &syn::Macro) {
        let expansion = self.expansion(invocation.bang_token.span, invocation);
        let words = &expansion.words;
        if expansion.has("trait") {
            self.impls.trait_members.extend(words.iter().cloned());
        }
        if expansion.has("impl") {
            let found = ImplSummary {
                traits: words.clone(),
                members: words.clone(),
                ..ImplSummary::default()
            };
            self.add(words.iter().cloned(), found);
        }
        if expansion.foreign {
            self.add_foreign(expansion.words);
        }
    }
}
