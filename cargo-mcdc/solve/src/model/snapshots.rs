//! Takes snapshots of a struct's fields wherever other code could see them, for relations between them.
//!
//! Other code can see a struct after any write, if only through a panic that it catches. The one
//! exception is a *step*: assignments in a row, between which nothing can run or panic.

use super::activation::Snapshot;
use super::variable::VariablePlace;
use super::{Interpreter, ObjectPart, SymValue};
use crate::bits::{Op, Term};
use crate::program::{FieldDomain, Scalar, SymType, field_named_by};
use mcdc_source::items::Namespace;
use syn::{Expr, Stmt};

impl Interpreter<'_> {
    /// A closure may capture one field alone, and run after the others have changed.
    fn takes_snapshots(&self) -> bool {
        !self.is_dry_run
            && self.frame.as_ref().is_some_and(|it| it.stack.len() == 1 && it.closures == 0)
    }

    pub(super) fn snapshot(&mut self, value: SymValue) -> Option<Snapshot> {
        let ty = Some(self.type_of(value)).filter(|_| self.takes_snapshots())?;
        let SymType::Struct(owner) = ty else { return None };
        let fields = self.program.fields(&ty).into_iter().filter_map(|(name, declared)| {
            let field = self.field(value, &name);
            (self.type_of(field) == declared).then_some(())?;
            Some((name, self.numbered(field, &self.program.domain(&declared)?)))
        });
        Some(Snapshot { owner, fields: fields.collect() })
    }

    fn numbered(&mut self, value: SymValue, domain: &FieldDomain) -> Term {
        let ty = self.type_of(value);
        match domain {
            FieldDomain::Bool => self.as_scalar(value, Scalar::Bool),
            FieldDomain::Integer(int) => self.as_scalar(value, Scalar::Int(*int)),
            FieldDomain::Variants(_) => self.tag(value, &ty),
            FieldDomain::OptionalVariants(inner) => {
                let payload = self.part(value, ObjectPart::Payload(1, "0".into()), inner);
                let (is_some, tag) = (self.is_variant(value, &ty, 1), self.tag(payload, inner));
                let none = self.terms.constant(0, self.terms.width(tag));
                let some = self.terms.with(Op::Add, tag, 1);
                self.terms.select(is_some, some, none)
            }
        }
    }

    /// Walks the first of the `statements`. `step` holds the writes that it continues, if any.
    pub(super) fn with_snapshots<T>(
        &mut self,
        step: &mut Vec<usize>,
        statements: &[Stmt],
        walk: impl FnOnce(&mut Self) -> T,
    ) -> T {
        if !self.takes_snapshots() {
            return walk(self);
        }
        if step.is_empty() {
            self.observe_parameters();
        }
        let goes_on = matches!(statements, [first, next, ..] if self.are_one_step(first, next));
        let (result, writes) = (walk(self), &mut self.recorded.writes);
        if let Some(last) = writes.len().checked_sub(1) {
            step.iter().for_each(|&earlier| writes[earlier].after = writes[last].after.clone());
            step.push(last);
        }
        step.retain(|_| goes_on);
        result
    }

    fn observe_parameters(&mut self) {
        for variable in 0..self.frame.as_ref().map_or(0, |frame| frame.parameters) {
            let value = self.variables[variable].value;
            if let Some(frame) = self.frame.as_mut().filter(|it| !it.observed.contains(&value)) {
                frame.observed.push(value);
                if let Some(snapshot) = self.snapshot(value) {
                    let is_reached = self.mark_reached();
                    self.model.snapshots.push((is_reached, snapshot));
                }
            }
        }
    }

    fn are_one_step(&mut self, first: &Stmt, next: &Stmt) -> bool {
        let [Some((owner, value)), Some((other, next_value))] =
            [first, next].map(|it| self.assignment(it))
        else {
            return false;
        };
        // A call may come before the first write, if it leaves no temporary to be dropped after it.
        let leaves_nothing = match value {
            Expr::Call(call) if matches!(*call.func, Expr::Path(_)) => {
                call.args.iter().all(|it| self.is_inert(it))
            }
            _ => self.is_inert(value),
        };
        owner == other && leaves_nothing && self.is_inert(next_value)
    }

    /// The `owner` and the `value` of `owner.field = value`, if dropping the old value runs no code.
    fn assignment<'s>(&mut self, statement: &'s Stmt) -> Option<(VariablePlace, &'s Expr)> {
        let Stmt::Expr(Expr::Assign(assignment), _) = statement else { return None };
        let place = field_named_by(&assignment.left).and(self.whole_place(&assignment.left))?;
        let ty = self.type_at(&place);
        self.program.has_no_destructor(&ty).then_some((place.split_last()?.0, &assignment.right))
    }

    /// Whether evaluating it runs no code, cannot panic, and copies no struct that may be half set.
    fn is_inert(&self, expression: &Expr) -> bool {
        let is_constructor = |path: &syn::ExprPath| {
            path.qself.is_none()
                && self.variable_named(path).is_none()
                && self.constructed(&path.path, Namespace::Value).is_some()
        };
        match expression {
            Expr::Lit(_) => true,
            Expr::Path(path) if let Some(variable) = self.variable_named(path) => {
                self.program.holds_no_struct(&self.type_of(self.variables[variable].value))
            }
            Expr::Path(path) => is_constructor(path),
            Expr::Call(call) if let Expr::Path(path) = &*call.func => {
                is_constructor(path) && call.args.iter().all(|it| self.is_inert(it))
            }
            Expr::Struct(literal) => {
                literal.rest.is_none() && literal.fields.iter().all(|it| self.is_inert(&it.expr))
            }
            _ => false,
        }
    }
}
