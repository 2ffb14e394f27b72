//! What one search is given.

use super::approach::Approaches;
use super::dictionary::Dictionaries;
use super::grammar::Grammar;
use super::technique::Technique;
use crate::api::{Api, OperationId};
use crate::goals::{Goal, Site};
use crate::probes::Probes;
use crate::sandbox::Executable;
use mcdc_coverage::Coverage;
use mcdc_solve::AdviceTable;
use std::collections::HashMap;

pub struct Problem<'a> {
    pub api: &'a Api<'a>,
    pub grammars: &'a [Grammar],
    pub coverage: &'a Coverage,
    pub advice: &'a AdviceTable,
    pub goals: &'a [Goal],
    pub probes: &'a Probes,
    pub probe_of: HashMap<Site, u64>,
    pub executable: &'a Executable,
    pub dictionaries: Dictionaries,
    pub approaches: Approaches,
    pub without: &'a [Technique],
    /// For each site of a goal, the operations that call the function it stands in.
    pub around: HashMap<Site, Vec<OperationId>>,
}

impl Problem<'_> {
    pub(super) fn uses(&self, technique: Technique) -> bool {
        !self.without.contains(&technique)
    }

    pub fn functions_around(&self, site: Site) -> impl Iterator<Item = OperationId> {
        self.around.get(&site).into_iter().flatten().copied()
    }
}
