//! The counts of one descent, from which rows of one or two tables are written.

use super::groups::Group;
use crate::color_split::tables::table::{BATCH, Table};
use crate::simd::{Bits512, Has, Vector};

/// Each outer group of a descent has a slot, with a total for each inner column set and table.
///
/// All those sets have one size, so a set's lowest bit follows from the others. In an index, that
/// bit names the table instead.
pub(super) struct Totals {
    /// The bits in a column set.
    width: u32,
    /// Only the start is in use, but with this length no index needs a check.
    totals: Box<[u16; 1 << 16]>,
    /// What overflowed from the totals. Empty until anything does.
    carried: Vec<u64>,
}

impl Default for Totals {
    fn default() -> Self {
        Self { width: 0, totals: bytemuck::zeroed_box(), carried: Vec::new() }
    }
}

impl Totals {
    /// How many outer groups one descent takes. More keep its vectors full, but their totals must
    /// stay in the cache. A placement has its slot in the bits that two sets leave over.
    pub fn slots(width: u32) -> usize {
        (1 << 14 >> width).clamp(1, 1 << (32 - 2 * width).min(5))
    }

    /// Starts a descent from zero.
    pub fn reset(&mut self, width: u32) {
        assert!(Self::slots(width) << width <= self.totals.len(), "an index has 16 bits");
        self.width = width;
        self.totals[..Self::slots(width) << width].fill(0);
        self.carried.clear();
    }

    /// Adds 1 to the total at each index. Their number is a multiple of four.
    #[inline(always)]
    pub fn add(&mut self, indexes: &[u32]) {
        let totals = &mut *self.totals;
        // Four loads go ahead of the stores, whose addresses are known late.
        for &indexes in indexes.as_chunks::<4>().0 {
            for index in indexes.map(|index| usize::from(index as u16)) {
                let total = &mut totals[index];
                *total = total.wrapping_add(1);
                if *total == 0 {
                    carry(&mut self.carried, totals.len(), index);
                }
            }
        }
    }

    /// Writes each slot's totals to the rows of its group. `cells` are the inner column sets of
    /// each of a group's rows.
    #[inline(always)]
    pub fn write<V: Vector>(
        &self,
        _: Has<V>,
        groups: &[Group],
        cells: [&[u16]; 4],
        tables: &mut [Table; 2],
    ) {
        let mut lines = [Bits512::ZERO; 4];
        for (slot, group) in groups.iter().enumerate() {
            let first = slot << self.width;
            for (row, cells) in group.rows.as_flattened().iter().zip(cells) {
                let Some(row) = row.map(usize::from) else { continue };
                for (batch, cells) in cells.chunks(BATCH).enumerate() {
                    gather(&self.totals, first as u16, cells, &mut lines);
                    write_batch::<V>(&lines, batch, row, tables);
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

/// Both tables' totals for each set: that of set `i` in word `i / 4` of line `i % 4`. Scalar loads
/// beat vector gathers, so this stays out of the kernels.
#[inline(never)]
fn gather(totals: &[u16; 1 << 16], first: u16, sets: &[u16], lines: &mut [Bits512; 4]) {
    let words: &mut [[u32; BATCH / 4]; 4] = bytemuck::cast_mut(lines);
    let pairs = totals.as_chunks::<2>().0;
    let both = |set: u16| bytemuck::cast(pairs[usize::from(first | set) / 2]);
    match sets.first_chunk::<BATCH>() {
        Some(sets) => (0..BATCH).for_each(|i| words[i % 4][i / 4] = both(sets[i])),
        None => {
            *words = Default::default();
            sets.iter().enumerate().for_each(|(i, &set)| words[i % 4][i / 4] = both(set));
        }
    }
}

/// Transposes gathered lines into the two digits of each table.
#[inline(always)]
fn write_batch<V: Vector>(lines: &[Bits512; 4], batch: usize, row: usize, tables: &mut [Table; 2]) {
    let mut digits = [Bits512::ZERO; 4];
    for part in 0..Bits512::parts::<V>() {
        let (a, b) = lines[0].part::<V>(part).exchange::<8>(lines[1].part(part));
        let (c, d) = lines[2].part::<V>(part).exchange::<8>(lines[3].part(part));
        let (a, c) = a.exchange::<16>(c);
        let (b, d) = b.exchange::<16>(d);
        for (digits, bytes) in digits.iter_mut().zip([a, b, c, d]) {
            digits.set_part(part, bytes);
        }
    }
    for i in 0..4 {
        tables[i / 2].set::<V>(i % 2, batch, row, &digits[i]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::color_split::tables::table::{WeightClass, dot};
    use crate::simd::vectorised;
    use crate::testing::kernels;

    #[test]
    fn totals_carry_past_16_bits() {
        const SET: u32 = 0b110;
        let mut tally = Totals::default();
        tally.reset(4);
        tally.add(&vec![1 << 4 | SET; 200_000]);
        tally.add(&vec![1 << 4 | SET | 1; 1 << 16]);
        let mut one = Table::default();
        one.reset(0, 2, 1);
        one.add_to_cell(1, 0, 1);
        let (isa, mut tables) = (kernels()[0], <[Table; 2]>::default());
        tables.iter_mut().for_each(|table| table.reset(0, 2, 1));
        let groups = [0, 1].map(|row| Group::new(0, row, None));
        vectorised!(isa, |has| tally.write(has, &groups, [&[SET as u16]; 4], &mut tables));
        let classes = [WeightClass::default(); 2];
        let cell = |table| dot(isa, &table, &one, [&classes, &classes[..1]]);
        assert_eq!(tables.map(cell), [200_000, 1 << 16]);
    }
}
