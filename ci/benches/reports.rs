//! Every report at once, for 20,000 decisions: under 3 s and 500 MB.
//!
//! The figures are for the whole of `cargo mcdc report`: it loads the run, finds the pairs, solves
//! for the missing inputs, gates, and writes.

use anyhow::{Result, ensure};
use mcdc_ci::{Limits, Product, Usage, disk_megabytes, generated, median};
use serde_json::Value;
use std::fs;
use std::io::{Write, stdout};

const DECISIONS: usize = 20_000;
const FORMATS: [&str; 9] =
    ["html", "json", "junit", "cobertura", "lcov", "sarif", "csv", "markdown", "gitlab"];
const TURNS: usize = 5;

fn main() -> Result<()> {
    let Some(_) = mcdc_ci::arguments() else { return Ok(()) };
    let (product, workspace) = (Product::build()?, generated::workspace(DECISIONS)?);
    let mcdc = |subcommand| {
        product.command(workspace.path(), &["cargo", "mcdc", subcommand, "--fail-under=0"])
    };
    Usage::of(mcdc("test").arg("--lib"))?;

    let mut all = mcdc("report");
    all.args(FORMATS.map(|format| format!("--{format}=out/{format}")));
    all.arg("--github").env("GITHUB_STEP_SUMMARY", "out/summary");
    let mut out = stdout();
    let mut limits = Limits::default();
    for (name, command) in [("the terminal report alone", mcdc("report")), ("all reports", all)] {
        let turns = (0..TURNS).map(|_| Usage::of(&command)).collect::<Result<Vec<_>>>()?;
        let seconds = median(turns.iter().map(|turn| turn.seconds));
        let megabytes = median(turns.iter().map(|turn| turn.megabytes));
        writeln!(out, "{name}: {seconds:.2} s, {megabytes:.0} MB (median of {TURNS})")?;
        limits.at_most(&format!("{name}, in seconds,"), seconds, 3.0);
        limits.at_most(&format!("{name}, in MB,"), megabytes, 500.0);
    }

    let reports = workspace.path().join("out");
    let json: Value = serde_json::from_slice(&fs::read(reports.join("json"))?)?;
    ensure!(json["decisions"].as_array().map(Vec::len) == Some(DECISIONS), "decisions are missing");
    let totals = &json["totals"];
    writeln!(out, "{} of {} conditions are covered", totals["covered"], totals["conditions"])?;
    for format in FORMATS {
        writeln!(out, "{format:>10} {:6.1} MB", disk_megabytes(&reports.join(format))?)?;
    }
    limits.finish()
}
