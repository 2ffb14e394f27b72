//! Parses one crate's files for the solver, and finds the function that holds a decision.

use super::cache::TypeCache;
use super::code::{Bodies, FunctionBody};
use super::impls::Impls;
use super::uses::Uses;
use mcdc_source::items::{DefId, Items, ModuleContext, ScopeId};
use mcdc_source::{Extent, Parsed, Source, Syntax, Unit};
use std::cell::OnceCell;
use std::collections::BTreeMap;

pub struct ParsedProgram {
    pub items: Items,
    pub impls: Impls,
    files: BTreeMap<String, ProgramFile>,
    /// A file that did not parse may hold an `impl` or a macro that changes what other code means.
    has_unread_file: bool,
    pub(super) uses: OnceCell<Uses>,
    pub(super) cache: TypeCache,
}

struct ProgramFile {
    syntax: syn::File,
    /// The first module that it is, or is included in.
    module: Vec<String>,
    /// Whether the file is compiled as that module only, so that its names have one meaning.
    is_one_module: bool,
    /// The file's functions, each with the extent of its body, in order.
    functions: Vec<(Extent, DefId)>,
    bodies: OnceCell<Bodies>,
}

impl ParsedProgram {
    pub fn new(unit: &Unit, sources: &BTreeMap<String, Source>) -> Self {
        let parse = |name: &String| {
            let text = sources.get(name)?.text.clone();
            match Parsed::new(name.into(), name.clone(), text, unit.edition).syntax {
                Syntax::Items(file) => Some(file),
                Syntax::Expression(value) => Some(syn::parse_quote!(const _: () = #value;)),
                Syntax::Unreadable(..) => None,
            }
        };
        Self::of(unit, parse)
    }

    /// A crate of one file.
    pub fn of_file(syntax: &syn::File) -> Self {
        let root = mcdc_source::ModuleFile::default();
        let unit = Unit { edition: 2024, files: [root].into(), ..Unit::default() };
        Self::of(&unit, |_| Some(syntax.clone()))
    }

    pub(super) fn of(unit: &Unit, parse: impl Fn(&String) -> Option<syn::File>) -> Self {
        let mut items = Items::new(unit.edition, unit.cfg.clone(), unit.dependencies.clone());
        let (mut files, mut has_unread_file) = (BTreeMap::<String, ProgramFile>::new(), false);
        for module_file in &unit.files {
            if let Some(file) = files.get_mut(&module_file.file) {
                file.is_one_module = false;
            } else if let Some(syntax) = parse(&module_file.file) {
                let (module, is_one_module) =
                    (module_file.module.clone(), !module_file.is_included);
                let (functions, bodies) = Default::default();
                let file = ProgramFile { syntax, module, is_one_module, functions, bodies };
                files.insert(module_file.file.clone(), file);
            } else {
                has_unread_file = true;
                continue;
            }
            items.add_file(
                ModuleContext { file: &module_file.file, module: &module_file.module },
                &files[&module_file.file].syntax,
            );
        }
        for (id, definition) in items.definitions() {
            if let Some((function, file)) = items.function(id).zip(files.get_mut(&*definition.file))
            {
                file.functions.push((function.body, id));
            }
        }
        files.values_mut().for_each(|file| file.functions.sort());
        let contexts = files
            .iter()
            .map(|(file, one)| (ModuleContext { file, module: &one.module }, &one.syntax));
        let impls = Impls::of(&items, contexts);
        Self {
            impls,
            items,
            files,
            has_unread_file,
            uses: OnceCell::new(),
            cache: TypeCache::default(),
        }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = (ModuleContext<'_>, &syn::File)> {
        self.files
            .iter()
            .map(|(file, one)| (ModuleContext { file, module: &one.module }, &one.syntax))
    }

    /// The innermost function that holds `extent`.
    pub fn function_at(&self, file: &str, extent: Extent) -> Option<DefId> {
        let functions = &self.files.get(file)?.functions;
        let begun = functions.partition_point(|(body, _)| body.start <= extent.start);
        functions[..begun].iter().rfind(|(body, _)| body.contains(extent)).map(|(_, id)| *id)
    }

    pub fn code(&self, function: DefId) -> Option<&FunctionBody> {
        let file = self.files.get(&*self.items.get(function).file)?;
        let bodies = file.bodies.get_or_init(|| Bodies::of(&file.syntax));
        bodies.code(&self.items, function)
    }

    /// Whether every name in `file` can be resolved reliably, which a proof needs.
    pub fn trusts(&self, file: &str) -> bool {
        !self.has_unread_file && self.files.get(file).is_some_and(|file| file.is_one_module)
    }

    /// `None` for a block that declares nothing, or that stands in a macro's arguments.
    pub fn block_scope(&self, function: DefId, block: &syn::Block) -> Option<ScopeId> {
        let definition = self.items.get(function);
        let context =
            ModuleContext { file: &definition.file, module: self.items.path_of(definition.scope) };
        let scope = self.items.scope_at(context, Extent::of(block.brace_token.span.join()))?;
        self.items.is_block(scope).then_some(scope)
    }
}
