//! How fast runs went, which gives the time that is left.

use std::time::{Duration, UNIX_EPOCH};

use itertools::Itertools;

use super::runs;
use crate::engine::layout::Layout;
use crate::engine::progress::is_settled;
use crate::engine::units::UnitSet;
use crate::ledger::format::{RunNote, Tally};
use crate::ledger::read::Ledger;

/// How fast some ledgers' runs went.
#[derive(Clone, Copy)]
pub(super) struct Pace {
    /// CPU seconds for each modelled one.
    cpu: Option<f64>,
    wall_per_cpu: f64,
    /// Whether it rests on enough work to be shown.
    pub is_settled: bool,
}

impl Pace {
    /// A ledger that has gone on with a GPU, or without one, has the pace of the runs since then.
    pub fn of(ledgers: &[Ledger], layout: &Layout) -> Self {
        let has_gpu = |note: &RunNote| note.gpu.is_some();
        if !ledgers.iter().flat_map(Ledger::runs).any(has_gpu) {
            return Self::of_all(ledgers, layout);
        }
        let mut ledgers = ledgers.to_vec();
        for ledger in ledgers.iter_mut().filter(|it| !it.runs().map(has_gpu).all_equal()) {
            let latest = ledger.latest_run().map(has_gpu);
            ledger.stints.retain(|stint| stint.note.as_ref().map(has_gpu) == latest);
            ledger.set_up = Duration::ZERO;
        }
        Self::of_all(&ledgers, layout)
    }

    fn of_all(ledgers: &[Ledger], layout: &Layout) -> Self {
        let records = || ledgers.iter().flat_map(Ledger::records);
        let Tally { wall, cpu, units, guards } = runs::tally(ledgers);
        let cost: f64 = records().map(|records| records.units.cost(layout)).sum();
        // Every run repeats its set-up, which then serves far more units than a short one finishes.
        let counting =
            records().map(|records| records.cpu).fold(Duration::ZERO, Duration::saturating_add);
        let counting =
            ledgers.iter().fold(counting, |cpu, ledger| cpu.saturating_sub(ledger.set_up));
        // A run that was killed early has recorded work but no wall time.
        let threads = ledgers.iter().filter_map(Ledger::latest_run).map(|note| note.threads).max();
        let least =
            if guards.gpu.busy.is_zero() { 1.0 / threads.unwrap_or(1).max(1) as f64 } else { 0.0 };
        let wall_per_cpu = wall.div_duration_f64(cpu).max(least);
        let shares = ledgers.iter().map(|ledger| 1.0 / f64::from(ledger.header().shard.count()));
        let own_cost = layout.cost(0..layout.units()) * shares.sum::<f64>();
        let is_settled = is_settled(cost / own_cost, units, layout.grain(), wall.min(counting));
        Self {
            is_settled,
            cpu: (cost > 0.0 && !counting.is_zero()).then(|| counting.as_secs_f64() / cost),
            wall_per_cpu,
        }
    }

    pub fn cpu(self, cost: f64) -> Option<Duration> {
        Duration::try_from_secs_f64(if cost == 0.0 { 0.0 } else { cost * self.cpu? }).ok()
    }

    pub fn wall(self, cost: f64) -> Option<Duration> {
        if cost == 0.0 {
            Some(Duration::ZERO)
        } else if self.is_settled {
            self.cpu(cost * self.wall_per_cpu)
        } else {
            None
        }
    }
}

/// How many of the ledgers' runs were going on at a time, on average, while any was. It is at least 1.
pub(super) fn side_by_side(ledgers: &[Ledger]) -> u32 {
    // A start is noted to the second, so only from a second later is a run sure to be going on.
    let span = |(note, tally): (Option<RunNote>, Tally)| {
        let start = note?.started?.duration_since(UNIX_EPOCH).ok()?.as_millis() as u64;
        Some(start + 1000..start.saturating_add(tally.wall.as_millis() as u64))
    };
    let spans = runs::distinct(ledgers).into_iter().filter_map(span);
    let spans = Vec::from_iter(spans.filter(|span| !span.is_empty()));
    let all: f64 = spans.iter().map(|span| (span.end - span.start) as f64).sum();
    (all / UnitSet::union(spans).len().max(1) as f64).round().max(1.0) as u32
}
