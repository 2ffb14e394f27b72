//! Writes plain values as a person would.

use crate::harness::legibility::{LONG_RUN, is_text};
use crate::types::ident;
use mcdc_harness::{Float, Integer, Value};
use proc_macro2::{Literal, TokenStream};
use quote::{ToTokens, quote};

const MAX_LONG_RUNS: usize = 2;

/// Text and bytes come out borrowed. With `typed`, the expression settles its own type.
pub fn literal(value: &Value, typed: bool) -> Option<TokenStream> {
    Some(match value {
        Value::Bool(value) => quote!(#value),
        Value::Char(value) if !value.is_ascii() && !value.is_alphabetic() => {
            format!("'{}'", value.escape_unicode()).parse().ok()?
        }
        Value::Char(value) => quote!(#value),
        Value::Text(text) => quote!(#text),
        Value::Integer(kind, value) => integer(*kind, *value, typed)?,
        Value::Float(kind, value) => float(*kind, *value, typed)?,
        Value::Bytes(bytes)
            if bytes.len() >= LONG_RUN / 2 && bytes.iter().all(|it| *it == bytes[0]) =>
        {
            let run = byte_run(bytes)?;
            if typed { quote!(&[#run][..]) } else { quote!(&[#run]) }
        }
        Value::Bytes(bytes) if is_text(bytes) => {
            let escaped = bytes.escape_ascii().to_string().replace("\\'", "'");
            let text: TokenStream = format!("b\"{escaped}\"").parse().ok()?;
            if typed { quote!(&#text[..]) } else { quote!(#text) }
        }
        Value::Bytes(bytes) if typed && bytes.is_empty() => quote!(&b""[..]),
        Value::Bytes(bytes) => {
            let items = byte_list(bytes, typed)?;
            if typed { quote!(&[#items][..]) } else { quote!(&[#items]) }
        }
        Value::Call(_) => return None,
    })
}

/// A `String` or a `Vec<u8>` that is put together from repetitions, if `value` has a long run.
pub fn with_repetitions(value: &Value) -> Option<TokenStream> {
    let pieces: Vec<TokenStream> = match value {
        Value::Bytes(bytes) => match &split_at_long_runs(bytes)?[..] {
            [(only, _)] => return byte_run(only).map(|run| quote!(vec![#run])),
            all => {
                let piece = |(at, (piece, _)): (usize, &(Vec<u8>, bool))| {
                    literal(&Value::Bytes(piece.clone()), at == 0)
                };
                all.iter().enumerate().map(piece).collect::<Option<_>>()?
            }
        },
        Value::Text(text) => {
            let all = split_at_long_runs(&Vec::from_iter(text.chars()))?;
            let piece = |(piece, is_run): &(Vec<char>, bool)| {
                let (first, count) = (piece[0].to_string(), Literal::usize_unsuffixed(piece.len()));
                let whole = String::from_iter(piece);
                match (is_run, all.len()) {
                    (true, 1) => quote!(#first.repeat(#count)),
                    (true, _) => quote!(#first.repeat(#count).as_str()),
                    (false, _) => quote!(#whole),
                }
            };
            all.iter().map(piece).collect()
        }
        _ => return None,
    };
    Some(if let [only] = &pieces[..] { only.clone() } else { quote!([#(#pieces),*].concat()) })
}

/// The pieces of `items`, each with whether it is a long run. `None` if it has none, or too many.
fn split_at_long_runs<T: Copy + PartialEq>(items: &[T]) -> Option<Vec<(Vec<T>, bool)>> {
    let mut pieces: Vec<(Vec<T>, bool)> = Vec::new();
    for run in items.chunk_by(T::eq) {
        match pieces.last_mut() {
            Some((last, false)) if run.len() < LONG_RUN => last.extend(run),
            _ => pieces.push((run.to_vec(), run.len() >= LONG_RUN)),
        }
    }
    let runs = pieces.iter().filter(|(_, is_run)| *is_run).count();
    (1..=MAX_LONG_RUNS).contains(&runs).then_some(pieces)
}

/// What stands between the brackets of `[b'a'; 40]`.
fn byte_run(run: &[u8]) -> Option<TokenStream> {
    let (&byte, count) = (run.first()?, Literal::usize_unsuffixed(run.len()));
    let item = self::byte(byte, true)?;
    Some(quote!(#item; #count))
}

/// A `u8` that is a piece of data, and not a number.
pub fn byte(value: u8, typed: bool) -> Option<TokenStream> {
    match value.is_ascii_graphic() {
        true => Some(Literal::byte_character(value).into_token_stream()),
        false => byte_list(&[value], typed),
    }
}

/// A tuple, or its pattern. Only one of a single part has a comma at its end.
pub fn tuple(parts: &[TokenStream]) -> TokenStream {
    if let [only] = parts { quote!((#only,)) } else { quote!((#(#parts),*)) }
}

pub fn byte_list(bytes: &[u8], typed: bool) -> Option<TokenStream> {
    let byte = |(at, byte): (usize, &u8)| {
        format!("0x{byte:02X}{}", if typed && at == 0 { "_u8" } else { "" })
    };
    bytes.iter().enumerate().map(byte).collect::<Vec<_>>().join(",").parse().ok()
}

fn integer(kind: Integer, value: i128, typed: bool) -> Option<TokenStream> {
    let ty = ident(kind.name());
    let is_wide = value.unsigned_abs() > 255 && kind != Integer::U128;
    if is_wide && value == kind.max() {
        return Some(quote!(#ty::MAX));
    } else if is_wide && value == kind.min() {
        return Some(quote!(#ty::MIN));
    }
    let mut digits = value.unsigned_abs().to_string();
    if digits.len() > 4 {
        (1..digits.len()).rev().skip(2).step_by(3).for_each(|at| digits.insert(at, '_'));
    }
    let suffix = if typed && kind != Integer::I32 { format!("_{ty}") } else { String::new() };
    format!("{}{digits}{suffix}", if value < 0 { "-" } else { "" }).parse().ok()
}

fn float(kind: Float, value: f64, typed: bool) -> Option<TokenStream> {
    let (ty, digits, largest) = match kind {
        Float::F32 => ("f32", format!("{:?}", value as f32), f32::MAX.into()),
        Float::F64 => ("f64", format!("{value:?}"), f64::MAX),
    };
    let text = match value {
        f64::INFINITY => format!("{ty}::INFINITY"),
        f64::NEG_INFINITY => format!("{ty}::NEG_INFINITY"),
        _ if value.is_nan() => format!("{ty}::NAN"),
        _ if value.abs() == largest => format!("{ty}::{}", if value < 0.0 { "MIN" } else { "MAX" }),
        _ if typed => format!("{digits}_{ty}"),
        _ => digits,
    };
    text.parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_read_as_a_person_writes_them() {
        for (value, typed, text) in [
            (Value::Integer(Integer::U32, 1_000_001), false, "1_000_001"),
            (Value::Integer(Integer::I16, -1582), true, "-1582_i16"),
            (Value::Integer(Integer::U64, u64::MAX.into()), true, "u64::MAX"),
            (Value::Integer(Integer::U8, 255), false, "255"),
            (Value::Float(Float::F32, 0.1_f32.into()), false, "0.1"),
            (Value::Float(Float::F64, f64::NAN), false, "f64::NAN"),
            (Value::Text("\"\n".into()), false, r#""\"\n""#),
            (Value::Bytes(vec![0xA5, 0]), false, "&[0xA5,0x00]"),
            (Value::Bytes(b"\x1b[0m".into()), false, r#"b"\x1b[0m""#),
            (Value::Bytes(br"it\'s".into()), false, r#"b"it\\'s""#),
            (Value::Bytes(vec![0; 30]), false, "&[0x00_u8;30]"),
        ] {
            assert_eq!(literal(&value, typed).unwrap().to_string().replace(' ', ""), text);
        }
    }

    #[test]
    fn a_long_run_shows_its_length() {
        let written = |value| with_repetitions(&value).map(|it| it.to_string().replace(' ', ""));
        let bytes = |start: &[u8], count| Value::Bytes([start, &vec![b':'; count]].concat());
        assert_eq!(written(bytes(b"P", 33)).unwrap(), r#"[&b"P"[..],&[b':';33]].concat()"#);
        assert_eq!(written(bytes(b"", 33)).unwrap(), "vec![b':';33]");
        assert_eq!(written(bytes(b"P", 5)), None);
        assert_eq!(written(Value::Text("a".repeat(65))).unwrap(), r#""a".repeat(65)"#);
    }
}
