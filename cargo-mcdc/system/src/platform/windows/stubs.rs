//! The stubs in `ntdll.dll` through which every system call goes, and the registers of a thread in one.
//!
//! A stub has the same address in every process. It loads its number, tests a flag, and enters the
//! kernel. Our breakpoint takes the place of the test, since security software may replace the start.

use super::handles::{checked, wide};
use super::process::read_memory;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::{ffi::CStr, io, ptr, sync::LazyLock};
use windows_sys::Win32::Foundation::{HANDLE, STATUS_ACCESS_DENIED};
use windows_sys::Win32::System::Diagnostics::Debug::{
    CONTEXT, CONTEXT_CONTROL_AMD64, CONTEXT_INTEGER_AMD64, FlushInstructionCache, GetThreadContext,
    SetThreadContext, WriteProcessMemory,
};
use windows_sys::Win32::System::LibraryLoader::{GetModuleHandleW, GetProcAddress};
use windows_sys::Win32::System::Threading::{ResumeThread, SuspendThread};

pub const STUB_BYTES: u64 = 32;
/// Where the breakpoint is in a stub.
pub const BREAKPOINT_OFFSET: u64 = 8;
/// `test byte ptr [FLAG], 1`.
const TEST: [u8; 8] = [0xf6, 0x04, 0x25, 0x08, 0x03, 0xfe, 0x7f, 0x01];
/// It is in a page that all processes share.
const FLAG: usize = 0x7ffe_0308;
const ZERO_FLAG: u32 = 0x40;
const BREAKPOINT: u8 = 0xcc;
/// What follows the test: a jump that the flag decides, `syscall`, and `ret`.
const CALL_AND_RETURN: [u8; 5] = [0x75, 0x03, 0x0f, 0x05, 0xc3];

/// Where the idle threads of Windows's own pool wait, which most processes have.
pub static IDLE_WORKER_STUB: LazyLock<Option<u64>> =
    LazyLock::new(|| stub(c"NtWaitForWorkViaWorkerFactory"));

pub fn stub(name: &CStr) -> Option<u64> {
    // SAFETY: both names end in a zero, and `ntdll.dll` is always loaded.
    let function =
        unsafe { GetProcAddress(GetModuleHandleW(wide("ntdll").as_ptr()), name.as_ptr().cast()) };
    function.map(|function| function as usize as u64)
}

/// Puts a breakpoint in each of `stubs`, which are sorted and lie close together.
pub fn set_breakpoints(process: HANDLE, stubs: &[u64]) -> io::Result<()> {
    let unknown = || io::Error::other("`ntdll.dll` is not laid out as we know it");
    let (&start, last) = stubs.first().zip(stubs.last()).ok_or_else(unknown)?;
    let length = (last + STUB_BYTES - start) as usize;
    let mut code = read_memory(process, start, length).ok_or_else(unknown)?;
    for stub in stubs {
        let instruction = &mut code[(stub - start + BREAKPOINT_OFFSET) as usize..];
        let is_known = instruction.starts_with(&[&TEST[..], &CALL_AND_RETURN].concat());
        is_known.then(|| instruction[0] = BREAKPOINT).ok_or_else(unknown)?;
    }
    write_code(process, start, &code)?;
    mend_wine(process).unwrap_or(Ok(()))
}

/// Wine 8 loses a register when it shows an exception to a debugger, so that every panic would crash.
/// This removes the jump that it takes under one.
fn mend_wine(process: HANDLE) -> Option<io::Result<()>> {
    /// `cmp byte ptr [rax + BeingDebugged], 0`, and `jne`.
    const JUMP: [u8; 6] = [0x80, 0x78, 0x02, 0x00, 0x75, 0x05];
    let start = stub(c"wine_get_version").and(stub(c"RtlRaiseException"))?;
    let at = read_memory(process, start, 128)?.windows(JUMP.len()).position(|it| it == JUMP)?;
    Some(write_code(process, start + at as u64 + 4, &[0x90; 2]))
}

fn write_code(process: HANDLE, address: u64, code: &[u8]) -> io::Result<()> {
    let (to, from, length) = (address as _, code.as_ptr().cast(), code.len());
    // SAFETY: the code has this length, and only the other process's memory is changed.
    unsafe {
        checked(WriteProcessMemory(process, to, from, length, ptr::null_mut()))?;
        checked(FlushInstructionCache(process, to, length))
    }
}

#[repr(align(16))]
pub struct Registers(pub CONTEXT);

impl Registers {
    pub fn of_stopped(thread: &OwnedHandle) -> io::Result<Self> {
        let flags = CONTEXT_CONTROL_AMD64 | CONTEXT_INTEGER_AMD64;
        let mut registers = Self(CONTEXT { ContextFlags: flags, ..CONTEXT::default() });
        // SAFETY: the structure is aligned as the call needs.
        checked(unsafe { GetThreadContext(thread.as_raw_handle(), &mut registers.0) })?;
        Ok(registers)
    }

    pub fn of_running(thread: &OwnedHandle) -> io::Result<Self> {
        // SAFETY: the thread is of another process, so it holds no lock of ours.
        unsafe { SuspendThread(thread.as_raw_handle()) };
        let registers = Self::of_stopped(thread);
        // SAFETY: as above.
        unsafe { ResumeThread(thread.as_raw_handle()) };
        registers
    }

    /// The argument with this index, of a thread that is at a breakpoint.
    pub fn argument(&self, process: HANDLE, index: usize) -> Option<u64> {
        let in_register = [self.0.R10, self.0.Rdx, self.0.R8, self.0.R9].get(index).copied();
        in_register.or_else(|| read_word(process, self.0.Rsp + 8 * (1 + index as u64)))
    }

    /// Has the thread go on with the call, as if the test had run.
    pub fn allow(mut self, thread: &OwnedHandle, stub: u64) -> io::Result<()> {
        // SAFETY: the page is always mapped.
        let flag = unsafe { ptr::with_exposed_provenance::<u8>(FLAG).read_volatile() };
        self.0.EFlags = self.0.EFlags & !ZERO_FLAG | if flag & 1 == 0 { ZERO_FLAG } else { 0 };
        self.0.Rip = stub + BREAKPOINT_OFFSET + TEST.len() as u64;
        self.store(thread)
    }

    /// Has the thread return an error. It runs the stub's own `ret`, as a shadow stack requires.
    pub fn refuse(mut self, thread: &OwnedHandle, stub: u64) -> io::Result<()> {
        self.0.Rip = stub + BREAKPOINT_OFFSET + (TEST.len() + CALL_AND_RETURN.len() - 1) as u64;
        self.0.Rax = STATUS_ACCESS_DENIED.cast_unsigned().into();
        self.store(thread)
    }

    fn store(&self, thread: &OwnedHandle) -> io::Result<()> {
        // SAFETY: the structure is aligned, and the thread is of another process.
        checked(unsafe { SetThreadContext(thread.as_raw_handle(), &self.0) })
    }
}

pub fn read_word(process: HANDLE, address: u64) -> Option<u64> {
    Some(u64::from_le_bytes(read_memory(process, address, 8)?.try_into().ok()?))
}
