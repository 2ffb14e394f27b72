//! What encloses the code being walked: its module, its item, its `cfg`, its body and its macro.

use crate::Presence;
use crate::assumption::Assumed;
use crate::edits::Placeholder;
use crate::expansions::path;
use crate::macros::RuleShape;
use mcdc_run::site::Cause;
use mcdc_run::stable_hash;
use mcdc_source::cfg::Reach;
use mcdc_source::items::ModuleContext;
use mcdc_source::{ModuleDirectory, Parsed};
use std::ops::Range;
use std::rc::Rc;
use syn::spanned::Spanned;

#[derive(Clone)]
pub(crate) struct Context {
    pub source: Rc<Parsed>,
    pub module: EnclosingModule,
    pub item: EnclosingItem,
    pub build: BuildConditions,
    pub body: EnclosingBody,
    pub in_macro: EnclosingMacro,
    /// Why this text must stay exactly as it is, if it must. Its decisions are then unmeasured.
    pub barrier: Option<(Cause, Rc<str>)>,
    /// Whether this code gets no mutation points, as the arguments of a logging macro do.
    pub has_no_points: bool,
}

#[derive(Clone, Default)]
pub(crate) struct EnclosingModule {
    pub path: Rc<[String]>,
    /// Every module that this text is compiled as, if its file is used more than once.
    pub all_paths: Rc<[Rc<[String]>]>,
    pub directory: Rc<ModuleDirectory>,
    /// Whether `mod` and `include!` are followed. They are not in a macro, or in a file that is
    /// only listed.
    pub follows_files: bool,
}

#[derive(Clone, Default)]
pub(crate) struct EnclosingItem {
    /// Its name in reports.
    pub name: Rc<str>,
    /// The part of that name which this file alone decides. Ids are made from it.
    pub name_in_file: Rc<str>,
    /// Where it starts in the user's file.
    pub start: usize,
    pub self_type: Option<Rc<str>>,
    /// Whether it has `#[mcdc]`.
    pub is_marked: bool,
}

/// Which builds compile this code.
#[derive(Clone)]
pub(crate) struct BuildConditions {
    pub reach: Reach,
    /// Whether this is test code, whether or not it is compiled.
    pub in_tests: bool,
    pub presence: Presence,
    /// The macro, attribute or predicate that may remove this code.
    pub discarder: Option<Rc<str>>,
    /// Whether this is an argument that its macro does not use.
    pub is_discarded: bool,
}

#[derive(Clone, Default)]
pub(crate) struct EnclosingBody {
    pub evaluation: EvaluationTime,
    pub in_const_fn: bool,
    /// Whether this is in a closure or an async block, where naming a place can change what is
    /// captured.
    pub captures: bool,
    /// Whether this is under a `&`, where a probe could stop a constant being promoted to `'static`.
    pub borrowed: bool,
    /// The same in an array or the like that a method is called on, and may borrow.
    pub is_in_receiver: bool,
    /// Whether a macro or an attribute has been given this code, and may put it in another body.
    pub is_macro_input: bool,
    /// Where probes declare their variables.
    pub declarations: Option<Placeholder>,
    pub future: Option<EnclosingFuture>,
}

/// The body of an async function, block or closure.
#[derive(Clone, Copy)]
pub(crate) struct EnclosingFuture {
    /// How many variables are in scope at its start.
    pub outer_variables: usize,
    pub end: usize,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum EvaluationTime {
    #[default]
    RunTime,
    CompileTime,
    /// The code is written in a constant, but a macro has been given it.
    Unconfirmed,
}

/// The `macro_rules!` definition that the code stands in. Outside one, every field is empty.
#[derive(Clone, Default)]
pub(crate) struct EnclosingMacro {
    /// The part of each probe's [path](crate::expansions) that says what called the macro.
    pub caller_path: Option<Rc<str>>,
    /// Whether other crates may expand it, so that an error in a probe would be theirs.
    pub is_exported: bool,
    /// Whether the code runs when the call does, and is in no function or closure of its own.
    pub runs_with_call: bool,
    /// Set while a rule is walked as it is written, with its metavariables and repetitions.
    pub rule: Option<Rc<RuleShape>>,
}

impl Context {
    pub fn root(source: Rc<Parsed>, crate_name: &str) -> Self {
        Self {
            source,
            module: EnclosingModule { follows_files: true, ..EnclosingModule::default() },
            item: EnclosingItem { name: crate_name.into(), ..EnclosingItem::default() },
            build: BuildConditions {
                reach: Reach::Product,
                in_tests: false,
                presence: Presence::Certain,
                discarder: None,
                is_discarded: false,
            },
            body: EnclosingBody::default(),
            in_macro: EnclosingMacro::default(),
            barrier: None,
            has_no_points: false,
        }
    }

    pub fn home(&self) -> ModuleContext<'_> {
        ModuleContext { file: &self.source.file().name, module: &self.module.path }
    }

    pub fn is_in_macro(&self) -> bool {
        self.in_macro.caller_path.is_some()
    }

    pub fn enter(&mut self, name: &str) {
        self.enter_shown_as(name, name);
    }

    pub fn enter_shown_as(&mut self, name: &str, shown: &str) {
        self.item.name = format!("{}::{shown}", self.item.name).into();
        // Names made by a macro differ between expansions, which share their probes.
        if !self.is_in_macro() {
            self.item.name_in_file = format!("{}::{name}", self.item.name_in_file).into();
        }
    }

    /// Enters code that runs in a stack frame of its own.
    pub fn enter_body(&mut self, in_const_fn: bool) {
        let is_macro_input = self.body.is_macro_input;
        self.body = EnclosingBody { in_const_fn, is_macro_input, ..EnclosingBody::default() };
        self.in_macro.runs_with_call = false;
    }

    pub fn enter_closure(&mut self) {
        self.enter_body(false);
        self.body.captures = true;
    }

    pub fn enter_macro_input(&mut self) {
        (self.body.is_macro_input, self.in_macro.runs_with_call) = (true, false);
        if self.body.evaluation == EvaluationTime::CompileTime {
            self.body.evaluation = EvaluationTime::Unconfirmed;
        }
    }

    pub fn may_be_discarded(&mut self) {
        if self.build.presence == Presence::Certain {
            self.build.presence = Presence::IfCompiled;
        }
    }

    /// Whether the end of a macro's repetition, or a `tt` fragment, cuts through `range`.
    /// Parentheses round such a range could change what an expansion means.
    pub fn crosses_repetition(&self, range: &Range<usize>) -> bool {
        self.in_macro.rule.as_ref().is_some_and(|rule| rule.cuts_through(range))
    }

    /// The same, however deep in `pattern`. There, a repetition could change which checks there are.
    pub fn has_repetition_in(&self, pattern: &syn::Pat) -> bool {
        let varies = |rule: &Rc<RuleShape>| rule.varies_within(&pattern.span().byte_range());
        self.in_macro.rule.as_ref().is_some_and(varies)
    }

    /// The path of the runtime from here.
    pub fn runtime(&self) -> &'static str {
        if self.in_macro.rule.is_some() { "$crate::__mcdc" } else { "crate::__mcdc" }
    }

    /// The [path](crate::expansions) of a probe at `offset`, if that is in a macro.
    pub fn expansion_path(&self, offset: usize) -> Option<String> {
        let caller = self.in_macro.caller_path.as_deref()?;
        let own = self.in_macro.rule.iter().flat_map(|rule| rule.variables_at(offset));
        Some(own.map(path::variable).chain([caller.into()]).collect())
    }

    /// A mutant's number, as the code at `offset` writes it. In a macro, it differs by expansion.
    pub fn mutant_number(&self, number: u64, offset: usize) -> String {
        match self.expansion_path(offset) {
            Some(path) => format!("{}::numbered!({number:#x} {path})", self.runtime()),
            None => format!("{number:#x}"),
        }
    }

    /// The id survives edits elsewhere, so that a later compilation can start from the right answer.
    pub fn assumption_id(&self, assumed: Assumed, range: &Range<usize>) -> u64 {
        let (source, function) = (&self.source, &*self.item.name_in_file);
        let written = source.written_range(range).0;
        let offset = written.start.wrapping_sub(self.item.start);
        let place = format!("{assumed:?} {offset} {}", written.len());
        stable_hash([&source.file().name, function, &place, source.written_text(range)])
    }
}
