//! A board's count as a difference of the counts of other boards, its terms.
//!
//! One blocked square costs all the symmetry of an empty board. So where there are only a few, it
//! is faster to count the empty board, and take away for each of them in turn the solutions that
//! have a queen there and none on the earlier ones. Any other board is its own single term.

use crate::board::Board;

/// At n = 20, a blocked board costs over ten times the empty one, and one with a placed queen under
/// twice. Stored ledgers depend on this number.
const FEW_BLOCKED: usize = 5;

/// The terms. All but the first are subtracted.
pub(crate) fn boards(board: &Board) -> Vec<Board> {
    if board.queens().next().is_some() || board.blocked().count() > FEW_BLOCKED {
        return vec![board.clone()];
    }
    let n = board.size();
    let term = |(earlier, queen)| Board::constrained(n, [queen], board.blocked().take(earlier));
    let terms = std::iter::once(Board::new(n)).chain(board.blocked().enumerate().map(term));
    terms.map(|term| term.expect("a term keeps the size and squares of a valid board")).collect()
}
