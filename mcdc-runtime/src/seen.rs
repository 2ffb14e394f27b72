//! The evaluations that this process has already reported.
//!
//! A repeated evaluation only reads here, so threads never write to a shared cache line for it.

use crate::os;
use core::ptr;
use core::sync::atomic::{AtomicPtr, AtomicU64, Ordering::Relaxed};

/// Small, so that the probes of a hot loop stay within few pages.
static CACHE: [AtomicU64; 1 << CACHE_BITS] = [const { AtomicU64::new(0) }; 1 << CACHE_BITS];
const CACHE_BITS: u32 = 14;

const ODD: u64 = 0x9e37_79b9_7f4a_7c15;

type Overflow = [AtomicU64; 1 << 20];

/// For keys whose place in the cache is taken. It is mapped when first needed: as a static it
/// would double the time that this crate takes to compile.
static OVERFLOW: AtomicPtr<Overflow> = AtomicPtr::new(ptr::null_mut());

/// After this many taken slots a key is not kept, and its evaluation is reported again.
const LONGEST_SEARCH: usize = 64;

/// Ids are hashes already, so a mask of one word needs no mixing. Should two keys collide, a vector
/// is lost but none is invented.
#[inline(always)]
pub fn key(id: u64, mask: &[u64]) -> u64 {
    let rest = mask.iter().skip(1).fold(id, |key, word| mix(key ^ word));
    rest ^ mask.first().unwrap_or(&0)
}

/// A product alone would move no bit downward, and one bit of the next word could undo a change.
#[inline(always)]
fn mix(key: u64) -> u64 {
    let round = |key: u64| (key ^ key >> 32).wrapping_mul(ODD);
    round(round(key))
}

/// The keys of one probe may differ only in their high bits.
#[inline(always)]
fn cache_slot(key: u64) -> &'static AtomicU64 {
    &CACHE[(key.wrapping_mul(ODD) >> (64 - CACHE_BITS)) as usize]
}

#[inline(always)]
fn overflow_slot(table: &Overflow, key: u64, step: usize) -> &AtomicU64 {
    &table[((mix(key) >> (64 - table.len().ilog2())) as usize + step) % table.len()]
}

#[inline(always)]
pub fn is_cached(key: u64) -> bool {
    cache_slot(key).load(Relaxed) == key
}

/// Runs `report` unless `key` was seen. The key is kept only afterwards: were it kept first,
/// another thread could skip the evaluation and end the process before it is written.
#[inline(always)]
pub fn once(key: u64, report: impl FnOnce()) {
    for step in 0..=LONGEST_SEARCH {
        let slot = match step {
            0 => cache_slot(key),
            _ => match overflow() {
                Some(table) => overflow_slot(table, key, step),
                None => break,
            },
        };
        match slot.load(Relaxed) {
            0 => {
                report();
                // If another key won the slot, this one finds a later slot next time.
                let _ = slot.compare_exchange(0, key, Relaxed, Relaxed);
                return;
            }
            kept if kept == key => return,
            _ => {}
        }
    }
    report();
}

fn overflow() -> Option<&'static Overflow> {
    if OVERFLOW.load(Relaxed).is_null() {
        // Of two threads that race here, one wastes pages that it never touches.
        let pages = os::zeroed_pages(size_of::<Overflow>()).cast();
        let _ = OVERFLOW.compare_exchange(ptr::null_mut(), pages, Relaxed, Relaxed);
    }
    // SAFETY: it is null, or zeroed pages of this size that are never unmapped.
    unsafe { OVERFLOW.load(Relaxed).as_ref() }
}

/// Sends every later evaluation past the cache.
pub fn empty_cache() {
    CACHE.iter().for_each(|slot| slot.store(0, Relaxed));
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
