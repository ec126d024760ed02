//! What several ledgers of one job hold together.

use std::collections::VecDeque;

use itertools::Itertools;

use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::job::plan::Plan;
use crate::job::request::Request;
use crate::job::shard::Deal;
use crate::ledger::format::{Header, MAX_COUNT};
use crate::ledger::read::{Indexed, Ledger};
use crate::simd::Isa;

pub(crate) struct Coverage {
    pub units: UnitSet,
    /// Each unit counts once, however often it was run.
    pub sum: i128,
}

impl Coverage {
    /// Fails if two records disagree about a unit.
    pub fn of(ledgers: &[Ledger]) -> Result<Self> {
        let mut sum = 0_i128;
        // Only records that overlap need to be read again.
        let records = in_order(ledgers);
        let (mut overlapping, mut end) = (Vec::new(), 0);
        for (i, &(ledger, record)) in records.iter().enumerate() {
            let next_start = records.get(i + 1).map_or(u64::MAX, |(_, next)| next.units.start);
            if record.units.start < end || next_start < record.units.end {
                overlapping.push((ledger, record));
            } else {
                sum = sum.saturating_add(record.sum);
            }
            end = end.max(record.units.end);
        }
        each_unit(&overlapping, |_, count, _| {
            sum = sum.saturating_add(count);
            Ok(())
        })?;
        if sum.unsigned_abs() >= MAX_COUNT {
            return Err(Error::Mismatch(
                "the ledgers add up to more solutions than any board has".to_owned(),
            ));
        }
        Ok(Self { units: recorded(ledgers), sum })
    }
}

/// Calls `visit` once for each unit of `records`, which are in order, with its count and the first
/// record that has it. Fails if another record disagrees.
pub(crate) fn each_unit(
    records: &[(&Ledger, &Indexed)],
    mut visit: impl FnMut(u64, i128, &Indexed) -> Result<()>,
) -> Result<()> {
    // The counts that later records could still overlap, up to `end`.
    let (mut window, mut end) = (VecDeque::<(i128, &Ledger, u64)>::new(), 0_u64);
    for &(ledger, record) in records {
        window.drain(..window.len() - end.saturating_sub(record.units.start) as usize);
        for (i, (unit, count)) in record.units.clone().zip(ledger.counts(record)?).enumerate() {
            match window.get(i) {
                Some(&(known, other, line)) if known != count => {
                    let (there, here) = (other.place(line), ledger.place(record.line));
                    return Err(Error::Mismatch(format!(
                        "ledgers disagree on unit {unit}: {there} has {known}, but {here} has {count}"
                    )));
                }
                Some(_) => {}
                None => {
                    visit(unit, count, record)?;
                    window.push_back((count, ledger, record.line));
                }
            }
        }
        end = end.max(record.units.end);
    }
    Ok(())
}

/// All records, by their first unit.
pub(crate) fn in_order<'a>(
    ledgers: impl IntoIterator<Item = &'a Ledger>,
) -> Vec<(&'a Ledger, &'a Indexed)> {
    let own = |ledger: &'a Ledger| ledger.records.iter().map(move |record| (ledger, record));
    ledgers.into_iter().flat_map(own).sorted_by_key(|(_, record)| record.units.start).collect()
}

/// The units that any of the ledgers has a record of.
pub(crate) fn recorded(ledgers: &[Ledger]) -> UnitSet {
    in_order(ledgers).into_iter().map(|(_, record)| record.units.clone()).collect()
}

/// The plan of the job that all of one or more ledgers must belong to.
pub(crate) fn common_plan(ledgers: &[Ledger], isa: Isa, stop: &Stop) -> Result<Plan> {
    let Ledger { path, header: Header { job, .. }, .. } = &ledgers[0];
    if let Some(other) = ledgers.iter().find(|other| other.header.job != *job) {
        let both = format!("{} and {}", path.display(), other.path.display());
        return Err(Error::invalid(format!(
            "{both} are ledgers of different jobs: {job}, and {}",
            other.header.job
        )));
    }
    let (_, plan) = match Request::default().of_job(job).plan(&job.board, isa, stop) {
        Err(Error::Invalid(cause)) => Err(Error::in_file(path, cause)),
        planned => planned,
    }?;
    let units = plan.layout().units();
    match ledgers.iter().find(|ledger| ledger.header.units != units) {
        Some(odd) => Err(Error::in_file(
            &odd.path,
            format!("the header says {} units, but the job has {units}", odd.header.units),
        )),
        None => Ok(plan),
    }
}

/// The deal that holds the most work among ledgers of one job, unless none is of a shard.
pub(crate) fn common_deal<'a>(ledgers: impl Iterator<Item = &'a Ledger>) -> Option<Deal> {
    let units = |ledger: &Ledger| ledger.records.iter().map(Indexed::len).sum::<u64>();
    let each = ledgers.filter_map(|ledger| Some((ledger.header.division()?, units(ledger))));
    Some(each.into_grouping_map().sum().into_iter().max_by_key(|&(deal, units)| (units, deal))?.0)
}
