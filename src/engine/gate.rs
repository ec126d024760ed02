//! Where a round of a block ends.

use std::sync::{Condvar, Mutex};
use std::time::Duration;

use super::stop::{Stop, Stopped};

/// How long a waiting worker goes without a look at the stop.
const TICK: Duration = Duration::from_millis(20);

/// CPU time that no record has accounted for yet.
#[derive(Clone, Copy, Default)]
pub(super) struct Spent {
    pub cpu: Duration,
    /// The part of it that was set-up.
    pub set_up: Duration,
}

/// Opens when all the pieces of a round have been deposited.
pub(crate) struct Gate {
    /// The pieces that are left, and what the others took.
    state: Mutex<(usize, Spent)>,
    opened: Condvar,
}

impl Gate {
    pub fn new(pieces: usize) -> Self {
        Self { state: Mutex::new((pieces, Spent::default())), opened: Condvar::new() }
    }

    pub(super) fn wait(&self, stop: &Stop) -> Result<(), Stopped> {
        let mut state = self.state.lock().map_err(|_| Stopped)?;
        while state.0 > 0 {
            stop.check()?;
            state = self.opened.wait_timeout(state, TICK).map_err(|_| Stopped)?.0;
        }
        Ok(())
    }

    /// Notes one piece. For the last, it returns what the whole round took.
    pub(super) fn pass(&self, spent: Spent) -> Result<Option<Spent>, Stopped> {
        let (left, all) = &mut *self.state.lock().map_err(|_| Stopped)?;
        (*left, all.cpu, all.set_up) = (*left - 1, all.cpu + spent.cpu, all.set_up + spent.set_up);
        Ok((*left == 0).then_some(*all).inspect(|_| self.opened.notify_all()))
    }
}
