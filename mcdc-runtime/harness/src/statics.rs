//! Gives the crate's statics their initial values again, so that each trial starts as a test in a
//! process of its own does.
//!
//! Only their bytes are put back. Whatever a static has come to own is leaked, and never freed, so
//! no pointer to it can dangle.
#![allow(unsafe_code)]

use crate::protocol::RESET_VARIABLE;
use std::hint::black_box;
use std::{env, ptr, slice};

/// The search gives each static's address as its distance from this.
#[export_name = "mcdc_anchor"]
static ANCHOR: u8 = 1;

/// The receiver of calls that follow each other and share nothing but statics. No test names it.
pub struct CrateStatics;

/// The address of each static, and a copy of its bytes.
pub(crate) struct InitialValues(Vec<(usize, Vec<u8>)>);

/// The address and the size of each static in `list`, which the search wrote.
pub(crate) fn listed(list: &str) -> impl Iterator<Item = (usize, usize)> + '_ {
    list.split(' ').filter_map(|text| {
        let (distance, size) = text.split_once(':')?;
        let start = (ptr::addr_of!(ANCHOR) as usize).wrapping_add_signed(distance.parse().ok()?);
        Some((start, size.parse().ok()?))
    })
}

impl InitialValues {
    pub fn save() -> Self {
        // SAFETY: the search read the address and the size from this executable's symbols.
        let bytes = |start, size| unsafe { slice::from_raw_parts(start as *const u8, size) };
        let list = env::var(RESET_VARIABLE).unwrap_or_default();
        let saved = listed(&list).map(|(start, size)| (start, bytes(start, size).to_vec()));
        let saved = Vec::from_iter(saved);
        // If the crate has its own allocator, a reset would corrupt the harness's heap.
        let _allocation = black_box(Box::new(0_u8));
        let is_unchanged = |(start, old): &(usize, Vec<u8>)| bytes(*start, old.len()) == old;
        Self(if saved.iter().all(is_unchanged) { saved } else { Vec::new() })
    }

    pub fn restore(&self) {
        for (start, bytes) in &self.0 {
            // SAFETY: the static is writable, and between trials no code of the crate is running.
            unsafe { ptr::copy_nonoverlapping(bytes.as_ptr(), *start as *mut u8, bytes.len()) };
        }
    }
}
