//! A named pipe through which the user's own processes can talk to us.

use super::handles::{checked, owned, wide};
use std::os::windows::io::AsRawHandle;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::{fs::File, io, mem, ptr, thread, time::Duration};
use windows_sys::Win32::Foundation::{ERROR_NO_DATA, ERROR_PIPE_BUSY, ERROR_PIPE_CONNECTED};
use windows_sys::Win32::Storage::FileSystem::{FILE_FLAG_FIRST_PIPE_INSTANCE, PIPE_ACCESS_DUPLEX};
use windows_sys::Win32::System::Pipes::{
    ConnectNamedPipe, CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES,
};

const BUFFER_BYTES: u32 = 1 << 16;

pub struct Listener {
    address: PathBuf,
    /// The instance of the pipe that the next client gets.
    waiting: Mutex<File>,
}

impl Listener {
    pub fn open() -> io::Result<Self> {
        let address = new_address();
        Ok(Self { waiting: instance(&address, FILE_FLAG_FIRST_PIPE_INSTANCE)?.into(), address })
    }

    pub fn address(&self) -> &Path {
        &self.address
    }

    pub fn accept(&self) -> io::Result<File> {
        let mut waiting = self.waiting.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the pipe is synchronous, so it needs no `OVERLAPPED`.
        match checked(unsafe { ConnectNamedPipe(waiting.as_raw_handle(), ptr::null_mut()) }) {
            // The client came first, and may have gone. What it wrote can still be read.
            Err(error) if is(&error, ERROR_PIPE_CONNECTED) || is(&error, ERROR_NO_DATA) => {}
            other => other?,
        }
        Ok(mem::replace(&mut *waiting, instance(&self.address, 0)?))
    }
}

pub(super) fn new_address() -> PathBuf {
    format!(r"\\.\pipe\mcdc-{:032x}", fastrand::u128(..)).into()
}

/// By default, no other user may write to it.
pub(super) fn instance(address: &Path, flags: u32) -> io::Result<File> {
    let (name, access, room) = (wide(address), PIPE_ACCESS_DUPLEX | flags, BUFFER_BYTES);
    let (mode, most) = (PIPE_REJECT_REMOTE_CLIENTS, PIPE_UNLIMITED_INSTANCES);
    // SAFETY: the name ends in a zero, and the handle is new.
    unsafe {
        owned(CreateNamedPipeW(name.as_ptr(), access, mode, most, room, room, 0, ptr::null()))
    }
    .map(File::from)
}

pub fn connect(address: &Path) -> io::Result<File> {
    loop {
        match File::options().read(true).write(true).open(address) {
            Err(error) if is(&error, ERROR_PIPE_BUSY) => thread::sleep(Duration::from_millis(1)),
            other => return other,
        }
    }
}

pub(super) fn is(error: &io::Error, code: u32) -> bool {
    error.raw_os_error() == Some(code.cast_signed())
}
