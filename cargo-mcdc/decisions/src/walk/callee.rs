//! Tells which macro a path names: one of the crate's own, or which crate's.

use super::Walker;
use crate::macros::Callee;
use crate::names::{GLOBAL, segments_of};
use mcdc_source::Known;
use mcdc_source::tokens::last_segment;
use proc_macro2::Span;

impl Walker {
    pub(super) fn callee(&self, path: &syn::Path) -> Callee {
        let span = path.segments.last().map_or_else(Span::call_site, |last| last.ident.span());
        self.callee_at(&segments_of(path), span)
    }

    /// What `path` would name if it were written at `span`.
    pub(super) fn callee_at(&self, path: &[String], span: Span) -> Callee {
        let Some(name) = path.last() else { return Callee::Foreign };
        if self.options.ignore.contains(name) {
            return Callee::Known(Known::Quotes);
        }
        match self.resolved(path, name, span) {
            known @ Callee::Known(_) => known,
            _ if self.options.enter.contains(name) => Callee::Trusted,
            other => other,
        }
    }

    /// Whether this calls the standard library's `name!`.
    pub(super) fn is_standard(&self, call: &syn::Macro, name: &str) -> bool {
        last_segment(&call.path) == name
            && matches!(self.callee(&call.path), Callee::Known(known) if Some(known) == Known::of("std", name))
    }

    /// rustc looks in textual scope, then among imports, and then in the preludes.
    fn resolved(&self, path: &[String], name: &str, span: Span) -> Callee {
        let is_bare = path.len() == 1;
        if let Some(own) = self.in_textual_scope(name).filter(|_| is_bare) {
            return own;
        }
        // A glob cannot hide a macro of the prelude.
        let names = &self.survey.names;
        let may_be_imported =
            !is_bare || names.is_imported(name) || Known::of("std", name).is_none();
        let exports = |home: &str| self.exported_by(home, name).is_some();
        let target = may_be_imported.then(|| {
            let viewpoint = names.viewpoint(self.context.home(), None, span);
            viewpoint.resolve_macro(path, self.context.reach, &exports)
        });
        let target = Vec::from_iter(target.iter().flatten().flatten().filter(|one| *one != GLOBAL));
        match target[..] {
            [] if is_bare => self.in_prelude(name),
            [] => self.own_macro(name).unwrap_or(Callee::Foreign),
            [only] => self
                .in_textual_scope(only)
                .or_else(|| self.own_macro(only))
                .unwrap_or_else(|| self.in_prelude(only)),
            [home, .., last] if home == "crate" => self.own_macro(last).unwrap_or(Callee::Foreign),
            [home, .., last] => match self.exported_by(home, last) {
                Some(known) => Callee::Known(known),
                // Such as `tokio::fs::write`, which is no macro, and so leaves `write!` as it is.
                None if is_bare
                    && target.len() > 2
                    && self.own_name(home).is_some_and(Known::knows_crate) =>
                {
                    self.in_prelude(name)
                }
                None => Callee::Foreign,
            },
        }
    }

    fn in_textual_scope(&self, name: &str) -> Option<Callee> {
        let mut visible =
            self.macros_in_scope.iter().filter(|own| self.context.reach.sees(own.reach));
        let own = visible.rfind(|own| own.name == name)?;
        // Each module that this file is may have another macro of the name in scope.
        let namesakes = self.survey.macros.get(name).map_or(0, Vec::len);
        let is_ambiguous = !self.context.twins.is_empty() && namesakes > 1;
        Some(if is_ambiguous { Callee::Foreign } else { Callee::Own(own.clone()) })
    }

    fn own_macro(&self, name: &str) -> Option<Callee> {
        let all = self.survey.macros.get(name)?;
        Some(if let [only] = &all[..] { Callee::Own(only.clone()) } else { Callee::Foreign })
    }

    /// From `#[macro_use] extern crate`, the standard library, or `#[macro_export]`.
    fn in_prelude(&self, name: &str) -> Callee {
        let mut homes = self.survey.names.macro_sources(name, self.context.reach);
        let known = homes.find_map(|(home, is_named)| match self.exported_by(home, name) {
            None if is_named => Some(Callee::Foreign),
            known => known.map(Callee::Known),
        });
        // The imports of test code are not learnt, and `cfg_if!` there must still be followed.
        let in_tests = || Known::of(name, name).filter(|_| !self.context.reach.is_product());
        let standard = || Known::of("std", name).or_else(in_tests).map(Callee::Known);
        known.or_else(standard).or_else(|| self.own_macro(name)).unwrap_or(Callee::Foreign)
    }

    fn exported_by(&self, home: &str, name: &str) -> Option<Known> {
        Known::of(self.own_name(home)?, name)
    }

    /// `None` for a member of the workspace, which may share its name with a published crate. One
    /// that this build lacks is named only by code that it lacks too, and goes by that name.
    fn own_name<'a>(&'a self, home: &'a str) -> Option<&'a str> {
        let home = self.survey.names.extern_name(home);
        let own = self.options.dependencies.get(home).map_or(home, String::as_str);
        (!self.options.members.contains(home)).then_some(own)
    }
}
