//! Time, memory and disk grow no faster than the work, and only time grows with how often a
//! decision runs. Name `decisions`, `processes`, `tests` or `evaluations` to run just that part.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{Limits, Product, Usage, disk_megabytes, generated};
use std::io::{self, Write, stdout};
use tempfile::TempDir;

/// How far above proportion a figure may grow before it counts as more than noise.
const SLACK: f64 = 1.25;

const BRAKE: &str = "pub fn brake(n: u64) -> bool { n & 1 == 1 && (n & 2 == 2 || n & 4 == 4) }\n";

/// One kind of work, at two sizes.
struct Series {
    name: &'static str,
    sizes: [usize; 2],
    workspace: fn(usize) -> io::Result<TempDir>,
    /// What follows `cargo` without us, and `cargo mcdc` with us.
    plain: &'static [&'static str],
    ours: &'static [&'static str],
    /// Whether memory and disk may grow with the size.
    may_grow: bool,
}

struct Cost {
    /// From an empty target directory.
    cold: Usage,
    /// With nothing to compile, so that rustc's memory does not hide ours and the tests'.
    again: Usage,
    /// Of the target directory, in megabytes.
    disk: f64,
}

const SERIES: [Series; 4] = [
    Series {
        name: "decisions",
        sizes: [2_000, 20_000],
        workspace: generated::workspace,
        plain: &["test", "--lib"],
        ours: &["test", "--lib"],
        may_grow: true,
    },
    Series {
        name: "processes",
        sizes: [200, 2_000],
        workspace: many_tests,
        plain: &["nextest", "run"],
        ours: &["nextest"],
        may_grow: true,
    },
    Series {
        name: "tests",
        sizes: [200, 2_000],
        workspace: many_tests,
        plain: &["test", "--lib"],
        ours: &["test", "--lib", "--per-test", "--json=target/all.json"],
        may_grow: true,
    },
    Series {
        name: "evaluations",
        sizes: [1_000_000, 200_000_000],
        workspace: one_long_test,
        plain: &["test", "--lib"],
        ours: &["test", "--lib"],
        may_grow: false,
    },
];

/// nextest and `--per-test` give each test a process.
fn many_tests(count: usize) -> io::Result<TempDir> {
    let test = |n| format!("#[test] fn t{n}() {{ assert_eq!(brake({n}), brake({n} + 8)); }}\n");
    generated::library(&format!("{BRAKE}{}", (0..count).map(test).collect::<String>()))
}

fn one_long_test(count: usize) -> io::Result<TempDir> {
    let test = format!("assert_eq!((0..{count}).filter(|&n| brake(n)).count(), {count} / 8 * 3);");
    generated::library(&format!("{BRAKE}#[test] fn long() {{ {test} }}\n"))
}

fn main() -> Result<()> {
    let Some(names) = mcdc_ci::arguments() else { return Ok(()) };
    for name in &names {
        ensure!(SERIES.iter().any(|series| series.name == name), "there is no part `{name}`");
    }
    let (product, mut limits) = (Product::build()?, Limits::default());
    writeln!(stdout(), "| Work | Tool | Cold, s | Again, s | Cold, MB | Again, MB | Disk, MB |")?;
    writeln!(stdout(), "| --- | --- |{}", " ---: |".repeat(5))?;
    for series in SERIES.iter().filter(|one| names.is_empty() || names.contains(&one.name.into())) {
        let [small, large] = series.sizes.map(|size| series.measure(&product, size));
        let (small, large) = (small?, large?);
        let work = series.sizes[1] as f64 / series.sizes[0] as f64;
        let room = if series.may_grow { work } else { 1.0 };
        let growths = [
            ("cold time", large.cold.seconds / small.cold.seconds, work),
            ("cold memory", large.cold.megabytes / small.cold.megabytes, room),
            ("memory", large.again.megabytes / small.again.megabytes, room),
            ("disk", large.disk / small.disk, room),
        ];
        for (what, growth, limit) in growths {
            let what = format!("the growth of {what} with {}", series.name);
            limits.at_most(&what, growth, limit * SLACK);
        }
    }
    limits.finish()
}

impl Series {
    /// Prints the cost without us and with us, and returns the latter.
    fn measure(&self, product: &Product, size: usize) -> Result<Cost> {
        let cost = |tool: &str, words: &[&[&str]]| -> Result<_> {
            let (workspace, words) = ((self.workspace)(size)?, words.concat());
            let command = product.command(workspace.path(), &words);
            let run = || Usage::of(&command).with_context(|| words.join(" "));
            let (cold, again) = (run()?, run()?);
            let disk = disk_megabytes(&workspace.path().join("target"))?;
            let figures = [cold.seconds, again.seconds, cold.megabytes, again.megabytes, disk];
            let cells = figures.map(|figure| format!("{figure:.1}")).join(" | ");
            writeln!(stdout(), "| {size} {} | {tool} | {cells} |", self.name)?;
            Ok(Cost { cold, again, disk })
        };
        cost("plain", &[&["cargo"], self.plain])?;
        cost("cargo mcdc", &[&["cargo", "mcdc"], self.ours, &["--fail-under=0"]])
    }
}
