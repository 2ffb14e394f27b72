//! The modules of a crate in which generated code can stand, and what each can name.

use super::declaration::{Constant, Declaration};
use super::names::{Names, segments};
use crate::types::Ty;
use mcdc_source::cfg::Cfg;
use mcdc_source::items::Visibility;
use std::collections::{BTreeMap, BTreeSet};

/// A *home*: a module that is written out in a file. Generated tests stand in a child of it.
pub struct HomeModule {
    /// Relative to the workspace root, with `/`.
    pub file: String,
    /// The path to the module within its file.
    pub inline: Vec<String>,
    /// Its whole path, from the crate's name on.
    pub module: String,
    /// Whether only tests compile it.
    pub is_test: bool,
}

pub struct CrateLayout {
    /// The root first, and each before those within it.
    pub homes: Vec<HomeModule>,
    pub names: Names,
    pub no_std: bool,
    /// Whether its tests may import other macros under the names of the standard assertions.
    pub has_other_assertions: bool,
    /// The paths of its types that implement `Debug`.
    pub debuggable: BTreeSet<String>,
    /// The names of its types whose fields `unsafe` code or a proof may rely on.
    pub types_with_invariants: BTreeSet<String>,
    /// Its own constants, and those of the crates whose types it takes.
    pub constants: Vec<Constant>,
    /// The path and the value of each of its modules' constants that is a literal `u8`.
    pub named_bytes: Vec<(String, u8)>,
    /// The public constructors of those crates.
    pub foreign_constructors: Vec<Declaration>,
    /// The paths of the sets of flags whose `|` is not among its own functions.
    pub flags: BTreeSet<String>,
    pub edition: u16,
    /// Of the build of its unit tests.
    pub cfg: Cfg,
    /// The text of each file, by name.
    pub texts: BTreeMap<String, String>,
}

impl CrateLayout {
    /// The innermost home that is `module` or contains it.
    pub fn enclosing_home(&self, module: &[String]) -> usize {
        let whole = self.names.module(module);
        let rest = |home: &HomeModule| whole.strip_prefix(&home.module);
        let encloses = |home| rest(home).is_some_and(|it| it.is_empty() || it.starts_with(':'));
        self.homes.iter().rposition(encloses).unwrap_or(0)
    }

    /// The outermost home from which what has `scope` can be named.
    pub fn home_of(&self, scope: &Visibility) -> usize {
        if let Visibility::Within(module) = scope { self.enclosing_home(module) } else { 0 }
    }

    pub fn admits(&self, scope: &Visibility, home: usize) -> bool {
        scope.admits(&segments(&self.homes[home].module))
    }

    /// The scope in which all of `types` can be named, if there is one.
    pub fn scope_of<'a>(&self, types: impl IntoIterator<Item = &'a Ty>) -> Option<Visibility> {
        types.into_iter().flat_map(Ty::walk).try_fold(
            Visibility::Public,
            |scope, part| match part {
                Ty::Named(path, _) if path != Ty::NEVER => Some(scope.and(self.names.scope(path)?)),
                Ty::Unwritable(_) | Ty::Parameter(_) | Ty::Projection(..) => None,
                _ => Some(scope),
            },
        )
    }

    pub fn can_write(&self, ty: &Ty) -> bool {
        self.scope_of([ty]).is_some()
    }

    /// The home for a test of a function in `home`. It is the outermost module of that file, if
    /// `scope` allows.
    pub fn home_for_test(&self, home: usize, scope: &Visibility) -> usize {
        let module = segments(&self.homes[home].module);
        let of_file = self.enclosing_home(&module[..module.len() - self.homes[home].inline.len()]);
        if self.admits(scope, of_file) { of_file } else { self.home_of(scope) }
    }
}
