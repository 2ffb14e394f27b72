//! The record of one compilation of a crate, which holds all that is needed to read the crate later
//! as rustc did.

use crate::cfg::Cfg;
use crate::directory::{ModuleDirectory, path_choices};
use crate::parsed::{Parsed, Syntax};
use crate::tokens::unraw;
use mcdc_system::paths::canonical;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

/// For each name under which code knows another crate, that crate's own name. A member of the
/// workspace has none, so that it is not taken for a published crate of its name.
pub type Dependencies = BTreeMap<String, Option<String>>;

/// One compilation. Saved runs store this type. Files are named from the workspace root, with `/`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Unit {
    pub name: String,
    pub root: String,
    pub edition: u16,
    pub cfg: Cfg,
    pub dependencies: Dependencies,
    /// A file that is several modules is here once for each.
    pub files: BTreeSet<ModuleFile>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct ModuleFile {
    /// The path from the crate root, without the crate's name. Where a macro hides that, the file is
    /// given a module of its own, which no code can name.
    pub module: Vec<String>,
    /// Whether `include!` or another macro brings the file in, perhaps deep within the module.
    pub is_included: bool,
    pub file: String,
}

impl Unit {
    /// Merges the units of each crate into one, with the files and dependencies of all its builds.
    /// The `cfg` is that of a build of tests, if there is one.
    pub fn by_crate<'a>(units: impl IntoIterator<Item = &'a Self>) -> Vec<Self> {
        let mut crates = BTreeMap::<&str, Self>::new();
        for unit in units {
            let all = crates.entry(&unit.root).or_insert_with(|| unit.clone());
            if unit.cfg.is_test() && !all.cfg.is_test() {
                all.cfg = unit.cfg.clone();
            }
            all.files.extend(unit.files.iter().cloned());
            for (name, own) in &unit.dependencies {
                let known = all.dependencies.entry(name.clone()).or_insert_with(|| own.clone());
                known.take_if(|known| Some(&*known) != own.as_ref());
            }
        }
        crates.into_values().collect()
    }

    /// Fills in `files` for a saved run of format 1, which did not record them. It follows plain
    /// `mod` items from the root, and keeps the files that were `compiled`.
    pub fn find_files(&mut self, workspace_root: &Path, compiled: &dyn Fn(&str) -> bool) {
        let root = ModuleDirectory::of(workspace_root.join(&self.root));
        let (mut pending, mut met) = (vec![(root, Vec::new())], BTreeSet::new());
        while let Some((directory, module)) = pending.pop() {
            let path = canonical(&directory.file).ok();
            let parsed = path.and_then(|path| Parsed::read(&path, workspace_root, self.edition));
            let Some(parsed) = parsed.filter(|parsed| compiled(&parsed.name)) else { continue };
            if let Syntax::Items(file) = &parsed.syntax
                && met.insert(parsed.name.clone())
            {
                declared_files(&file.items, &directory, &module, &mut pending);
            }
            self.files.insert(ModuleFile { module, is_included: false, file: parsed.name });
        }
    }
}

fn declared_files(
    items: &[syn::Item],
    directory: &ModuleDirectory,
    outer: &[String],
    found: &mut Vec<(ModuleDirectory, Vec<String>)>,
) {
    for item in items {
        let syn::Item::Mod(item) = item else { continue };
        let name = unraw(&item.ident);
        let module = [outer, std::slice::from_ref(&name)].concat();
        for choice in path_choices(item) {
            let path = choice.path.as_deref();
            match &item.content {
                Some((_, items)) => {
                    declared_files(items, &directory.inline(&name, path), &module, found);
                }
                None => found.push((directory.module(&name, path), module.clone())),
            }
        }
    }
}
