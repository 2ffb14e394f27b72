//! `cargo mcdc test` gives the right verdicts, and changes nothing.

use crate::project::{Project, files_under};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::fs;

pub fn all<'a>(value: &'a Value, key: &str) -> &'a [Value] {
    value[key].as_array().unwrap_or_else(|| panic!("no `{key}` in {value}"))
}

/// Each decision's text, with the vectors seen for it.
pub fn vectors(report: &Value) -> Vec<(&str, String)> {
    let describe = |decision| {
        let values: Vec<&str> = all(decision, "vectors")
            .iter()
            .map(|vector| vector["values"].as_str().unwrap())
            .collect();
        (decision["text"].as_str().unwrap(), values.join(" "))
    };
    all(report, "decisions").iter().map(describe).collect()
}

#[track_caller]
pub fn assert_vectors(report: &Value, expected: &[(&str, &str)]) {
    let expected: Vec<_> = expected.iter().map(|(text, seen)| (*text, seen.to_string())).collect();
    assert_eq!(vectors(report), expected);
}

pub fn unmeasured(report: &Value) -> Vec<(u64, &str)> {
    let describe = |one| {
        (Value::as_u64(Value::get(one, "line").unwrap()).unwrap(), one["cause"].as_str().unwrap())
    };
    all(report, "unmeasured").iter().map(describe).collect()
}

pub fn snapshot(project: &Project) -> BTreeMap<String, Vec<u8>> {
    let root = project.path("");
    let read =
        |file: std::path::PathBuf| (file.display().to_string(), fs::read(root.join(file)).unwrap());
    files_under(&root).into_iter().map(read).collect()
}

/// `//~ 3/4` says that a line's decisions count 4 conditions, of which 3 are covered. A second
/// figure is for unique-cause, where that differs from masking.
pub fn holds_to_its_marks(fixture: &str) -> Value {
    let project = Project::fixture(fixture);
    let files = snapshot(&project);
    for (command, criterion) in [("test", "masking"), ("report", "unique-cause")] {
        let mut expected = BTreeMap::new();
        for (file, text) in &files {
            for (line, text) in (1..).zip(String::from_utf8_lossy(text).lines()) {
                let mut figures =
                    text.split_once("//~ ").into_iter().flat_map(|(_, mark)| mark.split(' '));
                let figure = if criterion == "masking" { figures.next() } else { figures.last() };
                expected.extend(figure.map(|figure| ((file.clone(), line), figure.to_owned())));
            }
        }
        let report = project.json(&[command, "--criterion", criterion]);
        let mut counts: BTreeMap<(String, u64), (usize, usize)> = BTreeMap::new();
        for decision in all(&report, "decisions") {
            for condition in
                all(decision, "conditions").iter().filter(|one| one["status"] != "constant")
            {
                let place = (
                    decision["file"].as_str().unwrap().to_owned(),
                    decision["line"].as_u64().unwrap(),
                );
                let (covered, counted) = counts.entry(place).or_default();
                (*covered, *counted) =
                    (*covered + usize::from(condition["status"] == "covered"), *counted + 1);
            }
        }
        let counts = counts
            .into_iter()
            .map(|(place, (covered, counted))| (place, format!("{covered}/{counted}")));
        assert_eq!(counts.collect::<BTreeMap<_, _>>(), expected, "{criterion}");
    }
    project.json(&["report"])
}

#[test]
fn boolean_verdicts() {
    assert_eq!(unmeasured(&holds_to_its_marks("verdicts-boolean")), []);
}

#[test]
fn pattern_verdicts() {
    assert_eq!(unmeasured(&holds_to_its_marks("verdicts-patterns")), []);
}

#[test]
fn awkward_code_behaves_as_before_and_is_all_counted() {
    let project = Project::fixture("torture");
    let before = snapshot(&project);
    let outcome = project.mcdc(&["test", "--statements", "--fail-under=0"]).exits(0);
    assert!(!outcome.stderr.contains("did not compile"), "{}", outcome.stderr);
    assert_eq!(snapshot(&project), before);

    let report = project.json(&["report"]);
    let causes: Vec<&str> = unmeasured(&report).into_iter().map(|(_, cause)| cause).collect();
    assert!(
        causes.iter().all(|cause| ["macro", "generated", "compile-time"].contains(cause)),
        "{causes:?}"
    );
    assert_eq!(causes.iter().filter(|cause| **cause == "generated").count(), 1);
    for (line, text) in (1..).zip(project.read("src/denominator.rs").lines()) {
        let is_here = |one: &Value| one["file"] == "src/denominator.rs" && one["line"] == line;
        assert_eq!(
            all(&report, "decisions").iter().any(is_here),
            text.ends_with("// COUNTED"),
            "{text}"
        );
    }
    // Each vector of the first comes from a process that exits, aborts or is killed.
    for function in ["torture::decide", "torture::flow::only_in_doctest"] {
        let decision =
            all(&report, "decisions").iter().find(|one| one["function"] == function).unwrap();
        assert!(
            all(decision, "conditions").iter().all(|one| one["status"] == "covered"),
            "{decision}"
        );
    }
}

#[test]
fn every_edition_and_no_std() {
    let source = "#![no_std]\n#![forbid(unsafe_code)]\n#![deny(warnings)]\n\
        pub mod inner { pub const fn f(a: bool, b: bool, c: bool) -> bool { (a || b) && c } }\n\
        macro_rules! pick { ($v:expr) => { match $v { Some(1) => 1, _ => 0 } } }\n\
        pub fn g(v: Option<u8>) -> u8 { pick!(v) }\n\
        #[test] fn t() { assert!(inner::f(false, true, true)); assert_eq!(g(Some(2)), 0); }";
    for edition in ["2015", "2018", "2021", "2024"] {
        let project = Project::library(source);
        project.write("Cargo.toml", project.read("Cargo.toml").replace("2024", edition));
        assert_vectors(
            &project.json(&["test", "--lib"]),
            &[("(a || b) && c", "FTT"), ("Some(1)", "TF")],
        );
    }
}

#[test]
fn the_syntax_of_2015() {
    let project = Project::library(
        "pub trait Old { fn f(&self, u8, &str) -> u8; }\n\
         pub fn call(f: Box<Fn(u8) -> u8 + Send>, async: Result<u8, ()>) -> Result<u8, ()> {\n\
             let dyn = try!(async);\n Ok(match dyn { 0...9 => f(dyn), _ => 0 })\n}\n\
         #[test] fn t() { assert_eq!(call(Box::new(|n| n), Ok(3)), Ok(3)); }",
    );
    project.write("Cargo.toml", project.read("Cargo.toml").replace("2024", "2015"));
    let report = project.json(&["test", "--lib"]);
    assert_eq!(unmeasured(&report), []);
    assert_vectors(&report, &[("try!", "T"), ("0...9", "T")]);
}

#[test]
fn a_source_from_windows_gives_the_same_report() {
    let source = "// größer\npub fn f(ä: bool, b: bool) -> bool {\n\t/* 😀 */ ä &&\n\t\tb\n}\n#[test] fn t() { assert!(f(true, true)); }";
    let clean = Project::library(&format!("{source}\n")).json(&["test", "--lib"]);
    let saved = Project::library(&format!("\u{feff}{}", source.replace('\n', "\r\n")))
        .json(&["test", "--lib"]);
    assert_eq!(saved["decisions"], clean["decisions"]);
    assert_eq!(
        (&clean["decisions"][0]["line"], &clean["decisions"][0]["column"]),
        (&json!(3), &json!(10))
    );
}

#[test]
fn the_widest_decision_is_measured_and_a_wider_one_is_listed() {
    let chain =
        |width: usize| (0..width).map(|k| format!("v[{k}]")).collect::<Vec<_>>().join(" && ");
    let project = Project::library(&format!(
        "pub fn widest(v: &[bool]) -> bool {{ {} }}\npub fn wider(v: &[bool]) -> bool {{ {} }}\n\
         #[test] fn t() {{ for k in [0, 64, 1023, 1024] {{\n\
             assert_eq!(widest(&Vec::from_iter((0..1024).map(|at| at != k))), k == 1024); }} }}",
        chain(1024),
        chain(1025)
    ));
    let report = project.json(&["test", "--lib"]);
    let conditions = all(&report["decisions"][0], "conditions");
    let covered: Vec<usize> = (0..1024).filter(|k| conditions[*k]["status"] == "covered").collect();
    assert_eq!(covered, [0, 64, 1023]);
    assert_eq!(unmeasured(&report), [(2, "too-wide")]);
}

#[test]
fn an_unchanged_run_compiles_nothing_and_sees_no_earlier_vector() {
    let project = Project::library(
        "pub fn f(a: bool, b: bool) -> bool { a && b }\n\
         #[test] fn yes() { assert!(f(true, true)); }\n#[test] fn no() { assert!(!f(false, true)); }",
    );
    project.cargo(&["test", "--lib"]).exits(0);
    project.mcdc(&["test", "--lib", "yes"]).exits(1).says("Compiling");
    assert!(!project.mcdc(&["test", "no", "--lib"]).exits(1).stderr.contains("Compiling"));
    assert_vectors(&project.json(&["report"]), &[("a && b", "F-")]);
    assert!(!project.cargo(&["test", "--lib"]).exits(0).stderr.contains("Compiling"));

    project.write("src/lib.rs", project.read("src/lib.rs").replace("a && b", "b && a"));
    assert_vectors(&project.json(&["test", "--lib", "--", "--exact", "no"]), &[("b && a", "TF")]);
}

#[test]
fn a_vector_names_its_test_or_else_its_binary() {
    let project = Project::library(
        "pub fn f(n: u8) -> u8 { match n { 1 => 1, 2 => 2, _ => 0 } }\n\
         #[test] fn a_test_with_a_long_name() { assert_eq!(f(1), 1); }\n\
         #[test] fn spawns() {\n\
             let worker = std::thread::Builder::new().name(\"worker\".into()).spawn(|| f(2));\n\
             assert_eq!(worker.unwrap().join().unwrap(), 2);\n}",
    );
    let witnesses = |arguments: &[&str]| {
        let report =
            project.json(&[&["test", "--lib"], arguments, &["--", "--test-threads=2"]].concat());
        all(&report["decisions"][0], "vectors")
            .iter()
            .map(|vector| vector["tests"].clone())
            .collect::<Value>()
    };
    assert_eq!(witnesses(&[]), json!([["subject (lib)"], ["a_test_with_a_long_name"]]));
    assert_eq!(witnesses(&["--per-test"]), json!([["spawns"], ["a_test_with_a_long_name"]]));
}

#[test]
fn per_test_follows_a_child_with_no_environment() {
    let project = Project::library("");
    project.write("src/main.rs", "fn main() { if std::env::args().count() > 1 { println!() } }");
    let run = "assert!(std::process::Command::new(env!(\"CARGO_BIN_EXE_subject\")).env_clear().status().unwrap().success());";
    project.write(
        "tests/outside.rs",
        format!("#[test] fn one() {{ {run} }}\n#[test] fn two() {{ {run} }}"),
    );
    let report = project.json(&["test", "--per-test", "--test", "outside"]);
    assert_eq!(report["decisions"][0]["vectors"][0]["tests"], json!(["one", "two"]));
}

#[test]
fn settings_enter_and_ignore_macros() {
    let project = Project::library(
        "macro_rules! traced { ($e:expr) => { (stringify!($e), $e).1 } }\n\
         macro_rules! rule { ($($t:tt)*) => { stringify!($($t)*).len() + size_of_val(&[$(stringify!($t)),*]) + dbg!(0 $(+ stringify!($t).len())*) } }\n\
         pub fn f(a: bool, b: bool) -> bool { traced!(a && b) }\n\
         pub fn g() -> usize { rule!(when x || y) }\n\
         #[test] fn t() { assert!(f(true, true)); }",
    );
    assert_eq!(unmeasured(&project.json(&["test", "--lib"])), [(3, "macro"), (4, "macro")]);
    project.write("mcdc.toml", "[macros]\nenter = ['traced']\nignore = ['rule']");
    let report = project.json(&["test", "--lib"]);
    assert_eq!(unmeasured(&report), []);
    assert_vectors(&report, &[("a && b", "TT")]);
}

#[test]
fn only_the_compiled_branch_of_cfg_select_counts() {
    let project = Project::library(
        "cfg_select! { any() => { pub fn f(a: bool) -> u8 { if !a { 1 } else { 0 } } } _ => { mod other; pub use other::f; } }\n\
         #[test] fn t() { assert_eq!(f(true), 1); }",
    );
    project.write("src/other.rs", "pub fn f(a: bool) -> u8 { if a { 1 } else { 0 } }");
    assert_vectors(&project.json(&["test", "--lib"]), &[("a", "T")]);
}

#[test]
fn a_decision_whose_probes_do_not_compile_is_left_out_alone() {
    let project = Project::library(
        "macro_rules! tokens { ($($all:tt)*) => { either!($($all)*) } }\n\
         macro_rules! either { ($a:ident || $b:ident) => { u8::from($a).max($b.into()) } }\n\
         \n\
         pub fn f(a: bool, b: bool) -> u8 {\n if a && b { tokens!(a || b) } else { 0 }\n}\n\
         #[test] fn t() { assert_eq!(f(true, true), 1); }",
    );
    project.write("mcdc.toml", "macros.enter = ['tokens']");
    project.mcdc(&["test", "--lib"]).exits(1).says("src/lib.rs:5 is left without probes");
    let report = project.json(&["report"]);
    assert_eq!(unmeasured(&report), [(5, "did-not-compile")]);
    assert_vectors(&report, &[("a && b", "TT")]);
}

#[test]
fn a_source_that_does_not_parse_gets_the_compilers_own_error() {
    let project = Project::library("pub fn f(a: bool, b: bool) -> bool { a && b && }\n");
    let outcome = project.mcdc(&["test"]).exits(4).says("expected expression, found `}`");
    assert!(!outcome.says("{ a && b && }").text().contains("__mcdc"));
}

#[test]
fn bad_arguments_are_exit_2() {
    Project::empty().mcdc(&["test"]).exits(2).says("could not find `Cargo.toml`");
    let project = Project::library("");
    project.mcdc(&["test", "--no-such-flag"]).exits(2).says("--no-such-flag");
    project.mcdc(&["test", "-p", "stranger"]).exits(2).says("`stranger` is no member");
    project
        .mcdc(&["test", "--message-format=short"])
        .exits(2)
        .says("`--message-format` cannot be set");
}

#[test]
fn arms_that_share_a_mask_keep_their_misses_when_a_guard_below_panics() {
    let arms: String = (2..40).map(|n| format!("({n}, 1) => {n},\n")).collect();
    let project = Project::library(&format!(
        "pub fn pick(a: u8, b: u8) -> u8 {{ match (a, b) {{\n{arms}\
         (_, 7) if 1 / (a - 2) == 0 => 1,\n_ => 0 }} }}
         #[test] #[should_panic] fn divides() {{ pick(2, 7); }}
         #[test] fn last() {{ pick(39, 1); }}"
    ));
    let report = project.json(&["test", "--lib"]);
    let vectors = |arm: usize| {
        let all = report["decisions"][arm]["vectors"].as_array().unwrap();
        Vec::from_iter(all.iter().map(|one| one["values"].as_str().unwrap()))
    };
    assert_eq!(vectors(0), ["F-", "TF"]);
    (1..37).for_each(|arm| assert_eq!(vectors(arm), ["F-"]));
    assert_eq!(vectors(37), ["F-", "TT"]);
    assert!(vectors(38).is_empty());
}

#[test]
fn a_backtrace_names_the_same_functions_and_lines() {
    let project = Project::library(
        "pub fn trace(on: bool) -> String {
             if on { std::backtrace::Backtrace::force_capture().to_string() } else { String::new() }
         }
         #[test] fn t() {
             let trace = trace(true);
             assert!(trace.contains(\"subject::trace\") && trace.contains(\"src/lib.rs:2\"), \"{trace}\");
         }",
    );
    project.mcdc(&["test", "--lib", "--fail-under=0"]).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn a_failure_has_the_workspaces_lines_and_all_others_on_request() {
    let mut project = Project::library("pub fn fail(on: bool) {\n    if on { panic!() }\n}");
    project.write("tests/t.rs", "#[test] fn t() { subject::fail(true) }");
    let mut shown = |style: &str| {
        project.set("RUST_BACKTRACE", style);
        let text = project.mcdc(&["test", "--test=t"]).exits(3).text();
        let lines = text.lines().filter(|line| line.trim_start().starts_with("at "));
        let places = String::from_iter(lines);
        ["src/lib.rs:2", "tests/t.rs:1", "core/src/panicking.rs"].map(|it| places.contains(it))
    };
    assert_eq!([shown("1"), shown("full")], [[true, true, false], [true; 3]]);
}

#[test]
fn a_linker_that_reads_no_script_links_without_ours() {
    let mut project = Project::library(
        "/// ```\n/// subject::f(true);\n/// ```\npub fn f(a: bool) -> u8 { if a { 1 } else { 0 } }",
    );
    project.write("tests/t.rs", "#[test] fn t() { assert_eq!(subject::f(false), 0) }");
    project.write("examples/e.rs", "fn main() {}");
    let path = std::env::var("PATH").unwrap();
    let refusal = format!(
        "for it; do echo \"$it\"; case $it in @*) cat \"${{it#@}}\";; esac; done | grep -q '[.]ld' && exit 1\nPATH='{path}' exec cc \"$@\""
    );
    let linker = project.script("bin/cc", &refusal);
    project.set("PATH", format!("{}:{path}", linker.parent().unwrap().display()));
    project.mcdc(&["test"]).exits(0);
}

#[test]
#[cfg(target_os = "linux")]
fn gnu_ld_gets_no_flag_of_lld_for_a_doctest() {
    let mut project = Project::library(
        "/// ```\n/// subject::f(true);\n/// subject::f(false);\n/// ```\npub fn f(a: bool) { if a {} }",
    );
    let path = std::env::var("PATH").unwrap();
    let linker = project.script("bin/cc", &format!("PATH='{path}' exec cc \"$@\" -fuse-ld=bfd"));
    project.set("PATH", format!("{}:{path}", linker.parent().unwrap().display()));
    project.mcdc(&["test"]).exits(0).says("MC/DC 100%");
}

#[test]
fn a_doctest_is_named_and_has_a_process_of_its_own() {
    let project = Project::library(
        "/// ```
        /// subject::only_once(); subject::a(true);
        /// ```
        /// ```should_panic
        /// subject::a(false); panic!();
        /// ```
        pub fn a(x: bool) { if x {} }
        /// ```
        /// fn main() { subject::only_once(); subject::b(true); }
        /// ```
        pub fn b(x: bool) { if x {} }
        pub fn only_once() { static ONCE: std::sync::OnceLock<()> = std::sync::OnceLock::new(); ONCE.set(()).unwrap() }",
    );
    let merged = "src/lib.rs - b (line 8)";
    for (edition, flags, with_main) in
        [("2021", &[][..], "doctests"), ("2024", &[], merged), ("2024", &["--per-test"], merged)]
    {
        let package = "[workspace]\n[package]\nname = 'subject'";
        project.write("Cargo.toml", format!("{package}\nedition = '{edition}'"));
        let report = project.json(&[&["test"], flags].concat());
        let decisions = report["decisions"].as_array().unwrap();
        let vectors = decisions.iter().flat_map(|it| it["vectors"].as_array().unwrap());
        assert_eq!(
            Vec::from_iter(vectors.map(|it| &it["tests"][0])),
            ["src/lib.rs - a (line 4)", "src/lib.rs - a (line 1)", with_main]
        );
    }
}
