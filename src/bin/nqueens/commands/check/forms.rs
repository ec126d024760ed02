//! The form of one row of input, by its own text alone.

use nqueens::internal::{Cell, fields, has_bars, is_delimiter, is_padding};

use super::prose::{square, words};

/// The largest size of a board.
pub const MAX_SIZE: usize = 1 << 20;
/// The same for one word of FEN, which can stand for far more squares than it has characters.
const FEN_SIZE: usize = 1024;

pub enum Row {
    /// One or more rows of a grid, and their width.
    Cells(Vec<Cell>, usize),
    /// Likewise of a matrix of 0 and 1.
    Bits(Vec<Cell>, usize),
    /// One or more boards, for [`fen`] to read.
    Fen,
    Numbers(Vec<i64>),
    /// A number's digits, one for each row.
    Digits(Vec<i64>),
    /// Files and ranks.
    Squares(Vec<(i64, i64)>),
}

/// `None` if it has no form. It takes a byte for each entry beyond the largest size.
pub fn of(text: &str) -> Result<Option<Row>, String> {
    let (first, len) = (words(text).next().unwrap_or_default(), words(text).count());
    let is_digits = |word: &str| word.len() >= 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    let is_bits = |word: &str| {
        word.len() == first.len() && word.bytes().all(|byte| matches!(byte, b'0' | b'1'))
    };
    let too_large = || Err(format!("a board may have at most {MAX_SIZE} rows and columns"));
    let row = if first.contains('/') {
        // Other words say whose move it is, and the like.
        let is_field = |word: &str| {
            word.contains('/') || ["w", "b", "-"].contains(&word) || number(word).is_some()
        };
        words(text).all(is_field).then_some(Row::Fen)
    } else if is_digits(first) && words(text).all(is_bits) {
        Some(Row::Bits(
            words(text).flat_map(str::bytes).map(|digit| bit(digit == b'1')).collect(),
            first.len(),
        ))
    } else if len > MAX_SIZE && number(first).is_some() && len.isqrt().pow(2) == len {
        let bits = words(text).map(|word| {
            number(word).filter(|number| (0..=1).contains(number)).map(|number| bit(number == 1))
        });
        let Some(bits) = bits.collect() else { return too_large() };
        Some(Row::Bits(bits, len.isqrt()))
    } else if number(first).is_none() && square(first).is_none() && !is_digits(first) {
        cells(text).map(|(cells, width)| Row::Cells(cells, width))
    } else if len.max(first.len()) > MAX_SIZE {
        return too_large();
    } else if is_digits(first) && len == 1 {
        Some(Row::Digits(first.bytes().map(|digit| i64::from(digit - b'0')).collect()))
    } else if number(first).is_some() {
        words(text).map(number).collect::<Option<_>>().map(Row::Numbers)
    } else {
        words(text).map(square).collect::<Option<_>>().map(Row::Squares)
    };
    match row {
        Some(Row::Cells(_, width) | Row::Bits(_, width)) if width > MAX_SIZE => too_large(),
        row => Ok(row),
    }
}

pub fn bit(is_set: bool) -> Cell {
    if is_set { Cell::Queen } else { Cell::Open }
}

/// Names that Python and MiniZinc print inside a list, and that mean nothing here.
pub fn is_wrapper(word: &str) -> bool {
    let is_index_set = word
        .split_once("..")
        .is_some_and(|(low, high)| low.parse::<u8>().is_ok() && high.parse::<u32>().is_ok());
    is_index_set
        || word.starts_with("dtype")
        || ["array", "np.array", "array1d", "array2d"].contains(&word)
}

/// Also as numpy and Python write the entries of a matrix.
fn number(word: &str) -> Option<i64> {
    match word {
        "True" | "true" => Some(1),
        "False" | "false" => Some(0),
        _ => word.strip_suffix(".0").or(word.strip_suffix('.')).unwrap_or(word).parse().ok(),
    }
}

/// The squares and the size of a board, if it is square.
pub fn fen(word: &str) -> Option<(Vec<Cell>, usize)> {
    let (size, mut cells) =
        (Some(word.split('/').count()).filter(|&size| size <= FEN_SIZE)?, Vec::new());
    for (text, rows) in word.split('/').zip(1..) {
        for (i, gap) in text.split(['Q', 'q']).enumerate() {
            cells.extend((i > 0).then_some(Cell::Queen));
            let len = if gap.is_empty() { 0 } else { gap.parse().ok()? };
            cells.resize(
                cells.len().checked_add(len).filter(|&len| len <= rows * size)?,
                Cell::Open,
            );
        }
        (cells.len() == rows * size).then_some(())?;
    }
    Some((cells, size))
}

/// The squares of one or more rows of a grid, and their width.
pub fn cells(text: &str) -> Option<(Vec<Cell>, usize)> {
    let symbols = text.chars().filter(|&c| !is_padding(c) && !is_delimiter(c));
    let mut cells: Vec<Cell> = symbols.map(Cell::from_symbol).collect::<Option<_>>()?;
    let is_one = |field: &str| field.chars().filter(|&c| !is_padding(c)).count() <= 1;
    let width = if fields(text).nth(1).is_some() && fields(text).all(is_one) {
        cells = fields(text)
            .map(|field| field.chars().find_map(Cell::from_symbol).unwrap_or(Cell::Empty))
            .collect();
        // Someone who marks the open squares means nothing by the empty cells around the grid.
        if cells.contains(&Cell::Open) && !has_bars(text) {
            cells.truncate(cells.iter().rposition(|&cell| cell != Cell::Empty)? + 1);
            cells.drain(..cells.iter().position(|&cell| cell != Cell::Empty)?);
        }
        cells.len()
    } else {
        let width = words(text).next()?.chars().count();
        if width > 1 && words(text).all(|word| word.chars().count() == width) {
            width
        } else {
            cells.len()
        }
    };
    Some((cells, width))
}
