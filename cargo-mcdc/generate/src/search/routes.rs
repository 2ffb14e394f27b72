//! Finds the decision that keeps the corpus's cases from reaching a goal.
//!
//! The *route* to a goal is read from the source: the decisions before it in its function, and then
//! those before each call of that function. The corpus says how far along that route a case has
//! come.

use super::path_tree::PathTree;
use super::tuning;
use crate::goals::{Event, Goal, Site};
use crate::types::words;
use fastrand::Rng;
use mcdc_coverage::{Coverage, Function};
use mcdc_source::Position;
use std::collections::{BTreeSet, HashMap};

/// A route is followed back through at most this many callers that no case has entered.
const MAX_CALLERS: usize = 6;

/// A place in a function.
#[derive(Clone)]
struct RoutePoint {
    function: usize,
    /// How many of the function's decisions are before it.
    before: usize,
}

pub struct GoalRoutes<'a> {
    coverage: &'a Coverage,
    goals: HashMap<Site, RoutePoint>,
    /// For each function, its decisions in order, each with where it starts, or its macro's call does.
    decisions: Vec<Vec<(Position, usize)>>,
    /// For each word, its first use in each function. A use of a function's name is taken for a
    /// call.
    mentions: HashMap<&'a str, Vec<RoutePoint>>,
}

impl<'a> GoalRoutes<'a> {
    pub fn new(coverage: &'a Coverage, goals: &[Goal]) -> Self {
        let mut decisions = vec![Vec::new(); coverage.functions.len()];
        for (index, decision) in coverage.decisions.iter().enumerate() {
            let start = decision.in_caller().map_or(decision.site.extent, |it| it.extent).start;
            for function in coverage.enclosing_functions(decision.location()) {
                decisions[function].push((start, index));
            }
        }
        decisions.iter_mut().for_each(|own| own.sort());
        let lines =
            coverage.sources.iter().map(|(file, it)| (file, Vec::from_iter(it.text.lines())));
        let (lines, mut mentions) =
            (HashMap::<_, _>::from_iter(lines), HashMap::<_, Vec<RoutePoint>>::new());
        for (index, Function { file, site, .. }) in coverage.functions.iter().enumerate() {
            let own_name = Site::Function(index).function_name(coverage);
            for line in site.extent.start.line..=site.extent.end.line {
                let text = lines[file].get(line - 1).copied().unwrap_or_default();
                for word in words(text) {
                    let points = mentions.entry(word).or_default();
                    let is_new = points.last().is_none_or(|last| last.function != index);
                    if is_new && word != own_name {
                        let before =
                            decisions[index].partition_point(|(start, _)| start.line <= line);
                        points.push(RoutePoint { function: index, before });
                    }
                }
            }
        }
        let point = |&Goal { site, .. }: &Goal| {
            let function = site.function(coverage)?.0;
            let before = decisions[function].iter().position(|&(_, it)| Site::Decision(it) == site);
            let start = site.place(coverage).1.start;
            let before = before.unwrap_or(decisions[function].partition_point(|it| it.0 < start));
            let before = if matches!(site, Site::Function(_)) { 0 } else { before };
            Some((site, RoutePoint { function, before }))
        };
        Self { coverage, goals: goals.iter().filter_map(point).collect(), decisions, mentions }
    }

    /// `target` if a case has reached it, and otherwise the last site on its route that one has.
    pub fn frontier(
        &self,
        target: Site,
        tree: &PathTree,
        events: &BTreeSet<Event>,
        rng: &mut Rng,
    ) -> Option<Site> {
        let is_reached = |site: &Site| !tree.forks(*site).is_empty();
        if is_reached(&target) {
            return Some(target);
        }
        let is_entered = |point: &&RoutePoint| is_reached(&Site::Function(point.function));
        let mut point = self.goals.get(&target)?;
        for _ in 0..MAX_CALLERS {
            if is_entered(&point) {
                break;
            }
            let calls =
                self.mentions.get(Site::Function(point.function).function_name(self.coverage))?;
            let entered = Vec::from_iter(calls.iter().filter(is_entered));
            point = rng.choice(entered).or_else(|| rng.choice(calls))?;
        }
        let before = self.decisions[point.function][..point.before].iter().map(|(_, it)| *it);
        let mut reached = before.rev().filter(|&it| is_reached(&Site::Decision(it)));
        // A decision that has gone only one way is the likeliest obstacle, but is not always it.
        let one_way = reached.clone().find(|&it| {
            !tuning::PASS_OVER_ONE_WAY_DECISION.happens(rng) && self.went_one_way(it, events)
        });
        let site =
            one_way.or(reached.next()).map_or(Site::Function(point.function), Site::Decision);
        Some(site).filter(is_reached)
    }

    fn went_one_way(&self, decision: usize, events: &BTreeSet<Event>) -> bool {
        let formula = &self.coverage.decisions[decision].site.formula;
        let vectors = Site::Decision(decision).among(events).filter_map(Event::vector);
        BTreeSet::from_iter(vectors.map(|vector| vector.outcome(formula))).len() < 2
    }
}
