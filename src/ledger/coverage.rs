//! What several ledgers of one job hold together.

use std::collections::BTreeMap;
use std::time::Duration;

use super::format::MAX_COUNT;
use super::read::{Indexed, Ledger, Place};
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::job::plan::Plan;
use crate::simd::Isa;

#[derive(Default)]
pub(crate) struct Coverage {
    pub units: UnitSet,
    /// Each unit counts once, however often it was run.
    pub sum: i128,
}

impl Coverage {
    /// Fails if two records disagree about a unit.
    pub fn of(ledgers: &[Ledger]) -> Result<Self> {
        let records = in_order(ledgers);
        // The counts of overlapping records that later ones could still overlap.
        let mut window: BTreeMap<u64, (i128, Place)> = BTreeMap::new();
        let (mut sum, mut end) = (0_i128, 0);
        for (i, &(ledger, record)) in records.iter().enumerate() {
            let overlaps_next =
                records.get(i + 1).is_some_and(|(_, next)| next.units.start < record.units.end);
            if record.units.start < end || overlaps_next {
                window = window.split_off(&record.units.start);
                for (unit, count) in record.units.clone().zip(ledger.counts(record)?) {
                    let here = Place(ledger, record.line);
                    match window.get(&unit) {
                        Some((known, there)) if *known != count => {
                            return Err(Error::Mismatch(format!(
                                "ledgers disagree on unit {unit}: {there} has {known}, but {here} has {count}"
                            )));
                        }
                        Some(_) => {}
                        None => {
                            sum = sum.saturating_add(count);
                            window.insert(unit, (count, here));
                        }
                    }
                }
            } else {
                sum = sum.saturating_add(record.sum);
            }
            end = end.max(record.units.end);
        }
        if sum.unsigned_abs() >= MAX_COUNT {
            return Err(Error::Mismatch(
                "the ledgers add up to more solutions than any board has".to_owned(),
            ));
        }
        Ok(Self { units: recorded(ledgers), sum })
    }
}

fn in_order(ledgers: &[Ledger]) -> Vec<(&Ledger, &Indexed)> {
    let mut records: Vec<_> = ledgers
        .iter()
        .flat_map(|ledger| ledger.records.iter().map(move |record| (ledger, record)))
        .collect();
    records.sort_by_key(|(_, record)| record.units.start);
    records
}

/// The units that any of the ledgers has a record of.
pub(crate) fn recorded(ledgers: &[Ledger]) -> UnitSet {
    in_order(ledgers).into_iter().map(|(_, record)| record.units.clone()).collect()
}

/// The wall and the CPU time of all their runs.
pub(crate) fn time_spent(ledgers: &[Ledger]) -> (Duration, Duration) {
    let total = |time: fn(&Ledger) -> Duration| {
        ledgers.iter().map(time).fold(Duration::ZERO, Duration::saturating_add)
    };
    (total(|ledger| ledger.wall), total(|ledger| ledger.cpu))
}

/// The plan of the job that all of one or more ledgers must belong to.
pub(crate) fn common_plan(ledgers: &[Ledger], isa: Isa) -> Result<Plan> {
    let first = &ledgers[0];
    if let Some(other) = ledgers.iter().find(|other| other.header.job != first.header.job) {
        return Err(Error::invalid(format!(
            "{} and {} are ledgers of different jobs: {}, and {}",
            first.path.display(),
            other.path.display(),
            first.header.job,
            other.header.job
        )));
    }
    let plan =
        Plan::of(&first.header.job, isa).map_err(|cause| Error::in_file(&first.path, cause))?;
    let units = plan.layout().units();
    match ledgers.iter().find(|ledger| ledger.header.units != units) {
        Some(odd) => Err(Error::in_file(
            &odd.path,
            format!("the header says {} units, but the job has {units}", odd.header.units),
        )),
        None => Ok(plan),
    }
}
