//! The lines around the boards: labels, text and lone numbers. One is skipped only if it cannot be
//! a board of this input, sound or damaged, and cannot show that a board was lost.

use std::collections::HashMap;

use super::boards::{Boards, HINT};
use super::prose::is_like_board;
use super::text::{is_comment, wording};

/// So much text above the first board is kept, in bytes.
const MOST_ABOVE: usize = 16 << 20;

/// A line of text, with the wording that it shares with lines that differ only in their numbers.
pub struct Text {
    pub line: u64,
    pub text: String,
    pub wording: String,
}

#[derive(Default)]
pub struct Margins {
    /// The text above the first board, which can be judged only once the form and size are known.
    above: Vec<Text>,
    above_bytes: usize,
    /// The wordings of that text, each with the line on which it was repeated, if it was. Below a
    /// board, a line with one of them is a heading.
    headings: HashMap<String, Option<u64>>,
    /// The headings since the latest board, each with its line.
    promises: HashMap<String, u64>,
    /// The first line that only the end may follow.
    trailer: Option<u64>,
    /// A lone number since the latest board, and its line. What follows decides what it is.
    number: Option<(u64, u64)>,
    /// The size that the latest lone number gave to the boards below it, and its line.
    size: Option<(u64, u64)>,
}

impl Margins {
    pub fn is_heading(&self, wording: &str) -> bool {
        self.headings.contains_key(wording)
    }

    pub fn has_number(&self) -> bool {
        self.number.is_some()
    }

    /// `is_label` says that the line is a label with nothing behind it, which heads the next board
    /// whatever its words.
    pub fn take_text(&mut self, text: Text, is_label: bool, boards: &Boards) -> Result<(), String> {
        if boards.form.is_none() {
            self.above_bytes += text.text.len() + size_of::<Text>();
            if self.above_bytes > MOST_ABOVE {
                return Err("there is too much text above the first board".to_owned());
            }
            let heading = self.headings.entry(text.wording.clone());
            heading.and_modify(|repeated| *repeated = Some(text.line)).or_default();
            // A prompt has no newline, so the first heading may follow it on its line.
            let after_prompt =
                text.text.rsplit_once([':', '?']).and_then(|(_, rest)| wording(rest));
            if let Some(heading) = after_prompt.filter(|it| it.ends_with('#')) {
                self.headings.entry(heading).or_default();
            }
            self.above.push(text);
            return Ok(());
        }
        refuse_board(&text, boards)?;
        if is_label || self.is_heading(&text.wording) {
            self.promise(text.wording, text.line)
        } else {
            self.trailer.get_or_insert(text.line);
            Ok(())
        }
    }

    /// Notes a heading. A board must follow it before it comes again, and before the end.
    pub fn promise(&mut self, wording: String, line: u64) -> Result<(), String> {
        // If it came twice above the first board, it shows only now that one of those lacked a
        // board.
        let twice_above = self.headings.get(&wording).copied().flatten();
        let unkept = self.promises.insert(wording, line).or(twice_above);
        unkept.map_or(Ok(()), |line| Err(no_board_after(line)))
    }

    pub fn take_number(&mut self, number: u64, line: u64) -> Result<(), String> {
        match self.number.replace((number, line)) {
            Some((number, line)) => Err(stands_alone(number, line)),
            None => Ok(()),
        }
    }

    /// Is called for each line that holds boards, before it is read.
    pub fn take_boards(&mut self, boards: &Boards) -> Result<(), String> {
        self.check_size(boards)?;
        if let Some(trailer) = self.trailer {
            return Err(format!(
                "a board follows line {trailer}, which is text unlike any above the first board; {HINT}"
            ));
        }
        if let Some((number, line)) = self.number.take() {
            // Between boards it may be all that is left of one, unless the first board had a size
            // too.
            if boards.form.is_some() && self.size.is_none() {
                return Err(stands_alone(number, line));
            }
            self.size = Some((number, line));
        }
        self.promises.clear();
        Ok(())
    }

    /// Holds the latest board to the size that stands above it.
    fn check_size(&self, boards: &Boards) -> Result<(), String> {
        match self.size {
            Some((size, line)) if boards.latest_line > line && boards.size as u64 != size => {
                Err(stands_alone(size, line))
            }
            _ => Ok(()),
        }
    }

    pub fn finish(&self, boards: &Boards) -> Result<(), String> {
        self.check_size(boards)?;
        if let Some((number, line)) = self.number.filter(|&(number, _)| number != boards.count) {
            return Err(stands_alone(number, line));
        } else if let Some(&line) = self.promises.values().min() {
            return Err(no_board_after(line));
        }
        self.above.iter().try_for_each(|text| refuse_board(text, boards))
    }
}

fn refuse_board(Text { line, text, .. }: &Text, boards: &Boards) -> Result<(), String> {
    if !is_comment(text) && is_like_board(text, *line < boards.first_line, boards) {
        return Err(format!("line {line} is like a board or a failure: {text:.60?}; {HINT}"));
    }
    Ok(())
}

fn no_board_after(line: u64) -> String {
    format!("line {line} is like a board's label or heading, but no board follows it; {HINT}")
}

fn stands_alone(number: u64, line: u64) -> String {
    let hint = if number < 2 { "; it is a board only with --size 1" } else { "" };
    format!(
        "one entry stands alone on line {line}: {number} is no string of columns, no closing total, and not the size of the boards below it{hint}"
    )
}
