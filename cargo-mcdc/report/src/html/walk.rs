//! The walk: the order in which the keys for the next and the previous gap lead through the pages.

/// The gaps that a walk stops at.
#[derive(Default)]
pub struct Walk {
    /// For each stop, the index of its page. Sorted.
    stops: Vec<usize>,
}

impl Walk {
    pub fn new(stops: Vec<usize>) -> Self {
        Self { stops }
    }

    pub fn stops(&self) -> usize {
        self.stops.len()
    }

    /// How many of its stops are on the pages before `page`.
    pub fn stops_before(&self, page: usize) -> usize {
        self.stops.partition_point(|&it| it < page)
    }

    /// The nearest pages with a stop before and after `page`, wrapping around at the ends. `page`
    /// is `None` for one that shows no source.
    pub fn around(&self, page: Option<usize>) -> Option<[usize; 2]> {
        let before = &self.stops[..self.stops.partition_point(|&it| Some(it) < page)];
        let after = &self.stops[self.stops.partition_point(|&it| Some(it) <= page)..];
        Some([*before.last().or(self.stops.last())?, *after.first().or(self.stops.first())?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_skips_pages_without_a_stop_and_wraps_around() {
        let walk = Walk::new(vec![1, 1, 4, 6]);
        let around = [None, Some(1), Some(2), Some(6)].map(|page| walk.around(page).unwrap());
        assert_eq!(around, [[6, 1], [6, 4], [1, 4], [4, 1]]);
        assert_eq!(walk.stops_before(4), 2);
        assert_eq!(Walk::default().around(None), None);
    }
}
