//! What a module of generated code begins with.

use crate::api::Speller;
use crate::source::Crate;
use proc_macro2::TokenStream;
use quote::quote;

pub fn prelude(krate: &Crate, file: usize) -> Vec<TokenStream> {
    let mut items = vec![quote!(
        #[allow(unused_imports)]
        use super::*;
    )];
    if krate.no_std {
        let speller = Speller::new(krate, file);
        let wanted = [
            ("Box", quote!(boxed::Box)),
            ("String", quote!(string::String)),
            ("ToString", quote!(string::ToString)),
            ("Vec", quote!(vec::Vec)),
        ];
        let free =
            wanted.into_iter().filter(|(name, _)| !speller.is_taken(name)).map(|(_, path)| path);
        items.push(quote!(
            extern crate std;
        ));
        items.push(quote!(#[allow(unused_imports)] use self::std::{#(#free,)* format, vec};));
    }
    items
}
