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

use fastrand::Rng;
use itertools::Itertools;

use super::Lister;
use crate::board::notation::Notation;
use crate::board::open::Columns;
use crate::board::symmetry::Symmetry;
use crate::counter::Counter;
use crate::engine::stop::Stop;
use crate::error::{Error, Result};
use crate::evidence::Ledgers;
use crate::evidence::counts::Counts;
use crate::evidence::draw::EndToEnd;
use crate::job::plan::Plan;
use crate::reference::picks::Picks;

/// The most draws that are made together. Those that fall in one unit share its search.
const BATCH: u64 = 1 << 20;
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
        let (plan, counts) = self.unit_counts(stop)?;
        let total = counts.iter().sum::<i128>() as f64;
        if total == 0.0 {
            return Ok(0);
        }
        let empty_board_units = plan.empty_board_units(&self.board);
        let line = EndToEnd::new(&counts, empty_board_units.unwrap_or(counts.len()));
        let symmetries = if empty_board_units.is_some() { 8 } else { 1 };
        let n = self.board.size() as usize;
        let blocked = Vec::from_iter(self.board.blocked());

        // Each draw takes the next numbers of one generator, so the batches change nothing.
        let mut random = self.seed.map_or_else(Rng::new, Rng::with_seed);
        let mut listed = 0;
        while listed < wanted {
            let len =
                (((wanted - listed) as f64 * line.len as f64 / total).ceil() as u64).min(BATCH);
            let draws = (0..len).map(|_| (random.u128(..line.len), random.u8(..symmetries)));
            let (points, turns): (Vec<u128>, Vec<u8>) = draws.unzip();
            let solutions = self.solutions_at(&points, &line, &plan, &counts, stop)?;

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

    /// From its ledgers if it has any, and otherwise from a count.
    fn unit_counts(&self, stop: &Stop) -> Result<(Plan, Counts)> {
        if self.ledgers.is_empty() {
            let mut counter = Counter::new(self.board.clone()).kernel(self.kernel);
            counter.options = self.options.clone();
            return counter.count_units(stop);
        }
        let job = Ledgers::read(&self.ledgers)?;
        if *job.board() != self.board {
            let cause = format!("this is the ledger of {}, not of {}", job.board(), self.board);
            return Err(Error::in_file(&self.ledgers[0], cause));
        }
        let (counts, _) = job.finished()?;
        Ok((job.plan, counts))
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
        let draws = Vec::from_iter(points.iter().zip(0_usize..).map(find).sorted_unstable());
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
        let pool = self.options.pool()?.at_most(by_unit.len() as u64);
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
