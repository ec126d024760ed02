//! What a search has found, and why it ended.

use fastrand::Rng;

use crate::board::open::Columns;
use crate::engine::stop::{Stop, Stopped};

/// Why a search did not finish.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Ended {
    Stopped,
    EnoughSolutions,
    OutOfBranches,
}

/// What a search has found, and when it should give up.
#[derive(Default)]
pub(super) struct Found {
    pub count: u128,
    pub branches: u64,
    pub most_branches: u64,
    /// Solutions are kept if a number of them is wanted.
    pub wanted: Option<usize>,
    pub solutions: Vec<Columns>,
    /// Tries the squares of each line in random order.
    pub random: Option<Rng>,
}

impl Found {
    pub fn within(most_branches: u64) -> Self {
        Self { most_branches, ..Self::default() }
    }

    #[inline(always)]
    pub fn add_branch(&mut self, stop: &Stop) -> Result<(), Ended> {
        stop.check().map_err(|Stopped| Ended::Stopped)?;
        self.branches += 1;
        if self.branches > self.most_branches { Err(Ended::OutOfBranches) } else { Ok(()) }
    }

    #[inline(always)]
    pub fn add_solution(&mut self, columns: impl FnOnce() -> Columns) -> Result<(), Ended> {
        self.count += 1;
        let Some(wanted) = self.wanted else { return Ok(()) };
        self.solutions.push(columns());
        if self.solutions.len() < wanted { Ok(()) } else { Err(Ended::EnoughSolutions) }
    }

    #[inline(always)]
    pub fn shuffle<T>(&mut self, choices: &mut [T]) {
        if let Some(random) = &mut self.random {
            random.shuffle(choices);
        }
    }
}
