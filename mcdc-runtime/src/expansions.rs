//! Tells apart the expansions of one probe in a `macro_rules!` macro.
//!
//! An expansion is identified by a text: the position of the outermost call, and then the tokens that
//! the instrumenter has put after the probe's number. `cargo-mcdc/decisions/src/expansions` has those.

/// The text of the expansion in which this stands.
#[macro_export]
macro_rules! expansion_text {
    ($($path:tt)*) => {
        $crate::concat!(
            $crate::line!(), ":", $crate::column!(), ":", $crate::file!(), "\n",
            $crate::stringify!($($path)*)
        )
    };
}

/// `Some` if the outermost macro call is in measured code. The wrapper sets a variable for each
/// such call, so expansions in tests and doctests give `None`.
#[macro_export]
macro_rules! product_call {
    () => {
        $crate::option_env!($crate::concat!(
            "__MCDC_CALL_",
            $crate::line!(),
            "_",
            $crate::column!()
        ))
    };
}

/// A compile marker: has rustc list this expansion in its dependency file, even if it never runs.
#[macro_export]
macro_rules! expansion_marker {
    ($variable:literal [$($path:tt)*] $($notes:tt)*) => {
        let _ = $crate::option_env!($crate::concat!(
            $variable, $crate::expansion_text!($($path)*), "\u{1}", $crate::stringify!($($notes)*)
        ));
    };
}

/// A probe in this expansion, as an [`ExpandedProbe`].
#[macro_export]
macro_rules! expanded {
    ($number:literal $($path:tt)*) => {
        &($number, $crate::product_call!(), $crate::expansion_text!($($path)*))
    };
}

/// The number of a probe or of a mutant, in this expansion.
#[macro_export]
macro_rules! numbered {
    ($($all:tt)*) => {
        $crate::in_expansion($crate::expanded!($($all)*))
    };
}

/// The same for a device, which keeps no text. `$find` is its crate's table of slots.
#[macro_export]
macro_rules! slot {
    ($find:path, $shared:literal $($path:tt)*) => {{
        const __MCDC_SLOT: u32 =
            $find($crate::expansion_key($crate::expansion_text!($($path)*)), $shared);
        __MCDC_SLOT
    }};
}

/// The number in the macro's definition, the [`product_call`] and the [`expansion_text`]. The most
/// common probes go by its address, so that a repeated vector does not wait for the hash of the text.
pub type ExpandedProbe = &'static (u64, Option<&'static str>, &'static str);

/// In tests, which make no call from the product, all expansions share one number.
pub(crate) fn number_of(&(number, call, text): ExpandedProbe) -> u64 {
    number ^ call.map_or(0, |_| expansion_key(text))
}

/// A hash that leaves the lowest bits of a number alone, since they tell a condition's mutants apart.
/// It runs in the tests' loops, and so takes sixteen bytes at a time.
pub const fn expansion_key(text: &str) -> u64 {
    const fn mixed(hash: u64, block: u128) -> u64 {
        // No text has the bytes of the first constant, so that factor is never zero.
        let low = block as u64 ^ 0xd6e8_feb8_6659_fd93;
        let high = (block >> 64) as u64 ^ hash ^ 0x9e37_79b9_7f4a_7c15;
        let product = low as u128 * high as u128;
        product as u64 ^ (product >> 64) as u64
    }
    let (bytes, length) = (text.as_bytes(), text.len());
    // Unmixed, a change of length could undo a change of one letter.
    let (mut hash, mut at) = (mixed(0, length as u128), 0);
    while at < length {
        hash = if length < 16 {
            at += 1;
            mixed(hash, bytes[at - 1] as u128)
        } else {
            // The last block overlaps the one before it.
            at = if at + 16 < length { at + 16 } else { length };
            // SAFETY: these are the sixteen bytes before `at`, which is within the text.
            let block = unsafe { bytes.as_ptr().add(at - 16).cast::<u128>().read_unaligned() };
            mixed(hash, u128::from_le(block))
        };
    }
    mixed(hash, 0) & !0xf
}

#[cfg(test)]
mod tests {
    extern crate std;
    use std::{collections::BTreeSet, string::String};

    #[test]
    fn texts_that_differ_in_one_letter_or_in_length_have_different_keys() {
        let mut keys = BTreeSet::new();
        for (length, changed) in (0..100).flat_map(|n| (0..=n).map(move |at| (n, at))) {
            let text =
                String::from_iter((0..length).map(|at| if at == changed { 'b' } else { 'a' }));
            assert!(keys.insert(super::expansion_key(&text)), "{text}");
        }
    }
}
