//! The Boolean structure of a decision, over its numbered conditions.

use serde::{Deserialize, Serialize};
use std::{error::Error, fmt, str::FromStr};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operator {
    And,
    Or,
    EagerAnd,
    EagerOr,
    Xor,
}

impl Operator {
    pub const ALL: [Self; 5] = [Self::And, Self::Or, Self::EagerAnd, Self::EagerOr, Self::Xor];

    pub fn symbol(self) -> &'static str {
        match self {
            Self::And => "&&",
            Self::Or => "||",
            Self::EagerAnd => "&",
            Self::EagerOr => "|",
            Self::Xor => "^",
        }
    }

    /// The operand value that settles the result whatever the other operands are.
    pub fn dominant(self) -> Option<bool> {
        match self {
            Self::And | Self::EagerAnd => Some(false),
            Self::Or | Self::EagerOr => Some(true),
            Self::Xor => None,
        }
    }

    /// Whether operands after a dominant one are skipped.
    pub fn is_lazy(self) -> bool {
        matches!(self, Self::And | Self::Or)
    }

    pub fn apply(self, left: bool, right: bool) -> bool {
        match self {
            Self::And | Self::EagerAnd => left & right,
            Self::Or | Self::EagerOr => left | right,
            Self::Xor => left ^ right,
        }
    }
}

/// Conditions are numbered from 0 in source order, and each number occurs once: a repeated
/// operand is two conditions. Stored as postfix text, so depth is no limit for a reader.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Formula {
    Condition(usize),
    Not(Box<Formula>),
    /// Two or more operands, evaluated from left to right.
    Join(Operator, Vec<Formula>),
}

impl Formula {
    /// Joins operands, merging those that already use `operator`. A lone operand stands as it is.
    pub fn join(operator: Operator, operands: impl IntoIterator<Item = Self>) -> Self {
        let mut flat = Vec::new();
        for operand in operands {
            match operand {
                Self::Join(inner, nested) if inner == operator && flat.is_empty() => flat = nested,
                Self::Join(inner, nested) if inner == operator => flat.extend(nested),
                other => flat.push(other),
            }
        }
        match <[Self; 1]>::try_from(flat) {
            Ok([only]) => only,
            Err(flat) => Self::Join(operator, flat),
        }
    }

    #[must_use]
    /// The same formula, with its conditions numbered from `first`.
    pub fn shifted(&self, first: usize) -> Self {
        match self {
            Self::Condition(index) => Self::Condition(first + index),
            Self::Not(inner) => inner.shifted(first).negated(),
            Self::Join(operator, operands) => {
                Self::join(*operator, operands.iter().map(|operand| operand.shifted(first)))
            }
        }
    }

    pub fn negated(self) -> Self {
        match self {
            Self::Not(inner) => *inner,
            other => Self::Not(Box::new(other)),
        }
    }

    /// The number of conditions.
    pub fn width(&self) -> usize {
        match self {
            Self::Condition(_) => 1,
            Self::Not(inner) => inner.width(),
            Self::Join(_, operands) => operands.iter().map(Self::width).sum(),
        }
    }

    /// Whether all of its operators short-circuit.
    pub fn is_lazy(&self) -> bool {
        match self {
            Self::Condition(_) => true,
            Self::Not(inner) => inner.is_lazy(),
            Self::Join(operator, operands) => {
                operator.is_lazy() && operands.iter().all(Self::is_lazy)
            }
        }
    }

    /// Evaluates as Rust does: `value` is asked only for the conditions that are reached.
    pub fn evaluate(&self, value: &mut impl FnMut(usize) -> bool) -> bool {
        match self {
            Self::Condition(index) => value(*index),
            Self::Not(inner) => !inner.evaluate(value),
            Self::Join(operator, operands) => {
                let mut result = operator.dominant() == Some(false);
                for operand in operands {
                    result = operator.apply(result, operand.evaluate(value));
                    if operator.is_lazy() && operator.dominant() == Some(result) {
                        break;
                    }
                }
                result
            }
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Condition(index) => write!(out, "{index}"),
            Self::Not(inner) => write!(out, "{inner} !"),
            Self::Join(operator, operands) => {
                operands.iter().enumerate().try_for_each(|(k, operand)| match k {
                    0 => write!(out, "{operand}"),
                    _ => write!(out, " {operand} {}", operator.symbol()),
                })
            }
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct MalformedFormula;

impl fmt::Display for MalformedFormula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("the structure of a decision is malformed")
    }
}

impl Error for MalformedFormula {}

impl FromStr for Formula {
    type Err = MalformedFormula;

    fn from_str(text: &str) -> Result<Self, MalformedFormula> {
        let mut stack: Vec<Self> = Vec::new();
        let mut width = 0;
        for word in text.split(' ') {
            let mut pop = || stack.pop().ok_or(MalformedFormula);
            let formula = if word == "!" {
                pop()?.negated()
            } else if let Some(operator) = Operator::ALL.into_iter().find(|o| o.symbol() == word) {
                let (right, left) = (pop()?, pop()?);
                Self::join(operator, [left, right])
            } else if word.parse() == Ok(width) && width < crate::MAX_CONDITIONS {
                width += 1;
                Self::Condition(width - 1)
            } else {
                return Err(MalformedFormula);
            };
            stack.push(formula);
        }
        let [formula] = <[Self; 1]>::try_from(stack).map_err(|_| MalformedFormula)?;
        Ok(formula)
    }
}

impl From<Formula> for String {
    fn from(formula: Formula) -> Self {
        formula.to_string()
    }
}

impl TryFrom<String> for Formula {
    type Error = MalformedFormula;

    fn try_from(text: String) -> Result<Self, MalformedFormula> {
        text.parse()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_round_trips() {
        let text = "0 1 && 2 && 3 4 ^ ! ||";
        assert_eq!(text.parse::<Formula>().unwrap().to_string(), text);
    }

    #[test]
    fn malformed_text_is_refused() {
        for text in ["", "1", "0 0 &&", "&&", "0 &&", "0 1", "!", "0 1 +"] {
            assert_eq!(text.parse::<Formula>(), Err(MalformedFormula), "{text}");
        }
    }

    #[test]
    fn only_lazy_operators_skip_operands() {
        let mut asked = Vec::new();
        let formula: Formula = "0 1 & 2 && 3 ||".parse().unwrap();
        assert!(formula.evaluate(&mut |index| {
            asked.push(index);
            index > 0
        }));
        assert_eq!(asked, [0, 1, 3]);
    }

    #[test]
    fn one_eager_operator_anywhere_makes_a_formula_eager() {
        let is_lazy = |text: &str| text.parse::<Formula>().unwrap().is_lazy();
        assert_eq!(["0 1 && !", "0 1 &", "0 1 & 2 ||"].map(is_lazy), [true, false, false]);
    }

    #[test]
    fn two_negations_cancel() {
        assert_eq!("0 ! !".parse(), Ok(Formula::Condition(0)));
    }

    #[test]
    fn a_stored_formula_reads_back_up_to_the_limit() {
        let chain = |width| (1..width).fold("0".to_owned(), |text, k| format!("{text} {k} &&"));
        let widest = serde_json::Value::from(chain(crate::MAX_CONDITIONS));
        let formula: Formula = serde_json::from_value(widest.clone()).unwrap();
        assert_eq!(serde_json::to_value(formula).unwrap(), widest);
        let error = serde_json::from_value::<Formula>(chain(crate::MAX_CONDITIONS + 1).into());
        assert!(error.unwrap_err().to_string().contains("is malformed"));
    }

    #[test]
    fn shifting_moves_each_condition_and_keeps_the_shape() {
        let shape = |first: usize| {
            Formula::join(
                Operator::And,
                [Formula::Condition(first).negated(), Formula::Condition(first + 1)],
            )
        };
        assert_eq!(shape(0).shifted(2), shape(2));
    }
}
