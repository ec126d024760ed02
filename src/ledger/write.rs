//! Appending to a ledger.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::format::{Entry, Header};
use super::read::{Ledger, refuse_special_file};
use crate::engine::runner::Record;
use crate::error::{Error, Result};
use crate::simd::Kernel;

/// Finished work is saved after an eighth of the run's age, within these limits. A short run then
/// loses little to a crash, and in a long one neighbouring units get to share a line.
const SAVE_AFTER: [Duration; 2] = [Duration::from_millis(500), Duration::from_secs(8)];

/// The most units on a line, which is the most that one damaged byte can cost.
const LINE_UNITS: usize = 512;

/// A ledger file that no other process is writing.
pub(crate) struct Locked {
    path: PathBuf,
    file: File,
}

impl Locked {
    /// Locks and reads the file, if there is one. It writes nothing.
    pub fn open(path: &Path, warn: &dyn Fn(&str)) -> Result<(Option<Self>, Option<Ledger>)> {
        refuse_special_file(path)?;
        match File::options().read(true).append(true).open(path) {
            Ok(file) => {
                let locked = Self::lock(path, file, warn)?;
                let ledger = Ledger::read(path, &locked.file)?;
                Ok((Some(locked), ledger))
            }
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok((None, None)),
            Err(cause) => Err(Error::in_file(path, cause)),
        }
    }

    pub fn create(path: &Path, warn: &dyn Fn(&str)) -> Result<Self> {
        let file =
            File::options().append(true).create(true).open(path).map_err(|cause| {
                match cause.kind() {
                    io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                        Error::io(format!("cannot create {}", path.display()), cause)
                    }
                    _ => Error::in_file(path, format!("cannot create the ledger: {cause}")),
                }
            })?;
        let locked = Self::lock(path, file, warn)?;
        if locked.file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
            return Err(Error::in_file(path, "another process has just written this ledger"));
        }
        // The new name must outlast a power cut too. Not every system can sync a folder.
        let folder = path.parent().filter(|folder| *folder != "").unwrap_or(".".as_ref());
        let _ = File::open(folder).and_then(|folder| folder.sync_all());
        Ok(locked)
    }

    fn lock(path: &Path, file: File, warn: &dyn Fn(&str)) -> Result<Self> {
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) => {
                return Err(Error::locked(path));
            }
            // Some cluster file systems have no locks.
            Err(TryLockError::Error(cause)) => warn(&format!(
                "cannot lock {} ({cause}); run one process on it at a time",
                path.display()
            )),
        }
        Ok(Self { path: path.to_owned(), file })
    }
}

pub(crate) struct Writer {
    locked: Locked,
    pending: Vec<Record>,
    began: Instant,
    /// The work and the wall time up to here are on the disk.
    saved: Instant,
}

impl Writer {
    /// Notes the start of a run that began at `began`. `earlier` is what the file holds so far.
    pub fn begin(
        locked: Locked,
        earlier: Option<&Ledger>,
        header: &Header,
        (kernel, threads): (Kernel, usize),
        began: Instant,
    ) -> Result<Self> {
        let mut writer = Self { locked, pending: Vec::new(), began, saved: began };
        let start = match earlier {
            Some(ledger) => ledger.missing_end.map_or(String::new(), |end| format!("{end}\n")),
            None => {
                // At most a piece of a header is lost.
                if writer.locked.file.metadata().is_ok_and(|metadata| metadata.len() > 0) {
                    writer.attempt(|file| file.set_len(0))?;
                }
                header.line()
            }
        };
        writer.attempt(|mut file| {
            file.write_all((start + &Entry::Run { kernel, threads }.line()).as_bytes())
        })?;
        writer.attempt(File::sync_data)?;
        Ok(writer)
    }

    fn attempt(&mut self, action: impl FnOnce(&File) -> io::Result<()>) -> Result<()> {
        action(&self.locked.file).map_err(|cause| {
            Error::io(format!("cannot write {}", self.locked.path.display()), cause)
        })
    }

    /// Takes a finished record, if there is one, and saves whatever is due.
    pub fn tick(&mut self, record: Option<Record>) -> Result<()> {
        self.pending.extend(record);
        let interval = (self.began.elapsed() / 8).clamp(SAVE_AFTER[0], SAVE_AFTER[1]);
        if self.pending.is_empty() || self.saved.elapsed() < interval {
            Ok(())
        } else {
            self.save()
        }
    }

    /// Puts all finished work, and the time so far, on the disk.
    pub fn save(&mut self) -> Result<()> {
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
        let now = Instant::now();
        let wall = Entry::Wall(now - std::mem::replace(&mut self.saved, now));
        let lines: String = self
            .pending
            .drain(..)
            .map(Entry::Done)
            .chain([wall])
            .map(|entry| entry.line())
            .collect();
        self.attempt(|mut file| file.write_all(lines.as_bytes()).and_then(|()| file.sync_data()))
    }
}
