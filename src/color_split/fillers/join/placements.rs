//! Lists the placements of a quarter, grouped by column set.
//!
//! It works one row at a time. The placements of the first `k` rows on a column set `S` are, for
//! each `c` in `S`, those of the first `k - 1` rows on `S` without `c` that leave the square in row
//! `k` and column `c` alone. That is a vector filter, and its output is already grouped.

use std::mem::replace;
use std::ops::Range;

use crate::bits::{all, ones};
use crate::color_split::tables::quarter::{MAX_QUEENS, Quarter};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Vector, outline};

/// Room past the end of a list, for whole-vector reads and writes.
pub(crate) const SLACK: usize = 8;

/// Placements, as two parallel arrays that only ever grow.
#[derive(Default)]
pub(crate) struct List {
    /// The diagonals in use.
    pub diagonals: Vec<u64>,
    /// Whatever the caller wants to know of the placement.
    pub tags: Vec<u64>,
}

impl List {
    pub fn bytes(&self) -> usize {
        16 * self.tags.len()
    }

    /// Appends tags that have no diagonals to the first `len` entries, and returns the new length.
    #[inline(always)]
    fn push(&mut self, len: usize, tags: &[u64]) -> usize {
        self.make_room(len + tags.len());
        for (at, &tag) in (len..).zip(tags) {
            (self.diagonals[at], self.tags[at]) = (0, tag);
        }
        len + tags.len()
    }

    #[inline(always)]
    pub fn make_room(&mut self, len: usize) {
        if self.tags.len() < len + SLACK {
            self.diagonals.resize(len + SLACK, 0);
            self.tags.resize(len + SLACK, 0);
        }
    }
}

/// The placements of a quarter on some of its column sets.
#[derive(Clone, Copy)]
pub(crate) struct Wanted<'a> {
    pub quarter: &'a Quarter,
    pub groups: &'a [u16],
    /// How many groups to list at once. More share more work, but need more memory on the way.
    pub at_once: usize,
}

/// The buffers for listing.
#[derive(Default)]
pub(crate) struct Placements {
    /// The placements of the rows so far, and room for those of one more.
    upper_rows: List,
    spare: List,
    /// By column set: where its placements lie in the list of its level.
    spans: Vec<Range<u32>>,
    /// By number of rows: the column sets that lead to a wanted one.
    levels: Vec<Vec<u16>>,
    is_wanted: Vec<bool>,
}

/// The next row's queen.
struct Queen<'a> {
    /// How many rows there are with it.
    level: usize,
    open: u32,
    /// By column: its diagonals and its tag.
    squares: [(u64, u64); 16],
    end_marks: &'a [u64],
}

impl Placements {
    /// Fills `list` with the placements on each group in turn, and returns its length. A
    /// placement's tag is the sum of `tag(queen, column)` over its queens. The tags `end_marks`
    /// follow each group, with no diagonals.
    #[inline(always)]
    pub fn generate<V: Vector>(
        &mut self,
        Wanted { quarter, groups, at_once }: Wanted,
        tag: impl Fn(usize, u32) -> u64,
        end_marks: &[u64],
        list: &mut List,
        stop: &Stop,
    ) -> Result<usize, Stopped> {
        if quarter.rows.is_empty() {
            let len = list.push(0, &[0]);
            return Ok(list.push(len, end_marks));
        }
        let mut len = 0;
        for groups in groups.chunks(at_once) {
            self.plan_levels(quarter, groups);
            self.spans[0] = 0..self.upper_rows.push(0, &[0]) as u32;
            for (i, &(row, open)) in quarter.rows.iter().enumerate() {
                let mut queen = Queen { level: i + 1, open, squares: [(0, 0); 16], end_marks: &[] };
                for column in ones(open) {
                    let [rising, falling] = quarter.diagonals(row, column);
                    queen.squares[column as usize] = (1 << rising | 1 << falling, tag(i, column));
                }
                if queen.level < quarter.rows.len() {
                    let mut longer = std::mem::take(&mut self.spare);
                    outline!(V, self.add_row::<V>(&queen, &mut longer, 0, stop))?;
                    self.spare = replace(&mut self.upper_rows, longer);
                } else {
                    queen.end_marks = end_marks;
                    len = outline!(V, self.add_row::<V>(&queen, list, len, stop))?;
                }
            }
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
                    len += usize::from(!replace(&mut self.is_wanted[usize::from(smaller)], true));
                }
            }
            lower.truncate(len);
            lower.iter().for_each(|&set| self.is_wanted[usize::from(set)] = false);
        }
    }

    /// Appends the placements with one more queen to the first `len` entries of `list`.
    #[inline(always)]
    fn add_row<V: Vector>(
        &mut self,
        &Queen { level, open, ref squares, end_marks }: &Queen,
        list: &mut List,
        mut len: usize,
        stop: &Stop,
    ) -> Result<usize, Stopped> {
        let (from_diagonals, spans) = (&self.upper_rows.diagonals[..], &mut self.spans[..]);
        let from_tags = &self.upper_rows.tags[..from_diagonals.len()];
        for &set in &self.levels[level] {
            stop.check()?;
            let (start, columns) = (len, ones(u32::from(set) & open));
            let most: usize =
                columns.clone().map(|column| spans[usize::from(set ^ 1 << column)].len()).sum();
            list.make_room(len + most);
            let to_diagonals = &mut list.diagonals[..];
            let to_tags = &mut list.tags[..to_diagonals.len()];
            for column in columns {
                let span = &spans[usize::from(set ^ 1 << column)];
                let (mut at, end) = (span.start as usize, span.end as usize);
                let (attacked, tag) = squares[column as usize % 16];
                let (attacked, tag) = (V::splat64(attacked), V::splat64(tag));
                loop {
                    let diagonals = V::load(&from_diagonals[at..]);
                    let tags = V::load(&from_tags[at..]);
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
            len = list.push(len, end_marks);
        }
        Ok(len)
    }
}
