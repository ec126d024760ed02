//! Published counts. They check a computed answer, and never supply one.

use crate::board::Board;
use crate::error::{Error, Result};

/// OEIS A000170 from n = 0. Q(28) is the value on which SergeyChere/colorsplit-nqueens and
/// peterallenwebb/pnqueens agree; Q(29) has been computed only once, and is left out.
#[rustfmt::skip]
pub(crate) const ALL: [u128; 29] = [
    1, 1, 0, 0, 2, 10, 4, 40, 92, 352, 724, 2680, 14200, 73712, 365596, 2279184, 14772512, 95815104,
    666090624, 4968057848, 39029188884, 314666222712, 2691008701644, 24233937684440,
    227514171973736, 2207893435808352, 22317699616364044, 234907967154122528, 2564269152506723832,
];

/// OEIS A002562, with 1 for n = 0.
#[rustfmt::skip]
const UNIQUE: [u128; 28] = [
    1, 1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233, 45752, 285053, 1846955, 11977939, 83263591,
    621012754, 4878666808, 39333324973, 336376244042, 3029242658210, 28439272956934,
    275986683743434, 2789712466510289, 29363495934315694,
];

/// The confirmed count for a board, if it has one.
pub(crate) fn count(board: &Board, unique: bool) -> Option<u128> {
    let counts: &[u128] = if unique { &UNIQUE } else { &ALL };
    counts.get(board.size() as usize).copied().filter(|_| !board.is_constrained())
}

pub(crate) fn check(board: &Board, unique: bool, computed: u128) -> Result<()> {
    match count(board, unique) {
        Some(published) if published != computed => Err(Error::Mismatch(format!(
            "mismatch: the count for n = {} came to {computed}, but the published value is {published}",
            board.size()
        ))),
        _ => Ok(()),
    }
}

/// The sum of all units as a number of solutions. An empty board's must be the published one.
pub(crate) fn total(board: &Board, sum: i128) -> Result<u128> {
    let total = u128::try_from(sum)
        .map_err(|_| Error::Mismatch(format!("the units add up to {sum}, which is no count")))?;
    check(board, false, total).map(|()| total)
}
