//! The transport `file`: appends each new evaluation to the trace at once, so that it survives any
//! end of the process.
//!
//! Every first build waits for this module to compile, so it has few generics and no iterators.

#[cfg(all(target_os = "linux", target_env = "gnu"))]
pub mod fork_server;
#[cfg(mcdc_mutants)]
pub mod mutant;
mod os;
mod seen;

use crate::expansions::{number_of, ExpandedProbe};
use crate::threads;
use crate::trace::{self, RecordHeader};
use core::ptr;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64};
use os::Bytes;

pub type Id = u64;

/// The key that ties this process's records together. It is 0 until the first record is written.
static PROCESS: AtomicU64 = AtomicU64::new(0);
/// The trace of a procedural macro inside rustc, which has one of its own. Otherwise it is null.
static COMPILER_TRACE: AtomicPtr<u8> = AtomicPtr::new(ptr::null_mut());

/// Paths are compiled in, since a test may clear its child's environment.
#[cfg(mcdc_transport = "file")]
const PATHS: [&str; 3] = [
    concat!(env!("__MCDC_TRACE"), "\0"),
    concat!(env!("__MCDC_INTACT"), "\0"),
    concat!(env!("__MCDC_CONTROL"), "\0"),
];
#[cfg(not(mcdc_transport = "file"))]
const PATHS: [&str; 3] = ["\0"; 3];
const TRACE: &str = PATHS[0];
/// An empty file that is removed when a record is lost: that works even on a full disk.
const INTACT: &str = PATHS[1];
/// The start of the path of each file that the tool writes for us to read.
const CONTROL: &str = PATHS[2];

#[inline(always)]
pub fn hit(id: Id, mask: u64) {
    #[cfg(mcdc_mutants)]
    mutant::pass_probe();
    if !seen::is_cached(id ^ mask) {
        record_narrow(id, mask);
    }
}

#[inline(always)]
pub fn hit_wide(id: Id, mask: &[u64]) {
    #[cfg(mcdc_mutants)]
    mutant::pass_probe();
    if !seen::is_cached(seen::key(id, mask)) {
        record(id, mask);
    }
}

#[inline(always)]
pub fn hit_expanded(probe: ExpandedProbe, mask: u64) {
    #[cfg(mcdc_mutants)]
    mutant::pass_probe();
    let key = seen::key_of_constant(probe) ^ mask;
    if !seen::is_cached(key) {
        record_expanded(probe, mask, key);
    }
}

/// Several constants may stand for one id, which is still reported once.
#[inline(never)]
#[allow(improper_ctypes_definitions)]
extern "C" fn record_expanded(probe: ExpandedProbe, mask: u64, key: u64) {
    seen::once(key, || record_narrow(number_of(probe), mask));
}

/// It cannot unwind, so [`hit`] jumps here and needs no frame of its own.
#[inline(never)]
extern "C" fn record_narrow(id: Id, mask: u64) {
    record(id, &[mask]);
}

#[inline(never)]
fn record(id: Id, mask: &[u64]) {
    seen::once(seen::key(id, mask), || write_hit(id, mask));
}

#[cold]
#[inline(never)]
fn write_hit(id: Id, mask: &[u64]) {
    #[cfg(mcdc_mutants)]
    if mutant::note_hit(id, mask) {
        return;
    }
    let errno = os::errno();
    let (mut words, mut length) = ([0; trace::MAX_WORDS], 0);
    while length < mask.len() && length < trace::MAX_WORDS {
        words[length] = mask[length].to_le();
        length += 1;
    }
    let id = id.to_le();
    let (id, mask) = (Bytes::of(&id, 8), Bytes::of(&words, 8 * length));
    threads::with_name(&mut |thread| {
        append(trace::HIT, process(), [id, mask, Bytes::of(thread, thread.len()), Bytes::NONE]);
    });
    os::set_errno(errno);
}

/// Writes this process's own record, so that its children can be attributed to its test.
pub fn introduce() {
    let errno = os::errno();
    process();
    os::set_errno(errno);
}

/// Two threads may both introduce the process, which does no harm.
#[inline(never)]
fn process() -> u64 {
    if PROCESS.load(Acquire) == 0 {
        let other_trace = os::variable(trace::COMPILER_TRACE_VARIABLE);
        if other_trace.length > 0 {
            COMPILER_TRACE.store(other_trace.start.cast_mut(), Relaxed);
        }
        let [id, parent, group] = os::process_ids();
        // The address tells apart processes that got the same id, and libraries in one process.
        let process = seen::key(os::clock(), &[ptr::addr_of!(PROCESS) as u64, id as u64]);
        let (marker, attempt) = (os::marker(CONTROL), os::number(trace::ATTEMPT_VARIABLE));
        let numbers = [id.to_le(), parent.to_le(), group.to_le(), marker.to_le(), attempt.to_le()];
        let mut test = os::variable(trace::TEST_VARIABLE);
        if test.length == 0 {
            test = os::variable(trace::NEXTEST_VARIABLE);
        }
        let (package, mut buffer) = (os::variable("CARGO_PKG_NAME\0"), [0; 1024]);
        let mut parts = [Bytes::of(&numbers, 20), os::executable(&mut buffer), test, package];
        if os::variable(trace::BUILD_SCRIPT_VARIABLE).length > 0 {
            parts[1] = Bytes::NONE;
        }
        append(trace::PROCESS, process, parts);
        PROCESS.store(process, Release);
    }
    PROCESS.load(Relaxed)
}

#[inline(never)]
fn append(kind: u8, process: u64, [a, b, c, d]: [Bytes; 4]) {
    #[cfg(mcdc_mutants)]
    if mutant::is_controlled() {
        return;
    }
    let header = RecordHeader::new(kind, [a.length, b.length, c.length, d.length], process);
    let other_trace = COMPILER_TRACE.load(Relaxed);
    let path = if other_trace.is_null() { TRACE.as_ptr() } else { other_trace };
    // SAFETY: both paths end in a zero, and the callers keep their parts alive.
    unsafe {
        if !os::append(path, &[Bytes::of(&header, RecordHeader::BYTES), a, b, c, d]) {
            os::remove(INTACT.as_ptr());
        }
    }
}
