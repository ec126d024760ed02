//! A job is a board and a way to cut its count into units. One runner serves both algorithms.

mod crew;
pub(crate) mod estimate;
mod progress;
pub(crate) mod replay;
pub(crate) mod runner;
mod schedule;
#[cfg(test)]
mod tests;
mod units;

use std::fmt;

pub(crate) use crew::Crew;
pub use crew::MAX_THREADS;
pub use progress::Progress;
pub(crate) use progress::{Meter, OnProgress};
pub use units::Shard;
pub(crate) use units::UnitSet;

use crate::backtrack::{self, Backtrack};
use crate::color_split::Terms;
use crate::names::named;
use crate::simd::Isa;
use crate::stop::{Stop, Stopped};
use crate::work::{Layout, Work};
use crate::{Board, Error, Result, published, system};

/// The way to count. All give the same result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Algorithm {
    /// Whichever is expected to be faster on the board.
    #[default]
    Auto,
    /// Joins the placements on dark squares with those on light ones. Far faster on large boards.
    ColorSplit,
    /// Visits every solution, one row at a time.
    Backtrack,
}

named!(Algorithm, "algorithm": Auto "auto", ColorSplit "color-split", Backtrack "backtrack");

/// What a caller asks of a job; the rest is chosen for them.
#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub board: Board,
    pub algorithm: Algorithm,
    pub split_rows: Option<u32>,
    pub symmetry: Option<bool>,
}

/// Everything that the numbers and counts of units depend on.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Job {
    pub board: Board,
    /// Never `Auto`.
    pub algorithm: Algorithm,
    /// Only backtracking has one.
    pub split_rows: Option<u32>,
    pub symmetry: bool,
}

/// The units of a job, ready to run.
pub(crate) enum Plan {
    Backtrack(Backtrack),
    ColorSplit(Terms),
}

/// Evaluates `$body` with `$work` as the plan's [`Work`], whichever type that is.
macro_rules! with_work {
    ($plan:expr, |$work:ident| $body:expr) => {
        match $plan {
            $crate::job::Plan::Backtrack($work) => $body,
            $crate::job::Plan::ColorSplit($work) => $body,
        }
    };
}
pub(crate) use with_work;

/// Backtracking this short is not worth planning a color split for.
const BRIEF: f64 = 100e-6;

impl Request {
    pub fn plan(&self, isa: Isa) -> Result<(Job, Plan)> {
        let board = self.board.clone();
        let symmetry = self.symmetry.unwrap_or(true) && !board.is_constrained();
        let tunes_backtracking = self.split_rows.is_some() || self.symmetry == Some(false);
        let color_split = match self.algorithm {
            Algorithm::ColorSplit if tunes_backtracking => {
                return Err(Error::invalid(
                    "the split rows and the symmetry switch belong to backtracking, not to color-split",
                ));
            }
            Algorithm::ColorSplit => Some(Terms::new(&board, isa)),
            Algorithm::Auto if !tunes_backtracking => {
                let backtracking = backtrack::cost(&board);
                let plan = (backtracking > BRIEF).then(|| Terms::new(&board, isa));
                plan.filter(|plan| plan.layout().total_cost() < backtracking)
            }
            _ => None,
        };
        Ok(match color_split {
            Some(plan) => (
                Job { board, algorithm: Algorithm::ColorSplit, split_rows: None, symmetry },
                Plan::ColorSplit(plan),
            ),
            None => {
                let plan = Backtrack::new(&board, self.split_rows, symmetry, isa)?;
                let split_rows = self.split_rows.or(Some(plan.split_rows()));
                (
                    Job { board, algorithm: Algorithm::Backtrack, split_rows, symmetry },
                    Plan::Backtrack(plan),
                )
            }
        })
    }

    /// Names the first thing asked for that differs in `job`.
    pub fn conflict(&self, job: &Job) -> Option<&'static str> {
        let is_constrained = job.board.is_constrained();
        [
            (self.board.size() != job.board.size(), "size"),
            (self.board.is_constrained() && self.board != job.board, "queens or blocked squares"),
            (self.algorithm != Algorithm::Auto && self.algorithm != job.algorithm, "algorithm"),
            (self.split_rows.is_some() && self.split_rows != job.split_rows, "split rows"),
            (
                self.symmetry.is_some_and(|symmetry| symmetry != job.symmetry && !is_constrained),
                "symmetry",
            ),
        ]
        .into_iter()
        .find_map(|(differs, what)| differs.then_some(what))
    }
}

impl Job {
    pub fn plan(&self, isa: Isa) -> Result<Plan> {
        Ok(match self.algorithm {
            Algorithm::ColorSplit => Plan::ColorSplit(Terms::new(&self.board, isa)),
            _ => Plan::Backtrack(Backtrack::new(&self.board, self.split_rows, self.symmetry, isa)?),
        })
    }
}

impl fmt::Display for Job {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}, by {}", self.board, self.algorithm)?;
        match self.split_rows {
            Some(rows) if self.symmetry => write!(f, " on {rows} rows"),
            Some(rows) => write!(f, " on {rows} rows without symmetry"),
            None => Ok(()),
        }
    }
}

/// The program itself, and a thread's stack and allocator arena.
const BASE_BYTES: u64 = 6 << 20;
const THREAD_BYTES: u64 = 64 << 10;

impl Plan {
    pub fn layout(&self) -> &Layout {
        with_work!(self, |work| work.layout())
    }

    /// Sizes the tiles for `limit` bytes, or for what is free. Returns the expected peak.
    pub fn fit(&mut self, threads: usize, limit: Option<u64>) -> Result<u64> {
        let available = limit.unwrap_or_else(system::free_memory);
        let base = BASE_BYTES + THREAD_BYTES * threads as u64;
        let needed = base
            + match self {
                Self::Backtrack(work) => work.bytes(threads),
                Self::ColorSplit(work) => work.fit(threads, available.saturating_sub(base)),
            };
        if needed <= available { Ok(needed) } else { Err(Error::Memory { needed, available }) }
    }

    /// Counts a unit with the plain reference.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<i128, Stopped> {
        with_work!(self, |work| Ok(work.sign(unit) * work.recount(unit, stop)?.cast_signed()))
    }
}

/// The sum of all units as a number of solutions. An empty board's must be the published one.
pub(crate) fn total(board: &Board, sum: i128) -> Result<u128> {
    let total = u128::try_from(sum)
        .map_err(|_| Error::Mismatch(format!("the units add up to {sum}, which is no count")))?;
    published::check(board, false, total).map(|()| total)
}
