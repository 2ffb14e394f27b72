//! The line that carries one vector off a device:
//!
//! ```text
//! <mcdc IMAGE CRATE SLOT MASK TEST CHECKSUM mcdc>
//! ```
//!
//! Numbers are hexadecimal. `MASK` is in pieces of 32 bits, the lowest first, each before a comma;
//! it and `TEST` may be empty. `CHECKSUM` is the CRC-32 of all before it. Each line stands alone, so
//! a lost one changes the meaning of no other.

pub const OPENING: &[u8] = b"<mcdc ";
pub const CLOSING: &[u8] = b" mcdc>";

/// In a linked image, the four bytes after this are its stamp, which `cargo mcdc build` fills in.
pub const BEFORE_STAMP: [u8; 12] = *b"\xdcmcdc image\0";

/// The length of a line with no mask and no test.
pub const SHORTEST: usize = 50;
/// The length that each word of the mask adds.
pub const WORD: usize = 18;
pub const LONGEST: usize = 1024;

pub struct WireLine<'a> {
    pub image: u32,
    /// The stamp of the crate that has the slot. A slot is a crate's number for one vector.
    pub crate_stamp: u32,
    pub slot: u32,
    pub mask: &'a [u64],
    pub test: &'a str,
}

struct LineWriter<'a> {
    buffer: &'a mut [u8],
    length: usize,
}

impl LineWriter<'_> {
    #[inline(never)]
    fn bytes(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            if let Some(place) = self.buffer.get_mut(self.length) {
                *place = byte;
                self.length += 1;
            }
        }
    }

    #[inline(never)]
    fn number(&mut self, number: u32, then: &[u8]) {
        for shift in (0..8).rev().map(|digit| 4 * digit) {
            if number >> shift != 0 || shift == 0 {
                self.bytes(&[b"0123456789abcdef"[(number >> shift & 15) as usize]]);
            }
        }
        self.bytes(then);
    }

    fn written(&self) -> &[u8] {
        self.buffer.get(..self.length).unwrap_or(&[])
    }
}

impl WireLine<'_> {
    /// Formats the line for `take`. A test name that would not fit, or not read back, is left out.
    pub fn write(&self, buffer: &mut [u8], take: fn(&[u8])) {
        let fits = SHORTEST + WORD * self.mask.len() + self.test.len() <= buffer.len();
        let is_plain = self.test.bytes().all(|byte| byte > b' ' && byte != b'<' && byte != b'>');
        let mut out = LineWriter { buffer, length: 0 };
        out.bytes(OPENING);
        out.number(self.image, b" ");
        out.number(self.crate_stamp, b" ");
        out.number(self.slot, b" ");
        for &word in self.mask {
            out.number(word as u32, b",");
            out.number((word >> 32) as u32, b",");
        }
        out.bytes(b" ");
        out.bytes(if fits && is_plain { self.test.as_bytes() } else { b"" });
        out.bytes(b" ");
        out.number(checksum(out.written()), CLOSING);
        out.bytes(b"\n");
        take(out.written());
    }
}

/// A bit at a time, since a table would take a kibibyte of flash.
fn checksum(bytes: &[u8]) -> u32 {
    let step = |sum: u32, _| sum >> 1 ^ if sum & 1 == 1 { 0xedb8_8320 } else { 0 };
    !bytes.iter().fold(!0, |sum, &byte| (0..8).fold(sum ^ u32::from(byte), step))
}

/// Parses `text`, from its opening to its closing, for `take`. `None` if it is damaged.
#[cfg(feature = "tool")]
pub fn read<T>(text: &[u8], take: impl FnOnce(WireLine) -> T) -> Option<T> {
    extern crate alloc;
    use alloc::{format, vec::Vec};

    let text = core::str::from_utf8(text.strip_suffix(CLOSING)?).ok()?;
    let (summed, sum) = text.split_at(text.rfind(' ')? + 1);
    let fields = Vec::from_iter(summed.split(' '));
    let (true, [_, image, crate_stamp, slot, mask, test, _]) =
        (sum == format!("{:x}", checksum(summed.as_bytes())), &fields[..])
    else {
        return None;
    };
    let number = |digits: &str| u32::from_str_radix(digits, 16).ok();
    let pieces = mask.split_terminator(',').map(number).collect::<Option<Vec<u32>>>()?;
    let word = |pair: &[u32]| u64::from(pair[0]) | u64::from(pair[1]) << 32;
    let mask = &Vec::from_iter(pieces.chunks_exact(2).map(word));
    Some(take(WireLine {
        image: number(image)?,
        crate_stamp: number(crate_stamp)?,
        slot: number(slot)?,
        mask,
        test,
    }))
}

#[cfg(all(test, feature = "tool"))]
mod tests {
    extern crate std;

    use super::*;
    use std::{cell::RefCell, string::String, vec, vec::Vec};

    std::thread_local!(static SENT: RefCell<Vec<u8>> = RefCell::default());

    fn sent(mask: &[u64], test: &str, room: usize) -> Vec<u8> {
        let line = WireLine { image: !0, crate_stamp: !1, slot: !2, mask, test };
        line.write(&mut vec![0; room], |bytes| SENT.set(bytes.into()));
        SENT.take().strip_suffix(b"\n").unwrap().into()
    }

    fn fields(text: &[u8]) -> Option<([u32; 3], Vec<u64>, String)> {
        read(text, |it| ([it.image, it.crate_stamp, it.slot], it.mask.into(), it.test.into()))
    }

    #[test]
    fn the_checksum_is_crc_32() {
        assert_eq!(checksum(b"123456789"), 0xcbf4_3926);
    }

    #[test]
    fn a_line_reads_back_with_its_test_if_that_fits() {
        let (mask, room) = ([!0, u64::MAX - 1], SHORTEST + 2 * WORD + 5);
        for (test, read) in [("a::é", "a::é"), ("a::bcd", ""), ("a b", ""), ("a<b>", "")] {
            let expected = ([!0, !1, !2], mask.into(), read.into());
            assert_eq!(fields(&sent(&mask, test, room)), Some(expected));
        }
        assert_eq!(fields(&sent(&[], "", SHORTEST)), Some(([!0, !1, !2], vec![], "".into())));
    }

    #[test]
    fn no_changed_or_lost_byte_is_believed() {
        let line = sent(&[5], "tests::idle", LONGEST);
        for at in 0..line.len() {
            assert_eq!(fields(&[&line[..at], &line[at + 1..]].concat()), None);
            for byte in (0..=255).filter(|byte| *byte != line[at]) {
                assert_eq!(fields(&[&line[..at], &[byte], &line[at + 1..]].concat()), None);
            }
        }
    }

    #[test]
    fn a_field_that_is_no_number_is_refused_despite_its_checksum() {
        let is_read = |fields: &str| {
            let summed = [OPENING, fields.as_bytes()].concat();
            let sum = std::format!("{:x}", checksum(&summed));
            read(&[&summed, sum.as_bytes(), CLOSING].concat(), |_| ()).is_some()
        };
        assert!(is_read("1 2 3 4,0, t "));
        for fields in ["x 2 3 4,0, t ", "1 x 3 4,0, t ", "1 2 x 4,0, t ", "1 2 3 x,0, t "] {
            assert!(!is_read(fields), "{fields}");
        }
        assert!(read(&[b"1", CLOSING].concat(), |_| ()).is_none());
    }
}
