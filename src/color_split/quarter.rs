//! Quarters: one parity of rows with one parity of columns, and the lists of their placements.

use std::ops::Range;

use crate::bits::{all, ones};
use crate::simd::{Vector, outline};
use crate::stop::{Stop, Stopped};

/// The most queens that one quarter can hold, by the spread bound at n = 32.
pub(super) const MAX_QUEENS: usize = 12;

/// Room past the end of a list, for whole-vector reads and writes.
pub(super) const SLACK: usize = 8;

#[derive(Clone, Debug, Default)]
pub(super) struct Quarter {
    /// One per queen: the row, and its open columns as a set of this quarter's columns.
    pub rows: Vec<(u32, u32)>,
    /// Column `c` of the quarter is column `2c + parity` of the board.
    pub parity: u32,
    pub width: u32,
}

impl Quarter {
    /// `open` gives the open columns of a row of the board.
    pub fn new(n: u32, rows: u64, parity: u32, open: impl Fn(u32) -> u32) -> Self {
        let width = (n + 1 - parity) / 2;
        let columns = |row| {
            let open = open(row) >> parity;
            if open == all(n) >> parity {
                all(width)
            } else {
                (0..width).fold(0, |set, c| set | (open >> (2 * c) & 1) << c)
            }
        };
        // From the top, which is row -32: a sliding pattern can reach above row 0.
        let rows =
            ones(rows.rotate_left(32)).map(|row| (row + 32, columns((row + 32) % 64))).collect();
        Self { rows, parity, width }
    }

    /// How many table entries a probe of this quarter names.
    pub fn pairs(&self) -> usize {
        self.rows.len().div_ceil(2).max(1)
    }

    pub fn top(&self) -> u32 {
        self.rows.first().map_or(0, |&(row, _)| row)
    }

    /// Whether the other quarter is this one, moved up or down.
    pub fn slides_to(&self, other: &Self) -> bool {
        let from_top =
            |quarter: &Self, i: usize| (quarter.rows[i].0 - quarter.top(), quarter.rows[i].1);
        (self.parity, self.rows.len()) == (other.parity, other.rows.len())
            && (0..self.rows.len()).all(|i| from_top(self, i) == from_top(other, i))
    }

    /// The two diagonals through a square: 0 to 31 for rising ones, 32 to 63 for falling ones.
    ///
    /// A color has at most 32 diagonals each way, so numbering them modulo 32 keeps them apart
    /// wherever its rows lie. Rows may therefore be given modulo 64.
    #[inline(always)]
    pub fn diagonals(&self, row: u32, column: u32) -> [usize; 2] {
        let column = 2 * column + self.parity;
        [(row + column) / 2 % 32, 32 + (row + 64 - column) / 2 % 32].map(|d| d as usize)
    }

    /// Marks the column sets that the rows could use if diagonals did not matter.
    pub fn reachable(&self) -> Vec<bool> {
        let mut reached = vec![false; 1 << self.width];
        let mut level = vec![0_u32];
        reached[0] = true;
        for &(_, open) in &self.rows {
            let next = level.iter().flat_map(|&set| ones(open & !set).map(move |c| set | 1 << c));
            level =
                next.filter(|&set| !std::mem::replace(&mut reached[set as usize], true)).collect();
        }
        reached
    }
}

/// Placements, as two parallel arrays that only ever grow.
#[derive(Default)]
pub(super) struct List {
    /// The diagonals in use.
    pub diagonals: Vec<u64>,
    /// Whatever the caller wants to know of the placement.
    pub tags: Vec<u64>,
}

impl List {
    pub fn bytes(&self) -> usize {
        16 * self.tags.len()
    }

    #[inline(always)]
    pub fn make_room(&mut self, len: usize) {
        if self.tags.len() < len + SLACK {
            self.diagonals.resize(len + SLACK, 0);
            self.tags.resize(len + SLACK, 0);
        }
    }
}

/// Lists the placements of quarters, grouped by column set.
///
/// It works one row at a time. The placements of the first `k` rows on a column set `S` are, for
/// each `c` in `S`, those of the first `k - 1` rows on `S` without `c` that leave the square in row
/// `k` and column `c` alone. That is a vector filter, and its output is already grouped.
#[derive(Default)]
pub(super) struct Placements {
    pub list: List,
    previous: List,
    /// By column set: where its placements lie in the list of its level.
    spans: Vec<Range<u32>>,
    /// By number of rows: the column sets that lead to a wanted one.
    levels: Vec<Vec<u16>>,
    is_wanted: Vec<bool>,
}

impl Placements {
    /// Fills `list` with the placements on each of `groups` in turn, and returns its length.
    /// A placement's tag is the sum of `tag(queen, column)` over its queens, and the tags
    /// `end_marks` follow each group, with no diagonals.
    #[inline(always)]
    pub fn generate<V: Vector>(
        &mut self,
        quarter: &Quarter,
        groups: &[u16],
        tag: impl Fn(usize, u32) -> u64,
        end_marks: &[u64],
        stop: &Stop,
    ) -> Result<usize, Stopped> {
        self.plan_levels(quarter, groups);
        let mut len = 1 + end_marks.len();
        self.list.make_room(len);
        self.list.diagonals[..len].fill(0);
        self.list.tags[0] = 0;
        self.list.tags[1..len].copy_from_slice(end_marks);
        self.spans[0] = 0..1;
        for (queen, &(row, open)) in quarter.rows.iter().enumerate() {
            let mut squares = [(0, 0); 16];
            for column in ones(open) {
                let [rising, falling] = quarter.diagonals(row, column);
                squares[column as usize] = (1 << rising | 1 << falling, tag(queen, column));
            }
            std::mem::swap(&mut self.list, &mut self.previous);
            let end_marks = if queen + 1 == quarter.rows.len() { end_marks } else { &[] };
            len = outline!(V, self.add_row::<V>(queen + 1, open, &squares, end_marks, stop))?;
        }
        Ok(len)
    }

    fn plan_levels(&mut self, quarter: &Quarter, groups: &[u16]) {
        self.spans.resize(1 << quarter.width, 0..0);
        self.is_wanted.resize(1 << quarter.width, false);
        self.levels.resize_with(MAX_QUEENS + 1, Vec::new);
        groups.clone_into(&mut self.levels[quarter.rows.len()]);
        for (queen, &(_, open)) in quarter.rows.iter().enumerate().rev() {
            let (lower, upper) = self.levels.split_at_mut(queen + 1);
            let (lower, upper) = (&mut lower[queen], &upper[0]);
            lower.resize(upper.len() * (queen + 1) + 1, 0);
            let mut len = 0;
            for &set in upper {
                for column in ones(u32::from(set) & open) {
                    let smaller = set ^ 1 << column;
                    lower[len] = smaller;
                    len += usize::from(!std::mem::replace(
                        &mut self.is_wanted[usize::from(smaller)],
                        true,
                    ));
                }
            }
            lower.truncate(len);
            lower.iter().for_each(|&set| self.is_wanted[usize::from(set)] = false);
        }
    }

    #[inline(always)]
    fn add_row<V: Vector>(
        &mut self,
        level: usize,
        open: u32,
        squares: &[(u64, u64); 16],
        end_marks: &[u64],
        stop: &Stop,
    ) -> Result<usize, Stopped> {
        let (from_diagonals, spans) = (&self.previous.diagonals[..], &mut self.spans[..]);
        let from_tags = &self.previous.tags[..from_diagonals.len()];
        let mut len = 0;
        for &set in &self.levels[level] {
            stop.check()?;
            let (start, columns) = (len, ones(u32::from(set) & open));
            let most: usize =
                columns.clone().map(|column| spans[usize::from(set ^ 1 << column)].len()).sum();
            self.list.make_room(len + most + end_marks.len());
            let to_diagonals = &mut self.list.diagonals[..];
            let to_tags = &mut self.list.tags[..to_diagonals.len()];
            for column in columns {
                let span = &spans[usize::from(set ^ 1 << column)];
                let (mut at, end) = (span.start as usize, span.end as usize);
                let (attacked, tag) = squares[column as usize % 16];
                let (attacked, tag) = (V::splat64(attacked), V::splat64(tag));
                loop {
                    let (diagonals, tags) =
                        (V::load(&from_diagonals[at..]), V::load(&from_tags[at..]));
                    let kept =
                        (diagonals & attacked).zero64() & all((end - at).min(V::LANES64) as u32);
                    (diagonals | attacked).pack64(kept, &mut to_diagonals[len..]);
                    tags.add64(tag).pack64(kept, &mut to_tags[len..]);
                    len += kept.count_ones() as usize;
                    at += V::LANES64;
                    if at >= end {
                        break;
                    }
                }
            }
            spans[usize::from(set)] =
                start as u32..u32::try_from(len).expect("tiles are far smaller");
            for &mark in end_marks {
                (to_diagonals[len], to_tags[len]) = (0, mark);
                len += 1;
            }
        }
        Ok(len)
    }
}
