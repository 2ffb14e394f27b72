//! A gap that gets no test is given a reason, and a panic is reported as a finding.

pub fn timed(look: bool) -> u64 {
    if look { std::time::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs()) } else { 0 }
}

pub fn infeasible(speed: u8) -> u8 {
    if speed > 10 && speed > 5 { 1 } else { 0 }
}

pub fn share(parts: u8) -> u8 {
    100 / parts
}
