//! One queen at a time, in the row that has the fewest open squares. A board may have size 64.

use crate::engine::stop::{Stop, Stopped};

/// The number of solutions.
pub(crate) fn count(board: &[u64], stop: &Stop) -> Result<u128, Stopped> {
    count_rows(&Vec::from_iter((0..).zip(board.iter().copied())), stop)
}

/// A row is its number and its open columns.
fn count_rows(rows: &[(u32, u64)], stop: &Stop) -> Result<u128, Stopped> {
    stop.check()?;
    let Some(&tightest) = rows.iter().min_by_key(|(_, open)| open.count_ones()) else {
        return Ok(1);
    };
    let (once, twice) =
        rows.iter().fold((0_u64, 0), |(once, twice), (_, open)| (once | open, twice | once & open));
    if (once.count_ones() as usize) < rows.len() {
        return Ok(0);
    }
    // Every column that is left needs a queen, so a row that alone reaches one must take it.
    let lone = |&(row, open): &(u32, u64)| (open & !twice != 0).then_some((row, open & !twice));
    let (row, mut choices) = rows.iter().find_map(lone).unwrap_or(tightest);
    let mut solutions = 0;
    while choices != 0 {
        let queen = 1 << choices.trailing_zeros();
        choices ^= queen;
        let left_open = |&(other, open): &(u32, u64)| {
            let apart = other.abs_diff(row);
            (other, open & !(queen | queen << apart | queen >> apart))
        };
        let others: Vec<_> =
            rows.iter().filter(|&&(other, _)| other != row).map(left_open).collect();
        solutions += count_rows(&others, stop)?;
    }
    Ok(solutions)
}
