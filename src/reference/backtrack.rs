//! One queen per row, from the top.

use crate::board::open::Columns;
use crate::engine::stop::{Stop, Stopped};

/// Calls `visit` with each way to put one queen in each of `rows`, on open squares, so that no two
/// attack each other. A row is its number and its open columns. `visit` gets the set of columns
/// that are used, and `queens` with the column of each of those rows filled in.
pub(crate) fn place(
    rows: &[(u32, u32)],
    stop: &Stop,
    queens: &mut Columns,
    visit: &mut impl FnMut(u32, &Columns),
) -> Result<(), Stopped> {
    place_from(rows, Taken::default(), stop, queens, visit)
}

/// The lines in use. Square (r, c) lies on rising diagonal r + c and falling diagonal 31 - r + c.
#[derive(Clone, Copy, Default)]
struct Taken {
    columns: u32,
    rising: u64,
    falling: u64,
}

fn place_from(
    rows: &[(u32, u32)],
    taken: Taken,
    stop: &Stop,
    queens: &mut Columns,
    visit: &mut impl FnMut(u32, &Columns),
) -> Result<(), Stopped> {
    let Some((&(row, open), later_rows)) = rows.split_first() else {
        visit(taken.columns, queens);
        return Ok(());
    };
    stop.check()?;
    let attacked = taken.columns | (taken.rising >> row | taken.falling >> (31 - row)) as u32;
    let mut choices = open & !attacked;
    while choices != 0 {
        let column = choices.trailing_zeros();
        choices &= choices - 1;
        let taken = Taken {
            columns: taken.columns | 1 << column,
            rising: taken.rising | 1 << (row + column),
            falling: taken.falling | 1 << (31 - row + column),
        };
        queens[row as usize] = column as u8;
        place_from(later_rows, taken, stop, queens, visit)?;
    }
    Ok(())
}

/// The number of solutions.
#[cfg(test)]
pub(crate) fn count(board: &[u32], stop: &Stop) -> Result<u128, Stopped> {
    let rows: Vec<(u32, u32)> = (0..).zip(board.iter().copied()).collect();
    let mut solutions = 0;
    place(&rows, stop, &mut [0; _], &mut |_, _| solutions += 1)?;
    Ok(solutions)
}
