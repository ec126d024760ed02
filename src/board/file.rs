//! Reading a board from a file in either of its forms.

use std::io::Read;

use super::place::at_line;
use super::text::{HAS_NUL, SYMBOLS, whole_text};
use super::{Board, essence, grid};
use crate::error::{Error, Result};

const MAX_BYTES: u64 = 1_000_000;

impl Board {
    /// Reads a board file: a grid with `Q` for a queen, `.` `-` `_` for open squares and `X` `#`
    /// `*` for blocked ones, or the Essence parameters of CSPLib's problems 79 and 80. `size` must
    /// agree with the file; a grid with empty cells needs it, and is padded to it. `warn` hears of
    /// each line that could have meant something else, and of a row or column that is shut.
    /// `docs/formats.md` has the details.
    pub fn read(file: impl Read, size: Option<u32>, mut warn: impl FnMut(&str)) -> Result<Self> {
        let mut file = file.take(MAX_BYTES + 1);
        let text = whole_text(&mut file).map_err(|cause| Error::invalid(cause.to_string()))?;
        if file.limit() == 0 {
            return Err(at_line(text.lines().count(), "the file is over 1 MB, which no board is"));
        } else if let Some(line) = text.lines().position(|line| line.contains('\0')) {
            return Err(at_line(line + 1, HAS_NUL));
        }
        let (board, symbols) = if essence::is_one(&text) {
            (essence::parse(&text, size)?, String::new())
        } else {
            // An error recalls the symbols, since some puzzles mean `*` as open.
            (grid::parse(&text, size, &mut warn)?, format!("; a grid has {SYMBOLS}"))
        };
        if let Some(line) = board.shut_line() {
            warn(&format!("there is no solution, since {line} has no open square{symbols}"));
        }
        Ok(board)
    }
}

/// Reads the text of a board file, as [`Board::read`] does.
///
/// ```
/// let board: nqueens::Board = ".Q..\n....\n....\n...X".parse()?;
/// assert_eq!(board.to_string(), "size 4 with 1 queen (b4) and 1 blocked square (d1)");
/// # Ok::<(), nqueens::Error>(())
/// ```
impl std::str::FromStr for Board {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::read(text.as_bytes(), None, |_| {})
    }
}
