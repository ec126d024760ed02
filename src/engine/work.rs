//! What an algorithm offers the runner: numbered units whose counts add up to the answer.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::layout::Layout;
use super::units::UnitSet;
use crate::engine::stop::{Stop, Stopped};

/// Guesses at one unit's count, and at the CPU time that it adds to a whole run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub count: f64,
    pub seconds: f64,
    /// The part of those seconds that helpers could take on, and how long their device needs for it.
    pub helped: [f64; 2],
}

impl Sample {
    pub fn times(self, factor: f64) -> Self {
        let Self { count, seconds, helped } = self;
        Self {
            count: factor * count,
            seconds: factor * seconds,
            helped: helped.map(|it| factor * it),
        }
    }
}

/// Threads beside the workers that take only the steps of blocks, and have a device fill the pieces.
#[derive(Clone, Copy, Default)]
pub(crate) struct Helpers {
    pub count: usize,
    /// Whether the workers leave every piece to them.
    pub take_all: bool,
}

/// A count, cut into units that any thread may run in any order.
pub(crate) trait Work: Sync {
    /// What the units of one strip share. It lives while any of them is in hand.
    type Shared: Default + Send + Sync;
    /// A worker's private buffers.
    type Scratch: Default;

    fn layout(&self) -> &Layout;

    /// -1 if the unit's count is to be subtracted.
    fn sign(&self, _unit: u64) -> i128 {
        1
    }

    /// Does one step of a strip's set-up ahead of need. Counting does whatever is still missing.
    fn set_up(
        &self,
        _strip: usize,
        _step: usize,
        _shared: &Self::Shared,
        _scratch: &mut Self::Scratch,
        _stop: &Stop,
    ) -> Result<(), Stopped> {
        Ok(())
    }

    /// The blocks that hold the share of `todo` in all strips whose grain is that.
    fn blocks<'a>(&'a self, _todo: &'a UnitSet) -> Blocks<'a, Self::Scratch> {
        Box::new(std::iter::empty())
    }

    fn helpers(&self) -> Helpers {
        Helpers::default()
    }

    /// Makes a scratch that of a helper.
    fn equip_helper(&self, _scratch: &mut Self::Scratch) {}

    /// How often a worker has found its tables changed in memory, since the last call.
    fn take_memory_faults(_scratch: &mut Self::Scratch) -> u64 {
        0
    }

    /// Counts a unit on its own.
    fn count(&self, unit: u64, scratch: &mut Self::Scratch, stop: &Stop) -> Result<u128, Stopped>;

    /// Counts some units of one strip, and emits them in order, each as soon as it is done.
    fn count_all(
        &self,
        mut units: Range<u64>,
        _shared: &Self::Shared,
        scratch: &mut Self::Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped> {
        units.try_for_each(|unit| {
            stop.check()?;
            self.count(unit, scratch, stop).map(|count| emit(unit, count))
        })
    }
}

pub(crate) type Blocks<'a, S> = Box<dyn Iterator<Item = Arc<dyn Block<S> + 'a>> + Send + 'a>;

/// Units that all workers count together, in rounds of pieces. `S` is a worker's scratch.
///
/// A piece is filled at any time, but deposited only once all earlier rounds, of any block, have
/// been. So rounds may pass things on, and all blocks may use the same memory for it.
pub(crate) trait Block<S>: Send + Sync {
    /// Plans it, unless that has been done. Returns how many pieces each round has.
    fn plan(&self) -> Vec<usize>;

    /// Does a round's set-up ahead of need.
    fn prepare(&self, round: usize, stop: &Stop);

    /// The block keeps the result, for any worker to deposit.
    fn fill(&self, round: usize, piece: usize, scratch: &mut S, stop: &Stop)
    -> Result<(), Stopped>;

    fn deposit(&self, round: usize, piece: usize, scratch: &mut S);

    /// Is called once for each round, after its last deposit and before any of the next round.
    fn end(&self, round: usize) -> RoundEnd;
}

#[derive(Default)]
pub(crate) struct RoundEnd {
    /// The units that the round completes. One without a count is left to [`Work::count`].
    pub counts: Vec<(u64, Option<u128>)>,
    /// How many of its tables were found to have changed in memory.
    pub memory_faults: u64,
}

/// What a run has to do, and what it may use.
#[derive(Clone, Copy)]
pub(crate) struct Room<'a> {
    pub todo: &'a UnitSet,
    pub threads: usize,
    /// The most memory that it may take, and the most that it should if it can do with that.
    pub bytes: u64,
    pub fair_bytes: u64,
    pub time_limit: Option<Duration>,
    /// Whether the workers draw on one queue, as blocks require.
    pub has_one_queue: bool,
    /// How many cores its helpers' device is worth.
    pub more_cores: f64,
}

/// Takes a unit and its count, with its symmetry weight but not its sign.
///
/// Any sum of counts is below 2^118. Up to n = 32 it is below 32!. Above that, a search finds
/// solutions one at a time, and 2^118 of them are out of all reach.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(u64, u128);

/// What planning needs of an algorithm: beside its counts, its memory and the samples of estimates.
pub(crate) trait Countable: Work {
    /// The expected peak of memory.
    fn bytes(&self, threads: usize) -> u64;

    /// The modelled cost of an audit's recount of a unit of a strip. `pace` is the measured time of
    /// the count over its modelled time.
    fn recount_cost(&self, strip: usize, pace: f64) -> f64;

    /// The modelled cost of the smallest sample that a strip allows.
    fn least_sample_cost(&self, strip: usize) -> f64 {
        self.layout().strips[strip].unit_cost.min(1e-3)
    }

    /// Runs `unit` with its neighbours, or a random part of it, for about `seconds`. Over all
    /// units of a strip, the expected results add up to the strip's count and time.
    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut fastrand::Rng,
        scratch: &mut Self::Scratch,
        stop: &Stop,
    ) -> Result<Sample, Stopped>;
}
