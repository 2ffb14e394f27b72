//! A test with no harness, for the host, a Cortex-M and a RISC-V.
#![cfg_attr(target_os = "none", no_std, no_main)]

#[cfg(target_os = "none")]
mod board;
mod checks;

#[cfg(target_os = "none")]
#[cfg_attr(target_arch = "arm", cortex_m_rt::entry)]
fn start() -> ! {
    checks::run();
    semihosting::process::exit(0)
}

#[cfg(not(target_os = "none"))]
fn main() {
    checks::run();
}
