//! Tests that run elsewhere than the build, or are built by another compiler.

mod bare_metal;
mod console;
mod logs;
mod toolchains;
mod wasi;

use crate::measuring::all;
use serde_json::Value;

/// Each vector of each decision in `function`, with its tests: `TF:a,b`.
fn seen(report: &Value, function: &str) -> Vec<String> {
    let decisions = all(report, "decisions").iter();
    let own = decisions.filter(|one| one["function"].as_str().unwrap().ends_with(function));
    let describe = |vector: &Value| {
        let tests = all(vector, "tests").iter().map(|test| test.as_str().unwrap());
        format!("{}:{}", vector["values"].as_str().unwrap(), Vec::from_iter(tests).join(","))
    };
    own.flat_map(|one| all(one, "vectors")).map(describe).collect()
}

/// The same without the tests.
fn values(report: &Value, function: &str) -> Vec<String> {
    seen(report, function).iter().map(|one| one.split(':').next().unwrap().into()).collect()
}
