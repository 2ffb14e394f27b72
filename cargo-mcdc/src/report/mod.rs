//! One file for each format. They present a [`crate::coverage::Coverage`] and compute nothing.
