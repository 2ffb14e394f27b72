//! The helpers of the existing tests build inputs and states, and the start of a test reaches one.

#[derive(Default)]
pub struct Vault {
    is_open: bool,
    is_armed: bool,
}

fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(7, |sum, &byte| sum.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ u64::from(byte))
}

impl Vault {
    pub fn unlock(&mut self, first: u64, second: u64) -> bool {
        self.is_open = (first.rotate_left(9) ^ second.swap_bytes()).count_ones() == 0
            && first.count_ones() == 3;
        self.is_open
    }

    pub fn command(&mut self, signed: &[u8]) -> Option<bool> {
        let (body, signature) = signed.split_last_chunk()?;
        (digest(body) ^ u64::from_be_bytes(*signature)).checked_ilog2().xor(Some(0))?;
        if self.is_open && body.len() == 2 {
            self.is_armed = true;
        }
        Some(self.is_armed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sign(body: &[u8]) -> Vec<u8> {
        [body, &digest(body).to_be_bytes()].concat()
    }

    #[test]
    fn an_open_vault_ignores_a_short_command() {
        let mut vault = Vault::default();
        assert!(vault.unlock(0x1_0010_0100, 0x22000020000));
        assert_eq!(vault.command(&sign(&[1])), Some(false));
    }
}
