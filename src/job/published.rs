//! Published counts. They check a computed answer, and never supply one.

use crate::backtrack::turns::Turn;
use crate::board::Board;

/// OEIS A000170 from n = 0. Q(28) is the value on which SergeyChere/colorsplit-nqueens and
/// peterallenwebb/pnqueens agree.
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

/// Q(29), which only peterallenwebb/pnqueens has computed.
pub(crate) const UNCONFIRMED_29: u128 = 28898919943828158328;

/// OEIS A032522, with 1 for n = 0: the solutions that a half turn leaves unchanged.
#[rustfmt::skip]
pub(crate) const HALF_TURN: [u128; 33] = [
    1, 1, 0, 0, 2, 2, 4, 8, 4, 16, 12, 48, 80, 136, 420, 1240, 3000, 8152, 18104, 44184, 144620,
    375664, 1250692, 3581240, 11675080, 34132592, 115718268, 320403024, 1250901440, 3600075088,
    14589438024, 43266334696, 181254386312,
];

/// OEIS A033148: likewise for a quarter turn.
#[rustfmt::skip]
pub(crate) const QUARTER_TURN: [u128; 33] = [
    1, 1, 0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 8, 8, 0, 0, 64, 128, 0, 0, 480, 704, 0, 0, 3328, 3264, 0, 0,
    32896, 43776, 0, 0, 406784,
];

pub(crate) fn fixed_by(turn: Turn, n: u32) -> Option<u128> {
    if turn == Turn::Half { HALF_TURN } else { QUARTER_TURN }.get(n as usize).copied()
}

/// The confirmed count for a board, if it has one.
pub(crate) fn count(board: &Board, unique: bool) -> Option<u128> {
    let counts: &[u128] = if unique { &UNIQUE } else { &ALL };
    if board.is_constrained() { None } else { counts.get(board.size() as usize).copied() }
}

/// The number of solutions for size `n` that has been published and confirmed, to compare with.
pub fn published_count(n: u32) -> Option<u128> {
    ALL.get(n as usize).copied()
}
