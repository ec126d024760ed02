//! The options that describe a board, and the files that they name.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use nqueens::{Board, Square};

use crate::failure::{Fallible, bad_input};
use crate::output::console::{note, warn};

pub const NO_BOARD: &str = "give the board's size, such as 8, or --board FILE";

/// Opens a file, or stdin for `-`. Also returns its name for messages.
pub fn open_input(path: &Path) -> Fallible<(Box<dyn Read>, String)> {
    if path == "-" {
        return Ok((Box::new(io::stdin()), "stdin".to_owned()));
    }
    match File::open(path) {
        Ok(file) => Ok((Box::new(file), path.display().to_string())),
        Err(cause) => bad_input(format!("{}: {cause}", path.display())),
    }
}

#[derive(clap::Args, Default)]
#[command(next_help_heading = "Constraints")]
pub struct Constraints {
    /// Queens that are already placed, such as b4,d5
    #[arg(long, value_name = "SQUARES")]
    queens: Vec<String>,
    /// Squares on which no queen may stand, such as c3,f6, or lines of them, such as a1-h8
    #[arg(long, value_name = "SQUARES")]
    blocked: Vec<String>,
    /// Read a grid of Q (queen), X (blocked) and . (open), or CSPLib 79 or 80 parameters, from a
    /// file, or - for stdin
    #[arg(long, value_name = "FILE")]
    board: Option<PathBuf>,
}

impl Constraints {
    pub fn are_given(&self) -> bool {
        self.board.is_some() || !self.queens.is_empty() || !self.blocked.is_empty()
    }

    pub fn file(&self) -> Option<&Path> {
        self.board.as_deref()
    }

    /// Whether there is a board file that shows its size. One that can be read only once is taken
    /// to.
    pub fn has_size(&self) -> bool {
        self.board.as_ref().is_some_and(|path| {
            !path.is_file()
                || File::open(path).is_ok_and(|file| Board::read(file, None, |_| {}).is_ok())
        })
    }

    pub fn board(&self, size: Option<u32>) -> Fallible<Board> {
        let start = match (&self.board, size) {
            (Some(path), _) => {
                let (mut file, name) = open_input(path)?;
                let board = parse_board(&mut file, &name, size)?;
                let none =
                    (!board.is_constrained()).then_some(" with 0 queens and 0 blocked squares");
                note(&format!("note: read {name}: {board}{}", none.unwrap_or_default()));
                board
            }
            (None, Some(size)) => Board::constrained(size, [], [])?,
            (None, None) => return bad_input(NO_BOARD),
        };
        let (n, mut board) = (start.size(), start);
        for name in names(&self.queens) {
            board = board.with_queen(Square::from_name(name, n)?)?;
        }
        for line in names(&self.blocked) {
            board = Square::from_line(line, n)?.into_iter().try_fold(board, Board::with_blocked)?;
        }
        if let Some(conflict) = board.conflict() {
            note(&format!("note: there is no solution: {conflict}"));
        }
        Ok(board)
    }
}

/// `name` is the file's, for messages.
pub fn parse_board(file: &mut dyn Read, name: &str, size: Option<u32>) -> Fallible<Board> {
    Board::read(file, size, |warning| warn(&format!("{name}: {warning}")))
        .or_else(|cause| bad_input(format!("{name}: {cause}")))
}

fn names(lists: &[String]) -> impl Iterator<Item = &str> {
    let names = lists.iter().flat_map(|list| list.split(|c: char| c == ',' || c.is_whitespace()));
    names.filter(|name| !name.is_empty())
}
