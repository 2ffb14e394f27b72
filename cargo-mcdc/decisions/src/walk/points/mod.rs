//! The mutants of `--mutants=all`. Each replaces the code of a *mutation point*. A file for each kind
//! lists the replacements, and places the `switch` that chooses among them.

pub mod bodies;
mod futures;
pub mod operators;
pub mod statements;
pub mod switch;
pub mod unnoticed;
