//! 256-bit vectors.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::features::features;
use super::vector::{
    Bytes16, Vector, bit_operators, checked_cpu, exchange_by_shifts, lanewise, pack_shuffles,
};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Avx2(__m256i);

features!(Avx2: "avx2" "bmi1" "bmi2" "popcnt");

static PACK32: [[u8; 8]; 256] = pack_shuffles();
static PACK64: [[u8; 8]; 16] = pack_shuffles();

bit_operators!(Avx2: BitAnd bitand _mm256_and_si256, BitOr bitor _mm256_or_si256, BitXor bitxor _mm256_xor_si256);

impl Avx2 {
    #[inline(always)]
    fn shuffle32(self, sources: [u8; 8]) -> Self {
        let sources =
            checked_cpu!(_mm256_cvtepu8_epi32(_mm_cvtsi64_si128(i64::from_le_bytes(sources))));
        Self(checked_cpu!(_mm256_permutevar8x32_epi32(self.0, sources)))
    }
}

impl Vector for Avx2 {
    lanewise! {
        lookup8: _mm256_shuffle_epi8,
        add8: _mm256_add_epi8,
        sub16: _mm256_sub_epi16,
        sub32: _mm256_sub_epi32,
        min32: _mm256_min_epu32,
        add64: _mm256_add_epi64,
    }

    #[inline(always)]
    fn any(self) -> bool {
        checked_cpu!(_mm256_testz_si256(self.0, self.0)) == 0
    }

    #[inline(always)]
    fn shl32(self, bits: u32) -> Self {
        Self(checked_cpu!(_mm256_sllv_epi32(self.0, _mm256_set1_epi32(bits as i32 & 31))))
    }

    #[inline(always)]
    fn shr32(self, bits: u32) -> Self {
        Self(checked_cpu!(_mm256_srlv_epi32(self.0, _mm256_set1_epi32(bits as i32 & 31))))
    }

    #[inline(always)]
    fn position32(self) -> Self {
        // The conversion is signed, so bit 31 also sets the float's sign, which the mask drops.
        let float = Self(checked_cpu!(_mm256_castps_si256(_mm256_cvtepi32_ps(self.0))));
        float.shr32(23).sub32(Self::splat32(127)) & Self::splat32(31)
    }

    #[inline(always)]
    fn zero16(self) -> u32 {
        let zero = checked_cpu!(_mm256_cmpeq_epi16(self.0, _mm256_setzero_si256()));
        let [low, high]: [__m128i; 2] = cast(zero);
        checked_cpu!(_mm_movemask_epi8(_mm_packs_epi16(low, high))) as u32
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        let zero = checked_cpu!(_mm256_cmpeq_epi32(self.0, _mm256_setzero_si256()));
        checked_cpu!(_mm256_movemask_ps(_mm256_castsi256_ps(zero))) as u32 ^ 0xFF
    }

    #[inline(always)]
    fn zero64(self) -> u32 {
        let zero = checked_cpu!(_mm256_cmpeq_epi64(self.0, _mm256_setzero_si256()));
        checked_cpu!(_mm256_movemask_pd(_mm256_castsi256_pd(zero))) as u32
    }

    #[inline(always)]
    fn add_pairs(self, weights: &Bytes16, totals: &mut [u16; 8]) {
        let [low, high]: [__m128i; 2] = cast(self);
        let sums = checked_cpu!(_mm_maddubs_epi16(_mm_add_epi8(low, high), cast(*weights)));
        *totals = cast(checked_cpu!(_mm_adds_epu16(cast(*totals), sums)));
    }

    #[inline(always)]
    fn select8(self, other: Self, mask: Self) -> Self {
        Self(checked_cpu!(_mm256_blendv_epi8(other.0, self.0, mask.0)))
    }

    #[inline(always)]
    fn pack32(self, mask: u32, out: &mut [u32]) {
        self.shuffle32(PACK32[mask as usize % 256]).store(out);
    }

    #[inline(always)]
    fn pack64(self, mask: u32, out: &mut [u64]) {
        self.shuffle32(PACK64[mask as usize % 16]).store(out);
    }

    #[inline(always)]
    fn exchange<const BITS: u32>(self, other: Self) -> (Self, Self) {
        let (a, b) = (self.0, other.0);
        let (a, b) = checked_cpu!(match BITS {
            32 => (
                _mm256_blend_epi32::<0xAA>(a, _mm256_slli_epi64::<32>(b)),
                _mm256_blend_epi32::<0xAA>(_mm256_srli_epi64::<32>(a), b),
            ),
            64 => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            128 =>
                (_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)),
            _ => return exchange_by_shifts(self, other, BITS),
        });
        (Self(a), Self(b))
    }
}
