//! The search itself: backtracking without branches, a vector of partial placements at a time.
//!
//! Each row has a buffer of placements that are about to put a queen in it. A pass over a buffer
//! does, in every lane:
//!
//! ```text
//! queen = the lowest untried square
//! append the placement with that queen to the next buffer, unless one of the next two rows is shut
//! keep the parent, unless that was its last square
//! ```
//!
//! The search goes down when the next buffer is full, and up when this one runs low. Most of its
//! time goes to packing lanes, a word at a time. So once a placement has only its last rows to
//! fill, it keeps their open squares, in one word, in place of its diagonals, in two.

use bytemuck::{Zeroable, zeroed_vec};

use super::groups::Group;
use super::route::{Route, Waypoint};
use super::totals::Totals;
use crate::bits::all;
use crate::engine::stop::{Stop, Stopped};
use crate::simd::{Has, Vector, outline};

/// Smaller buffers make passes too short to pay for starting them.
const FULL: usize = 1024;
const LOW: usize = FULL / 2;

/// A placement is three words. This one has, from the low end and `width` bits each, the untried
/// squares of its next row and the columns taken in that row's quarter; then its group's slot.
const CHOICES: usize = 0;
/// The diagonals in use.
const RISING: usize = 1;
const FALLING: usize = 2;
/// From the last common row on, this replaces the diagonals: the open squares of both last rows.
const LAST_OPEN: usize = 1;
/// A leaf, which lacks only its last row, has no choices: just its columns and slot. Its third word
/// is scratch space.
const TAKEN: usize = 0;
const TOTALS: usize = 2;

#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(64))]
struct Buffer {
    words: [[u32; 2 * FULL + 16]; 3],
    len: usize,
}

impl Buffer {
    /// Takes off the latest placements, and returns where they start and how many vectors they are.
    /// A lone partial vector is filled up with `blank`.
    #[inline(always)]
    fn take_latest<V: Vector>(&mut self, blank: [u32; 2]) -> (usize, usize) {
        if self.len < V::LANES32 {
            for (words, blank) in self.words.iter_mut().zip(blank) {
                V::splat32(blank).store(&mut words[self.len..]);
            }
            self.len = V::LANES32;
        }
        let vectors = self.len.min(FULL) / V::LANES32;
        (self.len - vectors * V::LANES32, vectors)
    }

    #[inline(always)]
    fn load<V: Vector>(&self, word: usize, at: usize) -> V {
        V::load(&self.words[word][at % (2 * FULL)..])
    }

    #[inline(always)]
    fn load_all<V: Vector>(&self, at: usize) -> [V; 3] {
        [self.load(CHOICES, at), self.load(RISING, at), self.load(FALLING, at)]
    }

    /// Writes the lanes in `mask` from `at` on, and returns their end.
    #[inline(always)]
    fn pack<V: Vector, const WORDS: usize>(
        &mut self,
        at: usize,
        words: [V; WORDS],
        mask: u32,
    ) -> usize {
        for word in 0..WORDS {
            words[word].pack32(mask, &mut self.words[word][at % (2 * FULL)..]);
        }
        at + mask.count_ones() as usize
    }
}

#[derive(Default)]
pub(super) struct Descent {
    buffers: Vec<Buffer>,
}

impl Descent {
    /// Tallies every placement of the route's common rows whose outer quarter is on one of
    /// `groups`.
    #[inline(always)]
    pub fn run<V: Vector>(
        &mut self,
        _: Has<V>,
        route: &Route,
        groups: &[Group],
        tally: &mut Totals,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        // The last buffer has the leaves.
        let (rows, width) = (route.rows.len() + 1, route.width);
        if self.buffers.len() < rows {
            self.buffers = zeroed_vec(rows);
        }
        let buffers = &mut self.buffers[..rows];
        buffers.iter_mut().for_each(|buffer| buffer.len = 0);
        for (&Group { set: group, .. }, slot) in groups.iter().zip(0..) {
            // The outer quarter is held to its group by taking all other columns from the start.
            let untried = u32::from(group) & route.rows[0].open;
            let taken = u32::from(group) ^ all(width);
            let Buffer { words, len } = &mut buffers[0];
            words[CHOICES][*len] = untried | (taken | slot << width) << width;
            (words[RISING][*len], words[FALLING][*len]) = (0, 0);
            *len += usize::from(untried != 0);
        }

        // The buffers above `top` are empty for good.
        let (mut depth, mut top) = (0, 0);
        while top < rows {
            match &mut buffers[depth..] {
                [parents, ..] if parents.len == 0 && depth == top => {
                    (depth, top) = (depth + 1, top + 1)
                }
                [parents, ..] if parents.len < LOW && depth > top => depth -= 1,
                [_, children, ..] if children.len >= FULL => depth += 1,

                [leaves] => outline!(V, count_squares::<V>(leaves, tally)),
                rest if route.edge > 0 && depth >= route.outer_rows => {
                    advance::<V, true>(rest, route, depth, stop)?
                }
                rest => advance::<V, false>(rest, route, depth, stop)?,
            }
        }
        Ok(())
    }
}

/// One pass over the first of `buffers`. It is `WIDE` in the inner quarter of a wide window.
#[inline(always)]
fn advance<V: Vector, const WIDE: bool>(
    buffers: &mut [Buffer],
    route: &Route,
    depth: usize,
    stop: &Stop,
) -> Result<(), Stopped> {
    match buffers {
        [parents, leaves] => outline!(V, finish::<V, WIDE>(parents, leaves, route)),
        [parents, children, _] => {
            outline!(V, pass::<V, true, WIDE>(parents, children, route, depth))
        }
        [parents, children, ..] => {
            stop.check()?;
            outline!(V, pass::<V, false, WIDE>(parents, children, route, depth));
        }
        _ => unreachable!("only leaves have no children"),
    }
    Ok(())
}

#[inline(always)]
fn lowest_bit<V: Vector>(set: V) -> V {
    set & V::zero().sub32(set)
}

/// Tries one more square for each of the latest parents.
#[inline(always)]
fn pass<V: Vector, const FEEDS_LAST: bool, const WIDE: bool>(
    parents: &mut Buffer,
    children: &mut Buffer,
    route: &Route,
    depth: usize,
) {
    let &Route { width, edge, .. } = route;
    let (row, next) = (route.rows[depth], route.rows[depth + 1]);
    // Looking ahead stays within the next row's quarter; at its end, that row is tested twice.
    let after_next = if depth + 2 == route.outer_rows {
        next
    } else {
        *route.rows.get(depth + 2).unwrap_or(&next)
    };
    // The inner quarter starts with all of its columns free.
    let still_taken = V::splat32(if depth + 1 == route.outer_rows { !all(width) } else { !0 });
    let [first_last, second_last] = route.last_rows;

    // A blank has one choice, and every diagonal in use.
    let (start, vectors) = parents.take_latest::<V>([1, !0]);
    let (mut kept, mut born) = (start, children.len);
    let mut ahead = parents.load_all::<V>(start);
    for vector in 1..vectors + 1 {
        // Loading early keeps the next parents from waiting for the stores below.
        let parent = std::mem::replace(&mut ahead, parents.load_all(start + vector * V::LANES32));
        let queen = lowest_bit(parent[CHOICES]);
        let mut taken = parent[CHOICES].shr32(width) | queen;
        if !FEEDS_LAST {
            taken = taken & still_taken;
        }
        let rising = parent[RISING] | queen.shl32(row.rising);
        let falling = parent[FALLING] | queen.shl32(row.falling);
        let lines = [shut::<V, WIDE>(taken, edge), rising, falling];

        let untried = open(next, lines);
        let choices = untried | taken.shl32(width);
        born = if FEEDS_LAST {
            let last_open = open(first_last, lines) | open(second_last, lines).shl32(16);
            children.pack(born, [choices, last_open], untried.min32(last_open).nonzero32())
        } else {
            children.pack(
                born,
                [choices, rising, falling],
                untried.min32(open(after_next, lines)).nonzero32(),
            )
        };
        let rest = parent[CHOICES] ^ queen;
        let unfinished = (rest & V::splat32(all(width))).nonzero32();
        kept = parents.pack(kept, [rest, parent[RISING], parent[FALLING]], unfinished);
    }
    (parents.len, children.len) = (kept, born);
}

/// The columns that some taken ones rule out, and perhaps bits beyond the window. No board has
/// both ends of a wide window, so each shuts the other.
#[inline(always)]
fn shut<V: Vector, const WIDE: bool>(taken: V, edge: u32) -> V {
    if WIDE { taken | taken.shl32(edge) | taken.shr32(edge) & V::splat32(1) } else { taken }
}

#[inline(always)]
fn open<V: Vector>(row: Waypoint, [taken, rising, falling]: [V; 3]) -> V {
    V::splat32(row.open).and_not(taken | rising.shr32(row.rising) | falling.shr32(row.falling))
}

/// As [`pass`], for the last common row.
#[inline(always)]
fn finish<V: Vector, const WIDE: bool>(parents: &mut Buffer, leaves: &mut Buffer, route: &Route) {
    let &Route { width, edge, .. } = route;
    let row = route.rows[route.rows.len() - 1];
    let [first_apart, second_apart] = route.last_rows.map(|last| last.rising.abs_diff(row.rising));

    let (start, vectors) = parents.take_latest::<V>([1, 0]);
    let (mut kept, mut born) = (start, leaves.len);
    for at in (0..vectors).map(|vector| start + vector * V::LANES32) {
        let (choices, last_open): (V, V) = (parents.load(CHOICES, at), parents.load(LAST_OPEN, at));
        let queen = lowest_bit(choices);
        let column = shut::<V, WIDE>(queen, edge);
        let first =
            (column | queen.shl32(first_apart) | queen.shr32(first_apart)) & V::splat32(0xFFFF);
        let second = (column | queen.shl32(second_apart) | queen.shr32(second_apart)).shl32(16);
        let open = last_open.and_not(first | second);
        born = leaves.pack(born, [choices.shr32(width) | queen, open], open.nonzero32());

        let rest = choices ^ queen;
        kept = parents.pack(kept, [rest, last_open], (rest & V::splat32(all(width))).nonzero32());
    }
    (parents.len, leaves.len) = (kept, born);
}

/// Counts one more open square of each of the latest leaves. A blank counts for the empty set.
#[inline(always)]
fn count_squares<V: Vector>(leaves: &mut Buffer, tally: &mut Totals) {
    let (start, vectors) = leaves.take_latest::<V>([0, 0]);
    let (mut kept, len) = (start, vectors * V::LANES32);
    for offset in (0..vectors).map(|vector| vector * V::LANES32) {
        let (taken, open): (V, V) =
            (leaves.load(TAKEN, start + offset), leaves.load(LAST_OPEN, start + offset));
        let square = lowest_bit(open);
        let set = taken | square.shr32(16) | square & V::splat32(0xFFFF);
        let table = V::zero().sub32(square.shr32(16)).shr32(31);
        table.select(set, V::splat32(1)).store(&mut leaves.words[TOTALS][offset % FULL..]);
        kept = leaves.pack(kept, [taken, open ^ square], (open ^ square).nonzero32());
    }
    leaves.len = kept;
    tally.add(&leaves.words[TOTALS][..len]);
}
