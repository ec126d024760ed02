//! What to hand over with a finished count: one ledger of it all, and how it was made.

use std::fmt::Write as _;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::Duration;

use sha2::{Digest, Sha256};

use super::counts::Counts;
use super::runs::{self, HostChecks};
use super::{Ledgers, Merged};
use crate::engine::record::Record;
use crate::error::{Error, Result};
use crate::job::shard::{Deal, Shard};
use crate::ledger::format::{Entry, Header, Repeats, RunNote};
use crate::ledger::read::{Found, Ledger};
use crate::ledger::scan::Reading;
use crate::ledger::void::findings;
use crate::ledger::write::LINE_UNITS;
use crate::simd::{Isa, Kernel};

/// How a finished job was counted.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// The SHA-256, in hex, of every unit's count in order, each in decimal and with a newline. It
    /// is the same however the job was sharded.
    pub sha256: String,
    /// How many units the job has.
    pub units: u64,
    /// How many more counts than that were made. Each was compared with the first of its unit, and
    /// is equal.
    pub repeated_units: u64,
    /// The CPU time that those took.
    pub repeated_cpu: Duration,
    /// How many units are known to have been counted on more than one host.
    pub repeated_on_other_host: u64,
    /// Likewise with more than one kernel.
    pub repeated_with_other_kernel: u64,
    /// What the runs found when they checked themselves.
    pub host_checks: Vec<HostChecks>,
    /// Every run in the ledgers, once.
    pub runs: Vec<RunNote>,
}

impl Ledgers {
    /// The count of every unit, and the work that was counted twice.
    pub(crate) fn finished(&self) -> Result<(Counts, Repeats)> {
        let Merged::Total(_) = self.merge()? else {
            return Err(Error::invalid(
                "the job is not finished: its ledgers do not hold every unit",
            ));
        };
        let counts = Counts::read(&self.ledgers, &self.coverage.units, &self.options)?;
        let mut repeats = runs::repeats(&self.ledgers, counts.len());
        if repeats.units > 0 {
            let all = runs::tally(&self.ledgers).cpu;
            repeats.cpu = counts.cpu.iter().fold(all, |rest, &needed| rest.saturating_sub(needed));
        }
        Ok((counts, repeats))
    }

    /// Describes a job that [`Self::merge`] has a total for.
    pub fn report(&self) -> Result<Report> {
        let (counts, repeats) = self.finished()?;
        let (mut digest, mut line, stop) = (Sha256::new(), String::new(), self.options.stop());
        for count in counts.iter() {
            stop.check()?;
            line.clear();
            let _ = writeln!(line, "{count}");
            digest.update(&line);
        }
        Ok(Report {
            sha256: format!("{:x}", digest.finalize()),
            units: counts.len(),
            repeated_units: repeats.units,
            repeated_cpu: repeats.cpu,
            repeated_on_other_host: repeats.other_host,
            repeated_with_other_kernel: repeats.other_kernel,
            host_checks: self.host_checks(),
            runs: runs::distinct(&self.ledgers).into_iter().filter_map(|(note, _)| note).collect(),
        })
    }

    /// Writes one ledger of a job that [`Self::merge`] has a total for: the notes and findings of
    /// all its runs, how much was counted twice, and then each unit once and in order.
    pub fn write_merged(&self, out: impl Write) -> Result<()> {
        let (counts, repeats) = self.finished()?;
        let (mut out, stop) = (BufWriter::new(out), self.options.stop());
        let failure = |cause| Error::io("cannot write the ledger", cause);
        let mut write = |line: String| out.write_all(line.as_bytes()).map_err(failure);

        let (job, units) = (self.job().clone(), counts.len());
        write(Header { job, units, shard: Shard::WHOLE, deal: Deal::Rings }.line())?;
        for (note, tally) in runs::distinct(&self.ledgers) {
            if let Some(note) = note {
                write(Entry::Run(note).line() + &Entry::Tally(tally).line())?;
            }
        }
        for finding in findings(&self.ledgers) {
            write(Entry::Fault(finding.clone()).line())?;
        }
        if repeats.units > 0 {
            write(Entry::Repeated(repeats).line())?;
        }
        for (first, &cpu) in (0..).step_by(LINE_UNITS).zip(&counts.cpu) {
            stop.check()?;
            let counts = (first..units).take(LINE_UNITS).map(|unit| counts.at(unit)).collect();
            write(Entry::Done(Record { first, counts, cpu, ..Record::default() }).line())?;
        }
        out.flush().map_err(failure)
    }

    /// Fails unless [`Self::write_merged`] would keep every count and finding of the ledger at
    /// `path`: that must be of this job, undamaged and in agreement with these, and no process may
    /// be writing it.
    pub fn may_replace(&self, path: impl AsRef<Path>) -> Result<()> {
        let path = path.as_ref();
        let refuse =
            |why: String| Err(Error::in_file(path, format!("this ledger is not replaced: {why}")));
        let reading = &mut Reading::of_files(&self.options, [path].into_iter());
        let Some(old) = Ledger::open(path, &Found::new(), reading)? else {
            return refuse("its job has yet to begin".to_owned());
        };
        let known = findings(&self.ledgers);
        if old.is_locked {
            Err(Error::LedgerLocked(path.to_owned()))
        } else if old.header().job != *self.job() {
            refuse(format!("it is of another job ({})", old.header().job))
        } else if let Some((line, _)) = old.damage.first.first() {
            refuse(format!("line {line} is damaged, and may hold other work"))
        } else if let Some(finding) = old.findings().find(|finding| !known.contains(finding)) {
            refuse(format!("it notes that {finding}"))
        } else {
            let (all, planning) = ([&self.ledgers[..], &[old]].concat(), self.options.stop());
            let together = Self::of(all, Isa::new(Kernel::Auto)?, &self.options, &planning)?;
            together.coverage.sum().map(drop).or_else(|cause| refuse(cause.to_string()))
        }
    }
}
