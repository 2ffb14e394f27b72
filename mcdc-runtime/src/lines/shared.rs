//! State that interrupts and threads share without a lock, and without atomics, which small cores
//! lack. A race on it sends a vector again, and does nothing worse.

use core::cell::UnsafeCell;

#[repr(transparent)]
pub struct Shared<T: ?Sized>(UnsafeCell<T>);

// SAFETY: every access is volatile, and a value of several words has a check in it.
unsafe impl<T: ?Sized> Sync for Shared<T> {}

impl<T: Copy> Shared<T> {
    pub const fn new(value: T) -> Self {
        Self(UnsafeCell::new(value))
    }

    pub(crate) fn get(&self) -> T {
        // SAFETY: no reference to the value is ever made.
        unsafe { self.0.get().read_volatile() }
    }

    pub(crate) fn set(&self, value: T) {
        // SAFETY: as in `get`.
        unsafe { self.0.get().write_volatile(value) }
    }
}

impl<T> Shared<[T]> {
    pub(crate) fn cells(&self) -> &[Shared<T>] {
        // SAFETY: a `Shared` has the layout of what it holds.
        unsafe { &*(self.0.get() as *const [Shared<T>]) }
    }
}
