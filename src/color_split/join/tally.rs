//! From the matches of a leaf's lanes to the cells of a table.
//!
//! ```text
//! for each of 64 probing groups:
//!     for each probe of the group: counters += its matches       (bit-sliced, 4 planes)
//! if few counters are set: add them to their cells one by one
//! else: transpose them, so that each lane has a row with a byte per probing group,
//!       and add each lane's row to the cells of the lane's own group
//! ```
//!
//! Each narrow counter hands its excess to the [`Table`], which cannot overflow.

use bytemuck::Zeroable;

use super::probe::{Fields, STRIDE, marks_left};
use super::safe_lanes::SafeLanes;
use super::tree::Leaf;
use crate::bits::ones;
use crate::color_split::table::{BATCH, Table};
use crate::simd::{Bits512, Tile, Vector, outline, transpose_bytes};

/// With fewer words of 64 lanes in use than this, of 512, picking beats transposing.
const FEW_WORDS: u32 = 64;

/// The cells of one batch of probing groups.
pub(crate) struct Cells<'a> {
    /// By sliced group: counts that are not yet in the table. Each byte is below 128 between uses,
    /// so that eight more nibbles cannot carry out of it.
    pub recent: &'a mut [Bits512],
    pub table: &'a mut Table,
    pub first_group: usize,
    pub batch: usize,
}

impl Cells<'_> {
    #[inline(always)]
    fn add_to_table(&mut self, group: usize, counts: Bits512) {
        self.table.add(self.batch, self.first_group + group, counts);
    }

    #[inline(always)]
    pub fn flush(&mut self, group: usize) {
        let counts = std::mem::replace(&mut self.recent[group], Bits512::ZERO);
        self.add_to_table(group, counts);
    }
}

/// Counts to 15 in each lane of a vector.
#[derive(Clone, Copy)]
struct Counters<V>([V; 4]);

impl<V: Vector> Counters<V> {
    /// Adds the matches of four probes, and returns the lanes that wrapped around.
    #[inline(always)]
    fn add<const PAIRS: usize>(
        &mut self,
        safe: &SafeLanes,
        &[a, b, c, d]: &[u64; STRIDE],
        part: usize,
    ) -> V {
        let [ones, twos, fours, eights] = self.0;
        let (ones, first) =
            ones.full_add(safe.matches::<V, PAIRS>(a, part), safe.matches::<V, PAIRS>(b, part));
        let (ones, second) =
            ones.full_add(safe.matches::<V, PAIRS>(c, part), safe.matches::<V, PAIRS>(d, part));
        let (twos, carry) = twos.full_add(first, second);
        self.0 = [ones, twos, fours ^ carry, eights ^ (fours & carry)];
        eights & fours & carry
    }

    #[inline(always)]
    fn into_nibbles(self) -> [V; 4] {
        let [a, b, c, d] = self.0;
        let ((a, b), (c, d)) = (a.exchange::<1>(b), c.exchange::<1>(d));
        let ((a, c), (b, d)) = (a.exchange::<2>(c), b.exchange::<2>(d));
        [a, b, c, d]
    }
}

/// The counts of one leaf's lanes for one batch. Each tile has a row per probing group.
#[derive(Zeroable)]
pub(crate) struct Tally {
    /// Nibble `i` of tile `t` counts for lane `4i + t`.
    nibbles: [Tile; 4],
    /// The lanes whose nibble is not zero.
    lanes: Tile,
    /// By group: the words of `lanes` that are not zero.
    words: [u8; BATCH],
}

impl Tally {
    /// Adds the matches of the next 64 groups of probes, or of all that are left, to `cells`.
    #[inline(always)]
    pub fn add_batch<V: Vector, const PAIRS: usize>(
        &mut self,
        safe: &SafeLanes,
        leaf: &Leaf,
        probes: &mut &[u64],
        cells: &mut Cells,
    ) {
        let groups = outline!(V, self.count::<V, PAIRS>(safe, leaf, probes, cells));
        self.words[groups..].fill(0);
        let words: [u64; 8] = bytemuck::cast(self.words);
        if words.iter().map(|words| words.count_ones()).sum::<u32>() < FEW_WORDS {
            outline!(V, self.pick(words, leaf, cells));
        } else {
            self.nibbles.iter_mut().for_each(|tile| tile[groups..].fill(Bits512::ZERO));
            outline!(V, self.transpose::<V>(leaf, cells));
        }
    }

    /// Returns the number of groups counted.
    #[inline(always)]
    fn count<V: Vector, const PAIRS: usize>(
        &mut self,
        safe: &SafeLanes,
        leaf: &Leaf,
        probes: &mut &[u64],
        cells: &mut Cells,
    ) -> usize {
        let mut rest = *probes;
        let mut group = 0;
        while group < BATCH && !rest.is_empty() {
            let start = rest;
            let (mut counters, mut wrapped) = ([Counters([V::zero(); 4]); 4], V::zero());
            while let Some((step, after)) = rest.split_first_chunk()
                && !Fields::new(PAIRS).is_end_mark(step[0])
            {
                for part in 0..Bits512::parts::<V>() {
                    wrapped = wrapped | counters[part].add::<PAIRS>(safe, step, part);
                }
                rest = after;
            }
            rest = &rest[marks_left(rest[0])..];

            let mut words = 0;
            for part in 0..Bits512::parts::<V>() {
                let [ones, twos, fours, eights] = counters[part].0;
                let lanes = ones | twos | fours | eights;
                self.lanes[group].set_part(part, lanes);
                words |= lanes.zero64() << (part * V::LANES64);
                for (tile, nibbles) in self.nibbles.iter_mut().zip(counters[part].into_nibbles()) {
                    tile[group].set_part(part, nibbles);
                }
            }
            self.words[group] = !words as u8;
            if wrapped.any() {
                add_sixteens::<V, PAIRS>(safe, leaf, start, group, cells);
            }
            group += 1;
        }
        *probes = rest;
        group
    }

    #[inline(always)]
    fn pick(&self, words: [u64; 8], leaf: &Leaf, cells: &mut Cells) {
        let lanes: &[u64; 8 * BATCH] = bytemuck::cast_ref(&self.lanes);
        for (i, words) in words.into_iter().enumerate() {
            for word in ones(words).map(|word| 64 * i + word as usize % 64) {
                for lane in ones(lanes[word]).map(|bit| word % 8 * 64 + bit as usize % 64) {
                    let (probing, sliced) = (word / 8, usize::from(leaf.group[lane]));
                    let cell = &mut cells.recent[sliced].0[probing];
                    *cell += self.nibbles[lane % 4][probing].0[lane / 8] >> (lane & 4) & 15;
                    if *cell >= 128 {
                        cells.flush(sliced);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn transpose<V: Vector>(&mut self, leaf: &Leaf, cells: &mut Cells) {
        for (tile, nibbles) in self.nibbles.iter_mut().enumerate() {
            transpose_bytes::<V>(
                nibbles,
                #[inline(always)]
                |first, part, rows| {
                    for half in 0..2 {
                        let groups = &leaf.group[(8 * first + tile) % 512 + 4 * half..]
                            [..64 * rows.len() - 63];
                        let (recent, mut sums) = (&mut *cells.recent, V::zero());
                        for (i, &row) in rows.iter().enumerate() {
                            let line = &mut recent[usize::from(groups[64 * i])];
                            let counts = row.shr32(4 * half as u32) & V::splat32(0x0F0F_0F0F);
                            let sum = line.part::<V>(part).add64(counts);
                            line.set_part(part, sum);
                            sums = sums | sum;
                        }
                        if (sums & V::splat32(0x8080_8080)).any() {
                            for &group in groups.iter().step_by(64) {
                                cells.flush(group.into());
                            }
                        }
                    }
                },
            );
        }
    }
}

/// Counts one group again, to add what its counters lost by wrapping.
#[inline(always)]
fn add_sixteens<V: Vector, const PAIRS: usize>(
    safe: &SafeLanes,
    leaf: &Leaf,
    probes: &[u64],
    group: usize,
    cells: &mut Cells,
) {
    outline!(V, {
        let mut sixteen = Bits512::ZERO;
        sixteen.0[group] = 16;
        for part in 0..Bits512::parts::<V>() {
            let mut counters = Counters([V::zero(); 4]);
            for step in probes
                .as_chunks()
                .0
                .iter()
                .take_while(|step| !Fields::new(PAIRS).is_end_mark(step[0]))
            {
                let (carry, mut wrapped) = (counters.add::<PAIRS>(safe, step, part), Bits512::ZERO);
                if carry.any() {
                    wrapped.set_part(part, carry);
                    for lane in wrapped.ones() {
                        cells.add_to_table(leaf.group[lane].into(), sixteen);
                    }
                }
            }
        }
    });
}
