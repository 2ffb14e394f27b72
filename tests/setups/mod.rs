//! Everyday ways to set up cargo and rustc, and what may earn coverage.
