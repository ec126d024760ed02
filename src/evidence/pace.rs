//! How fast runs went, which gives the time that is left.

use std::time::Duration;

use super::coverage::time_spent;
use crate::engine::layout::Layout;
use crate::engine::progress::is_settled;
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
    pub fn of(ledgers: &[Ledger], layout: &Layout) -> Self {
        let (records, (wall, cpu)) =
            (|| ledgers.iter().flat_map(|ledger| &ledger.records), time_spent(ledgers));
        let cost: f64 = records().map(|record| layout.cost(record.units.clone())).sum();
        let units = records().map(|record| record.units.end - record.units.start).sum();
        // Every run repeats its set-up, which then serves far more units than a short one finishes.
        let counting = ledgers.iter().fold(cpu, |cpu, ledger| cpu.saturating_sub(ledger.set_up));
        // A run that was killed early has recorded work but no wall time.
        let threads = ledgers
            .iter()
            .filter_map(|ledger| ledger.runs.last())
            .map(|(note, _)| note.threads)
            .max();
        let wall_per_cpu = wall.div_duration_f64(cpu).max(1.0 / threads.unwrap_or(1).max(1) as f64);
        let own_cost: f64 = ledgers
            .iter()
            .map(|ledger| layout.cost(0..layout.units()) / f64::from(ledger.header.shard.count()))
            .sum();
        let is_settled = is_settled(cost / own_cost, units, layout.grain(), wall.min(counting));
        Self {
            is_settled,
            cpu: (cost > 0.0 && !counting.is_zero()).then(|| counting.as_secs_f64() / cost),
            wall_per_cpu,
        }
    }

    pub fn cpu(self, cost: f64) -> Option<Duration> {
        if cost == 0.0 {
            Some(Duration::ZERO)
        } else {
            Duration::try_from_secs_f64(cost * self.cpu?).ok()
        }
    }

    pub fn wall(self, cost: f64) -> Option<Duration> {
        if cost == 0.0 {
            Some(Duration::ZERO)
        } else {
            self.cpu(cost * self.wall_per_cpu).filter(|_| self.is_settled)
        }
    }
}
