//! Pieces of a round, and the inner columns that each looks at.
//!
//! Only distances matter to queens. So the slides and mirror images of one set of outer columns,
//! its *shape*, differ only in which inner columns are on the board. A piece fills the table rows
//! of several at once, from a *window* of inner columns that is a little wider than the board.

use itertools::iproduct;

use crate::bits::{all, ones, reverse};
use crate::color_split::strips::Frame;
use crate::color_split::tables::columns::{Place, width};

/// How many columns wider than the board a window may be.
pub(super) const MAX_EXTRA: usize = 3;
/// The most columns in a window.
pub(super) const MAX_COLUMNS: usize = 16 + MAX_EXTRA;
/// Stands for an inner set that a table does not have.
pub(super) const NO_CELL: u16 = u16::MAX;

/// Some rows of a color's tables.
pub(super) struct Piece {
    /// The board columns of the outer queens, modulo 64, where the window starts at column 0 or 1.
    pub outer_columns: Vec<u32>,
    pub extra: usize,
    /// Each row, and its view.
    pub rows: Vec<(usize, usize)>,
}

impl Piece {
    /// In rough proportion to its time, among the pieces of a round on a board of size `n`.
    pub fn weight(&self, n: u32) -> f64 {
        let columns =
            self.outer_columns.iter().fold(0, |set, column| set | 1 << ((column + 16) % 64));
        (2.0 + self.extra as f64) * (6.0 * spread(columns, n)).exp()
    }
}

/// How far apart some lines lie. The further, the less their queens attack, and the longer the lists.
pub(super) fn spread(lines: u64, n: u32) -> f64 {
    let distances = ones(lines).flat_map(|a| ones(lines).map(move |b| a.saturating_sub(b)));
    f64::from(distances.sum::<u32>()) / f64::from(n * n)
}

/// The number of a way to see the board in a window: from its column `offset` on, perhaps mirrored.
fn view(offset: usize, is_mirrored: bool) -> usize {
    2 * offset + usize::from(is_mirrored)
}

/// The pieces that fill a table. The longest go first, so that a round ends on all workers at once.
pub(super) fn pieces(frame: Frame) -> Vec<Piece> {
    let (parity, sets) = (frame.color as i32, &frame.sides[frame.color].sets[frame.color]);
    let places = sets.iter().map(|&set| Place::of(frame.split.n, frame.color, set));
    let mut rows = Vec::from_iter(places.zip(0_usize..));
    rows.sort_unstable();
    let mut pieces = Vec::new();
    for rows in rows.chunk_by(|(a, _), (b, _)| a.shape == b.shape) {
        let Place { shape, start: first, .. } = rows[0].0;
        let starts = (rows[rows.len() - 1].0.start - first + 1) as usize;
        let parts = starts.div_ceil(MAX_EXTRA + 1);
        let part = |place: &Place| (place.start - first) as usize * parts / starts;
        pieces.extend(rows.chunk_by(|(a, _), (b, _)| part(a) == part(b)).map(|rows| {
            let least = rows[0].0.start;
            let offset = |place: Place| (place.start - least) as usize;
            let column = |column: u32| (2 * (column as i32 - least) + parity) as u32 % 64;
            let row = |&(at, row): &(Place, usize)| (row, view(offset(at), at.is_mirrored));
            let outer_columns = ones(shape).map(column).collect();
            let extra = offset(rows[rows.len() - 1].0);
            Piece { outer_columns, extra, rows: rows.iter().map(row).collect() }
        }));
    }
    pieces.sort_by_cached_key(|piece| std::cmp::Reverse(piece.weight(frame.split.n).to_bits()));
    pieces
}

/// A list of the level below, and the column that a new queen adds to it.
#[derive(Clone, Copy)]
pub(super) struct Parent {
    pub list: u16,
    pub column: u8,
}

/// A free column of a stem's set, and how many pairs it makes with earlier ones.
#[derive(Clone, Copy)]
pub(super) struct Free {
    pub column: u8,
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    pub pairs: u8,
}

/// Two free columns, and the cell that they complete.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub cell: u16,
    /// The lesser column.
    pub first: u8,
    pub distance: u8,
}

/// The free columns of one of a stem's sets, and their pairs.
#[derive(Clone, Copy)]
pub(super) struct Endings<'a> {
    pub free: &'a [Free],
    pub pairs: &'a [Pair],
}

/// The sets of inner columns that lead to a cell, and how each is made of smaller ones.
pub(super) struct Window {
    /// By number of columns, from 1 to that of a stem: that many parents for each set.
    pub levels: Vec<Vec<Parent>>,
    /// For each set of a stem: where its free columns and its pairs end.
    ends: Vec<[usize; 2]>,
    free: Vec<Free>,
    pairs: Vec<Pair>,
    /// By cell and view: its place in a row of the table.
    pub cells: Vec<[u16; 2 * MAX_EXTRA + 2]>,
}

impl Window {
    pub fn new(frame: Frame, extra: usize) -> Self {
        let inner = &frame.sides[1 - frame.color].sets[frame.color];
        let width = width(frame.split.n, 1 - frame.color);
        let columns = all(width + extra as u32);
        let mut numbers = Numbers(vec![NO_CELL; columns as usize + 1]);
        let mut seen = Vec::new();
        for (offset, is_mirrored) in iproduct!(0..=extra, [false, true]) {
            for (&set, place) in inner.iter().zip(0..) {
                let set = if is_mirrored { reverse(set.into(), width) } else { set.into() };
                seen.push((set << offset, view(offset, is_mirrored), place));
            }
        }
        let mut sets = vec![numbers.add(seen.iter().map(|&(set, ..)| set))];
        let mut cells = vec![[NO_CELL; _]; sets[0].len()];
        seen.into_iter()
            .for_each(|(set, view, place)| cells[usize::from(numbers.of(set))][view] = place);
        for _ in 0..inner[0].count_ones() {
            let smaller =
                sets[0].iter().flat_map(|&set| ones(set).map(move |column| set ^ 1 << column));
            sets.insert(0, numbers.add(smaller));
        }
        sets.truncate(sets.len() - 2);

        let parent = |set: u32, column: u32| Parent {
            list: numbers.of(set ^ 1 << column),
            column: column as u8,
        };
        let parents = |&set: &u32| ones(set).map(move |column| parent(set, column));
        let levels = sets[1..].iter().map(|sets| sets.iter().flat_map(parents).collect()).collect();
        let (mut ends, mut free, mut pairs) = (Vec::new(), Vec::<Free>::new(), Vec::new());
        for &set in &sets[sets.len() - 1] {
            let start = free.len();
            for column in
                ones(columns & !set).filter(|column| numbers.of(set | 1 << column) != NO_CELL)
            {
                let before = pairs.len();
                for &Free { column: first, .. } in &free[start..] {
                    let cell = numbers.of(set | 1 << column | 1 << first);
                    let distance = column as u8 - first;
                    if cell != NO_CELL {
                        pairs.push(Pair { cell, first, distance });
                    }
                }
                free.push(Free { column: column as u8, pairs: (pairs.len() - before) as u8 });
            }
            ends.push([free.len(), pairs.len()]);
        }
        Self { levels, ends, free, pairs, cells }
    }

    #[inline(always)]
    pub fn endings(&self, set: usize) -> Endings<'_> {
        let start = set.checked_sub(1).map_or([0; 2], |before| self.ends[before]);
        let end = self.ends[set];
        Endings { free: &self.free[start[0]..end[0]], pairs: &self.pairs[start[1]..end[1]] }
    }
}

/// By set of columns: its number among the sets of its size that are in use.
struct Numbers(Vec<u16>);

impl Numbers {
    fn of(&self, set: u32) -> u16 {
        self.0[set as usize]
    }

    /// Numbers sets of a new size, and returns them in order and without repeats.
    fn add(&mut self, sets: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut sets: Vec<u32> = sets
            .filter(|&set| std::mem::replace(&mut self.0[set as usize], 0) == NO_CELL)
            .collect();
        sets.sort_unstable();
        assert!(sets.len() <= NO_CELL.into());
        sets.iter().zip(0..).for_each(|(&set, number)| self.0[set as usize] = number);
        sets
    }
}
