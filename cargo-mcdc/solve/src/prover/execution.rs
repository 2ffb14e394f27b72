//! Executes functions with their callees, and caches the results.

use crate::bits::{Solver, SolverBudget, Term, Terms};
use crate::model::{Activation, Append, FunctionModel};
use crate::program::ParsedProgram;
use mcdc_source::items::DefId;
use rustc_hash::FxHashMap;
use std::{cell::RefCell, rc::Rc};

const MAX_CACHED: usize = 128;

/// A function and its callees as terms, for any arguments.
pub struct Execution {
    pub solver: RefCell<Solver>,
    pub model: FunctionModel,
    pub root: Activation,
    /// The constraint under which the function returns `None` or `Err`.
    pub fails: Option<Term>,
    /// What the function does, if it is a `write_str`.
    pub append: Option<Append>,
}

#[derive(Default)]
pub struct Executions(FxHashMap<(DefId, Vec<DefId>), Rc<Execution>>);

impl Executions {
    /// `None` if the function may differ from its text.
    pub fn of(&mut self, program: &ParsedProgram, function: DefId) -> Option<Rc<Execution>> {
        program.is_as_written(function).then(|| self.without(program, function, &[]))
    }

    /// It does not follow the calls that `function` itself makes of the `skipped`.
    pub fn without(
        &mut self,
        program: &ParsedProgram,
        function: DefId,
        skipped: &[DefId],
    ) -> Rc<Execution> {
        if self.0.len() > MAX_CACHED {
            self.0.clear();
        }
        let execute = || Rc::new(Execution::new(program, function, skipped));
        self.0.entry((function, skipped.to_vec())).or_insert_with(execute).clone()
    }
}

impl Execution {
    fn new(program: &ParsedProgram, function: DefId, skipped: &[DefId]) -> Self {
        let (mut terms, mut model) = (Terms::default(), FunctionModel::default());
        model.skipped_callees = skipped.to_vec();
        let (root, fails, append) = model.read_with_callees(program, &mut terms, function);
        Self { solver: Solver::new(terms, SolverBudget::ACROSS).into(), model, root, fails, append }
    }

    /// Whether `goals` can hold in no build. Each such question has a budget of its own.
    pub fn refutes(&self, goals: &[Term]) -> bool {
        self.solver.borrow_mut().reset_budget();
        self.refutes_similar(goals)
    }

    /// The same, and faster if the last question was about much the same terms.
    pub fn refutes_similar(&self, goals: &[Term]) -> bool {
        let mut solver = self.solver.borrow_mut();
        solver.renew_budget();
        solver.refutes(goals)
    }
}
