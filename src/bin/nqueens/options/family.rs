//! The options that make a family.

use std::path::PathBuf;

use nqueens::{Board, Family, Shape};

use super::board::{self, Constraints};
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
    /// Count each of these board files
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["board", "queens", "blocked"])]
    pub boards: Vec<PathBuf>,
}

impl Families {
    pub fn are_given(&self) -> bool {
        self.by_column || self.by_square || !self.boards.is_empty()
    }

    /// The family that the options ask for. It reports each of `--boards` that is bad, and leaves
    /// it out. `one_board` gives the board if there is at most one size.
    pub fn family(
        &self,
        sizes: &[u32],
        constraints: &Constraints,
        one_board: impl FnOnce(Option<u32>) -> Fallible<Board>,
    ) -> Fallible<Family> {
        let boards = match sizes {
            [_, _, ..] if constraints.file().is_some() || !self.boards.is_empty() => {
                return bad_input("a board file has one size, not several");
            }
            _ if !self.boards.is_empty() => {
                let mut family = Family::default();
                for path in &self.boards {
                    match board::read_board(path, sizes.first().copied()) {
                        Ok((board, _)) => family = family.with_file(path, board),
                        Err(failure) => _ = console::report(&failure),
                    }
                }
                return Ok(family);
            }
            [] | [_] => vec![one_board(sizes.first().copied())?],
            _ => sizes.iter().map(|&n| constraints.board(Some(n))).collect::<Fallible<_>>()?,
        };
        let shape = match (self.by_column, self.by_square) {
            (true, _) => Shape::ByColumn,
            (_, true) => Shape::BySquare,
            _ => Shape::Total,
        };
        // A table's members have a queen, so nothing else would refuse an empty board that is too
        // large.
        for board in boards.iter().filter(|board| !board.is_constrained()) {
            Board::new(board.size())?;
        }
        Ok(boards.into_iter().fold(Family::default(), |family, board| family.with(board, shape)))
    }
}
