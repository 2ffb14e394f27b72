//! Estimates how hard a case is to read once it is written as a test.

use crate::api::{Api, LeafType};
use mcdc_harness::{Call, Value};

/// A run of this many equal bytes or characters is written as a repetition, which shows its length.
pub const LONG_RUN: usize = 24;
/// A reader takes in this many bytes at a glance, whatever they are.
pub const FEW_BYTES: usize = 4;
const ESCAPE: u8 = 0x1B;
const CALL: usize = 8;
/// A call of a builder says what its bytes mean, so it counts for only this part of its length.
const BUILDER_SHARE: usize = 6;

/// In units of about one character of plain text.
pub fn reading_effort(api: &Api, call: &Call) -> usize {
    let of_value = |value: &Value| match value {
        Value::Call(inner) => reading_effort(api, inner),
        Value::Text(text) => 1 + written_length(text.as_bytes()),
        Value::Bytes(bytes) => 1 + of_bytes(bytes),
        _ => 1,
    };
    let loop_head = if call.times > 1 { CALL + call.times.ilog2() as usize } else { 0 };
    let steps = call.steps.iter().map(|step| reading_effort(api, step));
    let own = CALL + loop_head + call.arguments.iter().map(of_value).chain(steps).sum::<usize>();
    let operation = api.operation(call.operation);
    let builds_bytes =
        operation.builds_input && api.nodes[operation.output].leaf == Some(LeafType::Bytes);
    if builds_bytes { own.div_ceil(BUILDER_SHARE).max(CALL) + of_payload(call) } else { own }
}

fn of_payload(call: &Call) -> usize {
    let of_value = |value: &Value| match value {
        Value::Call(inner) => of_payload(inner),
        Value::Bytes(bytes) => written_length(bytes),
        _ => 0,
    };
    call.arguments.iter().map(of_value).sum()
}

fn of_bytes(bytes: &[u8]) -> usize {
    let weight = match bytes.len() {
        ..=FEW_BYTES => 1,
        _ if !is_text(bytes) => 3,
        _ if bytes.iter().any(is_stray) => 2,
        _ => 1,
    };
    weight * written_length(bytes)
}

fn written_length(bytes: &[u8]) -> usize {
    let length = |run: &[u8]| if run.len() < LONG_RUN { run.len() } else { CALL };
    bytes.chunk_by(u8::eq).map(length).sum()
}

/// Whether `bytes` read best as a byte string, which they do if four in five are printable, or if
/// they begin an escape sequence.
pub fn is_text(bytes: &[u8]) -> bool {
    let strays = bytes.iter().filter(|it| is_stray(it)).count();
    bytes.first().is_some_and(|first| *first == ESCAPE || 5 * strays <= bytes.len())
}

fn is_stray(byte: &u8) -> bool {
    !byte.is_ascii_graphic() && !byte.is_ascii_whitespace() && *byte != ESCAPE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_frame_is_harder_to_read_than_text_and_a_long_run_is_easy() {
        assert_eq!(of_bytes(b"0123456789"), 10);
        assert_eq!(of_bytes(b"\x02123456789"), 20);
        assert_eq!(of_bytes(&[0x80, 1, 2, 3, 4, 5, 6, 7, 8, 9]), 30);
        assert_eq!(of_bytes(&[0x80, 1]), 2);
        assert_eq!(of_bytes(&[b'a'; 1000]), CALL);
    }
}
