//! Small boards, where the fixed cost of a call is all that matters, beside a plain search.

use std::hint::black_box;
use std::time::Instant;

use nqueens::{Board, Counter, Lister, Result, Square};

/// What a user would write. `open` has the open columns of each row that is left.
fn plain(open: &[u32], columns: u32, left: u32, right: u32) -> u64 {
    let Some((row, below)) = open.split_first() else { return 1 };
    let (mut choices, mut found) = (row & !(columns | left | right), 0);
    while choices != 0 {
        let queen = choices & choices.wrapping_neg();
        choices ^= queen;
        found += plain(below, columns | queen, (left | queen) << 1, (right | queen) >> 1);
    }
    found
}

fn plain_count(board: &Board) -> u64 {
    let mut open = vec![(1 << board.size()) - 1; board.size() as usize];
    board.blocked().for_each(|square| open[square.row as usize] &= !(1 << square.column));
    plain(black_box(&open), 0, 0, 0)
}

/// The median seconds of one call, over some rounds of at least 20 ms.
fn seconds<T>(mut work: impl FnMut() -> T) -> f64 {
    let mut round = || {
        let (began, mut calls) = (Instant::now(), 0.0);
        while began.elapsed().as_millis() < 20 {
            black_box(work());
            calls += 1.0;
        }
        began.elapsed().as_secs_f64() / calls
    };
    let mut times: [f64; 11] = std::array::from_fn(|_| round());
    times.sort_by(f64::total_cmp);
    times[5]
}

fn main() -> Result<()> {
    let show = |name: &str, seconds: f64| println!("{name:52}{:12.1} µs", 1e6 * seconds);
    let eight = Board::new(8)?;
    show("plain search of 8", seconds(|| plain_count(&eight)));
    show("count(8)", seconds(|| nqueens::count(8)));
    show("boards(8)", seconds(|| nqueens::boards(8)));
    let (counter, lister) = (Counter::new(eight.clone()), Lister::new(eight));
    show("8, unique", seconds(|| counter.clone().unique(true).count()));
    show("8, as an iterator", seconds(|| lister.iter().count()));
    show("8, any", seconds(|| lister.clone().any(true).boards()));
    show("8, one at random", seconds(|| lister.clone().random(1).boards()));
    for n in 1..=16 {
        let counter = Counter::new(Board::new(n)?);
        let [all, one] = [counter.clone(), counter.threads(1)].map(|it| seconds(|| it.count()));
        show(&format!("count {n}, {:.2} times one thread's", all / one), all);
    }

    let mut random = fastrand::Rng::with_seed(1);
    let mut board = |n: u32| {
        let blocked = (0..random.u32(1..=n)).map(|_| Square::new(random.u32(..n), random.u32(..n)));
        Board::constrained(n, [], Vec::from_iter(blocked))
    };
    let boards = (0..1000).map(|i| board(8 + i % 5)).collect::<Result<Vec<_>>>()?;
    let plain = seconds(|| boards.iter().map(plain_count).sum::<u64>());
    show("1000 boards of 8 to 12, plain search", plain);
    let [one, all] = [1, nqueens::cpus()].map(|threads| {
        let counter = Counter::default().threads(threads);
        seconds(|| counter.count_each(boards.iter().cloned()).count())
    });
    show(&format!("on one thread, {:.1} times as fast (target 1.5)", plain / one), one);
    show(&format!("on {} threads, {:.2} times as fast as on one", nqueens::cpus(), one / all), all);
    Ok(())
}
