//! 512-bit vectors, using only the F and BW subsets that every AVX-512 workstation has.

use std::arch::asm;
use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::features::features;
use super::vector::{Bytes16, Vector, bit_operators, checked_cpu, exchange_by_shifts, lanewise};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Avx512(__m512i);

features!(Avx512: "avx512f" "avx512bw" "avx2" "bmi1" "bmi2" "popcnt");

/// Hides where a value came from. The optimiser otherwise fuses the steps of a transposition into
/// general shuffles that take twice the instructions.
#[inline]
#[target_feature(enable = "avx512f")]
fn opaque(mut value: __m512i) -> __m512i {
    // SAFETY: the block holds no instruction.
    unsafe {
        asm!("/* {0} */", inout(zmm_reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}

bit_operators!(Avx512: BitAnd bitand _mm512_and_si512, BitOr bitor _mm512_or_si512, BitXor bitxor _mm512_xor_si512);

impl Vector for Avx512 {
    lanewise! {
        lookup8: _mm512_shuffle_epi8,
        add8: _mm512_add_epi8,
        sub16: _mm512_sub_epi16,
        sub32: _mm512_sub_epi32,
        min32: _mm512_min_epu32,
        add64: _mm512_add_epi64,
    }

    #[inline(always)]
    fn shl32(self, bits: u32) -> Self {
        Self(checked_cpu!(_mm512_sllv_epi32(self.0, _mm512_set1_epi32(bits as i32 & 31))))
    }

    #[inline(always)]
    fn shr32(self, bits: u32) -> Self {
        Self(checked_cpu!(_mm512_srlv_epi32(self.0, _mm512_set1_epi32(bits as i32 & 31))))
    }

    #[inline(always)]
    fn position32(self) -> Self {
        let float = Self(checked_cpu!(_mm512_castps_si512(_mm512_cvtepu32_ps(self.0))));
        float.shr32(23).sub32(Self::splat32(127))
    }

    #[inline(always)]
    fn zero16(self) -> u32 {
        checked_cpu!(_mm512_testn_epi16_mask(self.0, self.0))
    }

    #[inline(always)]
    fn nonzero32(self) -> u32 {
        checked_cpu!(_mm512_test_epi32_mask(self.0, self.0)).into()
    }

    #[inline(always)]
    fn zero64(self) -> u32 {
        checked_cpu!(_mm512_testn_epi64_mask(self.0, self.0)).into()
    }

    #[inline(always)]
    fn add_pairs(self, weights: &Bytes16, totals: &mut [u16; 8]) {
        let [low, high]: [__m256i; 2] = cast(self);
        let weights = checked_cpu!(_mm256_broadcastsi128_si256(cast(*weights)));
        let [low, high]: [__m128i; 2] =
            cast(checked_cpu!(_mm256_maddubs_epi16(_mm256_add_epi8(low, high), weights)));
        *totals = cast(checked_cpu!(_mm_adds_epu16(cast(*totals), _mm_add_epi16(low, high))));
    }

    // Compressing straight to memory is very slow on Zen 4, and the zeroing form waits for the
    // old value of its destination on Zen 4 and 5; so merge into the source, then store.
    #[inline(always)]
    fn pack32(self, mask: u32, out: &mut [u32]) {
        Self(checked_cpu!(_mm512_mask_compress_epi32(self.0, mask as u16, self.0))).store(out);
    }

    #[inline(always)]
    fn pack64(self, mask: u32, out: &mut [u64]) {
        Self(checked_cpu!(_mm512_mask_compress_epi64(self.0, mask as u8, self.0))).store(out);
    }

    #[inline(always)]
    fn exchange<const BITS: u32>(self, other: Self) -> (Self, Self) {
        const ODD_BYTES: u64 = 0xAAAA_AAAA_AAAA_AAAA;
        let (a, b) = (self.0, other.0);
        let (a, b) = checked_cpu!(match BITS {
            8 => {
                let swap =
                    opaque(_mm512_set4_epi32(0x0E0F_0C0D, 0x0A0B_0809, 0x0607_0405, 0x0203_0001));
                (
                    _mm512_mask_shuffle_epi8(a, ODD_BYTES, b, swap),
                    _mm512_mask_shuffle_epi8(b, !ODD_BYTES, a, swap),
                )
            }
            32 => (
                _mm512_mask_shuffle_epi32::<0xB1>(a, 0xAAAA, b),
                _mm512_mask_shuffle_epi32::<0xB1>(b, 0x5555, a),
            ),
            64 => (_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b)),
            128 => (
                _mm512_mask_permutex_epi64::<0x4E>(a, 0xCC, b),
                _mm512_mask_permutex_epi64::<0x4E>(b, 0x33, a),
            ),
            256 => (_mm512_shuffle_i64x2::<0x44>(a, b), _mm512_shuffle_i64x2::<0xEE>(a, b)),
            _ => return exchange_by_shifts(self, other, BITS),
        });
        (Self(checked_cpu!(opaque(a))), Self(checked_cpu!(opaque(b))))
    }

    #[inline(always)]
    fn select(self, other: Self, mask: Self) -> Self {
        Self(checked_cpu!(_mm512_ternarylogic_epi64::<0xE4>(self.0, other.0, mask.0)))
    }

    #[inline(always)]
    fn full_add(self, b: Self, c: Self) -> (Self, Self) {
        (
            Self(checked_cpu!(_mm512_ternarylogic_epi64::<0x96>(self.0, b.0, c.0))),
            Self(checked_cpu!(_mm512_ternarylogic_epi64::<0xE8>(self.0, b.0, c.0))),
        )
    }
}
