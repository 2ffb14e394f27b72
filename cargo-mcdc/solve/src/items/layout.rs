//! Where each file looks for the files of its modules.
//!
//! A crate root, a `mod.rs` and a file loaded by `#[path]` look beside themselves, and any other
//! file in a directory of its own name. We are not told which a file is, so its name and the
//! declarations round it must agree.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use syn::{Item, ext::IdentExt};

pub(super) struct Layout {
    /// Each file that a `mod name;` may mean, whichever kind of file that stands in.
    declared: BTreeSet<PathBuf>,
}

impl Layout {
    pub fn of<'a>(files: impl Iterator<Item = (&'a Path, &'a syn::File)>) -> Self {
        let mut layout = Self { declared: BTreeSet::new() };
        for (path, file) in files {
            layout.declare(&beside(path), &file.items);
            layout.declare(&path.with_extension(""), &file.items);
        }
        layout
    }

    fn declare(&mut self, directory: &Path, items: &[Item]) {
        for item in items {
            let Item::Mod(module) = item else { continue };
            let place = directory.join(module.ident.unraw().to_string());
            if let Some((_, items)) = &module.content {
                self.declare(&place, items);
            } else if !module.attrs.iter().any(|one| one.path().is_ident("path")) {
                self.declared.insert(place.with_extension("rs"));
            }
        }
    }

    /// `None` if it could be either.
    pub fn directory(&self, file: &Path) -> Option<PathBuf> {
        match (is_named_as_root(file), self.declared.contains(file)) {
            _ if file.ends_with("mod.rs") => Some(beside(file)),
            (true, false) => Some(beside(file)),
            (false, true) => Some(file.with_extension("")),
            _ => None,
        }
    }
}

pub(super) fn is_named_as_root(file: &Path) -> bool {
    file.ends_with("lib.rs") || file.ends_with("main.rs") || beside(file).ends_with("bin")
}

fn beside(file: &Path) -> PathBuf {
    file.parent().unwrap_or(file).to_owned()
}
