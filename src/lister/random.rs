//! Solutions drawn uniformly at random.
//!
//! ```text
//! lay the units end to end, each as long as its exact count, and draw a point on them
//! search that point's unit as an audit would, and take the solution that covers the point
//! on an empty board, turn and flip that solution at random
//! ```
//!
//! On an empty board a solution's weight stands for some of its images, so each class of images
//! covers as many points as it has members. A random symmetry then spreads those evenly over the
//! class. A few blocked squares are counted as the empty board less some others. Draws for them are
//! made on the empty board, and those with a queen on a blocked square are thrown away.

use std::ops::ControlFlow;
use std::time::Duration;

use fastrand::Rng;
use itertools::Itertools;

use super::Lister;
use crate::board::notation::Notation;
use crate::board::open::Columns;
use crate::board::symmetry::Symmetry;
use crate::counter::Counter;
use crate::engine::options::{Callback, RunOptions};
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::evidence::counts::Counts;
use crate::evidence::draw::EndToEnd;
use crate::family::Family;
use crate::family::question::Shape;
use crate::family::queue::Queue;
use crate::job::plan::Plan;
use crate::reference::picks::Picks;
use crate::simd::Isa;
use crate::system::{FreeMemory, cpus};

/// The most draws that are made together. Those that fall in one unit share its search.
const BATCH: u64 = 1 << 20;
/// What a draw takes until its solution is written, with room for vectors that double.
const DRAW_BYTES: u64 = 400;
/// The most solutions that are written at once.
const PART: usize = 1 << 10;

impl Lister {
    /// As [`Self::stream`], for so many random solutions.
    pub(super) fn draw(
        &self,
        wanted: u64,
        notation: &Notation,
        stop: &Stop,
        sink: &mut dyn FnMut(&[u8], u64) -> ControlFlow<()>,
    ) -> Result<u64> {
        let mut counter = Counter::new(self.board.clone()).kernel(self.kernel);
        counter.options = RunOptions { is_alone: self.is_small(), ..self.options.clone() };
        if self.ledgers.is_empty() {
            let (plan, counts) = counter.count_units(stop, &|plan| self.tell_cost(plan, wanted))?;
            return self.draw_from(&plan, &counts, wanted, notation, stop, sink);
        }
        let queue = Queue::read_with(&self.ledgers, &counter)?;
        let Some(job) = queue.job(&self.board)? else {
            let cause = match queue.jobs() {
                [job] if !self.ledgers[0].is_dir() => {
                    format!("this is the ledger of {}, not of {}", job.board(), self.board)
                }
                _ => format!("no ledger here counts {} as one job, which a draw needs", self.board),
            };
            return Err(Error::in_file(&self.ledgers[0], cause));
        };
        let asked = Family::default().with(self.board.clone(), Shape::Total);
        if let Some(fault) = queue.faults_of_shard(&asked).first() {
            return Err(Error::invalid(fault.to_string()));
        }
        let (counts, _) = job.finished()?;
        self.tell_cost(&job.plan, wanted);
        self.draw_from(&job.plan, &counts, wanted, notation, stop, sink)
    }

    /// Tells the caller the modelled wall time of so many draws, with the count if one is needed.
    fn tell_cost(&self, plan: &Plan, draws: u64) {
        let (Some(Callback(tell)), Ok(isa), Ok(pool)) =
            (&self.on_cost, Isa::new(self.kernel), self.pool())
        else {
            return;
        };
        let (layout, pace) = (plan.layout(), isa.pace());
        let whole = layout.cost(0..layout.units());
        // Draws fall where the solutions are, and so does the work of a count.
        let searches = layout.strips.iter().filter(|strip| !strip.units.is_empty()).map(|strip| {
            let own_draws = draws as f64 * layout.cost(strip.units.clone()) / whole;
            let most = (strip.units.end - strip.units.start) as f64 * draws.div_ceil(BATCH) as f64;
            own_draws.min(most) * plan.recount_cost(strip.units.start, pace)
        });
        let searching = searches.sum::<f64>() / pool.at_most(draws).threads as f64;
        let counting =
            if self.ledgers.is_empty() { pace * whole / pool.threads as f64 } else { 0.0 };
        tell(Duration::try_from_secs_f64(counting + searching).unwrap_or(Duration::MAX));
    }

    fn draw_from(
        &self,
        plan: &Plan,
        counts: &Counts,
        wanted: u64,
        notation: &Notation,
        stop: &Stop,
        sink: &mut dyn FnMut(&[u8], u64) -> ControlFlow<()>,
    ) -> Result<u64> {
        let total = counts.iter().sum::<i128>() as f64;
        if total == 0.0 {
            return Ok(0);
        }
        let empty_board_units = plan.empty_board_units(&self.board);
        let line = EndToEnd::new(counts, empty_board_units.unwrap_or(counts.len()));
        let symmetries = if empty_board_units.is_some() { 8 } else { 1 };
        let n = self.board.size() as usize;
        let blocked = Vec::from_iter(self.board.blocked());

        // Each draw takes the next numbers of one generator, so the batches change nothing.
        let mut random = self.seed.map_or_else(Rng::new, Rng::with_seed);
        let mut listed = 0;
        let room = || FreeMemory::for_workers(self.options.threads.unwrap_or(cpus())).fair_share;
        let batch = if wanted <= PART as u64 {
            BATCH
        } else {
            (room() / DRAW_BYTES).clamp(PART as u64, BATCH)
        };
        while listed < wanted {
            let len =
                (((wanted - listed) as f64 * line.len as f64 / total).ceil() as u64).min(batch);
            let draws = (0..len).map(|_| (random.u128(..line.len), random.u8(..symmetries)));
            let (points, turns): (Vec<u128>, Vec<u8>) = draws.unzip();
            let solutions = self.solutions_at(&points, &line, plan, counts, stop)?;

            let images = solutions
                .iter()
                .zip(turns)
                .map(|(columns, turn)| Symmetry(turn).solution(&columns[..n]));
            let is_open = |image: &Columns| {
                blocked.iter().all(|square| u32::from(image[square.row as usize]) != square.column)
            };
            for part in
                &images.filter(is_open).take((wanted - listed).min(len) as usize).chunks(PART)
            {
                let mut records = Vec::new();
                let len =
                    part.map(|image| notation.append(&image[..n], &mut records)).count() as u64;
                listed += len;
                if sink(&records, len).is_break() {
                    return Ok(listed);
                }
                stop.check_clock()?;
            }
        }
        Ok(listed)
    }

    /// The solution that covers each of `points` on the `line`. Every unit that is searched for one
    /// is also held to its count.
    fn solutions_at(
        &self,
        points: &[u128],
        line: &EndToEnd,
        plan: &Plan,
        counts: &Counts,
        stop: &Stop,
    ) -> Result<Vec<Columns>> {
        // For each point: its unit, how far into that it lies, and its place among the points.
        let find = |(&point, draw)| (line.find(point).expect("the point is on the line"), draw);
        let mut draws = Vec::with_capacity(points.len());
        for part in &points.iter().zip(0_usize..).sorted_unstable().chunks(PART) {
            stop.check_clock()?;
            draws.extend(part.map(find));
        }
        let by_unit = Vec::from_iter(draws.chunk_by(|(a, _), (b, _)| a.0 == b.0));
        let search = |group: usize, (): &mut ()| {
            let ((unit, _), _) = by_unit[group][0];
            let offsets = Vec::from_iter(by_unit[group].iter().map(|&((_, offset), _)| offset));
            let mut picks = Picks::new(&offsets);
            plan.search(unit, &mut picks, stop)?;
            Ok((group, unit, picks.passed, picks.found))
        };

        let (mut solutions, mut searched) = (vec![[0; _]; points.len()], 0);
        let mut reporter = self.options.reporter(0.0);
        let pool = self.pool()?.at_most(by_unit.len() as u64);
        pool.map(0..by_unit.len(), stop, search, &mut |result| {
            if let Some((group, unit, recounted, found)) = result {
                let recorded = counts.at(unit);
                if recorded != recounted.cast_signed() {
                    return Err(Error::Mismatch(format!(
                        "mismatch: unit {unit} was counted as {recorded}, but the reference counts {recounted}"
                    )));
                }
                for (&(_, draw), columns) in by_unit[group].iter().zip(found) {
                    solutions[draw] = columns;
                }
                searched += 1;
            }
            reporter.reach(searched as f64 / by_unit.len() as f64);
            Ok(())
        })?;
        if searched < by_unit.len() { Err(Error::Stopped) } else { Ok(solutions) }
    }
}
