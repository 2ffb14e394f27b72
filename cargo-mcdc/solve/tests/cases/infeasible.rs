fn implied(a: u8) -> bool {
    a > 10 && a > 5
}

fn masked(raw: u8) -> bool {
    let nibble = raw & 0xF;
    if nibble < 16 { true } else { false }
}

fn nested(speed: u8) {
    if speed > 100 { //~ T F
        if speed < 50 {}
    }
}

fn guard_too_late(n: u32, d: u32) -> bool {
    n / d > 2 && d != 0
}
