//! The trace format: a log of records, each a header and four parts.
//!
//! | Kind | First part | Second part | Third part | Fourth part |
//! | --- | --- | --- | --- | --- |
//! | process | its id, its parent's, its group's, its run's mark | executable | test | package |
//! | hit | probe id | mask | thread name | |
//!
//! Numbers are little-endian. A trace lasts for one build, so the format has no version.

use core::ffi::CStr;

/// Names the one test that a process runs.
pub const TEST_VARIABLE: &CStr = name(b"__MCDC_TEST\0");

/// Names the trace for procedural macros in one run of the compiler, in place of the tests' trace.
pub const COMPILER_TRACE_VARIABLE: &CStr = name(b"__MCDC_COMPILER_TRACE\0");

/// In place of `c""`, which older compilers lack.
pub(crate) const fn name(terminated: &[u8]) -> &CStr {
    match CStr::from_bytes_with_nul(terminated) {
        Ok(name) => name,
        Err(_) => panic!("a name ends in a zero"),
    }
}

/// The widest mask, in words of 64 conditions.
pub const MAX_WORDS: usize = 16;

pub(crate) const PROCESS: u8 = b'P';
pub(crate) const HIT: u8 = b'H';
const MAGIC: u8 = 0xdc;

pub(crate) struct Header {
    pub kind: u8,
    pub lengths: [u16; 4],
    pub process: u64,
}

impl Header {
    pub fn encode(&self) -> [u8; 18] {
        let mut bytes = [MAGIC; 18];
        bytes[1] = self.kind;
        for (bytes, length) in bytes[2..].chunks_exact_mut(2).zip(self.lengths) {
            bytes.copy_from_slice(&length.to_le_bytes());
        }
        bytes[10..].copy_from_slice(&self.process.to_le_bytes());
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
            family: [u32; 3],
            mark: u32,
            executable: &'a [u8],
            test: &'a [u8],
            package: &'a [u8],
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
        let lengths = take(8)?.as_chunks::<2>().0;
        let process = u64::from_le_bytes(take(8)?.try_into().ok()?);
        let mut part = |index: usize| take(u16::from_le_bytes(lengths[index]).into());
        let (first, second, third, fourth) = (part(0)?, part(1)?, part(2)?, part(3)?);
        match (kind, first.as_chunks::<4>(), second.as_chunks::<8>()) {
            (PROCESS, (&[id, parent, group, mark], []), _) => Some(Record::Process {
                process,
                family: [id, parent, group].map(u32::from_le_bytes),
                mark: u32::from_le_bytes(mark),
                executable: second,
                test: third,
                package: fourth,
            }),
            (HIT, _, (words, []))
                if fourth.is_empty() && (1..=MAX_WORDS).contains(&words.len()) =>
            {
                Some(Record::Hit {
                    process,
                    probe: u64::from_le_bytes(first.try_into().ok()?),
                    mask: words.iter().copied().map(u64::from_le_bytes).collect(),
                    thread: third,
                })
            }
            _ => None,
        }
    }

    #[cfg(test)]
    mod tests {
        use super::*;
        use crate::trace::Header;

        fn one_hit() -> Vec<u8> {
            let header = Header { kind: HIT, lengths: [8, 8, 4, 0], process: 7 };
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
