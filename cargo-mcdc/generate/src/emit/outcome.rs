//! Describes a call's result in a few words, for the name of its test.

use super::test_names;
use crate::api::{Api, Operation};
use crate::types::Ty;
use mcdc_harness::Value;
use mcdc_harness::protocol::ObservedValue;

/// A longer text or number says nothing in a name.
const MAX_LENGTH: usize = 12;
pub const GIVES_NOTHING: &str = "gives nothing";

/// A phrase such as `fails with overflow` or `returns 29`. Empty if the result has no short
/// description.
pub fn outcome(api: &Api, ty: &Ty, seen: &ObservedValue) -> String {
    let (name, held) = variant(api, ty, seen).unzip();
    let inner = || held.clone().flatten().and_then(|(ty, seen)| value(api, &ty, seen));
    match (ty.success().and(name.as_deref()), inner()) {
        (Some("Err"), _)
            if held.clone().flatten().is_some_and(|(ty, _)| ty.path() == Ty::STRING) =>
        {
            "fails".into()
        }
        (Some("Err"), Some(error)) => format!("fails with {error}"),
        (Some("Err"), None) => "fails".into(),
        (Some("Ok" | "Some"), Some(value)) => format!("returns {value}"),
        (Some("Ok"), None) => "succeeds".into(),
        _ => {
            // A variant that only wraps one of another enum says less than that one does.
            let wraps_own_enum = matches!(&seen.parts[..], [only] if only.variant.is_some())
                && held.clone().flatten().is_some_and(|(ty, _)| !ty.is_standard());
            let value = inner().filter(|_| wraps_own_enum).or_else(|| value(api, ty, seen));
            value.map(|value| format!("returns {value}")).unwrap_or_default()
        }
    }
}

/// Whether `operation` feeds input to its receiver and returns a length, as `Write::write` does.
pub fn is_count_of_input(api: &Api, operation: &Operation) -> bool {
    let (output, mut inputs) =
        (api.ty(operation.output), operation.inputs.iter().map(|&it| api.ty(it)));
    *output.success().unwrap_or(output) == Ty::plain("usize")
        && matches!(inputs.next(), Some(Ty::Mutable(_)))
        && inputs.any(|it| matches!(it.referent(), Ty::Slice(_)))
}

/// A phrase such as `calls set true` for an entry of a stand-in's log.
pub fn command(logged: &str) -> Option<String> {
    let (name, arguments) = logged.strip_suffix(')')?.split_once('(')?;
    let is_short =
        arguments.len() <= MAX_LENGTH && arguments.chars().all(|it| it.is_ascii_alphanumeric());
    Some(format!("calls {name} {}", if is_short { arguments } else { "" }))
}

/// For a fake that only keeps a list of what it is told, a phrase such as `gives print`.
pub fn recorded(api: &Api, ty: &Ty, seen: &ObservedValue) -> Option<String> {
    let definition = api.krate.names.fake(ty).and(api.debug_info.definition(ty))?;
    let ([field], [list]) = (&Vec::from_iter(definition.fields())[..], &seen.parts[..]) else {
        return None;
    };
    let item = field.ty.parts().first().filter(|_| field.ty.path() == Ty::VEC)?;
    match &list.parts[..] {
        [] => list.variant.map(|_| GIVES_NOTHING.into()),
        [only] => Some(format!("gives {}", value(api, item, only)?)),
        _ => None,
    }
}

fn value(api: &Api, ty: &Ty, seen: &ObservedValue) -> Option<String> {
    let is_word = |text: &str| text.chars().all(|it| it.is_ascii_alphanumeric());
    let words = match &seen.plain {
        Some(Value::Bool(value)) => value.to_string(),
        Some(Value::Integer(_, value)) if !ty.path().contains("::") => {
            value.to_string().replace('-', "minus ")
        }
        Some(Value::Float(_, value)) if value.fract() == 0.0 => {
            value.to_string().replace('-', "minus ")
        }
        Some(Value::Char(value)) => test_names::text(&value.to_string()),
        Some(Value::Text(text)) if is_word(text) => test_names::text(text),
        Some(Value::Bytes(bytes)) if bytes.is_empty() => "empty".into(),
        Some(_) => return None,
        None => return Some(variant(api, ty, seen)?.0),
    };
    (words.len() <= MAX_LENGTH).then_some(words)
}

/// The name of the observed variant, and its first field.
fn variant<'s>(
    api: &Api,
    ty: &Ty,
    seen: &'s ObservedValue,
) -> Option<(String, Option<(Ty, &'s ObservedValue)>)> {
    let variant = api.debug_info.definition(ty)?.0.into_iter().nth(seen.variant? as usize)?;
    let field = variant.fields.first().map(|it| it.ty.clone());
    Some((variant.name?, field.zip(seen.parts.first())))
}
