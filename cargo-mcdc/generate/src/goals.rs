//! The goals of a search, the events that a test causes, and whether some events meet a goal.

use mcdc_coverage::{Coverage, Function, Location, PlacedMutant};
use mcdc_logic::{Evaluation, PairRule, Vector};
use mcdc_run::{MutantKind, MutantSet, Mutation, site::Role};
use mcdc_solve::AdviceTable;
use mcdc_source::Extent;
use std::{collections::BTreeSet, mem};

/// Something that a test does. The numbers index a [`Coverage`]'s decisions, functions and
/// mutation points.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Event {
    Vector(usize, Vector),
    Entry(usize),
    /// It gets to a mutation point.
    Reached(usize),
    /// It fails under this mutant of a decision or, if the mutant is a replacement, of a point.
    Caught(usize, Mutation),
}

/// A decision, a function or a mutation point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Site {
    Decision(usize),
    Function(usize),
    Point(usize),
}

/// A gap, a missed mutant, or a function that was never entered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Goal {
    pub site: Site,
    /// 0 for a function, and for the mutant of an arm or a point.
    pub condition: usize,
    pub mutation: Option<Mutation>,
}

impl Event {
    /// The function that was entered, if this is an entry.
    pub fn function(&self) -> Option<usize> {
        if let Self::Entry(function) = self { Some(*function) } else { None }
    }

    pub fn vector(&self) -> Option<&Vector> {
        if let Self::Vector(_, vector) = self { Some(vector) } else { None }
    }

    /// The text of the conditions that it depends on, or nothing for an entry.
    pub fn conditions_text(&self, coverage: &Coverage) -> String {
        let Site::Decision(index) = self.site() else { return String::new() };
        let all = coverage.decisions[index].site.conditions.iter().enumerate();
        let evaluated = all.filter(|(at, _)| self.vector().is_none_or(|it| it.0[*at].is_some()));
        Vec::from_iter(evaluated.map(|(_, it)| &*it.text)).join(", ")
    }

    pub fn site(&self) -> Site {
        match self {
            Self::Reached(point) | Self::Caught(point, Mutation::Replaced(..)) => {
                Site::Point(*point)
            }
            Self::Vector(decision, _) | Self::Caught(decision, _) => Site::Decision(*decision),
            Self::Entry(function) => Site::Function(*function),
        }
    }
}

impl Site {
    pub fn location(self, coverage: &Coverage) -> Location<'_> {
        match self {
            Self::Decision(index) => coverage.decisions[index].location(),
            Self::Function(index) => coverage.functions[index].location(),
            Self::Point(index) => coverage.points[index].location(),
        }
    }

    /// The file, the extent and the function's name. For an expansion they are those of the macro
    /// call.
    pub fn place(self, coverage: &Coverage) -> (&str, Extent, &str) {
        let code = self.location(coverage);
        let (file, extent) = code.call().unwrap_or((code.file, code.extent));
        let written = match self {
            Self::Decision(index) => &coverage.decisions[index].site.function,
            Self::Function(index) => &coverage.functions[index].site.name,
            Self::Point(index) => &coverage.points[index].site.function,
        };
        // Code that is in no function of its macro's own runs in the caller.
        let function = match code.expansion.filter(|_| written.ends_with('!')) {
            Some(call) => self.function(coverage).map_or(&call.function, |it| &it.1.site.name),
            None => written,
        };
        (file, extent, function)
    }

    /// The last segment of the enclosing function's name, with a macro's argument filled in.
    pub fn function_name(self, coverage: &Coverage) -> &str {
        let name = self.place(coverage).2.rsplit("::").next().unwrap_or_default();
        let argument =
            |variable| self.function(coverage)?.1.site.expansion.as_ref()?.argument(variable);
        name.strip_prefix('$').and_then(argument).unwrap_or(name)
    }

    /// The innermost enclosing function, or the function itself, with its index.
    pub fn function(self, coverage: &Coverage) -> Option<(usize, &Function)> {
        let code = self.location(coverage);
        // A macro's code can be in a function that another macro makes, if the call makes just one.
        let made_with_it = || {
            let is_of_call = |it: &usize| coverage.functions[*it].location().call() == code.call();
            let mut all = (0..code.call().map(|_| coverage.functions.len())?).filter(is_of_call);
            all.next().filter(|_| all.next().is_none())
        };
        let index = match self {
            Self::Function(index) => index,
            _ => coverage.enclosing_functions(code).next().or_else(made_with_it)?,
        };
        Some((index, &coverage.functions[index]))
    }

    pub fn id(self, coverage: &Coverage) -> &str {
        match self {
            Self::Decision(index) => &coverage.decisions[index].id,
            Self::Function(index) => &coverage.functions[index].id,
            Self::Point(index) => &coverage.points[index].id,
        }
    }

    /// Its code as a sentence quotes it, or the name of a function.
    pub fn text(self, coverage: &Coverage) -> &str {
        match self {
            Self::Decision(index) => &coverage.decisions[index].site.text,
            Self::Function(index) => &coverage.functions[index].site.name,
            Self::Point(index) => coverage.points[index].label(),
        }
    }

    /// Its key in a run.
    pub fn key(self, coverage: &Coverage) -> &str {
        match self {
            Self::Decision(index) => &coverage.decisions[index].aliases.key,
            Self::Function(index) => &coverage.functions[index].aliases.key,
            Self::Point(index) => &coverage.points[index].aliases.key,
        }
    }

    pub fn mutant(self, coverage: &Coverage, mutation: Mutation) -> Option<PlacedMutant<'_>> {
        let is_it = |it: &PlacedMutant| it.mutant.mutation == mutation;
        match self {
            Self::Decision(index) => coverage.decisions[index].placed_mutants().find(is_it),
            Self::Function(_) => None,
            Self::Point(index) => coverage.points[index].placed_mutants().find(is_it),
        }
    }

    /// Those of `events` that happened here.
    pub fn among(self, events: &BTreeSet<Event>) -> impl Iterator<Item = &Event> {
        let firsts = match self {
            Self::Decision(decision) => [
                Some(Event::Vector(decision, Vector(Vec::new()))),
                Some(Event::Caught(decision, Mutation::Forced(0, false))),
            ],
            Self::Function(function) => [Some(Event::Entry(function)), None],
            Self::Point(point) => [
                Some(Event::Reached(point)),
                Some(Event::Caught(point, Mutation::Replaced(MutantKind::ALL[0], 0))),
            ],
        };
        firsts.into_iter().flatten().flat_map(move |first| {
            let kind = mem::discriminant(&first);
            events
                .range(first..)
                .take_while(move |it| it.site() == self && mem::discriminant(*it) == kind)
        })
    }
}

impl Goal {
    /// Every goal that a test could meet: gaps, then functions, then mutants, each in source order.
    pub fn all(coverage: &Coverage, advice: &AdviceTable, mutants: MutantSet) -> Vec<Self> {
        let decisions =
            || coverage.decisions.iter().enumerate().map(|(at, it)| (Site::Decision(at), it));
        let conditions = decisions().flat_map(|(site, decision)| {
            let open =
                decision.gaps().filter(|gap| !advice.of(decision).infeasible.contains_key(gap));
            open.map(move |condition| Self { site, condition, mutation: None })
        });
        let never_entered =
            coverage.functions.iter().enumerate().filter(|(_, it)| it.entered_by.is_empty());
        let never_entered = never_entered.map(|(at, _)| Self {
            site: Site::Function(at),
            condition: 0,
            mutation: None,
        });
        let points = coverage.points.iter().zip(0..).map(|(it, at)| (Site::Point(at), &it.mutants));
        let lists = decisions().map(|(site, it)| (site, &it.mutants)).chain(points);
        let mutants = lists.flat_map(|(site, own)| {
            let missed = own.iter().filter(|it| it.is_missed()).map(|it| it.mutation);
            missed
                .filter(|it| it.kind().row().set <= mutants)
                .map(move |it| Self::to_catch(site, it))
        });
        conditions.chain(never_entered).chain(mutants).collect()
    }

    pub fn to_catch(site: Site, mutation: Mutation) -> Self {
        Self { site, condition: mutation.condition().unwrap_or(0), mutation: Some(mutation) }
    }

    pub fn is_gap(self) -> bool {
        matches!(self.site, Site::Decision(_)) && self.mutation.is_none()
    }

    /// The event that meets this goal, if the goal is to catch a mutant.
    pub fn catch(self) -> Option<Event> {
        let (Site::Decision(index) | Site::Point(index)) = self.site else { return None };
        Some(Event::Caught(index, self.mutation?))
    }

    /// The smallest set that holds the mutants among `goals`.
    pub fn mutant_set(goals: &[Self]) -> MutantSet {
        let sets = goals.iter().filter_map(|it| Some(it.mutation?.kind().row().set));
        sets.max().unwrap_or_default()
    }

    /// Each subset of `events` that would meet this goal, together with the existing tests'
    /// vectors.
    pub fn ways<'a>(self, coverage: &Coverage, events: &'a BTreeSet<Event>) -> Vec<Vec<&'a Event>> {
        if let Some(catch) = self.catch() {
            return Vec::from_iter(events.get(&catch).map(|event| vec![event]));
        }
        let Site::Decision(index) = self.site else {
            return self.site.among(events).map(|entry| vec![entry]).collect();
        };
        let decision = &coverage.decisions[index];
        let is_old = |vector: &Vector| decision.vectors.iter().any(|seen| seen.vector == *vector);
        let new = self.site.among(events).filter_map(|event| match event {
            Event::Vector(_, vector) if !is_old(vector) => Some((Some(event), vector)),
            _ => None,
        });
        let all: Vec<_> =
            decision.vectors.iter().map(|seen| (None, &seen.vector)).chain(new).collect();
        let with = |value: bool| -> Vec<(Option<&Event>, Evaluation)> {
            let having =
                all.iter().copied().filter(|(_, vector)| vector.0[self.condition] == Some(value));
            having
                .map(|(event, vector)| {
                    (event, Evaluation::new(&decision.site.formula, vector.clone()))
                })
                .collect()
        };
        if matches!(decision.site.conditions[self.condition].role, Role::Alternative { .. }) {
            return with(true).into_iter().map(|(event, _)| Vec::from_iter(event)).collect();
        }
        let rule: PairRule = decision.rules(coverage.criterion)[self.condition];
        let (trues, mut ways) = (with(true), Vec::new());
        for (one, evaluation) in with(false) {
            let pairs = trues
                .iter()
                .filter(|(_, other)| evaluation.pairs_with(other, self.condition, rule));
            ways.extend(pairs.map(|(other, _)| one.into_iter().chain(*other).collect()));
        }
        ways
    }

    pub fn is_met(self, coverage: &Coverage, events: &BTreeSet<Event>) -> bool {
        !self.ways(coverage, events).is_empty()
    }
}

/// The whole lines on which `function` stands.
pub fn source_of(coverage: &Coverage, function: &Function) -> Option<String> {
    let Extent { start, end } = function.site.extent;
    let lines = coverage.sources.get(&function.file)?.text.split_inclusive('\n');
    Some(lines.take(end.line).skip(start.line - 1).collect())
}

/// Such as "`a + b` becomes `a - b`", with `place` after the code.
pub fn mutant_in_words(
    PlacedMutant { mutant, label, decision, .. }: PlacedMutant,
    quoted: impl Fn(&str) -> String,
    place: &str,
) -> String {
    let row = mutant.mutation.kind().row();
    let change = match row.effect {
        Some(effect) => format!("is {effect}"),
        None => format!("becomes {}", quoted(&mutant.replacement)),
    };
    let noun = if decision.is_some() { "" } else { row.noun };
    format!("{noun} {}{place} {change}", quoted(label)).trim_start().into()
}
