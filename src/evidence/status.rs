//! How far a job has come, and how long it has left.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Ledgers;
use crate::engine::layout::Layout;
use crate::engine::progress::is_settled;
use crate::engine::units::UnitSet;
use crate::evidence::coverage::{recorded, time_spent};
use crate::job::plan::Plan;
use crate::job::shard::Shard;
use crate::ledger::read::Ledger;

/// How far a job, or one shard of it, has come.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Status {
    /// The part of the job that this describes.
    pub shard: Shard,
    /// How many units that part has.
    pub units: u64,
    /// How many of them are recorded: in the ledger or, for the job, in any.
    pub units_done: u64,
    /// How many more the ledger's latest run left to other ledgers.
    pub units_skipped: u64,
    /// The share of the expected work that is finished or skipped, from 0 to 1.
    pub done: f64,
    /// The wall time of all runs without their pauses, added up.
    pub wall: Duration,
    /// The CPU time of the recorded work.
    pub cpu: Duration,
    /// The CPU time left, at the pace so far, once it has one.
    pub cpu_left: Option<Duration>,
    /// The wall time left for runs like those so far, with all shards side by side. It is known
    /// once the pace has settled; until then, `cpu_left` is rough.
    pub wall_left: Option<Duration>,
    /// Whether a process holds the lock to write. Where a file system has no locks, it is false.
    pub is_running: bool,
    /// The machine of the latest run. A job has one only if all its ledgers have the same.
    pub host: Option<String>,
    /// When work was last saved.
    pub updated: Option<SystemTime>,
}

impl Ledgers {
    /// The status of the whole job, and of each ledger's shard. A ledger's own does not depend on
    /// the others.
    pub fn status(&self) -> (Status, Vec<(&Path, Status)>) {
        let layout = self.plan.layout();
        let each: Vec<_> = self
            .ledgers
            .iter()
            .map(|ledger| (&*ledger.path, of_ledger(ledger, &self.plan)))
            .collect();
        let (left, (wall, cpu)) =
            (UnitSet::all(layout).without(&recorded(&self.ledgers)), time_spent(&self.ledgers));
        let (cost_left, pace) = (left.cost(layout), Pace::of(&self.ledgers, layout));

        // Shards run side by side, so the job ends with the slowest. One that has no pace of its
        // own, or has not started, is taken to run as the others do.
        let mut slowest = Some(Duration::ZERO);
        let mut unstarted = left.clone();
        let mut wait_for =
            |pace: Pace, cost| slowest = slowest.zip(pace.wall(cost)).map(|(a, b)| a.max(b));
        for ledger in &self.ledgers {
            let (own, units) =
                (Pace::of(std::slice::from_ref(ledger), layout), units_of(ledger, &self.plan));
            wait_for(
                if own.is_settled { own } else { pace },
                units.without(&units.without(&left)).cost(layout),
            );
            unstarted = unstarted.without(&units);
        }
        wait_for(pace, unstarted.cost(layout) / self.owners(&unstarted).len().max(1) as f64);

        let hosts = BTreeSet::from_iter(each.iter().map(|(_, status)| &status.host));
        let job = Status {
            shard: Shard::WHOLE,
            units: layout.units(),
            units_done: layout.units() - left.len(),
            units_skipped: 0,
            done: share_done(cost_left, layout.cost(0..layout.units())),
            wall,
            cpu,
            cpu_left: pace.cpu(cost_left),
            wall_left: slowest,
            is_running: each.iter().any(|(_, status)| status.is_running),
            host: hosts.first().filter(|_| hosts.len() == 1).and_then(|&host| host.clone()),
            updated: each.iter().filter_map(|(_, status)| status.updated).max(),
        };
        (job, each)
    }
}

fn units_of(ledger: &Ledger, plan: &Plan) -> UnitSet {
    plan.dealer(ledger.header.deal).units(ledger.header.shard)
}

fn of_ledger(ledger: &Ledger, plan: &Plan) -> Status {
    let layout = plan.layout();
    let (own, skipped, units) =
        (std::slice::from_ref(ledger), ledger.skipped(), units_of(ledger, plan));
    let (left, cost, pace) =
        (units.without(&recorded(own)), units.cost(layout), Pace::of(own, layout));
    let cost_left = match left.len() > skipped.units {
        true => (left.cost(layout) - skipped.share * cost).max(1e-6 * cost),
        false => 0.0,
    };
    Status {
        shard: ledger.header.shard,
        units: units.len(),
        units_done: units.len() - left.len(),
        units_skipped: skipped.units.min(left.len()),
        done: share_done(cost_left, cost),
        wall: ledger.wall,
        cpu: ledger.cpu,
        cpu_left: pace.cpu(cost_left),
        wall_left: pace.wall(cost_left),
        is_running: ledger.is_locked,
        host: ledger.runs.last().map(|(note, _)| note.host.clone()),
        updated: ledger.updated,
    }
}

fn share_done(cost_left: f64, cost: f64) -> f64 {
    if cost_left == 0.0 { 1.0 } else { (1.0 - cost_left / cost).max(0.0) }
}

/// How fast some ledgers' runs went.
#[derive(Clone, Copy)]
struct Pace {
    /// CPU seconds for each modelled one.
    cpu: Option<f64>,
    wall_per_cpu: f64,
    /// Whether it rests on enough work to be shown.
    is_settled: bool,
}

impl Pace {
    fn of(ledgers: &[Ledger], layout: &Layout) -> Self {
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
        let is_settled = is_settled(cost / own_cost, units, wall.min(counting));
        Self {
            is_settled,
            cpu: (cost > 0.0 && !counting.is_zero()).then(|| counting.as_secs_f64() / cost),
            wall_per_cpu,
        }
    }

    fn cpu(self, cost: f64) -> Option<Duration> {
        if cost == 0.0 {
            Some(Duration::ZERO)
        } else {
            Duration::try_from_secs_f64(cost * self.cpu?).ok()
        }
    }

    fn wall(self, cost: f64) -> Option<Duration> {
        if cost == 0.0 {
            Some(Duration::ZERO)
        } else {
            self.cpu(cost * self.wall_per_cpu).filter(|_| self.is_settled)
        }
    }
}
