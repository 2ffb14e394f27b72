//! What a query comes to.

use super::valuation::Assignment;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer {
    Found(Assignment),
    Impossible,
    /// The effort ran out, or the answer rests on float arithmetic.
    Unknown,
}

impl Answer {
    pub fn found(self) -> Option<Assignment> {
        if let Self::Found(assignment) = self { Some(assignment) } else { None }
    }
}
