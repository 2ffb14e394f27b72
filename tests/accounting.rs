//! Every decision is in some list of the report, and the macros of published crates are measured.

use crate::measuring::{all, snapshot};
use crate::project::{Project, skip};
use serde_json::Value;
use std::collections::BTreeSet;

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// In the words of the `//=` comments.
fn described(list: &str, entry: &Value) -> String {
    let condition = |one: &Value| match text(&one["status"]) {
        "covered" => text(&one["text"]).to_owned(),
        status => format!("{status} {}", text(&one["text"])),
    };
    match list {
        "unmeasured" => format!("unmeasured: {}", text(&entry["cause"])),
        "not_compiled" => {
            format!("not compiled: {}: {}", text(&entry["item"]), text(&entry["cfg"]))
        }
        _ => {
            let conditions = Vec::from_iter(all(entry, "conditions").iter().map(condition));
            format!("{}: {}", text(&entry["kind"]), conditions.join("; "))
        }
    }
}

/// Runs the unit tests, which must pass, and compares the report with the `//=` comments.
fn report_as_marked(project: &Project) -> Value {
    let mut expected = Vec::new();
    for (file, bytes) in snapshot(project) {
        for (line, code) in (1..).zip(String::from_utf8_lossy(&bytes).lines()) {
            let comment = code.split_once(" //= ").map(|(_, comment)| comment);
            let entries = comment.into_iter().flat_map(|comment| comment.split(" & "));
            expected.extend(entries.map(|entry| format!("{file}:{line} {entry}")));
        }
    }
    project.mcdc(&["test", "--lib", "--fail-under", "0", "--json", "target/report.json"]).exits(0);
    let report: Value = serde_json::from_str(&project.read("target/report.json")).unwrap();
    let mut found = Vec::new();
    for list in ["decisions", "unmeasured", "not_compiled"] {
        let place = |one: &Value| format!("{}:{}", text(&one["file"]), one["line"]);
        found.extend(
            all(&report, list).iter().map(|one| format!("{} {}", place(one), described(list, one))),
        );
    }
    found.sort();
    expected.sort();
    let [left, right] = [&found, &expected].map(BTreeSet::from_iter);
    assert!(found == expected, "found {:#?}\nin place of {:#?}", &left - &right, &right - &left);
    report
}

#[test]
fn no_decision_is_missing_from_every_list() {
    let project = Project::fixture("accounting");
    let report = report_as_marked(&project);
    let is_select = |one: &&Value| text(&one["reason"]).contains("select!");
    let select = all(&report, "unmeasured").iter().find(is_select).unwrap();
    assert!(!text(&select["reason"]).contains("macros.enter"), "{select}");

    // Cargo must notice an edit to a file that only the product would compile.
    project.write("src/real.rs", "fn ready(a: bool) { while a {} } //= while: uncovered a\n");
    report_as_marked(&project);

    // Once the product is built too, it has the same decisions, and each counts once.
    project.write("tests/outside.rs", "#[test] fn links() {}");
    let both = project.json(&["test", "--tests"]);
    assert_eq!(all(&both, "decisions").len(), all(&report, "decisions").len() + 1);
    assert_eq!(both["not_compiled"], report["not_compiled"]);
}

#[test]
fn a_file_that_is_only_quoted_is_data() {
    let project = Project::library(
        r#"pub const SHADER: &str = include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/a.wgsl"));
        #[test] fn t() {}"#,
    );
    project.write("a.wgsl", "fn shade(a: bool) { if a {} }");
    report_as_marked(&project);
}

#[test]
fn a_member_is_not_the_published_crate_of_its_name() {
    let project = Project::library(
        "pub fn said(a: bool) -> &'static str { log::info!(a && !a) } //= unmeasured: macro
        #[test] fn t() { assert_eq!(said(true), \"a && !a\") }",
    );
    project.write("Cargo.toml", project.read("Cargo.toml") + "[dependencies]\nlog.path = 'log'");
    project.write("log/Cargo.toml", "package = { name = 'log', edition = '2024' }");
    let quoting = "#[macro_export] macro_rules! info { ($e:expr) => { stringify!($e) } }";
    project.write("log/src/lib.rs", quoting);
    report_as_marked(&project);
}

#[test]
fn the_macros_of_published_crates_are_measured() {
    let project = Project::fixture("everyday-macros");
    if project.cargo(&["fetch"]).code != 0 {
        return skip("the macros of published crates: cargo cannot fetch those crates");
    }
    report_as_marked(&project);
}

#[test]
fn an_error_without_values_is_constant_only_where_no_instance_can_differ() {
    report_as_marked(&Project::library(
        "use std::convert::Infallible;
        pub trait Pin { type Error; fn set(&self) -> Result<(), Self::Error>; }
        pub struct Led;
        pub enum Never {}
        impl Pin for Led { type Error = Never; fn set(&self) -> Result<(), Never> { Ok(()) } }
        impl From<Never> for u8 { fn from(_: Never) -> u8 { 0 } }
        pub fn concrete() -> Result<(), u8> { Ok(Led.set()?) } //= try: constant ?
        pub fn generic<P: Pin>(p: P) -> Result<(), P::Error> { Ok(p.set()?) } //= try: uncovered ?
        pub fn anonymous(p: impl Pin<Error: Into<u8>>) -> Option<()> { Some(p.set().ok()?) } //= try: uncovered ?
        pub fn bound<P: Pin<Error = Never>>(p: P) -> Result<(), P::Error> { Ok(p.set()?) } //= try: constant ?
        pub fn declared<T>(r: Result<T, Infallible>) -> Result<T, Infallible> { Ok(r?) } //= try: constant ?
        pub fn unit(r: Result<(), ()>) -> Result<(), ()> { Ok(r?) } //= try: uncovered ?
        pub trait Both: Pin { fn twice(&self) -> Result<(), Self::Error> { Ok(self.set()?) } } //= try: uncovered ?
        impl Both for Led {}
        #[test] fn t() {
            let _ = (concrete(), generic(Led), anonymous(Led), bound(Led), declared(Ok(1)), unit(Ok(())));
            let _ = Led.twice();
        }",
    ));
}

#[test]
fn an_error_that_only_a_mock_lacks_is_a_gap() {
    report_as_marked(&Project::library(
        "#[cfg(test)] type Error = std::convert::Infallible;
        #[cfg(not(test))] type Error = u8;
        pub fn send(r: Result<(), Error>) -> Result<(), Error> { Ok(r?) } //= try: uncovered ?
        #[test] fn t() { send(Ok(())).unwrap() }",
    ));
}

#[test]
fn names_read_as_rust_and_tell_impls_apart() {
    let project = Project::library(
        "use std::{fmt, io};
        pub struct Bag<T>(T);
        impl<T> Bag<T> { pub fn any() { if true {} } }
        impl Bag<Vec<
            u8,
        >> { pub fn bytes() { if true {} } }
        impl<'a> From<&'a mut [u8; 2]> for &'a mut Bag<u8> { fn from(_: &mut [u8; 2]) -> Self { if true {} todo!() } }
        impl<T> fmt::Write for Bag<T> { fn write_str(&mut self, _: &str) -> fmt::Result { if true {} Ok(()) } }
        impl<T> io::Write for Bag<T> {
            fn write(&mut self, _: &[u8]) -> io::Result<usize> { if true {} Ok(0) }
            fn flush(&mut self) -> io::Result<()> { Ok(()) }
        }",
    );
    let report = project.json(&["test", "--lib"]);
    let names = all(&report, "decisions").iter().map(|one| text(&one["function"]));
    let expected = [
        "subject::Bag::any",
        "subject::Bag<Vec<u8>>::bytes",
        "subject::<&'a mut Bag<u8> as From<&'a mut [u8; 2]>>::from",
        "subject::<Bag as fmt::Write>::write_str",
        "subject::<Bag as io::Write>::write",
    ];
    assert_eq!(Vec::from_iter(names), expected);
}
