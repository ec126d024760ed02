//! Sets of rows, columns or diagonals, held as bit masks.

/// The members of a set, lowest first.
#[inline]
pub(crate) fn ones(set: impl Into<u64>) -> impl Iterator<Item = u32> + Clone {
    let mut set: u64 = set.into();
    std::iter::from_fn(move || {
        let lowest = (set != 0).then(|| set.trailing_zeros());
        set &= set.wrapping_sub(1);
        lowest
    })
}

/// The set of all `width` lines, for a width up to 32.
#[inline]
pub(crate) fn all(width: u32) -> u32 {
    ((1_u64 << width) - 1) as u32
}

/// The mirror image of a set of `width` lines.
#[inline]
pub(crate) fn reverse(set: u32, width: u32) -> u32 {
    set.reverse_bits().unbounded_shr(32 - width)
}
