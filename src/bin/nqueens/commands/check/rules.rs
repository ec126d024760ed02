//! Whether a board is a solution.

use nqueens::{Board, Square};

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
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

/// A would-be solution.
#[derive(Default)]
pub struct Listed {
    /// Where it starts.
    pub line: u64,
    pub form: Form,
    pub size: usize,
    /// The number that its text gives to the first row and column.
    pub base: i64,
    /// Rows from the top and columns, from 0.
    pub queens: Vec<(i64, i64)>,
}

impl Listed {
    pub fn of_columns(columns: &[i64], base: Option<i64>) -> Self {
        let base = base.unwrap_or(i64::from(!columns.contains(&0)));
        let queens =
            (0..).zip(columns).map(|(row, column)| (row, column.saturating_sub(base))).collect();
        Self { size: columns.len(), base, queens, ..Self::default() }
    }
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
    let resized =
        (*size != n as usize).then(|| format!("it has size {size}, but the board has size {n}"));
    let missing = || {
        puzzle
            .queens()
            .find(|queen| !has(queen))
            .map(|queen| format!("it lacks the queen on {}", queen.name(n)))
    };
    let blocked = || {
        puzzle
            .blocked()
            .find(has)
            .map(|square| format!("it has a queen on {}, which is blocked", square.name(n)))
    };
    resized.or_else(missing).or_else(blocked)
}

/// The chess name of a square.
fn name(n: i64, (row, column): (i64, i64)) -> String {
    Square::new(0, column as u32).name(0).replace('0', &(n - row).to_string())
}
