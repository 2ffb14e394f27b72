//! Finds gaps whose pairs cannot form a ring.
//!
//! Read a suite's vectors as points, and one pair for each gap as a line between two of them.
//! Lines that form no ring are a forest, in which each line leads to a point of its own.

use super::Candidates;
use crate::Need;
use fixedbitset::FixedBitSet as Set;
use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::iter;

/// How many sets of links are kept at each size, in the search for the largest.
const BEAM: usize = 50;

/// A line that every suite has, and the places where it can be.
pub struct Link {
    pub gap: usize,
    /// `None` for the gap's pair. Otherwise the line runs to the vector in which the condition has
    /// this value, from the ground: one more point after the vectors, which costs nothing.
    pub side: Option<bool>,
    /// It can join any point of a block's first list to any of its second.
    pub blocks: Vec<[Vec<usize>; 2]>,
}

pub struct Links<'a> {
    among: &'a Candidates<'a>,
    pairs: Vec<Link>,
    /// Those that no vector seen provides.
    sides: Vec<Link>,
}

impl<'a> Links<'a> {
    pub fn new(among: &'a Candidates) -> Self {
        let (mut pairs, mut sides) = (Vec::new(), Vec::new());
        for gap in (0..among.gaps.len()).rev() {
            if among.gaps[gap].need != Need::Taken {
                pairs.push(Link { gap, side: None, blocks: blocks(among, gap) });
            }
            for (value, vectors) in among.needed_sides(gap) {
                if vectors.count_ones(..among.seen) == 0 {
                    let blocks = vec![[vec![among.all.len()], vectors.ones().collect()]];
                    sides.push(Link { gap, side: Some(value), blocks });
                }
            }
        }
        Self { among, pairs, sides }
    }

    /// Links of which each needs a new vector of its own at one end. They form no ring even if
    /// all that was seen is taken for the ground.
    pub fn claims(&self) -> Vec<&Link> {
        let mut groups = self.apart();
        groups.0[..self.among.seen].fill(self.among.all.len());
        ringless(&self.pairs, &self.sides, groups)
    }

    /// A part of what a suite must do: pairs that form no ring, then the sides that do not follow
    /// from the rest, those with the least choice first.
    pub fn ringless_part(&self) -> Vec<&Link> {
        let mut sides = Vec::from_iter(&self.sides);
        sides.sort_by_key(|side| side.size());
        let mut part = ringless(&self.pairs, &[], self.apart());
        for side in sides {
            let vectors = Set::from_iter(side.blocks[0][1].iter().copied());
            if !part.iter().any(|link| link.always_ends_in(&vectors)) {
                part.push(side);
            }
        }
        part
    }

    fn apart(&self) -> Groups {
        Groups((0..=self.among.all.len()).collect())
    }
}

/// A gap's pairs, with one block for all the vectors that have the same partners.
fn blocks(among: &Candidates, gap: usize) -> Vec<[Vec<usize>; 2]> {
    let mut alike: BTreeMap<Vec<usize>, Vec<usize>> = BTreeMap::new();
    for one in among.sides[gap][0].ones() {
        alike.entry(among.partners(one, gap).ones().collect()).or_default().push(one);
    }
    alike.remove(&Vec::new());
    alike.into_iter().map(|(trues, falses)| [falses, trues]).collect()
}

impl Link {
    pub fn size(&self) -> usize {
        self.blocks.iter().flatten().map(Vec::len).sum()
    }

    fn always_ends_in(&self, points: &Set) -> bool {
        let is_within = |end: &Vec<usize>| end.iter().all(|&point| points[point]);
        self.blocks.iter().all(|block| block.iter().any(is_within))
    }
}

/// As many links as are found to form no ring between the `groups`. A link is safe to add if the
/// earlier ones cannot connect its ends, so the order matters, and a beam search looks for it.
fn ringless<'a>(pairs: &'a [Link], sides: &'a [Link], groups: Groups) -> Vec<&'a Link> {
    // Sides spoil most for the others, and so come last. Before them come pairs that are safe
    // wherever they stand, which leaves the search to the pairs that compete.
    let (rivals, safe) = split_off_safe(pairs, &groups);
    let turns = iter::once(rivals).chain(safe.into_iter().map(|one| vec![one]));
    let turns = turns.chain([Vec::from_iter(sides)]).enumerate();
    let links: Vec<(usize, &Link)> =
        turns.flat_map(|(turn, links)| links.into_iter().map(move |link| (turn, link))).collect();

    let stage = |taken: Set, groups: Groups, before: &Set| {
        let open = before.difference(&taken).filter(|&k| groups.stay_apart(links[k].1)).collect();
        Stage { taken, open, groups }
    };
    let none = Set::with_capacity(links.len());
    let mut beam = vec![stage(none, groups, &(0..links.len()).collect())];
    loop {
        let (mut next, mut met) = (Vec::new(), BTreeSet::new());
        for Stage { taken, open, groups } in &beam {
            let turn = open.minimum().map(|first| links[first].0);
            for k in open.ones().take_while(|&k| Some(links[k].0) == turn) {
                let taken = taken | &Set::from_iter([k]);
                if met.insert(taken.clone()) {
                    next.push(stage(taken, groups.joined([links[k].1]), open));
                }
            }
        }
        if next.is_empty() {
            return beam[0].taken.ones().map(|k| links[k].1).collect();
        }
        next.sort_by_cached_key(|stage| Reverse((stage.open.count_ones(..), stage.groups.count())));
        next.truncate(BEAM);
        beam = next;
    }
}

struct Stage {
    taken: Set,
    /// The links that are still safe to add.
    open: Set,
    groups: Groups,
}

/// The pairs that might be in a ring, and the others in an order in which they are safe to add.
fn split_off_safe<'a>(pairs: &'a [Link], groups: &Groups) -> (Vec<&'a Link>, Vec<&'a Link>) {
    let (mut rivals, mut safe) = (Vec::from_iter(pairs), Vec::new());
    let is_safe = |link: &Link, all: &[&Link]| {
        groups.joined(all.iter().copied().filter(|other| other.gap != link.gap)).stay_apart(link)
    };
    while let Some(k) = rivals.iter().rposition(|link| is_safe(link, &rivals)) {
        safe.insert(0, rivals.remove(k));
    }
    (rivals, safe)
}

/// For each point, the leader of those that may be connected with it.
struct Groups(Vec<usize>);

impl Groups {
    fn count(&self) -> usize {
        self.0.iter().enumerate().filter(|(point, leader)| point == *leader).count()
    }

    /// Whether the ends of `link` are in different groups wherever it lies.
    fn stay_apart(&self, link: &Link) -> bool {
        let mut last_block = vec![usize::MAX; self.0.len()];
        link.blocks.iter().enumerate().all(|(block, [from, to])| {
            from.iter().for_each(|&point| last_block[self.0[point]] = block);
            to.iter().all(|&point| last_block[self.0[point]] != block)
        })
    }

    fn joined<'a>(&self, links: impl IntoIterator<Item = &'a Link>) -> Self {
        let mut above = self.0.clone();
        for [from, to] in links.into_iter().flat_map(|link| &link.blocks) {
            let leader = climb(&mut above, from[0]);
            for &point in from.iter().chain(to) {
                let former = climb(&mut above, point);
                above[former] = leader;
            }
        }
        Self((0..above.len()).map(|point| climb(&mut above, point)).collect())
    }
}

/// The top of the chain above `point`, which gets shorter on the way.
fn climb(above: &mut [usize], mut point: usize) -> usize {
    while above[point] != point {
        above[point] = above[above[point]];
        point = above[point];
    }
    point
}
