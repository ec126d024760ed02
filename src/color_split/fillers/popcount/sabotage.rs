//! Faults for tests to inject. No other build contains them.

use std::sync::Mutex;

use fastrand::Rng;

use super::form::Totals;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Fault {
    /// A bit flips in the store.
    Store,
    /// A bit flips in a piece's totals, while they wait.
    Waiting,
    /// The kernel finds one placement too many in each cell of a piece.
    Kernel,
}

/// Strikes one piece in a hundred.
pub(crate) struct Saboteur {
    fault: Fault,
    random: Mutex<Rng>,
}

impl Saboteur {
    pub fn new(fault: Fault, seed: u64) -> Self {
        Self { fault, random: Rng::with_seed(seed).into() }
    }

    /// Is called once for each kind of fault, at the point in a fill where that would happen.
    pub(super) fn strike(
        &self,
        now: Fault,
        totals: &mut [Totals],
        flip_in_store: impl FnOnce(&mut Rng),
    ) {
        let random = &mut *self.random.lock().unwrap();
        if now != self.fault || random.u32(..100) > 0 {
            return;
        }
        let cells = totals.as_flattened_mut();
        match now {
            Fault::Store => flip_in_store(random),
            Fault::Waiting => cells[random.usize(..cells.len())] ^= 1 << random.u32(..16),
            Fault::Kernel => cells.iter_mut().for_each(|cell| *cell += 1),
        }
    }
}
