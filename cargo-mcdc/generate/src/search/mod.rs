//! A coverage-guided fuzzer that searches for calls which do what no test has done yet.
//!
//! `rounds` is the main loop, and `job` is one worker's share of a round. A worker picks cases from
//! the `corpus`, changes them at random (`mutate`) or towards a goal (`directed`), and runs them.

mod ablation;
mod backoff;
mod built_inputs;
mod case_text;
mod corpus;
mod dictionary;
mod direct_calls;
mod directed;
mod faults;
mod grammar;
mod job;
mod leaves;
mod mutant_check;
mod mutate;
mod path_tree;
mod problem;
mod repair;
mod rounds;
mod routes;
mod seeds;
mod sequence;
mod shrink;
mod shrink_joins;
mod shrink_known;
mod shrink_loops;
mod shrink_script;
mod slope;
mod solver_seed;
mod states;
mod technique;
mod test_seeds;
mod trim;
mod tuning;
mod variations;

pub use ablation::weigh;
pub use built_inputs::BuiltInputs;
pub use corpus::Corpus;
pub use dictionary::Dictionaries;
pub use faults::{Fault, FaultKind, Faults, is_documented};
pub use grammar::{Grammar, GrammarFilter};
pub use mutant_check::{MutantChecker, are_same};
pub use problem::SearchProblem;
pub use rounds::{SearchOptions, search};
pub use routes::GoalRoutes;
pub use sequence::{MIN_ROUNDS, Sequence, repeated};
pub use shrink::shrink;
pub use shrink_known::{with_known_parts, with_other_starts};
pub use technique::Technique;
pub use variations::{continuations, variations};
