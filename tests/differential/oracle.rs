//! Source text paired with its meaning, which knows nothing of how `cargo mcdc` works.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The parameters of every random function.
#[derive(Clone, Copy)]
pub struct Input {
    pub x: u8,
    pub a: bool,
    pub b: bool,
}

/// How a function is left before its end.
#[derive(Clone, Copy)]
pub enum Exit {
    Return(Option<u8>),
    Panic,
}

pub type Outcome<T> = Result<T, Exit>;

#[derive(Clone)]
pub struct Code<T> {
    pub text: String,
    meaning: Rc<dyn Fn(Input) -> Outcome<T>>,
}

impl<T> Code<T> {
    pub fn new(text: impl Into<String>, meaning: impl Fn(Input) -> Outcome<T> + 'static) -> Self {
        Self { text: text.into(), meaning: Rc::new(meaning) }
    }

    pub fn run(&self, input: Input) -> Outcome<T> {
        (self.meaning)(input)
    }

    /// The same meaning, with its text in place of the `@` in `frame`.
    pub fn framed(self, frame: &str) -> Self {
        Self { text: frame.replace('@', &self.text), ..self }
    }
}

/// Conditions of type `C`, joined by Boolean operators.
#[derive(Clone)]
pub enum Logic<C> {
    Condition(C),
    Not(Box<Self>),
    Join(&'static str, Vec<Self>),
}

impl<C> Logic<C> {
    pub fn width(&self) -> usize {
        match self {
            Self::Condition(_) => 1,
            Self::Not(inner) => inner.width(),
            Self::Join(_, operands) => operands.iter().map(Self::width).sum(),
        }
    }

    /// Evaluates as Rust does, adding a letter to `vector` for each condition.
    pub fn evaluate(
        &self,
        vector: &mut String,
        test: &impl Fn(&C) -> Outcome<bool>,
    ) -> Outcome<bool> {
        let (operator, operands) = match self {
            Self::Condition(condition) => {
                let value = test(condition)?;
                vector.push(if value { 'T' } else { 'F' });
                return Ok(value);
            }
            Self::Not(inner) => return Ok(!inner.evaluate(vector, test)?),
            Self::Join(operator, operands) => (*operator, operands),
        };
        let mut result = operator.starts_with('&');
        for operand in operands {
            match (operator, result) {
                ("&&", false) | ("||", true) => *vector += &"-".repeat(operand.width()),
                ("&&" | "&", _) => result &= operand.evaluate(vector, test)?,
                ("||" | "|", _) => result |= operand.evaluate(vector, test)?,
                _ => result ^= operand.evaluate(vector, test)?,
            }
        }
        Ok(result)
    }
}

/// A decision as the report must show it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decision {
    pub kind: String,
    pub text: String,
    pub vectors: BTreeSet<(String, bool)>,
}

/// Where the meanings record the vectors of one decision.
#[derive(Clone)]
pub struct Recorder(Rc<RefCell<Decision>>);

impl Recorder {
    pub fn new(kind: &str, text: &str) -> Self {
        let (kind, text) = (kind.to_owned(), text.to_owned());
        Self(Rc::new(RefCell::new(Decision { kind, text, vectors: BTreeSet::new() })))
    }

    pub fn record(&self, vector: String, outcome: bool) -> bool {
        self.0.borrow_mut().vectors.insert((vector, outcome));
        outcome
    }

    pub fn record_one(&self, outcome: bool) -> bool {
        self.record(if outcome { "T" } else { "F" }.to_owned(), outcome)
    }

    pub fn decision(&self) -> Decision {
        self.0.borrow().clone()
    }
}
