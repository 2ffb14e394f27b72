//! What a search for the fewest vectors finds.

use crate::Vector;

#[derive(Clone, Debug)]
pub struct Suite {
    pub vectors: Vec<Vector>,
    /// Whether it is proved that no fewer vectors will do.
    pub minimal: bool,
}
