//! A [`Bytes64`] with the later parts of AVX-512: VBMI, VBMI2, GFNI and VPOPCNTDQ.

use std::arch::x86_64::*;

use bytemuck::{Pod, Zeroable, cast};

use super::bytes64::Bytes64;
use super::features::features;
use super::vector::{checked_cpu, lanewise};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct Vbmi2(__m512i);

features!(Vbmi2:
    "avx512vl" "avx512vbmi" "avx512vbmi2" "avx512vpopcntdq" "gfni"
    "avx512f" "avx512bw" "avx2" "bmi1" "bmi2" "popcnt"
);

/// Each byte is its own place.
#[inline(always)]
fn places() -> __m512i {
    cast(std::array::from_fn::<u8, 64, _>(|i| i as u8))
}

impl Bytes64 for Vbmi2 {
    lanewise! {
        or: _mm512_or_si512,
        add32: _mm512_add_epi32,
        add64: _mm512_add_epi64,
    }

    #[inline(always)]
    fn logic<const TABLE: i32>(a: Self, b: Self, c: Self) -> Self {
        Self(checked_cpu!(_mm512_ternarylogic_epi64::<TABLE>(a.0, b.0, c.0)))
    }

    #[inline(always)]
    fn popcount64(self) -> Self {
        Self(checked_cpu!(_mm512_popcnt_epi64(self.0)))
    }

    #[inline(always)]
    fn swap32(self) -> Self {
        Self(checked_cpu!(_mm512_rol_epi64::<32>(self.0)))
    }

    #[inline(always)]
    fn disjoint8(self, other: Self) -> u64 {
        checked_cpu!(_mm512_testn_epi8_mask(self.0, other.0))
    }

    // The zeroing form waits for the old value of its destination on Zen 4 and 5.
    #[inline(always)]
    fn positions8(mask: u64) -> Self {
        Self(checked_cpu!(_mm512_mask_compress_epi8(places(), mask, places())))
    }

    #[inline(always)]
    fn rotate8(self, by: u32) -> Self {
        self.lookup8(Self(checked_cpu!(_mm512_sub_epi8(places(), Self::splat8(by as u8).0))))
    }

    #[inline(always)]
    fn select8(self, other: Self, mask: u64) -> Self {
        Self(checked_cpu!(_mm512_mask_blend_epi8(mask, other.0, self.0)))
    }

    #[inline(always)]
    fn lookup8(self, indexes: Self) -> Self {
        Self(checked_cpu!(_mm512_permutexvar_epi8(indexes.0, self.0)))
    }

    #[inline(always)]
    fn lookup8_in_two([first, second]: [Self; 2], indexes: Self) -> Self {
        Self(checked_cpu!(_mm512_permutex2var_epi8(first.0, indexes.0, second.0)))
    }

    #[inline(always)]
    fn lookup32_in_two([first, second]: [Self; 2], indexes: Self) -> Self {
        Self(checked_cpu!(_mm512_permutex2var_epi32(first.0, indexes.0, second.0)))
    }

    #[inline(always)]
    fn transpose8(self) -> Self {
        let bits = cast([0x8040_2010_0804_0201_u64; 8]);
        Self(checked_cpu!(_mm512_gf2p8affine_epi64_epi8::<0>(bits, self.0)))
    }

    #[inline(always)]
    fn add_saturating(self, mask: &[u16; 8], totals: &mut [u16; 8]) {
        let counts = checked_cpu!(_mm_and_si128(_mm512_cvtepi64_epi16(self.0), cast(*mask)));
        *totals = cast(checked_cpu!(_mm_adds_epu16(cast(*totals), counts)));
    }
}
