//! Records a Boolean expression as a decision, and makes it report its own vector.

use super::operand_probes::MaskReport;
use super::tree::{BoolExpr, ConditionLeaf};
use super::{mutants, operand_probes, tree};
use crate::entry::Decoding;
use crate::spans;
use crate::walk::queries::effects;
use crate::walk::record::entries::Candidate;
use crate::walk::record::probe::Probe;
use crate::walk::record::{declarations, entries};
use crate::walk::state::Walker;
use mcdc_run::site::{Cause, Kind};
use std::ops::Range;
use syn::Expr;

/// Walks an `&&` or its like that stands outside any `if`, `while` or guard.
pub fn walk_value(walker: &mut Walker, expr: &Expr) {
    let tree = tree::parse(walker, expr, 0);
    let candidate = candidate(walker, Kind::Expression, spans::range(expr), &tree);
    if !list_if_promoted(walker, expr, &candidate, &tree) {
        measure_and_report(walker, &candidate, &tree);
    }
}

/// rustc evaluates a borrowed constant such as `&(A & B)` itself. If `expr` is one, this lists it,
/// walks it, and returns true.
pub fn list_if_promoted(
    walker: &mut Walker,
    expr: &Expr,
    candidate: &Candidate,
    tree: &BoolExpr,
) -> bool {
    let is_lazy =
        |node: &&BoolExpr| matches!(node, BoolExpr::Join(operator, ..) if operator.is_lazy());
    let is_promoted = walker.context.body.borrowed
        && effects::is_constant(walker, expr)
        && !tree.nodes().iter().any(is_lazy)
        && walker.is_counting();
    if is_promoted {
        let reason = "it is a borrowed constant, which the compiler evaluates";
        entries::list_unmeasured(walker, candidate, Cause::CompileTime, reason.into());
        walker.at_compile_time(|walker| operand_probes::walk_operands(walker, tree));
    }
    is_promoted
}

pub fn measure_and_report(walker: &mut Walker, candidate: &Candidate, tree: &BoolExpr) {
    let Some(probe) = measure(walker, candidate, tree) else {
        return operand_probes::walk_operands(walker, tree);
    };
    report_value(walker, candidate, tree, &probe);
}

/// Makes the expression report its own vector, whatever is done with its value.
fn report_value(walker: &mut Walker, candidate: &Candidate, tree: &BoolExpr, probe: &Probe) {
    declarations::with_room(walker, candidate.range.clone(), |walker| {
        operand_probes::instrument(walker, tree, probe, MaskReport::ByExpression);
        declarations::declare(walker, probe);
    });
}

pub fn candidate(
    walker: &mut Walker,
    kind: Kind,
    range: Range<usize>,
    tree: &BoolExpr,
) -> Candidate {
    let mut candidate = entries::candidate(walker, kind, range, tree.width());
    candidate.crosses_repetition |= crosses_repetition(walker, tree);
    candidate
}

/// Whether expansions of a macro may differ in this tree. A repetition inside an operand's own
/// parentheses could hide further operators, so that counts too.
pub fn crosses_repetition(walker: &Walker, tree: &BoolExpr) -> bool {
    let crosses = |node: &&BoolExpr| match node {
        BoolExpr::Leaf(leaf)
            if walker.context.crosses_repetition(&spans::range(leaf.condition)) =>
        {
            true
        }
        BoolExpr::Leaf(ConditionLeaf {
            checks: Some(_), condition: Expr::Let(binding), ..
        }) if walker.context.has_repetition_in(&binding.pat) => true,
        _ => walker.context.crosses_repetition(&node.range()),
    };
    walker.context.in_macro.rule.is_some() && tree.nodes().iter().any(crosses)
}

/// Records the decision and its mutants. `None` if it gets no probes.
pub fn measure(walker: &mut Walker, candidate: &Candidate, tree: &BoolExpr) -> Option<Probe> {
    entries::accept(walker, candidate).then(|| {
        let decoding = Decoding { inverted: tree.inverted(), ..Decoding::default() };
        let conditions = tree::conditions(walker, tree, candidate.width);
        let probe = entries::measure(walker, candidate, tree.formula(), conditions, decoding);
        mutants::add_to_decision(walker, tree);
        mutants::add_to_negations(walker, tree);
        probe
    })
}

/// Reports a lone condition through a call, which keeps its temporaries for as long as they lived.
pub fn report_single(walker: &mut Walker, tree: &BoolExpr, probe: &Probe) {
    let call = [format!("{}::valued(", probe.runtime), format!(",{})", probe.argument())];
    walker.wrap(tree.range(), call, probe.id, |walker| operand_probes::walk_operands(walker, tree));
}

/// Measures a condition that a macro tests. Returns the decision's id if it has got probes, and
/// else leaves its operands to `unprobed`.
pub fn measure_macro_condition(
    walker: &mut Walker,
    kind: Kind,
    test: &Expr,
    unprobed: impl FnOnce(&mut Walker, &BoolExpr),
) -> Option<u64> {
    let tree = tree::parse(walker, test, 0);
    let candidate = candidate(walker, kind, spans::range(test), &tree);
    let Some(probe) = measure(walker, &candidate, &tree) else {
        unprobed(walker, &tree);
        return None;
    };
    if candidate.width == 1 && walker.context.body.in_const_fn {
        report_single(walker, &tree, &probe);
    } else if candidate.width == 1 {
        // These macros also take a `&bool`, which `&&` does not.
        mutants::allow_borrowed(walker, &tree);
        let call = [format!("{}::tested(", probe.runtime), format!(",{})", probe.argument())];
        walker.wrap(tree.range(), call, probe.id, |walker| {
            operand_probes::walk_operands(walker, &tree)
        });
    } else {
        report_value(walker, &candidate, &tree, &probe);
    }
    Some(probe.id)
}
