//! The test generator. Each search costs several builds, so a test follows one project through many
//! steps.
#![cfg(target_os = "linux")]

mod builds;
mod cases;
mod commands;
mod expansions;
mod firmware;
mod focus;
mod keeping;
mod lasting;
mod reach;
mod soundness;
mod updating;
mod values;

/// Ignores layout, which is rustfmt's.
#[track_caller]
fn assert_holds(text: &str, code: &str) {
    let bare = |text: &str| text.replace([' ', '\n', '\r'], "");
    assert!(bare(text).contains(&bare(code)), "no {code:?} in:\n{text}");
}
