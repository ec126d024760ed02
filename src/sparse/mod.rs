//! The search for sparse boards. It branches on the row or column with the fewest open squares,
//! places every queen that is then forced, and drops a branch as soon as a row or column is shut.
//! The branches at some depth are the units.

mod branch;
mod found;
mod lines;
pub(crate) mod list;
pub(crate) mod search;
#[cfg(test)]
mod tests;

use fastrand::Rng;

use self::branch::{Branches, choices};
use self::found::{Ended, Found};
use self::search::Search;
use crate::board::open::{Columns, OpenSquares};
use crate::engine::layout::Layout;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::work::{Countable, Sample, Work};
use crate::error::{Error, Result};
use crate::reference;
use crate::reference::picks::{Picks, Recountable};
use crate::simd::Isa;
use crate::system::Stopwatch;

/// Modelled seconds per branch. Fitted so that `auto` hardly ever takes this search where
/// backtracking with AVX-512 is faster.
const BRANCH_COST: f64 = 110e-9;
/// A unit this long pays well for its planning.
const UNIT_COST: f64 = 1e-3;
/// The default split goes no deeper once it has this many units.
const ENOUGH_UNITS: f64 = 4000.0;
const MAX_UNITS: usize = 1 << 22;

pub(crate) struct Sparse {
    isa: Isa,
    branches: Branches,
    layout: Layout,
}

/// The modelled seconds of a whole search. The same board gives the same figure.
///
/// A few walks go down together by random choices. Those that end are replaced by copies of the
/// others, so that the deep levels, which few walks would reach, are sampled too.
pub(crate) fn cost(open: &OpenSquares) -> f64 {
    const WALKS: usize = 8;
    let mut walks = vec![open.clone()];
    let mut random = Rng::with_seed(0);
    let (mut width, mut branches) = (1.0, 0.0);
    while !walks.is_empty() {
        let of = |walk| choices(walk).into_iter().map(move |queen| (walk, queen));
        let mut children = Vec::from_iter(walks.iter().flat_map(of));
        width *= children.len() as f64 / walks.len() as f64;
        branches += width;
        random.shuffle(&mut children);
        let mut tried = 0;
        let children = children.into_iter().inspect(|_| tried += 1);
        let children = children.map(|(walk, queen)| walk.with_queens([queen]));
        walks = children.filter(|child| !child.is_shut()).take(WALKS).collect();
        width *= walks.len() as f64 / f64::from(tried.max(1));
    }
    BRANCH_COST * branches
}

impl Sparse {
    /// `cost` is that of [`cost`]. Without `depth`, the split goes as deep as the work deserves.
    pub fn new(
        open: OpenSquares,
        depth: Option<u32>,
        cost: f64,
        isa: Isa,
        stop: &Stop,
    ) -> Result<Self> {
        let n = open.size();
        if let Some(depth) = depth.filter(|&depth| depth > n) {
            return Err(Error::invalid(format!(
                "cannot split on {depth} lines: the board has only {n} rows"
            )));
        }
        // The model can be far too low, so even a small job has a few units.
        let wanted = (cost / UNIT_COST).clamp(8.0, ENOUGH_UNITS) as usize;
        let mut branches = Branches::new(open);
        while branches.depth() < depth.unwrap_or(n)
            && (depth.is_some() || (1..wanted).contains(&branches.len()))
        {
            branches.deepen(|len| match len {
                ..=MAX_UNITS => Ok(stop.check_clock()?),
                _ => Err(Error::invalid(format!(
                    "the split is too large to hold: the limit is {MAX_UNITS} subtrees"
                ))),
            })?;
        }
        let units = branches.len() as u64;
        let layout = Layout::of_subtrees(units, 5e-6 + cost / units.max(1) as f64);
        Ok(Self { isa, branches, layout })
    }

    pub fn depth(&self) -> u32 {
        self.branches.depth()
    }

    /// One solution of a unit, if it has any.
    pub fn any(
        &self,
        unit: u64,
        search: &mut Search,
        stop: &Stop,
    ) -> Result<Option<Columns>, Stopped> {
        let open = self.unit(unit, search);
        search.any(self.isa, &open, stop)
    }

    fn unit(&self, unit: u64, search: &mut Search) -> OpenSquares {
        // Masks for the whole board serve every unit.
        search.whole.prepare(&self.branches.root);
        self.branches.get(unit as usize)
    }
}

impl Work for Sparse {
    type Shared = ();
    type Scratch = Search;

    fn layout(&self) -> &Layout {
        &self.layout
    }

    fn count(&self, unit: u64, search: &mut Search, stop: &Stop) -> Result<u128, Stopped> {
        let open = self.unit(unit, search);
        let mut found = Found::within(u64::MAX);
        search.whole.start(&open).go_on(self.isa, &mut found, stop).map_err(|_| Stopped)?;
        Ok(found.count)
    }
}

impl Recountable for Sparse {
    fn search(&self, unit: u64, picks: &mut Picks, stop: &Stop) -> Result<(), Stopped> {
        reference::sparse::search(self.branches.get(unit as usize).rows(), picks, stop)
    }
}

impl Countable for Sparse {
    /// A worker's masks and its stack of branches stay under a megabyte.
    fn bytes(&self, threads: usize) -> u64 {
        (self.branches.bytes() + (threads << 20)) as u64
    }

    /// The reference is tens of times slower, and an audit favours the largest units.
    fn recount_cost(&self, _strip: usize, pace: f64) -> f64 {
        80.0 * pace * self.layout.strips[0].unit_cost
    }

    /// Goes down by random choices to a branch that is small enough to search in full.
    fn sample(
        &self,
        unit: u64,
        seconds: f64,
        random: &mut Rng,
        search: &mut Search,
        stop: &Stop,
    ) -> Result<Sample, Stopped> {
        let (mut open, mut ways) = (self.unit(unit, search), 1.0);
        let most_branches = (seconds / BRANCH_COST / 20.0).clamp(2000.0, 1e6) as u64;
        loop {
            if search.whole.prepare(&open) {
                let watch = Stopwatch::start();
                let mut found = Found::within(most_branches);
                match search.whole.start(&open).go_on(self.isa, &mut found, stop) {
                    Ok(()) => {
                        let seconds = ways * watch.elapsed().as_secs_f64();
                        return Ok(Sample {
                            count: ways * found.count as f64,
                            seconds,
                            ..Sample::default()
                        });
                    }
                    Err(Ended::Stopped) => return Err(Stopped),
                    Err(Ended::OutOfBranches | Ended::EnoughSolutions) => {}
                }
            }
            let queens = choices(&open);
            ways *= queens.len() as f64;
            open = open.with_queens(random.choice(queens));
        }
    }
}
