//! `update`, the files that tests stand in, and the JSON of pending tests.

use super::assert_holds;
use crate::project::Project;
use serde_json::Value;

/// Each pending change, as its kind and its name.
fn changes(json: &Value) -> Vec<String> {
    let tests = json["tests"].as_array().unwrap().iter();
    tests.map(|it| format!("{} {}", it["change"], it["name"]).replace('"', "")).collect()
}

fn edit(project: &Project, file: &str, old: &str, new: &str) {
    assert!(project.read(file).contains(old), "no {old:?} in {file}");
    project.write(file, project.read(file).replace(old, new));
}

const CHANGED: &str = r#"#![deny(warnings)]
pub fn fee(kilos: u16, urgent: bool) -> u32 {
    if kilos > 20 || urgent { 950 } else { 400 }
}

pub fn key() -> String {
    std::env::var("SUBJECT_KEY").unwrap_or_default()
}

#[test]
fn by_hand() {
    assert_eq!((fee(1, false), key().is_ascii()), (400, true));
}

#[cfg(test)]
mod mcdc_generated {
    use super::*;

    impl Gone for u8 {}

    /// `kilos > 20 || urgent` is true, with vector T-:
    #[test]
    fn fee_returns_900_when_kilos_is_above_20() {
        assert_eq!(fee(21, false), 900);
    }

    /// Verifies: FEE-2
    #[test]
    fn urgent_parcels_cost_more() {
        assert_eq!(fee(1, true), 900);
    }

    #[test]
    fn says_nothing_new() {
        assert_eq!(fee(2, false), 400);
    }

    /// Generated with `--mutants`.
    #[test]
    fn is_on_the_boundary() {
        assert_eq!(fee(20, false), 400);
    }

    #[test]
    fn key_is_none() {
        assert_eq!(key(), "none");
    }

    #[test]
    fn calls_what_is_gone() {
        assert!(alarm(true));
    }

    #[test]
    #[cfg(any())]
    fn is_not_compiled() {
        assert!(alarm(true));
    }
}
"#;

#[test]
fn update_mends_generated_tests_and_no_others() {
    let mut project = Project::library(&CHANGED.replace('\n', "\r\n"));
    project.set("SUBJECT_KEY", "hunter2hunter2");
    let json = project.json(&["update", "--budget=1"]);
    let expected = [
        "update fee_returns_950_when_kilos_is_above_20",
        "update urgent_parcels_cost_more",
        "remove says_nothing_new",
        "remove impl Gone for u8",
        "remove key_is_none",
        "remove calls_what_is_gone",
    ];
    assert_eq!(changes(&json), expected);
    assert!(!json.to_string().contains("hunter2"));
    assert_eq!(project.read("src/lib.rs").replace('\r', ""), CHANGED);
    assert_eq!(project.json(&["review"]), json);
    let review = project.mcdc(&["review"]).exits(0);
    review.says("-        assert_eq!(fee(21, false), 900);").says("+    fn fee_returns_950_when");
    project.mcdc(&["report"]).exits(5);

    edit(&project, "src/lib.rs", "pub fn fee", "// In cents.\r\npub fn fee");
    project.mcdc(&["accept", "--all"]).exits(0).says("verifies a requirement");
    assert_holds(&project.read("src/lib.rs"), "fee(1, true), 900");
    project.mcdc(&["accept", "urgent_parcels_cost_more"]).exits(0).says("Updated 1 test");
    project.mcdc(&["test"]).exits(0);
    let text = project.read("src/lib.rs");
    assert!(text.contains("is_on_the_boundary") && text.contains("is_not_compiled"));
    assert_eq!(text.matches('\n').count(), text.matches("\r\n").count());

    edit(&project, "src/lib.rs", "else { 400 }", "else { 450 }");
    project.mcdc(&["update"]).exits(3).says("others failed: `by_hand`");
    edit(&project, "src/lib.rs", "else { 450 }", "else { \"\" }");
    project.mcdc(&["update"]).exits(4).says("no generated test is the cause");
}

#[test]
fn tests_in_a_file_of_their_own_are_replaced_and_removed() {
    let project = Project::library("pub mod door;\n\n#[test]\nfn by_hand() {}\n");
    let door = "pub fn opens(key: bool, stopped: bool) -> bool {\n    key && stopped\n}\n";
    let (parent, own) = ("src/door.rs", "src/door/mcdc_generated.rs");
    project.write(parent, door);
    project.write("mcdc.toml", "[generate]\nplace = \"file\"\n");
    let json = project.json(&["generate", "--budget=5"]);
    let id = &project.json(&["report"])["decisions"][0]["id"];
    assert!(json["tests"][0]["file"] == own && json["tests"][0]["closes"][0] == *id, "{json}");
    project.mcdc(&["accept", "--all"]).exits(0);
    assert_eq!(project.read(parent), format!("{door}\n#[cfg(test)]\nmod mcdc_generated;\n"));
    project.cargo(&["fmt", "--check"]).exits(0);

    edit(&project, parent, "stopped: bool", "stopped: bool, _floor: u8");
    let changes = changes(&project.json(&["update", "--budget=5"]));
    assert!(changes.len() == 3 && changes.iter().all(|it| it.starts_with("update")), "{changes:?}");
    project.mcdc(&["accept", "--all"]).exits(0);
    project.mcdc(&["test"]).exits(0);

    let rest = "pub const FLOORS: u8 = 3;\n";
    project.write(parent, format!("{rest}\n#[cfg(test)]\nmod mcdc_generated;\n"));
    project.mcdc(&["update"]).exits(0).says("3 to remove");
    project.mcdc(&["accept", "--all"]).exits(0);
    assert!(project.read(parent) == rest && !project.path(own).exists());
}

#[test]
fn a_new_file_gets_the_line_endings_of_its_parent() {
    let project = Project::library("pub fn is_on(level: u8) -> bool {\r\n    level > 3\r\n}\r\n");
    project.write("mcdc.toml", "[generate]\nplace = \"file\"\n");
    project.mcdc(&["generate", "--budget=5"]).exits(0);
    project.mcdc(&["accept", "--all"]).exits(0);
    let tests = project.read("src/mcdc_generated.rs");
    assert!(
        tests.contains("#[test]\r\n") && !tests.replace("\r\n", "").contains('\n'),
        "{tests:?}"
    );
}
