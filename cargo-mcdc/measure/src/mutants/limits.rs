//! Stops a test that takes too much time, memory or output under a mutant.
//!
//! A real bug would meet none of these limits in the user's own test run. So reaching one catches
//! the mutant only if the test is known to hang.

use super::hang::HangDetector;
use mcdc_runtime::control::PASSED;
use serde::{Deserialize, Serialize};
use std::ops::Add;
use std::time::{Duration, Instant};

const GIGABYTE: u64 = 1 << 30;
/// How often a run's processes are looked at. Most are over before the first time.
const PERIOD: Duration = Duration::from_millis(40);
/// How many steps the examination for a hang takes, under brief limits and under full ones.
const BRIEF_STEPS: usize = 40;
const FULL_STEPS: usize = 400;

/// What a run has taken, or may take.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct ResourceUsage {
    /// Without the time in which it waited for a processor, so that a busy machine stops no test.
    pub time: Duration,
    pub processor_time: Duration,
    probes: u64,
    /// In bytes.
    memory: u64,
    output: u64,
}

/// Of one run after the other.
impl Add for ResourceUsage {
    type Output = Self;

    fn add(self, next: Self) -> Self {
        Self {
            time: self.time + next.time,
            processor_time: self.processor_time + next.processor_time,
            probes: self.probes + next.probes,
            memory: self.memory.max(next.memory),
            output: self.output + next.output,
        }
    }
}

#[derive(Clone, Copy)]
pub struct ResourceLimits {
    /// A run that passes more probes than these is examined for a hang.
    max: ResourceUsage,
    /// Whether such a run is then stopped.
    is_brief: bool,
    /// How many steps the examination takes.
    steps: usize,
}

impl ResourceLimits {
    pub fn of_time(time: Duration) -> Self {
        let (processor_time, [probes, memory, output]) = (Duration::MAX, [u64::MAX; 3]);
        let max = ResourceUsage { time, processor_time, probes, memory, output };
        Self { max, is_brief: false, steps: FULL_STEPS }
    }

    /// For a test that takes `usual` with no mutant. One that is not `self_contained` may be
    /// polling for something outside, and so is examined late.
    pub fn full(usual: ResourceUsage, is_self_contained: bool) -> Self {
        let max = ResourceUsage {
            time: 10 * usual.time + Duration::from_secs(3),
            processor_time: 10 * usual.time.max(usual.processor_time) + Duration::from_secs(1),
            probes: 20 * usual.probes + if is_self_contained { 1_000_000 } else { 10_000_000 },
            memory: 2 * usual.memory + GIGABYTE,
            output: 2 * usual.output + GIGABYTE,
        };
        Self { max, is_brief: false, steps: FULL_STEPS }
    }

    /// For a first try, after which the other tests get their turn: one of them may fail at once.
    pub fn brief(usual: ResourceUsage, examines: bool) -> Self {
        let max = ResourceUsage {
            time: 3 * usual.time + Duration::from_millis(60),
            probes: 3 * usual.probes + 100_000,
            ..Self::full(usual, true).max
        };
        Self { max, is_brief: true, steps: if examines { BRIEF_STEPS } else { 0 } }
    }
}

pub enum Overrun {
    Hang,
    /// A limit was reached, but the test might yet have passed. Holds words such as "run for 3 s".
    Limit(String),
}

pub struct Watchdog<'a> {
    detector: HangDetector<'a>,
    limits: ResourceLimits,
    /// Whether the mutant leaves a loop with no way out.
    is_endless: bool,
    /// It is moved on by the time for which we have paused the test.
    start: Instant,
    /// The time on a processor that the test has spent while paused.
    wasted: Duration,
    last_look: Instant,
    queued: Duration,
    /// As of the last look at the processes.
    usage: ResourceUsage,
    has_examined: bool,
}

impl<'a> Watchdog<'a> {
    pub fn start(detector: HangDetector<'a>, limits: ResourceLimits, is_endless: bool) -> Self {
        let (start, queued, usage) = (Instant::now(), Duration::ZERO, ResourceUsage::default());
        let (wasted, last_look, has_examined) = (Duration::ZERO, start, false);
        Self { detector, limits, is_endless, start, wasted, last_look, queued, usage, has_examined }
    }

    pub fn usage(&self) -> ResourceUsage {
        let probes = self.detector.control.get(PASSED).unwrap_or(0);
        let time = self.start.elapsed().saturating_sub(self.queued);
        ResourceUsage { time, probes, ..self.usage }
    }

    pub fn overrun(&mut self) -> Option<Overrun> {
        let ResourceLimits { max, is_brief, steps } = self.limits;
        if !self.has_examined && self.usage().probes > max.probes {
            let (paused, used) = (Instant::now(), self.processor_time());
            if self.is_endless || self.detector.repeats_itself(steps) {
                return Some(Overrun::Hang);
            } else if is_brief {
                return Some(Overrun::Limit("run for longer than usual".into()));
            }
            (self.has_examined, self.start) = (true, self.start + paused.elapsed());
            self.wasted = self.processor_time().saturating_sub(used);
        }
        if self.last_look.elapsed() < PERIOD {
            return None;
        }
        let ResourceUsage { time, processor_time, memory, output, .. } = self.look();
        let excess = if memory > max.memory {
            format!("taken over {} GB of memory", max.memory / GIGABYTE)
        } else if output > max.output {
            format!("written over {} GB", max.output / GIGABYTE)
        } else if time > max.time || processor_time > max.processor_time {
            if !is_brief && (self.detector.is_deadlocked() || self.detector.repeats_itself(steps)) {
                return Some(Overrun::Hang);
            }
            let limit = if time > max.time { max.time } else { max.processor_time };
            format!("run for over {} s", limit.as_secs())
        } else {
            return None;
        };
        Some(if self.is_endless { Overrun::Hang } else { Overrun::Limit(excess) })
    }

    fn processor_time(&self) -> Duration {
        self.detector.marker.processor_time().saturating_sub(self.wasted)
    }

    fn look(&mut self) -> ResourceUsage {
        let (processes, last) = (self.detector.marker.processes(), self.usage);
        let each = || processes.iter();
        self.queued = each().map(|it| it.time_queued()).fold(self.queued, Duration::max);
        self.last_look = Instant::now();
        self.usage = ResourceUsage {
            processor_time: last.processor_time.max(self.processor_time()),
            memory: last.memory.max(each().map(|it| it.memory()).sum()),
            output: last.output.max(each().map(|it| it.output()).sum()),
            ..self.usage()
        };
        self.usage
    }
}
