//! The JSON of `generate`, `update` and `review`. Keys are only ever added to its schema.

use super::change::{Change, PendingTest};
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::{self, Write};

/// A gap, a mutant or a function for which no test was found.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LeftEntry {
    pub kind: String,
    pub id: String,
    pub file: String,
    pub line: usize,
    pub column: usize,
    pub text: String,
    pub reason: String,
    pub detail: Option<String>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct FindingEntry {
    pub kind: String,
    pub message: String,
    pub file: String,
    pub line: usize,
    pub input: String,
    pub private: bool,
}

#[derive(Serialize)]
struct TestEntry<'a> {
    name: &'a str,
    file: &'a str,
    code: &'a str,
    change: Change,
    private: bool,
    closes: &'a BTreeSet<String>,
    old_name: Option<&'a str>,
    old_code: Option<&'a str>,
    reason: Option<&'a str>,
    tagged: bool,
}

#[derive(Serialize)]
struct PendingJson<'a> {
    schema: u8,
    tests: Vec<TestEntry<'a>>,
    left: &'a [LeftEntry],
    findings: &'a [FindingEntry],
}

pub fn write<'a>(
    tests: &'a [PendingTest],
    left: &[LeftEntry],
    findings: &[FindingEntry],
    out: &mut dyn Write,
) -> io::Result<()> {
    let entry = |test: &'a PendingTest| {
        let old = test.replaces.as_ref();
        TestEntry {
            name: &test.name,
            file: test.place.holder(),
            code: &test.code,
            change: test.change(),
            private: test.private,
            closes: &test.closes,
            old_name: old.map(|it| &*it.name),
            old_code: old.map(|it| &*it.code),
            reason: old.map(|it| &*it.reason),
            tagged: test.is_tagged(),
        }
    };
    let whole = PendingJson { schema: 1, tests: tests.iter().map(entry).collect(), left, findings };
    serde_json::to_writer_pretty(&mut *out, &whole)?;
    writeln!(out)
}
