//! One queen at a time, in the row that has the fewest open squares. A board may have size 64.

use super::picks::Picks;
use crate::board::open::Columns;
use crate::engine::stop::{Stop, Stopped};

/// Offers every solution to `picks`.
pub(crate) fn search(board: &[u64], picks: &mut Picks, stop: &Stop) -> Result<(), Stopped> {
    fill(&Vec::from_iter((0..).zip(board.iter().copied())), &mut [0; _], picks, stop)
}

/// A row is its number and its open columns. `queens` has the columns of all other rows.
fn fill(
    rows: &[(u32, u64)],
    queens: &mut Columns,
    picks: &mut Picks,
    stop: &Stop,
) -> Result<(), Stopped> {
    stop.check()?;
    let Some(&tightest) = rows.iter().min_by_key(|(_, open)| open.count_ones()) else {
        picks.offer(1, queens);
        return Ok(());
    };
    let (once, twice) =
        rows.iter().fold((0_u64, 0), |(once, twice), (_, open)| (once | open, twice | once & open));
    if (once.count_ones() as usize) < rows.len() {
        return Ok(());
    }
    // Every column that is left needs a queen, so a row that alone reaches one must take it.
    let lone = |&(row, open): &(u32, u64)| (open & !twice != 0).then_some((row, open & !twice));
    let (row, mut choices) = rows.iter().find_map(lone).unwrap_or(tightest);
    while choices != 0 {
        let queen = 1 << choices.trailing_zeros();
        queens[row as usize] = choices.trailing_zeros() as u8;
        choices ^= queen;
        let left_open = |&(other, open): &(u32, u64)| {
            let apart = other.abs_diff(row);
            (other, open & !(queen | queen << apart | queen >> apart))
        };
        let others: Vec<_> =
            rows.iter().filter(|&&(other, _)| other != row).map(left_open).collect();
        fill(&others, queens, picks, stop)?;
    }
    Ok(())
}
