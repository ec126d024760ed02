//! Board files: a grid of symbols, as editors and spreadsheets save it.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

use super::square::Square;
use super::{Board, MAX_SIZE};
use crate::error::{Error, Result};

const MAX_BYTES: u64 = 1_000_000;
const CROWDED_CELL: &str = "a cell holds more than one symbol";

#[derive(Clone, Copy, PartialEq)]
enum Cell {
    Queen,
    Blocked,
    Open,
    /// Nothing between two delimiters.
    Empty,
}

impl Cell {
    fn from_symbol(symbol: char) -> Option<Self> {
        match symbol {
            'Q' | 'q' => Some(Self::Queen),
            'X' | 'x' | '#' | '*' => Some(Self::Blocked),
            '.' | '-' | '_' => Some(Self::Open),
            _ => None,
        }
    }
}

#[derive(Clone)]
struct Row {
    line: usize,
    cells: Vec<Cell>,
    /// Whether several symbols stand together, with no delimiter between them.
    is_run: bool,
}

fn at_line(line: usize, cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("line {line}: {cause}"))
}

impl Board {
    /// Reads a board file: a grid with `Q` for a queen, `.` `-` `_` for open squares and `X` `#` `*`
    /// for blocked ones. `size` must agree with the grid; a grid with empty cells needs it, and is
    /// padded to it. `docs/formats.md` has the details.
    pub fn read_grid(file: impl Read, size: Option<u32>) -> Result<Self> {
        let (rows, doubtful_title) = parse_rows(&read_text(file)?)?;
        let (Some(first), has_empty_cells) =
            (rows.first(), rows.iter().any(|row| row.cells.contains(&Cell::Empty)))
        else {
            return Err(Error::invalid("there is no board in the file"));
        };
        if !has_empty_cells {
            return build(square_size(&rows, size)?, &rows);
        }
        // Someone who marks the open squares means nothing by the empty cells around the grid.
        let marked = without_margins(&rows);
        let is_marked = |row: &Row| !row.cells.contains(&Cell::Empty);
        if marked.iter().all(is_marked)
            && marked.iter().any(|row| row.cells.contains(&Cell::Open))
            && let Ok(n) = square_size(&marked, size)
        {
            return build(n, &marked);
        }
        // Nothing checks the shape of a padded grid, so it must leave no doubt where a symbol is.
        if let Some(unknown_symbol) = doubtful_title {
            return Err(unknown_symbol);
        } else if let Some(row) = rows.iter().find(|row| row.is_run) {
            return Err(at_line(row.line, CROWDED_CELL));
        }
        let line = rows.iter().find(|row| !is_marked(row)).unwrap_or(first).line;
        let cause = "the grid has empty cells, and spreadsheets drop empty rows and columns at the end; give the board's size too";
        build(size.ok_or_else(|| at_line(line, cause))?, &rows)
    }
}

fn read_text(file: impl Read) -> Result<String> {
    let (mut bytes, mut text) = (Vec::new(), Vec::new());
    file.take(MAX_BYTES + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::invalid(cause.to_string()))?;
    if bytes.len() as u64 > MAX_BYTES {
        return Err(Error::invalid("the file is over 1 MB, which no board is"));
    }
    // UTF-16 without a byte-order mark shows by the zero half of its first character.
    let mark: &[u8] = match bytes[..] {
        [1..=255, 0, ..] => b"\xFF\xFE",
        [0, 1..=255, ..] => b"\xFE\xFF",
        _ => b"",
    };
    let mut decoder = DecodeReaderBytesBuilder::new().build(mark.chain(&bytes[..]));
    decoder.read_to_end(&mut text).map_err(|cause| Error::invalid(cause.to_string()))?;
    Ok(String::from_utf8_lossy(&text).replace("\r\n", "\n").replace('\r', "\n"))
}

/// Also returns the error for a title that could be a row, because it is not in the first cell.
fn parse_rows(text: &str) -> Result<(Vec<Row>, Option<Error>)> {
    let is_padding =
        |c: char| c.is_whitespace() || matches!(c, '"' | '\'' | '\u{feff}' | '\u{200b}' | '\u{1a}');
    let (mut rows, mut doubtful_title) = (Vec::new(), None);
    for (text, line) in text.lines().zip(1..) {
        // Beside commas or semicolons, a tab is only padding.
        let delimiters: &[char] = if text.contains([',', ';']) { &[',', ';'] } else { &['\t'] };
        let fields: Vec<String> =
            text.split(delimiters).map(|field| field.replace(is_padding, "")).collect();
        let symbols = fields.concat();
        let is_delimited =
            fields.len() > 1 && fields.iter().all(|field| field.chars().count() <= 1);
        if let Some(unknown) = symbols.chars().find(|&symbol| Cell::from_symbol(symbol).is_none()) {
            let error = at_line(
                line,
                format!(
                    "unknown symbol {unknown:?}; use Q for a queen, . - _ for open and X # * for blocked"
                ),
            );
            // A title is mostly other characters. A first row with a slip in it is not.
            let known = symbols.chars().filter_map(Cell::from_symbol).count();
            let is_text = 2 * known <= symbols.chars().count() || has_word(text);
            if !rows.is_empty() || is_delimited || !is_text {
                return Err(error);
            }
            let is_symbol =
                |field: &String| field.parse().ok().and_then(Cell::from_symbol).is_some();
            if fields[0].is_empty() || fields.iter().any(is_symbol) {
                doubtful_title.get_or_insert(error);
            }
            continue;
        }
        let cell = |field: &String| {
            field.chars().next().and_then(Cell::from_symbol).unwrap_or(Cell::Empty)
        };
        let filled = fields.iter().filter(|field| !field.is_empty()).count();
        if is_delimited {
            rows.push(Row { line, cells: fields.iter().map(cell).collect(), is_run: false });
        } else if filled > 1 {
            return Err(at_line(line, CROWDED_CELL));
        } else if filled == 1 {
            let cells = symbols.chars().filter_map(Cell::from_symbol).collect();
            rows.push(Row { line, cells, is_run: symbols.len() > 1 });
        }
    }
    // Between rows that have no delimiters, a line of nothing else is a blank line.
    if text
        .lines()
        .filter(|line| line.contains([',', ';', '\t']))
        .all(|line| line.trim().is_empty())
        && rows.iter().any(|row| !row.cells.contains(&Cell::Empty))
    {
        rows.retain(|row| !row.cells.contains(&Cell::Empty));
    }
    Ok((rows, doubtful_title))
}

/// Whether three different letters that are no symbols stand together.
fn has_word(text: &str) -> bool {
    let letters: Vec<char> = text.chars().collect();
    let is_letter = |c: &char| c.is_alphabetic() && Cell::from_symbol(*c).is_none();
    letters.windows(3).any(|w| w.iter().all(is_letter) && w[0] != w[1] && w[1] != w[2])
}

/// Drops empty rows, and the empty cells to the left and right of the grid.
fn without_margins(rows: &[Row]) -> Vec<Row> {
    let is_filled = |&cell: &Cell| cell != Cell::Empty;
    let left =
        rows.iter().filter_map(|row| row.cells.iter().position(is_filled)).min().unwrap_or(0);
    let trim = |row: &Row| {
        Some(Row {
            cells: row.cells[left.min(row.cells.len())..=row.cells.iter().rposition(is_filled)?]
                .to_vec(),
            ..*row
        })
    };
    rows.iter().filter_map(trim).collect()
}

/// The size of a grid that must be square, and agree with `size`.
fn square_size(rows: &[Row], size: Option<u32>) -> Result<u32> {
    let (first, last) = (&rows[0], &rows[rows.len() - 1]);
    let width = if rows.iter().any(|row| row.cells.len() == rows.len()) {
        rows.len()
    } else {
        rows[rows.len() / 2].cells.len()
    };
    if let Some(ragged) = rows.iter().find(|row| row.cells.len() != width) {
        return Err(at_line(
            ragged.line,
            format!("ragged row: its width is {}, where others have {width}", ragged.cells.len()),
        ));
    } else if rows.len() != width {
        return Err(at_line(
            last.line,
            format!("the board is not square: it is {} high and {width} wide", rows.len()),
        ));
    } else if width > MAX_SIZE as usize {
        return Err(at_line(
            first.line,
            format!("the board has size {width}; sizes run from 0 to {MAX_SIZE}"),
        ));
    }
    match size {
        Some(size) if size as usize != width => Err(at_line(
            first.line,
            format!("the board has size {width}, but size {size} was given"),
        )),
        _ => Ok(width as u32),
    }
}

fn build(n: u32, rows: &[Row]) -> Result<Board> {
    let mut board = Board::new(n)?;
    for (Row { line, cells, .. }, row) in rows.iter().zip(0..) {
        for (&cell, column) in cells.iter().zip(0..) {
            board = match cell {
                Cell::Empty => board,
                _ if row >= n || column >= n => {
                    return Err(at_line(
                        *line,
                        format!(
                            "cell {} of row {} is off the {n} by {n} board",
                            column + 1,
                            row + 1
                        ),
                    ));
                }
                Cell::Open => board,
                Cell::Queen => board.with_queen(Square::new(row, column))?,
                Cell::Blocked => board.with_blocked(Square::new(row, column))?,
            };
        }
    }
    Ok(board)
}
