//! Keeps the last run fresh through edits that change only comments or layout.
//!
//! A run holds only the hash of each file. So a copy of each Rust file is kept beside the last run,
//! under its hash, and shows what an edit has changed.

use crate::checkout::stale;
use crate::{Evidence, Run, has_hash};
use anyhow::Result;
use mcdc_source::outline::Reflection;
use mcdc_source::{Source, sha256, source_hash};
use std::collections::{BTreeMap, BTreeSet};
use std::{fs, io, path::Path};

const COPIES: &str = "last-sources";

impl Run {
    /// Copies the files that have no copy yet, and removes the copies that this run does not need.
    /// Without one, an edit only makes the run stale, so a failure here is no error.
    pub fn keep_sources(&self, root: &Path, directory: &Path) {
        let copies = directory.join(COPIES);
        let keep = || -> io::Result<()> {
            fs::create_dir_all(&copies)?;
            let mut spare =
                BTreeSet::from_iter(fs::read_dir(&copies)?.flatten().map(|it| it.path()));
            let by_hash = self.rust_files().into_iter().map(|(file, hash)| (hash, file));
            for (hash, file) in BTreeMap::from_iter(by_hash) {
                if !spare.remove(&copies.join(&hash)) {
                    _ = fs::copy(root.join(file), copies.join(hash));
                }
            }
            spare.iter().try_for_each(fs::remove_file)
        };
        _ = keep();
    }

    /// Moves the run to the present text of each file whose code is as it was. Any other file is left
    /// to the check for staleness. It is an error if the code may notice the edit.
    pub(crate) fn follow_edits(&mut self, root: &Path, directory: &Path) -> Result<()> {
        let (mut present, mut edited) = (BTreeMap::new(), Vec::new());
        for (file, hash) in self.rust_files() {
            let Ok(text) = fs::read_to_string(root.join(&file)) else { continue };
            let was_built =
                |text: &str| source_hash(text) == hash || has_hash(text.as_bytes(), &hash);
            if !was_built(&text)
                && let Ok(copy) = fs::read_to_string(directory.join(COPIES).join(&hash))
                && was_built(&copy)
            {
                edited.push((file.clone(), Source::new(&copy), sha256(text.as_bytes())));
            }
            present.insert(file, Source::new(&text));
        }
        let mut reflections = None;
        for (file, old, hash) in edited {
            let Some(edit) = old.relocation_to(&present[&file]) else { continue };
            let all = present.iter().map(|(name, it)| (name, Reflection::of(&it.outline().tokens)));
            let mut all = reflections.get_or_insert_with(|| Vec::from_iter(all)).iter();
            let noticed = all.find_map(|(name, reflection)| {
                Some(format!("`{name}` {}", reflection.notices(&edit, &file, **name == file)?))
            });
            if let Some(doubt) = noticed.or_else(|| self.doubt_about(&file, &edit).map(Into::into))
            {
                let problem = format!("`{file}` has changed since the last run measured it");
                let note = format!("only its comments or layout have, but {doubt}");
                return Err(stale(&format!("{problem}\nnote: {note}")).into());
            }
            self.relocate(&file, &edit, &present[&file]);
            self.provenance
                .iter_mut()
                .for_each(|it| _ = it.edited.insert(file.clone(), hash.clone()));
        }
        Ok(())
    }

    /// The hash of each Rust file that the run depends on.
    fn rust_files(&self) -> BTreeMap<String, String> {
        let inputs = self.provenance.iter().flat_map(|run| {
            run.inputs.iter().filter(|(file, _)| file.ends_with(".rs") && run.depends_on(file))
        });
        inputs.chain(&self.sources).map(|(file, hash)| (file.clone(), hash.clone())).collect()
    }
}

impl Evidence {
    /// The same with other comments in `file`, to see what they would do. `None` if the code differs.
    pub fn with_comments(&self, file: &str, source: Source) -> Option<Self> {
        let mut edited = self.clone();
        edited.run.relocate(file, &self.sources.get(file)?.relocation_to(&source)?, &source);
        edited.sources.insert(file.into(), source);
        Some(edited)
    }
}
