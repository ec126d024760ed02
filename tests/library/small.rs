//! Small work, alone and in rows.

use std::ops::ControlFlow;
use std::time::Duration;

use nqueens::{Algorithm, Batch, Board, Counter, Error, Family, Lister, Shape, Square};

use crate::counts::COUNTS;

fn random_boards(len: u64) -> impl Iterator<Item = Board> {
    (0..len).map(|seed| {
        let mut random = fastrand::Rng::with_seed(seed);
        let n = if seed % 200 == 199 { 17 } else { random.u32(1..=14) };
        let [queens, blocked] = [if n == 17 { 1 } else { 3 }, 2 * n].map(|most| {
            let len = random.u32(..most);
            Vec::from_iter((0..len).map(|_| Square::new(random.u32(..n), random.u32(..n))))
        });
        Board::constrained(n, queens, blocked).unwrap()
    })
}

#[test]
fn a_row_of_boards_gives_each_its_own_count_in_order() {
    let alone = |board| Counter::new(board).algorithm(Algorithm::ColorSplit).count().unwrap().total;
    let expected = Vec::from_iter(random_boards(600).map(|board| (board.clone(), alone(board))));
    for threads in [1, 2, 9] {
        let counts = Counter::default().threads(threads).count_each(random_boards(600));
        let counts = counts.map(Result::unwrap).map(|count| (count.board, count.total));
        assert!(counts.eq(expected.iter().cloned()), "{threads} threads");
    }
}

#[test]
fn a_row_takes_only_a_few_boards_ahead_of_need() {
    let mut taken = 0;
    let endless = std::iter::repeat_with(|| Board::new(9).unwrap()).inspect(|_| taken += 1);
    assert_eq!(Counter::default().threads(2).count_each(endless).take(5000).count(), 5000);
    assert!(taken < 6000, "{taken}");
}

#[test]
fn a_hard_board_times_out_alone_but_a_stop_ends_them_all() {
    let boards = || [8, 26, 9].map(|n| Board::new(n).unwrap());
    let counter = Counter::default().time_limit_per_board(Duration::from_millis(300));
    let counts = Vec::from_iter(counter.count_each(boards()).map(|it| it.map(|count| count.total)));
    assert!(matches!(counts[..], [Ok(92), Err(Error::TimedOut), Ok(352)]), "{counts:?}");
    let stopped = counter.clone().time_limit(Duration::ZERO);
    assert!(stopped.count_each(boards()).all(|count| matches!(count, Err(Error::Stopped))));

    let family = boards().into_iter().fold(Family::default(), |all, it| all.with(it, Shape::Total));
    let (batch, mut large) = (Batch::new(family, &counter), Vec::new());
    let replies = batch.run_side_by_side(|member, counter| {
        large.push(member.board.size());
        counter.run()
    });
    let totals = Vec::from_iter(replies.map(|(_, reply)| reply.map(|it| it.unwrap().answer.total)));
    assert!(matches!(totals[..], [Ok(92), Err(Error::TimedOut), Ok(352)]) && large == [26]);
}

#[test]
fn small_work_runs_on_the_calling_thread_and_heeds_its_options() {
    let (board, caller) = (Board::new(8).unwrap(), std::thread::current().id());
    let listed = Lister::new(board.clone()).threads(4).for_each(|_| {
        assert_eq!(std::thread::current().id(), caller);
        ControlFlow::Continue(())
    });
    assert_eq!(listed.unwrap(), 92);
    let expired = Lister::new(board.clone()).time_limit(Duration::ZERO);
    assert!(matches!(expired.iter().last(), Some(Err(Error::Stopped))));

    let counter = Counter::new(board);
    assert!(matches!(counter.clone().time_limit(Duration::ZERO).count(), Err(Error::Stopped)));
    assert!(matches!(counter.clone().threads(0).count(), Err(Error::Invalid(_))));
    let run = counter.clone().threads(4).count().unwrap().run;
    assert!(run.busy[1..].iter().all(Duration::is_zero));
    let run = counter.clone().threads(4).timeline(true).count().unwrap().run;
    assert!(run.split_rows == Some(2) && !run.busy[3].is_zero());
    assert_eq!(
        counter.algorithm(Algorithm::Sparse).count().unwrap().run.algorithm,
        Algorithm::Sparse
    );
    for n in 0..=13 {
        assert_eq!(nqueens::count(n).unwrap(), COUNTS[n as usize]);
    }
}

#[test]
fn work_on_the_calling_thread_is_timed_once() {
    let counter = Counter::new(Board::new(12).unwrap());
    let shares =
        (0..9).map(|_| counter.count().unwrap().run).map(|run| run.cpu.div_duration_f64(run.wall));
    assert!(shares.fold(f64::INFINITY, f64::min) < 1.5);
}
