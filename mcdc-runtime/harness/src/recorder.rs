//! Records what one trial does, and remembers enough to tell whether a later one does anything new.

use crate::operand::{OperandReader, OperandValue};
use crate::progress::ProgressPage;
use crate::protocol::{
    BranchDistance, Comparison, Detail, HitTally, ProbeHit, Tier, Trial, TrialEnding, TrialReport,
    FUEL,
};
use std::cell::RefCell;
use std::collections::{HashMap, VecDeque};
use std::hash::{BuildHasherDefault, Hasher};
use std::{panic, thread};

/// A trial that compares more is in a long loop, and reading operands is most of its time.
const MAX_OPERANDS: u32 = 6000;
/// Yet each operation may read this many, or the end of a long sequence would go unseen.
const OPERANDS_PER_OPERATION: u32 = 2000;
const KEPT_MISMATCHES: usize = 3;
const KEPT_COMPARISONS: usize = 24;
/// This many comparisons before a probe are assumed to belong to its decision.
const TARGET_COMPARISONS: usize = 3;

thread_local! {
    static RECORDER: RefCell<Option<Recorder>> = const { RefCell::new(None) };
}

/// A very cheap hasher, since the keys are already hashes or addresses and this is the innermost
/// loop.
#[derive(Default)]
struct MultiplyHasher(u64);

impl Hasher for MultiplyHasher {
    fn write(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.write_u64(byte.into()));
    }

    fn write_u64(&mut self, word: u64) {
        self.0 = (self.0 ^ word).wrapping_mul(0x9E37_79B9_7F4A_7C15).rotate_left(29);
    }

    fn finish(&self) -> u64 {
        self.0
    }
}

type FastMap<T> = HashMap<u64, T, BuildHasherDefault<MultiplyHasher>>;

/// Counts the hits of one probe with one mask.
struct HitCounter {
    probe: u64,
    mask: Vec<u64>,
    count: u32,
    /// How many trials of this batch have hit it.
    trials: u32,
    first_at: u32,
    last_at: u32,
    buckets_seen: [u8; Tier::COUNT],
}

/// One comparison. Arrays are indexed by whether the left operand was the greater.
#[derive(Default)]
struct ComparisonSite {
    reader: [(usize, Option<OperandReader>); 2],
    left: Option<OperandValue>,
    nearest_now: [Option<u8>; 2],
    nearest_ever: [[Option<u8>; 2]; Tier::COUNT],
}

pub(crate) struct Recorder {
    page: &'static ProgressPage,
    tallies: bool,
    active: bool,
    is_repeating: bool,
    fuel: u64,
    pub out_of_fuel: bool,
    counters: FastMap<HitCounter>,
    hit_keys: Vec<u64>,
    tallied_keys: Vec<u64>,
    sites: FastMap<ComparisonSite>,
    compared_sides: Vec<u32>,
    comparisons: Option<VecDeque<[OperandValue; 2]>>,
    /// For each site, the last comparison that may have been a failed check of a checksum.
    mismatches: Vec<(u32, [OperandValue; 2])>,
    operands_left: u32,
    /// How many operations had begun when `operands_left` was last raised. `None` if no operand is read.
    refilled_at: Option<u64>,
    target: Option<u64>,
    targeted: Vec<[OperandValue; 2]>,
}

impl Recorder {
    pub fn install(page: &'static ProgressPage, tallies: bool) {
        RECORDER.set(Some(Self {
            page,
            tallies,
            active: false,
            is_repeating: false,
            fuel: 0,
            out_of_fuel: false,
            counters: FastMap::default(),
            hit_keys: Vec::new(),
            tallied_keys: Vec::new(),
            sites: FastMap::default(),
            compared_sides: Vec::new(),
            comparisons: None,
            mismatches: Vec::new(),
            operands_left: 0,
            refilled_at: None,
            target: None,
            targeted: Vec::new(),
        }));
    }

    /// Does nothing on another thread, or in an allocator that the recorder itself called.
    pub fn with<T>(work: impl FnOnce(&mut Self) -> T) -> Option<T> {
        RECORDER.try_with(|cell| cell.try_borrow_mut().ok()?.as_mut().map(work)).ok()?
    }

    pub fn begin(&mut self, trial: &Trial) {
        (self.active, self.out_of_fuel, self.fuel) = (true, false, trial.fuel.into());
        self.is_repeating = false;
        self.comparisons = (trial.detail == Detail::Comparisons).then(VecDeque::new);
        (self.operands_left, self.refilled_at) = (MAX_OPERANDS, trial.reads_operands.then_some(0));
        self.target = trial.target.filter(|_| self.comparisons.is_some());
    }

    /// Whether this trial has extra fuel, to tell a hang from code that is only slow.
    pub fn has_extra_fuel(&self) -> bool {
        self.fuel > FUEL.into()
    }

    /// Stops or resumes recording. Fuel is used up either way.
    pub fn set_active(active: bool) {
        Self::with(|recorder| recorder.active = active);
    }

    /// In the later rounds of a loop, a known hit is not counted and no operand is read, or every
    /// longer loop would seem new. Returns the old setting.
    pub fn set_repeating(is_repeating: bool) -> bool {
        Self::with(|it| std::mem::replace(&mut it.is_repeating, is_repeating)) == Some(true)
    }

    /// Fills in `report`, whose ending is set, and says whether the trial did anything new.
    pub fn end(&mut self, trial: &Trial, report: &mut TrialReport) -> bool {
        (self.active, self.fuel) = (false, u64::MAX);
        let learns =
            matches!(trial.detail, Detail::IfNew | Detail::Comparisons) && trial.mutant == 0;
        // What only a failing trial does is kept apart. It explains why a gap is left.
        let (finished, has_run) =
            (report.ending.finished(), report.ending != TrialEnding::NoArgument);
        let tier = Tier { panics: !finished, ..trial.tier };
        let has_new_hits = learns && has_run && self.learn(tier.index());
        let new = has_new_hits && finished;
        let is_expected = trial.tier.panics && matches!(report.ending, TrialEnding::Panicked(_));
        let wanted =
            has_new_hits || is_expected || matches!(trial.detail, Detail::Hits | Detail::Results);
        for key in self.hit_keys.drain(..) {
            let Some(counter) = self.counters.get_mut(&key) else { continue };
            if wanted {
                let (probe, mask) = (counter.probe, counter.mask.clone());
                report.hits.push(ProbeHit {
                    probe,
                    mask,
                    count_bucket: count_bucket(counter.count),
                    first_at: counter.first_at,
                    last_at: counter.last_at,
                });
            }
            counter.count = 0;
            if self.tallies && trial.mutant == 0 {
                self.tallied_keys.extend((counter.trials == 0).then_some(key));
                counter.trials += 1;
            }
        }
        for side_id in self.compared_sides.drain(..) {
            let Some(site) = self.sites.get_mut(&(side_id & !1).into()) else { continue };
            let distance = site.nearest_now[side_id as usize & 1].take().filter(|_| new);
            report.distances.extend(distance.map(|distance| BranchDistance { side_id, distance }));
        }
        let comparison = |[left, right]: [OperandValue; 2]| Comparison {
            left: left.value(),
            right: right.value(),
        };
        let last =
            self.comparisons.take().filter(|_| self.targeted.is_empty()).into_iter().flatten();
        report.comparisons.extend(last.chain(self.targeted.drain(..)).map(comparison));
        report.mismatches.extend(self.mismatches.drain(..).map(|(_, pair)| comparison(pair)));
        new
    }

    /// What the trials since the last call have hit.
    pub fn take_tallies(&mut self) -> Vec<HitTally> {
        let counters = &mut self.counters;
        let tally = |key: u64| {
            let HitCounter { probe, mask, trials, .. } = counters.get_mut(&key)?;
            Some(HitTally { probe: *probe, mask: mask.clone(), trials: std::mem::take(trials) })
        };
        self.tallied_keys.drain(..).filter_map(tally).collect()
    }

    fn learn(&mut self, tier: usize) -> bool {
        let mut new = false;
        for key in &self.hit_keys {
            let Some(counter) = self.counters.get_mut(key) else { continue };
            new |= counter.buckets_seen[tier] & count_bucket(counter.count) == 0;
            counter.buckets_seen[tier] |= count_bucket(counter.count);
        }
        for &side_id in &self.compared_sides {
            let Some(site) = self.sites.get_mut(&(side_id & !1).into()) else { continue };
            let side = side_id as usize & 1;
            let (now, ever) = (site.nearest_now[side], &mut site.nearest_ever[tier][side]);
            if ever.is_none() || now < *ever {
                (*ever, new) = (now, true);
            }
        }
        new
    }

    fn hit(&mut self, probe: u64, mask: &[u64]) {
        let mut hasher = MultiplyHasher::default();
        hasher.write_u64(probe);
        mask.iter().for_each(|&word| hasher.write_u64(word));
        let fresh = || HitCounter {
            probe,
            mask: mask.to_vec(),
            count: 0,
            trials: 0,
            first_at: 0,
            last_at: 0,
            buckets_seen: [0; Tier::COUNT],
        };
        let counter = self.counters.entry(hasher.0).or_insert_with(fresh);
        counter.last_at = self.page.operations_begun() as u32;
        if counter.count == 0 {
            self.hit_keys.push(hasher.0);
            counter.first_at = counter.last_at;
        } else if self.is_repeating {
            return;
        }
        counter.count += 1;
        if self.target == Some(probe) && self.targeted.len() < KEPT_COMPARISONS {
            let latest = self.comparisons.iter().flatten().rev().take(TARGET_COMPARISONS);
            self.targeted.extend(latest.collect::<Vec<_>>().into_iter().rev());
        }
    }

    fn may_read_operand(&mut self) -> bool {
        let is_read = self.active && !self.is_repeating;
        let Some(refilled_at) = self.refilled_at.as_mut().filter(|_| is_read) else { return false };
        if std::mem::replace(refilled_at, self.page.operations_begun()) != *refilled_at {
            self.operands_left = self.operands_left.max(OPERANDS_PER_OPERATION);
        }
        self.operands_left.checked_sub(1).map(|left| self.operands_left = left).is_some()
    }

    fn operand(
        &mut self,
        number: u32,
        type_name: &str,
        read: impl FnOnce(OperandReader) -> OperandValue,
    ) {
        let site = self.sites.entry((number & !1).into()).or_default();
        let reader = &mut site.reader[number as usize & 1];
        // In generic code one site sees several types, and a name's address tells them apart.
        let end = type_name.as_ptr() as usize + type_name.len();
        if reader.0 != end {
            *reader = (end, OperandReader::for_type(type_name));
        }
        let operand = reader.1.map(read);
        if number & 1 == 0 {
            site.left = operand;
            return;
        }
        let (Some(left), Some(right)) = (site.left.take(), operand) else { return };
        let Some((greater, distance)) = left.distance(&right) else { return };
        let nearest = &mut site.nearest_now[usize::from(greater)];
        if nearest.is_none() {
            self.compared_sides.push(number & !1 | u32::from(greater));
        }
        *nearest = Some(nearest.map_or(distance, |before| before.min(distance)));
        if let Some(comparisons) = &mut self.comparisons {
            if comparisons.len() == KEPT_COMPARISONS {
                comparisons.pop_front();
            }
            comparisons.push_back([left, right]);
        }
        if left.may_be_checksum_of(&right) {
            self.mismatches.retain(|(site, _)| *site != number);
            self.mismatches.drain(..(self.mismatches.len() + 1).saturating_sub(KEPT_MISMATCHES));
            self.mismatches.push((number, [left, right]));
        }
    }
}

/// Runs code whose coverage does not count because no test would check it, such as a helper that makes
/// an argument. An audit must still see it.
pub fn unrecorded<T>(make: impl FnOnce() -> T) -> T {
    Recorder::set_active(crate::accesses::is_on());
    let value = make();
    Recorder::set_active(true);
    value
}

fn count_bucket(count: u32) -> u8 {
    1 << if count < 4 { count - 1 } else { (count.ilog2() + 1).min(7) }
}

/// The observer of probes. It unwinds out of a trial that has used up its fuel.
pub fn on_hit(probe: u64, mask: &[u64]) {
    let out_of_fuel = Recorder::with(|recorder| {
        if recorder.active {
            recorder.hit(probe, mask);
        }
        let out_of_fuel = recorder.page.pass(probe, mask) >= recorder.fuel;
        recorder.out_of_fuel |= out_of_fuel;
        out_of_fuel
    });
    if out_of_fuel == Some(true) && !thread::panicking() {
        panic::resume_unwind(Box::new(()));
    }
}

/// The observer of operands. A left operand has an even `site`, and its right one the next.
// The hook's type is a safe `fn`.
#[allow(unsafe_code, clippy::not_unsafe_ptr_arg_deref)]
pub fn on_operand(site: u32, type_name: &'static str, address: *const u8, size: usize) {
    Recorder::with(|recorder| {
        if recorder.may_read_operand() {
            // SAFETY: only the runtime's `tap` calls this, with a reference to a value so named.
            recorder.operand(site, type_name, |reader| unsafe { reader.read(address, size) });
        }
    });
}
