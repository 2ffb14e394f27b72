//! A lock-free set of the evaluations that this process has already reported.
//!
//! A repeated evaluation only reads here, so threads never write to a shared cache line for it.

use super::os;
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};
use core::{mem, ptr};

const CACHE_BITS: u32 = 14;
const OVERFLOW_BITS: u32 = 20;

/// Small, so that the probes of a hot loop stay within few pages.
// SAFETY: zero is a value of an atomic.
static CACHE: [AtomicU64; 1 << CACHE_BITS] = unsafe { mem::transmute([0u64; 1 << CACHE_BITS]) };

/// For keys whose place in the cache is taken. It is mapped when first needed: as a static it
/// would double the time that this crate takes to compile.
static OVERFLOW: AtomicPtr<[AtomicU64; 1 << OVERFLOW_BITS]> = AtomicPtr::new(ptr::null_mut());

/// After this many taken slots a key is not kept, and its evaluation is reported again.
const LONGEST_SEARCH: usize = 64;

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

/// Hashes a probe's id with a mask. Ids are hashes already, so a mask of one word needs no mixing.
/// Should two keys collide, a vector is lost but none is invented.
#[inline(always)]
pub fn key(mut key: u64, mut mask: &[u64]) -> u64 {
    while let [rest @ .., word] = mask {
        key = if rest.is_empty() { key ^ word } else { mix(key ^ word) };
        mask = rest;
    }
    key
}

/// Serves in place of an id. Neighbouring addresses differ in the same bits as masks do.
#[inline(always)]
pub fn key_of_constant<T>(constant: &'static T) -> u64 {
    (constant as *const T as u64).wrapping_mul(ODD)
}

/// A product alone would move no bit downward, and one bit of the next word could undo a change.
fn mix(key: u64) -> u64 {
    let key = (key ^ key >> 32).wrapping_mul(ODD);
    (key ^ key >> 32).wrapping_mul(ODD)
}

/// The keys of one probe may differ only in their high bits.
#[inline(always)]
fn cache_slot(key: u64) -> &'static AtomicU64 {
    &CACHE[(key.wrapping_mul(ODD) >> (64 - CACHE_BITS)) as usize]
}

#[inline(always)]
pub fn is_cached(key: u64) -> bool {
    cache_slot(key).load(Relaxed) == key
}

/// Runs `report` unless `key` was seen. The key is kept only afterwards: were it kept first,
/// another thread could skip the evaluation and end the process before it is written.
#[inline(always)]
pub fn once(key: u64, report: impl FnOnce()) {
    let (mut slot, mut step) = (Some(cache_slot(key)), 0);
    while let Some(taken) = slot {
        match taken.load(Relaxed) {
            0 => break,
            kept if kept == key => return,
            _ => (slot, step) = (overflow_slot(key, step), step + 1),
        }
    }
    report();
    if let Some(free) = slot {
        // Of two keys that race here, the loser is reported once more.
        free.store(key, Relaxed);
    }
}

fn overflow_slot(key: u64, step: usize) -> Option<&'static AtomicU64> {
    let mut table = OVERFLOW.load(Relaxed);
    if table.is_null() {
        // Of two threads that race here, one loses what it keeps, and reports that once more.
        table = os::zeroed_pages(8 << OVERFLOW_BITS) as *mut _;
        OVERFLOW.store(table, Relaxed);
    }
    if table.is_null() || step == LONGEST_SEARCH {
        return None;
    }
    let index = ((mix(key) >> (64 - OVERFLOW_BITS)) as usize + step) % (1 << OVERFLOW_BITS);
    // SAFETY: these are zeroed pages of this size, which are never unmapped.
    Some(unsafe { &(*table)[index] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_of_more_keys_than_the_cache_holds_is_reported_once() {
        let mut reports = 0;
        for id in (1..=50_000).chain(1..=50_000) {
            once(key(id, &[0]), || reports += 1);
        }
        assert_eq!(reports, 50_000);
    }

    #[test]
    fn masks_that_differ_in_two_conditions_have_different_keys() {
        extern crate std;
        let mut keys = std::collections::BTreeSet::new();
        for (low, high) in (0..192).flat_map(|high| (0..=high).map(move |low| (low, high))) {
            let mut mask = [0; 3];
            mask[low / 64] |= 1 << (low % 64);
            mask[high / 64] |= 1 << (high % 64);
            assert!(keys.insert(key(7, &mask)), "{low} and {high}");
        }
    }
}
