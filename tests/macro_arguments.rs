//! Code that is handed to a macro is read as the macro reads it.

use crate::project::Project;
use serde_json::Value;

/// The text of each measured decision. Nothing may be unmeasured, and the tests must pass.
fn decisions(source: &str) -> Vec<String> {
    let project = Project::library(&format!("#![allow(warnings)]\n{source}"));
    project.mcdc(&["test", "--lib", "--fail-under", "0", "--json", "report.json"]).exits(0);
    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["unmeasured"], Value::Array(Vec::new()));
    let decisions = report["decisions"].as_array().unwrap().iter();
    decisions.map(|decision| decision["text"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn statements_are_not_taken_for_expressions() {
    let found = decisions(
        "macro_rules! tokens { ($($t:tt)*) => { $($t)* } }
        macro_rules! first { ($($s:stmt),* => $e:expr) => {{ $($s)* if $e { 1 } else { 0 } }} }
        pub fn f(a: bool, b: &bool) -> u8 {
            tokens! { let c = a || *b; }
            let d = tokens!({ if c { return 2 } *b && a });
            cfg_select! { _ => { let e = a && d; } }
            first!(let g: bool = e && c => g)
        }
        #[test] fn t() { assert_eq!([f(false, &false), f(false, &true)], [0, 2]); }",
    );
    assert_eq!(found, ["$e", "a || *b", "c", "*b && a", "a && d", "e && c"]);
}

#[test]
fn a_macro_that_also_makes_a_test_has_its_other_arguments_measured() {
    let found = decisions(
        "macro_rules! checked { ($body:expr, $check:expr) => {
            #[test] fn t() { let passed = $check; assert!(passed) }
            pub fn f() -> bool { $body }
        } }
        checked!(on() && on(), f() || f());
        fn on() -> bool { true }",
    );
    assert_eq!(found, ["on() && on()"]);
}

#[test]
fn a_token_that_names_a_field_hides_nothing() {
    let found = decisions(
        "macro_rules! at { ($v:expr, $k:tt) => { match $v.$k { (1, 2) => $v.$k.0 > 0 && on(), _ => false } } }
        fn on() -> bool { true }
        pub fn f(v: ((u8, u8),)) -> bool { at!(v, 0) }
        #[test] fn t() { assert!(f(((1, 2),))); }",
    );
    assert_eq!(found, ["(1, 2)", "$v.$k.0 > 0 && on()"]);
}
