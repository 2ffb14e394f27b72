//! The parts of the search.

/// A part of the search that can be switched off, to measure what it is worth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Technique {
    Feedback,
    Literals,
    TestValues,
    Comparisons,
    PathTree,
    CloseUps,
    Solver,
}
