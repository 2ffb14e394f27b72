//! The entry of one expansion, made from that of its macro's definition.

use crate::entry::{Content, Entry, Presence};
use mcdc_run::site::{self, Cause, Role, Unmeasured};
use serde::{Deserialize, Serialize};

/// One expansion of one probe. The macro may be another crate's.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ProbeExpansion {
    /// The probe's number in the definition.
    pub probe: u64,
    /// At run time, this is XORed into each number of the definition.
    pub(crate) key: u64,
    /// `None` where it shares the definition's own entry with others.
    pub(crate) own: Option<CountedExpansion>,
    /// False in test code.
    pub is_product: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct CountedExpansion {
    pub site: site::Expansion,
    /// Whether the compiler evaluates what stands directly in it.
    pub is_constant: bool,
    pub is_last_round: bool,
    /// The tokens of each metavariable that is a whole condition.
    pub literals: Vec<(String, String)>,
}

const CONSTANT: &str = "the compiler evaluates this expansion, so no test can";

impl ProbeExpansion {
    pub fn own_probe(&self) -> u64 {
        self.probe ^ self.key
    }

    pub fn counts_for_itself(&self) -> bool {
        self.own.is_some()
    }

    /// This expansion's entry. `None` if there is nothing to count, as for a statement that the compiler evaluates.
    pub fn entry(&self, definition: &Entry) -> Option<Entry> {
        let mut entry = Entry { probe: self.own_probe(), ..definition.clone() };
        entry.switches.iter_mut().flat_map(|it| &mut it.number).for_each(|it| *it ^= self.key);
        match &mut entry.content {
            Content::Decision(_, decoding) => {
                decoding.above.iter_mut().for_each(|it| *it ^= self.key)
            }
            Content::Passed(above) => *above ^= self.key,
            _ => {}
        }
        let Some(own) = &self.own else { return Some(entry) };
        entry.id = own.site.key(entry.id);
        (entry.presence, entry.discarder) = (Presence::Certain, None);
        let (site, is_constant) = (Some(own.site.clone()), own.is_constant && entry.runs_with_call);
        match &mut entry.content {
            Content::Decision(decision, _) => {
                own.refine(decision, definition.last_roles.as_deref());
                decision.expansion = site;
                let counts = |index: usize| decision.conditions[index].role == Role::Ordinary;
                let is_any_counted = (0..decision.conditions.len()).any(counts);
                entry.switches.retain(|it| it.mutation.condition().map_or(is_any_counted, counts));
                if is_constant {
                    entry.content =
                        Content::Unmeasured(decision.unmeasured(Cause::CompileTime, CONSTANT));
                }
            }
            Content::Function(function) => function.expansion = site,
            Content::Statement(..) | Content::Point(_) if is_constant => return None,
            Content::Point(point) => point.expansion = site,
            Content::Statement(_, expansion) => *expansion = site,
            _ => {}
        }
        Some(entry)
    }

    /// The entry of an expansion that no probe can tell from the others.
    pub fn unmeasured(&self, definition: &Entry, reason: &str) -> Option<Entry> {
        let entry = self.entry(definition)?;
        let site: Unmeasured = match &entry.content {
            Content::Decision(decision, _) => decision.unmeasured(Cause::Macro, reason),
            _ => return None,
        };
        Some(Entry { content: Content::Unmeasured(site), ..entry })
    }
}

impl CountedExpansion {
    /// Gives its conditions the roles that their own tokens would have had.
    fn refine(&self, decision: &mut site::Decision, last_roles: Option<&[Role]>) {
        for (index, condition) in decision.conditions.iter_mut().enumerate() {
            let is_it =
                |(name, _): &&(String, String)| condition.text.strip_prefix('$') == Some(name);
            let tokens =
                self.literals.iter().find(is_it).map(|(_, tokens)| tokens.replace(' ', ""));
            condition.role = match (tokens.as_deref(), condition.is_check) {
                (Some("_"), true) | (Some("true"), false) => Role::Constant(Some(true)),
                (Some("false"), false) => Role::Constant(Some(false)),
                _ => {
                    last_roles.filter(|_| self.is_last_round).map_or(condition.role, |it| it[index])
                }
            };
        }
    }
}
