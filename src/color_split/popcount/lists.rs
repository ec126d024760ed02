//! Lists of placements, one for each set of inner columns, grown by a row at a time.
//!
//! A placement is its 64 diagonals. A chunk holds 64 placements as eight planes of bytes, so that one
//! shuffle per plane packs those that a new queen leaves standing.

use std::array::from_fn;
use std::ops::Range;

use super::window::Parent;
use crate::simd::{Bits512, Line};

const PLANES: usize = 8;
/// Plane `p` has diagonals `8p` to `8p + 7`. Chunks are padded with blanks, which use all diagonals.
pub(super) type Chunk = [Bits512; PLANES];
const BLANK: Bits512 = Bits512([0xFF; 64]);

/// The rising and the falling diagonal of a square, before they are taken modulo 32. The queens of
/// one board then never share a number without sharing the diagonal, wherever the board lies.
#[inline(always)]
pub(super) fn diagonals(row: u32, column: u32) -> [u32; 2] {
    [(row + column) / 2, (row + 64 - column) / 2]
}

/// A queen's two diagonals, as a placement.
pub(super) fn placement(row: u32, column: u32) -> u64 {
    let [rising, falling] = diagonals(row, column);
    1 << (rising % 32) | 1 << (32 + falling % 32)
}

/// A row's queens, by their column in the window.
pub(super) struct Queens {
    /// Their placements.
    chunk: Chunk,
    /// For both diagonals: the plane, and the bit in each of four bytes.
    tests: [[(u32, u32); 2]; 32],
}

impl Queens {
    pub fn new(row: u32, column_parity: u32) -> Self {
        let placements: [u64; 32] =
            from_fn(|column| placement(row, 2 * column as u32 + column_parity));
        let test = |diagonal: u32| (diagonal / 8, 0x0101_0101 << (diagonal % 8));
        let tests = placements.map(|bits| [bits.trailing_zeros(), bits.ilog2()].map(test));
        Self { chunk: chunk(&placements), tests }
    }
}

fn chunk(placements: &[u64]) -> Chunk {
    let mut chunk = [BLANK; PLANES];
    for (i, placement) in placements.iter().enumerate() {
        chunk.iter_mut().zip(placement.to_le_bytes()).for_each(|(plane, byte)| plane.0[i] = byte);
    }
    chunk
}

/// The lists of all sets of one size.
#[derive(Default)]
pub(super) struct Level {
    chunks: Vec<Chunk>,
    /// List `i` runs from bound `i` to the next.
    bounds: Vec<u32>,
    /// What the next level is made of: a chunk's number times 32, plus the column of a new queen.
    /// One loop over these has no branch to mispredict at the end of each parent.
    sources: Vec<u32>,
    /// As `bounds`, for the sources of each list of the next level.
    source_bounds: Vec<u32>,
}

impl Level {
    pub fn clear(&mut self) {
        self.chunks.clear();
        self.bounds.clear();
        self.bounds.push(0);
    }

    /// Makes it one list.
    pub fn set(&mut self, placements: &[u64]) {
        self.clear();
        self.chunks.extend(placements.chunks(64).map(chunk));
        self.end_list();
    }

    #[inline(always)]
    pub fn push(&mut self, chunk: Chunk) {
        self.chunks.push(chunk);
    }

    #[inline(always)]
    pub fn end_list(&mut self) {
        self.bounds.push(self.chunks.len() as u32);
    }

    /// Finds the sources of the next level, whose sets have `size` parents each.
    #[inline(always)]
    pub fn link(&mut self, parents: &[Parent], size: usize) {
        const STEP: usize = 16;
        assert!(self.chunks.len() < (u32::MAX / 64) as usize);

        let mut len = 0;
        self.source_bounds.clear();
        self.source_bounds.push(0);
        for parents in parents.chunks(size) {
            for &Parent { list, column } in parents {
                let [start, end] =
                    [self.bounds[usize::from(list)], self.bounds[usize::from(list) + 1]];
                let (first, chunks) = (32 * start + u32::from(column), (end - start) as usize);
                if self.sources.len() < len + chunks + STEP {
                    self.sources.resize(2 * (len + chunks + STEP), 0);
                }
                for step in 0..chunks / STEP + 1 {
                    let sources: [u32; STEP] = from_fn(|i| first + 32 * (STEP * step + i) as u32);
                    self.sources[len + STEP * step..][..STEP].copy_from_slice(&sources);
                }
                len += chunks;
            }
            self.source_bounds.push(len as u32);
        }
        self.sources.resize(self.sources.len().max(len + AHEAD), 0);
    }

    /// How many lists the next level has.
    pub fn children(&self) -> usize {
        self.source_bounds.len() - 1
    }

    /// Makes a list of the next level: from each parent, the placements that leave the new queen's
    /// square open, with that queen. `take` gets each chunk, and how many placements it has.
    #[inline(always)]
    pub fn extend<L: Line>(
        &self,
        child: usize,
        queens: &Queens,
        pile: &mut Pile,
        mut take: impl FnMut(Chunk, usize),
    ) {
        let (start, end) =
            (self.source_bounds[child] as usize, self.source_bounds[child + 1] as usize);
        for start in (start..end).step_by(PILE_CHUNKS) {
            let len = self.sift::<L>(start..end.min(start + PILE_CHUNKS), queens, pile);
            for i in 0..len.div_ceil(64).min(PILE_CHUNKS) {
                let (mut chunk, columns) = ([BLANK; PLANES], L::of(&pile.0[PLANES][i]));
                for plane in 0..PLANES {
                    let queens = L::of(&queens.chunk[plane]).lookup8(columns);
                    chunk[plane] = L::of(&pile.0[plane][i]).or(queens).bits();
                }
                take(chunk, (len - 64 * i).min(64));
            }
        }
    }

    /// Packs into the pile the placements of some sources that leave their queen's square open, and
    /// returns their number.
    #[inline(always)]
    fn sift<L: Line>(&self, sources: Range<usize>, queens: &Queens, pile: &mut Pile) -> usize {
        let (chunks, mut len) = (&self.chunks[..], 0);

        let later = &self.sources[sources.start + AHEAD..];
        for (&source, &later) in self.sources[sources].iter().zip(later) {
            let later = chunks.as_ptr().wrapping_add(later as usize / 32).cast::<Bits512>();
            for plane in 0..PLANES {
                L::prefetch(later.wrapping_add(plane));
            }
            let (chunk, column) = (&chunks[source as usize / 32], source as usize % 32);
            let mut open = !0;
            for (plane, bits) in queens.tests[column] {
                open &= L::of(&chunk[plane as usize % PLANES]).disjoint8(L::splat32(bits));
            }
            let (positions, count, at) =
                (L::positions8(open), open.count_ones() as usize, len % (64 * PILE_CHUNKS));
            let mut planes = [Bits512([column as u8; 64]); PLANES + 1];
            for plane in 0..PLANES {
                planes[plane] = L::of(&chunk[plane]).lookup8(positions).bits();
            }
            // Half a line is quicker to store, and is nearly always enough.
            for plane in 0..PLANES + 1 {
                pile.write(plane, at, &planes[plane].0[..32]);
            }
            if count > 32 {
                for plane in 0..PLANES + 1 {
                    pile.write(plane, at + 32, &planes[plane].0[32..]);
                }
            }
            len += count;
        }
        // Column 63 of the queens' chunk is a blank, which turns whatever it meets into one.
        pile.write(PLANES, len, &BLANK.0);
        len
    }
}

/// How many sources ahead chunks are prefetched.
const AHEAD: usize = 8;
/// How many sources a pile takes at once.
const PILE_CHUNKS: usize = 256;

/// The list that is being made, with each plane in one piece. One more has the new queens' columns.
/// Planes have room for a last write, and lie an odd number of lines apart so as not to clash in the cache.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Pile([[Bits512; PILE_CHUNKS + 7]; PLANES + 1]);

impl Pile {
    #[inline(always)]
    fn write(&mut self, plane: usize, at: usize, bytes: &[u8]) {
        bytemuck::cast_slice_mut(&mut self.0[plane])[at..at + bytes.len()].copy_from_slice(bytes);
    }
}
