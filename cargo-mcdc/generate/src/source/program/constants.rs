//! Reads the constants that a test may name.

use super::{LoweringContext, MAX_ALIASES, Program};
use crate::source::declaration::Constant;
use crate::types::Ty;
use mcdc_source::items::{DefId, DefKind, Definition};
use syn::{Expr, ExprLit, Lit};

impl Program {
    /// `None` unless it is a constant of a module or of an inherent `impl`.
    pub(super) fn constant(&self, id: DefId) -> Option<Constant> {
        let (items, names) = (&self.items, &self.krate.names);
        let Definition { name, scope, visibility, kind: DefKind::Constant(ty, Some(_)), .. } =
            items.get(id)
        else {
            return None;
        };
        let module = items.path_of(*scope);
        // The scope of an `impl` declares its generic parameters, and `Self` as an alias.
        let (mut parameters, mut owner) = (Vec::new(), None);
        let is_member = items.members(name).contains(&id);
        for (_, other) in items.definitions().take_while(|(at, _)| is_member && *at < id) {
            match &other.kind {
                _ if other.scope != *scope => {}
                DefKind::Alias(ty, _) => owner = Some(ty),
                DefKind::TypeParameter | DefKind::Constant(_, None) => {
                    parameters.push(other.name.clone());
                }
                _ => {}
            }
        }
        let parameters = &parameters;
        let context = LoweringContext { module, parameters, owner: None, aliases: MAX_ALIASES };
        let owner = owner.map(|ty| self.lower(context, |it| it.ty(ty)));
        let ty = self.lower(LoweringContext { owner: owner.as_ref(), ..context }, |it| it.ty(ty));
        let (owner, member, scope) = match owner {
            Some(owner) => (owner, Some(name.clone()), visibility.clone()),
            None if items.module(module) == Some(*scope) => {
                let path = format!("{}::{name}", names.module(module));
                (Ty::plain(&path), None, names.scope(&path)?)
            }
            None => return None,
        };
        (!ty.is_standard()).then_some(Constant { owner, member, ty, scope })
    }

    pub(super) fn named_bytes(&self) -> Vec<(String, u8)> {
        let named = |(_, Definition { name, scope, kind, .. }): (DefId, &Definition)| {
            let DefKind::Constant(ty, Some(value)) = kind else { return None };
            let module = self.items.path_of(*scope);
            let is_fit = matches!(&**ty, syn::Type::Path(it) if it.path.is_ident("u8"))
                && self.items.module(module) == Some(*scope);
            let byte = match &**value {
                Expr::Lit(ExprLit { lit: Lit::Byte(it), .. }) => it.value(),
                Expr::Lit(ExprLit { lit: Lit::Int(it), .. }) => it.base10_parse().ok()?,
                _ => return None,
            };
            is_fit.then(|| (format!("{}::{name}", self.krate.names.module(module)), byte))
        };
        self.items.definitions().filter_map(named).collect()
    }
}
