//! Reads solutions as a stream of words and brackets, so that one long line needs no memory.
//!
//! A closing bracket ends a solution. Outside brackets so does the end of a line, except that a
//! grid goes on until it is square.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// The most rows of a solution, and the longest word.
const MAX_SIZE: usize = 1 << 20;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Spelling {
    #[default]
    Numbers,
    Squares,
    Grid,
}

/// A would-be solution.
#[derive(Default)]
pub struct Listed {
    /// Where it starts.
    pub line: u64,
    pub spelling: Spelling,
    pub size: usize,
    /// Rows from the top and columns, from 0; but numbers are as they were written.
    pub queens: Vec<(i64, i64)>,
}

/// Calls `visit` with each solution. The error names the line that cannot be read.
pub fn solutions(file: impl Read, visit: impl FnMut(&Listed)) -> Result<(), String> {
    let mut file = BufReader::new(DecodeReaderBytesBuilder::new().build(file));
    let mut parser = Parser {
        visit,
        line: 1,
        word: Vec::new(),
        listed: Listed::default(),
        width: 0,
        depth: 0,
        last: 0,
    };
    loop {
        let bytes = file.fill_buf().map_err(|cause| cause.to_string())?;
        let (len, parsed) = match bytes {
            [] => (0, parser.finish()),
            // An empty UTF-16 file is only its byte-order mark, which the decoder passes on.
            [0xFF, 0xFE] | [0xFE, 0xFF] => (2, Ok(())),
            _ => (bytes.len(), bytes.iter().try_for_each(|&byte| parser.take(byte))),
        };
        parsed.map_err(|cause| format!("line {}: {cause}", parser.line))?;
        if len == 0 {
            return Ok(());
        }
        file.consume(len);
    }
}

struct Parser<F> {
    visit: F,
    line: u64,
    word: Vec<u8>,
    listed: Listed,
    /// Of the grid in hand.
    width: usize,
    /// Open brackets.
    depth: u64,
    /// The latest byte that was no blank.
    last: u8,
}

impl<F: FnMut(&Listed)> Parser<F> {
    fn take(&mut self, byte: u8) -> Result<(), String> {
        match byte {
            b' ' | b'\t' | b',' | b';' | b'"' | b'\'' | 0x1A => self.end_word()?,
            b'\n' if self.last == b'\r' => {}
            b'\n' | b'\r' => {
                self.end_word()?;
                let is_blank = matches!(self.last, b'\n' | b'\r');
                if self.depth == 0 && (self.listed.spelling != Spelling::Grid || is_blank) {
                    self.end_solution()?;
                }
                self.line += 1;
            }
            b'[' | b'(' => {
                self.end_word()?;
                self.end_solution()?;
                self.depth += 1;
            }
            b']' | b')' => {
                self.end_word()?;
                // `[]` alone is a list without solutions; inside a list, it is the solution for n = 0.
                if self.last == b'[' && self.depth > 1 {
                    (self.visit)(&self.listed);
                }
                self.end_solution()?;
                self.depth =
                    self.depth.checked_sub(1).ok_or("a bracket closes that was not opened")?;
            }
            _ if self.word.len() == MAX_SIZE => {
                return Err("this is no list of solutions".to_owned());
            }
            _ => self.word.push(byte),
        }
        if !matches!(byte, b' ' | b'\t') {
            self.last = byte;
        }
        Ok(())
    }

    fn finish(&mut self) -> Result<(), String> {
        if matches!(self.last, b'\n' | b'\r') {
            self.line -= 1;
        }
        if self.depth > 0 {
            return Err("the input ends inside brackets".to_owned());
        }
        self.end_word()?;
        self.end_solution()
    }

    fn end_word(&mut self) -> Result<(), String> {
        let (word, listed) = (&self.word[..], &mut self.listed);
        if word.is_empty() {
            return Ok(());
        }
        let unreadable = || {
            let start: String = String::from_utf8_lossy(word).chars().take(40).collect();
            format!("{start:?} is not a column, a square or a row of . and Q")
        };
        let (file, digits) =
            word.split_at(word.iter().take_while(|byte| byte.is_ascii_alphabetic()).count());
        let (row, number) = (
            listed.size as i64,
            str::from_utf8(digits).ok().and_then(|digits| digits.parse::<i64>().ok()),
        );
        let spelling = match number {
            Some(column) if file.is_empty() => {
                listed.queens.push((row, column));
                Spelling::Numbers
            }
            Some(rank @ 0..) if file.len() <= 5 => {
                let file = file.iter().fold(0, |file, letter| {
                    26 * file + i64::from(letter.to_ascii_lowercase() - b'a') + 1
                });
                listed.queens.push((rank, file - 1));
                Spelling::Squares
            }
            _ if word.iter().all(|byte| matches!(byte, b'.' | b'Q' | b'q')) => {
                // Two queens of a row are enough to show the fault.
                listed.queens.extend(
                    (0..)
                        .zip(word)
                        .filter(|&(_, &byte)| byte != b'.')
                        .map(|(column, _)| (row, column))
                        .take(2),
                );
                Spelling::Grid
            }
            _ => return Err(unreadable()),
        };
        if listed.size == 0 {
            (listed.line, listed.spelling, self.width) = (self.line, spelling, word.len());
        } else if spelling != listed.spelling || listed.size == MAX_SIZE {
            return Err(format!(
                "{:?} does not fit the solution that it is in",
                String::from_utf8_lossy(&word[..word.len().min(40)])
            ));
        } else if spelling == Spelling::Grid && word.len() != self.width {
            return Err(format!(
                "ragged row: it has {} squares, where the first has {}",
                word.len(),
                self.width
            ));
        }
        listed.size += 1;
        self.word.clear();
        if spelling == Spelling::Grid && listed.size == self.width {
            self.end_solution()
        } else {
            Ok(())
        }
    }

    fn end_solution(&mut self) -> Result<(), String> {
        let listed = &mut self.listed;
        match listed.spelling {
            _ if listed.size == 0 => return Ok(()),
            Spelling::Grid if listed.size < self.width => {
                return Err(format!(
                    "the grid from line {} ends after {} of its {} rows",
                    listed.line, listed.size, self.width
                ));
            }
            // Ranks become rows now that the size is known.
            Spelling::Squares => {
                listed.queens.iter_mut().for_each(|(rank, _)| *rank = listed.size as i64 - *rank)
            }
            _ => {}
        }
        (self.visit)(listed);
        listed.size = 0;
        listed.queens.clear();
        Ok(())
    }
}
