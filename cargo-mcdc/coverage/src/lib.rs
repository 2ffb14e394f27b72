//! Turns what a run observed into a [`Coverage`], which the reports show and the [`Gate`] judges.

mod aliases;
mod analysis;
mod baseline;
mod changes;
mod comments;
mod counting;
mod file;
mod gate;
mod goal;
mod ids;
mod level;
mod line;
mod location;
mod macros;
mod minimize;
mod model;
mod modules;
mod mutant;
mod narrow;
mod placed_mutant;
mod policy;
mod ratio;
mod reach;
mod requirements;
mod rules;
#[cfg(test)]
mod sample;
mod search_record;
#[cfg(test)]
mod tests;
mod totals;
mod traceability;
mod unbuilt;
mod verdict;

pub use aliases::Aliases;
pub use analysis::{Exemptions, GENERATED_MODULE};
pub use baseline::Baseline;
pub use changes::{Changes, History};
pub use comments::{GapPlace, Insertion, NewComments};
pub use file::FileCoverage;
pub use gate::Gate;
pub use level::Level;
pub use line::LineCoverage;
pub use location::Location;
pub use model::*;
pub use mutant::{Mutant, MutantStatus, MutationPoint};
pub use narrow::MutantScope;
pub use placed_mutant::PlacedMutant;
pub use policy::{ExcludedFiles, PathThresholds, ThresholdPolicy, Thresholds};
pub use ratio::{Ratio, Threshold};
pub use requirements::{RequirementList, TagSyntax};
pub use rules::{JustifyRules, Proof, Proofs};
pub use search_record::PROBABLY_UNREACHABLE;
pub use totals::Totals;
pub use traceability::{OpenCondition, Requirement, Traceability, Traced};
pub use verdict::{GapStanding, GateFailure, Narrowing, ThresholdCheck, Verdict};
