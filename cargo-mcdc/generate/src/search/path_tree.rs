//! The choices that the kept cases made, in order, merged where they begin alike.
//!
//! Each fork is one way of arriving at a decision. An alternative that no case has taken there is
//! best sought from a case that arrives, and each way of arriving deserves its share of the effort:
//! a thousand cases that share one path count once.

use crate::goals::Site;
use std::collections::HashMap;

/// Beyond this many ways of arriving at one site, more only thin the effort out.
const MAX_FORKS: usize = 48;

#[derive(Default)]
pub struct PathTree {
    /// From a node and a choice to the next node. The root is 0.
    edges: HashMap<(usize, usize), usize>,
    forks: HashMap<Site, Vec<Fork>>,
}

pub struct Fork {
    node: usize,
    /// The smallest case that arrives this way.
    pub case: usize,
    size: usize,
}

impl PathTree {
    /// `path` gives each choice's number with the sites that it decided.
    pub fn insert<'a>(
        &mut self,
        path: impl Iterator<Item = (usize, &'a [Site])>,
        case: usize,
        size: usize,
    ) {
        let mut node = 0;
        for (choice, sites) in path {
            for site in sites {
                let (forks, fork) =
                    (self.forks.entry(*site).or_default(), Fork { node, case, size });
                match forks.iter().position(|known| known.node == node) {
                    Some(at) if size < forks[at].size => forks[at] = fork,
                    Some(_) => {}
                    None if forks.len() < MAX_FORKS => forks.push(fork),
                    // The early forks have had their turn.
                    None => forks[MAX_FORKS / 4 + case % (MAX_FORKS * 3 / 4)] = fork,
                }
            }
            let fresh = self.edges.len() + 1;
            node = *self.edges.entry((node, choice)).or_insert(fresh);
        }
    }

    pub fn forks(&self, site: Site) -> &[Fork] {
        self.forks.get(&site).map_or(&[], Vec::as_slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_way_of_arriving_keeps_its_smallest_case() {
        let sites = [[Site::Decision(0)], [Site::Decision(1)]];
        let mut tree = PathTree::default();
        for (case, (first_choice, size)) in
            [(10, 9), (10, 5), (10, 7), (11, 8)].into_iter().enumerate()
        {
            tree.insert(
                [(first_choice, &sites[0][..]), (20, &sites[1][..])].into_iter(),
                case,
                size,
            );
        }
        let cases = |site| tree.forks(site).iter().map(|fork| fork.case).collect::<Vec<_>>();
        assert_eq!(cases(Site::Decision(0)), [1]);
        assert_eq!(cases(Site::Decision(1)), [1, 3]);
    }
}
