use super::layout::{Layout, Strip};
use super::pool::Pool;
use super::runner;
use super::schedule::Schedule;
use super::stop::{Stop, Stopped};
use super::tasks::{Task, Tasks};
use super::units::UnitSet;
use super::work::Work;

fn layout() -> Layout {
    let strip = |units, unit_cost, steps| Strip {
        units,
        unit_cost,
        steps,
        step_cost: 1e-3,
        ..Strip::default()
    };
    Layout {
        strips: vec![strip(0..100, 1e-4, 2), strip(100..1000, 1e-2, 3), strip(1000..1003, 1.0, 0)],
        chain: 10,
    }
}

#[test]
fn schedules_hand_out_each_unit_once_after_its_set_up_heavy_first() {
    let work = Huge(layout());
    let layout = &work.0;
    for (threads, shards) in [(1, 1), (2, 3), (64, 1), (4096, 2)] {
        let todo = UnitSet::dealt(layout, shards - 1..shards, shards);
        let (mut steps, mut counted, mut last_cost) = ([0; 3], Vec::new(), f64::MAX);
        let mut tasks = Tasks::new(&work, &todo, threads);
        while let std::task::Poll::Ready(Some(task)) = tasks.poll() {
            match task {
                Task::SetUp { strip, step, .. } => {
                    steps[strip] += usize::from(step == steps[strip])
                }
                Task::Count { units, .. } => {
                    let index = layout.strip_of(units.start);
                    let strip = &layout.strips[index];
                    assert!(steps[index] == strip.steps && strip.unit_cost <= last_cost);
                    assert!(units.end <= strip.units.end);
                    last_cost = strip.unit_cost;
                    counted.extend(units);
                }
                _ => panic!("there are no blocks"),
            }
        }
        counted.sort_unstable();
        assert!(counted.into_iter().eq(todo.ranges().flatten()));
    }
}

#[test]
fn fixed_schedules_give_each_worker_its_share() {
    let units: UnitSet = [0..3, 10..14].into_iter().collect();
    let shares = |schedule: Schedule| {
        [0, 1, 2].map(|worker| {
            Vec::from_iter(schedule.share(&units, worker, 3).unwrap().ranges().flatten())
        })
    };
    assert_eq!(shares(Schedule::Static), [&[0, 1, 2][..], &[10, 11], &[12, 13]]);
    assert_eq!(shares(Schedule::Cyclic), [&[0, 10, 13][..], &[1, 11], &[2, 12]]);
}

/// Units that each count nearly 2^64.
struct Huge(Layout);

impl Work for Huge {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.0
    }

    fn count(&self, unit: u64, _: &mut (), stop: &Stop) -> Result<u128, Stopped> {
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
            Pool::new(Some(3)).unwrap(),
            &Stop::default(),
            &mut |_| Ok(()),
        )
        .unwrap()
    };
    let totals = run(1000);
    assert!(totals.is_finished && totals.sum == 1000 * i128::from(u64::MAX));
    assert!(!run(100_000).is_finished);
}

/// Units that are modelled to be quick, and are not. Each counts 1 on the calling thread, and 1000
/// on any other.
struct Underrated(Layout, std::thread::ThreadId);

impl Work for Underrated {
    type Shared = ();
    type Scratch = ();

    fn layout(&self) -> &Layout {
        &self.0
    }

    fn count(&self, _: u64, (): &mut (), stop: &Stop) -> Result<u128, Stopped> {
        std::thread::sleep(std::time::Duration::from_micros(200));
        (0..64).try_for_each(|_| stop.check())?;
        Ok(if std::thread::current().id() == self.1 { 1 } else { 1000 })
    }
}

#[test]
fn small_work_that_proves_long_goes_on_with_the_workers() {
    let work = Underrated(Layout::uniform(200, 1e-9), std::thread::current().id());
    let counts = crate::testing::run_counts(&work, &UnitSet::all(&work.0), 2);
    assert!(counts.is_sorted() && counts[199] == 1000, "{counts:?}");
}
