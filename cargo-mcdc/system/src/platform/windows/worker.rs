//! A child whose standard input is a two-way pipe, through which it also answers.

use super::channel::{connect, instance, is, new_address};
use super::guard::ProcessGuard;
use super::handles::{checked, owned};
use std::io::{self, Read, Write};
use std::os::windows::io::{AsRawHandle, OwnedHandle, RawHandle};
use std::os::windows::process::CommandExt;
use std::process::{Child, Command};
use std::{fmt, fs::File, ptr, time::Duration};
use windows_sys::Win32::Foundation::{
    ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, STATUS_STACK_BUFFER_OVERRUN, STATUS_STACK_OVERFLOW,
    WAIT_OBJECT_0,
};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Threading::{
    CREATE_NEW_PROCESS_GROUP, CreateEventW, INFINITE, WaitForSingleObject,
};
use windows_sys::core::BOOL;

/// Ctrl-C does not reach it. Dropping it ends it, and so does our own end.
pub struct Worker {
    child: Child,
    _guard: ProcessGuard,
    pipe: File,
    /// Set when a read or a write is over.
    event: OwnedHandle,
    /// In milliseconds.
    timeout: u32,
}

/// The exception that ended a process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Crash(i32);

impl Crash {
    /// Windows gives this code to every process that asks to fail fast.
    pub const ABORT: Self = Self(STATUS_STACK_BUFFER_OVERRUN);

    pub fn is_forbidden_call(self) -> bool {
        false
    }
}

impl fmt::Display for Crash {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.0 {
            STATUS_STACK_OVERFLOW => write!(out, "a stack overflow"),
            STATUS_STACK_BUFFER_OVERRUN => write!(out, "an abort"),
            code => write!(out, "exception {code:#X}"),
        }
    }
}

impl Worker {
    pub fn start(mut command: Command) -> io::Result<Self> {
        let address = new_address();
        let pipe = instance(&address, FILE_FLAG_FIRST_PIPE_INSTANCE | FILE_FLAG_OVERLAPPED)?;
        // SAFETY: the event needs no name, and its handle is new.
        let event = unsafe { owned(CreateEventW(ptr::null(), 1, 0, ptr::null())) }?;
        let child =
            command.stdin(connect(&address)?).creation_flags(CREATE_NEW_PROCESS_GROUP).spawn()?;
        Ok(Self { _guard: ProcessGuard::of(&child)?, child, pipe, event, timeout: INFINITE })
    }

    /// From now on a read that has waited so long fails with `WouldBlock`.
    pub fn set_timeout(&mut self, timeout: Duration) -> io::Result<()> {
        self.timeout = timeout.as_millis().try_into().map_err(io::Error::other)?;
        Ok(())
    }

    /// Gives its exit code, unless it crashed. If it has closed the pipe it is already exiting,
    /// and so keeps its own status.
    pub fn end(&mut self) -> io::Result<Result<i32, Crash>> {
        // This fails if it is exiting.
        let _ = self.child.kill();
        let code = self.child.wait()?.code().unwrap_or_default();
        let is_exception = matches!(code.cast_unsigned() >> 16, 0x8000 | 0xC000);
        Ok(if is_exception { Err(Crash(code)) } else { Ok(code) })
    }

    /// Has `begin` start a read or a write, and returns only when that is over or cancelled.
    fn transfer(
        &self,
        timeout: u32,
        begin: impl FnOnce(RawHandle, *mut OVERLAPPED) -> BOOL,
    ) -> io::Result<usize> {
        let (pipe, event) = (self.pipe.as_raw_handle(), self.event.as_raw_handle());
        let (mut state, mut bytes) = (OVERLAPPED { hEvent: event, ..OVERLAPPED::default() }, 0);
        match checked(begin(pipe, &raw mut state)) {
            Err(error) if !is(&error, ERROR_IO_PENDING) => return Err(error),
            _ => {}
        }
        // SAFETY: the handles are open, and the last call waits until Windows is done with `state`.
        let ended = checked(unsafe {
            if WaitForSingleObject(event, timeout) != WAIT_OBJECT_0 {
                CancelIoEx(pipe, &raw const state);
            }
            GetOverlappedResult(pipe, &raw const state, &mut bytes, 1)
        });
        match ended {
            Err(error) if is(&error, ERROR_OPERATION_ABORTED) => {
                Err(io::ErrorKind::WouldBlock.into())
            }
            other => other.map(|()| bytes as usize),
        }
    }
}

impl Read for Worker {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let (start, length) = (buffer.as_mut_ptr(), buffer.len() as u32);
        // SAFETY: the buffer outlives the transfer.
        self.transfer(self.timeout, |pipe, state| unsafe {
            ReadFile(pipe, start, length, ptr::null_mut(), state)
        })
    }
}

impl Write for Worker {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        // SAFETY: the bytes outlive the transfer.
        self.transfer(INFINITE, |pipe, state| unsafe {
            WriteFile(pipe, bytes.as_ptr(), bytes.len() as u32, ptr::null_mut(), state)
        })
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        // Its executable cannot be removed until it is gone.
        let _ = self.end();
    }
}
