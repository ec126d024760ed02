//! The sliced side of a join: placements sorted into a tree, with 512 to a leaf.
//!
//! Under one branch of every node, all placements use one diagonal. A probe that uses it too can
//! skip that branch.

use bytemuck::Zeroable;

use super::placements::{List, Placements, Wanted};
use crate::bits::all;
use crate::simd::{Line, Tile, Vector, outline, transpose_bits};
use crate::stop::{Stop, Stopped};

/// Placements in a leaf: one per bit of a line.
pub(super) const LANES: usize = 512;

/// How many diagonals a tree may branch on. A probe carries one bit for each.
pub(super) const SIGNATURE_BITS: usize = 16;

#[derive(Zeroable)]
pub(super) struct Leaf {
    /// By diagonal: the lanes that hold a placement which does not use it.
    pub clear: Tile,
    /// The lanes that hold a placement.
    pub filled: Line,
    /// By lane: its column group.
    pub group: [u16; LANES],
}

/// The tree in pre-order. A walk keeps one list of probes per depth.
#[derive(Clone, Copy)]
pub(super) enum Step {
    /// The list one deeper is this one without the probes that have this signature bit.
    Branch { depth: usize, bit: usize },
    /// The list at this depth meets the next leaf.
    Leaf { depth: usize },
}

#[derive(Default)]
pub(super) struct Tree {
    pub steps: Vec<Step>,
    pub leaves: Vec<Leaf>,
    /// By signature bit: its diagonal. Eight consecutive rising ones, then eight falling ones.
    pub signature: [usize; SIGNATURE_BITS],
    /// How many column groups it holds.
    pub groups: usize,
}

struct Builder<'a> {
    tree: Tree,
    /// By signature bit: the placements that use it, as a guess at how many probes will.
    usage: [usize; SIGNATURE_BITS],
    stop: &'a Stop,
}

impl Tree {
    #[inline(always)]
    pub fn build<V: Vector>(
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

        let mut usage = [0; 64];
        for &diagonals in list.diagonals[..len].iter().step_by(len / 2048 + 1) {
            usage
                .iter_mut()
                .zip(0..)
                .for_each(|(users, d)| *users += (diagonals >> d & 1) as usize);
        }
        let window = |way: usize, first: usize| (first..first + 8).map(move |d| 32 * way + d % 32);
        let busiest =
            |way| (0..32).max_by_key(|&first| window(way, first).map(|d| usage[d]).sum::<usize>());
        let windows = [0, 1].map(|way| busiest(way).unwrap_or(0));
        let signature = std::array::from_fn(|bit| bit / 8 * 32 + (windows[bit / 8] + bit % 8) % 32);

        let leaves = Vec::with_capacity(len.div_ceil(LANES));
        let tree = Self { steps: Vec::new(), leaves, signature, groups: wanted.groups.len() };
        let mut builder = Builder { tree, usage: signature.map(|diagonal| usage[diagonal]), stop };
        let mut deeper: [List; SIGNATURE_BITS] = Default::default();
        builder.grow::<V>(list, len, &mut deeper, 0)?;
        Ok(builder.tree)
    }
}

impl Builder<'_> {
    /// Adds the first `len` placements of `list`, which all use the signature bits in `shared`.
    fn grow<V: Vector>(
        &mut self,
        list: &mut List,
        mut len: usize,
        deeper: &mut [List],
        shared: u32,
    ) -> Result<(), Stopped> {
        let depth = shared.count_ones() as usize;
        while let Some((bit, taken)) =
            outline!(V, self.best_branch::<V>(&list.diagonals, len, shared))
        {
            self.stop.check()?;
            let (branch, deeper) = deeper.split_first_mut().expect("each depth takes a new bit");
            outline!(V, split_off::<V>(list, len, self.tree.signature[bit], branch, taken));
            len -= taken;
            self.tree.steps.push(Step::Branch { depth, bit });
            self.grow::<V>(branch, taken, deeper, shared | 1 << bit)?;
        }
        for start in (0..len).step_by(LANES) {
            let lanes = start..len.min(start + LANES);
            self.tree.steps.push(Step::Leaf { depth });
            self.tree
                .leaves
                .push(outline!(V, slice::<V>(&list.diagonals[lanes.clone()], &list.tags[lanes])));
        }
        Ok(())
    }

    /// The signature bit that spares the most tests, and how many of its users to branch off:
    /// whole leaves, so that only the tree's last leaf has empty lanes.
    #[inline(always)]
    fn best_branch<V: Vector>(
        &self,
        diagonals: &[u64],
        len: usize,
        shared: u32,
    ) -> Option<(usize, usize)> {
        let (mut best, mut best_gain) = (None, 0);
        for bit in (0..SIGNATURE_BITS).filter(|bit| shared >> bit & 1 == 0) {
            let diagonal = self.tree.signature[bit];
            let users: u64 = diagonals[..len].iter().map(|used| used >> diagonal & 1).sum();
            let leaves = users as usize / LANES;
            if leaves * self.usage[bit] > best_gain {
                (best, best_gain) = (Some((bit, leaves * LANES)), leaves * self.usage[bit]);
            }
        }
        best
    }
}

/// Moves the first `wanted` users of a diagonal to `branch`, and closes up the rest.
#[inline(always)]
fn split_off<V: Vector>(
    list: &mut List,
    len: usize,
    diagonal: usize,
    branch: &mut List,
    wanted: usize,
) {
    branch.make_room(wanted);
    let diagonal = V::splat64(1 << diagonal);
    let (mut moved, mut kept) = (0, 0);
    for at in (0..len).step_by(V::LANES64) {
        let (diagonals, tags) = (V::load(&list.diagonals[at..]), V::load(&list.tags[at..]));
        let present = all((len - at).min(V::LANES64) as u32);
        let mut users =
            !(diagonals & diagonal).zero64() & present & if moved < wanted { !0 } else { 0 };
        while moved + users.count_ones() as usize > wanted {
            users &= users - 1;
        }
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
    for (lane, (used, &group)) in diagonals.iter().zip(groups).enumerate().take(LANES) {
        (words[lane % 64 * 8 + lane / 64], leaf.group[lane]) = (!used, group as u16);
    }
    transpose_bits::<V>(&mut leaf.clear);
    let filled =
        |word: usize| !u64::MAX.unbounded_shl(groups.len().saturating_sub(64 * word) as u32);
    leaf.filled = bytemuck::cast(std::array::from_fn::<u64, 8, _>(filled));
    leaf
}
