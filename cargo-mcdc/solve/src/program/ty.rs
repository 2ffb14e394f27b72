//! The types, and the meanings of a name, that the model tells apart.

use crate::bits::mask;
use mcdc_source::items::DefId;
use std::{fmt, rc::Rc};

/// A shared reference has the type of what it refers to. So does a `&mut` that a variable holds,
/// since the value records its access. Any other `&mut` is unknown.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SymType {
    Unknown,
    Scalar(Scalar),
    /// One of the primitive integers, as a literal without a suffix is.
    Integer,
    /// `f32` or `f64`.
    Decimal,
    Struct(DefId),
    Enum(DefId),
    Option(Rc<SymType>),
    Result(Rc<SymType>, Rc<SymType>),
    Tuple(Rc<[SymType]>),
    /// A slice, a `Vec`, or an array and perhaps its length.
    Sequence(Rc<SymType>, Option<u128>),
    Str,
    /// One of the standard library's other collections, of which only the length is followed.
    Collection,
    /// One of the standard library's iterators.
    Iterator(Rc<SymType>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SureMeaning {
    Defined(DefId),
    Variant(DefId, usize),
    /// Something in the standard library, by its last name.
    Std(String),
    /// Nothing has this name.
    Absent,
    Unknown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scalar {
    Bool,
    Char,
    Int(Int),
    Float(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Int {
    pub signed: bool,
    pub width: u32,
    /// The fewest bits that it may really have, on some target or after inference.
    pub least_width: u32,
}

impl Int {
    pub const U8: Self = Self::fixed(false, 8);
    pub const U32: Self = Self::fixed(false, 32);
    pub const USIZE: Self = Self { signed: false, width: 64, least_width: 16 };
    /// Stands in for an integer whose type is not known.
    pub const ANY: Self = Self { signed: true, width: 128, least_width: 8 };

    pub const fn fixed(signed: bool, width: u32) -> Self {
        Self { signed, width, least_width: width }
    }

    pub fn min_bits(self) -> u128 {
        u128::from(self.signed) << (self.width - 1)
    }

    pub fn max_bits(self) -> u128 {
        mask(self.width) >> u32::from(self.signed)
    }
}

impl Scalar {
    pub fn named(name: &str) -> Option<Self> {
        let signed = name.starts_with('i');
        Some(match (name.split_at_checked(1)?, name) {
            (_, "bool") => Self::Bool,
            (_, "char") => Self::Char,
            (("i" | "u", "size"), _) => Self::Int(Int { signed, ..Int::USIZE }),
            (("i" | "u", width @ ("8" | "16" | "32" | "64" | "128")), _) => {
                Self::Int(Int::fixed(signed, width.parse().ok()?))
            }
            (("f", width @ ("32" | "64")), _) => Self::Float(width.parse().ok()?),
            _ => return None,
        })
    }

    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Char => 32,
            Self::Int(Int { width, .. }) | Self::Float(width) => width,
        }
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Int(Int { signed: true, .. }))
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let letter = if self.is_signed() { 'i' } else { 'u' };
        match *self {
            Self::Bool => out.write_str("bool"),
            Self::Char => out.write_str("char"),
            Self::Int(Int::ANY) => out.write_str("{integer}"),
            Self::Int(int) if int.least_width < int.width => write!(out, "{letter}size"),
            Self::Int(int) => write!(out, "{letter}{}", int.width),
            Self::Float(width) => write!(out, "f{width}"),
        }
    }
}

impl SymType {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const U8: Self = Self::Scalar(Scalar::Int(Int::U8));
    pub const USIZE: Self = Self::Scalar(Scalar::Int(Int::USIZE));

    pub fn optional(self) -> Self {
        Self::Option(self.into())
    }

    /// What is sure of a type that both of these are, or are coerced to.
    pub fn common(self, other: Self) -> Self {
        let inner = |a: Rc<Self>, b: Rc<Self>| Self::clone(&a).common(Self::clone(&b)).into();
        match (self, other) {
            (a, b) if a == b => a,
            (ty @ Self::Scalar(Scalar::Int(_)), Self::Integer)
            | (Self::Integer, ty @ Self::Scalar(Scalar::Int(_)))
            | (ty @ Self::Scalar(Scalar::Float(_)), Self::Decimal)
            | (Self::Decimal, ty @ Self::Scalar(Scalar::Float(_))) => ty,
            (Self::Option(a), Self::Option(b)) => Self::Option(inner(a, b)),
            (Self::Sequence(a, length), Self::Sequence(b, other)) => {
                Self::Sequence(inner(a, b), length.filter(|_| length == other))
            }
            _ => Self::Unknown,
        }
    }

    /// The type of what a loop over this yields, or an index into it.
    pub fn element(&self) -> Self {
        match self {
            Self::Sequence(element, _) | Self::Iterator(element) => Self::clone(element),
            Self::Str => Self::U8,
            _ => Self::Unknown,
        }
    }
}
