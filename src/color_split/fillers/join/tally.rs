//! From the matches of a leaf's lanes to the cells of a table.
//!
//! ```text
//! for each of 64 probing groups:
//!     for each probe of the group: counters += its matches       (bit-sliced, 4 planes)
//! for the low two planes, and then for the high two, which are mostly zero:
//!     if few counters are set: add them to their cells one by one
//!     else: transpose them, so that each lane has a row with a byte per probing group,
//!           and add each lane's row to the cells of the lane's own group
//! ```
//!
//! Each narrow counter hands its excess to the [`Table`], which cannot overflow.

use bytemuck::Zeroable;

use super::probe::{Fields, STRIDE, marks_left};
use super::safe_lanes::SafeLanes;
use super::tree::Leaf;
use crate::bits::ones;
use crate::color_split::tables::table::{BATCH, Table};
use crate::simd::{Bits512, Tile, Vector, outline, transpose_bytes};

/// With fewer words of 64 lanes in use than this, of 512, picking beats transposing.
const FEW_WORDS: u32 = 80;

/// A recent count is flushed once it has this bit.
const FLUSH_AT: u8 = 0x80;
// Before the next look, a byte gains at most a high digit, worth 3 * 4, from each row of a vector.
const _: () = assert!(FLUSH_AT as usize - 1 + size_of::<Bits512>() / 8 * 12 <= u8::MAX as usize);

/// The cells of one batch of probing groups.
pub(crate) struct Cells<'a> {
    /// By sliced group: counts that are not yet in the table. Each is below [`FLUSH_AT`] between
    /// uses.
    pub recent: &'a mut [Bits512],
    pub table: &'a mut Table,
    pub first_group: usize,
    pub batch: usize,
}

impl Cells<'_> {
    #[inline(always)]
    fn add_to_table(&mut self, group: usize, counts: Bits512) {
        self.table.add(0, self.batch, self.first_group + group, counts);
    }

    /// Adds some transposed rows, which `counts` makes into bytes up to 12. Row `i` is for group
    /// `groups[64 * i]`.
    #[inline(always)]
    fn add_rows<V: Vector>(&mut self, groups: &[u16], parts: [V; 8], counts: impl Fn(V) -> V) {
        let groups = &groups[..64 * V::LANES64 - 63];
        let (recent, mut sums) = (&mut *self.recent, V::zero());
        for row in 0..V::LANES64 {
            let cells = &mut recent[usize::from(groups[64 * row])];
            for part in 0..Bits512::parts::<V>() {
                let sum = cells.part::<V>(part).add64(counts(parts[part * V::LANES64 + row]));
                cells.set_part(part, sum);
                sums = sums | sum;
            }
        }
        if (sums & V::splat32(u32::from_ne_bytes([FLUSH_AT; 4]))).any() {
            outline!(V, groups.iter().step_by(64).for_each(|&group| self.flush(group.into())));
        }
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
}

/// One base-4 digit of the counts of a leaf's lanes, for one batch.
#[derive(Zeroable)]
struct Digits {
    /// A row per probing group. Digit `i` of tile `t` is for lane `2i + t`.
    tiles: [Tile; 2],
    /// By group: the words of 64 lanes that are not zero.
    words: [u8; BATCH],
}

/// The low and the high digits.
#[derive(Zeroable)]
pub(crate) struct Tally([Digits; 2]);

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
        self.0[0].add_to::<V, 0>(cells, leaf, groups);
        self.0[1].add_to::<V, 2>(cells, leaf, groups);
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
            for (place, digits) in self.0.iter_mut().enumerate() {
                let mut zero_words = 0;
                for part in 0..Bits512::parts::<V>() {
                    let low = counters[part].0[2 * place];
                    let high = counters[part].0[2 * place + 1];
                    zero_words |= (low | high).zero64() << (part * V::LANES64);
                    let (even, odd) = low.exchange::<1>(high);
                    digits.tiles[0][group].set_part(part, even);
                    digits.tiles[1][group].set_part(part, odd);
                }
                digits.words[group] = !zero_words as u8;
            }
            if wrapped.any() {
                add_sixteens::<V, PAIRS>(safe, leaf, start, group, cells);
            }
            group += 1;
        }
        *probes = rest;
        group
    }
}

impl Digits {
    /// Adds the digits of the first `groups` groups, times 2 to the `PLACE`.
    #[inline(always)]
    fn add_to<V: Vector, const PLACE: u32>(
        &mut self,
        cells: &mut Cells,
        leaf: &Leaf,
        groups: usize,
    ) {
        self.words[groups..].fill(0);
        let words: [u64; 8] = bytemuck::cast(self.words);
        match words.iter().map(|words| words.count_ones()).sum() {
            0 => {}
            1..FEW_WORDS => outline!(V, self.pick(words, PLACE, leaf, cells)),
            _ => {
                self.tiles.iter_mut().for_each(|tile| tile[groups..].fill(Bits512::ZERO));
                outline!(V, self.transpose::<V, PLACE>(leaf, cells));
            }
        }
    }

    #[inline(always)]
    fn pick(&self, words: [u64; 8], place: u32, leaf: &Leaf, cells: &mut Cells) {
        const EVEN: u64 = 0x5555_5555_5555_5555;
        let tiles: &[[u64; 8 * BATCH]; 2] = bytemuck::cast_ref(&self.tiles);
        for (i, words) in words.into_iter().enumerate() {
            for word in ones(words).map(|word| 64 * i + word as usize % 64) {
                let [even, odd] = [tiles[0][word], tiles[1][word]];
                for bit in ones((even | even >> 1) & EVEN | (odd | odd << 1) & !EVEN) {
                    let lane = word % 8 * 64 + bit as usize % 64;
                    let probing = word / 8;
                    let sliced = usize::from(leaf.group[lane]);
                    let cell = &mut cells.recent[sliced].0[probing];
                    *cell += ((tiles[lane % 2][word] >> (bit & !1)) as u8 & 3) << place;
                    if *cell >= FLUSH_AT {
                        cells.flush(sliced);
                    }
                }
            }
        }
    }

    #[inline(always)]
    fn transpose<V: Vector, const PLACE: u32>(&mut self, leaf: &Leaf, cells: &mut Cells) {
        for (parity, tile) in self.tiles.iter_mut().enumerate() {
            transpose_bytes::<V>(
                tile,
                #[inline(always)]
                |first, parts| {
                    let groups = &leaf.group[(8 * first + parity) % 512..];
                    // Twins of high digits could add up to more than a row may hold.
                    if PLACE == 0 && Leaf::block(8 * first + parity) < leaf.twin_blocks {
                        let (mut sums, digits) = (parts, V::splat32(0x3333_3333));
                        for sum in &mut sums {
                            *sum = (*sum & digits).add64(sum.shr32(2) & digits);
                        }
                        cells.add_rows(groups, sums, field::<V, 0, 15, 0>);
                        cells.add_rows(&groups[4..], sums, field::<V, 4, 15, 0>);
                    } else {
                        cells.add_rows(groups, parts, field::<V, 0, 3, PLACE>);
                        cells.add_rows(&groups[2..], parts, field::<V, 2, 3, PLACE>);
                        cells.add_rows(&groups[4..], parts, field::<V, 4, 3, PLACE>);
                        cells.add_rows(&groups[6..], parts, field::<V, 6, 3, PLACE>);
                    }
                },
            );
        }
    }
}

/// The bits `MASK << SHIFT` of every byte, moved to `MASK << PLACE`.
#[inline(always)]
fn field<V: Vector, const SHIFT: u32, const MASK: u32, const PLACE: u32>(bytes: V) -> V {
    (bytes.shr32(SHIFT) & V::splat32(0x0101_0101 * MASK)).shl32(PLACE)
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
            let steps = probes.as_chunks().0.iter();
            for step in steps.take_while(|step| !Fields::new(PAIRS).is_end_mark(step[0])) {
                let carry = counters.add::<PAIRS>(safe, step, part);
                let mut wrapped = Bits512::ZERO;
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
