//! Choosing the fillers, blocks and tiles for a run. No count depends on them.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::cost::memory;
use super::cost::model::Model;
use super::fillers::Filler;
use super::fillers::popcount::{BlockSize, Limits, Supply};
use super::{ColorSplit, Part};
use crate::engine::grain::Grain;
use crate::engine::units::UnitSet;
use crate::engine::work::Room;

/// A store is halved for as long as that adds no more than this to the time.
const WORTH_MEMORY: f64 = 1.03;
/// Memory is too little for blocks if they would then keep less than this of what they could take
/// on.
const MOST_OF_BLOCKS: f64 = 0.8;

/// A plan, and what its strips could put into blocks.
struct Choices<'a> {
    plan: &'a ColorSplit,
    todo: &'a UnitSet,
    forced: Option<Filler>,
    /// By strip.
    supplies: Vec<Option<Supply>>,
}

impl<'a> Choices<'a> {
    fn new(plan: &'a ColorSplit, todo: &'a UnitSet, forced: Option<Filler>) -> Self {
        // Sorting the laps takes a while, so it is left out where no blocks could win.
        let supply = |part @ &Part { ref split, strip, model, .. }: &Part| {
            let ideal = split.is_empty_board().then(|| BlockSize::ideal(split.isa));
            model?.choose(split.isa.kernel(), forced, ideal).blocks?;
            todo.within(part.units()).next().map(|_| Supply::of(split, strip, todo))
        };
        Self { plan, todo, forced, supplies: plan.parts.iter().map(supply).collect() }
    }

    /// With the fastest fillers, and any blocks within `limits`.
    fn within(&self, limits: Option<Limits>) -> ColorSplit {
        let choose = |(part, supply): (&Part, &Option<Supply>)| {
            let model = part.model.map(|model| {
                let blocks =
                    supply.as_ref().and_then(|supply| supply.largest(model.sizes, limits?));
                model.choose(part.split.isa.kernel(), self.forced, blocks)
            });
            Part { model, ..part.clone() }
        };
        let parts = self.plan.parts.iter().zip(&self.supplies).map(choose).collect();
        let plan = ColorSplit::of_parts(parts, self.plan.layout.chain);
        ColorSplit { todo: self.todo.clone(), pack: Arc::clone(&self.plan.pack), ..plan }
    }

    /// Blocks shrink to fit, and then give way to the other fillers, which must always fit.
    fn in_memory(&self, mut limits: Limits, threads: u64, bytes: u64) -> Option<Limits> {
        let for_workers = |plan: &ColorSplit| memory::least_for_workers(&plan.models(), threads);
        limits.worker = bytes / 2 / threads;
        // A quarter of what is spare goes to the tiles of the other fillers.
        limits.store = bytes.saturating_sub(for_workers(&self.within(Some(limits)))) / 4 * 3;
        let plan = self.within(Some(limits));
        (memory::store(&plan.models()) + for_workers(&plan) <= bytes).then_some(limits)
    }

    /// With no more of the store than buys speed.
    fn thrifty(&self, limits: Option<Limits>) -> ColorSplit {
        let mut plan = self.within(limits);
        let longest = WORTH_MEMORY * self.todo.cost(&plan.layout);
        while let Some(mut limits) = limits
            && self.forced.is_none()
            && let store @ 1.. = memory::store(&plan.models())
        {
            limits.store = store / 2;
            let smaller = self.within(Some(limits));
            if self.todo.cost(&smaller.layout) > longest {
                break;
            }
            plan = smaller;
        }
        plan
    }
}

impl ColorSplit {
    /// Adapted to its room as far as it can be, with `forced` wherever that can be used.
    pub fn fitted(&self, room: Room, forced: Option<Filler>) -> Self {
        let choices = Choices::new(self, room.todo, forced);
        let threads = room.threads as u64;
        let alone = choices.within(None);
        let limits = Limits::of_time(room);
        let least = memory::least_for_workers(&alone.models(), threads);
        let bytes = if least <= room.fair_bytes { room.fair_bytes } else { room.bytes };
        let (plan, is_cramped) =
            if room.has_one_queue && choices.supplies.iter().any(Option::is_some) {
                let fitting = choices.in_memory(limits, threads, bytes);
                let in_blocks = |limits: Option<Limits>| {
                    let strips = choices.within(limits).layout.strips;
                    let strips = strips.iter().filter(|strip| strip.grain != Grain::Units);
                    let units = strips.flat_map(|strip| room.todo.within(strip.units.clone()));
                    units.map(|units| alone.layout.cost(units)).sum::<f64>()
                };
                let is_cramped = in_blocks(fitting) < MOST_OF_BLOCKS * in_blocks(Some(limits));
                (choices.thrifty(fitting), is_cramped)
            } else {
                (alone, false)
            };
        // The terms' strips mix, so they draw on one allowance.
        let (allowance, peak) = memory::divide(&plan.models(), threads, bytes);
        Self { allowance, peak, is_cramped, ..plan }
    }

    /// The least memory with which so many workers can run.
    pub fn least_bytes(&self, threads: usize) -> u64 {
        memory::least_for_workers(&self.models(), threads as u64)
    }

    /// With the costs of runs that had this grain, whatever their memory.
    pub fn costed_as(&self, grain: Grain, forced: Option<Filler>) -> Self {
        Choices::new(self, &self.todo, forced).within(Limits::of_grain(grain))
    }

    /// The names of the fillers that will run, each with its share of the modelled time, the
    /// greatest first.
    pub fn fillers(&self) -> Vec<(&'static str, f64)> {
        let mut seconds = BTreeMap::<_, f64>::new();
        for part in &self.parts {
            for (filler, each) in part.model.into_iter().flat_map(Model::filling) {
                *seconds.entry(filler.name()).or_default() +=
                    self.todo.len_within(part.units()) as f64 * each;
            }
        }
        let total: f64 = seconds.values().sum();
        let mut shares = Vec::from_iter(seconds.into_iter().map(|(name, own)| (name, own / total)));
        shares.retain(|(_, share)| *share > 0.0);
        shares.sort_by(|a, b| b.1.total_cmp(&a.1));
        shares
    }
}
