//! All that the runtime asks of the operating system.

use core::ffi::{c_char, c_int, c_long, c_ulong, CStr};
use core::ptr;

#[cfg(not(any(target_os = "linux", target_vendor = "apple")))]
compile_error!("cargo mcdc can record only on Linux and macOS targets");

const WRITE_ONLY: c_int = 1;
const APPEND: c_int = if cfg!(target_os = "linux") { 0o2000 } else { 0x8 };
const CLOSE_ON_EXEC: c_int = if cfg!(target_os = "linux") { 0o2000000 } else { 0x100_0000 };
const READ_AND_WRITE: c_int = 3;
const PRIVATE_ANONYMOUS: c_int = if cfg!(target_os = "linux") { 0x22 } else { 0x1002 };
/// The resource limit whose value marks a run: on file locks, or else on processor time.
const MARK: c_int = if cfg!(target_os = "linux") { 10 } else { 0 };

#[repr(C)]
struct Slice(*const u8, usize);

// Named, since a `no_std` crate may link no C library of its own accord.
#[cfg_attr(not(target_feature = "crt-static"), link(name = "c"))]
extern "C" {
    fn open(path: *const u8, flags: c_int, ...) -> c_int;
    fn writev(file: c_int, parts: *const Slice, count: c_int) -> isize;
    fn close(file: c_int) -> c_int;
    fn unlink(path: *const u8) -> c_int;
    fn mmap(
        at: *mut u8,
        size: usize,
        access: c_int,
        flags: c_int,
        file: c_int,
        offset: c_long,
    ) -> *mut u8;
    fn getenv(name: *const c_char) -> *const c_char;
    fn getpid() -> u32;
    fn getppid() -> u32;
    fn getpgrp() -> u32;
    fn getrlimit(resource: c_int, limits: *mut c_ulong) -> c_int;
    fn time(result: *mut c_long) -> c_long;
    #[cfg_attr(target_vendor = "apple", link_name = "__error")]
    fn __errno_location() -> *mut c_int;
    #[cfg(target_os = "linux")]
    fn readlink(path: *const c_char, buffer: *mut u8, size: usize) -> isize;
    #[cfg(target_vendor = "apple")]
    fn _NSGetExecutablePath(buffer: *mut u8, size: *mut u32) -> c_int;
}

pub fn keeping_errno(work: impl FnOnce()) {
    // SAFETY: the location is valid for as long as this thread lives.
    let saved = unsafe { *__errno_location() };
    work();
    // SAFETY: as above.
    unsafe { *__errno_location() = saved };
}

/// Appends in one write, which other processes cannot interleave. `path` ends in a zero.
pub fn append(path: &[u8], parts: [&[u8]; 5]) -> bool {
    let length: usize = parts.iter().map(|part| part.len()).sum();
    let parts = parts.map(|part| Slice(part.as_ptr(), part.len()));
    // SAFETY: the path is terminated, the slices outlive the call, and the file is ours to close.
    unsafe {
        let file = open(path.as_ptr(), WRITE_ONLY | APPEND | CLOSE_ON_EXEC);
        file >= 0 && (writev(file, parts.as_ptr(), 5) == length as isize) & (close(file) == 0)
    }
}

/// `path` ends in a zero.
pub fn remove(path: &[u8]) {
    // SAFETY: the path is terminated.
    unsafe { unlink(path.as_ptr()) };
}

/// Memory from the kernel and not from the user's allocator. Null if there is none.
pub fn zeroed_pages(size: usize) -> *mut u8 {
    let mut pages = ptr::null_mut();
    keeping_errno(|| {
        // SAFETY: with no address given, no existing memory is affected.
        pages = unsafe { mmap(pages, size, READ_AND_WRITE, PRIVATE_ANONYMOUS, -1, 0) };
    });
    if pages as isize == -1 {
        ptr::null_mut()
    } else {
        pages
    }
}

pub fn variable(name: &CStr) -> Option<&CStr> {
    // SAFETY: `getenv` gives null or a terminated string, which lasts until the variable is set
    // again, and only test runners and the wrapper set the ones that we read.
    unsafe { getenv(name.as_ptr()).as_ref().map(|start| CStr::from_ptr(start)) }
}

/// The ids of this process, its parent and its group.
pub fn family() -> [u32; 3] {
    // SAFETY: these calls take nothing and cannot fail.
    unsafe { [getpid(), getppid(), getpgrp()] }
}

/// What this process has inherited from the run that started it.
pub fn mark() -> u32 {
    let mut limits = [0; 4];
    // SAFETY: there is room for two limits of 64 bits, whatever the width of a `long`.
    unsafe { getrlimit(MARK, limits.as_mut_ptr()) };
    limits[0] as u32
}

pub fn seconds() -> u64 {
    // SAFETY: null is allowed.
    unsafe { time(ptr::null_mut()) as u64 }
}

/// The path of the running program, or nothing if it cannot be had. `buffer` comes zeroed.
pub fn executable(buffer: &mut [u8; 1024]) -> &[u8] {
    // SAFETY: the size given is within the buffer.
    unsafe {
        #[cfg(target_os = "linux")]
        readlink(c"/proc/self/exe".as_ptr(), buffer.as_mut_ptr(), buffer.len());
        #[cfg(target_vendor = "apple")]
        _NSGetExecutablePath(buffer.as_mut_ptr(), &mut 1024);
    }
    buffer.split(|byte| *byte == 0).next().unwrap_or_default()
}
