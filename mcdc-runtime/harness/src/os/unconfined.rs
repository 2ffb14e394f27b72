//! A Unix system on which side effects cannot be seen, such as macOS.
//!
//! Apple's documented sandbox makes a call fail and tells nobody. The search would take the error
//! for the code's result, and the test that it wrote would then have the side effect.

use crate::progress::ProgressPage;
use std::os::unix::process::parent_id;
use std::{io, process, thread, time::Duration};

pub const WATCHES_STATICS: bool = false;

pub(crate) fn watch(_statics: &str) {}

pub(crate) fn set_armed(_: bool) {}

pub(crate) fn confine(megabytes: u64, _audits: bool, _: &ProgressPage) -> io::Result<()> {
    super::unix::limit_resources(megabytes);
    // A trial that hangs would never notice that the search has been killed.
    let search = parent_id();
    thread::Builder::new().spawn(move || {
        while parent_id() == search {
            thread::sleep(Duration::from_secs(1));
        }
        process::exit(1)
    })?;
    Err(io::Error::other("that needs Linux on x86-64 or AArch64, or Windows on x86-64"))
}
