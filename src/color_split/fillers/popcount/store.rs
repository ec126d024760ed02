//! The table that each lane stores, and its product with the next one.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use itertools::{Itertools, iproduct};

use super::cover::PASS;
use super::form::Totals;
use super::guard::{self, SlotSums};
use super::rounds::{LAYERS, Visit};
use super::window::{NO_CELL, Piece, Window};
use crate::color_split::strips::Frame;
use crate::color_split::tables::columns::ColumnSets;
use crate::color_split::tables::table::MAX_GROUPS;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{prefer_huge_pages, prefetch};

/// Lanes come in groups of this many, which fill a cache line.
pub(super) const LINE_LANES: usize = 32;
/// A cell that has this value may be too small.
const SATURATED: u16 = u16::MAX;
// A product has at most this many terms, with weights up to 8.
const _: () = assert!(8 * (MAX_GROUPS as u128 * SATURATED as u128).pow(2) <= u64::MAX as u128);

/// By set of even columns, set of odd columns and lane. Its words are atomic only so that workers
/// may share it: within a round, each cell belongs to one piece, and the engine orders the rounds.
pub(crate) struct Store {
    words: Box<[AtomicU64]>,
    /// How many of its pages workers have set out to touch.
    claimed: AtomicUsize,
    /// Whether it serves only to time samples.
    is_stand_in: bool,
    #[cfg(test)]
    pub saboteur: std::sync::OnceLock<super::sabotage::Saboteur>,
}

impl Store {
    /// The memory is taken only as it is claimed.
    pub fn new(bytes: u64) -> Self {
        let mut words = bytemuck::zeroed_slice_box(bytes as usize / 8 + 8);
        prefer_huge_pages(&mut words);
        Self {
            words,
            claimed: AtomicUsize::new(0),
            is_stand_in: false,
            #[cfg(test)]
            saboteur: Default::default(),
        }
    }

    /// One that may be too small. The cells then wrap around, which takes the same time and gives no count.
    pub(super) fn stand_in(bytes: u64) -> Self {
        let store = Self { is_stand_in: true, ..Self::new(bytes) };
        store.lines().iter().for_each(|line| line[0].store(0, Relaxed));
        store
    }

    /// Takes the memory of a block. All workers join in, so that it spreads over their NUMA nodes.
    pub(super) fn claim(
        &self,
        sides: &[ColumnSets; 2],
        lanes: usize,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        /// As many lines as a huge page has, and as the smallest.
        const PAGES: [usize; 2] = [1 << 15, 1 << 6];
        if self.is_stand_in {
            return Ok(());
        }
        let needed = sides[0].len() * sides[1].len() * lanes.div_ceil(LINE_LANES);
        assert!(needed <= self.lines().len(), "the store holds every cell of a real block");
        let next = |page: usize| (page * PAGES[0] < needed).then_some(page + 1);
        while let Ok(page) = self.claimed.fetch_update(Relaxed, Relaxed, next) {
            // An exchange takes the page, and leaves alone what another worker has deposited by now.
            for line in self.lines()[page * PAGES[0]..].iter().take(PAGES[0]).step_by(PAGES[1]) {
                let _ = line[0].compare_exchange(0, 0, Relaxed, Relaxed);
            }
            stop.check()?;
        }
        Ok(())
    }

    #[cfg(test)]
    pub fn saturate_first_cell(&self) {
        self.lines()[0].iter().for_each(|word| word.store(u64::MAX, Relaxed));
    }

    /// In the first quarter, which most blocks use.
    #[cfg(test)]
    pub fn flip_a_bit(&self, random: &mut fastrand::Rng) {
        let line = &self.lines()[random.usize(..=self.lines().len() / 4)];
        line[random.usize(..8)].fetch_xor(1 << random.u32(..64), Relaxed);
    }

    fn lines(&self) -> &[[AtomicU64; 8]] {
        self.words[self.words.as_ptr().align_offset(64).min(8)..][..self.words.len() - 8]
            .as_chunks()
            .0
    }
}

/// What a round does in one line of lanes.
#[derive(Clone, Default)]
struct Lanes {
    /// By layer and lane: the place of the new table among the totals of all passes.
    places: [[u16; LINE_LANES]; LAYERS],
    /// Likewise: all ones if it is to be stored.
    stored: [[u16; LINE_LANES]; LAYERS],
    /// How many layers are in use.
    layers: usize,
}

/// Where the tables of a round's passes go.
pub(super) struct Routing(Vec<Lanes>);

impl Routing {
    /// `place` finds a visit's table among the totals. Other lanes take the zero at `none`.
    pub fn new(
        lanes: usize,
        visits: &[Visit],
        none: usize,
        place: impl Fn(&Visit) -> usize,
    ) -> Self {
        assert!(none <= u16::MAX.into(), "a place has 16 bits");
        let idle = Lanes { places: [[none as u16; _]; _], ..Lanes::default() };
        let mut lines = vec![idle; lanes.div_ceil(LINE_LANES)];
        for visit in visits {
            let (line, lane) = (&mut lines[visit.lane / LINE_LANES], visit.lane % LINE_LANES);
            line.places[visit.layer][lane] = place(visit) as u16;
            line.stored[visit.layer][lane] = if visit.is_stored { !0 } else { 0 };
            line.layers = line.layers.max(visit.layer + 1);
        }
        Self(lines)
    }

    /// Where a visit's table is among the totals.
    pub fn place(&self, visit: &Visit) -> usize {
        self.0[visit.lane / LINE_LANES].places[visit.layer][visit.lane % LINE_LANES].into()
    }

    /// The sums of a lane's stored cells, unless the round has no visit in its line and so did not read it.
    pub fn sums(&self, products: &[Products], lane: usize) -> Option<SlotSums> {
        let (line, lane) = (lane / LINE_LANES, lane % LINE_LANES);
        let Products { found, left, .. } = &products[line];
        (self.0[line].layers > 0).then(|| SlotSums { found: found[lane], left: left[lane] })
    }
}

/// For one line of lanes, by layer and lane.
#[derive(Clone, Default)]
pub(super) struct Products {
    /// The weighted sum of the new cells times the stored ones.
    sums: [[u64; LINE_LANES]; LAYERS],
    largest: [[u16; LINE_LANES]; LAYERS],
    /// By lane only, for the guard: the sums of the stored cells as they were read, and as they were written.
    found: [u32; LINE_LANES],
    left: [u32; LINE_LANES],
}

/// What came of depositing one piece, or all the pieces of a round so far.
#[derive(Default)]
pub(super) struct Deposited {
    pub products: Vec<Products>,
    /// The places, among the totals, of the tables that changed while they waited.
    pub spoilt: BTreeSet<usize>,
}

impl Deposited {
    pub fn add(&mut self, other: Self) {
        self.products.resize(other.products.len(), Products::default());
        self.products.iter_mut().zip(&other.products).for_each(|(sum, new)| sum.add(new));
        self.spoilt.extend(other.spoilt);
    }
}

impl Products {
    fn add(&mut self, other: &Self) {
        for lane in 0..LINE_LANES {
            self.found[lane] = self.found[lane].wrapping_add(other.found[lane]);
            self.left[lane] = self.left[lane].wrapping_add(other.left[lane]);
        }
        for (layer, lane) in iproduct!(0..LAYERS, 0..LINE_LANES) {
            // Only a cell that is saturated or spoilt can make it wrap, and the sum is then not used.
            self.sums[layer][lane] = self.sums[layer][lane].wrapping_add(other.sums[layer][lane]);
            self.largest[layer][lane] = self.largest[layer][lane].max(other.largest[layer][lane]);
        }
    }

    /// A visit's product, unless a cell of either table is saturated.
    pub fn of(all: &[Self], visit: &Visit) -> Option<u64> {
        let (line, lane) = (&all[visit.lane / LINE_LANES], visit.lane % LINE_LANES);
        (line.largest[visit.layer][lane] < SATURATED).then_some(line.sums[visit.layer][lane])
    }
}

/// A piece's totals, and all that says where they go.
pub(super) struct Deposit<'a> {
    pub frame: Frame<'a>,
    pub piece: &'a Piece,
    pub window: &'a Window,
    pub routing: &'a Routing,
    pub totals: &'a [Totals],
    /// By pass: the sums of those, as they were when the piece was filled.
    pub sums: &'a [Totals],
}

impl Deposit<'_> {
    #[inline(always)]
    pub fn multiply(&self, store: &Store) -> Deposited {
        /// How many cells ahead the store is prefetched.
        const AHEAD: usize = 2;
        let Self { frame: Frame { sides, color, .. }, piece, window, totals, .. } = *self;
        let Routing(lines) = self.routing;
        let (store, cells) = (store.lines(), window.cells.len());
        let room = store.len() / lines.len();
        // A cell of the window is in several rows: where each is stored, and its weight.
        let targets = |cell: usize| {
            let places = window.cells.get(cell).copied().unwrap_or([NO_CELL; _]);
            let rows = piece.rows.iter().filter(move |&&(_, view)| places[view] != NO_CELL);
            rows.map(move |&(row, view)| {
                let [even, odd] = [[row, places[view].into()], [places[view].into(), row]][color];
                let weight = sides[0].classes[even].weight(sides[1].classes[odd]);
                let first = (even * sides[1].len() + odd) % room * lines.len();
                (&store[first..][..lines.len()], weight.ilog2())
            })
        };

        let (mut products, mut found) = (vec![Products::default(); lines.len()], Vec::new());
        let mut by_place: Box<[Totals; (1 << 16) / PASS]> = bytemuck::zeroed_box();
        let mut sums = vec![[0; PASS]; self.sums.len()];
        for cell in 0..cells {
            for (lines, _) in targets(cell + AHEAD) {
                lines.iter().for_each(|line| prefetch(line));
            }
            found.clear();
            found.extend(targets(cell));
            for (pass, totals) in totals[cell..].iter().step_by(cells).enumerate() {
                by_place[pass] = *totals;
                guard::add(&mut sums[pass], &by_place[pass]);
            }
            let by_place = by_place.as_flattened();
            for (line, (lanes, products)) in lines.iter().zip(&mut products).enumerate() {
                let mut new = [[0; LINE_LANES]; LAYERS];
                for layer in 0..lanes.layers.min(LAYERS) {
                    for lane in 0..LINE_LANES {
                        new[layer][lane] = by_place[usize::from(lanes.places[layer][lane])];
                    }
                }
                for &(lines, shift) in found.iter().filter(|_| lanes.layers > 0) {
                    let words: [u64; 8] = std::array::from_fn(|i| lines[line][i].load(Relaxed));
                    let old: [u16; LINE_LANES] = bytemuck::cast(words);
                    let mut kept = old;
                    for layer in 0..LAYERS {
                        for lane in 0..LINE_LANES {
                            let (new, stored) = (new[layer][lane], lanes.stored[layer][lane]);
                            let product = u64::from(u32::from(new) * u32::from(old[lane])) << shift;
                            products.sums[layer][lane] =
                                products.sums[layer][lane].wrapping_add(product);
                            products.largest[layer][lane] =
                                products.largest[layer][lane].max(new.max(old[lane]));
                            kept[lane] = kept[lane] & !stored | new & stored;
                        }
                    }
                    for lane in 0..LINE_LANES {
                        products.found[lane] = products.found[lane].wrapping_add(old[lane].into());
                        products.left[lane] = products.left[lane].wrapping_add(kept[lane].into());
                    }
                    let words: [u64; 8] = bytemuck::cast(kept);
                    lines[line]
                        .iter()
                        .zip(words)
                        .for_each(|(word, kept)| word.store(kept, Relaxed));
                }
            }
        }
        let both = sums.as_flattened().iter().zip(self.sums.as_flattened());
        Deposited { products, spoilt: both.positions(|(now, before)| now != before).collect() }
    }
}
