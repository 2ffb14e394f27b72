//! Why a test that the search found is discarded.

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DiscardReason {
    Unrepeatable,
    /// The test reads something that varies, such as "the clock".
    Reads(&'static str),
    /// The test reads the environment, which may hold secrets.
    ReadsVariable(String),
    /// The test's code would contain the value of this variable.
    Discloses(String),
    /// The test uses private items in a way that the product is proved never to do.
    BreaksProof,
    NothingToAssert,
    /// The test went wrong in this way when it was compiled and run.
    NotConfirmed(String),
}
