//! The units of a job, ready to run.

use super::{Job, Method};
use crate::backtrack::Backtrack;
use crate::board::open::OpenSquares;
use crate::color_split::ColorSplit;
use crate::color_split::filler::Filler;
use crate::engine::pool::Pool;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Countable, Layout, Work};
use crate::error::{Error, Result};
use crate::simd::Isa;
use crate::sparse::{self, Sparse};
use crate::system;

/// The program itself, and a thread's stack and allocator arena.
const BASE_BYTES: u64 = 6 << 20;
const THREAD_BYTES: u64 = 64 << 10;

pub(crate) enum Plan {
    Backtrack(Backtrack),
    ColorSplit(ColorSplit),
    Sparse(Sparse),
}

/// Evaluates `$body` with `$work` as the plan's [`Countable`], whichever type that is.
macro_rules! with_work {
    ($plan:expr, |$work:ident| $body:expr) => {
        match $plan {
            $crate::job::plan::Plan::Backtrack($work) => $body,
            $crate::job::plan::Plan::Sparse($work) => $body,
            $crate::job::plan::Plan::ColorSplit($work) => $body,
        }
    };
}
pub(crate) use with_work;

impl Plan {
    pub fn of(Job { board, method }: &Job, isa: Isa, stop: &Stop) -> Result<Self> {
        method.algorithm().allow(board)?;
        Ok(match *method {
            Method::Backtrack { split_rows, symmetry } => {
                Self::Backtrack(Backtrack::new(board, Some(split_rows), symmetry, isa)?)
            }
            Method::ColorSplit => Self::ColorSplit(ColorSplit::new(board, isa, stop)?),
            Method::Sparse { depth } => {
                let open = OpenSquares::of(board);
                let cost = sparse::cost(&open);
                Self::Sparse(Sparse::new(open, (Some(depth), cost), isa, stop)?)
            }
        })
    }

    pub fn layout(&self) -> &Layout {
        with_work!(self, |work| work.layout())
    }

    pub fn force(&mut self, filler: Option<Filler>) {
        if let (Self::ColorSplit(work), Some(filler)) = (self, filler) {
            work.force(filler);
        }
    }

    /// Fits the work in `limit` bytes, or in what is free. Returns the expected peak.
    pub fn fit(&mut self, threads: usize, limit: Option<u64>) -> Result<u64> {
        let threads =
            Pool::new(Some(threads))?.for_work(self.layout(), &UnitSet::all(self.layout())).threads;
        let available = limit.unwrap_or_else(|| system::free_memory(threads));
        let base = BASE_BYTES + THREAD_BYTES * threads as u64;
        let needed =
            base + with_work!(self, |work| work.fit(threads, available.saturating_sub(base)));
        if needed <= available { Ok(needed) } else { Err(Error::Memory { needed, available }) }
    }

    /// A unit's count with its sign, from code that shares no search with the run.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<i128, Stopped> {
        with_work!(self, |work| Ok(work.sign(unit) * work.recount(unit, stop)?.cast_signed()))
    }
}
