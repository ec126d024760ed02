//! The public interface, and the agreement of its independent paths.

#[path = "../common/counts.rs"]
mod counts;
mod findings;
#[path = "../common/lock.rs"]
mod lock;
mod small;
mod surface;

use std::ops::ControlFlow;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use counts::COUNTS;
use fastrand::Rng;
use nqueens::{
    Algorithm, Board, Counter, Error, Kernel, Ledgers, Lister, Merged, Outcome, Schedule, Shard,
    Square, Verdict,
};

const ALGORITHMS: [Algorithm; 3] = [Algorithm::ColorSplit, Algorithm::Backtrack, Algorithm::Sparse];

fn kernels() -> impl Iterator<Item = Kernel> {
    Kernel::ALL.iter().copied().filter(|&kernel| kernel != Kernel::Auto && kernel.is_supported())
}

fn list(lister: Lister) -> Vec<Vec<u32>> {
    let mut solutions = Vec::new();
    let calls = lister.for_each(|solution| {
        solutions.push(solution.columns().collect());
        ControlFlow::Continue(())
    });
    assert_eq!(calls.unwrap(), solutions.len() as u64);
    solutions
}

/// Extends `queens` in every way, trying the columns in the order that `columns` gives.
fn search(
    board: &Board,
    queens: &mut Vec<u32>,
    columns: &[u32],
    visit: &mut dyn FnMut(&[u32]) -> bool,
) -> bool {
    let row = queens.len() as u32;
    if row == board.size() {
        return visit(queens);
    }
    columns.iter().all(|&column| {
        let square = Square::new(row, column);
        let others = (0..).zip(&*queens).map(|(row, &column)| Square::new(row, column));
        if others.chain(board.queens()).any(|other| other.attacks(square))
            || board.blocked().any(|blocked| blocked == square)
        {
            return true;
        }
        queens.push(column);
        let goes_on = search(board, queens, columns, visit);
        queens.pop();
        goes_on
    })
}

fn plain_list(board: &Board) -> Vec<Vec<u32>> {
    let mut solutions = Vec::new();
    search(board, &mut Vec::new(), &Vec::from_iter(0..board.size()), &mut |solution| {
        solutions.push(solution.to_vec());
        true
    });
    solutions
}

fn random_solution(n: u32, random: &mut Rng) -> Vec<Square> {
    let (mut columns, mut found) = (Vec::from_iter(0..n), Vec::new());
    random.shuffle(&mut columns);
    search(&Board::new(n).unwrap(), &mut Vec::new(), &columns, &mut |solution| {
        found.extend((0..).zip(solution).map(|(row, &column)| Square::new(row, column)));
        false
    });
    found
}

/// The count that all algorithms and the list agree on, with every kernel.
fn agreed_count(board: &Board) -> u128 {
    let listed = list(Lister::new(board.clone()).kernel(Kernel::Portable));
    assert!(listed.is_sorted_by(|a, b| a < b));
    for kernel in kernels() {
        assert_eq!(list(Lister::new(board.clone()).kernel(kernel).threads(3)), listed);
        for algorithm in ALGORITHMS {
            let count =
                Counter::new(board.clone()).algorithm(algorithm).kernel(kernel).count().unwrap();
            assert_eq!(count.total, listed.len() as u128, "{algorithm}, {kernel}, {board:?}");
        }
    }
    listed.len() as u128
}

#[test]
fn every_method_gives_the_published_counts() {
    for (n, &expected) in (0..=14).zip(&COUNTS) {
        assert_eq!(nqueens::count(n).unwrap(), expected);
        for (kernel, algorithm) in
            kernels().flat_map(|kernel| ALGORITHMS.map(|algorithm| (kernel, algorithm)))
        {
            for threads in
                [1, 2, 7].into_iter().filter(|_| n <= 12 || algorithm != Algorithm::Sparse)
            {
                let count = Counter::new(Board::new(n).unwrap())
                    .kernel(kernel)
                    .algorithm(algorithm)
                    .threads(threads)
                    .count()
                    .unwrap();
                assert_eq!(
                    (count.total, count.run.kernel, count.run.algorithm, count.run.busy.len()),
                    (expected, kernel, algorithm, threads)
                );
            }
        }
    }
}

#[test]
fn random_constrained_boards_agree_with_a_plain_search() {
    let random = &mut Rng::with_seed(1);
    let mut solvable = 0;
    for _ in 0..150 {
        let n = random.u32(1..=10);
        let (queens, blocked) = (random.u32(..3), random.u32(..=n * n / 3));
        let mut square = || Square::new(random.u32(..n), random.u32(..n));
        let board = (0..queens)
            .try_fold(Board::new(n).unwrap(), |board, _| board.with_queen(square()))
            .unwrap();
        let board = (0..blocked).try_fold(board, |board, _| board.with_blocked(square())).unwrap();
        let expected = plain_list(&board);
        assert_eq!(list(Lister::new(board.clone())), expected, "{board:?}");
        assert_eq!(agreed_count(&board), expected.len() as u128);
        solvable += u32::from(!expected.is_empty());
    }
    assert!(solvable > 30);
}

#[test]
fn the_largest_boards_agree_under_placed_queens() {
    let random = &mut Rng::with_seed(2);
    for n in 25..=32 {
        let queens = random_solution(n, random);
        let placed = random.choose_multiple(queens, n as usize - 14);
        assert!(
            agreed_count(
                &placed.into_iter().try_fold(Board::new(n).unwrap(), Board::with_queen).unwrap()
            ) > 0
        );
    }
}

/// Each row keeps one solution's square and a few others, which in most rows have the same color.
#[test]
fn the_largest_boards_agree_under_blocked_squares() {
    let random = &mut Rng::with_seed(3);
    for n in 25..=32 {
        let queens = random_solution(n, random);
        let mut board = Board::new(n).unwrap();
        for queen in &queens {
            for column in (0..n).filter(|&column| column != queen.column) {
                let is_same_color = (column + queen.column) % 2 == 0;
                let keeps_color = queens
                    .iter()
                    .any(|other| other.column == column && (other.row + queen.row) % 2 == 0);
                let is_open =
                    (is_same_color && keeps_color || queen.row < 3) && random.u32(..100) < 30;
                if !is_open {
                    board = board.with_blocked(Square::new(queen.row, column)).unwrap();
                }
            }
        }
        assert!(agreed_count(&board) > 0);
    }
}

#[test]
fn lists_are_in_order_on_any_number_of_threads() {
    let expected = list(Lister::new(Board::new(13).unwrap()).threads(1));
    assert!(expected.len() as u128 == COUNTS[13] && expected.is_sorted_by(|a, b| a < b));
    for threads in [2, 5, 300] {
        assert!(list(Lister::new(Board::new(13).unwrap()).threads(threads)) == expected);
    }
    assert_eq!(list(Lister::new(Board::new(13).unwrap()).limit(1000)), expected[..1000]);
}

#[test]
fn unique_counts_and_lists_match_oeis() {
    for (n, expected) in (0..).zip([1, 1, 0, 0, 1, 2, 1, 6, 12, 46, 92, 341, 1787, 9233]) {
        let board = Board::new(n).unwrap();
        assert_eq!(Counter::new(board.clone()).unique(true).count().unwrap().total, expected);
        assert_eq!(list(Lister::new(board).unique(true)).len() as u128, expected);
    }
    assert_eq!(
        list(Lister::new(Board::new(5).unwrap()).unique(true)),
        [[0, 2, 4, 1, 3], [1, 4, 2, 0, 3]]
    );
}

#[test]
fn boards_come_as_strings_unless_there_are_too_many() {
    assert_eq!(
        nqueens::boards(4).unwrap(),
        [[".Q..", "...Q", "Q...", "..Q."], ["..Q.", "Q...", "...Q", ".Q.."]]
    );
    assert_eq!(nqueens::boards(0).unwrap(), [Vec::<String>::new()]);
    assert!(nqueens::boards(3).unwrap().is_empty());
    assert!([22, 32].iter().all(|&n| matches!(nqueens::boards(n), Err(Error::Memory { .. }))));
    assert!(matches!(nqueens::boards(33), Err(Error::Invalid(_))));
}

#[test]
fn progress_rises_to_one_and_a_callback_can_cancel() {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&seen);
    Counter::new(Board::new(17).unwrap())
        .on_progress(move |progress| log.lock().unwrap().push(progress.done))
        .count()
        .unwrap();
    assert!(seen.lock().unwrap().is_sorted() && seen.lock().unwrap().last() == Some(&1.0));

    for algorithm in ALGORITHMS {
        let flag = Arc::new(AtomicBool::new(false));
        let counter = Counter::new(Board::new(26).unwrap())
            .threads(2)
            .algorithm(algorithm)
            .cancel_on(Arc::clone(&flag));
        assert!(matches!(
            counter.on_progress(move |_| flag.store(true, Ordering::Relaxed)).count(),
            Err(Error::Stopped)
        ));
    }
    let endless = Lister::new(Board::new(24).unwrap()).time_limit(Duration::from_millis(50));
    assert!(matches!(endless.for_each(|_| ControlFlow::Continue(())), Err(Error::Stopped)));
}

#[test]
fn calls_may_overlap_and_leave_the_global_pool_alone() {
    std::thread::scope(|scope| {
        for n in 10..16 {
            scope.spawn(move || assert_eq!(nqueens::count(n).unwrap(), COUNTS[n as usize]));
        }
    });
    rayon::ThreadPoolBuilder::new()
        .num_threads(1)
        .build_global()
        .expect("the global pool is still unbuilt");
    assert_eq!(
        rayon::join(|| nqueens::count(12).unwrap(), || nqueens::count(9).unwrap()),
        (14200, 352)
    );
}

#[test]
fn shares_add_up_and_a_first_row_split_cannot_scale() {
    let counter = Counter::new(Board::new(14).unwrap());
    assert_eq!(counter.count_share(4, 4).unwrap().partial_sum, COUNTS[14] as i128);
    // A share is the first few shards together.
    let (folder, mut sum) = (tempfile::tempdir().unwrap(), 0);
    for index in 0..4 {
        let path = folder.path().join(index.to_string());
        counter.clone().ledger(&path).shard(Shard::new(index, 4).unwrap()).run().unwrap();
        let ledger = std::fs::read_to_string(path).unwrap();
        let records = ledger
            .lines()
            .filter(|line| line.starts_with("done"))
            .map(|line| line.rsplit_once(' ').unwrap().0);
        sum += records
            .flat_map(|record| record.split(' ').skip(3))
            .map(|count| count.parse::<i128>().unwrap())
            .sum::<i128>();
        assert_eq!(counter.count_share(index + 1, 4).unwrap().partial_sum, sum);
    }
    let projection = counter.split_rows(1).project(64).unwrap();
    assert!(projection.tasks == 7 && projection.cpu.div_duration_f64(projection.wall) <= 7.0);
}

#[test]
fn counts_do_not_depend_on_the_schedule() {
    for (&schedule, algorithm) in
        Schedule::ALL.iter().flat_map(|schedule| ALGORITHMS.map(|algorithm| (schedule, algorithm)))
    {
        let counter = Counter::new(Board::new(12).unwrap())
            .algorithm(algorithm)
            .schedule(schedule)
            .timeline(true);
        for threads in [1, 3, 40] {
            let count = counter.clone().threads(threads).count().unwrap();
            assert_eq!((count.total, count.run.timeline.len()), (COUNTS[12], threads));
            assert!(
                count
                    .run
                    .timeline
                    .iter()
                    .all(|spans| spans.windows(2).all(|two| two[0].end <= two[1].start))
            );
        }
        let projection = counter.project(5).unwrap();
        assert_eq!(projection.timeline.iter().map(Vec::len).sum::<usize>(), projection.tasks);
    }
}

#[test]
fn the_iterator_gives_the_list_and_ends_with_any_error() {
    let lister = Lister::new(Board::new(10).unwrap());
    let solutions: Vec<Vec<u32>> =
        lister.iter().map(|solution| solution.unwrap().columns().collect()).collect();
    assert_eq!(solutions, list(lister.clone()));
    // Dropping returns only once the workers have, and these would never end.
    assert!(Lister::new(Board::new(26).unwrap()).iter().next().unwrap().is_ok());
    let endless = Lister::new(Board::new(24).unwrap()).time_limit(Duration::from_millis(50));
    assert!(matches!(endless.iter().last(), Some(Err(Error::Stopped))));
    assert!(matches!(lister.threads(0).iter().collect::<Vec<_>>()[..], [Err(Error::Invalid(_))]));
}

#[test]
fn ledgers_resume_merge_and_audit() {
    let folder = tempfile::tempdir().unwrap();
    let (path, board) = (folder.path().join("ledger"), Board::new(15).unwrap());
    let counter = Counter::new(board).algorithm(Algorithm::Backtrack).ledger(&path);
    counter.validate().unwrap();
    assert!(matches!(Counter::resume(&path), Err(Error::FileNotFound(_))));
    assert!(matches!(counter.clone().time_limit(Duration::ZERO).count(), Err(Error::Stopped)));
    assert!(
        matches!(Ledgers::read(&[&path]).unwrap().merge(), Ok(Merged::Gaps(shards)) if shards == [Shard::WHOLE])
    );
    assert!(matches!(counter.clone().split_rows(1).validate(), Err(Error::Invalid(_))));
    let held = lock::held(&path);
    assert!(matches!(counter.validate(), Err(Error::LedgerLocked(_))));
    drop(held);
    assert!(
        matches!(Counter::resume(&path).unwrap().run(), Ok(Outcome::Total(count)) if count.total == COUNTS[15])
    );

    let ledgers = Ledgers::read(&[&path]).unwrap();
    let Ok(Merged::Total(count)) = ledgers.merge() else { panic!("the job is finished") };
    assert_eq!(counter.unique_from(count).unwrap().total, 285053);
    assert_eq!(ledgers.auditor().sample(5).audit().unwrap().verdict, Verdict::Passed);

    let (text, line) = (std::fs::read_to_string(&path).unwrap(), "done 7 1 1");
    std::fs::write(&path, format!("{text}{line} {:08x}\n", crc32fast::hash(line.as_bytes())))
        .unwrap();
    let audit = Ledgers::read(&[&path]).unwrap().auditor().unit(7).audit().unwrap();
    let [wrong] = &audit.wrong[..] else { panic!("one record is wrong") };
    assert_eq!((wrong.unit, wrong.recorded, wrong.line as usize), (7, 1, text.lines().count() + 1));

    let missing = Kernel::ALL.iter().find(|kernel| !kernel.is_supported()).unwrap();
    assert!(matches!(counter.kernel(*missing).count(), Err(Error::UnsupportedKernel(_))));
}

#[test]
fn boards_parse_solutions_print_and_results_compare() {
    let board: Board = ".Q..\n....\n....\n....".parse().unwrap();
    let solution = Lister::new(board.clone()).iter().next().unwrap().unwrap();
    assert_eq!(solution.to_string(), ".Q..\n...Q\nQ...\n..Q.");
    assert_eq!(solution.to_string().parse::<Board>().unwrap().queens().count(), 4);
    assert!(".Q.\n..".parse::<Board>().is_err());
    let count = Counter::new(board).count().unwrap();
    assert_eq!(Merged::Total(count.clone()), Merged::Total(count));
}
