//! Builds the sentences of a finding, which each format then renders in its own way.

use mcdc_coverage::{Decision, Status};
use mcdc_run::site::Kind;
use mcdc_solve::{Advice, Input, MissingVector, MustHappen};
use mcdc_system::wording::one_line;
use std::fmt;

/// Longer code is cut short in a sentence about it.
const MAX_CODE_CHARS: usize = 60;

/// A sentence, with any source text kept apart so that a format can set it as code.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Remark {
    pub parts: Vec<RemarkPart>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct RemarkPart {
    /// What stands before it: a space, or nothing.
    pub space: &'static str,
    pub text: String,
    pub is_code: bool,
}

impl Remark {
    pub fn plain(text: impl Into<String>) -> Self {
        Self::default().prose(text)
    }

    pub fn prose(self, text: impl Into<String>) -> Self {
        self.and(text.into(), false)
    }

    pub fn code(self, text: impl Into<String>) -> Self {
        self.and(text.into(), true)
    }

    fn and(mut self, text: String, is_code: bool) -> Self {
        let is_joined = self.parts.is_empty() || (!is_code && text.starts_with(','));
        let space = if is_joined { "" } else { " " };
        self.parts.extend((!text.is_empty()).then_some(RemarkPart { space, text, is_code }));
        self
    }

    pub fn condition(decision: &Decision, advice: &Advice, index: usize) -> Self {
        let named = Self::naming(decision, index);
        match advice.reason(decision, index) {
            Some(reason) => named
                .prose(format!("is {}: {reason}", advice.status(decision, index)))
                .with_rule(&decision.statuses[index]),
            None => named.prose(uncovered_in_words(decision, index)).with_search(decision, index),
        }
    }

    /// Names the rule that justified a condition, since the reader will find no comment there.
    pub fn with_rule(self, status: &Status) -> Self {
        match status {
            Status::Justified { rule: Some(rule), proof, .. } => {
                let proof = proof.as_ref().map(|it| format!(", with the proof: {it}"));
                self.prose(", by the rule")
                    .code(format!("justify.{rule}"))
                    .prose(proof.unwrap_or_default())
            }
            _ => self,
        }
    }

    /// Adds why `generate` left the gap, if it has tried.
    pub fn with_search(self, decision: &Decision, index: usize) -> Self {
        let Some(failure) = decision.search_failure(index) else { return self };
        let detail = failure.detail.as_ref().map(|it| format!(": {it}")).unwrap_or_default();
        self.prose(", and").code("generate").prose(format!("left it as {}{detail}", failure.reason))
    }

    /// Such as C2 `wet`.
    pub fn naming(decision: &Decision, index: usize) -> Self {
        Self::plain(format!("C{}", index + 1)).code(&decision.site.conditions[index].text)
    }

    pub fn missing(missing: &MissingVector) -> Self {
        let vector = format!("missing: {} ({})", missing.vector, missing.outcome);
        match &missing.needs[..] {
            [] => Self::plain(vector).with_inputs(missing, "with"),
            _ => Self::plain(vector + ":").needs(missing).with_inputs(missing, ", with"),
        }
    }

    /// What must happen for `missing`, where its inputs do not say it all.
    pub fn needs(mut self, missing: &MissingVector) -> Self {
        for (number, need) in missing.needs.iter().enumerate() {
            let joint = if number == 0 { "" } else { "and" };
            self = self.prose(joint).need(need, abridged(&need.code));
        }
        self
    }

    fn need(self, need: &MustHappen, code: String) -> Self {
        self.prose(if need.is_pattern { "the pattern" } else { "" }).code(code).prose(&need.event)
    }

    fn with_inputs(self, missing: &MissingVector, lead: &str) -> Self {
        let inputs = in_words(&missing.useful_inputs());
        if inputs.is_empty() { self } else { self.prose(lead).code(inputs) }
    }

    /// For a table's cell: how to bring `missing` about.
    pub fn how_to_produce(missing: &MissingVector) -> Self {
        match &missing.needs[..] {
            [] => Self::plain(in_words(&missing.useful_inputs())),
            _ => Self::default().needs(missing).with_inputs(missing, ", with"),
        }
    }

    /// On one line, with `prose` and `code` applied to the parts of their kind.
    pub fn render(&self, prose: fn(&str) -> String, code: fn(&str) -> String) -> String {
        let set =
            |part: &RemarkPart| if part.is_code { code(&part.text) } else { prose(&part.text) };
        self.parts.iter().map(|part| format!("{}{}", part.space, set(part))).collect()
    }
}

/// The start of `code`, on one line.
pub fn abridged(code: &str) -> String {
    let code = one_line(code);
    match code.char_indices().nth(MAX_CODE_CHARS) {
        Some((end, _)) => format!("{}…", &code[..end]),
        None => code,
    }
}

impl fmt::Display for Remark {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.render(one_line, |code| format!("`{}`", one_line(code))))
    }
}

/// What the tests failed to do with a condition that is uncovered.
pub fn uncovered_in_words(decision: &Decision, condition: usize) -> &'static str {
    let was = |value| decision.vectors.iter().any(|seen| seen.vector.0[condition] == Some(value));
    match (was(true), was(false)) {
        (false, false) => "was never evaluated",
        (false, true) if decision.site.kind == Kind::Try => "always returned early",
        (true, false) if decision.site.kind == Kind::Try => "never returned early",
        (false, true) if decision.site.kind == Kind::For => "never had an item",
        (true, false) if decision.site.kind == Kind::For => "never ran out of items",
        (false, true) => "was never true",
        (true, false) => "was never false",
        (true, true) => "was not shown to decide the outcome",
    }
}

/// Such as `speed = 80, wet = true`.
pub fn in_words(inputs: &[Input]) -> String {
    let inputs = inputs.iter().map(|input| format!("{} = {}", input.name, input.value));
    inputs.collect::<Vec<_>>().join(", ")
}

/// Such as "`port.read()` must fail".
pub fn need_in_words(need: &MustHappen) -> String {
    Remark::default().need(need, need.code.clone()).to_string()
}
