//! The HTML report of a run with requirements, mutants and doctests, where only some gaps fail.

use super::browser::{Browser, fits, texts};
use super::*;
use crate::project::files_under;
use serde_json::json;

const LIBRARY: &str = r#"pub mod allowed; pub mod worst;
/// Implements: R-1
pub fn brake(armed: bool, wet: bool) -> bool { armed && wet }
/// ```standalone_crate
/// assert!(subject::either(true, false));
/// ```
/// ```
/// assert!(subject::either(false, true));
/// ```
pub fn either(a: bool, b: bool) -> bool { a || b }
pub fn show(out: &mut std::fmt::Formatter) -> std::fmt::Result { out.write_str("a")?; Ok(()) }
pub fn idle() {}
/// Verifies: R-1
#[test] fn own() { assert!(brake(true, true) && !brake(false, true)); }
/// Verifies: <i>R-2
#[test] fn other() { assert!(!brake(true, false)); }
#[test] fn rest() {
    struct Shown;
    impl std::fmt::Display for Shown { fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result { show(out) } }
    Shown.to_string(); allowed::first(&[1]); allowed::wide(99); worst::three(0);
}
"#;
const LIST: &str = "ID,Text\nR-1,<img src=x onerror=alert(1)>\n<i>R-2,Rolls when dry\n";
const SETTINGS: &str = "fail-under = { mcdc = 0, function = 100 }
[justify]\nfmt-errors = 'a String takes all'
infeasible = 'proved'
[requirements]\nfile = 'list.csv'\ntags = { implements = 'Implements: (\\S+)', verifies = 'Verifies: (\\S+)' }";

/// One test, since measuring the crate takes most of its time.
#[test]
fn a_reader_finds_what_fails_and_what_a_requirement_lacks() {
    let Some(mut browser) = Browser::start("the HTML report's links in a browser") else { return };
    let project = Project::library(LIBRARY);
    let wide = Vec::from_iter((0..12).map(|k| format!("n == {k}"))).join(" || ");
    let first = "match all.iter().max() { None => 0, Some(_) => 1 }";
    project.write(
        "src/allowed.rs",
        format!(
            "pub fn first(all: &[u8]) -> u8 {{ {first} }}\npub fn wide(n: u8) -> bool {{ {wide} }}"
        ),
    );
    project.write(
        "src/worst.rs",
        "pub fn one() {}\npub fn two() {}\npub fn three(n: u8) { if n & 3 > 3 {} }",
    );
    project.write("list.csv", LIST);
    project.write("mcdc.toml", SETTINGS);
    project.mcdc(&["test", "--mutants", "--html=html"]).exits(1);

    for visit in [
        what_fails_comes_first,
        the_walk_keeps_to_what_fails,
        a_requirement_leads_to_its_evidence_and_back,
        the_words_say_enough,
        lists_stay_as_they_were_left,
        tables_fit_a_phone,
    ] {
        browser.open(&project.path("html/index.html"));
        visit(&mut browser);
    }
    a_long_list_has_pages(&mut browser, &project);
    a_hidden_file_gets_no_link(&mut browser, &project);
    browser.assert_nothing_went_wrong();
}

fn open_source(browser: &mut Browser, file: &str) {
    browser.click(&format!("#files a[href*='src_{file}_rs']"));
    browser.expect(&texts("h1"), json!([format!("src/{file}.rs")]));
}

fn colour(selector: &str) -> String {
    format!("getComputedStyle(document.querySelector({})).borderLeftColor", json!(selector))
}

fn what_fails_comes_first(browser: &mut Browser) {
    browser.expect(&texts(".ladder .failing .level"), json!(["function"]));
    let failing = json!(["src/lib.rs:12", "src/worst.rs:1", "src/worst.rs:2"]);
    browser.expect(&texts("#failing th"), failing);
    let files = texts("#files tbody th");
    browser.expect(&files, json!(["src/worst.rs", "src/lib.rs", "src/allowed.rs"]));
    browser.click("#only-gaps");
    browser.expect(&files, json!(["src/worst.rs", "src/lib.rs"]));
    browser.click("#only-gaps");
    let mutants = "document.querySelector('#missed-mutant').textContent";
    assert_has(
        browser.evaluate(mutants).as_str().unwrap(),
        "no test fails with n == 3 always false",
    );

    open_source(browser, "lib");
    assert_ne!(
        browser.evaluate(&colour(".note.failing")),
        browser.evaluate(&colour(".note.allowed"))
    );
    browser.type_keys("o");
    browser.expect("document.querySelector('#files') !== null", true);
    open_source(browser, "allowed");
    browser.expect(&texts(".ladder .failing"), json!([]));
}

fn the_walk_keeps_to_what_fails(browser: &mut Browser) {
    browser.expect(&texts("#position"), json!(["3 failing"]));
    for (key, stop, name) in
        [("n", 1, "idle"), ("n", 2, "one"), ("n", 3, "two"), ("n", 1, "idle"), ("p", 3, "two")]
    {
        browser.type_keys(key);
        browser.expect(&texts("#position"), json!([format!("{stop} of 3")]));
        browser
            .expect(&texts(".line:has(+ .current) code"), json!([format!("pub fn {name}() {{}}")]));
    }
    browser.type_keys("fn");
    browser.expect("document.querySelector('.current.allowed') !== null", true);
    browser.type_keys("o");
    browser.expect(
        "document.querySelector('#files') && document.querySelector('#only-failing').ariaPressed",
        "false",
    );
}

fn a_requirement_leads_to_its_evidence_and_back(browser: &mut Browser) {
    let (row, target) = ("#requirements tr[id^=r-R_1]", texts("tr:target b"));
    let status = json!(["1 of 2 conditions not covered by its tests", "src/lib.rs:3 wet"]);
    browser.expect(&texts(&format!("{row} td:last-child p")), status);
    browser.click(&format!("{row} td:last-child a"));
    browser.expect(&texts(".current li:has(.left-open) > code"), json!(["wet"]));
    let tests = json!(["own verifies R-1", "other verifies <i>R-2", "own verifies R-1"]);
    browser.expect(&texts(".current td:last-child"), tests);
    browser.click(".current .left-open a");
    browser.expect(&target, json!(["R-1"]));

    browser.click(&format!("{row} [data-label=Code] a"));
    browser.expect("location.hash", "#L3");
    browser.click("#L3 .requirement");
    browser.expect(&target, json!(["R-1"]));

    browser.click("#requirements tr:last-child [data-label=Tests] a");
    browser.expect(&texts("#tests tr:target th"), json!(["other"]));
    browser.click("#tests tr:target .requirement");
    browser.expect(&target, json!(["<i>R-2"]));
}

fn the_words_say_enough(browser: &mut Browser) {
    browser
        .expect(&texts("#justified tr:first-child td > code"), json!([r#"out.write_str("a")?"#]));
    let reason = "C1 ? is justified: a String takes all, by the rule justify.fmt-errors";
    browser.expect(&texts("#justified tr:first-child p + p"), json!([reason]));
    let all = browser.evaluate("document.querySelector('#justified').textContent");
    assert_has(all.as_str().unwrap(), "proved, by the rule justify.infeasible, with the proof: ");
    open_source(browser, "lib");
    browser.expect(
        &texts(".decision.justified li code"),
        json!([r#"out.write_str("a")?"#, "justify.fmt-errors"]),
    );
    let doctests = json!(["src/lib.rs - either (line 7)", "src/lib.rs - either (line 4)"]);
    browser.expect(
        &texts("#L10 ~ .decision tr:not(.missing) td:last-child:not(.justified *)"),
        doctests,
    );
    browser.type_keys("o");
    browser.expect("document.querySelector('#files') !== null", true);
    open_source(browser, "allowed");
    let advice = "document.querySelector('.missing td:last-child').textContent";
    assert_has(browser.evaluate(advice).as_str().unwrap(), "the pattern None must match");
}

fn lists_stay_as_they_were_left(browser: &mut Browser) {
    let open = "['hashes', 'failing'].map(id => document.getElementById(id)?.open)";
    browser.expect(open, json!([false, true]));
    browser.click("#hashes summary");
    browser.click("#failing summary");
    open_source(browser, "lib");
    browser.evaluate("history.back()");
    browser.expect(open, json!([true, false]));
}

fn tables_fit_a_phone(browser: &mut Browser) {
    browser.resize(390);
    let page_fits = "document.documentElement.scrollWidth <= innerWidth";
    browser.expect(page_fits, true);
    open_source(browser, "allowed");
    browser.expect(page_fits, true);
    browser.expect(&fits(".open table:not(.wide) :is(th, td)"), true);
    let scroll = "document.querySelector('.wide').parentElement.scrollLeft";
    browser.evaluate(&format!("{scroll} = 999"));
    browser.expect(&format!("{scroll} > 0"), true);
    browser.expect(&fits(".open li, .wide tr > :is(:first-child, :last-child)"), true);
}

fn a_long_list_has_pages(browser: &mut Browser, project: &Project) {
    let (header, rows) = LIST.split_once('\n').unwrap();
    let others = String::from_iter((0..2500).map(|k| format!("X-{k},Of other software\n")));
    project.write("list.csv", format!("{header}\n{others}{rows}"));
    project.mcdc(&["report", "--html=html"]).exits(1);
    browser.open(&project.path("html/index.html"));
    let pages = json!(["X-0 – X-999", "X-1000 – X-1999", "X-2000 – <i>R-2"]);
    browser.expect(&texts("#requirements .siblings a"), pages);
    browser.expect(
        &format!("{}.slice(0, 3)", texts("#requirements th b")),
        json!(["R-1", "<i>R-2", "X-0"]),
    );
    browser.expect(&format!("{}.length", texts("#requirements th b")), 50);
    open_source(browser, "lib");
    browser.click("#L3 .requirement");
    browser.expect(&texts("h1, tr:target b"), json!(["Requirements X-2000 – <i>R-2", "R-1"]));
    browser.click("tr:target td:last-child a");
    browser.expect(&texts(".current li:has(.left-open) > code"), json!(["wet"]));
}

fn a_hidden_file_gets_no_link(browser: &mut Browser, project: &Project) {
    project.write("list.csv", LIST);
    project.mcdc(&["report", "--only=src/worst.rs", "--html=html"]).exits(1);
    assert!(files_under(&project.path("html/requirements")).is_empty());
    browser.open(&project.path("html/index.html"));
    browser
        .expect(&texts("#requirements td:last-child p:not(.status)"), json!(["src/lib.rs:3 wet"]));
    browser.expect(&texts("#requirements a[href^=source]"), json!([]));
}
