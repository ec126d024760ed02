//! The units of a job, ready to run.

use super::shard::{Deal, Dealer};
use crate::backtrack::Backtrack;
use crate::color_split::ColorSplit;
use crate::color_split::fillers::Filler;
use crate::engine::grain::Grain;
use crate::engine::layout::Layout;
use crate::engine::pool::Pool;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Room, Work};
use crate::error::{Error, Result};
use crate::sparse::Sparse;

/// The program itself, and a thread's stack and allocator arena.
const BASE_BYTES: u64 = 6 << 20;
const THREAD_BYTES: u64 = 64 << 10;

pub(crate) enum Plan {
    Backtrack(Backtrack),
    ColorSplit(ColorSplit),
    Sparse(Sparse),
}

/// A plan for one run.
pub(crate) struct Fitted {
    pub plan: Plan,
    /// The expected peak of memory.
    pub bytes: u64,
    /// The names of the color split's fillers, with their shares of the time.
    pub fillers: Vec<(&'static str, f64)>,
    /// Whether too little memory rules out the fastest of those.
    pub is_cramped: bool,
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

    /// With the costs of runs that had this grain.
    pub fn costed_as(self, grain: Grain) -> Self {
        match self {
            Self::ColorSplit(work) if grain != Grain::Units => {
                Self::ColorSplit(work.costed_as(grain, None))
            }
            plan => plan,
        }
    }

    /// The memory beside that of the work, and the room that is left to the threads that will start.
    fn inner<'a>(&self, room: Room<'a>) -> (u64, Room<'a>) {
        let pool = Pool { threads: room.threads, ..Pool::default() };
        let threads = pool.for_work(self.layout(), room.todo).threads;
        let base = BASE_BYTES + THREAD_BYTES * threads as u64;
        let [bytes, fair_bytes] =
            [room.bytes, room.fair_bytes].map(|bytes| bytes.saturating_sub(base));
        (base, Room { threads, bytes, fair_bytes, ..room })
    }

    /// The fewest bytes in which it runs.
    pub fn least_bytes(&self, room: Room, forced: Option<Filler>) -> u64 {
        let (base, room) =
            self.inner(Room { bytes: 0, fair_bytes: 0, has_one_queue: false, ..room });
        base + match self {
            Self::ColorSplit(work) => work.fitted(room, forced).bytes(room.threads),
            plan => with_work!(plan, |work| work.bytes(room.threads)),
        }
    }

    /// The plan for a run in this room, with `forced` wherever that can be used.
    pub fn fitted(self, room: Room, forced: Option<Filler>) -> Result<Fitted> {
        let (available, (base, room)) = (room.bytes, self.inner(room));
        let (fillers, is_cramped, plan) = match self {
            Self::ColorSplit(work) => {
                let work = work.fitted(room, forced);
                (work.fillers(), work.is_cramped, Self::ColorSplit(work))
            }
            plan => (Vec::new(), false, plan),
        };
        match base + with_work!(&plan, |work| work.bytes(room.threads)) {
            needed if needed > available => Err(Error::Memory { needed, available }),
            bytes => Ok(Fitted { plan, bytes, fillers, is_cramped }),
        }
    }

    /// A unit's count with its sign, from code that shares no search with the run.
    pub fn recount(&self, unit: u64, stop: &Stop) -> Result<i128, Stopped> {
        with_work!(self, |work| Ok(work.sign(unit) * work.recount(unit, stop)?.cast_signed()))
    }
}
