//! The state of a symbolic execution, and its results.

use super::activation::{Activation, Append, CallFrame, Snapshot, TraitCall};
use super::facts::{FactId, FactTree};
use super::value::{Objects, SymValue};
use super::variable::{Change, SymVariable};
use crate::bits::{Term, Terms};
use crate::program::ParsedProgram;
use mcdc_source::Extent;
use mcdc_source::items::{DefId, ScopeId};
use rustc_hash::FxHashMap;

/// A constant that a variable is compared with.
pub struct ComparedConstant {
    pub variable: Term,
    pub bits: u128,
    pub name: String,
}

/// The value of each `cfg!` of a file, in the build that was measured.
pub type CfgValues = FxHashMap<Extent, bool>;

/// How the model treats what code can do, but hardly ever does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assumptions {
    /// Assumes that it does not happen. More inputs then get values, which suits advice.
    Optimistic,
    /// Allows that a pointer outlives its borrow, that another crate's macro hides a variable or a
    /// standard macro, and that its trait hides a method. Proofs need this.
    Conservative,
}

/// The facts and the objects that one function's conditions refer to.
#[derive(Default)]
pub struct FunctionModel {
    pub facts: FactTree,
    pub objects: Objects,
    pub compared_constants: Vec<ComparedConstant>,
    /// All executions share these, so that one test can serve conditions from several.
    pub(super) parameters: Vec<SymValue>,
    pub trait_calls: Vec<TraitCall>,
    pub appends: Vec<Append>,
    /// Structs as other code could see them, each with the term that holds if that point is reached.
    pub snapshots: Vec<(Term, Snapshot)>,
    /// The functions whose calls are not followed, where the outermost function makes them.
    pub skipped_callees: Vec<DefId>,
    /// The bits that a `usize` has on the target.
    pub(super) usize_mask: Option<Term>,
}

/// Executes one function on symbolic values. Each file of this module adds the methods for one kind
/// of syntax.
pub(super) struct Interpreter<'a> {
    pub(super) program: &'a ParsedProgram,
    pub(super) terms: &'a mut Terms,
    pub(super) model: &'a mut FunctionModel,
    pub(super) recorded: Activation,
    pub(super) assumptions: Assumptions,
    pub(super) function: Option<DefId>,
    pub(super) cfg_values: Option<&'a CfgValues>,
    pub(super) scope: ScopeId,
    pub(super) variables: Vec<SymVariable>,
    /// Every place that may have changed, in order.
    pub(super) changed: Vec<Change>,
    pub(super) path: Option<FactId>,
    /// Whether control cannot reach this point of the current branch.
    pub(super) diverged: bool,
    /// How many exits from a loop have been met.
    pub(super) breaks: usize,
    /// How many exits from the function have been met.
    pub(super) returns: usize,
    /// How many values have been met that may have a destructor.
    pub(super) droppables: usize,
    /// How often it has met code or a value that it cannot follow.
    pub(super) unfollowed: usize,
    /// Whether another crate's trait may be in each scope that has been asked about.
    pub(super) foreign_traits: FxHashMap<ScopeId, bool>,
    /// How many fields of unknown types have been read.
    pub(super) unknown_fields_read: usize,
    /// Whether the checks of the current pattern have held up to here.
    pub(super) matched_so_far: Term,
    /// Whether this pass records no conditions, as when it only learns what a loop changes.
    pub(super) is_dry_run: bool,
    /// Whether this pass, or the one that called this function, only learns what a loop changes.
    pub(super) only_learns_changes: bool,
    /// The constants met so far. One that is still being worked out has no value.
    pub(super) constants: FxHashMap<DefId, Option<SymValue>>,
    /// The names of the constants and the computed variables read so far, for explanations.
    pub(super) fixed: Vec<String>,
    /// Set only in an execution that follows calls, which is always conservative.
    pub(super) frame: Option<CallFrame>,
    /// How many more expressions may be evaluated before no more calls are followed.
    pub(super) fuel: usize,
}
