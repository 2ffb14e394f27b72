//! Appends each new evaluation to the trace at once, so that it survives any end of the process.

use crate::trace::{self, Header};
use crate::{os, seen};
use core::ffi::CStr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64};
use core::{mem, ptr};

/// Hands the current thread's name to a callback.
pub type ThreadNamer = fn(&mut dyn FnMut(Option<&str>));

type Observer = fn(u64, &[u64]);

static THREAD_NAMER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
static OBSERVER: AtomicPtr<()> = AtomicPtr::new(ptr::null_mut());
/// What ties this process's records together; 0 until it has introduced itself.
static PROCESS: AtomicU64 = AtomicU64::new(0);
/// Whether the wrapper has named another trace. Only then is the environment read for each record,
/// since a test may be changing it.
static IN_COMPILER: AtomicBool = AtomicBool::new(false);

/// Paths are compiled in, since a test may clear its child's environment.
macro_rules! compiled_path {
    ($variable:literal) => {
        match option_env!($variable) {
            Some(path) => &terminated::<{ length(option_env!($variable)) + 1 }>(path),
            None => &[0],
        }
    };
}

const fn length(text: Option<&str>) -> usize {
    match text {
        Some(text) => text.len(),
        None => 0,
    }
}

const fn terminated<const N: usize>(text: &str) -> [u8; N] {
    let (mut bytes, mut index) = ([0; N], 0);
    while index < text.len() {
        bytes[index] = text.as_bytes()[index];
        index += 1;
    }
    bytes
}

const TRACE: &[u8] = compiled_path!("__MCDC_TRACE");
/// An empty file that is removed when a record is lost: that works even on a full disk.
const INTACT: &[u8] = compiled_path!("__MCDC_INTACT");

/// Where a test runner names the one test that this process runs.
const TEST_VARIABLES: [&CStr; 2] = [trace::TEST_VARIABLE, trace::name(b"NEXTEST_TEST_NAME\0")];
const PACKAGE_VARIABLE: &CStr = trace::name(b"CARGO_PKG_NAME\0");

/// Also introduces the process, so that its children can be traced to it.
pub fn name_threads_with(namer: ThreadNamer) {
    THREAD_NAMER.store(namer as *mut (), Relaxed);
    os::keeping_errno(|| {
        process();
    });
}

/// Sends every later evaluation, new or not, to `observer` and not to the trace. The observer
/// may unwind only in a build with `--cfg mcdc_search`.
pub fn observe(observer: Observer) {
    OBSERVER.store(observer as *mut (), Relaxed);
    seen::empty_cache();
}

/// It cannot unwind, so [`hit`](crate::hit) jumps here and needs no frame of its own.
#[cfg(not(mcdc_search))]
#[inline(never)]
pub extern "C" fn record_narrow(id: u64, mask: u64) {
    record(id, &[mask]);
}

#[inline(never)]
pub fn record(id: u64, mask: &[u64]) {
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let observer: Option<Observer> = unsafe { mem::transmute(OBSERVER.load(Relaxed)) };
    match observer {
        Some(observer) => observer(id, mask),
        None => seen::once(seen::key(id, mask), || write_hit(id, mask)),
    }
}

#[cold]
#[inline(never)]
fn write_hit(id: u64, mask: &[u64]) {
    let mut words = [[0; 8]; trace::MAX_WORDS];
    words.iter_mut().zip(mask).for_each(|(bytes, word)| *bytes = word.to_le_bytes());
    let mask = words[..mask.len().min(trace::MAX_WORDS)].as_flattened();
    let mut write = |thread: Option<&str>| {
        append(
            trace::HIT,
            process(),
            [&id.to_le_bytes(), mask, thread.unwrap_or("").as_bytes(), &[]],
        );
    };
    // SAFETY: the pointer is null, which is `None`, or was stored from this very type.
    let namer: Option<ThreadNamer> = unsafe { mem::transmute(THREAD_NAMER.load(Relaxed)) };
    os::keeping_errno(|| match namer {
        Some(namer) => namer(&mut write),
        None => write(None),
    });
}

/// Two threads may both introduce the process, which does no harm.
#[inline(never)]
fn process() -> u64 {
    if PROCESS.load(Acquire) == 0 {
        IN_COMPILER.store(os::variable(trace::COMPILER_TRACE_VARIABLE).is_some(), Relaxed);
        let [id, parent, group] = os::family();
        // The address tells apart processes that got the same id, and libraries in one process.
        let process = seen::key(os::seconds(), &[id.into(), ptr::addr_of!(PROCESS) as u64]);
        let (mut numbers, mut buffer) = ([0; 16], [0; 1024]);
        for (bytes, number) in numbers.chunks_exact_mut(4).zip([id, parent, group, os::mark()]) {
            bytes.copy_from_slice(&number.to_le_bytes());
        }
        let test = TEST_VARIABLES.into_iter().find_map(os::variable).unwrap_or_default();
        let package = os::variable(PACKAGE_VARIABLE).unwrap_or_default();
        let executable = os::executable(&mut buffer);
        append(
            trace::PROCESS,
            process,
            [&numbers, executable, test.to_bytes(), package.to_bytes()],
        );
        PROCESS.store(process, Release);
    }
    PROCESS.load(Relaxed)
}

#[inline(never)]
fn append(kind: u8, process: u64, parts: [&[u8]; 4]) {
    let parts = parts.map(|part| &part[..part.len().min(u16::MAX.into())]);
    let header = Header { kind, process, lengths: parts.map(|part| part.len() as u16) };
    let other = IN_COMPILER.load(Relaxed).then(|| os::variable(trace::COMPILER_TRACE_VARIABLE));
    let path = other.flatten().map_or(TRACE, CStr::to_bytes_with_nul);
    if !os::append(path, [&header.encode(), parts[0], parts[1], parts[2], parts[3]]) {
        os::remove(INTACT);
    }
}
