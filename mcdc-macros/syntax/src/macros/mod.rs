//! Understands as much of macros as can be had without expanding them.

mod definition;
mod known;
mod matcher;
mod scan;
mod transcriber;

pub(crate) use definition::{Definition, Treatment};
pub use known::Known;
pub(crate) use matcher::Captured;
pub(crate) use scan::scan;
pub(crate) use transcriber::{Seams, Transcriber};
