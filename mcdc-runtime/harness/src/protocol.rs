//! The messages between the search and the harness.

use crate::wire::wire;
use crate::{Call, Value};

/// The memory that the harness may use.
pub const MAX_MEGABYTES: u64 = 128;

/// The start of the panic message of an operation that was handed a value of the wrong type.
pub const MISMATCH: &str = "the harness expected a";

/// If this variable is set, the harness reports each [`AmbientAccess`], and gets more memory. It lists the
/// statics to watch as `DISTANCE:SIZE`, separated by spaces. Each distance is from [`ANCHOR`].
pub const AUDIT_VARIABLE: &str = "MCDC_AUDIT";
/// This variable lists, in the same way, the statics to reset before each trial.
pub const RESET_VARIABLE: &str = "MCDC_RESET";
/// If this variable is set, each [`BatchReport`] has tallies.
pub const TALLY_VARIABLE: &str = "MCDC_TALLY";
/// The symbol of a static of the harness.
pub const ANCHOR: &str = "mcdc_anchor";

/// The harness exits with this in place of waiting for a thread that it does not have.
pub const DEADLOCK_CODE: i32 = 123;
/// The harness exits with this in place of calling a function that the tests do not link, or on
/// Windows one that confinement forbids.
pub const SIDE_EFFECT_CODE: i32 = 122;

/// How many probes a trial may pass. A test that needs more is too slow to be worth keeping.
pub const FUEL: u32 = 100_000;

pub const EVERY_MUTANT: u64 = u64::MAX;

/// The harness's first message.
#[derive(Debug)]
pub struct Handshake {
    /// Why the process is not confined, if it is not.
    pub unconfined: Option<String>,
    pub traits: Vec<Traits>,
}

/// What a test can do with the values of one type.
#[derive(Clone, Copy, Debug, Default)]
pub struct Traits {
    /// The search's number for the type.
    pub node: u32,
    pub debug: bool,
    pub display: bool,
    pub partial_eq: bool,
    pub copy: bool,
}

/// One run of one case. The search sends a list of these, and gets a [`BatchReport`].
#[derive(Clone, Debug)]
pub struct Trial {
    pub call: Call,
    pub tier: Tier,
    pub detail: Detail,
    /// How many probes it may pass.
    pub fuel: u32,
    /// Whether to read the operands of comparisons, which is slow. Distances and comparisons need
    /// it.
    pub reads_operands: bool,
    /// If it passes this probe, the comparisons in its report are those made just before.
    pub target: Option<u64>,
    /// The mutant that is on, or 0. Coverage under a mutant is not remembered.
    pub mutant: u64,
    /// The mutant to report if it would change a value, or 0, or [`EVERY_MUTANT`].
    pub watched: u64,
}

/// How undesirable a test is: the lowest tier is a plain test of the public API. New coverage is
/// judged for each tier apart, so that a test can be replaced by one of a lower tier.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tier {
    /// Whether the test ends in a panic. In a trial, whether it may, so that its hits are reported
    /// then.
    pub panics: bool,
    pub is_private: bool,
    /// Whether it calls a private function many times over.
    pub repeats_private_call: bool,
    /// Whether it uses a stand-in, or a reader or writer that fails on purpose.
    pub has_stand_in: bool,
    /// Whether it makes calls in a row that share statics.
    pub shares_statics: bool,
}

impl Tier {
    pub const COUNT: usize = 32;

    pub fn index(self) -> usize {
        let Self { panics, is_private, repeats_private_call, has_stand_in, shares_statics } = self;
        let bits = [panics, is_private, repeats_private_call, has_stand_in, shares_statics];
        bits.into_iter().fold(0, |index, bit| 2 * index + usize::from(bit))
    }
}

/// How much the harness reports on a trial.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// No report, unless it did something that this process had not seen, or went wrong.
    IfNew,
    /// Always a report with comparisons, and with hits if they are new.
    Comparisons,
    /// Always a report with hits.
    Hits,
    /// Always a report with hits and results.
    Results,
}

#[derive(Debug)]
pub struct BatchReport {
    pub reports: Vec<TrialReport>,
    /// These count every trial that had no mutant on, whether it is reported or not.
    pub tallies: Vec<HitTally>,
}

/// How many trials hit a probe with one mask.
#[derive(Debug)]
pub struct HitTally {
    pub probe: u64,
    pub mask: Vec<u64>,
    pub trials: u32,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct TrialReport {
    /// The trial's place in its list.
    pub index: u32,
    pub ending: TrialEnding,
    pub probes_passed: u32,
    pub last_operation: u32,
    /// How many steps returned `None` or `Err`.
    pub failed_steps: u32,
    /// The probes that it hit, in the order of their first hit.
    pub hits: Vec<ProbeHit>,
    pub distances: Vec<BranchDistance>,
    /// The last comparisons that it made, oldest first.
    pub comparisons: Vec<Comparison>,
    /// The last few that may have been failed checks of a checksum, however many came after them.
    pub mismatches: Vec<Comparison>,
    /// The watched mutants that would have changed a value, or in mutation testing's word, infected
    /// it.
    pub infected_by: Vec<u64>,
    /// The result of each step and of the outermost call, as they returned; then each value that
    /// was borrowed mutably, in the order of borrowing; then the calls that each stand-in logged.
    pub results: Vec<ObservedValue>,
    /// Empty unless the harness audits.
    pub accesses: Vec<AmbientAccess>,
    /// Whether it panicked, even if it caught that, and left the harness's panic hook in place.
    pub has_run_panic_hook: bool,
}

/// A use of something that is no argument of the trial. A number indexes the watched statics.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum AmbientAccess {
    Clock,
    Randomness,
    /// It made a hash map of the standard library, or the hasher of one.
    HashSeed,
    Variable(String),
    /// It listed the variables, or changed one.
    Environment,
    ProcessId,
    /// It read standard input.
    Input,
    CommandLine,
    /// It took the panic hook, or set one.
    PanicHook,
    /// The first access to a static, of any kind.
    Touched(u32),
    /// That first access was a write.
    Overwritten(u32),
    /// The static was read, and later written.
    Updated(u32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum TrialEnding {
    #[default]
    Returned,
    /// The outermost call returned `None` or `Err`.
    ReturnedFailure,
    /// An argument could not be made, as when a constructor returns an error.
    NoArgument,
    Panicked(Panic),
    /// It passed more probes than its fuel allows. This is the last of them.
    OutOfFuel(u64),
    /// A future did not finish. This is the last probe that it passed.
    Waiting(u64),
}

impl TrialEnding {
    pub fn finished(&self) -> bool {
        matches!(self, Self::Returned | Self::ReturnedFailure)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Panic {
    pub message: String,
    pub file: String,
    pub line: u32,
    pub last_probe: u64,
    pub operation: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ProbeHit {
    pub probe: u64,
    pub mask: Vec<u64>,
    /// How often it was hit, as one bit for each of 1, 2, 3, 4 to 7, 8 to 15 and so on.
    pub count_bucket: u8,
    /// How many operations had begun when it was first hit.
    pub first_at: u32,
    /// The same, for its last hit.
    pub last_at: u32,
}

/// How near a comparison came to equality, from one side.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BranchDistance {
    /// The comparison's even number, plus one if the left operand was the greater.
    pub side_id: u32,
    /// Grows with the logarithm of the difference.
    pub distance: u8,
}

/// The operands of a comparison. Integers and characters are `i128`, floats `f64`, and text is
/// bytes.
#[derive(Clone, Debug, PartialEq)]
pub struct Comparison {
    pub left: Value,
    pub right: Value,
}

/// A value that the code under test gave back.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ObservedValue {
    pub plain: Option<Value>,
    /// Set if the value could be taken apart: 0, unless it is an enum's.
    pub variant: Option<u32>,
    pub parts: Vec<ObservedValue>,
    pub debug: Option<String>,
    pub display: Option<String>,
}

wire!(struct Handshake { unconfined, traits });
wire!(struct Traits { node, debug, display, partial_eq, copy });
wire!(struct Trial { call, tier, detail, fuel, reads_operands, target, mutant, watched });
wire!(struct Tier { panics, is_private, repeats_private_call, has_stand_in, shares_statics });
wire!(enum Detail { 0 IfNew, 1 Comparisons, 2 Hits, 3 Results });
wire!(struct BatchReport { reports, tallies });
wire!(struct HitTally { probe, mask, trials });
wire!(struct TrialReport { index, ending, probes_passed, last_operation, failed_steps, hits, distances, comparisons, mismatches, infected_by, results, accesses, has_run_panic_hook });
wire!(enum AmbientAccess {
    0 Clock, 1 Randomness, 2 HashSeed, 3 Variable(a), 4 Environment, 5 ProcessId, 6 Input,
    7 Touched(a), 8 Overwritten(a), 9 Updated(a), 10 CommandLine, 11 PanicHook
});
wire!(enum TrialEnding { 0 Returned, 1 ReturnedFailure, 2 NoArgument, 3 Panicked(a), 4 OutOfFuel(a), 5 Waiting(a) });
wire!(struct Panic { message, file, line, last_probe, operation });
wire!(struct ProbeHit { probe, mask, count_bucket, first_at, last_at });
wire!(struct BranchDistance { side_id, distance });
wire!(struct Comparison { left, right });
wire!(struct ObservedValue { plain, variant, parts, debug, display });
