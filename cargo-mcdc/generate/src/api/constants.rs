//! Adds the operations that name a constant, and that combine the constants of a set of flags.

use super::{Api, NodeId, OperationKind, Template};
use crate::source::Constant;
use crate::types::{Ty, TypeBindings, ident, words};
use mcdc_source::items::Visibility;
use quote::quote;
use std::collections::BTreeSet;

/// Of another crate's constants, this many are used besides those that the code names.
const MAX_UNNAMED: usize = 4;

impl Api<'_> {
    pub(super) fn add_constants(&mut self, node: NodeId) {
        let (krate, ty) = (self.krate, self.ty(node).clone());
        let is_foreign = !krate.names.is_local(ty.path());
        if ty.is_standard() || ty.krate() == "mcdc_harness" {
            return;
        }
        let mut named = if is_foreign { self.constants_named(&ty) } else { BTreeSet::new() };
        let (mut templates, mut unnamed) = (Vec::new(), 0..MAX_UNNAMED);
        for Constant { owner, member, ty: own, scope } in &krate.constants {
            let mut bindings = TypeBindings::new();
            let is_it = own.is_item(&ty)
                && (own.path() == ty.path() || krate.names.is_local(owner.path()) && is_foreign)
                && own.unify(&ty, &mut bindings);
            let mut is_wanted = || {
                krate.names.is_local(owner.path())
                    || member.as_ref().is_some_and(|it| named.remove(it))
                    || unnamed.next().is_some()
            };
            if is_it && is_wanted() {
                let member = member.as_deref().map(ident).into_iter();
                let mentions = [owner.with(&bindings), ty.clone()];
                templates.push((Template::new(quote!(P0 #(::#member)*), mentions), scope.clone()));
            }
        }
        // What a macro of another crate made is known only by its uses, and so is its `|`.
        let is_flags = krate.flags.contains(ty.path()) || !named.is_empty();
        let guessed = named.iter().map(|name| ident(name)).map(|name| quote!(P0::#name));
        let guessed = guessed.chain(is_flags.then(|| quote!(P0::empty())));
        templates.extend(guessed.map(|it| (Template::new(it, [ty.clone()]), Visibility::Public)));
        for (template, scope) in templates {
            let Some(id) = self.add(OperationKind::Build, template, Vec::new(), node) else {
                continue;
            };
            let operation = &mut self.operations[id as usize];
            operation.is_private |= scope != Visibility::Public && krate.names.fake(&ty).is_none();
            operation.scope = operation.scope.clone().and(scope);
            self.nodes[node].producers.push(id);
        }
        if is_flags {
            let union = Template::new(quote!(_0 | _1), []);
            let union = self.add(OperationKind::Build, union, vec![node; 2], node);
            self.nodes[node].producers.extend(union);
        }
    }

    /// Each `NAME` for which the crate's text has `Type::NAME`.
    fn constants_named(&self, ty: &Ty) -> BTreeSet<String> {
        let start = format!("{}::", ty.short_name());
        let after = self.krate.texts.values().flat_map(|text| text.split(&start).skip(1));
        let is_constant = |name: &&str| name.len() > 1 && !name.contains(char::is_lowercase);
        let names = after.filter_map(|rest| words(rest).next().filter(|it| rest.starts_with(it)));
        names.filter(is_constant).map(String::from).collect()
    }
}
