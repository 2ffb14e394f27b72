//! Joins the catalog and the admitted hits into a [`Run`].

use super::admission::Admitted;
use super::attribution::Hits;
use super::catalog::{Catalog, public_id, reconcile};
use mcdc_decisions::{Content, Entry, Presence};
use mcdc_logic::Vector;
use mcdc_run as run;
use mcdc_run::site::{self, Cause, Role};
use mcdc_run::{Run, Witnesses};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

const NEVER_EXPANDED: &str =
    "it is in a macro that other code may expand and this run did not; call the macro in a test";

/// The tests that produced each vector of one entry. A function or statement has only the key `None`.
type TestsByVector = BTreeMap<Option<Vector>, Witnesses>;

pub fn assemble(catalog: &Catalog, admitted: &Admitted, per_test: bool, statements: bool) -> Run {
    let hits = admitted.hits();
    let mut seen = tests_by_vector(catalog, hits, per_test);
    let mut run = Run {
        sources: catalog.sources.clone(),
        units: catalog.units.clone(),
        per_test,
        statements: statements.then(Vec::new),
        ..Run::default()
    };
    name_tests(&mut run, hits, &mut seen);

    // The mask of a mutation point has the replacements that its types do not allow.
    let mut ruled_out = FxHashMap::<u64, u64>::default();
    let is_point = |it: &Entry| matches!(it.content, Content::Point(_));
    for (probe, mask) in hits.tests_by_hit.keys() {
        if catalog.entry(*probe).is_some_and(is_point) {
            *ruled_out.entry(*probe).or_default() |= mask.first().unwrap_or(&0);
        }
    }
    let mut decisions: BTreeMap<(String, String), run::Decision> = BTreeMap::new();
    for (entry, mut seen) in catalog.entries.iter().zip(seen) {
        let (id, file) = (public_id(entry), entry.file.clone());
        if catalog.is_superseded(entry) {
            continue;
        }
        let is_compiled = catalog.is_compiled(entry) || !seen.is_empty();
        let reached_by = seen.remove(&None).unwrap_or_default();
        note_discarded(&mut run, entry, is_compiled);
        match &entry.content {
            Content::Decision(site, _) if is_compiled => {
                let new = || run::Decision {
                    id: id.clone(),
                    file,
                    site: site.clone(),
                    vectors: BTreeMap::new(),
                    mutants: Vec::new(),
                };
                let decision =
                    decisions.entry((id.clone(), site.formula.to_string())).or_insert_with(new);
                reconcile(&mut decision.site, site);
                for (vector, tests) in
                    seen.into_iter().filter_map(|(vector, tests)| Some((vector?, tests)))
                {
                    decision.vectors.entry(vector).or_default().extend(tests);
                }
            }
            Content::Decision(site, _) if entry.presence == Presence::Exported => {
                run.unmeasured.extend(never_expanded(site).map(|site| run::Unmeasured {
                    id,
                    file,
                    site,
                }));
            }
            _ if !is_compiled => {}
            Content::Unmeasured(site) => {
                run.unmeasured.push(run::Unmeasured { id, file, site: site.clone() })
            }
            Content::Function(site) => run.functions.push(run::Function {
                id,
                file,
                site: site.clone(),
                entered_by: reached_by,
            }),
            Content::Statement(extent, expansion) => {
                run.statements.get_or_insert_default().push(run::Statement {
                    id,
                    file,
                    extent: *extent,
                    expansion: expansion.clone(),
                    reached_by,
                });
            }
            Content::Point(site) => run.points.get_or_insert_default().push(run::MutationPoint {
                id,
                file,
                site: site.clone(),
                is_reached: ruled_out.contains_key(&entry.probe),
                ruled_out: ruled_out.get(&entry.probe).copied().unwrap_or(0),
                mutants: Vec::new(),
            }),
            Content::NotCompiled(site) => {
                run.not_compiled.push(run::NotCompiled { file, site: site.clone() })
            }
            Content::Compiled(extent) => {
                run.compiled.entry(file).or_default().insert(*extent);
            }
            Content::Decision(..) | Content::Passed(_) => {}
        }
    }
    run.not_compiled.retain(|one| {
        run.compiled.get(&one.file).is_none_or(|kept| !kept.contains(&one.site.extent))
    });
    run.not_compiled
        .sort_by_key(|one| (one.file.clone(), one.site.extent.start, Reverse(one.site.extent.end)));
    run.not_compiled.dedup_by(|inner, outer| {
        inner.file == outer.file && outer.site.extent.contains(inner.site.extent)
    });

    // One id can have several formulas, as when a `#[mcdc]` macro is given different operators.
    let mut ids = BTreeSet::new();
    for ((id, formula), mut decision) in decisions {
        if !ids.insert(id) {
            decision.id += &format!("-{}", &mcdc_source::source_hash(&formula)[..6]);
        }
        run.decisions.push(decision);
    }
    run.unmeasured.retain(|unmeasured| ids.insert(unmeasured.id.clone()));
    run.decisions
        .sort_by(|a, b| (&a.file, a.site.extent, &a.id).cmp(&(&b.file, b.site.extent, &b.id)));
    run.unmeasured
        .sort_by(|a, b| (&a.file, a.site.extent, &a.id).cmp(&(&b.file, b.site.extent, &b.id)));
    run.points.iter_mut().for_each(|all| {
        all.sort_by(|a, b| (&a.file, a.site.extent).cmp(&(&b.file, b.site.extent)))
    });
    run.functions.sort_by(|a, b| (&a.file, a.site.extent).cmp(&(&b.file, b.site.extent)));
    run.statements
        .iter_mut()
        .for_each(|all| all.sort_by(|a, b| (&a.file, a.extent).cmp(&(&b.file, b.extent))));
    run
}

/// Records whether a function or a decision that a macro may discard was compiled.
fn note_discarded(run: &mut Run, entry: &Entry, is_compiled: bool) {
    let (extent, item) = match &entry.content {
        Content::Decision(site, _) => (site.extent, &site.function),
        Content::Unmeasured(site) => (site.extent, &site.function),
        Content::Function(site) => (site.extent, &site.name),
        _ => return,
    };
    let Some(cfg) = entry.discarder.clone() else { return };
    if is_compiled {
        run.compiled.entry(entry.file.clone()).or_default().insert(extent);
    } else if entry.presence == Presence::IfCompiled {
        let site = site::NotCompiled { extent, item: item.clone(), cfg };
        run.not_compiled.push(run::NotCompiled { file: entry.file.clone(), site });
    }
}

/// Decodes the hits of each entry. Without `per_test` only one test is kept for each vector,
/// preferring a named test, then one that is no doctest, and then the first by name.
fn tests_by_vector(catalog: &Catalog, hits: &Hits, per_test: bool) -> Vec<TestsByVector> {
    let preference = |index: &usize| {
        let test = &hits.tests[*index];
        (test.name.is_none(), test.binary == run::DOCTESTS, test)
    };
    let mut seen = vec![TestsByVector::new(); catalog.entries.len()];
    for ((probe, mask), tests) in &hits.tests_by_hit {
        for (index, vector) in catalog.decode(*probe, mask) {
            let known = seen[index].entry(vector).or_default();
            if per_test {
                known.extend(tests);
            } else {
                *known =
                    known.iter().chain(tests).copied().min_by_key(preference).into_iter().collect();
            }
        }
    }
    seen
}

/// Numbers the tests in the order of their names, so that equal runs are stored alike.
fn name_tests(run: &mut Run, hits: &Hits, seen: &mut [TestsByVector]) {
    let witnesses = seen.iter().flat_map(TestsByVector::values).flatten();
    let mut used =
        Vec::from_iter(witnesses.chain(&hits.isolated).copied().collect::<BTreeSet<usize>>());
    used.sort_by_key(|test| &hits.tests[*test]);
    let renumbered: FxHashMap<usize, usize> = used.iter().copied().zip(0..).collect();
    for witnesses in seen.iter_mut().flat_map(TestsByVector::values_mut) {
        *witnesses = witnesses.iter().map(|test| renumbered[test]).collect();
    }
    run.tests = used.into_iter().map(|test| hits.tests[test].clone()).collect();
}

/// Lists a decision in a macro that was never expanded, unless all its conditions are constant.
fn never_expanded(site: &site::Decision) -> Option<site::Unmeasured> {
    let counts = site.conditions.iter().any(|it| !matches!(it.role, Role::Constant(_)));
    counts.then(|| site.unmeasured(Cause::Macro, NEVER_EXPANDED))
}
