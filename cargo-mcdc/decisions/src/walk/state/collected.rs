//! What one pass of the walk has found so far.

use super::context::Context;
use crate::Entry;
use crate::assumption::Assumption;
use crate::edits::Edits;
use crate::macros::MacroDefinition;
use crate::walk::endless_loops::Forcing;
use mcdc_source::Extent;
use mcdc_source::cfg::Reach;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Collected {
    pub entries: Vec<Entry>,
    pub assumptions: Vec<Assumption>,
    /// For each file, the text that the audit is to pass over.
    pub exempt: HashMap<PathBuf, Vec<Extent>>,
    /// For each text in a function, the offsets at which it occurs. Equal texts differ by this rank.
    pub ranks: HashMap<u64, Vec<usize>>,
    /// How many functions and decisions there have been, outside test code.
    pub pieces_of_code: usize,
    /// How many decisions and macro calls were found to run at compile time.
    pub constants: usize,
    pub calls: Vec<OutermostCall>,
    pub has_probed_macros: bool,
    pub attributes: Vec<AttributeSite>,
    pub files: CollectedFiles,
    pub mutants: CollectedMutants,
}

#[derive(Default)]
pub(crate) struct CollectedFiles {
    /// Each file that was walked, with the builds that have it and its changes.
    pub walked: BTreeMap<PathBuf, (Reach, Edits)>,
    /// Each file's path as rustc will spell it.
    pub routes: Vec<PathBuf>,
    /// The files that `include_str!` or `include_bytes!` takes as data.
    pub data: Vec<PathBuf>,
    /// How the paths of such files end, where a path is computed.
    pub data_suffixes: Vec<String>,
    /// The files that bear on the result, and that rustc would not read.
    pub consulted: Vec<PathBuf>,
    /// The files that a macro may keep from rustc, with the entry for when it does and does not.
    pub optional: Vec<(PathBuf, [Entry; 2])>,
    pub computed_includes: Vec<ComputedInclude>,
}

impl CollectedFiles {
    pub fn is_data(&self, path: &Path) -> bool {
        self.data.iter().any(|data| data == path)
            || self.data_suffixes.iter().any(|suffix| ends_in(path, suffix))
    }
}

fn ends_in(path: &Path, suffix: &str) -> bool {
    !suffix.is_empty() && path.to_string_lossy().ends_with(suffix)
}

#[derive(Default)]
pub(crate) struct CollectedMutants {
    /// The mutants of the operands that are about to be walked, by each operand's bytes.
    pub pending: HashMap<Range<usize>, PendingMutants>,
    /// The mutants that would make an enclosing loop endless.
    pub endless: Vec<Forcing>,
    /// The owners of the edits that are there only for mutants, or for the test generator.
    pub switches: BTreeSet<u64>,
    /// The bytes of the operands of arithmetic, where a looser operator would need parentheses.
    pub operands: HashSet<Range<usize>>,
}

/// The mutants to wrap round one operand when it is walked.
#[derive(Default)]
pub(crate) struct PendingMutants {
    /// The number of the first of the two mutants that force its value.
    pub forced: Option<u64>,
    /// The mutant that moves the boundary of a comparison, as from `<` to `<=`.
    pub boundary: Option<(u64, BoundaryForm)>,
    /// Whether the operand may be a `&bool`.
    pub may_be_borrowed: bool,
}

/// How a comparison gets its other operator.
pub(crate) enum BoundaryForm {
    /// Its operands are borrowed, so one run can try both operators and see whether they differ.
    Borrowing,
    /// It stands twice, and this is the second text. Every test that evaluates it has to be run.
    Copy(String),
}

/// An `#[mcdc]` attribute, with what its item needs to be walked when the attribute sends it back.
#[derive(Clone)]
pub(crate) struct AttributeSite {
    pub attribute: Range<usize>,
    pub context: Context,
    pub macros_in_scope: Vec<Rc<MacroDefinition>>,
    /// Whether the compiler is sure to expand it, and has not yet.
    pub awaited: bool,
}

/// An `include!` whose path is not a literal.
#[derive(Clone)]
pub(crate) struct ComputedInclude {
    /// The last literal in the path.
    pub suffix: String,
    pub call: Range<usize>,
    pub context: Context,
}

impl ComputedInclude {
    pub fn names(&self, path: &Path) -> bool {
        ends_in(path, &self.suffix)
    }
}

/// A macro call in the product, outside any macro's definition.
pub(crate) struct OutermostCall {
    pub id: u64,
    pub path: PathBuf,
    pub range: Range<usize>,
    pub function: String,
    /// The macro's name, if the compiler evaluates the call.
    pub in_constant: Option<String>,
}
