//! Windows, where two means confine the process.
//!
//! A job and the lowest integrity level make the kernel refuse a side effect. But the code under
//! test would get an error and carry on, and the search would never know. So each entry to the
//! kernel also gets a breakpoint, which ends the process first.

mod api;
mod breakpoints;
mod functions;
mod pages;

pub(crate) use pages::{set_armed, watch};

use crate::progress::ProgressPage;
use api::*;
use std::collections::hash_map::RandomState;
use std::ffi::c_void;
use std::fs::File;
use std::os::windows::io::{AsHandle, AsRawHandle, IntoRawHandle};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::OnceLock;
use std::{io, mem, panic, ptr};

pub const WATCHES_STATICS: bool = cfg!(target_arch = "x86_64");

/// The id of the thread that runs the trials, and where it records a bad address.
#[link_section = ".mcdc"]
static TRIALS: OnceLock<(u32, &ProgressPage)> = OnceLock::new();

pub(crate) fn take_stdin() -> io::Result<File> {
    let pipe = io::stdin().as_handle().try_clone_to_owned()?;
    let null = File::open(r"\\.\NUL")?.into_raw_handle();
    // SAFETY: the handle is open, and stays so.
    checked(unsafe { SetStdHandle(STANDARD_INPUT, null) } != 0)?;
    Ok(pipe.into())
}

pub(crate) fn map(file: &File, bytes: usize) -> io::Result<*mut c_void> {
    const FOR_WRITING: u32 = 2;
    // SAFETY: a new view, at an address of the kernel's choice, disturbs nothing.
    let start = unsafe {
        let mapping = CreateFileMappingW(file.as_raw_handle(), 0, READ_WRITE, 0, 0, 0);
        MapViewOfFile(mapping, FOR_WRITING, 0, 0, bytes)
    };
    checked(!start.is_null()).map(|()| start)
}

pub(crate) fn confine(megabytes: u64, audits: bool, page: &'static ProgressPage) -> io::Result<()> {
    const NO_DIALOGS: u32 = 0x8003;
    // SAFETY: the call has no precondition.
    unsafe { SetErrorMode(NO_DIALOGS) };
    // The first random number opens a device, and the first panic may load a library.
    let _seeded = RandomState::new();
    let _unwound = panic::catch_unwind(|| panic::resume_unwind(Box::new(())));
    let bytes = (megabytes << 20) as usize;
    let by_kernel = join_job(bytes).and(drop_integrity());
    if !cfg!(target_arch = "x86_64") {
        return Err(io::Error::other("on Windows that needs x86-64"));
    }
    // SAFETY: the handler has the type that Windows calls, and the other call has no precondition.
    unsafe {
        TRIALS.get_or_init(|| (GetCurrentThreadId(), page));
        checked(!AddVectoredExceptionHandler(1, on_exception).is_null())?;
    }
    let unenforced_limit = can_allocate(bytes).then_some(bytes);
    breakpoints::insert(functions::to_intercept(audits, unenforced_limit)?)?;
    by_kernel
}

/// Limits the memory, forbids other processes, and keeps a crash from being reported.
fn join_job(process_memory: usize) -> io::Result<()> {
    const EXTENDED_LIMITS: i32 = 9;
    let [processes, memory, no_crash_report] = [0x8, 0x100, 0x400];
    let flags = processes | memory | no_crash_report;
    let limits = JobLimits { flags, processes: 1, process_memory, ..JobLimits::default() };
    let size = mem::size_of::<JobLimits>() as u32;
    // SAFETY: the struct has the layout that its class says. A null job makes the next call fail.
    unsafe {
        let job = CreateJobObjectW(0, 0);
        checked(SetInformationJobObject(job, EXTENDED_LIMITS, &limits, size) != 0)?;
        checked(AssignProcessToJobObject(job, THIS_PROCESS) != 0)
    }
}

/// An untrusted process can open no file, registry key or other process for writing.
fn drop_integrity() -> io::Result<()> {
    const MAY_ADJUST: u32 = 0x80;
    const INTEGRITY_LEVEL: i32 = 25;
    /// The security identifier `S-1-16-0`.
    const UNTRUSTED: [u32; 3] = [0x101, 16 << 24, 0];
    let (mut token, label) = (ptr::null_mut(), IntegrityLabel(&UNTRUSTED, 0x20));
    let size = (mem::size_of::<IntegrityLabel>() + mem::size_of_val(&UNTRUSTED)) as u32;
    // SAFETY: the struct has the layout that its class says.
    unsafe {
        checked(OpenProcessToken(THIS_PROCESS, MAY_ADJUST, &mut token) != 0)?;
        checked(SetTokenInformation(token, INTEGRITY_LEVEL, &label, size) != 0)
    }
}

/// Wine accepts a job's memory limit, and ignores it.
fn can_allocate(bytes: usize) -> bool {
    let [commit, release] = [0x3000, 0x8000];
    // SAFETY: only the new memory is freed.
    unsafe {
        let start = VirtualAlloc(0, bytes, commit, READ_WRITE);
        start != 0 && VirtualFree(start, 0, release) != 0
    }
}

/// To get past a breakpoint or a watched page, this lifts it and has the processor stop again after
/// one instruction, when it is put back.
extern "system" fn on_exception(
    ExceptionPointers(exception, registers): &mut ExceptionPointers,
) -> i32 {
    const BREAKPOINT: u32 = 0x8000_0003;
    const SINGLE_STEP: u32 = 0x8000_0004;
    const ACCESS_VIOLATION: u32 = 0xC000_0005;
    const TRAP_FLAG: u32 = 0x100;
    let [resume, pass_on] = [-1, 0];
    let Some(&(thread, page)) = TRIALS.get() else { return pass_on };
    // SAFETY: the call has no precondition.
    let runs_trials = unsafe { GetCurrentThreadId() } == thread;
    let [kind, address] = exception.information;
    match exception.code {
        SINGLE_STEP => {
            breakpoints::restore();
            pages::close();
            return resume;
        }
        BREAKPOINT if breakpoints::lift(exception.instruction, registers, runs_trials) => {}
        ACCESS_VIOLATION if pages::open(address, kind == 1) => {}
        // Any other error of the processor is a crash. A panic has a higher code.
        code @ (BREAKPOINT | 0xC000_0000..=0xC000_FFFF) => {
            page.bad_address
                .store(if code == ACCESS_VIOLATION { address as u64 } else { 0 }, Relaxed);
            end(code);
        }
        _ => return pass_on,
    }
    registers.flags |= TRAP_FLAG;
    resume
}
