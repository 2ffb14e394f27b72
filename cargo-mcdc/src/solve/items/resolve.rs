//! Follows a path through scopes, imports and globs to what it names.

use super::{Body, Entry, Id, Items, Parent, ScopeId, Target, Ty};
use syn::ext::IdentExt;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Namespace {
    Type,
    Value,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Meaning {
    Module(ScopeId),
    Defined(Id),
    Variant(Id, usize),
    /// Something in the standard library, or a primitive type, by its last name.
    Std(String),
    /// Nothing that we can see has this name.
    Absent,
    /// As `Absent`, but a glob from another crate may supply it.
    Doubtful,
    Unknown,
}

impl Meaning {
    pub(super) fn of_crate(name: &str) -> Self {
        if ["std", "core", "alloc"].contains(&name) {
            Self::Std(name.into())
        } else {
            Self::Unknown
        }
    }
}

/// One resolution. Imports may form cycles, and globs may multiply.
struct Search<'a> {
    items: &'a Items,
    active: Vec<(ScopeId, String, Namespace)>,
    fuel: usize,
}

impl Items {
    pub fn resolve(&self, scope: ScopeId, path: &syn::Path, namespace: Namespace) -> Meaning {
        self.resolve_names(scope, &names(path), namespace)
    }

    pub fn resolve_names(&self, scope: ScopeId, path: &[String], namespace: Namespace) -> Meaning {
        let lookup = (scope, path.to_vec(), namespace);
        if let Some(known) = self.resolved.borrow().get(&lookup) {
            return known.clone();
        }
        let meaning =
            Search { items: self, active: Vec::new(), fuel: 400 }.path(scope, path, namespace);
        self.resolved.borrow_mut().insert(lookup, meaning.clone());
        meaning
    }

    /// For `Type::name`, the type and the name.
    pub fn associated(&self, scope: ScopeId, path: &syn::Path) -> Option<(Ty, String)> {
        let mut names = names(path);
        let last = names.pop().filter(|_| !names.is_empty())?;
        let owner = self.type_meant(self.resolve_names(scope, &names, Namespace::Type));
        (owner != Ty::Unknown).then_some((owner, last))
    }

    /// The constant or function of this name in the inherent `impl` blocks of `owner`.
    pub fn member(&self, owner: &Ty, name: &str) -> Option<Id> {
        let named = self.members.get(name).filter(|_| !self.is_trait_member(name))?;
        let mut fitting = named.iter().filter(|&&id| self.self_type(self.get(id).scope) == *owner);
        let (first, second) = (fitting.next(), fitting.next());
        first.copied().filter(|_| second.is_none() && matches!(owner, Ty::Struct(_) | Ty::Enum(_)))
    }

    pub fn self_type(&self, scope: ScopeId) -> Ty {
        self.type_meant(self.resolve_names(scope, &["Self".into()], Namespace::Type))
    }

    /// Whether a type of the same name as `id` implements a trait of this name.
    pub fn may_implement(&self, id: Id, name: &str) -> bool {
        self.implementations.get(name).is_some_and(|types| types.contains(&self.get(id).name))
    }

    pub(super) fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.scopes[scope.0].outer.map_or(scope, |outer| self.module_of(outer))
    }

    /// The module that holds `scope`, and those above it as far as they are known.
    fn ancestry(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let parent = |module: &ScopeId| match self.scopes[module.0].parent {
            Parent::Module(parent) => Some(parent),
            _ => None,
        };
        std::iter::successors(Some(self.module_of(scope)), parent).take(64)
    }

    fn root_of(&self, scope: ScopeId) -> Option<ScopeId> {
        self.ancestry(scope).last().filter(|top| self.scopes[top.0].parent == Parent::Root)
    }
}

/// A leading `::` is an empty name.
fn names(path: &syn::Path) -> Vec<String> {
    let segments = path.segments.iter().map(|segment| segment.ident.unraw().to_string());
    path.leading_colon.iter().map(|_| String::new()).chain(segments).collect()
}

impl Search<'_> {
    fn path(&mut self, scope: ScopeId, path: &[String], namespace: Namespace) -> Meaning {
        let items = self.items;
        let module = |found: Option<ScopeId>| found.map_or(Meaning::Unknown, Meaning::Module);
        let Some((last, leading)) = path.split_last() else { return Meaning::Unknown };
        if leading.is_empty() {
            return match last.as_str() {
                "crate" => module(items.root_of(scope)),
                "super" => module(items.ancestry(scope).nth(1)),
                "self" => module(Some(items.module_of(scope))),
                _ => self.lexical(scope, last, namespace),
            };
        }
        if leading == [""] {
            return Meaning::of_crate(last);
        }
        match self.path(scope, leading, Namespace::Type) {
            Meaning::Module(inner) if last == "super" => module(items.ancestry(inner).nth(1)),
            owner => self.inside(&owner, scope, last, namespace),
        }
    }

    fn inside(
        &mut self,
        owner: &Meaning,
        from: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        match owner {
            Meaning::Module(module) => self.declared(*module, from, name, namespace),
            Meaning::Std(_) => Meaning::Std(name.into()),
            Meaning::Defined(id) if let Body::Enum { variants, .. } = &self.items.get(*id).body => {
                let place = variants.iter().position(|variant| variant.ident.unraw() == name);
                place.map_or(Meaning::Absent, |place| Meaning::Variant(*id, place))
            }
            _ => Meaning::Unknown,
        }
    }

    fn lexical(&mut self, scope: ScopeId, name: &str, namespace: Namespace) -> Meaning {
        let mut doubtful = false;
        for here in std::iter::successors(Some(scope), |inner| self.items.scopes[inner.0].outer) {
            match self.declared(here, scope, name, namespace) {
                Meaning::Absent => {}
                Meaning::Doubtful => doubtful = true,
                Meaning::Defined(_) if doubtful && name != "Self" => return Meaning::Unknown,
                found => return found,
            }
        }
        let is_primitive = super::Scalar::named(name).is_some() || name == "str";
        match name {
            "Result" if doubtful => Meaning::Unknown,
            "Option" | "Some" | "None" | "Result" | "Ok" | "Err" | "Vec" | "String" | "std"
            | "core" => Meaning::Std(name.into()),
            _ if is_primitive && namespace == Namespace::Type => Meaning::Std(name.into()),
            _ if doubtful => Meaning::Doubtful,
            _ => Meaning::Absent,
        }
    }

    /// What `scope` itself declares or imports by this name, as seen `from` another.
    fn declared(
        &mut self,
        scope: ScopeId,
        from: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        let here = &self.items.scopes[scope.0];
        if !here.names.contains_key(name)
            && here.globs.is_empty()
            && here.given_to_macros.is_empty()
        {
            return Meaning::Absent;
        }
        let key = (scope, name.to_owned(), namespace);
        if self.active.contains(&key) {
            return Meaning::Absent;
        }
        let Some(fuel) = self.fuel.checked_sub(1) else { return Meaning::Unknown };
        self.fuel = fuel;
        self.active.push(key);
        let meaning = self.search(scope, from, name, namespace);
        self.active.pop();
        meaning
    }

    fn search(
        &mut self,
        scope: ScopeId,
        from: ScopeId,
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        let (items, here) = (self.items, &self.items.scopes[scope.0]);
        let within = here.outer.is_some() || items.ancestry(from).any(|module| module == scope);
        let visible = |entry: &&Entry| within || entry.public;
        let entries = here.names.get(name).into_iter().flatten();
        let mut found = Vec::new();
        let mut settled = false;
        for entry in entries {
            let meaning = self.target(scope, entry, namespace);
            if meaning != Meaning::Absent {
                // An entry that is private hides the globs all the same.
                settled |= !entry.conditional;
                found.extend(visible(&entry).then_some(meaning));
            }
        }
        for glob in here.globs.iter().filter(visible).filter(|_| !settled) {
            found.push(match self.target(scope, glob, Namespace::Type) {
                Meaning::Std(_) if name == "Result" => Meaning::Unknown,
                Meaning::Std(_) => Meaning::Absent,
                owner @ (Meaning::Module(_) | Meaning::Defined(_)) => {
                    match self.inside(&owner, scope, name, namespace) {
                        Meaning::Defined(_) if glob.conditional => Meaning::Unknown,
                        meaning => meaning,
                    }
                }
                _ if may_supply_variant(glob, name) => Meaning::Unknown,
                _ => Meaning::Doubtful,
            });
        }
        let by_macro = here.given_to_macros.contains(name)
            || (!here.given_to_macros.is_empty() && items.declared_by_macros.contains(name))
            || here.globs.iter().any(|glob| matches!(glob.target, Target::Declared(..)));
        let doubtful = found.contains(&Meaning::Doubtful) || by_macro;
        found.retain(|meaning| !matches!(meaning, Meaning::Absent | Meaning::Doubtful));
        found.dedup();
        match &found[..] {
            [] if doubtful => Meaning::Doubtful,
            [] => Meaning::Absent,
            // What a macro declares would hide what a glob supplies.
            [_] if by_macro && !settled => Meaning::Unknown,
            [only] => only.clone(),
            [Meaning::Defined(first), ..]
                if found.iter().all(|other| self.are_twins(*first, other)) =>
            {
                Meaning::Defined(*first)
            }
            _ => Meaning::Unknown,
        }
    }

    /// Whether these are constants of one type, between which `cfg` chooses.
    fn are_twins(&self, first: Id, other: &Meaning) -> bool {
        let type_of = |id| match &self.items.get(id).body {
            Body::Constant(ty, _) if self.items.get(id).conditional => {
                Some(self.items.type_of(self.items.get(id).scope, ty))
            }
            _ => None,
        };
        matches!(other, Meaning::Defined(other) if type_of(first).is_some() && type_of(first) == type_of(*other))
    }

    fn target(&mut self, scope: ScopeId, entry: &Entry, namespace: Namespace) -> Meaning {
        let path = match &entry.target {
            Target::Declared(declared, meaning) if *declared == namespace => {
                return meaning.clone();
            }
            Target::Declared(..) => return Meaning::Absent,
            Target::Imported(path) => path,
        };
        // In the 2015 edition, an import starts at the crate's root.
        let root = self.items.root_of(scope).filter(|&root| root != self.items.module_of(scope));
        let at_root = root
            .zip(path.first())
            .map(|(root, first)| self.declared(root, scope, first, Namespace::Type));
        if matches!(at_root, Some(Meaning::Module(_)))
            && at_root != Some(self.path(scope, &path[..1], Namespace::Type))
        {
            return Meaning::Unknown;
        }
        match self.path(scope, path, namespace) {
            Meaning::Doubtful => Meaning::Unknown,
            // A macro may have made it, unless the other namespace explains the import.
            Meaning::Absent => {
                let other =
                    if namespace == Namespace::Type { Namespace::Value } else { Namespace::Type };
                let explained = self.path(scope, path, other) != Meaning::Absent;
                if explained { Meaning::Absent } else { Meaning::Unknown }
            }
            meaning => meaning,
        }
    }
}

/// Whether this is a glob over another crate's enum, which may have a `None` of its own.
fn may_supply_variant(glob: &Entry, name: &str) -> bool {
    let capitalised = |name: &str| name.starts_with(char::is_uppercase);
    matches!(&glob.target, Target::Imported(path) if path.last().is_some_and(|last| capitalised(last)))
        && capitalised(name)
}
