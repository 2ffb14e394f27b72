//! SARIF 2.1.0: a result for each finding, suppressed where it is only listed.

use super::finding::{Finding, Topic};
use super::results::Results;
use mcdc_coverage::Standing;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use std::io::{self, Write};

#[derive(Serialize)]
struct Log<'a> {
    #[serde(rename = "$schema")]
    schema: &'static str,
    version: &'static str,
    runs: [Run<'a>; 1],
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Run<'a> {
    tool: Value,
    column_kind: &'static str,
    properties: Value,
    #[serde(serialize_with = "results")]
    results: &'a Results<'a>,
}

pub fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let ladder = results.totals.ladder().into_iter().map(|(level, ratio)| {
        json!({ "level": level.to_string(), "met": ratio.met, "total": ratio.total })
    });
    let run = Run {
        tool: json!({ "driver": {
            "name": "cargo-mcdc",
            "semanticVersion": env!("CARGO_PKG_VERSION"),
            "rules": Topic::ALL.map(rule),
        } }),
        column_kind: "unicodeCodePoints",
        properties: json!({
            "criterion": results.coverage.criterion,
            "passed": results.verdict.passed(),
            "ladder": ladder.collect::<Value>(),
        }),
        results,
    };
    let schema = "https://json.schemastore.org/sarif-2.1.0.json";
    serde_json::to_writer(&mut *out, &Log { schema, version: "2.1.0", runs: [run] })?;
    writeln!(out)
}

fn rule(topic: Topic) -> Value {
    json!({
        "id": format!("mcdc/{}", topic.name()),
        "shortDescription": { "text": topic.heading() },
        "fullDescription": { "text": topic.help() },
        "help": { "text": topic.help() },
    })
}

/// One at a time, as a tree of them all would be many times the size of its text.
fn results<S: Serializer>(results: &&Results, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(results.findings.iter().map(|finding| result(results, finding)))
}

fn result(results: &Results, finding: &Finding) -> Value {
    let (start, end) = (finding.extent.start, finding.extent.end);
    let mut result = json!({
        "ruleId": format!("mcdc/{}", finding.topic.name()),
        "level": match finding.standing {
            Some(Standing::Failing) => "error",
            Some(Standing::Tolerated) => "warning",
            Some(Standing::Old) | None => "note",
        },
        "message": { "text": message(&finding.in_words("\n")) },
        "locations": [{ "physicalLocation": {
            "artifactLocation": {
                "uri": uri(&results.repository_path(finding.file)),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {
                "startLine": start.line,
                "startColumn": start.column,
                "endLine": end.line,
                "endColumn": end.column,
            },
        } }],
        "partialFingerprints": { "mcdcFinding/v1": finding.fingerprint() },
    });
    if finding.standing.is_none() {
        let reasons: Vec<_> = finding.remarks.iter().map(ToString::to_string).collect();
        result["suppressions"] =
            json!([{ "kind": "inSource", "justification": reasons.join("\n") }]);
    }
    result
}

/// In a message, `{0}` is a placeholder and `[text](target)` is a link. A space breaks the link
/// and leaves a call such as `handlers[0](1)` meaning the same.
fn message(text: &str) -> String {
    text.replace('{', "{{").replace('}', "}}").replace("](", "] (")
}

fn uri(path: &str) -> String {
    let mut uri = String::new();
    for byte in path.bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}
