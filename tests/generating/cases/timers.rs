//! A step is repeated in a loop, which ends on the count that the code waits for.

const SOAK_TICKS: u32 = 200;
const SPIN_TICKS: u32 = 1000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Phase {
    #[default]
    Soak,
    Spin,
    Done,
}

#[derive(Default)]
pub struct Washer {
    phase: Phase,
    ticks: u32,
}

impl Washer {
    pub fn tick(&mut self, is_closed: bool) -> Phase {
        self.ticks += 1;
        if self.phase == Phase::Soak && self.ticks >= SOAK_TICKS {
            (self.phase, self.ticks) = (Phase::Spin, 0);
        } else if self.ticks == SPIN_TICKS && is_closed {
            self.phase = Phase::Done;
        }
        self.phase
    }
}
