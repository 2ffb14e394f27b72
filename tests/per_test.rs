//! A test that `--per-test` forks, or finds through the shim of libtest, is as one that it starts.

use crate::project::Project;

#[test]
fn each_test_has_its_own_constructors_arguments_and_streams() {
    let project = Project::library(
        r#"use std::sync::atomic::{AtomicU32, Ordering::SeqCst};
        static STARTED_IN: AtomicU32 = AtomicU32::new(0);
        extern "C" fn start() { STARTED_IN.store(std::process::id(), SeqCst) }
        #[used]
        #[cfg_attr(target_os = "linux", unsafe(link_section = ".init_array"))]
        #[cfg_attr(target_os = "macos", unsafe(link_section = "__DATA,__mod_init_func"))]
        static START: extern "C" fn() = start;
        pub fn check(name: &str) {
            assert_eq!(STARTED_IN.swap(0, SeqCst), std::process::id());
            assert_eq!(std::env::args().last().unwrap(), name);
            assert_eq!(std::io::stdin().lines().count(), 0);
        }
        #[test] fn aborts() { std::process::abort() }
        #[test] fn first() { check("first") }
        #[test] #[ignore] fn left() {}
        #[test] fn second() { check("second") }
        #[test] fn speaks() { panic!("in {}", "words") }"#,
    );
    // With the shim, `test` is ambiguous here.
    project.write(
        "tests/clash.rs",
        "mod a { pub mod test { pub fn f() {} } } use a::*; use test::f; #[test] fn g() { f() }",
    );
    project
        .mcdc(&["test", "--tests", "--per-test", "--no-fail-fast", "--", "--test-threads=1"])
        .says("test aborts ... FAILED")
        .says("in words")
        .says("0 filtered out")
        .says("2 passed; 2 failed; 1 ignored")
        .says("test g ... ok");
}
