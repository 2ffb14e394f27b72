//! What to measure in one crate.

use mcdc_run::MutantSet;
use mcdc_source::Dependencies;
use mcdc_source::cfg::Cfg;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub crate_name: String,
    pub edition: u16,
    pub cfg: Cfg,
    /// Files are named relative to this. It has no symbolic links.
    pub workspace_root: PathBuf,
    pub dependencies: Dependencies,
    /// Whether the crate depends on the `#[mcdc]` attribute.
    pub has_attribute: bool,
    pub only_marked: bool,
    pub statements: bool,
    /// Whether lone comparisons, `|=`, `for`, assertions and the checks of a `let` count too.
    pub strict: bool,
    /// Show the operands of comparisons to the test generator.
    pub taps: bool,
    /// The mutants to build in, each behind a switch.
    pub mutants: MutantSet,
    /// Whether probes report [slots](crate::Slots) in place of ids.
    pub slots: bool,
    pub is_optimised: bool,
    /// Whether the runtime's probes can be called from a `const fn`.
    pub const_probes: bool,
    /// Macros whose arguments the user declares to be ordinary code.
    pub enter: Vec<String>,
    /// Macros whose arguments the user declares not to be code.
    pub ignore: Vec<String>,
    pub infallible: Infallible,
    /// From [`Instrumenter::unlikely`](crate::Instrumenter::unlikely). It changes only how many
    /// compilations are needed.
    pub unlikely: BTreeSet<u64>,
}

/// The `?`s that are assumed never to fail. Those that rustc confirms are constant.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Infallible {
    #[default]
    None,
    /// By the ids of their entries.
    These(BTreeSet<u64>),
    All,
}

impl Infallible {
    pub(crate) fn contains(&self, id: u64) -> bool {
        match self {
            Self::None => false,
            Self::These(ids) => ids.contains(&id),
            Self::All => true,
        }
    }
}
