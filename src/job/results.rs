//! What a finished job came to, and what it took.

use std::time::Duration;

use super::{Algorithm, Job};
use crate::board::Board;
use crate::simd::Kernel;

/// A finished count.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Count {
    /// The number of solutions.
    pub total: u128,
    /// The board that was counted. A ledger may have supplied its constraints.
    pub board: Board,
    /// Whether rotations and reflections of a solution were counted as one.
    pub unique: bool,
    /// How it was counted.
    pub run: Run,
}

/// How some work was done, and what it took.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Run {
    /// The algorithm that ran; never `Auto`.
    pub algorithm: Algorithm,
    /// The kernel that ran.
    pub kernel: Kernel,
    /// The number of worker threads.
    pub threads: usize,
    /// The depth of backtracking's subtrees.
    pub split_rows: Option<u32>,
    /// Wall time, with that of earlier runs in the ledgers.
    pub wall: Duration,
    /// CPU time, with that of earlier runs in the ledgers.
    pub cpu: Duration,
    /// The CPU time of each worker in this run.
    pub busy: Vec<Duration>,
}

impl Run {
    pub(crate) fn new(job: &Job, kernel: Kernel, threads: usize) -> Self {
        let (wall, cpu) = Default::default();
        Self {
            algorithm: job.method.algorithm(),
            kernel,
            threads,
            split_rows: job.method.split_rows(),
            wall,
            cpu,
            busy: Vec::new(),
        }
    }
}
