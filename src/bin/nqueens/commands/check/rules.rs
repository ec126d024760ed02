//! Whether a board is a solution.

use std::collections::HashSet;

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
    /// With its rows and columns from 0. Without a `base`, numbers count from 1 unless one is 0.
    pub fn counted_from(mut self, base: Option<i64>) -> Self {
        let has_rows = self.form == Form::Pairs;
        if has_rows || matches!(self.form, Form::Columns | Form::Digits) {
            let has_zero =
                self.queens.iter().any(|&(row, column)| column == 0 || has_rows && row == 0);
            self.base = base.unwrap_or(i64::from(!has_zero));
            for (row, column) in &mut self.queens {
                (*row, *column) = (
                    row.saturating_sub(if has_rows { self.base } else { 0 }),
                    column.saturating_sub(self.base),
                );
            }
        }
        self
    }
}

/// Why a board with a [`fault`] is likely something other than a wrong solution.
pub fn doubt(
    &Listed { form, size, base, ref queens, .. }: &Listed,
    boards_before: u64,
) -> Option<String> {
    let (n, numbers) =
        (size as i64, || queens.iter().map(|(_, column)| column.saturating_add(base)));
    let is_solution = |part: &[(i64, i64)]| {
        let queens =
            (0..).zip(part).map(|(row, queen)| (row, queen.1.saturating_add(base))).collect();
        fault(&Listed { size: part.len(), queens, ..Listed::default() }.counted_from(None))
            .is_none()
    };
    let off_board = queens.iter().filter(|&&(row, column)| row.max(column) >= n || row < 0).count();
    let are_masks = size > 3 && off_board > 0 && numbers().all(|number| number.count_ones() == 1);
    let most = numbers().max().unwrap_or(0).clamp(3, n.max(3)) as usize;
    Some(match form {
        Form::Grid if queens.is_empty() => {
            "the grid has no queen: X # * mark blocked squares, and Q a queen".into()
        }
        Form::Pairs
            if size == 1 || !queens.iter().any(|&(row, column)| row.max(column) >= n - 2) =>
        {
            format!("these {n} pairs are no whole board")
        }
        Form::Digits
            if boards_before == 0
                && numbers().collect::<HashSet<_>>().len() + usize::from(size >= 6) < size =>
        {
            "this number is no string of columns".into()
        }
        Form::Columns
            if size > 4
                && numbers().next()?.abs_diff(boards_before as i64) < 2
                && is_solution(&queens[1..]) =>
        {
            "this could be a serial number and a solution; put a colon after a serial number".into()
        }
        Form::Columns
            if [most, most + 1].iter().any(|&len| {
                len < size && size % len == 0 && queens.chunks(len).all(is_solution)
            }) =>
        {
            "this could be several solutions; give each a line or brackets of its own".into()
        }
        Form::Columns if size > 3 && numbers().filter(|&number| number != 0).count() == 1 => {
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
            return Some(match form {
                Form::Squares => format!("{} is off the {n} by {n} board", name(n, (row, column))),
                _ => format!(
                    "{what} {} is off the board, whose {what}s run from {base} to {}",
                    at.saturating_add(base),
                    n - 1 + base
                ),
            });
        }
        for (direction, line) in
            [row, column, row + column, n + row - column].into_iter().enumerate()
        {
            if let Some(other) =
                std::mem::replace(&mut lines[line as usize][direction], number).checked_sub(1)
            {
                let (other, what) =
                    (queens[other as usize], ["row", "column", "diagonal", "diagonal"][direction]);
                let (first, second) = (name(n, other), name(n, (row, column)));
                let rows = format!("rows {} and {}", other.0 + base, row + base);
                return Some(format!(
                    "the queens on {first} and {second} ({rows}) attack each other along a {what}"
                ));
            }
        }
    }
    (queens.len() != size).then(|| format!("{} queens on a board of size {n}", queens.len()))
}

/// The first of a puzzle's constraints that a solution breaks.
pub fn breach(Listed { size, queens, .. }: &Listed, puzzle: &Board) -> Option<String> {
    let (n, has) = (puzzle.size(), |square: &Square| {
        queens.contains(&(square.row.into(), square.column.into()))
    });
    if *size != n as usize {
        Some(format!("it has size {size}, but the board has size {n}"))
    } else if let Some(queen) = puzzle.queens().find(|queen| !has(queen)) {
        Some(format!("it lacks the queen on {}", queen.name(n)))
    } else {
        puzzle
            .blocked()
            .find(has)
            .map(|square| format!("it has a queen on {}, which is blocked", square.name(n)))
    }
}

/// The chess name of a square.
fn name(n: i64, (row, column): (i64, i64)) -> String {
    Square::new(0, column as u32).name(0).replace('0', &(n - row).to_string())
}
