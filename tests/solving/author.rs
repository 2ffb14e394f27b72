//! Writes random code from templates. `SOLVER_SEED` chooses other code than the usual.

use proptest::prelude::Rng;
use proptest::test_runner::{RngAlgorithm, TestRng};

/// What a letter of a template may become, and whether that should be simple. A letter with no
/// choices stands for itself.
pub type Grammar = fn(char, bool) -> &'static [&'static str];

pub struct Author {
    random: TestRng,
    grammar: Grammar,
}

impl Author {
    pub fn new(grammar: Grammar) -> Self {
        let seed = std::env::var("SOLVER_SEED")
            .map_or(1, |seed| seed.parse::<u64>().expect("`SOLVER_SEED` is a number"));
        let seed = seed.to_le_bytes().repeat(4);
        Self { random: TestRng::from_seed(RngAlgorithm::ChaCha, &seed), grammar }
    }

    pub fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.random.next_u32() as usize % choices.len()]
    }

    pub fn expand(&mut self, template: &str) -> String {
        self.expand_at(template, 0)
    }

    fn expand_at(&mut self, template: &str, depth: usize) -> String {
        let part = |letter: char| {
            let is_simple = depth > 2 || self.random.next_u32() >> 31 == 0;
            match (self.grammar)(letter, is_simple) {
                [] => letter.to_string(),
                choices => {
                    let inner = self.pick(choices);
                    self.expand_at(inner, depth + 1)
                }
            }
        };
        template.chars().map(part).collect()
    }
}
