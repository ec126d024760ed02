//! When a run first saves, and what a stop costs it.

use std::time::Duration;

use super::plan::Plan;
use crate::engine::grain::{FIRST_ROUNDS, Grain};
use crate::engine::layout::Strip;
use crate::engine::units::UnitSet;

/// How a run with a ledger fares if it is stopped. These are rough wall times.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Saving {
    /// How long a run takes to finish its first units. One that is stopped sooner has saved
    /// nothing.
    pub first_save: Duration,
    /// The most that a stop loses: the work in hand, and what the next run must set up again.
    pub lost_at_stop: Duration,
}

impl Saving {
    /// For a run of `todo` that begins after `planning`, and takes `pace` times its modelled time.
    pub(crate) fn of(
        plan: &Plan,
        todo: &UnitSet,
        threads: usize,
        pace: f64,
        planning: Duration,
    ) -> Self {
        let strips = plan.layout().strips.iter();
        let due = Vec::from_iter(
            strips.filter(|strip| todo.within(strip.units.clone()).next().is_some()),
        );
        // Blocks run first, in order. Of the other strips, the one with the heaviest units does.
        let heaviest = due.iter().max_by(|a, b| a.unit_cost.total_cmp(&b.unit_cost));
        let first = due.iter().find(|strip| strip.grain != Grain::Units).or(heaviest);
        let wall = |strip: &&Strip| {
            let seconds = pace * until_first_unit(strip, threads);
            Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX)
        };
        Self {
            first_save: planning.saturating_add(first.map(wall).unwrap_or_default()),
            lost_at_stop: due.iter().map(wall).max().unwrap_or_default(),
        }
    }
}

/// The modelled wall time from a fresh start on a strip to its first finished unit. That unit needs
/// a table of each color, where later ones find one of them ready, so it takes two units' time.
fn until_first_unit(strip: &Strip, threads: usize) -> f64 {
    match strip.grain {
        Grain::Units => {
            strip.steps.div_ceil(threads) as f64 * strip.step_cost + 2.0 * strip.unit_cost
        }
        Grain::Blocks { laps } => {
            FIRST_ROUNDS * 2.0 * laps as f64 * strip.unit_cost / threads as f64
        }
    }
}
