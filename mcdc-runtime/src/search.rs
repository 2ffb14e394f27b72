//! Passes every evaluation, comparison and mutant switch to the test generator's harness.

use crate::expansions::{number_of, ExpandedProbe};
use crate::file;
use core::sync::atomic::{AtomicPtr, Ordering::Relaxed};
use core::{any, mem, ptr};

/// Sees a probe's id and mask. It may unwind.
type HitObserver = fn(u64, &[u64]);

/// Sees an operand of a comparison: its site, its type's name, its address and its size. The site
/// of a left operand is even, and that of its right operand is the next number.
type OperandObserver = fn(u32, &'static str, *const u8, usize);

/// Sees a mutant's number, and whether the mutant would change a value now. If it would, the result
/// says whether it is on. If not, the result says whether that is worth finding out.
type SwitchObserver = fn(u64, bool) -> bool;

// On Windows an audit would be interrupted at each probe, if these shared a page with a user's static.
#[cfg_attr(windows, link_section = ".mcdc")]
static SWITCH_OBSERVER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
#[cfg_attr(windows, link_section = ".mcdc")]
static OBSERVER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
#[cfg_attr(windows, link_section = ".mcdc")]
static OPERAND_OBSERVER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());

/// Sends every later evaluation, new or not, to `observer` and not to the trace.
pub fn observe(observer: HitObserver) {
    OBSERVER.store(observer as *mut (), Relaxed);
}

pub fn observe_operands(observer: OperandObserver) {
    OPERAND_OBSERVER.store(observer as *mut (), Relaxed);
}

pub fn observe_switches(observer: SwitchObserver) {
    SWITCH_OBSERVER.store(observer as *mut (), Relaxed);
}

pub fn flips(mutant: u64) -> bool {
    show_switch(mutant, true)
}

pub fn watches(mutant: u64) -> bool {
    show_switch(mutant, false)
}

#[inline(always)]
fn show_switch(mutant: u64, differs: bool) -> bool {
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let observer: Option<SwitchObserver> = unsafe { mem::transmute(SWITCH_OBSERVER.load(Relaxed)) };
    observer.is_some_and(|observer| observer(mutant, differs))
}

#[inline(always)]
pub fn hit(id: u64, mask: u64) {
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let observer: Option<HitObserver> = unsafe { mem::transmute(OBSERVER.load(Relaxed)) };
    match observer {
        Some(observer) => observer(id, &[mask]),
        None => file::hit(id, mask),
    }
}

#[inline(always)]
pub fn hit_expanded(probe: ExpandedProbe, mask: u64) {
    match OBSERVER.load(Relaxed).is_null() {
        true => file::hit_expanded(probe, mask),
        false => hit(number_of(probe), mask),
    }
}

#[inline(always)]
pub fn hit_wide(id: u64, mask: &[u64]) {
    // SAFETY: as in `hit`.
    let observer: Option<HitObserver> = unsafe { mem::transmute(OBSERVER.load(Relaxed)) };
    observer.unwrap_or(file::hit_wide)(id, mask);
}

/// Shows an operand to the test generator. With no bound on `T`, inference is undisturbed.
#[inline]
pub fn tap<T: ?Sized>(site: u32, operand: &T) -> &T {
    let address = (operand as *const T).cast();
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
