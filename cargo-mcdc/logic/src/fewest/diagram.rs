//! Tells a SAT solver that some cells must be one row of a table.
//!
//! The rows are paths through a diagram in which equal endings are shared. Thousands of vectors
//! take about a hundred edges.

use crate::sat::{Lit, Sat};
use std::collections::BTreeMap;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Cell {
    pub value: Option<bool>,
    pub decides: bool,
}

/// For each column, and each cell that a row has there: whether this row does.
pub type Slot = Vec<BTreeMap<Cell, Lit>>;

/// Each cell that can come next, and the node of the next column that follows it.
type Node = Vec<(Cell, usize)>;

pub struct Diagram {
    columns: Vec<Vec<Node>>,
}

impl Diagram {
    /// There must be a row, and all must be as long.
    pub fn new(rows: &[Vec<Cell>]) -> Self {
        let mut diagram = Self { columns: vec![Vec::new(); rows[0].len()] };
        let mut sorted = Vec::from_iter(rows.iter().map(Vec::as_slice));
        sorted.sort();
        diagram.node(&sorted, 0);
        diagram
    }

    /// The node for `rows`, which are alike before `column`.
    fn node(&mut self, rows: &[&[Cell]], column: usize) -> usize {
        if column == self.columns.len() {
            return 0;
        }
        let alike = rows.chunk_by(|one, other| one[column] == other[column]);
        let node: Node = alike.map(|rows| (rows[0][column], self.node(rows, column + 1))).collect();
        let nodes = &mut self.columns[column];
        nodes.iter().position(|known| *known == node).unwrap_or_else(|| {
            nodes.push(node);
            nodes.len() - 1
        })
    }

    /// New literals that spell one of the rows.
    pub fn slot(&self, sat: &mut Sat, truth: Lit) -> Slot {
        let (mut slot, mut reached) = (Slot::new(), vec![truth]);
        for (column, nodes) in self.columns.iter().enumerate() {
            let next = match self.columns.get(column + 1) {
                Some(nodes) => nodes.iter().map(|_| sat.variable()).collect(),
                None => vec![truth],
            };
            slot.push(step(sat, nodes, &reached, &next));
            reached = next;
        }
        slot
    }
}

/// The cells of one column, given the literals for passing through its nodes and the `next` ones.
fn step(sat: &mut Sat, nodes: &[Node], reached: &[Lit], next: &[Lit]) -> BTreeMap<Cell, Lit> {
    let mut cells = BTreeMap::new();
    // A node or a cell holds just if one of its edges does.
    let mut edges: BTreeMap<(Lit, usize), Vec<Lit>> = BTreeMap::new();
    for (node, &from) in nodes.iter().zip(reached) {
        for &(cell, to) in node {
            let has = *cells.entry(cell).or_insert_with(|| sat.variable());
            let edge = sat.variable();
            for (role, end) in [from, has, next[to]].into_iter().enumerate() {
                sat.require([!edge, end]);
                edges.entry((end, role)).or_default().push(edge);
            }
        }
    }
    for ((end, _), edges) in edges {
        sat.require(edges.into_iter().chain([!end]));
    }
    for (k, &one) in cells.values().enumerate() {
        cells.values().take(k).for_each(|&other| sat.require([!one, !other]));
    }
    cells
}
