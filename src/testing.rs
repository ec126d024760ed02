//! What the unit tests share.

use std::io::Write;

use fastrand::Rng;

use crate::bits::all;
use crate::board::Board;
use crate::board::open::OpenSquares;
use crate::board::square::Square;
use crate::engine::pool::Pool;
use crate::engine::runner;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::engine::work::Work;
use crate::reference;
use crate::simd::Isa;
use crate::simd::Kernel;
use crate::sparse::search::Search;

impl std::fmt::Debug for Isa {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.kernel(), if self.has_vbmi2() { " with VBMI2" } else { "" })
    }
}

/// The kernels that this CPU can run. It names the others, past the test harness's capture.
pub fn kernels() -> Vec<Isa> {
    static NOTICE: std::sync::Once = std::sync::Once::new();
    NOTICE.call_once(|| {
        let mut missing: Vec<_> = Kernel::ALL
            .iter()
            .filter(|kernel| !kernel.is_supported())
            .map(|kernel| kernel.name())
            .collect();
        missing.extend((!Isa::supported().any(Isa::has_vbmi2)).then_some("avx512 with VBMI2"));
        let _ = writeln!(
            std::io::stderr(),
            "\nnote: kernels that this CPU cannot run are NOT tested: {}",
            missing.join(", ")
        );
    });
    Isa::supported().collect()
}

/// The counts of `todo` in order, from a real run on some threads.
pub fn run_counts(work: &impl Work, todo: &UnitSet, threads: usize) -> Vec<u128> {
    let (mut counts, pool) = (Vec::new(), Pool::new(Some(threads)).unwrap());
    runner::run(work, todo, pool, &Stop::default(), &mut |record| {
        counts.extend(record.into_iter().flat_map(|record| record.units().zip(record.counts)));
        Ok(())
    })
    .unwrap();
    counts.sort_unstable();
    assert!(counts.iter().map(|&(unit, _)| unit).eq(todo.ranges().flatten()));
    counts.into_iter().map(|(_, count)| count.unsigned_abs()).collect()
}

/// The count of every unit, from one worker.
pub fn unit_counts<W: Work>(work: &W) -> Vec<u128> {
    let (mut scratch, mut counts) = (W::Scratch::default(), Vec::new());
    for strip in &work.layout().strips {
        let (units, emit) = (strip.units.clone(), &mut |_, count| counts.push(count));
        work.count_all(units, &W::Shared::default(), &mut scratch, &Stop::default(), emit).unwrap();
    }
    counts
}

/// The reference count, from the board's constraints as they were given.
pub fn plain_count(board: &Board) -> u128 {
    let mut rows = vec![all(board.size()); board.size() as usize];
    board.blocked().for_each(|square| rows[square.row as usize] &= !(1 << square.column));
    board.queens().for_each(|queen| rows[queen.row as usize] &= 1 << queen.column);
    reference::backtrack::count(&rows, &Stop::default()).unwrap()
}

/// A board with a few queens, which may clash, and anything from no blocked squares to most.
pub fn random_board(n: u32, random: &mut Rng) -> Board {
    let mut board = Board::new(n).unwrap();
    let (queens, blocked) =
        ([0, 0, 1, 1, 2, 3][random.usize(..6)], random.u32(1..=n * n) >> random.u32(..5));
    let mut square = || Square::new(random.u32(..n), random.u32(..n));
    for _ in 0..queens {
        board = board.with_queen(square()).unwrap();
    }
    (0..blocked).fold(board, |board, _| board.with_blocked(square()).unwrap())
}

/// A random solution, by a search that restarts when it is stuck.
pub fn random_solution(n: u32, random: &mut Rng) -> Vec<Square> {
    loop {
        let mut queens: Vec<Square> = Vec::new();
        for row in 0..n {
            let safe = (0..n).map(|column| Square::new(row, column));
            let safe: Vec<_> =
                safe.filter(|&square| queens.iter().all(|queen| !queen.attacks(square))).collect();
            let Some(queen) = random.choice(safe) else { break };
            queens.push(queen);
        }
        if queens.len() == n as usize {
            return queens;
        }
    }
}

/// A board that leaves open one solution, some two more squares in each row, and a few whole rows
/// and columns.
pub fn sparse_board(n: u32, long_lines: usize, random: &mut Rng) -> Board {
    let corner = Board::constrained(n, [], [Square::new(random.u32(..n), 0)]).unwrap();
    let found = Search::default().any(kernels()[0], &OpenSquares::of(&corner), &Stop::default());
    let solution = found.unwrap().unwrap();
    let long = random.choose_multiple(0..2 * n, long_lines);
    let mut is_open = |&Square { row, column }: &Square| {
        u32::from(solution[row as usize]) == column
            || long.contains(&row)
            || long.contains(&(n + column))
            || random.u32(..n) < 2
    };
    let squares = (0..n).flat_map(|row| (0..n).map(move |column| Square::new(row, column)));
    Board::constrained(n, [], squares.filter(|square| !is_open(square))).unwrap()
}
