//! The form for AVX-512 with VBMI2, GFNI and VPOPCNTDQ.
//!
//! A chunk holds 64 placements as eight planes of bytes, so that one shuffle per plane packs those
//! that a new queen leaves standing. Transposed, a register counts 32 placements, eight tables, and
//! both ways to give two columns to two rows, with one NOR and one popcount.

use std::array::from_fn;
use std::marker::PhantomData;

use bytemuck::{cast, zeroed_box};

use super::cover::PASS;
use super::form::{Form, Passes, Sources, Totals, are_safe, diagonals, in_runs, placement};
use super::window::Endings;
use crate::simd::{Bits512, Bytes64, Has, prefetch};

const PLANES: usize = 8;
/// Plane `p` has diagonals `8p` to `8p + 7`.
type Chunk = [Bits512; PLANES];
const BLANK: Bits512 = Bits512([0xFF; 64]);
/// 32 placements: for each diagonal, those that use it.
type Word = [Bits512; 4];
/// The most words that are counted together.
const MOST_WORDS: usize = 16;

pub(super) struct Planes<L> {
    words: Vec<Word>,
    /// By column and word: the placements that attack its square in each lane's row.
    shut: Box<[Bits512; 32 * MOST_WORDS]>,
    register: PhantomData<fn() -> L>,
}

impl<L> Planes<L> {
    pub fn new(_: Has<L>) -> Self {
        Self { words: Vec::new(), shut: zeroed_box(), register: PhantomData }
    }
}

pub(super) struct Queens {
    /// Their placements.
    chunk: Chunk,
    /// For both diagonals: the plane, and the bit in each of four bytes.
    tests: [[(u32, u32); 2]; 32],
}

/// Lanes `2t` and `2t + 1` stand for the two last rows of table `t`.
pub(super) struct Pass {
    /// The diagonals of those rows in the window's first column.
    rising: Bits512,
    falling: Bits512,
    /// By distance of two columns: the tables in which the last two queens then miss each other.
    safe: [Totals; 32],
}

impl<L: Bytes64> Form for Planes<L> {
    type Register = L;
    type Chunk = Chunk;
    type Queens = Queens;
    type Pass = Pass;

    const CHUNK: usize = 64;

    fn chunk(placements: &[u64]) -> Chunk {
        let mut chunk = [BLANK; PLANES];
        for (i, placement) in placements.iter().enumerate() {
            let bytes = placement.to_le_bytes();
            chunk.iter_mut().zip(bytes).for_each(|(plane, byte)| plane.0[i] = byte);
        }
        chunk
    }

    fn queens(row: u32, column_parity: u32) -> Queens {
        let placements: [u64; 32] =
            from_fn(|column| placement(row, 2 * column as u32 + column_parity));
        let test = |diagonal: u32| (diagonal / 8, 0x0101_0101 << (diagonal % 8));
        let tests = placements.map(|bits| [bits.trailing_zeros(), bits.ilog2()].map(test));
        Queens { chunk: Self::chunk(&placements), tests }
    }

    fn pass(last_rows: &[[u32; 2]], column_parity: u32) -> Pass {
        let (mut lanes, mut safe) = ([[0_u32; 2 * PASS]; 2], [[0; PASS]; 32]);
        for (lane, &row) in last_rows.as_flattened().iter().enumerate() {
            [lanes[0][lane], lanes[1][lane]] = diagonals(row, column_parity);
        }
        for (distance, safe) in safe.iter_mut().enumerate() {
            let masks = last_rows.iter().map(|&rows| if are_safe(rows, distance) { !0 } else { 0 });
            safe.iter_mut().zip(masks).for_each(|(safe, mask)| *safe = mask);
        }
        Pass { rising: cast(lanes[0]), falling: cast(lanes[1]), safe }
    }

    #[inline(always)]
    fn extend(&mut self, from: Sources<Chunk>, queens: &Queens, list: &mut Vec<Chunk>) {
        sift::<L>(
            from,
            queens,
            #[inline(always)]
            |chunk, _| list.push(chunk),
        );
    }

    #[inline(always)]
    fn transpose(&mut self, from: Sources<Chunk>, queens: &Queens) {
        self.words.clear();
        sift::<L>(
            from,
            queens,
            #[inline(always)]
            |chunk, len| {
                let [first, second] = transposed::<L>(&chunk);
                self.words.push(first);
                if len > 32 {
                    self.words.push(second);
                }
            },
        );
    }

    #[inline(always)]
    fn count(&mut self, endings: Endings, passes: &mut Passes<Pass>) {
        let shut = &mut self.shut[..];
        in_runs!(L, &self.words[..], [1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16], |words, LEN| {
            count::<L, LEN>(words, endings, shut, passes)
        });
    }
}

/// Packs the placements that leave their new queen's square open, adds that queen to each, and
/// gives them to `emit` in chunks, each with the number of placements in it.
///
/// A source leaves only about ten placements. So the chunk in hand stays in registers, and each
/// source overwrites it from its first empty place on. A ninth register holds the new queens'
/// columns.
#[inline(always)]
fn sift<L: Bytes64>(sources: Sources<Chunk>, queens: &Queens, mut emit: impl FnMut(Chunk, u32)) {
    let (mut planes, mut columns, mut len) = ([L::zeroed(); PLANES], L::zeroed(), 0_u32);
    for (source, column, later) in sources.iter() {
        prefetch(later);
        let mut open = !0;
        for (plane, bits) in queens.tests[column] {
            open &= L::of(&source[plane as usize % PLANES]).disjoint8(L::splat32(bits));
        }
        // The places of the open placements, from place `len` on. Those past the end wrap around.
        let positions = L::positions8(open).rotate8(len);
        let empty = !0 << len;
        for plane in 0..PLANES {
            planes[plane] = L::of(&source[plane]).lookup8(positions).select8(planes[plane], empty);
        }
        columns = L::splat8(column as u8).select8(columns, empty);
        len += open.count_ones();
        if len >= 64 {
            emit(with_queens(planes, columns, queens), 64);
            // The placements that wrapped around start the next chunk.
            for plane in 0..PLANES {
                planes[plane] = L::of(&source[plane]).lookup8(positions);
            }
            columns = L::splat8(column as u8);
            len -= 64;
        }
    }
    if len > 0 {
        // Column 63 of the queens' chunk is a blank, which turns whatever it is added to into one.
        emit(with_queens(planes, L::splat8(63).select8(columns, !0 << len), queens), len);
    }
}

/// Adds to each placement the queen of its own column.
#[inline(always)]
fn with_queens<L: Bytes64>(planes: [L; PLANES], columns: L, queens: &Queens) -> Chunk {
    let mut chunk = [BLANK; PLANES];
    for plane in 0..PLANES {
        chunk[plane] = planes[plane].or(L::of(&queens.chunk[plane]).lookup8(columns)).bits();
    }
    chunk
}

#[inline(always)]
fn transposed<L: Bytes64>(chunk: &Chunk) -> [Word; 2] {
    /// Where the bytes of a word's 16 diagonals are in two planes, once their bits are transposed.
    const fn order(word: usize) -> Bits512 {
        let (mut order, mut i) = ([0; 64], 0);
        while i < 64 {
            let (diagonal, byte) = (i / 4, 4 * word + i % 4);
            order[i] = (diagonal / 8 * 64 + 8 * byte + diagonal % 8) as u8;
            i += 1;
        }
        Bits512(order)
    }
    const ORDERS: [Bits512; 2] = [order(0), order(1)];
    let mut words = [[Bits512::ZERO; 4]; 2];
    for register in 0..4 {
        let planes = [
            L::of(&chunk[2 * register]).transpose8(),
            L::of(&chunk[2 * register + 1]).transpose8(),
        ];
        for word in 0..2 {
            words[word][register] = L::lookup8_in_two(planes, L::of(&ORDERS[word])).bits();
        }
    }
    words
}

#[inline(always)]
fn count<L: Bytes64, const WORDS: usize>(
    words: &[Word],
    Endings { free, pairs }: Endings,
    shut: &mut [Bits512],
    passes: &mut Passes<Pass>,
) {
    // The sum of all words, for both orders, is cut to 16 bits.
    const { assert!(2 * 32 * WORDS <= u16::MAX as usize) };
    let words = &words[..WORDS];
    let shut = &mut shut.as_chunks_mut::<WORDS>().0[..32];
    for (i, pass) in passes.passes.iter().enumerate() {
        let (totals, mut pairs) = (&mut passes.totals[i * passes.cells..][..passes.cells], pairs);
        for free in free {
            let column = u32::from(free.column);
            let rising = L::of(&pass.rising).add32(L::splat32(column));
            let falling = L::of(&pass.falling).add32(L::splat32(column.wrapping_neg()));
            let mut second = [L::zeroed(); WORDS];
            for word in 0..WORDS {
                let [a, b, c, d] = &words[word];
                let attacked = L::lookup32_in_two([L::of(a), L::of(b)], rising)
                    .or(L::lookup32_in_two([L::of(c), L::of(d)], falling));
                shut[column as usize % 32][word] = attacked.bits();
                second[word] = attacked.swap32();
            }
            let own;
            (own, pairs) = pairs.split_at(free.pairs.into());
            for pair in own {
                let sum = count_open(&shut[usize::from(pair.first) % 32], &second);
                sum.add_saturating(
                    &pass.safe[usize::from(pair.distance) % 32],
                    &mut totals[usize::from(pair.cell)],
                );
            }
        }
    }
}

/// In each 64 bits, the positions of all words that are clear in both.
#[inline(always)]
fn count_open<L: Bytes64, const WORDS: usize>(first: &[Bits512; WORDS], second: &[L; WORDS]) -> L {
    const NOR: i32 = 0x11;
    let mut sum = L::zeroed();
    for word in 0..WORDS {
        let first = L::of(&first[word]);
        sum = sum.add64(L::logic::<NOR>(first, first, second[word]).popcount64());
    }
    sum
}
