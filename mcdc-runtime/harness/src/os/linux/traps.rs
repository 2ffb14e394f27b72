//! Has the kernel interrupt a trial when it touches watched memory, or makes certain system calls.
//!
//! A watched page starts with no rights. The first fault lets the trial read it, and the second lets
//! it write. If both come from one instruction, the trial wrote before it had read.

use crate::accesses::note;
use crate::protocol::AmbientAccess;
use std::cell::Cell;
use std::ffi::{c_char, c_int, c_long, c_void};
use std::ops::Range;

/// Picks from a pair of numbers: that of x86-64, and that of AArch64.
pub(crate) const ARCH: usize = cfg!(target_arch = "aarch64") as usize;
pub(crate) const GETRANDOM: u32 = [318, 278][ARCH];
pub(crate) const GETPID: u32 = [39, 172][ARCH];
pub(crate) const GETTID: u32 = [186, 178][ARCH];
/// It is trapped only for standard input.
pub(crate) const READ: u32 = [0, 63][ARCH];

// The indices of some words in a `ucontext_t`, and then in a `siginfo_t`.
const RESULT: usize = [18, 23][ARCH];
const SECOND_ARGUMENT: usize = [14, 24][ARCH];
const INSTRUCTION: usize = [21, 55][ARCH];
pub(crate) const ADDRESS: usize = 2;
const SYSTEM_CALL: usize = 3;

pub(crate) const SEGMENTATION_FAULT: c_int = 11;
pub(crate) const BAD_SYSTEM_CALL: c_int = 31;

const NO_RIGHTS: c_int = 0;
const READ_ONLY: c_int = 1;
const READ_WRITE: c_int = 3;

type Handler = extern "C" fn(c_int, &[usize; 4], &mut [usize; 56]);

/// `struct sigaction`: the handler, a mask, flags and a restorer.
#[repr(C)]
pub(crate) struct SignalAction(Option<Handler>, [u64; 16], c_int, usize);

extern "C" {
    static mut environ: *const *const c_char;
    fn aligned_alloc(alignment: usize, size: usize) -> *mut c_void;
    fn getpagesize() -> c_int;
    fn mprotect(start: usize, length: usize, rights: c_int) -> c_int;
    fn prctl(option: c_int, ...) -> c_int;
    fn sigaction(signal: c_int, action: &SignalAction, old: *mut SignalAction) -> c_int;
}

/// The pages of one static, or of the empty list that replaces the environment.
struct WatchedPages {
    pages: Range<usize>,
    /// `None` for the variables.
    number: Option<u32>,
    first_instruction: Cell<Option<usize>>,
}

thread_local! {
    static WATCHED: Cell<&'static [WatchedPages]> = const { Cell::new(&[]) };
    /// The list of variables, while an empty one stands in its place.
    static VARIABLES: Cell<Option<*const *const c_char>> = const { Cell::new(None) };
}

pub(crate) fn watch(statics: &str) {
    // SAFETY: neither call has a precondition, and the page is ours to fill.
    let (page, empty) = unsafe {
        let page = getpagesize() as usize;
        let empty = aligned_alloc(page, page).cast::<usize>();
        empty.write(0);
        (page, empty as usize)
    };
    let watched = |start: usize, size: usize, number| WatchedPages {
        pages: start / page * page..(start + size).next_multiple_of(page),
        number,
        first_instruction: Cell::new(None),
    };
    let statics = (0..).zip(crate::statics::listed(statics));
    let statics = statics.map(|(number, (start, size))| watched(start, size, Some(number)));
    WATCHED.set(Vec::from_iter([watched(empty, page, None)].into_iter().chain(statics)).leak());
    let [set_cycle_counter, faults]: [c_int; 2] = [26, 2];
    // SAFETY: the arguments are as the manual page gives them. Code that then reads x86's cycle
    // counter dies, and so gets no test. Elsewhere the call fails.
    unsafe { prctl(set_cycle_counter, c_long::from(faults)) };
    handle(SEGMENTATION_FAULT, Some(on_fault));
}

/// Confinement sets a handler of its own, so this comes after that.
pub(crate) fn handle_system_calls() {
    handle(BAD_SYSTEM_CALL, Some(on_system_call));
}

/// Returns the action that the signal had before.
pub(crate) fn handle(signal: c_int, handler: Option<Handler>) -> SignalAction {
    const WITH_CONTEXT_ON_OWN_STACK: c_int = 0x0800_0004;
    SignalAction(handler, [0; 16], WITH_CONTEXT_ON_OWN_STACK, 0).install(signal)
}

impl SignalAction {
    /// Returns the action that this replaces.
    pub fn install(&self, signal: c_int) -> Self {
        let mut earlier = Self(None, [0; 16], 0, 0);
        // SAFETY: the struct has the C library's layout, and a handler has the type that the flags say.
        unsafe { sigaction(signal, self, &mut earlier) };
        earlier
    }
}

pub(crate) fn set_armed(is_armed: bool) {
    let all = WATCHED.get();
    let real = variables();
    // Code that lists or changes the variables goes through `environ`, and so meets a watched page.
    // SAFETY: either list is ended by null and never freed, and no other thread is running.
    unsafe { environ = if is_armed { all[0].pages.start as _ } else { real } };
    VARIABLES.set(is_armed.then_some(real));
    for watched in all {
        watched.first_instruction.set(None);
        watched.allow(if is_armed { NO_RIGHTS } else { READ_WRITE });
    }
}

pub(super) fn variables() -> *const *const c_char {
    // SAFETY: no other thread changes it.
    VARIABLES.get().unwrap_or(unsafe { environ })
}

impl WatchedPages {
    fn allow(&self, rights: c_int) {
        // SAFETY: the pages are ordinary data, and `on_fault` gives back any right that is needed.
        unsafe { mprotect(self.pages.start, self.pages.len(), rights) };
    }
}

extern "C" fn on_fault(_: c_int, info: &[usize; 4], context: &mut [usize; 56]) {
    let mut touched =
        WATCHED.get().iter().filter(|it| it.pages.contains(&info[ADDRESS])).peekable();
    if touched.peek().is_none() {
        // The instruction runs again, and this time ends the process.
        handle(SEGMENTATION_FAULT, None);
    }
    let now = context[INSTRUCTION];
    for watched in touched {
        let first = watched.first_instruction.get();
        watched.first_instruction.set(first.or(Some(now)));
        watched.allow(if first.is_none() { READ_ONLY } else { READ_WRITE });
        note(|| match (watched.number, first) {
            (None, _) => AmbientAccess::Environment,
            (Some(number), None) => AmbientAccess::Touched(number),
            (Some(number), Some(first)) if first == now => AmbientAccess::Overwritten(number),
            (Some(number), Some(_)) => AmbientAccess::Updated(number),
        });
    }
}

/// Records a trapped system call. The call is not made, and gets a harmless result.
extern "C" fn on_system_call(signal: c_int, info: &[usize; 4], context: &mut [usize; 56]) {
    let (access, result) = match info[SYSTEM_CALL] as u32 {
        GETRANDOM => (AmbientAccess::Randomness, context[SECOND_ARGUMENT]),
        GETPID | GETTID => (AmbientAccess::ProcessId, 1),
        READ => (AmbientAccess::Input, 0),
        _ => return super::deadlock::on_endless_wait(signal),
    };
    context[RESULT] = result;
    note(|| access);
}
