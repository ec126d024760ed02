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

/// The even members of a set, halved.
#[inline]
pub(crate) fn every_other(set: u32) -> u32 {
    let steps = [(1, 0x3333_3333), (2, 0x0F0F_0F0F), (4, 0x00FF_00FF), (8, 0xFFFF)];
    steps.into_iter().fold(set & 0x5555_5555, |set, (shift, mask)| (set | set >> shift) & mask)
}

/// The sum of some bytes, modulo 256. Any one flipped bit changes it.
#[inline(always)]
pub(crate) fn byte_sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}
