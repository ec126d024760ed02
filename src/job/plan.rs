//! The units of a job, ready to run.

use super::shard::{Deal, Dealer};
use crate::backtrack::Backtrack;
use crate::board::Board;
use crate::color_split::ColorSplit;
use crate::color_split::fillers::Filler;
use crate::color_split::fillers::popcount::gpu::Helper;
use crate::engine::grain::Grain;
use crate::engine::layout::Layout;
use crate::engine::pool::Pool;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Countable, Room, Work};
use crate::reference::picks::{Picks, Recountable};
use crate::sparse::Sparse;

/// The memory of the program itself, and of its threads' stacks and arenas.
pub(crate) fn base_bytes(threads: usize) -> u64 {
    (6 << 20) + (64 << 10) * threads as u64
}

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
    pub fn layout(&self) -> &Layout {
        with_work!(self, |work| work.layout())
    }

    /// Whether more memory would make it much faster.
    pub fn is_cramped(&self) -> bool {
        self.color_split().is_some_and(|work| work.is_cramped)
    }

    /// The card that fills pieces beside the workers, if there is one.
    pub fn helper(&self) -> Option<&Helper> {
        self.color_split()?.helper.as_deref()
    }

    /// Only the color split has fillers and blocks, and adapts to its room.
    fn color_split(&self) -> Option<&ColorSplit> {
        match self {
            Self::ColorSplit(work) => Some(work),
            Self::Backtrack(_) | Self::Sparse(_) => None,
        }
    }

    pub fn dealer(&self, deal: Deal) -> Dealer<'_> {
        let pack = match (self, deal) {
            (Self::ColorSplit(work), Deal::Blocks) => work.pack(),
            (Self::Backtrack(_) | Self::Sparse(_), _) | (_, Deal::Rings) => None,
        };
        Dealer { layout: self.layout(), pack }
    }

    /// The units with the costs of runs that had this grain.
    pub fn costed_as(&self, grain: Grain) -> Layout {
        match self.color_split() {
            Some(work) if grain != Grain::Units => work.costed_as(grain, None).layout().clone(),
            _ => self.layout().clone(),
        }
    }

    /// The least memory with which so many threads can run `todo`.
    pub fn least_bytes(&self, todo: &UnitSet, threads: usize) -> u64 {
        let threads = Pool { threads, ..Pool::default() }.for_work(self.layout(), todo).threads;
        let own = match self {
            Self::Backtrack(work) => work.bytes(threads),
            Self::Sparse(work) => work.bytes(threads),
            Self::ColorSplit(work) => work.least_bytes(threads),
        };
        base_bytes(threads) + own
    }

    /// The plan that comes closest to fitting in this room, with `forced` wherever that can be
    /// used, and its expected peak of memory.
    pub fn fitted(self, room: Room, forced: Option<Filler>) -> (Self, u64) {
        let pool = Pool { threads: room.threads, ..Pool::default() };
        let threads = pool.for_work(self.layout(), room.todo).threads;
        let base = base_bytes(threads);
        let [bytes, fair_bytes] = [room.bytes, room.fair_bytes].map(|all| all.saturating_sub(base));
        let room = Room { threads, bytes, fair_bytes, ..room };
        let plan = match self.color_split() {
            Some(work) => Self::ColorSplit(work.fitted(room, forced)),
            None => self,
        };
        let bytes = base + with_work!(&plan, |work| work.bytes(threads));
        (plan, bytes)
    }

    /// The names of the color split's fillers, with their shares of the time.
    pub fn fillers(&self) -> Vec<(&'static str, f64)> {
        self.color_split().map(ColorSplit::fillers).unwrap_or_default()
    }

    /// See [`Recountable::search`].
    pub fn search(&self, unit: u64, picks: &mut Picks, stop: &Stop) -> Result<(), Stopped> {
        with_work!(self, |work| work.search(unit, picks, stop))
    }

    /// How many of its first units count the solutions of the empty board, if any do.
    pub fn empty_board_units(&self, board: &Board) -> Option<u64> {
        match self {
            Self::ColorSplit(work) => work.empty_board_units(),
            Self::Backtrack(_) | Self::Sparse(_) => {
                (!board.is_constrained()).then(|| self.layout().units())
            }
        }
    }

    /// The modelled seconds of [`Self::recount`], in a run that takes `pace` times its modelled
    /// time.
    pub fn recount_cost(&self, unit: u64, pace: f64) -> f64 {
        with_work!(self, |work| work.recount_cost(self.layout().strip_of(unit), pace))
    }

    /// A unit's count with its sign, from code that shares no search with the run.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<i128, Stopped> {
        with_work!(self, |work| Ok(work.sign(unit) * work.recount(unit, stop)?.cast_signed()))
    }
}
