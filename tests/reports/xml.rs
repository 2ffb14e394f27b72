//! JUnit and Cobertura, as a strict XML parser reads them.

use super::*;
use roxmltree::{Document, Node};
use std::collections::BTreeSet;

fn all<'a>(document: &'a Document, tag: &'a str) -> impl Iterator<Item = Node<'a, 'a>> {
    document.descendants().filter(move |node| node.has_tag_name(tag))
}

fn text(node: Node) -> String {
    node.descendants().filter(Node::is_text).filter_map(|node| node.text()).collect()
}

#[test]
fn junit_fails_what_the_gate_fails_and_keeps_the_source() {
    let document = Document::parse(report("junit")).unwrap();
    let kinds: Vec<_> =
        all(&document, "failure").map(|one| one.attribute("type").unwrap()).collect();
    assert_eq!(kinds, ["gate", "gap", "gap", "never-entered"]);
    let gap = all(&document, "failure").nth(2).unwrap();
    assert_has(
        &text(gap),
        &format!("src/lib.rs:8:5: 1 of 3 conditions not shown independent (masking): `{GAP}`"),
    );
    assert_has(&text(gap), "missing: TFT (true)");
    assert_eq!(gap.parent().unwrap().attribute("file"), Some("firmware/src/lib.rs"));
    let suites = all(&document, "testsuite").map(|suite| suite.attribute("name").unwrap());
    assert_eq!(suites.collect::<Vec<_>>(), ["gate", ODD_FILE, "src/lib.rs"]);
}

#[test]
fn junit_lists_the_ladder_and_what_was_let_off() {
    let document = Document::parse(report("junit")).unwrap();
    let whole = text(document.root());
    for part in [JUSTIFICATION, EXCLUSION, "(compile-time)", r"\u{1b}[31m"] {
        assert_has(&whole, part);
    }
    assert_has(&whole, "function coverage: 80.0% (4 of 5)");
    assert_has(&whole, "MC/DC coverage: 66.6% (6 of 9)");
}

#[test]
fn junit_names_equal_decisions_apart_and_skips_gaps_that_the_gate_allows() {
    let project = Project::library(
        "pub fn f(a: bool) -> u8 { let mut n = 0; if a { n += 1 } if a { n += 2 } n }
         #[test] fn t() { f(true); }",
    );
    let outcome = project.mcdc(&["test", "--lib", "--fail-under", "0", "--junit", "-"]).exits(0);
    let document = Document::parse(&outcome.stdout).unwrap();
    let names: BTreeSet<_> =
        all(&document, "testcase").map(|case| case.attribute("name")).collect();
    assert_eq!(names.len(), 3);
    assert_eq!((all(&document, "failure").count(), all(&document, "skipped").count()), (0, 2));
}

#[test]
fn cobertura_counts_conditions_by_line() {
    let document = Document::parse(report("cobertura")).unwrap();
    let totals = ["branches-covered", "branches-valid"];
    assert_eq!(totals.map(|name| document.root_element().attribute(name).unwrap()), ["6", "9"]);
    let files: Vec<_> =
        all(&document, "class").map(|one| one.attribute("filename").unwrap()).collect();
    assert_eq!(files, [&format!("firmware/{ODD_FILE}"), "firmware/src/lib.rs"]);
    let lines = all(&document, "class").last().unwrap().last_element_child().unwrap();
    let rows = lines.children().filter(Node::is_element).map(|line| {
        let values = ["number", "hits", "condition-coverage"].map(|name| line.attribute(name));
        values.into_iter().flatten().collect::<Vec<_>>().join(" ")
    });
    let expected =
        ["7 1", "8 1 66% (2/3)", "11 1", "12 1 100% (2/2)", "15 1", "17 1 100% (2/2)", "25 0"];
    assert_eq!(rows.collect::<Vec<_>>(), expected);
}

#[test]
fn cobertura_lists_in_comments_what_it_has_no_element_for() {
    let document = Document::parse(report("cobertura")).unwrap();
    let comments = document.descendants().filter(Node::is_comment).filter_map(|node| node.text());
    let comments: String = comments.collect();
    for part in ["MC/DC coverage: 66.6%", "- - *why*", "bench only", "(compile-time)"] {
        assert_has(&comments, part);
    }
}
