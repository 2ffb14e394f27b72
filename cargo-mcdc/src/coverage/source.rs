//! The text of the measured files, checked to be the text that was measured.

use super::outline::Outline;
use super::run::source_hash;
use crate::exit::Exit;
use anyhow::Result;
use std::sync::{Arc, OnceLock};
use std::{collections::BTreeMap, fs, path::Path};

#[derive(Clone, Debug)]
pub struct Source {
    pub hash: String,
    /// With no byte-order mark, and LF for CRLF.
    pub text: String,
    outline: Arc<OnceLock<Outline>>,
}

impl Source {
    pub fn new(text: &str) -> Self {
        let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
        Self { hash: source_hash(&text), text, outline: Arc::default() }
    }

    /// Made when it is first asked for, once for all clones.
    pub fn outline(&self) -> &Outline {
        self.outline.get_or_init(|| Outline::new(&self.text))
    }
}

/// The files under `root` that have been read so far.
pub struct Checkout<'a> {
    root: &'a Path,
    pub sources: BTreeMap<String, Source>,
}

impl<'a> Checkout<'a> {
    pub fn new(root: &'a Path) -> Self {
        Self { root, sources: BTreeMap::new() }
    }

    /// Reads the files in `hashes`, and refuses one that is not as `run` saw it.
    pub fn read(&mut self, hashes: &BTreeMap<String, String>, run: &str) -> Result<()> {
        let stale = |problem: String| {
            let help = "run `cargo mcdc test` again, or check out the sources that were measured";
            Exit::NoData.because(format!("{problem}\nhelp: {help}"))
        };
        for (file, hash) in hashes {
            if !self.sources.contains_key(file) {
                let text = fs::read_to_string(self.root.join(file)).map_err(|error| {
                    stale(format!("cannot read `{file}`, which {run} measured: {error}"))
                })?;
                self.sources.insert(file.clone(), Source::new(&text));
            }
            if self.sources[file].hash != *hash {
                return Err(stale(format!("`{file}` has changed since {run} measured it")).into());
            }
        }
        Ok(())
    }
}
