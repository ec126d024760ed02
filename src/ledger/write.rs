//! Appending to a ledger.

use std::io::Write;
use std::time::Duration;

use super::disk::sync_data;
use super::finding::Finding;
use super::format::{Entry, Guards, Header, RunNote};
use super::locked::Locked;
use super::scan::Ends;
use crate::engine::clock::ActiveClock;
use crate::engine::record::Record;
use crate::error::{Error, Result};

/// Finished work is saved after an eighth of the run's age, but no sooner than this. A short run
/// then loses little to a crash, and in a long one neighbouring units get to share a line.
const SAVE_AFTER: Duration = Duration::from_millis(500);

/// The most units on a line, which is the most that one damaged byte can cost.
pub(crate) const LINE_UNITS: usize = 512;

pub(crate) struct Writer {
    locked: Locked,
    len: u64,
    note: RunNote,
    /// The ids that the run has had.
    ids: Vec<u32>,
    /// What the next save will write.
    pending: Vec<Record>,
    pub guards: Guards,
    clock: ActiveClock,
    /// The work and the wall time up to here are on the disk.
    saved: Duration,
}

impl Writer {
    /// Notes the start of a run that has been planning for a while, and any `findings` of other
    /// runs. `earlier` is what the file holds so far; without it, the file must hold no more than the
    /// start of a header.
    pub fn begin(
        locked: Locked,
        earlier: Option<&Ends>,
        header: &Header,
        mut note: RunNote,
        findings: Vec<Finding>,
        planning: Duration,
        warn: &dyn Fn(&str),
    ) -> Result<Self> {
        let file = &locked.file;
        let len =
            if earlier.is_some() { Ok(()) } else { file.set_len(0) }.and_then(|()| file.metadata());
        let len = len.map_err(|cause| Error::in_file(&locked.path, cause))?.len();
        let start = match earlier {
            Some(ends) => {
                let end = ends.missing_end.map(|end| format!("{end}\n"));
                end.into_iter().chain(ends.needs_header.then(|| header.line())).collect()
            }
            None => header.line(),
        };
        note.started = note.started.and_then(|now| now.checked_sub(planning));
        let mut text = start + &Entry::Run(note.clone()).line();
        text.extend(findings.into_iter().map(fault_lines));
        let clock = ActiveClock::start(planning);
        let pending = Vec::new();
        let (ids, guards) = (Vec::from_iter(note.id), Guards::default());
        let mut writer =
            Self { locked, len, note, ids, pending, guards, clock, saved: Duration::ZERO };
        writer.append(&text, warn)?;
        Ok(writer)
    }

    /// Nothing is added to a file that someone else has changed. One that was only renamed still
    /// gets the text. `warn` hears if the file system cannot sync.
    fn append(&mut self, text: &str, warn: &dyn Fn(&str)) -> Result<()> {
        let (before, mut file) = (self.len, &self.locked.file);
        self.len += text.len() as u64;
        let mut write = || {
            if file.metadata()?.len() != before {
                return self.locked.verify(before);
            }
            file.write_all(text.as_bytes())?;
            sync_data(file, &self.locked.path, warn)?;
            self.locked.verify(self.len)
        };
        write().map_err(|cause| {
            Error::io(format!("cannot write {}", self.locked.path.display()), cause)
        })
    }

    /// Takes a finished record, if there is one, and saves whatever is due.
    pub fn tick(&mut self, record: Option<Record>) -> Result<()> {
        if self.clock.take_pause() {
            // A new `run` line keeps the start time plus the wall time true to the calendar.
            self.save()?;
            let note = self.note.clone().begun_anew();
            self.ids.extend(note.id);
            self.append(&Entry::Run(note).line(), &|_| {})?;
        }
        self.pending.extend(record);
        let now = self.clock.elapsed();
        let interval = (now / 8).clamp(SAVE_AFTER, self.note.grain.longest_unsaved());
        if self.pending.is_empty() || now - self.saved < interval { Ok(()) } else { self.save() }
    }

    /// Notes that the run has failed its own audit, which voids all that it has recorded.
    pub fn fail(&mut self, finding: &Finding) -> Result<()> {
        self.append(&fault_lines(Finding { runs: self.ids.clone(), ..finding.clone() }), &|_| {})?;
        self.save()
    }

    /// Puts all finished work, and the time so far, on the disk.
    pub fn save(&mut self) -> Result<()> {
        let set_up = self.pending.iter().map(|record| record.set_up).sum();
        self.pending.sort_by_key(|record| record.first);
        self.pending.dedup_by(|next, record| {
            let joins = record.units().end == next.first
                && record.counts.len() + next.counts.len() <= LINE_UNITS;
            if joins {
                record.counts.append(&mut next.counts);
                record.cpu += next.cpu;
            }
            joins
        });
        let now = self.clock.elapsed();
        let time = now - std::mem::replace(&mut self.saved, now);
        let wall = Entry::Wall { time, set_up, guards: std::mem::take(&mut self.guards) };
        let entries = self.pending.drain(..).map(Entry::Done).chain([wall]);
        let lines = String::from_iter(entries.map(|entry| entry.line()));
        self.append(&lines, &|_| {})
    }
}

/// A finding stands twice, so that damage to one line cannot make its run count again.
fn fault_lines(finding: Finding) -> String {
    Entry::Fault(finding).line().repeat(2)
}
