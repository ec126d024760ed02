//! A leaf's lanes, looked up by the columns of a probe's queens.

use super::probe::{Fields, MAX_PAIRS};
use super::tree::Leaf;
use crate::bits::{all, ones};
use crate::color_split::tables::quarter::Quarter;
use crate::simd::{Bits512, Vector};

/// More than the 256 entries of a pair, so that the pairs start in different cache sets.
const SPACING: usize = 256 + 16;

/// For each pair of probing rows and each pair of columns: the lanes of a leaf that neither queen
/// attacks. The tail makes every 16-bit offset valid, so that lookups need no check.
#[derive(bytemuck::Zeroable)]
pub(crate) struct SafeLanes([Bits512; MAX_PAIRS * SPACING + 1024]);

impl SafeLanes {
    #[inline(always)]
    pub fn fill<V: Vector>(&mut self, leaf: &Leaf, quarter: &Quarter) {
        let width = quarter.width as usize;
        let single = |row, column| {
            let [rising, falling] = quarter.diagonals(row, column);
            (&leaf.clear[rising], &leaf.clear[falling])
        };
        self.0[0] = leaf.filled;
        let mut firsts = [Bits512::ZERO; 16];
        for (entries, rows) in self.0.chunks_exact_mut(SPACING).zip(quarter.rows.chunks(2)) {
            let (top, top_open) = rows[0];
            let lone = if rows.len() == 1 { &mut entries[..width] } else { &mut firsts[..width] };
            for (lanes, column) in lone.iter_mut().zip(0..) {
                let (rising, falling) = single(top, column);
                *lanes = rising.and::<V>(falling);
            }
            let Some(&(bottom, open)) = rows.get(1) else { break };
            let apart = (bottom - top) / 2;
            for column in ones(open) {
                let (rising, falling) = single(bottom, column);
                let second = rising.and::<V>(falling);
                let attacked = 1 << column | 1 << column << apart | 1 << column >> apart;
                let entries = &mut entries[column as usize % 16 * width.min(16)..][..16];
                for first in ones(top_open & !attacked & all(16)) {
                    entries[first as usize % 16] = second.and::<V>(&firsts[first as usize % 16]);
                }
            }
        }
        self.0[Fields::BLANK] = Bits512::ZERO;
    }

    /// One part of the lanes that a probe does not attack.
    #[inline(always)]
    pub fn matches<V: Vector, const PAIRS: usize>(&self, probe: u64, part: usize) -> V {
        let bytes: &[u8] = bytemuck::cast_slice(&self.0);
        let mut lanes = V::splat64(!0);
        for pair in 0..PAIRS {
            let entry = 64 * pair * SPACING + Fields::new(PAIRS).offset(probe, pair);
            lanes = lanes & V::load(&bytes[entry + part * V::BYTES..]);
        }
        lanes
    }
}
