use std::time::Duration;

use super::estimate::mean_and_error;
use super::replay::{Role, TimedTask, replay};

fn end(tasks: &[TimedTask], threads: usize) -> u64 {
    replay(tasks, threads, Duration::ZERO)
        .iter()
        .flatten()
        .map(|span| span.end.as_secs())
        .max()
        .unwrap()
}

fn task(role: Role, seconds: u64) -> TimedTask {
    TimedTask { owner: None, role, time: Duration::from_secs(seconds) }
}

#[test]
fn replay_waits_for_set_up_and_for_the_longest_task() {
    let set_up = |strip, seconds| task(Role::SetUp(strip), seconds);
    let count = |strip, seconds| task(Role::Count(strip), seconds);
    let tasks = [set_up(0, 2), set_up(0, 3), set_up(1, 1), count(0, 10), count(0, 4), count(1, 5)];
    assert_eq!([1, 2, 100].map(|threads| end(&tasks, threads)), [25, 13, 13]);
    assert_eq!(end(&[count(0, 1); 12], 5), 3);
    let owned = |owner, seconds| TimedTask { owner: Some(owner), ..count(0, seconds) };
    assert_eq!(end(&[owned(0, 1), owned(1, 4), owned(1, 5)], 3), 9);
}

#[test]
fn a_worker_goes_on_while_its_piece_waits_for_the_round_before() {
    let prepare = |pieces, starts_block| task(Role::Prepare(pieces, starts_block), 1);
    let mut tasks = vec![task(Role::Plan, 1), prepare(1, true), prepare(8, false)];
    for (round, seconds) in [(0, 10)].into_iter().chain([(1, 1); 8]) {
        tasks.extend([task(Role::Fill(round), seconds), task(Role::Deposit, 1)]);
    }
    // With two, one fills six pieces while the other is at the long one, and then the backlog is full.
    assert_eq!([1, 2, 100].map(|threads| end(&tasks, threads)), [30, 18, 14]);
}

#[test]
fn the_standard_error_is_that_of_a_mean() {
    assert_eq!(mean_and_error([1.0, 3.0].into_iter()), (2.0, 1.0));
    // A step between two classes of units is no noise.
    assert_eq!(mean_and_error([0.0, 0.0, 0.0, 0.0, 10.0].into_iter()), (2.0, 2.5_f64.sqrt()));
}
