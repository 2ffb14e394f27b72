//! What all Unix systems do alike.

use std::ffi::{c_int, c_long, c_void};
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::{io, ptr};

/// Limits what the code under test can print while its standard error is being kept in a file.
const MAX_OUTPUT: u64 = 16 << 20;

extern "C" {
    fn dup2(from: c_int, to: c_int) -> c_int;
    fn mmap(
        at: *mut c_void,
        len: usize,
        prot: c_int,
        flags: c_int,
        fd: c_int,
        offset: c_long,
    ) -> *mut c_void;
    fn setrlimit(resource: c_int, limits: *const [usize; 2]) -> c_int;
}

pub(super) fn checked(result: impl Into<i64>) -> io::Result<()> {
    if result.into() == 0 {
        Ok(())
    } else {
        Err(io::Error::last_os_error())
    }
}

pub(crate) fn take_stdin() -> io::Result<File> {
    let socket = io::stdin().as_fd().try_clone_to_owned()?;
    let null = File::open("/dev/null")?;
    // SAFETY: both descriptors are open, and descriptor 0 stays open.
    checked(unsafe { dup2(null.as_raw_fd(), 0) })?;
    Ok(socket.into())
}

pub(crate) fn map(file: &File, bytes: usize) -> io::Result<*mut c_void> {
    const READ_WRITE: c_int = 3;
    const SHARED: c_int = 1;
    // SAFETY: a new mapping, at an address of the kernel's choice, disturbs nothing.
    let start = unsafe { mmap(ptr::null_mut(), bytes, READ_WRITE, SHARED, file.as_raw_fd(), 0) };
    checked(start as usize == usize::MAX).map(|()| start)
}

pub(super) fn limit_resources(megabytes: u64) {
    const FILE_SIZE: c_int = 1;
    const DATA: c_int = 2;
    const CORE: c_int = 4;
    for (resource, limit) in [(CORE, 0), (FILE_SIZE, MAX_OUTPUT), (DATA, megabytes << 20)] {
        // SAFETY: the array has the layout of `struct rlimit`. The call fails only where the
        // limit is lower already, or on macOS, which refuses so low a limit on data.
        unsafe { setrlimit(resource, &[limit as usize; 2]) };
    }
}
