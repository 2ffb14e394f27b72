//! The workspace as it was at a revision: what each file was called, and whether it counted.

use crate::comments::{self, Module};
use crate::{ExcludedFiles, modules};
use mcdc_source::Source;
use mcdc_source::outline::Digest;
use serde::Deserialize;
use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

pub const SETTINGS_FILE: &str = "mcdc.toml";

/// The settings that keep code out of the count.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "kebab-case")]
pub struct Settings {
    pub only_marked: bool,
    exclude: Vec<ExcludedFiles>,
    macros: Macros,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Macros {
    ignore: Vec<String>,
}

impl Settings {
    pub fn ignores(&self, name: &str) -> bool {
        let mut ignored = self.macros.ignore.iter();
        ignored.any(|path| path.trim_end_matches('!').rsplit("::").next() == Some(name))
    }

    /// Whether they can keep out a part of this source.
    pub fn bear_on(&self, source: &Source) -> bool {
        self.only_marked || !self.macros.ignore.is_empty() && source.text.contains('!')
    }
}

pub struct Earlier<'a> {
    pub settings: Settings,
    sources: BTreeMap<String, Source>,
    /// From the name that a file has, to the one that it had.
    renames: BTreeMap<&'a str, String>,
    /// In the files that have changed or gone, and in those that have changed or come.
    old_modules: Vec<Declaration>,
    new_modules: Vec<Declaration>,
}

/// A `mod name;`.
struct Declaration {
    directory: PathBuf,
    cfg: Digest,
    is_excluded: bool,
}

impl<'a> Earlier<'a> {
    /// `texts` has the settings, and the sources that were there or have gone.
    pub fn new(mut texts: BTreeMap<String, String>, now: &'a BTreeMap<String, Source>) -> Self {
        // With settings that cannot be read, no gate ran and nothing was excused.
        let settings = texts.remove(SETTINGS_FILE).and_then(|text| toml::from_str(&text).ok());
        let sources: BTreeMap<_, _> =
            texts.into_iter().map(|(name, text)| (name, Source::new(&text))).collect();
        Self {
            settings: settings.unwrap_or_default(),
            renames: renames(&sources, now),
            old_modules: declarations(&sources, now),
            new_modules: declarations(now, &sources),
            sources,
        }
    }

    /// What the file was, unless it is new or was no part of the count.
    pub fn version_of(&self, file: &str) -> Option<&Source> {
        let name = self.renames.get(file).map_or(file, String::as_str);
        let round = |all: &'_ [Declaration], file: &str| -> Vec<usize> {
            (0..all.len()).filter(|&index| modules::holds(&all[index].directory, file)).collect()
        };
        let then =
            Vec::from_iter(round(&self.old_modules, name).iter().map(|&k| &self.old_modules[k]));
        let now =
            Vec::from_iter(round(&self.new_modules, file).iter().map(|&k| &self.new_modules[k]));
        let kept_out = |old: &&Declaration| {
            old.is_excluded || !(old.cfg.is_empty() || now.iter().any(|new| new.cfg == old.cfg))
        };
        let is_new = |new: &&Declaration| then.iter().all(|old| old.directory != new.directory);
        let counted = !self.settings.exclude.iter().any(|rule| rule.files.matches(name))
            && !then.iter().any(kept_out)
            && (name != file || !now.iter().any(is_new));
        self.sources.get(name).filter(|_| counted)
    }
}

/// Those in the sources that differ from `others`.
fn declarations(
    sources: &BTreeMap<String, Source>,
    others: &BTreeMap<String, Source>,
) -> Vec<Declaration> {
    let mut found = Vec::new();
    for (file, source) in sources {
        if others.get(file).is_some_and(|other| other.hash == source.hash) {
            continue;
        }
        let (outline, (directives, _mistakes)) = (source.outline(), comments::read_one(source));
        for node in outline.tokens.nodes(0) {
            let Some(name) = outline.tokens.declared_module(&node) else { continue };
            let module = Some(Module::Named(name.into()));
            found.push(Declaration {
                directory: modules::directory(file, name),
                cfg: outline.place(node.code.start).cfg,
                is_excluded: directives.exclusions().any(|(_, comment)| comment.module == module),
            });
        }
    }
    found
}

/// Pairs each new file with one that has gone, if they share half their lines. The likest go first.
fn renames<'a>(
    then: &BTreeMap<String, Source>,
    now: &'a BTreeMap<String, Source>,
) -> BTreeMap<&'a str, String> {
    let (gone, mut likeness) = (only_in(then, now), Vec::new());
    for (new, new_lines) in only_in(now, then) {
        for (old, old_lines) in gone.iter().filter(|(old, _)| is_product(old) || !is_product(new)) {
            let most = old_lines.len().max(new_lines.len()).max(1);
            let percent = 100 * old_lines.intersection(&new_lines).count() / most;
            likeness.extend((percent >= 50).then_some((percent, new, *old)));
        }
    }
    likeness.sort_unstable();
    let (mut renames, mut taken) = (BTreeMap::new(), BTreeSet::new());
    for (_, new, old) in likeness.into_iter().rev() {
        if !renames.contains_key(new) && taken.insert(old) {
            renames.insert(new, old.to_owned());
        }
    }
    renames
}

/// Each with its lines.
fn only_in<'a>(
    sources: &'a BTreeMap<String, Source>,
    others: &BTreeMap<String, Source>,
) -> Vec<(&'a str, HashSet<&'a str>)> {
    let own = sources.iter().filter(|(name, _)| !others.contains_key(*name));
    own.map(|(name, source)| (name.as_str(), source.text.lines().map(str::trim).collect()))
        .collect()
}

/// Code that moves here from where cargo keeps its other targets is new to the count.
fn is_product(file: &str) -> bool {
    let others = ["tests", "tests.rs", "benches", "examples", "build.rs"];
    !Path::new(file).iter().any(|part| others.iter().any(|other| part == *other))
}
