//! The switches of mutation points: each says which replacement is on, counting from 1, or gives 0.
//!
//! A point's number is that of its probe. Its mutants have the numbers that follow. `built` has a bit
//! for each one that the code holds, and `ruled_out` for each that the types here do not allow.

use crate::{flips, hit, watches};
use core::{any::type_name, marker::PhantomData, ops::Deref};

probe! {
    /// For replacements that change something whenever they are reached.
    #[inline(never)]
    fn choice(point: u64, built: u64, ruled_out: u64) -> u8 = choose_any
}

like_probes! {
    /// For a binary operator. `operators` has the written one, and then those of the replacements.
    /// Inlined in a debug build, it would make the caller's frame much larger.
    #[inline]
    fn operator_choice[<L: ?Sized, R: ?Sized>(
        point: u64,
        built: u64,
        ruled_out: u64,
        operators: &[&str],
        left: &L,
        right: &R,
    ) -> u8] {
        let operands = [
            Operand { type_name: type_name::<L>, address: left as *const L as *const u8 },
            Operand { type_name: type_name::<R>, address: right as *const R as *const u8 },
        ];
        erased_choice(point, built, ruled_out, operators, &operands)
    }
}

probe! {
    #[inline(never)]
    fn erased_choice(point: u64, built: u64, ruled_out: u64, operators: &[&str], operands: &[Operand; 2]) -> u8
        = choose_operator
}

fn choose_any(point: u64, built: u64, ruled_out: u64) -> u8 {
    choose(point, built, ruled_out, |_| true)
}

fn choose_operator(
    point: u64,
    built: u64,
    ruled_out: u64,
    operators: &[&str],
    [left, right]: &[Operand; 2],
) -> u8 {
    let agree = |index: usize| {
        let (left, right) = (left.number()?, right.number()?);
        Some(
            result(operators.first()?, left, right)? == result(operators.get(index)?, left, right)?,
        )
    };
    choose(point, built, ruled_out, |index| agree(index) != Some(true))
}

#[inline(always)]
fn choose(point: u64, built: u64, ruled_out: u64, may_differ: impl Fn(usize) -> bool) -> u8 {
    hit(point, ruled_out);
    let mut rest = built & !ruled_out;
    while rest != 0 {
        let index = rest.trailing_zeros();
        let mutant = point + u64::from(index);
        if watches(mutant) && may_differ(index as usize) && flips(mutant) {
            return index as u8;
        }
        rest &= rest - 1;
    }
    0
}

/// With no bound on its type, the inference of the user's types is undisturbed.
pub struct Operand {
    type_name: fn() -> &'static str,
    address: *const u8,
}

#[derive(Clone, Copy)]
enum Number {
    Integer(i128),
    /// Of a float, only its place in the order of all floats is kept.
    Rank(i128),
}

impl Operand {
    /// `None` unless it is of a primitive type, or a reference to one.
    fn number(&self) -> Option<Number> {
        let (whole, mut address) = ((self.type_name)(), self.address);
        let name = whole.trim_start_matches('&');
        macro_rules! read {
            ($type:ty) => {{
                for _ in name.len()..whole.len() {
                    // SAFETY: by its name, this is a reference to a sized type.
                    address = unsafe { *address.cast() };
                }
                // SAFETY: only the primitive type has this name, which has no path.
                unsafe { *address.cast::<$type>() }
            }};
        }
        macro_rules! integers {
            ($($type:ident)*) => {
                match name {
                    $(stringify!($type) => return Some(Number::Integer(read!($type) as i128)),)*
                    "f32" => f64::from(read!(f32)),
                    "f64" => read!(f64),
                    _ => return None,
                }
            };
        }
        let float = integers!(usize u8 u32 u64 i32 i64 char u16 i16 i8 isize i128);
        let size = i128::from(float.to_bits() << 1);
        (!float.is_nan()).then_some(Number::Rank(if float < 0.0 { -size } else { size }))
    }
}

/// `None` where the result, or a panic in its place, could depend on the operands' exact type.
fn result(operator: &str, left: Number, right: Number) -> Option<i128> {
    let (Number::Integer(a) | Number::Rank(a)) = left;
    let (Number::Integer(b) | Number::Rank(b)) = right;
    match operator {
        "==" => Some((a == b).into()),
        "!=" => Some((a != b).into()),
        "<" => Some((a < b).into()),
        "<=" => Some((a <= b).into()),
        ">" => Some((a > b).into()),
        ">=" => Some((a >= b).into()),
        _ if matches!(left, Number::Rank(_)) || b == -1 => None,
        "+" => a.checked_add(b),
        "-" => a.checked_sub(b),
        "*" => a.checked_mul(b),
        "/" => a.checked_div(b),
        "%" => a.checked_rem(b),
        "&" => Some(a & b),
        "|" => Some(a | b),
        "^" => Some(a ^ b),
        _ => (b == 0 || (a == 0 && (0..8).contains(&b))).then_some(a),
    }
}

/// Compiles only if passing `operand` does not move it.
#[inline(always)]
pub const fn copy_of<T: Copy>(operand: T) -> T {
    operand
}

#[inline(always)]
pub fn is_send<T: Send + ?Sized>(_variable: &T) {}

/// `Returned::of(&call()).exists()` compiles only if the call can return.
pub struct Returned<T>(PhantomData<T>);

/// Method lookup reaches this through `Deref`, for any type but `!`.
pub struct Value;

/// Stable Rust has no other name for `!` than the output of a function.
pub trait Function {
    type Output;
}

impl<T> Function for fn() -> T {
    type Output = T;
}

impl<T> Returned<T> {
    #[inline(always)]
    pub fn of(_result: &T) -> Self {
        Self(PhantomData)
    }
}

impl Returned<<fn() -> ! as Function>::Output> {
    /// The call lacks this argument, which rustc reports as E0061.
    pub fn exists(&self, _never: ()) {}
}

impl<T> Deref for Returned<T> {
    type Target = Value;

    #[inline(always)]
    fn deref(&self) -> &Value {
        &Value
    }
}

impl Value {
    #[inline(always)]
    pub fn exists(&self) {}
}
