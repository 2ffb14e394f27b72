//! One compilation of a crate: all that it takes to read the crate as rustc did.

use crate::cfg::Cfg;
use crate::directory::{Directory, path_choices};
use crate::parsed::{Parsed, Syntax};
use crate::tokens::unraw;
use serde::{Deserialize, Serialize};
use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// For each name under which code knows another crate, that crate's own name. A member of the
/// workspace has none, so that it is not taken for a published crate of its name.
pub type Dependencies = BTreeMap<String, Option<String>>;

/// Saved runs store this. A file is named from the workspace root, with `/`.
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
    /// Whether it is brought in by `include!` or another macro, perhaps deep within the module.
    pub is_included: bool,
    pub file: String,
}

impl Unit {
    /// One for each crate, with all the files and dependencies of its builds. Its `cfg` is that of a
    /// build of tests, if there is one.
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

    /// Adds those of the `compiled` files to which plain `mod` items lead from the root. It stands
    /// in for the record that a run of format 1 lacks.
    pub fn find_files(&mut self, workspace_root: &Path, compiled: &dyn Fn(&str) -> bool) {
        let root = Directory::of(workspace_root.join(&self.root));
        let (mut pending, mut met) = (vec![(root, Vec::new())], BTreeSet::new());
        while let Some((directory, module)) = pending.pop() {
            let path = fs::canonicalize(&directory.file).ok();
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
    directory: &Directory,
    outer: &[String],
    found: &mut Vec<(Directory, Vec<String>)>,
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
