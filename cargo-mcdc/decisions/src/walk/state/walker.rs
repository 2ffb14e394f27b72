//! The state of the walk, and the few operations that all of its parts need.

use super::collected::Collected;
use super::context::{Context, EnclosingFuture, EvaluationTime};
use super::feedback::CompilerFeedback;
use crate::Options;
use crate::edits::Edits;
use crate::index::CrateIndex;
use crate::macros::MacroDefinition;
use crate::slots::Numbering;
use mcdc_run::{MutantSet, site::Cause};
use mcdc_source::Parsed;
use mcdc_source::items::Items;
use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::path::PathBuf;
use std::rc::Rc;

pub(crate) struct Walker {
    pub options: Options,
    pub feedback: CompilerFeedback,
    /// Set where probes report [slots](crate::slots), as they do on a device.
    pub numbering: Option<Rc<RefCell<Numbering>>>,

    /// Whether this is the first pass, which only fills the three fields below.
    pub is_indexing: bool,
    pub sources: HashMap<PathBuf, Rc<Parsed>>,
    pub items: Items,
    pub index: CrateIndex,

    pub context: Context,
    /// The variables in scope, innermost last.
    pub variables: Vec<LocalVariable>,
    pub macros_in_scope: Vec<Rc<MacroDefinition>>,
    /// The end of the latest inner attribute. Nothing may be inserted before it in its block.
    pub inner_attributes_end: usize,
    /// The files that are being walked, outermost first.
    pub open_files: Vec<PathBuf>,

    /// The changes to the current file.
    pub edits: Edits,
    pub found: Collected,
}

#[derive(Default)]
pub(crate) struct LocalVariable {
    pub name: String,
    /// Set for a parameter that seems to take formatted text.
    pub writer: Option<WriterKind>,
    /// Whether its `let` gives it no value.
    pub is_deferred: bool,
}

#[derive(Clone, Copy)]
pub(crate) enum WriterKind {
    Formatter,
    /// A generic `fmt::Write`. A writer of a known type is neither, since its failure can be tested.
    Generic,
}

impl Walker {
    pub fn new(options: Options, root: Rc<Parsed>) -> Self {
        Self {
            context: Context::root(root.clone(), &options.crate_name),
            items: Items::new(options.edition, options.cfg.clone(), options.dependencies.clone()),
            numbering: options.slots.then(Rc::default),
            options,
            feedback: CompilerFeedback::default(),
            is_indexing: true,
            sources: HashMap::from([(root.path.clone(), root)]),
            index: CrateIndex::default(),
            variables: Vec::new(),
            macros_in_scope: Vec::new(),
            inner_attributes_end: 0,
            open_files: Vec::new(),
            edits: Edits::default(),
            found: Collected::default(),
        }
    }

    /// Walks with a changed context, and then restores it.
    pub fn within(&mut self, change: impl FnOnce(&mut Context), walk: impl FnOnce(&mut Self)) {
        let outer = self.context.clone();
        change(&mut self.context);
        walk(self);
        self.context = outer;
    }

    pub fn at_compile_time(&mut self, walk: impl FnOnce(&mut Self)) {
        self.within(|context| context.body.evaluation = EvaluationTime::CompileTime, walk);
    }

    /// Walks, and then forgets the variables that `walk` has bound.
    pub fn with_scope(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        walk(self);
        self.variables.truncate(outer);
    }

    /// Walks the code at `range`, and inserts `open` before it and `close` after it.
    pub fn wrap(
        &mut self,
        range: Range<usize>,
        [open, close]: [String; 2],
        owner: u64,
        walk: impl FnOnce(&mut Self),
    ) {
        // The space keeps an inserted word apart from a keyword, as in `return!x`.
        let space = if open.starts_with(char::is_alphabetic) { " " } else { "" };
        self.edits.insert(range.start, format!("{space}{open}"), owner);
        walk(self);
        self.edits.insert(range.end, close, owner);
    }

    pub fn variable(&self, name: &str) -> Option<&LocalVariable> {
        self.variables.iter().rfind(|variable| variable.name == name)
    }

    /// Notes that the body just entered is async, and stops at `end`.
    pub fn enter_future(&mut self, end: usize) {
        let outer_variables = self.variables.len();
        self.context.body.future = Some(EnclosingFuture { outer_variables, end });
    }

    /// Whether decisions here are to be counted.
    pub fn is_counting(&self) -> bool {
        !self.is_indexing
            && self.context.build.reach.is_product()
            && (self.context.item.is_marked || !self.options.only_marked)
    }

    /// Whether this pass looks for mutation points.
    pub fn wants_points(&self) -> bool {
        self.options.mutants == MutantSet::All && !self.is_indexing
    }

    /// Why no probe at all can stand here, if that is so.
    pub fn obstacle(&self) -> Option<(Cause, String)> {
        let context = &self.context;
        if context.body.evaluation == EvaluationTime::CompileTime {
            Some((Cause::CompileTime, "the compiler evaluates it, so no test can".into()))
        } else if let Some((cause, reason)) = &context.barrier {
            Some((*cause, reason.to_string()))
        } else if context.body.in_const_fn && !self.options.const_probes {
            Some((Cause::Unsupported, "this toolchain allows no probes in a `const fn`".into()))
        } else {
            None
        }
    }

    /// Whether an assumption can be put to rustc here: code can be inserted, and an error in it
    /// would be this crate's.
    pub fn can_confirm(&self) -> bool {
        self.is_counting() && self.context.barrier.is_none() && !self.context.in_macro.is_exported
    }

    /// Tells the [audit](crate::audit) that `range` holds no decision of the product.
    pub fn exempt(&mut self, range: Range<usize>) {
        let source = &self.context.source;
        if self.is_counting() && source.origin.is_none() {
            self.found.exempt.entry(source.path.clone()).or_default().push(source.extent(&range));
        }
    }

    /// Notes that there is something to measure here, whether or not this build compiles it.
    pub fn note_code(&mut self) {
        self.found.pieces_of_code += usize::from(!self.context.build.in_tests);
    }
}
