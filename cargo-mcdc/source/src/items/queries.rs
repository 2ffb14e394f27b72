//! Questions about everything that is in scope somewhere, such as whether a glob or a macro may
//! have brought in names that we cannot see.

use super::definition::{DefId, DefKind, ScopeId, Visibility};
use super::meaning::{Meaning, Namespace, Resolution, is_standard};
use super::resolve::Resolver;
use super::scope::{BindingTarget, NameBinding};
use super::table::Items;
use crate::cfg::Reach;
use crate::tokens::is_capitalised;
use rustc_hash::FxHashSet;
use std::collections::BTreeSet;

impl Items {
    /// What an alias of a plain path stands for.
    pub fn aliased(&self, id: DefId) -> Option<Resolution> {
        Resolver::new(self, None, Namespace::Type).aliased(id)
    }

    /// Whether every name in scope is known, apart from the prelude's.
    pub fn sees_everything(&self, scope: ScopeId) -> bool {
        self.with_glob_sources(self.ancestors(scope), None).into_iter().all(|one| {
            let is_seen =
                |owner: Meaning| matches!(owner, Meaning::Module(_)) || self.is_enum(&owner);
            self.scope(one).is_read
                && self.unexpanded(one).is_none()
                && self.glob_sources(one, None).all(is_seen)
        })
    }

    /// Whether a glob brings in the variants of an enum that is not among the declarations.
    pub fn sees_unknown_variants(&self, scope: ScopeId) -> bool {
        let mut owners = self.ancestors(scope).flat_map(|one| self.glob_sources(one, None));
        owners.any(|owner| match &owner {
            Meaning::Elsewhere(path) => is_capitalised(&path[path.len() - 1]),
            Meaning::Module(_) => false,
            other => !self.is_enum(other),
        })
    }

    /// Whether a trait from another crate than the standard library may be in scope.
    pub fn may_see_foreign_trait(&self, scope: ScopeId) -> bool {
        let is_foreign = |one: Meaning| matches!(one, Meaning::Elsewhere(path) if !is_standard(&path) && !self.is_type_from_macro(&path));
        self.with_glob_sources(self.ancestors(scope), None).into_iter().any(|one| {
            let is_import =
                |entry: &NameBinding| matches!(entry.target, BindingTarget::Imported(_));
            let names = self.scope(one).names.iter().filter(|(name, entries)| {
                (*name == "_" || is_capitalised(name)) && entries.iter().any(is_import)
            });
            let meanings =
                |(name, _): (&String, _)| self.declared(one, name, Namespace::Type, None).meanings;
            names.flat_map(meanings).chain(self.glob_sources(one, None)).any(is_foreign)
        })
    }

    /// Whether one of the crate's macro calls declares what `path` names, and cannot make it a trait.
    fn is_type_from_macro(&self, path: &[String]) -> bool {
        let [root, module @ .., name] = path else { return false };
        root == "crate"
            && self.module(module).and_then(|it| self.unexpanded(it)).is_some_and(|made| {
                made.declares(name) && !made.foreign && !made.has("trait") && !made.has("use")
            })
    }

    /// Whether the block `scope` may have an item that hides a variable of this name.
    pub fn may_hide(&self, scope: ScopeId, name: &str) -> bool {
        let found = self.declared(scope, name, Namespace::Value, None);
        let by_macro = self.unexpanded(scope).is_some_and(|made| made.has(name));
        !found.meanings.is_empty()
            || found.is_unsure
            || (found.is_open && (by_macro || is_capitalised(name)))
    }

    /// Lists the types and values that `module` offers to code in the builds `user`: each name, its
    /// meaning, and from where it can be named through this module.
    pub fn bindings(&self, module: ScopeId, user: Reach) -> Vec<(&str, Meaning, Visibility)> {
        let with_glob_sources =
            self.with_glob_sources([module].into_iter(), Some(user)).into_iter();
        let names =
            with_glob_sources.flat_map(|one| self.scope(one).names.keys().map(String::as_str));
        let (mut bindings, path) = (Vec::new(), self.path_of(module));
        for name in BTreeSet::from_iter(names) {
            for namespace in [Namespace::Type, Namespace::Value] {
                for meaning in self.declared(module, name, namespace, Some(user)).meanings {
                    let is_seen_from = |viewer: Option<ScopeId>| {
                        let mut search = Resolver::new(self, Some(user), namespace);
                        let found = search.declared(
                            module,
                            viewer.unwrap_or(Self::OUTSIDE),
                            name,
                            namespace,
                        );
                        found.meanings.contains(&meaning)
                    };
                    let widest =
                        (0..path.len()).find(|&depth| is_seen_from(self.module(&path[..depth])));
                    let visibility = match is_seen_from(None) {
                        true => Visibility::Public,
                        false => Visibility::Within(path[..widest.unwrap_or(path.len())].to_vec()),
                    };
                    bindings.push((name, meaning, visibility));
                }
            }
        }
        bindings
    }

    fn declared(
        &self,
        scope: ScopeId,
        name: &str,
        namespace: Namespace,
        user: Option<Reach>,
    ) -> Resolution {
        Resolver::new(self, user, namespace).declared(scope, scope, name, namespace)
    }

    fn is_enum(&self, meaning: &Meaning) -> bool {
        matches!(meaning, Meaning::Item(id) if matches!(self.get(*id).kind, DefKind::Enum { .. }))
    }

    fn glob_sources(&self, scope: ScopeId, user: Option<Reach>) -> impl Iterator<Item = Meaning> {
        (0..self.scope(scope).globs.len()).flat_map(move |index| {
            Resolver::new(self, user, Namespace::Type).glob_source(scope, index).meanings.clone()
        })
    }

    /// The scopes `first`, and each module whose names their globs bring in.
    fn with_glob_sources(
        &self,
        first: impl Iterator<Item = ScopeId>,
        user: Option<Reach>,
    ) -> Vec<ScopeId> {
        let (mut all, mut done) = (Vec::from_iter(first), 0);
        let mut met = FxHashSet::from_iter(all.iter().copied());
        while let Some(&scope) = all.get(done) {
            for owner in self.glob_sources(scope, user) {
                if let Meaning::Module(module) = owner
                    && met.insert(module)
                {
                    all.push(module);
                }
            }
            done += 1;
        }
        all
    }
}
