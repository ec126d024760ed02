//! The counts of one descent, from which rows of one or two tables are written.

use super::Group;
use crate::color_split::table::{BATCH, Table};
use crate::simd::Bits512;

/// Each outer group of a descent has a slot, with a total for each inner column set and table.
///
/// All those sets have one size, so a set's lowest bit follows from the others. In an index, that
/// bit names the table instead.
pub(super) struct Tally {
    /// The bits in a column set.
    pub width: u32,
    /// Only the start is in use, but with this length no index needs a check.
    totals: Box<[u16; 1 << 16]>,
    /// What overflowed from the totals. Empty until anything does.
    carried: Vec<u64>,
}

impl Default for Tally {
    fn default() -> Self {
        Self { width: 0, totals: bytemuck::zeroed_box(), carried: Vec::new() }
    }
}

impl Tally {
    /// How many outer groups one descent takes. More keep its vectors full, but their totals must
    /// stay in the cache. A placement has its slot in the bits that two sets leave over.
    pub fn slots(width: u32) -> usize {
        (1 << 14 >> width).clamp(1, 1 << (32 - 2 * width).min(5))
    }

    /// Starts a descent from zero.
    pub fn reset(&mut self, width: u32) {
        self.width = width;
        self.totals[..Self::slots(width) << width].fill(0);
        self.carried.clear();
    }

    /// Adds 1 to the total at each index.
    #[inline(always)]
    pub fn add(&mut self, indexes: &[u32]) {
        let totals = &mut *self.totals;
        for index in indexes.iter().map(|&index| usize::from(index as u16)) {
            let total = &mut totals[index];
            *total = total.wrapping_add(1);
            if *total == 0 {
                carry(&mut self.carried, totals.len(), index);
            }
        }
    }

    /// Writes each slot's totals to the rows of its group. `cells` are the inner column sets of a
    /// row, and those of a reflected row.
    #[inline(always)]
    pub fn write(&self, groups: &[Group], cells: [&[u16]; 2], tables: &mut [Table; 2]) {
        for (slot, group) in groups.iter().enumerate() {
            let first = slot << self.width;
            for (row, cells) in [Some(group.row), group.reflected_row].into_iter().zip(cells) {
                let Some(row) = row else { continue };
                for (batch, cells) in cells.chunks(BATCH).enumerate() {
                    write_batch(&gather(&self.totals[first..], cells), batch, row, tables);
                }
                if self.carried.is_empty() {
                    continue;
                }
                for (cell, &set) in cells.iter().enumerate() {
                    let counts = &self.carried[first + usize::from(set & !1)..];
                    for (table, &count) in tables.iter_mut().zip(counts) {
                        table.add_to_cell(row, cell, count);
                    }
                }
            }
        }
    }
}

#[cold]
fn carry(carried: &mut Vec<u64>, len: usize, index: usize) {
    carried.resize(len, 0);
    carried[index] += 1 << u16::BITS;
}

/// Both tables' totals for each set. Scalar loads beat vector gathers, so this stays out of the
/// kernels.
#[inline(never)]
fn gather(totals: &[u16], sets: &[u16]) -> [u32; BATCH] {
    let (pairs, mut batch) = (totals.as_chunks::<2>().0, [0; BATCH]);
    for (both, &set) in batch.iter_mut().zip(sets) {
        *both = bytemuck::cast(pairs[usize::from(set) / 2]);
    }
    batch
}

#[inline(always)]
fn write_batch(totals: &[u32; BATCH], batch: usize, row: usize, tables: &mut [Table; 2]) {
    let any = totals.iter().fold(0, |any, both| any | both);
    for (table, digit) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
        let shift = 16 * table + 8 * digit;
        if (any >> shift) as u8 != 0 {
            let mut digits = Bits512::ZERO;
            for i in 0..BATCH {
                digits.0[i] = (totals[i] >> shift) as u8;
            }
            tables[table].add_at(digit, batch, row, digits);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color_split::table::{WeightClass, dot};
    use crate::testing::kernels;

    #[test]
    fn totals_carry_past_16_bits() {
        let (mut tally, set) = (Tally::default(), 0b110);
        tally.reset(4);
        tally.add(&vec![1 << 4 | set; 200_000]);
        tally.add(&vec![1 << 4 | set | 1; 1 << 16]);
        let (mut tables, mut one): ([Table; 2], Table) = Default::default();
        tables.iter_mut().chain([&mut one]).for_each(|table| table.reset(0, 2, 1));
        one.add_to_cell(1, 0, 1);
        let groups = [0, 1].map(|row| Group { set: 0, row, reflected_row: None });
        tally.write(&groups, [&[set as u16]; 2], &mut tables);
        let classes = [WeightClass::default(); 2];
        let cell = |table| dot(kernels()[0], &table, &one, [&classes, &classes[..1]]);
        assert_eq!(tables.map(cell), [200_000, 1 << 16]);
    }
}
