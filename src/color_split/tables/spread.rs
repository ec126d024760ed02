//! The spread bound.
//!
//! Let the spread of some lines be the sum of their squared distances from their mean. The
//! diagonals of `m` queens on one color lie at least two apart each way, which forces
//!
//! ```text
//! spread(rows) + spread(columns) >= (m^3 - m) / 3
//! ```
//!
//! Where that fails, cells are zero without a search.

use super::pattern::Pattern;
use super::quarter::MAX_QUEENS;
use crate::bits::ones;

/// Whether `queens` could share a color if they used the outermost rows and columns.
pub(crate) fn fits_one_color(n: u32, queens: u32) -> bool {
    let outermost: u32 = (0..queens).map(|i| (n - 1 - i / 2 * 2).pow(2)).sum();
    let fits = 3 * outermost >= 2 * (queens.pow(3) - queens);
    assert!(!fits || queens.div_ceil(2) as usize <= MAX_QUEENS);
    fits
}

/// Four times the squared distances of some columns from the middle of the board. Over all the
/// columns of a placement, it adds up to at least four times their spread.
pub(crate) fn moment(n: u32, parity: u32, set: u16) -> u32 {
    ones(set).map(|column| (n - 1).abs_diff(4 * column + 2 * parity).pow(2)).sum()
}

/// The least moment that the columns of a placement in these rows can have.
pub(crate) fn least_moment(pattern: Pattern) -> u32 {
    let rows = ones((pattern.even_rows | pattern.odd_rows).rotate_left(32));
    let (m, sum, squares) =
        rows.fold((0_u32, 0, 0), |(m, sum, squares), row| (m + 1, sum + row, squares + row * row));
    // Both sides are multiplied by 3m, to keep them whole.
    let needed = (m * (m * m * m - m)).saturating_sub(3 * (m * squares - sum * sum));
    (4 * needed).div_ceil(3 * m.max(1))
}
