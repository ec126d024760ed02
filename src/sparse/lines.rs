//! The search once lines are short: every row and column is a 16-bit lane, with a bit for each of
//! its open squares, and a queen is one AND with a mask made beforehand.
//!
//! ```text
//! while some lanes have one bit left: AND the masks of those squares
//! if a lane is zero: drop the branch
//! else: branch on a lane with the fewest bits, the one whose masks touch the most tight lanes
//! ```

use bytemuck::{Pod, Zeroable};

use super::search::{Ended, Found};
use crate::bits::ones;
use crate::board::open::{Columns, OpenSquares};
use crate::board::square::Square;
use crate::engine::stop::Stop;
use crate::simd::Vector;

/// The most open squares that a lane can hold.
const LONGEST: usize = 16;
/// Lane `r` is row `r`, and lane `64 + c` is column `c`.
const LANES: usize = 128;
/// Lanes with up to this many squares are tight.
const TIGHT: usize = 5;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(64))]
struct Lanes([u16; LANES]);

/// A set of lanes.
type LaneSet = u128;

#[derive(Clone, Copy)]
pub(super) struct Branch {
    lanes: Lanes,
    /// The lanes that have their queen, or are not in use.
    done: LaneSet,
}

#[derive(Clone, Copy)]
struct Place {
    square: Square,
    /// Its bit in its row's lane and in its column's; none in a lane that is not in use.
    bits: [u16; 2],
}

impl Place {
    fn lanes(self) -> [usize; 2] {
        [self.square.row as usize, 64 + self.square.column as usize]
    }
}

/// The masks for a board and all the branches below it.
pub(super) struct Lines {
    root: OpenSquares,
    used: LaneSet,
    places: Vec<Place>,
    /// By place: the squares that a queen there leaves open, its own included.
    masks: Vec<Lanes>,
    /// By lane and bit: its place.
    place_of: [[u16; LONGEST]; LANES],
}

impl Lines {
    /// `None` unless all rows or all columns are short. Those then decide what is a solution, and a
    /// long line that crosses them can go without a lane.
    pub fn of(root: &OpenSquares) -> Option<Self> {
        let squares = || root.free_rows().flat_map(|row| root.squares_of(row));
        let mut sizes = [0; LANES];
        for Square { row, column } in squares() {
            sizes[row as usize] += 1;
            sizes[64 + column as usize] += 1;
        }
        if sizes.chunks(64).all(|sizes| sizes.iter().any(|&size| size > LONGEST)) {
            return None;
        }
        let (mut used, mut lens, mut place_of) = (0, [0; LANES], [[0; LONGEST]; LANES]);
        let (mut places, mut on_line) = (Vec::new(), vec![Vec::new(); 4 * LANES]);
        let lines = |Square { row, column }| {
            [row, 128 + column, 256 + row + column, 448 + row - column].map(|line| line as usize)
        };
        for (square, index) in squares().zip(0_u16..) {
            let mut place = Place { square, bits: [0; 2] };
            for (side, lane) in
                place.lanes().into_iter().enumerate().filter(|&(_, lane)| sizes[lane] <= LONGEST)
            {
                (place.bits[side], place_of[lane][lens[lane]]) = (1 << lens[lane], index);
                lens[lane] += 1;
                used |= 1 << lane;
            }
            lines(square).into_iter().for_each(|line| on_line[line].push(place));
            places.push(place);
        }
        let mask = |queen: &Place| {
            let mut mask = Lanes([!0; LANES]);
            for other in lines(queen.square)
                .into_iter()
                .flat_map(|line| &on_line[line])
                .filter(|other| other.square != queen.square)
            {
                other
                    .lanes()
                    .into_iter()
                    .zip(other.bits)
                    .for_each(|(lane, bit)| mask.0[lane] &= !bit);
            }
            mask
        };
        let masks = places.iter().map(mask).collect();
        Some(Self { root: root.clone(), used, places, masks, place_of })
    }

    pub fn covers(&self, open: &OpenSquares) -> bool {
        self.root.rows().iter().zip(open.rows()).all(|(root, open)| open & !root == 0)
    }

    /// A board that these lines cover, as lanes.
    pub fn branch(&self, open: &OpenSquares) -> Branch {
        let mut lanes = Lanes(std::array::from_fn(|lane| u16::from(self.used >> lane & 1 == 0)));
        let is_open = |Square { row, column }| open.rows()[row as usize] >> column & 1 == 1;
        for place in self.places.iter().filter(|place| is_open(place.square)) {
            place.lanes().into_iter().zip(place.bits).for_each(|(lane, bit)| lanes.0[lane] |= bit);
        }
        Branch { lanes, done: !self.used }
    }

    /// Searches the branches on `stack` and all below them.
    #[inline(always)]
    pub fn search<V: Vector>(
        &self,
        stack: &mut Vec<Branch>,
        found: &mut Found,
        stop: &Stop,
    ) -> Result<(), Ended> {
        while let Some(mut branch) = stack.pop() {
            found.add_branch(stop)?;
            if !self.settle::<V>(&mut branch) {
                continue;
            } else if branch.done == !0 {
                found.add_solution(|| self.columns(&branch.lanes))?;
                continue;
            }
            let (lane, first) = (self.best_lane::<V>(&branch), stack.len());
            for bit in ones(branch.lanes.0[lane]) {
                let mut child = branch;
                self.place::<V>(&mut child, self.place_at(lane, bit));
                stack.push(child);
            }
            found.shuffle(&mut stack[first..]);
        }
        Ok(())
    }

    #[inline(always)]
    fn place_at(&self, lane: usize, bit: u32) -> usize {
        self.place_of[lane % LANES][bit as usize % LONGEST].into()
    }

    #[inline(always)]
    fn place<V: Vector>(&self, branch: &mut Branch, place: usize) {
        let mask = &self.masks[place];
        for part in 0..LANES / V::LANES16 {
            (branch.lanes.part::<V>(part) & mask.part(part))
                .store(&mut branch.lanes.0[part * V::LANES16..]);
        }
        let Square { row, column } = self.places[place].square;
        branch.done |=
            LaneSet::from(1_u64 << (row % 64)) | LaneSet::from(1_u64 << (column % 64)) << 64;
    }

    /// Places all forced queens, and returns whether every lane still has a square. Two that attack
    /// each other empty each other's lanes, so a whole round of them needs only one test.
    #[inline(always)]
    fn settle<V: Vector>(&self, branch: &mut Branch) -> bool {
        loop {
            let before = branch.lanes;
            if zero_lanes::<V>(
                #[inline(always)]
                |part| before.part(part),
            ) != 0
            {
                return false;
            }
            let mut forced = zero_lanes::<V>(
                #[inline(always)]
                |part| without_lowest(before.part(part)),
            ) & !branch.done;
            if forced == 0 {
                return true;
            }
            while forced != 0 {
                let lane = forced.trailing_zeros() as usize % LANES;
                self.place::<V>(branch, self.place_at(lane, before.0[lane].trailing_zeros()));
                forced &= !branch.done;
            }
        }
    }

    #[inline(always)]
    fn best_lane<V: Vector>(&self, Branch { lanes, done }: &Branch) -> usize {
        // By size less 2: the free lanes with no more squares than that.
        let mut tight = [0; TIGHT - 1];
        for part in 0..LANES / V::LANES16 {
            let mut rest = without_lowest::<V>(lanes.part(part));
            for at_most in &mut tight {
                rest = without_lowest(rest);
                *at_most |= LaneSet::from(rest.zero16()) << (part * V::LANES16) & !done;
            }
        }
        let Some(mut fewest) = tight.into_iter().find(|&lanes| lanes != 0) else {
            let free = (0..LANES).filter(|lane| done >> lane & 1 == 0);
            return free.min_by_key(|&lane| lanes.0[lane].count_ones()).unwrap_or(0);
        };
        let mut best = (0, fewest.trailing_zeros() as usize);
        if fewest.is_power_of_two() {
            return best.1;
        }
        while fewest != 0 {
            let (lane, mut score) = (fewest.trailing_zeros() as usize % LANES, 1);
            fewest &= fewest - 1;
            for bit in ones(lanes.0[lane]) {
                let mask = &self.masks[self.place_at(lane, bit)];
                let touched = !zero_lanes::<V>(
                    #[inline(always)]
                    |part| lanes.part::<V>(part).and_not(mask.part(part)),
                );
                // A lane weighs twice as much for each square that it has fewer.
                let mut weight = touched.count_ones();
                for (i, at_most) in tight.into_iter().enumerate() {
                    weight += (touched & at_most).count_ones() << (TIGHT - 2 - i);
                }
                score *= u64::from(weight);
            }
            best = best.max((score, lane));
        }
        best.1
    }

    fn columns(&self, solved: &Lanes) -> Columns {
        let mut columns = self.root.columns();
        for lane in (0..LANES).filter(|lane| self.used >> lane & 1 == 1) {
            let queen = self.places[self.place_at(lane, solved.0[lane].trailing_zeros())].square;
            columns[queen.row as usize] = queen.column as u8;
        }
        columns
    }
}

impl Lanes {
    #[inline(always)]
    fn part<V: Vector>(&self, part: usize) -> V {
        V::load(&self.0[part * V::LANES16..])
    }
}

#[inline(always)]
fn without_lowest<V: Vector>(lanes: V) -> V {
    lanes & lanes.sub16(V::splat32(0x0001_0001))
}

#[inline(always)]
fn zero_lanes<V: Vector>(part: impl Fn(usize) -> V) -> LaneSet {
    let mut zero = 0;
    for i in 0..LANES / V::LANES16 {
        zero |= LaneSet::from(part(i).zero16()) << (i * V::LANES16);
    }
    zero
}
