//! Follows `mod` items from a crate's root, without a build and whatever `cfg` says.

use crate::directory::ModuleDirectory;
use crate::outline::Tokens;
use crate::text::normalise;
use mcdc_system::paths::canonical;
use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

/// One file of a crate.
pub struct ModuleText {
    pub directory: ModuleDirectory,
    /// The path from the crate root, without the crate's name.
    pub module: Vec<String>,
    pub tokens: Tokens,
}

/// Each file that can be read and lexed, once. Files that `include!` brings in are left out.
pub fn module_tree(root: &Path) -> Vec<ModuleText> {
    let mut pending = vec![(ModuleDirectory::of(root.into()), Vec::new())];
    let (mut met, mut found) = (BTreeSet::new(), Vec::new());
    while let Some((directory, module)) = pending.pop() {
        let path = canonical(&directory.file).ok().filter(|it| met.insert(it.clone()));
        let text = path.and_then(|path| fs::read_to_string(path).ok());
        let tokens = text.map(|text| Tokens::new(&normalise(&text)));
        let Some(tokens) = tokens.filter(Tokens::is_rust) else { continue };
        for (path, file) in tokens.module_files(&directory, &Path::exists) {
            pending.push((file, [&module[..], &path].concat()));
        }
        found.push(ModuleText { directory, module, tokens });
    }
    found
}
