//! The odds and ranges of the search's random choices. Changing one changes what each seed finds.

use fastrand::Rng;
use std::ops::{RangeInclusive, RangeTo};

/// An event that happens once in this many draws.
#[derive(Clone, Copy)]
pub struct OneIn(u32);

impl OneIn {
    pub fn happens(self, rng: &mut Rng) -> bool {
        rng.u32(..self.0) == 0
    }
}

/// An index into `weights`, drawn with a chance in proportion to its weight.
pub fn weighted_index(rng: &mut Rng, weights: &[u32]) -> Option<usize> {
    let mut left = rng.choice(0..weights.iter().sum::<u32>())?;
    weights.iter().position(|&weight| left.checked_sub(weight).map(|rest| left = rest).is_none())
}

fn pick<T: Copy>(rng: &mut Rng, mut options: &[(T, u32)]) -> T {
    let mut drawn = rng.u32(..options.iter().map(|(_, weight)| weight).sum::<u32>());
    while drawn >= options[0].1 {
        (drawn, options) = (drawn - options[0].1, &options[1..]);
    }
    options[0].0
}

/// Declares enums whose `draw` gives each variant in proportion to its weight.
macro_rules! weighted_enums {
    ($($(#[$doc:meta])* $name:ident { $($variant:ident: $weight:literal),* $(,)? })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy)]
        pub enum $name { $($variant),* }

        impl $name {
            pub fn draw(rng: &mut Rng) -> Self {
                pick(rng, &[$((Self::$variant, $weight)),*])
            }
        }
    )*};
}

weighted_enums! {
    /// Which case of the corpus is mutated next. With `None`, new cases are generated instead.
    ParentSource { None: 3, NearestToGoal: 10, CloserComparison: 2, NewCoverage: 5 }
    CallMutation { AddStep: 1, CallAnother: 2, RepeatValue: 1, ChangeValue: 8 }
    /// Which step is added to a sequence. A known run is the end of a case with new coverage.
    NextStep { KnownRun: 3, Earlier: 1, Fresh: 3 }
    StateChange { MoreSteps: 3, StepsToGoal: 3, LastArgument: 1 }
    ListEdit { Remove: 1, Repeat: 2, Insert: 1, Replace: 1, Append: 3 }
    IntegerSource { Tiny: 3, Small: 1, Literal: 3, Extreme: 1, PowerOfTen: 1, Any: 1, Product: 1 }
    IntegerChange { SmallStep: 2, LargeStep: 1, FlipBit: 1, Scale: 1, Add: 1, Replace: 4 }
    FloatSource { Quarters: 3, Literal: 2, Whole: 2, Extreme: 1, AnyMagnitude: 1, AnyBits: 1 }
    FloatChange { Negate: 1, ScaleByTwos: 1, ScaleByTens: 1, Step: 2, Replace: 3 }
    CharacterSource { EdgeCase: 1, IntegerLiteral: 2, TextLiteral: 2, Printable: 3 }
    WordSource { Literal: 4, PartOfLiteral: 1, Decimal: 1, Hexadecimal: 1, Character: 3 }
    /// A change at a random place in a text.
    TextEdit {
        InsertWord: 4, ReplaceSpan: 2, Overwrite: 2, DeleteSpan: 2, Truncate: 1, AppendWord: 1,
        RepeatSpan: 1, CopySpan: 1, ReplaceNumber: 1, ReplaceAll: 1, AddLargestTerm: 1,
    }
}

// Choosing what to work on.
pub const ADD_DIRECT_CALLS: OneIn = OneIn(3);
pub const MUTATE_WITH_PRIVATE_ITEMS: OneIn = OneIn(3);
pub const CALL_UNRELATED_FUNCTION: OneIn = OneIn(4);
pub const PASS_OVER_ONE_WAY_DECISION: OneIn = OneIn(4);
pub const FLIP_WITHOUT_VISIBLE_COMPARISON: OneIn = OneIn(6);
pub const TRY_EACH_BYTE_LITERAL: OneIn = OneIn(2);
pub const READ_OPERANDS: OneIn = OneIn(3);
/// Half of the parents come from this many of the latest cases.
pub const RECENT_PARENTS: usize = 24;
/// Passing this many probes costs about as much as one more byte in a case.
pub const PROBES_PER_BYTE: usize = 4;

// Repairing a case from the operands of its comparisons.
pub const BASE_REPAIR_CHANCE: f32 = 0.03;
pub const REPAIR_CHANCE_AT_COMPARISON: f32 = 0.1;
pub const REPEATED_REPAIR_CHANCE: f32 = 0.08;
/// This much is added to the chance if all of the [`RECENT_FINDS`] needed a fix-up.
pub const CHECKSUM_REPAIR_BONUS: f32 = 1.5;
pub const RECENT_FINDS: usize = 12;
pub const RANDOM_REPAIRS_PER_CASE: usize = 2;
pub const REPAIR_RIGHT_OPERAND: OneIn = OneIn(3);
pub const SHIFT_INSTEAD_OF_SUBSTITUTE: OneIn = OneIn(4);
pub const ZERO_PADDING: RangeTo<usize> = ..4;
/// The longest text or list that is made to match a length.
pub const MAX_MATCHED_LENGTH: usize = 1100;
/// A counter that falls short by this much may be counting the repeats of a byte.
pub const REPEATED_BYTES: RangeInclusive<i128> = 8..=MAX_MATCHED_LENGTH as i128;

// Solving a comparison from its slopes.
pub const STEP_BY_HIGH_NIBBLE: OneIn = OneIn(4);
pub const SINGLE_COORDINATE_SOLUTIONS: usize = 3;
/// The differences between the operands that are solved for: equality twice, and each side once.
pub const MARGINS: [f64; 4] = [0.0, 0.0, 1.0, -1.0];

// Backing off from calls that crash or hang.
pub const BACKOFF_EXPONENT: u32 = 3;
/// The odds against running a large number through a function that one has crashed.
pub const LARGE_INPUT_BACKOFF: u64 = 2000;
/// Lower, because a direct call has few large numbers that no comparison asked for.
pub const DIRECT_LARGE_INPUT_BACKOFF: u64 = 30;

// Generating and mutating calls.
pub const LIST_LENGTH: RangeTo<usize> = ..4;
pub const ITEM_REPEATS: RangeInclusive<usize> = 1..=4;
pub const CALL_HELPER: OneIn = OneIn(3);
pub const REUSE_LEAF: OneIn = OneIn(4);
pub const REUSE_IN_SMALL_CASE: OneIn = OneIn(3);
pub const BUILD_INSTEAD_OF_REUSE: OneIn = OneIn(3);
pub const ANOTHER_STEP: OneIn = OneIn(3);
/// For a stand-in's script, and in a direct call.
pub const ANOTHER_CHEAP_STEP: OneIn = OneIn(2);
pub const ANOTHER_MUTATION: OneIn = OneIn(3);
pub const CALL_ANY_CONSUMER: OneIn = OneIn(3);
pub const EQUAL_ARGUMENTS: OneIn = OneIn(3);
pub const COPY_VALUE_OF_SAME_TYPE: OneIn = OneIn(10);
pub const REBUILD_LIST: OneIn = OneIn(8);
pub const REBUILD_INSTEAD_OF_STEP: OneIn = OneIn(3);
// How likely each kind of value is to be the one that a mutation changes.
pub const TEXT_WEIGHT: u32 = 24;
pub const SCALAR_WEIGHT: u32 = 8;
pub const CALL_WEIGHT: u32 = 4;
pub const BORROW_WEIGHT: u32 = 1;

// Sequences.
pub const EXTEND_SEQUENCE: OneIn = OneIn(8);
pub const BASE_STATE_SHARE: f32 = 0.05;
/// This much is added to the share if all of the [`RECENT_FINDS`] took several steps.
pub const STATE_SHARE_BONUS: f32 = 0.6;
pub const RECENT_STATE: OneIn = OneIn(3);
pub const NEW_MESSAGE: OneIn = OneIn(4);
pub const ANOTHER_RUN: OneIn = OneIn(2);
pub const MUTATE_NEW_STEP: OneIn = OneIn(5);
/// The most steps in a known run, and in the body of a loop.
pub const MAX_RUN: usize = 3;
/// A loop costs as much as many other cases, so loops are rare until one has found something.
pub const FIRST_LOOP: OneIn = OneIn(32);
pub const ANOTHER_LOOP: OneIn = OneIn(4);
/// A case with a loop that runs more operations is kept only if it makes a new hit.
pub const LONG_CASE: usize = 256;

/// The rounds of a new loop. One that is twice as long is half as likely, so that each range of
/// lengths takes the same time. It is at least half as long as `longest`, since timers are alike.
pub fn rounds(rng: &mut Rng, longest: u32) -> u32 {
    const MIN: u32 = 16;
    const MAX: u32 = 5000;
    ((MIN.max(longest / 2) as f32 / rng.f32()) as u32).min(MAX)
}

// Numbers.
pub const ANY_INTEGER_IN_SMALL_CASE: OneIn = OneIn(4);
pub const NEGATIVE_INTEGER: OneIn = OneIn(4);
pub const NEGATIVE_FLOAT: OneIn = OneIn(3);
pub const SMALL_CASE_INTEGER: RangeInclusive<i128> = 0..=2;
pub const TINY_INTEGER: RangeInclusive<i128> = 0..=4;
pub const SMALL_INTEGER: RangeInclusive<i128> = 0..=40;
pub const SMALL_STEP: RangeInclusive<i128> = -2..=2;
pub const LARGE_STEP: RangeInclusive<i128> = -32..=32;
pub const BELOW_POWER_OF_TEN: RangeInclusive<i128> = 0..=1;
pub const PRODUCT_OFFSET: RangeInclusive<i128> = -1..=1;
pub const QUARTERS: RangeTo<u8> = ..16;
pub const STEP_IN_QUARTERS: RangeInclusive<i8> = -8..=8;
pub const BINARY_SCALE: RangeInclusive<i32> = -8..=8;
pub const DECIMAL_SCALE: RangeInclusive<i32> = -3..=3;
pub const DECIMAL_EXPONENT: RangeInclusive<i32> = -25..=25;

/// Added to an integer literal: 0 three times in seven, and otherwise 1 or -1.
pub fn literal_offset(rng: &mut Rng) -> i128 {
    rng.i128(-3..=3) / 2
}

/// Added to a character's code, with the odds of [`literal_offset`].
pub fn character_offset(rng: &mut Rng) -> i32 {
    rng.i32(-3..=3) / 2
}

/// Added to the operand that a repair aims at: 0 five times in seven, and otherwise 1 or -1.
pub fn repair_offset(rng: &mut Rng) -> i128 {
    rng.i128(-3..=3) / 3
}

// Text and bytes.
pub const WORDS_IN_NEW_TEXT: RangeTo<usize> = ..6;
pub const HEXADECIMAL_WORD: OneIn = OneIn(3);
pub const GENERATE_BLOCKS: OneIn = OneIn(6);
pub const REPLACE_WITH_BLOCKS: OneIn = OneIn(12);
pub const ZEROS_IN_BLOCK: RangeInclusive<usize> = 1..=4;
pub const BLOCKS: RangeInclusive<usize> = 1..=16;
pub const SHORT_SPAN: RangeInclusive<usize> = 1..=4;
pub const LONG_SPAN: OneIn = OneIn(4);
pub const MANY_REPEATS: OneIn = OneIn(4);
pub const MAX_REPEATED_BYTES: usize = 300;
