fn slice_of_an_array(frame: &[u8; 4]) {
    let mut rest = frame.as_slice();
    rest = &rest[usize::from(frame[0])..];
    if rest.len() == 4 {}
}

fn escaped(device: &mut Device) {
    let mut done = false;
    device.attach(&mut done);
    done = false;
    device.poll();
    if done {}
}

fn assigned_by_a_macro() {
    let mut count = 0u8;
    other::bump!(count);
    if count > 0 {}
}

#[cfg(unix)]
const DEPTH: u8 = 4;
#[cfg(not(unix))]
const DEPTH: u8 = 0;

fn chosen_by_cfg() {
    if DEPTH > 2 {}
}
