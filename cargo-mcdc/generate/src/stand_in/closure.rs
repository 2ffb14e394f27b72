//! Writes a closure that replays the stand-in's script, as one of its methods would.

use super::body::StandInMethod;
use super::vocabulary::ScriptVocabulary;
use crate::source::{CrateLayout, Speller};
use crate::types::{Signature, Ty};
use mcdc_source::has_word;
use proc_macro2::TokenStream;
use quote::{format_ident, quote};

pub struct Closure {
    /// The closure, as the tokens of a template. It captures a variable `stand_in`.
    pub tokens: TokenStream,
    /// The types that the template refers to as `T1`, `T2` and so on.
    pub mentions: Vec<Ty>,
    pub vocabulary: ScriptVocabulary,
}

/// `function` is a [`Ty::Function`]. If it `gives_object`, the stand-in implements the trait of
/// the object in its result.
pub fn closure(krate: &CrateLayout, function: &Ty, gives_object: bool) -> Option<Closure> {
    let (output, parameters) = function.parts().split_last()?;
    let unnamed = parameters.iter().map(|_| quote!(_: ()));
    let mut method = StandInMethod::new(&[], syn::parse_quote!(fn call(&self, #(#unnamed),*)));
    let inputs = [&[Ty::stand_in().shared()], parameters].concat();
    let (output, awaited) = (output.clone(), output.awaited().cloned());
    method.types =
        Some(Signature { owner: Ty::stand_in(), inputs, output, awaited, yielded: None });
    method.gives_object = gives_object;
    let names = method.parameter_names();
    let body = method.body(krate, &Speller::new(krate, 0), &quote!(stand_in), &names)?;
    let mut vocabulary = ScriptVocabulary::default();
    method.extend(&mut vocabulary);
    let typed = (1..).zip(&names).map(|(number, name): (usize, _)| {
        let ty = format_ident!("T{number}");
        if has_word(&body.to_string(), &name.to_string()) {
            quote!(#name: #ty)
        } else {
            quote!(_: #ty)
        }
    });
    // A value is coerced to a trait object only if the closure declares its result.
    let result = format_ident!("T{}", function.parts().len());
    let result =
        (gives_object || method.types.as_ref()?.awaited.is_some()).then(|| quote!(-> #result));
    let tokens = quote!(move |#(#typed),*| #result { #body });
    Some(Closure { tokens, mentions: function.parts().into(), vocabulary })
}
