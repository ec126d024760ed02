//! From rows to boards. Whatever could be read in two ways is an error, never a verdict.

use std::collections::BTreeSet;

use super::forms::{self, Row, bit};
use nqueens::internal::Cell;

pub const FORMS: &str =
    "a list of columns, squares or pairs, a grid of . and Q or of 0 and 1, or FEN";
const MAX_SIZE: usize = 1 << 20;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Form {
    #[default]
    Columns,
    Digits,
    Squares,
    Pairs,
    Grid,
    Matrix,
    Fen,
}

/// A would-be solution.
#[derive(Default)]
pub struct Listed {
    /// Where it starts.
    pub line: u64,
    pub form: Form,
    pub size: usize,
    /// The number that its text gives to the first row and column.
    pub base: i64,
    /// Rows from the top and columns, from 0.
    pub queens: Vec<(i64, i64)>,
}

pub struct Boards<F> {
    visit: F,
    base: Option<i64>,
    pub line: u64,
    /// Whether this line could have lost its end.
    pub may_be_cut: bool,
    /// Of the boards so far.
    pub count: u64,
    sizes: BTreeSet<usize>,
    last: Option<(Form, usize)>,
    /// Whether a blank line or a heading has come since.
    is_apart: bool,
    /// A grid, a matrix or pairs that are not yet whole. Its size is the rows or pairs so far.
    open: Option<Open>,
}

#[derive(Default)]
struct Open {
    listed: Listed,
    first_row: Vec<Cell>,
    /// Whether a gap followed the first row, so that one may follow each.
    is_spaced: bool,
    /// The line of the latest pair.
    last_line: u64,
}

impl<F: FnMut(&Listed) -> Result<(), String>> Boards<F> {
    pub fn new(base: Option<i64>, visit: F) -> Self {
        Self {
            visit,
            base,
            line: 1,
            may_be_cut: false,
            count: 0,
            sizes: BTreeSet::new(),
            last: None,
            is_apart: true,
            open: None,
        }
    }

    pub fn unreadable(&self, text: &str) -> String {
        format!(
            "cannot read {:?}; expected {FORMS}",
            String::from_iter(text.trim().chars().take(60))
        )
    }

    /// Whether a bare number is a closing total, and no solution or piece of one.
    pub fn is_total(&self, number: u64, has_end: bool) -> bool {
        let largest = self.sizes.last().map_or(0, |&size| size as u64);
        self.open.is_none() && number == self.count && largest > 1 && (has_end || number > largest)
    }

    /// The size of the latest board, if that was a digit string.
    pub fn digits_before(&self) -> Option<usize> {
        self.last.and_then(|(form, size)| (form == Form::Digits).then_some(size))
    }

    /// Whether text that looks like a rule or a blank line is the next row of a grid.
    pub fn continues_grid(&self, text: &str) -> bool {
        let Some(Open { first_row, .. }) =
            self.open.as_ref().filter(|open| open.listed.form == Form::Grid)
        else {
            return false;
        };
        forms::cells(text)
            .is_some_and(|rows| rows[0].len() == first_row.len() && first_row.contains(&rows[0][0]))
    }

    pub fn take_row(&mut self, text: &str, is_bracketed: bool) -> Result<(), String> {
        match forms::of(text).ok_or_else(|| self.unreadable(text))? {
            Row::Cells(rows) if rows[0].len() == 1 => {
                self.allow_size_one(is_bracketed)?;
                self.add_rows(Form::Grid, rows)
            }
            Row::Cells(rows) => self.add_rows(Form::Grid, rows),
            Row::Bits(rows) => self.add_rows(Form::Matrix, rows),
            Row::Fen(boards) => boards.into_iter().try_for_each(|rows| {
                match rows.iter().all(|row| row.len() == rows.len()) {
                    true => self.add_rows(Form::Fen, rows),
                    false => Err(format!(
                        "the FEN has {} rows, so each must have as many squares",
                        rows.len()
                    )),
                }
            }),
            Row::Digits(digits) => {
                let distinct = BTreeSet::from_iter(&digits).len();
                let is_likely = distinct + usize::from(digits.len() >= 6) >= digits.len()
                    && digits.iter().all(|&digit| digit <= digits.len() as i64);
                if !is_likely && self.last != Some((Form::Digits, digits.len())) {
                    return Err(self.unreadable(text));
                }
                self.columns(Form::Digits, &digits, self.line)
            }
            Row::Squares(squares) => {
                let size = squares.len();
                if squares.iter().filter(|&&(file, rank)| file.max(rank) > size as i64).count()
                    > (size / 2).min(1)
                {
                    return Err(format!(
                        "these {size} squares do not lie on a board of size {size}; expected a whole solution on one line"
                    ));
                }
                self.end()?;
                let queens = squares
                    .into_iter()
                    .map(|(file, rank)| (size as i64 - rank, file - 1))
                    .collect();
                self.emit(Listed { line: self.line, form: Form::Squares, size, base: 0, queens })
            }
            Row::Numbers(numbers) => self.take_numbers(&numbers, is_bracketed),
        }
    }

    fn take_numbers(&mut self, numbers: &[i64], is_bracketed: bool) -> Result<(), String> {
        let (len, in_matrix) = (
            numbers.len(),
            self.open.as_ref().is_some_and(|open| open.listed.form == Form::Matrix),
        );
        let is_matrix_row = len > 3 && numbers.iter().filter(|&&number| number != 0).eq(&[1]);
        let follows_lists = self.last == Some((Form::Columns, len)) && !in_matrix && !is_matrix_row;
        let bits = || Vec::from_iter(numbers.iter().map(|&number| bit(number == 1)));
        match *numbers {
            [0 | 1] if self.open.is_none() => {
                self.allow_size_one(is_bracketed)?;
                self.columns(Form::Columns, numbers, self.line)
            }
            [number] => Err(format!(
                "the number {number} stands alone; expected a whole solution on one line, or in brackets"
            )),
            [row, column] if !in_matrix => self.add_pair(row, column),
            _ if follows_lists || numbers.iter().any(|number| !(0..=1).contains(number)) => {
                if !follows_lists && let Some(doubt) = doubt(numbers, self.count) {
                    return Err(format!("{doubt}; expected {FORMS}"));
                }
                self.columns(Form::Columns, numbers, self.line)
            }
            _ if !in_matrix
                && len >= 16
                && len.isqrt().pow(2) == len
                && numbers.iter().sum::<i64>() > 1 =>
            {
                self.add_rows(Form::Matrix, bits().chunks(len.isqrt()).map(<[_]>::to_vec).collect())
            }
            _ => self.add_rows(Form::Matrix, vec![bits()]),
        }
    }

    /// A lone `Q` or `0` is more often a piece of something larger than the solution for n = 1.
    fn allow_size_one(&self, is_bracketed: bool) -> Result<(), String> {
        match self.last {
            Some((_, 1)) if !self.is_apart => {
                Err("expected a whole solution or row on a line, not one entry at a time"
                    .to_owned())
            }
            Some((_, size @ 2..)) if !is_bracketed && self.open.is_none() => Err(format!(
                "one entry stands alone after a solution of size {size}; is the line cut?"
            )),
            _ => Ok(()),
        }
    }

    fn columns(&mut self, form: Form, numbers: &[i64], line: u64) -> Result<(), String> {
        self.end()?;
        let base = self.base.unwrap_or(i64::from(!numbers.contains(&0)));
        let queens =
            (0..).zip(numbers).map(|(row, column)| (row, column.saturating_sub(base))).collect();
        self.emit(Listed { line, form, size: numbers.len(), base, queens })
    }

    /// The board in hand, or a new one of this form.
    fn open(&mut self, form: Form) -> Result<&mut Open, String> {
        match &self.open {
            Some(open) if open.listed.form != form => self.end()?,
            Some(open) if open.listed.size == MAX_SIZE => {
                return Err(format!("a board may have at most {MAX_SIZE} rows"));
            }
            _ => {}
        }
        let listed = Listed { line: self.line, form, ..Listed::default() };
        Ok(self.open.get_or_insert(Open { listed, ..Open::default() }))
    }

    fn add_pair(&mut self, row: i64, column: i64) -> Result<(), String> {
        let (line, open) = (self.line, self.open(Form::Pairs)?);
        open.listed.queens.push((row, column));
        (open.listed.size, open.last_line) = (open.listed.size + 1, line);
        Ok(())
    }

    fn add_rows(&mut self, form: Form, rows: Vec<Vec<Cell>>) -> Result<(), String> {
        let is_whole = rows.len() > 1;
        for row in rows {
            let Open { listed, first_row, .. } = self.open(form)?;
            // Two queens of a row are enough to show the fault.
            let queens = (0..).zip(&row).filter(|&(_, &cell)| cell == Cell::Queen).take(2);
            listed.queens.extend(queens.map(|(column, _)| (listed.size as i64, column)));
            if listed.size == 0 {
                *first_row = row;
            } else if row.len() != first_row.len() {
                return Err(format!(
                    "ragged row: it has {} squares, where the first has {}",
                    row.len(),
                    first_row.len()
                ));
            }
            listed.size += 1;
            if let Some(Open { listed, first_row, .. }) =
                self.open.take_if(|open| open.listed.size == open.first_row.len())
            {
                if listed.queens.is_empty() && first_row.contains(&Cell::Blocked) {
                    return Err(format!(
                        "the grid from line {} has no queen: X # * mark blocked squares, and Q a queen",
                        listed.line
                    ));
                }
                self.emit(listed)?;
            }
        }
        if is_whole { self.end_list() } else { Ok(()) }
    }

    pub fn empty_solution(&mut self) -> Result<(), String> {
        self.columns(Form::Columns, &[], self.line)
    }

    /// Pairs that share a line end with it.
    pub fn end_line(&mut self) -> Result<(), String> {
        let is_whole = |open: &Open| {
            open.listed.form == Form::Pairs
                && open.listed.size > 1
                && open.listed.line == open.last_line
        };
        if self.open.as_ref().is_some_and(is_whole) { self.end_list() } else { Ok(()) }
    }

    /// At a blank line or a rule.
    pub fn gap(&mut self) -> Result<(), String> {
        match &mut self.open {
            Some(open)
                if open.listed.form != Form::Pairs
                    && (open.is_spaced
                        || open.listed.size == 1
                            && (open.listed.form == Form::Grid
                                || open.listed.queens.len() == 1)) =>
            {
                open.is_spaced = true;
                Ok(())
            }
            _ => self.end(),
        }
    }

    /// At a heading or the end of the input.
    pub fn end(&mut self) -> Result<(), String> {
        self.end_list()?;
        self.is_apart = true;
        Ok(())
    }

    /// The board in hand can get no more rows.
    pub fn end_list(&mut self) -> Result<(), String> {
        let Some(Open { mut listed, first_row, .. }) = self.open.take() else { return Ok(()) };
        let (line, size) = (listed.line, listed.size);
        match (listed.form, &listed.queens[..]) {
            (Form::Pairs, &[(a, b)])
                if self.last.is_none_or(|(_, size)| size <= 2) && a.max(b) <= 2 =>
            {
                self.columns(Form::Columns, &[a, b], line)
            }
            (Form::Pairs, pairs) => {
                let numbers = || pairs.iter().flat_map(|&(row, column)| [row, column]);
                let (base, most) = (
                    self.base.unwrap_or(i64::from(numbers().all(|number| number != 0))),
                    numbers().max().unwrap_or(0),
                );
                if size == 1 || !(size as i64 - 1..=size as i64).contains(&most) {
                    return Err(format!(
                        "from line {line}, there are {size} pairs of numbers up to {most}; expected one pair for each row of a board"
                    ));
                }
                listed.queens.iter_mut().for_each(|(row, column)| {
                    (*row, *column) = (row.saturating_sub(base), column.saturating_sub(base))
                });
                self.emit(Listed { base, ..listed })
            }
            // No row of a solution's matrix looks like this.
            (Form::Matrix, queens) if size == 1 && queens.len() != 1 => self.columns(
                Form::Columns,
                &Vec::from_iter(first_row.iter().map(|&cell| i64::from(cell == Cell::Queen))),
                line,
            ),
            _ => Err(format!(
                "the grid from line {line} ends after {size} of its {} rows",
                first_row.len()
            )),
        }
    }

    fn emit(&mut self, listed: Listed) -> Result<(), String> {
        if self.sizes.insert(listed.size) && self.count > 0 && self.may_be_cut {
            return Err(format!(
                "the last line has no newline and size {}, unlike all before it; the input seems to be cut",
                listed.size
            ));
        }
        (self.count, self.last, self.is_apart) =
            (self.count + 1, Some((listed.form, listed.size)), false);
        (self.visit)(&listed)
    }
}

/// Why some numbers are likely something other than the columns of a solution, right or wrong.
fn doubt(numbers: &[i64], boards_before: u64) -> Option<&'static str> {
    let len = numbers.len();
    let is_each_once = |numbers: &[i64]| {
        let set = BTreeSet::from_iter(numbers.iter().copied());
        set.len() == numbers.len()
            && (0..=1).any(|base| set.iter().copied().eq(base..base + numbers.len() as i64))
    };
    let is_solution = |columns: &[i64]| {
        is_each_once(columns)
            && [1, -1].iter().all(|way| {
                BTreeSet::from_iter((0..).zip(columns).map(|(row, column)| column + way * row))
                    .len()
                    == columns.len()
            })
    };
    if is_solution(numbers) {
        None
    } else if len > 4
        && (0..=1).contains(&numbers[0].wrapping_sub(boards_before as i64))
        && is_solution(&numbers[1..])
    {
        Some(
            "this could be a serial number and a solution, or one wrong list; put a colon after a serial number",
        )
    } else if numbers.iter().filter(|&&number| number > len as i64).count() > 1
        || len > 3
            && numbers.iter().all(|&number| number > 0 && number.count_ones() == 1)
            && numbers.contains(&(1 << (len - 1).min(62)))
    {
        Some("these numbers are too large to be columns")
    } else if len > 3 && numbers.iter().filter(|&&number| number != 0).count() == 1 {
        Some("this looks like a row of a matrix, but a queen must be 1")
    } else {
        None
    }
}
