//! Applies each `// mcdc: justify` comment to the gaps that it is for.

use super::exclude::ExclusionIndex;
use super::targets::{CommentTarget, CommentTargets, tested_argument};
use super::{ByFile, CommentErrors};
use crate::macros::MacroIndex;
use crate::{Coverage, Decision, Justification, Location, MutantStatus, Status, Unmeasured};
use anyhow::Result;
use mcdc_source::Extent;
use mcdc_system::wording::count;
use std::collections::{BTreeMap, BTreeSet, HashSet};

/// Indexes into the decisions, the unmeasured ones and the mutation points.
#[derive(Clone, Default)]
struct Subjects {
    decisions: Vec<usize>,
    unmeasured: Vec<usize>,
    points: Vec<usize>,
}

/// The gaps that comments have justified so far, each as an id and the index of a condition.
type Answered = HashSet<(String, usize)>;

impl Coverage {
    /// Call this before [`Self::exclude`], so that a comment above excluded code is not applied to
    /// the code after it.
    pub(crate) fn justify(&mut self, by_file: &ByFile, excluded: &ExclusionIndex) -> Result<()> {
        if by_file.is_empty() {
            return Ok(());
        }
        let (mut mistakes, mut dormant) = (CommentErrors::default(), Vec::new());
        let mut found = self.attach(by_file, excluded, &mut dormant, &mut mistakes);
        self.dormant_justifications = dormant;
        // Later ones override earlier ones, so a reason at a call replaces that in its macro. A
        // comment for a whole decision takes the gaps that those for its conditions leave.
        found.sort_by_key(|(it, _, is_at_call)| (*is_at_call, it.condition.is_none()));
        let mut answered = [Answered::new(), Answered::new()];
        for (mut justification, subjects, is_at_call) in found {
            let answered = &mut answered[usize::from(is_at_call)];
            if let Err(problem) = self.excuse(&mut justification, &subjects, answered) {
                mistakes.add(&justification.file, justification.extent.start, &problem);
            }
            self.justifications.push(justification);
        }
        self.justifications.sort_by(|a, b| (&a.file, a.extent).cmp(&(&b.file, b.extent)));
        mistakes.raise()
    }

    /// Each justification, with the decisions that it is for, and whether it stands at a macro's
    /// call.
    fn attach(
        &self,
        by_file: &ByFile,
        excluded: &ExclusionIndex,
        dormant: &mut Vec<(String, usize)>,
        mistakes: &mut CommentErrors,
    ) -> Vec<(Justification, Subjects, bool)> {
        let (macros, subjects) = (MacroIndex::new(&self.sources), self.subjects(excluded));
        let (mut found, callers) = (Vec::new(), macros.callers_of_decisions());
        for (name, directives) in by_file {
            let (file, calls) = (self.file(name), self.calls_with_decisions(name));
            let targets = CommentTargets::new(file, directives, &calls, callers(file.source));
            for (directive, comment) in &directives.list {
                let justification = |decision, (condition, is_for_mutants)| Justification {
                    file: name.clone(),
                    extent: comment.extent,
                    decision,
                    condition,
                    is_for_mutants,
                    reason: directive.reason.clone(),
                    needed: false,
                };
                let (subject, mut points) =
                    (directive.justified(file), self.points_under(name, directive, comment));
                points
                    .iter_mut()
                    .for_each(|all| all.retain(|&it| !excluded.holds(self.points[it].location())));
                let is_next = |target| matches!(target, CommentTarget::At(it) if comment.next.is_some_and(|next| next.contains(it)));
                if let Some((own, next)) = points.as_ref().zip(comment.next)
                    && (subject.is_none()
                        || !(own.is_empty() || targets.find(comment).is_ok_and(is_next)))
                {
                    if own.is_empty() && !targets.is_compiled(comment, next) {
                        dormant.push((name.clone(), comment.extent.start.line));
                    } else {
                        let is_at_call =
                            own.iter().any(|&it| !next.contains(self.points[it].site.extent));
                        let subjects = Subjects { points: own.clone(), ..Subjects::default() };
                        found.push((justification(next, (None, true)), subjects, is_at_call));
                    }
                    continue;
                }
                let Some((condition, is_for_mutants)) = subject else { continue };
                let is_in_statement = |extent| comment.next.is_some_and(|it| it.contains(extent));
                let quoted = directive.quote.as_ref().map(|it| file.quoted(it, is_in_statement));
                let condition = condition.or(quoted.flatten().map(|(_, index)| index));
                let target = match quoted {
                    Some(found) => targets.find_quoted(comment, found.map(|it| it.0.site.extent)),
                    None => targets.find(comment),
                };
                let target = target.unwrap_or_else(|problem| {
                    mistakes.add(name, comment.extent.start, problem);
                    CommentTarget::Excluded
                });
                let CommentTarget::At(decision) = target else {
                    let place = (name.clone(), comment.extent.start.line);
                    dormant.extend(matches!(target, CommentTarget::NotCompiled).then_some(place));
                    continue;
                };
                let Some(mut own) = subjects.get(&(name, decision)).cloned() else { continue };
                let is_at_call = calls.contains(&decision);
                let argument = tested_argument(file, decision).filter(|_| is_at_call);
                if let Some(tested) = argument.and_then(|it| subjects.get(&(name, it))) {
                    own.decisions.extend(&tested.decisions);
                }
                own.points = points.unwrap_or_default();
                found.push((justification(decision, (condition, is_for_mutants)), own, is_at_call));
            }
        }
        found
    }

    /// The macro calls in `file` that expand to decisions.
    pub(crate) fn calls_with_decisions(&self, file: &str) -> BTreeSet<Extent> {
        let measured = self.decisions.iter().map(Decision::location);
        let all = measured.chain(self.unmeasured.iter().map(Unmeasured::location));
        all.filter_map(Location::call).filter(|call| call.0 == file).map(|call| call.1).collect()
    }

    /// The decisions that are not excluded, by where they are written and by where they are called.
    fn subjects(&self, excluded: &ExclusionIndex) -> BTreeMap<(&str, Extent), Subjects> {
        let mut all = BTreeMap::<_, Subjects>::new();
        for (index, one) in self.decisions.iter().enumerate() {
            let places = one.location().places().filter(|_| !excluded.holds(one.location()));
            places.for_each(|place| all.entry(place).or_default().decisions.push(index));
        }
        for (index, one) in self.unmeasured.iter().enumerate() {
            let places = one.location().places().filter(|_| !excluded.holds(one.location()));
            places.for_each(|place| all.entry(place).or_default().unmeasured.push(index));
        }
        all
    }

    /// Marks the gaps that `justification` is for, except those that are `answered` already.
    fn excuse(
        &mut self,
        justification: &mut Justification,
        subjects: &Subjects,
        answered: &mut Answered,
    ) -> Result<(), String> {
        let Justification { condition, is_for_mutants, ref reason, ref mut needed, .. } =
            *justification;
        let mut answers = |id: &String, index: usize| {
            let is_first = answered.insert((id.clone(), index));
            *needed |= is_first;
            is_first
        };
        let mut width = 0;
        for &index in &subjects.decisions {
            let Decision { id, statuses, mutants, .. } = &mut self.decisions[index];
            width = width.max(statuses.len());
            for mutant in mutants.iter_mut().filter(|it| is_for_mutants && !it.outcome.is_caught())
            {
                if (condition.is_none() || condition == mutant.mutation.condition())
                    && answers(&mutant.id, 0)
                {
                    mutant.status = MutantStatus::Justified { reason: reason.clone() };
                }
            }
            for (index, status) in statuses.iter_mut().enumerate().filter(|_| !is_for_mutants) {
                if matches!(status, Status::Uncovered | Status::Justified { .. })
                    && condition.is_none_or(|named| named == index)
                    && answers(id, index)
                {
                    *status = Status::Justified { reason: reason.clone(), rule: None, proof: None };
                }
            }
        }
        for &index in &subjects.points {
            let uncaught =
                self.points[index].mutants.iter_mut().filter(|it| !it.outcome.is_caught());
            for mutant in uncaught.filter(|it| answers(&it.id, 0)) {
                mutant.status = MutantStatus::Justified { reason: reason.clone() };
            }
        }
        for &index in subjects.unmeasured.iter().filter(|_| condition.is_none() && !is_for_mutants)
        {
            let one = &mut self.unmeasured[index];
            if answers(&one.id, 0) {
                one.justification = Some(reason.clone());
            }
        }
        let line = justification.decision.start.line;
        match condition {
            Some(_) if width == 0 => Err(format!(
                "the decision on line {line} is unmeasured and has no conditions to name; \
                 write `mcdc: justify: REASON`"
            )),
            Some(named) if named >= width => Err(format!(
                "there is no C{}: the next decision, on line {line}, has {}",
                named + 1,
                count(width, "condition")
            )),
            _ => Ok(()),
        }
    }
}
