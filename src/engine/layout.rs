//! The numbering of a job's units, and their modelled costs.

use std::ops::Range;

use super::grain::Grain;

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
    pub grain: Grain,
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
    /// Units run fastest in aligned runs of this many, and shards are dealt such runs. Stored
    /// ledgers depend on it.
    pub chain: u64,
}

impl Layout {
    /// Units of one cost, with no set-up.
    pub fn uniform(units: u64, unit_cost: f64) -> Self {
        let strips = vec![Strip { units: 0..units, unit_cost, ..Strip::default() }];
        Self { strips, chain: 1 }
    }

    /// The subtrees of a search. Their chain is part of the stored format, not a tuning knob.
    pub fn of_subtrees(units: u64, unit_cost: f64) -> Self {
        Self { chain: (units / 4096).clamp(1, 64), ..Self::uniform(units, unit_cost) }
    }

    pub fn units(&self) -> u64 {
        self.strips.last().map_or(0, |strip| strip.units.end)
    }

    pub fn grain(&self) -> Grain {
        self.strips.iter().map(|strip| strip.grain).max().unwrap_or_default()
    }

    pub fn strip_of(&self, unit: u64) -> usize {
        self.strips.partition_point(|strip| strip.units.end <= unit)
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
