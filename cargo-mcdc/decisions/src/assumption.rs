//! What the walk assumes of the user's code, and how rustc refutes it.
//!
//! Syntax does not show whether an operand is a `bool`, or a name is a constant. So the walk takes
//! the likely answer, and inserts code that compiles only if that answer is right. An error there
//! refutes the assumption, and the next walk takes another answer. A crate that compiles has so had
//! every assumption confirmed, by the compilation that was needed anyway.

use mcdc_source::Parsed;
use std::rc::Rc;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Assumed {
    /// Both operands of an `&`, `|` or `^` are Boolean.
    Boolean,
    LeftIsNotBoolean,
    RightIsNotBoolean,
    /// A name in a pattern binds a value, and is no constant.
    Binding,
    /// The paths that a `match` takes for structs are no variants.
    Structs,
    /// The same, and also that the patterns which seem to cover a whole type do cover it.
    Domains,
    /// The compiler evaluates some code that a macro was given.
    CompileTime,
    /// The error type of a `?` has no values.
    Infallible,
    /// A `?` stands on a write to a `fmt::Formatter`, or to another `fmt::Write`.
    Formatting,
    /// The types allow a mutant's replacement.
    Viable,
    /// A call can be left out, since it returns. A `const fn` can return at once, since it has
    /// nothing to drop.
    Skippable,
}

impl Assumed {
    /// Whether an error with this code is one that its inserted code gives if it is wrong.
    pub fn is_refuted_by(self, code: &str) -> bool {
        let codes: &[&str] = match self {
            Self::Boolean | Self::Formatting => &["E0277", "E0308"],
            Self::LeftIsNotBoolean | Self::RightIsNotBoolean => &["E0283"],
            Self::Binding => &["E0530"],
            Self::Structs | Self::Domains | Self::Infallible => &["E0004"],
            Self::CompileTime => &["E0716"],
            Self::Viable => &[],
            Self::Skippable => &["E0015", "E0061", "E0493"],
        };
        codes.contains(&code)
    }

    /// Whether an error with this code refutes it just by standing in its inserted code. That is safe
    /// where the other answer is the cautious one, or is confirmed in its turn.
    pub fn is_refuted_within_by(self, code: &str) -> bool {
        match self {
            Self::Structs | Self::Domains | Self::Formatting | Self::Infallible => true,
            // A lint may be about the switch, and not about the replacement.
            Self::Viable => code.starts_with('E'),
            _ => false,
        }
    }
}

pub(crate) struct Assumption {
    pub id: u64,
    pub assumed: Assumed,
    /// The owner of the edits that confirm it. That is its own id, unless it shares a probe's text.
    pub owner: u64,
    /// For an item that `#[mcdc]` handed over, whose edits are in no file: the user's own file, and
    /// where in it they start.
    pub marked: Option<(Rc<Parsed>, usize)>,
}
