//! What the parts of a cover cost, in rough CPU cycles for one piece. Only their ratios matter.
//!
//! A stem's *parent* is the stem without the row that is placed last. A cover pays three times:
//! once for growing the lists of each parent, once for sifting those into the lists of each stem,
//! and once for each pass over a stem's lists. All three follow the lengths of the lists, which are
//! several times shorter for rows in the middle of the board than for rows near its edges.

use crate::bits::ones;

/// How many tables one pass over a stem's lists serves.
pub(crate) const PASS: usize = 8;

/// The logarithm of a list's length grows by this over n² for each row between two of its queens.
const SPREAD: f32 = 7.5;

/// The cycles for each placement that is read to grow a parent. It is high, since it also stands
/// for the levels above the parent, which the search does not follow.
const GROW: f32 = 1.2;
/// The cycles for each placement of a parent that is brought into the cache. Its stems share them.
const FETCH: f32 = 0.19;
/// The cycles for each placement of a parent that one stem sifts, and for each one that it keeps.
const SIFT: f32 = 0.38;
const KEEP: f32 = 0.31;
/// The cycles of a pass for each pair of free columns: for each placement, and for each part.
const COUNT: f32 = 0.047;
const ADD: f32 = 8.75;
/// Every part pads every list to a whole chunk, which adds this many placements on average.
const PADDING: f32 = 32.0;

/// A usual piece of a round.
pub(crate) struct UsualPiece {
    /// The usual length of one list: of a stem, of its parent, and of the parent's parent.
    pub lengths: [f32; 3],
    /// How many lists are read to make all those of a stem, and all those of a parent.
    pub reads: [f32; 2],
    /// How many lists a stem has, and how many pairs of free columns those have together.
    pub lists: f32,
    pub pairs: f32,
    /// In how many parts the outer placements are taken.
    pub parts: f32,
}

pub(crate) struct Prices {
    piece: UsualPiece,
    /// What a queen adds to the logarithm of a list's length. By its row: with all outer queens.
    with_outer: [f32; 64],
    /// By the distance of their rows: with one other queen.
    with_one: [f32; 64],
}

impl Prices {
    pub fn new(n: u32, outer_rows: u64, piece: UsualPiece) -> Self {
        // Two random rows lie a third of the board apart.
        let n = n as f32;
        let with_one: [f32; 64] =
            std::array::from_fn(|distance| SPREAD / (n * n) * (distance as f32 - n / 3.0));
        let with_outer = std::array::from_fn(|row| {
            ones(outer_rows).map(|outer| with_one[row.abs_diff(outer as usize)]).sum()
        });
        Self { piece, with_outer, with_one }
    }

    /// The length of the lists of these inner rows, over that of usual ones. Queens that are far
    /// apart seldom attack each other, so they leave longer lists.
    pub(super) fn relative_length(&self, rows: u64) -> f32 {
        let mut logarithm = 0.0;
        for row in ones(rows) {
            logarithm += self.with_outer[row as usize];
            for earlier in ones(rows & ((1 << row) - 1)) {
                logarithm += self.with_one[(row - earlier) as usize];
            }
        }
        logarithm.exp()
    }

    /// What a parent costs once, and what it adds to the cost of each of its stems.
    pub(super) fn parent(&self, rows: u64) -> (f32, f32) {
        let UsualPiece { lengths, reads, parts, .. } = self.piece;
        let shortest = ones(rows).map(|row| self.relative_length(rows ^ 1 << row)).reduce(f32::min);
        let grown = reads[1] * (lengths[2] * shortest.unwrap_or(0.0) + PADDING * parts);
        let sifted = reads[0] * (lengths[1] * self.relative_length(rows) + PADDING * parts);
        (GROW * grown + FETCH * sifted, SIFT * sifted)
    }

    /// What a stem costs once, whatever its parent, and what each of its passes costs.
    pub(super) fn stem(&self, rows: u64) -> (f32, f32) {
        let UsualPiece { lengths, lists, pairs, parts, .. } = self.piece;
        let length = lengths[0] * self.relative_length(rows);
        (KEEP * lists * length, pairs * (COUNT * length + ADD * parts))
    }
}
