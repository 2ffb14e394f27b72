//! Takes the rows of a `match` through the steps of the analysis.

use super::checks::Checks;
use super::constructor::Trust;
use super::plan::{self, Simulation};
use super::row::{Row, Scope};
use super::tree::Forest;

/// The checks of each row of one `match`, which must be exhaustive.
pub fn analyse(rows: &[Row], scope: &Scope) -> Vec<Checks> {
    let mut forest = Forest::read(rows, scope, Trust::Conventions);
    let mut simulation = Simulation::run(&forest, rows);
    // rustc warns of unreachable patterns, so one is more likely a wrong guess of ours.
    if simulation.found_unreachable {
        forest = Forest::read(rows, scope, Trust::Declarations);
        simulation = Simulation::run(&forest, rows);
    }
    forest.trees.iter().zip(&simulation.plans).map(|(tree, plan)| plan.checks(tree)).collect()
}

/// Whether `pattern` is sure to match every value.
pub fn is_irrefutable(pattern: &syn::Pat, scope: &Scope) -> bool {
    let row = Row { pattern, guarded: false, conditional: false };
    plan::always_matches(&Forest::read(&[row], scope, Trust::Declarations))
}
