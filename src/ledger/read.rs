//! Reading one ledger. Its counts stay on disk; memory holds a few words per record.

use std::collections::{BTreeSet, HashSet};
use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use itertools::{Itertools, chain};

use super::format::{CUT_SHORT, Entry, Header, MAGIC, RunNote, Skipped, Tally, verified};
use crate::board::text::decoded;
use crate::error::{Error, Result};

/// No real line comes near this.
const LONGEST_LINE: u64 = 16 << 20;

/// Where a record lies, and what it adds up to.
#[derive(Clone, Debug)]
pub(crate) struct Indexed {
    pub units: Range<u64>,
    pub sum: i128,
    /// The sum without signs.
    pub size: u128,
    pub cpu: Duration,
    pub line: u64,
    offset: u64,
}

impl Indexed {
    pub fn len(&self) -> u64 {
        self.units.end - self.units.start
    }
}

/// What a ledger holds of one run.
#[derive(Clone, Debug, Default)]
pub(crate) struct Stint {
    pub note: Option<RunNote>,
    pub tally: Tally,
    /// The checksum of its first record, which tells apart runs that noted no id.
    pub first_record: Option<u32>,
    /// Whether a merged ledger states the tally.
    is_stated: bool,
    /// Whether its latest record has no `wall` line after it, as in a merged ledger.
    pub is_unsaved: bool,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    pub path: PathBuf,
    pub header: Header,
    pub records: Vec<Indexed>,
    /// The numbers of the lines that fail their checksum, and whether each was a header.
    pub damaged: Vec<(u64, bool)>,
    /// The part of its records' CPU time that is known to have been set-up.
    pub set_up: Duration,
    /// The first has no note: it is what comes before any `run` line.
    pub stints: Vec<Stint>,
    /// When work was last saved.
    pub updated: Option<SystemTime>,
    /// Whether a process was writing the file when it was read.
    pub is_locked: bool,
    /// Whether the last header is damaged. The records after one could be of any job, so they do not count.
    pub needs_header: bool,
    /// What must be written before anything else, if the last line has no end.
    pub missing_end: Option<&'static str>,
}

/// Its length in bytes, whether it has an end, and its text.
type Line = (u64, bool, String);

fn read_line(reader: &mut impl BufRead) -> io::Result<Line> {
    let mut bytes = Vec::new();
    let len = reader.take(LONGEST_LINE).read_until(b'\n', &mut bytes)?;
    Ok((len as u64, bytes.ends_with(b"\n"), String::from_utf8_lossy(&bytes).into_owned()))
}

/// A line's text without the byte-order mark, carriage return or blanks that an editor may add. It
/// comes in several pieces if `cat` has glued a header to a line that had no end.
fn pieces(line: &str) -> impl Iterator<Item = &str> {
    // A valid line is whole, whatever its host is called.
    let glued = line.match_indices(MAGIC).filter(|_| verified(line.trim()).is_none());
    let bounds = chain!([0], glued.map(|(start, _)| start), [line.len()]);
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0';
    let pieces =
        bounds.tuple_windows().map(move |(start, end)| line[start..end].trim_matches(is_blank));
    pieces.filter(|piece| !piece.is_empty())
}

/// Reads no more of a ledger than its header, which is `None` if the file ends before that does.
pub(crate) fn read_header(path: &Path) -> Result<Option<Header>> {
    Ok(first_line(path, &mut BufReader::new(open(path)?))?.1)
}

/// Whether a file starts as a ledger does.
pub(crate) fn looks_like_one(path: &Path) -> bool {
    let start = open(path).ok().and_then(|file| read_line(&mut BufReader::new(file.take(64))).ok());
    start.is_some_and(|(.., text)| pieces(&text).next().is_some_and(Header::is_one))
}

/// Whether a file holds work or is about to: it has a line of a ledger or of a queue near its start,
/// however it was saved or damaged, or a process has locked it.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub fn holds_work(path: &Path) -> bool {
    let Ok(file) = open(path) else { return false };
    let mut start = Vec::new();
    let _ = decoded((&file).take(1 << 16)).read_to_end(&mut start);
    start.retain(|&byte| byte != 0);
    let is_ours = |line: &str| {
        let line = line.trim_matches(|c: char| !c.is_ascii_graphic());
        line.starts_with(MAGIC) || verified(line).is_some_and(|text| text.contains(' '))
    };
    String::from_utf8_lossy(&start).split(['\n', '\r']).any(is_ours) || is_locked(&file)
}

/// A writer that is just starting waits for this moment's lock.
fn is_locked(file: &File) -> bool {
    matches!(file.try_lock_shared().map(|()| file.unlock()), Err(TryLockError::WouldBlock))
}

pub(crate) fn holds_no_work(path: &Path) -> String {
    format!("{} has no complete header, so it holds no work", path.display())
}

fn open(path: &Path) -> Result<File> {
    refuse_special_file(path)?;
    File::open(path).map_err(|cause| Error::cannot_open(path, &cause))
}

fn cannot_read(path: &Path, mut cause: io::Error) -> Error {
    // Access was checked when the file was opened.
    if cause.kind() == io::ErrorKind::PermissionDenied {
        let why = "a running job has locked it, and on SMB a lock keeps readers out too";
        cause = io::Error::new(cause.kind(), why);
    }
    Error::io(format!("cannot read {}", path.display()), cause)
}

/// The first line and its header, which is `None` if the file ends before that does.
fn first_line(path: &Path, reader: &mut impl BufRead) -> Result<(Line, Option<Header>)> {
    let (len, has_end, text) = read_line(reader).map_err(|cause| cannot_read(path, cause))?;
    // A file that ends within its header holds no work, so one that is joined to it comes first.
    let first =
        pieces(&text).find(|piece| Header::is_intact(piece) || !Header::could_begin_with(piece));
    let header =
        match Header::parse(first.filter(|_| !text.contains("n\0q\0")).unwrap_or(text.trim())) {
            Err(_) if !has_end && len < LONGEST_LINE && Header::could_begin_with(&text) => None,
            header => Some(header.map_err(|cause| Error::in_file(path, cause))?),
        };
    Ok(((len, has_end, text), header))
}

/// Opening a pipe or a device could wait, or read, for ever.
pub(crate) fn refuse_special_file(path: &Path) -> Result<()> {
    let is_special = path.metadata().is_ok_and(|metadata| !metadata.is_file());
    if is_special {
        Err(Error::in_file(path, "not a regular file, so not a ledger"))
    } else {
        Ok(())
    }
}

impl Stint {
    fn add(&mut self, units: u64, cpu: Duration) {
        if !self.is_stated {
            self.tally += Tally { units, cpu, wall: Duration::ZERO };
            self.is_unsaved = true;
        }
    }
}

impl Ledger {
    /// `None` if the file ends before its header does, as after a crash: it holds no work.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        let file = open(path)?;
        let is_locked = is_locked(&file);
        Ok(Self::read(path, &file)?.map(|ledger| Self { is_locked, ..ledger }))
    }

    pub(crate) fn read(path: &Path, file: &File) -> Result<Option<Self>> {
        let mut reader = BufReader::new(file);
        let (mut next, Some(header)) = first_line(path, &mut reader)? else { return Ok(None) };
        let mut ledger = Self {
            path: path.to_owned(),
            header,
            records: Vec::new(),
            damaged: Vec::new(),
            set_up: Duration::ZERO,
            stints: vec![Stint::default()],
            updated: None,
            is_locked: false,
            needs_header: false,
            missing_end: None,
        };
        let mut offset = 0;
        for line in 1.. {
            let (len @ 1.., has_end, text) = next else { break };
            // Only the last piece can be damage: any other was cut short.
            let mut is_sound = true;
            for piece in pieces(&text) {
                is_sound = ledger.take_line(piece, line, offset)?;
            }
            if !has_end {
                ledger.missing_end = Some(if is_sound { "" } else { CUT_SHORT });
            } else if !is_sound {
                ledger.damaged.push((line, Header::resembles(&text)));
            }
            offset += len;
            next = read_line(&mut reader).map_err(|cause| cannot_read(path, cause))?;
        }
        if ledger.updated.is_none() {
            ledger.updated = file.metadata().and_then(|metadata| metadata.modified()).ok();
        }
        Ok(Some(ledger))
    }

    /// Returns whether the text is sound.
    fn take_line(&mut self, text: &str, line: u64, offset: u64) -> Result<bool> {
        let stint = self.stints.last_mut().expect("a ledger starts with one");
        match Entry::parse(text, self.header.units) {
            Some(_) if self.needs_header => {}
            Some(Entry::Run(note)) => {
                self.stints.push(Stint { note: Some(note), ..Stint::default() })
            }
            Some(Entry::Wall { time, set_up }) => {
                self.set_up = self.set_up.saturating_add(set_up);
                stint.tally += Tally { wall: time, ..Tally::default() };
                if std::mem::take(&mut stint.is_unsaved) {
                    let started = stint.note.as_ref().and_then(|note| note.started);
                    let saved = started.and_then(|time| time.checked_add(stint.tally.wall));
                    self.updated = self.updated.max(saved);
                }
            }
            Some(Entry::Tally(tally)) => (stint.tally, stint.is_stated) = (tally, true),
            Some(Entry::Repeated { units, cpu }) => stint.add(units, cpu),
            Some(Entry::Done(record)) => {
                stint.add(record.counts.len() as u64, record.cpu);
                stint.first_record.get_or_insert_with(|| crc32fast::hash(text.as_bytes()));
                let counts = record.counts.iter().copied();
                let units = record.units();
                let cpu = record.cpu;
                let sum = counts.clone().fold(0, i128::saturating_add);
                let size = counts.map(i128::unsigned_abs).fold(0, u128::saturating_add);
                self.records.push(Indexed { units, sum, size, cpu, line, offset });
            }
            // Ledgers of one job may be joined with `cat`.
            None if Header::is_intact(text) => match Header::parse(text) {
                Ok(other) if (&other.job, other.units) == (&self.header.job, self.header.units) => {
                    self.needs_header = false
                }
                _ => return Err(Error::invalid(self.place(line) + ": the header of another job")),
            },
            None => {
                self.needs_header |= Header::resembles(text);
                return Ok(text.ends_with(CUT_SHORT.trim()));
            }
        }
        Ok(true)
    }

    pub fn latest_run(&self) -> Option<&RunNote> {
        self.stints.last()?.note.as_ref()
    }

    /// Whether the latest run was asked for the count up to rotation and reflection.
    pub fn is_unique(&self) -> bool {
        self.latest_run().is_some_and(|note| note.is_unique)
    }

    /// What the latest run left to other ledgers.
    pub fn skipped(&self) -> Skipped {
        self.latest_run().map(|note| note.skipped).unwrap_or_default()
    }

    /// Warnings that name the first few damaged lines.
    pub fn damage(&self) -> impl Iterator<Item = String> {
        const NAMED: usize = 10;
        let named = self.damaged.iter().take(NAMED).map(|&(line, is_header)| {
            let header = "it was a header, so the work from there to the next one";
            let lost = if is_header { header } else { "any work on it" };
            format!("{} is damaged; {lost} is not counted", self.place(line))
        });
        let more = Some(self.damaged.len().saturating_sub(NAMED)).filter(|&more| more > 0);
        named.chain(
            more.map(|more| format!("{} has {more} more damaged lines", self.path.display())),
        )
    }

    /// One of its lines, for messages.
    pub fn place(&self, line: u64) -> String {
        format!("{} line {line}", self.path.display())
    }

    /// Reads a record's counts again.
    pub(crate) fn counts(&self, record: &Indexed) -> Result<Vec<i128>> {
        let read = || {
            let mut reader = BufReader::new(File::open(&self.path)?);
            reader.seek(SeekFrom::Start(record.offset))?;
            let (.., text) = read_line(&mut reader)?;
            match pieces(&text).next().and_then(|text| Entry::parse(text, self.header.units)) {
                Some(Entry::Done(again)) if again.units() == record.units => Ok(again.counts),
                _ => Err(io::Error::other("it changed while it was being read")),
            }
        };
        read().map_err(|cause| Error::io(format!("cannot read {}", self.place(record.line)), cause))
    }
}

/// Reads each file once, however often it is named. One that ends within its header holds no work,
/// and is left out with a warning.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    except: Option<&Path>,
    mut warn: impl FnMut(String),
) -> Result<Vec<Ledger>> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen: HashSet<PathBuf> = except.map(identity).into_iter().collect();
    let mut ledgers = Vec::new();
    for path in paths.into_iter().filter(|path| seen.insert(identity(path))) {
        match Ledger::open(path)? {
            Some(ledger) => ledgers.push(ledger),
            None => warn(holds_no_work(path)),
        }
    }
    Ok(ledgers)
}

/// The ledgers in a folder, by name. Hidden files are drafts, or what some copying tools leave beside each file.
pub(crate) fn ledgers_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let is_ledger = |path: &PathBuf| {
        let is_named = path.extension().is_some_and(|end| end == "ledger");
        !path.file_name().unwrap_or_default().as_encoded_bytes().starts_with(b".")
            && path.is_file()
            && (is_named || looks_like_one(path))
    };
    let paths = folder.read_dir().and_then(|all| all.map(|entry| Ok(entry?.path())).collect());
    let paths: BTreeSet<PathBuf> = paths.map_err(|cause| Error::cannot_open(folder, &cause))?;
    Ok(paths.into_iter().filter(is_ledger).collect())
}
