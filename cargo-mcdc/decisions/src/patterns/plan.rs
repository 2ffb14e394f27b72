//! Follows the values through a match, to find which checks count and what covers each.

use super::diagram::Set;
use super::model::Model;
use super::row::Row;
use super::tree::{Forest, Form, Node, Tree};
use mcdc_run::site::Role;

/// Checks joined by AND. The whole of a pattern is one, and so is each alternative.
pub(super) type Chain<'t> = Vec<Link<'t>>;

pub(super) enum Link<'t> {
    /// The node's own check, apart from its parts.
    Own(&'t Node<'t>, Role),
    /// The node and all that is in it, as one check.
    Whole(&'t Node<'t>, Role),
    Alternatives(Vec<Chain<'t>>),
}

pub(super) struct Plan<'t> {
    pub chain: Chain<'t>,
    /// Whether some or-pattern may match one value in several ways.
    pub overlapping: bool,
}

pub(super) struct Simulation<'t> {
    pub plans: Vec<Plan<'t>>,
    /// Whether some row, alternative or check can never match.
    pub found_unreachable: bool,
}

impl<'t> Simulation<'t> {
    pub(super) fn run(forest: &'t Forest, rows: &[Row]) -> Self {
        Self::modelled(forest, rows).unwrap_or_else(|| Self::plain(forest, rows))
    }

    /// `None` if the match is too large.
    fn modelled(forest: &'t Forest, rows: &[Row]) -> Option<Self> {
        let mut walk = Walk { model: Model::of(forest)?, found_unreachable: false };
        let model = &mut walk.model;
        let taken = |(tree, row): (&Tree, &Row)| {
            let matched = if row.guarded { Set::EMPTY } else { model.matched(&tree.root) };
            let present = tree.presence.map_or(Set::FULL, |claim| model.claim(claim));
            model.diagram.both(matched, present)
        };
        let taken: Vec<Set> = forest.trees.iter().zip(rows).map(taken).collect();
        // The match compiles, so a value that no row takes does not exist.
        let existing = taken.iter().fold(Set::EMPTY, |any, &one| model.diagram.either(any, one));

        let mut left = model.possible;
        let mut plans = Vec::new();
        for (tree, taken) in forest.trees.iter().zip(taken) {
            let diagram = &mut walk.model.diagram;
            let reaching = if tree.is_multiplied { left } else { diagram.both(left, existing) };
            left = diagram.without(left, taken);
            let matched = walk.model.matched(&tree.root);
            walk.found_unreachable |= walk.model.diagram.both(reaching, matched) == Set::EMPTY;
            let flow = Flow { reaching, absorbed: Set::FULL, rescued: Set::EMPTY };
            let chain = walk.chain(&tree.root, flow);
            plans.push(Plan { chain, overlapping: walk.overlaps(&tree.root) });
        }
        let Walk { model, found_unreachable } = walk;
        (!model.diagram.is_over_budget()).then_some(Self { plans, found_unreachable })
    }

    /// Knows only that the last row without a guard cannot fail.
    fn plain(forest: &'t Forest, rows: &[Row]) -> Self {
        let last = rows.iter().rposition(|row| !row.guarded);
        let plan = |(index, tree): (usize, &'t Tree)| Plan {
            chain: plain_chain(&tree.root, Some(index) == last && !tree.is_multiplied),
            overlapping: !is_plainly_exclusive(&tree.root, forest),
        };
        let plans = forest.trees.iter().enumerate().map(plan).collect();
        Self { plans, found_unreachable: false }
    }
}

/// Whether the forest's rows each match every value.
pub(super) fn always_matches(forest: &Forest) -> bool {
    Model::of(forest).is_some_and(|mut model| {
        let covers = |tree: &Tree| {
            let matched = model.matched(&tree.root);
            model.diagram.without(model.possible, matched) == Set::EMPTY
        };
        forest.trees.iter().all(covers) && !model.diagram.is_over_budget()
    })
}

/// The values that come to a link of a chain.
#[derive(Clone, Copy)]
struct Flow {
    reaching: Set,
    /// Where the earlier checks hold that are no conditions of their own. A probe repeats the
    /// earlier checks, so these become part of the next.
    absorbed: Set,
    /// The values that a later alternative matches, whatever happens here.
    rescued: Set,
}

struct Walk {
    model: Model,
    found_unreachable: bool,
}

impl Walk {
    /// A check has a pair only if its failure can make the whole pattern fail. In `Some(0) | None`
    /// that of `Some` cannot, so it is joined with its neighbour: `Some(0)` is one condition.
    fn chain<'t>(&mut self, root: &'t Node, mut flow: Flow) -> Chain<'t> {
        let nodes = links(root);
        let mut chain = Chain::new();
        for (index, &node) in nodes.iter().enumerate() {
            let own = match node.claim {
                Some(claim) => self.model.claim(claim),
                None => self.model.matched(node),
            };
            let diagram = &mut self.model.diagram;
            let holds = diagram.both(flow.absorbed, own);
            let passing = diagram.both(flow.reaching, holds);
            let failing = diagram.without(flow.reaching, holds);
            let decides = diagram.without(failing, flow.rescued) != Set::EMPTY;
            self.found_unreachable |= passing == Set::EMPTY;

            if let Form::Alternatives(alternatives) = &node.form {
                chain.push(Link::Alternatives(match decides {
                    true => self.alternatives(alternatives, flow),
                    false => self.collapsed(alternatives, flow),
                }));
            } else if passing == Set::EMPTY || failing == Set::EMPTY {
                let result = (passing != failing).then_some(failing == Set::EMPTY);
                chain.push(Link::Own(node, Role::Constant(result)));
            } else if decides {
                chain.push(Link::Own(node, Role::Ordinary));
            } else if index + 1 < nodes.len() {
                flow.absorbed = holds;
                continue;
            } else {
                let role = absorb_previous(&mut chain);
                chain.push(Link::Own(node, role));
            }
            flow = Flow { reaching: passing, absorbed: Set::FULL, ..flow };
        }
        match chain[..] {
            [Link::Own(_, role)] if nodes.len() > 1 => vec![Link::Whole(root, role)],
            _ => chain,
        }
    }

    fn alternatives<'t>(&mut self, alternatives: &'t [Node], mut flow: Flow) -> Vec<Chain<'t>> {
        let matched = self.each_matched(alternatives, flow);
        let mut rescued = vec![flow.rescued];
        for &later in matched[1..].iter().rev() {
            rescued.push(self.model.diagram.either(rescued[rescued.len() - 1], later));
        }
        let mut chains = Vec::new();
        for ((node, matched), rescued) in alternatives.iter().zip(matched).zip(rescued.iter().rev())
        {
            chains.push(self.chain(node, Flow { rescued: *rescued, ..flow }));
            flow.reaching = self.model.diagram.without(flow.reaching, matched);
        }
        chains
    }

    /// An or-pattern that never makes the pattern fail has no pairs.
    fn collapsed<'t>(&mut self, alternatives: &'t [Node], flow: Flow) -> Vec<Chain<'t>> {
        let mut reaching = flow.reaching;
        let mut chains = Vec::new();
        for (node, matched) in alternatives.iter().zip(self.each_matched(alternatives, flow)) {
            let left = self.model.diagram.without(reaching, matched);
            self.found_unreachable |= left == reaching && reaching != Set::EMPTY;
            let role = match left == reaching {
                true => Role::Constant(Some(false)),
                false => Role::Alternative { forced: left == Set::EMPTY },
            };
            chains.push(vec![Link::Whole(node, role)]);
            reaching = left;
        }
        chains
    }

    fn each_matched(&mut self, alternatives: &[Node], flow: Flow) -> Vec<Set> {
        let matched = |node| {
            let matched = self.model.matched(node);
            self.model.diagram.both(matched, flow.absorbed)
        };
        alternatives.iter().map(matched).collect()
    }

    fn overlaps(&mut self, node: &Node) -> bool {
        match &node.form {
            Form::Parts(parts) => parts.iter().any(|part| self.overlaps(part)),
            Form::Alternatives(alternatives) => {
                let mut earlier = Set::EMPTY;
                alternatives.iter().any(|alternative| {
                    let matched = self.model.matched(alternative);
                    let shared = self.model.diagram.both(earlier, matched);
                    earlier = self.model.diagram.either(earlier, matched);
                    shared != Set::EMPTY || self.overlaps(alternative)
                })
            }
        }
    }
}

/// Makes room for a last check that never decides, and gives its role.
fn absorb_previous(chain: &mut Chain) -> Role {
    let is_counted = |link: &Link| !matches!(link, Link::Own(_, Role::Constant(_)));
    match chain.iter().rposition(is_counted) {
        Some(previous) if matches!(chain[previous], Link::Own(..)) => {
            chain.truncate(previous);
            Role::Ordinary
        }
        // Joining it with an or-pattern would hide the alternatives.
        _ => Role::Alternative { forced: false },
    }
}

/// The checks and or-patterns that must all match for `node` to match, in source order.
fn links<'t>(node: &'t Node) -> Vec<&'t Node<'t>> {
    match &node.form {
        Form::Alternatives(_) => vec![node],
        Form::Parts(parts) => {
            node.claim.map(|_| node).into_iter().chain(parts.iter().flat_map(links)).collect()
        }
    }
}

fn plain_chain<'t>(root: &'t Node, cannot_fail: bool) -> Chain<'t> {
    let link = |node: &'t Node| {
        let Form::Alternatives(alternatives) = &node.form else {
            let role = if cannot_fail { Role::Constant(Some(true)) } else { Role::Ordinary };
            return Link::Own(node, role);
        };
        let catch_all = alternatives.iter().position(|one| links(one).is_empty());
        let last = catch_all.or(cannot_fail.then_some(alternatives.len() - 1));
        let chain = |(index, one)| match last {
            None => plain_chain(one, false),
            Some(last) if index > last => vec![Link::Whole(one, Role::Constant(Some(false)))],
            Some(last) => vec![Link::Whole(one, Role::Alternative { forced: index == last })],
        };
        Link::Alternatives(alternatives.iter().enumerate().map(chain).collect())
    };
    links(root).into_iter().map(link).collect()
}

/// Whether the alternatives of each or-pattern start with different values for one place.
fn is_plainly_exclusive(node: &Node, forest: &Forest) -> bool {
    let alternatives = match &node.form {
        Form::Parts(parts) => return parts.iter().all(|part| is_plainly_exclusive(part, forest)),
        Form::Alternatives(alternatives) => alternatives,
    };
    let first_atom = |one: &Node| forest.claims[one.claim?].first();
    let Some(atoms) = alternatives.iter().map(first_atom).collect::<Option<Vec<_>>>() else {
        return false;
    };
    let mut ranges: Vec<_> = atoms.iter().flat_map(|atom| &atom.values).collect();
    ranges.sort_by_key(|range| range.start());
    atoms.iter().all(|atom| atom.place == atoms[0].place)
        && ranges.windows(2).all(|pair| pair[0].end() < pair[1].start())
        && alternatives.iter().all(|one| is_plainly_exclusive(one, forest))
}
