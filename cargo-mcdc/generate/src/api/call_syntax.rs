//! Writes a call the way that a function's users do: as a method, an operator, or a format.

use super::Template;
use super::producers::operands;
use crate::instances::{Callable, boxed_closure};
use crate::types::{Ty, ident};
use quote::quote;

/// One way to use a function: the expression, its operands' types and its result's.
pub struct CallForm {
    pub template: Template,
    pub inputs: Vec<Ty>,
    pub output: Ty,
    /// Whether the compiler takes the types from the arguments.
    pub infers: bool,
}

/// The generic arguments that a call must give, which is none if rustc can infer them all.
fn turbofish(Callable { declaration, bindings, .. }: &Callable<'_>) -> Vec<Ty> {
    // The type of a closure, and of the future that it returns, follows from the closure.
    let is_unnamed = |name: &String| {
        declaration
            .generics
            .bounds_on(name)
            .any(|by| matches!(by, Ty::Function(_)) || by.is_future())
    };
    let is_settled = |name: &String| {
        let mut inputs = declaration.inputs.iter().flat_map(|(_, ty)| ty.walk());
        !bindings.contains_key(name)
            || is_unnamed(name)
            || inputs.any(|ty| matches!(ty, Ty::Parameter(own) if own == name))
    };
    let own = declaration.own.iter().filter(|_| !declaration.own.iter().all(is_settled));
    own.map(|name| {
        bindings.get(name).filter(|_| !is_unnamed(name)).cloned().unwrap_or_else(Ty::hole)
    })
    .collect()
}

/// The ways to write a call of `callable`. `uses` tells whether a word occurs in the crate's
/// source, and `is_shared` whether values of a type may share state through a reference count.
pub fn call_forms(
    callable: &Callable<'_>,
    edition: u16,
    uses: &dyn Fn(&str) -> bool,
    is_shared: &dyn Fn(&Ty) -> bool,
) -> Vec<CallForm> {
    let (Callable { declaration, signature, .. }, given) = (callable, turbofish(callable));
    let (mut inputs, mut output) = (signature.inputs.clone(), signature.output.clone());
    let (name, rest) = (ident(&declaration.name), operands(1..inputs.len().max(1)));
    let mut known = |ty: &Ty| {
        let is_clear = |it: &Ty| {
            it.walk().iter().all(|part| {
                !matches!(part, Ty::Parameter(_) | Ty::Projection(..) | Ty::Unwritable(_))
            })
        };
        Some(ty.with(&callable.bindings)).filter(is_clear).unwrap_or_else(Ty::hole)
    };
    let implements = declaration.implements.as_ref().map(|it| it.map(&mut known));
    let own = Ty::plain(&format!("{}::{}", declaration.module, declaration.name));
    let mut mentions =
        vec![if declaration.owner.is_some() { signature.owner.clone() } else { own }];
    let is_overloaded =
        implements.as_ref().is_some_and(|it| !it.parts().is_empty() || it.is_standard());
    let is_own = |name: &String| declaration.own.contains(name) || name.starts_with("Anonymous");
    let infers =
        is_overloaded || (declaration.generics.types.iter().any(is_own) && given.is_empty());
    let first_own = mentions.len() + usize::from(implements.is_some());
    let own_types = (first_own..).zip(&given).map(|(index, _)| quote::format_ident!("T{index}"));
    let turbofish = (!given.is_empty()).then(|| quote!(::<#(#own_types),*>));
    let method = quote!(_0.#name #turbofish(#(#rest),*));
    let standard = implements.as_ref().filter(|it| it.is_standard()).map_or("", Ty::short_name);
    let operator = OPERATORS
        .iter()
        .find(|(name, _)| *name == standard)
        .and_then(|(_, sign)| sign.parse::<proc_macro2::TokenStream>().ok());
    // `impl Parser` settles the arguments of a `Parser<const N: usize = 1024>`.
    let has_default_arguments = declaration.generics.constants.is_empty()
        && declaration.owner.as_ref().is_some_and(|it| *it == Ty::plain(signature.owner.path()));
    let mut tokens = match (standard, declaration.name.as_str()) {
        (_, "fmt") if !standard.is_empty() => return formats(standard, &inputs, uses),
        ("Hash", "hash") => {
            // A hash's value may change with the toolchain, but not whether two are equal.
            (inputs, output) = (
                inputs.first().into_iter().flat_map(|it| [it, it]).cloned().collect(),
                Ty::plain("bool"),
            );
            mentions = vec![Ty::helper("hash_of")];
            let template = Template::new(quote!(N0(_0) == N0(_1)), mentions);
            return vec![CallForm { template, inputs, output, infers }];
        }
        ("FromStr", _) => quote!(_0.parse::<T0>()),
        ("TryFrom", _) if edition >= 2021 => quote!(P0::try_from(_0)),
        ("TryFrom", _) => quote!(<T0 as std::convert::TryFrom<_>>::try_from(_0)),
        ("FromIterator", _) => quote!(_0.into_iter().collect::<T0>()),
        ("From" | "Default", _) => quote!(P0::#name(_all)),
        ("PartialEq", "eq") => quote!(*_0 == *_1),
        ("Index", _) => quote!(&_0[_1]),
        ("IndexMut", _) => quote!(&mut _0[_1]),
        ("IntoIterator", _) => quote!(IntoIterator::into_iter(_0)),
        ("AsRef" | "AsMut" | "Borrow" | "BorrowMut", _) => {
            // One type often has several of these.
            let name_of_trait = match standard {
                "Borrow" | "BorrowMut" => &format!("std::borrow::{standard}"),
                other => other,
            };
            let mentions =
                [Ty::plain(name_of_trait)].into_iter().chain(output.parts().first().cloned());
            let template = Template::new(quote!(N0::<T1>::#name(_0)), mentions);
            return vec![CallForm { template, inputs, output, infers }];
        }
        ("Neg", _) => quote!(-_0),
        ("Not", _) => quote!(!_0),
        _ if operator.is_some() => quote!(_0 #operator _1),
        _ if IN_PRELUDE.contains(&standard) && declaration.has_receiver => method,
        _ => match (&implements, declaration.has_receiver) {
            (Some(_), true) => quote!(P1::#name #turbofish(_all)),
            (Some(_), false) => quote!(<T0 as T1>::#name #turbofish(_all)),
            (None, true) => method,
            (None, false) if has_default_arguments => quote!(N0::#name #turbofish(_all)),
            (None, false) if declaration.owner.is_some() => quote!(P0::#name #turbofish(_all)),
            (None, false) => quote!(N0 #turbofish(_all)),
        },
    };
    if let Some(awaited) = &signature.awaited {
        let marker = ident(super::AWAIT);
        (tokens, output) = (quote!(#marker(#tokens)), awaited.clone());
    } else if let Some(item) = &signature.yielded
        // Debug information gives the type behind an `impl Iterator`, which its callers cannot see.
        && [&output, &declaration.output].iter().any(|it| matches!(it, Ty::Unwritable(_)))
    {
        // An iterator may never end.
        tokens.extend(quote!(.take(16).collect::<Vec<_>>()));
        output = Ty::named(Ty::VEC, [item.clone()]);
    }
    mentions.extend(implements.iter().chain(&given).cloned());
    let outliving = match &inputs[..] {
        // The result may outlive its source, as a weak handle does, so one form drops the source.
        [Ty::Shared(owner)] if is_shared(owner) && is_shared(&output) && !output.is_item(owner) => {
            let call = Template::new(tokens.clone(), []).with_operands(&[quote!(&owner)]);
            let template = Template::new(quote!({ let owner = _0; #call }), mentions.clone());
            Some(CallForm {
                template,
                inputs: vec![(**owner).clone()],
                output: output.clone(),
                infers: true,
            })
        }
        _ => None,
    };
    let plain = CallForm { template: Template::new(tokens, mentions), inputs, output, infers };
    let scripted = with_async_closures(callable, &plain);
    [polled(plain)].into_iter().chain(outliving).chain(scripted).collect()
}

/// No boxed closure is an `AsyncFn`, so one that replays a script is called by an `async` closure.
fn with_async_closures(callable: &Callable<'_>, plain: &CallForm) -> Option<CallForm> {
    let (declaration, mut inputs) = (callable.declaration, plain.inputs.clone());
    let mut all = operands(0..inputs.len());
    for (((_, declared), input), operand) in
        declaration.inputs.iter().zip(&mut inputs).zip(&mut all)
    {
        if let Ty::Parameter(name) = declared
            && declaration.generics.bounds_on(name).any(|by| by.path() == Ty::ASYNC_FN)
        {
            let names = ('a'..='z').zip(input.parts().iter().skip(1));
            let names = Vec::from_iter(names.map(|(name, _)| ident(&name.to_string())));
            *operand = quote!(async move |#(#names),*| #operand(#(#names),*).await);
            *input = boxed_closure(input);
        }
    }
    (inputs != plain.inputs).then(|| CallForm {
        template: Template::new(
            plain.template.with_operands(&all),
            plain.template.mentions.clone(),
        ),
        inputs,
        output: plain.output.clone(),
        infers: plain.infers,
    })
}

/// A function that takes a `Context` after its receiver, and gives a `Poll`, is polled until it is ready.
fn polled(usage: CallForm) -> CallForm {
    let CallForm { template, inputs, output, infers } = &usage;
    let ([receiver, context, rest @ ..], [ready]) = (&inputs[..], output.parts()) else {
        return usage;
    };
    if context.referent().path() != "std::task::Context" || output.path() != "std::task::Poll" {
        return usage;
    }
    let (is_pinned, marker) = (receiver.path() == "std::pin::Pin", ident(super::AWAIT));
    let first = if is_pinned { quote!(pinned.as_mut()) } else { quote!(_0) };
    let all = [first, quote!(context)].into_iter().chain(operands(1..rest.len() + 1));
    let call = template.with_operands(&Vec::from_iter(all));
    let future = quote!(#marker(std::future::poll_fn(|context| #call)));
    let (tokens, receiver) = match receiver.parts() {
        [pointer] if is_pinned => {
            (quote!({ let mut pinned = Box::pin(_0); #future }), pointer.referent())
        }
        _ => (future, receiver),
    };
    let inputs = [receiver].into_iter().chain(rest).cloned().collect();
    CallForm {
        template: Template::new(tokens, template.mentions.clone()),
        inputs,
        output: ready.clone(),
        infers: *infers,
    }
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
fn formats(name: &str, inputs: &[Ty], uses: &dyn Fn(&str) -> bool) -> Vec<CallForm> {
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
            CallForm {
                template: Template::new(whole, []),
                inputs: vec![value.clone()],
                output: text.clone(),
                infers: false,
            },
            CallForm {
                template: Template::new(failing, [Ty::helper("write_until")]),
                inputs: vec![value.clone(), Ty::plain("u8")],
                output: Ty::named(Ty::RESULT, [text.clone(), text.clone()]),
                infers: false,
            },
        ]
    };
    [""].into_iter().chain(asked).flat_map(both).collect()
}
