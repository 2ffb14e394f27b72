//! Tests for each expansion of a macro.

use super::assert_holds;
use crate::project::Project;

#[test]
fn each_expansion_gets_a_test_that_names_its_call() {
    let project = Project::library(
        "#[macro_use] mod macros;
pub mod other;
pub fn pay(amount: u32) -> Option<u32> {
    require!(amount != 471_109);
    Some(amount)
}
#[derive(Debug, PartialEq)] pub struct Large(pub bool);
from!(u8, u16);
#[test] fn t() { assert_eq!(pay(1), Some(1)); }",
    );
    project.write(
        "src/macros.rs",
        "macro_rules! require { ($holds:expr) => { if !$holds { return None; } }; }
macro_rules! from { ($($t:ty),*) => { $(impl From<$t> for Large {
    fn from(size: $t) -> Self { if size > 77 { Large(true) } else { Large(false) } }
})* }; }",
    );
    project
        .write("src/other.rs", "pub fn half(n: u8) -> Option<u8> { require!(n > 1); Some(n / 2) }");
    project
        .mcdc(&["generate", "--mutants", "--budget=20", "src/lib.rs"])
        .exits(0)
        .says("close 3 of 3 gaps");
    project.mcdc(&["accept", "--all"]).exits(0);
    let source = project.read("src/lib.rs");
    assert_holds(&source, "`!(amount != 471_109)` is true");
    assert_holds(&source, "(`$t = u16`)");
    assert_holds(&source, "fn from_when_size_is_above_77_with_u16()");
    let report = project.json(&["test", "--lib", "--mutants"]);
    for key in ["decisions", "mutants"] {
        for one in crate::measuring::all(&report, key) {
            assert_eq!(
                one["standing"].is_null(),
                one["expansion"]["file"] == "src/lib.rs",
                "{one}"
            );
        }
    }
}
