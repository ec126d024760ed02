//! How far a job has come, and how long it has left.

use std::collections::HashSet;
use std::iter::repeat_n;
use std::path::Path;
use std::time::{Duration, SystemTime};

use itertools::Itertools;

use super::Ledgers;
use super::pace::{Pace, side_by_side};
use crate::engine::layout::Layout;
use crate::engine::units::UnitSet;
use crate::evidence::coverage::recorded;
use crate::evidence::runs;
use crate::job::results::GpuUse;
use crate::job::shard::Shard;
use crate::ledger::format::{Header, Skipped, Tally};
use crate::ledger::read::Ledger;

/// How far a job, or one shard of it, has come.
#[derive(Clone, Debug, Default, PartialEq)]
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
    /// The wall time left for runs like those so far, without pauses. It is known once the pace has
    /// settled; until then, `cpu_left` is rough.
    pub wall_left: Option<Duration>,
    /// How many shards that takes to run at a time: as many as have so far, or as are running now.
    pub shards_at_a_time: u32,
    /// Whether a process holds the lock to write. Where a file system has no locks, it is false.
    pub is_running: bool,
    /// The machine of the latest run. A job has one only if all its ledgers have the same.
    pub host: Option<String>,
    /// The GPU of the latest run that had one. Its work is no part of the CPU times.
    pub gpu: Option<GpuUse>,
    /// When work was last saved.
    pub updated: Option<SystemTime>,
}

impl Ledgers {
    /// The status of the whole job, and of each ledger's shard. A ledger's own does not depend on
    /// the others.
    pub fn status(&self) -> (Status, Vec<(&Path, Status)>) {
        let layout = self.costs.get_or_init(|| {
            let latest = self.ledgers.iter().filter_map(Ledger::latest_run);
            self.plan.costed_as(latest.map(|note| note.grain).max().unwrap_or_default())
        });
        let all = UnitSet::all(layout);
        let pace = Pace::of(&self.ledgers, layout);
        let left = all.without(&self.coverage.units);

        // A shard that has no pace of its own, or has not started, is taken to run as the others do.
        let (mut started, mut each, mut waits) = (HashSet::new(), Vec::new(), Vec::new());
        let mut begun = Vec::new();
        for ledger in &self.ledgers {
            let alone = std::slice::from_ref(ledger);
            let Header { shard, deal, .. } = ledger.header();
            let own = Pace::of(alone, layout);
            let units = self.plan.dealer(*deal).units(*shard);
            // What two ledgers of one shard have left needs counting only once.
            if started.insert((shard, deal)) {
                let cost = units.shared_with(&left).cost(layout);
                waits.push(if own.is_settled { own } else { pace }.wall(cost));
            }
            let status = status(alone, &units, ledger.skipped(), own, layout);
            each.push((&*ledger.path, Status { shard: *shard, ..status }));
            begun.extend(units.ranges());
        }
        let unstarted = left.without(&UnitSet::union(begun));
        let shards = self.owners(&unstarted).len();
        waits.extend(repeat_n(pace.wall(unstarted.cost(layout) / shards.max(1) as f64), shards));

        let running = each.iter().filter(|(_, own)| own.is_running).count() as u32;
        let shards_at_a_time = running.max(side_by_side(&self.ledgers));
        // The job ends when the work is shared out, but not before its slowest shard.
        let wall_left = waits.into_iter().collect::<Option<Vec<_>>>().map(|waits| {
            let all = waits.iter().copied().fold(Duration::ZERO, Duration::saturating_add);
            waits.into_iter().fold(all / shards_at_a_time, Duration::max)
        });
        let job = status(&self.ledgers, &all, Skipped::default(), pace, layout);
        (Status { wall_left, shards_at_a_time, ..job }, each)
    }
}

/// How far some ledgers have come with `units`.
fn status(
    ledgers: &[Ledger],
    units: &UnitSet,
    skipped: Skipped,
    pace: Pace,
    layout: &Layout,
) -> Status {
    let left = units.without(&recorded(ledgers));
    let cost = units.cost(layout);
    let cost_left = if left.len() > skipped.units {
        // The skipped share is rounded, and must not make work that is left look finished.
        (left.cost(layout) - skipped.share * cost).max(1e-6 * cost)
    } else {
        0.0
    };
    let Tally { wall, cpu, .. } = runs::tally(ledgers);
    let mut hosts = ledgers.iter().map(|ledger| Some(ledger.latest_run()?.host.clone()));
    Status {
        shard: Shard::WHOLE,
        units: units.len(),
        units_done: units.len() - left.len(),
        units_skipped: skipped.units.min(left.len()),
        done: if cost_left == 0.0 { 1.0 } else { (1.0 - cost_left / cost).max(0.0) },
        wall,
        cpu,
        cpu_left: pace.cpu(cost_left),
        wall_left: pace.wall(cost_left),
        shards_at_a_time: 1,
        is_running: ledgers.iter().any(|ledger| ledger.is_locked),
        host: hosts.all_equal_value().ok().flatten(),
        gpu: runs::gpu_use(ledgers),
        updated: ledgers.iter().filter_map(|ledger| ledger.updated).max(),
    }
}
