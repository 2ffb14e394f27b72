//! What every test image needs on a microcontroller.

#[cfg(target_arch = "arm")]
use cortex_m_rt as _;

#[panic_handler]
fn fail(_: &core::panic::PanicInfo) -> ! {
    semihosting::process::exit(101)
}

#[cfg(target_arch = "riscv32")]
core::arch::global_asm!(
    ".section .text.boot",
    ".global _start",
    "_start: la sp, stack_end",
    "j {}",
    sym crate::start,
);
