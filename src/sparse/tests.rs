use super::list::Walk;
use super::*;
use crate::board::Board;
use crate::board::square::Square;
use crate::job::published;
use crate::testing::{kernels, plain_count, random_board, sparse_board, unit_counts};

/// Holds every unit of every kernel to the reference, and returns the total.
fn checked_total(board: &Board, depth: Option<u32>) -> u128 {
    let stop = &Stop::default();
    let plan = |isa| Sparse::new(OpenSquares::of(board), depth, 0.0, isa, stop).unwrap();
    let first = plan(kernels()[0]);
    let expected: Vec<u128> =
        (0..first.layout.units()).map(|unit| first.recount(unit, stop).unwrap()).collect();
    for isa in kernels() {
        assert_eq!(unit_counts(&plan(isa)), expected, "{isa:?}, {board:?}");
    }
    expected.iter().sum()
}

#[test]
fn every_split_gives_the_published_counts_unit_by_unit() {
    for (n, depth) in (0..=9).flat_map(|n| (0..=n).map(move |depth| (n, depth))) {
        assert_eq!(checked_total(&Board::new(n).unwrap(), Some(depth)), published::ALL[n as usize]);
    }
}

#[test]
fn boards_of_every_density_match_the_plain_count() {
    let random = &mut Rng::with_seed(10);
    for _ in 0..300 {
        let board = random_board(random.u32(1..=11), random);
        assert_eq!(
            checked_total(&board, Some(random.u32(0..=board.size()))),
            plain_count(&board),
            "{board:?}"
        );
    }
}

/// A few rows and columns are left wide open, so that some are too long for a lane.
#[test]
fn large_boards_match_the_reference_and_list_in_order() {
    let (random, stop) = (&mut Rng::with_seed(11), &Stop::default());
    for (n, long_lines) in
        [20, 31, 32, 33, 47, 63, 64].into_iter().flat_map(|n| [(n, 0), (n, 1), (n, 4), (n, 7)])
    {
        let board = sparse_board(n, long_lines, random);
        let (open, total) = (OpenSquares::of(&board), checked_total(&board, None));
        let mut rows = vec![!u64::MAX.unbounded_shl(n); n as usize];
        board.blocked().for_each(|square| rows[square.row as usize] &= !(1 << square.column));
        let mut plain = Picks::default();
        reference::sparse::search(&rows, &mut plain, stop).unwrap();
        assert!(total > 0 && plain.passed == total, "{board:?}");

        let (mut walk, mut listed) = (Walk::new(&open, *kernels().last().unwrap()), Vec::new());
        while let more = walk.take(7, stop).unwrap()
            && !more.is_empty()
        {
            listed.extend(more);
        }
        assert!(listed.len() as u128 == total && listed.is_sorted_by(|a, b| a < b));
        for columns in listed.iter().take(50) {
            let queens = (0..n).map(|row| Square::new(row, columns[row as usize].into()));
            assert_eq!(Board::constrained(n, queens, board.blocked()).unwrap().conflict(), None);
        }
    }
}
