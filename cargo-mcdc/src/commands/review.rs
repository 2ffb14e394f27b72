//! `cargo mcdc review`: shows each pending test, and asks what to do with it.

use super::decide;
use super::printing::print;
use anstyle::{AnsiColor, Style};
use anyhow::Result;
use mcdc_generate::{Accepted, CAUTION, Pending, PendingTest};
use mcdc_measure::cargo::Workspace;
use mcdc_report::write_to;
use mcdc_system::exit::Exit;
use mcdc_system::wording::{count, printable};
use std::collections::BTreeSet;
use std::io::{self, BufRead, IsTerminal, Write};
use std::path::PathBuf;

const BOLD: Style = Style::new().bold();

#[derive(clap::Args)]
pub struct ReviewCommand {
    /// Only these: a pending test's name, or a file or directory for all of its tests
    #[arg(value_name = "TEST")]
    tests: Vec<String>,
    /// Write them as JSON, and ask nothing; `-` is standard output
    #[arg(long, value_name = "FILE")]
    json: Option<PathBuf>,
    /// Path to Cargo.toml
    #[arg(long, value_name = "PATH")]
    manifest_path: Option<PathBuf>,
}

#[derive(Debug, PartialEq, Eq)]
enum ReviewAnswer {
    Accept,
    Reject,
    Skip,
    Quit,
}

impl ReviewCommand {
    pub fn run(self) -> Result<Exit> {
        let mut pending = Pending::load(&Workspace::find(self.manifest_path.as_deref())?)?;
        let tests = pending.named(&self.tests)?;
        if let Some(path) = &self.json {
            write_to(path, |out| pending.write_json(&tests, out))?;
        } else if tests.is_empty() {
            print(false, |out| {
                writeln!(out, "No tests are pending. `cargo mcdc generate` writes some.")
            })?;
        } else if io::stdin().is_terminal() && io::stdout().is_terminal() {
            return review_interactively(&mut pending, &tests);
        } else {
            print(false, |out| list(&pending, &tests, out))?;
        }
        Ok(Exit::Passed)
    }
}

fn list(pending: &Pending, tests: &[PendingTest], out: &mut dyn Write) -> io::Result<()> {
    (1..)
        .zip(tests)
        .try_for_each(|(number, test)| show(pending, test, [number, tests.len()], out))?;
    show_helpers(tests, &mut BTreeSet::new(), out)?;
    writeln!(out, "{} pending.\n{}\n", count(tests.len(), "test"), CAUTION.join("\n"))?;
    writeln!(out, "  cargo mcdc accept --all      write them all into the source")?;
    writeln!(out, "  cargo mcdc accept TEST...    write some, by name or by file")?;
    writeln!(out, "  cargo mcdc reject TEST...    discard some, or with --all, all")
}

fn show(
    pending: &Pending,
    test: &PendingTest,
    [number, of]: [usize; 2],
    out: &mut dyn Write,
) -> io::Result<()> {
    let private = if test.private { " (private)" } else { "" };
    let panics = if test.should_panic { " (expects a documented panic)" } else { "" };
    let change = test.replaces.as_ref().map(|_| format!(" ({})", test.change().name()));
    let (label, change) = (test.label(), change.unwrap_or_default());
    writeln!(out, "{BOLD}[{number}/{of}] {label}{change}{private}{panics}{BOLD:#}")?;
    match test.replaces.as_ref().zip(test.difference()) {
        None => writeln!(out, "\n{}", test.code)?,
        Some((old, lines)) => {
            writeln!(out, "Why: {}.\n", printable(&old.reason))?;
            for line in lines {
                let style = match line.chars().next() {
                    Some('-') => AnsiColor::Red.on_default(),
                    Some('+') => AnsiColor::Green.on_default(),
                    _ => Style::new(),
                };
                writeln!(out, "{style}{line}{style:#}")?;
            }
            writeln!(out)?;
        }
    }
    if test.is_tagged() {
        writeln!(out, "note: it verifies a requirement, so `accept` takes it only by name\n")?;
    }
    match pending.changed_source(test) {
        Some(file) => writeln!(out, "warning: it cannot be accepted, since `{file}` has changed\n"),
        None => Ok(()),
    }
}

/// Prints the helper code that the tests need, unless it is already among the `shown`.
fn show_helpers<'a>(
    tests: &'a [PendingTest],
    shown: &mut BTreeSet<&'a str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let helpers =
        tests.iter().flat_map(|test| &test.helpers).filter(|it| !it.mark.starts_with("use "));
    let new: Vec<_> = helpers.filter(|it| shown.insert(&it.mark)).map(|it| &*it.code).collect();
    if new.is_empty() {
        Ok(())
    } else {
        writeln!(out, "{BOLD}With these helpers, each added once:{BOLD:#}\n\n{}", new.join("\n"))
    }
}

/// Each answer takes effect at once, so that Ctrl-C loses none.
fn review_interactively(pending: &mut Pending, tests: &[PendingTest]) -> Result<Exit> {
    let (mut input, mut out) = (io::stdin().lock(), anstream::stdout());
    let (mut total, mut shown) = (Accepted::default(), BTreeSet::new());
    writeln!(out, "{}", CAUTION.join("\n"))?;
    for (index, test) in tests.iter().enumerate() {
        let Some(current) = pending.tests.iter().find(|other| other.label() == test.label()) else {
            continue;
        };
        writeln!(out)?;
        show(pending, current, [index + 1, tests.len()], &mut out)?;
        show_helpers(std::slice::from_ref(test), &mut shown, &mut out)?;
        let label = BTreeSet::from([test.label()]);
        match ask(&mut input, &mut out)? {
            ReviewAnswer::Accept => pending.accept(&label, &mut total)?,
            ReviewAnswer::Reject => pending.reject(&label)?,
            ReviewAnswer::Skip => {}
            ReviewAnswer::Quit => break,
        }
    }
    writeln!(out, "\n{} still pending.", count(pending.tests.len(), "test"))?;
    decide::conclude(&total)
}

fn ask(input: &mut dyn BufRead, out: &mut dyn Write) -> io::Result<ReviewAnswer> {
    loop {
        write!(out, "Is this what the code must do? [a]ccept, [r]eject, [s]kip, [q]uit: ")?;
        out.flush()?;
        let mut line = String::new();
        if input.read_line(&mut line)? == 0 {
            return Ok(ReviewAnswer::Quit);
        }
        match line.trim().to_lowercase().as_str() {
            "a" | "accept" => return Ok(ReviewAnswer::Accept),
            "r" | "reject" => return Ok(ReviewAnswer::Reject),
            "s" | "skip" => return Ok(ReviewAnswer::Skip),
            "q" | "quit" => return Ok(ReviewAnswer::Quit),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_clear_answer_accepts() {
        let answer = |typed: &str| ask(&mut typed.as_bytes(), &mut Vec::new()).unwrap();
        assert_eq!(answer("\nall\nR\r\n"), ReviewAnswer::Reject);
        assert_eq!(answer("a\n"), ReviewAnswer::Accept);
        assert_eq!(answer(""), ReviewAnswer::Quit);
    }
}
