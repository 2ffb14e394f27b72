//! Links each requirement to the code and the tests that its tags stand on.

use super::list::RequirementList;
use super::resolve::resolve;
use super::syntax::{TagSyntax, Verb};
use super::tags::{self, Tag};
use crate::{Coverage, GENERATED_MODULE};
use anyhow::{Context, Result, ensure};
use mcdc_run::Test;
use mcdc_source::outline::{OutlineItem, Tokens};
use mcdc_source::{Extent, ModuleFile, Source, Unit};
use mcdc_system::exit::Exit;
use mcdc_system::paths::canonical;
use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};
use std::fs;
use std::ops::Range;
use std::path::Path;

/// By the id of a requirement.
#[derive(Default)]
pub struct TagLinks {
    pub code: BTreeMap<String, TaggedCode>,
    pub tests: BTreeMap<String, BTreeSet<Test>>,
    pub warnings: BTreeSet<String>,
}

#[derive(Default)]
pub struct TaggedCode {
    /// The file and the line of each tag.
    pub places: BTreeSet<(String, usize)>,
    pub extents: BTreeSet<(String, Extent)>,
}

/// A module, or a function that may be a test.
struct TestScope {
    /// From the crate root.
    path: Vec<String>,
    tokens: Range<usize>,
    is_function: bool,
}

impl TestScope {
    fn of(item: OutlineItem, file_module: &[String]) -> Option<Self> {
        let own = item.module.iter().chain([&item.name]).map(ToString::to_string);
        let path = file_module.iter().cloned().chain(own).collect();
        let is_function = item.keyword == "fn" && item.owner.is_empty();
        (is_function || item.keyword == "mod").then_some(Self {
            path,
            tokens: item.whole,
            is_function,
        })
    }
}

struct Linker<'a> {
    coverage: &'a Coverage,
    links: TagLinks,
    /// By binary, and then by the parts of the name. A binary without libtest is one test, with none.
    tests: BTreeMap<&'a str, BTreeMap<Vec<String>, &'a Test>>,
}

impl TagLinks {
    /// It is an error if a tag names what `list` lacks, or if a file of tests has changed.
    pub fn find(
        coverage: &Coverage,
        root: &Path,
        list: &RequirementList,
        syntax: &TagSyntax,
    ) -> Result<Self> {
        let mut linker = Linker { coverage, links: Self::default(), tests: BTreeMap::new() };
        for test in coverage.results.iter().map(|it| &it.test) {
            let parts = test.name.iter().flat_map(|name| name.split("::"));
            let path = parts.map(|part| part.trim_start_matches("r#").to_owned()).collect();
            linker.tests.entry(&test.binary).or_default().insert(path, test);
        }
        let units = [coverage.crates.clone(), test_crates(coverage, root)?].concat();
        let (mut sources, mut tags) = (BTreeMap::new(), BTreeMap::new());
        for file in BTreeSet::from_iter(units.iter().flat_map(|it| &it.files).map(|it| &it.file)) {
            let source = match coverage.sources.get(file) {
                Some(source) => source.clone(),
                None => as_it_was_built(coverage, root, file)?,
            };
            tags.insert(file.clone(), tags::find(source.outline(), syntax));
            sources.insert(file, source);
        }
        linker.links.warnings = resolve(&mut tags, list, syntax.tool)?;
        for unit in &units {
            for module_file in &unit.files {
                linker.link(
                    unit,
                    module_file,
                    &sources[&module_file.file].outline().tokens,
                    &tags[&module_file.file],
                );
            }
        }
        Ok(linker.links)
    }
}

/// The integration tests, with the files that their builds read.
fn test_crates(coverage: &Coverage, root: &Path) -> Result<Vec<Unit>> {
    let (root, mut units) =
        (canonical(root)?, Vec::from_iter(coverage.test_crates.values().cloned()));
    units.retain(|unit| coverage.crates.iter().all(|measured| measured.root != unit.root));
    for unit in &mut units {
        unit.find_files(&root, &|file| {
            coverage.provenance.iter().any(|run| run.inputs.contains_key(file))
        });
    }
    Ok(units)
}

/// Reads a file of tests, and checks that it is the one that was built. Its line endings may
/// differ.
fn as_it_was_built(coverage: &Coverage, root: &Path, file: &str) -> Result<Source> {
    let stale = || {
        let help = "run `cargo mcdc test` again, or check out the sources that were measured";
        Exit::NoData.because(format!("`{file}` has changed since its tests ran\nhelp: {help}"))
    };
    let text = fs::read_to_string(root.join(file)).with_context(stale)?;
    let mut recorded = coverage.provenance.iter().filter_map(|run| run.expected_hash(file));
    ensure!(recorded.all(|hash| mcdc_run::has_hash(text.as_bytes(), hash)), stale());
    Ok(Source::new(&text))
}

impl Linker<'_> {
    fn link(&mut self, unit: &Unit, module_file: &ModuleFile, tokens: &Tokens, tags: &[Tag]) {
        let mut scopes = vec![TestScope {
            path: module_file.module.clone(),
            tokens: tokens.all(),
            is_function: false,
        }];
        if !tags.is_empty() {
            scopes.extend(
                tokens.items().into_iter().filter_map(|it| TestScope::of(it, &module_file.module)),
            );
        }
        let mut namesakes = HashMap::<_, Vec<_>>::new();
        scopes.iter().for_each(|it| namesakes.entry(&it.path).or_default().push(&it.tokens));
        let mut tagged = HashSet::new();
        for tag in tags {
            tagged.extend(chosen_by(tag, &scopes).into_iter().map(|it| (tag.ids(), &it.tokens)));
        }
        for tag in tags {
            let (file, chosen) = (&module_file.file, chosen_by(tag, &scopes));
            let extents = self.extents(unit, (file, tokens.extent(tag.subject.clone())), &chosen);
            let meets = |(file, extent): &(String, Extent)| {
                let mut functions =
                    self.coverage.functions.iter().flat_map(|it| it.location().places());
                functions
                    .any(|(own, it)| own == file && (extent.contains(it) || it.contains(*extent)))
            };
            let is_product = extents.iter().any(meets);
            let (is_test, line) = (!is_product && !chosen.is_empty(), tag.place.line);
            if tag.mention.verb == Verb::Implements
                || (tag.mention.verb == Verb::Either && !is_test)
            {
                for id in tag.ids().iter().filter(|_| !extents.is_empty()) {
                    let code = self.links.code.entry(id.clone()).or_default();
                    code.places.insert((file.clone(), line));
                    code.extents.extend(extents.iter().cloned());
                }
                continue;
            }
            // Under another `cfg`, the same name may be a test with no such tag.
            let is_sure = |scope: &&&TestScope| {
                namesakes[&scope.path].iter().all(|it| tagged.contains(&(tag.ids(), *it)))
            };
            let tests = Vec::from_iter(
                chosen.iter().filter(is_sure).flat_map(|scope| self.tests_in(unit, scope)),
            );
            if tests.is_empty()
                && (is_product || chosen.is_empty() || !chosen.iter().all(|it| is_sure(&it)))
            {
                self.links.warnings.insert(format!(
                    "the tag at {file}:{line} verifies nothing: it is on no `#[test]` function that its name tells apart"
                ));
            }
            for id in tag.ids() {
                self.links.tests.entry(id.clone()).or_default().extend(tests.iter().cloned());
            }
        }
    }

    /// The measured code at `own`, and the other files of the modules that it declares.
    fn extents(
        &self,
        unit: &Unit,
        own: (&String, Extent),
        chosen: &[&TestScope],
    ) -> Vec<(String, Extent)> {
        let is_below = |it: &&ModuleFile| {
            it.file != *own.0
                && chosen
                    .iter()
                    .any(|scope| !scope.is_function && it.module.starts_with(&scope.path))
        };
        let whole = |it: &ModuleFile| {
            let tokens = &self.coverage.sources.get(&it.file)?.outline().tokens;
            Some((it.file.clone(), tokens.extent_of_bytes(0..tokens.source().len())))
        };
        let own = self.coverage.sources.contains_key(own.0).then(|| (own.0.clone(), own.1));
        own.into_iter().chain(unit.files.iter().filter(is_below).filter_map(whole)).collect()
    }

    fn tests_in(&self, unit: &Unit, scope: &TestScope) -> Vec<Test> {
        let binaries = self.coverage.test_crates.iter().filter(|(_, it)| it.root == unit.root);
        let mut found = Vec::new();
        for tests in binaries.filter_map(|(binary, _)| self.tests.get(binary.as_str())) {
            let later = tests.range(scope.path.clone()..);
            let within = later.take_while(|(path, _)| path.starts_with(&scope.path));
            let counts = |path: &[String]| {
                scope.is_function || !path.iter().any(|it| it == GENERATED_MODULE)
            };
            found.extend(within.filter(|(path, _)| counts(path)).map(|(_, &test)| test.clone()));
            found.extend(
                tests.get(&Vec::new()).filter(|_| scope.path == ["main"]).map(|&it| it.clone()),
            );
        }
        found
    }
}

/// The outermost scopes within the tag's subject, or else the function that it is in. `scopes` are in
/// the order of their starts, and none is within a function.
fn chosen_by<'a>(tag: &Tag, scopes: &'a [TestScope]) -> Vec<&'a TestScope> {
    let holds = |outer: &Range<usize>, inner: &Range<usize>| {
        outer.start <= inner.start && inner.end <= outer.end
    };
    // The one item of a file has the same tokens as the file.
    let scopes = &scopes[usize::from(!tag.is_on_file)..];
    let later = &scopes[scopes.partition_point(|it| it.tokens.start < tag.subject.start)..];
    let near = later.iter().take_while(|it| it.tokens.start <= tag.subject.end);
    let mut within = Vec::from_iter(near.filter(|it| holds(&tag.subject, &it.tokens)));
    within.dedup_by(|inner, outer| holds(&outer.tokens, &inner.tokens));
    let last = scopes[..scopes.partition_point(|it| it.tokens.start <= tag.subject.start)].last();
    let enclosing = last.filter(|it| it.is_function && holds(&it.tokens, &tag.subject));
    if within.is_empty() { Vec::from_iter(enclosing) } else { within }
}
