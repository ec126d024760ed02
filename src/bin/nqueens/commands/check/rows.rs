//! From lines to rows. A row is what one pair of brackets holds or, outside brackets, one line.

use nqueens::internal::{is_frame, is_padding};

use super::boards::{Boards, FORMS, unreadable};
use super::forms::{self, is_wrapper};
use super::lines::{End, LONGEST};
use super::prose::{Clause, is_bare, is_comment, is_heading, is_rule, label, words};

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
    /// The latest label that promised a board: its line, and how many boards came before it.
    promise: Option<(Clause, u64, u64)>,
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
        let (mut clause, labelled) = (Clause::of(text), label(text));
        let is_known = self
            .promise
            .as_ref()
            .is_some_and(|(old, ..)| old.words == clause.words && !old.words.is_empty());
        let (label, body) = labelled.unwrap_or((text, ""));
        let (is_empty, is_prose) =
            (words(body).next().is_none(), is_heading(text, self.boards.count == 0));
        // As in `Answer: 1`. Only a result may be the total.
        let is_serial = body.trim().len() < 4 && body.trim().parse::<u16>().is_ok();
        let is_total = clause.words == "result" && self.boards.is_total(body.trim(), true);
        let is_figure = is_total
            || !is_known && body.contains(char::is_numeric) && body.contains(char::is_alphabetic);
        let promises = clause.is_numbered || is_known || clause.is_named && !is_figure;
        let is_announced = is_serial && !clause.is_numbered || label.contains([',', ':', '=']);
        let has_board = !is_prose || promises && !is_empty && !is_announced;
        if labelled.is_none() && has_board {
            return Ok(Some(text));
        } else if has_board || promises {
            clause.is_numbered |= is_serial;
            // One board may have several labels, but not the same one or two numbers.
            let is_next = is_known
                || clause.is_numbered
                    && self.promise.as_ref().is_some_and(|(old, ..)| old.is_numbered);
            if is_next { self.require_board() } else { self.boards.end() }?;
            self.promise = Some((clause, self.boards.line, self.boards.count));
        } else {
            if labelled.is_some() && is_empty { self.boards.end() } else { self.require_board() }?;
        }
        Ok(Some(body).filter(|_| has_board && !is_empty))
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
        match self.promise {
            Some((_, line, before)) if before == self.boards.count => {
                Err(format!("line {line} promises a solution, but none follows"))
            }
            _ => Ok(()),
        }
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
