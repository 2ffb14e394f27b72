//! Records the address of a segmentation fault, by which the search tells a device's register from
//! a wild pointer.

use super::traps::{self, SignalAction, ADDRESS, SEGMENTATION_FAULT};
use crate::progress::ProgressPage;
use std::cell::Cell;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;

thread_local! {
    /// Where to record it, and what would have happened at a fault otherwise.
    static WATCH: Cell<Option<(&'static ProgressPage, SignalAction)>> = const { Cell::new(None) };
}

pub(crate) fn record_in(page: &'static ProgressPage) {
    WATCH.set(Some((page, traps::handle(SEGMENTATION_FAULT, Some(on_fault)))));
}

/// The instruction then runs again and meets the earlier handler, which reports a stack overflow.
extern "C" fn on_fault(signal: c_int, info: &[usize; 4], _: &mut [usize; 56]) {
    match WATCH.take() {
        Some((page, earlier)) => {
            page.bad_address.store(info[ADDRESS] as u64, Relaxed);
            earlier.install(signal)
        }
        None => traps::handle(signal, None),
    };
}
