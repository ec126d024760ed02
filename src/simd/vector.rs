//! The narrow interface that every kernel implements.

use std::ops::{BitAnd, BitOr, BitXor};

use bytemuck::{Pod, Zeroable};

use super::features::Features;

/// A table for [`Vector::lookup8`], or other bytes that each 16 of a vector have alike.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub(crate) struct Bytes16(pub [u8; 16]);

/// One vector register. A suffix names the width of the lanes that an operation works on, and a
/// mask has bit `i` set for lane `i`.
///
/// The methods are safe because the implementing types are private, and generic code meets one only
/// through a [`Has`](super::Has). That code must be `#[inline(always)]`, so that it is compiled
/// with the kernel's instructions.
pub(crate) trait Vector:
    Features + Pod + Send + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    const BYTES: usize = size_of::<Self>();
    const LANES16: usize = Self::BYTES / 2;
    const LANES32: usize = Self::BYTES / 4;
    const LANES64: usize = Self::BYTES / 8;

    fn add8(self, other: Self) -> Self;
    fn sub16(self, other: Self) -> Self;
    fn sub32(self, other: Self) -> Self;
    /// The lesser of each pair of unsigned lanes.
    fn min32(self, other: Self) -> Self;
    fn add64(self, other: Self) -> Self;
    /// Shifts by fewer than 32 bits.
    fn shl32(self, bits: u32) -> Self;
    /// Shifts by fewer than 32 bits.
    fn shr32(self, bits: u32) -> Self;
    /// The position of the set bit, in each lane that has exactly one.
    fn position32(self) -> Self;

    fn zero16(self) -> u32;
    fn nonzero32(self) -> u32;
    fn zero64(self) -> u32;

    /// For each index, which is below 16, that byte of the 16 that the index lies in.
    fn lookup8(self, indexes: Self) -> Self;
    /// Adds bytes `2t` and `2t + 1` of each 16, times their weights of 0 or 1, to total `t`, which
    /// stops at its maximum. No byte may be above 127.
    fn add_pairs(self, weights: &Bytes16, totals: &mut [u16; 8]);

    /// Writes the lanes in `mask` to the start of `out`, in order. It may overwrite the rest of
    /// one vector's length.
    fn pack32(self, mask: u32, out: &mut [u32]);
    /// As [`Self::pack32`].
    fn pack64(self, mask: u32, out: &mut [u64]);

    /// One step of a transposition: cuts both vectors into fields of `BITS` bits, and swaps the
    /// odd fields of the first with the even fields of the second. `BITS` is a power of two, up
    /// to half a vector.
    fn exchange<const BITS: u32>(self, other: Self) -> (Self, Self);

    /// `self & !other`.
    #[inline(always)]
    fn and_not(self, other: Self) -> Self {
        self & (other ^ Self::splat32(!0))
    }

    /// Whether any bit is set.
    #[inline(always)]
    fn any(self) -> bool {
        self.nonzero32() != 0
    }

    /// The bits of `self` where `mask` is set, and those of `other` elsewhere.
    #[inline(always)]
    fn select(self, other: Self, mask: Self) -> Self {
        other ^ ((self ^ other) & mask)
    }

    #[inline(always)]
    fn zero32(self) -> u32 {
        self.nonzero32() ^ ((1 << Self::LANES32) - 1)
    }

    /// As [`Self::select`], for a mask of whole bytes.
    #[inline(always)]
    fn select8(self, other: Self, mask: Self) -> Self {
        self.select(other, mask)
    }

    /// For each byte, its set bits in all the vectors.
    #[inline(always)]
    fn count_ones8<const LEN: usize>(mut vectors: [Self; LEN]) -> Self {
        const { assert!(0 < LEN && LEN < 16, "four rounds of adders leave no vector over") };
        // Adders turn three vectors into one, and a carry for the next round, where bits count
        // double.
        let (mut len, mut sum) = (LEN, Self::zero());
        for round in 0..4 {
            if len > 0 {
                let (mut low, last) = (vectors[0], vectors[len - 1]);
                for i in 0..(len - 1) / 2 {
                    (low, vectors[i]) = low.full_add(vectors[2 * i + 1], vectors[2 * i + 2]);
                }
                sum = sum.add8(count_by_nibbles(low, round));
                if len % 2 == 0 {
                    sum = sum.add8(count_by_nibbles(last, round));
                }
                len = (len - 1) / 2;
            }
        }
        sum
    }

    /// Adds three bits in every position, giving the sum and the carry.
    #[inline(always)]
    fn full_add(self, b: Self, c: Self) -> (Self, Self) {
        let partial = b ^ c;
        (self ^ partial, (b & c) | (self & partial))
    }

    #[inline(always)]
    fn zero() -> Self {
        Self::splat64(0)
    }

    #[inline(always)]
    fn splat32(value: u32) -> Self {
        Self::load(&[value; 16])
    }

    #[inline(always)]
    fn splat64(value: u64) -> Self {
        Self::load(&[value; 8])
    }

    #[inline(always)]
    fn repeat(bytes: &Bytes16) -> Self {
        Self::load(&[*bytes; 4])
    }

    /// Reads a vector from the start of `from`.
    #[inline(always)]
    fn load<T: Pod>(from: &[T]) -> Self {
        bytemuck::pod_read_unaligned(bytemuck::cast_slice(&from[..Self::BYTES / size_of::<T>()]))
    }

    /// Writes a vector to the start of `to`.
    #[inline(always)]
    fn store<T: Pod>(self, to: &mut [T]) {
        let to = &mut to[..Self::BYTES / size_of::<T>()];
        bytemuck::cast_slice_mut(to).copy_from_slice(bytemuck::bytes_of(&self));
    }
}

/// Each byte's set bits, shifted left.
#[inline(always)]
fn count_by_nibbles<V: Vector>(bytes: V, shift: u32) -> V {
    const COUNTS: u128 = u128::from_le_bytes([0, 1, 1, 2, 1, 2, 2, 3, 1, 2, 2, 3, 2, 3, 3, 4]);
    let counts = V::repeat(&Bytes16((COUNTS << shift).to_le_bytes()));
    let low = V::splat32(0x0F0F_0F0F);
    counts.lookup8(bytes & low).add8(counts.lookup8(bytes.shr32(4) & low))
}

/// [`Vector::exchange`] for fields narrower than 32 bits, where no one instruction does it.
#[inline(always)]
pub(super) fn exchange_by_shifts<V: Vector>(a: V, b: V, bits: u32) -> (V, V) {
    let even_fields = V::splat32(u32::MAX / ((1 << bits) + 1));
    (a.select(b.shl32(bits), even_fields), a.shr32(bits).select(b, even_fields))
}

/// Writes methods of two vectors that are one intrinsic each.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! lanewise {
    ($($method:ident: $intrinsic:ident,)+) => {$(
        #[inline(always)]
        fn $method(self, other: Self) -> Self {
            cast(checked_cpu!($intrinsic(cast(self), cast(other))))
        }
    )+};
}

/// Implements `&`, `|` and `^`, given what the `lanewise!` in scope takes for each.
macro_rules! bit_operators {
    ($vector:ty: $($operator:ident $method:ident $($how:ident)::+),+) => {$(
        impl std::ops::$operator for $vector {
            type Output = Self;

            lanewise! { $method: $($how)::+, }
        }
    )+};
}
pub(super) use bit_operators;

/// Calls intrinsics that work on registers alone, inside an implementation of [`Vector`].
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
macro_rules! checked_cpu {
    ($intrinsics:expr) => {
        // SAFETY: these intrinsics touch no memory, so they need only the CPU's support. A kernel's
        // vector type is reached only through an `Isa`, which has checked that support.
        unsafe { $intrinsics }
    };
}

#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) use {checked_cpu, lanewise};

/// For each mask of `MASKS.ilog2()` lanes, the shuffle that packs them: the source of each of
/// `PIECES` equal pieces of the result.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
pub(super) const fn pack_shuffles<const MASKS: usize, const PIECES: usize>() -> [[u8; PIECES]; MASKS]
{
    let per_lane = PIECES / MASKS.ilog2() as usize;
    let mut shuffles = [[0; PIECES]; MASKS];
    let mut mask = 0;
    while mask < MASKS {
        let (mut from, mut to) = (0, 0);
        while from < PIECES {
            if mask >> (from / per_lane) & 1 == 1 {
                shuffles[mask][to] = from as u8;
                to += 1;
            }
            from += 1;
        }
        mask += 1;
    }
    shuffles
}
