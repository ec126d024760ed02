//! 128-bit vectors in plain Rust, for any CPU. The compiler vectorises what it can.

use std::array::from_fn;

use bytemuck::{Pod, Zeroable, cast};

use super::features::features;
use super::vector::{Bytes16, Vector, bit_operators, exchange_by_shifts};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Portable([u32; 4]);

features!(Portable:);

#[inline(always)]
fn pack<T: Copy, const LANES: usize>(lanes: [T; LANES], mask: u32, out: &mut [T]) {
    let out = &mut out[..LANES];
    let mut packed = 0;
    for (i, lane) in lanes.into_iter().enumerate() {
        out[packed] = lane;
        packed += (mask >> i & 1) as usize;
    }
}

/// Writes methods of two vectors that apply a method of `$lane` to each pair of lanes.
macro_rules! lanewise {
    ($($method:ident: $lane:ident::$operation:ident,)+) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            type Lanes = [$lane; 16 / size_of::<$lane>()];
            let [a, b]: [Lanes; 2] = cast([self, other]);
            cast::<Lanes, _>(from_fn(|i| $lane::$operation(a[i], b[i])))
        }
    )+};
}

bit_operators!(Portable: BitAnd bitand u32::bitand, BitOr bitor u32::bitor, BitXor bitxor u32::bitxor);

impl Vector for Portable {
    lanewise! {
        add8: u8::wrapping_add,
        sub16: u16::wrapping_sub,
        sub32: u32::wrapping_sub,
        min32: u32::min,
        add64: u64::wrapping_add,
    }

    #[inline(always)]
    fn any(self) -> bool {
        self.0 != [0; 4]
    }

    #[inline(always)]
    fn shl32(self, bits: u32) -> Self {
        Self(self.0.map(|lane| lane << bits))
    }

    #[inline(always)]
    fn shr32(self, bits: u32) -> Self {
        Self(self.0.map(|lane| lane >> bits))
    }

    #[inline(always)]
    fn position32(self) -> Self {
        Self(self.0.map(u32::trailing_zeros))
    }

    #[inline(always)]
    fn zero16(self) -> u32 {
        let lanes: [u16; 8] = cast(self);
        (0..8).fold(0, |mask, i| mask | u32::from(lanes[i] == 0) << i)
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        (0..4).fold(0, |mask, i| mask | u32::from(self.0[i] != 0) << i)
    }

    #[inline(always)]
    fn zero64(self) -> u32 {
        let [low, high]: [u64; 2] = cast(self);
        u32::from(low == 0) | u32::from(high == 0) << 1
    }

    #[inline(always)]
    fn lookup8(self, indexes: Self) -> Self {
        let [table, indexes]: [[u8; 16]; 2] = cast([self, indexes]);
        cast::<[u8; 16], _>(from_fn(|i| table[usize::from(indexes[i]) % 16]))
    }

    #[inline(always)]
    fn add_pairs(self, weights: &Bytes16, totals: &mut [u16; 8]) {
        let [pairs, weights]: [[u16; 8]; 2] = [cast(self), cast(*weights)];
        for t in 0..8 {
            let pair = pairs[t] & weights[t].wrapping_mul(0xFF);
            totals[t] = totals[t].saturating_add((pair & 0xFF) + (pair >> 8));
        }
    }

    #[inline(always)]
    fn count_ones8<const LEN: usize>(vectors: [Self; LEN]) -> Self {
        let mut sum = Self::zero();
        for vector in vectors {
            sum = sum.add8(cast(cast::<_, [u8; 16]>(vector).map(|byte| byte.count_ones() as u8)));
        }
        sum
    }

    #[inline(always)]
    fn pack32(self, mask: u32, out: &mut [u32]) {
        pack(self.0, mask, out);
    }

    #[inline(always)]
    fn pack64(self, mask: u32, out: &mut [u64]) {
        pack(cast::<_, [u64; 2]>(self), mask, out);
    }

    #[inline(always)]
    fn exchange<const BITS: u32>(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        match BITS {
            32 => (Self([a[0], b[0], a[2], b[2]]), Self([a[1], b[1], a[3], b[3]])),
            64 => (Self([a[0], a[1], b[0], b[1]]), Self([a[2], a[3], b[2], b[3]])),
            _ => exchange_by_shifts(self, other, BITS),
        }
    }
}
