//! The units of a job, ready to run.

use super::shard::{Deal, Dealer};
use super::{Job, Method};
use crate::backtrack::Backtrack;
use crate::board::open::OpenSquares;
use crate::color_split::ColorSplit;
use crate::color_split::fillers::Filler;
use crate::engine::layout::Layout;
use crate::engine::pool::Pool;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Room, Work};
use crate::error::{Error, Result};
use crate::simd::Isa;
use crate::sparse::{self, Sparse};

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

    /// Whether the job's shards can be dealt in more than one way.
    pub fn has_deals(&self) -> bool {
        matches!(self, Self::ColorSplit(work) if work.has_pack())
    }

    pub fn dealer(&self, deal: Deal) -> Dealer<'_> {
        let pack = match (self, deal) {
            (Self::ColorSplit(work), Deal::Blocks) => work.pack(),
            (Self::Backtrack(_) | Self::Sparse(_), _) | (_, Deal::Rings) => None,
        };
        Dealer { layout: self.layout(), pack }
    }

    /// Gives the layout the costs of runs that had blocks of up to this many lanes.
    pub fn assume_blocks(&mut self, lanes: usize) {
        if let (Self::ColorSplit(work), 1..) = (self, lanes) {
            work.assume_blocks(lanes);
        }
    }

    pub fn force(&mut self, filler: Option<Filler>) {
        if let (Self::ColorSplit(work), Some(filler)) = (self, filler) {
            work.force(filler);
        }
    }

    /// Fits the work in its room, and returns the expected peak in bytes.
    pub fn fit(&mut self, room: Room) -> Result<u64> {
        let threads = Pool::new(Some(room.threads))?.for_work(self.layout(), room.todo).threads;
        let (base, available) = (BASE_BYTES + THREAD_BYTES * threads as u64, room.bytes);
        let room = Room { threads, bytes: available.saturating_sub(base), ..room };
        let needed = base + with_work!(self, |work| work.fit(room));
        if needed <= available { Ok(needed) } else { Err(Error::Memory { needed, available }) }
    }

    /// A unit's count with its sign, from code that shares no search with the run.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<i128, Stopped> {
        with_work!(self, |work| Ok(work.sign(unit) * work.recount(unit, stop)?.cast_signed()))
    }
}
