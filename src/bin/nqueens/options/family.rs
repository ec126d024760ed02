//! The options that make a family.

use std::path::PathBuf;

use nqueens::{Board, Family, Shape};

use super::board::Constraints;
use super::boards::{self, Source};
use crate::failure::{Fallible, bad_input};
use crate::output::console;

#[derive(clap::Args)]
#[command(next_help_heading = "Families")]
pub struct Families {
    /// Print n, and the solutions with the top row's queen in each column
    #[arg(long, conflicts_with_all = ["by_square", "boards"])]
    by_column: bool,
    /// Print n lines of n numbers: the solutions with a queen on each square
    #[arg(long, conflicts_with = "boards")]
    by_square: bool,
    /// Count each of these board files, or each line of a file of JSON Lines; - is stdin
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["board", "queens", "blocked"])]
    pub boards: Vec<PathBuf>,
}

impl Families {
    pub fn are_given(&self) -> bool {
        self.by_column || self.by_square || !self.boards.is_empty()
    }

    /// The size that all of `--boards` must have, if one was given.
    pub fn size_of_boards(sizes: &[u32]) -> Fallible<Option<u32>> {
        match sizes {
            [_, _, ..] => bad_input("a board file has one size, not several"),
            _ => Ok(sizes.first().copied()),
        }
    }

    /// The family of `--boards`, and how many bad ones it has reported and left out. A family that
    /// `is_stored` can have only files, which a folder's record knows by their paths.
    pub fn of_boards(&self, sizes: &[u32], is_stored: bool) -> Fallible<(Family, usize)> {
        let (size, mut all, mut bad) = (Self::size_of_boards(sizes)?, Vec::new(), 0);
        for path in &self.boards {
            let is_read = boards::read(path, size, &mut |input| match input {
                (Source::Line { .. }, _) if is_stored => false,
                (source, Ok(board)) => {
                    all.push((source, board));
                    true
                }
                (_, Err(failure)) => {
                    console::report(&failure);
                    bad += 1;
                    true
                }
            });
            if !is_read {
                return bad_input(
                    "--ledger-dir knows a board by its file, so it cannot keep JSON Lines; to resume those, count the lines whose ids the output lacks",
                );
            }
        }
        let add = |family: Family, (source, board)| match source {
            Source::File(path) => family.with_file(path, board),
            line => family.with_named(line.name(), board),
        };
        Ok((all.into_iter().fold(Family::default(), add), bad))
    }

    /// The family that the other options ask for. `one_board` gives the board if there is at most
    /// one size.
    pub fn family(
        &self,
        sizes: &[u32],
        constraints: &Constraints,
        one_board: impl FnOnce(Option<u32>) -> Fallible<Board>,
    ) -> Fallible<Family> {
        let boards = if sizes.len() <= 1 || constraints.file().is_some() {
            vec![one_board(Self::size_of_boards(sizes)?)?]
        } else {
            sizes.iter().map(|&n| constraints.board(Some(n))).collect::<Fallible<_>>()?
        };
        let shape = match (self.by_column, self.by_square) {
            (true, _) => Shape::ByColumn,
            (_, true) => Shape::BySquare,
            _ => Shape::Total,
        };
        // A table's members have a queen, so nothing else would refuse an empty board that is too
        // large.
        for board in boards.iter().filter(|board| !board.is_constrained()) {
            Board::countable(board.size())?;
        }
        Ok(boards.into_iter().fold(Family::default(), |family, board| family.with(board, shape)))
    }
}
