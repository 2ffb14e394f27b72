//! Replacements that compile whatever the types are, and say whether those allow them.
//!
//! They serve where an error from rustc could not be tied to one mutant: in a macro whose expansions
//! differ in their types or are in other crates, and in an item that `#[mcdc]` hands over.

use core::{marker::PhantomData, mem, ops};

/// The change `C`, from `Operands` to `Output`. Those are inferred from the call of [`Self::apply`].
pub struct Change<C, Operands, Output>(PhantomData<fn(C, Operands) -> Output>);

impl<C, Operands, Output> Change<C, Operands, Output> {
    pub const NEW: Self = Self(PhantomData);

    /// The bit `index`, if the types do not allow it.
    #[inline]
    pub const fn ruled_out(&self, index: u8) -> u64 {
        (!<C as Apply<Operands, Output>>::IS_ALLOWED as u64) << index
    }

    #[inline]
    pub const fn apply(self, operands: Operands) -> Output {
        const fn in_constant<Operands, Output>(operands: Operands) -> Output {
            mem::forget(operands);
            unreachable!()
        }
        // SAFETY: no mutant is on in a constant. Only older compilers ask for this.
        #[allow(unused_unsafe)]
        unsafe {
            core::intrinsics::const_eval_select((operands,), in_constant, C::apply)
        }
    }
}

trait Apply<Operands, Output> {
    const IS_ALLOWED: bool;

    fn apply(operands: Operands) -> Output;
}

impl<C, Operands, Output> Apply<Operands, Output> for C {
    default const IS_ALLOWED: bool = false;

    default fn apply(_: Operands) -> Output {
        unreachable!()
    }
}

macro_rules! changes {
    ($($name:ident [$($generics:tt)*] |$operands:tt: $input:ty| -> $output:ty $body:block)*) => {$(
        pub struct $name;

        impl<$($generics)*> Apply<$input, $output> for $name {
            const IS_ALLOWED: bool = true;

            fn apply($operands: $input) -> $output $body
        }
    )*};
}

changes! {
    Same [T] |value: T| -> T { value }
    ByDefault [T: Default] |_: ()| -> T { T::default() }
    OkByDefault [T: Default, E] |_: ()| -> Result<T, E> { Ok(T::default()) }
    FromTrue [T: From<bool>] |_: ()| -> T { true.into() }
}

macro_rules! operators {
    ($($name:ident $sign:tt $assigning:ident $assigning_sign:tt,)*) => {changes! {$(
        $name [L: ops::$name<R, Output = T>, R, T] |(left, right): (L, R)| -> T { left $sign right }
        $assigning [L: ops::$assigning<R>, R] |(right, left): (R, &mut L)| -> () {
            *left $assigning_sign right
        }
    )*}};
}

operators! {
    Add + AddAssign +=,
    Sub - SubAssign -=,
    Mul * MulAssign *=,
    Div / DivAssign /=,
    Rem % RemAssign %=,
    Shl << ShlAssign <<=,
    Shr >> ShrAssign >>=,
    BitAnd & BitAndAssign &=,
    BitOr | BitOrAssign |=,
    BitXor ^ BitXorAssign ^=,
}
