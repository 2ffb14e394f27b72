//! How long `table` takes, and whether the solver ever denies what a published crate's tests do.
//!
//! Arguments name the crates of the corpus to try: `all`, or by default none.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{CORPUS, Limits, Product, Published, median};
use serde_json::Value;
use std::io::{Write, stdout};
use std::{env, fs, path::Path, time::Instant};

const TURNS: usize = 5;

fn main() -> Result<()> {
    let Some(crates) = mcdc_ci::arguments() else { return Ok(()) };
    let (product, mut limits) = (Product::build()?, Limits::default());
    let names = tree(0, 128, &|k| format!("v{k}"));
    let comparisons = tree(0, 128, &|k| format!("v{k} > {k}"));
    let mut tables =
        vec![("128 names".to_owned(), names, 0.1), ("128 comparisons".into(), comparisons, 0.1)];
    // The TCAS II expressions are not ours to ship. Each line is a name, a tab and an expression.
    if let Some(path) = env::var_os("MCDC_EXPRESSIONS") {
        let text = fs::read_to_string(path).context("cannot read $MCDC_EXPRESSIONS")?;
        let rows = text
            .lines()
            .filter(|line| !line.starts_with('#'))
            .filter_map(|line| line.split_once('\t'));
        tables.extend(rows.map(|(name, expression)| (name.into(), expression.into(), 1.0)));
    }
    for (name, expression, limit) in tables {
        for criterion in ["masking", "unique-cause", "hybrid"] {
            let (seconds, cases) = table(&product, &expression, criterion)?;
            writeln!(stdout(), "{name}, {criterion}: {cases} cases in {seconds:.3} s")?;
            limits.at_most(&format!("{name} under {criterion}, in seconds,"), seconds, limit);
        }
    }
    for (name, version) in CORPUS {
        if crates.iter().any(|wanted| wanted == "all" || wanted == name) {
            let copy = Published::fetch(name, version)?.copy()?;
            let wrong = denials(&product, name, copy.path())?;
            limits.at_most(
                &format!("what {name} covers and is called infeasible"),
                wrong as f64,
                0.0,
            );
        }
    }
    limits.finish()
}

/// A balanced expression whose operators alternate from level to level.
fn tree(first: usize, count: usize, condition: &dyn Fn(usize) -> String) -> String {
    if count == 1 {
        return condition(first);
    }
    let [left, right] = [first, first + count / 2].map(|start| tree(start, count / 2, condition));
    format!("({left} {} {right})", if count.ilog2().is_multiple_of(2) { "&&" } else { "||" })
}

fn table(product: &Product, expression: &str, criterion: &str) -> Result<(f64, usize)> {
    let words = ["cargo-mcdc", "mcdc", "table", expression, "--criterion", criterion, "--json=-"];
    let (mut turns, mut cases) = (Vec::new(), 0);
    for _ in 0..TURNS {
        let start = Instant::now();
        let output = product.command(&env::temp_dir(), &words).output()?;
        turns.push(start.elapsed().as_secs_f64());
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        cases = serde_json::from_slice::<Value>(&output.stdout)?["cases"]
            .as_array()
            .map_or(0, Vec::len);
    }
    Ok((median(turns), cases))
}

/// With no test run, every condition is put to the solver. Its verdicts meet those of a full run.
fn denials(product: &Product, name: &str, root: &Path) -> Result<usize> {
    let conditions = |filter: &[&str]| -> Result<Vec<(String, Value)>> {
        let words =
            [&["cargo", "mcdc", "test", "--tests", "--no-fail-fast", "--json=-"], filter].concat();
        let output = product.command(root, &words).output()?;
        let report: Value = serde_json::from_slice(&output.stdout)
            .with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?;
        let decisions = report["decisions"].as_array().into_iter().flatten();
        let each = decisions.flat_map(|decision| {
            let place =
                format!("{}:{}", decision["file"].as_str().unwrap_or_default(), decision["line"]);
            decision["conditions"]
                .as_array()
                .into_iter()
                .flatten()
                .map(move |one| (place.clone(), one.clone()))
        });
        Ok(each.collect())
    };
    let (claims, truths) = (conditions(&["no_test_has_this_name"])?, conditions(&[])?);
    ensure!(claims.len() == truths.len(), "{name}: the two runs have different conditions");
    let mut wrong = 0;
    for ((place, claim), (_, truth)) in
        claims.iter().zip(&truths).filter(|(claim, _)| claim.1["status"] == "infeasible")
    {
        wrong += usize::from(truth["status"] == "covered");
        writeln!(stdout(), "  {place}, {} by the tests: {}", truth["status"], claim["reason"])?;
    }
    let covered = truths.iter().filter(|truth| truth.1["status"] == "covered").count();
    writeln!(stdout(), "{name}: {wrong} of {covered} covered conditions are called infeasible")?;
    Ok(wrong)
}
