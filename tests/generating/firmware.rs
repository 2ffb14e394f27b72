//! Code with statics, tasks that never return and registers gets tests, or else a true reason.

use super::assert_holds;
use crate::project::Project;

const GENERATE: [&str; 4] = ["generate", "--seed=1", "--calls=10000", "--budget=600"];

const STATICS: &str = r#"#![no_std]
use core::sync::atomic::{AtomicU8, Ordering::Relaxed};
static LEVEL: AtomicU8 = AtomicU8::new(0);
pub fn fill(litres: u8) { LEVEL.store(litres, Relaxed) }
pub fn pump() -> u8 { if LEVEL.load(Relaxed) > 9 { 1 } else { 0 } }
#[test] fn leaves_the_tank_full() { fill(200) }
"#;

#[test]
fn a_test_in_its_own_process_counts_and_can_fail() {
    let project = Project::library(STATICS);
    project.mcdc(&GENERATE).exits(0).says("2 tests would close 1 of 1 gap");
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert_holds(&source, "in_own_process(|| { fill(10); assert_eq!(pump(), 1); });");

    project.mcdc(&["test", "--lib", "--", "--test-threads=1"]).exits(0);
    project.mcdc(&["test", "--lib", "--mutants"]).exits(0);
    let needed = project.mcdc(&["test", "--lib", "--per-test"]).exits(0);
    let needed = needed.says("generated").stdout + &project.mcdc(&["minimize"]).exits(0).stdout;
    assert_eq!(needed.matches("mcdc_generated::pump").count(), 2, "{needed}");
    if project.has_nextest("a test in its own process") {
        project.mcdc(&["nextest"]).exits(0);
    }

    // The body of `stray` is in no test, so its process finds none to run.
    let strays = "fn stray() { in_own_process(|| ()) } #[test] fn lost() { stray() } use super::*;";
    let broken = source.replace("{ 1 }", "{ 7 }").replacen("use super::*;", strays, 1);
    project.write("src/lib.rs", broken);
    let failed = project.cargo(&["test", "--lib"]).exits(101).says("2 passed; 2 failed");
    failed.says("left: 7").says("there is no test mcdc_generated::stray to run");
}

const DEVICE: &str = r#"
#![allow(async_fn_in_trait)]
use std::sync::Mutex;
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

pub fn checked(a: bool) -> u8 { if a { panic!("no") } else { 0 } }
pub fn debugging() -> u8 { if std::env::var("NO_SUCH_FLAG").is_ok() { 1 } else { 0 } }
pub struct Handle(u8);
pub fn held(handle: Option<Handle>) -> u8 { if let Some(it) = handle { it.0 } else { 0 } }
#[test] fn t() {}
"#;

#[test]
fn a_task_runs_until_its_script_ends_and_no_reason_blames_the_time() {
    let project = Project::library(DEVICE);
    let said = project.mcdc(&GENERATE).exits(0).says("1 finding above").stdout;
    let section = |heading: &str| said.split("\n\n").find(|it| it.contains(heading)).unwrap_or("");
    for (function, reason) in [
        ("idle", "it never returns"),
        ("ready", "a fixed address"),
        ("enable", "a fixed address"),
        ("checked", "panics, aborts or hangs"),
        ("debugging", "reads the variable `NO_SUCH_FLAG`"),
        ("held", "no test can make a `Handle`"),
    ] {
        assert!(
            section(reason).contains(&format!("in `subject::{function}`")),
            "{function}: {said}"
        );
    }
    for closed in ["in time", "::watch`", "::blink`", "::locked`"] {
        assert!(!said.contains(closed), "{closed}: {said}");
    }
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert_holds(&source, ".giving(8_u8)");
    assert_holds(&source, "assert_eq!(lamp.calls(), [\"set(true)\"]);");
    assert!(!source.contains("in_own_process"), "{source}");
    project.cargo(&["test", "--lib"]).exits(0);
}
