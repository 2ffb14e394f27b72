//! The ways to make a value that need no function of the crate under test.

use super::spelling::variant_of;
use super::{Api, HELPERS, Node, NodeId, Role, Template};
use crate::types::{Instance, Ty};
use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};

/// A longer array would not make a readable test.
const MAX_ARRAY: usize = 32;

pub fn operands(range: std::ops::Range<usize>) -> Vec<TokenStream> {
    range.map(|index| format_ident!("_{index}").into_token_stream()).collect()
}

pub fn helper(name: &str) -> Ty {
    Ty::plain(&format!("{HELPERS}::{name}"))
}

impl Api {
    pub(super) fn add_makers(&mut self, node: NodeId) {
        let ty = self.ty(node).clone();
        for (role, tokens, inputs) in self.recipes(&ty) {
            let inputs = inputs.iter().map(|input| self.node(input)).collect();
            let maker = self.add(role, Template::new(tokens, [ty.clone()]), inputs, node);
            self.nodes[node].makers.extend(maker);
        }
        // What a function returns is taken apart, so its parts need nodes too.
        for part in ty.parts().iter().filter(|part| !matches!(part, Ty::Constant(_))) {
            self.node(part);
        }
    }

    /// A type that no function returns may still stand in a public field of one that is returned.
    pub(super) fn add_projections(&mut self) {
        let is_returned = |api: &Self, node: NodeId| {
            let calls = |&id: &u32| {
                matches!(api.operation(id).role, Role::Function(_) | Role::Unwrap { .. })
            };
            api.nodes[node].makers.iter().any(calls)
        };
        let wholes: Vec<_> =
            (0..self.nodes.len()).filter(|&node| is_returned(self, node)).collect();
        // Such as `clone`.
        let needs_one = |id: u32, ty: &Ty| {
            self.operation(id).inputs.iter().any(|&input| self.ty(input).referent() == ty)
        };
        let lacks = |node: &Node| {
            node.leaf.is_none() && node.makers.iter().all(|&id| needs_one(id, &node.ty))
        };
        let lacking: Vec<_> = self.nodes.iter().map(lacks).collect();
        for whole in wholes {
            let ty = self.ty(whole).clone();
            let Some(definition) = self.debug_info.definition(&ty).filter(|_| !ty.is_standard())
            else {
                continue;
            };
            for variant in &definition.0 {
                for (index, field) in
                    variant.fields.iter().enumerate().filter(|(_, field)| field.public)
                {
                    let Some(part) = self.node_of(&field.ty).filter(|&part| lacking[part]) else {
                        continue;
                    };
                    let member = field
                        .name
                        .as_deref()
                        .map_or(syn::Member::from(index), |name| super::ident(name).into());
                    let binding = |at| if at == index { quote!(part) } else { quote!(_) };
                    let pattern = variant_of(
                        &ty,
                        &quote!(N0),
                        variant,
                        &(0..variant.fields.len()).map(binding).collect::<Vec<_>>(),
                    );
                    let tokens = match variant.name {
                        None => quote!(_0.#member),
                        Some(_) => quote!(match _0 { #pattern => part, _ => unreachable!() }),
                    };
                    let projection = self.add(
                        Role::Build,
                        Template::new(tokens, [ty.clone()]),
                        vec![whole],
                        part,
                    );
                    self.nodes[part].makers.extend(projection);
                }
            }
        }
    }

    fn recipes(&self, ty: &Ty) -> Vec<(Role, TokenStream, Vec<Ty>)> {
        let build = |tokens, inputs| (Role::Build, tokens, inputs);
        match ty {
            Ty::Shared(target) | Ty::Mutable(target) => {
                let mutable = matches!(ty, Ty::Mutable(_));
                let tokens = if mutable { quote!(&mut _0) } else { quote!(&_0) };
                let borrow = |owner| (Role::Borrow { mutable }, tokens.clone(), vec![owner]);
                self.owners(target).into_iter().map(borrow).collect()
            }
            Ty::Tuple(parts) => {
                let operands = operands(0..parts.len());
                vec![build(quote!((#(#operands,)*)), parts.clone())]
            }
            // A closure that captures nothing is a function pointer too.
            Ty::Function(parts) => {
                let ignored: Vec<_> = parts.iter().skip(1).map(|_| quote!(_)).collect();
                let results = match parts.last() {
                    Some(result) if result.path() == "bool" => vec![quote!(false), quote!(true)],
                    Some(result) if *result == Ty::UNIT => vec![quote!(())],
                    _ => vec![quote!(Default::default())],
                };
                results
                    .iter()
                    .map(|result| build(quote!(|#(#ignored),*| #result), Vec::new()))
                    .collect()
            }
            Ty::Named(_, held) if let [Ty::Dyn(path)] = &held[..] => self
                .implementors(path)
                .into_iter()
                .map(|ty| build(quote!(N0::new(_0)), vec![ty]))
                .collect(),
            Ty::Array(item, length) if *length <= MAX_ARRAY => {
                vec![build(quote!([_all]), vec![(**item).clone(); *length])]
            }
            Ty::Array(item, length) => {
                let length = proc_macro2::Literal::usize_unsuffixed(*length);
                vec![build(quote!([_0; #length]), vec![(**item).clone()])]
            }
            Ty::Named(path, item) if path == Ty::VEC => {
                vec![(Role::List, quote!(vec![_all]), item.clone())]
            }
            _ => {
                let known = standard_recipes(ty);
                let foreign =
                    self.debug_info.constructors.iter().filter(|it| it.constructs() == Some(ty));
                let foreign: Vec<_> = foreign.map(foreign_recipe).collect();
                let definition =
                    self.debug_info.definition(ty).filter(|it| it.is_open() && known.is_empty());
                let variants =
                    definition.into_iter().flat_map(|definition| definition.0).map(|variant| {
                        let tokens = variant_of(
                            ty,
                            &quote!(N0),
                            &variant,
                            &operands(0..variant.fields.len()),
                        );
                        let inputs = variant.fields.iter().map(|field| field.ty.clone()).collect();
                        (Role::Variant(variant), tokens, inputs)
                    });
                variants
                    .chain(
                        known
                            .into_iter()
                            .chain(foreign)
                            .map(|(tokens, inputs)| build(tokens, inputs)),
                    )
                    .collect()
            }
        }
    }

    /// The types whose borrow coerces to a borrow of `target`.
    fn owners(&self, target: &Ty) -> Vec<Ty> {
        match target {
            Ty::Slice(item) => vec![Ty::named(Ty::VEC, [(**item).clone()])],
            Ty::Dyn(path) => self.implementors(path),
            _ if target.path() == "str" => vec![Ty::plain(Ty::STRING)],
            _ if target.path() == "std::path::Path" => vec![Ty::plain("std::path::PathBuf")],
            _ => vec![target.clone()],
        }
    }
}

/// Its visibility is unknown. If it is private or unsafe, the call does not compile.
fn foreign_recipe(constructor: &Instance) -> (TokenStream, Vec<Ty>) {
    let name = super::ident(&constructor.name);
    let unwrap = constructor.result.success().map(|_| quote!(.unwrap()));
    (
        quote!(P0::#name(_all) #unwrap),
        constructor.parameters.iter().map(|(_, ty)| ty.clone()).collect(),
    )
}

/// For the standard library's types and our helpers: an expression and the types of its operands.
fn standard_recipes(ty: &Ty) -> Vec<(TokenStream, Vec<Ty>)> {
    let [u8, u16, u64, text] = ["u8", "u16", "u64", "str"].map(Ty::plain);
    let (text, duration) = (text.shared(), Ty::plain("std::time::Duration"));
    let list = |item: &Ty| Ty::named(Ty::VEC, [item.clone()]);
    let name =
        ty.path().strip_prefix("std::").or(ty.path().strip_prefix(HELPERS)).unwrap_or_default();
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
        ("path::PathBuf", _) => one(quote!(N0::from(_0)), text),
        ("net::Ipv4Addr", _) => vec![(quote!(N0::new(_all)), vec![u8; 4])],
        ("net::Ipv6Addr", _) => vec![(quote!(N0::new(_all)), vec![u16; 8])],
        ("io::Error", _) => vec![(quote!(N0::from(std::io::ErrorKind::Other)), vec![])],
        ("::FailingWriter", _) => one(quote!(N0::after(_0)), u8),
        ("::FailingReader", _) => {
            vec![(quote!(N0::after(_0, _1)), vec![u8.clone(), u8.slice().shared()])]
        }
        _ => Vec::new(),
    }
}
