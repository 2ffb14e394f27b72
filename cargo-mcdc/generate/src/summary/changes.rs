//! Prints what is to change in the accepted tests, and how to decide on all that is pending.

use crate::emit::CAUTION;
use crate::pending::{Change, PendingTest};
use anstyle::Style;
use mcdc_system::wording::{count, printable};
use std::io::{self, Write};

const BOLD: Style = Style::new().bold();

pub fn write(changes: &[PendingTest], out: &mut dyn Write) -> io::Result<()> {
    for (change, heading) in [(Change::Update, "to be updated"), (Change::Remove, "to be removed")]
    {
        let all = changes.iter().filter(|test| test.change() == change);
        for (at, (test, old)) in all.filter_map(|it| Some((it, it.replaces.as_ref()?))).enumerate()
        {
            if at == 0 {
                writeln!(out, "\n{BOLD}{heading}{BOLD:#}")?;
            }
            let line = format!("{}::{}: {}", test.place.file, old.name, old.reason);
            writeln!(out, "  {}", printable(&line))?;
        }
    }
    Ok(())
}

pub fn write_totals(
    changes: &[PendingTest],
    unjudged: usize,
    out: &mut dyn Write,
) -> io::Result<()> {
    let number = |change| changes.iter().filter(|test| test.change() == change).count();
    let [added, updated, removed] = [Change::Add, Change::Update, Change::Remove].map(number);
    if updated + removed > 0 {
        writeln!(
            out,
            "{BOLD}Pending: {added} to add, {updated} to update, {removed} to remove.{BOLD:#}"
        )?;
    }
    if unjudged > 0 {
        let tests = count(unjudged, "generated test");
        writeln!(out, "Made for other flags, and so not checked for redundancy: {tests}.")?;
    }
    if added + updated > 0 {
        writeln!(out, "{}", CAUTION.join("\n"))?;
    }
    let verb = if updated + removed > 0 { "make" } else { "add" };
    match changes {
        [] => Ok(()),
        _ => writeln!(
            out,
            "help: read them with `cargo mcdc review`, or {verb} them all with `cargo mcdc accept --all`"
        ),
    }
}
