//! The rules of a battery charger.
#![no_std]

#[derive(Debug, PartialEq)]
pub enum Request {
    Stop,
    Charge { milliamps: u16 },
}

pub fn may_charge(plugged_in: bool, celsius: i8, is_warmed: bool) -> bool {
    plugged_in && (celsius >= 0 || is_warmed)
}

pub const fn limited(milliamps: u16) -> u16 {
    if milliamps > 1500 {
        1500
    } else {
        milliamps
    }
}

pub fn request(frame: &[u8]) -> Option<Request> {
    match frame.split_first()? {
        (b'S', []) => Some(Request::Stop),
        (b'C', &[tens]) => Some(Request::Charge { milliamps: limited(10 * u16::from(tens)) }),
        _ => None,
    }
}

/// Only the microcontroller has the comparator that this serves.
#[cfg(target_os = "none")]
pub fn must_trip(is_overvolted: bool, is_shorted: bool) -> bool {
    is_overvolted || is_shorted
}
