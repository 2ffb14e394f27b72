//! Follows `mod` and `include!` to their files, by rustc's rules.

use super::attributes::Attributed;
use super::{attributes, source_macros};
use crate::index::FileUse;
use crate::walk::queries::item_names;
use crate::walk::record::{entries, exclusions};
use crate::walk::state::{ComputedInclude, EvaluationTime, Walker};
use crate::{Presence, spans};
use mcdc_run::site::Cause;
use mcdc_source::cfg::Reach;
use mcdc_source::outline::Tokens;
use mcdc_source::tokens::{last_literal, string_literal};
use mcdc_source::{
    ModuleDirectory, ModuleFile, Parsed, PathChoice, Syntax, normalise, path_choices,
};
use mcdc_system::paths::canonical;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::{fs, mem};
use syn::visit::Visit;

pub fn module(walker: &mut Walker, module: &syn::ItemMod) {
    let name = mcdc_source::tokens::unraw(&module.ident);
    let outer_macros = walker.macros_in_scope.len();
    let mut exports_macros = attributes::has_attribute(walker, &module.attrs, "macro_use");
    let inner = |outer: &Rc<[String]>| outer.iter().chain([&name]).cloned().collect();
    walker.context.enter(&item_names::name_of(&module.ident));
    walker.context.module.path = inner(&walker.context.module.path);
    walker.context.module.all_paths = walker.context.module.all_paths.iter().map(inner).collect();
    walker.context.item.self_type = None;

    let paths = path_choices(module);
    if let Some((_, items)) = &module.content {
        let holds = |predicate| walker.options.cfg.holds(predicate) != Some(false);
        let chosen = paths.iter().find(|choice| choice.predicate.as_ref().is_none_or(holds));
        let path = chosen.and_then(|choice| choice.path.as_deref());
        walker.context.module.directory =
            Rc::new(walker.context.module.directory.inline(&name, path));
        items.iter().for_each(|item| walker.visit_item(item));
    } else if walker.context.module.follows_files {
        for PathChoice { path, predicate, range } in paths {
            let mut walk = |walker: &mut Walker| {
                let file = module_file(walker, &name, path.as_deref(), &range);
                if let Some(Syntax::Items(file)) = file.as_deref().map(|file| &file.syntax) {
                    exports_macros |= attributes::has_attribute(walker, &file.attrs, "macro_use");
                }
            };
            match predicate {
                Some(predicate) => {
                    exclusions::under_cfg(walker, &predicate, range.clone(), None, walk)
                }
                None => walk(walker),
            }
        }
    }
    if !exports_macros {
        walker.macros_in_scope.truncate(outer_macros);
    }
}

fn module_file(
    walker: &mut Walker,
    name: &str,
    path: Option<&str>,
    at: &Range<usize>,
) -> Option<Rc<Parsed>> {
    // The mirror cannot stand in for an absolute path.
    if path.is_some_and(|path| Path::new(path).is_absolute()) {
        return None;
    }
    walk_file(walker, walker.context.module.directory.module(name, path), at, false)
}

pub fn include(walker: &mut Walker, call: &syn::Macro) {
    walker.index.is_partial |= string_literal(call.tokens.clone()).is_none();
    let range = spans::macro_range(call);
    match string_literal(call.tokens.clone()).filter(|path| Path::new(path).is_relative()) {
        Some(path) if walker.context.module.follows_files => {
            walk_file(
                walker,
                walker.context.module.directory.included(path.as_ref()),
                &range,
                true,
            );
        }
        _ if walker.context.build.reach == Reach::Removed => walker.note_code(),
        _ => {
            walker.note_code();
            let suffix = last_literal(call.tokens.clone()).unwrap_or_default();
            let context = walker.context.clone();
            walker.found.files.computed_includes.push(ComputedInclude {
                suffix,
                call: range,
                context,
            });
        }
    }
}

pub fn walk_root(walker: &mut Walker, path: &Path) {
    walk_file(walker, ModuleDirectory::of(path.to_owned()), &(0..0), false);
}

/// Walks the file that the text `at` brings in. One that cannot be read is left for rustc to
/// complain of. The indexing pass walks a file once for each use, and the second pass once for them
/// all.
fn walk_file(
    walker: &mut Walker,
    directory: ModuleDirectory,
    at: &Range<usize>,
    is_included: bool,
) -> Option<Rc<Parsed>> {
    let (reach, path) = (walker.context.build.reach, canonical(&directory.file).ok()?);
    if reach == Reach::Removed || walker.context.build.is_discarded {
        scan_removed_file(walker, path);
        return None;
    }
    let source = load(walker, &path).filter(|_| !walker.open_files.contains(&path))?;
    walker.found.files.routes.push(directory.file.clone());
    note_use(walker, &path, at);
    if walker.is_indexing {
        let (module, file) = (walker.context.module.path.to_vec(), source.name.clone());
        walker.index.files.insert(ModuleFile { module, is_included, file });
    }
    let is_done = walker.found.files.walked.get(&path).is_some_and(|(before, _)| *before <= reach);
    if is_done && !(walker.is_indexing && reach.is_product()) {
        walker.note_code();
        return Some(source);
    }
    let outer = (mem::take(&mut walker.edits), mem::take(&mut walker.inner_attributes_end));
    walker.open_files.push(path.clone());
    walker.within(
        |_| {},
        |walker| {
            enter_file(walker, source.clone(), directory);
            walk_source(walker);
            source_macros::rewrite_calls(walker);
        },
    );
    walker.open_files.pop();
    walker.found.files.walked.insert(path, (reach, mem::take(&mut walker.edits)));
    (walker.edits, walker.inner_attributes_end) = outer;
    Some(source)
}

fn note_use(walker: &mut Walker, path: &Path, at: &Range<usize>) {
    let context = &walker.context;
    if walker.is_indexing && context.build.reach.is_product() {
        let (at_compile_time, in_const_fn) =
            (context.body.evaluation == EvaluationTime::CompileTime, context.body.in_const_fn);
        let new = FileUse { module: context.module.path.clone(), at_compile_time, in_const_fn };
        walker.index.uses.entry(path.to_owned()).or_default().push(new);
    } else if walker.is_counting() && context.build.reach == Reach::NotInTests {
        walker.found.files.consulted.push(path.to_owned());
    } else if let Some(discarder) =
        context.build.discarder.as_ref().filter(|_| walker.is_counting())
    {
        let site = exclusions::cfg_site(walker, at, None, discarder.to_string());
        let entries =
            [false, true].map(|is_read| exclusions::presence_entry(walker, site.clone(), is_read));
        walker.found.files.optional.push((path.to_owned(), entries));
    }
}

fn enter_file(walker: &mut Walker, source: Rc<Parsed>, directory: ModuleDirectory) {
    let context = &mut walker.context;
    let uses = walker.index.uses.get(&source.path).filter(|uses| uses.len() > 1);
    if let Some(uses) = uses.filter(|_| !walker.is_indexing) {
        context.module.all_paths = uses.iter().map(|one| one.module.clone()).collect();
        if !uses.iter().all(|one| one.at_compile_time) {
            context.body.evaluation = EvaluationTime::RunTime;
        }
        context.body.in_const_fn |= uses.iter().any(|one| one.in_const_fn);
        context.item.self_type = None;
    }
    (context.source, context.module.directory) = (source, Rc::new(directory));
    (context.item.name_in_file, context.body.declarations, context.barrier) =
        ("".into(), None, None);
    context.build.discarder = None;
    // Whether rustc read the file shows in its dependency file.
    if !matches!(context.build.presence, Presence::Unless(_)) {
        context.build.presence = Presence::Certain;
    }
}

/// Notes whether a file that is not compiled holds any code, at less cost than parsing it.
fn scan_removed_file(walker: &mut Walker, path: PathBuf) {
    let has_code = |tokens: Tokens| {
        !tokens.is_rust() || tokens.has_any(&["fn", "if", "match", "mod", "include"])
    };
    if walker.is_indexing || walker.context.build.in_tests {
        return;
    }
    match fs::read_to_string(&path).map(|text| has_code(Tokens::new(&normalise(&text)))) {
        Ok(false) => walker.found.files.consulted.push(path),
        _ => walker.note_code(),
    }
}

pub fn load(walker: &mut Walker, path: &Path) -> Option<Rc<Parsed>> {
    if !walker.sources.contains_key(path) {
        let source = Parsed::read(path, &walker.options.workspace_root, walker.options.edition)?;
        walker.sources.insert(path.to_owned(), Rc::new(source));
    }
    walker.sources.get(path).cloned()
}

/// Walks the whole of the current file.
pub fn walk_source(walker: &mut Walker) {
    let source = walker.context.source.clone();
    if walker.is_indexing && walker.context.build.reach.is_product() {
        walker.index.learn(&source);
        if let Syntax::Items(file) = &source.syntax {
            walker.items.add_file(walker.context.home(), file);
        }
    }
    match &source.syntax {
        Syntax::Items(file) => {
            // A macro cannot stand as a file's inner attribute, so only `cfg` matters here.
            let (presence, end) = (walker.context.build.presence, || source.text.trim_end().len());
            attributes::with_attributes(
                walker,
                &Attributed::nameless(&file.attrs, &end),
                |walker| {
                    if walker.context.build.presence == Presence::IfCompiled {
                        (walker.context.build.presence, walker.context.build.discarder) =
                            (presence, None);
                    }
                    file.items.iter().for_each(|item| walker.visit_item(item));
                },
            );
        }
        Syntax::Expression(expr) => walker.visit_expr(expr),
        Syntax::Unreadable(why, place) => {
            walker.context.body.evaluation = EvaluationTime::RunTime;
            let reason = format!("cargo mcdc cannot read this file: {why}");
            entries::list_range(walker, place.clone(), Cause::Unsupported, &reason);
            entries::list_unparsed(walker, source.tokens.clone(), Cause::Unsupported, &reason);
        }
    }
}
