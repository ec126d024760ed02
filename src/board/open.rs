//! A board as the searches see it: the squares on which a queen may stand.

use super::Board;
use super::square::Square;
use crate::bits::{all, ones};

/// The open squares of each row, once every forced queen has closed what it attacks.
///
/// A queen is forced when its square is the only open one of its row or of its column. So a row
/// with one open square is *settled*, and no other open square attacks that one. If some row or
/// column has no open square, all squares are closed. Unit numbers depend on this rule.
#[derive(Clone, Debug)]
pub(crate) struct OpenSquares {
    rows: Vec<u32>,
}

impl OpenSquares {
    pub fn of(board: &Board) -> Self {
        let n = board.size();
        let mut open = Self { rows: vec![all(n); n as usize] };
        for square in board.blocked() {
            open.rows[square.row as usize] &= !(1 << square.column);
        }
        for queen in board.queens() {
            open.close_attacked(queen);
        }
        loop {
            let before = open.rows.clone();
            for line in 0..n {
                let (row, column) = (open.rows[line as usize], open.column(line));
                if row == 0 || column == 0 {
                    return Self { rows: vec![0; n as usize] };
                } else if row.is_power_of_two() {
                    open.close_attacked(Square::new(line, row.trailing_zeros()));
                }
                if column.is_power_of_two() {
                    open.close_attacked(Square::new(column.trailing_zeros(), line));
                }
            }
            if open.rows == before {
                return open;
            }
        }
    }

    fn close_attacked(&mut self, queen: Square) {
        let bit = 1_u32 << queen.column;
        for (row, open) in (0..).zip(&mut self.rows) {
            *open &= match queen.row.abs_diff(row) {
                0 => bit,
                distance => !(bit | bit << distance | bit >> distance),
            };
        }
    }

    pub fn size(&self) -> u32 {
        self.rows.len() as u32
    }

    /// The open columns of each row.
    pub fn rows(&self) -> &[u32] {
        &self.rows
    }

    /// The open rows of a column.
    pub fn column(&self, column: u32) -> u32 {
        (0..).zip(&self.rows).fold(0, |rows, (row, open)| rows | (open >> column & 1) << row)
    }

    /// The rows that still offer a choice, from the top.
    pub fn free_rows(&self) -> impl Iterator<Item = u32> {
        (0..self.size()).filter(|&row| !self.rows[row as usize].is_power_of_two())
    }

    /// The queens of the settled rows.
    pub fn settled(&self) -> impl Iterator<Item = Square> {
        let settled = (0..).zip(&self.rows).filter(|(_, open)| open.is_power_of_two());
        settled.flat_map(|(row, &open)| ones(open).map(move |column| Square::new(row, column)))
    }
}
