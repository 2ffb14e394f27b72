//! Instruments one crate, and answers what comes up while rustc compiles it.

use crate::cfg::Reach;
use crate::edits::{Edits, Rewritten};
use crate::entry::Subject;
use crate::site::{Cause, Extent};
use crate::source::Source;
use crate::walk::{Context, Found, Walker};
use crate::{Entry, Options};
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, mem, rc::Rc};

pub struct Instrumenter {
    pub(crate) walker: Walker,
    root: PathBuf,
    pub(crate) root_context: Context,
    pub(crate) rewritten: BTreeMap<PathBuf, Rewritten>,
}

impl Instrumenter {
    /// `root` is the absolute path of the crate's first file. `None` if that cannot be read.
    pub fn new(root: &Path, options: Options) -> Option<Self> {
        let source =
            Source::read(&fs::canonicalize(root).ok()?, &options.workspace_root, options.edition)?;
        let mut walker = Walker::new(options, Rc::new(source));
        walker.survey.names.imports_start_at_root = walker.options.edition == 2015;
        walker.root(root);
        walker.surveying = false;
        let root_context = walker.context.clone();
        let mut instrumenter =
            Self { walker, root: root.to_owned(), root_context, rewritten: BTreeMap::new() };
        instrumenter.refuse(BTreeMap::new());
        Some(instrumenter)
    }

    /// Starts again, leaving without probes what `refused` has a complaint about.
    pub fn refuse(&mut self, refused: BTreeMap<u64, String>) {
        let walker = &mut self.walker;
        (walker.refused, walker.found, walker.context) =
            (refused, Found::default(), self.root_context.clone());
        walker.macros_in_scope.clear();
        walker.root(&self.root);
        let apply = |(path, (_, edits)): (&PathBuf, &(Reach, Edits))| {
            (path.clone(), edits.apply(&walker.sources[path].text))
        };
        self.rewritten = walker.found.files.iter().map(apply).collect();
    }

    /// Each file of the crate, with the text to compile and whether that differs from its own.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str, bool)> {
        self.rewritten
            .iter()
            .map(|(path, new)| (path.as_path(), new.text.as_str(), !new.splices.is_empty()))
    }

    /// The files' paths as rustc will spell them, which may go through symbolic links.
    pub fn routes(&self) -> &[PathBuf] {
        &self.walker.found.routes
    }

    /// The ids of what may have caused an error at `bytes` of a rewritten file, in ever wider
    /// circles: the probes there, those in the same function, and those in the file.
    pub fn suspects(&self, file: &Path, bytes: Range<usize>) -> [BTreeSet<u64>; 3] {
        let Some((rewritten, source)) = self.rewritten.get(file).zip(self.walker.sources.get(file))
        else {
            return Default::default();
        };
        let at = rewritten.original_offset(bytes.start).min(source.text.len());
        let place = source.extent(&(at..at));
        let function =
            self.walker.found.entries.iter().rev().find_map(|entry| match &entry.subject {
                Subject::Function(function)
                    if entry.file == source.name && function.extent.contains(place) =>
                {
                    Some(function.extent)
                }
                _ => None,
            });
        let mut circles: [BTreeSet<u64>; 3] = Default::default();
        for splice in &rewritten.splices {
            let touches = splice.range.start <= bytes.end && bytes.start <= splice.range.end;
            let shares_function =
                function.is_some_and(|extent| extent.contains(source.extent(&splice.original)));
            for (circle, is_in) in circles.iter_mut().zip([touches, shares_function, true]) {
                circle.extend(splice.owner.filter(|_| is_in));
            }
        }
        // The probes of a marked item are in no file.
        for (entry, extent) in self.probed().filter(|(entry, _)| entry.file == source.name) {
            let shares_function = function.is_some_and(|function| function.contains(extent));
            circles[1].extend(Some(entry.id).filter(|_| shares_function));
            circles[2].insert(entry.id);
        }
        circles
    }

    fn probed(&self) -> impl Iterator<Item = (&Entry, Extent)> {
        let entries = self.walker.found.entries.iter();
        let probed = entries.filter(|entry| !matches!(entry.subject, Subject::Unmeasured(_)));
        probed.filter_map(|entry| Some((entry, entry.extent()?)))
    }

    /// The ids of everything that has probes.
    pub fn everything(&self) -> BTreeSet<u64> {
        let owners = self
            .rewritten
            .values()
            .flat_map(|file| &file.splices)
            .filter_map(|splice| splice.owner);
        owners.chain(self.probed().map(|(entry, _)| entry.id)).collect()
    }

    /// Ends the work, given the files that rustc read. Returns the entries, and the text of each
    /// file that they are in or that holds tests, by name.
    pub fn finish(
        mut self,
        read: &BTreeSet<PathBuf>,
        build_directory: &Path,
    ) -> (Vec<Entry>, BTreeMap<String, String>) {
        let walker = &mut self.walker;
        for mark in mem::take(&mut walker.found.marks).into_iter().filter(|mark| mark.awaited) {
            walker.context = mark.context;
            let reason = "this attribute never handed its item over; is it `mcdc_macros::mcdc`?";
            walker.list_whole(mark.attribute, Cause::Unsupported, reason);
        }
        let mut names: BTreeSet<PathBuf> =
            walker.found.files.keys().filter(|path| read.contains(*path)).cloned().collect();
        for path in read {
            let found = &self.walker.found;
            if !found.files.contains_key(path)
                && !found.quoted.contains(path)
                && self.list_unfollowed(path, build_directory)
            {
                names.insert(path.clone());
            }
        }
        let sources = names.iter().map(|path| &self.walker.sources[path]);
        let sources: BTreeMap<String, String> =
            sources.map(|source| (source.name.clone(), source.text.clone())).collect();
        let mut entries = mem::take(&mut self.walker.found.entries);
        entries.retain(|entry| sources.contains_key(&entry.file));
        (entries, sources)
    }

    /// Lists the decisions of a file that rustc read and the walk did not reach. Those of a
    /// generated file are listed where it is included, which the user can read and comment on.
    /// Returns whether they are listed under the file's own name.
    fn list_unfollowed(&mut self, path: &Path, build_directory: &Path) -> bool {
        let walker = &mut self.walker;
        let spelled = path.to_string_lossy();
        let includes = walker.found.computed_includes.iter();
        let include = includes
            .filter(|one| !one.suffix.is_empty() && spelled.ends_with(&one.suffix))
            .min_by_key(|one| one.context.reach);
        let (context, call) = include.map_or((self.root_context.clone(), 0..0), |one| {
            (one.context.clone(), one.call.clone())
        });
        let is_code =
            include.is_some() || path.extension().is_some_and(|extension| extension == "rs");
        let Some(source) = is_code.then(|| walker.load(path)).flatten() else { return false };
        let is_generated =
            path.starts_with(build_directory) || !path.starts_with(&walker.options.workspace_root);
        let file_name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (cause, reason, source) = if is_generated {
            let reason = format!(
                "it is in the generated file `{file_name}`; exclude this `include!`, or keep that code in the source tree"
            );
            // Its directory differs between builds, and ids must not.
            let source = Source::new(
                path.to_owned(),
                file_name,
                source.text.clone(),
                walker.options.edition,
            );
            (Cause::Generated, reason, Rc::new(source))
        } else {
            (Cause::Macro, "a macro or a computed path brings this file in; name it in a plain `mod` or `include!`".into(), source)
        };
        let (home, first) = (context.source.clone(), walker.found.entries.len());
        walker.context = context;
        (walker.context.source, walker.context.barrier) = (source, Some((cause, reason.into())));
        walker.context.follows_modules = false;
        walker.contents();
        for entry in walker.found.entries[first..].iter_mut().filter(|_| is_generated) {
            entry.file = home.file().name.clone();
            if let Subject::Unmeasured(unmeasured) = &mut entry.subject {
                unmeasured.extent = home.extent(&call);
            }
        }
        !is_generated
    }
}
