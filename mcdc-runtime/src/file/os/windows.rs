//! The calls of Windows. Paths and variables are UTF-8 on our side, as they are on other systems.

use super::{digits, Bytes};
use core::ptr::{self, null_mut};

type Handle = *mut u8;
/// A path or a name, ended by a zero. Cargo cannot build in a directory that is nearly so deep.
type Wide = [u16; WIDE_LENGTH];

const WIDE_LENGTH: usize = 1024;
const UTF_8: u32 = 65001;
const READ: u32 = 0x8000_0000;
/// Only a handle that may read can take a lock.
const APPEND_AND_READ: u32 = 0x5;
const EXCLUSIVE: u32 = 0x2;
/// The high half of an offset that no trace reaches, so that a lock there keeps nobody from reading.
const FAR_OFFSET: u32 = 1 << 30;
const SHARE_ALL: u32 = 0x7;
const OPEN_EXISTING: u32 = 3;
const RESERVE_AND_COMMIT: u32 = 0x3000;
const RELEASE: u32 = 0x8000;
const PAGE_READ_AND_WRITE: u32 = 0x4;
const JOB_QUERY: u32 = 0x4;

/// An `OVERLAPPED`, of which a lock needs only the low and the high half of the offset.
#[repr(C)]
struct Offset([usize; 2], u32, u32, usize);

#[link(name = "kernel32")]
extern "system" {
    fn GetLastError() -> u32;
    fn SetLastError(code: u32);
    fn CreateFileW(
        path: *const Wide,
        access: u32,
        sharing: u32,
        security: *mut u8,
        creation: u32,
        flags: u32,
        template: Handle,
    ) -> Handle;
    fn ReadFile(file: Handle, to: *mut u32, size: u32, done: *mut u32, none: *mut u8) -> i32;
    fn WriteFile(file: Handle, from: *const u8, size: u32, done: *mut u32, none: *mut u8) -> i32;
    fn LockFileEx(file: Handle, flags: u32, zero: u32, low: u32, high: u32, at: *mut Offset)
        -> i32;
    fn UnlockFile(file: Handle, at_low: u32, at_high: u32, low: u32, high: u32) -> i32;
    fn DeleteFileW(path: *const Wide) -> i32;
    fn CloseHandle(handle: Handle) -> i32;
    fn VirtualAlloc(at: *mut u8, size: usize, kind: u32, access: u32) -> *mut u8;
    fn VirtualFree(at: *mut u8, size: usize, kind: u32) -> i32;
    fn MultiByteToWideChar(
        page: u32,
        flags: u32,
        from: *const u8,
        length: i32,
        to: *mut u16,
        room: i32,
    ) -> i32;
    fn WideCharToMultiByte(
        page: u32,
        flags: u32,
        from: *const Wide,
        length: i32,
        to: *mut u8,
        room: i32,
        default: *mut u8,
        used_default: *mut i32,
    ) -> i32;
    fn GetEnvironmentVariableW(name: *const Wide, value: *mut Wide, room: u32) -> u32;
    fn GetModuleFileNameW(module: Handle, path: *mut Wide, room: u32) -> u32;
    fn GetCurrentProcess() -> Handle;
    fn GetTickCount64() -> u64;
    fn OpenJobObjectW(access: u32, inherits: i32, name: *const Wide) -> Handle;
    fn IsProcessInJob(process: Handle, job: Handle, answer: *mut i32) -> i32;
}

#[link(name = "ntdll")]
extern "system" {
    fn NtQueryInformationProcess(
        process: Handle,
        class: u32,
        answer: *mut [usize; 6],
        size: u32,
        written: *mut u32,
    ) -> i32;
}

pub fn errno() -> u32 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { GetLastError() }
}

pub fn set_errno(value: u32) {
    // SAFETY: it takes only a number.
    unsafe { SetLastError(value) }
}

/// Joins two texts, which each end in a zero.
unsafe fn wide(start: *const u8, end: *const u8) -> Wide {
    let (mut text, room) = ([0; WIDE_LENGTH], WIDE_LENGTH as i32 - 1);
    let length = (MultiByteToWideChar(UTF_8, 0, start, -1, text.as_mut_ptr(), room) - 1).max(0);
    MultiByteToWideChar(UTF_8, 0, end, -1, text.as_mut_ptr().add(length as usize), room - length);
    text
}

/// `text` as UTF-8 that ends in a zero, in pages that are never freed. `length` is as the call
/// that wrote it has said, which is too much if there was no room.
fn narrow(text: &Wide, length: u32) -> Bytes {
    let room = 3 * length as usize;
    let pages = if length == 0 { null_mut() } else { zeroed_pages(room + 1) };
    if pages.is_null() || length as usize >= WIDE_LENGTH {
        return Bytes::NONE;
    }
    // SAFETY: each length is within its buffer.
    let written = unsafe {
        let (length, room) = (length as i32, room as i32);
        WideCharToMultiByte(UTF_8, 0, text, length, pages, room, null_mut(), null_mut())
    };
    Bytes::of(pages, written as usize)
}

unsafe fn open(path: &Wide, access: u32) -> Option<Handle> {
    let file = CreateFileW(path, access, SHARE_ALL, null_mut(), OPEN_EXISTING, 0, null_mut());
    if file as isize == -1 {
        None
    } else {
        Some(file)
    }
}

/// Appends in one write, which other processes cannot interleave, and leaves no file open.
///
/// # Safety
///
/// `path` ends in a zero, and every part can be read.
pub unsafe fn append(path: *const u8, parts: &[Bytes; 5]) -> bool {
    let [a, b, c, d, e] = parts;
    let record = zeroed_pages(a.length + b.length + c.length + d.length + e.length);
    let (mut length, mut written, mut next) = (0, 0, 0);
    while next < parts.len() && !record.is_null() {
        if parts[next].length > 0 {
            ptr::copy_nonoverlapping(parts[next].start, record.add(length), parts[next].length);
        }
        (length, next) = (length + parts[next].length, next + 1);
    }
    if let Some(file) = open(&wide(path, "\0".as_ptr()), APPEND_AND_READ) {
        // Under Wine, two appends at the same moment would be written to the same place.
        LockFileEx(file, EXCLUSIVE, 0, 1, 0, &mut Offset([0; 2], 0, FAR_OFFSET, 0));
        WriteFile(file, record, length as u32, &mut written, null_mut());
        UnlockFile(file, 0, FAR_OFFSET, 1, 0);
        CloseHandle(file);
    }
    VirtualFree(record, 0, RELEASE);
    written > 0 && written as usize == length
}

/// # Safety
///
/// `path` ends in a zero.
pub unsafe fn remove(path: *const u8) {
    DeleteFileW(&wide(path, "\0".as_ptr()));
}

/// Memory from the kernel and not from the user's allocator. Null if there is none.
pub fn zeroed_pages(size: usize) -> *mut u8 {
    let errno = errno();
    // SAFETY: with no address given, no existing memory is affected.
    let pages = unsafe { VirtualAlloc(null_mut(), size, RESERVE_AND_COMMIT, PAGE_READ_AND_WRITE) };
    set_errno(errno);
    pages
}

/// The value of an environment variable. `name` ends in a zero, and one follows the value.
pub fn variable(name: &str) -> Bytes {
    let mut value = [0; WIDE_LENGTH];
    // SAFETY: the name ends in a zero, and the room is that of the buffer.
    let length = unsafe {
        GetEnvironmentVariableW(&wide(name.as_ptr(), "\0".as_ptr()), &mut value, WIDE_LENGTH as u32)
    };
    narrow(&value, length)
}

/// The ids of this process and its parent, and its own again, since Windows has no process groups.
pub fn process_ids() -> [u32; 3] {
    // `PROCESS_BASIC_INFORMATION`, whose class is 0.
    let mut about = [0; 6];
    let size = core::mem::size_of_val(&about) as u32;
    // SAFETY: the size is that of the buffer.
    unsafe { NtQueryInformationProcess(GetCurrentProcess(), 0, &mut about, size, null_mut()) };
    [about[4] as u32, about[5] as u32, about[4] as u32]
}

/// The marker of the run that started this process, or 0. It is in the name of one of our jobs, and
/// a file whose path starts with `control` has the range of markers to try.
pub fn marker(control: &str) -> u32 {
    let (mut range, mut read, mut is_in_it) = ([0; 2], 0, 0);
    // SAFETY: each text ends in a zero, and each result has room.
    unsafe {
        if let Some(file) = open(&wide(control.as_ptr(), ".markers\0".as_ptr()), READ) {
            ReadFile(file, range.as_mut_ptr(), 8, &mut read, null_mut());
            CloseHandle(file);
        }
        while range[0] < range[1] {
            let mut number = [0; 11];
            number[..10].copy_from_slice(&digits(range[0]));
            let job = OpenJobObjectW(JOB_QUERY, 0, &wide("mcdc-\0".as_ptr(), number.as_ptr()));
            if !job.is_null() {
                IsProcessInJob(GetCurrentProcess(), job, &mut is_in_it);
                CloseHandle(job);
            }
            if is_in_it != 0 {
                return range[0];
            }
            range[0] += 1;
        }
    }
    0
}

#[cfg(mcdc_mutants)]
pub use for_mutants::{map_shared, save_registers, set_marker, sleep_briefly};

#[cfg(mcdc_mutants)]
mod for_mutants {
    use super::super::Registers;
    use super::*;
    use core::sync::atomic::AtomicU64;

    const WRITE: u32 = 0x4000_0000;
    const MAP_FOR_WRITING: u32 = 0x2;

    #[link(name = "kernel32")]
    extern "system" {
        fn GetFileSize(file: Handle, high: *mut u32) -> u32;
        fn CreateFileMappingW(
            file: Handle,
            security: *mut u8,
            access: u32,
            high: u32,
            low: u32,
            name: *mut u16,
        ) -> Handle;
        fn MapViewOfFile(mapping: Handle, access: u32, high: u32, low: u32, size: usize)
            -> *mut u8;
        fn RtlCaptureContext(room: *mut Registers);
        fn SwitchToThread() -> i32;
    }

    /// # Safety
    ///
    /// `path` ends in a zero.
    pub unsafe fn map_shared(path: *const u8) -> Option<&'static [AtomicU64]> {
        let file = open(&wide(path, "\0".as_ptr()), READ | WRITE)?;
        let size = GetFileSize(file, null_mut()) as usize;
        let mapping = CreateFileMappingW(file, null_mut(), PAGE_READ_AND_WRITE, 0, 0, null_mut());
        let start = MapViewOfFile(mapping, MAP_FOR_WRITING, 0, 0, 0);
        CloseHandle(mapping);
        CloseHandle(file);
        (!start.is_null()).then(|| core::slice::from_raw_parts(start.cast(), size / 8))
    }

    /// The tool has put this process in the marker's job.
    pub fn set_marker(_marker: u32) {}

    /// Saves the registers, in which an optimised loop may keep its counter.
    #[inline(always)]
    pub fn save_registers(room: &mut Registers) {
        // SAFETY: the room is large enough, and aligned.
        unsafe { RtlCaptureContext(room) };
    }

    /// The shortest sleep takes 15 ms, so this only gives way to other threads.
    pub fn sleep_briefly() {
        // SAFETY: it takes nothing.
        unsafe { SwitchToThread() };
    }
}

/// It differs between two processes that get the same id.
pub fn clock() -> u64 {
    // SAFETY: it takes nothing and cannot fail.
    unsafe { GetTickCount64() }
}

/// The path of the running program, or nothing if it cannot be had.
pub fn executable(_buffer: &mut [u8; 1024]) -> Bytes {
    let mut path = [0; WIDE_LENGTH];
    // SAFETY: the room is that of the buffer.
    let length = unsafe { GetModuleFileNameW(null_mut(), &mut path, WIDE_LENGTH as u32) };
    narrow(&path, length)
}
