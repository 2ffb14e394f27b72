//! A candidate test, as a tree of calls with plain values at its leaves.

use crate::wire::wire;
use std::any::Any;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Integer(Integer, i128),
    Float(Float, f64),
    Char(char),
    /// A `String`.
    Text(String),
    /// A `Vec<u8>`.
    Bytes(Vec<u8>),
    Call(Call),
}

/// Anything that makes a value from others: a function, a variant, a list, a borrow.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub operation: u32,
    pub arguments: Vec<Value>,
    /// Methods called on the result before it is used. Their arguments leave out the receiver.
    /// A step's own steps are the rest of a loop's body, and are called on the same receiver.
    /// The outermost call's steps are *follow-ups*, on the value that its first argument borrows.
    pub steps: Vec<Call>,
    /// More than 1 makes a step a loop with this many rounds.
    pub times: u32,
}

impl Call {
    pub fn new(operation: u32, arguments: Vec<Value>) -> Self {
        Self { operation, arguments, steps: Vec::new(), times: 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Float {
    F32,
    F64,
}

wire!(enum Value {
    0 Bool(a), 1 Integer(a, b), 2 Float(a, b), 3 Char(a), 4 Text(a), 5 Bytes(a), 6 Call(a)
});
wire!(struct Call { operation, arguments, steps, times });
wire!(enum Float { 0 F32, 1 F64 });

macro_rules! integers {
    ($($tag:literal $variant:ident $integer:ident)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Integer {
            $($variant),*
        }

        wire!(enum Integer { $($tag $variant),* });

        impl Integer {
            pub fn named(name: &str) -> Option<Self> {
                match name {
                    $(stringify!($integer) => Some(Self::$variant),)*
                    _ => None,
                }
            }

            pub fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => stringify!($integer)),*
                }
            }

            pub fn min(self) -> i128 {
                match self {
                    $(Self::$variant => $integer::MIN as i128),*
                }
            }

            /// For `u128`, only the lower half of its range.
            pub fn max(self) -> i128 {
                match self {
                    $(Self::$variant => ($integer::MAX as u128).min(i128::MAX as u128) as i128),*
                }
            }

            /// `value` as a cast to this type leaves it.
            pub fn wrap(self, value: i128) -> i128 {
                match self {
                    Self::U128 if value < 0 => value & i128::MAX,
                    $(Self::$variant => value as $integer as i128),*
                }
            }

            pub(crate) fn boxed(self, value: i128) -> Box<dyn Any> {
                match self {
                    $(Self::$variant => Box::new(value as $integer)),*
                }
            }

            fn read(any: &dyn Any) -> Option<Value> {
                $(if let Some(&value) = any.downcast_ref::<$integer>() {
                    let value = Some(value as i128).filter(|&wide| wide >= Self::$variant.min());
                    return Some(Value::Integer(Self::$variant, value?));
                })*
                None
            }
        }
    };
}

integers!(
    0 U8 u8 1 U16 u16 2 U32 u32 3 U64 u64 4 U128 u128 5 Usize usize
    6 I8 i8 7 I16 i16 8 I32 i32 9 I64 i64 10 I128 i128 11 Isize isize
);

impl Value {
    /// The plain value that `any` holds, if it holds one. A time is read as nanoseconds.
    pub(crate) fn read(any: &dyn Any) -> Option<Self> {
        let nanoseconds = |span: Duration| Self::Integer(Integer::I128, span.as_nanos() as i128);
        Integer::read(any)
            .or_else(|| any.downcast_ref().copied().map(nanoseconds))
            .or_else(|| {
                any.downcast_ref::<SystemTime>()?.duration_since(UNIX_EPOCH).ok().map(nanoseconds)
            })
            .or_else(|| any.downcast_ref().copied().map(Self::Bool))
            .or_else(|| any.downcast_ref().copied().map(Self::Char))
            .or_else(|| any.downcast_ref::<f32>().map(|&x| Self::Float(Float::F32, x.into())))
            .or_else(|| any.downcast_ref().map(|&x| Self::Float(Float::F64, x)))
            .or_else(|| any.downcast_ref().cloned().map(Self::Text))
            .or_else(|| any.downcast_ref::<&str>().map(|&text| Self::Text(text.into())))
            .or_else(|| any.downcast_ref().cloned().map(Self::Bytes))
            .or_else(|| any.downcast_ref::<&[u8]>().map(|&bytes| Self::Bytes(bytes.into())))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::wire::{receive, send, Wire};

    fn sample() -> Call {
        let arguments = vec![Value::Integer(Integer::I8, -3), Value::Text("é\n".into())];
        let step = Call { times: 30, ..Call::new(1, vec![Value::Bool(true)]) };
        Call { steps: vec![step], ..Call::new(7, arguments) }
    }

    #[test]
    fn a_message_round_trips() {
        let mut bytes = Vec::new();
        send(&mut bytes, &sample()).unwrap();
        assert_eq!(receive::<Call>(&mut &bytes[..]).unwrap(), sample());
    }

    #[test]
    fn a_cut_message_is_refused() {
        let mut bytes = Vec::new();
        sample().put(&mut bytes);
        for length in 0..bytes.len() {
            assert_eq!(Call::get(&mut &bytes[..length]), None);
        }
    }
}
