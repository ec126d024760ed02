//! From lines to rows. A row is what one pair of brackets holds or, outside brackets, one line.

use nqueens::internal::{is_frame, is_padding};

use super::boards::{Boards, FORMS, unreadable};
use super::forms::{self, is_wrapper};
use super::lines::{End, LONGEST};
use super::prose::{Promise, is_bare, is_comment, is_heading, is_rule, label, promise, words};

#[derive(Default)]
pub struct Rows<'a> {
    boards: Boards<'a>,
    is_strict: bool,
    /// Open brackets, the text since the last bracket, and whether that one opened.
    depth: u64,
    row: String,
    is_innermost: bool,
    /// How many lines were skipped that are not blank, and the first few.
    skipped: (u64, Vec<String>),
    /// The latest rule, and how often it has come in a row.
    rules: (String, usize),
    /// The line of the closing total.
    total: Option<u64>,
    /// The line of the latest label, and how many boards came before it.
    promise: Option<(u64, u64)>,
}

impl<'a> Rows<'a> {
    pub fn new(boards: Boards<'a>, is_strict: bool) -> Self {
        Self { boards, is_strict, ..Self::default() }
    }

    pub fn take_line(&mut self, line: u64, text: &str, end: End) -> Result<(), String> {
        self.boards.line = line;
        self.boards.may_be_cut = end == End::Input && !text.contains([']', ')', '}']);
        let body = if self.depth > 0 { Some(text) } else { self.strip_prose(text, end)? };
        let Some(body) = body else { return self.skip(text.trim_matches(is_padding)) };
        if let Some(total) = self.total {
            return Err(format!("line {total} was taken for the closing total, but more follows"));
        }
        self.rules.1 = 0;
        for part in body.split_inclusive(['[', '(', '{', ']', ')', '}']) {
            self.row += part.trim_end_matches(['[', '(', '{', ']', ')', '}']);
            if self.row.len() > LONGEST {
                return Err("a bracket stays open for over 16 MiB".to_owned());
            } else if part.ends_with(['[', '(', '{']) {
                self.end_row(false)?;
                (self.depth, self.is_innermost) = (self.depth + 1, true);
            } else if part.ends_with([']', ')', '}']) {
                self.close()?;
            }
        }
        if self.depth > 0 {
            self.row.push(' ');
            return Ok(());
        }
        self.end_row(false)?;
        if end == End::Part { Ok(()) } else { self.boards.end_line() }
    }

    /// The part of a line that holds solutions, unless the whole line is to be skipped.
    fn strip_prose<'t>(&mut self, text: &'t str, end: End) -> Result<Option<&'t str>, String> {
        let is_gap = is_rule(text) || is_comment(text);
        if is_gap && !self.boards.is_grid_row(text) {
            return self.boards.gap().map(|()| None);
        } else if self.boards.is_total(text.trim_matches(is_padding), end == End::Newline) {
            self.total = Some(self.boards.line);
            return self.boards.end().map(|()| None);
        } else if is_gap || is_bare(text) {
            return Ok(Some(text));
        }
        let (labelled, promised) = (label(text), promise(text));
        // After a label that promises a board, even a lone figure is one, unless it is the total.
        let has_board = labelled.is_some_and(|(label, body)| {
            let is_total = promised == Promise::Named && self.boards.is_total(body.trim(), true);
            let is_plain = !label.contains([',', ':', '=']) && words(body).next().is_some();
            promised != Promise::Nothing && is_plain && !is_total
        });
        if !has_board && is_heading(text, self.boards.count == 0) {
            let is_figure = promised == Promise::Named && text.contains(char::is_numeric);
            self.require_board()?;
            let promise = (self.boards.line, self.boards.count);
            self.promise = Some(promise).filter(|_| promised != Promise::Nothing && !is_figure);
            return Ok(None);
        }
        let Some((label, body)) = labelled else { return Ok(Some(text)) };
        // A label without a number may be a second one for the same board.
        if promise(label) == Promise::Numbered { self.require_board() } else { self.boards.end() }?;
        self.promise = Some((self.boards.line, self.boards.count));
        Ok(words(body).next().map(|_| body))
    }

    fn skip(&mut self, text: &str) -> Result<(), String> {
        if !text.is_empty() && !is_frame(text) {
            self.rules = (text.to_owned(), if self.rules.0 == text { self.rules.1 + 1 } else { 1 });
        }
        if self.rules.1 > 1 && forms::cells(text).is_some_and(|(_, width)| width == self.rules.1) {
            return Err("these rules could be a grid without queens".to_owned());
        } else if self.is_strict && !text.is_empty() {
            return Err(unreadable(text));
        } else if !text.is_empty() {
            self.skipped.0 += 1;
            self.skipped.1.extend((self.skipped.0 <= 3).then(|| text.chars().take(40).collect()));
        }
        Ok(())
    }

    /// Ends the board in hand. The latest label must have had its own.
    fn require_board(&mut self) -> Result<(), String> {
        self.boards.end()?;
        let broken = self.promise.filter(|&(_, before)| before == self.boards.count);
        broken.map_or(Ok(()), |(line, _)| {
            Err(format!("no solution follows the label on line {line}"))
        })
    }

    fn close(&mut self) -> Result<(), String> {
        self.depth = self.depth.checked_sub(1).ok_or("a bracket closes that was not opened")?;
        if !std::mem::take(&mut self.is_innermost) {
            self.end_row(false).and_then(|()| self.boards.end_list())
        } else if words(&self.row).next().is_none() && !self.boards.is_grid_row(&self.row) {
            self.row.clear();
            // `[]` alone is a list without solutions; inside a list, it is the solution for n = 0.
            self.boards.take_empty_list(self.depth > 0)
        } else {
            self.end_row(true)
        }
    }

    fn end_row(&mut self, is_bracketed: bool) -> Result<(), String> {
        // Between brackets there are commas, which are no row.
        let is_empty_row =
            || (is_bracketed || self.depth == 0) && self.boards.is_grid_row(&self.row);
        if words(&self.row).any(|word| !is_wrapper(word)) || is_empty_row() {
            self.boards.take_row(&self.row, is_bracketed)?;
        }
        self.row.clear();
        Ok(())
    }

    /// Returns what was skipped.
    pub fn finish(mut self) -> Result<(u64, Vec<String>), String> {
        let ended = match self.require_board() {
            _ if self.depth > 0 => Err("the input ends inside brackets".to_owned()),
            Ok(()) if self.skipped.0 > 0 && self.boards.count == 0 => {
                Err(format!("there is text, but no solution; expected {FORMS}"))
            }
            ended => ended.map(|()| self.skipped),
        };
        ended.map_err(|cause| format!("line {}: {cause}", self.boards.line))
    }
}
