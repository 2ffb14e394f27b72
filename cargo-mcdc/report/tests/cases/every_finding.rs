pub fn covered(a: bool, b: bool) -> bool {
    a && b //~ F- TF TT
}

pub fn gap(armed: bool, speed: u8, wet: bool) -> bool {
    armed && (speed > 80 || wet) //~ F-- TFF TT-
}

pub fn infeasible(level: u8) -> bool {
    level > 10 && level > 5 //~ F- TT
}

pub fn justified(raw: u8) -> u8 {
    // mcdc: justify: defensive, see HAZ-1
    if raw & 3 > 3 { 0 } else { raw } //~ F
}

pub fn never_entered(a: bool, b: bool) {
    other::quote!(a || b);
}

// mcdc: exclude: only for the bench rig
pub fn excluded(a: bool) { if a {} }

#[cfg(target_os = "none")]
pub fn not_compiled() {}
