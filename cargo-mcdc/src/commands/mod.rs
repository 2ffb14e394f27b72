//! The command line: one thin file for each subcommand.

use crate::exit::Exit;
use anyhow::Result;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "cargo", bin_name = "cargo")]
pub enum Cargo {
    /// MC/DC coverage for stable Rust
    #[command(subcommand, version)]
    Mcdc(Command),
}

#[derive(Subcommand)]
pub enum Command {}

impl Command {
    pub fn run(self) -> Result<Exit> {
        match self {}
    }
}
