//! Which row sets stand for the others on an empty board, and the rings that they form.
//!
//! `docs/ledger.md` gives these definitions in prose. Stored ledgers depend on all of them.

use crate::bits::{all, ones, reverse};

/// The rows of the dark queens. Bit `i` of a half stands for row `2i` or `2i + 1`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rows {
    pub even: u32,
    pub odd: u32,
}

impl Rows {
    /// As one set, with bit `r` for row `r`.
    pub fn as_set(self) -> u32 {
        let spread = |half: u32| ones(half).fold(0, |rows, i| rows | 1 << (2 * i));
        spread(self.even) | spread(self.odd) << 1
    }

    fn rank(self) -> (u32, u32, u32) {
        (self.even.count_ones(), self.even, self.odd)
    }
}

fn rotate(set: u32, width: u32) -> u32 {
    (set << 1 | set.unbounded_shr(width.wrapping_sub(1))) & all(width)
}

/// Every rotation of a set of `width` lines, itself first.
pub(crate) fn rotations(set: u32, width: u32) -> impl Iterator<Item = u32> + Clone {
    std::iter::successors(Some(set), move |&set| Some(rotate(set, width)))
        .take(width.max(1) as usize)
}

#[derive(Clone)]
pub(crate) struct Symmetry {
    evens: u32,
    odds: u32,
    keys: Vec<u16>,
}

impl Symmetry {
    pub fn new(n: u32) -> Self {
        let mut symmetry = Self { evens: n.div_ceil(2), odds: n / 2, keys: Vec::new() };
        let key = |set| symmetry.relatives(set).min_by_key(|&s| (s.count_ones(), s)).unwrap_or(set);
        symmetry.keys = (0..=all(symmetry.evens)).map(|set| key(set) as u16).collect();
        symmetry
    }

    /// Whether flipping the board swaps its colors, and its even lines with its odd ones.
    pub fn is_even(&self) -> bool {
        self.evens == self.odds
    }

    /// What turns and images can make of one half of a row set, with repeats.
    fn relatives(&self, set: u32) -> impl Iterator<Item = u32> + use<> {
        let width = self.evens;
        let others = set ^ all(width);
        let starts = [set, reverse(set, width), others, reverse(others, width)];
        starts
            .into_iter()
            .take(if self.is_even() { 4 } else { 2 })
            .flat_map(move |s| rotations(s, width))
    }

    /// The least relative of a set of even lines or, for even n, of odd lines.
    pub fn key(&self, set: u32) -> u32 {
        self.keys[set as usize].into()
    }

    /// How many turns bring any row set back to itself.
    pub fn ring_length(&self) -> u32 {
        if self.is_even() { (2 * self.evens).max(1) } else { self.evens * self.odds.max(1) }
    }

    /// Moves the rows down, wrapping around: by one row for even n, by two for odd n. If the
    /// rows that wrap all have one color, the queens of the other color merely slide.
    fn turn(&self, rows: Rows) -> Rows {
        if self.is_even() {
            Rows { even: rotate(rows.odd, self.odds), odd: rows.even }
        } else {
            Rows { even: rotate(rows.even, self.evens), odd: rotate(rows.odd, self.odds) }
        }
    }

    /// The row sets that turning makes of a seed, in the order of their units.
    ///
    /// Neighbours share one color's table, and so do the last member and the first; that table is
    /// the only one filled twice. Starting two turns after the seed makes it the dark one, which
    /// has fewer queens and is cheaper.
    fn ring(&self, seed: Rows) -> impl Iterator<Item = Rows> {
        std::iter::successors(Some(self.turn(self.turn(seed))), |&rows| Some(self.turn(rows)))
            .take(self.ring_length() as usize)
    }

    fn upside_down(&self, rows: Rows) -> Rows {
        let (even, odd) = (reverse(rows.even, self.evens), reverse(rows.odd, self.odds));
        if self.is_even() { Rows { even: odd, odd: even } } else { Rows { even, odd } }
    }

    /// The row sets that the board's flips make of this one, itself first, with repeats.
    fn images(&self, rows: Rows) -> [Rows; 4] {
        let swap = if self.is_even() { all(self.evens) } else { 0 };
        let swapped = Rows { even: rows.even ^ swap, odd: rows.odd ^ swap };
        [rows, self.upside_down(rows), swapped, self.upside_down(swapped)]
    }

    /// The odd halves, among `candidates`, that make a seed with `even`: the least row set that
    /// turns and images can make of it. `even` must be its own key. Relatives, which probe
    /// alike, come out next to each other.
    pub fn seeds(&self, even: u32, candidates: &[u16]) -> Vec<u16> {
        // If no other turn or image gives the same even half, only the odd half can tie.
        let is_lopsided = self.relatives(even).filter(|&set| set == even).count() == 1;
        let least_turn = |odd| rotations(odd, self.odds).min().unwrap_or(odd);
        let is_seed = |odd: u32| {
            let seed = Rows { even, odd };
            if !self.is_even() {
                // The halves have coprime widths, so turns rotate them independently.
                let flip_keeps_even =
                    rotations(reverse(even, self.evens), self.evens).any(|s| s == even);
                return rotations(odd, self.odds).all(|turned| odd <= turned)
                    && !(flip_keeps_even && least_turn(reverse(odd, self.odds)) < odd);
            }
            let is_least = |image| self.ring(image).all(|other| seed.rank() <= other.rank());
            self.key(odd) >= even
                && (is_lopsided && self.key(odd) > even
                    || self.images(seed).into_iter().all(is_least))
        };
        let mut seeds: Vec<u16> =
            candidates.iter().copied().filter(|&odd| is_seed(odd.into())).collect();
        if self.is_even() {
            seeds.sort_by_key(|&odd| self.key(odd.into()));
        }
        seeds
    }

    /// A member of a seed's ring, and how many row sets it stands for: none, if an earlier member
    /// already stands for them.
    pub fn member(&self, seed: Rows, turns: u32) -> (Rows, u32) {
        let rows = self.ring(seed).nth(turns as usize).unwrap_or(seed);
        let images = self.images(rows);
        if self.ring(seed).take(turns as usize).any(|earlier| images.contains(&earlier)) {
            return (rows, 0);
        }
        let distinct = (0..4).filter(|&i| !images[..i].contains(&images[i])).count();
        // A row set and its upside-down image have the same count. Choosing the one whose even rows
        // are a rotation of the seed's lets all units of a strip share a few trees.
        let upright = if self.is_even() && turns % 2 == 1 { images[1] } else { rows };
        (upright, distinct as u32)
    }
}
