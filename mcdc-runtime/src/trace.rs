//! The trace format: a log of records, each a header and four parts.
//!
//! | Kind | First part | Second part | Third part | Fourth part |
//! | --- | --- | --- | --- | --- |
//! | process | its id, its parent's, its group's, its marker, its attempt | executable | test | package |
//! | hit | probe id | mask | thread name | |
//!
//! Numbers are little-endian. A trace lasts for one build, so the format has no version.

/// Names the one test that a process runs. Like the other names here, it ends in a zero.
pub const TEST_VARIABLE: &str = "__MCDC_TEST\0";
/// Makes a test binary a fork server, whose standard input is a socket. A request is the path of a
/// file for the output and then `__MCDC_TEST=NAME`, each ended by a zero. The child has that setting
/// in place of this one, and `NAME` as its last argument. The answer is its status from `waitpid`.
pub const FORK_SERVER_VARIABLE: &str = "__MCDC_FORK_SERVER\0";
/// In bytes. So few arrive in one piece.
pub const MAX_FORK_REQUEST: usize = 2048;
pub const NEXTEST_VARIABLE: &str = "NEXTEST_TEST_NAME\0";
/// Counts from 1 the attempts at a test that nextest tries again after a failure.
pub const ATTEMPT_VARIABLE: &str = "NEXTEST_ATTEMPT\0";

/// Names the trace for procedural macros in one run of the compiler, in place of the tests' trace.
pub const COMPILER_TRACE_VARIABLE: &str = "__MCDC_COMPILER_TRACE\0";

/// Cargo sets this for build scripts alone. A process that has it reports no executable.
pub const BUILD_SCRIPT_VARIABLE: &str = "CARGO_CFG_TARGET_ARCH\0";

/// The widest mask, in words of 64 conditions.
pub const MAX_WORDS: usize = 16;

pub(crate) const PROCESS: u8 = b'P';
pub(crate) const HIT: u8 = b'H';
const MAGIC: u8 = 0xdc;

#[repr(C, packed)]
pub(crate) struct RecordHeader([u8; 2], [u16; 4], u64);

impl RecordHeader {
    pub const BYTES: usize = 18;

    pub fn new(kind: u8, [a, b, c, d]: [usize; 4], process: u64) -> Self {
        let [a, b, c, d] = [a as u16, b as u16, c as u16, d as u16];
        Self([MAGIC, kind], [a.to_le(), b.to_le(), c.to_le(), d.to_le()], process.to_le())
    }
}

#[cfg(feature = "tool")]
pub use reading::{records, variable, Damaged, TraceRecord};

#[cfg(feature = "tool")]
#[clippy::msrv = "1.95"]
mod reading {
    extern crate alloc;

    use super::{HIT, MAGIC, MAX_WORDS, PROCESS};
    use alloc::vec::Vec;

    /// One of the variable names above, without its final zero.
    pub fn variable(name: &str) -> &str {
        name.trim_end_matches('\0')
    }

    #[derive(Debug, PartialEq, Eq)]
    pub enum TraceRecord<'a> {
        Process {
            process: u64,
            process_ids: [u32; 3],
            marker: u32,
            /// 0 if it is not known.
            attempt: u32,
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

    /// Parses a trace. The iterator ends after the first error.
    pub fn records(mut bytes: &[u8]) -> impl Iterator<Item = Result<TraceRecord<'_>, Damaged>> {
        core::iter::from_fn(move || {
            let record = (!bytes.is_empty()).then(|| take_record(&mut bytes).ok_or(Damaged))?;
            if record.is_err() {
                bytes = &[];
            }
            Some(record)
        })
    }

    fn take_record<'a>(bytes: &mut &'a [u8]) -> Option<TraceRecord<'a>> {
        let mut take = |length: usize| bytes.split_off(..length);
        let &[MAGIC, kind] = take(2)? else { return None };
        let lengths = take(8)?.as_chunks::<2>().0;
        let process = u64::from_le_bytes(take(8)?.try_into().ok()?);
        let mut part = |index: usize| take(u16::from_le_bytes(lengths[index]).into());
        let (first, second, third, fourth) = (part(0)?, part(1)?, part(2)?, part(3)?);
        match (kind, first.as_chunks::<4>(), second.as_chunks::<8>()) {
            (PROCESS, (&[id, parent, group, marker, attempt], []), _) => {
                Some(TraceRecord::Process {
                    process,
                    process_ids: [id, parent, group].map(u32::from_le_bytes),
                    marker: u32::from_le_bytes(marker),
                    attempt: u32::from_le_bytes(attempt),
                    executable: second,
                    test: third,
                    package: fourth,
                })
            }
            (HIT, _, (words, []))
                if fourth.is_empty() && (1..=MAX_WORDS).contains(&words.len()) =>
            {
                Some(TraceRecord::Hit {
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
        use crate::trace::RecordHeader;

        fn one_hit() -> Vec<u8> {
            let header = RecordHeader::new(HIT, [8, 8, 4, 0], 7);
            // SAFETY: it is packed, and all numbers.
            let header: [u8; RecordHeader::BYTES] = unsafe { core::mem::transmute(header) };
            [&header[..], &9u64.to_le_bytes(), &5u64.to_le_bytes(), b"idle"].concat()
        }

        #[test]
        fn a_hit_reads_back() {
            let expected =
                TraceRecord::Hit { process: 7, probe: 9, mask: [5].into(), thread: b"idle" };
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
