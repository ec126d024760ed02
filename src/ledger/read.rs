//! What one ledger holds, summed up by run. The counts themselves stay on disk.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::files::{holds_no_work, identity, open};
use super::finding::Finding;
use super::format::{Entry, Header, RunNote, Skipped};
use super::lock::is_locked;
use super::scan::{Ends, Line, Reading, place, scan};
use super::stint::{Damage, Records, Stint, Summary};
use crate::engine::record::Record;
use crate::error::{Error, Result};

#[derive(Clone, Debug)]
pub(crate) struct Ledger {
    pub path: PathBuf,
    pub ends: Ends,
    pub stints: Vec<Stint>,
    pub damage: Damage,
    /// The part of its records' CPU time that is known to have been set-up.
    pub set_up: Duration,
    /// When work was last saved.
    pub updated: Option<SystemTime>,
    /// Whether a process was writing the file when it was read.
    pub is_locked: bool,
    /// When the file was last changed before that.
    modified: Option<SystemTime>,
}

/// Ledgers that have been read, by path. One whose file is unchanged need not be read again.
pub(crate) type Found = HashMap<PathBuf, Ledger>;

impl Ledger {
    /// `None` if the file ends before its header does, as after a crash: it holds no work.
    pub fn open(path: &Path, found: &Found, reading: &mut Reading) -> Result<Option<Self>> {
        let file = open(path)?;
        let is_locked = is_locked(&file);
        Ok(Self::read(path, &file, found, reading)?.map(|ledger| Self { is_locked, ..ledger }))
    }

    /// As [`Self::open`], for a file that is open.
    pub fn read(
        path: &Path,
        file: &File,
        found: &Found,
        reading: &mut Reading,
    ) -> Result<Option<Self>> {
        let metadata = file.metadata().map_err(|cause| Error::in_file(path, cause))?;
        let modified = metadata.modified().ok();
        let is_current = |old: &&Self| (old.ends.len, old.modified) == (metadata.len(), modified);
        if let Some(ledger) = found.get(path).filter(is_current) {
            return Ok(Some(ledger.clone()));
        }
        let mut summary = Summary::default();
        let ends = scan(path, file, reading, &mut |number, line| summary.take(number, line))?;
        summary.begin_stint(0, None);
        let Summary { stints, damage, set_up, updated, .. } = summary;
        let (path, updated, is_locked) = (path.to_owned(), updated.or(modified), false);
        Ok(ends.map(|ends| Self {
            path,
            ends,
            stints,
            damage,
            set_up,
            updated,
            is_locked,
            modified,
        }))
    }

    /// For each total that its runs were asked for: whether that is the count up to symmetry. A run
    /// of an early release did not say, and counts as plain. One whose note is damaged counts as both.
    pub fn asked(&self) -> BTreeSet<bool> {
        let mut asked = BTreeSet::from_iter(self.runs().map(|run| run.is_unique));
        if self.damage.hides_question {
            asked.extend([false, !self.header().job.board.is_constrained()]);
        }
        asked
    }

    pub fn header(&self) -> &Header {
        &self.ends.header
    }

    /// The notes of its runs, in order.
    pub fn runs(&self) -> impl DoubleEndedIterator<Item = &RunNote> {
        self.stints.iter().filter_map(|stint| stint.note.as_ref())
    }

    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.stints.iter().flat_map(|stint| &stint.findings)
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

    /// Those that do not, of the stints that have any.
    pub fn void_records(&self) -> impl Iterator<Item = &Records> {
        let void = self.stints.iter().filter(|stint| stint.is_void);
        void.map(|stint| &stint.records).filter(|records| records.len > 0)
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

/// Reads each file once, however often it is named. One that ends within its header holds no work,
/// and is left out with a warning.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    except: Option<&Path>,
    found: &Found,
    reading: &mut Reading,
    mut warn: impl FnMut(String),
) -> Result<Vec<Ledger>> {
    let mut seen: HashSet<PathBuf> = except.map(identity).into_iter().collect();
    let mut ledgers = Vec::new();
    for path in paths.into_iter().filter(|path| seen.insert(identity(path))) {
        match Ledger::open(path, found, reading)? {
            Some(ledger) => ledgers.push(ledger),
            None => warn(holds_no_work(path)),
        }
    }
    Ok(ledgers)
}
