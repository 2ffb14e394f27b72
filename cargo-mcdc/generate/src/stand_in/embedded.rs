//! Special cases of the stand-in for the traits of embedded-hal, embedded-io, embedded-storage and
//! their `async` forms.

use crate::source::Speller;
use crate::types::Ty;
use proc_macro2::{Ident, TokenStream};
use quote::quote;

/// The names under which [`transaction`] logs what has an effect.
pub const COMMANDS: [&str; 3] = ["write", "transfer", "delay_ns"];

/// The type to use for an associated type on which the code puts no requirement.
pub fn associated_type(implements: &Ty, name: &str) -> Ty {
    match implements.path().strip_suffix("::ErrorType") {
        Some(module) if module.ends_with("::nor_flash") => {
            Ty::plain(&format!("{module}::NorFlashErrorKind"))
        }
        // These crates' errors must be convertible to an `ErrorKind`, which that type itself is.
        Some(module) if module.starts_with("embedded_") => {
            Ty::plain(&format!("{module}::ErrorKind"))
        }
        _ if name.contains("Err") => Ty::helper("StandInError"),
        _ => Ty::plain("u8"),
    }
}

/// The `Operation` in which the parameter of a `transaction` hides its buffers, if `ty` is that.
pub fn operation(ty: &Ty) -> Option<&Ty> {
    let Ty::Slice(item) = ty.referent() else { return None };
    Some(&**item).filter(|it| {
        ["embedded_hal::i2c::Operation", "embedded_hal::spi::Operation"].contains(&it.path())
    })
}

/// The body of a `transaction`, in which each operation counts as a call.
pub fn transaction(
    speller: &Speller<'_>,
    operation: &Ty,
    this: &TokenStream,
    names: &[Ident],
) -> Option<TokenStream> {
    let (name, operations) = (speller.item(operation.path())?, names.last()?);
    let arms = if let [address, _] = names {
        let [write, read] = ["write({#:#04x}, {bytes:02x?})", "read({#:#04x}, {})"]
            .map(|text| text.replacen('#', &address.to_string(), 1));
        quote! {
            #name::Write(bytes) => #this.attempt(format!(#write)),
            #name::Read(buffer) => #this.attempt(format!(#read, buffer.len())).map(|()| { #this.fill_buffer(buffer); }),
        }
    } else {
        quote! {
            #name::Write(bytes) => #this.attempt(format!("write({bytes:02x?})")),
            #name::Read(buffer) => #this.attempt(format!("read({})", buffer.len())).map(|()| { #this.fill_buffer(buffer); }),
            #name::Transfer(buffer, bytes) => #this.attempt(format!("transfer({bytes:02x?})")).map(|()| { #this.fill_buffer(buffer); }),
            #name::TransferInPlace(buffer) => #this.attempt(format!("transfer({buffer:02x?})")).map(|()| { #this.fill_buffer(buffer); }),
            #name::DelayNs(time) => #this.attempt(format!("delay_ns({time})")),
        }
    };
    Some(quote!(#operations.iter_mut().try_for_each(|operation| match operation { #arms })))
}
