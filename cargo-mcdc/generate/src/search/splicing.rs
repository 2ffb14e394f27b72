//! Changes a text at a place that is known to matter, or with pieces of another text.

use super::leaves::Leaves;

impl Leaves<'_> {
    /// Changed in a way that bears on what is read just before `place`.
    pub fn changed_at(&mut self, bytes: &[u8], place: usize) -> Vec<u8> {
        let (read, rest) = bytes.split_at(place);
        let last_number = read.iter().rposition(u8::is_ascii_digit).map(|last| {
            read[..last].iter().rposition(|it| !it.is_ascii_digit()).map_or(0, |at| at + 1)
                ..last + 1
        });
        let changed = match (self.rng.u8(..8), last_number) {
            // What refers to something may come to stand within that.
            (0, _) => {
                let (at, piece) = (
                    self.rng.usize(..=place),
                    &read[place.saturating_sub(self.rng.usize(1..=6))..],
                );
                [&bytes[..at], piece, &bytes[at..]].concat()
            }
            (1, Some(digits)) => {
                [&read[..digits.start], &self.largest(), &read[digits.end..], rest].concat()
            }
            _ => self.with_words_at(bytes, place),
        };
        changed.repeat(if self.one_in(10) { 2 } else { 1 })
    }

    /// With a word or two put in at about `place`, and perhaps without the rest.
    fn with_words_at(&mut self, bytes: &[u8], place: usize) -> Vec<u8> {
        let back = if self.one_in(4) { self.rng.usize(..12) } else { self.rng.usize(..3) };
        let at = bytes.len().min((place + self.rng.usize(..3)).saturating_sub(back));
        let words: Vec<u8> =
            (0..[0, 1, 1, 1, 2, 3][self.rng.usize(..6)]).flat_map(|_| self.word()).collect();
        let resumes = match self.rng.u8(..5) {
            0 => bytes.len(),
            1 | 2 => at,
            3 => at + words.len(),
            _ => at + self.rng.usize(1..=4),
        };
        [&bytes[..at], &words, bytes.get(resumes..).unwrap_or_default()].concat()
    }

    /// The beginning of `first` and the end of `second`, joined at a byte that both have.
    pub fn joined(&mut self, first: &[u8], second: &[u8]) -> Option<Vec<u8>> {
        let end = self.rng.choice(0..first.len())?;
        let starts: Vec<_> = (0..second.len()).filter(|&at| second[at] == first[end]).collect();
        // Texts of one kind have like parts at like places.
        let start = [*self.pick(&starts)?, *self.pick(&starts)?]
            .into_iter()
            .min_by_key(|at| at.abs_diff(end))?;
        Some([&first[..end], &second[start..]].concat())
    }

    /// `bytes` with a few more that `other` has just where it parts from them.
    pub fn grafted(&mut self, bytes: &[u8], other: &[u8]) -> Option<Vec<u8>> {
        const CONTEXT: usize = 3;
        let parts_at = |at: usize, own: usize| {
            other[at - CONTEXT..at] == bytes[own - CONTEXT..own] && other[at] != bytes[own]
        };
        let at = self.rng.choice(CONTEXT..other.len())?;
        let parting = |at| Some((at, (CONTEXT..bytes.len()).rfind(|&own| parts_at(at, own))?));
        let (at, own) = (at..other.len().min(at + 32)).find_map(parting)?;
        // What it has there may need a separator before it.
        let (back, end) = (self.rng.usize(..=1), other.len().min(at + self.rng.usize(1..=3)));
        Some([&bytes[..own - back], &other[at - back..end], &bytes[own - back..]].concat())
    }

    /// Joins a part of `other` with `bytes`.
    pub fn cross(&mut self, bytes: &mut Vec<u8>, other: &[u8]) {
        let (at, piece) = (self.rng.usize(..=bytes.len()), self.span(other.len()));
        match self.rng.u8(..3) {
            0 => drop(bytes.splice(at.., other[piece.start..].iter().copied())),
            1 => drop(bytes.splice(..at, other[..piece.end].iter().copied())),
            _ => drop(bytes.splice(at..at, other[piece].iter().copied())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::dictionary::Dictionary;
    use super::*;

    #[test]
    fn a_graft_gives_one_text_the_features_of_two() {
        let (rng, none) = (fastrand::Rng::with_seed(1), &Dictionary::default());
        let mut leaves = Leaves { rng, dictionaries: [none; 3], is_modest: false };
        let mut grafts = (0..100).filter_map(|_| leaves.grafted(b"let a = 1;", b"let ~"));
        assert!(grafts.any(|it| it == b"let ~ a = 1;"));
    }
}
