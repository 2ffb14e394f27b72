//! Builds a crate that stands in for libtest, and hands it only the one test that a process is to run.
//!
//! libtest copies its whole list before it filters it. With a process for each test, that takes time
//! in the square of their number. Nothing but time depends on whether a binary has the shim.

use super::cache::{cached, output_of};
use super::invocation::Invocation;
use super::session::Session;
use mcdc_runtime::trace::{TEST_VARIABLE, variable};
use std::fs;
use std::path::Path;

const NAME: &str = "__mcdc_libtest";
const SOURCE: &str = r#"
#![feature(test)]
extern crate test;
pub use test::*;

pub fn test_main_static(tests: &[&TestDescAndFn]) {
    let only = std::env::var(env!("VARIABLE")).ok().and_then(|name| {
        let last = std::env::args_os().rev().take(2);
        last.eq([&*name, "--exact"]).then_some(())?;
        tests.binary_search_by(|it| it.desc.name.as_slice().cmp(&name)).ok()
    });
    test::test_main_static(only.map_or(tests, |at| &tests[at..=at]))
}
"#;

/// `None` if the shim is of no use to this compilation, or does not fit this toolchain's libtest.
pub fn with_shim(session: &Session, invocation: &Invocation) -> Option<Invocation> {
    let is_for_host = invocation.value("--target").is_none();
    let is_name_free = invocation.externs().all(|(name, _)| name != "test");
    if !(session.runs_each_test && invocation.has("--test") && is_for_host && is_name_free) {
        return None;
    }
    let build = |home: &Path, _: &str| {
        let source = home.join(NAME).with_extension("rs");
        fs::write(&source, SOURCE)?;
        let mut rustc = invocation.bare();
        rustc.arg(source).arg("--out-dir").arg(home);
        rustc.args([
            "--crate-name",
            NAME,
            "--crate-type=rlib",
            "--edition=2021",
            "--cap-lints=allow",
        ]);
        rustc.env("RUSTC_BOOTSTRAP", NAME).env("VARIABLE", variable(TEST_VARIABLE));
        output_of(&mut rustc).map(drop)
    };
    let (home, mut shimmed) = (cached(session, NAME, build).ok()?, invocation.clone());
    shimmed.arguments.push(format!("--extern=test={}/lib{NAME}.rlib", home.display()));
    Some(shimmed)
}
