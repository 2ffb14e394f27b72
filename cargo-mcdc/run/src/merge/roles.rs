//! What a condition needs when two runs disagree on whether it is constant.

use crate::Decision;
use crate::site::{Kind, Role};

/// How the run that is added stands to the one that takes it in.
#[derive(Clone, Copy)]
pub struct Relation {
    /// Whether both have the same target and features.
    pub same_configuration: bool,
    /// Whether it alone is of format 1.
    pub is_older: bool,
}

/// Call this before the vectors are merged.
pub fn merge(ours: &mut Decision, theirs: &Decision, relation: Relation) {
    // Only a run that executes a `?` learns that its error type has no values.
    let is_try = ours.site.kind == Kind::Try;
    let ours_is_blind = is_try && ours.vectors.is_empty();
    let theirs_is_blind = (is_try && theirs.vectors.is_empty())
        || (relation.is_older && (is_try || ours.site.once_a_gap));
    ours.site.once_a_gap |= theirs.site.once_a_gap;
    let pairs = ours.site.conditions.iter_mut().zip(&theirs.site.conditions);
    for (index, (condition, other)) in pairs.enumerate() {
        let is_borne_out =
            |value: bool| theirs.vectors.keys().all(|one| one.0[index] != Some(!value));
        condition.role = match (condition.role, other.role) {
            (one, other) if !relation.same_configuration => one.stricter(other),
            (Role::Ordinary, known @ Role::Constant(Some(true))) if ours_is_blind => known,
            (known @ Role::Constant(Some(value)), _) if theirs_is_blind && is_borne_out(value) => {
                known
            }
            (known @ Role::Alternative { .. }, _) if theirs_is_blind => known,
            (one, other) => one.stricter(other),
        };
    }
}
