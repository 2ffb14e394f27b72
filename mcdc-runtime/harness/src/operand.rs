//! Reads the operands of a comparison, knowing only their type's name, and measures their distance.
#![allow(unsafe_code)]

use crate::{Float, Integer, Value};
use std::slice;

/// Longer text is compared by its beginning.
const MAX_TEXT: usize = 32;

#[derive(Clone, Copy)]
pub(crate) enum OperandValue {
    Integer(i128),
    Float(f64),
    Text([u8; MAX_TEXT], u8),
}

#[derive(Clone, Copy)]
enum OperandLayout {
    Signed,
    Unsigned,
    Float,
    /// `str`, `[u8]` or `[u8; N]`.
    Bytes,
    Str,
    Slice,
    String,
}

/// How to read one type.
#[derive(Clone, Copy)]
pub(crate) struct OperandReader {
    kind: OperandLayout,
    /// For a reference, the size of what it refers to.
    behind: Option<usize>,
}

impl OperandReader {
    pub fn for_type(name: &str) -> Option<Self> {
        let direct = |kind| Some(Self { kind, behind: None });
        match name {
            "str" | "[u8]" => return direct(OperandLayout::Bytes),
            "&str" => return direct(OperandLayout::Str),
            "&[u8]" => return direct(OperandLayout::Slice),
            _ => {}
        }
        let referent = name.strip_prefix('&');
        let (kind, size) = match referent.unwrap_or(name) {
            "char" => (OperandLayout::Unsigned, 4),
            "f32" => (OperandLayout::Float, 4),
            "f64" => (OperandLayout::Float, 8),
            "alloc::string::String" => (OperandLayout::String, std::mem::size_of::<String>()),
            other => match other.strip_prefix("[u8; ") {
                Some(length) => (OperandLayout::Bytes, length.strip_suffix(']')?.parse().ok()?),
                None => {
                    let integer = Integer::named(other)?;
                    let size = (integer.max().count_ones() as usize).div_ceil(8);
                    (
                        if integer.min() < 0 {
                            OperandLayout::Signed
                        } else {
                            OperandLayout::Unsigned
                        },
                        size,
                    )
                }
            },
        };
        Some(Self { kind, behind: referent.map(|_| size) })
    }

    /// # Safety
    ///
    /// `address` must point to a live value of `size` bytes, of the type that this was made for.
    pub unsafe fn read(self, address: *const u8, size: usize) -> OperandValue {
        // SAFETY: each arm reads the type whose name selected it, which the caller vouches for.
        unsafe {
            let (at, size) = match self.behind {
                Some(size) => (*address.cast::<*const u8>(), size),
                None => (address, size),
            };
            match (self.kind, size) {
                (OperandLayout::Unsigned, 1) => OperandValue::Integer((*at).into()),
                (OperandLayout::Unsigned, 2) => OperandValue::Integer((*at.cast::<u16>()).into()),
                (OperandLayout::Unsigned, 4) => OperandValue::Integer((*at.cast::<u32>()).into()),
                (OperandLayout::Unsigned, 8) => OperandValue::Integer((*at.cast::<u64>()).into()),
                (OperandLayout::Signed, 1) => OperandValue::Integer((*at.cast::<i8>()).into()),
                (OperandLayout::Signed, 2) => OperandValue::Integer((*at.cast::<i16>()).into()),
                (OperandLayout::Signed, 4) => OperandValue::Integer((*at.cast::<i32>()).into()),
                (OperandLayout::Signed, 8) => OperandValue::Integer((*at.cast::<i64>()).into()),
                (OperandLayout::Signed | OperandLayout::Unsigned, _) => {
                    OperandValue::Integer(*at.cast::<i128>())
                }
                (OperandLayout::Float, 4) => OperandValue::Float((*at.cast::<f32>()).into()),
                (OperandLayout::Float, _) => OperandValue::Float(*at.cast::<f64>()),
                (OperandLayout::Bytes, _) => OperandValue::text(slice::from_raw_parts(at, size)),
                (OperandLayout::Str, _) => OperandValue::text((*at.cast::<&str>()).as_bytes()),
                (OperandLayout::Slice, _) => OperandValue::text(*at.cast::<&[u8]>()),
                (OperandLayout::String, _) => OperandValue::text((*at.cast::<String>()).as_bytes()),
            }
        }
    }
}

impl OperandValue {
    fn text(bytes: &[u8]) -> Self {
        let (mut kept, length) = ([0; MAX_TEXT], bytes.len().min(MAX_TEXT));
        kept[..length].copy_from_slice(&bytes[..length]);
        Self::Text(kept, length as u8)
    }

    /// Whether this operand is the greater, and about the logarithm of the difference. `None` if
    /// they are equal or cannot be compared.
    pub fn distance(&self, other: &Self) -> Option<(bool, u8)> {
        let (greater, distance) = match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => {
                let difference = left.abs_diff(*right);
                let far = || 8 + difference.ilog2() as u8;
                (left > right, if difference < 12 { difference as u8 } else { far() })
            }
            (Self::Float(left), Self::Float(right)) if left != right => {
                let exponent = ((left - right).abs().to_bits() >> 52) as i32 - 1023;
                (left > right, (exponent + 24).clamp(1, 100) as u8)
            }
            (Self::Text(left, a), Self::Text(right, b)) => {
                let differing = left.iter().zip(right).filter(|(left, right)| left != right);
                (a > b, differing.count() as u8)
            }
            _ => return None,
        };
        (distance > 0).then_some((greater, distance))
    }

    /// Whether two unequal operands are too wide to be counters or characters.
    pub fn may_be_checksum_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Integer(left), Self::Integer(right)) => {
                *left.min(right) > 0xFF && left.abs_diff(*right) > 0xFF
            }
            (Self::Text(_, left), Self::Text(_, right)) => left == right && *left > 1,
            _ => false,
        }
    }

    pub fn value(&self) -> Value {
        match self {
            Self::Integer(value) => Value::Integer(Integer::I128, *value),
            Self::Float(value) => Value::Float(Float::F64, *value),
            Self::Text(bytes, length) => Value::Bytes(bytes[..usize::from(*length)].to_vec()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read<T: ?Sized>(value: &T) -> Option<Value> {
        let reader = OperandReader::for_type(std::any::type_name::<T>())?;
        // SAFETY: the reader was made for this very type.
        Some(
            unsafe { reader.read((value as *const T).cast(), std::mem::size_of_val(value)) }
                .value(),
        )
    }

    #[test]
    fn operands_are_read_directly_and_through_a_reference() {
        assert_eq!(read(&-2_i16), Some(Value::Integer(Integer::I128, -2)));
        assert_eq!(read(&&u64::MAX), Some(Value::Integer(Integer::I128, u64::MAX.into())));
        assert_eq!(read(&&'a'), Some(Value::Integer(Integer::I128, 97)));
        assert_eq!(read(&0.5_f32), Some(Value::Float(Float::F64, 0.5)));
        let bytes = Some(Value::Bytes(b"ab".to_vec()));
        assert_eq!([read("ab"), read(&"ab"), read(&b"ab")], [bytes.clone(), bytes.clone(), bytes]);
        assert_eq!(read(&Some(1)), None);
    }
}
