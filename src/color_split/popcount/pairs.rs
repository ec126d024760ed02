//! The last two rows, by popcount.
//!
//! A stem's list is transposed into a bit vector per diagonal. The placements that leave two squares
//! open are then one NOR, and their number one popcount. A line does that for 32 placements, eight
//! tables, and both ways to give two columns to two rows.

use bytemuck::{Zeroable, cast};

use super::cover::PASS;
use super::lists::{Chunk, diagonals};
use super::window::{Free, Pair};
use crate::bits::ones;
use crate::simd::{Bits512, Line, outline};

/// 32 placements: for each diagonal, those that use it.
pub(super) type Word = [Bits512; 4];
/// A cell of each table of a pass. One that reaches its maximum stays there.
pub(super) type Totals = [u16; PASS];

/// The most words that are counted together.
const MOST_WORDS: usize = 16;
// Their sum, for both orders, is cut to 16 bits.
const _: () = assert!(2 * 32 * MOST_WORDS <= u16::MAX as usize);

/// Some tables of a stem. Lanes `2t` and `2t + 1` stand for the two last rows of table `t`.
pub(super) struct Pass {
    /// The diagonals of those rows in the window's first column.
    rising: Bits512,
    falling: Bits512,
    /// By distance of two columns: the tables in which the last two queens then miss each other.
    safe: [Totals; 32],
}

impl Pass {
    /// `last_rows` are sets of two rows.
    pub fn new(last_rows: impl Iterator<Item = u64>, column_parity: u32) -> Self {
        let (mut lanes, mut safe) = ([[0_u32; 2 * PASS]; 2], [[0; PASS]; 32]);
        for (table, rows) in last_rows.enumerate() {
            for (lane, row) in (2 * table..).zip(ones(rows)) {
                [lanes[0][lane], lanes[1][lane]] = diagonals(row, column_parity);
            }
            let height = (rows.ilog2() - rows.trailing_zeros()) as usize;
            (0..32)
                .filter(|distance| 2 * distance != height)
                .for_each(|distance| safe[distance][table] = !0);
        }
        Self { rising: cast(lanes[0]), falling: cast(lanes[1]), safe }
    }
}

#[inline(always)]
pub(super) fn transpose<L: Line>(chunk: &Chunk) -> [Word; 2] {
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
    for line in 0..4 {
        let planes =
            [L::of(&chunk[2 * line]).transpose8(), L::of(&chunk[2 * line + 1]).transpose8()];
        for word in 0..2 {
            words[word][line] = L::lookup8_in_two(planes, L::of(&ORDERS[word])).bits();
        }
    }
    words
}

/// By free column and word: the placements that attack its square in each lane's row.
#[derive(Zeroable)]
pub(super) struct Shut([Bits512; 32 * MOST_WORDS]);

/// The passes of a stem, with a run of totals for each.
pub(super) struct Passes<'a> {
    pub passes: &'a [Pass],
    pub totals: &'a mut [Totals],
    pub cells: usize,
}

/// Adds, for each pair of free columns, the ways to complete the placements in `words` there.
#[inline(always)]
pub(super) fn count<L: Line>(
    mut words: &[Word],
    endings: (&[Free], &[Pair]),
    shut: &mut Shut,
    passes: &mut Passes,
) {
    while !words.is_empty() {
        let len =
            if words.len() <= MOST_WORDS { words.len() } else { MOST_WORDS.min(words.len() / 2) };
        macro_rules! by_len {
            ($($len:literal)*) => {
                match len {
                    $($len => outline!(L, count_some::<L, $len>(words, endings, shut, passes)),)*
                    _ => outline!(L, count_some::<L, MOST_WORDS>(words, endings, shut, passes)),
                }
            };
        }
        by_len!(1 2 3 4 5 6 7 8 9 10 11 12 13 14 15);
        words = &words[len..];
    }
}

#[inline(always)]
fn count_some<L: Line, const WORDS: usize>(
    words: &[Word],
    (free, pairs): (&[Free], &[Pair]),
    shut: &mut Shut,
    passes: &mut Passes,
) {
    let (words, shut) = (&words[..WORDS], &mut shut.0.as_chunks_mut::<WORDS>().0[..32]);
    for (i, pass) in passes.passes.iter().enumerate() {
        let (totals, mut pairs) = (&mut passes.totals[i * passes.cells..][..passes.cells], pairs);
        for (place, free) in free.iter().enumerate() {
            let column = u32::from(free.column);
            let rising = L::of(&pass.rising).add32(L::splat32(column));
            let falling = L::of(&pass.falling).add32(L::splat32(column.wrapping_neg()));
            let mut second = [L::zeroed(); WORDS];
            for word in 0..WORDS {
                let [a, b, c, d] = &words[word];
                let attacked = L::lookup32_in_two([L::of(a), L::of(b)], rising)
                    .or(L::lookup32_in_two([L::of(c), L::of(d)], falling));
                shut[place % 32][word] = attacked.bits();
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
fn count_open<L: Line, const WORDS: usize>(first: &[Bits512; WORDS], second: &[L; WORDS]) -> L {
    const NOR: i32 = 0x11;
    let mut sum = L::zeroed();
    for word in 0..WORDS {
        let first = L::of(&first[word]);
        sum = sum.add64(L::logic::<NOR>(first, first, second[word]).popcount64());
    }
    sum
}
