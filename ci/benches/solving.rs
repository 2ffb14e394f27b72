//! How long `table` takes, how often its suite is proved the smallest, and whether the solver ever
//! denies what a published crate's tests do.
//!
//! Arguments name the crates to try: `all`, or by default none. With `proofs`, no table is timed.
//! With `generate`, the crates also get tests of their public items, from a search that ignores the
//! proofs. `--budget=SECONDS` limits that search.

use anyhow::{Context, Result, ensure};
use fastrand::Rng;
use mcdc_ci::{CORPUS, Limits, Product, Published, median};
use serde_json::Value;
use std::collections::BTreeMap;
use std::io::{Write, stdout};
use std::{env, fs, path::Path, time::Instant};

const TURNS: usize = 5;
const CRITERIA: [&str; 3] = ["masking", "unique-cause", "hybrid"];

/// How many random expressions of twelve conditions are tried with each mix of operators.
const SAMPLES: usize = 50;

/// Operators to draw from, and whether every suite must be proved the smallest.
const MIXES: [(&str, bool); 3] =
    [("&& || & |", true), ("&& || & | ^", true), ("&& || & | ^ ^ ^ ^", false)];

/// Beside the corpus, these have the private state and the defensive checks that proofs are about.
const MORE_CRATES: [(&str, &str); 7] = [
    ("base58", "0.2.0"),
    ("lexopt", "0.3.0"),
    ("rustc-demangle", "0.1.24"),
    ("shlex", "1.3.0"),
    ("utf8parse", "0.2.2"),
    ("vte", "0.15.0"),
    ("zmodem2", "0.7.3"),
];

/// A proof with these words does not hold for test code, which may use private items as it likes.
const PRODUCT_ONLY: [&str; 3] = ["every call comes", "every write keeps", "no implementation"];

fn main() -> Result<()> {
    let Some(arguments) = mcdc_ci::arguments() else { return Ok(()) };
    let (product, mut limits) = (Product::build()?, Limits::default());
    let has = |word: &str| arguments.iter().any(|it| it == word);
    if !has("proofs") {
        time_tables(&product, &mut limits)?;
    }
    let budget = arguments.iter().map(String::as_str).find(|it| it.starts_with("--budget="));
    let budget = has("generate").then(|| budget.unwrap_or("--budget=20"));
    for (name, version) in CORPUS.into_iter().chain(MORE_CRATES) {
        if has("all") || has(name) {
            let copy = Published::fetch(name, version)?.copy()?;
            let wrong = denials(&product, name, copy.path(), budget)? as f64;
            limits.at_most(&format!("what {name} covers and is called infeasible"), wrong, 0.0);
        }
    }
    limits.finish()
}

fn time_tables(product: &Product, limits: &mut Limits) -> Result<()> {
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
        for criterion in CRITERIA {
            let turns = (0..TURNS).map(|_| table(product, &expression, criterion));
            let (turns, tables): (Vec<f64>, Vec<Value>) = turns.collect::<Result<_>>()?;
            let (seconds, cases) =
                (median(turns), tables[0]["cases"].as_array().map_or(0, Vec::len));
            writeln!(stdout(), "{name}, {criterion}: {cases} cases in {seconds:.3} s")?;
            limits.at_most(&format!("{name} under {criterion}, in seconds,"), seconds, limit);
        }
    }
    for (operators, is_limited) in MIXES {
        for criterion in CRITERIA {
            let count = unproved(product, operators, criterion)? as f64;
            if is_limited {
                limits.at_most(&format!("unproved of `{operators}` under {criterion}"), count, 0.0);
            }
        }
    }
    Ok(())
}

/// A balanced expression whose operators alternate from level to level.
fn tree(first: usize, count: usize, condition: &dyn Fn(usize) -> String) -> String {
    if count == 1 {
        return condition(first);
    }
    let [left, right] = [first, first + count / 2].map(|start| tree(start, count / 2, condition));
    format!("({left} {} {right})", if count.ilog2().is_multiple_of(2) { "&&" } else { "||" })
}

fn random(dice: &mut Rng, names: &[usize], operators: &[&str]) -> String {
    let sign = if dice.usize(..5) == 0 { "!" } else { "" };
    if let [name] = names {
        return format!("{sign}v{name}");
    }
    let (left, right) = names.split_at(dice.usize(1..names.len()));
    let [left, right] = [left, right].map(|names| random(dice, names, operators));
    format!("{sign}({left} {} {right})", operators[dice.usize(..operators.len())])
}

/// How many random tables are not proved the smallest. In every other one, conditions repeat.
fn unproved(product: &Product, operators: &str, criterion: &str) -> Result<usize> {
    let (mut dice, mut count, mut times) = (Rng::with_seed(1), 0, Vec::new());
    for sample in 0..SAMPLES {
        let distinct = 12 - sample % 2 * dice.usize(1..=4);
        let mut names = Vec::from_iter((0..12).map(|k| k % distinct));
        dice.shuffle(&mut names);
        let expression = random(&mut dice, &names, &Vec::from_iter(operators.split(' ')));
        let (seconds, table) = table(product, &expression, criterion)?;
        count += usize::from(table["minimal"] != true);
        times.push(seconds);
    }
    let (worst, usual) = (times.iter().copied().fold(0.0, f64::max), median(times));
    writeln!(
        stdout(),
        "`{operators}`, {criterion}: {count} of {SAMPLES} unproved; median {usual:.2} s, worst {worst:.2} s"
    )?;
    Ok(count)
}

/// The seconds that it takes, and its JSON.
fn table(product: &Product, expression: &str, criterion: &str) -> Result<(f64, Value)> {
    let words = ["cargo-mcdc", "mcdc", "table", expression, "--criterion", criterion, "--json=-"];
    let start = Instant::now();
    let output = product.command(&env::temp_dir(), &words).output()?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok((seconds, serde_json::from_slice(&output.stdout)?))
}

/// With no test run, every condition is put to the solver. Its verdicts meet those of a full run.
fn denials(product: &Product, name: &str, root: &Path, budget: Option<&str>) -> Result<usize> {
    let claims = conditions(product, root, &["no_test_has_this_name"])?;
    let by_hand = conditions(product, root, &[])?;
    let mut truths = by_hand.clone();
    if let Some(budget) = budget {
        fs::write(root.join("mcdc.toml"), "[generate]\nprivate = false\n")?;
        let mcdc =
            |words: &[&str]| product.command(root, &[&["cargo", "mcdc"], words].concat()).output();
        let search = mcdc(&["generate", budget, "--without=proofs"])?;
        if !matches!(search.status.code(), Some(0 | 1)) {
            // Some crates are published with tests that fail, and `generate` then does not start.
            ensure!(
                search.status.code() == Some(3),
                "{name}: {}",
                String::from_utf8_lossy(&search.stderr)
            );
            writeln!(stdout(), "  no test is generated, since one of its own fails")?;
        }
        let accept = mcdc(&["accept", "--all"])?;
        ensure!(accept.status.success(), "{name}: {}", String::from_utf8_lossy(&accept.stderr));
        truths = conditions(product, root, &[])?;
    }
    let is_covered = |condition: &Value| condition["status"] == "covered";
    let (mut proved, mut wrong) = (0, 0);
    for (key, claim) in claims.iter().filter(|(_, it)| it["status"] == "infeasible") {
        let (place, reason) = (&key.0, claim["reason"].as_str().unwrap_or_default());
        let truth = truths.get(key).with_context(|| format!("{name}: a run lacks {place}"))?;
        // Whoever reads the output must see that the tests in question use private items.
        let is_excused = by_hand.get(key).is_some_and(is_covered)
            && PRODUCT_ONLY.iter().any(|it| reason.contains(it));
        proved += 1;
        wrong += usize::from(is_covered(truth) && !is_excused);
        writeln!(
            stdout(),
            "  {place}:{}, {} by the tests: {reason}",
            claim["line"],
            truth["status"]
        )?;
    }
    let [own, covered] = [by_hand, truths].map(|all| all.into_values().filter(is_covered).count());
    ensure!(covered > 0, "{name}: its tests cover nothing");
    writeln!(
        stdout(),
        "{name}: {proved} conditions proved, {covered} covered ({own} by its own tests), {wrong} wrong"
    )?;
    Ok(wrong)
}

/// The conditions of a run with this `filter`, each by its file, its decision's id and its number.
fn conditions(
    product: &Product,
    root: &Path,
    filter: &[&str],
) -> Result<BTreeMap<(String, String, usize), Value>> {
    let words = [&["cargo", "mcdc", "test", "--no-fail-fast", "--json=-"], filter].concat();
    let output = product.command(root, &words).output()?;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_default();
    let decisions = report["decisions"].as_array();
    let mut all = BTreeMap::new();
    for decision in
        decisions.with_context(|| String::from_utf8_lossy(&output.stderr).into_owned())?
    {
        let [file, id] = ["file", "id"].map(|key| decision[key].as_str().unwrap_or_default());
        let conditions = decision["conditions"].as_array().into_iter().flatten().enumerate();
        all.extend(conditions.map(|(number, it)| ((file.into(), id.into(), number), it.clone())));
    }
    Ok(all)
}
