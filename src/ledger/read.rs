//! What one ledger holds, summed up by run. The counts themselves stay on disk.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};
use std::mem::take;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::files::{holds_no_work, identity, open};
use super::format::{Entry, Finding, Header, Repeats, RunNote, Skipped, Tally};
use super::lock::is_locked;
use super::remembered::Remembered;
use super::scan::{Ends, Line, Reading, place, scan};
use crate::engine::record::Record;
use crate::engine::units::{Gatherer, UnitSet};
use crate::error::{Error, Result};

/// How many damaged lines a ledger names.
const NAMED_DAMAGE: usize = 10;

/// The part of a ledger from one `run` line to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stint {
    /// `None` before the first `run` line, and after a damaged one.
    pub note: Option<RunNote>,
    first_line: u64,
    /// What the run did. In a merged ledger that is stated, and the last stint has the records of
    /// all.
    pub tally: Tally,
    pub is_stated: bool,
    /// What a merged ledger says it has left out.
    pub repeats: Repeats,
    pub records: Records,
    /// The checksum of its first record, which tells apart runs that noted no id.
    pub first_record: Option<u32>,
    /// Whether its latest record has no `wall` line after it, as in a merged ledger.
    pub is_unsaved: bool,
    /// Whether its records come from a run that failed its own audit. They then do not count.
    pub is_void: bool,
}

/// The records of a stint, together.
#[derive(Clone, Debug, Default)]
pub(crate) struct Records {
    /// Their units, and those of them that are there more than once.
    pub units: UnitSet,
    pub repeated: UnitSet,
    /// How many counts they hold, with repeats.
    pub len: u64,
    /// The sum of those, which is right unless `size`, their sum without signs, passes `i128::MAX`.
    pub sum: i128,
    pub size: u128,
    pub cpu: Duration,
}

#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub path: PathBuf,
    pub ends: Ends,
    /// The first has no note: it is what comes before any `run` line.
    pub stints: Vec<Stint>,
    pub findings: Vec<Finding>,
    pub damage: Damage,
    /// The part of its records' CPU time that is known to have been set-up.
    pub set_up: Duration,
    /// When work was last saved.
    pub updated: Option<SystemTime>,
    /// Whether a process was writing the file when it was read.
    pub is_locked: bool,
}

/// The lines that fail their checksum.
#[derive(Clone, Debug, Default)]
pub(crate) struct Damage {
    /// The numbers of the first few, and whether each was a header.
    pub first: Vec<(u64, bool)>,
    more: u64,
    /// Whether one may have been a `run` line, which says what was asked.
    pub hides_question: bool,
}

/// A pass over some ledgers, which may leave out those that were read before.
pub(crate) struct Reader<'a> {
    pub reading: Reading<'a>,
    pub remembered: Option<&'a Remembered<Ledger>>,
}

impl<'a> From<Reading<'a>> for Reader<'a> {
    fn from(reading: Reading<'a>) -> Self {
        Self { reading, remembered: None }
    }
}

/// A ledger that is being read.
#[derive(Default)]
struct Summary {
    earlier: Vec<Stint>,
    /// The stint in hand, and its units.
    stint: Stint,
    units: Gatherer,
    findings: Vec<Finding>,
    damage: Damage,
    set_up: Duration,
    updated: Option<SystemTime>,
}

impl Summary {
    fn take(&mut self, number: u64, line: Line) {
        let stint = &mut self.stint;
        match line {
            Line::Entry(Entry::Done(record), text) => {
                stint.records.add(&record);
                stint.first_record.get_or_insert_with(|| crc32fast::hash(text.as_bytes()));
                stint.is_unsaved = !stint.is_stated;
                self.units.add(record.units());
            }
            Line::Entry(Entry::Run(note), _) => self.begin_stint(number, Some(note)),
            Line::Entry(Entry::Wall { time, set_up, guards }, _) => {
                self.set_up = self.set_up.saturating_add(set_up);
                stint.tally += Tally { wall: time, guards, ..Tally::default() };
                if take(&mut stint.is_unsaved) {
                    let started = stint.note.as_ref().and_then(|note| note.started);
                    let saved = started.and_then(|time| time.checked_add(stint.tally.wall));
                    self.updated = self.updated.max(saved);
                }
            }
            Line::Entry(Entry::Tally(tally), _) => {
                stint.tally = tally;
                stint.is_stated = true;
            }
            Line::Entry(Entry::Repeated(repeats), _) => stint.repeats = repeats,
            Line::Entry(Entry::Fault(finding), _) => self.findings.push(finding),
            Line::Damaged { was_header, was_run } => {
                // A run's note is the first line after a header.
                let is_first = self.earlier.is_empty() && stint.records.len == 0;
                if self.damage.first.len() < NAMED_DAMAGE {
                    self.damage.first.push((number, was_header));
                } else {
                    self.damage.more += 1;
                }
                if was_run || is_first {
                    self.damage.hides_question = true;
                    self.begin_stint(number, None);
                }
            }
        }
    }

    fn begin_stint(&mut self, first_line: u64, note: Option<RunNote>) {
        let mut ended =
            std::mem::replace(&mut self.stint, Stint { note, first_line, ..Stint::default() });
        let Stint { records, repeats, tally, is_stated, .. } = &mut ended;
        (records.units, records.repeated) = take(&mut self.units).finish();
        if !*is_stated {
            tally.units = records.units.len().saturating_add(repeats.units);
            tally.cpu = records.cpu.saturating_add(repeats.cpu);
        }
        self.earlier.push(ended);
    }
}

impl Records {
    fn add(&mut self, record: &Record) {
        self.len += record.counts.len() as u64;
        self.cpu = self.cpu.saturating_add(record.cpu);
        for &count in &record.counts {
            self.sum = self.sum.wrapping_add(count);
            self.size = self.size.saturating_add(count.unsigned_abs());
        }
    }
}

impl Ledger {
    /// `None` if the file ends before its header does, as after a crash: it holds no work.
    pub fn open(path: &Path, reader: &mut Reader) -> Result<Option<Self>> {
        let file = open(path)?;
        let is_locked = is_locked(&file);
        Ok(Self::read(path, &file, reader)?.map(|ledger| Self { is_locked, ..ledger }))
    }

    pub(super) fn read(path: &Path, file: &File, reader: &mut Reader) -> Result<Option<Self>> {
        let Reader { reading, remembered } = reader;
        match remembered {
            Some(remembered) => {
                remembered.get_or_read(path, file, || Self::sum_up(path, file, reading))
            }
            None => Self::sum_up(path, file, reading),
        }
    }

    fn sum_up(path: &Path, file: &File, reading: &mut Reading) -> Result<Option<Self>> {
        let mut summary = Summary::default();
        let ends = scan(path, file, reading, &mut |number, line| summary.take(number, line))?;
        summary.begin_stint(0, None);
        let Summary { earlier: stints, findings, damage, set_up, updated, .. } = summary;
        let updated = updated.or_else(|| file.metadata().ok()?.modified().ok());
        let path = path.to_owned();
        Ok(ends.map(|ends| Self {
            path,
            ends,
            stints,
            findings,
            damage,
            set_up,
            updated,
            is_locked: false,
        }))
    }

    pub fn header(&self) -> &Header {
        &self.ends.header
    }

    /// The notes of its runs, in order.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &RunNote> {
        self.stints.iter().filter_map(|stint| stint.note.as_ref())
    }

    pub fn latest_run(&self) -> Option<&RunNote> {
        self.runs().next_back()
    }

    /// What the latest run left to other ledgers.
    pub fn skipped(&self) -> Skipped {
        self.latest_run().map(|note| note.skipped).unwrap_or_default()
    }

    /// The records that count, by stint.
    pub fn records(&self) -> impl Iterator<Item = &Records> {
        self.stints.iter().filter(|stint| !stint.is_void).map(|stint| &stint.records)
    }

    /// Warnings that name the first few damaged lines.
    pub fn warnings(&self) -> Vec<String> {
        let Damage { first, more, .. } = &self.damage;
        let mut warnings = Vec::new();
        for &(line, was_header) in first {
            let header = "it was a header, so the work from there to the next one";
            let lost = if was_header { header } else { "any work on it" };
            warnings.push(format!("{} is damaged; {lost} is not counted", place(&self.path, line)));
        }
        if *more > 0 {
            warnings.push(format!("{} has {more} more damaged lines", self.path.display()));
        }
        warnings
    }

    /// Reads the records that count again, and gives `visit` each with the number of its line.
    pub fn each_record(
        &self,
        reading: &mut Reading,
        visit: &mut dyn FnMut(u64, Record),
    ) -> Result<()> {
        let mut again = Records::default();
        let mut stint = 0;
        scan(&self.path, open(&self.path)?.take(self.ends.len), reading, &mut |number, line| {
            while self.stints.get(stint + 1).is_some_and(|next| next.first_line <= number) {
                stint += 1;
            }
            if let Line::Entry(Entry::Done(record), _) = line
                && !self.stints[stint].is_void
            {
                again.add(&record);
                visit(number, record);
            }
        })?;
        let before = self
            .records()
            .fold((0, 0), |(len, sum), records| (len + records.len, records.sum.wrapping_add(sum)));
        if (again.len, again.sum) != before {
            let cause = io::Error::other("it changed while it was being read");
            return Err(Error::io(format!("cannot read {}", self.path.display()), cause));
        }
        Ok(())
    }
}

/// Voids, in all ledgers of a job, the records of every run that failed its own audit.
pub(crate) fn void_failed_runs(ledgers: &mut [Ledger]) {
    let findings = ledgers.iter().flat_map(|ledger| &ledger.findings);
    let failed: HashSet<u32> = findings.flat_map(|finding| finding.runs.clone()).collect();
    for ledger in ledgers {
        // In a merged ledger, the records of several runs follow the last of their notes.
        let mut has_failed_work = false;
        for stint in &mut ledger.stints {
            let has_failed = match &stint.note {
                Some(note) => note.id.is_some_and(|id| failed.contains(&id)),
                // Damage may have hidden the id of the very run that a finding names.
                None => !ledger.findings.is_empty(),
            };
            if has_failed {
                has_failed_work |= take(&mut stint.tally.units) > 0;
            }
            if stint.records.len > 0 {
                stint.is_void = take(&mut has_failed_work);
            }
        }
    }
}

/// Reads each file once, however often it is named. One that ends within its header holds no work,
/// and is left out with a warning.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    except: Option<&Path>,
    reader: &mut Reader,
    mut warn: impl FnMut(String),
) -> Result<Vec<Ledger>> {
    let mut seen: HashSet<PathBuf> = except.map(identity).into_iter().collect();
    let mut ledgers = Vec::new();
    for path in paths.into_iter().filter(|path| seen.insert(identity(path))) {
        match Ledger::open(path, reader)? {
            Some(ledger) => ledgers.push(ledger),
            None => warn(holds_no_work(path)),
        }
    }
    Ok(ledgers)
}
