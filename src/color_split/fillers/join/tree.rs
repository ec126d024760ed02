//! The sliced side of a join: placements sorted into a tree, with 512 to a leaf.
//!
//! Under one branch of every node, all placements use one diagonal. A probe that uses it too can
//! skip that branch.

use std::ops::Range;

use bytemuck::{Zeroable, cast_slice};

use super::placements::{List, Placements, Wanted};
use crate::bits::{all, byte_sum};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Bits512, Has, Isa, Tile, Vector, outline, transpose_bits, vectorised};

/// Placements in a leaf: one per bit of a `Bits512`.
pub(crate) const LANES: usize = 512;

/// How many diagonals a tree may branch on. A probe carries one bit for each.
pub(crate) const SIGNATURE_BITS: usize = 16;

/// About how many placements a node looks at to choose its diagonal, and how many in a row:
/// few enough to count in a byte.
const SAMPLE: usize = 16 * LANES;
const SAMPLE_RUN: usize = 128;

#[derive(Zeroable)]
pub(crate) struct Leaf {
    /// By diagonal: the lanes that hold a placement which does not use it.
    pub clear: Tile,
    /// The lanes that hold a placement.
    pub filled: Bits512,
    /// By lane: its column group.
    pub group: [u16; LANES],
    /// In this many blocks, lanes `l` and `l ^ 2` are twins: they have one group, so their counts
    /// can be added before they go to its cells.
    pub twin_blocks: usize,
}

impl Leaf {
    const BLOCK: usize = 32;

    /// For the guard on memory.
    #[inline(always)]
    fn add_to(&self, sum: &mut Bits512) {
        self.clear.iter().for_each(|lanes| sum.wrapping_add(lanes));
        sum.wrapping_add(&self.filled);
        cast_slice(&self.group).iter().for_each(|&bytes| sum.wrapping_add(&Bits512(bytes)));
    }

    /// A block is the lanes that the tally transposes together.
    #[inline(always)]
    pub fn block(lane: usize) -> usize {
        lane % 2 * 8 + lane / 8 % 8
    }

    /// The lane of a leaf's `i`th placement. Blocks fill in turn, and neighbours become twins.
    #[inline(always)]
    fn lane(i: usize) -> usize {
        i % Self::BLOCK / 4 * 64 + i / Self::BLOCK % 8 * 8 + i % 4 * 2 + i / (8 * Self::BLOCK)
    }
}

/// The tree in pre-order. A walk keeps one list of probes per depth.
#[derive(Clone, Copy)]
pub(crate) enum Step {
    /// The list below this depth is the one at it, without the probes that have this signature bit.
    Branch { depth: usize, bit: usize },
    /// The list at this depth meets the next leaf.
    Leaf { depth: usize },
}

#[derive(Default)]
pub(crate) struct Tree {
    pub steps: Vec<Step>,
    pub leaves: Vec<Leaf>,
    /// By signature bit: its diagonal. Eight consecutive rising ones, then eight falling ones.
    pub signature: [usize; SIGNATURE_BITS],
    /// How many column groups it holds.
    pub groups: usize,
    /// The checksum of the tree as it was built, if it is guarded.
    seal: Option<(u8, usize)>,
}

struct Builder<'a> {
    tree: Tree,
    /// By signature bit: the length of its diagonal, as a guide to how many probes will use it.
    lengths: [f32; SIGNATURE_BITS],
    stop: &'a Stop,
    /// Buffers for [`Self::pair_up`]. By group: one more than the index of its lone placement.
    lone: Vec<u32>,
    paired: List,
}

impl Tree {
    #[inline(always)]
    pub fn new<V: Vector>(
        _: Has<V>,
        wanted: Wanted,
        placements: &mut Placements,
        stop: &Stop,
    ) -> Result<Self, Stopped> {
        let list = &mut List::default();
        let listed = placements.generate::<V>(wanted, |_, _| 0, &[1], list, stop)?;
        // The tags become group numbers, and the end marks go.
        let (mut len, mut group) = (0, 0);
        for i in 0..listed {
            let is_end = list.tags[i] == 1;
            (list.diagonals[len], list.tags[len]) = (list.diagonals[i], group);
            len += usize::from(!is_end);
            group += u64::from(is_end);
        }

        // Probes use the middle diagonals most, so those make the signature.
        let middle = wanted.quarter.middle_diagonals();
        let width = wanted.quarter.width as f32;
        let first = middle.map(|middle| (middle - 3.5).round());
        let signature =
            std::array::from_fn(|bit| bit / 8 * 32 + (first[bit / 8] as usize + bit % 8) % 32);
        let length = |bit: usize| {
            1.0 - (first[bit / 8] + (bit % 8) as f32 - middle[bit / 8]).abs() / width.max(5.0)
        };

        let leaves = Vec::with_capacity(len.div_ceil(LANES));
        let tree =
            Self { steps: Vec::new(), leaves, signature, groups: wanted.groups.len(), seal: None };
        let (lengths, lone) = (std::array::from_fn(length), vec![0; tree.groups]);
        let mut builder = Builder { tree, lengths, stop, lone, paired: List::default() };
        let mut deeper: [List; SIGNATURE_BITS] = Default::default();
        let left = builder.grow::<V>(list, len, &mut deeper, 0)?;
        if left > 0 {
            let twins = builder.pair_up(list, left);
            builder.add_leaf::<V>(0..left, twins, 0);
        }
        Ok(builder.tree)
    }

    /// Puts it under the guard on memory.
    pub fn sealed(self, isa: Isa) -> Self {
        Self { seal: Some(self.checksum(isa)), ..self }
    }

    /// Whether no bit has flipped since it was sealed.
    pub fn is_intact(&self, isa: Isa) -> bool {
        self.seal.is_none_or(|seal| seal == self.checksum(isa))
    }

    fn checksum(&self, isa: Isa) -> (u8, usize) {
        let leaves = vectorised!(isa, |_has| {
            let mut sum = Bits512::ZERO;
            for leaf in &self.leaves {
                leaf.add_to(&mut sum);
            }
            byte_sum(&sum.0)
        });
        let mut shape = self.leaves.iter().fold(0, |all, leaf| all ^ leaf.twin_blocks);
        for &step in &self.steps {
            shape = shape.wrapping_mul(3).wrapping_add(match step {
                Step::Branch { depth, bit } => depth ^ bit << 8 ^ 1 << 16,
                Step::Leaf { depth } => depth,
            });
        }
        (leaves, shape)
    }
}

impl Builder<'_> {
    /// Makes full leaves of the first `len` placements of `list`, which all use the signature bits
    /// in `shared`. Returns how many are left at the start of the list, for a node nearer the root.
    fn grow<V: Vector>(
        &mut self,
        list: &mut List,
        mut len: usize,
        deeper: &mut [List],
        shared: u16,
    ) -> Result<usize, Stopped> {
        let depth = shared.count_ones() as usize;
        while let Some((bit, users)) = outline!(V, self.best_branch(&list.diagonals[..len], shared))
        {
            self.stop.check()?;
            let (branch, deeper) = deeper.split_first_mut().expect("each depth takes a new bit");
            branch.make_room(users);
            outline!(V, split_off::<V>(list, len, self.tree.signature[bit], branch));
            len -= users;

            self.tree.steps.push(Step::Branch { depth, bit });
            let left = self.grow::<V>(branch, users, deeper, shared | 1 << bit)?;
            list.diagonals[len..][..left].copy_from_slice(&branch.diagonals[..left]);
            list.tags[len..][..left].copy_from_slice(&branch.tags[..left]);
            len += left;
        }
        if len >= LANES {
            let twins = self.pair_up(list, len);
            let full = len - len % LANES;
            for first in (0..full).step_by(LANES) {
                self.add_leaf::<V>(first..first + LANES, twins, depth);
            }
            list.diagonals[..len - full].copy_from_slice(&self.paired.diagonals[full..len]);
            list.tags[..len - full].copy_from_slice(&self.paired.tags[full..len]);
        }
        Ok(len % LANES)
    }

    /// Copies `len` placements to `paired`: first those that make pairs of one group, whose number
    /// it returns, and then the lone ones.
    fn pair_up(&mut self, list: &List, len: usize) -> usize {
        self.paired.make_room(len);
        let mut end = 0;
        let mut put = |i: usize, at: usize| {
            (self.paired.diagonals[at], self.paired.tags[at]) = (list.diagonals[i], list.tags[i]);
        };
        for (i, &group) in list.tags[..len].iter().enumerate() {
            let lone = &mut self.lone[group as usize];
            put((*lone as usize).saturating_sub(1), end);
            put(i, end + 1);
            end += 2 * usize::from(*lone != 0);
            *lone = if *lone == 0 { i as u32 + 1 } else { 0 };
        }
        let twins = end;
        for &group in &list.tags[..len] {
            let lone = std::mem::take(&mut self.lone[group as usize]) as usize;
            put(lone.saturating_sub(1), end);
            end += usize::from(lone != 0);
        }
        twins
    }

    /// Makes a leaf of some of `paired`, whose first `twins` are in pairs.
    fn add_leaf<V: Vector>(&mut self, lanes: Range<usize>, twins: usize, depth: usize) {
        let List { diagonals, tags } = &self.paired;
        let mut leaf = outline!(V, slice::<V>(&diagonals[lanes.clone()], &tags[lanes.clone()]));
        leaf.twin_blocks = twins.saturating_sub(lanes.start) / Leaf::BLOCK;
        self.tree.steps.push(Step::Leaf { depth });
        self.tree.leaves.push(leaf);
    }

    /// The signature bit that spares the most tests, and its users, if they fill a leaf.
    #[inline(always)]
    fn best_branch(&self, placements: &[u64], shared: u16) -> Option<(usize, usize)> {
        if placements.len() < LANES {
            return None;
        }
        let spacing = placements.len() / SAMPLE + 1;
        let signature = &self.tree.signature;
        let mut sampled = [0; SIGNATURE_BITS];
        for run in placements.chunks(SAMPLE_RUN).step_by(spacing) {
            // Byte `b` of `counts[k]` counts the users of diagonal `8b + k`.
            let mut counts = [0_u64; 8];
            for used in run {
                for k in 0..8 {
                    counts[k] += used >> k & 0x0101_0101_0101_0101;
                }
            }
            for (sum, diagonal) in sampled.iter_mut().zip(signature) {
                *sum += usize::from(counts[diagonal % 8].to_le_bytes()[diagonal / 8 % 8]);
            }
        }
        let gain = |&bit: &usize| sampled[bit] as f32 * self.lengths[bit];
        let bit = (0..SIGNATURE_BITS)
            .filter(|&bit| shared >> bit & 1 == 0 && sampled[bit] * spacing >= LANES)
            .max_by(|a, b| gain(a).total_cmp(&gain(b)))?;
        let users = if spacing == 1 {
            sampled[bit]
        } else {
            placements.iter().map(|used| (used >> signature[bit] & 1) as usize).sum()
        };
        (users >= LANES).then_some((bit, users))
    }
}

/// Moves the users of a diagonal to `branch`, and closes up the rest.
#[inline(always)]
fn split_off<V: Vector>(list: &mut List, len: usize, diagonal: usize, branch: &mut List) {
    let diagonal = V::splat64(1 << diagonal);
    let (mut moved, mut kept) = (0, 0);
    for at in (0..len).step_by(V::LANES64) {
        let (diagonals, tags) = (V::load(&list.diagonals[at..]), V::load(&list.tags[at..]));
        let present = all((len - at).min(V::LANES64) as u32);
        let users = !(diagonals & diagonal).zero64() & present;
        diagonals.pack64(users, &mut branch.diagonals[moved..]);
        tags.pack64(users, &mut branch.tags[moved..]);
        diagonals.pack64(present ^ users, &mut list.diagonals[kept..]);
        tags.pack64(present ^ users, &mut list.tags[kept..]);
        moved += users.count_ones() as usize;
        kept += (present ^ users).count_ones() as usize;
    }
}

/// Turns up to 512 placements on their side.
#[inline(always)]
fn slice<V: Vector>(diagonals: &[u64], groups: &[u64]) -> Leaf {
    let mut leaf = Leaf::zeroed();
    let words: &mut [u64; LANES] = bytemuck::cast_mut(&mut leaf.clear);
    for (i, (used, &group)) in diagonals.iter().zip(groups).enumerate().take(LANES) {
        let lane = Leaf::lane(i);
        (words[lane % 64 * 8 + lane / 64], leaf.group[lane]) = (!used, group as u16);
    }
    transpose_bits::<V>(&mut leaf.clear);
    // No placement uses every diagonal.
    for clear in &leaf.clear {
        leaf.filled.0.iter_mut().zip(clear.0).for_each(|(filled, clear)| *filled |= clear);
    }
    leaf
}
