//! Recipes for values of the standard library's types.

use crate::types::{Ty, ident};
use proc_macro2::TokenStream;
use quote::quote;

/// A template, and the types of its operands.
pub type Recipe = (TokenStream, Vec<Ty>);

/// For the standard library's types and our helpers, and the usual error types.
pub fn standard_recipes(ty: &Ty) -> Vec<Recipe> {
    let [u8, u16, u64, text] = ["u8", "u16", "u64", "str"].map(Ty::plain);
    let (text, duration) = (text.shared(), Ty::plain("std::time::Duration"));
    let list = |item: &Ty| Ty::named(Ty::VEC, [item.clone()]);
    let name = ty
        .path()
        .strip_prefix("std::")
        .or(ty.path().strip_prefix(Ty::HELPERS))
        .unwrap_or(ty.path());
    let one = |tokens, input| vec![(tokens, vec![input])];
    match (name, ty.parts()) {
        ("time::Duration", _) => vec![
            (quote!(N0::from_secs(_0)), vec![u64.clone()]),
            (quote!(N0::from_millis(_0)), vec![u64.clone()]),
            (quote!(N0::new(_0, _1)), vec![u64, Ty::plain("u32")]),
        ],
        ("time::SystemTime", _) => vec![
            (quote!(N0::UNIX_EPOCH + _0), vec![duration.clone()]),
            (quote!(N0::UNIX_EPOCH - _0), vec![duration]),
        ],
        ("boxed::Box", [Ty::Dyn(traits)])
            if traits.iter().any(|it| it.path() == "std::error::Error") =>
        {
            vec![(quote!(P0::from("scripted failure")), vec![])]
        }
        ("boxed::Box" | "rc::Rc" | "sync::Arc", [held]) if held.path() == "str" => {
            one(quote!(P0::from(_0)), text)
        }
        ("boxed::Box" | "rc::Rc" | "sync::Arc", [Ty::Slice(item)]) => {
            one(quote!(P0::from(_0)), list(item))
        }
        (
            "boxed::Box" | "rc::Rc" | "sync::Arc" | "cell::Cell" | "cell::RefCell" | "sync::Mutex"
            | "sync::RwLock" | "io::Cursor",
            [held],
        ) => one(quote!(N0::new(_0)), held.clone()),
        ("num::Wrapping" | "num::Saturating" | "cmp::Reverse", [held]) => {
            one(quote!(N0(_0)), held.clone())
        }
        ("future::Ready", [output]) => one(quote!(std::future::ready(_0)), output.clone()),
        ("pin::Pin", _) if let Some(output) = ty.awaited() => {
            one(quote!(Box::pin(std::future::ready(_0))), output.clone())
        }
        ("pin::Pin", [pointer]) if pointer.path() == Ty::BOX => {
            vec![(quote!(Box::pin(_0)), pointer.parts().into())]
        }
        ("num::NonZero", [held]) => one(quote!(N0::new(_0).unwrap()), held.clone()),
        ("borrow::Cow", [held]) => one(quote!(N0::Borrowed(_0)), held.clone().shared()),
        ("ops::Range", [end]) => vec![(quote!(_0.._1), vec![end.clone(); 2])],
        ("ops::RangeInclusive", [end]) => vec![(quote!(_0..=_1), vec![end.clone(); 2])],
        ("ops::RangeFull", _) => vec![(quote!(..), vec![])],
        ("marker::PhantomData" | "fmt::Error", _) => vec![(quote!(N0), vec![])],
        ("collections::HashMap" | "collections::BTreeMap", [key, value]) => one(
            quote!(_0.into_iter().collect::<T0>()),
            list(&Ty::Tuple(vec![key.clone(), value.clone()])),
        ),
        (
            "collections::HashSet"
            | "collections::BTreeSet"
            | "collections::VecDeque"
            | "collections::BinaryHeap",
            [item],
        ) => one(quote!(_0.into_iter().collect::<T0>()), list(item)),
        ("vec::IntoIter", [item]) => one(quote!(_0.into_iter()), list(item)),
        ("slice::Iter", [item]) => one(quote!(_0.iter()), item.clone().slice().shared()),
        ("iter::Peekable", [inner]) => one(quote!(_0.peekable()), inner.clone()),
        ("str::Chars", _) => one(quote!(_0.chars()), text),
        ("str::CharIndices", _) => one(quote!(_0.char_indices()), text),
        ("str::Bytes", _) => one(quote!(_0.bytes()), text),
        ("path::PathBuf" | "ffi::OsString", _) => one(quote!(N0::from(_0)), text),
        ("net::Ipv4Addr", _) => vec![(quote!(N0::new(_all)), vec![u8; 4])],
        ("net::Ipv6Addr", _) => vec![(quote!(N0::new(_all)), vec![u16; 8])],
        ("io::Error", _) => {
            ["Other", "Interrupted", "WouldBlock", "TimedOut", "UnexpectedEof", "NotFound"]
                .map(ident)
                .map(|kind| (quote!(N0::from(std::io::ErrorKind::#kind)), vec![]))
                .into()
        }
        ("anyhow::Error" | "eyre::Report", _) => {
            vec![(quote!(N0::msg("scripted failure")), vec![])]
        }
        ("::StandInError", _) => vec![(quote!(N0), vec![])],
        ("::PendingOnce", [output]) => one(quote!(N0::new(_0)), output.clone()),
        (_, [_, ..]) if ty.krate() == "mcdc_harness" => one(quote!(P0(_0)), Ty::stand_in()),
        ("hash::DefaultHasher", _) => vec![(quote!(N0::new()), vec![])],
        ("::FailingWriter", _) => one(quote!(N0::after(_0)), u8),
        ("::FailingReader", _) => {
            vec![(quote!(N0::after(_0, _1)), vec![u8.clone(), u8.slice().shared()])]
        }
        _ => Vec::new(),
    }
}
