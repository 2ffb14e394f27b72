//! Comments, baselines, `--since` and thresholds, for each expansion of a macro.

use super::since::commit;
use crate::measuring::all;
use crate::project::Project;
use serde_json::Value;

const REQUIRE: &str = "macro_rules! require { ($holds:expr) => {
if !$holds {
return None;
}
}; }
";

/// A library whose macros stand in `src/macros.rs`, which is declared on the first line of `source`.
fn library(macros: &str, source: &str) -> Project {
    let project = Project::library(&with_macros(source));
    project.write("src/macros.rs", macros);
    project
}

fn with_macros(source: &str) -> String {
    format!("#[macro_use] mod macros; {source}")
}

/// The line of the call of each expansion that `picks` takes.
fn calls(report: &Value, key: &str, picks: impl Fn(&Value) -> bool) -> Vec<u64> {
    let picked = all(report, key).iter().filter(|it| picks(it));
    picked.filter_map(|it| it["expansion"]["line"].as_u64()).collect()
}

fn is_justified(decision: &Value) -> bool {
    decision["conditions"][0]["status"] == "justified"
}

fn fails(one: &Value) -> bool {
    one["standing"] == "failing"
}

#[test]
fn a_comment_at_a_call_answers_for_that_call_alone() {
    let project = library(
        REQUIRE,
        "pub fn f(a: u8, b: bool, c: bool) -> Option<u8> {
        // mcdc: justify: first
        // mcdc: justify mutants: first
        require!(a < 10);
        require!(a < 20);
        // mcdc: justify: both
        require!(b && c);
        // mcdc: exclude: bench
        require!(a < 30);
        require!(a != 5);
        if a == 0 { return None; }
        Some(a) }
        // mcdc: exclude: bench
        pub fn g(a: u8) -> Option<u8> { require!(a > 0); Some(a) }
        #[test] fn t() { assert!(f(1, true, true).is_some() && f(5, true, true).is_none()); }",
    );
    let report = project.json(&["test", "--lib", "--statements", "--mutants"]);
    assert_eq!(calls(&report, "decisions", |_| true), [4, 5, 7, 10]);
    assert_eq!(calls(&report, "decisions", is_justified), [4, 7]);
    let written = all(&report, "decisions").iter().filter(|it| it["expansion"].is_null());
    assert_eq!(Vec::from_iter(written.map(is_justified)), [true, false]);
    assert_eq!(calls(&report, "statements", |it| it["justification"].is_string()), [4, 7]);
    assert_eq!(calls(&report, "mutants", |it| it["status"] == "justified"), [4, 7]);
    let is_caught = |it: &Value| it["kind"] == "true" && it["status"] == "caught";
    assert_eq!(calls(&report, "mutants", is_caught), [10]);
    assert!(all(&report, "exclusions").iter().all(|it| it["conditions"] == 1));
    crate::reports::schema::check(&report).unwrap();
}

#[test]
fn a_comment_in_a_definition_is_needed_while_some_expansion_has_a_gap() {
    let macros = REQUIRE.replace("if !", "// mcdc: justify: all\nif !");
    let source =
        "pub fn f(a: u8) -> Option<u8> { require!(a < 10);\n// own\nrequire!(a != 5); Some(a) }
        #[test] fn t() { f(1); f(10); }";
    let project = library(&macros, source);
    let with = |comment: &str| with_macros(&source.replace("own", comment));
    project.test_source(&[&with("mcdc: justify: own")], &[]).exits(0).says("is justified: own");
    project.test_source(&[&with("mcdc: exclude: own")], &[]).exits(1).says("no longer needed");
}

#[test]
fn a_comment_never_slides_past_a_call() {
    let macros =
        format!("{REQUIRE} macro_rules! check {{ ($e:expr) => {{ #[cfg(any())] if $e {{}} }}; }}");
    let source = |call: &str| {
        with_macros(&format!(
            "pub fn f(a: u8) -> Option<u8> {{\n{call}\nif a == 0 {{ return None; }} Some(a) }}
            #[test] fn t() {{ f(1); f(10); }}"
        ))
    };
    let project = library(&macros, "");
    for (call, code, words) in [
        ("// mcdc: justify: x\nrequire!(a < 10);", 1, "1 justification no longer needed"),
        ("// mcdc: justify: x\ncheck!(a < 10);", 1, "Justifications ignored"),
        ("// mcdc: justify C2: x\nrequire!(a < 10);", 2, "there is no C2"),
        ("require!(a < 10); // mcdc: justify: x", 2, "inside or beside"),
    ] {
        project.test_source(&[&source(call)], &[]).exits(code).says(words);
    }
}

#[test]
fn only_the_last_round_leads_to_the_arm_after_a_repetition() {
    let project = library(
        "macro_rules! table { ($name:ident: $($byte:literal),*) => {
            pub fn $name(byte: u8) -> u8 { match byte { $($byte => byte + 1,)* _ => unreachable!() } }
        }; }",
        "table!(whole: 1, 2);\ntable!(half: 1, 2);\n#[test] fn t() { whole(1); whole(2); half(1); }",
    );
    project.write("mcdc.toml", "justify.unreachable = 'by analysis'");
    let report = project.json(&["test", "--lib", "--statements"]);
    assert_eq!(calls(&report, "decisions", is_justified), [1]);
    assert_eq!(calls(&report, "decisions", fails), [2, 2]);
    assert_eq!(calls(&report, "statements", |it| it["justification"].is_string()), [1]);
}

#[test]
fn an_older_baseline_excuses_every_expansion_and_a_new_one_only_those_that_it_lists() {
    let project = Project::fixture("format-macros");
    let levels = ["statement", "decision", "condition"].map(|it| format!("--fail-under={it}=100"));
    let flags =
        |own: [&'static str; 2]| [&levels.each_ref().map(String::as_str)[..], &own].concat();
    let source = project.read("src/lib.rs");
    project
        .test_source(
            &[&source],
            &flags(["--baseline=stored/baseline-2.json", "--fail-under=mutants=100"]),
        )
        .exits(1);
    let report =
        project.json(&["report", "--baseline=stored/baseline-2.json", "--fail-under=mutants=100"]);
    assert_eq!(calls(&report, "mutants", |it| it["standing"] == "old"), [18, 19, 24]);
    for baseline in ["--baseline=stored/baseline-1.json", "--baseline=stored/baseline-2.json"] {
        project
            .mcdc(&[&["report"], &flags([baseline, "--save-baseline=new.json"])[..]].concat())
            .exits(0);
    }

    assert!(project.read("new.json").contains(r#""expansion":"in lift::scale: $holds = b < 10""#));
    for (call, failing) in
        [("", 0), ("require!(a != 3);", 1), ("if b > 0 { require!(a < 10); }", 2)]
    {
        project.write(
            "src/lib.rs",
            source.replace("require!(a < 10);", &format!("{call} require!(a < 10);")),
        );
        let report = project.json(&["test", "--lib", "--baseline=new.json"]);
        assert_eq!(calls(&report, "decisions", fails).len(), failing, "{call}");
    }
}

#[test]
fn since_gates_the_expansions_of_a_changed_call_or_macro() {
    let macros =
        format!("{REQUIRE}macro_rules! small {{ ($e:expr) => {{\nrequire!($e < 9);\n}}; }}");
    let source = with_macros(
        "pub fn f(a: u8) -> Option<u8> {\nrequire!(a < 10);\n// mcdc: justify: x\nrequire!(a < 20);
        small!(a);\nSome(a) }\n#[test] fn t() { f(1); }",
    );
    let project = library(&macros, "");
    project.write("src/lib.rs", &source);
    commit(&project);
    for (old, new, lines) in [
        ("Some(a)", "Some(a + 1)", &[][..]),
        ("a < 10", "a < 11", &[2]),
        ("// mcdc: justify: x", "", &[4]),
        ("$e < 9", "$e < 8", &[5]),
        ("return None", "return Some(0)", &[2, 5]),
    ] {
        project.write("src/lib.rs", source.replace(old, new));
        project.write("src/macros.rs", macros.replace(old, new));
        let report = project.json(&["test", "--lib", "--since=HEAD"]);
        assert_eq!(calls(&report, "decisions", fails), lines, "{new}");
    }
}

#[test]
fn an_expansion_belongs_to_the_file_and_the_requirement_of_its_call_too() {
    let project = library(
        REQUIRE,
        "mod brake;
        pub fn lamp(a: u8) -> Option<u8> { require!(a > 0); Some(a) }
        /// Verifies: R-1
        #[test] fn t() { brake::force(1); lamp(0); }",
    );
    project.write(
        "src/brake.rs",
        "/// Implements: R-1\n#[allow(unused)]\npub fn force(a: u8) -> Option<u8> { require!(a < 10); Some(a) }",
    );
    project.write("list.csv", "ID,Text\nR-1,Brake\n");
    project
        .write("mcdc.toml", "fail-under = 0\n[[path]]\nfiles = ['src/brake.rs']\nfail-under = 100");
    let report = project.json(&["test", "--lib", "--requirements=list.csv"]);
    assert_eq!(calls(&report, "decisions", fails), [3]);
    assert_eq!(report["requirements"][0]["conditions"], 1);
    for (path, lines) in [("src/lib.rs", &[2][..]), ("src/macros.rs", &[3, 2])] {
        assert_eq!(calls(&project.json(&["report", path]), "decisions", |_| true), lines);
    }
    project.write("mcdc.toml", "[[exclude]]\nfiles = ['src/brake.rs']\nreason = 'bench'");
    assert_eq!(calls(&project.json(&["test", "--lib"]), "decisions", |_| true), [2]);
}
