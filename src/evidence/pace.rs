//! How fast runs went, which gives the time that is left.

use std::time::Duration;

use super::runs;
use crate::engine::layout::Layout;
use crate::engine::progress::is_settled;
use crate::ledger::format::Tally;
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
        let records = || ledgers.iter().flat_map(Ledger::records);
        let Tally { wall, cpu, units, .. } = runs::tally(ledgers);
        let cost: f64 = records().map(|records| records.units.cost(layout)).sum();
        // Every run repeats its set-up, which then serves far more units than a short one finishes.
        let counting =
            records().map(|records| records.cpu).fold(Duration::ZERO, Duration::saturating_add);
        let counting =
            ledgers.iter().fold(counting, |cpu, ledger| cpu.saturating_sub(ledger.set_up));
        // A run that was killed early has recorded work but no wall time.
        let threads = ledgers.iter().filter_map(Ledger::latest_run).map(|note| note.threads).max();
        let wall_per_cpu = wall.div_duration_f64(cpu).max(1.0 / threads.unwrap_or(1).max(1) as f64);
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
