//! A cache line in a register: the operations of the popcount filler, and their plain form.

use std::array::from_fn;

use bytemuck::{Pod, cast};

use super::Bits512;

/// 64 bytes. A suffix names the width of the lanes that an operation works on.
///
/// As with [`Vector`](super::Vector), the methods are safe because generic code meets a type only
/// after the CPU has been checked, and that code must be `#[inline(always)]`.
pub(crate) trait Line: Pod {
    /// Runs `body` as a function of its own, with these instructions enabled.
    fn outline<R>(body: impl FnOnce() -> R) -> R;
    /// Asks for a line to be cached. The address need not be valid.
    fn prefetch(_line: *const Bits512) {}

    fn or(self, other: Self) -> Self;
    /// In each position, bit `4a + 2b + c` of `TABLE`.
    fn logic<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self;
    fn add32(self, other: Self) -> Self;
    fn add64(self, other: Self) -> Self;
    fn popcount64(self) -> Self;
    /// Swaps the halves of each 64 bits.
    fn swap32(self) -> Self;

    /// The bytes that have no bit in common with those of `other`.
    fn disjoint8(self, other: Self) -> u64;
    /// Starts with the positions of the set bits, lowest first.
    fn positions8(mask: u64) -> Self;
    /// For each index, modulo 64, that byte.
    fn lookup8(self, indexes: Self) -> Self;
    /// For each index, modulo 128, that byte of two lines.
    fn lookup8_in_two(lines: [Self; 2], indexes: Self) -> Self;
    /// For each index, modulo 32, that lane of two lines.
    fn lookup32_in_two(lines: [Self; 2], indexes: Self) -> Self;
    /// In each 64 bits, bit `j` of byte `7 - i` becomes bit `i` of byte `j`.
    fn transpose8(self) -> Self;
    /// Adds the low 16 bits of each 64, within `mask`, to totals that stop at their maximum.
    fn add_saturating(self, mask: &[u16; 8], totals: &mut [u16; 8]);

    #[inline(always)]
    fn splat32(value: u32) -> Self {
        cast([value; 16])
    }

    #[inline(always)]
    fn of(bits: &Bits512) -> Self {
        cast(*bits)
    }

    #[inline(always)]
    fn bits(self) -> Bits512 {
        cast(self)
    }
}

/// The plain form. It is there to be read and to test the filler on any CPU, so it is not inlined.
impl Line for Bits512 {
    #[inline(never)]
    fn outline<R>(body: impl FnOnce() -> R) -> R {
        body()
    }

    #[inline(never)]
    fn or(self, other: Self) -> Self {
        Self(from_fn(|i| self.0[i] | other.0[i]))
    }

    #[inline(never)]
    fn logic<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        let [a, b, c]: [[u64; 8]; 3] = [a, b, c].map(cast);
        let word = |i: usize| {
            let is = |bit: i32, word: u64| if bit != 0 { word } else { !word };
            let cases = (0..8).filter(|case| TABLE >> case & 1 == 1);
            cases.fold(0, |any, case| {
                any | is(case & 4, a[i]) & is(case & 2, b[i]) & is(case & 1, c[i])
            })
        };
        cast::<[u64; 8], _>(from_fn(word))
    }

    #[inline(never)]
    fn add32(self, other: Self) -> Self {
        let [a, b]: [[u32; 16]; 2] = [self, other].map(cast);
        cast::<[u32; 16], _>(from_fn(|i| a[i].wrapping_add(b[i])))
    }

    #[inline(never)]
    fn add64(self, other: Self) -> Self {
        let [a, b]: [[u64; 8]; 2] = [self, other].map(cast);
        cast::<[u64; 8], _>(from_fn(|i| a[i].wrapping_add(b[i])))
    }

    #[inline(never)]
    fn popcount64(self) -> Self {
        cast(cast::<_, [u64; 8]>(self).map(|word| u64::from(word.count_ones())))
    }

    #[inline(never)]
    fn swap32(self) -> Self {
        cast(cast::<_, [u64; 8]>(self).map(|word| word.rotate_left(32)))
    }

    #[inline(never)]
    fn disjoint8(self, other: Self) -> u64 {
        (0..64).fold(0, |mask, i| mask | u64::from(self.0[i] & other.0[i] == 0) << i)
    }

    #[inline(never)]
    fn positions8(mask: u64) -> Self {
        let mut positions = crate::bits::ones(mask);
        Self(from_fn(|i| positions.next().map_or(i as u8, |position| position as u8)))
    }

    #[inline(never)]
    fn lookup8(self, indexes: Self) -> Self {
        Self(indexes.0.map(|i| self.0[usize::from(i) % 64]))
    }

    #[inline(never)]
    fn lookup8_in_two(lines: [Self; 2], indexes: Self) -> Self {
        let bytes: [u8; 128] = cast(lines);
        Self(indexes.0.map(|i| bytes[usize::from(i) % 128]))
    }

    #[inline(never)]
    fn lookup32_in_two(lines: [Self; 2], indexes: Self) -> Self {
        let lanes: [u32; 32] = cast(lines);
        cast(cast::<_, [u32; 16]>(indexes).map(|i| lanes[i as usize % 32]))
    }

    #[inline(never)]
    fn transpose8(self) -> Self {
        let bit = |at: usize, i: usize| (self.0[at / 8 * 8 + 7 - i] >> (at % 8) & 1) << i;
        Self(from_fn(|at| (0..8).fold(0, |byte, i| byte | bit(at, i))))
    }

    #[inline(never)]
    fn add_saturating(self, mask: &[u16; 8], totals: &mut [u16; 8]) {
        let words: [u64; 8] = cast(self);
        *totals = from_fn(|i| totals[i].saturating_add(words[i] as u16 & mask[i]));
    }
}
