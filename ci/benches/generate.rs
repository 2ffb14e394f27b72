//! `cargo mcdc generate`: at least 100,000 calls a second on one core, and the `controls` fixture
//! closed in under 30 s and 1 GB, builds included.
//!
//! With `-- large`: one file of a large crate in its budget and three cold builds, and all of
//! regex-syntax in 58 CPU seconds beside the search.
//!
//! With `-- parts [SECONDS]` it instead switches off each part of the search in turn, and counts the
//! goals that are met without it, with nine seeds.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{Limits, Product, Published, Usage, generated};
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;
use std::time::Duration;
use tempfile::TempDir;

/// Published parsers whose goals a short search does not use up, so that a part can make a difference.
const WEIGHED: [(&str, &str); 4] =
    [("ais", "0.12.0"), ("dsmr5", "0.4.0"), ("nmea0183", "0.6.0"), ("sml-rs", "0.4.0")];

const SMOLTCP: (&str, &str) = ("smoltcp", "0.12.0");
const REGEX_SYNTAX: (&str, &str) = ("regex-syntax", "0.8.12");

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
        Some("large") => large(&product),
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
    let Usage { seconds, megabytes, .. } = Usage::of(&mcdc(&["generate", "--seed=1"]))?;
    Usage::of(&mcdc(&["accept", "--all"]))?;
    Usage::of(&mcdc(&["test"])).context("`controls` still has gaps")?;
    writeln!(out, "controls: closed from nothing in {seconds:.1} s and {megabytes:.0} MB")?;
    limits.at_most("controls, in seconds,", seconds, 30.0);
    limits.at_most("controls, in MB,", megabytes, 1000.0);
    limits.finish()
}

fn large(product: &Product) -> Result<()> {
    const BUDGET: f64 = 10.0;
    let (mut out, mut limits) = (stdout(), Limits::default());
    // A crate with no dependencies has the quicker cold build, and so the tighter limit.
    for (published, file) in [(SMOLTCP, "src/wire/udp.rs"), (REGEX_SYNTAX, "src/hir/literal.rs")] {
        let flags = [file, &format!("--budget={BUDGET}")];
        let (build, whole, _) = after_cold_build(product, published, &flags)?;
        let (what, seconds) = (format!("one file of {}", published.0), whole.seconds);
        let builds = (seconds - BUDGET) / build.seconds;
        writeln!(out, "{what}: {seconds:.0} s, or {builds:.1} builds beyond the budget")?;
        limits.at_most(&format!("{what}, in builds,"), builds, 3.0);
    }

    let (_, whole, said) = after_cold_build(product, REGEX_SYNTAX, &["--jobs=1", "--budget=30"])?;
    // One worker and its child take turns, so the search's seconds are CPU seconds, unless another
    // program takes some of them. Too much would then be subtracted.
    ensure!(whole.cpu_seconds > 0.9 * whole.seconds, "this needs a machine with no other load");
    let outside = whole.cpu_seconds - number_after(&said, " calls in ")?;
    let closed = number_after(&said, " would close ")?;
    writeln!(
        out,
        "regex-syntax: {closed} gaps closed, and {outside:.0} of {:.0} CPU seconds outside the search",
        whole.cpu_seconds
    )?;
    limits.at_most("regex-syntax outside the search, in CPU seconds,", outside, 58.0);
    let left = number_after(&said, &format!(" would close {closed} of "))? - closed;
    limits.at_most("regex-syntax, in gaps left,", left, 125.0);
    limits.finish()
}

/// The cost of a cold `test --lib`, that of `generate` after it, and all that the latter printed.
fn after_cold_build(
    product: &Product,
    (name, version): (&str, &str),
    flags: &[&str],
) -> Result<(Usage, Usage, String)> {
    let directory = Published::fetch(name, version)?.copy()?;
    let mcdc =
        |words: &[&str]| product.command(directory.path(), &[&["cargo", "mcdc"], words].concat());
    let build = Usage::of(&mcdc(&["test", "--lib", "--fail-under=0"]))?;
    let generate = mcdc(&[&["generate", "--seed=1"], flags].concat());
    let (whole, said) = Usage::with_output(Duration::from_secs(900), &generate)?;
    Ok((build, whole, said))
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
