//! Executes statements and control flow symbolically.

use super::places::ChangePoint;
use super::value::{Root, ValueAccess, ValueLabel};
use super::variable::SymVariable;
use super::{Assumptions, Interpreter, ObjectPart, SymValue, source};
use crate::bits::{Term, Terms};
use crate::program::{Scalar, SymType};
use proc_macro2::Span;
use quote::ToTokens;
use syn::{Expr, Pat, Stmt};

impl Interpreter<'_> {
    pub(super) fn block(&mut self, block: &syn::Block) -> SymValue {
        self.with_drop_scope(|this| this.statements(block))
    }

    fn statements(&mut self, block: &syn::Block) -> SymValue {
        let (outer, declared) = (self.scope, self.variables.len());
        if self.program.may_have_items(self.scope, block) {
            // A block in a macro's arguments has no scope, so its names cannot be told.
            let Some(scope) = self.function.and_then(|id| self.program.block_scope(id, block))
            else {
                return self.unsupported(block.brace_token.span.close());
            };
            self.scope = scope;
            let hidden =
                self.variables.iter().filter(|one| self.program.items.may_hide(scope, &one.name));
            self.shadow(hidden.map(|one| one.name.clone()).collect());
        }
        let (mut value, mut step) = (None, Vec::new());
        for (position, statement) in block.stmts.iter().enumerate() {
            let walk = |this: &mut Self| this.with_drop_scope(|this| this.statement(statement));
            let walk = |this: &mut Self| this.guarded_by_cfg(statement, walk);
            value = self.with_snapshots(&mut step, &block.stmts[position..], walk);
        }
        self.scope = outer;
        self.variables.truncate(declared);
        value.unwrap_or_else(|| self.unit())
    }

    /// Whether `node` has a `#[cfg]`, so that it may not be there at all.
    fn has_cfg(&self, node: &impl ToTokens) -> bool {
        self.function.and_then(|id| self.program.code(id)).is_some_and(|code| code.rewritten)
            && node.to_token_stream().to_string().starts_with("# [cfg (")
    }

    fn guarded_by_cfg(
        &mut self,
        statement: &Stmt,
        walk: impl FnOnce(&mut Self) -> Option<SymValue>,
    ) -> Option<SymValue> {
        if !self.has_cfg(statement) {
            return walk(self);
        }
        let compiled = self.opaque_term(Scalar::Bool, &[]);
        let then = |this: &mut Self| walk(this).unwrap_or_else(|| this.unit());
        self.fork(compiled, ["!cfg!(..)".into(), "cfg!(..)".into()], then, Self::unit);
        Some(self.opaque(SymType::Unknown, &[]))
    }

    fn statement(&mut self, statement: &Stmt) -> Option<SymValue> {
        match statement {
            Stmt::Local(local) => self.local(local),
            Stmt::Expr(expression, None) => return Some(self.expression(expression)),
            Stmt::Expr(expression, Some(_)) => _ = self.expression(expression),
            Stmt::Macro(statement) => {
                let value = self.invocation(&statement.mac, true);
                return statement.semi_token.is_none().then_some(value);
            }
            Stmt::Item(syn::Item::Macro(item)) if item.ident.is_none() => {
                _ = self.invocation(&item.mac, true)
            }
            Stmt::Item(_) => {}
        }
        None
    }

    fn local(&mut self, local: &syn::Local) {
        let Some(init) = &local.init else {
            let (unset, declared) = (self.opaque(SymType::Unknown, &[]), self.variables.len());
            self.bind(&local.pat, unset);
            return self.variables[declared..]
                .iter_mut()
                .for_each(|variable| variable.mutable = true);
        };
        let declared = self.variables.len();
        let symbolic = self.symbolic_condition(|this| this.destructure(&local.pat, &init.expr));
        let Some((_, otherwise)) = &init.diverge else { return };
        let matches = symbolic.value;
        self.record(source::join(local.let_token.span, source::span(&init.expr)), symbolic);
        let bound = self.variables.split_off(declared);
        let text = source::matching(&init.expr, &local.pat);
        self.fork(matches, [format!("!{text}"), text], Self::unit, |this| {
            this.expression(otherwise);
            this.diverge()
        });
        self.variables.extend(bound);
    }

    pub(super) fn control(&mut self, expression: &Expr) -> SymValue {
        let (returns, value) = (self.returns, self.control_flow(expression));
        if self.returns != returns
            && matches!(expression, Expr::While(_) | Expr::ForLoop(_) | Expr::Loop(_))
        {
            self.pass_loop(Some(expression));
        }
        value
    }

    fn control_flow(&mut self, expression: &Expr) -> SymValue {
        self.returns += usize::from(matches!(expression, Expr::Return(_) | Expr::Try(_)));
        match expression {
            Expr::Block(block) if block.label.is_none() => self.block(&block.block),
            Expr::Unsafe(block) => self.block(&block.block),
            Expr::If(branch) => {
                let otherwise = |this: &mut Self| match &branch.else_branch {
                    Some((_, otherwise)) => this.expression(otherwise),
                    None => this.unit(),
                };
                self.branch(&branch.cond, |this| this.block(&branch.then_branch), otherwise)
            }
            Expr::Match(choice) => {
                let arms: Vec<_> = choice.arms.iter().collect();
                let value = self.peek(&choice.expr);
                self.arms(&choice.expr, value, &arms)
            }
            Expr::While(repeat) => {
                let breaks = self.breaks;
                let span = repeat.body.brace_token.span.close();
                self.walk_repeated(span, |this| {
                    this.branch(&repeat.cond, |this| this.block(&repeat.body), Self::unit);
                });
                if self.breaks == breaks {
                    self.leave_loop(&repeat.cond);
                }
                self.unit()
            }
            Expr::ForLoop(repeat) => self.for_loop(repeat),
            Expr::Loop(syn::ExprLoop { body: block, .. })
            | Expr::Block(syn::ExprBlock { block, .. })
            | Expr::Async(syn::ExprAsync { block, .. })
            | Expr::TryBlock(syn::ExprTryBlock { block, .. }) => {
                let (mut value, changes, breaks) = (Vec::new(), self.changed.len(), self.breaks);
                let mut walk = |this: &mut Self| {
                    let end = block.brace_token.span.close();
                    this.walk_repeated(end, |this| value.push(this.block(block)))
                };
                if matches!(expression, Expr::Async(_)) {
                    self.without_exits(walk);
                    self.capture_since(changes);
                } else {
                    walk(self);
                }
                if matches!(expression, Expr::Loop(_))
                    && self.breaks == breaks
                    && self.follows_calls()
                {
                    return self.diverge();
                }
                self.opaque(SymType::Unknown, &value)
            }
            Expr::Closure(closure) => self.closure(closure),
            Expr::Try(attempt) => self.try_expression(attempt),
            Expr::Return(syn::ExprReturn { expr, .. }) => {
                let value = self.each(expr.as_deref()).pop();
                self.exit(Terms::TRUE, value);
                self.diverge()
            }
            Expr::Break(syn::ExprBreak { expr, .. }) => {
                self.breaks += 1;
                self.each(expr.as_deref());
                self.diverge()
            }
            Expr::Continue(_) => self.diverge(),
            Expr::Const(_) | Expr::Infer(_) => self.opaque(SymType::Unknown, &[]),
            _ => self.unsupported(source::span(expression)),
        }
    }

    /// Code that the model does not support may do anything.
    fn unsupported(&mut self, span: Span) -> SymValue {
        self.breaks += 1;
        self.invalidate_all(span);
        self.opaque(SymType::Unknown, &[])
    }

    fn branch(
        &mut self,
        test: &Expr,
        then: impl FnOnce(&mut Self) -> SymValue,
        otherwise: impl FnOnce(&mut Self) -> SymValue,
    ) -> SymValue {
        let declared = self.variables.len();
        let holds = self.boolean_test(test);
        let bound = self.variables.split_off(declared);
        self.fork(holds, source::outcomes(test), |this| this.with_variables(bound, then), otherwise)
    }

    fn with_variables(
        &mut self,
        bound: Vec<SymVariable>,
        walk: impl FnOnce(&mut Self) -> SymValue,
    ) -> SymValue {
        let declared = self.variables.len();
        self.variables.extend(bound);
        let value = walk(self);
        self.variables.truncate(declared);
        value
    }

    /// With no `break`, a `while` loop ends by evaluating its test to false.
    fn leave_loop(&mut self, test: &Expr) {
        let (declared, is_dry_run) =
            (self.variables.len(), std::mem::replace(&mut self.is_dry_run, true));
        let holds = self.boolean_test(test);
        let ([text, _], ended) = (source::outcomes(test), self.terms.not(holds));
        self.assume(ended, Some(text));
        self.variables.truncate(declared);
        self.is_dry_run = is_dry_run;
    }

    fn arms(&mut self, scrutinee: &Expr, mut value: SymValue, arms: &[&syn::Arm]) -> SymValue {
        let Some((arm, later)) = arms.split_first() else { return self.diverge() };
        let (declared, changes) = (self.variables.len(), self.changed.len());
        let mut matches = self.arm_test(&arm.pat, value);
        self.inherit_escapes(declared, scrutinee);
        if self.has_cfg(arm) {
            let compiled = self.opaque_term(Scalar::Bool, &[]);
            matches = self.terms.and(compiled, matches);
        }
        let mut bound = self.variables.split_off(declared);
        // A `match` reads its place anew for each arm, and moves the bindings out after the guard.
        if matches!(arm.pat, Pat::Guard(_)) && self.has_changed_since(changes, scrutinee) {
            for stale in bound.iter_mut().map(|one| &mut one.value).chain([&mut value]) {
                *stale = self.opaque(self.type_of(*stale), &[*stale]).with(stale.access);
            }
        }
        let text = source::matching(scrutinee, &arm.pat);
        let body = |this: &mut Self| {
            this.borrow_for_bindings(scrutinee, value, &bound);
            this.with_variables(bound, |this| this.expression(&arm.body))
        };
        if later.is_empty() {
            self.assume(matches, Some(text));
            return body(self);
        }
        self.fork(matches, [format!("!{text}"), text], body, |this| {
            this.arms(scrutinee, value, later)
        })
    }

    /// Whether a pattern and its guard take `value`.
    pub(super) fn arm_test(&mut self, pattern: &Pat, value: SymValue) -> Term {
        let Pat::Guard(guarded) = pattern else { return self.bind(pattern, value) };
        let matches = self.bind(&guarded.pat, value);
        let text = format!("matches!(.., {})", source::text_of(&guarded.pat));
        let mut passes = Terms::TRUE;
        let guard = |this: &mut Self| {
            if text.contains('|') {
                // The guard runs once for each alternative that matches.
                this.assume_earlier_iterations(&mut |this| _ = this.boolean_test(&guarded.guard));
            }
            passes = this.boolean_test(&guarded.guard);
            SymValue::boolean(Terms::TRUE)
        };
        self.fork(matches, [format!("!{text}"), text.clone()], guard, |_| {
            SymValue::boolean(Terms::TRUE)
        });
        self.terms.and(matches, passes)
    }

    fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> SymValue {
        let (source, range) = match &*repeat.expr {
            Expr::Range(range) => {
                (self.each(range.start.iter().chain(&range.end).map(|end| &**end)), Some(range))
            }
            other => (vec![self.expression(other)], None),
        };
        let types = source.iter().map(|&value| self.type_of(value));
        let element = match range {
            Some(_) => {
                types.max_by_key(|ty| (matches!(ty, SymType::Scalar(_)), *ty == SymType::Unknown))
            }
            None => types.map(|ty| ty.element()).next(),
        };
        let element = element.unwrap_or(SymType::Unknown);
        let head =
            source::join(syn::spanned::Spanned::span(&repeat.pat), source::span(&repeat.expr));
        let has_item = self.opaque_term(Scalar::Bool, &source);
        let symbolic = self.condition_since(self.path, self.fixed.len(), has_item);
        self.record(head, symbolic);
        self.walk_repeated(repeat.body.brace_token.span.close(), |this| {
            let span = syn::spanned::Spanned::span(&repeat.pat);
            let is_bounded = range.is_some() && element != SymType::Unknown;
            let mut item =
                this.unknown_binding(element.clone(), span, if is_bounded { &[] } else { &source });
            if let (Some(range), &[start, end]) = (range, &source[..]) {
                let closed = matches!(range.limits, syn::RangeLimits::Closed(_));
                let bounds = [this.ordered(start, item, true), this.ordered(item, end, closed)];
                let inside = this.terms.all(bounds.into_iter().flatten());
                let text = format!(
                    "({}).contains(&{})",
                    source::text(&repeat.expr),
                    source::text_at(span)
                );
                this.assume(inside, Some(text));
            } else if source.iter().any(|value| value.access == ValueAccess::Exclusive) {
                item = item.with(ValueAccess::Exclusive);
            }
            if range.is_none() {
                this.pass_loop(None);
            }
            this.bind(&repeat.pat, item);
            this.block(&repeat.body);
        });
        self.unit()
    }

    fn closure(&mut self, closure: &syn::ExprClosure) -> SymValue {
        let captured: Vec<_> = self.values_named_in(closure.body.to_token_stream());
        let changes = self.changed.len();
        self.walk_repeated(closure.inputs_end.span, |this| {
            for input in &closure.inputs {
                let name = if let Pat::Type(typed) = input { &typed.pat } else { input };
                let value =
                    this.unknown_binding(SymType::Unknown, syn::spanned::Spanned::span(name), &[]);
                this.bind(input, value);
            }
            this.without_exits(|this| _ = this.expression(&closure.body));
        });
        self.capture_since(changes);
        self.opaque(SymType::Unknown, &captured)
    }

    fn try_expression(&mut self, attempt: &syn::ExprTry) -> SymValue {
        let (path, named) = (self.path, self.fixed.len());
        let tried = self.expression(&attempt.expr);
        let (goes_on, value) = match self.type_of(tried) {
            ref ty @ (SymType::Option(ref inner) | SymType::Result(ref inner, _)) => (
                self.is_variant(tried, ty, 1),
                self.part(tried, ObjectPart::Payload(1, "0".into()), inner),
            ),
            _ => {
                let span = source::join(source::span(&attempt.expr), attempt.question_token.span);
                (
                    self.opaque_term(Scalar::Bool, &[tried]),
                    self.unknown_result(SymType::Unknown, span, &[tried]),
                )
            }
        };
        let symbolic = self.condition_since(path, named, goes_on);
        self.record(attempt.question_token.span, symbolic);
        self.exit_unless(goes_on);
        self.assume(goes_on, Some(format!("{}?", source::text(&attempt.expr))));
        value
    }

    /// Walks code that runs any number of times, from none up, and may be left at any point.
    pub(super) fn walk_repeated(&mut self, end: Span, mut walk: impl FnMut(&mut Self)) {
        let changes = self.changed.len();
        if !self.is_dry_run {
            self.assume_earlier_iterations(&mut walk);
        }
        self.walk_and_restore(&mut walk);
        self.invalidate_since(changes, ChangePoint::After(end));
    }

    /// Makes a dry run to learn what `walk` changes, and then lets earlier iterations have changed
    /// it.
    fn assume_earlier_iterations(&mut self, walk: &mut dyn FnMut(&mut Self)) {
        let (changes, is_dry_run) =
            (self.changed.len(), std::mem::replace(&mut self.is_dry_run, true));
        let only_learns_changes = std::mem::replace(&mut self.only_learns_changes, true);
        self.walk_and_restore(walk);
        (self.is_dry_run, self.only_learns_changes) = (is_dry_run, only_learns_changes);
        let later = self.flag(ValueLabel::IsLaterIteration, Vec::new());
        self.invalidate_since(changes, ChangePoint::LoopIteration(later));
    }

    fn flag(&mut self, label: ValueLabel, from: Vec<SymValue>) -> Term {
        let value = self.unknown(SymType::BOOL, Root::Computed { label, from });
        self.as_scalar(value, Scalar::Bool)
    }

    /// Notes for advice that the inputs which meet the rest of the path may still not get here.
    /// No value is suggested for what a loop with an early exit names, since it might take that.
    fn pass_loop(&mut self, with_exit: Option<&Expr>) {
        if self.assumptions == Assumptions::Optimistic {
            let named = with_exit.map(|it| self.values_named_in(it.to_token_stream()));
            let passes = self.flag(ValueLabel::PassesLoop, named.unwrap_or_default());
            self.require(passes);
        }
    }

    /// Walks, and then restores the state, except for the lists of changed and escaped places.
    fn walk_and_restore(&mut self, walk: &mut dyn FnMut(&mut Self)) {
        let mut before = (self.variables.clone(), self.path, self.diverged);
        // The code may run much later, and an interrupt or a device can write at any time.
        self.invalidate_escaped();
        walk(self);
        for (old, new) in before.0.iter_mut().zip(&mut self.variables) {
            old.escaped = std::mem::take(&mut new.escaped);
        }
        (self.variables, self.path, self.diverged) = before;
    }
}
