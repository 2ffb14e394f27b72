//! Frames are written with the tests' builder, even of a private type, and other bytes by their
//! names. A test's name gives what the next `poll` shows, and not a count of bytes.

const START: u8 = 0x02;

#[derive(Clone, Copy)]
#[allow(dead_code)]
enum Command {
    Open = 0x81,
    Close = 0x82,
    Ping = 0x83,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Status {
    #[default]
    Shut,
    Opened,
}

#[derive(Default)]
pub struct Link {
    status: Status,
}

fn checksum(code: u8) -> [u8; 4] {
    u32::from(code).wrapping_mul(0x9E37_79B9).to_be_bytes()
}

impl Link {
    pub fn receive(&mut self, bytes: &[u8]) -> usize {
        let [START, code, sum @ ..] = bytes else { return 0 };
        if sum != checksum(*code) {
            return 1;
        }
        if *code == Command::Open as u8 {
            self.status = Status::Opened;
        } else if *code == Command::Close as u8 {
            self.status = Status::Shut;
        }
        bytes.len()
    }

    pub fn poll(&self) -> Status {
        self.status
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(command: Command) -> Vec<u8> {
        [&[START, command as u8][..], &checksum(command as u8)].concat()
    }

    #[test]
    fn a_ping_is_read() {
        let mut link = Link::default();
        assert_eq!(link.receive(&frame(Command::Ping)), 6);
        assert_eq!(link.poll(), Status::Shut);
    }
}
