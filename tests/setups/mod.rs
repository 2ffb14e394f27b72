//! Everyday ways to set up cargo and rustc, and what may earn coverage.

mod compiler;
mod earning;
mod freshness;
mod runners;
mod selection;
