use std::time::Duration;

use super::estimate::mean_and_error;
use super::replay::{TimedTask, replay};
use super::schedule::{Action, Schedule};
use super::*;
use crate::work::Strip;

fn layout() -> Layout {
    let strip = |units, unit_cost, steps| Strip { units, unit_cost, steps, step_cost: 1e-3 };
    Layout {
        strips: vec![strip(0..100, 1e-4, 2), strip(100..1000, 1e-2, 3), strip(1000..1003, 1.0, 0)],
        block: 10,
    }
}

#[test]
fn shards_partition_the_units_and_nest() {
    let layout = layout();
    for count in [1, 2, 7, 101, 5000] {
        let shards: Vec<_> =
            (0..count).map(|index| Shard::new(index, count).unwrap().units(&layout)).collect();
        assert_eq!(shards.iter().map(UnitSet::len).sum::<u64>(), 1003);
        assert!(
            shards.iter().fold(UnitSet::all(&layout), |left, shard| left.without(shard)).is_empty()
        );
    }
    let units = |text: &str| text.parse::<Shard>().unwrap().units(&layout);
    assert_eq!(units("1/3").ranges().take(2).collect::<Vec<_>>(), [10..20, 40..50]);
    assert_eq!(units("1/3").without(&units("1/6")), units("4/6"));
    assert_eq!(
        Shard::owners(&units("1/3"), &layout, 6),
        ["1/6".parse().unwrap(), "4/6".parse().unwrap()]
    );
}

#[test]
fn schedules_hand_out_each_unit_once_after_its_set_up_heavy_first() {
    let layout = layout();
    for (threads, shard) in [(1, "0/1"), (2, "1/3"), (64, "0/1"), (4096, "0/2")] {
        let todo = shard.parse::<Shard>().unwrap().units(&layout);
        let (mut steps, mut counted, mut last_cost) = ([0; 3], Vec::new(), f64::MAX);
        for task in Schedule::<()>::new(&layout, &todo, threads) {
            let strip = &layout.strips[task.strip];
            match task.action {
                Action::SetUp { step } => {
                    steps[task.strip] += usize::from(step == steps[task.strip])
                }
                Action::Count { units } => {
                    assert!(steps[task.strip] == strip.steps && strip.unit_cost <= last_cost);
                    assert!(strip.units.start <= units.start && units.end <= strip.units.end);
                    last_cost = strip.unit_cost;
                    counted.extend(units);
                }
            }
        }
        counted.sort_unstable();
        assert!(counted.into_iter().eq(todo.ranges().flatten()));
    }
}

#[test]
fn replay_waits_for_set_up_and_for_the_longest_task() {
    let task = |strip, is_set_up, seconds| TimedTask {
        strip,
        is_set_up,
        time: Duration::from_secs(seconds),
    };
    let tasks = [
        task(0, true, 2),
        task(0, true, 3),
        task(1, true, 1),
        task(0, false, 10),
        task(0, false, 4),
        task(1, false, 5),
    ];
    assert_eq!([1, 2, 100].map(|threads| replay(&tasks, threads).as_secs()), [25, 13, 13]);
    assert_eq!(replay(&[task(0, false, 1); 12], 5).as_secs(), 3);
}

#[test]
fn the_standard_error_is_that_of_a_mean() {
    assert_eq!(mean_and_error([1.0, 3.0].into_iter()), (2.0, 1.0));
    // A step between two classes of units is no noise.
    assert_eq!(mean_and_error([0.0, 0.0, 0.0, 0.0, 10.0].into_iter()), (2.0, 2.5_f64.sqrt()));
}

/// Units that each count nearly 2^64.
struct Huge(Layout);

impl Work for Huge {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.0
    }

    fn count(&self, unit: u64, _: &(), _: &mut (), stop: &Stop) -> Result<u128, Stopped> {
        if unit == 2000 {
            stop.raise();
        }
        Ok(u64::MAX.into())
    }
}

#[test]
fn totals_pass_64_bits_and_a_stopped_run_is_not_finished() {
    let run = |units| {
        let work = Huge(Layout::uniform(units, 1e-3));
        runner::run(
            &work,
            &UnitSet::all(&work.0),
            Crew::new(Some(3)).unwrap(),
            &Stop::default(),
            |_| Ok(()),
        )
        .unwrap()
    };
    let totals = run(1000);
    assert!(totals.is_finished && totals.sum == 1000 * i128::from(u64::MAX));
    assert!(!run(100_000).is_finished);
}

#[test]
fn a_count_that_differs_from_the_published_one_is_a_mismatch() {
    let board = Board::new(8).unwrap();
    assert!(crate::published::check(&board, false, 92).is_ok());
    assert!(matches!(crate::published::check(&board, false, 93), Err(Error::Mismatch(_))));
}
