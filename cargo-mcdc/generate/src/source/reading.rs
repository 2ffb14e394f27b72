//! Reads a crate's items: first from the files that its build recorded, and then from what macros
//! added.

use super::krate::{CrateLayout, HomeModule};
use super::macro_items::{ExpandedCrate, WrittenItems};
use super::names::{Names, is_compiled};
use mcdc_coverage::GENERATED_MODULE;
use mcdc_measure::instrument::Overlay;
use mcdc_source::cfg::{Reach, unfold};
use mcdc_source::items::{self, Items};
use mcdc_source::tokens::unraw;
use mcdc_source::{ModuleFile, Parsed, Syntax, Unit};
use std::collections::BTreeMap;
use std::path::Path;

/// The file name given to an item that a macro generated, or that `include!` brought in.
pub(super) const MACRO_GENERATED: &str = "";

struct CrateReader<'a> {
    root: &'a Path,
    unit: &'a Unit,
    overlay: &'a Overlay,
    expansion: &'a ExpandedCrate,
    items: Items,
    written: WrittenItems,
    homes: Vec<HomeModule>,
    texts: BTreeMap<String, String>,
    no_std: bool,
}

/// `unit` is a build of the crate's unit tests, and `expanded` is its text after macro expansion,
/// or empty.
pub(super) fn read(
    root: &Path,
    unit: &Unit,
    expanded: &str,
    overlay: &Overlay,
) -> (CrateLayout, Items) {
    let items = Items::new(unit.edition, unit.cfg.clone(), unit.dependencies.clone());
    let (written, homes, texts) = Default::default();
    let expansion = &ExpandedCrate::parse(expanded, unit.edition);
    let mut reader =
        CrateReader { root, unit, overlay, expansion, items, written, homes, texts, no_std: false };
    let mut with_test_files = unit.clone();
    with_test_files.find_files(root, &|_| true);
    let (hidden, plain): (Vec<_>, Vec<_>) =
        with_test_files.files.iter().partition(|it| it.is_included);
    plain.iter().for_each(|place| reader.file(&place.file, &place.module));
    reader.made(&[], expansion.0.clone(), &hidden);

    let CrateReader { items, mut homes, mut texts, no_std, .. } = reader;
    let read = |it: &&ModuleFile| {
        Some((it.file.clone(), Parsed::read(&root.join(&it.file), root, unit.edition)?.text))
    };
    texts.extend(hidden.iter().filter_map(read));
    homes.sort_by_cached_key(|home| super::segments(&home.module));
    let names = Names::new(unit, &items);
    let macros = ["pretty_assertions", "similar_asserts", "assert2"];
    let has_other_assertions =
        unit.dependencies.values().flatten().any(|it| macros.contains(&&**it))
            || texts.values().any(|text| text.contains("::assert_eq;"));
    (
        CrateLayout {
            homes,
            names,
            no_std,
            has_other_assertions,
            debuggable: Default::default(),
            named_bytes: Vec::new(),
            types_with_invariants: Default::default(),
            constants: Vec::new(),
            foreign_constructors: Vec::new(),
            flags: Default::default(),
            edition: unit.edition,
            cfg: unit.cfg.clone(),
            texts,
        },
        items,
    )
}

impl CrateReader<'_> {
    fn is_compiled(&self, module: &[String]) -> bool {
        let reach = |module| self.items.reach_of(module);
        self.items.module(module).map(reach).is_none_or(is_compiled)
    }

    /// Reads `file` as `module`, unless it does not parse or has been read as another module.
    fn file(&mut self, file: &str, module: &[String]) {
        let outer = &module[..module.len().saturating_sub(1)];
        let is_declared = module.is_empty() || self.items.module(outer).is_some();
        let is_wanted = is_declared && self.is_compiled(module) && !self.written.has(module);
        let path = self.root.join(file);
        let Some(mut parsed) =
            is_wanted.then(|| Parsed::read(&path, self.root, self.unit.edition)).flatten()
        else {
            return;
        };
        // The literals of a test that is left out still seed the search for its replacement.
        let text = parsed.text.clone();
        if self.overlay.0.contains_key(file) {
            let Some(rest) = self.overlay.apply(file, &text) else { return };
            parsed = Parsed::new(parsed.path, parsed.name, rest, self.unit.edition);
        }
        let (Syntax::Items(syntax), false) = (&mut parsed.syntax, self.texts.contains_key(file))
        else {
            return;
        };
        self.expansion.correct(module, &mut syntax.items);
        self.no_std |= unfold(&syntax.attrs).iter().any(|one| one.meta.path().is_ident("no_std"));
        self.items.add_file(items::ModuleContext { file, module }, syntax);
        self.module(file, module, &[], &syntax.items);
        self.texts.insert(file.into(), text);
    }

    fn module(&mut self, file: &str, path: &[String], inline: &[String], contents: &[syn::Item]) {
        let Some(scope) = self.items.module(path).filter(|_| self.is_compiled(path)) else {
            return;
        };
        self.written.note(path, contents, &self.unit.cfg);
        if path.ends_with(&[GENERATED_MODULE.into()]) {
            return;
        }
        for item in contents {
            let syn::Item::Mod(syn::ItemMod { attrs, ident, content: Some((_, inner)), .. }) = item
            else {
                continue;
            };
            let within = |outer: &[String]| [outer, &[unraw(ident)]].concat();
            if is_compiled(self.unit.cfg.reach_under(attrs)) {
                self.module(file, &within(path), &within(inline), inner);
            }
        }
        self.homes.push(HomeModule {
            file: file.into(),
            inline: inline.into(),
            module: [std::slice::from_ref(&self.unit.name), path].concat().join("::"),
            is_test: self.items.reach_of(scope) == Reach::Test,
        });
    }

    /// Adds the items of a module that macros generated. A module that a macro declares is assumed
    /// to be the `hidden` file of the same name.
    fn made(&mut self, path: &[String], all: Vec<syn::Item>, hidden: &[&ModuleFile]) {
        let mut inner = Vec::new();
        let mut made = Vec::new();
        for mut item in all {
            if let syn::Item::Mod(module) = &mut item {
                let contents = module.content.take().map(|(_, items)| items).unwrap_or_default();
                inner.push(([path, &[unraw(&module.ident)]].concat(), contents));
            }
            made.extend(self.written.leaving_out_written(path, item));
        }
        self.items.add_items(items::ModuleContext { file: MACRO_GENERATED, module: path }, &made);
        for (path, contents) in
            inner.into_iter().filter(|(path, _)| !path.ends_with(&[GENERATED_MODULE.into()]))
        {
            let name = &path[path.len() - 1];
            let is_it = |it: &&&ModuleFile| {
                [format!("{name}.rs"), format!("{name}/mod.rs")]
                    .iter()
                    .any(|end| Path::new(&it.file).ends_with(end))
            };
            if let [only] = Vec::from_iter(hidden.iter().filter(is_it))[..] {
                self.file(&only.file, &path);
            }
            self.made(&path, contents, hidden);
        }
    }
}
