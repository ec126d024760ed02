//! The sets of inner columns that a piece looks at, and how each is made of smaller ones.
//!
//! A window is up to three inner columns wider than the board, so the board fits into it in several
//! ways, its *views*. A *cell* of the window is a set of its columns that some view needs for a
//! table. A piece keeps a list for each subset of those, from one column up to all but two.
//!
//! All of this depends only on the strip, so it is worked out once, and the inner loops only follow
//! it.

use itertools::iproduct;

use crate::bits::{all, ones, reverse};
use crate::color_split::strips::Frame;
use crate::color_split::tables::columns::width;

/// How many columns wider than the board a window may be.
pub(super) const MAX_EXTRA: usize = 3;
/// The most columns in a window.
pub(super) const MAX_COLUMNS: usize = 16 + MAX_EXTRA;
/// Stands for a set of columns that is not needed.
pub(super) const NO_CELL: u16 = u16::MAX;

/// The number of the view in which the board starts at column `offset`, perhaps mirrored.
pub(super) fn view(offset: usize, is_mirrored: bool) -> usize {
    2 * offset + usize::from(is_mirrored)
}

/// One way to make a list: from the list of a set that lacks one `column`, with a new queen there.
#[derive(Clone, Copy)]
pub(super) struct Parent {
    pub list: u16,
    pub column: u8,
}

/// A column that a stem's set leaves free, and how many pairs it makes with earlier such columns.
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

/// Where the last two queens can go, for one of a stem's sets.
#[derive(Clone, Copy)]
pub(super) struct Endings<'a> {
    pub free: &'a [Free],
    pub pairs: &'a [Pair],
}

pub(super) struct Window {
    /// Level `i` has the sets of `i + 1` columns, each as its `i + 1` parents. The last is a
    /// stem's.
    pub levels: Vec<Vec<Parent>>,
    /// The endings of all sets of a stem, one after another, and where those of each start and end.
    free: Vec<Free>,
    pairs: Vec<Pair>,
    bounds: Vec<[usize; 2]>,
    /// By cell and view: the number of its set of inner columns in a table, or [`NO_CELL`].
    pub cells: Vec<[u16; 2 * MAX_EXTRA + 2]>,
    /// What a card keeps of it.
    #[cfg(feature = "gpu")]
    pub on_card: std::sync::OnceLock<Box<dyn std::any::Any + Send + Sync>>,
}

impl Window {
    pub fn new(frame: Frame, extra: usize) -> Self {
        let inner = &frame.sides[1 - frame.color].sets[frame.color];
        let width = width(frame.split.n, 1 - frame.color);
        let columns = all(width + extra as u32);
        let mut numbers = Numbers(vec![NO_CELL; columns as usize + 1]);

        // Each inner set of a table, as each view shows it in the window.
        let mut seen = Vec::new();
        for (offset, is_mirrored) in iproduct!(0..=extra, [false, true]) {
            for (&set, group) in inner.iter().zip(0..) {
                let set = if is_mirrored { reverse(set.into(), width) } else { set.into() };
                seen.push((set << offset, view(offset, is_mirrored), group));
            }
        }
        let whole_sets = numbers.add(seen.iter().map(|&(set, ..)| set));
        let mut cells = vec![[NO_CELL; _]; whole_sets.len()];
        for (set, view, group) in seen {
            cells[usize::from(numbers.of(set))][view] = group;
        }

        // By size, from the empty set up: all subsets of those.
        let mut by_size = vec![whole_sets];
        for _ in 0..inner[0].count_ones() {
            let smaller =
                by_size[0].iter().flat_map(|&set| ones(set).map(move |column| set ^ 1 << column));
            by_size.insert(0, numbers.add(smaller));
        }
        // The last two queens are only counted, so the two largest sizes have no lists.
        let stem_size = by_size.len() - 3;
        let levels = by_size[1..=stem_size].iter().map(|sets| numbers.parents(sets)).collect();

        let mut window = Self {
            levels,
            free: Vec::new(),
            pairs: Vec::new(),
            bounds: vec![[0, 0]],
            cells,
            #[cfg(feature = "gpu")]
            on_card: Default::default(),
        };
        for &set in &by_size[stem_size] {
            window.add_endings(set, columns & !set, &numbers);
        }
        window
    }

    /// Adds those pairs of `unused` columns that make a cell of a stem's `set`.
    fn add_endings(&mut self, set: u32, unused: u32, numbers: &Numbers) {
        let Self { free, pairs, bounds, .. } = self;
        let start = free.len();
        for column in ones(unused).filter(|column| numbers.of(set | 1 << column) != NO_CELL) {
            let before = pairs.len();
            for &Free { column: first, .. } in &free[start..] {
                let cell = numbers.of(set | 1 << column | 1 << first);
                if cell != NO_CELL {
                    pairs.push(Pair { cell, first, distance: column as u8 - first });
                }
            }
            free.push(Free { column: column as u8, pairs: (pairs.len() - before) as u8 });
        }
        bounds.push([free.len(), pairs.len()]);
    }

    /// Of the stem's set that has this number.
    #[inline(always)]
    pub fn endings(&self, set: usize) -> Endings<'_> {
        let ([free, pairs], [free_end, pairs_end]) = (self.bounds[set], self.bounds[set + 1]);
        Endings { free: &self.free[free..free_end], pairs: &self.pairs[pairs..pairs_end] }
    }
}

/// By set of columns: its number among the sets of its size that are needed, or [`NO_CELL`].
struct Numbers(Vec<u16>);

impl Numbers {
    fn of(&self, set: u32) -> u16 {
        self.0[set as usize]
    }

    /// Numbers sets of a new size, and returns them in order and without repeats.
    fn add(&mut self, sets: impl Iterator<Item = u32>) -> Vec<u32> {
        let mut distinct = Vec::new();
        for set in sets {
            if self.of(set) == NO_CELL {
                // Any number marks it as seen.
                self.0[set as usize] = 0;
                distinct.push(set);
            }
        }
        distinct.sort_unstable();
        assert!(distinct.len() <= NO_CELL.into());
        for (&set, number) in distinct.iter().zip(0..) {
            self.0[set as usize] = number;
        }
        distinct
    }

    /// The parents of each of `sets`, one set after another.
    fn parents(&self, sets: &[u32]) -> Vec<Parent> {
        let parent = |set: u32, column: u32| Parent {
            list: self.of(set ^ 1 << column),
            column: column as u8,
        };
        sets.iter().flat_map(|&set| ones(set).map(move |column| parent(set, column))).collect()
    }
}
