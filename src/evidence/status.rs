//! How far a job has come, and how long it has left.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::{Duration, SystemTime};

use super::Ledgers;
use super::pace::Pace;
use crate::engine::layout::Layout;
use crate::engine::units::UnitSet;
use crate::evidence::coverage::recorded;
use crate::evidence::runs;
use crate::job::shard::Shard;
use crate::ledger::format::Tally;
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
        let (left, Tally { wall, cpu, .. }) =
            (UnitSet::all(layout).without(&recorded(&self.ledgers)), runs::tally(&self.ledgers));
        let (cost_left, pace) = (left.cost(layout), Pace::of(&self.ledgers, layout));

        // Shards run side by side, so the job ends with the slowest. One that has no pace of its
        // own, or has not started, is taken to run as the others do.
        let mut slowest = Some(Duration::ZERO);
        let (mut started, mut each) = (Vec::new(), Vec::new());
        let mut wait_for =
            |pace: Pace, cost| slowest = slowest.zip(pace.wall(cost)).map(|(a, b)| a.max(b));
        for ledger in &self.ledgers {
            let own = Pace::of(std::slice::from_ref(ledger), layout);
            let units = self.plan.dealer(ledger.header.deal).units(ledger.header.shard);
            let cost = units.without(&units.without(&left)).cost(layout);
            wait_for(if own.is_settled { own } else { pace }, cost);
            each.push((&*ledger.path, of_ledger(ledger, &units, own, layout)));
            started.extend(units.ranges());
        }
        started.sort_unstable_by_key(|units| units.start);
        let unstarted = left.without(&started.into_iter().collect());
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

fn of_ledger(ledger: &Ledger, units: &UnitSet, pace: Pace, layout: &Layout) -> Status {
    let (own, skipped) = (std::slice::from_ref(ledger), ledger.skipped());
    let (left, cost) = (units.without(&recorded(own)), units.cost(layout));
    let cost_left = match left.len() > skipped.units {
        true => (left.cost(layout) - skipped.share * cost).max(1e-6 * cost),
        false => 0.0,
    };
    let Tally { wall, cpu, .. } = runs::tally(own);
    Status {
        shard: ledger.header.shard,
        units: units.len(),
        units_done: units.len() - left.len(),
        units_skipped: skipped.units.min(left.len()),
        done: share_done(cost_left, cost),
        wall,
        cpu,
        cpu_left: pace.cpu(cost_left),
        wall_left: pace.wall(cost_left),
        is_running: ledger.is_locked,
        host: ledger.latest_run().map(|note| note.host.clone()),
        updated: ledger.updated,
    }
}

fn share_done(cost_left: f64, cost: f64) -> f64 {
    if cost_left == 0.0 { 1.0 } else { (1.0 - cost_left / cost).max(0.0) }
}
