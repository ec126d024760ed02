//! The boards of `--boards`, one after another: from board files, and from JSON Lines.

use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use nqueens::internal::decoded;
use nqueens::{Board, Square};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use super::board::{open_input, parse_board};
use crate::failure::{Failure, Fallible, bad_input};
use crate::output::file::ending;

/// No board needs a longer line.
const LONGEST_LINE: u64 = 1 << 20;

/// Where a board is from.
pub enum Source {
    File(PathBuf),
    /// `file` is as messages name it.
    Line {
        file: String,
        number: u64,
        id: Option<Box<RawValue>>,
    },
}

impl Source {
    /// For messages.
    pub fn place(&self) -> String {
        match self {
            Self::File(path) => nqueens::internal::text_of(path),
            Self::Line { file, number, .. } => format!("{file} line {number}"),
        }
    }

    /// What stands beside its count: its id, if it has one.
    pub fn name(&self) -> String {
        match self {
            Self::Line { id: Some(id), .. } => {
                serde_json::from_str(id.get()).unwrap_or_else(|_| id.get().to_owned())
            }
            _ => self.place(),
        }
    }
}

/// A line of JSON. A field that we do not know could be a misspelt constraint, so only those that
/// `count --json` prints may stand beside the board.
#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object")]
struct Line {
    /// pandas writes `8.0` if another row has no size.
    n: Option<f64>,
    queens: Option<Vec<String>>,
    blocked: Option<Vec<String>>,
    id: Option<Box<RawValue>>,
    #[serde(default)]
    unique: bool,
    #[serde(default, rename = "count")]
    _count: IgnoredAny,
    #[serde(default, rename = "complete")]
    _complete: IgnoredAny,
    #[serde(default, rename = "file")]
    _file: IgnoredAny,
    #[serde(default, rename = "line")]
    _line: IgnoredAny,
    #[serde(default, rename = "algorithm")]
    _algorithm: IgnoredAny,
    #[serde(default, rename = "kernel")]
    _kernel: IgnoredAny,
    #[serde(default, rename = "gpu")]
    _gpu: IgnoredAny,
    #[serde(default, rename = "split_rows")]
    _split_rows: IgnoredAny,
    #[serde(default, rename = "threads")]
    _threads: IgnoredAny,
    #[serde(default, rename = "wall_seconds")]
    _wall_seconds: IgnoredAny,
    #[serde(default, rename = "cpu_seconds")]
    _cpu_seconds: IgnoredAny,
}

impl Line {
    fn parse(text: &[u8]) -> Result<Self, String> {
        const SHAPE: &str =
            r#"a line is as {"n": 8, "queens": ["b4"], "blocked": ["c3"], "id": 1}"#;
        if text.len() as u64 >= LONGEST_LINE {
            return Err("the line is over 1 MB, which no board is".to_owned());
        } else if !text.trim_ascii_start().starts_with(b"{") {
            return Err(format!("this is no JSON object; {SHAPE}"));
        }
        serde_json::from_slice(text.trim_ascii_end()).map_err(|error| {
            // Its own words go on to list every field, and to count lines from this one.
            let words = error.to_string();
            let cause =
                words.split(", expected one of").flat_map(|it| it.split(" at line ")).next();
            format!("{} at column {}; {SHAPE}", cause.unwrap_or_default(), error.column())
        })
    }

    fn board(&self, size: Option<u32>) -> Result<Board, Box<dyn std::error::Error>> {
        let n = match self.n {
            Some(n) if f64::from(n as u32) != n => return Err(format!("{n} is no size").into()),
            Some(n) => n as u32,
            None => size.ok_or("the size is missing; give it as \"n\"")?,
        };
        if let Some(size) = size.filter(|&size| size != n) {
            return Err(format!("the board has size {n}, but {size} was asked for").into());
        } else if self.unique {
            return Err("unique solutions are for sizes, not for a batch of boards".into());
        }
        let queens = self.queens.iter().flatten().map(|name| Square::from_name(name, n));
        let blocked = self.blocked.iter().flatten().map(|line| Square::from_line(line, n));
        let queens = queens.collect::<Result<Vec<_>, _>>()?;
        Ok(Board::constrained(n, queens, blocked.collect::<Result<Vec<_>, _>>()?.concat())?)
    }
}

/// A board, or why it cannot be read.
pub type Input = (Source, Fallible<Board>);

/// Gives `take` each board of a file, until that returns false.
pub fn read(path: &Path, size: Option<u32>, take: &mut dyn FnMut(Input) -> bool) -> bool {
    let whole = || Source::File(path.to_owned());
    let (file, name) = match open_input(path) {
        Ok(input) => input,
        Err(failure) => return take((whole(), Err(failure))),
    };
    let (mut text, mut line) = (BufReader::new(decoded(BufReader::new(file))), Vec::new());
    // Unless its name tells its form, the first line that is not blank does.
    let (mut is_jsonl, mut blank) = (matches!(&*ending(path), "jsonl" | "ndjson"), Vec::new());
    for number in 1.. {
        line.clear();
        if let Err(cause) = next_line(&mut text, &mut line) {
            return take((whole(), bad_input(format!("{name}: {cause}"))));
        }
        // Files that were joined by `cat` may each begin with a byte-order mark.
        let own = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line);
        is_jsonl |= own.trim_ascii_start().starts_with(b"{");
        let is_blank = !line.is_empty() && own.trim_ascii().is_empty();
        if !is_jsonl && is_blank && blank.len() as u64 <= LONGEST_LINE {
            blank.extend(&line);
        } else if !is_jsonl {
            return take((
                whole(),
                parse_board(&mut blank.chain(&line[..]).chain(text), &name, size),
            ));
        } else if line.is_empty() {
            break;
        } else if !is_blank && !take(parse(own, &name, number, size)) {
            return false;
        }
    }
    true
}

/// Keeps only the start of a line that is too long.
fn next_line(text: &mut impl BufRead, line: &mut Vec<u8>) -> std::io::Result<()> {
    if text.take(LONGEST_LINE).read_until(b'\n', line)? as u64 == LONGEST_LINE
        && !line.ends_with(b"\n")
    {
        text.skip_until(b'\n')?;
    }
    Ok(())
}

fn parse(text: &[u8], file: &str, number: u64, size: Option<u32>) -> Input {
    /// All that is wanted of a bad line.
    #[derive(Deserialize)]
    struct Named {
        id: Option<Box<RawValue>>,
    }
    let (board, id) = match Line::parse(text) {
        Ok(line) => (line.board(size).map_err(|cause| cause.to_string()), line.id),
        Err(cause) => (Err(cause), serde_json::from_slice(text).ok().and_then(|it: Named| it.id)),
    };
    let source = Source::Line { file: file.to_owned(), number, id };
    let board = board.map_err(|cause| Failure::BadInput(cause).about(&source.place()));
    (source, board)
}
