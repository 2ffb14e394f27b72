//! The types at which each function is called.
//!
//! The source and the existing tests suggest types for its generic parameters. rustc is then asked
//! whether they do, and what the function's signature is with them.

mod bounds;
mod guess;
mod plan;
mod question;
mod used;

pub use bounds::{Needs, is_native, without_bindings};
pub use question::Signature;
pub use used::Used;

use crate::appendix::Appendices;
use crate::builds::Builds;
use crate::source::{Declaration, Program};
use crate::stand_in::StandIns;
use crate::types::{Bindings, DebugInfo, Ty};
use anyhow::Result;
use bounds::Bounds;
use plan::Plan;
use question::Question;
use quote::{format_ident, quote};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// Once so many builds have refused questions, no new ones are asked in their place.
const RETRIES: usize = 3;

/// A function at one choice of types.
pub struct Callable<'a> {
    pub declaration: &'a Declaration,
    pub bindings: Bindings,
    pub signature: Signature,
    /// The traits that the stand-in must implement for it.
    pub needs: Needs,
}

pub struct Instances<'a> {
    pub callables: Vec<Callable<'a>>,
    /// Why no test can call a function.
    pub refusals: Vec<(&'a Declaration, String)>,
    /// By the path of a trait, the types that can be made an object of it.
    pub objects: BTreeMap<String, Vec<(Ty, Needs)>>,
    pub stand_ins: StandIns,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Owner {
    StandIn(usize),
    Question(usize),
}

/// Adds what it learns of types to `debug_info`.
pub fn instantiate<'a>(
    builds: &Builds<'_>,
    library: &Path,
    program: &'a Program,
    used: &Used,
    debug_info: &mut DebugInfo,
) -> Result<Instances<'a>> {
    let (mut stand_ins, mut refused) = (StandIns::default(), BTreeMap::<Question, String>::new());
    let (mut asked, mut retries) = (BTreeSet::new(), 0);
    loop {
        let bounds = Bounds { program, refused: &stand_ins.refused() };
        let may_ask =
            |it: &Question| !refused.contains_key(it) && (retries < RETRIES || asked.contains(it));
        let plan = Plan::new(bounds, used, &may_ask);
        for (home, need) in plan.needs() {
            stand_ins.require(program, home, need, &|traits| plan.choose(traits));
        }
        let methods =
            stand_ins.methods(program).into_iter().map(|method| plan.first_question(&method));
        let methods: Vec<_> =
            methods.map(|question| question.filter(|it| !refused.contains_key(it))).collect();
        let questions: Vec<Question> =
            plan.questions().chain(methods.iter().flatten().cloned()).collect();
        let mut appendices = appendices(program, &stand_ins, &questions);
        stand_ins.ask_for_parents(&program.krate, &mut appendices, Owner::StandIn);
        match builds.ask(library, &appendices)? {
            Ok(executable) => {
                debug_info.read(&executable, &builds.subject.name(), &BTreeSet::new())?;
                let numbers: BTreeMap<_, _> = questions.iter().zip(0..).collect();
                let answer =
                    |question: &Question| Signature::noted(debug_info, *numbers.get(question)?);
                stand_ins.learn_signatures(methods.iter().map(|it| answer(it.as_ref()?)));
                return Ok(plan.answered(&answer, &refused, stand_ins));
            }
            // A question may have failed only for want of an `impl`.
            Err(errors) if errors.keys().any(|owner| matches!(owner, Owner::StandIn(_))) => {
                for (owner, errors) in errors {
                    if let Owner::StandIn(number) = owner {
                        stand_ins.learn(program, number, &errors, &|traits| plan.choose(traits));
                    }
                }
            }
            Err(errors) => {
                for (owner, errors) in errors {
                    if let Owner::Question(number) = owner {
                        refused.insert(questions[number].clone(), errors[0].message.clone());
                    }
                }
                asked.extend(questions);
                retries += 1;
            }
        }
    }
}

fn appendices<'a>(
    program: &'a Program,
    stand_ins: &StandIns,
    questions: &[Question],
) -> Appendices<'a, Owner> {
    let mut appendices = Appendices::with_library(&program.krate);
    stand_ins.append(&program.krate, &mut appendices, |number, _| Some(Owner::StandIn(number)));
    let names: Vec<_> =
        (0..questions.len()).map(|number| format_ident!("question_{number}")).collect();
    for (number, (question, name)) in questions.iter().zip(&names).enumerate() {
        let statement = question.statement(number);
        appendices.push_function(
            question.home,
            Owner::Question(number),
            &quote!(fn #name() { #statement }),
        );
    }
    appendices.push(0, None, quote!(#[test] fn ask() { #(McdcItems::#names();)* }));
    appendices
}
