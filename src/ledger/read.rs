//! Reading one ledger. Its counts stay on disk; memory holds a few words per record.

use std::collections::HashSet;
use std::fmt;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::format::{CUT_SHORT, Entry, Header};
use crate::error::{Error, Result};
use crate::simd::Kernel;

/// No real line comes near this.
const LONGEST_LINE: u64 = 16 << 20;

/// Where a record lies, and what it adds up to.
#[derive(Clone, Debug)]
pub(crate) struct Indexed {
    pub units: Range<u64>,
    pub sum: i128,
    pub line: u64,
    offset: u64,
}

#[derive(Debug)]
pub(crate) struct Ledger {
    pub path: PathBuf,
    pub header: Header,
    pub(crate) records: Vec<Indexed>,
    /// The numbers of the lines that fail their checksum.
    pub(crate) damaged: Vec<u64>,
    pub(crate) cpu: Duration,
    pub(crate) wall: Duration,
    /// The kernel and threads of the latest run.
    pub(crate) latest: Option<(Kernel, usize)>,
    /// What must be written before anything else, if the last line has no end.
    pub(crate) missing_end: Option<&'static str>,
}

/// A line of a ledger, for messages.
pub(crate) struct Place<'a>(pub &'a Ledger, pub u64);

impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} line {}", self.0.path.display(), self.1)
    }
}

/// Reads a line as an editor may have saved it. Returns its length, whether it has an end, and its
/// text without byte-order mark, carriage return or blanks around it.
fn read_line(reader: &mut impl BufRead) -> io::Result<(u64, bool, String)> {
    let mut bytes = Vec::new();
    let len = reader.take(LONGEST_LINE).read_until(b'\n', &mut bytes)?;
    let text = String::from_utf8_lossy(&bytes);
    let text = text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0');
    Ok((len as u64, bytes.ends_with(b"\n"), text.to_owned()))
}

/// Opening a pipe or a device could wait, or read, for ever.
pub(crate) fn refuse_special_file(path: &Path) -> Result<()> {
    match path.metadata() {
        Ok(metadata) if !metadata.is_file() => {
            Err(Error::in_file(path, "not a regular file, so not a ledger"))
        }
        _ => Ok(()),
    }
}

impl Ledger {
    /// `None` if the file ends before its header does, as after a crash: it holds no work.
    pub fn open(path: &Path) -> Result<Option<Self>> {
        refuse_special_file(path)?;
        Self::read(path, &File::open(path).map_err(|cause| Error::cannot_open(path, &cause))?)
    }

    pub(crate) fn read(path: &Path, file: &File) -> Result<Option<Self>> {
        let mut reader = BufReader::new(file);
        let mut next_line = || {
            read_line(&mut reader)
                .map_err(|cause| Error::io(format!("cannot read {}", path.display()), cause))
        };
        let (mut offset, has_end, first) = next_line()?;
        let header = match Header::parse(&first) {
            Ok(header) => header,
            Err(_)
                if !has_end
                    && Header::could_begin_with(&first)
                    && offset <= first.len() as u64 + 1 =>
            {
                return Ok(None);
            }
            Err(cause) => return Err(Error::in_file(path, cause)),
        };
        let mut ledger = Self {
            path: path.to_owned(),
            header,
            records: Vec::new(),
            damaged: Vec::new(),
            cpu: Duration::ZERO,
            wall: Duration::ZERO,
            latest: None,
            missing_end: (!has_end).then_some(""),
        };
        for line in 2.. {
            let (len @ 1.., has_end, text) = next_line()? else { break };
            let is_sound = ledger.take_line(&text, line, offset)?;
            if !has_end {
                ledger.missing_end = Some(if is_sound { "" } else { CUT_SHORT });
            } else if !is_sound {
                ledger.damaged.push(line);
            }
            offset += len;
        }
        Ok(Some(ledger))
    }

    /// Returns whether the line is sound.
    fn take_line(&mut self, text: &str, line: u64, offset: u64) -> Result<bool> {
        match Entry::parse(text, self.header.units) {
            Some(Entry::Run { kernel, threads }) => self.latest = Some((kernel, threads)),
            Some(Entry::Wall(time)) => self.wall = self.wall.saturating_add(time),
            Some(Entry::Done(record)) => {
                let sum =
                    record.counts.iter().fold(0, |sum: i128, &count| sum.saturating_add(count));
                self.records.push(Indexed { units: record.units(), sum, line, offset });
                self.cpu = self.cpu.saturating_add(record.cpu);
            }
            // Ledgers of one job may be joined with `cat`.
            None if Header::is_one(text) => match Header::parse(text) {
                Ok(other) if other.job == self.header.job => {}
                _ => {
                    return Err(Error::invalid(format!(
                        "{}: the header of another job",
                        Place(self, line)
                    )));
                }
            },
            None => return Ok(text.is_empty() || text.ends_with(CUT_SHORT.trim())),
        }
        Ok(true)
    }

    /// Reads a record's counts again.
    pub(crate) fn counts(&self, record: &Indexed) -> Result<Vec<i128>> {
        let read = || {
            let mut reader = BufReader::new(File::open(&self.path)?);
            reader.seek(SeekFrom::Start(record.offset))?;
            match Entry::parse(&read_line(&mut reader)?.2, self.header.units) {
                Some(Entry::Done(again)) if again.units() == record.units => Ok(again.counts),
                _ => Err(io::Error::other("it changed while it was being read")),
            }
        };
        read()
            .map_err(|cause| Error::io(format!("cannot read {}", Place(self, record.line)), cause))
    }
}

/// Reads each file once, however often it is named. One that ends within its header holds no work,
/// and is left out with a warning.
pub(crate) fn read_all<'a>(
    paths: impl IntoIterator<Item = &'a Path>,
    except: Option<&Path>,
    warn: &mut dyn FnMut(&str),
) -> Result<Vec<Ledger>> {
    let identity = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
    let mut seen: HashSet<PathBuf> = except.map(identity).into_iter().collect();
    let mut ledgers = Vec::new();
    for path in paths.into_iter().filter(|path| seen.insert(identity(path))) {
        match Ledger::open(path)? {
            Some(ledger) => ledgers.push(ledger),
            None => {
                warn(&format!("{} has no complete header, so it holds no work", path.display()))
            }
        }
    }
    Ok(ledgers)
}

impl Ledger {
    pub(crate) fn warn_of_damage(&self, warn: &mut dyn FnMut(&str)) {
        const NAMED: usize = 10;
        for &line in self.damaged.iter().take(NAMED) {
            warn(&format!("{} is damaged; any work on it is not counted", Place(self, line)));
        }
        if self.damaged.len() > NAMED {
            warn(&format!(
                "{} has {} more damaged lines",
                self.path.display(),
                self.damaged.len() - NAMED
            ));
        }
    }
}
