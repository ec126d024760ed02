//! 512 bits, whatever the vector width, and transpositions of 64 such rows.

use bytemuck::{Pod, Zeroable};

use super::vector::Vector;

/// One cache line in memory.
#[derive(Clone, Copy, Debug, PartialEq, Pod, Zeroable)]
#[repr(C, align(64))]
pub(crate) struct Bits512(pub [u8; 64]);

/// A square of 64 by 64 bytes.
pub(crate) type Tile = [Bits512; 64];

impl Bits512 {
    pub const ZERO: Self = Self([0; 64]);

    /// How many vectors make the 512 bits.
    #[inline(always)]
    pub const fn parts<V: Vector>() -> usize {
        64 / V::BYTES
    }

    #[inline(always)]
    pub fn part<V: Vector>(&self, part: usize) -> V {
        V::load(&self.0[part * V::BYTES..])
    }

    #[inline(always)]
    pub fn set_part<V: Vector>(&mut self, part: usize, value: V) {
        value.store(&mut self.0[part * V::BYTES..]);
    }

    #[inline(always)]
    pub fn and<V: Vector>(mut self, other: &Self) -> Self {
        for part in 0..Self::parts::<V>() {
            self.set_part(part, self.part::<V>(part) & other.part(part));
        }
        self
    }

    /// Adds each byte to its own, modulo 256.
    #[inline(always)]
    pub fn wrapping_add(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, byte)| *own = own.wrapping_add(byte));
    }

    #[inline(always)]
    pub fn any<V: Vector>(&self) -> bool {
        let mut bits = V::zero();
        for part in 0..Self::parts::<V>() {
            bits = bits | self.part(part);
        }
        bits.any()
    }

    /// The positions of the set bits.
    pub fn ones(self) -> impl Iterator<Item = usize> {
        let words: [u64; 8] = bytemuck::cast(self);
        (0..8).flat_map(move |i| crate::bits::ones(words[i]).map(move |bit| 64 * i + bit as usize))
    }
}

/// Exchanges fields between the vectors that lie `distance` apart.
#[inline(always)]
fn exchange_rows<V: Vector, const BITS: u32>(rows: &mut [V; 8], distance: usize) {
    for pair in 0..4 {
        let i = pair / distance * 2 * distance + pair % distance;
        (rows[i], rows[i + distance]) = rows[i].exchange::<BITS>(rows[i + distance]);
    }
}

/// Transposes the 8 by 8 squares of `A`-bit fields whose rows lie `step` apart.
#[inline(always)]
fn transpose_eights<V: Vector, const A: u32, const B: u32, const C: u32>(
    tile: &mut Tile,
    step: usize,
) {
    for square in 0..8 {
        let first = square * 8 / step;
        for part in 0..Bits512::parts::<V>() {
            let mut rows = [V::zero(); 8];
            for i in 0..8 {
                rows[i] = tile[first + i * step].part(part);
            }
            exchange_rows::<V, A>(&mut rows, 1);
            exchange_rows::<V, B>(&mut rows, 2);
            exchange_rows::<V, C>(&mut rows, 4);
            for i in 0..8 {
                tile[first + i * step].set_part(part, rows[i]);
            }
        }
    }
}

/// Transposes each of the eight 64 by 64 bit squares that lie side by side in a tile.
#[inline(always)]
pub(crate) fn transpose_bits<V: Vector>(tile: &mut Tile) {
    transpose_eights::<V, 1, 2, 4>(tile, 1);
    transpose_eights::<V, 8, 16, 32>(tile, 8);
}

/// Transposes a tile's bytes, using it as scratch space. The result never reaches memory: it goes
/// to `take(first, parts)` eight vectors at a time, where `parts[p * V::LANES64 + i]` is part `p`
/// of row `first + 8 * i`.
#[inline(always)]
pub(crate) fn transpose_bytes<V: Vector>(tile: &mut Tile, mut take: impl FnMut(usize, [V; 8])) {
    transpose_eights::<V, 8, 16, 32>(tile, 1);
    for offset in 0..8 {
        for from in 0..Bits512::parts::<V>() {
            let mut parts = [V::zero(); 8];
            for i in 0..8 {
                parts[i] = tile[offset + 8 * i].part(from);
            }
            exchange_rows::<V, 64>(&mut parts, 1);
            if V::LANES64 > 2 {
                exchange_rows::<V, 128>(&mut parts, 2);
            }
            if V::LANES64 > 4 {
                exchange_rows::<V, 256>(&mut parts, 4);
            }
            take(offset + 8 * from * V::LANES64, parts);
        }
    }
}

/// As [`transpose_bytes`], into another tile.
#[inline(always)]
pub(crate) fn transpose_bytes_into<V: Vector>(mut tile: Tile, turned: &mut Tile) {
    transpose_bytes::<V>(
        &mut tile,
        #[inline(always)]
        |first, parts| {
            for i in 0..8 {
                turned[first + 8 * (i % V::LANES64)].set_part(i / V::LANES64, parts[i]);
            }
        },
    );
}
