//! Appending to a ledger.

use std::fs::{File, Metadata, TryLockError};
use std::io::{self, Seek, Write};
#[cfg(unix)]
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::disk::{cannot_create, sync_data, sync_folder_of};
use super::files::refuse_special_file;
use super::format::{Entry, Finding, Guards, Header, RunNote};
use super::lock::try_lock;
use super::read::{Ledger, Reader};

use crate::engine::clock::ActiveClock;
use crate::engine::layout::{Layout, Strip};
use crate::engine::record::Record;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};

/// Finished work is saved after an eighth of the run's age, but no sooner than this. A short run
/// then loses little to a crash, and in a long one neighbouring units get to share a line.
const SAVE_AFTER: Duration = Duration::from_millis(500);

/// The most units on a line, which is the most that one damaged byte can cost.
pub(crate) const LINE_UNITS: usize = 512;

const LOCK_TRIES: u32 = 6;
const LOCK_RETRY: Duration = Duration::from_millis(10);

/// About how large the ledgers of a job get, given its count and the real time of a modelled
/// second.
pub(crate) fn expected_bytes(
    layout: &Layout,
    todo: &UnitSet,
    count: f64,
    pace: f64,
    threads: usize,
) -> u64 {
    /// A record without its counts, and a share of a `wall` line.
    const LINE_BYTES: f64 = 36.0;
    const HEAD_BYTES: f64 = 300.0;
    let lines = |strip: &Strip| {
        let in_row = strip.grain.saved_together(pace * strip.unit_cost, threads);
        let in_row = in_row.clamp(1.0, LINE_UNITS as f64);
        todo.within(strip.units.clone())
            .map(|units| ((units.end - units.start) as f64 / in_row).ceil())
            .sum::<f64>()
    };
    let units = todo.len() as f64;
    let lines = layout.strips.iter().map(lines).sum::<f64>();
    (HEAD_BYTES + lines * LINE_BYTES + units * ((count / units).log10() + 1.0).max(2.0)) as u64
}

/// A ledger file that no other process is writing.
pub(crate) struct Locked {
    path: PathBuf,
    file: File,
}

impl Locked {
    /// Locks and reads the file, if there is one. It writes nothing.
    pub fn open(
        path: &Path,
        reader: &mut Reader,
        warn: &dyn Fn(&str),
    ) -> Result<(Option<Self>, Option<Ledger>)> {
        refuse_special_file(path)?;
        match File::options().read(true).append(true).open(path) {
            Ok(file) => {
                let locked = Self::lock(path, file, warn)?;
                let ledger = Ledger::read(path, &locked.file, reader)?;
                Ok((Some(locked), ledger))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok((None, None)),
            Err(cause) => Err(Error::in_file(path, cause)),
        }
    }

    pub fn create(path: &Path, warn: &dyn Fn(&str)) -> Result<Self> {
        let file = File::options().append(true).create(true).open(path);
        let locked = Self::lock(path, file.map_err(|cause| cannot_create(path, cause))?, warn)?;
        if locked.file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Err(Error::in_file(path, "another process has just written this ledger"));
        }
        sync_folder_of(path);
        Ok(locked)
    }

    /// A file that ends within its header holds no work, and can start again. But if it names
    /// another board, it was probably given by mistake.
    pub fn allow(&self, header: &Header) -> Result<()> {
        let read = |mut file: &File| file.rewind().and_then(|()| io::read_to_string(file));
        let text = read(&self.file).map_err(|cause| Error::in_file(&self.path, cause))?;
        let board =
            text.trim_end_matches('\0').split_inclusive(" algorithm=").next().unwrap_or_default();
        let cause =
            "this holds the start of another job's header; delete it if that job is not wanted";
        if header.line().starts_with(board) {
            Ok(())
        } else {
            Err(Error::in_file(&self.path, cause))
        }
    }

    /// Fails if the path no longer names this file, or if that is not `len` bytes long.
    fn verify(&self, len: u64) -> io::Result<()> {
        let (own, named) = (self.file.metadata()?, self.path.metadata());
        #[cfg(unix)]
        let identity = |file: &Metadata| (MetadataExt::dev(file), MetadataExt::ino(file));
        #[cfg(not(unix))]
        let identity = |file: &Metadata| file.len();
        match named {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {
                Err(io::Error::other("it was removed or renamed during the run"))
            }
            Ok(named) if identity(&named) != identity(&own) || own.len() != len => {
                Err(io::Error::other("it was replaced or changed during the run"))
            }
            named => named.map(drop),
        }
    }

    fn lock(path: &Path, file: File, warn: &dyn Fn(&str)) -> Result<Self> {
        // A reader takes the lock for a moment, to learn whether a run holds it.
        for tries in 0..LOCK_TRIES {
            std::thread::sleep(LOCK_RETRY * tries);
            match try_lock(&file) {
                Ok(()) => {}
                Err(TryLockError::WouldBlock) => continue,
                // Some cluster file systems have no locks.
                Err(TryLockError::Error(cause)) => {
                    let name = path.display();
                    warn(&format!("cannot lock {name} ({cause}); run one process on it at a time"))
                }
            }
            return Ok(Self { path: path.to_owned(), file });
        }
        Err(Error::LedgerLocked(path.to_owned()))
    }
}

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
    /// Notes the start of a run that has been planning for a while. `earlier` is what the file
    /// holds so far; without it, the file must hold no more than the start of a header.
    pub fn begin(
        locked: Locked,
        earlier: Option<&Ledger>,
        header: &Header,
        mut note: RunNote,
        planning: Duration,
        warn: &dyn Fn(&str),
    ) -> Result<Self> {
        let file = &locked.file;
        let len =
            if earlier.is_some() { Ok(()) } else { file.set_len(0) }.and_then(|()| file.metadata());
        let len = len.map_err(|cause| Error::in_file(&locked.path, cause))?.len();
        let start = match earlier {
            Some(ledger) => {
                let end = ledger.ends.missing_end.map(|end| format!("{end}\n"));
                end.into_iter().chain(ledger.ends.needs_header.then(|| header.line())).collect()
            }
            None => header.line(),
        };
        note.started = note.started.and_then(|now| now.checked_sub(planning));
        let text = start + &Entry::Run(note.clone()).line();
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
        // It stands twice, so that damage to one line cannot make the run count again.
        let line = Entry::Fault(Finding { runs: self.ids.clone(), ..finding.clone() }).line();
        self.append(&line.repeat(2), &|_| {})?;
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
