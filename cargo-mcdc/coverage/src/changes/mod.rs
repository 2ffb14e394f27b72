//! What the edits since a revision bear on.

mod alignment;
mod earlier;
mod edits;
mod history;
#[cfg(test)]
mod tests;

pub use history::History;

use super::Coverage;
use anyhow::Result;
use earlier::{Earlier, SETTINGS_FILE};
use edits::Edits;
use std::collections::{BTreeMap, HashSet};
use std::fs;

#[derive(Debug)]
pub struct Changes {
    pub revision: String,
    /// Of decisions, functions and statements.
    ids: HashSet<String>,
}

impl Changes {
    /// Up to the files as they were measured.
    pub fn new(history: &History, coverage: &Coverage) -> Result<Self> {
        let root = &history.root;
        let names = coverage.sources.keys().map(String::as_str).chain([SETTINGS_FILE]);
        // Git holds a link as its target's name.
        let real =
            |name: &str| fs::canonicalize(root.join(name)).unwrap_or_else(|_| root.join(name));
        let paths = Vec::from_iter(names.map(|name| (real(name), name)));
        let mut texts = history.read(&paths.iter().map(|(path, _)| path.clone()).collect())?;

        let known = paths
            .iter()
            .filter_map(|(path, name)| Some((name.to_string(), texts.get(path)?.clone())));
        let mut by_name: BTreeMap<_, _> = known.collect();
        paths.iter().for_each(|(path, _)| drop(texts.remove(path)));
        let gone =
            texts.into_iter().map(|(path, text)| (mcdc_source::relative_name(&path, root), text));
        by_name.extend(gone);
        Ok(Self::between(&history.revision, by_name, coverage))
    }

    /// `texts` are the earlier files, by their names in the workspace.
    fn between(revision: &str, texts: BTreeMap<String, String>, coverage: &Coverage) -> Self {
        let earlier = Earlier::new(texts, &coverage.sources);
        let mut ids = HashSet::new();
        for file in coverage.files() {
            match earlier.version_of(file.name) {
                None => ids.extend(file.gated().map(|item| item.id.to_owned())),
                Some(old) if old.hash == file.source.hash && !earlier.settings.bear_on(old) => {}
                Some(old) => {
                    let affected = Edits::new(file, old, &earlier.settings).affected();
                    ids.extend(affected.into_iter().map(String::from));
                }
            }
        }
        Self { revision: revision.into(), ids }
    }

    pub fn affect(&self, id: &str) -> bool {
        self.ids.contains(id)
    }
}
