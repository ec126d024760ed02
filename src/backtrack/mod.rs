//! Bitmask backtracking. The placements of the first few rows are independent subtrees, and each
//! is a unit; on an empty board, a subtree also stands for its mirror image.

pub(crate) mod list;
mod search;
mod state;
#[cfg(test)]
mod tests;
pub(crate) mod turns;

use state::{Row, State};

use crate::bits::{all, ones};
use crate::board::open::{Columns, OpenSquares};
use crate::board::{Board, MAX_SIZE};
use crate::engine::layout::Layout;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Sample, Work};
use crate::error::{Error, Result};
use crate::reference;
use crate::reference::picks::{Picks, Recountable};
use crate::simd::Isa;
use crate::system::Stopwatch;

/// The most subtrees that a split may have, at any row down to its depth.
const MAX_SUBTREES: usize = 1 << 24;

/// Modelled seconds per partial placement.
const NODE_COST: f64 = 0.3e-9;

/// The rows that a sample searches in full.
const SAMPLED_ROWS: usize = 14;

pub(crate) struct Backtrack {
    isa: Isa,
    n: u32,
    open: OpenSquares,
    rows: Vec<Row>,
    /// How many of `rows` the subtrees have filled.
    depth: usize,
    mirror: bool,
    /// In lexicographic order.
    subtrees: Vec<State>,
    layout: Layout,
}

/// The modelled seconds of a whole search without symmetry. The same board gives the same figure.
pub(crate) fn cost(open: &OpenSquares) -> f64 {
    let rows = Row::all_free(open);
    let mut random = fastrand::Rng::with_seed(0);
    let walks = if rows.len() < 16 { 16 } else { 1024 };
    let mut nodes = 0.0;
    for _ in 0..walks {
        State::default().random_descent(&rows, &mut random, |ways| nodes += ways);
    }
    NODE_COST * nodes / f64::from(walks)
}

/// The modelled seconds of a search of a board that is so small, or has so many queens, that one
/// thread ends it within moments. It takes no time to find out.
pub(crate) fn tiny_cost(board: &Board) -> Option<f64> {
    let rows = (board.size() as i32).saturating_sub(board.queens().count() as i32);
    // The empty board of size 8 has some 2,000 partial placements.
    (rows <= 13 && board.size() <= MAX_SIZE).then(|| NODE_COST * 2000.0 * 4.5_f64.powi(rows - 8))
}

impl Backtrack {
    /// Without `split_rows`, it splits deep enough to feed many threads and keep units short.
    pub fn new(board: &Board, split_rows: Option<u32>, mirror: bool, isa: Isa) -> Result<Self> {
        let (n, open) = (board.size(), OpenSquares::of(board));
        if let Some(rows) = split_rows.filter(|&rows| rows > n) {
            return Err(Error::invalid(format!(
                "cannot split on {rows} rows: the board has only {n}"
            )));
        }
        let rows = Row::all_free(&open);
        let subtrees = vec![State::default()];
        let layout = Layout::uniform(0, 0.0);
        let mut plan = Self { isa, n, open, rows, depth: 0, mirror, subtrees, layout };
        while let Some(&row) = plan.rows.get(plan.depth) {
            let choices = |state: State| state.open(row) & plan.unmirrored(state);
            let len: usize =
                plan.subtrees.iter().map(|&state| choices(state).count_ones() as usize).sum();
            let rows_left = plan.rows.len() - plan.depth;
            let goes_deeper = match split_rows {
                Some(rows) => plan.depth < rows as usize,
                None => {
                    plan.depth < 2
                        || rows_left > 13 && len <= 50_000
                        || rows_left > 17 && len <= 4_000_000
                }
            };
            if !goes_deeper {
                break;
            } else if len > MAX_SUBTREES {
                return Err(Error::invalid(format!(
                    "the split is too large to hold: {} rows already make {len} subtrees, and the limit is {MAX_SUBTREES}",
                    plan.depth + 1
                )));
            }
            let mut deeper = Vec::with_capacity(len);
            for &state in &plan.subtrees {
                deeper.extend(ones(choices(state)).map(|column| state.place(row, column)));
            }
            (plan.subtrees, plan.depth) = (deeper, plan.depth + 1);
        }
        let units = plan.subtrees.len() as u64;
        // A lone unit is not weighed against any other, so sampling its cost would be wasted.
        let cost = tiny_cost(board).filter(|_| units == 1).unwrap_or_else(|| cost(&plan.open));
        let unit_cost = 1e-6 + cost / if mirror { 2.0 } else { 1.0 } / units.max(1) as f64;
        plan.layout = Layout::of_subtrees(units, unit_cost);
        Ok(plan)
    }

    pub fn split_rows(&self) -> u32 {
        self.depth as u32
    }

    /// Fills in the upper rows of the subtree that has the masks `wanted`, and so many `twins`
    /// before it that have them too.
    fn find_queens(
        &self,
        wanted: State,
        twins: usize,
        queens: &mut Columns,
        stop: &Stop,
    ) -> Result<(), Stopped> {
        let mut placements = vec![(State::default(), *queens)];
        for &row in &self.rows[..self.depth] {
            stop.check()?;
            let mut deeper = Vec::new();
            for (state, mut queens) in placements {
                for column in ones(state.open(row) & self.unmirrored(state) & wanted.columns) {
                    queens[row.number as usize] = column as u8;
                    deeper.push((state.place(row, column), queens));
                }
            }
            placements = deeper;
        }
        let found = placements.into_iter().filter(|&(state, _)| state == wanted).nth(twins);
        *queens = found.expect("every subtree is a placement").1;
        Ok(())
    }

    /// Whether a placement is its own mirror image: it is empty, or one queen in the middle.
    fn is_symmetric(&self, state: State) -> bool {
        state.columns == 0 || self.n % 2 == 1 && state.columns == 1 << (self.n / 2)
    }

    /// The columns of the next row that do not mirror an earlier choice.
    fn unmirrored(&self, state: State) -> u32 {
        if self.mirror && self.is_symmetric(state) { all(self.n.div_ceil(2)) } else { !0 }
    }

    fn weight(&self, state: State) -> u128 {
        if self.mirror && !self.is_symmetric(state) { 2 } else { 1 }
    }
}

impl Work for Backtrack {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, unit: u64, (): &mut (), stop: &Stop) -> Result<u128, Stopped> {
        let (state, rows) = (self.subtrees[unit as usize], &self.rows[self.depth..]);
        if self.mirror && self.is_symmetric(state) && !rows.is_empty() {
            // The left half of the next row stands for the right one too, and the middle for itself.
            let [left, middle] = [all(self.n / 2), (self.n % 2) << (self.n / 2)];
            let count = |first| search::count(self.isa, rows, state, first, stop);
            return Ok(2 * count(left)?
                + if state.columns == 0 && middle != 0 { count(middle)? } else { 0 });
        }
        Ok(self.weight(state) * search::count(self.isa, rows, state, !0, stop)?)
    }
}

impl Recountable for Backtrack {
    /// A subtree keeps only its masks, so its queens are found again as the placement that has
    /// those. Subtrees with equal masks take different placements, in order.
    fn search(&self, unit: u64, picks: &mut Picks, stop: &Stop) -> Result<(), Stopped> {
        let state = self.subtrees[unit as usize];
        let mut queens = self.open.columns();
        if picks.has_points() {
            let twins =
                self.subtrees[..unit as usize].iter().filter(|&&other| other == state).count();
            self.find_queens(state, twins, &mut queens, stop)?;
        }
        let (mut rows, mut attacks) = (Vec::new(), state);
        for &row in &self.rows[self.depth..] {
            rows.push((row.number, attacks.open(row)));
            attacks.left <<= row.gap;
            attacks.right >>= row.gap;
        }
        let weight = self.weight(state);
        reference::backtrack::place(&rows, stop, &mut queens, &mut |_, queens| {
            picks.offer(weight, queens)
        })
    }
}

impl Countable for Backtrack {
    /// The subtrees, with the level above them while they are made, and a buffer per row and
    /// worker.
    fn bytes(&self, threads: usize) -> u64 {
        (size_of_val(&self.subtrees[..]) * 5 / 4 + threads * self.rows.len() * (10 << 10)) as u64
    }

    fn recount_cost(&self, _strip: usize, pace: f64) -> f64 {
        20.0 * pace * self.layout.strips[0].unit_cost
    }

    fn sample(
        &self,
        unit: u64,
        _seconds: f64,
        random: &mut fastrand::Rng,
        (): &mut (),
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        // Deep in a large board few squares are left open, so that more rows are as quick.
        let rows = SAMPLED_ROWS + self.rows.len().saturating_sub(SAMPLED_ROWS) / 4;
        let descended = self.depth..self.rows.len().saturating_sub(rows).max(self.depth);
        let state = self.subtrees[unit as usize];
        let Some((ways, part)) = state.random_descent(&self.rows[descended.clone()], random, drop)
        else {
            return Ok(Sample::default());
        };
        let watch = Stopwatch::start();
        let count = self.weight(state)
            * search::count(self.isa, &self.rows[descended.end..], part, !0, stop)?;
        let seconds = watch.elapsed().as_secs_f64();
        Ok(Sample { count: count as f64, seconds, ..Sample::default() }.times(ways))
    }
}
