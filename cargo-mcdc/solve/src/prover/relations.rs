//! Finds the values that two private fields of a struct can have together.
//!
//! Starting from none, each pair of values that some write can leave is added, until no write can
//! leave another, given that the struct had one of them before. The model's snapshots say at which
//! moments that holds. A field that is paired with itself gives the variants that it can have.

use super::execution::{Execution, Executions};
use crate::bits::{Op, QueryResult, Term, TermNode, Terms, Valuation};
use crate::model::{Snapshot, ValueShape};
use crate::program::{CodeLocation, FieldDomain, ParsedProgram, SymType};
use mcdc_source::items::DefId;
use std::collections::BTreeSet;
use std::rc::Rc;

const MAX_PAIRS: usize = 48;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldRelation {
    pub owner: DefId,
    /// The first is no integer.
    pub names: [String; 2],
    pub pairs: BTreeSet<[u128; 2]>,
    pub writes: Vec<CodeLocation>,
}

/// A write of either field.
struct PairWrite {
    execution: Rc<Execution>,
    /// The facts of its path that bear on the two fields.
    path: Vec<Term>,
    /// The fields at other moments, each with the term that holds if that moment has been reached.
    earlier: Vec<(Term, [Term; 2])>,
    after: [Term; 2],
}

impl FieldRelation {
    pub fn of(
        program: &ParsedProgram,
        executions: &mut Executions,
        owner: DefId,
        names: [String; 2],
    ) -> Option<Self> {
        let mut sites = program.writes_of(owner, &names[0])?;
        sites.extend(program.writes_of(owner, &names[1])?);
        let mut relation = Self { owner, names, pairs: BTreeSet::new(), writes: Vec::new() };
        let [first, second] = relation.domains(program)?;
        let mut writes = Vec::new();
        // The second field's sites come first, since those of a counter end the search at once.
        for site in sites.into_iter().rev() {
            if site.is_default {
                relation
                    .pairs
                    .insert([first.default_value(program)?, second.default_value(program)?]);
            } else {
                writes.extend(relation.writes_at(program, executions, &site.location)?);
            }
            relation.writes.push(site.location);
        }
        loop {
            let known = relation.pairs.len();
            for write in &writes {
                while let Some(pair) = write.new_pair(&relation.pairs)? {
                    (relation.pairs.insert(pair) && relation.pairs.len() <= MAX_PAIRS)
                        .then_some(())?;
                }
            }
            if relation.pairs.len() == known {
                // Anything would follow for a struct that is never made.
                return (known > 0).then_some(relation);
            }
        }
    }

    pub fn domains(&self, program: &ParsedProgram) -> Option<[FieldDomain; 2]> {
        let [first, second] = self.names.each_ref().map(|it| domain_of(program, self.owner, it));
        Some([first?, second?])
    }

    /// What the second field can be while the first is `value`.
    pub fn partners(&self, value: u128) -> Vec<u128> {
        self.pairs.iter().filter(|pair| pair[0] == value).map(|pair| pair[1]).collect()
    }

    /// The values of the first field about which it has something to say.
    pub fn telling_values(&self, program: &ParsedProgram) -> Vec<u128> {
        let Some([first, second]) = self.domains(program) else { return Vec::new() };
        let most = if self.names[0] == self.names[1] { Some(1) } else { second.size(program) };
        let is_telling = |&value: &u128| Some(self.partners(value).len() as u128) != most;
        (0..first.size(program).unwrap_or(0)).filter(is_telling).collect()
    }

    /// The constraint that `snapshot` keeps to it, if the first field is `value` there.
    pub fn holds_for(&self, terms: &mut Terms, snapshot: &Snapshot, value: u128) -> Option<Term> {
        let fields = self.fields_in(snapshot)?;
        let pairs = self.pairs.iter().filter(|pair| pair[0] == value);
        let (applies, holds) =
            (terms.with(Op::Equal, fields[0], value), is_among(terms, fields, pairs));
        Some(terms.implies(applies, holds))
    }

    fn fields_in(&self, snapshot: &Snapshot) -> Option<[Term; 2]> {
        let [first, second] = self.names.each_ref().map(|name| snapshot.fields.get(name));
        (snapshot.owner == self.owner).then_some([*first?, *second?])
    }

    /// Empty if the write is of another type's field. `None` if the model does not follow it, or it
    /// gives an integer anything but one of a few constants.
    fn writes_at(
        &self,
        program: &ParsedProgram,
        executions: &mut Executions,
        location: &CodeLocation,
    ) -> Option<Vec<PairWrite>> {
        let execution =
            executions.of(program, program.function_at(&location.file, location.extent)?)?;
        execution.solver.borrow_mut().reset_budget();
        let (model, terms) = (&execution.model, &execution.solver.borrow().terms);
        let snapshots = model.snapshots.iter();
        let earlier =
            Vec::from_iter(snapshots.filter_map(|(at, it)| Some((*at, self.fields_in(it)?))));
        let mut met =
            execution.root.writes.iter().filter(|it| it.name == location.extent).peekable();
        met.peek()?;
        let own = met.filter(|it| it.owner == SymType::Struct(self.owner)).map(|write| {
            if let ValueShape::Scalar(value, _) = write.value.shape {
                (terms.width(value) == 1 || is_choice_of_constants(terms, value)).then_some(())?;
            }
            let after = self.fields_in(write.after.as_ref()?)?;
            let others = earlier.iter().flat_map(|&(at, [first, second])| [at, first, second]);
            let variables = terms.variables(others.chain(after));
            let mut path =
                Vec::from_iter(model.facts.between(None, write.path).iter().map(|it| it.term));
            path.retain(|&fact| terms.variables([fact]).iter().any(|it| variables.contains(it)));
            Some(PairWrite { execution: execution.clone(), path, earlier: earlier.clone(), after })
        });
        own.collect()
    }
}

impl PairWrite {
    /// A pair that it can leave and that is not `known`, if any. `None` if the solver cannot tell.
    fn new_pair(&self, known: &BTreeSet<[u128; 2]>) -> Option<Option<[u128; 2]>> {
        let mut solver = self.execution.solver.borrow_mut();
        let terms = &mut solver.terms;
        let is_known = is_among(terms, self.after, known);
        if is_known == Terms::TRUE {
            return Some(None);
        }
        let mut goals = vec![terms.not(is_known)];
        for &(is_reached, fields) in &self.earlier {
            let holds = is_among(terms, fields, known);
            goals.push(terms.implies(is_reached, holds));
        }
        goals.extend(&self.path);
        solver.renew_budget();
        for test_build in [true, false] {
            match solver.check(&goals, test_build) {
                QueryResult::Impossible => {}
                QueryResult::Unknown => return None,
                QueryResult::Found(found) => {
                    let mut valuation = Valuation::new(&solver.terms, &found);
                    return Some(Some(self.after.map(|field| valuation.of(field))));
                }
            }
        }
        Some(None)
    }
}

pub fn domain_of(program: &ParsedProgram, owner: DefId, name: &str) -> Option<FieldDomain> {
    program.domain(&program.field(program.items.get(owner).scope, &SymType::Struct(owner), name)?)
}

fn is_among<'a>(
    terms: &mut Terms,
    fields: [Term; 2],
    pairs: impl IntoIterator<Item = &'a [u128; 2]>,
) -> Term {
    pairs.into_iter().fold(Terms::FALSE, |any, pair| {
        let [first, second] = [0, 1].map(|side| terms.with(Op::Equal, fields[side], pair[side]));
        let both = terms.and(first, second);
        terms.or(any, both)
    })
}

fn is_choice_of_constants(terms: &Terms, value: Term) -> bool {
    let (mut pending, mut met) = (vec![value], BTreeSet::new());
    while let Some(term) = pending.pop() {
        match terms.node(term) {
            _ if !met.insert(term) => {}
            TermNode::Constant(_) => {}
            TermNode::Select(_, then, otherwise) => pending.extend([then, otherwise]),
            _ => return false,
        }
    }
    true
}
