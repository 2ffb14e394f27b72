//! Writes the assertion that an expression gives the observed value, in the clearest form that its
//! type allows.

use super::literal::{byte, byte_list, literal, tuple, with_repetitions};
use super::shorthands::{Shorthands, wrapped_number};
use crate::api::{Api, NodeId, Operation, parenthesized, referent};
use crate::harness::legibility::is_text;
use crate::harness::{Harness, HarnessItem};
use crate::source::Speller;
use crate::types::{Ty, Variant, ident, member};
use mcdc_harness::protocol::{ObservedValue, Traits};
use mcdc_harness::{Integer, Value};
use proc_macro2::TokenStream;
use quote::quote;
use std::collections::{BTreeMap, BTreeSet};

/// `Debug` tells more, but past this length a `Display` is easier on the reviewer.
const SHORT_DEBUG: usize = 160;

/// What a test can find out about the values of each type.
pub struct TypeInspection<'a> {
    pub api: &'a Api<'a>,
    /// The types whose values the harness takes apart.
    opened: BTreeSet<NodeId>,
    traits: BTreeMap<NodeId, Traits>,
}

impl<'a> TypeInspection<'a> {
    pub fn new(api: &'a Api<'a>, harness: &Harness<'_>, traits: &[Traits]) -> Self {
        Self {
            api,
            opened: (0..api.nodes.len())
                .filter(|&node| harness.has(HarnessItem::Destructurer(node)))
                .collect(),
            traits: traits.iter().map(|traits| (traits.node as NodeId, *traits)).collect(),
        }
    }

    fn all_traits(&self, ty: &Ty) -> Traits {
        self.api.node_of(ty).and_then(|node| self.traits.get(&node)).copied().unwrap_or_default()
    }

    pub fn is_debug(&self, ty: &Ty) -> bool {
        self.all_traits(ty).debug
    }

    pub fn is_copy(&self, ty: &Ty) -> bool {
        self.all_traits(ty).copy
    }

    /// Whether its `Debug` text says only what the code under test did.
    fn has_stable_debug(&self, ty: &Ty) -> bool {
        let is_noise = |part: &Ty| {
            part.is_stand_in()
                || part.path() == Ty::INSTANT
                || part.short_name() == "Backtrace"
                || ["anyhow", "eyre"].contains(&part.krate())
        };
        self.is_debug(ty) && !self.api.debug_info.holds(ty, &is_noise)
    }

    /// Whether a test that ends with `operation` would have something to assert.
    pub fn can_check(&self, operation: &Operation) -> bool {
        let changed = operation
            .inputs
            .iter()
            .map(|&input| self.api.ty(input))
            .filter(|ty| matches!(ty, Ty::Mutable(_)));
        let has_log = |&input: &NodeId| {
            self.api
                .debug_info
                .holds(self.api.ty(input), &|it| it.is_stand_in() || matches!(it, Ty::Dyn(_)))
        };
        let has_query = |ty: &Ty| {
            let queries =
                self.api.node_of(ty).into_iter().flat_map(|it| &self.api.nodes[it].queries);
            queries.map(|&id| self.api.operation(id)).any(|query| {
                (operation.is_private || !query.is_private)
                    && self.can_see(self.api.ty(query.output))
            })
        };
        let receiver = operation.inputs.first().map(|&first| self.api.ty(first));
        changed.map(Ty::referent).chain([self.api.ty(operation.output)]).any(|ty| self.can_see(ty))
            || operation.inputs.iter().any(has_log)
            || matches!(receiver, Some(Ty::Mutable(target)) if has_query(target))
    }

    /// How long the assertion on a result would be, without any `Debug` text of private fields.
    /// `None` if there would be none.
    pub fn assertion_length(&self, home: usize, ty: &Ty, seen: &ObservedValue) -> Option<usize> {
        let (style, speller) = (AssertionStyle::Public, &Speller::new(self.api.krate, home));
        let asserter =
            Asserter { style, inspection: self, speller, shorthands: Shorthands::NONE, input: &[] };
        Some(asserter.assert(&quote!(result), ty, seen)?.to_string().len())
    }

    pub fn can_see(&self, ty: &Ty) -> bool {
        let opens = self.api.node_of(ty).is_some_and(|node| self.opened.contains(&node));
        let has_content = || match self.api.debug_info.definition(ty) {
            Some(definition) => {
                definition.0.len() > 1
                    || definition.fields().any(|field| self.has_stable_debug(&field.ty))
            }
            None => ty.parts().iter().any(|part| self.can_see(part)),
        };
        *ty != Ty::UNIT
            && (self.has_stable_debug(ty)
                || self.all_traits(ty).display
                || matches!(ty, Ty::Slice(_))
                || (opens && has_content()))
    }
}

/// What a test may assert.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum AssertionStyle {
    Public,
    /// Also the `Debug` text of private fields, which any refactoring changes.
    Snapshots,
}

pub struct Asserter<'a> {
    pub style: AssertionStyle,
    pub inspection: &'a TypeInspection<'a>,
    pub speller: &'a Speller<'a>,
    pub shorthands: &'a Shorthands,
    /// The bytes that the test passes in. A result that repeats one is written as they are.
    pub input: &'a [u8],
}

/// A value taken apart: its variant, if it is a struct or an enum, and its parts with their types.
type Opened<'s> = (Option<Variant>, Vec<(Ty, &'s ObservedValue)>);

impl Asserter<'_> {
    /// Statements that evaluate `expression` once and check it. `None` if there is nothing to
    /// check.
    pub fn assert(
        &self,
        expression: &TokenStream,
        ty: &Ty,
        seen: &ObservedValue,
    ) -> Option<TokenStream> {
        let (traits, receiver) = (
            self.inspection.all_traits(ty),
            parenthesized(referent(expression).as_ref().unwrap_or(expression)),
        );
        match &seen.plain {
            _ if *ty == Ty::UNIT || ty.referent().is_stand_in() => return None,
            Some(Value::Bool(true)) => return Some(quote!(assert!(#expression);)),
            Some(Value::Bool(false)) => return Some(quote!(assert!(!#receiver);)),
            Some(Value::Float(_, value)) if value.is_nan() => {
                return Some(quote!(assert!(#receiver.is_nan());));
            }
            Some(Value::Text(text)) => return Some(quote!(assert_eq!(#expression, #text);)),
            _ => {}
        }
        let opened = self.open(ty, seen);
        if matches!(opened, Some((None, ref parts)) if parts.is_empty())
            && !matches!(ty, Ty::Array(..))
        {
            // An empty list alone would not tell the compiler its type.
            return Some(quote!(assert!(#receiver.is_empty());));
        }
        // Several types compare with a `Cow`, so `Cow::Owned(…)` alone has no type.
        if let Some((Some(variant), parts)) = &opened
            && let ("std::borrow::Cow", Some("Owned"), [(held, seen)]) =
                (ty.path(), variant.name.as_deref(), &parts[..])
        {
            return match held.path() {
                Ty::STRING => self.assert(expression, held, seen),
                _ => self.assert(&quote!(#receiver.into_owned()), held, seen),
            };
        }
        if let Some(assertions) = self.assert_fields(expression, ty, seen) {
            return Some(assertions);
        }
        if let Some(expected) = self.value(ty, seen).filter(|_| traits.partial_eq && traits.debug) {
            // Without its `&mut`, `a[i]` would call `Index` and not `IndexMut`.
            let unborrowed = referent(expression)
                .zip(referent(&expected))
                .filter(|_| matches!(ty, Ty::Shared(_)));
            let (actual, expected) = unborrowed.unwrap_or((expression.clone(), expected));
            return Some(quote!(assert_eq!(#actual, #expected);));
        }
        if let Some((Some(variant), parts)) = opened.as_ref().filter(|_| ty.success().is_some()) {
            return Some(self.assert_inside(
                &receiver,
                ty,
                variant.name.as_deref()?,
                parts.first(),
            ));
        }
        let pattern = self.pattern(ty, seen);
        let by_pattern = pattern
            .clone()
            .filter(|_| self.is_refutable(ty))
            .map(|(pattern, _)| quote!(assert!(matches!(#expression, #pattern));));
        let is_private = pattern.is_none() && !ty.referent().is_standard();
        if pattern.is_some_and(|(_, whole)| whole) && by_pattern.is_some() {
            return by_pattern;
        }
        let by_parts = || self.assert_parts(expression, ty, opened.as_ref()?);
        let debug = seen.debug.as_ref().filter(|text| {
            (!is_private || self.style == AssertionStyle::Snapshots)
                && self.inspection.has_stable_debug(ty)
                && !holds_address(text)
                && !text.contains("StandIn(")
        });
        let shown = referent(expression).unwrap_or_else(|| expression.clone());
        let by_debug = debug.map(|text| quote!(assert_eq!(format!("{:?}", #shown), #text);));
        let by_display =
            seen.display.as_ref().map(|text| quote!(assert_eq!(#receiver.to_string(), #text);));
        // The standard library's `Debug` texts change between releases.
        let is_fit = debug.is_some_and(|text| is_private || text.len() <= SHORT_DEBUG)
            && !(ty.is_standard() && traits.display);
        if matches!(ty, Ty::Tuple(_)) {
            return by_parts().or(by_debug);
        }
        by_debug
            .clone()
            .filter(|_| is_fit)
            .or(by_display)
            .or(by_debug)
            .or(by_pattern)
            .or_else(by_parts)
    }

    /// Asserts a struct field by field, so that a new field does not break the test. The struct may
    /// be held by variants, as in `Ok(Event::Started(info))`.
    fn assert_fields(
        &self,
        expression: &TokenStream,
        ty: &Ty,
        seen: &ObservedValue,
    ) -> Option<TokenStream> {
        let (mut holders, mut inner, mut opened) = (Vec::new(), ty.clone(), self.open(ty, seen)?);
        while !opened.0.as_ref().is_some_and(Variant::is_named_struct) {
            let [(held, seen)] = &opened.1[..] else { return None };
            match opened.0.clone() {
                Some(variant) if self.is_refutable(&inner) => holders.push((inner, variant)),
                None if matches!(inner, Ty::Shared(_)) && inner.parts() == [held.clone()] => {}
                _ => return None,
            }
            (inner, opened) = (held.clone(), self.open(held, seen)?);
        }
        let is_comparable = |(ty, seen): &(Ty, &ObservedValue)| {
            let traits = self.inspection.all_traits(ty);
            traits.partial_eq && traits.debug && self.value(ty, seen).is_some()
        };
        if inner.is_standard() || !opened.1.iter().all(is_comparable) {
            return None;
        }
        let Some((_, innermost)) = holders.last() else {
            return self.assert_parts(expression, &inner, &opened);
        };
        // Taking the struct out would move it out of its place.
        if is_place(expression) {
            return None;
        }
        if let [(holder, variant)] = &holders[..]
            && ty == holder
            && holder.success().is_some()
        {
            let (held, name) = (self.open(ty, seen)?.1, variant.name.as_deref()?);
            return Some(self.assert_inside(&parenthesized(expression), ty, name, held.first()));
        }
        let hold = |held, (ty, variant): &(Ty, Variant)| self.speller.variant(ty, variant, &[held]);
        let pattern = holders.iter().rev().try_fold(quote!(result), hold)?;
        let message = format!("expected {}", innermost.name.as_deref()?);
        let fields = self.assert_parts(&quote!(result), &inner, &opened)?;
        Some(quote!(let #pattern = #expression else { panic!(#message) }; #fields))
    }

    fn is_refutable(&self, ty: &Ty) -> bool {
        self.inspection.api.debug_info.definition(ty).is_some_and(|it| it.0.len() > 1)
    }

    /// Asserts the variant of an `Option` or a `Result`, and what it holds.
    fn assert_inside(
        &self,
        receiver: &TokenStream,
        ty: &Ty,
        variant: &str,
        held: Option<&(Ty, &ObservedValue)>,
    ) -> TokenStream {
        let prints =
            |side: usize| ty.parts().get(side).is_none_or(|other| self.inspection.is_debug(other));
        let inner = match variant {
            "Err" if prints(0) => quote!(#receiver.unwrap_err()),
            "Err" => quote!(#receiver.err().unwrap()),
            _ if prints(1) => quote!(#receiver.unwrap()),
            _ => quote!(#receiver.ok().unwrap()),
        };
        let is_variant = ident(&format!("is_{}", variant.to_lowercase()));
        // What the standard library's errors say is not the crate's behaviour.
        let held =
            held.filter(|(ty, _)| !matches!(ty.path(), "std::io::Error" | "std::fmt::Error"));
        held.and_then(|(ty, seen)| self.assert(&inner, ty, seen))
            .unwrap_or(quote!(assert!(#receiver.#is_variant());))
    }

    /// Asserts a tuple or a struct field by field.
    fn assert_parts(
        &self,
        expression: &TokenStream,
        ty: &Ty,
        (variant, parts): &Opened<'_>,
    ) -> Option<TokenStream> {
        let is_struct = variant.as_ref().is_some_and(|variant| variant.name.is_none());
        let (binding, whole) = if is_place(expression) {
            (None, expression.clone())
        } else {
            (Some(quote!(let result = #expression;)), quote!(result))
        };
        let part = |(index, (ty, seen)): (usize, &(Ty, &ObservedValue))| {
            let name = variant.as_ref().and_then(|variant| variant.fields[index].name.as_deref());
            let member = member(name, index);
            // An assertion that declares its own `result` goes in a block.
            let assertion = self.assert(&quote!(#whole.#member), ty, seen)?;
            Some(if assertion.to_string().starts_with("let ") {
                quote!({ #assertion })
            } else {
                assertion
            })
        };
        let assertions: TokenStream = parts.iter().enumerate().filter_map(part).collect();
        let applies = (is_struct || matches!(ty, Ty::Tuple(_))) && !assertions.is_empty();
        applies.then(|| quote!(#binding #assertions))
    }

    fn open<'s>(&self, ty: &Ty, seen: &'s ObservedValue) -> Option<Opened<'s>> {
        let number = seen.variant? as usize;
        let with = |types: &mut dyn Iterator<Item = &Ty>| types.cloned().zip(&seen.parts).collect();
        Some(match (ty, ty.parts()) {
            (Ty::Tuple(parts), _) => (None, with(&mut parts.iter())),
            (Ty::Shared(_) | Ty::Mutable(_), [Ty::Slice(item)]) => {
                (None, with(&mut std::iter::repeat(&**item)))
            }
            (_, [item]) if matches!(ty.path(), "" | Ty::VEC | Ty::BOX) => {
                (None, with(&mut std::iter::repeat(item)))
            }
            _ => {
                let variant =
                    self.inspection.api.debug_info.definition(ty)?.0.into_iter().nth(number)?;
                let parts = with(&mut variant.fields.iter().map(|field| &field.ty));
                (Some(variant), parts)
            }
        })
    }

    /// An expression of type `ty` that is equal to what was seen.
    fn value(&self, ty: &Ty, seen: &ObservedValue) -> Option<TokenStream> {
        match (&seen.plain, ty.path()) {
            (Some(Value::Float(_, value)), _) if value.is_nan() => return None,
            (Some(Value::Integer(_, nanoseconds)), "std::time::Duration") => {
                return self.duration(*nanoseconds);
            }
            (Some(Value::Integer(_, nanoseconds)), "std::time::SystemTime") => {
                let (time, since) = (self.speller.ty(ty)?, self.duration(*nanoseconds)?);
                return Some(quote!(#time::UNIX_EPOCH + #since));
            }
            (Some(plain), _) if !ty.path().is_empty() => return owned(self.speller, plain, false),
            (Some(Value::Bytes(bytes)), _) => return literal(&Value::Bytes(bytes.clone()), true),
            (Some(plain), _) => return literal(plain, false),
            (None, _) => {}
        }
        if let Some(&constructor) = self.shorthands.newtypes.get(ty) {
            let (api, number) = (self.inspection.api, wrapped_number(ty, seen.debug.as_ref()?)?);
            let number = literal(&Value::Integer(Integer::I128, number), false)?;
            return api.operation(constructor).fill(api, self.speller, &[number]);
        }
        let (variant, parts) = self.open(ty, seen)?;
        let is_declared = variant.is_some() && ty.parts().is_empty();
        let part = |(ty, seen): &(Ty, &ObservedValue)| match is_declared {
            true => self.field(ty, seen),
            false => self.value(ty, seen),
        };
        let parts: Vec<_> = parts.iter().map(part).collect::<Option<_>>()?;
        Some(match (variant, ty, ty.parts()) {
            (Some(variant), ..) => self.speller.variant(ty, &variant, &parts)?,
            (_, Ty::Tuple(_), _) => tuple(&parts),
            (_, Ty::Array(..), _) => quote!([#(#parts),*]),
            (_, Ty::Shared(_), [Ty::Slice(_)]) => quote!(&[#(#parts),*][..]),
            (_, Ty::Mutable(_), [Ty::Slice(_)]) => quote!(&mut [#(#parts),*][..]),
            (_, Ty::Shared(_), _) => borrowed(parts.first()?, quote!(&)),
            (_, Ty::Mutable(_), _) => borrowed(parts.first()?, quote!(&mut)),
            _ if ty.path() == Ty::VEC => quote!(vec![#(#parts),*]),
            _ => {
                let name = self.speller.item(Ty::BOX)?;
                quote!(#name::new(#(#parts)*))
            }
        })
    }

    /// As [`Self::value`], where the type is declared and the value need not spell it out.
    fn field(&self, ty: &Ty, seen: &ObservedValue) -> Option<TokenStream> {
        match (&seen.plain, ty.parts()) {
            (Some(bytes @ Value::Bytes(_)), _) if ty.path().is_empty() => literal(bytes, false),
            (Some(Value::Bytes(bytes)), _) if bytes.is_empty() => Some(quote!(vec![])),
            (&Some(Value::Integer(Integer::U8, it)), _) if self.input.contains(&(it as u8)) => {
                byte(it as u8, false)
            }
            (None, [item]) if ty.path() == Ty::VEC && item.path() == Ty::VEC => {
                let items = self.open(ty, seen)?.1.into_iter();
                let items: Vec<_> =
                    items.map(|(ty, seen)| self.field(&ty, seen)).collect::<Option<_>>()?;
                Some(quote!(vec![#(#items),*]))
            }
            _ => self.value(ty, seen),
        }
    }

    fn duration(&self, nanoseconds: i128) -> Option<TokenStream> {
        let name = self.speller.item("std::time::Duration")?;
        let number = |value| literal(&Value::Integer(Integer::U64, value), false);
        let (seconds, rest) = (number(nanoseconds / 1_000_000_000)?, nanoseconds % 1_000_000_000);
        Some(if rest == 0 {
            quote!(#name::from_secs(#seconds))
        } else {
            let rest = number(rest)?;
            quote!(#name::new(#seconds, #rest))
        })
    }

    /// A pattern that matches what was seen, and whether it leaves nothing out.
    fn pattern(&self, ty: &Ty, seen: &ObservedValue) -> Option<(TokenStream, bool)> {
        match &seen.plain {
            Some(plain @ (Value::Bool(_) | Value::Char(_) | Value::Integer(..)))
                if !ty.path().contains("::") =>
            {
                return Some((literal(plain, false)?, true));
            }
            Some(plain @ Value::Float(_, value)) if !value.is_nan() => {
                return Some((literal(plain, false)?, true));
            }
            Some(plain @ Value::Text(_)) if ty.path().is_empty() => {
                return Some((literal(plain, false)?, true));
            }
            _ => {}
        }
        let (variant, parts) = self.open(ty, seen)?;
        let part = |(ty, seen): &(Ty, &ObservedValue)| {
            self.pattern(ty, seen).unwrap_or((quote!(_), false))
        };
        let (parts, whole): (Vec<_>, Vec<_>) = parts.iter().map(part).unzip();
        let pattern = match (variant, ty) {
            (Some(variant), _) => self.speller.variant(ty, &variant, &parts)?,
            (_, Ty::Tuple(_)) => tuple(&parts),
            _ => return None,
        };
        Some((pattern, !whole.contains(&false)))
    }
}

/// As [`literal`], but a `String` or a `Vec<u8>`.
pub fn owned(speller: &Speller<'_>, value: &Value, typed: bool) -> Option<TokenStream> {
    let (string, vec) = (speller.item(Ty::STRING)?, speller.item(Ty::VEC)?);
    Some(match value {
        _ if let Some(repeated) = with_repetitions(value) => repeated,
        Value::Text(text) if text.is_empty() => quote!(#string::new()),
        Value::Text(text) => quote!(#string::from(#text)),
        Value::Bytes(bytes) if bytes.is_empty() => quote!(#vec::<u8>::new()),
        Value::Bytes(bytes) if is_text(bytes) => {
            let text = literal(value, false)?;
            quote!(#text.to_vec())
        }
        Value::Bytes(bytes) => {
            let items = byte_list(bytes, typed)?;
            quote!(vec![#items])
        }
        _ => literal(value, typed)?,
    })
}

fn is_place(expression: &TokenStream) -> bool {
    matches!(syn::parse2(expression.clone()), Ok(syn::Expr::Path(_) | syn::Expr::Field(_)))
}

fn borrowed(value: &TokenStream, sign: TokenStream) -> TokenStream {
    let is_sum = syn::parse2::<syn::ExprBinary>(value.clone()).is_ok();
    if is_sum { quote!(#sign (#value)) } else { quote!(#sign #value) }
}

/// An address differs from one build to the next, even where it does not between runs.
fn holds_address(text: &str) -> bool {
    text.split("0x")
        .skip(1)
        .any(|rest| rest.chars().take_while(char::is_ascii_hexdigit).count() >= 8)
}
