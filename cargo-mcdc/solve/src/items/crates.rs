//! Follows a path out of the workspace, to learn which crate a macro or an import comes from.
//!
//! rustc rejects a macro's path where a glob, or what a macro declares, would hide a name from
//! further out. So only what is written can hide a macro, and no expansion is needed here.

use super::{Entry, Items, Meaning, Namespace, ScopeId, Target};
use mcdc_source::Known;
use rustc_hash::FxHashSet;

/// The standard library's macros that need no import.
const PRELUDE: &str = "assert assert_eq assert_ne cfg cfg_select column compile_error concat dbg \
    debug_assert debug_assert_eq debug_assert_ne env eprint eprintln file format format_args \
    include include_bytes include_str line matches module_path option_env panic print println \
    stringify thread_local todo try unimplemented unreachable vec write writeln";

/// Those in its modules that declare nothing.
const IN_MODULES: [&str; 5] = ["addr_of", "addr_of_mut", "offset_of", "pin", "ready"];

/// At the root of a crate, it gives all of that crate a name, and perhaps macros.
pub(super) struct ExternCrate {
    pub scope: ScopeId,
    pub name: String,
    pub alias: String,
    pub macros: MacroUse,
    pub conditional: bool,
}

pub(super) enum MacroUse {
    All,
    Only(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Destination {
    Module(ScopeId),
    /// A type or a `macro_rules!` of the workspace, by its name.
    Own(String),
    /// A path that starts with a crate's own name, which is `std` for `core` and `alloc` too.
    Outside(Vec<String>),
    Unknown,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Sought {
    Macro,
    /// A module, a crate, a type or a trait.
    Owner,
    /// As `Owner`, for the path of a glob. Other globs are not asked, or each would ask them all.
    GlobOwner,
}

/// What one scope has under a name.
#[derive(Default)]
struct Supply {
    found: Vec<Destination>,
    /// Whether one of those is there in every build.
    settled: bool,
    /// Whether a glob that we cannot see into may have the name too.
    open: bool,
}

struct Search<'a> {
    items: &'a Items,
    active: Vec<(ScopeId, String, Sought)>,
    fuel: usize,
    /// Whether something that we cannot see may take the place of what was found.
    contested: bool,
}

impl Items {
    /// Everything that the macro `path` may be, and whether it may also be something unseen.
    pub(super) fn macro_sources(
        &self,
        scope: ScopeId,
        path: &[String],
    ) -> (Vec<Destination>, bool) {
        let mut search = Search::new(self);
        (search.path(scope, path, Sought::Macro), search.contested)
    }

    /// Whether a trait from another crate than the standard library may be in scope.
    pub fn may_see_foreign_trait(&self, scope: ScopeId) -> bool {
        let follow = |scope, entry: &Entry, sought| match &entry.target {
            Target::Imported(path)
                if !path.last().is_some_and(|name| self.impls.is_own_trait(name)) =>
            {
                Search::new(self).path(scope, path, sought)
            }
            _ => Vec::new(),
        };
        let may_be_trait = |name: &str| name == "_" || name.starts_with(char::is_uppercase);
        let (mut pending, mut met) = (Vec::from_iter(self.outwards(scope)), FxHashSet::default());
        while let Some(scope) = pending.pop() {
            if !met.insert(scope) {
                continue;
            }
            let here = &self.scopes[scope.0];
            let named = here.names.iter().filter(|(name, _)| may_be_trait(name));
            let named = named.flat_map(|(_, entries)| entries).map(|one| (one, Sought::Owner));
            let imports = named.chain(here.globs.iter().map(|glob| (glob, Sought::GlobOwner)));
            for found in imports.flat_map(|(entry, sought)| follow(scope, entry, sought)) {
                match found {
                    Destination::Module(inner) => pending.push(inner),
                    Destination::Own(_) => {}
                    Destination::Outside(path) if path[0] == "std" => {}
                    _ => return true,
                }
            }
        }
        false
    }
}

impl<'a> Search<'a> {
    fn new(items: &'a Items) -> Self {
        Self { items, active: Vec::new(), fuel: 400, contested: false }
    }

    fn path(&mut self, scope: ScopeId, path: &[String], sought: Sought) -> Vec<Destination> {
        let items = self.items;
        let module =
            |found: Option<_>| vec![found.map_or(Destination::Unknown, Destination::Module)];
        let Some((last, leading)) = path.split_last() else { return module(None) };
        match (leading, last.as_str()) {
            ([], "crate") => return module(items.root_of(scope)),
            ([], "super") => return module(items.ancestry(scope).nth(1)),
            ([], "self") => return module(Some(items.module_of(scope))),
            ([], _) => return self.lexical(scope, last, sought),
            ([root], _) if root.is_empty() => return vec![self.external(scope, last)],
            _ => {}
        }
        let of_owner = if sought == Sought::Macro { Sought::Owner } else { sought };
        let owners = self.path(scope, leading, of_owner);
        let member = |owner| match owner {
            Destination::Module(inner) if last == "super" => module(items.ancestry(inner).nth(1)),
            Destination::Module(inner) => self.member(inner, scope, last, sought),
            Destination::Own(_) => Vec::new(),
            Destination::Outside(mut path) => {
                path.push(last.clone());
                let is_no_macro = sought == Sought::Macro && path[0] == "std" && !is_macro(&path);
                Vec::from_iter((!is_no_macro).then_some(Destination::Outside(path)))
            }
            Destination::Unknown => module(None),
        };
        owners.into_iter().flat_map(member).collect()
    }

    /// Nothing, if all that `module` has of this name is of another kind.
    fn member(
        &mut self,
        module: ScopeId,
        viewer: ScopeId,
        name: &str,
        sought: Sought,
    ) -> Vec<Destination> {
        let Supply { mut found, settled, open } = self.declared(module, &[viewer], name, sought);
        if sought == Sought::Macro && self.items.macros.defines(name) {
            found.push(Destination::Own(name.into()));
        }
        self.contested |= open && !settled;
        if found.is_empty() && !self.items.scopes[module.0].names.contains_key(name) {
            found.push(Destination::Unknown);
        }
        found
    }

    fn lexical(&mut self, scope: ScopeId, name: &str, sought: Sought) -> Vec<Destination> {
        let is_own = sought == Sought::Macro && self.items.macros.defines(name);
        let mut found = Vec::from_iter(is_own.then(|| Destination::Own(name.into())));
        let asks_globs = match sought {
            Sought::Macro => !is_in_prelude(name),
            Sought::Owner => !is_standard_crate(name),
            Sought::GlobOwner => false,
        };
        for here in self.items.outwards(scope) {
            let supply = match asks_globs {
                true => self.declared(here, &[scope], name, sought),
                false => self.written(here, &[scope], name, sought),
            };
            self.contested |= !supply.found.is_empty() && !supply.settled;
            found.extend(supply.found);
            if supply.settled {
                return found;
            }
        }
        match sought {
            Sought::Macro => found.extend(self.unimported(scope, name)),
            _ => found.push(self.external(scope, name)),
        }
        found
    }

    /// The macros that a crate has everywhere: by `#[macro_use]`, and else the standard ones.
    fn unimported(&mut self, scope: ScopeId, name: &str) -> Vec<Destination> {
        let mut found = Vec::new();
        for one in self.extern_crates(scope) {
            let path = self.crate_named(&one.name).map(|home| vec![home, name.to_owned()]);
            match (&one.macros, path) {
                (MacroUse::Only(names), _) if !names.iter().any(|listed| listed == name) => {}
                (_, Some(path)) if path[0] == "std" => {}
                (_, Some(path)) if is_macro(&path) => {
                    self.contested |= one.conditional || self.items.root_of(scope).is_none();
                    found.push(Destination::Outside(path));
                }
                (MacroUse::Only(_), _) => found.push(Destination::Unknown),
                (MacroUse::All, _) => self.contested = true,
            }
        }
        if found.is_empty() && is_in_prelude(name) {
            found.push(Destination::Outside(vec!["std".into(), name.into()]));
        }
        found
    }

    /// The crate that a path in `scope` means when it starts with `name`.
    fn external(&mut self, scope: ScopeId, name: &str) -> Destination {
        let renamed = self.extern_crates(scope).find(|one| one.alias == name && one.name != name);
        let root = self.items.root_of(scope).map(|root| &self.items.scopes[root.0]);
        // In the 2015 edition, an import starts at the crate's root.
        let mut at_root = root.and_then(|root| root.names.get(name)).into_iter().flatten();
        self.contested |= at_root
            .any(|one| matches!(one.target, Target::Declared(Namespace::Type, _)))
            || renamed.is_some_and(|one| one.conditional || root.is_none());
        self.top_of(renamed.map_or(name, |one| &one.name))
    }

    fn top_of(&self, name: &str) -> Destination {
        self.crate_named(name).map_or(Destination::Unknown, |home| Destination::Outside(vec![home]))
    }

    fn crate_named(&self, name: &str) -> Option<String> {
        let standard = is_standard_crate(name).then(|| "std".into());
        self.items.dependencies.get(name).cloned().or(standard)
    }

    /// Those at the root of the crate that holds `scope`, or all if that is not known.
    fn extern_crates(&self, scope: ScopeId) -> impl Iterator<Item = &'a ExternCrate> + use<'a> {
        let root = self.items.root_of(scope);
        self.items.extern_crates.iter().filter(move |one| root.is_none_or(|root| root == one.scope))
    }

    /// What `scope` has of this name, by an item, an import or a glob, that all `viewers` see.
    fn declared(
        &mut self,
        scope: ScopeId,
        viewers: &[ScopeId],
        name: &str,
        sought: Sought,
    ) -> Supply {
        let mut supply = self.written(scope, viewers, name, sought);
        let globs = &self.items.scopes[scope.0].globs;
        if supply.settled || globs.is_empty() || !self.enter(scope, name, sought) {
            return supply;
        }
        for glob in globs {
            let (Target::Imported(path), true) = (&glob.target, self.sees(viewers, scope, glob))
            else {
                continue;
            };
            // A doubt about a glob that turns out to have nothing is no doubt about the result.
            let contested = self.contested;
            let known = supply.found.len();
            for owner in self.path(scope, path, Sought::GlobOwner) {
                let inner = self.by_glob(owner, &[viewers, &[scope]].concat(), name, sought);
                supply.found.extend(inner.found);
                supply.settled |= inner.settled && !glob.conditional;
                supply.open |= inner.open;
            }
            if supply.found.len() == known {
                supply.open |= std::mem::replace(&mut self.contested, contested) != contested;
            }
        }
        self.active.pop();
        // Two globs with one name are no error yet.
        self.contested |= supply.open && !supply.found.is_empty();
        supply
    }

    fn by_glob(
        &mut self,
        owner: Destination,
        viewers: &[ScopeId],
        name: &str,
        sought: Sought,
    ) -> Supply {
        match owner {
            Destination::Module(inner) => self.declared(inner, viewers, name, sought),
            Destination::Own(_) => Supply::default(),
            Destination::Outside(mut path) => {
                path.push(name.into());
                if sought == Sought::Macro && is_macro(&path) {
                    return Supply {
                        found: vec![Destination::Outside(path)],
                        settled: true,
                        open: false,
                    };
                }
                Supply { open: path[0] != "std", ..Supply::default() }
            }
            Destination::Unknown => Supply { open: true, ..Supply::default() },
        }
    }

    /// As [`Self::declared`], without the globs.
    fn written(
        &mut self,
        scope: ScopeId,
        viewers: &[ScopeId],
        name: &str,
        sought: Sought,
    ) -> Supply {
        let mut supply = Supply::default();
        let Some(entries) = self.items.scopes[scope.0].names.get(name) else { return supply };
        if !self.enter(scope, name, sought) {
            return supply;
        }
        for entry in entries {
            let found = match &entry.target {
                _ if !self.sees(viewers, scope, entry) => continue,
                // `use log::log` leaves the name of the crate alone.
                Target::Imported(path) if sought != Sought::Macro && path[0] == name => continue,
                Target::Imported(path) => self.path(scope, path, sought),
                _ if sought == Sought::Macro => continue,
                Target::Crate(name) => vec![self.top_of(name)],
                Target::Declared(Namespace::Value, _) => continue,
                Target::Declared(_, Meaning::Module(inner)) => vec![Destination::Module(*inner)],
                Target::Declared(_, Meaning::Defined(_)) => vec![Destination::Own(name.into())],
                Target::Declared(..) => vec![Destination::Unknown],
            };
            supply.settled |= !entry.conditional && !found.is_empty();
            supply.found.extend(found);
        }
        self.active.pop();
        supply
    }

    /// Imports may form cycles, and globs may multiply.
    fn enter(&mut self, scope: ScopeId, name: &str, sought: Sought) -> bool {
        let key = (scope, name.to_owned(), sought);
        self.contested |= self.fuel == 0;
        let is_new = self.fuel > 0 && !self.active.contains(&key);
        if is_new {
            self.fuel -= 1;
            self.active.push(key);
        }
        is_new
    }

    fn sees(&mut self, viewers: &[ScopeId], scope: ScopeId, entry: &Entry) -> bool {
        let sights = viewers.iter().map(|&viewer| self.items.sees(viewer, scope, entry.reach));
        let sights = Vec::from_iter(sights);
        self.contested |= sights.contains(&None);
        !sights.contains(&Some(false))
    }
}

/// Whether we know a macro at this path outside the workspace.
pub(super) fn is_macro(path: &[String]) -> bool {
    match path {
        [home, name] if home == "std" => is_in_prelude(name),
        [home, .., name] if home == "std" => {
            IN_MODULES.contains(&name.as_str()) || (path[1] == "prelude" && is_in_prelude(name))
        }
        [home, name] => Known::of(home, name).is_some(),
        _ => false,
    }
}

fn is_in_prelude(name: &str) -> bool {
    PRELUDE.split(' ').any(|one| one == name)
}

fn is_standard_crate(name: &str) -> bool {
    Meaning::of_crate(name) != Meaning::Unknown
}
