//! Explains why a condition can have no pair, by finding the constraint that rules it out.

use super::bits::{Solver, Term, TermNode, Terms};
use super::flaws::{decision_in_words, late_guard_in_words, late_guards, simpler_without};
use super::inputs::variable_name;
use super::model::{FunctionModel, ObjectPart, PathFact};
use super::plan::is_infeasible;
use super::problem::DecisionProblem;
use super::request::AdviceRequest;
use mcdc_logic::{Gap, Need, PairRule, Vector};
use mcdc_run::site::Kind;
use mcdc_system::wording::one_line;

pub struct CauseFinder<'a> {
    pub solver: &'a mut Solver,
    pub model: &'a FunctionModel,
    pub problem: &'a DecisionProblem,
}

impl CauseFinder<'_> {
    /// `gap` must have been proved infeasible.
    pub fn cause(&mut self, gap: Gap) -> String {
        let (problem, index) = (self.problem, gap.condition);
        if self.solver.refutes(&problem.path_terms()) {
            return format!(
                "the path contradicts it: the decision is never reached after {}",
                self.contradicting(&[])
            );
        }
        if let Some(cause) = self.stuck_cause(index) {
            return cause;
        }
        if let Some((early, _)) =
            late_guards(self.solver, problem).into_iter().find(|pair| pair.1 == index)
        {
            return late_guard_in_words(problem, early, index);
        }
        let blocked = self.blocked_by_another(gap);
        blocked.or_else(|| self.blocked_by_path(gap)).unwrap_or_else(|| self.coupling_cause(gap))
    }

    /// Why a condition has only one value, if it has.
    fn stuck_cause(&mut self, index: usize) -> Option<String> {
        let condition = &self.problem.conditions[index];
        let text = &condition.text;
        if self.solver.refutes(&[condition.defined]) {
            return Some(format!("it has no result: `{text}` always panics or leaves"));
        }
        let opposites = [true, false].map(|value| {
            (value, [self.solver.terms.is(condition.value, !value), condition.defined])
        });
        if let Some((value, _)) =
            opposites.iter().find(|(_, opposite)| self.solver.refutes(opposite))
        {
            let types = self.types_in(condition.value);
            let others = condition.fixed.iter().filter(|name| *name != text);
            let given = list(&Vec::from_iter(others.map(|name| format!("`{name}`"))));
            let (fixed, always) = (
                "a constant or a value fixed above decides it",
                format!("`{text}` is always {value}"),
            );
            return Some(match (&condition.fixed[..], &types[..]) {
                _ if *text == value.to_string() => format!("it is the constant `{text}`"),
                ([], [_, ..]) => format!("the type forbids it: {always} for {}", list(&types)),
                ([], []) => format!("a constant decides it: {always}"),
                _ if given.is_empty() => format!("{fixed}: {always}"),
                _ => format!("{fixed}: given {given}, {always}"),
            });
        }
        let path = self.problem.path_terms();
        if self.solver.refutes(&[&[condition.defined], &path[..]].concat()) {
            let contradicting = self.contradicting(&[condition.defined]);
            return Some(format!(
                "the path contradicts it: `{text}` always panics or leaves after {contradicting}"
            ));
        }
        let (value, opposite) = opposites
            .iter()
            .find(|(_, opposite)| self.solver.refutes(&[&opposite[..], &path].concat()))?;
        Some(format!(
            "the path contradicts it: `{text}` is always {value} after {}",
            self.contradicting(opposite)
        ))
    }

    /// A minimal set of path facts that rule out `goals`, in words.
    fn contradicting(&mut self, goals: &[Term]) -> String {
        let mut facts = self.problem.path.clone();
        for k in (0..facts.len()).rev() {
            let others = facts.iter().enumerate().filter(|(other, _)| *other != k);
            let others: Vec<_> =
                others.map(|(_, fact)| fact.term).chain(goals.iter().copied()).collect();
            if self.solver.refutes(&others) {
                facts.remove(k);
            }
        }
        let text = |fact: &PathFact| match fact.text.as_deref() {
            None => "an operation that would have panicked".into(),
            Some("false") => "code that always leaves".into(),
            Some(text) => format!("`{text}`"),
        };
        list(&facts.iter().map(text).collect::<Vec<_>>())
    }

    /// The cause if another condition is stuck at one value, and freeing it would allow a pair.
    fn blocked_by_another(&mut self, gap: Gap) -> Option<String> {
        let mut freed = self.problem.clone();
        for other in (0..freed.conditions.len()).filter(|&other| other != gap.condition).take(64) {
            let Some(cause) = self.stuck_cause(other) else { continue };
            let condition = &mut freed.conditions[other];
            (condition.value, condition.defined) = (self.solver.terms.variable(1), Terms::TRUE);
            if !is_infeasible(self.solver, &freed, gap) {
                return Some(format!("C{} never lets it decide, as {cause}", other + 1));
            }
        }
        None
    }

    fn blocked_by_path(&mut self, gap: Gap) -> Option<String> {
        let mut shorter = DecisionProblem { path: Vec::new(), ..self.problem.clone() };
        if self.problem.path.is_empty() || is_infeasible(self.solver, &shorter, gap) {
            return None;
        }
        let culprit = self.problem.path.iter().find(|&fact| {
            shorter.path.push(fact.clone());
            is_infeasible(self.solver, &shorter, gap)
        });
        let after = culprit
            .and_then(|fact| fact.text.as_ref())
            .map_or("the code above".into(), |text| format!("`{text}`"));
        Some(format!("the path contradicts it: it cannot decide the outcome after {after}"))
    }

    /// The cause if the conditions depend on each other.
    fn coupling_cause(&mut self, gap: Gap) -> String {
        let (problem, index) = (self.problem, gap.condition);
        let text = &problem.conditions[index].text;
        let terms = &self.solver.terms;
        let atom = |term| if let TermNode::Not(inner) = terms.node(term) { inner } else { term };
        let atoms: Vec<_> = problem.conditions.iter().map(|one| atom(one.value)).collect();
        let repeated = (0..atoms.len()).find(|&k| k != index && atoms[k] == atoms[index]);
        let shared = self.shared_names(index);
        let masked = Gap { need: Need::Pair(PairRule::Masking), ..gap };
        if gap.need == Need::Pair(PairRule::UniqueCause)
            && !is_infeasible(self.solver, problem, masked)
        {
            let advice = "so unique-cause cannot show it; `--criterion masking` can";
            return match repeated {
                Some(repeated) => format!(
                    "it repeats C{}, and one cannot change without the other, {advice}",
                    repeated + 1
                ),
                None => format!(
                    "conditions on {shared} depend on each other: it cannot change while the others stay, {advice}"
                ),
            };
        }
        let simpler = simpler_without(self.solver, problem, index);
        let is_constant = matches!(simpler.as_deref(), Some("true" | "false"));
        let decision = simpler.as_deref().map(decision_in_words);
        let skeleton = self.skeleton(&atoms);
        if is_infeasible(self.solver, &skeleton, gap) {
            let how = "what repeats in the decision settles the outcome without it";
            let cause = if is_constant { "a condition repeats" } else { "it is redundant" };
            return format!("{cause}: {}", decision.as_deref().unwrap_or(how));
        }
        let conflict = self.conflict(gap, &skeleton);
        let conflict =
            conflict.unwrap_or_else(|| format!("conditions on {shared} depend on each other"));
        match decision {
            Some(decision) if is_constant => format!("{conflict}: {decision}"),
            Some(decision) => format!("{conflict}, which makes `{text}` redundant: {decision}"),
            None => format!("{conflict}: `{text}` cannot decide the outcome both ways"),
        }
    }

    /// The decision's Boolean skeleton: each distinct condition becomes a free variable.
    fn skeleton(&mut self, atoms: &[Term]) -> DecisionProblem {
        let mut skeleton = DecisionProblem { path: Vec::new(), ..self.problem.clone() };
        let letters: Vec<_> = atoms.iter().map(|_| self.solver.terms.variable(1)).collect();
        for (condition, atom) in skeleton.conditions.iter_mut().zip(atoms) {
            let first = atoms.iter().position(|other| other == atom).unwrap_or_default();
            condition.value = self.solver.terms.is(letters[first], condition.value == *atom);
            condition.defined = Terms::TRUE;
        }
        skeleton
    }

    /// Finds another condition that never takes some value together with this one, where that alone
    /// leaves no pair in the `skeleton`.
    fn conflict(&mut self, gap: Gap, skeleton: &DecisionProblem) -> Option<String> {
        let others =
            (0..skeleton.conditions.len()).filter(|&other| other != gap.condition).take(64);
        let values = [[true, true], [false, false], [true, false], [false, true]];
        let mut candidates = others.flat_map(|other| {
            values.map(|values| ([other.min(gap.condition), other.max(gap.condition)], values))
        });
        let (pair, values) = candidates.find(|&(pair, values)| {
            let [real, in_skeleton] = [self.problem, skeleton].map(|problem| {
                let terms = &mut self.solver.terms;
                let each = [0, 1].map(|k| terms.is(problem.conditions[pair[k]].value, values[k]));
                terms.all(each)
            });
            let never = PathFact {
                term: self.solver.terms.not(in_skeleton),
                text: None,
                is_debug_check: false,
            };
            self.solver.refutes(&[real])
                && is_infeasible(
                    self.solver,
                    &DecisionProblem { path: vec![never], ..skeleton.clone() },
                    gap,
                )
        })?;
        let [first, second] = pair.map(|k| &self.problem.conditions[k].text);
        Some(match values {
            [true, true] => format!("`{first}` and `{second}` conflict"),
            [false, false] => format!("one of `{first}` and `{second}` always holds"),
            [true, false] => format!("`{first}` implies `{second}`"),
            [false, true] => format!("`{second}` implies `{first}`"),
        })
    }

    /// The variables of a condition that others have too, or else those that any two share.
    fn shared_names(&mut self, index: usize) -> String {
        let terms = &self.solver.terms;
        let used: Vec<_> = self
            .problem
            .conditions
            .iter()
            .map(|one| terms.variables([one.value, one.defined]))
            .collect();
        let is_shared =
            |variable: &&Term| used.iter().filter(|list| list.contains(variable)).count() > 1;
        let own: Vec<_> = used[index].iter().filter(is_shared).collect();
        let shared =
            if own.is_empty() { used.iter().flatten().filter(is_shared).collect() } else { own };
        let names = shared.into_iter().filter_map(|&variable| variable_name(self.model, variable));
        let names: Vec<_> = names.map(|name| format!("`{name}`")).collect();
        if names.is_empty() { "one value".into() } else { list(&names) }
    }

    /// Such as `level: u8`, for each variable of `term`.
    fn types_in(&self, term: Term) -> Vec<String> {
        let typed = |variable| {
            let name = variable_name(self.model, variable)?;
            Some(match self.model.objects.owner(variable)? {
                (_, ObjectPart::AsScalar(scalar)) => format!("`{name}: {scalar}`"),
                _ => format!("any `{name}`"),
            })
        };
        self.solver.terms.variables([term]).into_iter().filter_map(typed).collect()
    }
}

/// What it means for a condition with no pair that its decision never has these `vectors`.
pub fn ruled_out_in_words(
    request: &AdviceRequest,
    problem: &DecisionProblem,
    vectors: &[Vector],
) -> String {
    let text = &problem.conditions[0].text;
    let [vector] = vectors else {
        let all = list(&Vec::from_iter(vectors.iter().map(Vector::to_string)));
        return match problem.conditions.len() {
            1 => "it is never reached".into(),
            _ => format!("it has no pair, as the vectors {all} cannot occur"),
        };
    };
    let [Some(never)] = vector.0[..] else {
        return format!("it has no pair, as the vector {vector} cannot occur");
    };
    let how_often = |value: bool| if value == never { "never" } else { "always" };
    match request.site.kind {
        Kind::Try => format!(
            "`{}` {} fails",
            one_line(request.tried()).replace(" .", ".").replace("( ", "(").replace(", )", ")"),
            how_often(false)
        ),
        _ if !problem.is_expression || text.starts_with("let ") => {
            format!("`{text}` {} matches", how_often(true))
        }
        _ => format!("`{text}` is always {}", !never),
    }
}

/// `a, b and c`, without repeats.
pub fn list(items: &[String]) -> String {
    let distinct = items.iter().enumerate().filter(|(k, item)| !items[..*k].contains(item));
    match &distinct.map(|(_, item)| item.as_str()).collect::<Vec<_>>()[..] {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        few => few.concat(),
    }
}
