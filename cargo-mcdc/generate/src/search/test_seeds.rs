//! Translates the existing tests into cases, so that the search starts from the states that they reach.
//!
//! A call is matched to an operation by its name, and an argument that cannot be translated is left
//! at its simplest. A wrong guess costs one trial, since a seed is run like any other case.

use super::grammar::Grammar;
use super::sequence::repeated;
use super::solver_seed::{leaf, number};
use crate::api::{Api, NodeId, OperationId, OperationKind};
use crate::harness::case;
use crate::types::Ty;
use mcdc_coverage::GENERATED_MODULE;
use mcdc_harness::{Call, Value};
use mcdc_source::tokens::last_segment;
use mcdc_source::{Parsed, Syntax};
use std::collections::{BTreeMap, HashMap};
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::{Expr, ItemFn, Pat, Stmt, Token};

const MAX_SEEDS: usize = 1000;
/// Variables and helpers are followed this far, since they may refer to themselves.
const MAX_DEPTH: usize = 16;
const MAX_INLINED: usize = 3;
/// These methods are taken to give their receiver.
const CONVERSIONS: &str =
    "as_bytes as_ref as_slice as_str clone expect into to_owned to_string to_vec unwrap";

/// The calls that the tests in `texts` make, as far as `grammar` can make them too. Any grammar but
/// the root's public one reads only the file of its own home.
pub fn calls_in_tests(api: &Api, grammar: &Grammar, texts: &BTreeMap<String, String>) -> Vec<Call> {
    let is_read = |(file, text): &(&String, &String)| {
        let is_widest = grammar.home == 0 && !grammar.is_private;
        text.contains("test]") && (is_widest || api.krate.homes[grammar.home].file == **file)
    };
    let mut seeds = Vec::new();
    for (file, text) in texts.iter().filter(is_read) {
        let (parsed, mut items) =
            (Parsed::new(file.into(), file.clone(), text.clone(), 2021), FileItems::default());
        if let Syntax::Items(syntax) = &parsed.syntax {
            items.visit_file(syntax);
        }
        for test in &items.tests {
            let (bindings, receivers) = (items.constants.clone(), HashMap::new());
            let (helpers, seeds) = (&items.helpers, &mut seeds);
            Translator { api, grammar, helpers, bindings, receivers, inlined: 0, seeds }
                .visit_block(&test.block);
        }
    }
    seeds.iter().step_by(seeds.len().div_ceil(MAX_SEEDS).max(1)).cloned().collect()
}

#[derive(Default)]
struct FileItems<'a> {
    tests: Vec<&'a ItemFn>,
    helpers: HashMap<String, &'a ItemFn>,
    constants: HashMap<String, Expr>,
}

impl<'a> Visit<'a> for FileItems<'a> {
    fn visit_item_fn(&mut self, function: &'a ItemFn) {
        if function.attrs.iter().any(|it| last_segment(it.path()).ends_with("test")) {
            self.tests.push(function);
        } else {
            self.helpers.insert(function.sig.ident.to_string(), function);
        }
    }

    fn visit_item_const(&mut self, constant: &'a syn::ItemConst) {
        self.constants.insert(constant.ident.to_string(), (*constant.expr).clone());
    }

    fn visit_item_mod(&mut self, module: &'a syn::ItemMod) {
        if module.ident != GENERATED_MODULE {
            visit::visit_item_mod(self, module);
        }
    }
}

/// A call of a function or a method, or a tuple variant. A receiver is its first argument.
struct WrittenCall<'e> {
    /// The type before its name, if there is one.
    owner: Option<String>,
    name: String,
    arguments: Vec<&'e Expr>,
}

impl<'e> WrittenCall<'e> {
    fn of(expression: &'e Expr) -> Option<Self> {
        let (path, arguments) = match expression {
            Expr::MethodCall(call) => {
                let arguments = [&*call.receiver].into_iter().chain(&call.args).collect();
                return Some(Self { owner: None, name: call.method.to_string(), arguments });
            }
            Expr::Call(syn::ExprCall { func, args, .. }) => (&**func, args.iter().collect()),
            other => (other, Vec::new()),
        };
        let Expr::Path(path) = path else { return None };
        let mut names = path.path.segments.iter().rev().map(|it| it.ident.to_string());
        let name = names.next()?;
        let owner = names.next().filter(|it| it.starts_with(char::is_uppercase) && it != "Default");
        Some(Self { owner, name, arguments })
    }

    fn may_be(&self, api: &Api, id: OperationId) -> bool {
        let operation = api.operation(id);
        operation.inputs.len() == self.arguments.len()
            && match &operation.kind {
                OperationKind::Function(function) => {
                    let is_owner = |owner: &String| function.path.split("::").any(|it| it == owner);
                    function.name() == self.name && self.owner.iter().all(is_owner)
                }
                OperationKind::Variant(variant) => {
                    let own = api.ty(operation.output).short_name();
                    variant.name.as_deref().unwrap_or(own) == self.name
                }
                _ => false,
            }
    }
}

/// Follows one test from statement to statement.
struct Translator<'a> {
    api: &'a Api<'a>,
    grammar: &'a Grammar,
    /// One that is no operation, as in an integration test, is followed in place.
    helpers: &'a HashMap<String, &'a ItemFn>,
    /// The variables and constants whose types are known only where they are used.
    bindings: HashMap<String, Expr>,
    /// The variables that steps can change, with the steps so far.
    receivers: HashMap<String, (NodeId, Call)>,
    inlined: usize,
    seeds: &'a mut Vec<Call>,
}

impl Visit<'_> for Translator<'_> {
    fn visit_local(&mut self, local: &syn::Local) {
        visit::visit_local(self, local);
        let (Some(name), Some(init)) = (bound_name(&local.pat), &local.init) else { return };
        let mut nodes = (0..self.api.nodes.len()).filter(|&it| !self.grammar.steps[it].is_empty());
        let made = nodes.find_map(|node| match self.value(&init.expr, node, MAX_DEPTH)? {
            Value::Call(call) => Some((node, call)),
            _ => None,
        });
        self.receivers.remove(&name);
        self.receivers.extend(made.map(|made| (name.clone(), made)));
        self.bindings.insert(name, (*init.expr).clone());
    }

    fn visit_item_const(&mut self, constant: &syn::ItemConst) {
        self.bindings.insert(constant.ident.to_string(), (*constant.expr).clone());
    }

    fn visit_expr(&mut self, expression: &Expr) {
        visit::visit_expr(self, expression);
        if let (Expr::Call(_) | Expr::MethodCall(_), Some(call)) =
            (expression, WrittenCall::of(expression))
        {
            self.follow(&call);
        }
    }

    fn visit_expr_for_loop(&mut self, for_loop: &syn::ExprForLoop) {
        let count = |(name, (_, call)): (&String, &(_, Call))| (name.clone(), call.steps.len());
        let before = Vec::from_iter(self.receivers.iter().map(count));
        self.visit_block(&for_loop.body);
        let Some(times) = self.rounds(&for_loop.expr) else { return };
        for (name, count) in before {
            if let Some((_, call)) = self.receivers.get_mut(&name)
                && call.steps.get(count..).is_some_and(|round| round.iter().all(|it| it.times == 1))
            {
                let round = call.steps.split_off(count);
                call.steps.extend(repeated(round, times));
            }
        }
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        macro_arguments(call).iter().for_each(|it| self.visit_expr(it));
    }
}

impl Translator<'_> {
    /// Makes a seed of `written` if a test may end with it, and applies it to its receiver.
    fn follow(&mut self, written: &WrittenCall<'_>) {
        let (api, grammar) = (self.api, self.grammar);
        let is_meant = |id: &&OperationId| written.may_be(api, **id);
        let is_translated = |id: &&OperationId| {
            let mut first = written.arguments.iter().zip(&api.operation(**id).inputs).take(1);
            first.all(|(argument, &node)| self.value(argument, node, MAX_DEPTH).is_some())
        };
        let entry = grammar.entries.iter().filter(is_meant).find(is_translated);
        let seed = entry.and_then(|&id| self.call(id, &written.arguments, 0, MAX_DEPTH));
        self.seeds.extend(seed.filter(|it| case::size(it) <= case::MAX_SIZE));
        let variable = written.arguments.first().and_then(|it| name_of(self.resolved(it)));
        let step = variable.as_ref().and_then(|name| {
            let id = grammar.steps[self.receivers.get(name)?.0].iter().find(is_meant)?;
            self.call(*id, &written.arguments, 1, MAX_DEPTH)
        });
        match (step, variable.and_then(|name| self.receivers.get_mut(&name))) {
            (Some(step), Some((_, receiver))) => receiver.steps.push(step),
            _ if entry.is_none() && written.owner.is_none() => self.inline(written),
            _ => {}
        }
    }

    fn inline(&mut self, written: &WrittenCall<'_>) {
        let Some(helper) = self.helpers.get(&written.name).filter(|_| self.inlined < MAX_INLINED)
        else {
            return;
        };
        for (input, argument) in helper.sig.inputs.iter().zip(&written.arguments) {
            let (syn::FnArg::Typed(input), argument) = (input, self.resolved(argument).clone())
            else {
                continue;
            };
            let name = bound_name(&input.pat).filter(|it| Some(it) != name_of(&argument).as_ref());
            self.bindings.extend(name.map(|name| (name, argument)));
        }
        self.inlined += 1;
        self.visit_block(&helper.block);
        self.inlined -= 1;
    }

    /// What `expression` stands for, without borrows and conversions. A receiver stays a name.
    fn resolved<'e>(&'e self, expression: &'e Expr) -> &'e Expr {
        let inner = |it: &&'e Expr| match it {
            Expr::Paren(it) => Some(&*it.expr),
            Expr::Reference(it) => Some(&*it.expr),
            Expr::Try(it) => Some(&*it.expr),
            Expr::MethodCall(it) if CONVERSIONS.split(' ').any(|name| it.method == name) => {
                Some(&*it.receiver)
            }
            other => {
                self.bindings.get(&name_of(other).filter(|it| !self.receivers.contains_key(it))?)
            }
        };
        std::iter::successors(Some(expression), inner).take(MAX_DEPTH).last().unwrap_or(expression)
    }

    /// The length of a range of literals or constants.
    fn rounds(&self, range: &Expr) -> Option<u32> {
        let Expr::Range(range) = self.resolved(range) else { return None };
        let [start, end] = [&range.start, &range.end].map(|it| number(self.resolved(it.as_ref()?)));
        let last = i128::from(matches!(range.limits, syn::RangeLimits::Closed(_)));
        end?.checked_sub(start?)?.checked_add(last)?.try_into().ok()
    }

    /// A call of `id` without its first `skipped` arguments.
    fn call(
        &self,
        id: OperationId,
        arguments: &[&Expr],
        skipped: usize,
        depth: usize,
    ) -> Option<Call> {
        let nodes = self.api.operation(id).inputs.iter().cycle();
        let values = arguments.iter().zip(nodes).skip(skipped);
        let values =
            values.map(|(argument, &node)| self.value_or_simplest(Some(argument), node, depth));
        Some(Call::new(id, values.collect::<Option<_>>()?))
    }

    fn value_or_simplest(
        &self,
        expression: Option<&Expr>,
        node: NodeId,
        depth: usize,
    ) -> Option<Value> {
        let value = expression.and_then(|it| self.value(it, node, depth));
        value.or_else(|| self.grammar.simplest(self.api, node))
    }

    fn value(&self, expression: &Expr, node: NodeId, depth: usize) -> Option<Value> {
        let (expression, depth) = (self.resolved(expression), depth.checked_sub(1)?);
        let receiver = name_of(expression).and_then(|name| self.receivers.get(&name));
        if let Some((_, call)) = receiver.filter(|(own, _)| *own == node) {
            return Some(Value::Call(call.clone()));
        }
        if let Expr::Macro(list) = expression
            && last_segment(&list.mac.path) == "vec"
        {
            let items = macro_arguments(&list.mac);
            return self.value(&syn::parse_quote!([#items]), node, depth);
        }
        let literal = self.api.nodes[node].leaf.and_then(|it| leaf(it, expression));
        let mut producers = self.grammar.producers[node].iter();
        let made =
            || producers.find_map(|&id| self.made_by(id, expression, depth)).map(Value::Call);
        literal.or_else(made).or_else(|| {
            // The statements of a helper have been followed by now, so only its result is left.
            let helper = self.helpers.get(&WrittenCall::of(expression)?.name)?;
            let Stmt::Expr(result, None) = helper.block.stmts.last()? else { return None };
            self.value(result, node, depth / 2)
        })
    }

    fn made_by(&self, id: OperationId, expression: &Expr, depth: usize) -> Option<Call> {
        let operation = self.api.operation(id);
        let ty = self.api.ty(operation.output);
        let items = |items: &Punctuated<Expr, Token![,]>| {
            let fits = matches!(operation.kind, OperationKind::List)
                || items.len() == operation.inputs.len();
            fits.then(|| self.call(id, &Vec::from_iter(items), 0, depth))?
        };
        match (&operation.kind, expression) {
            (OperationKind::Borrow { .. } | OperationKind::Unwrap { error: false }, _) => {
                Some(Call::new(id, vec![self.value(expression, operation.inputs[0], depth)?]))
            }
            (OperationKind::List, Expr::Array(array)) => items(&array.elems),
            (OperationKind::Build, Expr::Array(array)) if matches!(ty, Ty::Array(..)) => {
                items(&array.elems)
            }
            (OperationKind::Build, Expr::Tuple(tuple)) if matches!(ty, Ty::Tuple(_)) => {
                items(&tuple.elems)
            }
            (OperationKind::Variant(variant), Expr::Struct(value))
                if last_segment(&value.path)
                    == variant.name.as_deref().unwrap_or(ty.short_name()) =>
            {
                let given = |name: &str| {
                    let is_it = |it: &&syn::FieldValue| matches!(&it.member, syn::Member::Named(own) if own == name);
                    value.fields.iter().find(is_it).map(|it| &it.expr)
                };
                let fields = variant.fields.iter().zip(&operation.inputs).map(|(field, &node)| {
                    self.value_or_simplest(field.name.as_deref().and_then(given), node, depth)
                });
                Some(Call::new(id, fields.collect::<Option<_>>()?))
            }
            _ => {
                let written = WrittenCall::of(expression).filter(|it| it.may_be(self.api, id))?;
                self.call(id, &written.arguments, 0, depth)
            }
        }
    }
}

fn macro_arguments(call: &syn::Macro) -> Punctuated<Expr, Token![,]> {
    call.parse_body_with(Punctuated::parse_terminated).unwrap_or_default()
}

fn name_of(expression: &Expr) -> Option<String> {
    let Expr::Path(path) = expression else { return None };
    Some(path.path.get_ident()?.to_string())
}

fn bound_name(pattern: &Pat) -> Option<String> {
    match pattern {
        Pat::Ident(it) => Some(it.ident.to_string()),
        Pat::Type(it) => bound_name(&it.pat),
        _ => None,
    }
}
