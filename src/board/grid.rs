//! Board files: a grid of symbols, as editors and spreadsheets save it.

use super::Board;
use super::place::{agree, at_line};
use super::square::Square;
use super::text::{Cell, SYMBOLS, fields, has_bars, has_word, is_delimiter, is_frame, is_padding};
use crate::error::{Error, Result};

const CROWDED_CELL: &str = "a cell holds more than one symbol";

struct Row {
    line: usize,
    cells: Vec<Cell>,
    /// Whether several symbols stand together, with no delimiter between them.
    is_run: bool,
    has_bars: bool,
}

/// The lines of text above a grid.
#[derive(Default)]
struct Title {
    last_line: Option<usize>,
    /// The last line of it that has delimiters, as a row would.
    delimited_line: Option<usize>,
    /// The error for a line that is likely a row, because its text is not in the first cell.
    doubt: Option<Error>,
}

pub(super) fn parse(text: &str, size: Option<u32>, warn: &mut dyn FnMut(&str)) -> Result<Board> {
    let is_bits = |line: &str| {
        let symbols =
            line.chars().filter(|&c| !is_padding(c) && !is_delimiter(c) && !"[]".contains(c));
        symbols.clone().all(|c| matches!(c, '0' | '1')) && symbols.count() > 1
    };
    if let [(first, _), _, ..] =
        Vec::from_iter(text.lines().enumerate().filter(|(_, it)| is_bits(it)).take(2))[..]
    {
        let cause = format!(
            "in a matrix of 0 and 1, a 1 could mean a queen, or a blocked or an open square; use {SYMBOLS}"
        );
        return Err(at_line(first + 1, cause));
    }
    let (rows, title) = parse_rows(text)?;
    let Some(first) = rows.first() else {
        if text.contains("\"n\"") {
            return Err(Error::invalid(
                "this looks like JSON, which only --boards reads, and only with one object on each line",
            ));
        }
        return Err(Error::invalid(format!(
            "there is no board in the file; a board is n lines of n symbols, such as .Q.. or . Q . . with {SYMBOLS}"
        )));
    };
    // Bars show every cell, so a grid with them has lost none.
    if !rows.iter().any(|row| row.cells.contains(&Cell::Empty))
        || rows.iter().all(|row| row.has_bars)
    {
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
    if let Some(unknown_symbol) = title.doubt {
        return Err(unknown_symbol);
    } else if let Some(row) = rows.iter().find(|row| row.is_run) {
        return Err(at_line(row.line, CROWDED_CELL));
    }
    let line = rows.iter().find(|row| !is_marked(row)).unwrap_or(first).line;
    let cause = "the grid has empty cells, and spreadsheets drop empty rows and columns at the end; give the board's size too";
    let board = build(size.ok_or_else(|| at_line(line, cause))?, &rows)?;
    if let Some(line) = title.last_line {
        if first.cells.iter().all(|&cell| cell == Cell::Empty) {
            warn(&format!(
                "line {} was taken for the board's empty top row; if it is only a gap under the title, delete it",
                first.line
            ));
        }
        // A board that reaches its last row has no room for another above it.
        if board.queens().chain(board.blocked()).all(|square| square.row + 1 < board.size()) {
            warn(&format!(
                "line {} was taken for a title, and line {} for the top row; if the title is a row of the board, clear its text",
                title.delimited_line.unwrap_or(line),
                first.line
            ));
        }
    }
    Ok(board)
}

fn parse_rows(text: &str) -> Result<(Vec<Row>, Title)> {
    let (mut rows, mut title) = (Vec::new(), Title::default());
    // Where every row with other symbols has bars, a line of dashes without any is the frame.
    let is_dashes = |line: &str| {
        !has_bars(line) && line.chars().all(|c| is_padding(c) || matches!(c, '-' | '_'))
    };
    let is_barred = text.lines().filter(|line| has_bars(line) && !has_word(line)).count() > 1;
    for (text, line) in text.lines().zip(1..) {
        if is_frame(text) || is_barred && is_dashes(text) {
            continue;
        }
        let has_bars = has_bars(text);
        let fields: Vec<String> = fields(text).map(|field| field.replace(is_padding, "")).collect();
        let symbols = fields.concat();
        let is_delimited =
            fields.len() > 1 && fields.iter().all(|field| field.chars().count() <= 1);
        if let Some(unknown) = symbols.chars().find(|&symbol| Cell::from_symbol(symbol).is_none()) {
            let error = at_line(line, format!("unknown symbol {unknown:?}; use {SYMBOLS}"));
            // A title is mostly other characters. A first row with a slip in it is not.
            let known = symbols.chars().filter_map(Cell::from_symbol).count();
            let is_text = 2 * known <= symbols.chars().count() || has_word(text);
            if !rows.is_empty() || is_delimited || !is_text {
                return Err(error);
            }
            let is_symbol =
                |field: &String| field.parse().ok().and_then(Cell::from_symbol).is_some();
            if fields[0].is_empty() || fields.iter().any(is_symbol) {
                title.doubt.get_or_insert(error);
            }
            title.last_line = Some(line);
            if fields.len() > 1 {
                title.delimited_line = Some(line);
            }
            continue;
        }
        let cell = |field: &String| {
            field.chars().next().and_then(Cell::from_symbol).unwrap_or(Cell::Empty)
        };
        let filled = fields.iter().filter(|field| !field.is_empty()).count();
        if is_delimited {
            let cells = fields.iter().map(cell).collect();
            rows.push(Row { line, cells, is_run: false, has_bars });
        } else if filled > 1 {
            return Err(at_line(line, CROWDED_CELL));
        } else if filled == 1 {
            let cells = symbols.chars().filter_map(Cell::from_symbol).collect();
            rows.push(Row { line, cells, is_run: symbols.chars().count() > 1, has_bars });
        }
    }
    // Between rows that have no delimiters, a line of nothing else is a blank line.
    if text.lines().filter(|line| line.contains(is_delimiter)).all(|line| line.trim().is_empty())
        && rows.iter().any(|row| !row.cells.contains(&Cell::Empty))
    {
        rows.retain(|row| !row.cells.contains(&Cell::Empty));
    }
    Ok((rows, title))
}

/// Drops empty rows, and the empty cells to the left and right of the grid.
fn without_margins(rows: &[Row]) -> Vec<Row> {
    let is_filled = |&cell: &Cell| cell != Cell::Empty;
    let left =
        rows.iter().filter_map(|row| row.cells.iter().position(is_filled)).min().unwrap_or(0);
    let trim = |row: &Row| {
        let right = row.cells.iter().rposition(is_filled)?;
        Some(Row { cells: row.cells[left..=right].to_vec(), ..*row })
    };
    rows.iter().filter_map(trim).collect()
}

/// The size of a grid that must be square, and agree with `size`.
fn square_size(rows: &[Row], size: Option<u32>) -> Result<u32> {
    let (height, middle) = (rows.len(), rows[rows.len() / 2].cells.len());
    let width = if rows.iter().any(|row| row.cells.len() == height) { height } else { middle };
    if let Some(Row { line, cells, .. }) = rows.iter().find(|row| row.cells.len() != width) {
        let cause = format!("ragged row: its width is {}, where others have {width}", cells.len());
        return Err(at_line(*line, cause));
    } else if height != width {
        let cause = format!("the board is not square: it is {height} high and {width} wide");
        return Err(at_line(rows[height - 1].line, cause));
    }
    agree(rows[0].line, width, size)
}

fn build(n: u32, rows: &[Row]) -> Result<Board> {
    let mut board = Board::constrained(n, [], []).map_err(|cause| at_line(rows[0].line, cause))?;
    for (Row { line, cells, .. }, row) in rows.iter().zip(0..) {
        for (&cell, column) in cells.iter().zip(0..).filter(|&(&cell, _)| cell != Cell::Empty) {
            if row >= n || column >= n {
                let place = format!("cell {} of row {}", column + 1, row + 1);
                return Err(at_line(*line, format!("{place} is off the {n} by {n} board")));
            } else if cell != Cell::Open {
                let add = if cell == Cell::Queen { Board::with_queen } else { Board::with_blocked };
                board = add(board, Square::new(row, column))?;
            }
        }
    }
    Ok(board)
}
