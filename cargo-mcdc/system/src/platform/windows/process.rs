//! What Windows shows of a running process.

use super::handles::{checked, owned, size};
use crate::paths::canonical;
use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::{hash::Hasher, path::Path, ptr, time::Duration};
use windows_sys::Win32::Foundation::{ERROR_ACCESS_DENIED, HANDLE, STILL_ACTIVE};
use windows_sys::Win32::System::Diagnostics::Debug::ReadProcessMemory;
use windows_sys::Win32::System::Memory::{
    MEM_COMMIT, MEM_MAPPED, MEMORY_BASIC_INFORMATION, PAGE_EXECUTE_READWRITE, PAGE_READWRITE,
    PAGE_WRITECOPY, VirtualQueryEx,
};
use windows_sys::Win32::System::ProcessStatus::{K32GetProcessMemoryInfo, PROCESS_MEMORY_COUNTERS};
use windows_sys::Win32::System::Threading::{
    GetExitCodeProcess, GetProcessIoCounters, IO_COUNTERS, OpenProcess, PROCESS_QUERY_INFORMATION,
    PROCESS_VM_READ, QueryFullProcessImageNameW,
};
use windows_sys::core::BOOL;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Process(pub u32);

impl Process {
    pub fn exists(self) -> bool {
        let is_anothers =
            |error: std::io::Error| error.raw_os_error() == Some(ERROR_ACCESS_DENIED.cast_signed());
        // SAFETY: there is room for the code.
        let code = self.ask(|process, code: &mut u32| unsafe { GetExitCodeProcess(process, code) });
        code.map_or_else(is_anothers, |code| code.cast_signed() == STILL_ACTIVE)
    }

    pub fn runs(self, executable: &Path) -> bool {
        let (mut name, mut length) = ([0; 4096], 4096);
        // SAFETY: the length is that of the buffer.
        let named = self.ask(|process, (): &mut ()| unsafe {
            QueryFullProcessImageNameW(process, 0, name.as_mut_ptr(), &mut length)
        });
        let own = named.and_then(|()| canonical(OsString::from_wide(&name[..length as usize])));
        own.is_ok_and(|own| canonical(executable).is_ok_and(|it| it == own))
    }

    /// The bytes of memory that it has touched. What it has only reserved costs nothing.
    pub fn memory(self) -> u64 {
        // SAFETY: the size is that of the structure.
        let counters = self.ask(|process, it: &mut PROCESS_MEMORY_COUNTERS| unsafe {
            K32GetProcessMemoryInfo(process, it, size(it))
        });
        counters.map_or(0, |it| it.WorkingSetSize as u64)
    }

    /// The bytes that it has written.
    pub fn output(self) -> u64 {
        self.transfers().WriteTransferCount
    }

    /// Windows does not count how long a thread has waited for a processor.
    pub fn time_queued(self) -> Duration {
        Duration::ZERO
    }

    /// Hashes as much of the `length` bytes at `address` as can be read.
    pub fn hash_bytes(self, address: u64, length: usize, hasher: &mut impl Hasher) {
        let Ok(process) = self.open() else { return };
        let process = process.as_raw_handle();
        let end = region(process, address).map_or(address, |it| end_of(&it));
        let bytes = read_memory(process, address, length.min((end - address) as usize));
        hasher.write(&bytes.unwrap_or_default());
    }

    /// Hashes its private memory, and how much it has read and written. `None` if that cannot be
    /// read, or is too much to read quickly.
    pub fn hash_state(self, hasher: &mut impl Hasher) -> Option<()> {
        const MAX_BYTES: usize = 256 << 20;
        const WRITABLE: [u32; 3] = [PAGE_READWRITE, PAGE_WRITECOPY, PAGE_EXECUTE_READWRITE];
        let (process, transfers) = (self.open().ok()?, self.transfers());
        let (process, mut total) = (process.as_raw_handle(), 0);
        hasher.write_u64(transfers.ReadOperationCount);
        hasher.write_u64(transfers.WriteOperationCount);
        let all = std::iter::successors(region(process, 0), |last| region(process, end_of(last)));
        let is_private = |it: &MEMORY_BASIC_INFORMATION| {
            it.State == MEM_COMMIT && it.Type != MEM_MAPPED && WRITABLE.contains(&it.Protect)
        };
        for MEMORY_BASIC_INFORMATION { BaseAddress: start, RegionSize: length, .. } in
            all.filter(is_private)
        {
            total = Some(total + length).filter(|total| *total <= MAX_BYTES)?;
            hasher.write_usize(start.addr());
            hasher.write(&read_memory(process, start as u64, length)?);
        }
        (total > 0).then_some(())
    }

    fn transfers(self) -> IO_COUNTERS {
        // SAFETY: there is room for the counters.
        let counters = self.ask(|process, it| unsafe { GetProcessIoCounters(process, it) });
        counters.unwrap_or_default()
    }

    /// What `call` fills in, given a handle to the process.
    fn ask<T: Default>(self, call: impl FnOnce(HANDLE, &mut T) -> BOOL) -> std::io::Result<T> {
        let (process, mut answer) = (self.open()?, T::default());
        checked(call(process.as_raw_handle(), &mut answer)).map(|()| answer)
    }

    fn open(self) -> std::io::Result<OwnedHandle> {
        // SAFETY: the handle is new.
        unsafe { owned(OpenProcess(PROCESS_QUERY_INFORMATION | PROCESS_VM_READ, 0, self.0)) }
    }
}

pub(super) fn read_memory(process: HANDLE, address: u64, length: usize) -> Option<Vec<u8>> {
    let mut bytes = vec![0; length];
    let (from, to) = (address as _, bytes.as_mut_ptr().cast());
    // SAFETY: there is room for the bytes, and the system checks the other process's address.
    (unsafe { ReadProcessMemory(process, from, to, length, ptr::null_mut()) } != 0).then_some(bytes)
}

/// The pages from that of `address` on that are all alike.
fn region(process: HANDLE, address: u64) -> Option<MEMORY_BASIC_INFORMATION> {
    let mut region = MEMORY_BASIC_INFORMATION::default();
    // SAFETY: the size is that of the structure.
    let written =
        unsafe { VirtualQueryEx(process, address as _, &mut region, size_of_val(&region)) };
    (written != 0).then_some(region)
}

fn end_of(region: &MEMORY_BASIC_INFORMATION) -> u64 {
    region.BaseAddress as u64 + region.RegionSize as u64
}
