//! Sets of values, as reduced ordered binary decision diagrams built within a budget.

use std::collections::HashMap;

/// Two sets of one [`Diagram`] are equal exactly when they hold the same values.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Set(u32);

impl Set {
    pub(super) const EMPTY: Self = Self(0);
    pub(super) const FULL: Self = Self(1);
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Branch {
    bit: usize,
    clear: Set,
    set: Set,
}

pub(super) struct Diagram {
    branches: Vec<Branch>,
    unique: HashMap<Branch, Set>,
    choices: HashMap<[Set; 3], Set>,
}

/// Counted in steps and not in time, so that every machine gives the same answer.
const BUDGET: usize = 200_000;

impl Diagram {
    pub(super) fn new() -> Self {
        let leaf = |set| Branch { bit: usize::MAX, clear: set, set };
        let branches = vec![leaf(Set::EMPTY), leaf(Set::FULL)];
        Self { branches, unique: HashMap::new(), choices: HashMap::new() }
    }

    /// Once this holds, results mean nothing.
    pub(super) fn is_over_budget(&self) -> bool {
        self.choices.len() >= BUDGET
    }

    /// `set` where `bit` is 1 and `clear` elsewhere. Both may depend on higher bits only.
    pub(super) fn branch(&mut self, bit: usize, clear: Set, set: Set) -> Set {
        if clear == set {
            return set;
        }
        let branch = Branch { bit, clear, set };
        *self.unique.entry(branch).or_insert_with(|| {
            self.branches.push(branch);
            Set(self.branches.len() as u32 - 1)
        })
    }

    pub(super) fn both(&mut self, one: Set, other: Set) -> Set {
        self.choose(one, other, Set::EMPTY)
    }

    pub(super) fn either(&mut self, one: Set, other: Set) -> Set {
        self.choose(one, Set::FULL, other)
    }

    pub(super) fn without(&mut self, whole: Set, part: Set) -> Set {
        self.choose(part, Set::EMPTY, whole)
    }

    /// `inside` within `check`, and `outside` elsewhere.
    fn choose(&mut self, check: Set, inside: Set, outside: Set) -> Set {
        match (check, inside, outside) {
            (Set::FULL, ..) => return inside,
            (Set::EMPTY, ..) => return outside,
            (_, Set::FULL, Set::EMPTY) => return check,
            _ if inside == outside || self.is_over_budget() => return inside,
            _ => {}
        }
        let operands = [check, inside, outside];
        if let Some(&known) = self.choices.get(&operands) {
            return known;
        }
        let tops = operands.map(|set| self.branches[set.0 as usize]);
        let bit = tops[0].bit.min(tops[1].bit).min(tops[2].bit);
        let mut half = |side: fn(Branch) -> Set| {
            let part = |k: usize| if tops[k].bit == bit { side(tops[k]) } else { operands[k] };
            self.choose(part(0), part(1), part(2))
        };
        let (clear, set) = (half(|top| top.clear), half(|top| top.set));
        let result = self.branch(bit, clear, set);
        self.choices.insert(operands, result);
        result
    }
}
