//! `cargo mcdc`: MC/DC coverage for stable Rust.

mod cargo;
mod commands;
mod coverage;
mod exit;
mod logic;
mod report;
mod settings;
mod solve;
mod stored;
mod wording;

use clap::Parser;
use exit::Exit;
use std::io::Write;
use std::{process::ExitCode, thread};

/// Parsers and visitors recurse as deeply as the user's source nests.
const STACK_BYTES: usize = 512 << 20;

fn main() -> ExitCode {
    let work = thread::Builder::new().name("cargo-mcdc".into()).stack_size(STACK_BYTES).spawn(run);
    let exit = match work.map(thread::JoinHandle::join) {
        Ok(Ok(Ok(exit))) => exit,
        Ok(Ok(Err(error))) => complain(&error),
        Ok(Err(_panic)) => Exit::Internal,
        Err(error) => complain(&error.into()),
    };
    ExitCode::from(exit as u8)
}

fn run() -> anyhow::Result<Exit> {
    let commands::Cargo::Mcdc(command) = commands::Cargo::parse();
    command.run()
}

fn complain(error: &anyhow::Error) -> Exit {
    let red = anstyle::AnsiColor::BrightRed.on_default().bold();
    // With stderr closed there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{red}error{red:#}: {error:#}");
    Exit::of(error)
}
