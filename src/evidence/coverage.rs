//! What several ledgers of one job hold together.

use std::collections::BTreeSet;
use std::path::Path;

use itertools::Itertools;

use super::counts::{Counts, sources};
use crate::engine::options::RunOptions;
use crate::engine::stop::Stop;
use crate::engine::units::{Gatherer, UnitSet};
use crate::error::{Error, Result};
use crate::job::plan::Plan;
use crate::job::request::Request;
use crate::job::shard::Deal;
use crate::ledger::format::MAX_COUNT;
use crate::ledger::read::Ledger;
use crate::ledger::scan::place;
use crate::ledger::void::findings;
use crate::simd::Isa;

pub(crate) struct Coverage {
    /// The units that have a record.
    pub units: UnitSet,
    /// Their sum with each unit once, or why there is none.
    sum: Result<i128, String>,
}

impl Coverage {
    /// Every repeated count is compared with the first.
    pub fn of(ledgers: &[Ledger], options: &RunOptions) -> Result<Self> {
        let all = || ledgers.iter().flat_map(Ledger::records);
        let ranges =
            all().flat_map(|records| records.units.ranges().chain(records.repeated.ranges()));
        let (units, repeated) = Gatherer::from_iter(ranges).finish();
        let repeats = Counts::read(ledgers, &repeated, options)?;

        let size = all().map(|records| records.size).fold(0, u128::saturating_add);
        let sum = all().map(|records| records.sum).fold(0, i128::wrapping_add);
        let sum = sum.wrapping_sub(repeats.excess);
        let sum = if let Some(unit) = repeats.disputed {
            Err(dispute(ledgers, unit, options)?)
        } else if size > i128::MAX.unsigned_abs() || sum.unsigned_abs() >= MAX_COUNT {
            Err("the ledgers add up to more solutions than any board has".to_owned())
        } else {
            Ok(sum)
        };
        Ok(Self { units, sum })
    }

    /// Fails if two records disagree about a unit.
    pub fn sum(&self) -> Result<i128> {
        self.sum.clone().map_err(Error::Mismatch)
    }
}

/// Names two records that disagree about a unit, and the command that settles which is right.
fn dispute(ledgers: &[Ledger], unit: u64, options: &RunOptions) -> Result<String> {
    let sources = sources(ledgers, &BTreeSet::from([unit]), options)?;
    let two = Vec::from_iter(sources.iter().unique_by(|source| source.count).take(2));
    let says = two.iter().map(|it| format!("{} has {}", place(it.path, it.line), it.count));
    let paths = two.iter().map(|source| for_shell(source.path)).dedup().join(" ");
    Ok(format!(
        "ledgers disagree on unit {unit}: {}; `nqueens audit {paths} --unit {unit}` names the wrong line",
        says.format(", but ")
    ))
}

/// A path as one word of a command, which no shell expands and no parser takes for an option.
pub(crate) fn for_shell(path: &Path) -> String {
    let text = path.to_string_lossy();
    let start = if text.starts_with('-') { "./" } else { "" };
    let word = format!("{start}{text}");
    shlex::try_quote(&word).expect("a path that was opened has no NUL").into_owned()
}

/// The units that any of the ledgers has a record of.
pub(crate) fn recorded(ledgers: &[Ledger]) -> UnitSet {
    let records = ledgers.iter().flat_map(Ledger::records);
    UnitSet::union(records.flat_map(|records| records.units.ranges()))
}

/// If some work of failed runs is not among the units that are `covered`: a sentence that says so.
pub(crate) fn void_work(ledgers: &[Ledger], covered: &UnitSet) -> Option<String> {
    let void = ledgers.iter().flat_map(Ledger::void_records);
    let void = UnitSet::union(void.flat_map(|records| records.units.ranges()));
    let units = void.without(covered).len();
    (units > 0).then(|| {
        let findings = findings(ledgers).into_iter().join("; ");
        let noun = if units == 1 { "unit" } else { "units" };
        format!("{findings}, so {units} {noun} must be counted again")
    })
}

/// Fails unless all ledgers belong to one job.
pub(crate) fn require_one_job(ledgers: &[Ledger]) -> Result<()> {
    match ledgers.iter().find(|other| other.header().job != ledgers[0].header().job) {
        None => Ok(()),
        Some(other) => Err(Error::invalid(format!(
            "{} and {} are ledgers of different jobs: {}, and {}",
            ledgers[0].path.display(),
            other.path.display(),
            ledgers[0].header().job,
            other.header().job
        ))),
    }
}

/// The plan of the job that all of one or more ledgers must belong to.
pub(crate) fn common_plan(ledgers: &[Ledger], isa: Isa, stop: &Stop) -> Result<Plan> {
    require_one_job(ledgers)?;
    let (path, job) = (&ledgers[0].path, &ledgers[0].header().job);
    let (_, plan) = match Request::default().of_job(job).plan(&job.board, isa, stop) {
        Err(Error::Invalid(cause)) => Err(Error::in_file(path, cause)),
        planned => planned,
    }?;
    let units = plan.layout().units();
    match ledgers.iter().find(|ledger| ledger.header().units != units) {
        Some(odd) => Err(Error::in_file(
            &odd.path,
            format!("the header says {} units, but the job has {units}", odd.header().units),
        )),
        None => Ok(plan),
    }
}

/// The deal that holds the most work among ledgers of one job, unless none is of a shard.
pub(crate) fn common_deal<'a>(ledgers: impl Iterator<Item = &'a Ledger>) -> Option<Deal> {
    let units = |ledger: &Ledger| ledger.records().map(|records| records.len).sum::<u64>();
    let each = ledgers.filter_map(|ledger| Some((ledger.header().division()?, units(ledger))));
    Some(each.into_grouping_map().sum().into_iter().max_by_key(|&(deal, units)| (units, deal))?.0)
}
