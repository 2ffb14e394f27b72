//! Each fact that a verdict rests on comes from rustc.

use crate::layouts::package;
use crate::measuring::{all, holds_to_its_marks, unmeasured};
use crate::project::Project;
use serde_json::Value;

#[test]
fn operands_names_and_forced_checks_are_as_rustc_has_them() {
    let report = holds_to_its_marks("assumptions");
    assert_eq!(unmeasured(&report), [(89, "compile-time")]);
}

/// That of the first condition of each decision.
fn statuses(report: &Value) -> Vec<&str> {
    let status = |decision| all(decision, "conditions")[0]["status"].as_str().unwrap();
    all(report, "decisions").iter().map(status).collect()
}

#[test]
fn a_wrong_guess_costs_one_compilation_once_and_never_outlives_the_type() {
    let source = "type T = bool;\npub fn f(v: Vec<T>) -> T { v[0] & v[1] }\n#[test] fn t() {}";
    let project = Project::library(source);
    project.script("wrapper", "echo \"$@\" >> \"$0.log\"; exec \"$@\"");
    project.write(".cargo/config.toml", "build.rustc-workspace-wrapper = './wrapper'");
    for (source, decisions, compilations) in [
        (source.to_owned(), 1, 2),
        (format!("pub fn added() {{}}\n{source}"), 1, 1),
        (source.replace("bool", "u8"), 0, 2),
    ] {
        project.write("src/lib.rs", source);
        project.write("wrapper.log", "");
        assert_eq!(all(&project.json(&["test", "--lib"]), "decisions").len(), decisions);
        assert_eq!(
            project.read("wrapper.log").matches("--crate-name subject").count(),
            compilations
        );
    }
}

#[test]
fn a_macro_that_is_given_both_kinds_of_operand_is_listed() {
    let project = Project::library(
        "macro_rules! and { ($a:expr, $b:expr) => { $a & $b } }
        pub fn f(a: bool, b: u8) -> (bool, u8) { (and!(a, a), and!(b, b)) }
        #[test] fn t() {}",
    );
    assert_eq!(unmeasured(&project.json(&["test", "--lib"])), [(1, "unsupported")]);
}

const SENDS: [&str; 2] = [
    "pub fn send() -> Result<(), std::fmt::Error> { Ok(()) }",
    "pub fn send() -> Result<(), std::convert::Infallible> { Ok(()) }",
];

#[test]
fn a_question_mark_is_constant_only_if_it_cannot_fail_in_the_product() {
    let project = Project::library(&format!(
        "use std::error::Error;
        #[cfg(not(test))] {}
        #[cfg(test)] {}
        pub enum Never {{}}
        pub trait Pin {{ type Error; fn set(&self) -> Result<(), Self::Error>; }}
        impl Pin for () {{ type Error = Never; fn set(&self) -> Result<(), Never> {{ Ok(()) }} }}
        pub fn mocked() -> Result<(), Box<dyn Error>> {{ Ok(send()?) }}
        pub fn by_feature() -> Result<(), Box<dyn Error>> {{ Ok(hal::send()?) }}
        pub fn generic<P: Pin>(pin: P) -> Result<(), P::Error> {{ Ok(pin.set()?) }}
        pub fn bounded<P: Pin<Error = Never>>(pin: P) -> Result<(), Never> {{ Ok(pin.set()?) }}
        #[test] fn t() {{ let _ = (mocked(), by_feature(), generic(()), bounded(())); }}
        #[test] fn idle() {{}}",
        SENDS[0], SENDS[1]
    ));
    let tables = "[dependencies]\nhal.path = 'hal'\n[dev-dependencies]\n\
        hal = { path = 'hal', features = ['mock'] }\n[workspace]";
    project.write("Cargo.toml", package("subject", tables));
    project.write("hal/Cargo.toml", package("hal", "[features]\nmock = []"));
    let [real, mock] = SENDS;
    let hal = format!("#[cfg(not(feature = \"mock\"))] {real} #[cfg(feature = \"mock\")] {mock}");
    project.write("hal/src/lib.rs", hal);
    let expected = ["uncovered", "uncovered", "uncovered", "constant"];
    assert_eq!(statuses(&project.json(&["test", "--lib", "--save-run=all"])), expected);

    project.mcdc(&["test", "--lib", "idle", "--save-run=shard"]);
    assert_eq!(statuses(&project.json(&["report", "--run", "shard", "all"])), expected);
    project.mcdc(&[
        "test",
        "--lib",
        "idle",
        "--save-run=other",
        "--features=hal/mock",
        "--release",
    ]);
    assert_eq!(statuses(&project.json(&["report", "--run", "other", "all"]))[3], "uncovered");
}

#[test]
fn fmt_errors_answers_for_a_write_to_a_formatter_and_no_other() {
    let justified = [
        "fn a(f: &mut fmt::Formatter) -> fmt::Result { write!(f, \"\")?; Ok(()) }",
        "fn b(f: &mut Alias) -> fmt::Result { fmt::Display::fmt(&1, f)?; Ok(()) }",
        "fn c(f: &mut fmt::Formatter) -> fmt::Result { f.debug_list().entry(&1).finish()?; Ok(()) }",
        "fn d(f: &mut fmt::Formatter) -> fmt::Result { (|g: &mut Alias| Ok(g.pad(\"\")?))(f) }",
        "fn e(mut w: impl Write) -> fmt::Result { w.write_str(\"\")?; Ok(()) }",
        "fn f<W>(w: &mut W) -> fmt::Result where W: Write { writeln!(w)?; Ok(()) }",
    ];
    let others = [
        "fn g(f: &mut fmt::Formatter) -> fmt::Result { a(f)?; Ok(()) }",
        "fn h(f: &mut fmt::Formatter) -> fmt::Result { let mut f = String::new(); writeln!(f)?; Ok(()) }",
        "fn i(f: &mut Formatter) -> fmt::Result { f.write_str(\"\")?; Ok(()) }",
        "fn j(f: &mut fmt::Formatter) -> Result<(), u8> { write_log(f)?; Ok(()) }",
    ];
    let project = Project::library(&format!(
        "use std::fmt::{{self, Write}};
        type Alias<'a> = fmt::Formatter<'a>;
        type Formatter = String;
        fn write_log(_: &mut Alias) -> Result<(), u8> {{ std::hint::black_box(Ok(())) }}
        {}
        #[test] fn t() {{
            let all = fmt::from_fn(|it| {{
                let _ = (b(it), c(it), d(it), e(&mut *it), f(it), g(it), h(it), j(it));
                i(&mut String::new())
            }});
            all.to_string();
        }}",
        [&justified[..], &others].concat().join("\n")
    ));
    project.write("mcdc.toml", "justify.fmt-errors = 'only into a String'");
    let expected = [vec!["justified"; justified.len()], vec!["uncovered"; others.len()]].concat();
    assert_eq!(statuses(&project.json(&["test", "--lib"])), expected);
}

#[test]
fn nothing_is_assumed_of_what_other_crates_give_an_exported_macro() {
    let project = Project::library(
        "/// ```
        /// assert_eq!((subject::and!(true, true), subject::and!(3, 1)), (true, 1));
        /// ```
        #[macro_export] macro_rules! and { ($a:expr, $b:expr) => { $a & $b } }
        #[macro_export] macro_rules! get { ($a:expr) => { $a? } }
        pub fn f() {}
        #[test] fn t() -> Result<(), std::convert::Infallible> { get!(Ok::<_, std::convert::Infallible>(f())); Ok(()) }",
    );
    project.mcdc(&["test", "--fail-under=0"]).exits(0);
    let report = project.json(&["report"]);
    assert_eq!(
        (unmeasured(&report), statuses(&report)),
        (vec![(4, "unsupported")], vec!["uncovered"])
    );
}
