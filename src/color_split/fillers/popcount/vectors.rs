//! The form for any [`Vector`].
//!
//! A placement is two 32-bit words, of the rising and the falling diagonals that it leaves *free*.
//! Transposed, each 16 bytes of a vector hold 16 diagonals of eight placements. The squares of a
//! column lie on consecutive diagonals, so one lookup gives them for the two last rows of eight
//! tables.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, zeroed_box};

use super::cover::{PASS, PASS_ROWS};
use super::form::{Form, Passes, Sources, are_safe, diagonals, in_runs};
use super::window::{Endings, MAX_COLUMNS, Pair};
use crate::bits::ones;
use crate::simd::{Bytes16, Has, Vector, prefetch};

/// By direction: two vectors of placements.
type Chunk<V> = [[V; 2]; 2];
/// A chunk transposed. By direction: diagonals 0 to 15, and 16 to 31.
type Word<V> = [[V; 2]; 2];
/// By column and direction: the diagonal of a queen, in every lane.
type Queens<V> = [[V; 2]; 32];
/// The most words that are counted together.
const MOST_WORDS: usize = 15;
/// How many placements are sifted before they are moved to their list.
const PILE: usize = 4096;

/// A diagonal's bit in a placement. In this order, [`transposed`] leaves the diagonals in theirs.
fn bit(diagonal: u32) -> u32 {
    diagonal % 4 * 8 + diagonal % 32 / 4
}

pub(super) struct Vectors<V> {
    pile: Box<Pile>,
    words: Vec<Word<V>>,
    /// By column, order of the last rows, and word: the placements that leave each byte's square
    /// open.
    open: Vec<V>,
}

impl<V: Vector> Vectors<V> {
    pub fn new(_: Has<V>) -> Self {
        Self { pile: zeroed_box(), words: Vec::new(), open: vec![V::zero(); 2 * 32 * MOST_WORDS] }
    }
}

/// Bytes `2t` and `2t + 1` stand for the two last rows of table `t`.
pub(super) struct Pass {
    /// By column and direction.
    lookups: [[Lookup; 2]; MAX_COLUMNS],
    /// By distance of two columns: 1 where the last two queens then miss each other, and otherwise
    /// 0.
    safe: [Bytes16; 32],
}

/// Where some diagonals are in a word.
#[derive(Clone, Copy, Default)]
struct Lookup {
    /// By place in a half: all ones if it is the upper half's that is wanted.
    is_upper: Bytes16,
    places: Bytes16,
}

impl<V: Vector> Form for Vectors<V> {
    type Register = V;
    type Chunk = Chunk<V>;
    type Queens = Queens<V>;
    type Pass = Pass;

    const CHUNK: usize = 2 * V::LANES32;

    fn chunk(placements: &[u64]) -> Chunk<V> {
        let mut chunk = Chunk::<V>::zeroed();
        for (direction, lanes) in chunk.iter_mut().enumerate() {
            for (lane, used) in bytemuck::cast_slice_mut(lanes).iter_mut().zip(placements) {
                let used = ones((used >> (32 * direction)) as u32);
                *lane = used.fold(u32::MAX, |free, diagonal| free ^ 1 << bit(diagonal));
            }
        }
        chunk
    }

    fn queens(row: u32, column_parity: u32) -> Queens<V> {
        from_fn(|column| {
            diagonals(row, 2 * column as u32 + column_parity)
                .map(|diagonal| V::load(&[1_u32 << bit(diagonal); 16]))
        })
    }

    fn pass(last_rows: &[[u32; 2]], column_parity: u32) -> Pass {
        // Otherwise two diagonals could want the same place, in different halves.
        let rows = last_rows.as_flattened();
        assert!(rows.iter().all(|a| rows.iter().all(|b| a.abs_diff(*b) < PASS_ROWS)));
        let lookups = from_fn(|column| {
            let mut lookups = [Lookup::default(); 2];
            for (byte, &row) in rows.iter().enumerate() {
                let diagonals = diagonals(row, 2 * column as u32 + column_parity);
                for (Lookup { is_upper, places }, diagonal) in lookups.iter_mut().zip(diagonals) {
                    places.0[byte] = diagonal as u8 % 16;
                    is_upper.0[diagonal as usize % 16] = if diagonal % 32 < 16 { 0 } else { !0 };
                }
            }
            lookups
        });
        let safe = |distance, byte: usize| {
            last_rows.get(byte / 2).is_some_and(|&rows| are_safe(rows, distance)).into()
        };
        Pass { lookups, safe: from_fn(|distance| Bytes16(from_fn(|byte| safe(distance, byte)))) }
    }

    #[inline(always)]
    fn extend(&mut self, from: Sources<Chunk<V>>, queens: &Queens<V>, list: &mut Vec<Chunk<V>>) {
        for sources in from.runs(PILE / Self::CHUNK) {
            let (rising, falling) = self.pile.sift(sources, queens);
            for (&rising, &falling) in rising.iter().zip(falling) {
                list.push([rising, falling]);
            }
        }
    }

    #[inline(always)]
    fn transpose(&mut self, from: Sources<Chunk<V>>, queens: &Queens<V>) {
        self.words.clear();
        for sources in from.runs(PILE / Self::CHUNK) {
            let (rising, falling) = self.pile.sift(sources, queens);
            for (&rising, &falling) in rising.iter().zip(falling) {
                self.words.push([transposed(rising), transposed(falling)]);
            }
        }
    }

    #[inline(always)]
    fn count(&mut self, endings: Endings, passes: &mut Passes<Pass>) {
        let open = &mut self.open[..];
        in_runs!(V, &self.words[..], [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15], |words, LEN| {
            count::<V, LEN>(words, endings, open, passes)
        });
    }
}

/// The list that is being made, by direction of its diagonals. Each has room for a last write, and
/// they lie an odd number of lines apart so as not to clash in the cache.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Pile([[u32; PILE + 48]; 2]);

impl Pile {
    /// Packs the placements that leave their queen's square open, with that queen. Returns the
    /// halves of their chunks.
    #[inline(always)]
    fn sift<V: Vector>(
        &mut self,
        sources: Sources<Chunk<V>>,
        queens: &Queens<V>,
    ) -> (&[[V; 2]], &[[V; 2]]) {
        let mut len = 0;
        for (&[rising, falling], column, later) in sources.iter() {
            prefetch(later);
            let queen = queens[column];
            for half in 0..2 {
                let (rising, falling) = (rising[half], falling[half]);
                let open = (queen[0].and_not(rising) | queen[1].and_not(falling)).zero32();
                (rising ^ queen[0]).pack32(open, &mut self.0[0][len % PILE..]);
                (falling ^ queen[1]).pack32(open, &mut self.0[1][len % PILE..]);
                len += open.count_ones() as usize;
            }
        }
        // A placement that leaves no rising diagonal free is a blank.
        for half in 0..2 {
            V::zero().store(&mut self.0[0][len + half * V::LANES32..]);
        }
        let len = len.next_multiple_of(2 * V::LANES32);
        (bytemuck::cast_slice(&self.0[0][..len]), bytemuck::cast_slice(&self.0[1][..len]))
    }
}

/// Turns eight placements of 32 diagonals, in 16 bytes of each of two vectors, into 32 diagonals of
/// eight placements.
///
/// Number a bit by its vector and its position: `v | p6 p5 p4 p3 p2 p1 p0`. At the start, `v p6 p5`
/// say which placement it belongs to, and the other five say which diagonal. An exchange of fields
/// of 2^k bits swaps the meanings of `v` and `pk`. So the exchanges below move the placement's
/// three bits, by way of `v`, to `p0`, `p1` and `p2`. Each byte then is one diagonal, with a bit
/// for each placement.
#[inline(always)]
fn transposed<V: Vector>([a, b]: [V; 2]) -> [V; 2] {
    let (a, b) = a.exchange::<1>(b);
    let (a, b) = a.exchange::<32>(b);
    let (a, b) = a.exchange::<2>(b);
    let (a, b) = a.exchange::<64>(b);
    a.exchange::<4>(b).into()
}

#[inline(always)]
fn count<V: Vector, const WORDS: usize>(
    words: &[Word<V>],
    Endings { free, pairs }: Endings,
    open: &mut [V],
    passes: &mut Passes<Pass>,
) {
    const SWAP: Bytes16 = Bytes16([1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14]);
    const { assert!(2 * PASS == size_of::<Bytes16>()) };
    let words = &words[..WORDS];
    let open = &mut open.as_chunks_mut::<WORDS>().0[..2 * 32];
    for (i, pass) in passes.passes.iter().enumerate() {
        for free in free {
            let column = usize::from(free.column);
            let [rising, falling] = pass.lookups[column];
            for word in 0..WORDS {
                let squares = rising.of(words[word][0]) & falling.of(words[word][1]);
                open[2 * column][word] = squares;
                open[2 * column + 1][word] = squares.lookup8(V::repeat(&SWAP));
            }
        }
        let totals = &mut passes.totals[i * passes.cells..][..passes.cells];
        for &Pair { cell, first, distance } in pairs {
            let [first, second] = [first, first + distance].map(|column| usize::from(column) % 32);
            let mut both = open[2 * first];
            for word in 0..WORDS {
                both[word] = both[word] & open[2 * second + 1][word];
            }
            const { assert!(8 * WORDS <= i8::MAX as usize) };
            let safe = &pass.safe[usize::from(distance) % 32];
            V::count_ones8(both).add_pairs(safe, &mut totals[usize::from(cell)]);
        }
    }
}

impl Lookup {
    #[inline(always)]
    fn of<V: Vector>(&self, [lower, upper]: [V; 2]) -> V {
        upper.select8(lower, V::repeat(&self.is_upper)).lookup8(V::repeat(&self.places))
    }
}
