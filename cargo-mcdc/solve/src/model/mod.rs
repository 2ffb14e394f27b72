//! Symbolic execution: runs a function on unknown inputs, to get each condition as a term.
//!
//! The model over-approximates: whatever the code can do, the terms allow. Anything that it cannot
//! follow gives a fresh unknown, and each place that may have changed gets an unknown value. That
//! holds under [`Assumptions::Conservative`], so only those are used for proofs.

mod activation;
mod calls;
mod compare;
mod entry;
mod escapes;
mod expression;
mod facts;
mod flow;
mod formatting;
mod inlining;
mod integers;
mod lengths;
mod macros;
mod methods;
mod objects;
mod path;
mod patterns;
mod places;
mod slices;
mod snapshots;
mod source;
mod state;
mod structs;
mod value;
mod variable;

pub use facts::PathFact;
pub use source::{span, text, text_of};
pub use value::{ObjectId, ObjectOrigin, ObjectPart, Root, SymValue, ValueLabel, ValueShape};

pub use activation::{Activation, Append, CallTarget, Snapshot, SymbolicCondition, TraitCall};
pub use state::{Assumptions, CfgValues, ComparedConstant, FunctionModel};
pub use structs::FieldVariable;

use state::Interpreter;
