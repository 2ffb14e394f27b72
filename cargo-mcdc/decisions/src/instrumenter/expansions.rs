//! Reads the [expansions](crate::expansions) that rustc has listed in its dependency file, and ties
//! each to the outermost macro call in the user's text.

use crate::expansions::path::ExpansionPath;
use crate::expansions::{CountedExpansion, ProbeExpansion};
use crate::walk::OutermostCall;
use crate::{Entry, Instrumenter, RUNTIME};
use mcdc_run::site;
use mcdc_run::stable_hash;
use mcdc_runtime::expansion_key;
use mcdc_source::{Extent, Position};
use mcdc_system::paths::canonical;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::PathBuf;

/// One line of the dependency file, as `expansion_marker!` of the runtime has made it.
struct ExpansionMarker<'a> {
    probe: u64,
    /// The text whose hash sets the expansion's probe numbers apart at run time.
    text: &'a str,
    /// Where the outermost call stands, in the text that rustc was given.
    position: Position,
    file: &'a str,
    path: ExpansionPath,
    notes: ExpansionPath,
}

impl<'a> ExpansionMarker<'a> {
    fn read(variable: &'a str) -> Option<Self> {
        let (probe, rest) = Entry::probe_of_marker(variable)?;
        let (text, notes) = rest.rsplit_once('\u{1}')?;
        let (place, path) = text.split_once('\n')?;
        let [line, column, file] =
            <[&str; 3]>::try_from(Vec::from_iter(place.splitn(3, ':'))).ok()?;
        let position = Position { line: line.parse().ok()?, column: column.parse().ok()? };
        Some(Self {
            probe,
            text,
            position,
            file,
            path: ExpansionPath::read(path),
            notes: ExpansionPath::read(notes),
        })
    }
}

impl Instrumenter {
    /// The variables to set for rustc, which `product_call!` of the runtime reads.
    pub fn call_variables(&self) -> BTreeSet<String> {
        let name = |Position { line, column }| format!("__MCDC_CALL_{line}_{column}");
        self.calls_by_position().into_keys().map(name).collect()
    }

    fn calls_by_position(&self) -> BTreeMap<Position, Vec<&OutermostCall>> {
        let mut calls = BTreeMap::<_, Vec<_>>::new();
        for call in &self.walker.found.calls {
            if let Some(text) = self.rewritten.get(&call.path) {
                calls.entry(text.position_of(call.range.start)).or_default().push(call);
            }
        }
        calls
    }

    /// The expansions of this crate's macros and of other crates', given the variables that rustc read.
    pub fn expansions(&self, variables: &BTreeSet<String>) -> Vec<ProbeExpansion> {
        let (calls, mut paths) = (self.calls_by_position(), HashMap::new());
        let markers = Vec::from_iter(variables.iter().filter_map(|it| ExpansionMarker::read(it)));
        let mut by_place = HashMap::<_, Vec<_>>::new();
        markers
            .iter()
            .for_each(|it| by_place.entry((it.probe, it.position, it.file)).or_default().push(it));

        let (mut expansions, mut equal_paths) = (BTreeMap::new(), HashMap::<_, Vec<_>>::new());
        for marker @ &ExpansionMarker { probe, text, position, file, ref path, ref notes } in
            &markers
        {
            let real = paths.entry(file).or_insert_with(|| self.file_named(file)).as_ref();
            let here = calls.get(&position);
            let call = here.into_iter().flatten().find(|call| Some(&call.path) == real);
            let key = here.map_or(0, |_| expansion_key(text));
            let own = call.map(|call| {
                let stable = stable_hash([&call.id.to_string(), &path.stable()]);
                let earlier = equal_paths.entry((probe, stable)).or_default();
                let rank = earlier.iter().position(|it| *it == text).unwrap_or_else(|| {
                    earlier.push(text);
                    earlier.len() - 1
                });
                let rounds = by_place.get(&(Entry::rounds_probe(probe), position, file));
                let mut rounds = rounds.into_iter().flatten();
                CountedExpansion {
                    site: self.site_of(
                        call,
                        stable_hash([stable, rank as u64].map(u64::to_le_bytes)),
                        marker,
                    ),
                    is_constant: path.is_constant(call.in_constant.as_deref()),
                    is_last_round: rounds.any(|it| path.is_last_of(&it.path, &it.notes)),
                    literals: notes.arguments(),
                }
            });
            let is_product = own.is_some() || !real.is_some_and(|it| self.is_exempt(it, position));
            let known = expansions.entry((probe, key));
            known.or_insert(ProbeExpansion { probe, key, own, is_product }).is_product |=
                is_product;
        }
        expansions.into_values().collect()
    }

    /// For a device: gives slots to the `expansions` of this crate's macros. Returns the function in
    /// which `slot!` of the runtime looks them up, for the end of the crate's first file.
    pub fn slot_table(&self, expansions: &[ProbeExpansion]) -> String {
        let mut arms = String::new();
        for mut numbering in self.walker.numbering.iter().map(|it| it.borrow_mut()) {
            for expansion in expansions.iter().filter(|it| it.counts_for_itself()) {
                for (shared, own) in numbering.copy(expansion.probe, expansion.own_probe()) {
                    arms += &format!("({}, {shared}) => {own},", expansion.key);
                }
            }
        }
        format!(
            "#[doc(hidden)] pub const fn {RUNTIME}_slot(key: u64, shared: u32) -> u32 {{ \
             match (key, shared) {{ {arms} _ => shared }} }}\n"
        )
    }

    /// Whether this crate has a macro with probes in it.
    pub fn has_probed_macros(&self) -> bool {
        self.walker.found.has_probed_macros
    }

    fn site_of(&self, call: &OutermostCall, id: u64, marker: &ExpansionMarker) -> site::Expansion {
        let source = &self.walker.sources[&call.path];
        let mut arguments = marker.path.arguments();
        for note in marker.notes.arguments() {
            if marker.path.value_of(&note.0).is_none() {
                arguments.push(note);
            }
        }
        site::Expansion {
            id: format!("{id:016x}"),
            file: source.name.clone(),
            extent: source.extent(&call.range),
            function: call.function.clone(),
            arguments,
        }
    }

    /// The walked file that `file!()` spells so. `--remap-path-prefix` may have changed its start.
    fn file_named(&self, spelled: &str) -> Option<PathBuf> {
        let shared_end = |path: &&PathBuf| {
            let pairs =
                path.components().rev().zip(std::path::Path::new(spelled).components().rev());
            pairs.take_while(|(one, other)| one == other).count()
        };
        let nearest =
            || self.rewritten.keys().filter(|it| shared_end(it) > 0).max_by_key(shared_end);
        canonical(spelled).ok().or_else(|| nearest().cloned())
    }

    /// Whether a position of the compiled text is in test code, in an assertion that does not count, or
    /// in a mutant's copy of the user's code.
    fn is_exempt(&self, file: &PathBuf, position: Position) -> bool {
        let (found, Some(text)) = (&self.walker.found, self.rewritten.get(file)) else {
            return false;
        };
        let Some(compiled) = text.offset_of(position) else { return false };
        let at = text.original_offset(compiled);
        let here: Extent = self.walker.sources[file].extent(&(at..at));
        !found.files.walked[file].0.is_product()
            || text.splices.iter().any(|copy| copy.range.contains(&compiled))
            || found.exempt.get(file).is_some_and(|all| all.iter().any(|it| it.contains(here)))
    }
}
