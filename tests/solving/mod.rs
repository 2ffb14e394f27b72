//! Missing vectors, their inputs, and what is proved infeasible.

mod across;
mod advice;
mod author;
mod borrows;
mod exhaustive;
mod suggest;
mod table;
mod verdicts;

use serde_json::Value;

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}

/// The text under `key` in each of a decision's `items`.
fn each<'a>(decision: &'a Value, items: &str, key: &str) -> Vec<&'a str> {
    list(&decision[items]).iter().map(|item| text(&item[key])).collect()
}

/// The report of a run in which no test ran, so that every condition is put to the solver.
fn untested(project: &crate::project::Project, criterion: &str) -> Value {
    project.json(&["test", "--lib", "--criterion", criterion, "no_such_test"])
}
