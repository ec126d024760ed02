//! A board as the searches see it: the squares on which a queen may stand.

use super::square::Square;
use super::{Board, MAX_CONSTRAINED_SIZE};
use crate::bits::ones;

/// The column of each row's queen. Entries past the board's size mean nothing.
pub(crate) type Columns = [u8; MAX_CONSTRAINED_SIZE as usize];

/// The open squares of each row, once every forced queen has closed what it attacks.
///
/// A queen is forced when its square is the only open one of its row or of its column. So a row
/// with one open square is *settled*, and no other open square attacks that one. If some row or
/// column has no open square, the board is *shut*, and all squares are closed. Unit numbers depend
/// on this rule.
#[derive(Clone, Debug)]
pub(crate) struct OpenSquares {
    n: u32,
    rows: [u64; MAX_CONSTRAINED_SIZE as usize],
    /// The rows whose queens have closed what they attack.
    settled: u64,
}

impl OpenSquares {
    pub fn of(board: &Board) -> Self {
        let mut open = Self { n: board.size(), rows: [0; _], settled: 0 };
        let all = open.all_lines();
        open.rows[..board.size() as usize].fill(all);
        board.blocked().for_each(|square| open.rows[square.row as usize] &= !(1 << square.column));
        open.with_queens(board.queens())
    }

    pub fn with_queens(&self, queens: impl IntoIterator<Item = Square>) -> Self {
        let mut open = self.clone();
        queens.into_iter().for_each(|queen| open.close_attacked(queen));
        while open.settle() {}
        open
    }

    /// Places the queens that are forced now, and returns whether there were any.
    fn settle(&mut self) -> bool {
        let (mut once, mut twice) = (0, 0);
        for open in self.rows() {
            (once, twice) = (once | open, twice | once & open);
        }
        if once != self.all_lines() || self.rows().contains(&0) {
            self.rows.fill(0);
            self.settled = 0;
            return false;
        }
        let before = self.settled;
        for row in ones(self.all_lines() & !before) {
            let open = self.rows[row as usize];
            let forced = if open.is_power_of_two() { open } else { open & !twice };
            if forced != 0 {
                self.close_attacked(Square::new(row, forced.trailing_zeros()));
            }
        }
        self.settled != before
    }

    fn close_attacked(&mut self, queen: Square) {
        let (bit, row) = (1_u64 << queen.column, queen.row as usize);
        let (above, rest) = self.rows[..self.n as usize].split_at_mut(row);
        let attacked = |distance: u32| bit | bit << distance | bit >> distance;
        above.iter_mut().rev().zip(1..).for_each(|(open, distance)| *open &= !attacked(distance));
        rest[1..].iter_mut().zip(1..).for_each(|(open, distance)| *open &= !attacked(distance));
        rest[0] &= bit;
        self.settled |= 1 << row;
    }

    fn all_lines(&self) -> u64 {
        !u64::MAX.unbounded_shl(self.n)
    }

    pub fn size(&self) -> u32 {
        self.n
    }

    pub fn is_shut(&self) -> bool {
        self.n > 0 && self.rows[0] == 0
    }

    /// The open columns of each row.
    pub fn rows(&self) -> &[u64] {
        &self.rows[..self.n as usize]
    }

    /// The open columns of a row, on a board of size 32 or less.
    pub fn row(&self, row: u32) -> u32 {
        self.rows[row as usize] as u32
    }

    /// The open rows of a column, on a board of size 32 or less.
    pub fn column(&self, column: u32) -> u32 {
        (0..self.n).fold(0, |rows, row| rows | (self.row(row) >> column & 1) << row)
    }

    /// The rows that are not settled, from the top.
    pub fn free_rows(&self) -> impl Iterator<Item = u32> + use<> {
        ones(self.all_lines() & !self.settled)
    }

    pub fn squares_of(&self, row: u32) -> impl Iterator<Item = Square> + use<> {
        ones(self.rows[row as usize]).map(move |column| Square::new(row, column))
    }

    /// The queens of the settled rows.
    pub fn settled(&self) -> impl Iterator<Item = Square> {
        ones(self.settled).flat_map(|row| self.squares_of(row))
    }

    /// The columns of the settled queens.
    pub fn columns(&self) -> Columns {
        self.rows.map(|open| open.trailing_zeros() as u8)
    }
}
