//! The search's main loop, which hands out jobs to worker threads in rounds.
//!
//! Every job of a round reads the same corpus and has its own seed, and their results are learnt in a
//! fixed order, so the number of cores changes only the speed.

use super::corpus::Corpus;
use super::job::{Job, JobResult, Worker};
use super::mutant_check::MutantChecker;
use super::problem::SearchProblem;
use super::seeds;
use crate::harness::{Case, Sandbox};
use anyhow::{Result, anyhow};
use std::collections::BTreeMap;
use std::num::NonZero;
use std::sync::{Mutex, PoisonError, RwLock, mpsc};
use std::thread;
use std::time::{Duration, Instant};

const JOBS_IN_A_ROUND: usize = 32;
const SEEDS_IN_A_JOB: usize = 64;
/// Private functions are called once the public ones have met no goal for this many rounds,
/// or have had two thirds of the search.
const STALLED_ROUNDS: u64 = 50;
/// Even with no goal left, this many rounds are run to look for panics and hangs.
const MIN_ROUNDS: u64 = 16;

#[derive(Clone, Copy)]
pub struct SearchOptions<'a> {
    pub seed: u64,
    pub budget: Duration,
    /// The search also ends with the round in which it has run this many trials.
    pub max_trials: u64,
    pub workers: Option<NonZero<usize>>,
    pub is_interrupted: &'a (dyn Fn() -> bool + Sync),
    /// Called after each round with the time spent, the trials run and the goals still open.
    pub on_progress: &'a dyn Fn(Duration, u64, usize),
}

pub fn search(problem: &SearchProblem<'_>, effort: &SearchOptions<'_>) -> Result<Corpus> {
    let corpus = RwLock::new(Corpus::new(problem));
    let (start, budget, is_interrupted) = (Instant::now(), effort.budget, effort.is_interrupted);
    let is_over = move || start.elapsed() >= budget || is_interrupted();
    let workers = effort.workers.or(thread::available_parallelism().ok()).map_or(1, NonZero::get);
    let (job_sender, jobs) = mpsc::channel::<(usize, Job)>();
    let (result_sender, results) = mpsc::channel::<(usize, Result<JobResult>)>();
    let jobs = Mutex::new(jobs);
    let read = || corpus.read().unwrap_or_else(PoisonError::into_inner);
    let write = || corpus.write().unwrap_or_else(PoisonError::into_inner);
    thread::scope(|scope| -> Result<()> {
        // The workers last for the whole search, since a child dies with the thread that began it.
        for _ in 0..workers.min(JOBS_IN_A_ROUND) {
            let (sandbox, result_sender, jobs) =
                (Sandbox::tallying(problem.executable)?, result_sender.clone(), &jobs);
            let checker = MutantChecker::new(problem)?;
            scope.spawn(move || {
                let mut worker = Worker { problem, sandbox, checker, is_over: &is_over };
                while let Some((number, job)) = jobs.lock().ok().and_then(|jobs| jobs.recv().ok()) {
                    let work = || {
                        if is_over() { Ok(JobResult::default()) } else { worker.run(job, &read()) }
                    };
                    let result = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
                    // The receiver is gone only if the search has failed already.
                    let _ = result_sender.send((
                        number,
                        result.unwrap_or_else(|_| Err(anyhow!("the search panicked"))),
                    ));
                }
                for (hit, trials) in worker.sandbox.tallies.into_iter().flatten() {
                    *write().tallies.entry(hit).or_default() += trials;
                }
            });
        }
        let (job_sender, mut trials) = (job_sender, 0);
        let mut round = |mut jobs: Vec<Job>| -> Result<RoundStatus> {
            jobs.splice(..0, std::mem::take(&mut write().untrimmed).into_iter().map(Job::Trim));
            let count = jobs.len();
            jobs.into_iter().enumerate().try_for_each(|job| {
                job_sender.send(job).map_err(|_| anyhow!("no worker is left"))
            })?;
            let in_order: BTreeMap<_, _> = results.iter().take(count).collect();
            let mut corpus = write();
            for result in in_order.into_values() {
                let result = result?;
                trials += result.trials;
                if let Some((case, report)) = result.shorter_case {
                    corpus.learn_shorter_case(problem, case, &report);
                }
                if let Some(trimmed) = result.trimmed {
                    corpus.learn_trimmed(problem, trimmed);
                }
                for (case, outcome) in result.outcomes {
                    corpus.learn(problem, case, outcome);
                }
                for (goal, case) in result.catches {
                    corpus.learn_catch(problem, goal, case);
                }
            }
            (effort.on_progress)(start.elapsed(), trials, corpus.open.len());
            Ok(RoundStatus {
                trials,
                goals: corpus.open.len(),
                met_by_panic: corpus.met_by_panic.len(),
            })
        };
        schedule(problem, effort, &mut round, start, &is_over)
    })?;
    Ok(corpus.into_inner().unwrap_or_else(PoisonError::into_inner))
}

/// The state of the search after a round.
struct RoundStatus {
    trials: u64,
    goals: usize,
    /// How many of the open goals a documented panic meets. A test that returns would be better.
    met_by_panic: usize,
}

/// Decides the jobs of each round, and when to stop. `round` runs the jobs that it is given.
fn schedule(
    problem: &SearchProblem<'_>,
    effort: &SearchOptions<'_>,
    round: &mut dyn FnMut(Vec<Job>) -> Result<RoundStatus>,
    start: Instant,
    is_over: &dyn Fn() -> bool,
) -> Result<()> {
    let seed = |grammar: usize, round: &mut dyn FnMut(Vec<Job>) -> Result<RoundStatus>| {
        let seeds = seeds::seeds(problem, grammar);
        let jobs = |cases: &[Case]| {
            cases.chunks(SEEDS_IN_A_JOB).map(|cases| Job::Try(cases.to_vec())).collect()
        };
        seeds
            .chunks(SEEDS_IN_A_JOB * JOBS_IN_A_ROUND)
            .try_for_each(|cases| round(jobs(cases)).map(drop))
    };
    let public = problem.grammars.partition_point(|grammar| !grammar.is_private);
    (0..public).try_for_each(|grammar| seed(grammar, round))?;
    let mut rng = fastrand::Rng::with_seed(effort.seed);
    let (mut open, mut stalled, mut allows_private, mut depends_on_clock) =
        (problem.goals.len(), 0, false, false);
    let mut trials = 0;
    for number in 1.. {
        let has_stalled = stalled >= STALLED_ROUNDS
            || trials > effort.max_trials / 3 * 2
            || problem.grammars[..public].iter().all(|it| it.entries.is_empty());
        if !allows_private && (has_stalled || start.elapsed() > effort.budget / 3 * 2) {
            (allows_private, depends_on_clock) = (true, !has_stalled);
            (public..problem.grammars.len()).try_for_each(|grammar| seed(grammar, round))?;
        }
        // The first rounds are short, to learn early which calls crash or are slow.
        let left = round(
            (0..JOBS_IN_A_ROUND.min(number as usize))
                .map(|_| Job::Explore { seed: rng.u64(..), allows_private })
                .collect(),
        )?;
        (open, stalled) = (left.goals, if left.goals < open { 0 } else { stalled + 1 });
        trials = left.trials;
        let is_done = open == 0 || (open == left.met_by_panic && stalled >= 2 * STALLED_ROUNDS);
        // A search that ends early promises to be repeatable, which it is not once the clock has
        // decided when private functions are called.
        if is_over()
            || trials >= effort.max_trials
            || (is_done && number >= MIN_ROUNDS && !depends_on_clock)
        {
            break;
        }
    }
    Ok(())
}
