//! No test is offered that depends on what it is not given, holds a secret, or could be unsound.

use super::assert_holds;
use crate::project::Project;

/// Each function has one gap. Most give the same result on nearly every run.
const SOURCE: &str = r#"
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicU8, Ordering::SeqCst};
use std::sync::{LazyLock, OnceLock};
use std::{env, time::Instant};

struct Counter(AtomicU8);
macro_rules! counter { ($name:ident) => { static $name: Counter = Counter(AtomicU8::new(0)); } }
counter!(COUNT);
fn counter() -> &'static Counter { &COUNT }
static FIRST: OnceLock<u8> = OnceLock::new();
static SQUARES: LazyLock<Vec<u8>> = LazyLock::new(|| vec![0, 1, 4]);
static HOME: LazyLock<bool> = LazyLock::new(|| env::var("NO_SUCH_PATH").is_ok());
const KEY: &str = env!("SERVICE_KEY");

pub fn count(a: bool) -> u8 { if a { counter().0.load(SeqCst) } else { 9 } }
pub fn first(a: bool, n: u8) -> u8 { if a { *FIRST.get_or_init(|| n) } else { 9 } }
pub fn slow(a: bool) -> bool { if a { Instant::now().elapsed().as_secs() > 60 } else { true } }
pub fn home(a: bool) -> bool { if a { *HOME } else { true } }
pub fn crowded(a: bool) -> bool { if a { env::vars().count() > 9999 } else { true } }
pub fn verbose(a: bool) -> bool { if a { env::args().count() > 99 } else { true } }
pub fn init(a: bool) -> bool { if a { std::process::id() == 0 } else { true } }
pub fn lucky(a: bool) -> bool { if a { RandomState::new().hash_one(0) == 7 } else { true } }
pub fn top(a: bool) -> bool { if a { HashSet::<u8>::from_iter(0..99).iter().next() == Some(&7) } else { true } }
pub fn key(a: u8, b: bool) -> usize { match a { 1 => KEY.len(), _ => if b { 1 } else { 2 } } }
pub fn root(a: bool) -> &'static str { if a { include!(concat!(env!("OUT_DIR"), "/root.rs")) } else { "" } }
pub fn password(a: bool) -> &'static str { if a { include_str!("../wifi.txt").trim() } else { "" } }
pub fn quiet(a: bool) -> bool { if a { std::panic::set_hook(Box::new(|_| {})); } a }
pub fn refuse(a: bool) -> u8 { if a { panic!("{}", KEY.to_uppercase()) } else { 0 } }

pub fn squares(a: bool) -> usize { if a { SQUARES.len() } else { 9 } }
pub fn distinct(a: bool) -> usize { if a { HashSet::from([1, 2]).len() } else { 9 } }
pub fn greeting(a: bool) -> String { if a { env::var("GREETING").unwrap() } else { String::new() } }
fn even(n: u8) -> u8 { if n % 2 == 0 { 1 } else { 2 } }

pub struct Table { cells: Vec<u8>, last: usize }
impl Table {
    pub fn new() -> Self { Table { cells: vec![1, 2], last: 1 } }
    pub fn last(&self) -> u8 { self.cell(self.last) }
    fn cell(&self, at: usize) -> u8 { if at > 5 { unsafe { *self.cells.as_ptr().add(at) } } else { 0 } }
    fn aim(&mut self, at: usize) -> bool { self.last = at; if at > 7 { true } else { false } }
}

#[test] fn t() { counter().0.store(0, SeqCst) }
"#;

const BUILD_SCRIPT: &str = r#"fn main() {
    let [out, root] = ["OUT_DIR", "CARGO_MANIFEST_DIR"].map(|it| std::env::var(it).unwrap());
    std::fs::write(out + "/root.rs", format!("{root:?}")).unwrap();
}"#;

#[test]
fn each_gap_that_no_sound_test_closes_is_left_with_its_reason() {
    let mut project = Project::library(SOURCE);
    project.write("build.rs", BUILD_SCRIPT);
    project.write(".cargo/config.toml", "[env]\nGREETING = \"hello from the project\"\n");
    project.write("wifi.txt", "made-up-password\n");
    project.write(".gitignore", "wifi.txt");
    project.git("init");
    project.set("SERVICE_KEY", "made-up-key");
    let said = project.mcdc(&["generate", "--budget=4"]).exits(0).stdout;
    let section = |heading: &str| said.split("\n\n").find(|it| it.contains(heading)).unwrap_or("");
    for (function, reason) in [
        ("slow", "reads the clock"),
        ("home", "reads the variable `NO_SUCH_PATH`"),
        ("crowded", "changes the environment"),
        ("verbose", "reads the command line"),
        ("init", "reads the id of its process"),
        ("lucky", "reads random numbers"),
        ("top", "differs from run to run"),
        ("key", "`SERVICE_KEY` when it is compiled"),
        ("root", "would hold the value of"),
        ("password", "`wifi.txt`"),
        ("quiet", "changes the panic hook"),
        ("cell", "what `unsafe` code relies on"),
        ("aim", "what `unsafe` code relies on"),
    ] {
        assert!(section(reason).contains(&format!("::{function}`")), "{function}: {said}");
    }
    for closed in
        ["`b` in", "::squares`", "::distinct`", "::greeting`", "::even`", "::count`", "::first`"]
    {
        assert!(!said.contains(closed), "{closed}: {said}");
    }
    let tests = project.mcdc(&["review"]).exits(0).stdout;
    assert_holds(&tests, "in_own_process(|| { assert_eq!(count(true), 0); });");
    assert_holds(&tests, "in_own_process(|| { assert_eq!(first(true,");
    assert_holds(&tests, "() { assert_eq!(squares(true), 3); }");
    assert!(said.contains("refuse(true)"), "{said}");
    assert!(!(said + &tests).to_lowercase().contains("made-up"));
}

#[test]
fn a_temporary_directory_that_takes_no_file_costs_no_pending_test() {
    let source = "pub fn f(a: u8) -> u8 { if a > 3 { 1 } else { 0 } }\n#[test] fn t() {}\n";
    let mut project = Project::library(source);
    project.mcdc(&["generate"]).exits(0).says("would close 1 of 1 gap");
    project.set("TMPDIR", "/no/such/directory");
    project.mcdc(&["generate"]).exits(2).says("cannot write in `/no/such/directory`");
    project.mcdc(&["review"]).exits(0).says("#[test]");
}

#[test]
fn a_panic_hook_of_the_crate_hides_no_finding_and_a_caught_panic_gets_its_test() {
    let project = Project::library(
        r#"
use std::panic::{catch_unwind, set_hook, take_hook};
pub fn a_quiet_start() { set_hook(Box::new(|_| {})) }
pub fn late(n: u32) -> u32 { if n == 77_777 { panic!("after another call") } n }
pub fn hushed(n: u8) -> u8 { a_quiet_start(); if n == 7 { panic!("in the same call") } n }
pub fn survives() -> bool { catch_unwind(|| panic!("caught")).is_err() }
pub fn logs() -> bool { let old = take_hook(); set_hook(Box::new(move |it| old(it))); survives() }
#[test] fn t() {}
"#,
    );
    let said = project.mcdc(&["generate", "--calls=20000", "--budget=600"]).exits(0).stdout;
    assert!(said.contains("finding: panic: after another call\n  --> src/lib.rs:4"), "{said}");
    assert!(said.contains("finding: panic: in the same call\n  --> src/lib.rs:5"), "{said}");
    let refused = said.split("\n\n").find(|it| it.contains("the panic hook")).unwrap();
    assert!(refused.contains("::logs`") && !refused.contains("::survives`"), "{said}");
    assert_holds(&project.mcdc(&["review"]).exits(0).stdout, "assert!(survives());");
}

#[test]
fn a_pause_of_the_harness_is_no_side_effect() {
    let project = Project::library(
        "pub fn f(n: u32) -> bool { if n.pow(0) == 2 { true } else { false } }\n#[test] fn t() {}",
    );
    let pauses = "while kill -STOP $$ && kill -CONT $$; do sleep 0.01; done";
    project.script("run", &format!("({pauses}) >/dev/null 2>&1 &\nexec \"$@\""));
    project.write(".cargo/config.toml", "[target.'cfg(unix)']\nrunner = './run'\n");
    project
        .mcdc(&["generate", "--calls=50000", "--budget=600"])
        .exits(0)
        .says("probably unreachable 1");
}
