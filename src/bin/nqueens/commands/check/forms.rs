//! What one row of input holds: a board, several, or some rows of one.

use nqueens::internal::{Cell, fields, has_bars, is_delimiter, is_padding};

use super::rules::{Form, Listed};
use super::text::entries;

/// The largest size of a board.
pub const MAX_SIZE: usize = 1 << 20;

/// Names that Python and MiniZinc print inside a list, and that mean nothing here.
pub fn is_wrapper(entry: &str) -> bool {
    entry
        .split_once("..")
        .is_some_and(|(low, high)| low.parse::<u8>().is_ok() && high.parse::<u32>().is_ok())
        || entry.starts_with("dtype")
        || ["array", "np.array", "array1d", "array2d"].contains(&entry)
}

/// Also as numpy and Python write the entries of a matrix.
pub fn number(entry: &str) -> Option<i64> {
    match entry {
        "True" | "true" => Some(1),
        "False" | "false" => Some(0),
        _ => entry.parse().ok().or_else(|| {
            let is_whole = |real: &f64| real.fract() == 0.0 && real.abs() < 1e15;
            // In `2e4` and `.0`, a letter or a point could be damage.
            let has_form = entry.find('.').is_some_and(|at| at > 0) || entry.contains("+0");
            entry.parse().ok().filter(|real| has_form && is_whole(real)).map(|real| real as i64)
        }),
    }
}

/// `None` if it has no form. Where the text could have two, `form` is that of the boards so far.
pub fn read(text: &str, form: Option<Form>) -> Option<Vec<Listed>> {
    let all = entries(text);
    let first = entries(text).next().unwrap_or_default();
    let len = all.clone().count();
    let is_bit = |entry| matches!(number(entry), Some(0 | 1));
    let is_digits =
        |entry: &str| entry.len() >= 4 && entry.bytes().all(|byte| byte.is_ascii_digit());
    let ones = || all.clone().map(|entry| number(entry) == Some(1));
    let is_flat =
        || len >= 16 && len.isqrt().pow(2) == len && ones().filter(|&one| one).count() > 1;
    let is_matrix_row =
        || form == Some(Form::Matrix) || form.is_none() && ones().filter(|&one| one).count() == 1;
    let is_bit_string = |entry: &str| {
        is_digits(entry) && entry.len() == first.len() && entry.bytes().all(|digit| digit < b'2')
    };
    // From size 1,000 on, the numbers of a pair look like strings of digits.
    let is_solution = |entry: &str| is_digits(entry) && digit_string(entry).solves();
    let may_be_pair = || match form {
        Some(form) => form == Form::Pairs || !all.clone().all(is_digits),
        None => !all.clone().all(is_solution),
    };

    let one = if len == 2
        && let [Some(row), Some(column)] = [0, 1].map(|i| all.clone().nth(i).and_then(number))
        && first.starts_with(|c: char| c.is_ascii_digit() || c == '-')
        && may_be_pair()
    {
        Listed { rows: 1, ..Listed::whole(Form::Pairs, 0, vec![(row, column)]) }
    } else if first.contains('/') {
        // Other entries say whose move it is, and the like.
        let is_board = |entry: &&str| !["w", "b", "-"].contains(entry) && number(entry).is_none();
        return all.filter(is_board).map(fen).collect();
    } else if len > 0 && all.clone().all(is_bit_string) {
        grid(Form::Matrix, all.flat_map(str::bytes).map(|digit| digit == b'1'), first.len())?
    } else if len > 2 && all.clone().all(is_bit) && (is_flat() || is_matrix_row()) {
        grid(Form::Matrix, ones(), if is_flat() { len.isqrt() } else { len })?
    } else if !first.contains(|c: char| c.is_ascii_digit()) {
        let (cells, width) = cells(text)?;
        grid(Form::Grid, cells.into_iter().map(|cell| cell == Cell::Queen), width)?
    } else if len.max(first.len()) > MAX_SIZE {
        return None;
    } else if all.clone().all(is_digits) {
        return Some(all.map(digit_string).collect());
    } else if number(first).is_none() {
        let square = |entry| square(entry).map(|(file, rank)| (len as i64 - rank, file - 1));
        Listed::whole(Form::Squares, len, all.map(square).collect::<Option<_>>()?)
    } else {
        Listed::columns(Form::Columns, all.map(number).collect::<Option<Vec<_>>>()?.into_iter())
    };
    Some(vec![one])
}

fn digit_string(entry: &str) -> Listed {
    Listed::columns(Form::Digits, entry.bytes().map(|digit| (digit - b'0').into()))
}

/// One row, or a whole board.
fn grid(form: Form, is_queen: impl Iterator<Item = bool> + Clone, size: usize) -> Option<Listed> {
    if size > MAX_SIZE {
        return None;
    }
    let len = is_queen.clone().count();
    let rows = [1, size].into_iter().find(|rows| rows * size == len)?;
    let places = (0..).zip(is_queen).filter(|&(_, is_queen)| is_queen);
    // One queen too many is enough to show the fault.
    let queens =
        places.map(|(at, _)| (at / size as i64, at % size as i64)).take(rows + 1).collect();
    Some(Listed { form, size, rows, queens, ..Listed::default() })
}

/// A square's file and rank, as in `b4`.
pub fn square(entry: &str) -> Option<(i64, i64)> {
    let (file, rank) = entry.split_at(entry.bytes().take_while(u8::is_ascii_alphabetic).count());
    if !(1..=5).contains(&file.len()) || rank.starts_with('+') {
        return None;
    }
    let rank: u32 = rank.parse().ok()?;
    let letter = |letter: u8| i64::from(letter.to_ascii_lowercase() - b'a') + 1;
    Some((file.bytes().fold(0, |file, next| 26 * file + letter(next)), rank.into()))
}

fn fen(entry: &str) -> Option<Listed> {
    let size = Some(entry.split('/').count()).filter(|&size| size <= MAX_SIZE)?;
    let mut queens = Vec::new();
    for (text, row) in entry.split('/').zip(0..) {
        let mut column = -1;
        for (i, gap) in text.split(['Q', 'q']).enumerate() {
            if i > 0 && queens.len() <= size {
                queens.push((row, column));
            }
            column += 1 + if gap.is_empty() { 0 } else { i64::from(gap.parse::<u32>().ok()?) };
        }
        if column != size as i64 {
            return None;
        }
    }
    Some(Listed::whole(Form::Fen, size, queens))
}

/// The squares of one or more rows of a grid, and their width.
pub fn cells(text: &str) -> Option<(Vec<Cell>, usize)> {
    let symbols = text.chars().filter(|&c| !is_padding(c) && !is_delimiter(c));
    let mut cells: Vec<Cell> = symbols.map(Cell::from_symbol).collect::<Option<_>>()?;
    let is_one = |field: &str| field.chars().filter(|&c| !is_padding(c)).count() <= 1;
    if fields(text).nth(1).is_some() && fields(text).all(is_one) {
        cells = fields(text)
            .map(|field| field.chars().find_map(Cell::from_symbol).unwrap_or(Cell::Empty))
            .collect();
        // Someone who marks the open squares means nothing by the empty cells around the grid.
        if cells.contains(&Cell::Open) && !has_bars(text) {
            cells.truncate(cells.iter().rposition(|&cell| cell != Cell::Empty)? + 1);
            cells.drain(..cells.iter().position(|&cell| cell != Cell::Empty)?);
        }
    }
    let width = entries(text).next().map_or(0, |entry| entry.chars().count());
    let are_rows = width > 1 && entries(text).all(|entry| entry.chars().count() == width);
    let width = if are_rows { width } else { cells.len() };
    (width > 0).then_some((cells, width))
}
