//! Every call to the operating system that the transport `file` needs.

#[cfg(not(windows))]
mod unix;
#[cfg(windows)]
mod windows;

#[cfg(not(windows))]
pub use unix::*;
#[cfg(windows)]
pub use windows::*;

use core::ptr;

/// C's `iovec`. Its length fits a record's header.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Bytes {
    pub start: *const u8,
    pub length: usize,
}

impl Bytes {
    pub const NONE: Self = Self { start: ptr::null(), length: 0 };

    pub fn of<T: ?Sized>(start: *const T, length: usize) -> Self {
        Self { start: start as *const u8, length: if length > 0xffff { 0xffff } else { length } }
    }
}

/// Room for a `jmp_buf`, or for Windows's `CONTEXT`.
#[cfg(mcdc_mutants)]
#[repr(C, align(16))]
pub struct Registers(pub [u8; 1280]);

/// The decimal value of a variable, or 0 if it is not set.
pub fn number(name: &str) -> u32 {
    let (digits, mut number, mut at) = (variable(name), 0u32, 0);
    while at < digits.length {
        // SAFETY: it is within the value.
        let digit = unsafe { *digits.start.add(at) } & 15;
        (number, at) = (number.wrapping_mul(10).wrapping_add(digit as u32), at + 1);
    }
    number
}

/// The ten decimal digits of a marker.
#[cfg(any(mcdc_mutants, windows))]
pub fn digits(mut marker: u32) -> [u8; 10] {
    let (mut digits, mut at) = ([0; 10], 10);
    while at > 0 {
        at -= 1;
        (digits[at], marker) = (b'0' + (marker % 10) as u8, marker / 10);
    }
    digits
}
