fn lazy(a: bool, b: bool, c: bool) -> bool {
    if a && !(b || c) {}
    while a {}
    check(a || b) && c
}

fn eager(a: bool, mask: u8, other: Unknown) {
    if (a ^ true) & (mask > 3) {}
    if mask & 3 != 0 {}
    let _ = other.one() | other.two();
}

fn constants(a: bool) -> Option<()> {
    if cfg!(unix) && a {}
    if let x = a {}
    None?
}
