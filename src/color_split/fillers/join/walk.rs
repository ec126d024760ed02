//! Counts the pairs of a sliced and a probing placement that share no diagonal, by column group.
//!
//! ```text
//! list the probes, and send them down the tree, dropping those that use a branch's diagonal
//! at each leaf:
//!     for each pair of probing rows and pair of columns, note the lanes that neither queen attacks
//!     a probe's matches are the AND of one such entry per pair of rows
//!     tally the matches, 64 probing groups at a time
//! ```

use bytemuck::zeroed_box;

use super::placements::{Placements, SLACK, Wanted};
use super::probe::{Probes, STRIDE, signature_bit};
use super::safe_lanes::SafeLanes;
use super::tally::{Cells, Tally};
use super::tree::{SIGNATURE_BITS, Step, Tree};
use crate::color_split::tables::table::{BATCH, Table};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Bits512, Has, Vector, outline};

/// Where a join's cells lie in the table.
#[derive(Clone, Copy)]
pub(crate) struct Corner {
    pub sliced_group: usize,
    pub batch: usize,
}

#[derive(Default)]
pub(crate) struct Walk {
    pub probes: Probes,
    /// The probes that reach each depth of the tree below the root.
    survivors: [Vec<u64>; SIGNATURE_BITS],
    /// For the leaf in hand. A worker that never joins does without.
    at_leaf: Option<Box<(SafeLanes, Tally)>>,
    /// [`Cells::recent`] for every batch.
    recent: Vec<Bits512>,
}

impl Walk {
    /// Adds the matches between `tree` and the wanted probes to the table.
    #[inline(always)]
    pub fn run<V: Vector>(
        &mut self,
        _: Has<V>,
        tree: &Tree,
        wanted @ Wanted { quarter, groups, .. }: Wanted,
        placements: &mut Placements,
        (table, corner): (&mut Table, Corner),
        stop: &Stop,
    ) -> Result<(), Stopped> {
        if tree.leaves.is_empty() {
            return Ok(());
        }
        let all_probes = self.probes.list::<V>(wanted, tree, placements, stop)?;
        if all_probes.len() <= STRIDE * groups.len() {
            return Ok(());
        }
        let mut lens = [all_probes.len(); SIGNATURE_BITS + 1];
        self.recent.clear();
        self.recent.resize(tree.groups * groups.len().div_ceil(BATCH), Bits512::ZERO);
        let mut leaves = tree.leaves.iter();
        let (safe, tally) = &mut **self.at_leaf.get_or_insert_with(zeroed_box);
        for &step in &tree.steps {
            let (Step::Branch { depth, .. } | Step::Leaf { depth }) = step;
            let (above, below) = self.survivors.split_at_mut(depth);
            let probes = above.last().map_or(all_probes, |probes| &probes[..lens[depth]]);
            if let Step::Branch { bit, .. } = step {
                let bit = signature_bit(bit);
                lens[depth + 1] = outline!(V, drop_users::<V>(probes, bit, &mut below[0]));
                continue;
            }
            stop.check()?;
            let leaf = leaves.next().expect("a leaf for each leaf step");
            let probes = &mut &*probes;
            outline!(V, safe.fill::<V>(leaf, quarter));
            for (recent, batch) in self.recent.chunks_mut(tree.groups).zip(corner.batch..) {
                let cells = &mut Cells { recent, table, first_group: corner.sliced_group, batch };
                match quarter.pairs() {
                    1 => tally.add_batch::<V, 1>(safe, leaf, probes, cells),
                    2 => tally.add_batch::<V, 2>(safe, leaf, probes, cells),
                    3 => tally.add_batch::<V, 3>(safe, leaf, probes, cells),
                    4 => tally.add_batch::<V, 4>(safe, leaf, probes, cells),
                    5 => tally.add_batch::<V, 5>(safe, leaf, probes, cells),
                    _ => tally.add_batch::<V, 6>(safe, leaf, probes, cells),
                }
            }
        }
        for (recent, batch) in self.recent.chunks(tree.groups).zip(corner.batch..) {
            for (&counts, group) in recent.iter().zip(corner.sliced_group..) {
                table.add(0, batch, group, counts);
            }
        }
        Ok(())
    }
}

/// Copies the probes that lack `bit`, and returns their number.
#[inline(always)]
fn drop_users<V: Vector>(probes: &[u64], bit: u64, survivors: &mut Vec<u64>) -> usize {
    if survivors.len() < probes.len() + SLACK {
        survivors.resize(probes.len() + SLACK, 0);
    }
    let mut kept = 0;
    // Eight vectors a step: loads go ahead of the stores, whose addresses are known late.
    let mut steps = probes.chunks_exact(8 * V::LANES64);
    for step in &mut steps {
        let (mut vectors, mut len) = ([V::zero(); 8], 0);
        for (vector, probes) in vectors.iter_mut().zip(step.chunks_exact(V::LANES64)) {
            *vector = V::load(probes);
        }
        let room = &mut survivors[kept..][..8 * V::LANES64];
        for vector in vectors {
            let clear = (vector & V::splat64(bit)).zero64();
            vector.pack64(clear, &mut room[len..]);
            len += clear.count_ones() as usize;
        }
        kept += len;
    }
    for &probe in steps.remainder() {
        survivors[kept] = probe;
        kept += usize::from(probe & bit == 0);
    }
    kept
}
