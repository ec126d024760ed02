//! From lines to rows. A row is what one pair of brackets holds or, outside brackets, one line.

use std::io::Read;

use super::boards::{Boards, Listed};
use super::lines::{self, End, LONGEST};
use super::prose::{
    has_prose, is_fen, is_heading, is_rule, is_wrapper, label, names_solution, words,
};
use nqueens::internal::is_frame;

/// Calls `visit` with each solution, and returns how many headings and rules it skipped. The error
/// names the line that cannot be read.
pub fn read(
    file: impl Read,
    base: Option<i64>,
    visit: impl FnMut(&Listed) -> Result<(), String>,
) -> Result<u64, String> {
    let mut rows = Rows {
        boards: Boards::new(base, visit),
        depth: 0,
        row: String::new(),
        is_innermost: false,
        skipped: 0,
        total: None,
    };
    lines::each(file, |line, text, end| rows.take_line(line, text, end))?;
    let line = rows.boards.line;
    let ended = if rows.depth > 0 {
        Err("the input ends inside brackets".to_owned())
    } else {
        rows.boards.end()
    };
    match ended {
        Err(cause) => Err(format!("line {line}: {cause}")),
        Ok(()) if rows.skipped > 0 && rows.boards.count == 0 => Err(format!(
            "line {line}: there is text, but no solution; expected {}",
            super::boards::FORMS
        )),
        Ok(()) => Ok(rows.skipped),
    }
}

struct Rows<F> {
    boards: Boards<F>,
    /// Open brackets, and the text since the last bracket.
    depth: u64,
    row: String,
    /// Whether that bracket opened.
    is_innermost: bool,
    skipped: u64,
    /// The line of a bare number that equalled the solutions before it.
    total: Option<u64>,
}

impl<F: FnMut(&Listed) -> Result<(), String>> Rows<F> {
    fn take_line(&mut self, line: u64, mut text: &str, end: End) -> Result<(), String> {
        (self.boards.line, self.boards.may_be_cut) =
            (line, end == End::Input && !text.contains([']', ')', '}']));
        if self.depth == 0 {
            match self.strip_prose(text, end)? {
                Some(body) => text = body,
                None => return Ok(()),
            }
        }
        if let Some(total) = self.total {
            return Err(format!(
                "the number on line {total} was taken for the closing total, but more follows it"
            ));
        }
        for part in text.split_inclusive(['[', '(', '{', ']', ')', '}']) {
            self.row += part;
            if self.row.len() > LONGEST {
                return Err(
                    "this is no list of solutions: a bracket stays open for over 16 MiB".to_owned()
                );
            } else if part.ends_with(['[', '(', '{']) {
                self.row.pop();
                self.end_row(false)?;
                (self.depth, self.is_innermost) = (self.depth + 1, true);
            } else if part.ends_with([']', ')', '}']) {
                self.row.pop();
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

    /// The part of a line that holds solutions; `None` for a blank line, a heading or a rule.
    fn strip_prose<'a>(&mut self, text: &'a str, end: End) -> Result<Option<&'a str>, String> {
        let mut line_words = words(text);
        let Some(first) = line_words.next() else {
            return if self.boards.continues_grid(text) {
                Ok(Some(text))
            } else {
                self.boards.gap().map(|()| None)
            };
        };
        if is_frame(text) || is_rule(text) && !self.boards.continues_grid(text) {
            self.skipped += 1;
            return self.boards.gap().map(|()| None);
        } else if line_words.next().is_none()
            && first.parse().is_ok_and(|number| self.boards.is_total(number, end == End::Newline))
        {
            self.total = Some(self.boards.line);
            self.skipped += 1;
            return self.boards.end().map(|()| None);
        }
        let (label, body) = label(text)
            .filter(|_| !is_fen(first))
            .map_or((None, text), |(label, body)| (Some(label), body));
        let is_figure = |label| {
            let mut values = words(body);
            let Some(value) = values.next() else { return true };
            let is_digits = value.len() >= 4
                && value.bytes().all(|byte| byte.is_ascii_digit())
                && names_solution(label);
            values.next().is_none()
                && value.trim_end_matches(['.', '%']).parse::<f64>().is_ok()
                && !is_digits
        };
        if has_prose(body) || label.is_some_and(is_figure) {
            let is_damaged_digits = |size| {
                let has_digits = |word: &str| {
                    !word.contains('.')
                        && word.len() + 1 >= size
                        && word.matches(char::is_numeric).count() + 2 >= size
                };
                label.is_some_and(names_solution) && words(body).next().is_some()
                    || size > 4 && words(body).any(has_digits)
            };
            if !is_heading(text, self.boards.count == 0)
                || self.boards.digits_before().is_some_and(is_damaged_digits)
            {
                return Err(self.boards.unreadable(text));
            }
            self.skipped += 1;
            return self.boards.end().map(|()| None);
        } else if label.is_some() {
            self.boards.end()?;
        }
        Ok(Some(body))
    }

    fn close(&mut self) -> Result<(), String> {
        self.depth = self.depth.checked_sub(1).ok_or("a bracket closes that was not opened")?;
        if !std::mem::take(&mut self.is_innermost) {
            self.end_row(false)?;
            self.boards.end_list()
        } else if self.row.is_empty() && self.depth > 0 {
            // `[]` alone is a list without solutions; inside a list, it is the solution for n = 0.
            self.boards.empty_solution()
        } else {
            self.end_row(true)
        }
    }

    fn end_row(&mut self, is_bracketed: bool) -> Result<(), String> {
        // Between brackets there are commas, which are no row.
        let is_whole = is_bracketed || self.depth == 0;
        if words(&self.row).any(|word| !is_wrapper(word))
            || is_whole && self.boards.continues_grid(&self.row)
        {
            self.boards.take_row(&self.row, is_bracketed)?;
        }
        self.row.clear();
        Ok(())
    }
}
