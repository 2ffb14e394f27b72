//! Chooses the concrete types at which each function is called.
//!
//! The source and the existing tests suggest types for a function's generic parameters. A *query*
//! then asks rustc whether a call compiles with them, and what the signature is.

mod bounds;
mod callable;
mod constants;
mod from_tests;
mod guess;
mod plan;
mod query;

pub use callable::{Callable, Instances};
pub use guess::{boxed_closure, converting};

use crate::builds::{Appendices, Builds};
use crate::source::{Declaration, Program};
use crate::stand_in::StandIns;
use crate::types::{DebugInfo, Signature};
use anyhow::Result;
use bounds::Bounds;
use from_tests::TestInstances;
use plan::InstancePlan;
use query::TypeQuery;
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// After this many builds with failed queries, no new queries are tried in their place.
const RETRIES: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum QueryLineOwner {
    StandIn(usize),
    Query(usize),
}

/// Compiles queries about the `chosen` functions until all that remain succeed. Adds the types in
/// their answers to `debug_info`.
pub fn instantiate<'a>(
    builds: &Builds<'_>,
    library: &Path,
    program: &'a Program,
    chosen: &[&'a Declaration],
    debug_info: &mut DebugInfo,
) -> Result<Instances<'a>> {
    let used = &TestInstances::new(&program.krate, debug_info, &builds.subject.dependencies());
    let (mut stand_ins, mut refused) = (StandIns::default(), BTreeMap::<TypeQuery, String>::new());
    let (mut asked, mut retries) = (BTreeSet::new(), 0);
    loop {
        let bounds = Bounds { program, refused: &stand_ins.refused() };
        let may_ask =
            |it: &TypeQuery| !refused.contains_key(it) && (retries < RETRIES || asked.contains(it));
        let mut plan = InstancePlan::new(bounds, chosen, used, &may_ask);
        for (home, need) in plan.needs() {
            stand_ins.require(program, home, need, &|traits| plan.choose(traits));
        }
        plan.vary_constants(&mut stand_ins, &may_ask);
        let methods =
            stand_ins.methods(program).into_iter().map(|method| plan.first_query(&method));
        let methods: Vec<_> =
            methods.map(|query| query.filter(|it| !refused.contains_key(it))).collect();
        let queries: Vec<TypeQuery> =
            plan.queries().chain(methods.iter().flatten().cloned()).collect();
        let mut appendices = appendices(program, &stand_ins, &queries);
        stand_ins.ask_for_supertraits(&program.krate, &mut appendices, QueryLineOwner::StandIn);
        match builds.ask(library, &appendices)? {
            Ok(answers) => {
                debug_info.read(&answers, &builds.subject.name(), &BTreeSet::new())?;
                let numbers: BTreeMap<_, _> = queries.iter().zip(0..).collect();
                let answer = |query: &TypeQuery| Signature::noted(debug_info, *numbers.get(query)?);
                stand_ins.learn_signatures(methods.iter().map(|it| answer(it.as_ref()?)));
                stand_ins.warn_if_outdated();
                return Ok(plan.answered(&answer, &refused, stand_ins));
            }
            // A query may have failed only because an `impl` was missing.
            Err(errors)
                if errors.keys().any(|owner| matches!(owner, QueryLineOwner::StandIn(_))) =>
            {
                for (owner, errors) in errors {
                    if let QueryLineOwner::StandIn(number) = owner {
                        stand_ins.learn(program, number, &errors, &|traits| plan.choose(traits));
                    }
                }
            }
            Err(errors) => {
                for (owner, errors) in errors {
                    if let QueryLineOwner::Query(number) = owner {
                        refused.insert(queries[number].clone(), errors[0].message.clone());
                    }
                }
                asked.extend(queries);
                retries += 1;
            }
        }
    }
}

fn appendices<'a>(
    program: &'a Program,
    stand_ins: &StandIns,
    queries: &[TypeQuery],
) -> Appendices<'a, QueryLineOwner> {
    let mut appendices = Appendices::with_library(&program.krate);
    stand_ins
        .append(&program.krate, &mut appendices, |number, _| Some(QueryLineOwner::StandIn(number)));
    let names: Vec<_> = (0..queries.len()).map(|number| format_ident!("query_{number}")).collect();
    for (number, (query, name)) in queries.iter().zip(&names).enumerate() {
        let statement = query.statement(number);
        appendices.push_function(
            query.home,
            QueryLineOwner::Query(number),
            &quote!(fn #name() { #statement }),
        );
    }
    appendices.push(0, None, quote!(#[test] fn ask() { #(McdcItems::#names();)* }));
    appendices
}
