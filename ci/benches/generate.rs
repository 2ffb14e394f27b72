//! `cargo mcdc generate`: at least 100,000 calls a second on one core, and the `controls` fixture
//! closed in under 30 s and 1 GB, builds included.
//!
//! With `-- parts [SECONDS]` it instead switches off each part of the search in turn, and counts the
//! goals that are met without it, with nine seeds.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{Limits, Product, Published, Usage, generated};
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;
use tempfile::TempDir;

/// Published parsers whose goals a short search does not use up, so that a part can make a difference.
const WEIGHED: [(&str, &str); 4] =
    [("ais", "0.12.0"), ("dsmr5", "0.4.0"), ("nmea0183", "0.6.0"), ("sml-rs", "0.4.0")];

/// Neither solver nor search can invert the hash, so the search uses all of its budget.
const SMALL_FUNCTIONS: &str = "
pub fn engage(speed: u32, armed: bool, wet: bool) -> bool { armed && (speed > 80 || wet) }
fn hash(key: u64) -> u64 { (0..4).fold(key, |hash, _| (hash ^ hash >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15)) }
pub fn opens(key: u64, armed: bool) -> bool { armed && hash(key) == 12_345 }
";

fn main() -> Result<()> {
    let Some(arguments) = mcdc_ci::arguments() else { return Ok(()) };
    let product = Product::build()?;
    match arguments.first().map(String::as_str) {
        Some("parts") => parts(&product, arguments.get(1).map_or("1", String::as_str)),
        _ => speed(&product),
    }
}

fn speed(product: &Product) -> Result<()> {
    let (mut out, mut limits) = (stdout(), Limits::default());
    let small = generated::library(SMALL_FUNCTIONS)?;
    let said = generate(product, small.path(), &["--budget=5", "--jobs=1"])?;
    let (calls, seconds) = (number_after(&said, "Searched ")?, number_after(&said, " calls in ")?);
    writeln!(out, "small functions: {:.0} calls a second with one process", calls / seconds)?;
    limits.at_most("a call, in microseconds,", 1e6 * seconds / calls, 10.0);

    let controls = controls()?;
    let mcdc =
        |words: &[&str]| product.command(controls.path(), &[&["cargo", "mcdc"], words].concat());
    let Usage { seconds, megabytes } = Usage::of(&mcdc(&["generate", "--seed=1"]))?;
    Usage::of(&mcdc(&["accept", "--all"]))?;
    Usage::of(&mcdc(&["test"])).context("`controls` still has gaps")?;
    writeln!(out, "controls: closed from nothing in {seconds:.1} s and {megabytes:.0} MB")?;
    limits.at_most("controls, in seconds,", seconds, 30.0);
    limits.at_most("controls, in MB,", megabytes, 1000.0);
    limits.finish()
}

fn parts(product: &Product, seconds: &str) -> Result<()> {
    let mut subjects = Vec::new();
    for (name, version) in WEIGHED {
        subjects.push((name, Published::fetch(name, version)?.copy()?));
    }
    for (name, directory) in &subjects {
        let flags = ["--weigh=9", &format!("--budget={seconds}")];
        let said = generate(product, directory.path(), &flags)?;
        for (_, counts) in said.lines().filter_map(|line| line.split_once("Weighed ")) {
            writeln!(stdout(), "{name:>10} {counts}")?;
        }
    }
    Ok(())
}

fn controls() -> Result<TempDir> {
    let (fixture, copy) = (
        Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/fixtures/controls"),
        generated::library("")?,
    );
    fs::copy(fixture.join("Cargo.toml.in"), copy.path().join("Cargo.toml"))?;
    for entry in fs::read_dir(fixture.join("src"))? {
        let entry = entry?;
        fs::copy(entry.path(), copy.path().join("src").join(entry.file_name()))?;
    }
    Ok(copy)
}

/// All that it printed.
fn generate(product: &Product, directory: &Path, flags: &[&str]) -> Result<String> {
    let output = product.command(directory, &["cargo", "mcdc", "generate"]).args(flags).output()?;
    let said = String::from_utf8([output.stderr, output.stdout].concat())?;
    ensure!(output.status.success(), "{said}");
    Ok(said)
}

fn number_after(text: &str, words: &str) -> Result<f64> {
    let rest = text.split_once(words).with_context(|| format!("no `{words}` in:\n{text}"))?.1;
    Ok(rest.split(' ').next().unwrap_or_default().parse()?)
}
