//! What is called infeasible and why, and what must never be.

use super::{list, text, untested};
use crate::project::Project;
use serde_json::Value;

/// Each condition with this status, as `function: text`, with its reason.
fn having<'a>(report: &'a Value, status: &str) -> Vec<(String, &'a str)> {
    let mut found = Vec::new();
    for decision in list(&report["decisions"]) {
        let function = text(&decision["function"]).rsplit("::").next().unwrap();
        for condition in list(&decision["conditions"]).iter().filter(|one| one["status"] == status)
        {
            let reason = condition["reason"].as_str().unwrap_or_default();
            found.push((format!("{function}: {}", text(&condition["text"])), reason));
        }
    }
    found
}

#[test]
fn what_some_test_can_cover_is_never_infeasible() {
    let project = Project::fixture("not-infeasible");
    for criterion in ["masking", "unique-cause"] {
        assert_eq!(having(&untested(&project, criterion), "infeasible"), []);
    }
    // The fixture's own tests show that it is as it claims, but for what needs another build.
    let tested = project.json(&["test", "--lib"]);
    let open = having(&tested, "uncovered");
    assert!(open.iter().all(|(name, _)| name.starts_with("elsewhere_")), "{open:?}");
    assert_eq!(having(&tested, "infeasible"), []);
}

#[test]
fn a_module_is_not_taken_for_its_namesake_in_another_directory() {
    let user = "mod limit;\npub fn f(x: u8) -> bool { if x > limit::TOP { true } else { false } }";
    let limit = |top| format!("pub const TOP: u8 = {top};\npub fn keep() {{}}");
    for (root, file, meant, namesake) in [
        ("#[path = \"user.rs\"] pub mod moved;", "user", "limit", "user/limit"),
        (
            "pub mod codec { pub mod bin { pub mod user; } }",
            "codec/bin/user",
            "codec/bin/user/limit",
            "codec/bin/limit",
        ),
    ] {
        let project =
            Project::library(&format!("{root}\n#[path = \"{namesake}.rs\"] pub mod other;"));
        project.write(&format!("src/{file}.rs"), user);
        project.write(&format!("src/{meant}.rs"), limit(10));
        project.write(&format!("src/{namesake}.rs"), limit(255));
        let report = untested(&project, "masking");
        assert_eq!(having(&report, "uncovered"), [("f: x > limit::TOP".into(), "")], "{file}");
    }
}

#[test]
fn a_trait_counts_in_whatever_file_it_stands() {
    let user = "mod blank;\nuse blank::Blank;\n\
        pub fn f(v: Vec<u8>) -> bool { v.len() == 1 && v.is_empty() }\n\
        pub fn g(n: u8) -> bool { n > 10 && n > 5 }";
    let blank = "pub trait Blank { fn is_empty(self) -> bool; }\n\
        impl Blank for Vec<u8> { fn is_empty(self) -> bool { self[0] == 0 } }";
    let too_deep = format!("macro_rules! m {{ () => {}{} }}", "(".repeat(600), ")".repeat(600));
    for (addition, infeasible) in
        [("pub trait Old { fn async(u8); }", &["g: n > 5"][..]), (&too_deep, &[])]
    {
        let project = Project::library(user);
        project.write("Cargo.toml", project.read("Cargo.toml").replace("2024", "2015"));
        project.write("src/blank.rs", format!("{blank}\n{addition}"));
        let report = untested(&project, "masking");
        let found = having(&report, "infeasible");
        assert_eq!(Vec::from_iter(found.iter().map(|(name, _)| name)), infeasible);
        assert!(having(&report, "uncovered").contains(&("f: v.is_empty()".into(), "")));
    }
}

#[test]
fn macro_use_may_replace_a_standard_macro() {
    let project = Project::library(
        "#[macro_use] extern crate lenient;\n\
        pub fn f(n: u8) -> bool { assert!(n < 9); n > 20 && n < 30 }\n\
        pub fn g(n: u8) -> bool { n > 10 && n > 5 }",
    );
    let manifest = project.read("Cargo.toml");
    project.write("lenient/Cargo.toml", manifest.replace("subject", "lenient"));
    project.write("lenient/src/lib.rs", "#[macro_export] macro_rules! assert { ($e:expr) => {} }");
    let dependency = "exclude = [\"lenient\"]\n[dependencies]\nlenient.path = \"lenient\"\n";
    project.write("Cargo.toml", manifest + dependency);
    let report = untested(&project, "masking");
    let found = having(&report, "infeasible");
    assert_eq!(Vec::from_iter(found.iter().map(|(name, _)| name)), ["g: n > 5"]);
}

/// The fixture states each verdict in a comment, as `//~ function: condition => reason`.
#[test]
fn each_cause_is_named() {
    let project = Project::fixture("infeasible");
    let report = untested(&project, "unique-cause");
    let source = project.read("src/lib.rs");
    let stated =
        |mark| Vec::from_iter(source.lines().filter_map(|line| line.trim().strip_prefix(mark)));
    let found = having(&report, "infeasible");
    let found: Vec<_> = found.iter().map(|(name, reason)| format!("{name} => {reason}")).collect();
    assert_eq!(found.join("\n"), stated("//~ ").join("\n"));
    let warnings = list(&report["decisions"]).iter().flat_map(|one| list(&one["warnings"]));
    assert_eq!(Vec::from_iter(warnings.map(text)), stated("//? "));
    project.mcdc(&["suggest"]).exits(0).says("infeasible: C1: the type forbids it");
}
