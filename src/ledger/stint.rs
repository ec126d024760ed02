//! The lines of a ledger, summed up by run. The counts themselves stay on disk.

use std::collections::HashSet;
use std::mem::{replace, take};
use std::time::{Duration, SystemTime};

use super::finding::Finding;
use super::format::{Entry, Repeats, RunNote, Tally};
use super::scan::Line;
use crate::engine::record::Record;
use crate::engine::units::{Gatherer, UnitSet};
use crate::job::shard::{Deal, Shard};

/// How many damaged lines a ledger names.
const NAMED_DAMAGE: usize = 10;

/// The lines of a ledger from one `run` line or header to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stint {
    /// `None` after a header, and after a damaged `run` line.
    pub note: Option<RunNote>,
    pub kind: Kind,
    pub part: Part,
    pub(super) first_line: u64,
    pub(super) tally: Tally,
    /// What a merged ledger says it has left out.
    pub repeats: Repeats,
    pub records: Records,
    /// The checksum of its first record, which tells apart runs that noted no id.
    pub first_record: Option<u32>,
    pub findings: Vec<Finding>,
    /// Whether its records could come from a run that failed its own audit. They then do not count.
    pub is_void: bool,
}

/// Who wrote a stint.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Kind {
    /// Its run did. The records are that run's own.
    #[default]
    Run,
    /// A merge did. It states what each run did, and its last stint has the records of all.
    Merge,
    /// Likewise, but in a release that noted no ids and stated only wall times.
    EarlyMerge,
}

/// What was one file before `cat` joined it to others.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Part {
    number: usize,
    /// `None` if its header is damaged or lost.
    pub shard: Option<(Shard, Deal)>,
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

/// The lines that fail their checksum.
#[derive(Clone, Debug, Default)]
pub(crate) struct Damage {
    /// The numbers of the first few, and whether each was a header.
    pub first: Vec<(u64, bool)>,
    pub more: u64,
    /// Whether one may have been a `run` line, which says what was asked.
    pub hides_question: bool,
}

impl Stint {
    pub fn id(&self) -> Option<u32> {
        self.note.as_ref()?.id
    }

    /// What its run did. Void work took its time, but is no evidence of any unit.
    pub fn tally(&self) -> Tally {
        Tally { units: if self.is_void { 0 } else { self.tally.units }, ..self.tally }
    }
}

impl Records {
    pub(super) fn add(&mut self, record: &Record) {
        self.len += record.counts.len() as u64;
        self.cpu = self.cpu.saturating_add(record.cpu);
        for &count in &record.counts {
            self.sum = self.sum.wrapping_add(count);
            self.size = self.size.saturating_add(count.unsigned_abs());
        }
    }
}

/// A ledger that is being read.
#[derive(Default)]
pub(super) struct Summary {
    pub stints: Vec<Stint>,
    pub damage: Damage,
    pub set_up: Duration,
    pub updated: Option<SystemTime>,
    /// The stint in hand, its units, and whether its latest record has no `wall` line after it.
    stint: Stint,
    units: Gatherer,
    is_unsaved: bool,
    /// Those of the part in hand.
    ids: HashSet<u32>,
}

impl Summary {
    pub fn take(&mut self, number: u64, line: Line) {
        match line {
            Line::Entry(entry, text) => self.take_entry(number, entry, text),
            Line::Header(shard, deal) => self.begin_part(number, Some((shard, deal))),
            Line::Damaged { was_header, was_run } => {
                if self.damage.first.len() < NAMED_DAMAGE {
                    self.damage.first.push((number, was_header));
                } else {
                    self.damage.more += 1;
                }
                // A run's note is the first line after a header.
                if was_run || self.stint.note.is_none() && self.stint.records.len == 0 {
                    self.damage.hides_question = true;
                    self.begin_stint(number, None);
                }
                if was_header {
                    self.begin_part(number, None);
                }
            }
        }
    }

    fn take_entry(&mut self, number: u64, entry: Entry, text: &str) {
        let stint = &mut self.stint;
        match entry {
            Entry::Done(record) => {
                stint.records.add(&record);
                stint.first_record.get_or_insert_with(|| crc32fast::hash(text.as_bytes()));
                self.is_unsaved = true;
                self.units.add(record.units());
            }
            Entry::Run(note) => {
                // A run is noted once in a file, so a second note starts a copy whose header is lost.
                if note.id.is_some_and(|id| self.ids.contains(&id)) {
                    self.begin_part(number, None);
                }
                self.ids.extend(note.id);
                self.begin_stint(number, Some(note));
            }
            Entry::Wall { time, set_up, guards } => {
                self.set_up = self.set_up.saturating_add(set_up);
                stint.tally += Tally { wall: time, guards, ..Tally::default() };
                if take(&mut self.is_unsaved) {
                    let started = stint.note.as_ref().and_then(|note| note.started);
                    let saved = started.and_then(|time| time.checked_add(stint.tally.wall));
                    self.updated = self.updated.max(saved);
                }
            }
            Entry::Tally(tally) => {
                // A run has one tally, so a second belongs to a run whose note is lost.
                if stint.tally != Tally::default() || stint.records.len > 0 {
                    self.begin_stint(number, None);
                }
                (self.stint.tally, self.stint.kind) = (tally, Kind::Merge);
            }
            Entry::Repeated(repeats) => stint.repeats = repeats,
            Entry::Fault(finding) => {
                // A merge writes its findings before its records, so this one came later.
                if stint.kind == Kind::Merge && stint.records.len > 0 {
                    self.begin_stint(number, None);
                }
                self.stint.findings.push(finding);
            }
        }
    }

    fn begin_part(&mut self, first_line: u64, shard: Option<(Shard, Deal)>) {
        self.begin_stint(first_line, None);
        self.stint.part = Part { number: self.stints.len(), shard };
        self.stint.kind = Kind::Run;
        self.ids.clear();
    }

    /// Ends the stint in hand.
    pub fn begin_stint(&mut self, first_line: u64, note: Option<RunNote>) {
        // All that stands before the records of a merge is the merge's.
        let is_merge = self.stint.kind == Kind::Merge && self.stint.records.len == 0;
        let kind = if is_merge { Kind::Merge } else { Kind::Run };
        let next = Stint { note, kind, part: self.stint.part, first_line, ..Stint::default() };
        let mut ended = replace(&mut self.stint, next);
        // A run ends each save with a `wall` line, and a merge writes none after its records.
        if take(&mut self.is_unsaved) && ended.kind == Kind::Run && ended.id().is_none() {
            ended.kind = Kind::EarlyMerge;
        }
        let Stint { records, repeats, tally, kind, .. } = &mut ended;
        (records.units, records.repeated) = take(&mut self.units).finish();
        if *kind != Kind::Merge {
            tally.units = records.units.len().saturating_add(repeats.units);
            tally.cpu = records.cpu.saturating_add(repeats.cpu);
        }
        self.stints.push(ended);
    }
}
