//! One completed evaluation of a decision.

use super::Formula;
use serde::{Deserialize, Serialize};
use std::{fmt, str::FromStr};

/// The value of each condition, or `None` where it was not evaluated. Written as in `TF-`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct Vector(pub Vec<Option<bool>>);

impl Vector {
    /// The vector that short-circuit evaluation leaves behind, given every condition's value.
    pub fn observe(formula: &Formula, value: impl Fn(usize) -> bool) -> Self {
        let mut values = vec![None; formula.width()];
        formula.evaluate(&mut |index| *values[index].insert(value(index)));
        Self(values)
    }

    pub fn outcome(&self, formula: &Formula) -> bool {
        formula.evaluate(&mut |index| self.0[index] == Some(true))
    }

    /// `T`, `F` or `-`.
    pub fn letter(value: Option<bool>) -> char {
        match value {
            Some(true) => 'T',
            Some(false) => 'F',
            None => '-',
        }
    }
}

impl fmt::Display for Vector {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.pad(&self.0.iter().copied().map(Self::letter).collect::<String>())
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("a vector holds only `T`, `F` and `-`, not {0:?}")]
pub struct NotAValue(char);

impl FromStr for Vector {
    type Err = NotAValue;

    fn from_str(text: &str) -> Result<Self, NotAValue> {
        let value = |letter: char| match letter {
            'T' => Ok(Some(true)),
            'F' => Ok(Some(false)),
            '-' => Ok(None),
            other => Err(NotAValue(other)),
        };
        text.chars().map(value).collect::<Result<_, _>>().map(Self)
    }
}

impl From<Vector> for String {
    fn from(vector: Vector) -> Self {
        vector.to_string()
    }
}

impl TryFrom<String> for Vector {
    type Error = NotAValue;

    fn try_from(text: String) -> Result<Self, NotAValue> {
        text.parse()
    }
}
