//! Translates the probe hits of the harness's build into events of the measured coverage.

use crate::goals::{Event, Goal, Site};
use mcdc_coverage::Coverage;
use mcdc_decisions::{Content, Switch};
use mcdc_harness::protocol::TrialReport;
use mcdc_measure::{Catalog, public_id};
use mcdc_run::{Mutant, MutantOutcome, Mutation, Run};
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub struct Probes {
    catalog: Catalog,
    /// The site of each entry of the catalog, or `None` if the coverage excludes it.
    sites: Vec<Option<Site>>,
    /// The number of each mutant that the build holds.
    switches: HashMap<(Site, Mutation), u64>,
    /// The probes that report on each site. That an arm was not taken shows in those of later arms.
    reporting: HashMap<Site, Vec<u64>>,
}

/// Finds a site by its key, which is the same in every build of the same source.
struct Keys<'a> {
    coverage: &'a Coverage,
    sites: HashMap<&'a str, Site>,
}

impl<'a> Keys<'a> {
    fn new(coverage: &'a Coverage) -> Self {
        let sites = (0..coverage.decisions.len())
            .map(Site::Decision)
            .chain((0..coverage.functions.len()).map(Site::Function))
            .chain((0..coverage.points.len()).map(Site::Point));
        Self { coverage, sites: sites.map(|it| (it.key(coverage), it)).collect() }
    }

    /// One text can have another structure in another build, and its vectors mean nothing here.
    fn decision(&self, key: &str, site: &mcdc_run::site::Decision) -> Option<usize> {
        let Site::Decision(index) = *self.sites.get(key)? else { return None };
        (self.coverage.decisions[index].site.formula == site.formula).then_some(index)
    }
}

impl Probes {
    pub fn new(catalog: Catalog, coverage: &Coverage) -> Self {
        let keys = Keys::new(coverage);
        let site = |entry: &mcdc_decisions::Entry| match &entry.content {
            Content::Decision(site, _) => {
                keys.decision(&public_id(entry), site).map(Site::Decision)
            }
            Content::Function(_) | Content::Point(_) => keys.sites.get(&*public_id(entry)).copied(),
            _ => None,
        };
        let (sites, mut switches) =
            (Vec::from_iter(catalog.entries.iter().map(site)), HashMap::new());
        for (entry, site) in catalog.entries.iter().zip(&sites) {
            let numbered = |it: &Switch| Some((((*site)?, it.mutation), it.number.clone().ok()?));
            switches.extend(entry.switches.iter().filter_map(numbered));
        }
        let mut probes = Self { catalog, sites, switches, reporting: HashMap::new() };
        for probe in probes.catalog.entries.iter().map(|entry| entry.probe) {
            for event in probes.events_of_word(probe, 0) {
                probes.reporting.entry(event.site()).or_default().push(probe);
            }
        }
        probes
    }

    pub fn switch(&self, site: Site, mutation: Mutation) -> Option<u64> {
        self.switches.get(&(site, mutation)).copied()
    }

    /// The number of a goal's mutant, if it is one.
    pub fn switch_of(&self, goal: Goal) -> Option<u64> {
        self.switch(goal.site, goal.mutation?)
    }

    pub fn events(&self, probe: u64, mask: &[u64]) -> impl Iterator<Item = Event> {
        self.catalog.decode(probe, mask).filter_map(|(entry, vector)| match self.sites[entry]? {
            Site::Decision(decision) => Some(Event::Vector(decision, vector?)),
            Site::Function(function) => Some(Event::Entry(function)),
            Site::Point(point) => Some(Event::Reached(point)),
        })
    }

    /// Whether a trial caused `event`. Only the hits that can show it are decoded.
    pub fn has_event(&self, report: &TrialReport, event: &Event) -> bool {
        let Some(probes) = self.reporting.get(&event.site()) else { return false };
        let hits = report.hits.iter().filter(|hit| probes.contains(&hit.probe));
        hits.flat_map(|hit| self.events(hit.probe, &hit.mask)).any(|it| it == *event)
    }

    pub fn events_in(&self, report: &TrialReport) -> BTreeSet<Event> {
        report.hits.iter().flat_map(|hit| self.events(hit.probe, &hit.mask)).collect()
    }

    /// The sites that this build has compiled.
    pub fn sites(&self) -> HashSet<Site> {
        let entries = self.catalog.entries.iter().zip(&self.sites);
        entries
            .filter(|(entry, _)| self.catalog.is_compiled(entry))
            .filter_map(|it| *it.1)
            .collect()
    }

    /// For each site, the probe that reports it.
    pub fn by_site(&self) -> HashMap<Site, u64> {
        self.catalog
            .entries
            .iter()
            .zip(&self.sites)
            .filter_map(|(entry, site)| Some(((*site)?, entry.probe)))
            .collect()
    }

    pub fn site(&self, probe: u64) -> Option<Site> {
        self.events_of_word(probe, 0).first().map(Event::site)
    }

    /// The events of a hit whose mask has only zeros after its first word.
    pub fn events_of_word(&self, probe: u64, word: u64) -> Vec<Event> {
        let mut mask = [0; mcdc_logic::MAX_CONDITIONS.div_ceil(64)];
        mask[0] = word;
        self.events(probe, &mask).collect()
    }
}

/// What each test of `run` did, by its name.
pub fn events_by_test(run: &Run, coverage: &Coverage) -> BTreeMap<String, BTreeSet<Event>> {
    let (keys, mut by_test) = (Keys::new(coverage), vec![BTreeSet::new(); run.tests.len()]);
    for decision in &run.decisions {
        let Some(index) = keys.decision(&decision.id, &decision.site) else { continue };
        for (vector, tests) in &decision.vectors {
            tests
                .iter()
                .for_each(|&test| _ = by_test[test].insert(Event::Vector(index, vector.clone())));
        }
        note_catches(&mut by_test, index, &decision.mutants);
    }
    for point in run.points.iter().flatten() {
        if let Some(&Site::Point(index)) = keys.sites.get(&*point.id) {
            note_catches(&mut by_test, index, &point.mutants);
        }
    }
    for function in &run.functions {
        if let Some(&Site::Function(index)) = keys.sites.get(&*function.id) {
            function
                .entered_by
                .iter()
                .for_each(|&test| _ = by_test[test].insert(Event::Entry(index)));
        }
    }
    run.tests
        .iter()
        .zip(by_test)
        .filter_map(|(test, events)| Some((test.name.clone()?, events)))
        .collect()
}

/// `index` is that of the decision or the point which has these `mutants`.
fn note_catches(by_test: &mut [BTreeSet<Event>], index: usize, mutants: &[Mutant]) {
    for mutant in mutants {
        let MutantOutcome::Caught(tests) = &mutant.outcome else { continue };
        tests.iter().for_each(|&it| _ = by_test[it].insert(Event::Caught(index, mutant.mutation)));
    }
}
