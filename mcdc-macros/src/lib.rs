//! The [`macro@mcdc`] attribute, which marks code for `cargo mcdc`.

mod check;
mod exchange;
mod tokens;

use proc_macro::TokenStream;

/// Marks a function, an `impl`, a trait or an inline module for MC/DC measurement.
///
/// `cargo mcdc test --only-marked` measures only what is marked. The attribute also sees a
/// function after `macro_rules!` has made it, so it reaches decisions that `tt` fragments and
/// repetitions put together.
///
/// In any other build it returns its item untouched.
///
/// ```
/// #[mcdc_macros::mcdc]
/// fn engage(armed: bool, jammed: bool) -> bool {
///     armed && !jammed
/// }
/// assert!(engage(true, false));
/// ```
#[proc_macro_attribute]
pub fn mcdc(arguments: TokenStream, item: TokenStream) -> TokenStream {
    let checked = check::check(arguments.into(), item.clone().into());
    checked.and_then(|()| expand(item.clone())).unwrap_or_else(|error| {
        // The item stays, so that one mistake gives one message.
        let (error, item) = (error.into_compile_error(), proc_macro2::TokenStream::from(item));
        quote::quote!(#error #item).into()
    })
}

fn expand(item: TokenStream) -> syn::Result<TokenStream> {
    let Some(address) = exchange::address() else { return Ok(item) };
    let failed = |why: &dyn std::fmt::Display| {
        syn::Error::new(
            proc_macro2::Span::call_site(),
            format!("cargo mcdc could not instrument this item: {why}"),
        )
    };
    let tokens = tokens::flatten(item.clone());
    let answer = exchange::ask(&address, &tokens).map_err(|error| failed(&error))?;
    if answer.is_empty() {
        return Ok(item);
    }
    Ok(tokens::restore(answer.parse().map_err(|error| failed(&error))?, &tokens))
}
