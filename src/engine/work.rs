//! What an algorithm offers the runner: numbered units whose counts add up to the answer.

use std::ops::Range;

use crate::engine::stop::{Stop, Stopped};

/// Consecutive units of like cost that share some set-up.
///
/// Costs are modelled seconds on a fast core. They order and size tasks, and weight progress and
/// samples; no count depends on them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Strip {
    pub units: Range<u64>,
    pub unit_cost: f64,
    /// How many independent steps the set-up has.
    pub steps: usize,
    pub step_cost: f64,
}

impl Strip {
    /// The modelled cost of all its units and their set-up.
    pub fn total_cost(&self) -> f64 {
        (self.units.end - self.units.start) as f64 * self.unit_cost
            + self.steps as f64 * self.step_cost
    }
}

/// The numbering of a job's units.
#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// In order of their units, which run from 0 without a gap.
    pub strips: Vec<Strip>,
    /// Units run fastest in aligned blocks of this many. It only sizes tasks.
    pub task_block: u64,
    /// Shards own aligned blocks of this many units. Stored ledgers depend on it.
    pub shard_block: u64,
}

impl Layout {
    /// Units of one cost, with no set-up.
    pub fn uniform(units: u64, unit_cost: f64) -> Self {
        let strips = vec![Strip { units: 0..units, unit_cost, ..Strip::default() }];
        Self { strips, task_block: 1, shard_block: 1 }
    }

    /// The subtrees of a search. Their shard block is part of the stored format, not a tuning knob.
    pub fn of_subtrees(units: u64, unit_cost: f64) -> Self {
        let block = (units / 4096).clamp(1, 64);
        Self { task_block: block, shard_block: block, ..Self::uniform(units, unit_cost) }
    }

    pub fn units(&self) -> u64 {
        self.strips.last().map_or(0, |strip| strip.units.end)
    }

    pub fn strip_of(&self, unit: u64) -> usize {
        self.strips.partition_point(|strip| strip.units.end <= unit)
    }

    /// The modelled cost of all units and their set-up.
    pub fn total_cost(&self) -> f64 {
        self.strips.iter().map(Strip::total_cost).sum()
    }

    /// The modelled cost of some units.
    pub fn cost(&self, units: Range<u64>) -> f64 {
        let strips = self.strips[self.strip_of(units.start)..].iter();
        strips
            .take_while(|strip| strip.units.start < units.end)
            .map(|strip| {
                let shared = strip.units.end.min(units.end) - strip.units.start.max(units.start);
                shared as f64 * strip.unit_cost
            })
            .sum()
    }
}

/// Guesses at one unit's count, and at the CPU time that it adds to a whole run.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Sample {
    pub count: f64,
    pub seconds: f64,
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

    /// Does one step of a strip's set-up ahead of need. `count` does whatever is still missing.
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

    /// Counts some units of one strip, and emits them in order, each as soon as it is done.
    fn count(
        &self,
        units: Range<u64>,
        shared: &Self::Shared,
        scratch: &mut Self::Scratch,
        stop: &Stop,
        emit: Emit,
    ) -> Result<(), Stopped>;
}

/// Takes a unit and its count, with its symmetry weight but not its sign.
///
/// Any sum of counts is below 2^118. Up to n = 32 it is below 32!. Above that, a search finds
/// solutions one at a time, and 2^118 of them are out of all reach.
pub(crate) type Emit<'a> = &'a mut dyn FnMut(u64, u128);

/// [`Work::count`] for units that share nothing.
pub(crate) fn one_by_one(
    mut units: Range<u64>,
    stop: &Stop,
    emit: Emit,
    mut count: impl FnMut(u64) -> Result<u128, Stopped>,
) -> Result<(), Stopped> {
    units
        .try_for_each(|unit| stop.check().and_then(|()| count(unit)).map(|count| emit(unit, count)))
}

/// Work whose cost and count can be estimated from samples.
pub(crate) trait Sampled: Work {
    /// The modelled cost of the smallest sample that a strip allows.
    fn least_sample_cost(&self, strip: usize) -> f64;

    /// The modelled cost of [`Countable::recount`] for a unit of a strip. `pace` is the measured
    /// time of the count over its modelled time.
    fn recount_cost(&self, strip: usize, pace: f64) -> f64;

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

/// All that a job needs of an algorithm.
pub(crate) trait Countable: Sampled {
    /// Adapts to `available` bytes as far as it can, and returns the expected peak.
    fn fit(&mut self, threads: usize, available: u64) -> u64;

    /// Counts a unit as [`Work::count`] does, but with code that shares no search with it.
    fn recount(&self, unit: u64, stop: &Stop) -> Result<u128, Stopped>;
}
