//! Replaces the C library's functions for the clock, randomness and the environment, so that an
//! audit sees them. They answer without a system call, so seccomp would not.

use super::traps::{variables, ARCH, GETRANDOM};
use crate::accesses::note;
use crate::protocol::AmbientAccess;
use std::ffi::{c_char, c_int, c_long, c_uint, c_void, CStr};
use std::ptr;

const CLOCK_GETTIME: c_long = [228, 113][ARCH];
const WALL_CLOCK: c_int = 0;
const PROCESSOR_CLOCK: c_int = 2;

extern "C" {
    fn syscall(number: c_long, ...) -> c_long;
}

#[no_mangle]
unsafe extern "C" fn clock_gettime(which: c_int, time: *mut [i64; 2]) -> c_int {
    note(|| AmbientAccess::Clock);
    // SAFETY: the kernel writes only `time`, which the caller vouches for.
    unsafe { syscall(CLOCK_GETTIME, c_long::from(which), time) as c_int }
}

#[no_mangle]
extern "C" fn gettimeofday(time: Option<&mut [i64; 2]>, _zone: *mut c_void) -> c_int {
    let mut now = [0; 2];
    // SAFETY: the array has the layout of `struct timespec`.
    let status = unsafe { clock_gettime(WALL_CLOCK, &mut now) };
    time.into_iter().for_each(|time| *time = [now[0], now[1] / 1000]);
    status
}

#[no_mangle]
extern "C" fn time(seconds: Option<&mut i64>) -> i64 {
    let mut now = [0; 2];
    gettimeofday(Some(&mut now), ptr::null_mut());
    seconds.into_iter().for_each(|seconds| *seconds = now[0]);
    now[0]
}

#[no_mangle]
extern "C" fn timespec_get(time: &mut [i64; 2], base: c_int) -> c_int {
    // SAFETY: the array has the layout of `struct timespec`.
    unsafe { clock_gettime(WALL_CLOCK, time) };
    base
}

/// In microseconds.
#[no_mangle]
extern "C" fn clock() -> i64 {
    let mut used = [0; 2];
    // SAFETY: the array has the layout of `struct timespec`.
    unsafe { clock_gettime(PROCESSOR_CLOCK, &mut used) };
    used[0] * 1_000_000 + used[1] / 1000
}

#[no_mangle]
unsafe extern "C" fn getrandom(buffer: *mut c_void, length: usize, flags: c_uint) -> isize {
    note(|| AmbientAccess::Randomness);
    // SAFETY: the kernel writes only `buffer`, which the caller vouches for.
    unsafe { syscall(GETRANDOM.into(), buffer, length, c_long::from(flags)) as isize }
}

#[no_mangle]
unsafe extern "C" fn getenv(name: *const c_char) -> *const c_char {
    // SAFETY: the caller passes a C string, and the variables are a list of those, ended by null.
    unsafe {
        let name = CStr::from_ptr(name);
        note(|| AmbientAccess::Variable(name.to_string_lossy().into()));
        let mut next = variables();
        while !next.is_null() && !(*next).is_null() {
            let entry = CStr::from_ptr(*next).to_bytes();
            if let Some([b'=', value @ ..]) = entry.strip_prefix(name.to_bytes()) {
                return value.as_ptr().cast();
            }
            next = next.add(1);
        }
        ptr::null()
    }
}
