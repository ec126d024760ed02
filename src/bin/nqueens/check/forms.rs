//! The form of one row of input, by its own text alone.

use super::prose::{is_fen, square, words};
use nqueens::internal::{Cell, fields, has_bars, is_delimiter, is_padding};

pub enum Row {
    /// One or more rows of a grid.
    Cells(Vec<Vec<Cell>>),
    /// One or more boards.
    Fen(Vec<Vec<Vec<Cell>>>),
    /// Rows of 0 and 1 with nothing between them.
    Bits(Vec<Vec<Cell>>),
    Numbers(Vec<i64>),
    /// A number's digits, one for each row.
    Digits(Vec<i64>),
    /// Files and ranks.
    Squares(Vec<(i64, i64)>),
}

/// The most rows that one word of FEN may stand for.
const FEN_SIZE: usize = 1024;

pub fn of(text: &str) -> Option<Row> {
    let first = words(text).next().unwrap_or_default();
    let is_digits = |word: &str| word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    if is_fen(first) {
        // Other words say whose move it is, and the like.
        let board =
            |word: &str| word.split('/').take(FEN_SIZE + 1).map(fen_row).collect::<Option<_>>();
        words(text)
            .filter(|word| word.contains('/'))
            .map(board)
            .collect::<Option<_>>()
            .map(Row::Fen)
    } else if words(text).all(|word| is_digits(word) && word.bytes().all(|digit| digit <= b'1'))
        && !first.is_empty()
    {
        Some(Row::Bits(
            words(text)
                .map(|word| word.bytes().map(|digit| bit(digit == b'1')).collect())
                .collect(),
        ))
    } else if is_digits(first) && words(text).count() == 1 {
        Some(Row::Digits(first.bytes().map(|digit| i64::from(digit - b'0')).collect()))
    } else if number(first).is_some() {
        words(text).map(number).collect::<Option<_>>().map(Row::Numbers)
    } else if square(first).is_some() {
        words(text).map(square).collect::<Option<_>>().map(Row::Squares)
    } else {
        cells(text).map(Row::Cells)
    }
}

pub fn bit(is_set: bool) -> Cell {
    if is_set { Cell::Queen } else { Cell::Open }
}

/// Also as numpy and Python write the entries of a matrix.
fn number(word: &str) -> Option<i64> {
    match word {
        "True" | "true" => Some(1),
        "False" | "false" => Some(0),
        _ => word.strip_suffix(".0").or(word.strip_suffix('.')).unwrap_or(word).parse().ok(),
    }
}

fn fen_row(text: &str) -> Option<Vec<Cell>> {
    let mut row = Vec::new();
    for (i, gap) in text.split(['Q', 'q']).enumerate() {
        row.extend((i > 0).then_some(Cell::Queen));
        let len = if gap.is_empty() { 0 } else { gap.parse().ok()? };
        row.resize(row.len().checked_add(len).filter(|&len| len <= FEN_SIZE)?, Cell::Open);
    }
    Some(row)
}

pub fn cells(text: &str) -> Option<Vec<Vec<Cell>>> {
    let symbols = |text: &str| {
        text.chars()
            .filter(|&c| !is_padding(c) && !is_delimiter(c))
            .map(Cell::from_symbol)
            .collect::<Option<Vec<_>>>()
    };
    let all = symbols(text)?;
    if text.contains(is_delimiter)
        && fields(text).all(|field| field.chars().filter(|&c| !is_padding(c)).count() <= 1)
        && fields(text).count() > 1
    {
        let mut row: Vec<Cell> = fields(text)
            .map(|field| field.chars().find_map(Cell::from_symbol).unwrap_or(Cell::Empty))
            .collect();
        // Someone who marks the open squares means nothing by the empty cells around the grid.
        if row.contains(&Cell::Open) && !has_bars(text) {
            row.truncate(row.iter().rposition(|&cell| cell != Cell::Empty)? + 1);
            row.drain(..row.iter().position(|&cell| cell != Cell::Empty)?);
        }
        return Some(vec![row]);
    }
    let width = words(text).next()?.chars().count();
    let is_rows =
        width > 1 && all.len() > width && words(text).all(|word| word.chars().count() == width);
    Some(if is_rows { all.chunks(width).map(<[_]>::to_vec).collect() } else { vec![all] })
}
