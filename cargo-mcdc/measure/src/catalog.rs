//! Merges the entries of every compiled crate, and decodes what their probes report.
//!
//! An entry is a decision, function or statement. A probe reports its id and a mask, which has a
//! bit for each condition that was true.

use crate::instrument::CrateRecord;
use mcdc_decisions::{Content, Entry, Presence, ProbeExpansion, Switch};
use mcdc_logic::{Formula, Vector};
use mcdc_source::Unit;
use rustc_hash::FxHashMap;
use std::collections::{BTreeMap, BTreeSet};

const FROM_ANOTHER_CRATE: &str = "on a device, the expansions of another crate's macro cannot be \
    told apart; define the macro in this crate, or justify this call";

#[derive(Default)]
pub struct Catalog {
    /// One for each probe, however many crates hold it.
    pub entries: Vec<Entry>,
    pub sources: BTreeMap<String, String>,
    pub units: BTreeSet<Unit>,
    /// As in [`CrateRecord::dropped`], for any crate.
    pub dropped: BTreeSet<u64>,
    by_probe: FxHashMap<u64, usize>,
    /// The probes that rustc has compiled, of those that a macro may discard.
    compiled_probes: BTreeSet<u64>,
    /// The ids, in macro definitions, whose expansions outside tests all have entries of their own.
    superseded: BTreeSet<u64>,
}

/// An index into [`Catalog::entries`], and the vector if that entry is a decision.
pub type DecodedHit = (usize, Option<Vector>);

/// The id under which a run stores the entry.
pub fn public_id(entry: &Entry) -> String {
    format!("{:016x}", entry.id)
}

impl Catalog {
    /// Each record comes with whether its crate is measured.
    pub fn new(records: Vec<(CrateRecord, bool)>) -> Self {
        let (mut catalog, mut expansions) = (Self::default(), Vec::new());
        for (record, is_measured) in records {
            catalog.compiled_probes.extend(record.compiled_probes);
            catalog.dropped.extend(record.dropped);
            // A device has slots only for the expansions of its crates' own macros.
            let own = BTreeSet::from_iter(record.entries.iter().map(|it| it.probe));
            let is_apart = |it: &ProbeExpansion| record.slots.is_none() || own.contains(&it.probe);
            let counted = record.expansions.iter().filter(|_| is_measured);
            expansions.extend(counted.map(|it| (it.clone(), is_apart(it))));
            if is_measured {
                catalog.sources.extend(record.sources);
                catalog.units.extend(record.unit);
                record.entries.into_iter().for_each(|entry| catalog.add(entry));
            }
        }
        catalog.expand(&expansions);
        catalog
    }

    /// Adds an entry for each expansion. The flag says whether its hits can be told from others'.
    fn expand(&mut self, expansions: &[(ProbeExpansion, bool)]) {
        let (mut shared, mut entries) = (BTreeSet::new(), Vec::new());
        for (expansion, is_apart) in expansions {
            let Some(definition) = self.entry(expansion.probe).cloned() else { continue };
            if !expansion.counts_for_itself() {
                self.compiled_probes.insert(expansion.own_probe());
                shared.extend(expansion.is_product.then_some(definition.id));
            } else if *is_apart || matches!(definition.content, Content::Decision(..)) {
                self.superseded.insert(definition.id);
            }
            entries.extend(match *is_apart || !expansion.counts_for_itself() {
                true => expansion.entry(&definition),
                false => expansion.unmeasured(&definition, FROM_ANOTHER_CRATE),
            });
        }
        self.superseded = &self.superseded - &shared;
        // Two builds can have different macro calls at one column. A hit then counts for neither.
        let mut unclear = Vec::new();
        for entry in entries {
            if self.entry(entry.probe).is_some_and(|known| known.id != entry.id) {
                unclear.push(entry.probe);
                self.entries.push(entry);
            } else {
                self.add(entry);
            }
        }
        unclear.iter().for_each(|probe| _ = self.by_probe.remove(probe));
    }

    /// Whether the entry is in a macro's definition, and only its expansions count.
    pub fn is_superseded(&self, entry: &Entry) -> bool {
        self.superseded.contains(&entry.id)
    }

    fn add(&mut self, mut entry: Entry) {
        let index = *self.by_probe.entry(entry.probe).or_insert(self.entries.len());
        let Some(known) = self.entries.get_mut(index) else { return self.entries.push(entry) };
        match (known.presence, entry.presence) {
            // rustc has not seen the switches of code that this build lacks.
            (_, Presence::Unless(_)) => entry.switches.clear(),
            (Presence::Unless(_), _) => return *known = entry,
            (Presence::IfCompiled, _) | (_, Presence::Certain) => known.presence = entry.presence,
            _ => {}
        }
        known.switches.extend(entry.switches);
        if let (Content::Decision(known, _), Content::Decision(other, _)) =
            (&mut known.content, &entry.content)
        {
            reconcile(known, other);
        }
    }

    pub fn entry(&self, probe: u64) -> Option<&Entry> {
        self.by_probe.get(&probe).map(|index| &self.entries[*index])
    }

    /// The mutant switches of each decision and mutation point, by [`Self::key_of`]. A mutant is
    /// available if any crate compiled it in.
    pub fn switches(&self) -> FxHashMap<(String, Option<Formula>), Vec<&Switch>> {
        let mut all = FxHashMap::<_, Vec<&Switch>>::default();
        for entry in self.entries.iter().filter(|it| !it.switches.is_empty()) {
            let formula = match &entry.content {
                Content::Decision(site, _) => Some(site.formula.clone()),
                Content::Point(_) => None,
                _ => continue,
            };
            all.entry((public_id(entry), formula)).or_default().extend(&entry.switches);
        }
        for own in all.values_mut() {
            own.sort_by_key(|it| (it.mutation, it.number.is_err()));
            own.dedup_by_key(|it| it.mutation);
        }
        all
    }

    /// Takes what [`mcdc_run::Run::mutant_lists`] gives.
    pub fn key_of(id: &str, formula: Option<&Formula>) -> (String, Option<Formula>) {
        (id.split('-').next().unwrap_or(id).into(), formula.cloned())
    }

    /// Whether the entry's code is known to have been compiled. A hit would prove that too.
    pub fn is_compiled(&self, entry: &Entry) -> bool {
        match entry.presence {
            Presence::Certain => true,
            Presence::Unless(product) => !self.by_probe.contains_key(&product),
            Presence::IfCompiled | Presence::Exported => {
                self.compiled_probes.contains(&entry.probe)
            }
        }
    }

    /// Decodes a hit. Reaching a `match` arm also shows that each arm above it did not match.
    pub fn decode(&self, probe: u64, mask: &[u64]) -> impl Iterator<Item = DecodedHit> {
        let mut next = Some((probe, false));
        std::iter::from_fn(move || {
            let (probe, has_missed) = next.take()?;
            let index = *self.by_probe.get(&probe)?;
            let vector = match &self.entries[index].content {
                Content::Decision(site, decoding) => {
                    let mask = decoding.miss.as_deref().filter(|_| has_missed).unwrap_or(mask);
                    next = decoding.above.map(|above| (above, true));
                    Some(Vector::observe(&site.formula, |condition| {
                        decoding.value(mask, condition)
                    }))
                }
                Content::Passed(above) => {
                    next = Some((*above, true));
                    None
                }
                _ => None,
            };
            Some((index, vector))
        })
    }
}

/// Two builds of a decision may differ in their `cfg`. A condition is constant only if it is so in both.
pub fn reconcile(known: &mut mcdc_run::site::Decision, other: &mcdc_run::site::Decision) {
    known.is_formatting &= other.is_formatting;
    for (known, other) in known.conditions.iter_mut().zip(&other.conditions) {
        known.role = known.role.stricter(other.role);
    }
}
