//! How often `generate` has rustc compile a large crate, and with which flags.

use super::assert_holds;
use crate::project::Project;

const WANTED: &str = "
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};
static COUNT: AtomicU8 = AtomicU8::new(0);
pub fn count(step: u8) -> u8 { if step > 3 { 0 } else { COUNT.fetch_add(step, Relaxed) } }
pub fn digits(is_odd: bool) -> impl Iterator<Item = u8> {
    if is_odd { vec![1, 3] } else { vec![2] }.into_iter()
}
pub fn price(code: u8) -> u8 { match code { 1 => 10, 2 => 25, 3 => 40, 4 => 70, _ => 0 } }
";

#[test]
fn a_short_search_has_one_unoptimised_harness_and_confirms_its_tables_with_the_rest() {
    let others = (0..400).map(|number| format!("pub fn other_{number}() {{}}\n"));
    let mut project = Project::library(&(String::from_iter(others) + "pub mod wanted;"));
    project.write("src/wanted.rs", WANTED);
    let logger = project.script("rustc", "echo \"$@\" >> \"$0.log\"\nexec \"$@\"");
    project.set("RUSTC_WORKSPACE_WRAPPER", logger);
    project.mcdc(&["generate", "--calls=5000", "--budget=19", "src/wanted.rs"]).exits(0);

    let log = project.read("rustc.log");
    let is_build = |it: &&str| it.contains("--crate-name subject") && it.contains("-Cdebuginfo=0");
    let builds = Vec::from_iter(log.lines().filter(is_build));
    let [harness, _confirming] = builds[..] else { panic!("{builds:#?}") };
    assert!(harness.contains("-Copt-level=0"), "{harness}");

    project.mcdc(&["accept", "--all"]).exits(0);
    project.cargo(&["test", "--lib"]).exits(0);
    let source = project.read("src/wanted.rs");
    for code in ["for (case, code, expected) in", "digits(true).take(16)", "in_own_process(||"] {
        assert_holds(&source, code);
    }
}
