//! What there is to analyse: the arms of a `match`, and where they stand.

use mcdc_source::items::{Home, Items};

/// Where a pattern stands.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub items: &'a Items,
    pub home: Home<'a>,
    /// The last segment of the enclosing `impl`'s type.
    pub self_type: Option<&'a str>,
    /// The value that is matched. Its type, where declared, tells an array from a slice.
    pub scrutinee: Option<&'a syn::Expr>,
    /// Whether to leave out the variants that `cfg` removed from this build.
    pub as_built: bool,
}

/// One arm of a `match`.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    /// Without its guard.
    pub pattern: &'a syn::Pat,
    pub guarded: bool,
    /// Under `#[cfg]` or in a macro's repetition, so that it may be absent or multiplied.
    pub conditional: bool,
}
