//! The techniques that the search combines.

/// A technique can be switched off, to measure what it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Technique {
    Feedback,
    Literals,
    TestValues,
    Comparisons,
    PathTree,
    DirectCalls,
    Solver,
    Slope,
    Backoff,
    /// Leaving alone what is proved infeasible. A search without it puts those proofs to the test.
    Proofs,
}
