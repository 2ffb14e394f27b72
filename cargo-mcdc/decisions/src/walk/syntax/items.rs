//! Walks items: it names each one, counts the functions, and leaves some to `#[mcdc]`.

use super::attributes::Attributed;
use super::{attributes, bodies, macro_calls, macro_definitions, modules};
use crate::entry::Content;
use crate::walk::points;
use crate::walk::queries::item_names;
use crate::walk::queries::item_names::impl_name_in_ids;
use crate::walk::record::{entries, exclusions, variables};
use crate::walk::state::{Context, EvaluationTime, LocalVariable, Walker};
use crate::{Presence, spans};
use mcdc_run::site::Function;
use mcdc_source::cfg::Reach;
use mcdc_source::tokens::last_segment;
use std::mem;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, Block, ImplItem, Item, Signature, TraitItem, visit};

/// Where an item ends, found without printing the large kinds.
fn end_of(item: &Item) -> usize {
    spans::end(match item {
        Item::Fn(function) => function.block.brace_token.span.close(),
        Item::Mod(syn::ItemMod { content: Some((brace_token, _)), .. })
        | Item::Impl(syn::ItemImpl { brace_token, .. })
        | Item::Trait(syn::ItemTrait { brace_token, .. }) => brace_token.span.close(),
        other => other.span(),
    })
}

/// Walks an item of any kind. Outside a function's body, an expression in it is a constant.
fn any_item(walker: &mut Walker, item: &Attributed, walk: impl FnOnce(&mut Walker)) {
    let outer_variables = mem::take(&mut walker.variables);
    attributes::with_attributes(walker, item, |walker| {
        let is_mark =
            |one: &&Attribute| attributes::has_attribute(walker, std::slice::from_ref(one), "mcdc");
        let may_be_marked = walker.options.has_attribute && !walker.is_indexing;
        let mark = item.attributes.iter().filter(|_| may_be_marked).find(is_mark);
        // The compiler expands no attribute in code that the unit tests lack.
        let is_left_to_attribute =
            mark.is_some() && walker.context.build.reach != Reach::NotInTests;
        if let Some(mark) = mark.filter(|_| is_left_to_attribute) {
            walker.exempt(spans::start(item.attributes[0].pound_token.span)..(item.end)());
            exclusions::leave_to_attribute(
                walker,
                mark.span().byte_range(),
                walker.context.build.presence == Presence::Certain,
            );
        }
        let change = |context: &mut Context| {
            context.enter_body(false);
            context.body.evaluation = match context.body.is_macro_input {
                true => EvaluationTime::Unconfirmed,
                false => EvaluationTime::CompileTime,
            };
            context.item.is_marked |= mark.is_some();
            // The attribute will hand the item back. Until then it only takes its ranks.
            if is_left_to_attribute {
                context.build.reach = Reach::Removed;
            }
        };
        walker.within(change, walk);
    });
    walker.variables = outer_variables;
}

/// Walks an item of an `impl` or a trait.
fn member(
    walker: &mut Walker,
    attributes: &[Attribute],
    name: Option<&syn::Ident>,
    whole: &impl Spanned,
    walk: impl FnOnce(&mut Walker),
) {
    let end = || spans::end(whole.span());
    let name = |_: &Walker| name.map(item_names::name_of);
    any_item(walker, &Attributed { attributes, end: &end, name: &name }, walk);
}

pub fn walk(walker: &mut Walker, item: &Item) {
    macro_rules! attributes {
        ($($variant:ident)*) => {
            match item {
                $(Item::$variant(inner) => &inner.attrs[..],)*
                _ => &[],
            }
        };
    }
    let attributes = attributes!(
        Const Enum ExternCrate Fn ForeignMod Impl Macro Mod Static Struct Trait Type Union Use
    );
    let (end, name) = (|| end_of(item), |walker: &Walker| item_name(walker, item));
    any_item(walker, &Attributed { attributes, end: &end, name: &name }, |walker| {
        bare_item(walker, item)
    });
}

fn bare_item(walker: &mut Walker, item: &Item) {
    match item {
        Item::Fn(function) => walk_function(walker, &function.sig, &function.block),
        Item::Mod(module) => modules::module(walker, module),
        Item::Macro(definition) if definition.ident.is_some() => {
            macro_definitions::walk(walker, definition)
        }
        Item::Macro(call) => item_macro(walker, &call.mac),
        Item::Impl(block) => impl_block(walker, block),
        Item::Trait(syn::ItemTrait { ident, .. })
        | Item::Const(syn::ItemConst { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. }) => {
            walker.context.enter(&item_names::name_of(ident));
            walker.context.item.self_type = None;
            visit::visit_item(walker, item);
        }
        Item::Verbatim(_) => {
            walker.context.body.evaluation = EvaluationTime::RunTime;
            visit::visit_item(walker, item);
        }
        _ => visit::visit_item(walker, item),
    }
}

fn item_name(walker: &Walker, item: &Item) -> Option<String> {
    Some(match item {
        Item::Const(syn::ItemConst { ident, .. })
        | Item::Enum(syn::ItemEnum { ident, .. })
        | Item::Fn(syn::ItemFn { sig: Signature { ident, .. }, .. })
        | Item::Mod(syn::ItemMod { ident, .. })
        | Item::Static(syn::ItemStatic { ident, .. })
        | Item::Struct(syn::ItemStruct { ident, .. })
        | Item::Trait(syn::ItemTrait { ident, .. })
        | Item::Type(syn::ItemType { ident, .. }) => item_names::name_of(ident),
        Item::Macro(definition) => item_names::name_of(definition.ident.as_ref()?) + "!",
        Item::Impl(block) => item_names::impl_name(walker, block),
        _ => return None,
    })
}

pub fn impl_item(walker: &mut Walker, item: &ImplItem) {
    match item {
        ImplItem::Fn(syn::ImplItemFn { attrs, sig, block, .. }) => {
            member(walker, attrs, Some(&sig.ident), item, |walker| {
                walk_function(walker, sig, block)
            })
        }
        ImplItem::Macro(call) => {
            member(walker, &call.attrs, None, item, |walker| item_macro(walker, &call.mac))
        }
        ImplItem::Const(syn::ImplItemConst { attrs, ident, .. })
        | ImplItem::Type(syn::ImplItemType { attrs, ident, .. }) => {
            member(walker, attrs, Some(ident), item, |walker| visit::visit_impl_item(walker, item));
        }
        _ => walker.within(
            |context| context.body.evaluation = EvaluationTime::RunTime,
            |walker| visit::visit_impl_item(walker, item),
        ),
    }
}

pub fn trait_item(walker: &mut Walker, item: &TraitItem) {
    match item {
        TraitItem::Fn(syn::TraitItemFn { attrs, sig, default: Some(body), .. }) => {
            member(walker, attrs, Some(&sig.ident), item, |walker| {
                walk_function(walker, sig, body)
            });
        }
        TraitItem::Macro(call) => {
            member(walker, &call.attrs, None, item, |walker| item_macro(walker, &call.mac))
        }
        TraitItem::Const(syn::TraitItemConst { attrs, ident, .. })
        | TraitItem::Fn(syn::TraitItemFn { attrs, sig: Signature { ident, .. }, .. }) => {
            member(walker, attrs, Some(ident), item, |walker| {
                visit::visit_trait_item(walker, item)
            });
        }
        _ => walker.within(
            |context| context.body.evaluation = EvaluationTime::RunTime,
            |walker| visit::visit_trait_item(walker, item),
        ),
    }
}

/// The arguments of a macro that makes items may well end up in a function.
fn item_macro(walker: &mut Walker, call: &syn::Macro) {
    walker.within(
        |context| context.body.evaluation = EvaluationTime::RunTime,
        |walker| macro_calls::walk(walker, call),
    );
}

fn impl_block(walker: &mut Walker, block: &syn::ItemImpl) {
    if walker.is_indexing {
        item_names::index_impl(walker, block);
    }
    walker.context.enter_shown_as(&impl_name_in_ids(block), &item_names::impl_name(walker, block));
    let mut own = &*block.self_ty;
    while let syn::Type::Reference(borrow) = own {
        own = &borrow.elem;
    }
    walker.context.item.self_type = match own {
        syn::Type::Path(own) => Some(last_segment(&own.path).into()),
        _ => None,
    };
    visit::visit_item_impl(walker, block);
}

fn walk_function(walker: &mut Walker, signature: &Signature, body: &Block) {
    walker.context.enter(&item_names::name_of(&signature.ident));
    walker.visit_generics(&signature.generics);
    walker.visit_return_type(&signature.output);
    for input in &signature.inputs {
        match input {
            syn::FnArg::Typed(typed) => variables::bind_parameter(
                walker,
                &typed.pat,
                Some(&typed.ty),
                Some(&signature.generics),
            ),
            syn::FnArg::Receiver(_) => {
                walker.variables.push(LocalVariable { name: "self".into(), ..Default::default() });
            }
        }
    }
    walker.context.enter_body(signature.constness.is_some());
    walker.note_code();

    let range = spans::start(signature.fn_token.span)..spans::end(body.brace_token.span.close());
    walker.context.item.start = walker.context.source.written_range(&range).0.start;
    if signature.asyncness.is_some() {
        walker.enter_future(range.end);
    }
    let id = entries::assign_id(walker, "fn", &signature.fn_token.span.byte_range());
    let function = Function {
        name: walker.context.item.name.to_string(),
        extent: walker.context.source.extent(&range),
        expansion: None,
    };
    // Its statements must each be reached, and no probe can say that they were.
    if let Some((cause, reason)) = walker.obstacle().filter(|_| walker.options.strict) {
        entries::list_range(
            walker,
            range.start..spans::end(signature.ident.span()),
            cause,
            &reason,
        );
    }
    if let Some(start) = walker.wants_points().then(|| bodies::block_start(walker, body)).flatten()
    {
        points::bodies::body(walker, signature, body, start);
    }
    let is_counted = walker.is_counting() && walker.obstacle().is_none();
    match is_counted
        .then(|| entries::point_statement(walker, id, range.start, Content::Function(function)))
        .flatten()
    {
        Some(entry) => bodies::block_starting_with(walker, body, entry, id),
        None => walker.visit_block(body),
    }
}
