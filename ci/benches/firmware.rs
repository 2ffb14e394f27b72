//! What measuring costs a microcontroller: flash, RAM, and instructions for a vector already seen.
//!
//! It builds the firmware example with and without probes, and counts instructions under QEMU.

use anyhow::{Context, Result, ensure};
use mcdc_ci::{Limits, Product, copy_of};
use serde_json::Value;
use std::fs;
use std::io::{Write, stdout};
use std::path::Path;

/// Of the example, whose RAM may grow by 256 bytes and 2 for each.
const CONDITIONS: f64 = 11.0;
/// Each call passes two probes: the function's entry and its decision.
const CALLS: usize = 100;

struct Setup {
    target: &'static str,
    /// For the example's `qemu` script.
    machine: &'static str,
    transport: &'static str,
    profile: &'static str,
}

const SETUPS: [Setup; 4] = [
    Setup { profile: "dev", ..M0 },
    M0,
    Setup {
        target: "thumbv7m-none-eabi",
        machine: "arm -M lm3s6965evb",
        transport: "function",
        ..M0
    },
    Setup { target: "riscv32imc-unknown-none-elf", machine: "riscv32 -M virt -bios none", ..M0 },
];

const M0: Setup = Setup {
    target: "thumbv6m-none-eabi",
    machine: "arm -M microbit",
    transport: "semihosting",
    profile: "release",
};

/// The example's checks, and then calls that give no new vector, between two marks.
const COUNTED: &str = r#"#![no_std]
#![no_main]
use core::hint::black_box;
mod board;
mod checks;

#[no_mangle]
extern "C" fn mcdc_write(bytes: *const u8, length: usize) {
    black_box((bytes, length));
}

#[no_mangle]
#[inline(never)]
extern "C" fn count_mark() {
    unsafe { core::arch::asm!("nop") };
}

#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
fn start() -> ! {
    checks::run();
    count_mark();
    for _ in 0..CALLS {
        black_box(charger::may_charge(black_box(true), black_box(-1), black_box(false)));
    }
    count_mark();
    semihosting::process::exit(0)
}"#;

fn main() -> Result<()> {
    let Some(_) = mcdc_ci::arguments() else { return Ok(()) };
    let (product, mut limits) = (Product::build()?, Limits::default());
    let example = copy_of(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/firmware"))?;
    let root = example.path();
    fs::write(root.join("tests/scenario.rs"), COUNTED.replace("CALLS", &CALLS.to_string()))?;
    writeln!(stdout(), "| Target | Profile | Transport | Flash | RAM | Instructions |")?;
    writeln!(stdout(), "| --- | --- | --- | ---: | ---: | ---: |")?;
    for setup @ Setup { target, transport, profile, .. } in &SETUPS {
        let plain = setup.cost(&product, root, &["cargo", "build"])?;
        let ours =
            setup.cost(&product, root, &["cargo", "mcdc", "build", "--transport", transport])?;
        let [flash, ram, instructions] = [0, 1, 2].map(|k| ours[k] - plain[k]);
        let each = instructions / (2 * CALLS) as f64;
        writeln!(stdout(), "| {target} | {profile} | {transport} | {flash} | {ram} | {each:.0} |")?;
        limits.at_most(&format!("flash on {target}"), flash, 4096.0);
        limits.at_most(&format!("RAM on {target}"), ram, 256.0 + 2.0 * CONDITIONS);
    }
    limits.finish()
}

impl Setup {
    /// Bytes of flash and of RAM, and the instructions between the marks.
    fn cost(&self, product: &Product, root: &Path, build: &[&str]) -> Result<[f64; 3]> {
        let output_of = |words: &[&[&str]]| {
            let output = product.command(root, &words.concat()).output()?;
            ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
            Ok(String::from_utf8(output.stdout)?)
        };
        let flags = ["--test=scenario", "--message-format=json", "--target", self.target];
        let messages = output_of(&[build, &flags, &["--profile", self.profile]])?;
        let executable = |line: &str| {
            serde_json::from_str::<Value>(line).ok()?["executable"].as_str().map(String::from)
        };
        let image = &messages.lines().find_map(executable).context("cargo named no image")?;

        let sizes = output_of(&[&["size", image]])?;
        let sizes =
            Vec::from_iter(sizes.split_whitespace().filter_map(|it| it.parse::<f64>().ok()));
        let [text, data, bss, ..] = sizes[..] else { anyhow::bail!("`size` printed no sizes") };

        let machine = Vec::from_iter(self.machine.split(' '));
        let tracing = ["-singlestep", "-d", "exec,nochain", "-D", "executed", image];
        output_of(&[&["./qemu"], &machine, &tracing])?;
        let executed = fs::read_to_string(root.join("executed"))?;
        let is_mark = |line: &&str| line.ends_with("count_mark");
        let between = executed.lines().skip_while(|line| !is_mark(line)).skip_while(is_mark);
        Ok([text + data, data + bss, between.take_while(|line| !is_mark(line)).count() as f64])
    }
}
