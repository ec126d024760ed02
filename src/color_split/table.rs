//! A color's placements counted by pair of column groups, and the dot product of two colors.

use crate::simd::{Bits512, Isa, Tile, Vector, transpose_bytes, vectorised};

/// Probing groups are handled this many at a time: one per byte of a `Bits512`.
pub(crate) const BATCH: usize = 64;

/// Cells of unlimited size, held as planes of base-256 digits. Few cells need a second digit, so
/// the work and the memory traffic are those of bytes, and yet no cell can overflow.
///
/// One `Bits512` holds one sliced group's cells for one batch of probing groups.
#[derive(Default)]
pub(crate) struct Table {
    digits: Vec<Vec<Bits512>>,
    /// Planes in use; the others are kept for their memory.
    len: usize,
    /// Entries per batch: the sliced groups, padded to whole tiles.
    height: usize,
    batches: usize,
}

impl Table {
    pub fn reset(&mut self, sliced_groups: usize, probing_groups: usize) {
        self.height = sliced_groups.next_multiple_of(BATCH);
        self.batches = probing_groups.div_ceil(BATCH);
        self.len = 0;
    }

    /// A square table whose cells are all `256^digits - 1`.
    #[cfg(test)]
    pub fn filled_with_digits(groups: usize, digits: usize) -> Self {
        let mut table = Self::default();
        table.reset(groups, groups);
        let plane = vec![Bits512([255; 64]); table.height * table.batches];
        Self { digits: vec![plane; digits], len: digits, ..table }
    }

    pub fn is_zero(&self) -> bool {
        self.len == 0
    }

    /// Adds 64 bytes to one sliced group's cells.
    #[inline(always)]
    pub fn add(&mut self, batch: usize, group: usize, mut addend: Bits512) {
        let mut digit = 0;
        while addend.0.iter().fold(0, |any, byte| any | byte) != 0 {
            if digit == self.len {
                self.add_plane();
            }
            let cells = &mut self.digits[digit][batch * self.height + group];
            for (cell, byte) in cells.0.iter_mut().zip(&mut addend.0) {
                *cell = cell.wrapping_add(*byte);
                *byte = u8::from(*cell < *byte);
            }
            digit += 1;
        }
    }

    /// Fills the last probing groups, from `first` on: cell `[s][first + i]` becomes a copy of cell
    /// `[reversed[s]][originals[i]]`.
    pub fn reflect(&mut self, first: usize, originals: &[u16], reversed: &[u16]) {
        let (mut row, mut copies) = (vec![Bits512::ZERO; self.batches], vec![0; originals.len()]);
        for plane in &mut self.digits[..self.len] {
            for (to, &from) in reversed.iter().enumerate() {
                let lines = plane[usize::from(from)..].iter().step_by(self.height);
                row.iter_mut().zip(lines).for_each(|(copy, line)| *copy = *line);
                let row: &[u8] = bytemuck::cast_slice(&row);
                copies.iter_mut().zip(originals).for_each(|(copy, &i)| *copy = row[usize::from(i)]);
                let (mut at, mut rest) = (first, &copies[..]);
                while !rest.is_empty() {
                    let (piece, after) = rest.split_at(rest.len().min(BATCH - at % BATCH));
                    plane[at / BATCH * self.height + to].0[at % BATCH..][..piece.len()]
                        .copy_from_slice(piece);
                    (at, rest) = (at + piece.len(), after);
                }
            }
        }
    }

    #[cold]
    fn add_plane(&mut self) {
        if self.digits.len() == self.len {
            self.digits.push(Vec::new());
        }
        self.digits[self.len].clear();
        self.digits[self.len].resize(self.height * self.batches, Bits512::ZERO);
        self.len += 1;
    }

    /// One digit of 64 sliced groups by one batch, unless it is all zero.
    #[inline(always)]
    fn tile(&self, digit: usize, sliced_batch: usize, batch: usize) -> Option<&Tile> {
        let tile: &Tile =
            self.digits[digit][batch * self.height + sliced_batch * BATCH..].first_chunk()?;
        tile.iter().any(|line| line.0.iter().fold(0, |any, byte| any | byte) != 0).then_some(tile)
    }
}

/// The part that a column set plays in a cell's symmetry weight.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct WeightClass(u8);

impl WeightClass {
    const COUNT: usize = 4;

    /// `untied`: its key is above that of the rows. `mirrored`: it stands for its reverse too.
    pub fn new(untied: bool, mirrored: bool) -> Self {
        Self(u8::from(untied) | u8::from(mirrored) << 1)
    }

    pub fn weight(self, other: Self) -> u64 {
        1 << ((self.0 & other.0 & 1) + (self.0 >> 1) + (other.0 >> 1))
    }
}

/// The sum over `e` and `o` of `dark[e][o] * light[o][e]`, weighted by the classes of `e` and `o`.
pub(crate) fn dot(
    isa: Isa,
    dark: &Table,
    light: &Table,
    evens: &[WeightClass],
    odds: &[WeightClass],
) -> u128 {
    let mut total = 0;
    for (dark_digit, light_digit) in (0..dark.len).flat_map(|d| (0..light.len).map(move |l| (d, l)))
    {
        let (dark, light) = ((dark, dark_digit), (light, light_digit));
        let sum = vectorised!(isa, |V,
                                    dark: (&Table, usize),
                                    light: (&Table, usize),
                                    evens: &[WeightClass],
                                    odds: &[WeightClass]|
         -> u64 { dot_digits::<V>(dark, light, evens, odds) });
        // The total counts solutions, and there are fewer than 32! < 2^118 of those.
        if sum != 0 {
            total += u128::from(sum) << (8 * (dark_digit + light_digit));
        }
    }
    total
}

/// There are at most 12870 groups each way, so a `u32` holds a column's 12870 * 255^2 and a `u64`
/// the weighted sum of 12870 columns.
#[inline(always)]
fn dot_digits<V: Vector>(
    dark: (&Table, usize),
    light: (&Table, usize),
    evens: &[WeightClass],
    odds: &[WeightClass],
) -> u64 {
    let mut total = 0;
    for (odd_batch, odds) in odds.chunks(BATCH).enumerate() {
        let mut sums = [[0_u32; BATCH]; WeightClass::COUNT];
        for (even_batch, evens) in evens.chunks(BATCH).enumerate() {
            let Some(dark) = dark.0.tile(dark.1, even_batch, odd_batch) else { continue };
            let Some(light) = light.0.tile(light.1, odd_batch, even_batch) else { continue };
            let (mut light, mut turned) = (*light, [Bits512::ZERO; BATCH]);
            transpose_bytes::<V>(
                &mut light,
                #[inline(always)]
                |first, part, rows| {
                    for (i, &row) in rows.iter().enumerate() {
                        turned[first + 8 * i].set_part(part, row);
                    }
                },
            );
            for ((dark, light), class) in dark.iter().zip(&turned).zip(evens) {
                let sums = &mut sums[usize::from(class.0) % WeightClass::COUNT];
                for o in 0..BATCH {
                    sums[o] += u32::from(dark.0[o]) * u32::from(light.0[o]);
                }
            }
        }
        for (even, sums) in (0..).map(WeightClass).zip(&sums) {
            total += odds
                .iter()
                .zip(sums)
                .map(|(&odd, &sum)| even.weight(odd) * u64::from(sum))
                .sum::<u64>();
        }
    }
    total
}
