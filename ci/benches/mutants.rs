//! `cargo mcdc test --mutants=all`: at least 25 times as fast for each mutant as editing the source and
//! running `cargo test`. cargo-mutants is timed beside it, if that is on the path. And after a one-line
//! edit, `--mutants` takes at most three times as long as `cargo test`. Name `speed` or `reuse` to run
//! just that part.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{Limits, Product, Published, Usage, median};
use serde_json::Value;
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;
use std::time::Instant;

const CRATES: [(&str, &str); 3] =
    [("humantime", "2.2.0"), ("semver", "1.0.26"), ("strsim", "0.11.1")];
/// So many mutants are made by an edit. cargo-mutants makes one in so many of its own.
const SAMPLE: usize = 11;
/// In regex-syntax: a file, some code in it, and the same in other words.
const EDITS: [[&str; 3]; 3] = [
    ["src/ast/parse.rs", "start.offset <= 2", "start.offset < 3"],
    ["src/ast/parse.rs", "if digits.is_empty() {", "if digits.len() == 0 {"],
    ["src/ast/parse.rs", "if name.is_empty() {", "if name.len() == 0 {"],
];

fn main() -> Result<()> {
    let Some(names) = mcdc_ci::arguments() else { return Ok(()) };
    let parts = [("speed", speed as fn(&_, &mut _) -> _), ("reuse", reuse)];
    for name in &names {
        ensure!(parts.iter().any(|part| part.0 == name), "there is no part `{name}`");
    }
    let (product, mut limits) = (Product::build()?, Limits::default());
    for (_, part) in parts.iter().filter(|it| names.is_empty() || names.contains(&it.0.into())) {
        part(&product, &mut limits)?;
    }
    limits.finish()
}

fn seconds(product: &Product, directory: &Path, line: &str) -> Result<f64> {
    Ok(Usage::of(&product.command(directory, &Vec::from_iter(line.split(' '))))?.seconds)
}

fn speed(product: &Product, limits: &mut Limits) -> Result<()> {
    writeln!(
        stdout(),
        "crate, mutants, seconds; then milliseconds a mutant: ours, by an edit, cargo-mutants"
    )?;
    for (name, version) in CRATES {
        let copy = Published::fetch(name, version)?.copy()?;
        let run = |line: &str| seconds(product, copy.path(), line);
        // Each tool starts with its dependencies built.
        run("cargo mcdc test --lib --tests --fail-under=0")?;
        run("cargo test --lib --tests")?;
        let seconds = run(
            "cargo mcdc test --lib --tests --fail-under=0 --mutants=all --json=target/all.json",
        )?;
        let report: Value =
            serde_json::from_slice(&fs::read(copy.path().join("target/all.json"))?)?;
        let mutants = report["mutants"].as_array().context("the report has no mutants")?;
        let (ours, by_edit) =
            (seconds / mutants.len() as f64, by_edit(product, copy.path(), mutants)?);
        let peer = peer(product, copy.path())?
            .map_or("not installed".into(), |it| format!("{:.0}", 1e3 * it));
        writeln!(
            stdout(),
            "{name}, {}, {seconds:.1}; {:.1}, {:.0}, {peer}",
            mutants.len(),
            1e3 * ours,
            1e3 * by_edit
        )?;
        limits.at_most(&format!("{name}, as a share of the time by edits,"), ours / by_edit, 0.04);
    }
    Ok(())
}

fn reuse(product: &Product, limits: &mut Limits) -> Result<()> {
    let copy = Published::fetch("regex-syntax", "0.8.12")?.copy()?;
    let both = || {
        let plain = seconds(product, copy.path(), "cargo test --lib")?;
        let ours = seconds(product, copy.path(), "cargo mcdc test --lib --fail-under=0 --mutants")?;
        anyhow::Ok([plain, ours])
    };
    writeln!(stdout(), "regex-syntax, seconds: cargo test, ours")?;
    let [plain, ours] = both()?;
    writeln!(stdout(), "at first: {plain:.1}, {ours:.1}")?;
    let mut ratios = Vec::new();
    for [file, old, new] in EDITS {
        let path = copy.path().join(file);
        let text = fs::read_to_string(&path)?;
        ensure!(text.contains(old), "`{file}` does not hold `{old}`");
        fs::write(&path, text.replacen(old, new, 1))?;
        let [plain, ours] = both()?;
        writeln!(stdout(), "after `{new}`: {plain:.1}, {ours:.1}")?;
        ratios.push(ours / plain);
    }
    limits.at_most("a run after an edit, as a multiple of `cargo test`,", median(ratios), 3.0);
    Ok(())
}

/// The median seconds of some boundary mutants, each made in the source and tested.
fn by_edit(product: &Product, directory: &Path, mutants: &[Value]) -> Result<f64> {
    let time = |mutant: &Value| {
        let word = |key: &str| mutant[key].as_str().context("a mutant lacks a field");
        let path = directory.join(word("file")?);
        let original = fs::read_to_string(&path)?;
        let above =
            original.split_inclusive('\n').take(mutant["line"].as_u64().unwrap_or(1) as usize - 1);
        let (before, rest) = original.split_at(above.map(str::len).sum());
        fs::write(
            &path,
            before.to_owned() + &rest.replacen(word("text")?, word("replacement")?, 1),
        )?;
        let start = Instant::now();
        product
            .command(directory, &["timeout", "30", "cargo", "test", "--lib", "--tests"])
            .output()?;
        fs::write(&path, original)?;
        anyhow::Ok(start.elapsed().as_secs_f64())
    };
    let boundaries = mutants.iter().filter(|it| it["kind"] == "boundary");
    let sample = fastrand::Rng::with_seed(1).choose_multiple(boundaries, SAMPLE);
    Ok(median(sample.into_iter().map(time).collect::<Result<Vec<_>>>()?))
}

/// Its mean seconds for building and testing a mutant, by its own record.
fn peer(product: &Product, directory: &Path) -> Result<Option<f64>> {
    let line = format!(
        "cargo mutants --in-place --shard=0/{SAMPLE} --sharding=round-robin --output=target -- --lib --tests"
    );
    product.command(directory, &Vec::from_iter(line.split(' '))).output()?;
    let Ok(record) = fs::read(directory.join("target/mutants.out/outcomes.json")) else {
        return Ok(None);
    };
    let record: Value = serde_json::from_slice(&record)?;
    let outcomes = record["outcomes"].as_array().into_iter().flatten();
    let outcomes = Vec::from_iter(outcomes.filter(|it| it["scenario"] != "Baseline"));
    let phases = outcomes.iter().filter_map(|it| it["phase_results"].as_array()).flatten();
    Ok(Some(phases.filter_map(|it| it["duration"].as_f64()).sum::<f64>() / outcomes.len() as f64))
}
