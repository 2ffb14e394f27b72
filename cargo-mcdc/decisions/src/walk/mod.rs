//! The walk over a crate that finds each decision and inserts its probes.
//!
//! This file holds the state and the dispatch. Each other file handles one family of syntax.

mod accounts;
mod arms;
mod attributes;
mod blocks;
mod branches;
mod callee;
mod calls;
mod definitions;
mod impl_names;
mod items;
mod modules;
mod operands;
mod positions;
mod preconditions;
mod probe;
mod register;
mod tries;
mod wiring;

use crate::edits::{Edits, Slot};
use crate::macros::{Definition, Seams};
use crate::survey::Survey;
use crate::{Entry, Options, Presence, spans};
use attributes::Attributed;
use mcdc_run::site::Cause;
use mcdc_source::cfg::Reach;
use mcdc_source::items::{Home, Items};
use mcdc_source::{Directory, Extent, Parsed};
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use syn::visit::{self, Visit};
use syn::{Expr, spanned::Spanned};

pub(crate) struct Walker {
    pub options: Options,
    pub items: Items,
    pub survey: Survey,
    /// The first walk only fills the survey.
    pub surveying: bool,
    /// What must stay without probes, with the compiler's complaint about each.
    pub refused: BTreeMap<u64, String>,
    pub sources: HashMap<PathBuf, Rc<Parsed>>,
    pub found: Found,
    pub context: Context,
    /// For the source being walked.
    pub edits: Edits,
    /// The variables in scope, innermost last, each with its type's name if that is known.
    variables: Vec<(String, Option<String>)>,
    pub macros_in_scope: Vec<Rc<Definition>>,
    /// The end of the latest inner attribute: nothing may be inserted before it in its block.
    pub inner_attributes_end: usize,
    /// The files that are being walked, outermost first.
    open_files: Vec<PathBuf>,
}

/// The results of one walk.
#[derive(Default)]
pub(crate) struct Found {
    pub entries: Vec<Entry>,
    pub files: BTreeMap<PathBuf, (Reach, Edits)>,
    /// Each file's path as rustc will spell it.
    pub routes: Vec<PathBuf>,
    /// Files that are included as data.
    quoted: Vec<PathBuf>,
    /// How the computed paths of such files end.
    quoted_suffixes: Vec<String>,
    /// Files that bear on the result, and that rustc would not read.
    pub consulted: Vec<PathBuf>,
    /// Files that a macro may keep from rustc, with the entry for when it does and does not.
    pub optional_files: Vec<(PathBuf, [Entry; 2])>,
    /// For each file, the text that holds no decision of the product.
    pub excused: HashMap<PathBuf, Vec<Extent>>,
    /// How many functions and decisions have been passed, outside test code.
    pieces_of_code: usize,
    pub marks: Vec<Mark>,
    pub computed_includes: Vec<ComputedInclude>,
    /// For each text and function, the offsets at which it occurs.
    ranks: HashMap<u64, Vec<usize>>,
}

impl Found {
    pub fn is_quoted(&self, path: &Path) -> bool {
        self.quoted.iter().any(|quoted| quoted == path)
            || self.quoted_suffixes.iter().any(|suffix| ends_in(path, suffix))
    }
}

fn ends_in(path: &Path, suffix: &str) -> bool {
    !suffix.is_empty() && path.to_string_lossy().ends_with(suffix)
}

/// An `#[mcdc]` attribute. The walk leaves its item for the attribute to hand back.
#[derive(Clone)]
pub(crate) struct Mark {
    pub attribute: Range<usize>,
    pub context: Context,
    pub macros_in_scope: Vec<Rc<Definition>>,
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

/// What encloses the code being walked.
#[derive(Clone)]
pub(crate) struct Context {
    pub source: Rc<Parsed>,
    directory: Rc<Directory>,
    module: Rc<[String]>,
    /// The further modules that this text is compiled in, if its file is used more than once.
    twins: Rc<[Rc<[String]>]>,
    /// The enclosing item as reports name it.
    name: Rc<str>,
    /// The part of that name which this file alone decides. Ids are made from it.
    name_in_file: Rc<str>,
    self_type: Option<Rc<str>>,
    pub reach: Reach,
    /// Whether this is test code, whether or not it is compiled.
    in_tests: bool,
    pub presence: Presence,
    /// As in [`Entry::discarder`].
    discarder: Option<Rc<str>>,
    /// In an argument that its macro does not use.
    is_discarded: bool,
    /// As in [`mcdc_run::site::Decision::once_a_gap`].
    once_a_gap: bool,
    errors: tries::Errors,
    pub marked: bool,
    /// False where the text is not compiled from the mirror, or is only listed.
    pub follows_modules: bool,
    /// Why nothing here can be instrumented.
    pub barrier: Option<(Cause, Rc<str>)>,
    compile_time: bool,
    in_const_fn: bool,
    /// Under a `&`, where a probe could stop a constant being promoted to `'static`.
    borrowed: bool,
    in_macro: bool,
    /// Set within a `macro_rules!` rule that is walked as it is written.
    seams: Option<Rc<Seams>>,
    /// Where probes declare their variables.
    declarations: Option<Slot>,
}

impl Context {
    pub fn root(source: Rc<Parsed>, crate_name: &str) -> Self {
        Self {
            source,
            directory: Rc::default(),
            module: Rc::default(),
            twins: Rc::default(),
            name: crate_name.into(),
            name_in_file: "".into(),
            self_type: None,
            reach: Reach::Product,
            in_tests: false,
            presence: Presence::Certain,
            discarder: None,
            is_discarded: false,
            once_a_gap: false,
            errors: tries::Errors::default(),
            marked: false,
            follows_modules: true,
            barrier: None,
            compile_time: false,
            in_const_fn: false,
            borrowed: false,
            in_macro: false,
            seams: None,
            declarations: None,
        }
    }

    fn home(&self) -> Home<'_> {
        Home { file: &self.source.file().name, module: &self.module }
    }

    fn enter(&mut self, name: &str) {
        self.enter_shown_as(name, name);
    }

    fn enter_shown_as(&mut self, name: &str, shown: &str) {
        self.name = format!("{}::{shown}", self.name).into();
        // Names made by a macro differ between expansions, which count as one.
        if !self.in_macro {
            self.name_in_file = format!("{}::{name}", self.name_in_file).into();
        }
    }

    /// Enters code that runs in a frame of its own.
    fn enter_body(&mut self, is_const: bool) {
        (self.compile_time, self.in_const_fn, self.borrowed) = (false, is_const, false);
        (self.declarations, self.errors.are_impossible) = (None, false);
    }

    fn may_be_discarded(&mut self) {
        if self.presence == Presence::Certain {
            self.presence = Presence::IfCompiled;
        }
    }
}

impl Walker {
    pub fn new(options: Options, root: Rc<Parsed>) -> Self {
        Self {
            context: Context::root(root.clone(), &options.crate_name),
            items: Items::new(options.edition, options.cfg.clone(), options.dependencies.clone()),
            options,
            survey: Survey::default(),
            surveying: true,
            refused: BTreeMap::new(),
            sources: HashMap::from([(root.path.clone(), root)]),
            found: Found::default(),
            edits: Edits::default(),
            variables: Vec::new(),
            macros_in_scope: Vec::new(),
            inner_attributes_end: 0,
            open_files: Vec::new(),
        }
    }

    /// Walks with a changed context, and then restores it.
    fn within(&mut self, change: impl FnOnce(&mut Context), walk: impl FnOnce(&mut Self)) {
        let outer = self.context.clone();
        change(&mut self.context);
        walk(self);
        self.context = outer;
    }

    /// Forgets the variables that `walk` binds.
    fn binding(&mut self, walk: impl FnOnce(&mut Self)) {
        let outer = self.variables.len();
        walk(self);
        self.variables.truncate(outer);
    }

    /// Whether decisions here are to be counted.
    fn is_counting(&self) -> bool {
        let context = &self.context;
        !self.surveying
            && context.reach.is_product()
            && (context.marked || !self.options.only_marked)
    }

    fn crosses_seam(&self, range: &Range<usize>) -> bool {
        self.context.seams.as_ref().is_some_and(|seams| seams.cross(range))
    }

    fn at_compile_time(&mut self, walk: impl FnOnce(&mut Self)) {
        self.within(|context| context.compile_time = true, walk);
    }

    fn expression(&mut self, expr: &Expr) {
        match expr {
            Expr::If(branch) => {
                self.with_declarations(spans::range(expr), |this| this.if_expression(branch))
            }
            Expr::While(repeat) => {
                self.with_declarations(spans::range(expr), |this| this.while_loop(repeat))
            }
            Expr::Match(choice) => {
                self.with_declarations(spans::range(expr), |this| this.match_expression(choice))
            }
            Expr::Try(attempt) => self.question_mark(attempt),
            Expr::Binary(_) | Expr::Unary(_) if self.joins_conditions(expr) => {
                self.boolean_value(expr)
            }
            Expr::Binary(binary) if self.options.taps => self.comparison(binary),
            Expr::Closure(closure) => self.closure(closure),
            Expr::Async(block) => {
                self.within(|c| c.enter_body(false), |this| this.visit_block(&block.block))
            }
            Expr::Const(block) => self.at_compile_time(|this| this.visit_block(&block.block)),
            Expr::Repeat(array) => {
                self.visit_expr(&array.expr);
                self.at_compile_time(|this| this.visit_expr(&array.len));
            }
            Expr::Reference(borrow) => {
                self.excuse_borrow(spans::start(borrow.and_token.span));
                self.within(|c| c.borrowed = true, |this| this.visit_expr(&borrow.expr))
            }
            Expr::Let(binding) => {
                self.visit_expr(&binding.expr);
                self.bind(&binding.pat, None);
            }
            Expr::ForLoop(each) => {
                self.visit_expr(&each.expr);
                self.binding(|this| {
                    this.bind(&each.pat, None);
                    this.visit_block(&each.body);
                });
            }
            _ => visit::visit_expr(self, expr),
        }
    }
}

impl Visit<'_> for Walker {
    fn visit_attribute(&mut self, _: &syn::Attribute) {}

    fn visit_pat(&mut self, _: &syn::Pat) {}

    fn visit_expr(&mut self, expr: &Expr) {
        let end = || spans::range(expr).end;
        self.attributed(&Attributed::nameless(spans::attributes(expr), &end), |this| {
            this.expression(expr)
        });
    }

    fn visit_field_value(&mut self, field: &syn::FieldValue) {
        let end = || spans::range(&field.expr).end;
        self.attributed(&Attributed::nameless(&field.attrs, &end), |this| {
            this.visit_expr(&field.expr)
        });
    }

    fn visit_field(&mut self, field: &syn::Field) {
        let end = || spans::end(field.span());
        self.attributed(&Attributed::nameless(&field.attrs, &end), |this| {
            visit::visit_field(this, field)
        });
    }

    fn visit_variant(&mut self, variant: &syn::Variant) {
        let end = || spans::end(variant.span());
        self.attributed(&Attributed::nameless(&variant.attrs, &end), |this| {
            visit::visit_variant(this, variant)
        });
    }

    fn visit_type(&mut self, declared: &syn::Type) {
        self.at_compile_time(|this| visit::visit_type(this, declared));
    }

    fn visit_generic_argument(&mut self, argument: &syn::GenericArgument) {
        self.at_compile_time(|this| visit::visit_generic_argument(this, argument));
    }

    fn visit_block(&mut self, block: &syn::Block) {
        self.block(block);
    }

    fn visit_item(&mut self, item: &syn::Item) {
        self.item(item);
    }

    fn visit_impl_item(&mut self, item: &syn::ImplItem) {
        self.impl_item(item);
    }

    fn visit_trait_item(&mut self, item: &syn::TraitItem) {
        self.trait_item(item);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.macro_call(call);
    }

    /// Reached only for syntax that syn passes through unparsed.
    fn visit_token_stream(&mut self, tokens: &proc_macro2::TokenStream) {
        self.list_unparsed(
            tokens.clone(),
            Cause::Unsupported,
            "this syntax is newer than cargo mcdc knows",
        );
    }
}
