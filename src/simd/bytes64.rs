//! 64 bytes in one register, with the operations of the popcount filler's fastest form.

use bytemuck::{Pod, cast};

use super::bits512::Bits512;
use super::features::Features;

/// 64 bytes. A suffix names the width of the lanes that an operation works on.
///
/// As with [`Vector`](super::Vector), the methods are safe because generic code meets a type only
/// after the CPU has been checked, and that code must be `#[inline(always)]`.
pub(crate) trait Bytes64: Features + Pod {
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
    /// Moves each byte so many places up, wrapping around.
    fn rotate8(self, places: u32) -> Self;
    /// Its own bytes where `mask` has a bit, and elsewhere those of `other`.
    fn select8(self, other: Self, mask: u64) -> Self;
    /// For each index, modulo 64, that byte.
    fn lookup8(self, indexes: Self) -> Self;
    /// For each index, modulo 128, that byte of two registers.
    fn lookup8_in_two(pair: [Self; 2], indexes: Self) -> Self;
    /// For each index, modulo 32, that lane of two registers.
    fn lookup32_in_two(pair: [Self; 2], indexes: Self) -> Self;
    /// In each 64 bits, bit `j` of byte `7 - i` becomes bit `i` of byte `j`.
    fn transpose8(self) -> Self;
    /// Adds the low 16 bits of each 64, within `mask`, to totals that stop at their maximum.
    fn add_saturating(self, mask: &[u16; 8], totals: &mut [u16; 8]);

    #[inline(always)]
    fn splat8(value: u8) -> Self {
        cast([value; 64])
    }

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
