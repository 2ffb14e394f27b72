//! Which pattern tests are constant depends on the build, and on nothing in another file.

use crate::project::Project;

const CONFIGURED: &str = r#"
pub enum Op { Plain, Caret, #[cfg(feature = "more")] Tilde }

pub fn sign(op: Op) -> char {
    match op {
        Op::Plain => '=',
        Op::Caret => '^',
        #[cfg(feature = "more")]
        Op::Tilde => '~',
    }
}

#[test]
fn both() {
    assert_eq!([Op::Plain, Op::Caret].map(sign), ['=', '^']);
}
"#;

#[test]
fn an_arm_that_cfg_removes_leaves_the_one_above_it_forced() {
    let project = Project::library(CONFIGURED);
    project.write("Cargo.toml", project.read("Cargo.toml") + "\n[features]\nmore = []\n");
    project.mcdc(&["test", "--lib", "--save-run", "less.json"]).exits(0);
    project.mcdc(&["test", "--lib", "--features", "more", "--save-run", "more.json"]).exits(1);

    let merged = project.json(&["report", "--run", "less.json", "--run", "more.json"]);
    assert_eq!(merged["decisions"][1]["conditions"][0]["status"], "uncovered");
}

#[test]
fn an_included_file_does_not_borrow_the_types_of_its_parent() {
    let function = |declaration| {
        format!("pub fn {declaration} -> u8 {{\nmatch v {{ [0, _] => 1, _ => 0 }}\n}}\n")
    };
    let project = Project::library(&(function("array(v: &[u8; 2])") + "include!(\"slice.rs\");"));
    project.write("src/slice.rs", function("slice(v: &[u8])"));
    let report = project.json(&["test", "--lib"]);
    let length = |decision: usize| &report["decisions"][decision]["conditions"][0]["status"];
    assert_eq!([length(0), length(1)], ["constant", "uncovered"]);
}
