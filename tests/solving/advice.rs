//! Each value that advice suggests is run against its gap or its mutant.

use super::{each, list, text};
use crate::project::Project;
use serde_json::Value;

/// Each function takes `text` and `n`, and has loops or repeated calls that the solver cannot run.
const SOURCE: &str = "
pub fn segments(text: &str, n: u8) -> u8 {
    let (mut done, mut length) = (0, 0);
    loop {
        match text.as_bytes().get(done + length) {
            Some(b'a') => length += 1,
            next => {
                if length == 0 { return if done == 0 && next != Some(&b'.') { 0 } else { 1 }; }
                if next != Some(&b'.') { return if n > 7 { 2 } else { 3 }; }
                (done, length) = (done + length + 1, 0);
            }
        }
    }
}
pub fn skipping(text: &str, n: u8) -> u8 {
    for byte in text.bytes() { if byte == b'a' { return 0; } }
    if text.len() > 3 && n < 9 { 1 } else { 2 }
}
pub fn counting(_text: &str, n: u8) -> u8 {
    let mut total = 0u8;
    for step in 0..n { if step == 5 && total == 0 { return 1; } total += 1; }
    0
}
pub fn twice(text: &str, n: u8) -> u8 {
    let (count, text) = if let Some(rest) = text.strip_prefix('.') { (n, rest) } else { (0, text) };
    if let Some(_) = text.strip_prefix('.') { if count == 0 { return 1; } }
    0
}
pub fn plain(text: &str, n: u8) -> u8 { if text.len() > 2 && n == 40 || n > 200 { 1 } else { 0 } }
#[test]
fn weak() {
    for function in [segments, skipping, counting, twice, plain] {
        for (text, n) in [(\"\", 0), (\"a.\", 1), (\"bbbb\", 1)] { function(text, n); }
    }
}
";

/// A call with the `inputs`, unless one is not an argument or has no value.
fn call(decision: &Value, inputs: Vec<(&str, &str)>) -> Option<String> {
    let (mut subject, mut n) = ("\"\".to_owned()".to_owned(), "0");
    for (name, value) in inputs {
        match name {
            _ if value == "?" => return None,
            "text" => subject = value.into(),
            "n" => n = value,
            _ => return None,
        }
    }
    Some(format!("{}(&{subject}, {n})", text(&decision["function"]).replace("subject::", "")))
}

#[test]
fn suggested_values_produce_their_vectors_and_catch_their_mutants() {
    let project = Project::library(SOURCE);
    let before = project.json(&["test", "--lib", "--mutants"]);
    let advice = project.mcdc(&["report", "--show=all"]).text();
    assert!(!advice.contains("later round"), "{advice}");
    assert!(!advice.contains("= None, text.strip_prefix('.') #2 = Some(_)"), "{advice}");

    // The copy in a test module has no mutants, so it gives the expected results.
    let mut tests = format!("#[cfg(test)] mod original {{ {} }}\n", SOURCE.replace("#[test]", ""));
    let mut add_test = |call: &str| {
        let name = format!("t{}", tests.len());
        tests += &format!("#[test] fn {name}() {{ assert_eq!({call}, original::{call}); }}\n");
        name
    };
    let (mut vectors, mut mutants) = (Vec::new(), Vec::new());
    for (at, decision) in list(&before["decisions"]).iter().enumerate() {
        for missing in list(&decision["missing"]).iter().filter(|it| list(&it["needs"]).is_empty())
        {
            let inputs = missing["inputs"].as_object().unwrap();
            let inputs = inputs.iter().map(|(name, value)| (&**name, text(value))).collect();
            vectors.extend(
                call(decision, inputs).map(|it| (at, &missing["values"], add_test(&it), it)),
            );
        }
    }
    for (at, mutant) in list(&before["mutants"]).iter().enumerate() {
        let Some(inputs) = mutant["inputs"].as_object().filter(|it| !it.is_empty()) else {
            continue;
        };
        let inputs = inputs.iter().map(|(name, value)| (&**name, text(value))).collect();
        mutants.extend(call(mutant, inputs).map(|it| (at, add_test(&it), it)));
    }
    assert!(vectors.len() > 2 && mutants.len() > 3, "{vectors:?} {mutants:?}");

    project.write("src/lib.rs", format!("{SOURCE}{tests}"));
    let after = project.json(&["test", "--lib", "--mutants", "--per-test"]);
    for (at, values, test, call) in vectors {
        let mut seen = list(&after["decisions"][at]["vectors"]).iter();
        let is_it = |it: &Value| it["values"] == *values && it["tests"].to_string().contains(&test);
        assert!(
            seen.any(is_it),
            "{call} does not give {values}: {:?}",
            each(&after["decisions"][at], "vectors", "values")
        );
    }
    for (at, _, call) in mutants {
        assert_eq!(after["mutants"][at]["status"], "caught", "{call}: {}", after["mutants"][at]);
    }
}
