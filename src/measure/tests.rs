use std::time::Duration;

use super::estimate::mean_and_error;
use super::replay::{TimedTask, replay};

fn end(tasks: &[TimedTask], threads: usize) -> u64 {
    replay(tasks, threads, Duration::ZERO)
        .iter()
        .flatten()
        .map(|span| span.end.as_secs())
        .max()
        .unwrap()
}

#[test]
fn replay_waits_for_set_up_and_for_the_longest_task() {
    let task = |strip, is_set_up, seconds| TimedTask {
        owner: None,
        strip,
        is_set_up,
        time: Duration::from_secs(seconds),
        ..TimedTask::default()
    };
    let tasks = [
        task(0, true, 2),
        task(0, true, 3),
        task(1, true, 1),
        task(0, false, 10),
        task(0, false, 4),
        task(1, false, 5),
    ];
    assert_eq!([1, 2, 100].map(|threads| end(&tasks, threads)), [25, 13, 13]);
    assert_eq!(end(&[task(0, false, 1); 12], 5), 3);
    let owned = |owner, seconds| TimedTask { owner: Some(owner), ..task(0, false, seconds) };
    assert_eq!(end(&[owned(0, 1), owned(1, 4), owned(1, 5)], 3), 9);
}

#[test]
fn replay_deposits_a_piece_only_after_the_round_before() {
    let piece = |starts_round, seconds| TimedTask {
        starts_round,
        time: Duration::from_secs(seconds),
        deposit: Duration::from_secs(1),
        ..TimedTask::default()
    };
    let tasks = [piece(true, 10), piece(false, 2), piece(true, 3), piece(false, 3), piece(true, 2)];
    assert_eq!([1, 2, 100].map(|threads| end(&tasks, threads)), [20, 14, 12]);
}

#[test]
fn the_standard_error_is_that_of_a_mean() {
    assert_eq!(mean_and_error([1.0, 3.0].into_iter()), (2.0, 1.0));
    // A step between two classes of units is no noise.
    assert_eq!(mean_and_error([0.0, 0.0, 0.0, 0.0, 10.0].into_iter()), (2.0, 2.5_f64.sqrt()));
}
