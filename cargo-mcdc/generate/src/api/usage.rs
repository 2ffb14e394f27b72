//! Writes a call the way that a function's users do: as a method, an operator, or a format.

use super::makers::{helper, operands};
use super::{Template, ident};
use crate::types::{Instance, Ty};
use mcdc_source::items::Visibility;
use quote::quote;
use std::ops::RangeInclusive;

/// One way to use a function: the expression, its operands' types and its result's.
pub struct Usage {
    pub template: Template,
    pub inputs: Vec<Ty>,
    pub output: Ty,
}

/// What is known of a function, from its declaration or else from its instance alone.
pub struct Callee {
    pub file: usize,
    pub lines: RangeInclusive<usize>,
    pub module: String,
    pub scope: Visibility,
    pub self_type: Option<Ty>,
    /// With a `_` for each of its generic arguments.
    pub implements: Option<Ty>,
    pub has_receiver: bool,
    /// Its own type parameters, if its arguments do not settle them.
    pub turbofish: Vec<Ty>,
    /// What it yields, if it returns an `impl Iterator`.
    pub item: Option<Ty>,
    pub statics: Vec<usize>,
    pub deprecated: bool,
}

pub fn usages(callee: &Callee, instance: &Instance, uses: &dyn Fn(&str) -> bool) -> Vec<Usage> {
    let mut inputs: Vec<Ty> = instance.parameters.iter().map(|(_, ty)| ty.clone()).collect();
    let mut output = instance.result.clone();
    let (name, rest) = (ident(&instance.name), operands(1..inputs.len().max(1)));
    let own = Ty::plain(&format!("{}::{}", callee.module, instance.name));
    let mut mentions = vec![callee.self_type.clone().unwrap_or(own)];
    let first_own = mentions.len() + usize::from(callee.implements.is_some());
    let own_types =
        (first_own..).zip(&callee.turbofish).map(|(index, _)| quote::format_ident!("T{index}"));
    let turbofish = (!callee.turbofish.is_empty()).then(|| quote!(::<#(#own_types),*>));
    let method = quote!(_0.#name #turbofish(#(#rest),*));
    let standard =
        callee.implements.as_ref().filter(|it| it.is_standard()).map_or("", Ty::short_name);
    let operator = OPERATORS
        .iter()
        .find(|(name, _)| *name == standard)
        .and_then(|(_, sign)| sign.parse::<proc_macro2::TokenStream>().ok());
    let mut tokens = match (standard, instance.name.as_str()) {
        (_, "fmt") if !standard.is_empty() => return formats(standard, &inputs, uses),
        ("Hash", "hash") => {
            // A hash's value may change with the toolchain, but not whether two are equal.
            (inputs, output) = (
                inputs.first().into_iter().flat_map(|it| [it, it]).cloned().collect(),
                Ty::plain("bool"),
            );
            mentions = vec![helper("hash_of")];
            let template = Template::new(quote!(N0(_0) == N0(_1)), mentions);
            return vec![Usage { template, inputs, output }];
        }
        ("FromStr", _) => quote!(_0.parse::<T0>()),
        ("TryFrom", _) => quote!(<T0 as std::convert::TryFrom<_>>::try_from(_0)),
        ("FromIterator", _) => quote!(_0.into_iter().collect::<T0>()),
        ("From" | "Default", _) => quote!(P0::#name(_all)),
        ("PartialEq", "eq") => quote!(*_0 == *_1),
        ("Index", _) => quote!(&_0[_1]),
        ("IndexMut", _) => quote!(&mut _0[_1]),
        ("IntoIterator", _) => quote!(IntoIterator::into_iter(_0)),
        ("AsRef" | "AsMut" | "Borrow" | "BorrowMut", _) => {
            // One type often has several of these.
            let name_of_trait = callee.implements.as_ref().map_or("", Ty::path);
            let mentions =
                [Ty::plain(name_of_trait)].into_iter().chain(output.parts().first().cloned());
            let template = Template::new(quote!(N0::<T1>::#name(_0)), mentions);
            return vec![Usage { template, inputs, output }];
        }
        ("Neg", _) => quote!(-_0),
        ("Not", _) => quote!(!_0),
        _ if operator.is_some() => quote!(_0 #operator _1),
        _ if IN_PRELUDE.contains(&standard) && callee.has_receiver => method,
        _ => match (&callee.implements, callee.has_receiver) {
            (Some(_), true) => quote!(N1::#name #turbofish(_all)),
            (Some(_), false) => quote!(<T0 as T1>::#name #turbofish(_all)),
            (None, true) => method,
            (None, false) if callee.self_type.is_some() => quote!(P0::#name #turbofish(_all)),
            (None, false) => quote!(N0 #turbofish(_all)),
        },
    };
    if callee.self_type.is_none() && callee.implements.is_some() {
        mentions[0] = inputs.first().cloned().unwrap_or(Ty::UNIT);
    }
    if let Some(item) = &callee.item {
        // An iterator may never end.
        tokens.extend(quote!(.take(16).collect::<Vec<_>>()));
        output = Ty::named(Ty::VEC, [item.clone()]);
    }
    mentions.extend(callee.implements.iter().chain(&callee.turbofish).cloned());
    vec![Usage { template: Template::new(tokens, mentions), inputs, output }]
}

const OPERATORS: [(&str, &str); 10] = [
    ("Add", "+"),
    ("Sub", "-"),
    ("Mul", "*"),
    ("Div", "/"),
    ("Rem", "%"),
    ("BitAnd", "&"),
    ("BitOr", "|"),
    ("BitXor", "^"),
    ("Shl", "<<"),
    ("Shr", ">>"),
];

const IN_PRELUDE: [&str; 8] = [
    "Clone",
    "Ord",
    "PartialOrd",
    "Iterator",
    "DoubleEndedIterator",
    "ExactSizeIterator",
    "Extend",
    "ToString",
];

/// A formatting trait is used by formatting: into a string, and into a writer that fails. The
/// options are tried only if the crate asks a formatter for them.
fn formats(name: &str, inputs: &[Ty], uses: &dyn Fn(&str) -> bool) -> Vec<Usage> {
    let kind = match name {
        "Display" => "",
        "Debug" => "?",
        "LowerHex" => "x",
        "UpperHex" => "X",
        "Binary" => "b",
        "Octal" => "o",
        "LowerExp" => "e",
        "UpperExp" => "E",
        _ => return Vec::new(),
    };
    let options = [
        ("alternate", "#"),
        ("width", "20"),
        ("width", "1"),
        ("align", "<20"),
        ("align", ">20"),
        ("align", "^20"),
        ("precision", ".2"),
        ("sign_plus", "+"),
        ("sign_aware_zero_pad", "020"),
    ];
    let asked = options.into_iter().filter(|(word, _)| uses(word)).map(|(_, option)| option);
    let (Some(value), text) = (inputs.first(), Ty::plain(Ty::STRING)) else { return Vec::new() };
    let both = |option: &str| {
        let format = format!("{{:{option}{kind}}}").replace(":}", "}");
        let whole =
            if format == "{}" { quote!(_0.to_string()) } else { quote!(format!(#format, *_0)) };
        let failing = quote!(N0(_1, format_args!(#format, *_0)));
        [
            Usage {
                template: Template::new(whole, []),
                inputs: vec![value.clone()],
                output: text.clone(),
            },
            Usage {
                template: Template::new(failing, [helper("write_until")]),
                inputs: vec![value.clone(), Ty::plain("u8")],
                output: Ty::named(Ty::RESULT, [text.clone(), text.clone()]),
            },
        ]
    };
    [""].into_iter().chain(asked).flat_map(both).collect()
}
