//! Takes the place of the C library's clock, so that a replay can show what depends on the time.
#![allow(unsafe_code)]

use crate::serve::IS_SKEWED;
use std::ffi::{c_int, c_long};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

const CLOCK_GETTIME: c_long = if cfg!(target_arch = "aarch64") { 113 } else { 228 };
const WALL_CLOCK: c_int = 0;
/// Every part of the date and of the time of day differs after so many seconds.
const ANOTHER_DAY: i64 = (403 * 24 + 13) * 3600 + 1111;

static READINGS: AtomicI64 = AtomicI64::new(0);

extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

/// When skewed, a second passes between two readings, or for the wall clock more than a year.
///
/// # Safety
///
/// `time` must point to a `struct timespec`.
#[no_mangle]
pub unsafe extern "C" fn clock_gettime(clock: c_int, time: *mut [i64; 2]) -> c_int {
    // SAFETY: the kernel writes only `time`, which the caller vouches for.
    unsafe {
        let status = syscall(CLOCK_GETTIME, c_long::from(clock), time);
        if status == 0 && IS_SKEWED.load(Relaxed) {
            let step = if clock == WALL_CLOCK { ANOTHER_DAY } else { 1 };
            (*time)[0] += step * (READINGS.fetch_add(1, Relaxed) + 1);
        }
        status as c_int
    }
}
