//! A color's placements counted by pair of column groups, and the dot product of two colors.

use std::ops::Range;

use bytemuck::cast_slice;
use itertools::iproduct;

use crate::bits::byte_sum;
use crate::simd::{Bits512, Has, Isa, Tile, Vector, transpose_bytes_into, vectorised};

/// The cells of a row are handled this many at a time: one per byte of a `Bits512`.
pub(crate) const BATCH: usize = 64;

/// Cells of unlimited size, held as planes of base-256 digits. Few cells need a second digit, so
/// the work and the memory traffic are those of bytes, and yet no cell can overflow.
///
/// A row belongs to a column set of one parity, and has a cell for each set of the other. One
/// `Bits512` holds a batch of a row's cells.
#[derive(Default)]
pub(crate) struct Table {
    digits: Vec<Vec<Bits512>>,
    /// Planes in use; the others are kept for their memory.
    len: usize,
    /// Entries per batch: the rows, padded to whole tiles.
    height: usize,
    batches: usize,
    /// Of the column sets that the rows belong to.
    row_parity: usize,
    /// If it is under the guard on memory: these bytes add up to all that was written to the planes.
    written: Option<Bits512>,
}

impl Table {
    pub fn reset(&mut self, row_parity: usize, rows: usize, cells_per_row: usize) {
        assert!(rows.max(cells_per_row) <= MAX_GROUPS);
        self.row_parity = row_parity;
        self.height = rows.next_multiple_of(BATCH);
        self.batches = cells_per_row.div_ceil(BATCH);
        self.len = 0;
        self.guard(self.written.is_some());
    }

    /// Says whether it is under the guard on memory, from its next reset on.
    pub fn guard(&mut self, is_guarded: bool) {
        self.written = is_guarded.then_some(Bits512::ZERO);
    }

    /// False if it is guarded, and a bit has flipped since it was reset.
    pub fn is_intact(&self, isa: Isa) -> bool {
        let planes = self.digits[..self.len].iter();
        let sums = planes.map(|plane| vectorised!(isa, |_has| byte_sum(cast_slice(plane))));
        self.written.is_none_or(|written| sums.fold(0, u8::wrapping_add) == byte_sum(&written.0))
    }

    #[cfg(test)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        self.digits[..self.len].first_mut().map_or(&mut [], |it| bytemuck::cast_slice_mut(it))
    }

    pub fn is_zero(&self) -> bool {
        self.len == 0
    }

    /// Writes one digit of a batch of cells that are zero.
    #[inline(always)]
    pub fn set<V: Vector>(&mut self, digit: usize, batch: usize, row: usize, digits: &Bits512) {
        if digit >= self.len && !digits.any::<V>() {
            return;
        }
        while digit >= self.len {
            self.add_plane();
        }
        self.digits[digit][batch * self.height + row] = *digits;
        self.written.iter_mut().for_each(|written| written.wrapping_add(digits));
    }

    pub fn add_to_cell(&mut self, row: usize, cell: usize, count: u64) {
        for (digit, byte) in
            count.to_le_bytes().into_iter().enumerate().filter(|&(_, byte)| byte != 0)
        {
            let mut addend = Bits512::ZERO;
            addend.0[cell % BATCH] = byte;
            self.add(digit, cell / BATCH, row, addend);
        }
    }

    /// Adds 64 bytes to one batch of a row, as base-256 digits in the place `digit`.
    #[inline(always)]
    pub fn add(&mut self, mut digit: usize, batch: usize, row: usize, mut addend: Bits512) {
        while addend.0.iter().fold(0, |any, byte| any | byte) != 0 {
            while digit >= self.len {
                self.add_plane();
            }
            self.written.iter_mut().for_each(|written| written.wrapping_add(&addend));
            let cells = &mut self.digits[digit][batch * self.height + row];
            for (cell, byte) in cells.0.iter_mut().zip(&mut addend.0) {
                *cell = cell.wrapping_add(*byte);
                *byte = u8::from(*cell < *byte);
            }
            digit += 1;
        }
    }

    /// Fills the cells that follow `originals` in every row: cell `originals.end + i` of row `r`
    /// becomes a copy of cell `originals.start + i` of row `reversed[r]`.
    pub fn reflect(&mut self, originals: Range<usize>, reversed: &[u16]) {
        let (mut from, mut to) = (originals.start, originals.end);
        while from < originals.end {
            let len = (originals.end - from).min(BATCH - from % BATCH).min(BATCH - to % BATCH);
            let at =
                |cell: usize, row: usize| (cell / BATCH * self.height + row) * BATCH + cell % BATCH;
            for plane in &mut self.digits[..self.len] {
                let bytes: &mut [u8] = bytemuck::cast_slice_mut(plane);
                for (row, &source) in reversed.iter().enumerate() {
                    let source = at(from, source.into());
                    bytes.copy_within(source..source + len, at(to, row));
                }
                let Some(written) = &mut self.written else { continue };
                // Each row is copied once, so this is what the copies add up to.
                let mut copied = Bits512::ZERO;
                let rows = &plane[from / BATCH * self.height..][..reversed.len()];
                rows.iter().for_each(|row| copied.wrapping_add(row));
                let copied = byte_sum(&copied.0[from % BATCH..][..len]);
                written.0[0] = written.0[0].wrapping_add(copied);
            }
            (from, to) = (from + len, to + len);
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

    /// One digit of 64 rows by one batch, unless it is all zero.
    #[inline(always)]
    fn tile(&self, digit: usize, row_batch: usize, batch: usize) -> Option<&Tile> {
        let tile: &Tile =
            self.digits[digit][batch * self.height + row_batch * BATCH..].first_chunk()?;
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

/// The sum of the products of two tables' cells, each weighted by the classes of its two column
/// sets. `classes` are those of the even and of the odd sets.
pub(crate) fn dot(isa: Isa, dark: &Table, light: &Table, classes: [&[WeightClass]; 2]) -> u128 {
    let (rows, cells) = (classes[dark.row_parity], classes[1 - dark.row_parity]);
    let mut total = 0;
    for (dark_digit, light_digit) in iproduct!(0..dark.len, 0..light.len) {
        let (dark, light) = ((dark, dark_digit), (light, light_digit));
        let sum = vectorised!(isa, |has| dot_digits(has, dark, light, rows, cells));
        // The total counts solutions for n <= 32, and there are fewer than 32! < 2^118 of those.
        if sum != 0 {
            total += u128::from(sum) << (8 * (dark_digit + light_digit));
        }
    }
    total
}

/// The most groups on a side: 16 choose 8.
pub(crate) const MAX_GROUPS: usize = 12870;
// A `u32` holds a column's products, and a `u64` the sum of all columns with weights up to 8.
const _: () = assert!(MAX_GROUPS as u64 * 255 * 255 <= u32::MAX as u64);
const _: () = assert!((8 * MAX_GROUPS as u64).checked_mul(u32::MAX as u64).is_some());

#[inline(always)]
fn dot_digits<V: Vector>(
    _: Has<V>,
    dark: (&Table, usize),
    light: (&Table, usize),
    rows: &[WeightClass],
    cells: &[WeightClass],
) -> u64 {
    let is_aligned = dark.0.row_parity == light.0.row_parity;
    let (mut total, mut turned) = (0, [Bits512::ZERO; BATCH]);
    for (batch, cells) in cells.chunks(BATCH).enumerate() {
        let mut sums = [[0_u32; BATCH]; WeightClass::COUNT];
        for (row_batch, rows) in rows.chunks(BATCH).enumerate() {
            let Some(dark) = dark.0.tile(dark.1, row_batch, batch) else { continue };
            let light = if is_aligned {
                let Some(light) = light.0.tile(light.1, row_batch, batch) else { continue };
                light
            } else {
                let Some(light) = light.0.tile(light.1, batch, row_batch) else { continue };
                transpose_bytes_into::<V>(*light, &mut turned);
                &turned
            };
            for ((dark, light), class) in dark.iter().zip(light).zip(rows) {
                let sums = &mut sums[usize::from(class.0) % WeightClass::COUNT];
                for o in 0..BATCH {
                    sums[o] += u32::from(dark.0[o]) * u32::from(light.0[o]);
                }
            }
        }
        for (row, sums) in (0..).map(WeightClass).zip(&sums) {
            total += cells
                .iter()
                .zip(sums)
                .map(|(&cell, &sum)| row.weight(cell) * u64::from(sum))
                .sum::<u64>();
        }
    }
    total
}
