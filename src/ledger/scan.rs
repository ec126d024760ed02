//! One pass over the lines of a ledger. It decides which lines count, and keeps none of them.

use std::borrow::Cow;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;
use std::time::{Duration, Instant};

use itertools::{Itertools, chain};

use super::format::{CUT_SHORT, Entry, Header, MAGIC, RunNote, verified};
use crate::engine::options::RunOptions;
use crate::engine::progress::Progress;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::job::shard::{Deal, Shard};

/// No real line comes near this.
const LONGEST_LINE: usize = 16 << 20;

/// Shows the progress of a pass over some ledgers, and ends the pass when it is cancelled.
pub(crate) struct Reading<'a> {
    options: &'a RunOptions,
    stop: Stop,
    /// The bytes of all the ledgers, and those that have been read.
    whole: u64,
    read: u64,
    began: Instant,
    /// When progress was last shown.
    shown: Duration,
}

impl<'a> Reading<'a> {
    pub fn new(options: &'a RunOptions, whole: u64) -> Self {
        let (stop, began) = (options.stop(), Instant::now());
        Self { options, stop, whole, read: 0, began, shown: Duration::ZERO }
    }

    pub fn of_files<'p>(options: &'a RunOptions, paths: impl Iterator<Item = &'p Path>) -> Self {
        Self::new(options, paths.flat_map(Path::metadata).map(|file| file.len()).sum())
    }

    fn advance(&mut self, bytes: usize) -> Result<()> {
        const LOOK_EVERY: u64 = 1 << 20;
        let before = self.read;
        self.read += bytes as u64;
        if before / LOOK_EVERY != self.read / LOOK_EVERY {
            self.stop.check()?;
            if self.began.elapsed() - self.shown >= Duration::from_millis(100) {
                self.show(self.read as f64 / self.whole.max(self.read) as f64);
            }
        }
        Ok(())
    }

    fn show(&mut self, done: f64) {
        self.shown = self.began.elapsed();
        if let Some(callback) = &self.options.on_reading {
            callback.0(Progress::at_even_pace(done, self.shown));
        }
    }
}

impl Drop for Reading<'_> {
    fn drop(&mut self) {
        if !self.shown.is_zero() {
            self.show(1.0);
        }
    }
}

/// A line that matters to the reader.
#[allow(clippy::large_enum_variant, reason = "nearly every line is an entry")]
pub(super) enum Line<'a> {
    /// A valid entry, with its text.
    Entry(Entry, &'a str),
    /// A valid header, with its shard.
    Header(Shard, Deal),
    Damaged {
        was_header: bool,
        was_run: bool,
    },
}

/// How a ledger starts and ends.
#[derive(Clone, Debug)]
pub(crate) struct Ends {
    pub header: Header,
    /// How many bytes were read. A run may have added more since.
    pub len: u64,
    /// Whether the last header is damaged. The records after one could be of any job, so they do
    /// not count.
    pub needs_header: bool,
    /// What must be written before anything else, if the last line has no newline.
    pub missing_end: Option<&'static str>,
}

/// Gives `visit` each line with its number. `None` if the file ends before its header does.
pub(super) fn scan(
    path: &Path,
    file: impl Read,
    reading: &mut Reading,
    visit: &mut dyn FnMut(u64, Line),
) -> Result<Option<Ends>> {
    let (mut reader, mut bytes) = (BufReader::with_capacity(1 << 16, file), Vec::new());
    let Some(header) = first_line(path, &mut reader, &mut bytes)? else { return Ok(None) };
    let mut ends = Ends { header, len: 0, needs_header: false, missing_end: None };
    let mut number = 1;
    while !bytes.is_empty() {
        reading.advance(bytes.len())?;
        ends.len += bytes.len() as u64;
        let text =
            str::from_utf8(&bytes).map_or_else(|_| String::from_utf8_lossy(&bytes), Cow::from);
        let mut take = |piece, checked| ends.take(path, number, piece, checked, visit);
        // A valid line is whole, whatever its host is called.
        let mut is_sound = true;
        if let Some(checked) = verified(text.trim_ascii()) {
            is_sound = take(text.trim_ascii(), Some(checked))?;
        } else {
            // Only the last piece can be damage, since any other was cut short.
            for piece in pieces(&text) {
                is_sound = take(piece, verified(piece))?;
            }
        }
        if !text.ends_with('\n') {
            ends.missing_end = Some(if is_sound { "" } else { CUT_SHORT });
        } else if !is_sound {
            let (was_header, was_run) = (Header::resembles(&text), RunNote::resembles(&text));
            visit(number, Line::Damaged { was_header, was_run });
        }
        number += 1;
        read_line(&mut reader, &mut bytes).map_err(|cause| cannot_read(path, cause))?;
    }
    Ok(Some(ends))
}

impl Ends {
    /// Takes one piece of a line, and returns whether it is sound. `checked` is its text without
    /// the checksum, if that is right.
    fn take(
        &mut self,
        path: &Path,
        number: u64,
        piece: &str,
        checked: Option<&str>,
        visit: &mut dyn FnMut(u64, Line),
    ) -> Result<bool> {
        if let Some(entry) = checked.and_then(|text| Entry::parse(text, self.header.units)) {
            // A finding names its runs, so it holds wherever it stands.
            if !self.needs_header || matches!(entry, Entry::Fault(_)) {
                visit(number, Line::Entry(entry, piece));
            }
            Ok(true)
        } else if Header::is_intact(piece) {
            // Ledgers of one job may be joined with `cat`.
            let own = &self.header;
            let is_own = |new: &Header| new.job == own.job && new.units == own.units;
            let Some(Header { shard, deal, .. }) = Header::parse(piece).ok().filter(is_own) else {
                let place = place(path, number);
                return Err(Error::invalid(format!("{place}: the header of another job")));
            };
            visit(number, Line::Header(shard, deal));
            self.needs_header = false;
            Ok(true)
        } else {
            self.needs_header |= Header::resembles(piece);
            Ok(piece.ends_with(CUT_SHORT.trim()))
        }
    }
}

/// A line of a ledger, for messages.
pub(crate) fn place(path: &Path, line: u64) -> String {
    format!("{} line {line}", path.display())
}

/// Reads a line with its newline into `bytes`, which stay empty at the end of the file.
pub(super) fn read_line(reader: &mut impl BufRead, bytes: &mut Vec<u8>) -> io::Result<()> {
    bytes.clear();
    reader.take(LONGEST_LINE as u64).read_until(b'\n', bytes).map(drop)
}

/// A line's text without the byte-order mark, carriage return or blanks that an editor may add. It
/// comes in several pieces if `cat` has glued a header to a line that had no end.
pub(super) fn pieces(line: &str) -> impl Iterator<Item = &str> {
    let bounds = chain!([0], line.match_indices(MAGIC).map(|(start, _)| start), [line.len()]);
    let is_blank = |c: char| c.is_whitespace() || c == '\u{feff}' || c == '\0';
    let pieces =
        bounds.tuple_windows().map(move |(start, end)| line[start..end].trim_matches(is_blank));
    pieces.filter(|piece| !piece.is_empty())
}

/// Reads the first line into `bytes`, and returns its header. `None` if the file ends before that
/// does.
pub(super) fn first_line(
    path: &Path,
    reader: &mut impl BufRead,
    bytes: &mut Vec<u8>,
) -> Result<Option<Header>> {
    read_line(reader, bytes).map_err(|cause| cannot_read(path, cause))?;
    let text = String::from_utf8_lossy(bytes);
    // A file that ends within its header holds no work, so one that is joined to it comes first.
    let first =
        pieces(&text).find(|piece| Header::is_intact(piece) || !Header::could_begin_with(piece));
    let is_utf16 = text.contains("n\0q\0");
    let is_cut = !text.ends_with('\n') && bytes.len() < LONGEST_LINE;
    match Header::parse(if is_utf16 { text.trim() } else { first.unwrap_or(text.trim()) }) {
        Ok(header) => Ok(Some(header)),
        Err(_) if is_cut && Header::could_begin_with(&text) => Ok(None),
        Err(cause) => Err(Error::in_file(path, cause)),
    }
}

fn cannot_read(path: &Path, mut cause: io::Error) -> Error {
    // Access was checked when the file was opened.
    if cause.kind() == io::ErrorKind::PermissionDenied {
        let why = "a running job has locked it, and on SMB a lock keeps readers out too";
        cause = io::Error::new(cause.kind(), why);
    }
    Error::io(format!("cannot read {}", path.display()), cause)
}
