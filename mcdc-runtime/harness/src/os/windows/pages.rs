//! Has the kernel interrupt a trial when it touches a watched static.
//!
//! Microsoft's linker cannot give each static pages of its own. So a page has only the rights that
//! would show nothing new about any static on it, and a fault opens it for one instruction. Those
//! of our own statics that every probe reads are in the section `.mcdc`, which is never watched.

use super::api::{VirtualProtect, NO_RIGHTS, READ_ONLY, READ_WRITE};
use crate::accesses::note;
use crate::protocol::AmbientAccess;
use std::collections::BTreeMap;
use std::hint::black_box;
use std::ops::Range;
use std::ptr;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicU8, Ordering::Relaxed};
use std::sync::OnceLock;

const PAGE: usize = 4096;
/// Faults are slow. After this many on one page, each is taken for a use of every static there.
const MAX_FAULTS: u32 = 2000;

/// By address.
#[link_section = ".mcdc"]
static PAGES: OnceLock<BTreeMap<usize, Page>> = OnceLock::new();

/// The linker puts this between the statics of the user's crate and those of the standard library.
static PADDING: Padding = Padding(AtomicU8::new(0));

#[repr(align(4096))]
struct Padding(AtomicU8);

extern "C" {
    /// Each use of a thread-local reads this.
    static _tls_index: u32;
}

#[derive(Default)]
struct Page {
    statics: Vec<&'static Static>,
    faults: AtomicU32,
    is_open: AtomicBool,
}

struct Static {
    number: u32,
    bytes: Range<usize>,
    /// Those that the trial has needed so far. More rights are a greater number.
    rights: AtomicU32,
}

pub(crate) fn watch(statics: &str) {
    black_box(&PADDING.0);
    let mut pages = BTreeMap::<usize, Page>::new();
    for (number, (start, size)) in (0..).zip(crate::statics::listed(statics)) {
        let (bytes, rights) = (start..start + size, READ_WRITE.into());
        let watched = &*Box::leak(Box::new(Static { number, bytes, rights }));
        for page in (start / PAGE * PAGE..start + size).step_by(PAGE) {
            pages.entry(page).or_default().statics.push(watched);
        }
    }
    if super::WATCHES_STATICS {
        PAGES.get_or_init(|| pages);
    }
}

pub(crate) fn set_armed(is_armed: bool) {
    let rights = if is_armed { NO_RIGHTS } else { READ_WRITE };
    for (&address, page) in PAGES.get().into_iter().flatten() {
        page.statics.iter().for_each(|it| it.rights.store(rights, Relaxed));
        page.faults.store(0, Relaxed);
        allow(address, rights);
    }
}

/// Notes an access, and allows it until [`close`] is called. False if the page is not watched.
pub fn open(address: usize, is_write: bool) -> bool {
    let Some(page) = open_page(address) else { return false };
    // The log is in a thread-local.
    #[allow(unused_unsafe)]
    // SAFETY: only its address is taken.
    open_page(unsafe { ptr::addr_of!(_tls_index) } as usize);
    let is_in_doubt = page.faults.fetch_add(1, Relaxed) >= MAX_FAULTS;
    for watched in page.statics.iter().filter(|it| is_in_doubt || it.bytes.contains(&address)) {
        watched.note_access(is_write);
    }
    true
}

fn open_page(address: usize) -> Option<&'static Page> {
    let page = PAGES.get()?.get(&(address / PAGE * PAGE))?;
    page.is_open.store(true, Relaxed);
    allow(address, READ_WRITE);
    Some(page)
}

pub fn close() {
    for (&address, page) in PAGES.get().into_iter().flatten() {
        if page.is_open.swap(false, Relaxed) {
            let least = page.statics.iter().map(|it| it.rights.load(Relaxed)).min();
            allow(address, least.unwrap_or(READ_WRITE));
        }
    }
}

impl Static {
    // Inlined, it could read `_tls_index` before that page is open.
    #[inline(never)]
    fn note_access(&self, is_write: bool) {
        let earlier = self.rights.fetch_max(if is_write { READ_WRITE } else { READ_ONLY }, Relaxed);
        note(|| AmbientAccess::Touched(self.number));
        match earlier {
            NO_RIGHTS if is_write => note(|| AmbientAccess::Overwritten(self.number)),
            READ_ONLY if is_write => note(|| AmbientAccess::Updated(self.number)),
            _ => {}
        }
    }
}

fn allow(address: usize, rights: u32) {
    // SAFETY: the page is ordinary data, and `open` gives back any right that is needed.
    unsafe { VirtualProtect(address, 1, rights, &mut 0) };
}
