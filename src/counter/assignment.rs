//! What one run is to do: its job and shard, and what the stored work leaves of them.

use std::ops::Range;
use std::path::Path;
use std::time::Duration;

use itertools::Itertools;

use super::Counter;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::evidence::coverage::{common_deal, for_shell, recorded, void_work};
use crate::evidence::{Ledgers, runs};
use crate::job::plan::Plan;
use crate::job::request::Request;
use crate::job::shard::{self, Deal, Shard};
use crate::job::{Algorithm, Job};
use crate::ledger::files::{ledgers_in, read_header};
use crate::ledger::finding::Finding;
use crate::ledger::format::{Header, Tally};
use crate::ledger::locked::Locked;
use crate::ledger::read::{Ledger, read_all};
use crate::ledger::scan::{Ends, Reading};
use crate::ledger::void::findings;
use crate::simd::Isa;

/// Planning may run this long past the time limit, so that even the shortest run starts its ledger.
const PLANNING_GRACE: Duration = Duration::from_millis(500);

/// Which units of its job a run takes.
pub(super) enum Portion {
    /// The counter's shard, or else that of its ledger.
    Own,
    /// All, as one unit, since only their sum is wanted and the board is tiny.
    Tiny,
    /// Some consecutive shards of so many, together.
    Shards(Range<u32>, u32),
    Units(UnitSet),
}

/// Making one writes nothing.
pub(super) struct Assignment {
    pub header: Header,
    pub plan: Plan,
    /// The units of its shard, and those of them that have no record that counts.
    pub mine: UnitSet,
    pub left: UnitSet,
    /// The sum of all stored work, and what that took.
    pub sum: i128,
    pub spent: Tally,
    /// `None` if there is no ledger, or nothing to add to it.
    pub destination: Option<Destination>,
}

/// The run's own ledger.
pub(super) struct Destination {
    /// Unless the file has yet to be made.
    pub locked: Option<Locked>,
    /// Unless it has yet to get its header.
    pub ends: Option<Ends>,
    /// The units of its shard that only other ledgers have.
    pub skipped: UnitSet,
    /// The ids of the failed runs.
    pub failed: Vec<u32>,
    /// The findings of other ledgers that it must note, or its void records would count again
    /// whenever it is read without those.
    pub findings: Vec<Finding>,
}

impl Assignment {
    pub fn of(counter: &Counter, isa: Isa, stop: &Stop, portion: Portion) -> Result<Self> {
        let (locked, ledgers, own_path) = read(counter)?;
        let own_header = own_path.map(|_| ledgers[0].header().clone());
        let shard = counter.shard.or(own_header.as_ref().map(|own| own.shard)).unwrap_or_default();
        let grace = if counter.ledger.is_some() { PLANNING_GRACE } else { Duration::ZERO };
        let limit = stop.time_left().map(|left| left.saturating_add(grace));
        let planning = counter.options.stop().after(limit);
        let (job, plan, ledgers, done, sum) = if ledgers.is_empty() {
            let request = match portion {
                Portion::Tiny => Request {
                    algorithm: Algorithm::Backtrack,
                    split_rows: Some(0),
                    ..counter.request
                },
                _ => counter.request,
            };
            let (job, plan) = request.plan(&counter.board, isa, &planning)?;
            (job, plan, ledgers, UnitSet::default(), 0)
        } else {
            let stored = Ledgers::of(ledgers, isa, &counter.options, &planning)?;
            let void = void_work(&stored.ledgers, &stored.coverage.units);
            stored.warnings().iter().chain(&void).for_each(|warning| counter.warn(warning));
            let (job, sum) = (stored.job().clone(), stored.coverage.sum()?);
            (job, stored.plan, stored.ledgers, stored.coverage.units, sum)
        };
        if counter.request.unique {
            job.board.allow_unique()?;
        }

        let shards = if let Portion::Shards(_, shards) = portion { shards } else { shard.count() };
        let deal = match &own_header {
            _ if shards == 1 || !job.has_deals() => Deal::Rings,
            Some(own) => own.deal,
            None => counter
                .deal
                .or_else(|| usual_deal(counter, &job, shard, &ledgers))
                .unwrap_or(Deal::Blocks),
        };
        let header = Header { job, units: plan.layout().units(), shard, deal };
        let dealer = plan.dealer(deal);
        let mine = match portion {
            Portion::Own | Portion::Tiny => dealer.units(shard),
            Portion::Shards(indexes, _) => dealer.units_of_several(indexes, shards),
            Portion::Units(units) => units,
        };
        let left = mine.without(&done);

        let own = ledgers.iter().find(|ledger| Some(&*ledger.path) == own_path);
        let skipped = mine.without(&left).without(&recorded(own.map_or(&[], std::slice::from_ref)));
        let known = findings(&ledgers);
        let lacked = own.filter(|own| own.void_records().next().is_some()).map(|own| {
            let is_new = |finding: &&Finding| !own.findings().contains(finding);
            Vec::from_iter(known.iter().copied().filter(is_new).cloned())
        });
        let lacked = lacked.unwrap_or_default();
        let has_news = match own {
            Some(own) => has_news(counter, own, &left, &skipped) || !lacked.is_empty(),
            None if counter.ledger.is_some() => {
                locked.iter().try_for_each(|locked| locked.allow(&header))?;
                shard::unevenness(dealer.blocks(), shards).inspect(|warning| counter.warn(warning));
                true
            }
            None => false,
        };
        let destination = has_news.then(|| Destination {
            locked,
            ends: own.map(|own| own.ends.clone()),
            skipped,
            failed: known.iter().flat_map(|it| it.runs.clone()).collect(),
            findings: lacked,
        });
        Ok(Self { header, plan, mine, left, sum, spent: runs::tally(&ledgers), destination })
    }
}

/// Locks the counter's own ledger, and reads it and those that it skips. If the own one holds a
/// job, it comes first, and its path is returned too.
fn read(counter: &Counter) -> Result<(Option<Locked>, Vec<Ledger>, Option<&Path>)> {
    let Counter { options, found, .. } = counter;
    let (path, skipped) = (counter.ledger.as_deref(), counter.skip.iter().map(|path| &**path));
    if path.is_none() && counter.shard.is_some_and(|shard| shard != Shard::WHOLE) {
        return Err(Error::invalid("a shard needs a ledger to record its part in"));
    } else if path.is_none() && counter.skip.is_empty() {
        return Ok((None, Vec::new(), None));
    }
    let warn = |warning: &str| counter.warn(warning);
    let reading = &mut Reading::of_files(options, skipped.clone().chain(path));
    let locked = path.map(|path| Locked::open(path, &warn)).transpose()?.flatten();
    let own = locked.as_ref().map(|it| Ledger::read(&it.path, &it.file, found, reading));
    let mut ledgers = Vec::from_iter(own.transpose()?.flatten());
    let own_path = path.filter(|_| !ledgers.is_empty());
    ledgers.extend(read_all(skipped, path, found, reading, |warning| warn(&warning))?);
    if let Some(first) = ledgers.first()
        && let Some(cause) = mismatch(counter, first, own_path.is_some())
    {
        return Err(Error::in_file(&first.path, cause));
    }
    Ok((locked, ledgers, own_path))
}

/// Why a ledger does not suit what the counter asks for, if it does not.
fn mismatch(counter: &Counter, ledger: &Ledger, is_own: bool) -> Option<String> {
    let (Header { job, shard, deal, .. }, asked) = (ledger.header(), &counter.board);
    let how = "to resume it, name the ledger and no size or board";
    if let Some(what) = counter.request.conflict(asked, job) {
        return Some(format!(
            "this is the ledger of another job ({job}), which differs in its {what} from the one asked for ({asked}); {how}"
        ));
    }
    match (counter.shard.filter(|wanted| wanted != shard), counter.deal) {
        _ if !is_own => None,
        (Some(Shard::WHOLE), _) => Some(format!(
            "this is the ledger of shard {shard}, which has no total; `nqueens count --ledger {0}` resumes that shard, and `nqueens count{1} --ledger NEW --skip {0}` counts all the rest",
            for_shell(&ledger.path),
            if counter.is_unique() { " --unique" } else { "" }
        )),
        (Some(_), _) => {
            Some(format!("this is the ledger of shard {shard}; give another shard its own file"))
        }
        (None, Some(wanted)) if wanted != *deal && *shard != Shard::WHOLE && job.has_deals() => {
            Some(format!("this shard was dealt {deal}; give one of {wanted} its own file"))
        }
        (None, _) => None,
    }
}

/// Whether a run has anything to add to a ledger: work, a question, or what it leaves to others.
fn has_news(counter: &Counter, own: &Ledger, left: &UnitSet, skipped: &UnitSet) -> bool {
    let before = own.skipped().units;
    if before > skipped.len() {
        counter.warn(&format!(
            "the last run skipped {before} units that other ledgers hold, so {} will now be counted again; give the same --skip to avoid that",
            before - skipped.len()
        ));
    }
    let asked = own.asked();
    let is_asked = asked.contains(&counter.is_unique()) || asked.is_empty() && !counter.is_unique();
    !left.is_empty() || before != skipped.len() || !is_asked
}

/// The deal of the shards that a new one skips, or else rings if one in its folder has those.
fn usual_deal(counter: &Counter, job: &Job, shard: Shard, skipped: &[Ledger]) -> Option<Deal> {
    // A shard that is being split has a number of shards that divides the new one.
    let is_related =
        |other: &Header| other.job == *job && shard.count().is_multiple_of(other.shard.count());
    common_deal(skipped.iter().filter(|ledger| is_related(ledger.header()))).or_else(|| {
        let folder = std::path::absolute(counter.ledger.as_ref()?).ok()?.parent()?.to_owned();
        let headers =
            ledgers_in(&folder).ok()?.into_iter().flat_map(|path| read_header(&path).ok()?);
        headers
            .filter(is_related)
            .find_map(|other| other.division().filter(|&deal| deal == Deal::Rings))
    })
}
