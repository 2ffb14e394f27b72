use Mode::*;

enum Mode { Off, Run(u8), Fault { code: u8 } }
struct Frame { head: [u8; 2], mode: Mode }
const LIMIT: u8 = 9;

fn forced(frame: &Frame) {
    match frame.mode {
        Off => {}
        Run(0..=LIMIT) | Fault { code: 0 } => {}
        Run(_) | Fault { .. } => {}
    }
    match frame.head {
        [0, _] => {}
        [_, n] if n > 3 => {}
        _ => {}
    }
}

fn elsewhere(level: other::Level, bytes: &[u8]) {
    let [first, ..] = bytes else { return };
    match level {
        other::Level::Low => {}
        other::Level::High => {}
    }
}
