//! Tracks the name of the running test, for harnesses that run tests one after another.

use super::shared::Shared;

/// A reference to a reference is one word, so an interrupt never sees half of it.
static RUNNING: Shared<Option<&&str>> = Shared::new(None);

/// The test counts as running until this is dropped.
pub struct RunningTest(());

impl RunningTest {
    pub fn begin(name: &'static &'static str) -> Self {
        RUNNING.set(Some(name));
        Self(())
    }
}

/// An empty name marks a test whose result its harness discards, so nothing is sent for it.
pub fn is_ignored() -> bool {
    matches!(RUNNING.get(), Some(name) if name.is_empty())
}

impl Drop for RunningTest {
    fn drop(&mut self) {
        RUNNING.set(None);
    }
}

/// Identifies the running test if each is to send all of its vectors. Otherwise it is always 0.
#[inline(always)]
pub fn test_key() -> usize {
    match cfg!(mcdc_per_test) {
        true => RUNNING.get().map_or(0, |name| name as *const &str as usize),
        false => 0,
    }
}

/// The name is empty if it is not known.
pub fn with_name(mut take: impl FnMut(&str)) {
    match RUNNING.get() {
        Some(name) => take(name),
        #[cfg(any(unix, windows))]
        None => crate::threads::with_name(&mut take),
        #[cfg(not(any(unix, windows)))]
        None => take(""),
    }
}
