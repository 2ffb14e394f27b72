//! Code with statics, tasks that never return and registers gets tests, or else a true reason.

use super::assert_holds;
use crate::project::Project;

const GENERATE: [&str; 4] = ["generate", "--seed=1", "--calls=10000", "--budget=600"];

const STATICS: &str = r#"#![no_std]
pub mod r#async {
    use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
    static LEVEL: AtomicU8 = AtomicU8::new(0);
    pub fn fill(litres: u8) { LEVEL.store(litres, Relaxed) }
    fn pump() -> u8 { if LEVEL.load(Relaxed) > 9 { 1 } else { 0 } }
    /// # Panics
    /// If it is called twice.
    fn open() -> u8 { if LEVEL.swap(1, Relaxed) == 1 { panic!("twice") } 2 }
}
#[test] fn leaves_the_tank_full() { r#async::fill(200) }
"#;

#[test]
fn a_test_in_its_own_process_counts_and_can_fail() {
    let project = Project::library(STATICS);
    project.mcdc(&GENERATE).exits(0).says("would close 2 of 2 gaps");
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert_holds(&source, "fill(10); assert_eq!(pump(), 1);");
    assert_holds(&source, "#[should_panic(expected = \"twice\")]");

    project.mcdc(&["test", "--lib", "--mutants"]).exits(0);
    project.mcdc(&["test", "--lib", "--per-test"]).exits(0);
    project.mcdc(&["minimize"]).exits(0).says("mcdc_generated::open");
    if project.has_nextest("a test in its own process") {
        project.mcdc(&["nextest"]).exits(0);
    }

    // The body in `stray` is no test's, so its process finds none to run.
    let strays = "use super::*; fn stray() { in_own_process(|| ()) } #[test] fn lost() { stray() }";
    let broken = source.replace("{ 1 }", "{ 7 }").replace("panic!(\"twice\")", "panic!(\"other\")");
    project.write("src/lib.rs", broken.replace("use super::*;", strays));
    let failed = project.cargo(&["test", "--lib"]).exits(101).says("left: 7");
    failed.says("should panic ... FAILED").says("lost ... FAILED").says("did not run to its end");
}

const DEVICE: &str = r#"
#![allow(async_fn_in_trait)]
use std::{hint::black_box, sync::Mutex};
pub trait Sensor { async fn read(&mut self) -> u8; }
pub trait Lamp { fn set(&mut self, on: bool); }
pub async fn watch(mut sensor: impl Sensor, mut lamp: impl Lamp) -> ! {
    loop { if sensor.read().await > 7 { lamp.set(true) } }
}
pub fn blink(lamp: &mut impl Lamp, fast: bool) { loop { if fast { lamp.set(true) } lamp.set(false) } }
pub fn idle(count: &mut u8) -> ! { loop { if *count > 3 { *count = 0 } } }

static BUS: Mutex<()> = Mutex::new(());
pub fn locked(a: bool) -> u8 { let _bus = BUS.lock().unwrap(); if a { 1 } else { 0 } }

const STATUS: *mut u32 = 0x4000_0010 as _;
pub fn ready() -> u8 { if unsafe { STATUS.read_volatile() } == 1 { 1 } else { 0 } }
pub fn enable(on: bool) { unsafe { STATUS.write_volatile(if on { 1 } else { 0 }) } }

pub fn spin(a: bool) -> u8 { if a { loop { black_box(checked(false)); } } 0 }
pub fn scaled(n: u32) -> u32 { if black_box(n / 2) == u32::MAX { 0 } else { n } }
pub fn send(n: u32) -> bool { unsafe { STATUS.write_volatile(scaled(n)) } true }
pub fn checked(a: bool) -> u8 { if a { panic!("no") } else { 0 } }
pub fn fatal(n: u8) -> u8 { if n == 7 { std::process::abort() } 0 }
pub fn debugging() -> u8 { if std::env::var("NO_SUCH_FLAG").is_ok() { 1 } else { 0 } }
pub struct Handle(u8);
pub fn held(handle: Option<Handle>) -> u8 { if let Some(it) = handle { it.0 } else { 0 } }
#[test] fn t() {}
"#;

#[test]
fn a_task_runs_until_its_script_ends_and_each_gap_has_a_true_reason() {
    let project = Project::library(DEVICE);
    let said = project.mcdc(&GENERATE).exits(0).says("3 findings above").stdout;
    let section = |heading: &str| said.split("\n\n").find(|it| it.contains(heading)).unwrap_or("");
    for (function, reason) in [
        ("idle", "it never returns"),
        ("ready", "a fixed address"),
        ("enable", "a fixed address"),
        ("checked", "panics, aborts or runs too long"),
        ("fatal", "panics, aborts or runs too long"),
        ("debugging", "reads the variable `NO_SUCH_FLAG`"),
        ("held", "no test can make a `Handle`"),
    ] {
        assert!(
            section(reason).contains(&format!("in `subject::{function}`")),
            "{function}: {said}"
        );
    }
    // Only `scaled` could be a matter of time, and it has returned when `send` writes.
    assert_eq!(section("in time").matches("in `subject::").count(), 1, "{said}");
    assert!(section("in time").contains("::scaled`"), "{said}");
    for closed in ["::watch`", "::blink`", "::locked`"] {
        assert!(!said.contains(closed), "{closed}: {said}");
    }
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert_holds(&source, ".giving(8_u8)");
    assert_holds(&source, "assert_eq!(lamp.calls(), [\"set(true)\"]);");
    assert!(!source.contains("in_own_process"), "{source}");
    project.cargo(&["test", "--lib"]).exits(0);
}
