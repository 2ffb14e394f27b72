//! The main loop of the harness, which `cargo mcdc generate` compiles into the user's crate.
//!
//! It confines this process, and then runs the *trials* that the search sends. A trial is one call of
//! the user's code with chosen inputs.

use crate::executor::StillWaiting;
use crate::inspect::Inspectors;
use crate::machine::{Machine, NoArgument, OperationFn};
use crate::panics::PanicHook;
use crate::progress::ProgressPage;
use crate::protocol::{
    BatchReport, Detail, Handshake, Trial, TrialEnding, TrialReport, AUDIT_VARIABLE, MAX_MEGABYTES,
    TALLY_VARIABLE,
};
use crate::recorder::Recorder;
use crate::statics::InitialValues;
use crate::{audit, os, switches, wire};
use std::io;
use std::sync::atomic::Ordering::Relaxed;

/// Serves trials until the search closes the socket, and then ends the process. An operation is
/// `None` if it did not compile. Each of `describers` registers how to read values of one type.
pub fn serve(
    operations: &'static [Option<OperationFn>],
    describers: &[fn(&mut Inspectors)],
) -> io::Result<()> {
    // The search gives us its socket as standard input.
    let mut socket = os::take_stdin()?;
    // If this process crashes or hangs, the search reads there how far it had got.
    let page = os::map_progress()?;
    let inspectors = Box::leak(Box::<Inspectors>::default());
    describers.iter().for_each(|describe| describe(inspectors));
    // The search needs to know which types can be compared or printed in an assertion.
    let (traits, inspectors) = (inspectors.traits.clone(), &*inspectors);
    Recorder::install(page, std::env::var_os(TALLY_VARIABLE).is_some());
    let statics = InitialValues::save();
    let audits = std::env::var(AUDIT_VARIABLE).map(|statics| audit::install(&statics)).is_ok();
    let megabytes = if audits { 8 * MAX_MEGABYTES } else { MAX_MEGABYTES };
    let unconfined = os::confine(megabytes, audits, page).err().map(|error| error.to_string());
    wire::send(&mut socket, &Handshake { unconfined, traits })?;
    while let Ok(trials) = wire::receive::<Vec<Trial>>(&mut socket) {
        let report = |(index, trial): (usize, &Trial)| {
            page.begin(index);
            statics.restore();
            let inspectors = (trial.detail == Detail::Results).then_some(inspectors);
            run(index, trial, Machine::new(operations, page, inspectors), page)
        };
        let reports: Vec<TrialReport> = trials.iter().enumerate().filter_map(report).collect();
        let tallies = Recorder::with(Recorder::take_tallies).unwrap_or_default();
        wire::send(&mut socket, &BatchReport { reports, tallies })?;
    }
    std::process::exit(0)
}

/// Runs one trial. `None` if it showed nothing that the search has asked to hear of.
fn run(
    index: usize,
    trial: &Trial,
    mut machine: Machine,
    page: &'static ProgressPage,
) -> Option<TrialReport> {
    let mut report = TrialReport { index: index as u32, ..TrialReport::default() };
    Recorder::with(|recorder| recorder.begin(trial));
    switches::begin(trial);
    let hook = PanicHook::set(page);
    let (outcome, accesses) = audit::audited(|| {
        let outcome = hook.catch(|| machine.run(&trial.call));
        report.results = std::mem::take(&mut machine.results);
        report.failed_steps = machine.failed_steps;
        // Dropping the call's values can panic too. If both panic, the call's is the one reported.
        let dropped = hook.catch(|| drop(machine));
        outcome.and_then(|outcome| dropped.map(|()| outcome))
    });
    report.accesses = accesses;
    // These are the mutants that would have changed a value during the call.
    report.infected_by = switches::end();
    report.probes_passed = page.passed() as u32;
    report.last_operation = page.operation.load(Relaxed) as u32;
    let new = Recorder::with(|recorder| {
        report.ending = match outcome {
            // The code under test may have caught the unwinding.
            _ if recorder.out_of_fuel => TrialEnding::OutOfFuel(page.last_probe()),
            Ok(Ok(is_none_or_err)) if is_none_or_err => TrialEnding::ReturnedFailure,
            Ok(Ok(_)) => TrialEnding::Returned,
            Ok(Err(NoArgument)) => TrialEnding::NoArgument,
            Err((_, payload)) if payload.is::<StillWaiting>() => {
                TrialEnding::Waiting(page.last_probe())
            }
            Err((panic, _)) => TrialEnding::Panicked(panic),
        };
        recorder.end(trial, &mut report)
    });
    report.has_run_panic_hook = hook.remove();
    let went_wrong = !report.ending.finished() && report.ending != TrialEnding::NoArgument;
    let is_interesting = new == Some(true) || !report.infected_by.is_empty();
    (is_interesting || went_wrong || trial.detail != Detail::IfNew).then_some(report)
}
