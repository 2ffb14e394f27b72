//! The functions that instrumented code calls.
//!
//! A mask has one bit for each condition, set if it was true. Which conditions were evaluated
//! follows from the decision's structure, so no bit is spent on that.

use crate::{recorder, seen};
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use core::{any, borrow::Borrow, mem, ops::ControlFlow, ptr, task::Poll};

// The user's crate may have no prelude, or its own macros of these names.
pub use core::{concat, include_bytes, option_env, stringify};

/// Defines a probe that does nothing while the compiler evaluates a constant. That takes an
/// intrinsic, which is why this crate alone is built with `RUSTC_BOOTSTRAP`. Without it, probes
/// are not `const`.
macro_rules! probe {
    ($(#[$attribute:meta])* $(extern $abi:literal)? fn $name:ident $(<$T:ident>)?
        ($($argument:ident: $type:ty),*) $body:block
    ) => {
        #[cfg(mcdc_const)]
        $(#[$attribute])*
        pub const $(extern $abi)? fn $name $(<$T: Borrow<bool> + Copy>)? ($($argument: $type),*) {
            const fn skip $(<$T: Copy>)? ($(_: $type),*) {}
            #[inline(always)]
            fn run $(<$T: Borrow<bool>>)? ($($argument: $type),*) $body
            core::intrinsics::const_eval_select(($($argument,)*), skip, run)
        }

        #[cfg(not(mcdc_const))]
        $(#[$attribute])*
        pub $(extern $abi)? fn $name $(<$T: Borrow<bool> + Copy>)? ($($argument: $type),*) $body
    };
}

#[cfg(not(mcdc_search))]
probe! {
    /// Reports one evaluation. It is optimised and out of line, so a debug build pays for a call
    /// and no more; it cannot unwind, so the caller needs no clean-up path.
    #[inline(never)]
    extern "C" fn hit(id: u64, mask: u64) {
        if !seen::is_cached(seen::key(id, &[mask])) {
            recorder::record_narrow(id, mask);
        }
    }
}

#[cfg(mcdc_search)]
probe! {
    /// In the test generator's build a probe may unwind: that is how it stops an endless loop.
    #[inline(never)]
    fn hit(id: u64, mask: u64) {
        recorder::record(id, &[mask]);
    }
}

probe! {
    /// [`hit`] for a mask of any width, with its lowest word first.
    #[inline(never)]
    fn hit_wide(id: u64, mask: &[u64]) {
        if !seen::is_cached(seen::key(id, mask)) {
            recorder::record(id, mask);
        }
    }
}

probe! {
    #[inline]
    fn set_if<T>(value: T, word: &mut u64, bit: u64) {
        if *value.borrow() {
            *word |= bit;
        }
    }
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
    /// Notes the value of one operand, and passes it on.
    #[inline]
    fn operand[<T: Borrow<bool> + Copy>(value: T, word: &mut u64, bit: u64) -> T] {
        set_if(value, word, bit);
        value
    }

    /// Lets an assignment come before `value`.
    #[inline]
    fn after[(_assignment: (), value: bool) -> bool] {
        value
    }

    /// Reports a decision whose outermost operator is eager, and passes on its outcome.
    #[inline]
    fn decided[(outcome: bool, id: u64, mask: &[u64]) -> bool] {
        hit_wide(id, mask);
        outcome
    }
}

/// Reports the lone condition that a macro tests, and passes it on.
#[inline]
pub fn tested<T: Borrow<bool>>(value: T, id: u64) -> T {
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
pub struct Failure {
    pub id: u64,
    /// A panic drops it too, and then the condition has no value.
    pub is_panicking: fn() -> bool,
}

impl Drop for Failure {
    fn drop(&mut self) {
        if !(self.is_panicking)() {
            hit(self.id, 0);
        }
    }
}

/// Makes a [`Failure`] in the user's crate, which has `std` wherever a panic can unwind.
#[macro_export]
macro_rules! failure {
    ($id:expr) => {
        $crate::Failure {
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
pub fn held(failure: Failure, _ensured: ()) {
    hit(mem::ManuallyDrop::new(failure).id, 1);
}

/// What `?` works on.
pub trait Tried {
    /// Reports whether `?` will go on, and gives the value back. The mask's second bit says that
    /// it must, since the type that it would leave with has no values.
    fn tried(self, id: u64) -> Self;
}

macro_rules! tried {
    ($(<$($T:ident),*> $type:ty, leaves on $pattern:pat, with $error:ty,)*) => {$(
        impl<$($T),*> Tried for $type {
            #[inline]
            fn tried(self, id: u64) -> Self {
                hit(id, match self {
                    $pattern => 0,
                    // It takes a byte to tell `None` from a `Some` that can exist.
                    _ if mem::size_of::<Option<$error>>() == 0 => 3,
                    _ => 1,
                });
                self
            }
        }
    )*};
}

tried! {
    <T> Option<T>, leaves on None, with (),
    <T, E> Result<T, E>, leaves on Err(_), with E,
    <B, C> ControlFlow<B, C>, leaves on ControlFlow::Break(_), with B,
    <T, E> Poll<Result<T, E>>, leaves on Poll::Ready(Err(_)), with E,
    <T, E> Poll<Option<Result<T, E>>>, leaves on Poll::Ready(Some(Err(_))), with E,
}

/// Sees an operand of a comparison: its site, its type's name, its address and its size. The site
/// of a left operand is even, and that of its right operand is the next number.
pub type OperandObserver = fn(u32, &'static str, *const u8, usize);

static OPERAND_OBSERVER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

pub fn observe_operands(observer: OperandObserver) {
    OPERAND_OBSERVER.store(observer as *mut (), Relaxed);
}

/// Shows an operand to the test generator. With no bound on `T`, inference is undisturbed.
#[inline]
pub fn tap<T: ?Sized>(site: u32, operand: &T) -> &T {
    let address = ptr::from_ref(operand).cast();
    show_operand(site, any::type_name::<T>(), address, mem::size_of_val(operand));
    operand
}

#[inline(never)]
fn show_operand(site: u32, type_name: &'static str, address: *const u8, size: usize) {
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let observer: Option<OperandObserver> =
        unsafe { mem::transmute(OPERAND_OBSERVER.load(Relaxed)) };
    if let Some(observer) = observer {
        observer(site, type_name, address, size);
    }
}
