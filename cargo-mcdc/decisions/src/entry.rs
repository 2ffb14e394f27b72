//! The record of one decision, function or statement that the walk found, and of how to decode what
//! its probe reports.

use mcdc_run::Mutation;
use mcdc_run::site::{Decision, Expansion, Function, MutationPoint, NotCompiled, Role, Unmeasured};
use mcdc_source::Extent;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// Made from the file, the enclosing function, the text without its layout, and the rank among
    /// equals. It survives edits elsewhere, which keeps incremental compilation effective. Format 1
    /// stored it, so the way that it is made can never change.
    pub id: u64,
    /// What the probe reports. Two builds of a file agree on it only if they agree on its meaning.
    pub probe: u64,
    pub file: String,
    pub presence: Presence,
    /// The macro, attribute or predicate to name if this turns out not to be compiled.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub discarder: Option<String>,
    pub content: Content,
    /// The mutants of a decision or a mutation point, if the build has any.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub switches: Vec<Switch>,
    /// In a macro: whether it runs when the call does, and is in no function or closure of its own.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub runs_with_call: bool,
    /// For the last arm of a `match`, in a repetition: the roles in the last round, which cannot fail.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub last_roles: Option<Vec<Role>>,
}

/// A mutant as a build holds it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Switch {
    pub mutation: Mutation,
    pub replacement: String,
    /// The number that turns it on, or why it could not be built in.
    pub number: Result<u64, String>,
    /// Whether it leaves a loop with no way out.
    pub is_endless: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Presence {
    Certain,
    /// A macro may discard this code. It counts if rustc read [`Entry::marker_variable`].
    IfCompiled,
    /// The same, but code outside this build may expand it, so it cannot be left out silently.
    Exported,
    /// The product has this code and its unit tests lack it. It counts as never run, unless the
    /// product is built too and has a [`Content::Compiled`] with this probe.
    Unless(u64),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Decision(Decision, Decoding),
    Unmeasured(Unmeasured),
    Function(Function),
    Statement(Extent, Option<Expansion>),
    Point(MutationPoint),
    /// A point in a `match` that is reached only if the arm with this probe did not match.
    Passed(u64),
    /// Code that `cfg` removed from this build.
    NotCompiled(NotCompiled),
    /// Product code under a `cfg` that this build kept, so that other builds need not list it.
    Compiled(Extent),
}

/// How a probe's mask becomes vectors.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decoding {
    /// The conditions whose bit holds the value of `!condition`.
    pub inverted: Vec<usize>,
    /// The probe of the arm above, if that arm reports only its matches: any evaluation of this
    /// arm shows that it did not match.
    pub above: Option<u64>,
    /// For an arm that reports only its matches, the mask of its one way not to match. If it has
    /// several, it shares the mask of the arm below.
    pub miss: Option<Vec<u64>>,
    /// Where its conditions start in a mask that it shares with the arms above.
    pub offset: usize,
}

impl Decoding {
    pub fn value(&self, mask: &[u64], condition: usize) -> bool {
        let place = self.offset + condition;
        let bit = mask.get(place / 64).is_some_and(|word| word >> (place % 64) & 1 == 1);
        bit != self.inverted.contains(&condition)
    }
}

impl Entry {
    pub(crate) fn new(id: u64, probe: u64, file: String, content: Content) -> Self {
        let (presence, switches) = (Presence::Certain, Vec::new());
        let (discarder, runs_with_call, last_roles) = (None, false, None);
        Self { id, probe, file, presence, discarder, content, switches, runs_with_call, last_roles }
    }

    /// The name in a *compile marker*, which is an `option_env!` beside a probe. rustc lists each
    /// such variable in its dependency file, so the list shows which probes were compiled.
    pub fn marker_variable(probe: u64) -> String {
        format!("__MCDC_{probe:016x}")
    }

    /// The probe that a compile marker's variable names, and the rest of the variable.
    pub fn probe_of_marker(variable: &str) -> Option<(u64, &str)> {
        let (digits, rest) = variable.strip_prefix("__MCDC_")?.split_at_checked(16)?;
        Some((u64::from_str_radix(digits, 16).ok()?, rest))
    }

    /// The number of the compile marker that lists the rounds of the repetition which `probe` is in.
    pub(crate) fn rounds_probe(probe: u64) -> u64 {
        !probe
    }

    pub fn extent(&self) -> Option<Extent> {
        match &self.content {
            Content::Decision(decision, _) => Some(decision.extent),
            Content::Unmeasured(unmeasured) => Some(unmeasured.extent),
            Content::Function(function) => Some(function.extent),
            Content::Statement(extent, _) => Some(*extent),
            Content::Point(point) => Some(point.extent),
            Content::Passed(_) | Content::NotCompiled(_) | Content::Compiled(_) => None,
        }
    }
}
