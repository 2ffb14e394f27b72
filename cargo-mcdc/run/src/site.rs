//! What the source holds: decisions, functions and statements, and where they stand.
//!
//! Saved runs store these types, so a change here needs a new run format.

use crate::MutantKind;
use mcdc_logic::Formula;
use mcdc_source::{Extent, Position};
use serde::{Deserialize, Serialize};

pub use mcdc_source::Kind;

/// The extent, in its crate root, under which a library or binary that was not built is listed.
pub const WHOLE_TARGET: Extent =
    Extent { start: Position { line: 1, column: 1 }, end: Position { line: 1, column: 1 } };

/// What it takes to cover a condition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Role {
    /// Needs a pair.
    Ordinary,
    /// Has one result whenever it is evaluated, given here if it is known. Not counted.
    Constant(Option<bool>),
    /// One alternative of an or-pattern that cannot fail: covered once a vector has it true.
    /// The last alternative that can be taken is `forced`: true whenever it is evaluated.
    Alternative { forced: bool },
}

impl Role {
    /// The role of a condition that two builds share. It needs a pair if it does in either.
    pub fn stricter(self, other: Self) -> Self {
        match (self, other) {
            _ if self == other => self,
            (Self::Constant(_), Self::Constant(_)) => Self::Constant(None),
            (Self::Ordinary, _) | (_, Self::Ordinary) => Self::Ordinary,
            _ => Self::Alternative { forced: false },
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Condition {
    /// As written, without any `!` or parentheses round it.
    pub text: String,
    pub extent: Extent,
    pub role: Role,
    /// The first condition of this decision that has the same tokens, which may be this one.
    pub same_as: usize,
    /// Whether it is a part of a pattern. Format 1 does not say.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_check: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Decision {
    pub kind: Kind,
    /// As written: the test of an `if` or `while`, an arm's pattern and guard, the
    /// `let PATTERN = VALUE` of a `let … else`, a whole `matches!(…)`, or the `?`.
    pub text: String,
    pub extent: Extent,
    /// The enclosing function, as in [`Function::name`], or `name!` in a macro's definition.
    pub function: String,
    /// Whether it stands in a `macro_rules!` definition, so that each expansion differs.
    pub in_macro: bool,
    pub formula: Formula,
    pub conditions: Vec<Condition>,
    /// Whether it is a `?` on a write to a parameter that is a `fmt::Formatter` or any `fmt::Write`.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_formatting: bool,
    /// `None` in a macro's definition too, for the expansions that only test code makes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<Expansion>,
}

impl Decision {
    pub fn unmeasured(&self, cause: Cause, reason: &str) -> Unmeasured {
        let Self { kind, text, extent, function, expansion, .. } = self.clone();
        Unmeasured { kind, text, extent, function, cause, reason: reason.into(), expansion }
    }
}

/// One expansion of some code in a `macro_rules!` macro.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Expansion {
    /// No other expansion of the same code has it. Moving or reformatting the call leaves it as it is.
    pub id: String,
    /// The file of the outermost call.
    pub file: String,
    pub extent: Extent,
    /// The function that this call is in, or else its module.
    pub function: String,
    /// The name and the tokens of the metavariables that are short enough to tell a reader much.
    pub arguments: Vec<(String, String)>,
}

impl Expansion {
    /// The file and the extent of the outermost call.
    pub fn call(&self) -> (&str, Extent) {
        (&self.file, self.extent)
    }

    /// Whether both can come from the same repetition in one call, or one from the code round the
    /// other's.
    pub fn agrees_with(&self, other: &Self) -> bool {
        let agrees = |(name, tokens): &(String, String)| {
            other.argument(name).is_none_or(|theirs| theirs == tokens)
        };
        self.id == other.id || (self.call() == other.call() && self.arguments.iter().all(agrees))
    }

    /// The tokens of the metavariable `name`, which has no `$`.
    pub fn argument(&self, name: &str) -> Option<&str> {
        self.arguments.iter().find(|(own, _)| own == name).map(|(_, tokens)| tokens.as_str())
    }

    /// The arguments worth showing, which `$parser = self` and `$n = n` are not.
    pub fn telling_arguments(&self) -> impl Iterator<Item = &(String, String)> {
        self.arguments.iter().filter(|(name, tokens)| tokens != name && tokens != "self")
    }

    /// Its key in a run, where the code in the definition has the key `definition`.
    pub fn key(&self, definition: u64) -> u64 {
        crate::stable_hash([&definition.to_string(), &self.id])
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Function {
    /// The path from the crate root: `brake::engage`, `brake::Valve::open`, or
    /// `brake::<Valve as Display>::fmt`.
    pub name: String,
    /// From the `fn` keyword to the closing brace.
    pub extent: Extent,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<Expansion>,
}

/// Code other than a decision that has mutants, each of which replaces the whole of it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MutationPoint {
    pub kind: MutantKind,
    pub text: String,
    pub extent: Extent,
    /// As in [`Decision::function`].
    pub function: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<Expansion>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Cause {
    Macro,
    Generated,
    TooWide,
    Unsupported,
    DidNotCompile,
    /// The only cause that never fails the gate.
    CompileTime,
}

impl Cause {
    pub fn name(self) -> &'static str {
        match self {
            Self::Macro => "macro",
            Self::Generated => "generated",
            Self::TooWide => "too-wide",
            Self::Unsupported => "unsupported",
            Self::DidNotCompile => "did-not-compile",
            Self::CompileTime => "compile-time",
        }
    }
}

/// A decision that has no probes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unmeasured {
    pub kind: Kind,
    pub text: String,
    pub extent: Extent,
    pub function: String,
    pub cause: Cause,
    /// Why, and what the user can do about it.
    pub reason: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expansion: Option<Expansion>,
}

/// Product code with a decision or a function in it, which `cfg` removed from a build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct NotCompiled {
    /// The code that the `cfg` stands on, with its attributes. For a module's file, its `mod` item.
    pub extent: Extent,
    /// The item, named as a function is, or else the function that the code is in.
    pub item: String,
    /// The predicate that does not hold, such as `target_os = "none"`, or else the macro or the
    /// attribute that discarded the code, such as `trace!`.
    pub cfg: String,
}
