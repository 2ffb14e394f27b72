//! Decides whether a search is long enough to win back the time of optimising its harness.

use std::time::Duration;

/// A crate with no more functions than this is optimised in a few seconds.
const FEW_FUNCTIONS: usize = 300;
/// Optimising takes about 10 ms for each function. It saves only about a fifth of a search, since
/// most of a call's time is spent in recording it and in making the next.
const BUDGET_FOR_A_FUNCTION: Duration = Duration::from_millis(50);

/// `functions` counts all that the crate has, since a single call may reach any of them.
pub fn is_worth_optimising(functions: usize, budget: Duration) -> bool {
    functions <= FEW_FUNCTIONS || budget >= BUDGET_FOR_A_FUNCTION.mul_f64(functions as f64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_short_search_of_a_large_crate_goes_unoptimised() {
        let of =
            |(functions, seconds)| is_worth_optimising(functions, Duration::from_secs(seconds));
        assert_eq!([(300, 1), (1000, 30), (1000, 60)].map(of), [true, false, true]);
    }
}
