//! Tracks the user's variables that are in scope.

use super::exclusions;
use crate::spans;
use crate::walk::queries::formatting;
use crate::walk::state::{LocalVariable, Walker};
use mcdc_source::tokens::unraw;
use syn::visit::Visit;
use syn::{Pat, visit};

/// Brings a pattern's bindings into scope.
pub fn bind(walker: &mut Walker, pattern: &Pat) {
    Binder(walker).visit_pat(pattern);
}

/// Brings into scope a parameter of a closure, or of a function with these `generics`.
pub fn bind_parameter(
    walker: &mut Walker,
    pattern: &Pat,
    declared: Option<&syn::Type>,
    generics: Option<&syn::Generics>,
) {
    declared.iter().for_each(|declared| walker.visit_type(declared));
    let Pat::Ident(binding) = pattern else { return bind(walker, pattern) };
    let name = unraw(&binding.ident);
    let writer = match declared {
        Some(declared) => formatting::writer(walker, declared, generics),
        // A closure that is given a formatter tends to call it by the same name.
        None => walker.variable(&name).and_then(|outer| outer.writer),
    };
    walker.variables.push(LocalVariable { name, writer, is_deferred: false });
}

struct Binder<'a>(&'a mut Walker);

impl Visit<'_> for Binder<'_> {
    fn visit_pat_ident(&mut self, binding: &syn::PatIdent) {
        self.0.variables.push(LocalVariable { name: unraw(&binding.ident), ..Default::default() });
        visit::visit_pat_ident(self, binding);
    }

    fn visit_pat_reference(&mut self, borrow: &syn::PatReference) {
        exclusions::exempt_double_borrow(self.0, spans::start(borrow.and_token.span));
        self.visit_pat(&borrow.pat);
    }

    fn visit_type(&mut self, declared: &syn::Type) {
        self.0.visit_type(declared);
    }

    /// The macro makes a pattern, which its arm tests as a whole.
    fn visit_macro(&mut self, call: &syn::Macro) {
        self.0.exempt(spans::macro_range(call));
    }
}
