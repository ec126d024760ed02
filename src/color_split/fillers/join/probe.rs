//! The probing side of a join: one word per placement.

use std::collections::VecDeque;

use super::placements::{List, Placements, Wanted};
use super::tree::Tree;
use crate::color_split::tables::quarter::{MAX_QUEENS, Quarter};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Vector, outline};

pub(crate) const MAX_PAIRS: usize = MAX_QUEENS / 2;

/// The inner loop takes this many probes a step, so as many end marks follow each group.
pub(crate) const STRIDE: usize = 4;

/// A probe's top 16 bits are its signature. The six bytes below give, for each pair of queens,
/// its entry in `SafeLanes`. Bytes that are left over go to widening the first fields to 16 bits:
/// those hold the entry's byte offset, which saves a shift in the inner loop.
#[derive(Clone, Copy)]
pub(crate) struct Fields {
    wide: usize,
}

impl Fields {
    /// Names no placement: a pair cannot have both queens in column 15.
    pub const BLANK: usize = 255;

    #[inline(always)]
    pub const fn new(pairs: usize) -> Self {
        Self { wide: if 2 * pairs <= MAX_PAIRS { pairs } else { MAX_PAIRS - pairs } }
    }

    fn encode(self, pair: usize, entry: usize) -> u64 {
        (entry as u64) << if pair < self.wide { 16 * pair + 6 } else { 8 * (pair + self.wide) }
    }

    #[inline(always)]
    pub fn offset(self, probe: u64, pair: usize) -> usize {
        if pair < self.wide {
            usize::from((probe >> (16 * pair)) as u16)
        } else {
            64 * usize::from((probe >> (8 * (pair + self.wide))) as u8)
        }
    }

    /// What a queen adds to its probe.
    pub fn queen(self, quarter: &Quarter, queen: usize, column: u32) -> u64 {
        let entry = if queen.is_multiple_of(2) { column } else { column * quarter.width };
        self.encode(queen / 2, entry as usize)
    }

    /// Probes that match nothing and pass every branch. Each tells how many of them are left.
    pub fn end_marks(self) -> [u64; STRIDE] {
        std::array::from_fn(|i| self.encode(0, Self::BLANK) | ((STRIDE - i) as u64) << 40)
    }

    #[inline(always)]
    pub fn is_end_mark(self, probe: u64) -> bool {
        self.offset(probe, 0) == 64 * Self::BLANK
    }
}

/// The distance from an end mark to the next group.
#[inline(always)]
pub(crate) fn marks_left(mark: u64) -> usize {
    (mark >> 40) as usize
}

pub(crate) fn signature_bit(bit: usize) -> u64 {
    1 << (8 * MAX_PAIRS + bit)
}

/// The probes of one quarter on some column groups.
#[derive(Default)]
struct Listed {
    quarter: Quarter,
    groups: Vec<u16>,
    list: List,
    len: usize,
    /// For the guard on memory: the checksum that its first signing found.
    seal: Option<u64>,
}

/// A worker's latest lists of probes. Nearby units probe with the same rows, slid up or down, and
/// sliding changes nothing in a list but the signatures.
#[derive(Default)]
pub(crate) struct Probes {
    /// Oldest first.
    recent: VecDeque<Listed>,
    /// The bytes that older lists may take.
    pub limit: usize,
    /// Whether a list has changed in memory while it was kept.
    pub has_met_fault: bool,
}

impl Probes {
    const LISTS: usize = 64;

    /// The wanted probes, signed for `tree`. If their list has changed in memory, there are none.
    #[inline(always)]
    pub fn list<V: Vector>(
        &mut self,
        wanted @ Wanted { quarter, groups, .. }: Wanted,
        tree: &Tree,
        placements: &mut Placements,
        stop: &Stop,
    ) -> Result<&[u64], Stopped> {
        let serves = |old: &Listed| old.quarter.slides_to(quarter) && old.groups == groups;
        let found = self.recent.iter().position(serves);
        if found.is_none() {
            let bytes =
                |all: &VecDeque<Listed>| all.iter().map(|old| old.list.bytes()).sum::<usize>();
            let mut list = List::default();
            while self.recent.len() >= Self::LISTS || bytes(&self.recent) > self.limit {
                list = self.recent.pop_front().unwrap_or_default().list;
            }
            let fields = Fields::new(quarter.pairs());
            let tag = |queen, column| fields.queen(quarter, queen, column);
            let len =
                placements.generate::<V>(wanted, tag, &fields.end_marks(), &mut list, stop)?;
            let (quarter, groups) = (quarter.clone(), groups.to_vec());
            self.recent.push_back(Listed { quarter, groups, list, len, seal: None });
        }
        let index = found.unwrap_or(self.recent.len() - 1);
        let Listed { quarter: listed, list, len, seal, .. } = &mut self.recent[index];
        let slide = listed.top().wrapping_sub(quarter.top()) / 2;
        let windows = [0, 8].map(|bit| (tree.signature[bit] as u32).wrapping_add(slide) % 32);
        let checksum = outline!(V, sign::<V>(list, *len, windows));
        if *seal.get_or_insert(checksum) != checksum {
            self.recent.clear();
            self.has_met_fault = true;
            return Ok(&[]);
        }
        let Listed { list, len, .. } = &self.recent[index];
        Ok(&list.tags[..*len])
    }

    #[cfg(test)]
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        let latest = self.recent.back_mut();
        latest.map_or(&mut [], |it| bytemuck::cast_slice_mut(&mut it.list.diagonals[..it.len]))
    }
}

/// Sets each probe's signature to its eight rising and eight falling diagonals from `windows` on.
/// Returns a checksum of all else in the list, since it reads that anyway.
#[inline(always)]
fn sign<V: Vector>(list: &mut List, len: usize, windows: [u32; 2]) -> u64 {
    let (mut all_diagonals, mut all_probes) = (V::zero(), V::zero());
    let len = len.next_multiple_of(V::LANES64);
    let diagonals = list.diagonals[..len].chunks_exact(V::LANES64);
    for (diagonals, probes) in diagonals.zip(list.tags[..len].chunks_exact_mut(V::LANES64)) {
        let (rising, falling) = V::load(diagonals).exchange::<32>(V::load(diagonals));
        let mut signed = V::load(probes);
        for (way, window, byte) in [(rising, windows[0], 2), (falling, windows[1], 3)] {
            let turn = (32 + 8 * byte - window) % 32;
            let turned = way.shl32(turn) | way.shr32((32 - turn) % 32);
            signed = turned.select(signed, V::splat64(0xFF << (32 + 8 * byte)));
        }
        (all_diagonals, all_probes) = (all_diagonals ^ V::load(diagonals), all_probes ^ signed);
        signed.store(probes);
    }
    let mut lanes = [0_u64; 8];
    (all_diagonals ^ (all_probes & V::splat64(signature_bit(0) - 1))).store(&mut lanes);
    lanes.iter().fold(0, |all, lane| all ^ lane)
}
