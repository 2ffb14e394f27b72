//! Follows a path through scopes, imports and globs to what it names.

use super::tokens::has_cfg;
use super::{Body, Entry, Id, Items, Parent, Reach, ScopeId, Target, Ty};
use syn::ext::IdentExt;

/// The names that need no import, as far as the model knows them.
const PRELUDE: [&str; 10] =
    ["Err", "None", "Ok", "Option", "Result", "Some", "String", "Vec", "core", "std"];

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
    /// As `Absent`, but a macro, or a glob from another crate, may supply it.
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
        let lookup = ((scope, path.to_vec()), namespace);
        if let Some(known) = self.resolved.borrow().get(&lookup) {
            return known.clone();
        }
        let meaning = Search::new(self).path(scope, path, namespace);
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

    /// Whether the block `scope` may have an item that hides a variable of this name.
    pub fn may_hide(&self, scope: ScopeId, name: &str) -> bool {
        let by_macro = self.scopes[scope.0].unexpanded.as_ref().is_some_and(|made| made.has(name));
        match Search::new(self).declared(scope, &[scope], name, Namespace::Value) {
            Meaning::Absent => false,
            Meaning::Doubtful => by_macro || name.starts_with(char::is_uppercase),
            _ => true,
        }
    }

    /// Whether code in `viewer` sees a name that is declared in `home`, if that can be told.
    pub(super) fn sees(&self, viewer: ScopeId, home: ScopeId, reach: Reach) -> Option<bool> {
        let is_within = |module| self.ancestry(viewer).any(|above| above == module);
        match reach {
            _ if is_within(self.module_of(home)) => Some(true),
            Reach::Private => Some(false),
            Reach::Unsure => None,
            Reach::Parent => self.ancestry(home).nth(1).map(is_within),
            Reach::Crate => Some(true),
        }
    }

    /// Whether `cfg` may remove it.
    fn is_conditional(&self, meaning: &Meaning) -> bool {
        match *meaning {
            Meaning::Defined(id) => self.get(id).conditional,
            Meaning::Variant(id, index) => {
                matches!(&self.get(id).body, Body::Enum { variants, .. } if has_cfg(&variants[index].attrs))
            }
            _ => false,
        }
    }

    pub(super) fn module_of(&self, scope: ScopeId) -> ScopeId {
        self.scopes[scope.0].outer.map_or(scope, |outer| self.module_of(outer))
    }

    /// The module that holds `scope`, and those above it as far as they are known.
    pub(super) fn ancestry(&self, scope: ScopeId) -> impl Iterator<Item = ScopeId> {
        let parent = |module: &ScopeId| match self.scopes[module.0].parent {
            Parent::Module(parent) => Some(parent),
            _ => None,
        };
        std::iter::successors(Some(self.module_of(scope)), parent).take(64)
    }

    pub(super) fn root_of(&self, scope: ScopeId) -> Option<ScopeId> {
        self.ancestry(scope).last().filter(|top| self.scopes[top.0].parent == Parent::Root)
    }
}

/// A leading `::` is an empty name.
pub(super) fn names(path: &syn::Path) -> Vec<String> {
    let segments = path.segments.iter().map(|segment| segment.ident.unraw().to_string());
    path.leading_colon.iter().map(|_| String::new()).chain(segments).collect()
}

impl<'a> Search<'a> {
    fn new(items: &'a Items) -> Self {
        Self { items, active: Vec::new(), fuel: 400 }
    }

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
            owner => self.inside(&owner, &[scope], last, namespace),
        }
    }

    fn inside(
        &mut self,
        owner: &Meaning,
        viewers: &[ScopeId],
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        match owner {
            Meaning::Module(module) => self.declared(*module, viewers, name, namespace),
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
        for here in self.items.outwards(scope) {
            match self.declared(here, &[scope], name, namespace) {
                Meaning::Absent => {}
                Meaning::Doubtful => doubtful = true,
                _ if doubtful && name != "Self" => return Meaning::Unknown,
                // Without the module, its name is another crate's.
                Meaning::Module(module) if self.items.scopes[module.0].conditional => {
                    return Meaning::Unknown;
                }
                found => return found,
            }
        }
        let is_primitive = super::Scalar::named(name).is_some() || name == "str";
        match name {
            "Result" if doubtful => Meaning::Unknown,
            _ if PRELUDE.contains(&name) => Meaning::Std(name.into()),
            _ if is_primitive && namespace == Namespace::Type => Meaning::Std(name.into()),
            _ if doubtful => Meaning::Doubtful,
            _ => Meaning::Absent,
        }
    }

    /// What `scope` itself declares or imports by this name. It must be visible to each of the
    /// `viewers`: where the path is written, and every glob on the way from there.
    fn declared(
        &mut self,
        scope: ScopeId,
        viewers: &[ScopeId],
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        let here = &self.items.scopes[scope.0];
        if !here.names.contains_key(name) && here.globs.is_empty() && here.unexpanded.is_none() {
            return Meaning::Absent;
        }
        let key = (scope, name.to_owned(), namespace);
        if self.active.contains(&key) {
            return Meaning::Absent;
        }
        let Some(fuel) = self.fuel.checked_sub(1) else { return Meaning::Unknown };
        self.fuel = fuel;
        self.active.push(key);
        let meaning = self.search(scope, viewers, name, namespace);
        self.active.pop();
        meaning
    }

    fn search(
        &mut self,
        scope: ScopeId,
        viewers: &[ScopeId],
        name: &str,
        namespace: Namespace,
    ) -> Meaning {
        let (items, here) = (self.items, &self.items.scopes[scope.0]);
        let mut found = Vec::new();
        let (mut settled, mut removable) = (false, false);
        for entry in here.names.get(name).into_iter().flatten() {
            let meaning = self.target(scope, entry, namespace);
            if meaning != Meaning::Absent {
                // An entry that is private hides the globs all the same.
                settled |= !entry.conditional;
                removable |= entry.conditional;
                found.push(self.supplied(scope, viewers, entry, name, meaning));
            }
        }
        let is_in_sight = |glob: &&Entry| {
            viewers.iter().all(|&viewer| items.sees(viewer, scope, glob.reach) != Some(false))
        };
        for glob in here.globs.iter().filter(|_| !settled).filter(is_in_sight) {
            let meaning = match self.target(scope, glob, Namespace::Type) {
                Meaning::Std(_) => Meaning::Doubtful,
                owner @ (Meaning::Module(_) | Meaning::Defined(_)) => {
                    self.inside(&owner, &[viewers, &[scope]].concat(), name, namespace)
                }
                _ if may_supply_variant(glob, name) => Meaning::Unknown,
                _ => Meaning::Doubtful,
            };
            found.push(self.supplied(scope, viewers, glob, name, meaning));
        }
        let made = here.unexpanded.as_ref().filter(|_| !settled);
        let by_macro = made.is_some_and(|made| made.may_declare(name));
        let doubtful = by_macro
            || made.is_some_and(|made| made.may_have_glob())
            || found.contains(&Meaning::Doubtful);
        found.retain(|meaning| !matches!(meaning, Meaning::Absent | Meaning::Doubtful));
        found.dedup();
        // What `cfg` removes leaves its name to a glob, or to the scope round a block.
        removable |= found.iter().any(|meaning| items.is_conditional(meaning));
        let may_fall_back = !settled && removable && (doubtful || here.outer.is_some());
        match &found[..] {
            _ if made.is_some_and(|made| made.declares(name)) => Meaning::Unknown,
            [] if doubtful => Meaning::Doubtful,
            [] => Meaning::Absent,
            [only] if here.outer.is_none() && is_in_prelude(name, only) => only.clone(),
            // What a macro declares would hide what a glob supplies.
            _ if by_macro || may_fall_back => Meaning::Unknown,
            [only] => only.clone(),
            [Meaning::Defined(first), ..]
                if found.iter().all(|other| self.are_twins(*first, other)) =>
            {
                Meaning::Defined(*first)
            }
            _ => Meaning::Unknown,
        }
    }

    /// What the `viewers` get from an `entry` of `scope` that leads to `meaning`.
    fn supplied(
        &self,
        scope: ScopeId,
        viewers: &[ScopeId],
        entry: &Entry,
        name: &str,
        meaning: Meaning,
    ) -> Meaning {
        let sights = viewers.iter().map(|&viewer| self.items.sees(viewer, scope, entry.reach));
        let sights = Vec::from_iter(sights);
        // An import that `cfg` removes leaves no mark on the definition that it leads to.
        let is_removable = entry.conditional && matches!(entry.target, Target::Imported(_));
        match meaning {
            _ if sights.contains(&Some(false)) => Meaning::Absent,
            Meaning::Absent | Meaning::Doubtful => meaning,
            _ if is_in_prelude(name, &meaning) => meaning,
            _ if is_removable || sights.contains(&None) => Meaning::Unknown,
            _ => meaning,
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
            Target::Crate(name) if namespace == Namespace::Type => return Meaning::of_crate(name),
            Target::Declared(..) | Target::Crate(_) => return Meaning::Absent,
            Target::Imported(path) => path,
        };
        // In the 2015 edition, an import starts at the crate's root.
        let root = self.items.root_of(scope).filter(|&root| root != self.items.module_of(scope));
        let at_root = root
            .zip(path.first())
            .map(|(root, first)| self.declared(root, &[scope], first, Namespace::Type));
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

/// Whether an import gives `name` the meaning that it has anyway, as `use alloc::vec::Vec` does.
fn is_in_prelude(name: &str, meaning: &Meaning) -> bool {
    PRELUDE.contains(&name) && matches!(meaning, Meaning::Std(own) if own == name)
}

/// Whether this is a glob over another crate's enum, which may have a `None` of its own.
fn may_supply_variant(glob: &Entry, name: &str) -> bool {
    let capitalised = |name: &str| name.starts_with(char::is_uppercase);
    matches!(&glob.target, Target::Imported(path) if path.last().is_some_and(|last| capitalised(last)))
        && capitalised(name)
}
