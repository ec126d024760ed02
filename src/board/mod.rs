//! Boards, squares, and the ways to write them down.

mod essence;
mod file;
mod grid;
pub(crate) mod notation;
pub(crate) mod open;
mod place;
pub(crate) mod square;
pub(crate) mod symmetry;
#[allow(missing_docs)]
pub(crate) mod text;

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;

use self::square::Square;
use crate::error::{Error, Result};

/// The largest size of an empty board that can be counted.
pub const MAX_SIZE: u32 = 32;
/// The largest size of a board with placed queens or blocked squares.
pub const MAX_CONSTRAINED_SIZE: u32 = 64;

/// An n by n board, perhaps with queens already placed and squares on which none may stand.
///
/// ```
/// use nqueens::{Board, Counter, Square};
///
/// let board = Board::new(8)?
///     .with_queen(Square::from_name("b4", 8)?)?
///     .with_queen(Square::from_name("d5", 8)?)?;
/// assert_eq!(Counter::new(board).count()?.total, 2);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Board {
    n: u32,
    queens: BTreeSet<Square>,
    blocked: BTreeSet<Square>,
}

impl Board {
    /// An empty board, of a size from 0 to [`MAX_SIZE`].
    pub fn new(n: u32) -> Result<Self> {
        match n {
            ..=MAX_SIZE => Ok(Self { n, ..Self::default() }),
            _ => Err(Error::invalid(format!(
                "size {n} is too large for `Board::new`, which takes 0 to {MAX_SIZE}; `Board::constrained` takes up to {MAX_CONSTRAINED_SIZE}, for a list or with placed queens or blocked squares"
            ))),
        }
    }

    /// As [`Self::new`], with an error in words that suit a command.
    #[doc(hidden)]
    pub fn countable(n: u32) -> Result<Self> {
        Self::new(n).map_err(|_| too_large(n))
    }

    /// A board with placed queens and blocked squares. Its size may run to
    /// [`MAX_CONSTRAINED_SIZE`]. Without any, one above [`MAX_SIZE`] can be listed but not counted.
    pub fn constrained(
        n: u32,
        queens: impl IntoIterator<Item = Square>,
        blocked: impl IntoIterator<Item = Square>,
    ) -> Result<Self> {
        if n > MAX_CONSTRAINED_SIZE {
            return Err(too_large(n));
        }
        let board = queens.into_iter().try_fold(Self { n, ..Self::default() }, Self::with_queen)?;
        blocked.into_iter().try_fold(board, Self::with_blocked)
    }

    /// Places a queen that every solution must keep.
    pub fn with_queen(mut self, square: Square) -> Result<Self> {
        self.queens.insert(self.on_board(square)?);
        Ok(self)
    }

    /// Blocks a square: no queen may stand on it, though queens attack across it.
    pub fn with_blocked(mut self, square: Square) -> Result<Self> {
        self.blocked.insert(self.on_board(square)?);
        Ok(self)
    }

    fn on_board(&self, square @ Square { row, column }: Square) -> Result<Square> {
        let n = self.n;
        if row >= n || column >= n {
            return Err(Error::invalid(format!(
                "row {row}, column {column} is off the {n} by {n} board"
            )));
        }
        Ok(square)
    }

    /// The number of rows, of columns, and of queens in a solution.
    pub fn size(&self) -> u32 {
        self.n
    }

    /// The placed queens, in reading order.
    pub fn queens(&self) -> impl Iterator<Item = Square> {
        self.queens.iter().copied()
    }

    /// The blocked squares, in reading order.
    pub fn blocked(&self) -> impl Iterator<Item = Square> {
        self.blocked.iter().copied()
    }

    /// The names of the queens and of the blocked squares, each joined by commas.
    pub(crate) fn names(&self) -> [String; 2] {
        [&self.queens, &self.blocked].map(|all| all.iter().map(|it| it.name(self.n)).join(","))
    }

    /// Whether any queen is placed or any square blocked.
    pub fn is_constrained(&self) -> bool {
        !self.queens.is_empty() || !self.blocked.is_empty()
    }

    /// Says why there is no solution, if placed queens attack each other or stand on blocked
    /// squares.
    pub fn conflict(&self) -> Option<String> {
        self.queens().find_map(|queen| {
            let name = queen.name(self.n);
            if self.blocked.contains(&queen) {
                return Some(format!("the queen on {name} stands on a blocked square"));
            }
            let other = self.queens().find(|other| other.attacks(queen))?;
            Some(format!("the queens on {name} and {} attack each other", other.name(self.n)))
        })
    }

    /// Names a row or column in which blocked squares, with the placed queens, leave no square
    /// open.
    fn shut_line(&self) -> Option<String> {
        if self.conflict().is_some() {
            return None;
        }
        let is_closed = |square: Square| {
            self.blocked.contains(&square) || self.queens().any(|queen| queen.attacks(square))
        };
        let is_shut = |at: &dyn Fn(u32) -> Square| {
            (0..self.n).all(|i| is_closed(at(i)))
                && (0..self.n).any(|i| self.blocked.contains(&at(i)))
        };
        let lines = || 0..self.n;
        let row = lines().find(|&row| is_shut(&|column| Square::new(row, column)));
        let column = || lines().find(|&column| is_shut(&|row| Square::new(row, column)));
        let row = row.map(|row| format!("row {} from the top", row + 1));
        row.or_else(|| column().map(|column| format!("column {} from the left", column + 1)))
    }

    /// Rotations and reflections map the solutions of a board onto each other only if it is empty.
    pub(crate) fn allow_unique(&self) -> Result<()> {
        if self.is_constrained() {
            return Err(Error::invalid(
                "unique solutions are defined only for a board without placed queens or blocked squares",
            ));
        }
        Ok(())
    }
}

pub(crate) fn too_large(n: u32) -> Error {
    Error::invalid(format!(
        "size {n} is too large; sizes run from 0 to {MAX_SIZE}, or to {MAX_CONSTRAINED_SIZE} for a list or with placed queens or blocked squares"
    ))
}

/// A short description, such as `size 8 with 2 queens (d5,b4) and 0 blocked squares`.
impl fmt::Display for Board {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const NAMED: usize = 12;
        write!(f, "size {}", self.n)?;
        let kinds =
            [("with", self.queens.len(), "queen"), ("and", self.blocked.len(), "blocked square")];
        for ((joint, len, what), names) in kinds.into_iter().zip(self.names()) {
            if self.is_constrained() {
                write!(f, " {joint} {len} {what}{}", if len == 1 { "" } else { "s" })?;
            }
            if (1..=NAMED).contains(&len) {
                write!(f, " ({names})")?;
            }
        }
        Ok(())
    }
}
