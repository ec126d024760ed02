//! From rows to boards. Whatever could be read in two ways is an error, never a verdict.

use std::collections::BTreeSet;

use nqueens::internal::Cell;

use super::forms::{self, MAX_SIZE, Row, bit};
use super::prose::words;
use super::rules::{Form, Listed, fault};

pub const FORMS: &str =
    "a list of columns, squares or pairs, a grid of . and Q or of 0 and 1, or FEN";

pub fn unreadable(text: &str) -> String {
    format!("cannot read {:?}; expected {FORMS}", String::from_iter(text.trim().chars().take(60)))
}

type Visit<'a> = &'a mut dyn FnMut(&Listed) -> Result<(), String>;

#[derive(Default)]
pub struct Boards<'a> {
    visit: Option<Visit<'a>>,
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
    has_empty_list: bool,
    /// The first row of the latest grid, and whether its latest one had spaces.
    first_row: Vec<Cell>,
    has_spaces: bool,
    /// A grid, a matrix or pairs that are not yet whole. Its size is the rows or pairs so far.
    open: Option<Open>,
}

#[derive(Default)]
struct Open {
    listed: Listed,
    /// Whether a gap followed the first row, so that one may follow each.
    is_spaced: bool,
    /// The line of the latest pair.
    last_line: u64,
}

impl<'a> Boards<'a> {
    pub fn new(base: Option<i64>, visit: Visit<'a>) -> Self {
        Self { visit: Some(visit), base, line: 1, ..Self::default() }
    }

    /// Whether some text is the closing total, and no solution or piece of one.
    pub fn is_total(&self, text: &str, has_end: bool) -> bool {
        let largest = self.sizes.last().map_or(0, |&size| size as u64);
        let is_row =
            [Form::Matrix, Form::Digits].iter().any(|&form| self.last == Some((form, text.len())));
        let is_plain = !text.starts_with(['0', '+']) && text.parse() == Ok(self.count);
        is_plain
            && !is_row
            && self.open.is_none()
            && largest > 1
            && (has_end || self.count > largest)
    }

    fn is_in(&self, form: Form) -> bool {
        self.open.as_ref().is_some_and(|open| open.listed.form == form)
    }

    /// Whether text that looks like a rule or a blank line could be a row of the latest grid.
    pub fn is_grid_row(&self, text: &str) -> bool {
        let is_like = self.last.is_some_and(|(form, _)| form == Form::Grid)
            && self.has_spaces == text.trim().contains(' ');
        let fits = |(cells, width): (Vec<_>, _)| {
            width == self.first_row.len() && self.first_row.contains(&cells[0])
        };
        (self.is_in(Form::Grid) || is_like) && forms::cells(text).is_some_and(fits)
    }

    pub fn take_row(&mut self, text: &str, is_bracketed: bool) -> Result<(), String> {
        match forms::of(text)?.ok_or_else(|| unreadable(text))? {
            Row::Cells(cells, width) => {
                self.has_spaces = text.trim().contains(' ');
                self.allow_size(width, is_bracketed)?;
                self.add_rows(Form::Grid, &cells, width)
            }
            Row::Bits(cells, width) => self.add_rows(Form::Matrix, &cells, width),
            Row::Fen => words(text).filter(|word| word.contains('/')).try_for_each(|word| {
                let (cells, size) = forms::fen(word).ok_or_else(|| unreadable(word))?;
                self.add_rows(Form::Fen, &cells, size)
            }),
            Row::Digits(digits) => {
                let (len, distinct) = (digits.len(), BTreeSet::from_iter(&digits).len());
                let is_likely = distinct + usize::from(len >= 6) >= len
                    && digits.iter().all(|&digit| digit <= len as i64);
                let is_one = is_likely || self.last == Some((Form::Digits, len));
                if is_one {
                    self.columns(Form::Digits, &digits, self.line)
                } else {
                    Err(unreadable(text))
                }
            }
            Row::Squares(squares) => {
                let (size, n) = (squares.len(), squares.len() as i64);
                if squares.iter().filter(|&&(file, rank)| file.max(rank) > n).count()
                    > usize::from(n > 1)
                {
                    return Err(format!("these {n} squares are no whole board of size {n}"));
                }
                self.end()?;
                let queens = squares.into_iter().map(|(file, rank)| (n - rank, file - 1)).collect();
                self.emit(Listed { line: self.line, form: Form::Squares, size, base: 0, queens })
            }
            Row::Numbers(numbers) => self.take_numbers(&numbers, is_bracketed),
        }
    }

    fn take_numbers(&mut self, numbers: &[i64], is_bracketed: bool) -> Result<(), String> {
        let (len, in_matrix) = (numbers.len(), self.is_in(Form::Matrix));
        let is_matrix_row = len > 3 && numbers.iter().filter(|&&number| number != 0).eq(&[1]);
        let follows_lists = self.last == Some((Form::Columns, len)) && !in_matrix && !is_matrix_row;
        match *numbers {
            [0 | 1] if self.open.is_none() => self.allow_size(1, is_bracketed)?,
            [number] => return Err(format!("the number {number} stands alone; expected {FORMS}")),
            [row, column] if !in_matrix => {
                let (line, open) = (self.line, self.open(Form::Pairs)?);
                open.listed.queens.push((row, column));
                (open.listed.size, open.last_line) = (open.listed.size + 1, line);
                return Ok(());
            }
            _ if follows_lists => {}
            _ if numbers.iter().all(|number| (0..=1).contains(number)) => {
                let bits = Vec::from_iter(numbers.iter().map(|&number| bit(number == 1)));
                let is_square = len >= 16 && len.isqrt().pow(2) == len;
                let is_whole = is_square && !in_matrix && numbers.iter().sum::<i64>() > 1;
                return self.add_rows(
                    Form::Matrix,
                    &bits,
                    if is_whole { len.isqrt() } else { len },
                );
            }
            _ => doubt(numbers, self.count).map_or(Ok(()), Err)?,
        }
        self.columns(Form::Columns, numbers, self.line)
    }

    /// A lone `Q` or `0` is more often a piece of something larger than the solution for n = 1.
    fn allow_size(&self, size: usize, is_bracketed: bool) -> Result<(), &'static str> {
        match self.last.filter(|_| size == 1) {
            Some((_, 1)) if !self.is_apart => Err("expected a whole row or solution on a line"),
            Some((_, 2..)) if !is_bracketed => Err("one entry stands alone; is the line cut?"),
            _ => Ok(()),
        }
    }

    fn columns(&mut self, form: Form, numbers: &[i64], line: u64) -> Result<(), String> {
        self.end()?;
        self.emit(Listed { line, form, ..Listed::of_columns(numbers, self.base) })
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

    fn add_rows(&mut self, form: Form, cells: &[Cell], width: usize) -> Result<(), String> {
        for row in cells.chunks(width) {
            let listed = &mut self.open(form)?.listed;
            // Two queens of a row are enough to show the fault.
            let queens = (0..).zip(row).filter(|&(_, &cell)| cell == Cell::Queen).take(2);
            listed.queens.extend(queens.map(|(column, _)| (listed.size as i64, column)));
            listed.size += 1;
            if listed.size == 1 {
                self.first_row = row.to_vec();
            } else if let first = self.first_row.len()
                && first != width
            {
                return Err(format!(
                    "ragged row: it has {width} squares, but the first has {first}"
                ));
            }
            if let Some(Open { listed, .. }) = self.open.take_if(|open| open.listed.size == width) {
                if listed.queens.is_empty() && self.first_row.contains(&Cell::Blocked) {
                    return Err(
                        "the grid has no queen: X # * mark blocked squares, and Q a queen".into()
                    );
                }
                self.emit(listed)?;
            }
        }
        if cells.len() > width { self.end_list() } else { Ok(()) }
    }

    /// Beside other solutions, it is more likely one that was lost.
    pub fn take_empty_list(&mut self, is_solution: bool) -> Result<(), String> {
        if self.open.is_some() || self.sizes.last().is_some_and(|&size| size > 0) {
            return Err("an empty list stands among solutions".to_owned());
        }
        self.has_empty_list = true;
        if is_solution { self.columns(Form::Columns, &[], self.line) } else { Ok(()) }
    }

    /// Pairs that share a line end with it.
    pub fn end_line(&mut self) -> Result<(), String> {
        let is_whole = |open: &Open| open.listed.size > 1 && open.listed.line == open.last_line;
        if self.open.as_ref().is_some_and(is_whole) { self.end_list() } else { Ok(()) }
    }

    /// At a blank line or a rule.
    pub fn gap(&mut self) -> Result<(), String> {
        let Some(Open { listed, is_spaced, .. }) = &mut self.open else { return self.end() };
        let is_row =
            listed.form == Form::Grid || listed.form == Form::Matrix && listed.queens.len() == 1;
        *is_spaced |= listed.size == 1 && is_row;
        if *is_spaced { Ok(()) } else { self.end() }
    }

    /// At a heading or the end of the input.
    pub fn end(&mut self) -> Result<(), String> {
        self.end_list()?;
        self.is_apart = true;
        Ok(())
    }

    /// The board in hand can get no more rows.
    pub fn end_list(&mut self) -> Result<(), String> {
        let Some(Open { mut listed, .. }) = self.open.take() else { return Ok(()) };
        let (line, size, width) = (listed.line, listed.size, self.first_row.len());
        let is_small = self.last.is_none_or(|(_, size)| size <= 2);
        match (listed.form, &listed.queens[..]) {
            (Form::Pairs, &[(a, b)]) if is_small && a.max(b) <= 2 => {
                self.columns(Form::Columns, &[a, b], line)
            }
            (Form::Pairs, pairs) => {
                let numbers = || pairs.iter().flat_map(|&(row, column)| [row, column]);
                let base = self.base.unwrap_or(i64::from(numbers().all(|number| number != 0)));
                let most = numbers().max().unwrap_or(0);
                if size == 1 || !(size as i64 - 1..=size as i64).contains(&most) {
                    return Err(format!(
                        "from line {line}, {size} pairs up to {most} are no whole board"
                    ));
                }
                for (row, column) in &mut listed.queens {
                    (*row, *column) = (row.saturating_sub(base), column.saturating_sub(base));
                }
                self.emit(Listed { base, ..listed })
            }
            // No row of a solution's matrix looks like this.
            (Form::Matrix, queens) if size == 1 && queens.len() != 1 => {
                let numbers = self.first_row.iter().map(|&cell| i64::from(cell == Cell::Queen));
                self.columns(Form::Columns, &Vec::from_iter(numbers), line)
            }
            _ => Err(format!("the grid from line {line} ends after {size} of its {width} rows")),
        }
    }

    fn emit(&mut self, listed: Listed) -> Result<(), String> {
        if self.has_empty_list && listed.size > 0 {
            return Err("an empty list stands before this solution".to_owned());
        } else if self.sizes.insert(listed.size) && self.count > 0 && self.may_be_cut {
            return Err("the last line has a new size and no newline, so it seems to be cut".into());
        }
        (self.count, self.last, self.is_apart) =
            (self.count + 1, Some((listed.form, listed.size)), false);
        self.visit.as_mut().map_or(Ok(()), |visit| visit(&listed))
    }
}

/// Why some numbers are likely something other than the columns of a solution, right or wrong.
fn doubt(numbers: &[i64], boards_before: u64) -> Option<&'static str> {
    let is_solution = |columns: &[i64]| fault(&Listed::of_columns(columns, None)).is_none();
    let (len, is_serial) =
        (numbers.len(), (0..=1).contains(&numbers[0].wrapping_sub(boards_before as i64)));
    let are_masks = numbers.iter().all(|&number| number > 0 && number.count_ones() == 1)
        && numbers.contains(&(1 << (len - 1).min(62)));
    if is_solution(numbers) {
        None
    } else if len > 4 && is_serial && is_solution(&numbers[1..]) {
        Some("this could be a serial number and a solution; put a colon after a serial number")
    } else if len > 3 && are_masks
        || numbers.iter().filter(|&&number| number > len as i64).count() > 1
    {
        Some("these numbers are too large to be columns")
    } else {
        let is_row = len > 3 && numbers.iter().filter(|&&number| number != 0).count() == 1;
        is_row.then_some("this looks like a row of a matrix, but a queen must be 1")
    }
}
