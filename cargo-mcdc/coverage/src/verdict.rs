//! The gate's verdict: whether it passed, and each reason why not.

use super::{Level, Ratio, Threshold};
use mcdc_system::exit::Exit;
use mcdc_system::wording::count;
use std::{collections::BTreeSet, fmt};

#[derive(Clone, Debug, Default)]
pub struct Verdict {
    /// Empty when the gate passed. The most serious comes first.
    pub failures: Vec<GateFailure>,
    /// What narrowed the gate, such as `new gaps` or `code changed since main`.
    pub scope: Option<String>,
    /// Whether `--only` kept it to the files that the scope names.
    pub is_for_some_files: bool,
    /// The ids of what has a gap that fails the gate.
    pub failing: BTreeSet<String>,
    /// The ids of what has only gaps that the baseline holds, and that lie in unchanged code.
    /// Without one of the two, the other is enough.
    pub old: BTreeSet<String>,
    /// How many of the baseline's entries have no gap any more.
    pub closed: usize,
    /// Each threshold that was reached.
    pub reached: Vec<ThresholdCheck>,
}

/// One threshold, with the coverage that was compared with it.
#[derive(Clone, Debug, PartialEq)]
pub struct ThresholdCheck {
    pub level: Level,
    pub ratio: Ratio,
    pub threshold: Threshold,
    /// The globs whose threshold this is, or `None` for the general one.
    pub paths: Option<String>,
    pub narrowing: Option<Narrowing>,
}

/// What is left out of a ratio.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Narrowing {
    /// The gaps that the baseline holds.
    Baseline,
    /// The code that has not changed.
    Since,
}

/// What a gap means for the gate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GapStanding {
    Failing,
    /// Listed only, as under a threshold that is met.
    Tolerated,
    /// In the baseline, or in unchanged code.
    Old,
}

#[derive(Clone, Debug, PartialEq)]
pub enum GateFailure {
    TestFailed,
    /// At least one result, in words.
    DiffersWithoutProbes(Vec<String>),
    NoTestRan,
    NothingMarked,
    Below(ThresholdCheck),
    NeverEntered(usize),
    Unmeasured(usize),
    NotCompiled(usize),
    NeedlessJustifications(usize),
}

impl Verdict {
    pub fn passed(&self) -> bool {
        self.failures.is_empty()
    }

    /// For the id of a decision, function, statement or unmeasured decision that has a gap.
    pub fn standing(&self, id: &str) -> GapStanding {
        if self.failing.contains(id) {
            GapStanding::Failing
        } else if self.old.contains(id) {
            GapStanding::Old
        } else {
            GapStanding::Tolerated
        }
    }

    pub fn exit(&self) -> Exit {
        self.failures.first().map_or(Exit::Passed, GateFailure::exit)
    }
}

impl GateFailure {
    pub fn exit(&self) -> Exit {
        match self {
            Self::TestFailed | Self::DiffersWithoutProbes(_) => Exit::TestFailed,
            Self::NoTestRan | Self::NothingMarked => Exit::NoData,
            _ => Exit::GateFailed,
        }
    }
}

impl fmt::Display for ThresholdCheck {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { level, ratio, threshold, paths, narrowing } = self;
        let place = paths.as_ref().map(|paths| format!(" of {paths}")).unwrap_or_default();
        let counts = format!("{} of {}", ratio.met, count(ratio.total, level.unit()));
        let gated = if narrowing.is_some() { "gated " } else { "" };
        let place =
            place + if *narrowing == Some(Narrowing::Since) { " in changed code" } else { "" };
        let relation = if ratio.reaches(*threshold) { "which reaches" } else { "under" };
        write!(out, "{gated}{level} coverage{place} is {ratio} ({counts}), {relation} {threshold}")
    }
}

impl fmt::Display for GateFailure {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TestFailed => write!(out, "a test failed, so this coverage is no evidence"),
            Self::NoTestRan => write!(out, "no test ran"),
            Self::NothingMarked => {
                write!(out, "only marked code is measured, and nothing is marked with `#[mcdc]`")
            }
            Self::Below(check) => check.fmt(out),
            Self::DiffersWithoutProbes(all) => {
                let results = count(all.len(), "result");
                write!(
                    out,
                    "{results} changed with probes, so this coverage is no evidence: {}",
                    all[0]
                )
            }
            Self::NotCompiled(n) => {
                write!(out, "{} of code that no run compiled", count(*n, "piece"))
            }
            Self::NeverEntered(n) => write!(out, "{} never entered", count(*n, "function")),
            Self::Unmeasured(n) => {
                write!(out, "{} neither measured nor justified", count(*n, "decision"))
            }
            Self::NeedlessJustifications(n) => {
                write!(out, "{} no longer needed", count(*n, "justification"))
            }
        }
    }
}
