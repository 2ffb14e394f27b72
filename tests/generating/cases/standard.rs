//! Types of the standard library that need care: an owned `Cow`, an `OsStr` and a tuple of one part.

use std::{borrow::Cow, ffi::OsStr};

pub fn quoted(word: &str) -> Cow<'_, str> {
    if word == "|" { format!("'{word}'").into() } else { word.into() }
}

pub fn padded(bytes: &[u8]) -> Cow<'_, [u8]> {
    if bytes.is_empty() { vec![0].into() } else { bytes.into() }
}

pub fn width(name: &OsStr) -> usize {
    if name.is_empty() { 1 } else { name.len() }
}

pub fn doubled((count,): (u8,)) -> (u8,) {
    if count > 127 { (255,) } else { (count * 2,) }
}
