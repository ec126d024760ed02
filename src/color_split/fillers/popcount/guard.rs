//! Notices a bit that flips in the store, or in totals that wait for their deposit.
//!
//! Both are summed when they are written and again when they are read. Any one flipped bit changes
//! the sum of exactly one table. Every unit that such a table enters is left to the other fillers.

use super::cover::PASS;
use super::form::Totals;
use super::rounds::Visit;

/// For each pass, the wrapping sum of the cells of each of its tables. A pass has so many `cells`.
#[inline(always)]
pub(super) fn sums_by_pass(totals: &[Totals], cells: usize) -> Vec<Totals> {
    let mut sums = vec![[0; PASS]; totals.len() / cells];
    for (sums, totals) in sums.iter_mut().zip(totals.chunks(cells)) {
        totals.iter().for_each(|cell| add(sums, cell));
    }
    sums
}

#[inline(always)]
pub(super) fn add(sums: &mut Totals, cell: &Totals) {
    for table in 0..PASS {
        sums[table] = sums[table].wrapping_add(cell[table]);
    }
}

/// The wrapping sums of one slot's cells: as a round found them, and as it left them.
#[derive(Clone, Copy)]
pub(super) struct SlotSums {
    pub found: u16,
    pub left: u16,
}

/// What is known of the tables that a block has in the store, by slot.
pub(super) struct StoreGuard(Vec<Slot>);

#[derive(Clone, Copy, Default)]
struct Slot {
    /// The sum that the latest round left. `None` until a round of this block has been there.
    sum: Option<u16>,
    /// Whether its table is known to be wrong. That lasts until the next one is stored.
    is_spoilt: bool,
}

impl StoreGuard {
    pub fn new(slots: usize) -> Self {
        Self(vec![Slot::default(); slots])
    }

    /// Takes the sums of a round, which are `None` for a slot that it passed by. Returns how many
    /// slots have changed since the round before.
    pub fn compare(&mut self, sums: impl Fn(usize) -> Option<SlotSums>) -> u64 {
        let mut changed = 0;
        for (index, slot) in self.0.iter_mut().enumerate() {
            let Some(SlotSums { found, left }) = sums(index) else { continue };
            if slot.sum.replace(left).is_some_and(|expected| expected != found) {
                slot.is_spoilt = true;
                changed += 1;
            }
        }
        changed
    }

    /// Whether the stored table that a visit was multiplied by is wrong.
    pub fn is_spoilt(&self, visit: &Visit) -> bool {
        self.0[visit.slot].is_spoilt
    }

    /// Notes that a visit's table has taken its slot.
    pub fn replace(&mut self, visit: &Visit, is_spoilt: bool) {
        self.0[visit.slot].is_spoilt = is_spoilt;
    }
}
