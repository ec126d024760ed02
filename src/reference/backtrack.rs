//! One queen per row, from the top.

use crate::engine::stop::{Stop, Stopped};

/// Calls `visit` with the set of columns of each way to put one queen in each of `rows`, on open
/// squares, so that no two attack each other. A row is its number and its open columns.
pub(crate) fn place(
    rows: &[(u32, u32)],
    stop: &Stop,
    visit: &mut impl FnMut(u32),
) -> Result<(), Stopped> {
    place_from(rows, Taken::default(), stop, visit)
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
    visit: &mut impl FnMut(u32),
) -> Result<(), Stopped> {
    let Some((&(row, open), later_rows)) = rows.split_first() else {
        visit(taken.columns);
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
        place_from(later_rows, taken, stop, visit)?;
    }
    Ok(())
}

/// The number of solutions.
pub(crate) fn count(board: &[u32], stop: &Stop) -> Result<u128, Stopped> {
    let rows: Vec<(u32, u32)> = (0..).zip(board.iter().copied()).collect();
    let mut solutions = 0;
    place(&rows, stop, &mut |_| solutions += 1)?;
    Ok(solutions)
}
