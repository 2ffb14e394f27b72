//! For a rig that flashes an LM3S6965 and captures its serial port.
#![no_std]
#![no_main]

mod board;
mod checks;

const UART_DATA: *mut u32 = 0x4000_c000 as _;
const UART_FLAGS: *const u32 = 0x4000_c018 as _;
const IS_FULL: u32 = 1 << 5;

fn print(bytes: &[u8]) {
    for &byte in bytes {
        // SAFETY: these are the registers of UART0.
        unsafe {
            while UART_FLAGS.read_volatile() & IS_FULL != 0 {}
            UART_DATA.write_volatile(byte.into());
        }
    }
}

/// `cargo mcdc build --transport function` calls this with each line.
#[no_mangle]
unsafe extern "C" fn mcdc_write(bytes: *const u8, length: usize) {
    print(core::slice::from_raw_parts(bytes, length));
}

#[cortex_m_rt::entry]
fn start() -> ! {
    print(b"checking... ");
    checks::run();
    print(b"passed\r\n");
    semihosting::process::exit(0)
}
