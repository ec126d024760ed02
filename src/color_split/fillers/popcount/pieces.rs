//! Cuts the tables of a round into pieces.
//!
//! A *group* is one set of outer columns. Only distances matter to queens, so the slides and mirror
//! images of a group, which have one *shape*, differ only in which inner columns are on the board.
//! A piece holds the outer queens still and moves the board instead. So it fills the cells of up to
//! eight groups at once: four slides, each also mirrored.

use super::window::{MAX_EXTRA, view};
use crate::bits::ones;
use crate::color_split::strips::Frame;
use crate::color_split::tables::columns::Place;

/// The cells of some groups, in all tables of a round.
pub(super) struct Piece {
    /// The columns of the outer queens, modulo 64, on a board where the window starts at column 0
    /// or 1.
    pub outer_columns: Vec<u32>,
    /// How many columns wider than the board its window is.
    pub extra: usize,
    pub groups: Vec<ViewedGroup>,
}

pub(super) struct ViewedGroup {
    /// The number of its set of outer columns.
    pub group: usize,
    /// Where the board lies in the window for it: see [`view`].
    pub view: usize,
}

impl Piece {
    /// Of groups that have one shape, in order of where that starts.
    fn new(groups: &[(Place, usize)], column_parity: i32) -> Self {
        let Place { shape, start: leftmost, .. } = groups[0].0;
        let offset = |place: Place| (place.start - leftmost) as usize;
        let column = |column: u32| (2 * (column as i32 - leftmost) + column_parity) as u32 % 64;
        let viewed = |&(place, group): &(Place, usize)| ViewedGroup {
            group,
            view: view(offset(place), place.is_mirrored),
        };
        Self {
            outer_columns: ones(shape).map(column).collect(),
            extra: offset(groups[groups.len() - 1].0),
            groups: groups.iter().map(viewed).collect(),
        }
    }

    /// In rough proportion to its time, among the pieces of a round on a board of size `n`.
    pub fn relative_time(&self, n: u32) -> f64 {
        // Columns left of the window have wrapped around, so all are moved right.
        let columns =
            self.outer_columns.iter().fold(0, |set, column| set | 1 << ((column + 16) % 64));
        (2.0 + self.extra as f64) * (6.0 * spread(columns, n)).exp()
    }
}

/// How far apart some rows or columns lie. The further, the less their queens attack, and the
/// longer the lists.
pub(super) fn spread(lines: u64, n: u32) -> f64 {
    let distances = ones(lines).flat_map(|a| ones(lines).map(move |b| a.saturating_sub(b)));
    f64::from(distances.sum::<u32>()) / f64::from(n * n)
}

/// The pieces that fill a table. The longest go first, so that a round ends on all workers at once.
pub(super) fn pieces(frame: Frame) -> Vec<Piece> {
    // In even rows, a color has the columns of its own parity.
    let (n, parity) = (frame.split.n, frame.color);
    let places = frame.sides[parity].sets[frame.color].iter().map(|&set| Place::of(n, parity, set));
    let mut groups = Vec::from_iter(places.zip(0_usize..));
    groups.sort_unstable();

    let mut pieces = Vec::new();
    for of_one_shape in groups.chunk_by(|(a, _), (b, _)| a.shape == b.shape) {
        // A shape that slides further than a window allows is cut evenly into several pieces.
        let first = of_one_shape[0].0.start;
        let slides = (of_one_shape[of_one_shape.len() - 1].0.start - first + 1) as usize;
        let cuts = slides.div_ceil(MAX_EXTRA + 1);
        let number = |place: &Place| (place.start - first) as usize * cuts / slides;
        let each = of_one_shape.chunk_by(|(a, _), (b, _)| number(a) == number(b));
        pieces.extend(each.map(|groups| Piece::new(groups, parity as i32)));
    }
    // Positive floats are ordered as their bits are.
    pieces.sort_by_cached_key(|piece| std::cmp::Reverse(piece.relative_time(n).to_bits()));
    pieces
}
