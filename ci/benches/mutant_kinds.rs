//! `cargo mcdc test --mutants=all` finds at least 95% of the weak places that cargo-mutants finds.
//!
//! cargo-mutants must be on the path. Its output is kept in the directory that the first argument
//! names, if there is one, and is reused from there. Further arguments choose the crates.

use anyhow::{Context, Result};
use mcdc_ci::{CORPUS, Limits, Product, Published, Usage};
use serde_json::Value;
use std::collections::BTreeMap;
use std::fs;
use std::io::{Write, stdout};
use std::ops::Range;
use std::path::{self, Path};

const CRATES: [&str; 3] = ["humantime", "semver", "strsim"];

/// Lines and columns.
type Span = Range<(u64, u64)>;

fn main() -> Result<()> {
    let Some(arguments) = mcdc_ci::arguments() else { return Ok(()) };
    let (product, mut limits, mut totals) = (Product::build()?, Limits::default(), [0; 2]);
    let chosen = arguments.get(1..).unwrap_or_default();
    let is_chosen =
        |name| CRATES.contains(&name) && (chosen.is_empty() || chosen.contains(&name.into()));
    writeln!(
        stdout(),
        "crate, its mutants, those with ours there, its missed, those with ours missed there"
    )?;
    for (name, version) in CORPUS.into_iter().filter(|it| is_chosen(it.0)) {
        let copy = Published::fetch(name, version)?.copy()?;
        let line =
            "cargo mcdc test --lib --tests --fail-under=0 --mutants=all --json=target/all.json";
        Usage::of(&product.command(copy.path(), &Vec::from_iter(line.split(' '))))?;
        let report = read(&copy.path().join("target/all.json"))?;
        let kept = arguments.first().map(|it| Path::new(it).join(name));
        let output = path::absolute(kept.unwrap_or(copy.path().join("target")))?;
        let outcomes = output.join("mutants.out/outcomes.json");
        if !outcomes.exists() {
            fs::create_dir_all(&output)?;
            let mut peer = product.command(copy.path(), &["cargo", "mutants", "--output"]);
            peer.arg(&output).args(["--", "--lib", "--tests"]).output()?;
        }
        let counts = compare(&report, &read(&outcomes)?)?;
        writeln!(stdout(), "{name}, {}", counts.map(|it| it.to_string()).join(", "))?;
        totals = [totals[0] + counts[2], totals[1] + counts[3]];
    }
    let lost = 1.0 - totals[1] as f64 / totals[0] as f64;
    limits.at_most("the share of its weak places that we do not find", lost, 0.05);
    limits.finish()
}

fn read(path: &Path) -> Result<Value> {
    let text = fs::read(path).with_context(|| format!("cannot read `{}`", path.display()))?;
    Ok(serde_json::from_slice(&text)?)
}

fn list(of: &Value) -> impl Iterator<Item = &Value> {
    of.as_array().into_iter().flatten()
}

fn position(line: &Value, column: &Value) -> (u64, u64) {
    (line.as_u64().unwrap_or(0), column.as_u64().unwrap_or(0))
}

/// The figures of one row. It prints each mutant of theirs that lacks a match. Those that do not
/// compile, or are in code that `cfg` removes, count nowhere.
fn compare(report: &Value, theirs: &Value) -> Result<[usize; 4]> {
    let mut counts = [0; 4];
    for outcome in list(&theirs["outcomes"]).filter(|it| it["summary"] != "Unviable") {
        let mutant = &outcome["scenario"]["Mutant"];
        if mutant.is_null() || !is_compiled(report, mutant) {
            continue;
        }
        let (ours, is_missed) = (matches(report, mutant), outcome["summary"] == "MissedMutant");
        let is_found = is_missed && ours.iter().any(|it| it["status"] != "caught");
        for (count, holds) in counts.iter_mut().zip([true, !ours.is_empty(), is_missed, is_found]) {
            *count += usize::from(holds);
        }
        if ours.is_empty() || is_missed != is_found {
            writeln!(
                stdout(),
                "  {}: {}, and we have {}",
                mutant["name"],
                outcome["summary"],
                ours.len()
            )?;
        }
    }
    Ok(counts)
}

fn span_of(theirs: &Value) -> Span {
    let at = |end: &Value| position(&end["line"], &end["column"]);
    at(&theirs["span"]["start"])..at(&theirs["span"]["end"])
}

/// A mutant outside any function is in a constant.
fn is_compiled(report: &Value, theirs: &Value) -> bool {
    let function = span_of(&theirs["function"]);
    let is_it = |ours: &Value| {
        ours["file"] == theirs["file"]
            && function.contains(&position(&ours["line"], &ours["column"]))
    };
    theirs["function"].is_null() || list(&report["functions"]).any(is_it)
}

/// Our mutants of the same code: of the same operator, body or arm, or else of the conditions that
/// a `&&` or a `||` joins, or that a guard has.
fn matches<'a>(report: &'a Value, theirs: &Value) -> Vec<&'a Value> {
    let is_logical = theirs["replacement"] == "&&" || theirs["replacement"] == "||";
    let kinds: &[&str] = match theirs["genre"].as_str().unwrap_or_default() {
        "FnValue" => &["body"],
        "MatchArm" => &["arm"],
        "MatchArmGuard" => &["true", "false"],
        _ if is_logical => &["true", "false"],
        _ => &["operator", "boundary"],
    };
    let extent = |it: &Value| {
        position(&it["line"], &it["column"])..position(&it["end_line"], &it["end_column"])
    };
    let mut places = BTreeMap::<String, (Span, Vec<&Value>)>::new();
    for ours in list(&report["mutants"]).filter(|it| it["file"] == theirs["file"]) {
        if kinds.iter().any(|kind| ours["kind"] == *kind) {
            let own = extent(ours);
            let key =
                if kinds[0] == "true" { ours["decision"].to_string() } else { format!("{own:?}") };
            let (whole, all) = places.entry(key).or_insert((own.clone(), Vec::new()));
            *whole = whole.start.min(own.start)..whole.end.max(own.end);
            all.push(ours);
        }
    }
    let span = span_of(theirs);
    let is_there = |(whole, _): &(Span, _)| match theirs["genre"].as_str() {
        Some("MatchArm") => whole.start == span.start,
        Some("MatchArmGuard") => span.contains(&whole.start),
        _ => whole.contains(&span.start),
    };
    let there = places.into_values().filter(is_there);
    let innermost = there.max_by_key(|(whole, _)| (whole.start, std::cmp::Reverse(whole.end)));
    innermost.map(|(_, all)| all).unwrap_or_default()
}
