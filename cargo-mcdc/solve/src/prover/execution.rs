//! Executes functions with their callees, and caches the results.

use crate::bits::{Solver, SolverBudget, Term, Terms};
use crate::model::{Activation, FunctionModel};
use crate::program::ParsedProgram;
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc};

const MAX_CACHED: usize = 128;
/// How many expressions one execution evaluates before it follows no more calls.
const FUEL: usize = 20_000;

/// A function and its callees as terms, for any arguments.
pub struct Execution {
    pub solver: RefCell<Solver>,
    pub model: FunctionModel,
    pub root: Activation,
    /// The constraint under which the function returns `None` or `Err`.
    pub fails: Option<Term>,
}

pub struct Executions {
    cache: FxHashMap<DefId, Rc<Execution>>,
    /// How much more work may be done in all, counted in evaluated expressions.
    pub allowance: usize,
}

impl Executions {
    pub fn new(allowance: usize) -> Self {
        Self { cache: FxHashMap::default(), allowance }
    }

    /// `None` if the function may differ from its text, or the allowance is spent.
    pub fn of(&mut self, program: &ParsedProgram, function: DefId) -> Option<Rc<Execution>> {
        if self.allowance == 0 || !program.is_as_written(function) {
            return None;
        }
        if self.cache.len() > MAX_CACHED {
            self.cache.clear();
        }
        let execute = || {
            let mut fuel = FUEL.min(self.allowance);
            self.allowance -= fuel;
            let execution = Execution::new(program, function, &mut fuel);
            self.allowance += fuel;
            Rc::new(execution)
        };
        Some(self.cache.entry(function).or_insert_with(execute).clone())
    }
}

impl Execution {
    /// It follows calls until the `fuel` is spent.
    pub fn new(program: &ParsedProgram, function: DefId, fuel: &mut usize) -> Self {
        let (mut terms, mut model) = (Terms::default(), FunctionModel::default());
        let (root, fails) = model.read_with_callees(program, &mut terms, function, fuel);
        Self { solver: Solver::new(terms, SolverBudget::ACROSS).into(), model, root, fails }
    }

    /// Whether `goals` can hold in no build. Each such question has a budget of its own.
    pub fn refutes(&self, goals: &[Term]) -> bool {
        let mut solver = self.solver.borrow_mut();
        solver.reset_budget();
        solver.refutes(goals)
    }
}
