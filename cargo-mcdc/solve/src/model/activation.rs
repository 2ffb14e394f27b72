//! What an execution records of each function that it enters, and keeps while it is there.

use super::facts::FactId;
use super::value::SymValue;
use crate::bits::Term;
use crate::program::SymType;
use mcdc_source::Extent;
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;

/// One condition, as terms over the function's inputs.
#[derive(Clone, Debug)]
pub struct SymbolicCondition {
    pub value: Term,
    /// Whether evaluating it completes, and does not panic.
    pub defined: Term,
    /// The path condition just before it.
    pub path: Option<FactId>,
    /// Whether the model follows all the code that evaluating it runs.
    pub is_followed: bool,
    /// The constants and the computed variables that it reads.
    pub fixed: Vec<String>,
}

/// What one execution of a function's body met. Calls and writes are recorded only where calls are
/// followed.
#[derive(Default)]
pub struct Activation {
    /// The conditions, by their extents.
    pub conditions: FxHashMap<Extent, SymbolicCondition>,
    /// Each pattern and each alternative in one, read as a single condition.
    pub alternatives: FxHashMap<Extent, SymbolicCondition>,
    /// Each call, with the extent of the name in it. One of an unknown function is left out.
    pub calls: Vec<(Extent, CallTarget)>,
    pub writes: Vec<FieldWrite>,
}

pub enum CallTarget {
    Followed {
        function: DefId,
        activation: Activation,
    },
    NotFollowed(DefId),
    /// Some method or associated function of this type.
    MemberOf(SymType),
}

/// An assignment to a field, or its value in a struct expression.
pub struct FieldWrite {
    /// The extent of the field's name.
    pub name: Extent,
    pub owner: SymType,
    pub value: SymValue,
    pub capacity: Option<Term>,
    pub path: Option<FactId>,
    /// The struct as other code can next see it. `None` if the model cannot tell.
    pub after: Option<Snapshot>,
}

/// The values that a struct's fields have at one moment, numbered as their `FieldDomain` says.
#[derive(Clone)]
pub struct Snapshot {
    pub owner: DefId,
    pub fields: BTreeMap<String, Term>,
}

/// Text that is given to the `write_str` of a struct with a capacity, in any number of pieces.
pub struct Append {
    pub function: DefId,
    /// Whether this point is reached, and the writing returns.
    pub returns: Term,
    /// The most bytes that the text has.
    pub bytes: Term,
    pub capacity: Term,
    pub succeeds: Term,
    /// Each `usize` field, before and after.
    pub fields: BTreeMap<String, [Term; 2]>,
}

/// A call of a private trait's method, which returns an `Option` or a `Result`.
pub struct TraitCall {
    pub succeeds: Term,
    pub implementations: Vec<DefId>,
}

/// The state of a function that is being executed.
pub(super) struct CallFrame {
    /// The functions that have been entered and not left, with this one last.
    pub stack: Vec<DefId>,
    pub result: SymType,
    /// The path on entry.
    pub start: Option<FactId>,
    /// How many of the first variables are parameters.
    pub parameters: usize,
    pub exits: Vec<FunctionExit>,
    /// How many closures and futures enclose the code that is being walked.
    pub closures: usize,
    /// The structs of which a snapshot has been taken between two statements.
    pub observed: Vec<SymValue>,
}

/// One way to leave a function without panicking.
pub(super) struct FunctionExit {
    /// What has held since the function was entered.
    pub path: Term,
    pub result: SymValue,
    pub parameters: Vec<SymValue>,
}
