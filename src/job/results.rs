//! What a finished job came to, and what it took.

use std::time::Duration;

use super::checks::{self, Check};
use super::{Algorithm, Method};
use crate::backtrack::turns::Turn;
use crate::board::Board;
use crate::engine::schedule::Span;
use crate::error::Result;
use crate::simd::Kernel;

/// A finished count.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Count {
    /// The number of solutions.
    pub total: u128,
    /// The board that was counted. A ledger may have supplied its constraints.
    pub board: Board,
    /// Whether rotations and reflections of a solution were counted as one.
    pub unique: bool,
    /// The turn, if only the solutions that it leaves unchanged were counted.
    pub fixed_by: Option<Turn>,
    /// The checks that the total has been through.
    pub checks: Vec<Check>,
    /// How it was counted.
    pub run: Run,
}

impl Count {
    /// The sum of all units, if that can be the board's count.
    pub(crate) fn checked(board: Board, sum: i128, run: Run) -> Result<Self> {
        let (total, checks) = checks::total(&board, sum)?;
        Ok(Self { total, board, unique: false, fixed_by: None, checks, run })
    }
}

/// How some work was done, and what it took.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Run {
    /// The algorithm that ran; never `Auto`.
    pub algorithm: Algorithm,
    /// The kernel that ran.
    pub kernel: Kernel,
    /// The GPU that worked beside it, if one did.
    pub gpu: Option<GpuUse>,
    /// The number of worker threads.
    pub threads: usize,
    /// The depth of the subtrees of backtracking or of the sparse search.
    pub split_rows: Option<u32>,
    /// Wall time without pauses, with that of earlier runs in the ledgers.
    pub wall: Duration,
    /// CPU time, with that of earlier runs in the ledgers.
    pub cpu: Duration,
    /// The CPU time of each worker in this run.
    pub busy: Vec<Duration>,
    /// The tasks of each worker, if [`Counter::timeline`](crate::Counter::timeline) asked for them.
    pub timeline: Vec<Vec<Span>>,
}

/// A GPU that works beside the cores.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct GpuUse {
    /// The card and its driver.
    pub name: String,
    /// How many of this machine's cores fill the same pieces in the same time.
    pub cores: f64,
    /// The share of the wall time in which it has been at work, once it has run.
    pub busy: Option<f64>,
}

impl Run {
    /// Before it has taken any time.
    pub(crate) fn new(method: Method, kernel: Kernel, threads: usize) -> Self {
        let Method { algorithm, split_rows, .. } = method;
        Self {
            algorithm,
            kernel,
            gpu: None,
            threads,
            split_rows,
            wall: Duration::ZERO,
            cpu: Duration::ZERO,
            busy: Vec::new(),
            timeline: Vec::new(),
        }
    }
}
