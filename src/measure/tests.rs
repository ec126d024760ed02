use std::sync::Arc;
use std::time::Duration;

use super::estimate::mean_and_error;
use super::replay::replay;
use crate::engine::layout::{Layout, Strip};
use crate::engine::rounds::Step;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::tasks::Task;
use crate::engine::units::UnitSet;
use crate::engine::work::{Block, Blocks, Work};

/// Strips, and perhaps a block with so many pieces in each round. None of it is ever run.
#[derive(Clone)]
struct Sketch(Layout, Vec<usize>);

impl Work for Sketch {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.0
    }

    fn blocks<'a>(&'a self, _: &'a UnitSet) -> Blocks<'a, ()> {
        Box::new((!self.1.is_empty()).then(|| Arc::new(self.clone()) as Arc<_>).into_iter())
    }

    fn count(&self, _: u64, _: &mut (), _: &Stop) -> Result<u128, Stopped> {
        Err(Stopped)
    }
}

impl Block<()> for Sketch {
    fn plan(&self) -> Vec<usize> {
        self.1.clone()
    }

    fn prepare(&self, _: usize, _: &Stop) {}

    fn fill(&self, _: usize, _: usize, _: &mut (), _: &Stop) -> Result<(), Stopped> {
        Err(Stopped)
    }

    fn deposit(&self, _: usize, _: usize, _: &mut ()) {}

    fn end(&self, _: usize) -> crate::engine::work::RoundEnd {
        Default::default()
    }
}

/// When the last task ends on 1, 2 and 100 threads.
fn ends(work: &Sketch, seconds: impl Fn(&Task<Sketch>) -> u64) -> [u64; 3] {
    [1, 2, 100].map(|threads| {
        let run = |task: &Task<Sketch>| Ok((Duration::from_secs(seconds(task)), Vec::new()));
        let timeline = replay(work, &UnitSet::all(&work.0), threads, Duration::ZERO, run).unwrap();
        timeline.iter().flatten().map(|span| span.end.as_secs()).max().unwrap()
    })
}

#[test]
fn replay_waits_for_set_up_and_for_the_longest_task() {
    let strip = |units, steps| Strip { units, unit_cost: 1.0, steps, ..Strip::default() };
    let layout = Layout { strips: vec![strip(0..2, 2), strip(2..3, 1)], chain: 1 };
    let seconds = |task: &Task<Sketch>| match task {
        Task::SetUp { strip, step, .. } => [[2, 3], [1, 0]][*strip][*step],
        Task::Count { units, .. } => [10, 4, 5][units.start as usize],
        _ => panic!("there are no blocks"),
    };
    assert_eq!(ends(&Sketch(layout, Vec::new()), seconds), [25, 13, 13]);
}

#[test]
fn a_worker_goes_on_while_its_piece_waits_for_the_round_before() {
    let seconds = |task: &Task<Sketch>| match task {
        Task::Block(Step::Fill(round, _)) if round.number == 0 => 10,
        _ => 1,
    };
    // With two, one fills six pieces while the other is at the long one, and then the backlog is
    // full.
    assert_eq!(ends(&Sketch(Layout::default(), vec![1, 8]), seconds), [30, 18, 14]);
}

#[test]
fn the_standard_error_is_that_of_a_mean() {
    assert_eq!(mean_and_error([1.0, 3.0].into_iter()), (2.0, 1.0));
    // A step between two classes of units is no noise.
    assert_eq!(mean_and_error([0.0, 0.0, 0.0, 0.0, 10.0].into_iter()), (2.0, 2.5_f64.sqrt()));
}
