//! The examples in `docs/what-counts.md` say what the report says.

use crate::project::Project;
use serde_json::Value;

const PAGE: &str = include_str!("../docs/what-counts.md");

fn examples() -> String {
    let code = PAGE.split("```rust\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    code.fold("#![allow(warnings)]\n".to_owned(), |all, example| all + example)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

/// A decision in the words of the page's comments, after its line number.
fn described(decision: &Value) -> (u64, String) {
    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let condition = |one: &Value| match one["status"] == "constant" {
        true => format!("constant {}", text(&one["text"])),
        false => text(&one["text"]),
    };
    let words = match decision.get("cause") {
        Some(cause) => format!("unmeasured: {}", text(cause)),
        None => {
            let conditions: Vec<_> = list(&decision["conditions"]).iter().map(condition).collect();
            format!("{}: {}", text(&decision["kind"]), conditions.join("; "))
        }
    };
    (decision["line"].as_u64().unwrap(), words)
}

#[test]
fn the_page_describes_the_tool() {
    let source = examples();
    let project = Project::library(&source);
    let report = project.json(&["test", "--lib"]);

    let found = list(&report["decisions"]).iter().chain(list(&report["unmeasured"]));
    let mut found: Vec<_> = found.map(described).collect();
    found.sort();
    let comment = |(number, line): (u64, &str)| {
        let (_, comment) = line.split_once(" // ")?;
        comment.contains(": ").then(|| (number, comment.to_owned()))
    };
    assert_eq!(found, (1..).zip(source.lines()).filter_map(comment).collect::<Vec<_>>());

    for criterion in ["masking", "unique-cause", "hybrid"] {
        let report = project.json(&["report", "--criterion", criterion]);
        let [ready, select] = ["subject::ready", "subject::select"].map(|function| {
            let decision =
                list(&report["decisions"]).iter().find(|one| one["function"] == function);
            let conditions = list(&decision.unwrap()["conditions"]).iter();
            conditions.filter(|one| one["status"] == "covered").count()
        });
        let row = format!("| `{criterion}` | {ready} | {select} |");
        assert!(PAGE.contains(&row), "{row}");
    }
}
