//! The input of one search, which all of its workers share.

use super::dictionary::Dictionaries;
use super::grammar::Grammar;
use super::leaves::LeafMutator;
use super::routes::GoalRoutes;
use super::technique::Technique;
use crate::api::{Api, OperationId};
use crate::builds::Probes;
use crate::emit::TypeInspection;
use crate::goals::{Goal, Site};
use crate::harness::Executable;
use mcdc_coverage::Coverage;
use mcdc_solve::AdviceTable;
use std::collections::{BTreeMap, HashMap};

pub struct SearchProblem<'a> {
    pub api: &'a Api<'a>,
    pub inspection: &'a TypeInspection<'a>,
    pub grammars: &'a [Grammar],
    pub coverage: &'a Coverage,
    pub advice: &'a AdviceTable,
    pub goals: &'a [Goal],
    pub probes: &'a Probes,
    pub probe_of: HashMap<Site, u64>,
    pub executable: &'a Executable,
    pub dictionaries: Dictionaries,
    /// The crate's files, its integration tests and its examples, by name.
    pub texts: &'a BTreeMap<String, String>,
    pub routes: GoalRoutes<'a>,
    pub without: &'a [Technique],
    /// For each site of a goal, the operations that call the function it stands in.
    pub enclosing_functions: HashMap<Site, Vec<OperationId>>,
}

impl SearchProblem<'_> {
    pub(super) fn uses(&self, technique: Technique) -> bool {
        !self.without.contains(&technique)
    }

    /// Whether a site has a comparison in it.
    pub(super) fn compares(&self, site: Site) -> bool {
        let signs = ["==", "!=", " <", " >"];
        !matches!(site, Site::Function(_))
            && signs.iter().any(|it| site.text(self.coverage).contains(it))
    }

    /// A mutator for leaves that favours the literals of the target's function.
    pub(super) fn leaves(&self, target: Option<Site>, rng: &mut fastrand::Rng) -> LeafMutator<'_> {
        let Dictionaries { near, code, everything } = &self.dictionaries;
        let near = target.and_then(|site| near.get(&site)).unwrap_or(code);
        LeafMutator {
            rng: rng.fork(),
            dictionaries: [near, code, everything],
            prefers_small: false,
        }
    }

    /// One of the grammars in which a test may end with `entry`.
    pub(super) fn grammar_with(
        &self,
        entry: OperationId,
        allows_private: bool,
        rng: &mut fastrand::Rng,
    ) -> Option<usize> {
        let having = (0..self.grammars.len())
            .filter(|&at| self.grammars[at].entries.binary_search(&entry).is_ok());
        let (private, public): (Vec<_>, Vec<_>) =
            having.partition(|&at| self.grammars[at].is_private);
        let is_private = allows_private && !private.is_empty() && (public.is_empty() || rng.bool());
        rng.choice(if is_private { private } else { public })
    }

    /// For the grammar of the public API, one that may add the helpers of some module of tests.
    pub(super) fn with_helpers(&self, grammar: usize, rng: &mut fastrand::Rng) -> usize {
        let public = self.grammars.partition_point(|it| !it.is_private);
        if grammar == 0 && public > 1 && rng.bool() { rng.usize(1..public) } else { grammar }
    }

    pub fn functions_around(&self, site: Site) -> impl Iterator<Item = OperationId> {
        self.enclosing_functions.get(&site).into_iter().flatten().copied()
    }
}
