//! A short trial of every algorithm and filler on this machine, through the code of a real run.

use std::ops::RangeInclusive;
use std::time::{Duration, Instant};

use itertools::Itertools;

use super::Counter;
use super::assignment::Portion;
use super::session::Session;
use crate::board::Board;
use crate::board::square::Square;
use crate::color_split::fillers::Filler;
use crate::color_split::pinned::NARROW;
use crate::engine::units::UnitSet;
use crate::error::{Error, Result};
use crate::job::Algorithm;
use crate::job::request::Request;
use crate::simd::Kernel;

/// How one way of counting fared in [`Counter::self_test`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Trial {
    /// The algorithm, and its filler if it has several.
    pub method: String,
    /// The kernel that ran.
    pub kernel: Kernel,
    /// The GPU that filled every piece, if one did.
    pub gpu: Option<String>,
    /// The least and the greatest size that it counted.
    pub sizes: RangeInclusive<u32>,
    /// How many pinned units it counted, beside one whole board.
    pub units: usize,
    /// How long that took.
    pub wall: Duration,
    /// A message for each result that is wrong.
    pub differences: Vec<String>,
}

/// Some units of a board, with the counts that the audit's recount once gave.
type Pinned = (Board, &'static [(u64, u128)]);

/// A way of counting, the size of the board that it counts whole, and its pinned units.
pub(super) struct Case {
    name: String,
    counter: Counter,
    whole: u32,
    pub pinned: Vec<Pinned>,
}

impl Counter {
    /// Counts a whole board and some pinned units of larger ones, with every algorithm and filler
    /// in turn. That takes some seconds. Of the options, the kernel, GPU, threads, memory
    /// and flag apply.
    pub fn self_test(&self) -> Result<impl Iterator<Item = Result<Trial>>> {
        Ok(self.cases()?.into_iter().map(|case| case.run()))
    }

    pub(super) fn cases(&self) -> Result<Vec<Case>> {
        let case = |algorithm: Algorithm, filler: Option<Filler>, whole, pinned| {
            let split_rows = algorithm.has_subtrees().then_some(4);
            let request = Request { algorithm, split_rows, ..Request::default() };
            let name =
                [Some(algorithm.name()), filler.map(Filler::name)].iter().flatten().join(", ");
            Case {
                name,
                counter: Self { request, filler, gpu: None, ..self.for_trial() },
                whole,
                pinned,
            }
        };
        let narrow = |sizes: &[u32]| -> Result<Vec<Pinned>> {
            let wanted = NARROW.iter().filter(|(n, _)| sizes.contains(n));
            // The first unit of a size has the tables that are most like the rest.
            let some = |n, units: &'static [_]| if n <= 24 { units } else { &units[..1] };
            wanted.map(|&(n, units)| Ok((Board::new(n)?, some(n, units)))).collect()
        };
        let square = |name| Square::from_name(name, 20);
        let constrained = Board::constrained(20, [square("c7")?], [square("k11")?, square("a1")?])?;
        let constrained: Pinned = (constrained, &[(15540, 7712), (55540, 58948), (75540, 14466)]);
        let single = [vec![constrained], narrow(&[21, 22, 23, 24, 26])?].concat();
        let backtracked: Pinned = (Board::new(20)?, &[(5439, 344_030), (5442, 514_906)]);
        let searched: Pinned = (Board::new(18)?, &[(6216, 2825), (22223, 30177)]);
        let mut cases = vec![
            case(Algorithm::Backtrack, None, 16, vec![backtracked]),
            case(Algorithm::Sparse, None, 13, vec![searched]),
            case(Algorithm::ColorSplit, Some(Filler::Join), 19, single.clone()),
            case(Algorithm::ColorSplit, Some(Filler::Search), 19, single),
            case(
                Algorithm::ColorSplit,
                Some(Filler::Popcount),
                19,
                narrow(&[21, 22, 23, 24, 25, 26, 28, 30])?,
            ),
        ];
        if let Some(choice) = &self.gpu {
            // A software driver would take hours over the large sizes.
            let gpu = choice.find()?;
            let (whole, sizes) =
                if gpu.is_software() { (15, &[21][..]) } else { (19, &[22, 24, 26, 28, 30][..]) };
            let mut case =
                case(Algorithm::ColorSplit, Some(Filler::Popcount), whole, narrow(sizes)?);
            case.name = "color-split, GPU".to_owned();
            (case.counter.gpu, case.counter.is_gpu_on_trial) = (self.gpu.clone(), true);
            cases.push(case);
        }
        Ok(cases)
    }
}

impl Case {
    pub fn run(&self) -> Result<Trial> {
        let (began, mut differences) = (Instant::now(), Vec::new());
        let of = |board: &Board| Counter { board: board.clone(), ..self.counter.clone() };
        // A total is held to the published one.
        match of(&Board::new(self.whole)?).count() {
            Err(Error::Mismatch(difference)) => differences.push(difference),
            other => drop(other?),
        }
        for (board, pins) in &self.pinned {
            // With the next unit, the search fills a pair of tables, and a lap stores one.
            let units = UnitSet::union(pins.iter().map(|&(unit, _)| unit..unit + 2));
            Session::open(&of(board), Portion::Units(units))?.work(&mut |record| {
                let counts = record.into_iter().flat_map(|it| it.units().zip(&it.counts));
                for (unit, &count) in counts {
                    let pin = pins.iter().find(|pin| pin.0 == unit && pin.1.cast_signed() != count);
                    differences.extend(pin.map(|(_, right)| {
                        format!("mismatch: unit {unit} of {board} came to {count}, but is {right}")
                    }));
                }
                Ok(())
            })?;
        }
        let largest = self.pinned.iter().map(|(board, _)| board.size()).fold(self.whole, u32::max);
        Ok(Trial {
            method: self.name.clone(),
            kernel: self.counter.resolve()?.0.kernel(),
            gpu: self.counter.gpu.as_ref().map(|it| it.find().map(|gpu| gpu.name())).transpose()?,
            sizes: self.whole..=largest,
            units: self.pinned.iter().map(|(_, pins)| pins.len()).sum(),
            wall: began.elapsed(),
            differences,
        })
    }
}
