//! Walks a macro call, according to what that macro is known to do with its arguments.

use super::attributes::Attributed;
use super::{arms, assertions, attributes, bodies, macro_arguments, modules, preconditions, tries};
use crate::macros::{CallArguments, Callee, Captured, MacroDefinition, Treatment};
use crate::spans;
use crate::walk::points::unnoticed;
use crate::walk::queries::macro_names;
use crate::walk::record::{entries, exclusions, macro_paths, variables};
use crate::walk::state::{Context, Walker};
use mcdc_run::site::Cause;
use mcdc_source::cfg::{Predicate, Reach};
use mcdc_source::grammar::{CfgBranch, SelectBranch};
use mcdc_source::outline::Unparsed;
use mcdc_source::tokens::{METAVARIABLE, last_segment};
use mcdc_source::{Known, grammar};
use std::mem;
use syn::Expr;
use syn::parse::Parser;
use syn::spanned::Spanned;
use syn::visit::Visit;

pub fn walk(walker: &mut Walker, call: &syn::Macro) {
    match walker.wants_points() && unnoticed::is_diagnostic(walker, call) {
        true => walker.within(|it| it.has_no_points = true, |walker| walk_call(walker, call)),
        false => walk_call(walker, call),
    }
}

fn walk_call(walker: &mut Walker, call: &syn::Macro) {
    let name = last_segment(&call.path);
    let (macro_name, tokens) =
        (format!("{}!", name.replace(METAVARIABLE, "$")), call.tokens.clone());
    if walker.is_indexing && walker.context.build.reach == Reach::NotInTests {
        walker.index.expand_outside_tests(call);
    }
    let mut is_done = true;
    let callee = macro_names::callee(walker, &call.path);
    if !matches!(callee, Callee::Known(_)) {
        macro_paths::note_call(walker, call);
    }
    match callee {
        Callee::Known(known) => is_done = known_call(walker, known, call, &macro_name).is_some(),
        Callee::Own(own) => is_done = own_call(walker, &own, call, &macro_name).is_some(),
        Callee::Trusted => macro_arguments::as_evaluated(walker, &macro_name, |walker| {
            macro_arguments::walk(walker, tokens, &macro_name)
        }),
        Callee::Foreign if Unparsed::names_a_token(call.tokens.clone()) => {
            walker.exempt(spans::macro_range(call))
        }
        Callee::Foreign => is_done = false,
    }
    if !is_done {
        macro_arguments::walk_opaque(walker, call.tokens.clone(), &macro_name);
    }
}

/// Returns `None`, with nothing done, if the arguments are not as that macro takes them.
fn known_call(
    walker: &mut Walker,
    known: Known,
    call: &syn::Macro,
    macro_name: &str,
) -> Option<()> {
    let (tokens, range) = (call.tokens.clone(), spans::macro_range(call));
    match known {
        Known::Asserts(kind) if walker.options.strict => {
            assertions::walk(walker, kind, call, macro_name)?
        }
        Known::Asserts(_) | Known::Quotes => walker.exempt(range),
        Known::QuotesAt => {
            let span = grammar::span_of_quotation.parse2(tokens).ok()?;
            walker.exempt(spans::range(&span).end..range.end);
            walker.visit_expr(&span);
        }
        Known::Tests => exclusions::as_test_code(walker, range, |walker| {
            macro_arguments::walk(walker, tokens, macro_name)
        }),
        Known::Evaluates | Known::Diverges => {
            walk_each(walker, &grammar::expressions.parse2(tokens).ok()?)
        }
        Known::Logs => walk_each(walker, &grammar::fields.parse2(tokens).ok()?),
        Known::Json => walk_each(walker, &grammar::json.parse2(tokens).ok()?),
        Known::Ensures(default_message) => {
            let arguments = grammar::expressions.parse2(tokens).ok()?;
            let (test, message) = arguments.split_first()?;
            preconditions::ensure(
                walker,
                call,
                test,
                Some(default_message).filter(|_| message.is_empty()),
            );
            walk_each(walker, message);
        }
        Known::Selects => {
            grammar::branches
                .parse2(tokens)
                .ok()?
                .iter()
                .for_each(|one| select_branch(walker, one));
        }
        Known::Code => macro_arguments::walk_statements(walker, &grammar::plain_rust(tokens)?),
        Known::Body => {
            let brace_token = syn::token::Brace { span: *call.delimiter.span() };
            let body = syn::Block { brace_token, stmts: grammar::body(tokens)? };
            walker.within(Context::enter_closure, |walker| walker.visit_block(&body));
        }
        Known::Constants => {
            walker.at_compile_time(|walker| {
                entries::list_unparsed(walker, tokens, Cause::CompileTime, "")
            });
        }
        Known::LazyStatics => {
            for (attributes, value) in grammar::statics.parse2(tokens).ok()? {
                let end = || spans::range(&value).end;
                attributes::with_attributes(
                    walker,
                    &Attributed::nameless(&attributes, &end),
                    |walker| {
                        walker.within(
                            |context| context.enter_body(false),
                            |walker| walker.visit_expr(&value),
                        );
                    },
                );
            }
        }
        Known::Configures => {
            cfg_branches(walker, grammar::configurations.parse2(tokens).ok()?, macro_name)
        }
        Known::Include => modules::include(walker, call),
        Known::Matches => arms::matches_macro(walker, call).then_some(())?,
        Known::Try => {
            tries::walk_operand(
                walker,
                &syn::parse2(tokens).ok()?,
                range.start..spans::end(call.bang_token.span),
            );
        }
        Known::Instruments => return None,
    }
    Some(())
}

fn walk_each(walker: &mut Walker, values: &[Expr]) {
    values.iter().for_each(|value| walker.visit_expr(value));
}

fn select_branch(
    walker: &mut Walker,
    SelectBranch { attributes, awaited, precondition, handler }: &SelectBranch,
) {
    let end = || spans::range(handler).end;
    attributes::with_attributes(walker, &Attributed::nameless(attributes, &end), |walker| {
        awaited.iter().for_each(|(_, future)| walker.visit_expr(future));
        precondition.iter().for_each(|test| preconditions::precondition(walker, test));
        walker.with_scope(|walker| {
            awaited.iter().for_each(|(pattern, _)| variables::bind(walker, pattern));
            bodies::body(walker, handler);
        });
    });
}

/// Walks the branches of `cfg_if!` or `cfg_select!`, of which the first that holds is compiled.
fn cfg_branches(walker: &mut Walker, branches: Vec<CfgBranch>, macro_name: &str) {
    let mut earlier: Vec<Predicate> = Vec::new();
    for CfgBranch { predicate, code, range } in branches {
        let passed_over = earlier.iter().cloned().map(Predicate::negated);
        let demand = Predicate::all(predicate.iter().cloned().chain(passed_over).collect());
        exclusions::under_cfg(walker, &demand, range, None, |walker| {
            macro_arguments::walk(walker, code, macro_name)
        });
        earlier.extend(predicate);
    }
}

/// Walks a call of one of the crate's macros. Returns `None`, with nothing done, if no rule is seen
/// to accept the arguments.
fn own_call(
    walker: &mut Walker,
    own: &MacroDefinition,
    call: &syn::Macro,
    macro_name: &str,
) -> Option<()> {
    match walker.is_indexing {
        true => macro_paths::index_call(walker, own, call),
        false => macro_paths::pass_path(walker, own, call),
    }
    let lookup = |path: &[String]| macro_names::unwalked_callee(walker, path, call.bang_token.span);
    let CallArguments { code, syntax, rounds } = own.arguments(&call.tokens, &lookup)?;
    // These tokens choose the rule, whose own text holds any decision that they stand for.
    syntax.into_iter().chain([call.path.span().byte_range()]).for_each(|one| walker.exempt(one));
    // An expansion's id is made from the arguments in its path, and must be the same in every build.
    let may_be_in_paths = walker.wants_points()
        && (!rounds.is_empty()
            || own.calls().any(|it| walker.index.macros.contains_key(it))
            || walker.index.is_known_by_arguments(own));
    let walk = |walker: &mut Walker| {
        macro_paths::with_distinct_rounds(walker, call, &rounds, |walker| {
            for (argument, treatment) in code {
                let text = &walker.context.source.text;
                let is_in_paths =
                    may_be_in_paths && argument.range().is_some_and(|it| !text[it].contains('{'));
                walker.within(
                    |context| context.has_no_points |= is_in_paths,
                    |walker| own_argument(walker, argument, treatment, macro_name),
                );
            }
        })
    };
    let hides = |predicate| walker.options.cfg.hides_from_tests(predicate);
    let differs_in_tests = own.reach == Reach::Test || own.predicates().any(hides);
    match differs_in_tests && walker.context.build.reach.is_product() {
        true => exclusions::under_cfg(
            walker,
            &Predicate::not_test(),
            spans::macro_range(call),
            None,
            walk,
        ),
        false => walk(walker),
    }
    Some(())
}

fn own_argument(walker: &mut Walker, argument: Captured, treatment: Treatment, macro_name: &str) {
    let Some(range) = argument.range() else { return };
    let walk = |walker: &mut Walker| match argument {
        Captured::Statement(statement) => macro_arguments::walk_statements(walker, &[*statement]),
        Captured::Tokens(tokens) => macro_arguments::walk(walker, tokens, macro_name),
    };
    match treatment {
        Treatment::Enter => macro_arguments::as_evaluated(walker, macro_name, walk),
        Treatment::Opaque => macro_arguments::as_opaque(walker, macro_name, walk),
        // Still walked, so that the files of its modules are known for what they are.
        Treatment::Skip => exclusions::as_test_code(walker, range, walk),
        // With no probe to show that they were compiled, its decisions are listed as not compiled.
        Treatment::Discard => macro_arguments::as_evaluated(walker, macro_name, |walker| {
            let edits = mem::take(&mut walker.edits);
            walker.context.build.is_discarded = true;
            walk(walker);
            walker.edits = edits;
        }),
    }
}
