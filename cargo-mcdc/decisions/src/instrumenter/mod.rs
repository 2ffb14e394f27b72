//! Instruments one crate, and answers what comes up while rustc compiles it.

mod expansions;
mod marked;
mod refutation;

pub use marked::MarkedToken;
pub use refutation::CompileError;

use crate::edits::{Edits, Rewritten, Splice};
use crate::entry::Content;
use crate::walk::{self, Collected, Context, Walker};
use crate::{Entry, Options, RUNTIME, Slots};
use mcdc_run::site::{Cause, Function};
use mcdc_run::{CratePreview, MutantKind};
use mcdc_source::cfg::Reach;
use mcdc_source::{Extent, ModuleFile, Parsed, Unit};
use mcdc_system::paths::canonical;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{mem, rc::Rc};

pub struct Instrumenter {
    walker: Walker,
    root: PathBuf,
    root_context: Context,
    rewritten: BTreeMap<PathBuf, Rewritten>,
}

/// What one compilation holds.
pub struct Findings {
    pub entries: Vec<Entry>,
    /// The text of each file that the entries are in or that holds tests, by name.
    pub sources: BTreeMap<String, String>,
    pub unit: Unit,
}

impl Instrumenter {
    /// `root` is the absolute path of the crate's first file. `None` if that cannot be read.
    pub fn new(root: &Path, options: Options) -> Option<Self> {
        let source =
            Parsed::read(&canonical(root).ok()?, &options.workspace_root, options.edition)?;
        let mut walker = Walker::new(options, Rc::new(source));
        walk::walk_root(&mut walker, root);
        walker.is_indexing = false;
        let root_context = walker.context.clone();
        let mut instrumenter =
            Self { walker, root: root.to_owned(), root_context, rewritten: BTreeMap::new() };
        instrumenter.refuse(BTreeMap::new());
        Some(instrumenter)
    }

    /// Starts again, leaving without probes what `refused` has a complaint about.
    pub fn refuse(&mut self, refused: BTreeMap<u64, String>) {
        let walker = &mut self.walker;
        (walker.feedback.refused, walker.found, walker.context) =
            (refused, Collected::default(), self.root_context.clone());
        walker.macros_in_scope.clear();
        walk::walk_root(walker, &self.root);
        self.watch_consulted_files();
        let walker = &self.walker;
        let apply = |(path, (_, edits)): (&PathBuf, &(Reach, Edits))| {
            (path.clone(), edits.apply(&walker.sources[path].text))
        };
        self.rewritten = walker.found.files.walked.iter().map(apply).collect();
    }

    /// Forgets what `#[mcdc]` has handed over, for another compilation of the same text.
    pub fn restart(&mut self) {
        self.refuse(self.walker.feedback.refused.clone());
    }

    /// Makes rustc read the files that only we have read, so that cargo builds again when one of them changes.
    fn watch_consulted_files(&mut self) {
        let (root, found) = (&self.root_context.source, &mut self.walker.found);
        let Some((_, edits)) = found.files.walked.get_mut(&root.path) else { return };
        for path in found.files.consulted.iter().filter_map(|path| path.to_str()) {
            let item = format!("\nconst _: &[u8] = crate::{RUNTIME}::include_bytes!({path:?});");
            edits.replace(root.text.len()..root.text.len(), item, None);
        }
    }

    /// Each file of the crate, with the text to compile and whether that differs from its own.
    pub fn files(&self) -> impl Iterator<Item = (&Path, &str, bool)> {
        self.rewritten
            .iter()
            .map(|(path, new)| (path.as_path(), new.text.as_str(), !new.splices.is_empty()))
    }

    /// The slots given out so far, if probes report slots. `#[mcdc]` adds to them.
    pub fn slots(&self) -> Option<Slots> {
        self.walker.numbering.as_ref().map(|numbering| numbering.borrow().slots.clone())
    }

    /// The files' paths as rustc will spell them, which may go through symbolic links.
    pub fn routes(&self) -> &[PathBuf] {
        &self.walker.found.files.routes
    }

    /// The ids of what may have caused an error at `bytes` of a rewritten file, the nearest
    /// first: the probes there, those in the same function, and those in the file.
    pub fn probes_near(&self, file: &Path, bytes: Range<usize>) -> [BTreeSet<u64>; 3] {
        let Some((rewritten, source)) = self.rewritten.get(file).zip(self.walker.sources.get(file))
        else {
            return Default::default();
        };
        let function = self.function_at(file, bytes.start).map(|it| it.extent);
        let mut groups: [BTreeSet<u64>; 3] = Default::default();
        for splice in &rewritten.splices {
            let touches = splice.range.start <= bytes.end && bytes.start <= splice.range.end;
            let shares_function =
                function.is_some_and(|extent| extent.contains(source.extent(&splice.original)));
            for (group, is_in) in groups.iter_mut().zip([touches, shares_function, true]) {
                group.extend(splice.owner.filter(|_| is_in));
            }
        }
        // The probes of a marked item are in no file.
        for (entry, extent) in self.probed().filter(|(entry, _)| entry.file == source.name) {
            let shares_function = function.is_some_and(|function| function.contains(extent));
            groups[1].extend(Some(entry.id).filter(|_| shares_function));
            groups[2].insert(entry.id);
        }
        for assumption in &self.walker.found.assumptions {
            let Some((_, start)) = assumption.marked.as_ref().filter(|it| it.0.path == file) else {
                continue;
            };
            let shares_function =
                function.is_some_and(|it| it.contains(source.extent(&(*start..*start))));
            groups[1].extend(shares_function.then_some(assumption.id));
            groups[2].insert(assumption.id);
        }
        groups
    }

    /// The innermost function at this byte of a rewritten file.
    fn function_at(&self, file: &Path, byte: usize) -> Option<&Function> {
        let source = self.walker.sources.get(file)?;
        let at = self.rewritten.get(file)?.original_offset(byte).min(source.text.len());
        let place = source.extent(&(at..at));
        self.walker.found.entries.iter().rev().find_map(|entry| match &entry.content {
            Content::Function(it) if entry.file == source.name && it.extent.contains(place) => {
                Some(it)
            }
            _ => None,
        })
    }

    /// The ids of the switches that leave out a statement, in the function at this byte of a
    /// rewritten file.
    pub fn statements_around(&self, file: &Path, byte: usize) -> Vec<u64> {
        let Some(function) = self.function_at(file, byte) else { return Vec::new() };
        let is_own = |entry: &&Entry| {
            matches!(&entry.content, Content::Point(point)
                if point.kind == MutantKind::Statement
                    && point.function == function.name
                    && function.extent.contains(point.extent))
        };
        self.walker.found.entries.iter().filter(is_own).map(|entry| entry.id).collect()
    }

    fn probed(&self) -> impl Iterator<Item = (&Entry, Extent)> {
        let entries = self.walker.found.entries.iter();
        let probed = entries.filter(|entry| !matches!(entry.content, Content::Unmeasured(_)));
        probed.filter_map(|entry| Some((entry, entry.extent()?)))
    }

    /// The ids of what is there only for mutants, or for the test generator.
    pub fn switches(&self) -> &BTreeSet<u64> {
        &self.walker.found.mutants.switches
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

    /// `ids` in groups, one for each function that they are in.
    pub fn by_function(&self, ids: &BTreeSet<u64>) -> Vec<Vec<u64>> {
        let mut starts = BTreeSet::new();
        for (entry, extent) in self.probed() {
            starts.extend(
                matches!(entry.content, Content::Function(_))
                    .then_some((&entry.file, extent.start)),
            );
        }
        let mut places = HashMap::new();
        places.extend(self.probed().map(|(entry, extent)| (entry.id, (&entry.file, extent.start))));
        for (path, text) in &self.rewritten {
            let source = &self.walker.sources[path];
            let place = |it: &Splice| (&source.name, source.extent(&it.original).start);
            places.extend(text.splices.iter().filter_map(|it| Some((it.owner?, place(it)))));
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for id in ids {
            let function = places.get(id).and_then(|place| starts.range(..=*place).next_back());
            groups.entry(function).or_default().push(*id);
        }
        groups.into_values().collect()
    }

    /// Ends the work, given the files that rustc read.
    pub fn finish(&mut self, read: &BTreeSet<PathBuf>, build_directory: &Path) -> Findings {
        let walker = &mut self.walker;
        for mark in mem::take(&mut walker.found.attributes).into_iter().filter(|mark| mark.awaited)
        {
            walker.context = mark.context;
            let reason = "this attribute never handed its item over; is it `mcdc_macros::mcdc`?";
            walk::list_range(walker, mark.attribute, Cause::Unsupported, reason);
        }
        let is_wanted = |(path, (reach, _)): &(&PathBuf, &(Reach, Edits))| {
            read.contains(*path) || *reach == Reach::NotInTests
        };
        let walked = walker.found.files.walked.iter().filter(is_wanted);
        let walked: BTreeMap<PathBuf, Reach> =
            walked.map(|(path, (reach, _))| (path.clone(), *reach)).collect();
        self.settle_optional_files(read);
        self.audit(&walked);

        let walker = &mut self.walker;
        let mut code = read.clone();
        code.retain(|path| !walker.found.files.consulted.contains(path));
        let unfollowed = walk::unfollowed::list(walker, &code, &self.root_context, build_directory);
        let sources = walked.keys().chain(&unfollowed).map(|path| &walker.sources[path]);
        let sources: BTreeMap<String, String> =
            sources.map(|source| (source.name.clone(), source.text.clone())).collect();
        let mut entries = mem::take(&mut walker.found.entries);
        entries.retain(|entry| sources.contains_key(&entry.file));
        let unfollowed = Vec::from_iter(unfollowed.iter().map(|path| {
            let file = walker.sources[path].name.clone();
            ModuleFile { module: vec![format!("{{{file}}}")], is_included: true, file }
        }));
        let mut unit = self.unit(&sources.iter().map(|(name, text)| (&**name, &**text)).collect());
        unit.files.extend(unfollowed);
        Findings { entries, sources, unit }
    }

    /// The decisions and the crate, as [`Self::finish`] is likely to give them.
    pub fn preview(&self) -> CratePreview {
        let Walker { found, sources, .. } = &self.walker;
        let decision = |entry: &Entry| match &entry.content {
            Content::Decision(site, _) => Some((entry.file.clone(), site.clone())),
            _ => None,
        };
        let walked = found.files.walked.keys().map(|path| &sources[path]);
        CratePreview {
            unit: self.unit(&walked.map(|it| (&*it.name, &*it.text)).collect()),
            decisions: found.entries.iter().filter_map(decision).collect(),
        }
    }

    /// The compilation that reads the files with these names and texts.
    fn unit(&self, sources: &BTreeMap<&str, &str>) -> Unit {
        let Options { crate_name: name, edition, mut cfg, dependencies, .. } =
            self.walker.options.clone();
        cfg.keep_values_in(&Vec::from_iter(sources.values().copied()));
        let files = self.walker.index.files.iter().filter(|it| sources.contains_key(&*it.file));
        let root = self.root_context.source.name.clone();
        Unit { name, root, edition, cfg, dependencies, files: files.cloned().collect() }
    }

    /// Says of each file with code that a macro might keep from rustc whether it did.
    fn settle_optional_files(&mut self, read: &BTreeSet<PathBuf>) {
        let (found, sources) = (&mut self.walker.found, &self.walker.sources);
        for (path, [unread, compiled]) in mem::take(&mut found.files.optional) {
            if found.entries.iter().any(|entry| entry.file == sources[&path].name) {
                found.entries.push(if read.contains(&path) { compiled } else { unread });
            }
        }
    }

    /// Lists whatever the walk has overlooked in the files of the product.
    fn audit(&mut self, files: &BTreeMap<PathBuf, Reach>) {
        let walker = &mut self.walker;
        let mut by_file: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, entry) in walker.found.entries.iter().enumerate() {
            by_file.entry(entry.file.clone()).or_default().push(index);
        }
        for (path, reach) in files {
            walker.context = self.root_context.clone();
            (walker.context.source, walker.context.build.reach) =
                (walker.sources[path].clone(), *reach);
            let entries = by_file.remove(&walker.context.source.name).unwrap_or_default();
            walk::list_omissions(walker, entries.into_iter());
        }
    }
}
