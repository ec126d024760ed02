//! 128-bit vectors on 64-bit Arm.

use std::arch::aarch64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::features::features;
use super::vector::{
    Bytes16, Vector, bit_operators, checked_cpu, exchange_by_shifts, lanewise, pack_shuffles,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Neon(uint32x4_t);

features!(Neon: "neon");

static PACK32: [[u8; 16]; 16] = pack_shuffles();
static PACK64: [[u8; 16]; 4] = pack_shuffles();

bit_operators!(Neon: BitAnd bitand vandq_u32, BitOr bitor vorrq_u32, BitXor bitxor veorq_u32);

impl Vector for Neon {
    lanewise! {
        lookup8: vqtbl1q_u8,
        add8: vaddq_u8,
        sub16: vsubq_u16,
        sub32: vsubq_u32,
        min32: vminq_u32,
        add64: vaddq_u64,
    }

    #[inline(always)]
    fn any(self) -> bool {
        checked_cpu!(vmaxvq_u32(self.0)) != 0
    }

    #[inline(always)]
    fn shl32(self, bits: u32) -> Self {
        Self(checked_cpu!(vshlq_u32(self.0, vdupq_n_s32(bits as i32))))
    }

    #[inline(always)]
    fn shr32(self, bits: u32) -> Self {
        Self(checked_cpu!(vshlq_u32(self.0, vdupq_n_s32(-(bits as i32)))))
    }

    #[inline(always)]
    fn position32(self) -> Self {
        Self::splat32(31).sub32(Self(checked_cpu!(vclzq_u32(self.0))))
    }

    #[inline(always)]
    fn zero16(self) -> u32 {
        let bits = cast([1_u16, 2, 4, 8, 16, 32, 64, 128]);
        checked_cpu!(vaddvq_u16(vandq_u16(vceqzq_u16(cast(self)), bits))).into()
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        checked_cpu!(vaddvq_u32(vandq_u32(vtstq_u32(self.0, self.0), cast([1_u32, 2, 4, 8]))))
    }

    #[inline(always)]
    fn zero64(self) -> u32 {
        checked_cpu!(vaddvq_u64(vandq_u64(vceqzq_u64(cast(self)), cast([1_u64, 2])))) as u32
    }

    #[inline(always)]
    fn add_pairs(self, weights: &Bytes16, totals: &mut [u16; 8]) {
        let sums = checked_cpu!(vpaddlq_u8(vmulq_u8(cast(self), cast(*weights))));
        *totals = cast(checked_cpu!(vqaddq_u16(cast(*totals), sums)));
    }

    #[inline(always)]
    fn count_ones8<const LEN: usize>(vectors: [Self; LEN]) -> Self {
        let mut sum = Self::zero();
        for vector in vectors {
            sum = sum.add8(cast(checked_cpu!(vcntq_u8(cast(vector)))));
        }
        sum
    }

    #[inline(always)]
    fn pack32(self, mask: u32, out: &mut [u32]) {
        self.lookup8(cast(PACK32[mask as usize % 16])).store(out);
    }

    #[inline(always)]
    fn pack64(self, mask: u32, out: &mut [u64]) {
        self.lookup8(cast(PACK64[mask as usize % 4])).store(out);
    }

    #[inline(always)]
    fn exchange<const BITS: u32>(self, other: Self) -> (Self, Self) {
        macro_rules! transpose {
            ($even:ident, $odd:ident) => {
                (
                    cast(checked_cpu!($even(cast(self), cast(other)))),
                    cast(checked_cpu!($odd(cast(self), cast(other)))),
                )
            };
        }
        match BITS {
            8 => transpose!(vtrn1q_u8, vtrn2q_u8),
            16 => transpose!(vtrn1q_u16, vtrn2q_u16),
            32 => transpose!(vtrn1q_u32, vtrn2q_u32),
            64 => transpose!(vtrn1q_u64, vtrn2q_u64),
            _ => exchange_by_shifts(self, other, BITS),
        }
    }

    #[inline(always)]
    fn select(self, other: Self, mask: Self) -> Self {
        Self(checked_cpu!(vbslq_u32(mask.0, self.0, other.0)))
    }

    #[inline(always)]
    fn full_add(self, b: Self, c: Self) -> (Self, Self) {
        let partial = b ^ c;
        (self ^ partial, self.select(b, partial))
    }
}
