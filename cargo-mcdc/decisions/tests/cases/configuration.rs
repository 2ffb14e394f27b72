#[cfg(windows)]
fn other_platform(a: bool) { if a {} }

#[cfg(unix)]
fn this_platform(level: Option<u8>) {
    match level {
        Some(_) => {}
        #[cfg(windows)]
        None if true => {}
        None => {}
    }
}

const EARLY: bool = 1 < 2 || 2 < 1;

#[test]
fn no_product() { if true {} }

#[cfg(unix)]
enum Twin { One { a: u8 }, Two { a: u8 } }
#[cfg(not(unix))]
enum Twin { One { a: u8 }, Two { a: u8 } }

fn declared_twice(twin: Twin) {
    match twin {
        Twin::One { .. } => {}
        Twin::Two { .. } => {}
    }
}

enum Lone { Always(u8), #[cfg(windows)] Sometimes }

fn one_variant_left(lone: Lone) {
    match lone {
        Lone::Always(_) => {}
        #[cfg(windows)]
        Lone::Sometimes => {}
    }
}
