//! The one table of the kinds of mutant, and the sets of them that a user can ask for.
//!
//! To add a kind, give it a row, and have the walk of `decisions` record its mutation points.

use serde::{Deserialize, Deserializer, Serialize};
use std::fmt;

/// Each set holds those before it.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
    clap::ValueEnum,
)]
pub enum MutantSet {
    #[default]
    #[value(skip)]
    None,
    /// Conditions and arms
    Conditions,
    /// Also operators, the bodies of functions, and statements
    All,
}

impl MutantSet {
    pub fn is_any(self) -> bool {
        self != Self::None
    }

    /// The flag that asks for it.
    pub fn flag(self) -> Option<&'static str> {
        match self {
            Self::None => None,
            Self::Conditions => Some("--mutants"),
            Self::All => Some("--mutants=all"),
        }
    }

    /// Reads it as the settings have it.
    pub fn of_setting<'de, D: Deserializer<'de>>(setting: D) -> Result<Self, D::Error> {
        match toml::Value::deserialize(setting)? {
            toml::Value::Boolean(false) => Ok(Self::None),
            toml::Value::Boolean(true) => Ok(Self::Conditions),
            toml::Value::String(word) if word == "all" => Ok(Self::All),
            _ => Err(serde::de::Error::custom(r#"expected `true`, `false` or `"all"`"#)),
        }
    }
}

/// All that the commands and the reports know of a kind.
pub struct KindRow {
    pub name: &'static str,
    /// The smallest set that holds it.
    pub set: MutantSet,
    /// What stands before the code in a sentence.
    pub noun: &'static str,
    /// What becomes of the code. Without it, a sentence quotes the replacement.
    pub effect: Option<&'static str>,
    /// What a test does that gets to the code.
    pub reaching: &'static str,
    /// Why such a test may yet see no change.
    pub unchanged: &'static str,
}

macro_rules! kinds {
    ($($kind:ident: $name:literal, $set:ident, $noun:literal, $effect:expr, $reaching:literal, $unchanged:literal;)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        pub enum MutantKind {
            $(#[serde(rename = $name)] $kind,)*
        }

        impl MutantKind {
            pub const ALL: &[Self] = &[$(Self::$kind),*];

            pub fn row(self) -> KindRow {
                match self {
                    $(Self::$kind => KindRow {
                        name: $name,
                        set: MutantSet::$set,
                        noun: $noun,
                        effect: $effect,
                        reaching: $reaching,
                        unchanged: $unchanged,
                    },)*
                }
            }
        }
    };
}

kinds! {
    //         name         set         noun           effect                reaching         unchanged
    True:      "true",      Conditions, "",            Some("always true"),  "evaluates it",  "it is never false";
    False:     "false",     Conditions, "",            Some("always false"), "evaluates it",  "it is never true";
    Boundary:  "boundary",  Conditions, "",            None,                 "evaluates it",  "its sides are never equal";
    Arm:       "arm",       Conditions, "the arm",     Some("never taken"),  "takes the arm", "it is never taken";
    Operator:  "operator",  All,        "",            None,                 "evaluates it",  "both give the same value";
    Body:      "body",      All,        "the body of", None,                 "calls it",      "it is never called";
    Statement: "statement", All,        "",            Some("left out"),     "runs it",       "it never runs";
}

impl fmt::Display for MutantKind {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(self.row().name)
    }
}
