const LIMIT: u8 = 80;

#[derive(PartialEq)]
enum Mode { Off, Run }
struct Car { mode: Mode, speed: u8 }

fn brake(car: &Car, wet: bool) -> bool {
    if car.mode == Mode::Off { //~ T F
        return false;
    }
    wet && car.speed > LIMIT //~ F-
}

fn frame(bytes: &[u8]) -> Option<u8> {
    match bytes {
        [0x7E, length, ..] if *length < 9 => Some(*length),
        _ => None,
    }
}

fn beyond_its_inputs(text: &str) -> bool {
    if size_of::<usize>() < 8 { text.is_empty() } else { false }
}
