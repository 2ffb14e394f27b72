//! The calls of the C library, on Linux and macOS.
//!
//! The constants are those of macOS, and of Linux on the architectures for which the tool chooses
//! this transport. Others, such as MIPS and SPARC, have their own.

use super::Bytes;
use core::ffi::{c_int, c_long};
use core::ptr;

const WRITE_ONLY: c_int = 1;
const APPEND: c_int = if cfg!(target_os = "linux") { 0o2000 } else { 0x8 };
const CLOSE_ON_EXEC: c_int = if cfg!(target_os = "linux") { 0o2000000 } else { 0x100_0000 };
const READ_AND_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = if cfg!(target_os = "linux") { 0x22 } else { 0x1002 };
/// The resource limit whose value identifies a run: `RLIMIT_LOCKS` on Linux, or else `RLIMIT_CPU`.
const MARKER_LIMIT: c_int = if cfg!(target_os = "linux") { 10 } else { 0 };

/// As wide as `off_t` and `rlim_t`, which have 64 bits in musl and x32 whatever a `long` has.
#[cfg(any(target_env = "musl", target_env = "ohos", target_arch = "x86_64"))]
type Size = i64;
#[cfg(not(any(target_env = "musl", target_env = "ohos", target_arch = "x86_64")))]
type Size = c_long;

// Named, since a `no_std` crate may link no C library of its own accord.
#[cfg_attr(not(target_feature = "crt-static"), link(name = "c"))]
extern "C" {
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
    fn writev(file: c_int, parts: *const Bytes, count: c_int) -> isize;
    fn close(file: c_int) -> c_int;
    fn unlink(path: *const u8) -> c_int;
    fn mmap(
        at: *mut u8,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: Size,
    ) -> *mut u8;
    fn getenv(name: *const u8) -> *const u8;
    fn strlen(text: *const u8) -> usize;
    fn getpid() -> u32;
    fn getppid() -> u32;
    fn getpgrp() -> u32;
    fn getrlimit(resource: c_int, limits: *mut [Size; 2]) -> c_int;
    fn time(result: *mut u8) -> c_long;
    #[cfg_attr(target_vendor = "apple", link_name = "__error")]
    fn __errno_location() -> *mut c_int;
    #[cfg(target_os = "linux")]
    fn readlink(path: *const u8, buffer: *mut [u8; 1024], size: usize) -> isize;
    #[cfg(target_vendor = "apple")]
    fn _NSGetExecutablePath(buffer: *mut [u8; 1024], size: *mut u32) -> c_int;
}

pub fn errno() -> c_int {
    // SAFETY: the location is valid for as long as this thread lives.
    unsafe { *__errno_location() }
}

pub fn set_errno(value: c_int) {
    // SAFETY: as in `errno`.
    unsafe { *__errno_location() = value };
}

/// Appends in one write, which other processes cannot interleave, and leaves no file open.
///
/// # Safety
///
/// `path` ends in a zero, and every part can be read.
pub unsafe fn append(path: *const u8, parts: &[Bytes; 5]) -> bool {
    let [a, b, c, d, e] = parts;
    let length = a.length + b.length + c.length + d.length + e.length;
    let file = open(path, WRITE_ONLY | APPEND | CLOSE_ON_EXEC);
    file >= 0 && (writev(file, parts as *const Bytes, 5) == length as isize) & (close(file) == 0)
}

/// # Safety
///
/// `path` ends in a zero.
pub unsafe fn remove(path: *const u8) {
    unlink(path);
}

/// Memory from the kernel and not from the user's allocator. Null if there is none.
pub fn zeroed_pages(size: usize) -> *mut u8 {
    let (errno, none) = (errno(), ptr::null_mut());
    // SAFETY: with no address given, no existing memory is affected.
    let pages = unsafe { mmap(none, size, READ_AND_WRITE, PRIVATE_ANONYMOUS, -1, 0) };
    set_errno(errno);
    if pages as isize == -1 {
        none
    } else {
        pages
    }
}

/// The value of an environment variable. `name` ends in a zero, and one follows the value.
pub fn variable(name: &str) -> Bytes {
    // SAFETY: `getenv` gives null or a terminated string, which lasts until the variable is set
    // again, and only test runners and the wrapper set the ones that we read.
    unsafe {
        let value = getenv(name.as_ptr());
        Bytes::of(value, if value.is_null() { 0 } else { strlen(value) })
    }
}

/// The ids of this process, its parent and its group.
pub fn process_ids() -> [u32; 3] {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { [getpid(), getppid(), getpgrp()] }
}

/// The value of the marker limit, inherited from the run that started this process.
pub fn marker(_control: &str) -> u32 {
    let mut limits = [0; 2];
    // SAFETY: there is room for both limits.
    unsafe { getrlimit(MARKER_LIMIT, &mut limits) };
    limits[0] as u32
}

#[cfg(mcdc_mutants)]
pub use for_mutants::{map_shared, save_registers, set_marker, sleep_briefly};

#[cfg(mcdc_mutants)]
mod for_mutants {
    use super::super::Registers;
    use super::*;
    use core::sync::atomic::AtomicU64;

    const BOTH_WAYS: c_int = 2;
    const FROM_END: c_int = 2;
    const SHARED: c_int = 1;
    const CORE: c_int = 4;

    extern "C" {
        fn lseek(file: c_int, offset: Size, from: c_int) -> Size;
        fn setrlimit(resource: c_int, limits: *const [Size; 2]) -> c_int;
        fn _setjmp(registers: *mut Registers) -> c_int;
        fn usleep(microseconds: u32) -> c_int;
    }

    /// # Safety
    ///
    /// `path` ends in a zero.
    pub unsafe fn map_shared(path: *const u8) -> Option<&'static [AtomicU64]> {
        let file = Some(open(path, BOTH_WAYS | CLOSE_ON_EXEC)).filter(|file| *file >= 0)?;
        let size = lseek(file, 0, FROM_END) as usize;
        let start = mmap(ptr::null_mut(), size, READ_AND_WRITE, SHARED, file, 0);
        close(file);
        (start as isize != -1).then(|| core::slice::from_raw_parts(start.cast(), size / 8))
    }

    /// Sets the marker limit of this process and its children, and keeps them from dumping core.
    pub fn set_marker(marker: u32) {
        for (resource, value) in [(MARKER_LIMIT, marker as Size), (CORE, 0)] {
            let mut limits = [0; 2];
            // SAFETY: there is room for both limits.
            unsafe {
                getrlimit(resource, &mut limits);
                setrlimit(resource, &[value, limits[1]]);
            }
        }
    }

    /// Saves the callee-saved registers, in which an optimised loop may keep its counter.
    #[inline(always)]
    pub fn save_registers(room: &mut Registers) {
        // SAFETY: the room is larger than any `jmp_buf`. Nothing jumps to it, so this returns once.
        unsafe { _setjmp(room) };
    }

    pub fn sleep_briefly() {
        // SAFETY: it takes only a number.
        unsafe { usleep(50) };
    }
}

/// It differs between two processes that get the same id.
pub fn clock() -> u64 {
    // SAFETY: null is allowed.
    unsafe { time(ptr::null_mut()) as u64 }
}

/// The path of the running program, or nothing if it cannot be had. `buffer` comes zeroed.
pub fn executable(buffer: &mut [u8; 1024]) -> Bytes {
    // SAFETY: the size given is within the buffer, and leaves it a last zero.
    unsafe {
        #[cfg(target_os = "linux")]
        readlink("/proc/self/exe\0".as_ptr(), buffer, 1023);
        #[cfg(target_vendor = "apple")]
        _NSGetExecutablePath(buffer, &mut 1023);
        Bytes::of(buffer, strlen(buffer as *const u8))
    }
}
