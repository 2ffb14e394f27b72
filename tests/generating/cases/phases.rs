//! Each state has a loop of its own, one field changes at a time, and an input goes on until a fake
//! is told something.

#[derive(Clone, Copy, Default)]
pub struct Sensors {
    pub is_powered: bool,
    pub is_hot: bool,
    pub is_jammed: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Warming,
    Running,
    Stopped,
}

#[derive(Default)]
pub struct Press {
    state: State,
    ticks: u32,
}

impl Press {
    pub fn step(&mut self, sensors: Sensors) -> State {
        self.ticks += u32::from(sensors.is_powered);
        match self.state {
            State::Warming => self.state = [State::Warming, State::Running][self.ticks as usize / 20],
            _ => {
                if sensors.is_jammed && self.ticks >= 50 {
                    self.state = State::Stopped;
                }
            }
        }
        self.state
    }
}

pub trait Sink {
    fn word(&mut self, length: usize);
}

pub fn split(sink: &mut impl Sink, text: &[u8]) {
    let mut length = 0;
    for byte in text {
        match byte {
            b';' => sink.word(std::mem::take(&mut length)),
            0x7F => {}
            _ => length += 1,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[derive(Default)]
    struct Words(Vec<usize>);

    impl Sink for Words {
        fn word(&mut self, length: usize) {
            self.0.push(length);
        }
    }

    #[test]
    fn a_word_ends_at_a_semicolon() {
        let mut words = Words::default();
        split(&mut words, b"ab;");
        assert_eq!(words.0, [2]);
    }
}
