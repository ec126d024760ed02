//! From rows to boards. Whatever could be read in two ways is an error, never a verdict.

use nqueens::internal::{fields, is_padding};

use super::forms::{self, MAX_SIZE};
use super::rules::{Form, Listed, doubt, fault};
use super::tally::Tally;
use super::text::entries;

pub const FORMS: &str =
    "a list of columns, squares or pairs, a grid of . and Q or of 0 and 1, or FEN";

pub const HINT: &str = "if it is text, put `# ` in front";

pub fn unreadable(text: &str) -> String {
    let start = String::from_iter(text.trim().chars().take(60));
    let hint =
        if start.contains(char::is_alphabetic) { format!("; {HINT}") } else { String::new() };
    format!("cannot read {start:?}; expected {FORMS}{hint}")
}

#[derive(Default)]
pub struct Boards {
    /// It gets each board, and what keeps that from being a solution.
    pub tally: Tally,
    pub base: Option<i64>,
    /// The size that the user has given.
    pub stated_size: Option<usize>,
    /// The wording of the label of the board in hand.
    pub label: Option<String>,
    pub line: u64,
    /// Whether this line could have lost its end.
    pub may_be_cut: bool,
    /// How many there have been, the size of the latest, and the least size.
    pub count: u64,
    pub size: usize,
    pub least_size: usize,
    /// Where the first and the latest began.
    pub first_line: u64,
    pub latest_line: u64,
    /// The first board's label, and whether any board had another.
    pub first_label: Option<String>,
    has_mixed_labels: bool,
    /// What is wrong with the first board that is no solution and has a label.
    labelled_fault: Option<String>,
    /// The first board's form, the text of its first row, and whether its rows end in a delimiter.
    pub form: Option<Form>,
    first_row: String,
    has_delimiter: Option<bool>,
    /// The board that is not yet whole, with the text of its first row.
    pub open: Option<(Listed, String)>,
    /// Whether a gap followed that row, so that one may follow each.
    is_spaced: bool,
}

impl Boards {
    /// Whether text that looks like a rule or a blank line is a row of the grid in hand.
    pub fn is_grid_row(&self, text: &str) -> bool {
        self.open.as_ref().is_some_and(|(open, first)| {
            text.chars().all(|c| first.contains(c))
                && first.trim().contains(' ') == text.trim().contains(' ')
                && forms::cells(text).is_some_and(|(_, width)| width == open.size)
        })
    }

    /// Whether the input ends in the start of a row, which could pass for a rule.
    pub fn is_cut_row(&self, text: &str) -> bool {
        self.may_be_cut
            && self.form == Some(Form::Grid)
            && text.chars().all(|c| self.first_row.contains(c))
            && forms::cells(text).is_some_and(|(_, width)| (1..self.size).contains(&width))
    }

    /// Whether a line such as `2413.` is a solution with a full stop, and not a serial number.
    pub fn is_closed_solution(&self, text: &str) -> bool {
        let Some(digits) = text.strip_suffix('.') else { return false };
        let could_be = matches!(self.form, None | Some(Form::Digits)) && digits.len() > 3;
        (could_be || self.stated_size == Some(1))
            && digits.bytes().all(|byte| byte.is_ascii_digit())
            && forms::read(digits, None).and_then(|mut all| all.pop()).is_some_and(Listed::solves)
    }

    /// Takes a row that is the first of the grid in hand with its queen moved, and says whether it
    /// was one. Nearly all rows are, and they need no other reading.
    pub fn take_like_first(&mut self, text: &str) -> Result<bool, String> {
        let Some((open, first)) = &mut self.open else { return Ok(false) };
        let symbols = match open.form {
            Form::Grid => [b'.', b'Q'],
            Form::Matrix => [b'0', b'1'],
            _ => return Ok(false),
        };
        let (mut cells, mut queens, mut column) = (0, 0, 0);
        for (usual, own) in first.bytes().zip(text.bytes()) {
            if symbols.contains(&usual) && symbols.contains(&own) {
                (queens, column) =
                    if own == symbols[1] { (queens + 1, cells) } else { (queens, column) };
                cells += 1;
            } else if usual != own || !matches!(own, b' ' | b',' | b'|') {
                return Ok(false);
            }
        }
        if first.len() != text.len() || cells != open.size || queens != 1 {
            return Ok(false);
        }
        open.queens.push((open.rows as i64, column as i64));
        open.rows += 1;
        self.end_if_whole().map(|()| true)
    }

    fn end_if_whole(&mut self) -> Result<(), String> {
        let whole = self.open.take_if(|(open, _)| open.rows == open.size);
        whole.map_or(Ok(()), |(whole, _)| self.emit(whole))
    }

    pub fn take_row(&mut self, text: &str, is_bracketed: bool) -> Result<(), String> {
        for part in forms::read(text, self.form).ok_or_else(|| unreadable(text))? {
            if self.form.is_none() && part.form == Form::Grid {
                self.first_row = text.to_owned();
            }
            let first = *self.form.get_or_insert(part.form);
            let is_number =
                part.form == Form::Columns && !is_bracketed && self.stated_size != Some(1);
            if part.size == 1 && (is_number || self.count > 0 && (self.size == 1 || !is_bracketed))
            {
                return Err("one entry stands alone; expected a whole row or solution".to_owned());
            } else if first != part.form {
                let name = first.name();
                return Err(format!(
                    "this is not like the first board, which is written as {name}"
                ));
            } else if part.form != Form::Grid {
                self.check_delimiters(text)?;
            }
            let new =
                || (Listed { line: self.line, rows: 0, queens: Vec::new(), ..part }, text.into());
            let (open, _) = self.open.get_or_insert_with(new);
            if open.size != part.size || open.rows > 0 && part.rows > 1 || open.rows == MAX_SIZE {
                let (size, first) = (part.size, open.size);
                return Err(format!(
                    "ragged row: it has {size} squares, but the first has {first}"
                ));
            }
            let above = if part.form == Form::Pairs { 0 } else { open.rows as i64 };
            open.queens.extend(part.queens.iter().map(|&(row, column)| (above + row, column)));
            open.rows += part.rows;
            self.end_if_whole()?;
        }
        Ok(())
    }

    /// An empty entry is a value that was lost, and so is a last delimiter that other rows lack.
    fn check_delimiters(&mut self, text: &str) -> Result<(), &'static str> {
        let is_empty = |field: &str| field.chars().all(is_padding);
        let mut gaps = fields(text.trim()).skip_while(|field| !is_empty(field));
        let has_delimiter = gaps.next().is_some();
        let is_last = gaps.next().is_none();
        // Python writes a tuple of one entry as `(0,)`.
        if !is_last || has_delimiter && entries(text).nth(1).is_none() && text.ends_with(' ') {
            return Err("an entry is empty");
        }
        if *self.has_delimiter.get_or_insert(has_delimiter) != has_delimiter {
            return Err(
                "this row and the first differ in whether they end in a delimiter; is one cut?",
            );
        }
        Ok(())
    }

    /// At a blank line, a rule or a comment.
    pub fn gap(&mut self) -> Result<(), String> {
        self.is_spaced |=
            self.open.as_ref().is_some_and(|(open, _)| open.rows == 1 && open.size > 0);
        if self.is_spaced { Ok(()) } else { self.end() }
    }

    /// The board in hand can get no more rows.
    pub fn end(&mut self) -> Result<(), String> {
        match self.open.take() {
            None => Ok(()),
            Some((open, _)) if open.form == Form::Pairs => {
                self.emit(Listed { size: open.rows, ..open })
            }
            Some((Listed { line, rows, size, .. }, _)) => {
                Err(format!("the grid from line {line} ends after {rows} of its {size} rows"))
            }
        }
    }

    pub fn emit(&mut self, listed: Listed) -> Result<(), String> {
        if self.count > 0 && (listed.size == 0 || self.size == 0) {
            return Err("an empty list stands among solutions".to_owned());
        } else if self.count > 0 && self.may_be_cut && listed.size != self.size {
            return Err("the last line has a new size and no newline, so it seems to be cut".into());
        }
        let listed = listed.counted_from(self.base);
        let fault = fault(&listed);
        if fault.is_some()
            && let Some(doubt) = doubt(&listed, self.count)
        {
            return Err(doubt);
        }
        if self.count == 0 {
            self.first_label.clone_from(&self.label);
            (self.first_line, self.least_size) = (listed.line, listed.size);
        }
        self.has_mixed_labels |= self.label != self.first_label;
        if let (Some(fault), Some(_)) = (&fault, &self.label) {
            self.labelled_fault.get_or_insert_with(|| format!("line {}: {fault}", listed.line));
        }
        self.least_size = self.least_size.min(listed.size);
        self.latest_line = listed.line;
        self.count += 1;
        self.size = listed.size;
        self.is_spaced = false;
        self.tally.add(&listed, fault)
    }

    /// Where labels differ, numbers behind one of them that are no solution may be no board at all.
    pub fn refuse_stray(&self) -> Result<(), String> {
        match &self.labelled_fault {
            Some(fault) if self.has_mixed_labels => Err(format!(
                "the labels differ, and one has a wrong board or other numbers; {fault}"
            )),
            _ => Ok(()),
        }
    }
}
