//! The table that each lap of a block keeps between rounds.
//!
//! The same cell of all slots lies together, since a deposit has one cell of every table at a time.

use std::sync::atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed};

use crate::engine::stop::{Stop, Stopped};
use crate::simd::prefer_huge_pages;

/// Slots come in shelves of this many, so that one cell of a shelf fills a cache line.
pub(super) const SHELF: usize = 32;

/// One 16-bit cell of each slot of a shelf. Its words are atomic only so that workers may share the
/// store: within a round each cell belongs to one piece, and the engine orders the rounds.
pub(super) type Cells = [AtomicU64; 8];

#[inline(always)]
pub(super) fn read(cells: &Cells) -> [u16; SHELF] {
    bytemuck::cast(std::array::from_fn::<u64, 8, _>(|i| cells[i].load(Relaxed)))
}

#[inline(always)]
pub(super) fn write(cells: &Cells, values: [u16; SHELF]) {
    let words: [u64; 8] = bytemuck::cast(values);
    cells.iter().zip(words).for_each(|(word, value)| word.store(value, Relaxed));
}

/// By cell of a table, and then by shelf. All blocks of a run use it in turn.
pub(crate) struct Store {
    /// With room to start at a cache line.
    words: Box<[AtomicU64]>,
    /// How many of its huge pages workers have set out to touch.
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

    /// A store for samples, which may be too small for their tables. Cells then share its memory,
    /// which takes the same time and gives no count.
    pub(super) fn stand_in(bytes: u64) -> Self {
        let store = Self { is_stand_in: true, ..Self::new(bytes) };
        store.all().iter().for_each(|cells| cells[0].store(0, Relaxed));
        store
    }

    /// Takes the memory for so many slots, whose tables have so many cells. All workers join in, so
    /// that it spreads over their NUMA nodes.
    pub(super) fn claim(&self, cells: usize, slots: usize, stop: &Stop) -> Result<(), Stopped> {
        const PER_HUGE_PAGE: usize = (2 << 20) / size_of::<Cells>();
        const PER_SMALL_PAGE: usize = (4 << 10) / size_of::<Cells>();
        if self.is_stand_in {
            return Ok(());
        }
        let needed = cells * slots.div_ceil(SHELF);
        assert!(needed <= self.all().len(), "the store holds every cell of a real block");
        let next = |page: usize| (page * PER_HUGE_PAGE < needed).then_some(page + 1);
        while let Ok(page) = self.claimed.fetch_update(Relaxed, Relaxed, next) {
            let huge_page = self.all()[page * PER_HUGE_PAGE..].iter().take(PER_HUGE_PAGE);
            // An exchange takes the page, and leaves alone what another worker has deposited by
            // now.
            for cells in huge_page.step_by(PER_SMALL_PAGE) {
                let _ = cells[0].compare_exchange(0, 0, Relaxed, Relaxed);
            }
            stop.check()?;
        }
        Ok(())
    }

    /// One cell of a table, for each shelf of a block that has so many.
    #[inline(always)]
    pub(super) fn cell(&self, cell: usize, shelves: usize) -> &[Cells] {
        let all = self.all();
        let cell = if self.is_stand_in { cell % (all.len() / shelves) } else { cell };
        &all[cell * shelves..][..shelves]
    }

    #[inline(always)]
    fn all(&self) -> &[Cells] {
        let first = self.words.as_ptr().align_offset(size_of::<Cells>()).min(8);
        self.words[first..][..self.words.len() - 8].as_chunks().0
    }

    #[cfg(test)]
    pub fn saturate_first_cell(&self) {
        write(&self.all()[0], [u16::MAX; SHELF]);
    }

    /// In the first quarter, which most blocks use.
    #[cfg(test)]
    pub fn flip_a_bit(&self, random: &mut fastrand::Rng) {
        let cells = &self.all()[random.usize(..=self.all().len() / 4)];
        cells[random.usize(..8)].fetch_xor(1 << random.u32(..64), Relaxed);
    }
}
