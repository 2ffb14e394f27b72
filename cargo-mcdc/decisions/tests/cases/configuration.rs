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
