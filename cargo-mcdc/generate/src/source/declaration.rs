//! A function as the source declares it.

use mcdc_source::items::{Owner, Visibility};
use std::ops::RangeInclusive;

#[derive(Clone)]
pub struct Declaration {
    /// Indexes [`super::Crate::files`].
    pub file: usize,
    pub lines: RangeInclusive<usize>,
    pub module: String,
    /// As far as its own `pub` goes. A trait's methods are as visible as the trait.
    pub scope: Visibility,
    pub owner: Owner,
    pub signature: syn::Signature,
    /// Those of its `impl` or trait.
    pub outer_generics: syn::Generics,
    pub deprecated: bool,
}

impl Declaration {
    pub fn name(&self) -> String {
        syn::ext::IdentExt::unraw(&self.signature.ident).to_string()
    }

    pub fn has_receiver(&self) -> bool {
        self.signature.receiver().is_some()
    }

    /// The positions of the parameters that are `&'static`.
    pub fn static_parameters(&self) -> Vec<usize> {
        let is_static = |input: &syn::FnArg| {
            let syn::FnArg::Typed(typed) = input else { return false };
            matches!(&*typed.ty, syn::Type::Reference(to) if to.lifetime.as_ref().is_some_and(|it| it.ident == "static"))
        };
        self.signature
            .inputs
            .iter()
            .enumerate()
            .filter(|(_, input)| is_static(input))
            .map(|(at, _)| at)
            .collect()
    }

    /// Why no test may call it, whatever its arguments.
    pub fn objection(&self) -> Option<&'static str> {
        let is_drop =
            |path: &syn::Path| path.segments.last().is_some_and(|last| last.ident == "Drop");
        if matches!(self.signature.safety, syn::Safety::Unsafe(_)) {
            Some("it is an `unsafe fn`, whose contract only its callers know")
        } else if self.signature.asyncness.is_some() {
            Some("it is `async`")
        } else if matches!(&self.owner, Owner::TraitImpl(_, path, _) if is_drop(path)) {
            Some("it runs only when a value is dropped")
        } else if matches!(self.owner, Owner::Module) && self.signature.ident == "main" {
            Some("it is the program's entry point")
        } else {
            None
        }
    }
}
