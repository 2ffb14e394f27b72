//! Changes an input so that a comparison which it made may come out the other way.
//!
//! An operand is often a part of the input, or differs from one by a sum or an exclusive or.
//! Putting the other operand in its place finds a checksum or a magic number in one step, where
//! chance would take millions. Fuzzers call this input-to-state replacement.

use super::leaves::{float, text};
use super::tuning;
use crate::api::{Api, OperationKind};
use crate::harness::case;
use crate::harness::legibility::is_text;
use fastrand::Rng;
use mcdc_harness::protocol::Comparison;
use mcdc_harness::{Call, Value};

/// This many of the last failed comparisons are tried as the check of a checksum.
const CHECKSUM_CANDIDATES: usize = 3;
const MAX_FIXUPS: usize = 6;

/// Copies of `call` in which one operand of a recently failed comparison is replaced by the other.
/// That makes a checksum or a length agree with a change elsewhere in the input.
pub fn fixups(api: &Api, call: &Call, comparisons: &[Comparison]) -> Vec<Call> {
    let (values, mut calls) = (case::values(api, call), Vec::new());
    let failed =
        comparisons.iter().rev().filter(|it| it.left != it.right).take(CHECKSUM_CANDIDATES);
    for (from, to) in failed.flat_map(|it| [(&it.left, &it.right), (&it.right, &it.left)]) {
        let (Value::Integer(_, from), Value::Integer(_, to)) = (from, to) else { continue };
        for (index, (value, _)) in values.iter().enumerate() {
            let (bytes, rebuilt): (_, fn(Vec<u8>) -> Value) = match value {
                Value::Text(old) => (old.as_bytes(), |new| Value::Text(text(new))),
                Value::Bytes(old) => (&old[..], Value::Bytes),
                _ => continue,
            };
            let replaced = |way| with_last_replaced(bytes, way);
            let mut all = Vec::from_iter(
                encodings([*from, *to], is_text(bytes)).into_iter().filter_map(replaced),
            );
            all.dedup();
            calls.extend(all.into_iter().map(|new| case::replaced(call, index, rebuilt(new))));
        }
    }
    calls.truncate(MAX_FIXUPS);
    calls
}

/// Copies of `call` in which the checksum of one of the `mismatches` is as the code expected it.
pub fn with_right_checksum(api: &Api, call: &Call, mismatches: &[Comparison]) -> Vec<Call> {
    let values = case::values(api, call);
    let corrected = |Comparison { left, right }: &Comparison| {
        // An earlier step may hold the same bytes, and have been meant to fail.
        values.iter().enumerate().rev().find_map(|(index, (value, _))| {
            let new = with_operand_swapped(value, left, right);
            Some(case::replaced(
                call,
                index,
                new.or_else(|| with_operand_swapped(value, right, left))?,
            ))
        })
    };
    mismatches.iter().filter_map(corrected).collect()
}

/// `value` with `to` at the last place where it holds `from`.
fn with_operand_swapped(value: &Value, from: &Value, to: &Value) -> Option<Value> {
    let (bytes, is_binary) = match value {
        Value::Text(old) => (old.as_bytes(), false),
        Value::Bytes(old) => (&old[..], true),
        _ => return None,
    };
    let ways = match (from, to) {
        (Value::Integer(_, from), Value::Integer(_, to)) => {
            let binary = encodings([*from, *to], false).into_iter().filter(|_| is_binary);
            binary.chain(encodings([*from, *to], true).into_iter().take(2)).collect()
        }
        (Value::Bytes(from), Value::Bytes(to)) => {
            let digits = |it: &Vec<u8>| String::from_iter(it.iter().map(|it| format!("{it:02x}")));
            let lower = [from, to].map(|it| digits(it).into_bytes());
            let upper = lower.each_ref().map(|it| it.to_ascii_uppercase());
            is_binary
                .then(|| [from.clone(), to.clone()])
                .into_iter()
                .chain([lower, upper])
                .collect()
        }
        _ => Vec::new(),
    };
    let new = ways.into_iter().find_map(|way| with_last_replaced(bytes, way))?;
    Some(if is_binary { Value::Bytes(new) } else { Value::Text(text(new)) })
}

fn with_last_replaced(bytes: &[u8], [from, to]: [Vec<u8>; 2]) -> Option<Vec<u8>> {
    let at = (0..bytes.len()).rfind(|&at| !from.is_empty() && bytes[at..].starts_with(&from))?;
    Some([&bytes[..at], &to, &bytes[at + from.len()..]].concat())
}

/// Both numbers in each encoding that an input may use: decimal, hexadecimal or binary.
fn encodings(pair: [i128; 2], as_text: bool) -> Vec<[Vec<u8>; 2]> {
    let width = width_of(pair);
    let mut all = Vec::new();
    if as_text {
        let digits = 2 * width;
        let ways: [&dyn Fn(i128) -> String; 5] = [
            &|number| format!("{number:0digits$X}"),
            &|number| format!("{number:0digits$x}"),
            &|number| format!("{number:02}"),
            &|number| number.to_string(),
            &|number| char::from_u32(number as u32).map(String::from).unwrap_or_default(),
        ];
        all.extend(ways.map(|way| pair.map(|number| way(number).into_bytes())));
    } else {
        all.push(pair.map(|number| number.to_be_bytes()[16 - width..].to_vec()));
    }
    all.push(pair.map(|number| number.to_le_bytes()[..width].to_vec()));
    all
}

/// The size in bytes of the narrowest integer that holds both.
fn width_of(pair: [i128; 2]) -> usize {
    let bits = 128 - (pair[0] | pair[1]).leading_zeros() as usize;
    bits.div_ceil(8).max(1).next_power_of_two()
}

/// One random repair of `call`, aimed at one of the `comparisons` that it made.
pub fn repair(api: &Api, call: &Call, comparisons: &[Comparison], rng: &mut Rng) -> Option<Call> {
    // The last comparison is the likeliest to have ended the call.
    let Comparison { left, right } =
        if rng.bool() { comparisons.last()? } else { rng.choice(comparisons)? };
    let (from, to) =
        if tuning::REPAIR_RIGHT_OPERAND.happens(rng) { (right, left) } else { (left, right) };
    let offset = tuning::repair_offset(rng);
    let values = case::values(api, call);
    let changes = |change: &mut dyn FnMut(&Value) -> Option<Value>| -> Vec<(usize, Value)> {
        values
            .iter()
            .enumerate()
            .filter_map(|(index, (value, _))| Some((index, change(value)?)))
            .collect()
    };
    let mut options = changes(&mut |value| substitute(api, value, from, to, offset, rng));
    if options.is_empty() || tuning::SHIFT_INSTEAD_OF_SUBSTITUTE.happens(rng) {
        options = changes(&mut |value| shift(value, from, to, offset, rng));
    }
    let (index, value) = rng.choice(options)?;
    Some(case::replaced(call, index, value))
}

/// Puts `to` where `value` holds `from`.
fn substitute(
    api: &Api,
    value: &Value,
    from: &Value,
    to: &Value,
    offset: i128,
    rng: &mut Rng,
) -> Option<Value> {
    match (value, from, to) {
        (Value::Text(old), ..) => {
            Some(Value::Text(text(within_bytes(old.as_bytes(), true, from, to, offset, rng)?)))
        }
        (Value::Bytes(old), ..) => {
            within_bytes(old, false, from, to, offset, rng).map(Value::Bytes)
        }
        (Value::Float(kind, old), Value::Float(_, from), Value::Float(_, to)) if old == from => {
            Some(float(*kind, to + offset as f64))
        }
        (_, Value::Integer(_, from), Value::Integer(_, to)) => {
            let to = to.wrapping_add(offset);
            match value {
                Value::Integer(kind, old) if *old == kind.wrap(*from) => {
                    Some(Value::Integer(*kind, kind.wrap(to)))
                }
                Value::Char(old) if i128::from(u32::from(*old)) == *from => {
                    char::from_u32(to as u32).map(Value::Char)
                }
                Value::Call(list)
                    if matches!(api.operation(list.operation).kind, OperationKind::List) =>
                {
                    let arguments =
                        resized(&list.arguments, list.arguments.last()?.clone(), *from, to)?;
                    Some(Value::Call(Call { arguments, ..list.clone() }))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

fn resized<T: Clone>(items: &[T], filler: T, from: i128, to: i128) -> Option<Vec<T>> {
    let mut items = (items.len() as i128 == from
        && (0..=tuning::MAX_MATCHED_LENGTH as i128).contains(&to))
    .then(|| items.to_vec())?;
    items.resize(to as usize, filler);
    Some(items)
}

fn within_bytes(
    bytes: &[u8],
    is_text: bool,
    from: &Value,
    to: &Value,
    offset: i128,
    rng: &mut Rng,
) -> Option<Vec<u8>> {
    let mut options = Vec::new();
    let mut ways = Vec::new();
    match (from, to) {
        (Value::Bytes(from), Value::Bytes(to)) => ways.push([from.clone(), to.clone()]),
        (Value::Integer(_, from), Value::Integer(_, to)) => {
            let pair = [*from, to.wrapping_add(offset)];
            options.extend(resized(bytes, *bytes.last().unwrap_or(&b'a'), pair[0], pair[1]));
            // A counter, such as a depth of nesting, may grow if some byte is repeated.
            let shortfall = Some(pair[1].wrapping_sub(pair[0]))
                .filter(|it| tuning::REPEATED_BYTES.contains(it) && pair[0] >= 0);
            if let Some((more, at)) =
                shortfall.filter(|_| pair[0] <= bytes.len() as i128).zip(rng.choice(0..bytes.len()))
            {
                options
                    .push([&bytes[..at], &vec![bytes[at]; more as usize], &bytes[at..]].concat());
            }
            ways.extend(encodings(pair, is_text || self::is_text(bytes)));
            // What is read past the end of a stand-in's bytes is zero.
            if !is_text && *from == 0 {
                let wanted = &pair[1].to_be_bytes()[16 - width_of(pair)..];
                options.push([bytes, &vec![0; rng.usize(tuning::ZERO_PADDING)], wanted].concat());
            }
        }
        _ => {}
    }
    for [from, to] in ways {
        let places: Vec<_> =
            (0..=bytes.len()).filter(|&at| bytes[at..].starts_with(&from)).collect();
        options.extend(
            rng.choice(places).map(|at| [&bytes[..at], &to, &bytes[at + from.len()..]].concat()),
        );
    }
    rng.choice(options)
}

/// Moves `value` by the difference between the operands.
fn shift(value: &Value, from: &Value, to: &Value, offset: i128, rng: &mut Rng) -> Option<Value> {
    match (value, from, to) {
        (Value::Float(kind, old), Value::Float(_, from), Value::Float(_, to)) => Some(float(
            *kind,
            old + (to - from + offset as f64) * if rng.bool() { 1.0 } else { -1.0 },
        )),
        (_, Value::Integer(_, from), Value::Integer(_, to)) => {
            let difference = to.wrapping_sub(*from).wrapping_add(offset);
            let moved = |old: i128, rng: &mut Rng| {
                rng.choice([
                    old.wrapping_add(difference),
                    old.wrapping_sub(difference),
                    old ^ from ^ to,
                ])
            };
            match value {
                Value::Integer(kind, old) => {
                    Some(Value::Integer(*kind, kind.wrap(moved(*old, rng)?)))
                }
                Value::Bytes(old) => {
                    let (mut bytes, at) = (old.clone(), rng.choice(0..old.len())?);
                    bytes[at] = moved(bytes[at].into(), rng)? as u8;
                    Some(Value::Bytes(bytes))
                }
                _ => None,
            }
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_checksum_is_found_as_bytes_and_as_digits() {
        let bytes = |it: &[u8]| Value::Bytes(it.into());
        let swapped = |old| with_operand_swapped(&old, &bytes(&[0x0C, 0x47]), &bytes(&[0xAB, 1]));
        assert_eq!(swapped(bytes(&[9, 0x0C, 0x47, 9])), Some(bytes(&[9, 0xAB, 1, 9])));
        assert_eq!(swapped(bytes(b"0c47 0c47\n")), Some(bytes(b"0c47 ab01\n")));
        assert_eq!(swapped(Value::Text("*0C47".into())), Some(Value::Text("*AB01".into())));
        assert_eq!(swapped(bytes(b"0c48")), None);
    }
}
