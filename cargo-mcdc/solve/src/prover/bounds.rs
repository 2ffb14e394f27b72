//! Finds the bounds that every write of a private integer field keeps.
//!
//! A bound holds if each write keeps it whenever the values read before it did. It then holds at
//! every moment, so a panic, a callback or a destructor cannot find it broken. The candidates are
//! the constants near the writes, which is known as widening with thresholds.

use super::execution::{Execution, Executions};
use crate::bits::{Op, QueryResult, Term, Terms, Valuation, signed};
use crate::model::{FieldVariable, ValueShape};
use crate::program::{CodeLocation, Int, ParsedProgram, Scalar, SymType};
use mcdc_source::items::DefId;
use std::collections::BTreeSet;
use std::rc::Rc;

/// How many candidates are tried for each end.
const MAX_CANDIDATES: usize = 12;

/// Some value always meets all of these. So they can be assumed even of a field that is read on a
/// path which is not taken.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Bounds {
    pub least: Option<i128>,
    pub most: Option<i128>,
    /// Whether it is at most the struct's `const` parameter.
    pub is_within_capacity: bool,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FieldBounds {
    pub owner: DefId,
    pub name: String,
    pub bounds: Bounds,
    pub writes: Vec<CodeLocation>,
}

/// A write whose value is no literal.
struct ComputedWrite {
    execution: Rc<Execution>,
    value: Term,
    capacity: Option<Term>,
    path: Vec<Term>,
    /// The earlier values of the field that it depends on.
    reads: Vec<FieldVariable>,
}

struct FieldWrites {
    int: Int,
    literals: Vec<i128>,
    computed: Vec<ComputedWrite>,
}

impl Bounds {
    /// The constraint that `value` keeps them, as far as its `capacity` is known.
    pub fn hold(self, terms: &mut Terms, value: Term, int: Int, capacity: Option<Term>) -> Term {
        let less = if int.signed { Op::SignedLess } else { Op::Less };
        let [least, most] = [self.least, self.most]
            .map(|end| end.map(|end| terms.constant(end.cast_unsigned(), int.width)));
        let mut outside = Vec::from_iter(least.map(|least| terms.binary(less, value, least)));
        for most in most.into_iter().chain(capacity.filter(|_| self.is_within_capacity)) {
            outside.push(terms.binary(less, most, value));
        }
        let outside = terms.any(outside);
        terms.not(outside)
    }

    fn admit(self, value: i128) -> bool {
        self.least.is_none_or(|least| least <= value) && self.most.is_none_or(|most| value <= most)
    }
}

impl FieldBounds {
    pub fn of(
        program: &ParsedProgram,
        executions: &mut Executions,
        field: &FieldVariable,
    ) -> Option<Self> {
        let FieldVariable { owner, name, int, .. } = field;
        let sites = program.writes_of(*owner, name).filter(|_| int.width < 128)?;
        let mut writes = FieldWrites { int: *int, literals: Vec::new(), computed: Vec::new() };
        for site in &sites {
            match site.literal {
                Some(literal) => writes.literals.push(literal),
                None => writes.read(program, executions, field, &site.location)?,
            }
        }
        let bounds = writes.bounds(program.capacity_position(*owner).is_some());
        let writes = Vec::from_iter(sites.into_iter().map(|site| site.location));
        (bounds != Bounds::default()).then(|| Self {
            owner: *owner,
            name: name.clone(),
            bounds,
            writes,
        })
    }
}

impl FieldWrites {
    /// Adds the write at `location`, unless it is of another type's field. `None` if the model does
    /// not follow it.
    fn read(
        &mut self,
        program: &ParsedProgram,
        executions: &mut Executions,
        field: &FieldVariable,
        location: &CodeLocation,
    ) -> Option<()> {
        let function = program.function_at(&location.file, location.extent)?;
        let execution = executions.of(program, function)?;
        execution.solver.borrow_mut().reset_budget();
        let mut met =
            execution.root.writes.iter().filter(|it| it.name == location.extent).peekable();
        met.peek()?;
        for write in met.filter(|it| it.owner == SymType::Struct(field.owner)) {
            let ValueShape::Scalar(value, scalar) = write.value.shape else { return None };
            (scalar == Scalar::Int(self.int)).then_some(())?;
            let facts = execution.model.facts.between(None, write.path);
            let path = Vec::from_iter(facts.iter().map(|fact| fact.term));
            let variables =
                execution.solver.borrow().terms.variables(path.iter().copied().chain([value]));
            let reads =
                variables.into_iter().filter_map(|it| execution.model.objects.field_variable(it));
            let reads =
                reads.filter(|it| it.owner == field.owner && it.name == field.name).collect();
            let (execution, capacity) = (execution.clone(), write.capacity);
            self.computed.push(ComputedWrite { execution, value, capacity, path, reads });
        }
        Some(())
    }

    fn bounds(&self, has_capacity: bool) -> Bounds {
        let (thresholds, none) = (self.thresholds(), Bounds::default());
        let upper = thresholds.iter().map(|&most| Bounds { most: Some(most), ..none });
        let upper = upper.filter(|it| it.most != Some(self.number(self.int.max_bits())));
        let known = self.first_kept(upper).unwrap_or(none);
        // A capacity may be 0, which would contradict a lower bound.
        let within = Bounds { is_within_capacity: true, ..known };
        if has_capacity && self.int == Int::USIZE && self.check(within).is_ok() {
            return within;
        }
        let lowest = self.number(self.int.min_bits());
        let lower = thresholds.iter().rev().filter(|&&least| least > lowest && known.admit(least));
        self.first_kept(lower.map(|&least| Bounds { least: Some(least), ..known })).unwrap_or(known)
    }

    fn number(&self, bits: u128) -> i128 {
        if self.int.signed { signed(bits, self.int.width) } else { bits.cast_signed() }
    }

    /// The constants that the writes use, and their neighbours.
    fn thresholds(&self) -> BTreeSet<i128> {
        let mut constants = self.literals.clone();
        for write in &self.computed {
            let terms = &write.execution.solver.borrow().terms;
            let all = terms.subterms(write.path.iter().copied().chain([write.value]));
            let all = all.into_iter().filter(|&it| terms.width(it) == self.int.width);
            constants.extend(all.filter_map(|it| terms.as_constant(it)).map(|it| self.number(it)));
        }
        let range = self.number(self.int.min_bits())..=self.number(self.int.max_bits());
        let near =
            constants.into_iter().chain([0]).flat_map(|it| [it - 1, it, it.saturating_add(1)]);
        near.filter(|it| range.contains(it)).collect()
    }

    fn first_kept(&self, candidates: impl Iterator<Item = Bounds>) -> Option<Bounds> {
        let mut written = self.literals.clone();
        for candidate in candidates {
            if written.iter().all(|&value| candidate.admit(value)) {
                match self.check(candidate) {
                    Ok(()) => return Some(candidate),
                    Err(_) if written.len() > self.literals.len() + MAX_CANDIDATES => break,
                    Err(value) => written.push(value?),
                }
            }
        }
        None
    }

    /// The error is a value that some write may store outside `bounds`, if one was found.
    fn check(&self, bounds: Bounds) -> Result<(), Option<i128>> {
        let keeps = |value: i128| bounds.admit(value) && (value == 0 || !bounds.is_within_capacity);
        if let Some(&value) = self.literals.iter().find(|&&value| !keeps(value)) {
            return Err(Some(value));
        }
        for ComputedWrite { execution, value, capacity, path, reads } in &self.computed {
            if bounds.is_within_capacity && capacity.is_none() {
                return Err(None);
            }
            let (mut solver, mut goals) = (execution.solver.borrow_mut(), path.clone());
            let terms = &mut solver.terms;
            goals.extend(reads.iter().map(|it| bounds.hold(terms, it.term, it.int, it.capacity)));
            let is_kept = bounds.hold(terms, *value, self.int, *capacity);
            goals.push(terms.not(is_kept));
            solver.renew_budget();
            for test_build in [true, false] {
                match solver.check(&goals, test_build) {
                    QueryResult::Impossible => {}
                    QueryResult::Unknown => return Err(None),
                    QueryResult::Found(found) => {
                        return Err(Some(
                            self.number(Valuation::new(&solver.terms, &found).of(*value)),
                        ));
                    }
                }
            }
        }
        Ok(())
    }
}
