//! The time of a search.

use super::route::LEAST_QUEENS;
use crate::color_split::strips::size::{TableSize, choose};

/// The outer groups that a sample searches.
pub(super) const SAMPLED_GROUPS: usize = 8;

/// For one table, if a search can fill it. A pair leaves no choice of the outer quarter, and a lone
/// table takes the better.
pub(crate) fn seconds(size: TableSize) -> Option<f64> {
    let [a, b] = [0, 1].map(|outer| seconds_with_outer(size, outer));
    let paired = size.paired;
    (size.even_rows.queens.min(size.odd_rows.queens) >= LEAST_QUEENS)
        .then(|| (paired * a.midpoint(b) + (1.0 - paired) * a.min(b)) / (1.0 + paired))
}

pub(crate) fn sample_seconds(size: TableSize) -> f64 {
    (SAMPLED_GROUPS as f64 / size.searched[0] as f64).min(1.0) * seconds_with_outer(size, 0)
}

/// The quarter, 0 for the sliced one, that a search for a lone table should start with.
pub(super) fn best_outer(size: TableSize) -> usize {
    usize::from(seconds_with_outer(size, 1) < seconds_with_outer(size, 0))
}

/// One search, by its steps, matches and cells. Fitted so that the faster filler is chosen for
/// the tables of n = 17 to 26.
pub(crate) fn seconds_with_outer(size: TableSize, outer: usize) -> f64 {
    let (board, queens) = (size.even_rows.board, [size.even_rows.queens, size.odd_rows.queens]);
    let width = board.mean_width;
    let outer_choices = (1..=queens[outer]).rev().map(f64::from);
    let inner_choices = (0..queens[1 - outer]).map(|taken| width - f64::from(taken));
    let (mut orders, mut steps, mut matches) = (1.0, 0.0, 0.0);
    for (choices, placed) in outer_choices.chain(inner_choices).zip(1..) {
        orders *= choices * board.mean_open;
        // As in a list, each pair and each triple of queens makes an order less likely to be safe.
        matches =
            orders * (-(1.2 * choose(placed, 2) + 2.5 * choose(placed, 3) / width) / width).exp();
        steps += matches;
    }
    let cells = [size.table_width, size.even_rows.groups][outer] as f64;
    5e-6 + size.searched[outer] as f64 * (0.2e-9 * steps + 2.1e-9 * matches + 2.2e-9 * cells)
}
