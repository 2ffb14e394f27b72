//! Resolves a path, if its meaning is the same in every build.

use super::read::ParsedProgram;
use super::ty::{SureMeaning, SymType};
use mcdc_source::items::{Certainty, DefId, DefKind, Meaning, Namespace, ScopeId};
use mcdc_source::tokens::segments_of;

impl ParsedProgram {
    pub fn resolve(&self, scope: ScopeId, path: &syn::Path, namespace: Namespace) -> SureMeaning {
        self.resolve_names(scope, &segments_of(path), namespace)
    }

    pub fn resolve_names(
        &self,
        scope: ScopeId,
        path: &[String],
        namespace: Namespace,
    ) -> SureMeaning {
        let find = || self.sure_meaning(scope, path, namespace);
        self.cache.meanings.get((scope, path.to_vec(), namespace), find)
    }

    fn sure_meaning(&self, scope: ScopeId, path: &[String], namespace: Namespace) -> SureMeaning {
        let found = self.items.resolve(scope, path, namespace);
        let is_closed = !found.is_open && !found.is_unsure && path.len() == 1;
        let is_followed = |id: DefId| {
            !matches!(
                self.items.get(id).kind,
                DefKind::Static | DefKind::Trait | DefKind::TypeParameter
            )
        };
        match &found.meanings(&path.concat(), Certainty::Sure)[..] {
            [] if is_closed => SureMeaning::Absent,
            [Meaning::Item(id)] if is_followed(*id) => SureMeaning::Defined(*id),
            [Meaning::Variant(id, index)] => SureMeaning::Variant(*id, *index),
            [only] if let Some(name) = only.standard_name() => SureMeaning::Std(name.into()),
            [Meaning::Item(first), others @ ..]
                if others.iter().all(|it| self.are_cfg_alternatives(*first, it))
                    && is_followed(*first) =>
            {
                SureMeaning::Defined(*first)
            }
            _ => SureMeaning::Unknown,
        }
    }

    /// For `Type::name`, the type and the name.
    pub fn associated(&self, scope: ScopeId, path: &syn::Path) -> Option<(SymType, String)> {
        let mut names = segments_of(path);
        let last = names.pop().filter(|_| !names.is_empty())?;
        let find = || self.modelled(&self.items.type_named(scope, &names, Certainty::Sure));
        let owner = self.cache.named_types.get((scope, names.clone()), find);
        (owner != SymType::Unknown).then_some((owner, last))
    }

    /// Whether these are constants of one type, between which `cfg` chooses.
    fn are_cfg_alternatives(&self, first: DefId, other: &Meaning) -> bool {
        let type_of = |id| match self.items.get(id) {
            constant if let DefKind::Constant(ty, _) = &constant.kind => {
                constant.conditional.then(|| self.type_of(constant.scope, ty))
            }
            _ => None,
        };
        matches!(other, Meaning::Item(other) if type_of(first).is_some() && type_of(first) == type_of(*other))
    }
}
