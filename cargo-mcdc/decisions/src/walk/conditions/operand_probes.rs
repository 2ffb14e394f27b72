//! Inserts the probes round the operands of a Boolean expression.
//!
//! The user's operators stay, because the compiler follows them to decide what is initialised and
//! when temporaries drop. An operand `C` becomes `((C) && { ON_TRUE; true } || { ON_FALSE; false })`,
//! which keeps its dead branches dead. Where one path alone leads to an operand its mask is known
//! here, so plain chains of `&&` or `||` need no variable.

use super::let_checks::LetPosition;
use super::tree::BoolExpr;
use super::{let_checks, mutants};
use crate::walk::record::probe::{Probe, bit};
use crate::walk::state::Walker;
use mcdc_logic::Operator;
use std::collections::HashMap;

/// Who starts the mask, and reports it when the expression is done.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum MaskReport {
    /// The expression starts it and reports it.
    ByExpression,
    /// The caller has stored its start, and will report it.
    ByCaller,
}

/// An operand of the outer `&&` and `||`: a condition, or a tree under an eager operator.
struct LazyOperand<'a> {
    node: &'a BoolExpr<'a>,
    /// The condition that is evaluated next, if this is false and if it is true. `None` ends the
    /// decision.
    next: [Option<usize>; 2],
}

fn find_lazy_operands<'a>(
    node: &'a BoolExpr<'a>,
    next: [Option<usize>; 2],
    steps: &mut Vec<LazyOperand<'a>>,
) {
    match node {
        BoolExpr::Not(inner, _) => find_lazy_operands(inner, [next[1], next[0]], steps),
        BoolExpr::Join(operator, operands, _) if operator.is_lazy() => {
            let mut after_left = next;
            after_left[usize::from(*operator == Operator::And)] = Some(operands[1].first_index());
            find_lazy_operands(&operands[0], after_left, steps);
            find_lazy_operands(&operands[1], next, steps);
        }
        _ => steps.push(LazyOperand { node, next }),
    }
}

/// Inserts the probes of a decision, and walks its operands.
pub fn instrument(walker: &mut Walker, tree: &BoolExpr, probe: &Probe, reporter: MaskReport) {
    let mut steps = Vec::new();
    find_lazy_operands(tree, [None, None], &mut steps);
    let mut ways_in: HashMap<usize, usize> = HashMap::new();
    steps
        .iter()
        .flat_map(|step| step.next)
        .flatten()
        .for_each(|to| *ways_in.entry(to).or_default() += 1);
    let mut known: HashMap<usize, Vec<u64>> = HashMap::new();
    if reporter == MaskReport::ByExpression {
        known.insert(tree.first_index(), probe.empty_mask());
    }

    for LazyOperand { node, next } in &steps {
        if let BoolExpr::Leaf(leaf) = node
            && leaf.checks.is_some()
        {
            let_checks::instrument_operand(walker, leaf, probe, "", LetPosition::Operand);
            continue;
        }
        let index = node.first_index();
        let before = known.remove(&index);
        let is_leaf = matches!(node, BoolExpr::Leaf(_));
        let mut action = |value: bool| {
            let (to, sets) = (next[usize::from(value)], is_leaf && value);
            let Some(mut mask) = before.clone().filter(|_| is_leaf) else {
                let reports = to.is_none() && reporter == MaskReport::ByExpression;
                let set = if sets { probe.set(index) } else { String::new() };
                return if reports { set + &probe.report_stored() } else { set };
            };
            mask[index / 64] |= if sets { bit(index) } else { 0 };
            match to {
                None => probe.report(&mask),
                Some(to) if ways_in[&to] > 1 => probe.store(&mask),
                Some(to) => {
                    known.insert(to, mask);
                    String::new()
                }
            }
        };
        let actions = [action(false), action(true)];
        if is_leaf {
            with_actions(walker, node, &actions, probe, |walker| walk_operands(walker, node));
        } else if steps.len() == 1 && reporter == MaskReport::ByExpression {
            // With no `&&` or `||` round it, its temporaries live on, so none may be added.
            let close = format!(",{},&[{}])", probe.argument(), probe.stored_words());
            surround(
                walker,
                node,
                format!("{}::decided(", probe.runtime),
                close,
                probe,
                |walker| {
                    instrument_eager(walker, node, before, probe);
                },
            );
        } else {
            with_actions(walker, node, &actions, probe, |walker| {
                instrument_eager(walker, node, before, probe)
            });
        }
    }
}

/// Walks the operands of a decision, and inserts no probes for the decision itself.
pub fn walk_operands(walker: &mut Walker, node: &BoolExpr) {
    node.leaves().into_iter().for_each(|leaf| mutants::walk_operand(walker, leaf));
}

/// Instruments a tree of `&`, `|` and `^`. `known` is the mask so far, if it is a constant.
fn instrument_eager(walker: &mut Walker, node: &BoolExpr, known: Option<Vec<u64>>, probe: &Probe) {
    let Some(mask) = known else { return set_bits(walker, node, false, probe) };
    let open = format!("{}::after({{{}}},", probe.runtime, probe.store(&mask));
    surround(walker, node, open, ")".into(), probe, |walker| set_bits(walker, node, false, probe));
}

/// Sets the bit of each condition that holds, and keeps its temporaries as they were.
pub fn set_bits(walker: &mut Walker, node: &BoolExpr, is_lazy: bool, probe: &Probe) {
    let walk = |walker: &mut Walker| walk_operands(walker, node);
    match node {
        BoolExpr::Not(inner, _) => set_bits(walker, inner, is_lazy, probe),
        BoolExpr::Join(operator, operands, _) => {
            operands
                .iter()
                .for_each(|operand| set_bits(walker, operand, operator.is_lazy(), probe));
        }
        // A `const fn` has no temporaries to drop, and before Rust 1.83 no `&mut`.
        BoolExpr::Leaf(leaf) if is_lazy || walker.context.body.in_const_fn => {
            with_actions(walker, node, &[String::new(), probe.set(leaf.index)], probe, walk)
        }
        BoolExpr::Leaf(leaf) => {
            let close =
                format!(",&mut {},{})", probe.variable(leaf.index / 64), probe.bit(leaf.index));
            surround(walker, node, format!("{}::operand(", probe.runtime), close, probe, walk);
        }
    }
}

/// Wraps an operand so that it runs one of two statements: the first if it is false.
fn with_actions(
    walker: &mut Walker,
    node: &BoolExpr,
    actions: &[String; 2],
    probe: &Probe,
    walk: impl FnOnce(&mut Walker),
) {
    let link = |operator: &str, value: bool| match &actions[usize::from(value)] {
        action if action.is_empty() => String::new(),
        action => format!("{operator}{{{action}{value}}}"),
    };
    let links = link("&&", true) + &link("||", false);
    match node {
        // A `let` cannot stand in parentheses, but it stands only in a chain of `&&`.
        BoolExpr::Leaf(leaf) if leaf.is_let() => {
            surround(walker, node, String::new(), format!(" {links}"), probe, walk)
        }
        _ => surround(walker, node, "((".into(), format!("){links})"), probe, walk),
    }
}

fn surround(
    walker: &mut Walker,
    node: &BoolExpr,
    open: String,
    close: String,
    probe: &Probe,
    walk: impl FnOnce(&mut Walker),
) {
    walker.wrap(node.range(), [open, close], probe.id, walk);
}
