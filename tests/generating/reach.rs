//! What a generated test can call: generic and `async` code, and items that are hard to name.

use super::assert_holds;
use crate::project::{Project, files_under};

/// Gives the source, once the accepted tests have closed every gap.
pub fn closed(project: &Project) -> String {
    project.mcdc(&["generate", "--budget=120", "--seed=1"]).exits(0);
    project.mcdc(&["accept", "--all"]).exits(0);
    project.cargo(&["test", "--lib"]).exits(0);
    project.mcdc(&["test", "--lib"]).exits(0);
    files_under(&project.path("src"))
        .iter()
        .map(|file| project.read(&format!("src/{}", file.display())))
        .collect()
}

#[test]
fn a_stand_in_plays_any_trait() {
    let project = Project::fixture("collaborators");
    if project.cargo(&["fetch"]).code != 0 {
        return crate::project::skip("stand-ins for embedded-hal, which needs the registry");
    }
    let source = closed(&project);
    for code in [
        ".reading(&[0x00, 0xC2])",
        "\"write([c7])\"",
        "block_on(is_present(&mut bus))",
        "nb::Error::WouldBlock",
        "impl old_hal::digital::v2::OutputPin for StandIn",
        "impl embedded_hal::digital::OutputPin for StandIn",
        "assert_eq!(alarm.calls(), [\"ring(3)\"]);",
    ] {
        assert_holds(&source, code);
    }
    assert_eq!(source.matches("struct StandIn(").count(), 1);
    assert_eq!(source.matches("impl StandIn {").count(), 1);
}

#[test]
fn every_item_that_a_test_can_name_is_called_as_cargo_would_run_it() {
    let source = closed(&Project::fixture("hard-to-name"));
    for code in [
        "assert_eq!(included(7), 1);",
        ".fits(9), 0);",
        "assert!(in_range(21));",
        "assert_eq!(hidden(-4), 1);",
        "let (giver, taker) = link(); giver.give(5);",
        "draught(&Fixed(true))",
    ] {
        assert_holds(&source, code);
    }
    assert!(!source.contains("StandIn"), "the project's own fake would have done:\n{source}");
}

#[test]
fn the_projects_own_attribute_runs_async_tests_and_a_wait_is_a_hang() {
    let project = Project::library(
        "pub async fn admit(load: u8) -> u8 {
            if load == 200 { std::future::pending::<()>().await }
            tokio::task::yield_now().await;
            if load > 100 { 0 } else { 1 }
        }
        #[tokio::test] async fn idle() { assert_eq!(admit(0).await, 1); }",
    );
    let tokio = "[dependencies]\ntokio = { version = '1', features = ['rt', 'macros'] }\n";
    project.write("Cargo.toml", project.read("Cargo.toml") + tokio);
    if project.cargo(&["fetch"]).code != 0 {
        return crate::project::skip("tests with tokio, which needs the registry");
    }
    project
        .mcdc(&["generate", "--budget=2"])
        .exits(0)
        .says("finding: hang")
        .says("admit(200).await;");
    let listed = project.mcdc(&["review"]).exits(0).says("1 test pending").stdout;
    assert_holds(
        &listed,
        "#[tokio::test] async fn admit_returns_0_when_load_is_above_100() { assert_eq!(admit(101).await, 0); }",
    );
}

const SERVICE: &str = r#"
#![deny(warnings, rust_2018_idioms, unused_qualifications, unused_results)]
use std::time::{Duration, Instant};
pub fn level(read: &dyn Fn() -> u16) -> u8 { if read() > 700 { 1 } else { 0 } }
pub fn retry(mut once: impl FnMut() -> Result<u8, u8>) -> Result<u8, u8> {
    if once().is_err() { let _ = once()?; }
    Ok(0)
}
pub fn ring(bell: Box<dyn FnOnce(u8) + Send>, loud: bool) { if loud { bell(3) } }
pub fn is_late(begun: Instant, now: Instant) -> u8 {
    if now.saturating_duration_since(begun) > Duration::from_secs(5) { 1 } else { 0 }
}
pub mod r#async {
    pub struct Port(u8);
    impl Port {
        pub fn new(number: u8) -> Self { Self(number) }
        pub fn is_first(&self) -> u8 { if self.0 == 0 { 1 } else { 0 } }
    }
}
pub enum Fault<E> { Bus(E), Code(u8) }
pub trait Grave { fn weight(&self) -> u8; }
impl<E> Grave for Fault<E> {
    fn weight(&self) -> u8 { match self { Self::Code(_) => 1, _ => 2 } }
}
"#;

#[test]
fn callbacks_and_instants_are_made_within_the_crates_own_lints() {
    let source = closed(&Project::library(SERVICE));
    for code in [
        ".giving(701_u16)",
        "assert_eq!(stand_in.calls(), [\"call(3)\"]);",
        "let start = Instant::now();",
        "r#async::Port::new(0)",
        "#![allow(unused_results)]",
    ] {
        assert_holds(&source, code);
    }
}

#[test]
fn what_no_test_could_link_or_hold_costs_only_its_own_gaps() {
    let project = Project::library(
        r#"#![forbid(trivial_casts)]
        pub mod copied;
        pub mod copy { include!(concat!(env!("OUT_DIR"), "/copy.rs")); }
        unsafe extern "C" { safe fn vendor_reset() -> u8; }
        pub fn reset(hard: bool) -> u8 { if hard { vendor_reset() } else { 0 } }
        pub fn count<T>(items: &[T]) -> u8 { if items.is_empty() { 0 } else { 1 } }"#,
    );
    project.write("src/copied.rs", "pub fn sign(a: i8) -> u8 { if a < 0 { 1 } else { 0 } }\n");
    project.write(
        "build.rs",
        r#"fn main() { std::fs::copy("src/copied.rs", std::env::var("OUT_DIR").unwrap() + "/copy.rs").unwrap(); }"#,
    );
    let before = project.read("src/copied.rs");
    project
        .mcdc(&["generate", "--budget=2"])
        .exits(0)
        .says("needs `vendor_reset`, which the tests do not link")
        .says("does not compile: trivial cast");
    project.mcdc(&["accept", "--all"]).exits(0);
    assert_eq!(project.read("src/copied.rs"), before);
    assert_holds(&project.read("src/lib.rs"), "assert_eq!(copied::sign(-1), 1);");
    project.cargo(&["test", "--lib"]).exits(0);
}

#[test]
fn a_constructor_serves_where_a_field_has_no_literal() {
    let source = closed(&Project::library(
        "pub struct Window { pub base: *const u8, pub size: u8 }
        impl Window {
            pub fn new(size: u8) -> Self { Self { base: std::ptr::null(), size } }
            pub fn is_empty(&self) -> u8 { if self.size == 0 { 1 } else { 0 } }
        }",
    ));
    assert_holds(&source, "Window::new(0)");
}
