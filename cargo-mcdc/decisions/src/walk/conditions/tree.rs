//! Parses a Boolean expression into a tree whose leaves are its conditions.

use crate::patterns::Checks;
use crate::walk::queries::operand_types::{OperatorKind, eager_operator};
use crate::walk::queries::{macro_names, operand_types, pattern_checks};
use crate::walk::record::entries::FoundCondition;
use crate::walk::record::{assumptions, variables};
use crate::walk::state::Walker;
use crate::{Presence, spans};
use mcdc_logic::{Formula, Operator};
use mcdc_run::site::Role;
use mcdc_source::cfg::Predicate;
use quote::ToTokens;
use std::ops::Range;
use syn::{BinOp, Expr, Pat, UnOp};

/// The role of a `let` that is one condition: it is constant if the pattern always matches.
pub fn role_of_let(walker: &mut Walker, pattern: &Pat, value: &Expr) -> Role {
    let Some(bindings) = pattern_checks::irrefutable(walker, pattern, value) else {
        return Role::Ordinary;
    };
    assumptions::confirm_bindings(walker, &bindings);
    Role::Constant(Some(true))
}

pub enum BoolExpr<'a> {
    Leaf(ConditionLeaf<'a>),
    Not(Box<BoolExpr<'a>>, &'a syn::ExprUnary),
    Join(Operator, Box<[BoolExpr<'a>; 2]>, Range<usize>),
}

pub struct ConditionLeaf<'a> {
    pub index: usize,
    pub condition: &'a Expr,
    /// The condition with its parentheses and `!`. Probes go round this, since `!` need not act on a `bool`.
    pub whole: &'a Expr,
    pub inverted: bool,
    /// Set for a `let` whose checks are the conditions, from `index` on.
    pub checks: Option<Checks>,
    /// For an operand of `&`, `|` or `^`, the assumption that it is Boolean.
    pub assumption: Option<u64>,
}

impl<'a> ConditionLeaf<'a> {
    pub fn new(index: usize, condition: &'a Expr) -> Self {
        Self { index, condition, whole: condition, inverted: false, checks: None, assumption: None }
    }

    fn width(&self) -> usize {
        self.checks.as_ref().map_or(1, |it| it.checks.len())
    }

    pub fn is_let(&self) -> bool {
        matches!(self.condition, Expr::Let(_))
    }
}

impl<'a> BoolExpr<'a> {
    pub fn assuming(self, assumption: Option<u64>) -> Self {
        match self {
            Self::Leaf(leaf) => Self::Leaf(ConditionLeaf { assumption, ..leaf }),
            joined => joined,
        }
    }

    /// This node and all below it, in source order.
    pub fn nodes(&self) -> Vec<&Self> {
        let (mut nodes, mut pending) = (Vec::new(), vec![self]);
        while let Some(node) = pending.pop() {
            nodes.push(node);
            match node {
                Self::Leaf(_) => {}
                Self::Not(inner, _) => pending.push(inner),
                Self::Join(_, operands, _) => pending.extend(operands.iter().rev()),
            }
        }
        nodes
    }

    pub fn leaves(&self) -> Vec<&ConditionLeaf<'a>> {
        let leaves = self.nodes().into_iter();
        leaves
            .filter_map(|node| if let Self::Leaf(leaf) = node { Some(leaf) } else { None })
            .collect()
    }

    /// How many conditions the expression has.
    pub fn width(&self) -> usize {
        self.leaves().into_iter().map(ConditionLeaf::width).sum()
    }

    pub fn first_index(&self) -> usize {
        match self {
            Self::Leaf(leaf) => leaf.index,
            Self::Not(inner, _) => inner.first_index(),
            Self::Join(_, operands, _) => operands[0].first_index(),
        }
    }

    pub fn range(&self) -> Range<usize> {
        match self {
            Self::Leaf(leaf) => spans::range(leaf.whole),
            Self::Not(inner, _) => inner.range(),
            Self::Join(_, _, range) => range.clone(),
        }
    }

    pub fn has_let(&self) -> bool {
        self.leaves().iter().any(|leaf| leaf.is_let())
    }

    pub fn formula(&self) -> Formula {
        match self {
            Self::Leaf(ConditionLeaf {
                checks: Some(Checks { formula: Some(own), .. }),
                index,
                ..
            }) => own.shifted(*index),
            Self::Leaf(leaf) if leaf.inverted => Formula::Condition(leaf.index).negated(),
            Self::Leaf(leaf) => Formula::Condition(leaf.index),
            Self::Not(inner, _) => inner.formula().negated(),
            Self::Join(operator, operands, _) => {
                Formula::join(*operator, operands.iter().map(Self::formula))
            }
        }
    }

    pub fn inverted(&self) -> Vec<usize> {
        self.leaves().iter().filter(|leaf| leaf.inverted).map(|leaf| leaf.index).collect()
    }
}

/// Parses `expr`, and numbers its conditions from `first`.
pub fn parse<'a>(walker: &mut Walker, expr: &'a Expr, mut first: usize) -> BoolExpr<'a> {
    let outer = walker.variables.len();
    let node = parse_node(walker, expr, &mut first);
    walker.variables.truncate(outer);
    node
}

fn parse_node<'a>(walker: &mut Walker, expr: &'a Expr, next: &mut usize) -> BoolExpr<'a> {
    let (inner, negation) = match expr {
        Expr::Paren(paren) => (&*paren.expr, None),
        Expr::Unary(unary) if matches!(unary.op, UnOp::Not(_)) => (&*unary.expr, Some(unary)),
        Expr::Binary(binary)
            if let Some((operator, assumption)) = operator(walker, binary, true) =>
        {
            let sides = [&binary.left, &binary.right];
            let operands = sides.map(|side| parse_node(walker, side, next).assuming(assumption));
            return BoolExpr::Join(operator, Box::new(operands), spans::range(expr));
        }
        _ => {
            let mut leaf = ConditionLeaf::new(*next, expr);
            if let Expr::Let(binding) = expr {
                leaf.checks = pattern_checks::checks_of_let(walker, &binding.pat, &binding.expr);
                variables::bind(walker, &binding.pat);
            }
            *next += leaf.width();
            return BoolExpr::Leaf(leaf);
        }
    };
    match parse_node(walker, inner, next) {
        BoolExpr::Leaf(leaf) => BoolExpr::Leaf(ConditionLeaf {
            whole: expr,
            inverted: leaf.inverted != negation.is_some(),
            ..leaf
        }),
        node if let Some(unary) = negation => BoolExpr::Not(Box::new(node), unary),
        node => node,
    }
}

/// Whether `expr` is a decision wherever it stands.
pub fn joins_conditions(walker: &Walker, expr: &Expr) -> bool {
    match expr {
        Expr::Paren(syn::ExprParen { expr, .. })
        | Expr::Unary(syn::ExprUnary { op: UnOp::Not(_), expr, .. }) => {
            joins_conditions(walker, expr)
        }
        Expr::Binary(binary) => operator(walker, binary, false).is_some(),
        _ => false,
    }
}

/// The logical operator that `binary` is, and the assumption that this rests on. `gives_bool` is
/// set where the result must be a `bool`.
fn operator(
    walker: &Walker,
    binary: &syn::ExprBinary,
    gives_bool: bool,
) -> Option<(Operator, Option<u64>)> {
    match (binary.op, eager_operator(&binary.op)) {
        (BinOp::And(_), _) => Some((Operator::And, None)),
        (BinOp::Or(_), _) => Some((Operator::Or, None)),
        (_, Some((eager, false)))
            if let OperatorKind::Boolean(id) =
                operand_types::classify(walker, binary, gives_bool) =>
        {
            Some((eager, id))
        }
        _ => None,
    }
}

pub fn conditions(walker: &mut Walker, node: &BoolExpr, width: usize) -> Vec<FoundCondition> {
    let describe = |leaf: &ConditionLeaf| match &leaf.checks {
        Some(own) => own.checks.iter().map(FoundCondition::from).collect(),
        None => vec![FoundCondition {
            range: spans::range(leaf.condition),
            role: role(walker, leaf.condition),
            tokens: (width > 1).then(|| leaf.condition.to_token_stream().to_string()),
            is_check: false,
        }],
    };
    node.leaves().into_iter().flat_map(describe).collect()
}

fn role(walker: &mut Walker, condition: &Expr) -> Role {
    match condition {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Bool(literal), .. }) => {
            Role::Constant(Some(literal.value))
        }
        Expr::Macro(call) if macro_names::is_standard(walker, &call.mac, "cfg") => {
            // An exported macro asks about the crate that expands it.
            let is_ours = walker.context.build.presence != Presence::Exported;
            Role::Constant(
                walker.options.cfg.holds(&Predicate::all_in(&call.mac.tokens)).filter(|_| is_ours),
            )
        }
        Expr::Let(binding) => role_of_let(walker, &binding.pat, &binding.expr),
        _ => Role::Ordinary,
    }
}
