//! The part of Windows's API that the harness calls.
#![allow(non_snake_case)]

use std::ffi::c_void;
use std::io;
use std::os::windows::io::RawHandle as Handle;

pub const THIS_PROCESS: Handle = -1_isize as Handle;
pub const STANDARD_INPUT: u32 = -10_i32 as u32;

pub const NO_RIGHTS: u32 = 1;
pub const READ_ONLY: u32 = 2;
pub const READ_WRITE: u32 = 4;

/// The start of an `EXCEPTION_RECORD`.
#[repr(C)]
pub struct Exception {
    pub code: u32,
    _flags: u32,
    _cause: usize,
    pub instruction: usize,
    _count: u32,
    /// For an access violation: 1 if it was a write, and the address.
    pub information: [usize; 2],
}

/// The start of x86-64's `CONTEXT`.
#[repr(C)]
pub struct Registers {
    _before_flags: [u32; 17],
    pub flags: u32,
    _debug_and_rax: [usize; 7],
    pub first_argument: usize,
    pub second_argument: usize,
    _rbx_to_r8: [usize; 6],
    pub fourth_argument: usize,
    _r10_to_r15: [usize; 6],
    pub instruction: usize,
}

pub type Handler = extern "system" fn(&mut ExceptionPointers) -> i32;

#[repr(C)]
pub struct ExceptionPointers<'a>(pub &'a Exception, pub &'a mut Registers);

/// `JOBOBJECT_EXTENDED_LIMIT_INFORMATION`.
#[repr(C)]
#[derive(Default)]
pub struct JobLimits {
    pub times: [u64; 2],
    pub flags: u32,
    pub working_set: [usize; 2],
    pub processes: u32,
    pub affinity: usize,
    pub scheduling_and_counters: [u64; 7],
    pub process_memory: usize,
    pub other_memory: [usize; 3],
}

/// `TOKEN_MANDATORY_LABEL`: a security identifier and its attributes.
#[repr(C)]
pub struct IntegrityLabel<'a>(pub &'a [u32; 3], pub u32);

#[link(name = "kernel32")]
extern "system" {
    pub fn AddVectoredExceptionHandler(is_first: u32, handler: Handler) -> Handle;
    pub fn AssignProcessToJobObject(job: Handle, process: Handle) -> i32;
    pub fn CreateFileMappingW(
        file: Handle,
        security: usize,
        rights: u32,
        size_high: u32,
        size_low: u32,
        name: usize,
    ) -> Handle;
    pub fn CreateJobObjectW(security: usize, name: usize) -> Handle;
    pub fn GetCurrentThreadId() -> u32;
    pub fn GetModuleHandleA(name: *const u8) -> usize;
    pub fn GetProcAddress(module: usize, name: *const u8) -> usize;
    pub fn K32GetProcessMemoryInfo(process: Handle, counters: &mut [usize; 9], size: u32) -> i32;
    pub fn MapViewOfFile(of: Handle, rights: u32, high: u32, low: u32, size: usize) -> *mut c_void;
    pub fn SetErrorMode(mode: u32) -> u32;
    pub fn SetInformationJobObject(job: Handle, class: i32, limits: &JobLimits, size: u32) -> i32;
    pub fn SetStdHandle(stream: u32, file: Handle) -> i32;
    pub fn VirtualAlloc(at: usize, size: usize, kind: u32, rights: u32) -> usize;
    pub fn VirtualFree(at: usize, size: usize, kind: u32) -> i32;
    pub fn VirtualProtect(at: usize, size: usize, rights: u32, earlier: &mut u32) -> i32;
}

#[link(name = "advapi32")]
extern "system" {
    pub fn OpenProcessToken(process: Handle, rights: u32, token: &mut Handle) -> i32;
    pub fn SetTokenInformation(token: Handle, class: i32, label: &IntegrityLabel, size: u32)
        -> i32;
}

#[link(name = "ntdll")]
extern "system" {
    fn NtTerminateProcess(process: Handle, code: u32) -> i32;
}

pub fn checked(has_succeeded: bool) -> io::Result<()> {
    has_succeeded.then_some(()).ok_or_else(io::Error::last_os_error)
}

/// Ends the process with no other call, which might meet a breakpoint.
pub fn end(code: u32) {
    // SAFETY: the call has no precondition.
    unsafe { NtTerminateProcess(THIS_PROCESS, code) };
}
