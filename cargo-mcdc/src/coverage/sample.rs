//! Runs made up for tests, with no build.

use super::run::{self, Run, Test};
use super::{Coverage, Evidence, Source};
use crate::logic::{Criterion, Formula, Operator};
use mcdc_syntax::site::{self, Cause, Condition, Extent, Kind, Position, Role};
use proptest::test_runner::{Config, RngSeed};

pub const FILE: &str = "src/lib.rs";

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// Whatever is not named to it was not compiled.
#[derive(Clone, Debug)]
pub struct Sample(pub Evidence);

impl Sample {
    pub fn new(text: &str) -> Self {
        let source = Source::new(text);
        let sources = [(FILE.to_owned(), source.hash.clone())].into();
        let run = Run { sources, tests_run: 1, per_test: true, ..Run::default() };
        Self(Evidence { run, sources: [(FILE.to_owned(), source)].into() })
    }

    /// `text` is operands joined by `||` and `&&`. Each of `seen` is as in `TF tests::name`.
    pub fn decision(mut self, text: &str, seen: &[&str]) -> Self {
        let start = self.offset(text);
        let mut conditions = Vec::new();
        let mut operand = |part: &str| {
            let at = start + (part.as_ptr().addr() - text.as_ptr().addr());
            let (extent, same_as) = (self.extent(at, part), conditions.len());
            conditions.push(Condition { text: part.into(), extent, role: Role::Ordinary, same_as });
            Formula::Condition(same_as)
        };
        let terms = text.split("||").map(|term| {
            Formula::join(Operator::And, term.split("&&").map(str::trim).map(&mut operand))
        });
        let formula = Formula::join(Operator::Or, terms);
        let site = site::Decision {
            kind: Kind::If,
            text: text.into(),
            extent: self.extent(start, text),
            function: "subject::f".into(),
            in_macro: false,
            once_a_gap: false,
            formula,
            conditions,
        };
        let mut decision =
            run::Decision { id: text.into(), file: FILE.into(), site, vectors: [].into() };
        for (vector, test) in seen.iter().map(|one| one.split_once(' ').unwrap_or((one, "t"))) {
            decision.vectors.entry(vector.parse().unwrap()).or_default().insert(self.test(test));
        }
        self.0.run.decisions.push(decision);
        self
    }

    /// For a condition of the decision that was added last.
    pub fn role(mut self, condition: usize, role: Role) -> Self {
        self.0.run.decisions.last_mut().unwrap().site.conditions[condition].role = role;
        self
    }

    pub fn unmeasured(mut self, text: &str, cause: Cause) -> Self {
        let site = site::Unmeasured {
            kind: Kind::If,
            text: text.into(),
            extent: self.extent(self.offset(text), text),
            function: "subject::f".into(),
            cause,
            reason: "it is out of reach".into(),
        };
        self.0.run.unmeasured.push(run::Unmeasured { id: text.into(), file: FILE.into(), site });
        self
    }

    /// The function runs up to the next blank line.
    pub fn function(mut self, name: &str, entered: bool) -> Self {
        let start = self.offset(&format!("fn {name}("));
        let text = self.text()[start..].split("\n\n").next().unwrap().trim_end();
        let site = site::Function { name: name.into(), extent: self.extent(start, text) };
        let entered_by = entered.then(|| self.test("t")).into_iter().collect();
        self.0.run.functions.push(run::Function {
            id: name.into(),
            file: FILE.into(),
            site,
            entered_by,
        });
        self
    }

    pub fn try_coverage(self) -> anyhow::Result<Coverage> {
        Coverage::new(self.0, Criterion::Masking, &[])
    }

    pub fn coverage(self) -> Coverage {
        self.try_coverage().unwrap()
    }

    fn test(&mut self, name: &str) -> usize {
        let test = Test { name: Some(name.into()), binary: "subject (lib)".into() };
        let tests = &mut self.0.run.tests;
        tests.iter().position(|known| *known == test).unwrap_or_else(|| {
            tests.push(test);
            tests.len() - 1
        })
    }

    fn text(&self) -> &str {
        &self.0.sources[FILE].text
    }

    fn offset(&self, text: &str) -> usize {
        self.text().find(text).unwrap()
    }

    fn extent(&self, start: usize, text: &str) -> Extent {
        let position = |offset: usize| {
            let lines: Vec<&str> = self.text()[..offset].split('\n').collect();
            Position { line: lines.len(), column: lines.last().unwrap().chars().count() + 1 }
        };
        Extent { start: position(start), end: position(start + text.len()) }
    }
}
