//! One run of `generate`: shares the time out among the crates that have goals.

mod crate_search;
mod disk_space;

pub use crate_search::GenerateOptions;

use crate::builds::{Builds, CrateUnderTest};
use crate::goals::{Goal, Site};
use crate::pending::{Pending, PendingTest};
use crate::proofs::is_justified_by_proof;
use crate::summary::{GenerateSummary, Obstacle};
use crate::update::Revision;
use anyhow::Result;
use crate_search::CrateSearch;
use disk_space::{ensure_disk_space, is_disk_full};
use mcdc_coverage::{Coverage, Decision};
use mcdc_measure::cargo::Workspace;
use mcdc_settings::Settings;
use mcdc_solve::AdviceTable;
use mcdc_system::exit::Exit;
use mcdc_system::interrupt;
use mcdc_system::status::{Heartbeat, warn};
use std::collections::BTreeSet;

/// Searches each crate that has goals. The tests found and the `revision` replace the pending
/// changes, except the new tests of a crate that could not be searched.
pub fn generate<'a>(
    workspace: &'a Workspace,
    settings: &'a Settings,
    coverage: &'a Coverage,
    revision: &'a Revision,
    options: &'a GenerateOptions<'a>,
) -> Result<GenerateSummary<'a>> {
    let _heartbeat = Heartbeat::start("solving the gaps");
    let is_open = |it: &&Decision| {
        (it.has_gaps() && (options.is_wanted)(it.location(), &it.id)) || is_justified_by_proof(it)
    };
    let open = Vec::from_iter(coverage.decisions.iter().filter(is_open));
    let mut advice = AdviceTable::new(coverage, &open, None);
    if options.without.contains(&crate::Technique::Proofs) {
        advice.forget_proofs();
    }
    let advice = &advice;
    advice.warnings().for_each(|warning| warn(&warning));
    let is_wanted = |site: Site| (options.is_wanted)(site.location(coverage), site.id(coverage));
    let goals: Vec<_> = Goal::all(coverage, advice, options.mutants)
        .into_iter()
        .filter(|goal| is_wanted(goal.site))
        .collect();
    let mut subjects = CrateUnderTest::all(workspace, coverage, &goals);
    // The time that a small crate does not need goes to the larger ones.
    subjects.sort_by_key(|subject| subject.goals.len());
    let weight = |subject: &CrateUnderTest<'_>| (subject.goals.len() as f64).sqrt();
    let patterns = [&settings.generate.entry_points, &settings.generate.skip];
    let mut unmatched: BTreeSet<_> =
        patterns.iter().flat_map(|it| it.texts()).filter(|_| !subjects.is_empty()).collect();
    let (mut summary, mut budget_left) =
        (GenerateSummary::new(coverage, advice, &goals, &is_wanted), options.budget);
    let earlier = Pending::load(workspace).map_or(Vec::new(), |it| it.tests);
    let mut unsearched = Vec::from_iter(&subjects);
    let keep = |summary: &GenerateSummary<'_>, unsearched: &[&CrateUnderTest<'_>]| {
        let changes = revision.changes(&summary.tests);
        let is_kept = |test: &&PendingTest| {
            unsearched.iter().any(|it| it.files.contains(&*test.place.file))
                && test.replaces.is_none()
                && changes.iter().all(|it| it.label() != test.label())
        };
        let tests = earlier.iter().filter(is_kept).chain(&changes).cloned();
        let mut pending = Pending::new(workspace, tests.collect());
        (pending.left, pending.findings) = (summary.left_entries(), summary.finding_entries());
        pending.save().map(|()| changes)
    };
    ensure_disk_space(workspace)?;
    for (index, subject) in subjects.iter().enumerate() {
        summary.left.extend(subject.goals.iter().map(|goal| (*goal, Obstacle::NotFound)));
        if interrupt::is_requested() {
            continue;
        }
        let budget = budget_left
            .mul_f64(weight(subject) / subjects[index..].iter().map(weight).sum::<f64>());
        let (overlay, unlinked) = (&revision.overlay, &Default::default());
        let builds = &Builds { workspace, settings, coverage, subject, overlay, unlinked };
        let result = CrateSearch { builds, advice, revision, options, budget }.run();
        ensure_disk_space(workspace)?;
        match result {
            Ok(found) => {
                unsearched.retain(|it| !std::ptr::eq(*it, subject));
                budget_left = budget_left.saturating_sub(found.time);
                subject.goals.iter().for_each(|goal| drop(summary.left.remove(goal)));
                summary.left.extend(found.left);
                if !interrupt::is_requested() {
                    summary.record(&subject.goals, &workspace.our_directory())?;
                }
                summary.tests.extend(found.tests);
                summary.findings.extend(found.findings);
                let matching = found
                    .functions
                    .iter()
                    .flat_map(|path| patterns.iter().flat_map(|it| it.matching(path)));
                matching.for_each(|pattern| _ = unmatched.remove(pattern));
            }
            Err(error) => {
                let obstacle = obstacle_of(error, coverage, subjects.len() > 1)?;
                summary.left.extend(subject.goals.iter().map(|goal| (*goal, obstacle.clone())));
            }
        }
        // A later crate may end the run.
        keep(&summary, &unsearched)?;
    }
    for pattern in unmatched {
        warn(&format!("`{pattern}` in mcdc.toml matches no function that a test can call"));
    }
    summary.interrupted = interrupt::is_requested();
    summary.findings.sort();
    if !options.private_findings {
        summary.hide_private_findings();
    }
    summary.tests.sort_by(|one, other| one.place.file.cmp(&other.place.file));
    (summary.changes, summary.unjudged) = (keep(&summary, &unsearched)?, revision.unjudged);
    Ok(summary)
}

/// What to report for the goals of a crate whose search failed. Returns the error itself if it must
/// end the whole run.
fn obstacle_of(error: anyhow::Error, coverage: &Coverage, has_others: bool) -> Result<Obstacle> {
    let obstacle = match Exit::of(&error) {
        _ if is_disk_full(&error) => {
            return Err(
                error.context(Exit::BadInput.because("a disk is full, so the search stops"))
            );
        }
        Exit::BuildFailed if coverage.is_from_device() => {
            Obstacle::NotOnHost("its crate's unit tests do not build there")
        }
        Exit::BuildFailed if has_others => {
            Obstacle::NotCallable("its crate cannot be built with unit tests".into())
        }
        Exit::Internal | Exit::NoData => Obstacle::NotCallable(
            "its crate could not be searched, as the warning above says".into(),
        ),
        _ => return Err(error),
    };
    warn(&format!("{error:#}"));
    Ok(obstacle)
}
