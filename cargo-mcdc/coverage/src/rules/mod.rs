//! The `[justify]` settings: what a reason must contain, and the rules that justify gaps without a
//! comment.

mod infeasible;
#[cfg(test)]
mod tests;
mod unreachable;

pub use infeasible::{Proof, Proofs};

use crate::{Coverage, Decision, FileCoverage, Status};
use regex_lite::Regex;
use serde::Deserialize;

/// The `[justify]` table of the settings, once it has been checked.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "RawJustifyRules")]
pub struct JustifyRules {
    must_match: Option<Regex>,
    fmt_errors: Option<String>,
    unreachable: Option<String>,
    pub(crate) infeasible: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct RawJustifyRules {
    must_match: Option<String>,
    fmt_errors: Option<String>,
    unreachable: Option<String>,
    infeasible: Option<String>,
}

impl TryFrom<RawJustifyRules> for JustifyRules {
    type Error = String;

    fn try_from(
        RawJustifyRules { must_match, fmt_errors, unreachable, infeasible }: RawJustifyRules,
    ) -> Result<Self, String> {
        let must_match = must_match.map(|pattern| Regex::new(&pattern)).transpose();
        let must_match = must_match
            .map_err(|error| format!("`must-match` is no regular expression: {error}"))?;
        let rules = Self { must_match, fmt_errors, unreachable, infeasible };
        for (key, reason) in [
            ("fmt-errors", &rules.fmt_errors),
            ("unreachable", &rules.unreachable),
            ("infeasible", &rules.infeasible),
        ] {
            match reason.as_deref().map(str::trim) {
                Some("") => return Err(format!("`{key}` needs a reason")),
                Some(reason) => {
                    rules.check(reason).map_err(|problem| format!("`{key}`: {problem}"))?
                }
                None => {}
            }
        }
        Ok(rules)
    }
}

impl JustifyRules {
    /// Each gap of the decision that a rule justifies, with the status that it then has.
    pub(crate) fn justified_gaps<'a>(
        &'a self,
        file: FileCoverage,
        decision: &Decision,
    ) -> impl Iterator<Item = (usize, Status)> + use<'a> {
        let justified = [
            ("fmt-errors", &self.fmt_errors, unfailing_write as fn(_, _) -> Vec<usize>),
            ("unreachable", &self.unreachable, unreachable::justified),
        ]
        .map(|(key, reason, rule)| {
            let reason = reason.as_ref().filter(|_| decision.has_gaps())?;
            let status =
                Status::Justified { reason: reason.trim().into(), rule: Some(key), proof: None };
            Some(rule(file, decision).into_iter().map(move |gap| (gap, status.clone())))
        });
        justified.into_iter().flatten().flatten()
    }

    pub(crate) fn check(&self, reason: &str) -> Result<(), String> {
        match self.must_match.as_ref().filter(|pattern| !pattern.is_match(reason)) {
            Some(pattern) => Err(format!(
                "this reason has nothing that matches `{pattern}`, as `justify.must-match` asks"
            )),
            None => Ok(()),
        }
    }
}

/// The rule `fmt-errors`: a `?` on a write of formatted text, which ran and never failed.
fn unfailing_write(_: FileCoverage, decision: &Decision) -> Vec<usize> {
    decision.gaps().filter(|_| decision.site.is_formatting && decision.took(true)).collect()
}

impl Coverage {
    /// Call this after the comments, which go first.
    pub(crate) fn justify_by(&mut self, rules: &JustifyRules) {
        if rules.fmt_errors.is_none() && rules.unreachable.is_none() {
            return;
        }
        for index in 0..self.decisions.len() {
            let decision = &self.decisions[index];
            for (gap, status) in
                Vec::from_iter(rules.justified_gaps(self.file(&decision.file), decision))
            {
                self.decisions[index].statuses[gap] = status;
            }
        }
    }
}
