//! What to hand over with a finished count: one ledger of it all, and how it was made.

use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::{Ledgers, Merged};
use crate::engine::record::Record;
use crate::error::{Error, Result};
use crate::evidence::coverage::{each_unit, in_order};
use crate::evidence::runs;
use crate::job::shard::{Deal, Shard};
use crate::ledger::format::{Entry, Header, RunNote};
use crate::ledger::read::{Indexed, Ledger};
use crate::ledger::write::LINE_UNITS;

/// How a finished job was counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The SHA-256, in hex, of every unit's count in order, each in decimal and with a newline. It
    /// is the same however the job was sharded.
    pub sha256: String,
    /// How many units the job has.
    pub units: u64,
    /// How many more counts than that were recorded. They all agree.
    pub repeated_units: u64,
    /// The CPU time that those took.
    pub repeated_cpu: Duration,
    /// Every run in the ledgers, once.
    pub runs: Vec<RunNote>,
}

impl Ledgers {
    /// Describes a job that [`Self::merge`] has a total for.
    pub fn report(&self) -> Result<Report> {
        let Merged::Total(_) = self.merge()? else {
            return Err(Error::invalid("the job is not finished"));
        };
        let mut digest = Sha256::new();
        let mut needed_cpu = Duration::ZERO;
        each_unit(&in_order(&self.ledgers), |_, count, record| {
            digest.update(format!("{count}\n"));
            needed_cpu = needed_cpu.saturating_add(cpu_per_unit(record));
            Ok(())
        })?;
        let units = self.plan.layout().units();
        let all = runs::tally(&self.ledgers);
        let repeated_units = all.units.saturating_sub(units);
        let repeated_cpu = all.cpu.saturating_sub(needed_cpu);
        Ok(Report {
            sha256: format!("{:x}", digest.finalize()),
            units,
            repeated_units,
            repeated_cpu: if repeated_units > 0 { repeated_cpu } else { Duration::ZERO },
            runs: runs::distinct(&self.ledgers).into_iter().filter_map(|(note, _)| note).collect(),
        })
    }

    /// Writes one ledger of a job that [`Self::merge`] has a total for: the notes of all its runs,
    /// how much was counted twice, and then each unit once and in order.
    pub fn write_merged(&self, out: impl Write) -> Result<()> {
        let Report { units, repeated_units, repeated_cpu, .. } = self.report()?;
        let mut out = BufWriter::new(out);
        let failure = |cause| Error::io("cannot write the ledger", cause);
        let mut write = |line: String| out.write_all(line.as_bytes()).map_err(failure);
        write(
            Header { job: self.job.clone(), units, shard: Shard::WHOLE, deal: Deal::Rings }.line(),
        )?;
        for (note, tally) in runs::distinct(&self.ledgers) {
            if let Some(note) = note {
                write(Entry::Run(note).line() + &Entry::Tally(tally).line())?;
            }
        }
        if repeated_units > 0 {
            write(Entry::Repeated { units: repeated_units, cpu: repeated_cpu }.line())?;
        }
        let mut line = Record::default();
        each_unit(&in_order(&self.ledgers), |unit, count, record| {
            line.counts.push(count);
            line.cpu = line.cpu.saturating_add(cpu_per_unit(record));
            if line.counts.len() < LINE_UNITS && unit + 1 < units {
                return Ok(());
            }
            let next = Record { first: unit + 1, ..Record::default() };
            write(Entry::Done(std::mem::replace(&mut line, next)).line())
        })?;
        out.flush().map_err(failure)
    }

    /// Fails unless [`Self::write_merged`] would keep all that the ledger at `path` holds: that must
    /// be of this job, undamaged and in agreement with these, and no process may be writing it.
    pub fn may_replace(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let refuse =
            |why: String| Err(Error::in_file(path, format!("this ledger is not replaced: {why}")));
        let Some(old) = Ledger::open(path)? else {
            return refuse("its job has yet to begin".to_owned());
        };
        let records = in_order(self.ledgers.iter().chain([&old]));
        if old.is_locked {
            Err(Error::LedgerLocked(path.to_owned()))
        } else if old.header.job != self.job {
            refuse(format!("it is of another job ({})", old.header.job))
        } else if let Some((line, _)) = old.damaged.first() {
            refuse(format!("line {line} is damaged, and may hold other work"))
        } else {
            each_unit(&records, |_, _, _| Ok(())).or_else(|cause| refuse(cause.to_string()))
        }
    }
}

fn cpu_per_unit(record: &Indexed) -> Duration {
    record.cpu.div_f64(record.len() as f64)
}
