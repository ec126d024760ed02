//! From lines to rows. A row is what one pair of brackets holds or, outside brackets, one line.
//! Semicolons part it further, unless they stand between single entries.

use std::collections::HashSet;

use nqueens::internal::{HAS_NUL, is_frame, is_padding};

use super::boards::{Boards, FORMS, unreadable};
use super::forms::{self, is_wrapper};
use super::lines::{End, LONGEST};
use super::rules::{Form, Listed};
use super::text::{entries, is_comment, is_rule, label, wording};

const BRACKETS: [char; 6] = ['[', '(', '{', ']', ')', '}'];
/// So many lines above the first board are remembered.
const MOST_HEADINGS: usize = 1000;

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
    /// The wordings of the first board's label and of the text above it.
    headings: HashSet<String>,
    /// Those that have come since the latest board, each with that of its own label, and its line.
    promises: Vec<(String, Option<String>, u64)>,
    /// The first line that only the end may follow.
    trailer: Option<u64>,
}

impl Reader {
    pub fn take_line(&mut self, line: u64, text: &str, end: End) -> Result<(), String> {
        self.boards.line = line;
        self.boards.may_be_cut = end == End::Input && !text.contains(BRACKETS);
        let body = match self.depth {
            _ if text.contains('\0') => return Err(HAS_NUL.to_owned()),
            0 => self.body(text, end)?,
            _ => Some(text),
        };
        let Some(body) = body else { return self.skip(text.trim_matches(is_padding)) };
        if let Some(trailer) = self.trailer {
            return Err(format!(
                "a board follows line {trailer}, which is a closing total, or text unlike the first board's heading"
            ));
        }
        if self.boards.form.is_none() {
            self.refuse_repeat()?;
            self.headings.extend(self.promises.iter().map(|(wording, ..)| wording.clone()));
        }
        self.promises.clear();
        self.rules.1 = 0;
        let before = self.boards.open.as_ref().map_or(0, |(open, _)| open.rows);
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
        let is_shared = self.boards.open.as_ref().is_some_and(|(open, _)| open.rows > before + 1);
        if is_shared && end != End::Part { self.boards.end() } else { Ok(()) }
    }

    /// The part of a line that holds boards, unless the whole line is to be skipped.
    fn body<'t>(&mut self, whole: &'t str, end: End) -> Result<Option<&'t str>, String> {
        let text = whole.trim_matches(is_padding);
        if self.boards.is_grid_row(whole) {
            return Ok(Some(whole));
        } else if is_rule(text) || is_comment(text) {
            self.boards.gap()?;
            // One with a number may be a heading, as `# Solution 3` is.
            let heading =
                wording(text).filter(|words| words.contains('#') && self.is_heading(words));
            return heading.map_or(Ok(()), |heading| self.promise(heading, None)).map(|()| None);
        } else if self.is_total(text, end)? {
            self.trailer.get_or_insert(self.boards.line);
            return Ok(None);
        }
        let has_word = text.contains(|c: char| c.is_alphabetic() && !"QqXx".contains(c));
        // One letter may be what is left of a square, and a digit string is a board with a remark.
        let digits = text.bytes().take_while(u8::is_ascii_digit).count();
        let is_board =
            text.len() == 1 || self.boards.form == Some(Form::Digits) && digits == self.boards.size;
        let words = (has_word && !is_board).then(|| wording(text)).flatten();
        let label = label(text);
        if words.is_some() || label.is_some() {
            self.boards.end()?;
        }
        // `Solution: 2413` is text by its shape, and so is `Nodes: 1234`.
        let is_solution = |rest: &str| {
            let board = forms::read(rest, None).and_then(|mut boards| boards.pop());
            board.is_some_and(|board| board.size > 1 && board.solves())
        };
        let is_labelled =
            label.as_ref().is_some_and(|(label, rest)| match (&words, self.boards.form) {
                (None, _) => self.is_heading(label),
                (Some(_), None) => is_solution(rest),
                (Some(words), _) => self.is_heading(label) && !self.is_heading(words),
            });
        match (label, words) {
            (Some((label, rest)), _) if is_labelled => {
                self.promise(label, None)?;
                return Ok(entries(rest).next().map(|_| rest));
            }
            (label, Some(words)) if self.is_heading(&words) => {
                self.promise(words, label.map(|label| label.0))?
            }
            (_, Some(_)) => _ = self.trailer.get_or_insert(self.boards.line),
            (_, None) => return Ok(Some(whole)),
        }
        Ok(None)
    }

    /// Above the first board, any text is.
    fn is_heading(&self, wording: &str) -> bool {
        self.boards.form.is_none() || self.headings.contains(wording)
    }

    fn promise(&mut self, wording: String, label: Option<String>) -> Result<(), String> {
        self.promises.drain(..self.promises.len().saturating_sub(MOST_HEADINGS));
        self.promises.push((wording, label, self.boards.line));
        // Which text is the first board's own shows only once that has come.
        if self.boards.form.is_some() { self.refuse_repeat() } else { Ok(()) }
    }

    /// Fails if the latest label or heading has come twice without a board.
    fn refuse_repeat(&self) -> Result<(), String> {
        let Some(((latest, ..), earlier)) = self.promises.split_last() else { return Ok(()) };
        let mut repeats = earlier
            .iter()
            .filter(|(words, label, _)| words == latest || label.as_ref() == Some(latest));
        repeats.next().map_or(Ok(()), |&(.., line)| Err(no_board_after(line)))
    }

    /// Whether a line is the number of boards so far, and no solution or piece of one.
    fn is_total(&mut self, text: &str, end: End) -> Result<bool, String> {
        let Some(number) = text.parse::<u64>().ok().filter(|_| !text.starts_with(['0', '+']))
        else {
            return Ok(false);
        };
        if self.boards.form == Some(Form::Pairs) {
            self.boards.end()?;
        }
        let Boards { count, size, form, ref open, .. } = self.boards;
        let is_row = matches!(form, Some(Form::Matrix | Form::Digits)) && size == text.len();
        Ok(number == count
            && size > 1
            && !is_row
            && open.is_none()
            && (end == End::Newline || count > size as u64))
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
        match (self.boards.count, self.empty_list, self.promises.first()) {
            _ if self.depth > 0 => Err("the input ends inside brackets".to_owned()),
            (0, None, _) => {
                Err(format!("there is no board; expected {FORMS}, or [] for no solution"))
            }
            (1.., Some(line), _) => {
                Err(format!("the empty list of line {line} stands among solutions"))
            }
            (1.., _, Some(&(.., line))) => Err(no_board_after(line)),
            _ => Ok(()),
        }
    }
}

fn no_board_after(line: u64) -> String {
    format!("line {line} is like the first board's label or heading, but no board follows it")
}
