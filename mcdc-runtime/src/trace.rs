//! The trace format: a log of records, each a header and three parts.
//!
//! | Kind | First part | Second part | Third part |
//! | --- | --- | --- | --- |
//! | process | ids of the process, its parent and its group | executable | test, if known |
//! | hit | probe id | mask | thread name |
//!
//! Numbers are little-endian. A trace lasts for one run, so the format has no version.

use core::ffi::CStr;

/// Names the one test that a process runs.
pub const TEST_VARIABLE: &CStr = c"__MCDC_TEST";

/// The widest mask, in words of 64 conditions.
pub const MAX_WORDS: usize = 16;

pub(crate) const PROCESS: u8 = b'P';
pub(crate) const HIT: u8 = b'H';
const MAGIC: u8 = 0xdc;

pub(crate) struct Header {
    pub kind: u8,
    pub lengths: [u16; 3],
    pub process: u64,
}

impl Header {
    pub fn encode(&self) -> [u8; 16] {
        let mut bytes = [MAGIC; 16];
        bytes[1] = self.kind;
        bytes[2..8].copy_from_slice(self.lengths.map(u16::to_le_bytes).as_flattened());
        bytes[8..].copy_from_slice(&self.process.to_le_bytes());
        bytes
    }
}

#[cfg(feature = "tool")]
pub use reading::{records, Damaged, Record};

#[cfg(feature = "tool")]
mod reading {
    extern crate alloc;

    use super::{HIT, MAGIC, MAX_WORDS, PROCESS};
    use alloc::vec::Vec;

    #[derive(Debug, PartialEq, Eq)]
    pub enum Record<'a> {
        Process {
            process: u64,
            id: u32,
            parent: u32,
            group: u32,
            executable: &'a [u8],
            test: &'a [u8],
        },
        Hit {
            process: u64,
            probe: u64,
            mask: Vec<u64>,
            thread: &'a [u8],
        },
    }

    /// The bytes are cut short, or are no trace.
    #[derive(Debug, PartialEq, Eq)]
    pub struct Damaged;

    /// Ends after the first error.
    pub fn records(mut bytes: &[u8]) -> impl Iterator<Item = Result<Record<'_>, Damaged>> {
        core::iter::from_fn(move || {
            let record = (!bytes.is_empty()).then(|| take_record(&mut bytes).ok_or(Damaged))?;
            if record.is_err() {
                bytes = &[];
            }
            Some(record)
        })
    }

    fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<Record<'a>> {
        let mut take = |length: usize| bytes.split_off(..length);
        let &[MAGIC, kind] = take(2)? else { return None };
        let lengths = take(6)?.as_chunks::<2>().0;
        let process = u64::from_le_bytes(take(8)?.try_into().ok()?);
        let mut part = |index: usize| take(u16::from_le_bytes(lengths[index]).into());
        let (first, second, third) = (part(0)?, part(1)?, part(2)?);
        match (kind, first.as_chunks::<4>(), second.as_chunks::<8>()) {
            (PROCESS, (&[id, parent, group], []), _) => {
                let [id, parent, group] = [id, parent, group].map(u32::from_le_bytes);
                Some(Record::Process {
                    process,
                    id,
                    parent,
                    group,
                    executable: second,
                    test: third,
                })
            }
            (HIT, _, (words, [])) if (1..=MAX_WORDS).contains(&words.len()) => Some(Record::Hit {
                process,
                probe: u64::from_le_bytes(first.try_into().ok()?),
                mask: words.iter().copied().map(u64::from_le_bytes).collect(),
                thread: third,
            }),
            _ => None,
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;
        use crate::trace::Header;

        fn one_hit() -> Vec<u8> {
            let header = Header { kind: HIT, lengths: [8, 8, 4], process: 7 };
            [&header.encode()[..], &9u64.to_le_bytes(), &5u64.to_le_bytes(), b"idle"].concat()
        }

        #[test]
        fn a_hit_reads_back() {
            let expected = Record::Hit { process: 7, probe: 9, mask: [5].into(), thread: b"idle" };
            assert_eq!(records(&one_hit()).collect::<Vec<_>>(), [Ok(expected)]);
        }

        #[test]
        fn every_truncation_is_noticed() {
            let bytes = one_hit();
            for length in 1..bytes.len() {
                assert_eq!(records(&bytes[..length]).collect::<Vec<_>>(), [Err(Damaged)]);
            }
        }

        #[test]
        fn damage_to_any_byte_ends_in_records_or_one_error() {
            let bytes = one_hit().repeat(3);
            for (index, value) in (0..bytes.len()).flat_map(|k| (0..=255).map(move |v| (k, v))) {
                let mut damaged = bytes.clone();
                damaged[index] = value;
                let read: Vec<_> = records(&damaged).collect();
                assert!(read.iter().rev().skip(1).all(Result::is_ok));
                assert!(value == bytes[index] || read != records(&bytes).collect::<Vec<_>>());
            }
        }
    }
}
