//! Lets a stand-in return itself as a trait object, so that one script plays both.

use crate::source::Speller;
use crate::types::Ty;
use mcdc_source::usage::{TokenItem, has};
use proc_macro2::TokenStream;
use quote::quote;
use syn::visit_mut::{self, VisitMut};

/// The trait objects in a result, apart from those in its error.
pub fn objects_in(result: &Ty) -> Vec<&Ty> {
    let parts = result.success().map_or(result.parts(), std::slice::from_ref);
    let own = matches!(result, Ty::Dyn(_)).then_some(result);
    own.into_iter().chain(parts.iter().flat_map(objects_in)).collect()
}

/// `signature`, with `dyn Trait` for each `impl Trait` in its result.
pub fn with_objects(mut signature: syn::Signature) -> syn::Signature {
    struct ImplTraitToObject;
    impl VisitMut for ImplTraitToObject {
        fn visit_type_mut(&mut self, ty: &mut syn::Type) {
            visit_mut::visit_type_mut(self, ty);
            if let syn::Type::ImplTrait(syn::TypeImplTrait { bounds, .. }) = ty {
                let traits = bounds.iter().filter(|it| matches!(it, syn::TypeParamBound::Trait(_)));
                *ty = syn::parse2(quote!(dyn #(#traits)+*)).unwrap_or_else(|_| ty.clone());
            }
        }
    }
    ImplTraitToObject.visit_return_type_mut(&mut signature.output);
    signature
}

/// Whether an earlier release wrote this method for accepted tests. That one returns only what its
/// script holds, and it is the one that new tests will run.
pub fn is_accepted_without_object(items: &[TokenItem], implements: &Ty, method: &str) -> bool {
    items.iter().any(|it| {
        let has_any = |words: &[&str]| words.iter().any(|word| has(&it.body, word));
        let gives_object =
            has_any(&["as"]) || (has_any(&["log", "attempt"]) && !has_any(&["reply"]));
        it.name == method
            && has(&it.owner, "StandIn")
            && has(&it.owner, implements.short_name())
            && !gives_object
    })
}

/// How a result holds trait objects.
#[derive(Clone, Copy, PartialEq)]
pub struct HeldObject<'a> {
    /// A reference to one, or a `Box` or the like.
    pointer: &'a Ty,
    /// The path of the `Option` or the `Vec` around that.
    container: Option<&'a str>,
}

impl<'a> HeldObject<'a> {
    pub fn of(value: &'a Ty) -> Option<Self> {
        let container = Some(value.path()).filter(|it| [Ty::OPTION, Ty::VEC].contains(it));
        let pointer = if container.is_some() { value.parts().first()? } else { value };
        let inner = if pointer.path() == Ty::PIN { pointer.parts().first()? } else { pointer };
        matches!(inner.parts(), [Ty::Dyn(_)]).then_some(Self { pointer, container })
    }

    /// The type of the reply that says whether there is an object, or how many there are.
    pub fn reply(self) -> Option<Ty> {
        self.container.map(|it| Ty::plain(if it == Ty::OPTION { "bool" } else { "u8" }))
    }

    /// `this` is the stand-in. Unless the expression `is_result` of a function, it needs a cast.
    pub fn expression(
        self,
        speller: &Speller<'_>,
        this: &TokenStream,
        receiver: &Ty,
        is_result: bool,
    ) -> Option<TokenStream> {
        let is_reference = this.to_string() == "self";
        let copy = if receiver.referent().is_stand_in() {
            quote!(#this.clone())
        } else {
            quote!(StandIn::clone(&#this))
        };
        let object = match self.pointer {
            Ty::Shared(_) | Ty::Mutable(_) if is_reference => this.clone(),
            Ty::Shared(_) => quote!(&#this),
            Ty::Mutable(_) => quote!(&mut #this),
            pinned if pinned.path() == Ty::PIN => quote!(Box::pin(#copy)),
            owner => {
                let pointer = speller.item(owner.path())?;
                quote!(#pointer::new(#copy))
            }
        };
        Some(match self.container {
            Some(Ty::OPTION) => quote!(#this.reply().unwrap_or(false).then_some(#object as _)),
            Some(_) => quote!((0..#this.reply().unwrap_or(0_u8)).map(|_| #object as _).collect()),
            None if is_result => object,
            None => quote!(#object as _),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_method_of_an_earlier_release_is_known_by_its_body() {
        let is_old = |body: &str| {
            let text = format!("impl Hub for StandIn {{ fn open(&self) -> Port {{ {body} }} }}");
            is_accepted_without_object(&TokenItem::all_in(&text), &Ty::plain("k::Hub"), "open")
        };
        assert!(is_old("self.log(call); self.reply().unwrap_or_default()"));
        assert!(is_old("unimplemented!()"));
        assert!(!is_old("self.log(call); Box::new(StandIn::clone(&self))"));
        assert!(!is_old("self.log(call); self.reply().unwrap_or(false).then_some(self as _)"));
    }

    #[test]
    fn an_error_is_no_object_to_play() {
        let result = Ty::parse("core::result::Result<&dyn k::Port, &dyn k::Fault>");
        assert_eq!(objects_in(&result), [&Ty::parse("dyn k::Port")]);
    }
}
