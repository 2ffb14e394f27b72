//! Learns from the [control file](crate::control) which mutant is on, and records infections there.

use super::{os, CONTROL};
use crate::control::{
    ACTIVE, ATTACHED, INFECTION_RUN, MARKER_VARIABLE, PASSED, PAUSE, PAUSED, PAUSE_ASKED,
    REGISTERS, TABLE,
};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use core::{ptr, slice};

static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
static START: AtomicPtr<AtomicU64> = AtomicPtr::new(ptr::null_mut());
static WORDS: AtomicUsize = AtomicUsize::new(0);

/// Whether this process runs a mutant or an infection run, whose vectors do not count as coverage.
pub fn is_controlled() -> bool {
    control().is_some()
}

#[inline(always)]
pub fn flips(mutant: u64) -> bool {
    let Some(words) = control() else { return false };
    let active = words[ACTIVE].load(Relaxed);
    if active == INFECTION_RUN {
        insert(&words[TABLE..], mutant);
    }
    active == mutant.to_le()
}

#[inline(always)]
pub fn watches(mutant: u64) -> bool {
    control()
        .is_some_and(|words| [INFECTION_RUN, mutant.to_le()].contains(&words[ACTIVE].load(Relaxed)))
}

/// Lets the tool see whether this process makes progress.
#[inline(always)]
pub fn pass_probe() {
    let Some(words) = control() else { return };
    if words[PAUSE].load(Relaxed) == 0 {
        // Threads may lose some of each other's counts, which is cheaper than an atomic addition.
        words[PASSED].store((u64::from_le(words[PASSED].load(Relaxed)) + 1).to_le(), Relaxed);
    } else {
        pause(&words[PAUSE], &words[REGISTERS]);
    }
}

/// Waits with the whole state of this thread in memory, where the tool can compare it with the last.
#[cold]
#[inline(never)]
fn pause(word: &AtomicU64, address: &AtomicU64) {
    let (mut registers, errno) = (os::Registers([0; 1280]), os::errno());
    os::save_registers(&mut registers);
    address.store((registers.0.as_ptr() as u64).to_le(), Relaxed);
    if word.compare_exchange(PAUSE_ASKED.to_le(), PAUSED.to_le(), Release, Relaxed).is_ok() {
        while word.load(Acquire) == PAUSED.to_le() {
            os::sleep_briefly();
        }
    }
    core::hint::black_box(&registers);
    os::set_errno(errno);
}

/// Notes a hit for the tool, which so learns the functions that a verdict rests on. Returns false if
/// this process is not controlled.
pub fn note_hit(id: u64, mask: &[u64]) -> bool {
    let Some(words) = control() else { return false };
    if let [0] = mask {
        insert(&words[TABLE..], id);
    }
    true
}

/// Adds `number` to a hash set, whose length is a power of two. The tool notices if it is full.
fn insert(table: &[AtomicU64], number: u64) {
    for step in 0..table.len() {
        let slot = &table[(number as usize).wrapping_add(step) & (table.len() - 1)];
        let is_free = || slot.compare_exchange(0, number.to_le(), Relaxed, Relaxed).is_ok();
        if slot.load(Relaxed) == number.to_le() || is_free() {
            return;
        }
    }
}

#[inline(always)]
fn control() -> Option<&'static [AtomicU64]> {
    if !HAS_LOOKED.load(Acquire) {
        attach();
    }
    let start = START.load(Acquire);
    // SAFETY: these are mapped words of this number, which are never unmapped.
    (!start.is_null()).then(|| unsafe { slice::from_raw_parts(start, WORDS.load(Relaxed)) })
}

/// Two threads may both map the file, which does no harm.
#[cold]
#[inline(never)]
fn attach() {
    let (errno, marker) = (os::errno(), given_marker().unwrap_or_else(|| os::marker(CONTROL)));
    let mut path = [0; CONTROL.len() + 11];
    path[..CONTROL.len()].copy_from_slice(CONTROL.as_bytes());
    path[CONTROL.len() - 1] = b'-';
    path[CONTROL.len()..][..10].copy_from_slice(&os::digits(marker));
    // SAFETY: the last byte of the path is still zero.
    if let Some(words) = unsafe { os::map_shared(path.as_ptr()) }.filter(|it| it.len() > TABLE) {
        os::set_marker(marker);
        words[ATTACHED].store(1_u64.to_le(), Relaxed);
        WORDS.store(words.len(), Relaxed);
        START.store(words.as_ptr().cast_mut(), Release);
    }
    HAS_LOOKED.store(true, Release);
    os::set_errno(errno);
}

fn given_marker() -> Option<u32> {
    let given = Some(os::variable(MARKER_VARIABLE)).filter(|it| it.length > 0)?;
    // SAFETY: `variable` gives readable bytes.
    let digits = unsafe { slice::from_raw_parts(given.start, given.length) };
    core::str::from_utf8(digits).ok()?.parse().ok()
}
