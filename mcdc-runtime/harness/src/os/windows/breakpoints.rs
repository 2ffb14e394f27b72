//! Intercepts functions with a breakpoint on their first instruction.
//!
//! Unlike a jump, a breakpoint needs no knowledge of the code that it replaces, which differs
//! between releases of Windows and is often patched by a virus scanner.

use super::api::{checked, Registers, VirtualProtect};
use std::collections::BTreeMap;
use std::io;
use std::sync::OnceLock;

const BREAKPOINT: u8 = 0xCC;

/// Runs before the function does, and may change its arguments.
pub type Action = Box<dyn Fn(&mut Registers) + Send + Sync>;

/// By address, the byte that each breakpoint replaces, and its action.
#[link_section = ".mcdc"]
static ALL: OnceLock<BTreeMap<usize, (u8, Action)>> = OnceLock::new();

pub fn insert(actions: BTreeMap<usize, Action>) -> io::Result<()> {
    const ALL_RIGHTS: u32 = 0x40;
    const EXECUTABLE: u32 = 0xF0;
    let mut all = BTreeMap::new();
    for (address, action) in actions {
        let mut earlier = 0;
        // SAFETY: the address is in a loaded module, and its page only gains rights.
        let first = unsafe {
            checked(VirtualProtect(address, 1, ALL_RIGHTS, &mut earlier) != 0)?;
            *(address as *const u8)
        };
        // A module exports data too.
        all.extend((earlier & EXECUTABLE != 0).then_some((address, (first, action))));
    }
    ALL.get_or_init(|| all);
    restore();
    Ok(())
}

/// Lets the function at `address` start, after its action if it `acts`. False if no breakpoint of
/// ours is there.
pub fn lift(address: usize, registers: &mut Registers, acts: bool) -> bool {
    let Some((first, action)) = ALL.get().and_then(|all| all.get(&address)) else { return false };
    if acts {
        action(registers);
    }
    registers.instruction = address;
    write(address, *first);
    true
}

pub fn restore() {
    ALL.get().into_iter().flatten().for_each(|(&address, _)| write(address, BREAKPOINT));
}

fn write(address: usize, byte: u8) {
    let code = address as *mut u8;
    // SAFETY: `insert` made the page writable, and a thread that meets either byte runs correctly.
    unsafe {
        // A write to code empties the processor's pipeline, even if it changes nothing.
        if code.read_volatile() != byte {
            code.write_volatile(byte);
        }
    }
}
