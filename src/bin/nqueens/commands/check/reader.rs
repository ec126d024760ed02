//! From lines to rows. A row is what one pair of brackets holds or, outside brackets, one line.
//! Semicolons part it further, unless they stand between single entries.

use itertools::Itertools;
use nqueens::internal::{HAS_NUL, is_frame, is_padding};

use super::boards::{Boards, FORMS, unreadable};
use super::forms::{self, is_wrapper};
use super::lines::{End, LONGEST};
use super::margins::{Margins, Text};
use super::prose::is_worded;
use super::rules::{Form, Listed};
use super::text::{BRACKETS, entries, is_comment, is_rule, label, without_full_stop, wording};

#[derive(Default)]
pub struct Reader {
    pub boards: Boards,
    pub is_strict: bool,
    /// Open brackets, the text since the last bracket, and whether that one opened.
    depth: u64,
    row: String,
    is_innermost: bool,
    /// The line of a `[]`.
    empty_list: Option<u64>,
    /// How many lines were skipped that are not blank, and the first few.
    pub skipped: (u64, Vec<String>),
    /// The latest rule, and how often it has come in a row.
    rules: (String, usize),
    margins: Margins,
    /// How many rows the board in hand had when this line began.
    rows_before: usize,
    latest_line: u64,
}

impl Reader {
    pub fn take_line(&mut self, line: u64, text: &str, end: End) -> Result<(), String> {
        self.boards.line = line;
        self.boards.may_be_cut = end == End::Input && !text.contains(BRACKETS);
        if self.depth == 0 && end == End::Newline && self.boards.take_like_first(text)? {
            self.rules.1 = 0;
            return Ok(());
        }
        let body = match self.depth {
            _ if text.contains('\0') => return Err(HAS_NUL.to_owned()),
            0 => self.body(text)?,
            _ => Some(text),
        };
        let Some(body) = body else { return self.skip(text.trim_matches(is_padding)) };
        self.margins.take_boards(&self.boards)?;
        self.rules.1 = 0;
        if std::mem::replace(&mut self.latest_line, line) != line {
            self.rows_before = self.boards.open.as_ref().map_or(0, |(open, _)| open.rows);
        }
        let body = without_full_stop(body);
        for part in body.split_inclusive(BRACKETS) {
            self.row += part.trim_end_matches(BRACKETS);
            if self.row.len() > LONGEST {
                return Err("a bracket stays open for over 16 MiB".to_owned());
            } else if part.ends_with(&BRACKETS[..3]) {
                self.end_row(false)?;
                (self.depth, self.is_innermost) = (self.depth + 1, true);
            } else if part.ends_with(BRACKETS) {
                self.close()?;
            }
        }
        if self.depth > 0 {
            self.row.push(' ');
            return Ok(());
        }
        self.end_row(false)?;
        // Pairs that share a line end with it.
        let is_shared =
            self.boards.open.as_ref().is_some_and(|(open, _)| open.rows > self.rows_before + 1);
        if is_shared && end != End::Part { self.boards.end() } else { Ok(()) }
    }

    /// The part of a line that holds boards, unless the whole line is to be skipped.
    fn body<'t>(&mut self, whole: &'t str) -> Result<Option<&'t str>, String> {
        let (text, line) = (whole.trim_matches(is_padding), self.boards.line);
        if self.boards.is_grid_row(whole) {
            return Ok(Some(whole));
        } else if self.boards.is_cut_row(text) {
            return Err(
                "the last line is a short row with no newline, so it seems to be cut".into()
            );
        } else if is_rule(text) || is_comment(text) {
            self.boards.gap()?;
            // A comment with a number may be a heading, as `# Solution 3` is.
            if let Some(wording) = wording(text).filter(|wording| wording.contains('#'))
                && (self.boards.form.is_none() || self.margins.is_heading(&wording))
            {
                self.margins.take_text(
                    Text { line, text: text.to_owned(), wording },
                    false,
                    &self.boards,
                )?;
            }
            return Ok(None);
        } else if let Some(number) = self.lone_number(text) {
            self.boards.end()?;
            return self.margins.take_number(number, line).map(|()| None);
        }

        let label = label(text).filter(|_| !self.boards.is_closed_solution(text));
        let (name, rest) =
            label.as_ref().map_or((None, text), |(name, rest)| (Some(&**name), *rest));
        let is_label = name.is_some() && entries(rest).next().is_none();
        let is_text = is_label || is_worded(text, name, rest, &self.boards);
        if is_text || label.is_some() {
            self.boards.end()?;
        }
        if is_text {
            let wording = name.filter(|_| is_label).map(str::to_owned).or_else(|| wording(text));
            let wording = wording.unwrap_or_else(|| text.replace(char::is_numeric, ""));
            let text = Text { line, text: text.to_owned(), wording };
            return self.margins.take_text(text, is_label, &self.boards).map(|()| None);
        }
        let body = if label.is_some() { rest } else { whole };
        if self.boards.open.is_none() {
            self.boards.label = label.map(|(label, _)| label);
        }
        Ok(Some(body))
    }

    /// The number that a line holds alone, unless its digits are a board or a row of one. So `92` may
    /// be a total, `0100` never is, and `2413` is one only among boards of another form.
    fn lone_number(&self, text: &str) -> Option<u64> {
        let Boards { form, size, stated_size, .. } = self.boards;
        let is_digits = text.bytes().all(|byte| byte.is_ascii_digit());
        let is_board = match form {
            // The one solution of size 1 comes first, and then perhaps the total.
            _ if stated_size == Some(1) => self.boards.count == 0,
            _ if text.starts_with('0') => text.len() > 1,
            Some(Form::Digits) => text.len() > 3,
            Some(Form::Matrix) => text.len() == size || self.boards.open.is_some(),
            Some(_) => false,
            // With no board to go by, it must be each column once, a row of bits, or of the size given.
            None => {
                let digits = Vec::from_iter(text.bytes().sorted());
                let is_order = digits.windows(2).all(|two| two[1] == two[0] + 1)
                    && digits.first() <= Some(&b'1');
                let is_row = text.replace('0', "") == "1" && stated_size != text.parse().ok();
                text.len() > 3 && (is_order || is_row || stated_size == Some(text.len()))
            }
        };
        if is_digits && !is_board { text.parse().ok() } else { None }
    }

    fn skip(&mut self, text: &str) -> Result<(), String> {
        if text.is_empty() {
            return Ok(());
        } else if !is_frame(text) {
            self.rules = (text.to_owned(), if self.rules.0 == text { self.rules.1 + 1 } else { 1 });
        }
        self.skipped.0 += 1;
        if self.skipped.0 <= 3 {
            self.skipped.1.push(format!("{text:.40}"));
        }
        match forms::cells(text) {
            Some((_, width @ 2..)) if width == self.rules.1 => {
                Err("these rules could be a grid without queens".to_owned())
            }
            _ if self.is_strict => Err(unreadable(text)),
            _ => Ok(()),
        }
    }

    fn close(&mut self) -> Result<(), String> {
        self.depth = self.depth.checked_sub(1).ok_or("a bracket closes that was not opened")?;
        if !std::mem::take(&mut self.is_innermost) {
            self.end_row(false).and_then(|()| self.boards.end())
        } else if !self.row.trim().is_empty() {
            self.end_row(true)
        } else if self.depth > 0 {
            // It is the solution for n = 0.
            self.boards.end().and_then(|()| self.boards.emit(Listed::default()))
        } else {
            self.empty_list = Some(self.boards.line);
            Ok(())
        }
    }

    fn end_row(&mut self, is_bracketed: bool) -> Result<(), String> {
        let Self { row, boards, .. } = self;
        let is_row =
            is_bracketed || entries(row).any(|entry| !is_wrapper(entry)) || boards.is_grid_row(row);
        let parts = row.trim_end().trim_end_matches(';');
        match parts.split_once(';') {
            Some((first, _)) if is_row && entries(first).nth(1).is_some() => {
                parts.split(';').try_for_each(|part| boards.take_row(part, is_bracketed))?
            }
            _ if is_row => boards.take_row(row, is_bracketed)?,
            _ if entries(row).next().is_none() && row.matches(',').count() > 1 => {
                return Err("an entry is empty".to_owned());
            }
            _ => {}
        }
        row.clear();
        Ok(())
    }

    pub fn finish(&mut self) -> Result<(), String> {
        self.boards.end()?;
        if self.depth > 0 {
            return Err("the input ends inside brackets".to_owned());
        }
        self.margins.finish(&self.boards)?;
        match (self.boards.count, self.empty_list) {
            (0, None) if self.margins.has_number() => Err(
                "there is no board: a lone number is one only with --size 1, and [] says that there is no solution".into(),
            ),
            // Text could be boards in a form that we do not read.
            (0, None) if self.skipped.0 == 0 && self.boards.tally.wants_nothing() => Ok(()),
            (0, None) => Err(format!("there is no board; expected {FORMS}, or [] for no solution")),
            (1.., Some(line)) => {
                Err(format!("the empty list of line {line} stands among solutions"))
            }
            _ => self.boards.refuse_stray(),
        }
    }
}
