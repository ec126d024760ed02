//! Backtracking without branches, a vector of states at a time.
//!
//! Each row has a buffer of states, as parallel arrays. A pass over a buffer does, in every lane:
//!
//! ```text
//! queen = the lowest open square
//! child = the masks with that queen, moved down a row
//! append the child to the next buffer, unless one of the next few rows is shut
//! keep the parent, unless that was its last open square
//! ```
//!
//! The search goes down when the next buffer is full, and up when this one runs low.

use std::cell::RefCell;

use bytemuck::{Zeroable, zeroed_vec};

use super::state::{Row, State};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Has, Isa, Vector, vectorised};

/// The arrays that counting needs: columns, left, right and open.
const COUNTING: usize = 4;
/// Listing adds two words that record the path, five bits a row.
pub(super) const LISTING: usize = 6;
const COLUMNS: usize = 0;
const LEFT: usize = 1;
const RIGHT: usize = 2;
const OPEN: usize = 3;

/// The most rows that a listing search may cover, and the most roots it may have. A path holds
/// the root's number and the column of each row but the last.
pub(super) const LISTING_ROWS: usize = 12;
pub(super) const LISTING_ROOTS: usize = 128;
const ROWS_IN_HIGH_WORD: usize = 5;

const FULL: usize = 256;
const LOW: usize = FULL / 2;
/// How many rows below a child are tested before it is kept.
const LOOKAHEAD: usize = 2;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Buffer<const ARRAYS: usize> {
    arrays: [[u32; 2 * FULL + 16]; ARRAYS],
    len: usize,
}

#[derive(Default)]
pub(crate) struct Search<const ARRAYS: usize> {
    buffers: Vec<Buffer<ARRAYS>>,
}

/// The ways to fill `rows` below `root`, using only the squares `first` of the first one.
pub(super) fn count(
    isa: Isa,
    rows: &[Row],
    root: State,
    first: u32,
    stop: &Stop,
) -> Result<u128, Stopped> {
    // A thread keeps its buffers, since making them takes as long as a small board does.
    thread_local!(static SEARCH: RefCell<Search<COUNTING>> = RefCell::default());
    let Some(&row) = rows.first() else { return Ok(1) };
    let root = [root.columns, root.left, root.right, root.open(row) & first];
    let mut solutions = 0;
    SEARCH.with_borrow_mut(|search| {
        search.run(isa, rows, [root], stop, &mut |last| solutions += last.len as u128)
    })?;
    Ok(solutions)
}

/// A solution below one of several roots. Paths sort by root, then lexicographically.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Path(u64);

impl Path {
    /// Where a row's column lies in the path.
    const fn shift(depth: usize) -> u32 {
        (if depth < ROWS_IN_HIGH_WORD {
            32 + 5 * (ROWS_IN_HIGH_WORD - 1 - depth)
        } else {
            5 * (LISTING_ROWS - 2 - depth)
        }) as u32
    }

    pub fn root(self) -> usize {
        (self.0 >> (Self::shift(0) + 5)) as usize
    }

    /// The column at a depth above the last, which takes the one column that is left.
    pub fn column(self, depth: usize) -> u32 {
        (self.0 >> Self::shift(depth)) as u32 & 31
    }
}

impl Search<LISTING> {
    /// Every way to fill one or more `rows` below each of `roots`, in no order.
    pub(super) fn list(
        &mut self,
        isa: Isa,
        rows: &[Row],
        roots: impl Iterator<Item = State>,
        stop: &Stop,
    ) -> Result<Vec<Path>, Stopped> {
        let roots = roots.zip(0..).map(|(root, number)| {
            let path = number << (Path::shift(0) + 5 - 32);
            [root.columns, root.left, root.right, root.open(rows[0]), path, 0]
        });
        let mut paths = Vec::new();
        self.run(isa, rows, roots, stop, &mut |Buffer { arrays: [.., high, low], len }| {
            paths.extend((0..*len).map(|i| Path(u64::from(high[i]) << 32 | u64::from(low[i]))));
        })?;
        Ok(paths)
    }
}

impl<const ARRAYS: usize> Search<ARRAYS> {
    /// One column is left for the last row, so each state in its buffer is one solution. `found`
    /// gets that buffer whenever it fills.
    fn run(
        &mut self,
        isa: Isa,
        rows: &[Row],
        roots: impl IntoIterator<Item = [u32; ARRAYS]>,
        stop: &Stop,
        found: &mut dyn FnMut(&Buffer<ARRAYS>),
    ) -> Result<(), Stopped> {
        if self.buffers.len() < rows.len() {
            self.buffers = zeroed_vec(rows.len());
        }
        let buffers = &mut self.buffers[..rows.len()];
        buffers.iter_mut().for_each(|buffer| buffer.len = 0);
        for root in roots.into_iter().filter(|root| root[OPEN] != 0) {
            let Buffer { arrays, len } = &mut buffers[0];
            arrays.iter_mut().zip(root).for_each(|(array, value)| array[*len] = value);
            *len += 1;
        }

        // The buffers above `top` are empty for good.
        let (mut depth, mut top) = (0, 0);
        while top < rows.len() {
            match &mut buffers[depth..] {
                [parents, ..] if parents.len == 0 && depth == top => {
                    (depth, top) = (depth + 1, top + 1)
                }
                [parents, ..] if parents.len < LOW && depth > top => depth -= 1,
                [_, children, ..] if children.len >= FULL => depth += 1,
                [parents, children, ..] => {
                    stop.check()?;
                    vectorised!(isa, |vector| pass(vector, parents, children, rows, depth));
                }
                [last] => {
                    found(last);
                    last.len = 0;
                }
                [] => break,
            }
        }
        Ok(())
    }
}

/// Tries one more square for each of the latest parents.
#[inline(always)]
fn pass<V: Vector, const ARRAYS: usize>(
    _: Has<V>,
    parents: &mut Buffer<ARRAYS>,
    children: &mut Buffer<ARRAYS>,
    rows: &[Row],
    depth: usize,
) {
    let (row, next) = (rows[depth], rows[depth + 1]);
    // Past the last row, the last is tested again.
    let ahead: [Row; LOOKAHEAD] =
        std::array::from_fn(|i| rows[(depth + 2 + i).min(rows.len() - 1)]);
    if parents.len < V::LANES32 {
        // A blank has no choice, and no free column for a child.
        V::zero().store(&mut parents.arrays[OPEN][parents.len..]);
        V::splat32(!0).store(&mut parents.arrays[COLUMNS][parents.len..]);
        parents.len = V::LANES32;
    }
    let vectors = parents.len.min(FULL) / V::LANES32;
    let start = parents.len - vectors * V::LANES32;
    let (mut kept, mut born) = (start, children.len);
    for vector in 0..vectors {
        let mut parent = [V::zero(); ARRAYS];
        for (lanes, array) in parent.iter_mut().zip(&parents.arrays) {
            *lanes = V::load(&array[(start + vector * V::LANES32) % (2 * FULL)..]);
        }
        let queen = parent[OPEN] & V::zero().sub32(parent[OPEN]);
        parent[OPEN] = parent[OPEN] ^ queen;

        let mut child = parent;
        let columns = parent[COLUMNS] | queen;
        let left = parent[LEFT] | queen;
        let right = parent[RIGHT] | queen;
        (child[COLUMNS], child[LEFT], child[RIGHT]) =
            (columns, left.shl32(row.gap), right.shr32(row.gap));
        child[OPEN] = V::splat32(next.open).and_not(columns | child[LEFT] | child[RIGHT]);
        let mut least = child[OPEN];
        for later in ahead {
            let distance = later.number - row.number;
            let attacked = columns | left.shl32(distance) | right.shr32(distance);
            least = least.min32(V::splat32(later.open).and_not(attacked));
        }
        let alive = least.nonzero32();
        if let [_, _, _, _, high, low] = &mut child[..] {
            let word = if depth < ROWS_IN_HIGH_WORD { high } else { low };
            *word = *word | queen.position32().shl32(Path::shift(depth) % 32);
        }

        let unfinished = parent[OPEN].nonzero32();
        for array in 0..ARRAYS {
            child[array].pack32(alive, &mut children.arrays[array][born % (2 * FULL)..]);
            parent[array].pack32(unfinished, &mut parents.arrays[array][kept % (2 * FULL)..]);
        }
        born += alive.count_ones() as usize;
        kept += unfinished.count_ones() as usize;
    }
    (parents.len, children.len) = (kept, born);
}
