//! An accepted test never breaks the suite, and a change gets no more tests than it needs.

use super::assert_holds;
use crate::project::{Project, files_under};
use std::fs;
use std::os::unix::fs::MetadataExt;

const UNSTEADY: &str = r#"
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
static LOUD: AtomicBool = AtomicBool::new(false);
pub fn shout(on: bool) -> u8 { if on { LOUD.store(true, SeqCst) } 1 }
pub fn is_loud() -> bool { LOUD.load(SeqCst) }
pub fn lamps(both: bool) -> Vec<u8> {
    let all = if both { vec![1, 2] } else { vec![] };
    std::collections::HashSet::<u8>::from_iter(all).into_iter().collect()
}
pub fn year(asked: bool) -> u64 {
    if asked { std::time::UNIX_EPOCH.elapsed().unwrap().as_secs() / 31_557_600 } else { 0 }
}
unsafe extern "C" { fn clock() -> std::ffi::c_long; }
pub fn is_young(asked: bool) -> bool { if asked { (unsafe { clock() }) < 1 << 30 } else { false } }
pub fn user(asked: bool) -> Option<String> { if asked { std::env::var("WHO").ok() } else { None } }
#[cfg(feature = "turbo")]
pub fn boost(a: u8) -> u8 { if a > 3 { 1 } else { 0 } }
pub fn limit(a: u8) -> u8 { if a > 3 { TOP } else { 0 } }
#[cfg(feature = "turbo")] const TOP: u8 = 9;
#[cfg(not(feature = "turbo"))] const TOP: u8 = 5;
/// # Panics
/// If `n` is 7.
pub fn lucky(n: u8) -> u8 { if n == 7 { panic!("not seven") } n }
"#;

#[test]
fn no_test_depends_on_the_build_the_host_or_another_test() {
    let mut project = Project::library(UNSTEADY);
    project.write("Cargo.toml", project.read("Cargo.toml") + "[features]\nturbo = []\n");
    project.set("WHO", "somebody");
    project.mcdc(&["test", "--features=turbo"]).exits(5);
    let said = project.mcdc(&["generate", "--budget=120"]).exits(0).stdout;
    let section = |heading: &str| said.split("\n\n").find(|it| it.contains(heading)).unwrap_or("");
    assert!(section("differs from run to run").contains("::lamps`"), "{said}");
    assert!(section("reads the clock").contains("::year`"), "{said}");
    assert!(section("reads the clock").contains("::is_young`"), "{said}");
    assert!(section("reads the variable `WHO`").contains("::user`"), "{said}");
    assert!(!said.contains("finding"), "{said}");

    let listed = project.mcdc(&["review"]).exits(0).says("(expects a documented panic)").stdout;
    assert_holds(&listed, "#[should_panic(expected = \"not seven\")]");
    assert_holds(&listed, "#[cfg(feature = \"turbo\")] fn limit_returns_9_when_a_is_above_3()");
    assert_holds(&listed, "in_own_process(|| { assert!(!is_loud()); });");
    project.mcdc(&["accept", "--all"]).exits(0);
    project.unset("WHO");
    project.cargo(&["test", "--lib"]).exits(0);
    project
        .cargo(&["test", "--lib", "--features=turbo"])
        .exits(0)
        .says("boost_returns_1_when_a_is_above_3 ... ok");
}

#[test]
fn a_change_gets_its_own_tests_and_like_tests_share_a_table() {
    let old = "pub mod other;\n#[test] fn t() {}\npub fn old(a: u8) -> u8 { if a > 3 { 1 } else { 0 } }\n";
    let project = Project::library(old);
    project.write("src/other.rs", "pub fn other(b: u8) -> u8 { if b > 5 { 1 } else { 0 } }\n");
    project.git("init -q");
    project.git("add src Cargo.toml");
    project.git("commit -qm first");
    let new =
        "pub fn days(month: u8) -> u8 { match month { 2 => 28, 4 | 6 | 9 => 30, _ => 31 } }\n";
    project.write("src/lib.rs", format!("{old}\n{new}"));

    project.mcdc(&["generate", "nowhere"]).exits(2).says("`nowhere` is no measured file");
    project.mcdc(&["generate", "--since=HEAD"]).exits(0).says("1 test would close 4 of 4 gaps");
    let listed = project.mcdc(&["review"]).exits(0).says("`9` matches").stdout;
    assert_holds(&listed, "for (case, month, expected) in [");
    assert_holds(&listed, "assert_eq!(days(month), expected, \"{case}\");");

    project.mcdc(&["generate", "src/other.rs"]).exits(0).says("2 tests would close 1 of 1 gap");
    let before =
        (files_under(&project.path("")), fs::metadata(project.path("src/other.rs")).unwrap().uid());
    let names = ["other_returns_1_when_b_is_above_5", "other_returns_0_when_b_is_at_most_5"];
    let accepts = names.map(|name| project.command(&["mcdc", "accept", name]).spawn().unwrap());
    assert!(accepts.into_iter().all(|mut accept| accept.wait().unwrap().success()));
    assert_eq!(names.map(|name| project.read("src/other.rs").matches(name).count()), [1, 1]);
    assert_eq!(
        (files_under(&project.path("")), fs::metadata(project.path("src/other.rs")).unwrap().uid()),
        before
    );
}
