//! An error for a trait that leaves the type of its errors open.

/// What a `StandIn` fails with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct StandInError;

impl std::error::Error for StandInError {}

impl std::fmt::Display for StandInError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("scripted failure")
    }
}
