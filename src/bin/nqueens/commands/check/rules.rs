//! Whether a board is a solution.

use itertools::Itertools;
use nqueens::{Board, Square};

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Form {
    #[default]
    Columns,
    Digits,
    Squares,
    Pairs,
    Grid,
    Matrix,
    Fen,
}

impl Form {
    pub fn name(self) -> &'static str {
        ["columns", "digit strings", "squares", "pairs", "grids", "0/1 matrices", "FEN"]
            [self as usize]
    }
}

/// A would-be solution, or some rows of one.
#[derive(Default)]
pub struct Listed {
    /// Where it starts.
    pub line: u64,
    pub form: Form,
    /// Pairs have none until they end.
    pub size: usize,
    pub rows: usize,
    /// The number that its text gives to the first row and column.
    pub base: i64,
    /// Rows from the top, and columns.
    pub queens: Vec<(i64, i64)>,
}

impl Listed {
    pub fn whole(form: Form, size: usize, queens: Vec<(i64, i64)>) -> Self {
        Self { form, size, rows: size, queens, ..Self::default() }
    }

    /// With a queen in each row.
    pub fn columns(form: Form, numbers: impl Iterator<Item = i64>) -> Self {
        let queens = Vec::from_iter((0..).zip(numbers));
        Self::whole(form, queens.len(), queens)
    }

    pub fn solves(self) -> bool {
        fault(&self.counted_from(None)).is_none()
    }

    /// With its rows and columns from 0. Without a `base`, numbers count from 1 unless one is 0.
    pub fn counted_from(mut self, base: Option<i64>) -> Self {
        let has_rows = self.form == Form::Pairs;
        if has_rows || matches!(self.form, Form::Columns | Form::Digits) {
            let has_zero =
                self.queens.iter().any(|&(row, column)| column == 0 || has_rows && row == 0);
            self.base = base.unwrap_or(i64::from(!has_zero));
            for (row, column) in &mut self.queens {
                *row = row.saturating_sub(if has_rows { self.base } else { 0 });
                *column = column.saturating_sub(self.base);
            }
        }
        self
    }
}

/// Why a board with a [`fault`] is likely something other than a wrong solution.
pub fn doubt(
    &Listed { form, size, base, ref queens, .. }: &Listed,
    earlier: u64,
) -> Option<String> {
    let n = size as i64;
    let numbers = Vec::from_iter(queens.iter().map(|(_, column)| column.saturating_add(base)));
    let is_solution = |part: &[i64]| Listed::columns(form, part.iter().copied()).solves();
    let off_board = queens.iter().filter(|&&(row, column)| row.max(column) >= n || row < 0).count();
    let are_masks = size > 3 && off_board > 0 && numbers.iter().all(|mask| mask.count_ones() == 1);
    let most = numbers.iter().copied().max().unwrap_or(0).clamp(3, n.max(3)) as usize;
    let are_several = |len| len < size && size % len == 0 && numbers.chunks(len).all(is_solution);
    let reaches_edge = queens.iter().any(|&(row, column)| row.max(column) >= n - 2);
    let is_numbered = || numbers[0].abs_diff(earlier as i64) < 2 && is_solution(&numbers[1..]);
    Some(match form {
        Form::Grid if queens.is_empty() => {
            "the grid has no queen: X # * mark blocked squares, and Q a queen".into()
        }
        Form::Pairs if size == 1 || !reaches_edge => format!("these {n} pairs are no whole board"),
        Form::Columns if numbers.iter().filter(|&&number| number < 0).unique().count() > 1 => {
            "these are signed literals, as in a SAT solver's model, which is not read; print the queens' columns".into()
        }
        Form::Columns if size >= 16 && size.isqrt().pow(2) == size && numbers.iter().unique().count() == 2 => {
            "this looks like a matrix on one line, which is read only with 0 for empty and 1 for a queen".into()
        }
        Form::Columns if size > 4 && is_numbered() => {
            "this could be a serial number and a solution; put a colon after a serial number".into()
        }
        Form::Columns if are_several(most) || are_several(most + 1) => {
            "this could be several solutions; give each a line or brackets of its own".into()
        }
        Form::Columns if size > 3 && numbers.iter().filter(|&&number| number != 0).count() == 1 => {
            "this looks like a row of a matrix, where a queen is 1".into()
        }
        _ if off_board > usize::from(size > 1) || are_masks => {
            format!("these entries are too large for a board of size {n}")
        }
        _ => return None,
    })
}

/// What keeps this from being a solution, if anything does.
pub fn fault(&Listed { form, size, base, ref queens, .. }: &Listed) -> Option<String> {
    // By line and direction: the number, from 1, of the queen that stands on it.
    let (n, mut lines) = (size as i64, vec![[0_u32; 4]; 2 * size]);
    for (&(row, column), number) in queens.iter().zip(1..) {
        if !(0..n).contains(&column) || !(0..n).contains(&row) {
            let (what, at) = if (0..n).contains(&row) { ("column", column) } else { ("row", row) };
            let (at, last) = (at.saturating_add(base), n - 1 + base);
            return Some(match form {
                Form::Squares => format!("{} is off the {n} by {n} board", name(n, (row, column))),
                _ => {
                    format!("{what} {at} is off the board, whose {what}s run from {base} to {last}")
                }
            });
        }
        let own = [row, column, row + column, n + row - column];
        for (direction, what) in ["row", "column", "diagonal", "diagonal"].into_iter().enumerate() {
            let known = std::mem::replace(&mut lines[own[direction] as usize][direction], number);
            if let Some(other) = known.checked_sub(1).map(|other| queens[other as usize]) {
                let both = format!("{} and {}", name(n, other), name(n, (row, column)));
                let rows = format!("rows {} and {}", other.0 + base, row + base);
                return Some(format!(
                    "the queens on {both} ({rows}) attack each other along a {what}"
                ));
            }
        }
    }
    (queens.len() != size).then(|| format!("{} queens on a board of size {n}", queens.len()))
}

/// The first of a puzzle's constraints that a solution breaks.
pub fn breach(Listed { queens, .. }: &Listed, puzzle: &Board) -> Option<String> {
    let n = puzzle.size();
    let has = |square: &Square| queens.contains(&(square.row.into(), square.column.into()));
    if let Some(queen) = puzzle.queens().find(|queen| !has(queen)) {
        Some(format!("it lacks the queen on {}", queen.name(n)))
    } else {
        Some(format!("it has a queen on {}, which is blocked", puzzle.blocked().find(has)?.name(n)))
    }
}

/// The chess name of a square.
fn name(n: i64, (row, column): (i64, i64)) -> String {
    Square::new(0, column as u32).name(0).replace('0', &(n - row).to_string())
}
