//! The mutants that make a function return a simple value of its type at once.
//!
//! The type is read as it likely is. rustc then refuses each value that does not fit.

use super::switch::{self, Replacement};
use super::unnoticed;
use crate::assumption::Assumed;
use crate::walk::record::assumptions;
use crate::walk::state::Walker;
use mcdc_run::MutantKind::Body;
use mcdc_source::Extent;
use mcdc_source::items::{Certainty, Items, Type};
use mcdc_source::tokens::{METAVARIABLE, identifiers};
use quote::ToTokens;
use syn::spanned::Spanned;
use syn::{Block, GenericArgument, PathArguments, ReturnType, Signature};

const DEFAULT: &str = "Default::default()";
const OK: &str = "Ok(Default::default())";
/// The values to try for a type of which nothing is known, each with the runtime's change for it.
/// The second is `true`, 1 or 1.0.
const GENERIC: [(&str, &str); 3] =
    [(DEFAULT, "ByDefault"), ("true.into()", "FromTrue"), (OK, "OkByDefault")];

/// Inserts the switch of a function at `start`, where its first statement may stand.
pub fn body(walker: &mut Walker, signature: &Signature, block: &Block, start: usize) {
    let range = block.brace_token.span.join().byte_range();
    let Some(id) = switch::point_id(walker, Body, &(range.start..range.start + 1)) else { return };
    let assumption = walker.context.assumption_id(Assumed::Skippable, &range);
    if unnoticed::is_all_of(walker, block) || walker.feedback.refuted.contains(&assumption) {
        return;
    }
    let replacements = replacements(walker, signature, block);
    let Some(switch) = switch::record(walker, (id, Body), range.clone(), replacements) else {
        return;
    };
    walker.edits.insert(start, switch.opening(), id);
    switch.insert_arms(walker, start, ["return ", ""]);
    walker.edits.insert(start, format!("_=>{{}}{};", switch.closing()), id);
    // If it would have to drop an argument, rustc points at the closing brace.
    if signature.constness.is_some() && switch::can_ask(walker) {
        assumptions::assume(walker, assumption, Assumed::Skippable, &range, assumption);
        let closing = block.brace_token.span.close().byte_range();
        walker.edits.replace(closing, " }", Some(assumption));
    }
}

fn replacements(walker: &Walker, signature: &Signature, block: &Block) -> Vec<Replacement> {
    let (returned, is_opaque) = match &signature.output {
        ReturnType::Default => (Type::Tuple(Vec::new()), false),
        ReturnType::Type(_, written) => (
            likely_type(walker, written),
            identifiers(written.to_token_stream()).iter().any(|it| it == "impl"),
        ),
    };
    let is_sure = match &returned {
        Type::Tuple(parts) => parts.is_empty(),
        Type::Standard(name, _) => primitive_values(name).is_some(),
        _ => false,
    };
    let mut all = match &returned {
        Type::Unknown => GENERIC.map(|it| it.0.into()).into(),
        Type::Never => Vec::new(),
        _ if is_sure || switch::can_ask(walker) => values(&returned),
        Type::Standard(name, _) if name == "Result" => vec![OK.into()],
        _ => vec![DEFAULT.into()],
    };
    let bare = |code: &str| code.replace(char::is_whitespace, "");
    let written =
        bare(&String::from_iter(block.stmts.iter().map(|it| it.to_token_stream().to_string())));
    // Such a function is the default, or is what that calls.
    let is_default =
        signature.inputs.is_empty() && ["default", "new"].iter().any(|it| signature.ident == it);
    all.retain(|value| {
        bare(value) != written
            && !(is_default && value == DEFAULT)
            && (!is_opaque || value == "None")
    });
    let replacement = |value: String| Replacement {
        text: if value == "()" { "{}".into() } else { format!("{{ {value} }}") },
        generic: GENERIC.iter().find(|it| it.0 == value).map(|it| (it.1.into(), "()".into())),
        code: Ok(value),
        is_sure,
    };
    all.into_iter().map(replacement).collect()
}

fn likely_type(walker: &Walker, written: &syn::Type) -> Type {
    let (items, place) = (&walker.items, Extent::of(written.span()));
    let scope = items.scope_at(walker.context.home(), place).unwrap_or(Items::ROOT);
    let syn::Type::Path(syn::TypePath { qself: None, path, .. }) = written else {
        return items.declared_type(scope, written, Certainty::Likely);
    };
    match (path.segments.last(), &walker.context.item.self_type) {
        (_, Some(own)) if path.is_ident("Self") => {
            items.type_named(scope, &[own.to_string()], Certainty::Likely)
        }
        (Some(last), _) if last.ident.to_string().starts_with(METAVARIABLE) => Type::Unknown,
        // Many crates have an alias of this name, whose first argument is the value.
        (Some(last), _) if last.ident == "Result" => {
            let value = match &last.arguments {
                PathArguments::AngleBracketed(list) => list.args.iter().find_map(|it| match it {
                    GenericArgument::Type(value) => Some(likely_type(walker, value)),
                    _ => None,
                }),
                _ => None,
            };
            Type::Standard("Result".into(), Vec::from_iter(value))
        }
        _ => items.declared_type(scope, written, Certainty::Likely),
    }
}

fn primitive_values(name: &str) -> Option<[&'static str; 2]> {
    let is_integer = |width: &str| ["8", "16", "32", "64", "128", "size"].contains(&width);
    match name {
        "bool" => Some(["false", "true"]),
        "char" => Some([r"'\0'", "'x'"]),
        "f32" | "f64" => Some(["0.0", "1.0"]),
        _ => name.strip_prefix(['i', 'u']).is_some_and(is_integer).then_some(["0", "1"]),
    }
}

/// The emptiest value comes first, and the fullest last.
fn values(of: &Type) -> Vec<String> {
    let each = |inner: &Type, wrap: &dyn Fn(&str) -> String| {
        Vec::from_iter(values(inner).iter().map(|it| wrap(it)))
    };
    let converted =
        |value: &str| if value == DEFAULT { DEFAULT.into() } else { format!("{value}.into()") };
    let empty_and_not = |empty: &str, item: &Type, wrap: &dyn Fn(&str) -> String| {
        Vec::from_iter([empty.to_owned()].into_iter().chain(each(item, wrap).pop()))
    };
    let collection = |item: &Type| empty_and_not(DEFAULT, item, &|it| format!("[{it}].into()"));
    match of {
        Type::Never => Vec::new(),
        Type::Standard(name, _) if let Some(both) = primitive_values(name) => {
            both.map(String::from).into()
        }
        Type::Standard(name, arguments) => match (name.as_str(), &arguments[..]) {
            ("str", _) => vec![r#""""#.into(), r#""x""#.into()],
            ("String" | "PathBuf" | "OsString", _) => vec![DEFAULT.into(), r#""x".into()"#.into()],
            ("Option", [inner]) => {
                [vec!["None".into()], each(inner, &|it| format!("Some({it})"))].concat()
            }
            ("Result", [inner, ..]) => each(inner, &|it| format!("Ok({it})")),
            ("Result", []) => vec!["Ok(())".into()],
            ("Box" | "Rc" | "Arc" | "Cow", [inner]) => each(inner, &converted),
            ("Vec" | "VecDeque" | "BTreeSet" | "HashSet", [item]) => collection(item),
            ("BTreeMap" | "HashMap", [_, _]) => collection(&Type::Tuple(arguments.clone())),
            ("Ordering", _) => vec!["core::cmp::Ordering::Equal".into()],
            _ => vec![DEFAULT.into()],
        },
        Type::Tuple(parts) => {
            let comma = if parts.len() == 1 { "," } else { "" };
            let tuple = |pick: fn(&[String]) -> Option<&String>| {
                let picked = parts.iter().map(|it| pick(&values(it)).cloned());
                Some(format!("({}{comma})", picked.collect::<Option<Vec<_>>>()?.join(", ")))
            };
            let mut both =
                Vec::from_iter(tuple(<[_]>::first).into_iter().chain(tuple(<[_]>::last)));
            both.dedup();
            both
        }
        Type::Array(item, Some(length)) => each(item, &|it| format!("[{it}; {length}]")),
        Type::Slice(item) => empty_and_not("[]", item, &|it| format!("[{it}]")),
        Type::Shared(inner) if matches!(&**inner, Type::Standard(name, _) if name == "str") => {
            values(inner)
        }
        Type::Shared(inner) if matches!(**inner, Type::Slice(_)) => {
            each(inner, &|it| format!("&{it}"))
        }
        // An associated type may be a `str` or a slice, whose reference has a default.
        Type::Shared(inner) if **inner == Type::Unknown => {
            vec![DEFAULT.into(), format!("Box::leak(Box::new({DEFAULT}))")]
        }
        Type::Shared(inner) | Type::Exclusive(inner) => {
            each(inner, &|it| format!("Box::leak(Box::new({it}))"))
        }
        Type::Unknown | Type::Declared(_) | Type::Array(_, None) => vec![DEFAULT.into()],
    }
}
