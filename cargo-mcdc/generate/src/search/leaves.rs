//! Invents and changes numbers and text.

use super::dictionary::Dictionary;
use crate::api::Leaf;
use fastrand::Rng;
use mcdc_harness::{Float, Integer, Value};

const AWKWARD_CHARACTERS: [char; 14] = [
    '\0',
    '\t',
    '\n',
    '\r',
    ' ',
    '\u{1f}',
    '\u{7f}',
    '\u{80}',
    'é',
    '€',
    '\u{feff}',
    '\u{ffff}',
    '😀',
    char::MAX,
];

pub struct Leaves<'a> {
    pub rng: Rng,
    /// The literals of the function that is aimed at, of the crate's code, and of all its files.
    pub dictionaries: [&'a Dictionary; 3],
    /// Whether most of its numbers are tiny.
    pub is_modest: bool,
}

impl<'a> Leaves<'a> {
    pub fn modest(self) -> Self {
        Self { is_modest: true, ..self }
    }

    pub fn one_in(&mut self, times: u32) -> bool {
        self.rng.u32(..times) == 0
    }

    pub fn pick<'b, T>(&mut self, items: &'b [T]) -> Option<&'b T> {
        self.rng.choice(items)
    }

    fn literal<T>(&mut self, kind: impl Fn(&'a Dictionary) -> &'a Vec<T>) -> Option<&'a T> {
        let first = self.rng.usize(..self.dictionaries.len());
        self.dictionaries.into_iter().skip(first).find_map(|dictionary| self.pick(kind(dictionary)))
    }

    pub fn invent(&mut self, leaf: Leaf) -> Value {
        match leaf {
            Leaf::Bool => Value::Bool(self.rng.bool()),
            Leaf::Integer(kind) => Value::Integer(kind, self.integer(kind)),
            Leaf::Float(kind) => float(kind, self.float(kind)),
            Leaf::Char => Value::Char(self.character()),
            Leaf::Text => Value::Text(text(self.bytes())),
            Leaf::Bytes if self.one_in(6) => Value::Bytes(self.blocks()),
            Leaf::Bytes => Value::Bytes(self.bytes()),
        }
    }

    pub fn change(&mut self, value: &mut Value) {
        match value {
            Value::Bool(value) => *value = !*value,
            Value::Integer(kind, value) => *value = self.nearby(*kind, *value),
            Value::Float(kind, old) => {
                let new = match self.rng.u8(..8) {
                    0 => -*old,
                    1 => *old * 2.0_f64.powi(self.rng.i32(-8..=8)),
                    2 => *old * 10.0_f64.powi(self.rng.i32(-3..=3)),
                    3 | 4 => *old + f64::from(self.rng.i8(-8..=8)) / 4.0,
                    _ => self.float(*kind),
                };
                *value = float(*kind, new);
            }
            Value::Char(value) => *value = self.character(),
            Value::Text(value) => {
                let mut bytes = std::mem::take(value).into_bytes();
                self.edit(&mut bytes);
                *value = text(bytes);
            }
            Value::Bytes(bytes) if self.one_in(12) => *bytes = self.blocks(),
            Value::Bytes(bytes) => {
                match self.rng.choice(0..bytes.len()).filter(|_| self.rng.bool()) {
                    Some(at) => bytes[at] = self.nearby(Integer::U8, bytes[at].into()) as u8,
                    None => self.edit(bytes),
                }
            }
            Value::Call(_) => {}
        }
    }

    fn integer(&mut self, kind: Integer) -> i128 {
        if self.is_modest && !self.one_in(4) {
            return self.rng.i128(0..=2);
        }
        let width = kind.max().count_ones();
        let magnitude = match self.rng.u8(..11) {
            10 => self.near_product().unwrap_or(1),
            0..=2 => self.rng.i128(0..=4),
            3 => self.rng.i128(0..=40),
            4..=6 => self
                .literal(|it| &it.integers)
                .unwrap_or(&0)
                .wrapping_add(self.rng.i128(-3..=3) / 2),
            7 => {
                return [kind.min(), kind.max(), kind.max() - 1, kind.max() / 2 + 1]
                    [self.rng.usize(..4)];
            }
            8 => 10_i128.pow(self.rng.u32(0..=width * 3 / 10)) - self.rng.i128(0..=1),
            _ => self.rng.i128(0..=kind.max()) >> self.rng.u32(..width),
        };
        kind.wrap(if kind.min() < 0 && self.one_in(4) {
            magnitude.wrapping_neg()
        } else {
            magnitude
        })
    }

    /// About the product of two literals of the function that is aimed at.
    pub fn near_product(&mut self) -> Option<i128> {
        let literals = &self.dictionaries[0].integers;
        let product = self.pick(literals)?.wrapping_mul(*self.pick(literals)?);
        Some(product.wrapping_add(self.rng.i128(-1..=1)))
    }

    fn nearby(&mut self, kind: Integer, value: i128) -> i128 {
        kind.wrap(match self.rng.u8(..10) {
            0 | 1 => value.wrapping_add(self.rng.i128(-2..=2)),
            2 => value.wrapping_add(self.rng.i128(-32..=32)),
            3 => value ^ 1 << self.rng.u32(..kind.max().count_ones()),
            4 => [value / 2, value / 10, value.wrapping_mul(2), value.wrapping_mul(10)]
                [self.rng.usize(..4)],
            5 => value.wrapping_add(self.integer(kind)),
            _ => self.integer(kind),
        })
    }

    fn float(&mut self, kind: Float) -> f64 {
        let (largest, tiny) = match kind {
            Float::F32 => (f32::MAX.into(), f32::MIN_POSITIVE.into()),
            Float::F64 => (f64::MAX, f64::MIN_POSITIVE),
        };
        let magnitude = match self.rng.u8(..10) {
            0..=2 => f64::from(self.rng.u8(..16)) / 4.0,
            3 | 4 => *self.literal(|it| &it.floats).unwrap_or(&1.0),
            5 | 6 => self.integer(Integer::U32) as f64,
            7 => [f64::NAN, f64::INFINITY, largest, tiny, tiny / 1024.0][self.rng.usize(..5)],
            8 => self.rng.f64() * 10.0_f64.powi(self.rng.i32(-25..=25)),
            _ => f64::from_bits(self.rng.u64(..)),
        };
        if self.one_in(3) { -magnitude } else { magnitude }
    }

    fn character(&mut self) -> char {
        let offset = self.rng.i32(-3..=3) / 2;
        let known = match self.rng.u8(..8) {
            0 => self.pick(&AWKWARD_CHARACTERS).copied(),
            1 | 2 => self
                .literal(|it| &it.integers)
                .and_then(|&code| char::from_u32(code.try_into().ok()?)),
            3 | 4 => self
                .literal(|it| &it.texts)
                .and_then(|bytes| str::from_utf8(bytes).ok()?.chars().next()),
            _ => None,
        };
        let near =
            known.and_then(|known| char::from_u32(u32::from(known).checked_add_signed(offset)?));
        near.unwrap_or_else(|| self.rng.char(' '..='~'))
    }

    /// A piece to put into text.
    pub fn word(&mut self) -> Vec<u8> {
        let literal = match self.rng.u8(..10) {
            0..=3 => self.literal(|it| &it.texts).cloned(),
            4 => self.literal(|it| &it.texts).map(|text| text[self.span(text.len())].to_vec()),
            5 => Some(self.integer(Integer::U64).to_string().into_bytes()),
            6 if self.one_in(3) => Some(format!("{:04x}", self.integer(Integer::U32)).into_bytes()),
            _ => None,
        };
        literal.unwrap_or_else(|| self.character().to_string().into_bytes())
    }

    fn bytes(&mut self) -> Vec<u8> {
        match self.pick(&self.dictionaries[2].texts).filter(|_| self.rng.bool()) {
            Some(whole) => whole.clone(),
            None => (0..self.rng.usize(..6)).flat_map(|_| self.word()).collect(),
        }
    }

    /// One short block, many times. Where each block ends in a checksum that another crate tests, and
    /// so unseen, one lucky byte suits them all.
    fn blocks(&mut self) -> Vec<u8> {
        let mut block = vec![0; self.rng.usize(1..=4)];
        block.push(self.rng.u8(..));
        block.repeat(self.rng.usize(1..=16))
    }

    /// Mostly short.
    pub fn span(&mut self, length: usize) -> std::ops::Range<usize> {
        let start = self.rng.usize(..=length);
        let longest = if self.one_in(4) { length } else { self.rng.usize(1..=4) };
        start..length.min(start + self.rng.usize(1..=longest.max(1)))
    }

    fn edit(&mut self, bytes: &mut Vec<u8>) {
        let (span, end) = (self.span(bytes.len()), bytes.len());
        let at = span.start;
        let (replaced, new) = match self.rng.u8(..17) {
            // A sum overflows only with two terms: a number with its unit, and the largest with the same.
            16 => {
                let is_digit = |at: &usize| bytes[*at].is_ascii_digit();
                let unit = (at..end)
                    .skip_while(|it| !is_digit(it))
                    .find(|it| !is_digit(it))
                    .unwrap_or(end);
                let next = (unit..end).find(is_digit).unwrap_or(end);
                (next..next, [&self.largest(), &bytes[unit..next]].concat())
            }
            0..=3 => (at..at, self.word()),
            4 | 5 => (span, self.word()),
            6 | 7 => {
                let word = self.word();
                (at..end.min(at + word.len()), word)
            }
            8 | 9 => (span, Vec::new()),
            10 => (at..end, Vec::new()),
            11 => (end..end, self.word()),
            12 => {
                let times =
                    if self.one_in(4) { self.rng.usize(..=300 / span.len().max(1)) } else { 1 };
                (at..at, bytes[span].repeat(times))
            }
            13 => (at..at, bytes[self.span(end)].to_vec()),
            14 => {
                let start = (at..end).find(|&at| bytes[at].is_ascii_digit()).unwrap_or(at);
                let digits = bytes[start..].iter().take_while(|byte| byte.is_ascii_digit()).count();
                let width = if self.rng.bool() { digits } else { 0 };
                (
                    start..start + digits,
                    format!("{:0width$}", self.integer(Integer::U64)).into_bytes(),
                )
            }
            _ => (0..end, self.bytes()),
        };
        bytes.splice(replaced, new);
    }

    /// The digits of the largest number of some type.
    pub fn largest(&mut self) -> Vec<u8> {
        let kind = [Integer::U8, Integer::U32, Integer::I64, Integer::U64][self.rng.usize(..4)];
        kind.max().to_string().into_bytes()
    }
}

/// Without what an edit left of a character that it cut through.
pub fn text(bytes: Vec<u8>) -> String {
    String::from_utf8(bytes)
        .unwrap_or_else(|error| error.as_bytes().utf8_chunks().map(|chunk| chunk.valid()).collect())
}

/// Rounded to its type, and with the one NaN that a test can write.
pub fn float(kind: Float, value: f64) -> Value {
    let rounded = if kind == Float::F32 { f64::from(value as f32) } else { value };
    Value::Float(kind, if value.is_nan() { f64::NAN } else { rounded })
}
