//! The lines of a ledger. `docs/ledger.md` is the specification.

use std::collections::HashMap;
use std::fmt::Write;
use std::time::Duration;

use crate::board::Board;
use crate::board::square::Square;
use crate::engine::runner::Record;
use crate::job::shard::Shard;
use crate::job::{Algorithm, Job, Method};
use crate::simd::Kernel;

const MAGIC: &str = "nqueens-ledger";
const VERSION: u32 = 1;

/// Closes a line that a crash left unfinished, so that it is not taken for damage.
pub(crate) const CUT_SHORT: &str = " (cut short)";

/// Bounds any sum of units: those added count distinct solutions, as do those subtracted, and
/// 32! < 2^118.
pub(crate) const MAX_COUNT: u128 = 1 << 118;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Header {
    pub job: Job,
    /// Redundant: it catches a reader that would number the units differently.
    pub units: u64,
    pub shard: Shard,
}

/// A line after the header.
#[derive(Debug, PartialEq)]
pub(crate) enum Entry {
    /// A run began.
    Run {
        kernel: Kernel,
        threads: usize,
    },
    Done(Record),
    /// Wall time since the run's last such line.
    Wall(Duration),
}

fn with_checksum(line: String) -> String {
    format!("{line} {:08x}\n", crc32fast::hash(line.as_bytes()))
}

/// The line without its checksum, if that is right.
fn verified(line: &str) -> Option<&str> {
    let (text, checksum) = line.rsplit_once(' ')?;
    (checksum == format!("{:08x}", crc32fast::hash(text.as_bytes()))).then_some(text)
}

fn settings<'a>(words: impl Iterator<Item = &'a str>) -> HashMap<&'a str, &'a str> {
    words.filter_map(|word| word.split_once('=')).collect()
}

fn brief(time: Duration) -> String {
    format!("{:.*}", if time.as_secs() == 0 { 6 } else { 2 }, time.as_secs_f64())
}

fn seconds(word: &str) -> Option<Duration> {
    // A thousand years at most, so that sums cannot overflow.
    Duration::try_from_secs_f64(word.parse().ok()?).ok().filter(|time| time.as_secs() < 1 << 35)
}

impl Header {
    pub fn line(&self) -> String {
        let Job { board, method } = &self.job;
        let (algorithm, split_rows) = (method.algorithm(), method.split_rows());
        let n = board.size();
        let names = |squares: Vec<Square>| match &squares[..] {
            [] => "-".to_owned(),
            _ => squares.iter().map(|square| square.name(n)).collect::<Vec<_>>().join(","),
        };
        with_checksum(format!(
            "{MAGIC} {VERSION} n={n} queens={} blocked={} algorithm={algorithm} split-rows={} symmetry={} units={} shard={}",
            names(board.queens().collect()),
            names(board.blocked().collect()),
            split_rows.map_or("-".to_owned(), |rows| rows.to_string()),
            if self.job.uses_symmetry() { "yes" } else { "no" },
            self.units,
            self.shard,
        ))
    }

    pub(crate) fn is_one(line: &str) -> bool {
        line.split(' ').next() == Some(MAGIC)
    }

    /// Whether this could be the start of a header in this format.
    pub(crate) fn could_begin_with(text: &str) -> bool {
        let start = format!("{MAGIC} {VERSION} n=");
        start.starts_with(text) || text.starts_with(&start)
    }

    pub(crate) fn parse(line: &str) -> Result<Self, String> {
        let version = line.split(' ').nth(1).and_then(|word| word.parse::<u32>().ok());
        match version {
            _ if !Self::is_one(line) => Err("not an nqueens ledger".to_owned()),
            Some(version) if version > VERSION => Err(format!(
                "the ledger has format {version}, but this release reads up to {VERSION}; use a newer nqueens"
            )),
            _ => verified(line)
                .and_then(Self::parse_settings)
                .ok_or_else(|| "the ledger's header (line 1) is damaged".to_owned()),
        }
    }

    fn parse_settings(text: &str) -> Option<Self> {
        let settings = settings(text.split(' '));
        let get = |name| settings.get(name).copied();
        let n = get("n")?.parse().ok()?;
        let squares = |name| {
            Some(
                get(name)?
                    .split(',')
                    .filter(|&name| name != "-")
                    .map(|name| Square::from_name(name, n)),
            )
        };
        let board = squares("queens")?
            .try_fold(Board::new(n).ok()?, |board, square| board.with_queen(square?))
            .ok()?;
        let board = squares("blocked")?
            .try_fold(board, |board, square| board.with_blocked(square?))
            .ok()?;
        let (algorithm, split_rows) =
            (get("algorithm")?.parse().ok()?, get("split-rows")?.parse().ok());
        let symmetry = get("symmetry")? == "yes";
        let method = match (algorithm, split_rows) {
            (Algorithm::Backtrack, split_rows) => Method::Backtrack {
                split_rows: split_rows?,
                symmetry: symmetry && !board.is_constrained(),
            },
            (Algorithm::ColorSplit, _) => Method::ColorSplit,
            (Algorithm::Auto, _) => return None,
        };
        let (job, units, shard) =
            (Job { board, method }, get("units")?.parse().ok()?, get("shard")?.parse().ok()?);
        let is_sound = (method.split_rows(), job.uses_symmetry()) == (split_rows, symmetry);
        is_sound.then_some(Self { job, units, shard })
    }
}

impl Entry {
    pub fn line(&self) -> String {
        with_checksum(match self {
            Self::Run { kernel, threads } => {
                let host = sysinfo::System::host_name()
                    .unwrap_or_default()
                    .replace(|c: char| !c.is_ascii_graphic(), "_");
                let version = env!("CARGO_PKG_VERSION");
                format!("run version={version} kernel={kernel} threads={threads} host={host}")
            }
            Self::Done(Record { first, counts, cpu }) => {
                let mut line = format!("done {first} {}", brief(*cpu));
                counts.iter().for_each(|count| _ = write!(line, " {count}"));
                line
            }
            Self::Wall(time) => format!("wall {}", brief(*time)),
        })
    }

    /// `None` if the line is damaged, or names a unit from `units` on.
    pub fn parse(line: &str, units: u64) -> Option<Self> {
        let mut words = verified(line)?.split(' ');
        match words.next()? {
            "run" => {
                let settings = settings(words);
                // A later release may have kernels that this one does not know.
                let kernel = settings.get("kernel")?.parse().unwrap_or_default();
                Some(Self::Run { kernel, threads: settings.get("threads")?.parse().ok()? })
            }
            "done" => {
                let (first, cpu): (u64, _) = (words.next()?.parse().ok()?, seconds(words.next()?)?);
                let counts: Vec<i128> = words
                    .map(|word| {
                        word.parse().ok().filter(|count: &i128| count.unsigned_abs() < MAX_COUNT)
                    })
                    .collect::<Option<_>>()?;
                let fits = !counts.is_empty() && first.checked_add(counts.len() as u64)? <= units;
                fits.then_some(Self::Done(Record { first, counts, cpu }))
            }
            "wall" => seconds(words.next()?).map(Self::Wall),
            _ => None,
        }
    }
}
