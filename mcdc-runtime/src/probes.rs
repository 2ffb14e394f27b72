//! The functions that instrumented code calls.
//!
//! A mask has one bit for each condition, set if it was true. Which conditions were evaluated
//! follows from the decision's structure, so no bit is spent on that.

use crate::expansions::{number_of, ExpandedProbe};
#[cfg(not(any(mcdc_lines, mcdc_search)))]
use crate::file as recorder;
#[cfg(mcdc_lines)]
use crate::lines as recorder;
#[cfg(mcdc_search)]
use crate::search as recorder;
use crate::Id;
use core::{borrow::Borrow, mem, ops::ControlFlow, task::Poll};

// The user's crate may have no prelude, or its own macros of these names.
pub use core::{column, concat, file, include_bytes, line, module_path, option_env, stringify};

/// Defines a probe that does nothing, or gives false, while the compiler evaluates a constant. That
/// takes an intrinsic, which is why this crate alone is built with `RUSTC_BOOTSTRAP`. Without it, probes
/// are not `const`.
///
/// A probe that is never inlined stays optimised, so a debug build pays for a call and no more.
macro_rules! probe {
    ($(#[$attribute:meta])* $(extern $abi:literal)?
        fn $name:ident($($argument:ident: $type:ty),*) $(-> $result:ty)? = $run:path
    ) => {
        #[cfg(mcdc_const)]
        $(#[$attribute])*
        pub const $(extern $abi)? fn $name($($argument: $type),*) $(-> $result)? {
            const fn skip($(_: $type),*) $(-> $result)? {
                $(false as $result)?
            }
            // SAFETY: no constant can tell the two apart. Only older compilers ask for this.
            #[allow(unused_unsafe)]
            unsafe {
                core::intrinsics::const_eval_select(($($argument,)*), skip, $run)
            }
        }

        #[cfg(not(mcdc_const))]
        $(#[$attribute])*
        pub $(extern $abi)? fn $name($($argument: $type),*) $(-> $result)? {
            $run($($argument),*)
        }
    };
}

#[cfg(not(any(mcdc_lines, mcdc_search)))]
probe! {
    /// Reports one evaluation. It cannot unwind, so the caller needs no clean-up path.
    #[inline(never)]
    extern "C" fn hit(id: Id, mask: u64) = recorder::hit
}

#[cfg(any(mcdc_lines, mcdc_search))]
probe! {
    /// In the test generator's build a probe may unwind: that is how it stops an endless loop.
    #[inline(never)]
    fn hit(id: Id, mask: u64) = recorder::hit
}

#[cfg(not(any(mcdc_lines, mcdc_search)))]
probe! {
    /// [`hit`] in one expansion of a macro.
    #[inline(never)]
    #[allow(improper_ctypes_definitions)]
    extern "C" fn hit_expanded(probe: ExpandedProbe, mask: u64) = recorder::hit_expanded
}

#[cfg(mcdc_search)]
probe! {
    #[inline(never)]
    fn hit_expanded(probe: ExpandedProbe, mask: u64) = recorder::hit_expanded
}

probe! {
    /// The number of a probe or of a mutant in one expansion.
    #[inline(never)]
    fn in_expansion(probe: ExpandedProbe) -> u64 = number_of
}

probe! {
    /// [`hit`] for a mask of any width, with its lowest word first.
    #[inline(never)]
    fn hit_wide(id: Id, mask: &[u64]) = recorder::hit_wide
}

#[cfg(mcdc_lines)]
probe! {
    /// [`hit`] for a mask that is known where the probe stands, and has a slot to itself.
    #[inline(never)]
    fn hit_slot(krate: recorder::CrateAccessor, slot: u32) = recorder::hit_slot
}

#[cfg(mcdc_lines)]
probe! {
    /// [`hit_slot`] for an optimised crate, where inlining lets the compiler fold the slot's number.
    #[inline]
    fn hit_slot_inline(krate: recorder::CrateAccessor, slot: u32) = recorder::hit_slot
}

/// Declares functions that are `const` whenever the probes are.
macro_rules! like_probes {
    ($($(#[$attribute:meta])* fn $name:ident [$($signature:tt)*] $body:block)*) => {$(
        #[cfg(mcdc_const)]
        $(#[$attribute])*
        pub const fn $name $($signature)* $body

        #[cfg(not(mcdc_const))]
        $(#[$attribute])*
        pub fn $name $($signature)* $body
    )*};
}

// The operands of `&`, `|` and `^` keep their temporaries to the end of the statement. So do the
// arguments of a call, which is why these are functions where other probes are blocks.
like_probes! {
    /// Returns `value`. The first argument lets an assignment run before it, within one expression.
    #[inline]
    fn after[(_assignment: (), value: bool) -> bool] {
        value
    }

    /// Reports a lone condition, and passes it on.
    #[inline]
    fn valued[(value: bool, id: Id) -> bool] {
        hit(id, value as u64);
        value
    }

    /// Reports a decision whose outermost operator is `&`, `|` or `^`, and passes on its outcome.
    #[inline]
    fn decided[(outcome: bool, id: Id, mask: &[u64]) -> bool] {
        hit_wide(id, mask);
        outcome
    }
}

/// Records the value of one operand in the mask, and passes it on.
#[inline]
pub fn operand<T: Borrow<bool> + Copy>(value: T, word: &mut u64, bit: u64) -> T {
    if *value.borrow() {
        *word |= bit;
    }
    value
}

/// Reports the lone condition that a macro tests, and passes it on.
#[inline]
pub fn tested<T: Borrow<bool>>(value: T, id: Id) -> T {
    hit(id, u64::from(*value.borrow()));
    value
}

/// What `ensure!` says of a condition when it is given no message.
#[macro_export]
macro_rules! condition_failed {
    ($condition:expr) => {
        $crate::concat!("Condition failed: `", $crate::stringify!($condition), "`")
    };
}

/// Reports that the condition of an `ensure!` failed, when the macro's `return` drops it.
pub struct EnsureGuard {
    pub id: Id,
    /// A panic drops it too, and then the condition has no value.
    pub is_panicking: fn() -> bool,
}

impl Drop for EnsureGuard {
    fn drop(&mut self) {
        if !(self.is_panicking)() {
            hit(self.id, 0);
        }
    }
}

/// Makes a [`EnsureGuard`] in the user's crate, which has `std` wherever a panic can unwind.
#[macro_export]
macro_rules! failure {
    ($id:expr) => {
        $crate::EnsureGuard {
            id: $id,
            #[cfg(panic = "unwind")]
            is_panicking: {
                extern crate std as __mcdc_std;
                __mcdc_std::thread::panicking
            },
            #[cfg(not(panic = "unwind"))]
            is_panicking: || false,
        }
    };
}

/// Reports that an `ensure!` has completed, and so that its condition held.
#[inline]
pub fn held(failure: EnsureGuard, _ensured: ()) {
    hit(mem::ManuallyDrop::new(failure).id, 1);
}

/// What `?` works on.
pub trait Tried {
    type Error;

    /// Reports whether `?` will continue, and gives the value back. The mask's second bit says that
    /// the error type is uninhabited, so that it cannot do otherwise.
    fn tried(self, id: Id) -> Self;

    /// The same in one expansion of a macro.
    #[cfg(not(mcdc_lines))]
    fn tried_expanded(self, probe: ExpandedProbe) -> Self;
}

macro_rules! tried {
    ($(<$($T:ident),*> $type:ty, leaves on $pattern:pat, with $error:ty,)*) => {$(
        impl<$($T),*> Tried for $type {
            type Error = $error;

            tried!(@ tried(Id) by hit, $pattern, $error);
            #[cfg(not(mcdc_lines))]
            tried!(@ tried_expanded(ExpandedProbe) by hit_expanded, $pattern, $error);
        }
    )*};
    (@ $name:ident($probe:ty) by $hit:ident, $pattern:pat, $error:ty) => {
        #[inline]
        fn $name(self, probe: $probe) -> Self {
            $hit(probe, match self {
                $pattern => 0,
                // It takes a byte to tell `None` from a `Some` that can exist.
                _ if mem::size_of::<Option<$error>>() == 0 => 3,
                _ => 1,
            });
            self
        }
    };
}

tried! {
    <T> Option<T>, leaves on None, with (),
    <T, E> Result<T, E>, leaves on Err(_), with E,
    <B, C> ControlFlow<B, C>, leaves on ControlFlow::Break(_), with B,
    <T, E> Poll<Result<T, E>>, leaves on Poll::Ready(Err(_)), with E,
    <T, E> Poll<Option<Result<T, E>>>, leaves on Poll::Ready(Some(Err(_))), with E,
}
