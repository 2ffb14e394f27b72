//! Code that is handed to a macro is read as the macro reads it.

use crate::measuring::{all, unmeasured};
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

#[test]
fn no_macro_hides_a_decision() {
    let project = Project::library(
        "#![allow(warnings)]
        macro_rules! dispatch { ($v:expr; $($t:tt)*) => { match $v { $($t)* } } }
        pub fn arms(x: u8) -> u8 { dispatch!(x; 1 | 2 => 1, _ => 3) }
        macro_rules! join { ($f:ident, $op:tt) => { pub fn $f(a: bool, b: bool) -> bool { a $op b } } }
        join!(and, &&);
        macro_rules! lazy { ($e:expr) => { std::sync::LazyLock::new(|| $e) } }
        pub static LATE: std::sync::LazyLock<bool> = lazy!(and(true, true) && and(true, false));
        macro_rules! debug { ($($t:tt)*) => {} }
        mod other { macro_rules! show { ($e:expr) => { $e } } pub(crate) use show as debug; }
        pub fn renamed(a: bool, b: bool) -> bool { other::debug!(a || b) }
        pub struct S { #[cfg(test)] id: u8, on: bool }
        macro_rules! make { ($e:expr) => { S { #[cfg(test)] id: 0, on: $e } } }
        pub fn field(p: bool, q: bool) -> S { make!(p && q) }
        macro_rules! pick { ($a:expr) => { if $a { 1 } else { 2 } } }
        macro_rules! modules { ($($m:ident)*) => { $(pub mod $m;)* } }
        modules!(child);
        const T: [bool; 2] = [true, false];
        pub fn indexed(i: usize) -> String { String::from(&format!(\"{}\", T[i] & T[1])) }
        macro_rules! no { ($x:expr) => { matches!($x, Some(n) if n > 1) == false } }
        pub fn leading(x: Option<u8>) -> bool { no! { x } }
        #[test] fn t() { assert!(!*LATE); }",
    );
    project.write("src/child.rs", "pub fn f(a: bool) -> u8 { pick!(a) }");
    let report = project.json(&["test", "--lib"]);
    let lines: Vec<_> = all(&report, "decisions").iter().map(|one| one["line"].clone()).collect();
    assert_eq!(lines, [7, 10, 13, 14, 18, 19]);
    assert_eq!(unmeasured(&report), [(2, "macro"), (5, "macro")]);
}

#[test]
fn an_enum_that_a_macro_makes_hides_one_from_a_glob() {
    let project = Project::library(
        "mod m { pub enum E { A, B } }
        pub use m::*;
        macro_rules! declare { ($n:ident { $($v:ident),* }) => { pub enum $n { $($v),* } } }
        declare!(E { A, B, Z });
        pub fn f(e: E) -> u8 { match e { E::A => 1, E::B => 2, _ => 3 } }
        #[test] fn t() { assert_eq!([E::A, E::B].map(f), [1, 2]); }",
    );
    let report = project.json(&["test", "--lib"]);
    assert_eq!(report["decisions"][1]["conditions"][0]["status"], "uncovered");
}
