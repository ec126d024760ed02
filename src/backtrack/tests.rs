use fastrand::Rng;

use super::turns::{HalfTurn, quarter_turn};
use super::*;
use crate::job::published;
use crate::testing::{kernels, plain_count, random_board, unit_counts};

fn assert_units_match_the_reference(work: &Backtrack) -> u128 {
    let counts = unit_counts(work);
    for (unit, &count) in counts.iter().enumerate() {
        assert_eq!(
            Ok(count),
            work.recount(unit as u64, &Stop::default()),
            "unit {unit}, {:?}",
            work.isa
        );
    }
    counts.iter().sum()
}

#[test]
fn every_split_gives_the_published_counts_unit_by_unit() {
    for (isa, n) in kernels().into_iter().flat_map(|isa| (0..=11).map(move |n| (isa, n))) {
        for (rows, mirror) in (0..=n).flat_map(|rows| [(rows, true), (rows, false)]) {
            let work = Backtrack::new(&Board::new(n).unwrap(), Some(rows), mirror, isa).unwrap();
            assert_eq!(
                assert_units_match_the_reference(&work),
                published::ALL[n as usize],
                "n = {n}, {rows} rows"
            );
        }
    }
}

#[test]
fn constrained_units_match_the_reference() {
    let random = &mut Rng::with_seed(3);
    for _ in 0..300 {
        let board = random_board(random.u32(1..=11), random);
        for isa in kernels() {
            let work =
                Backtrack::new(&board, Some(random.u32(0..=board.size())), false, isa).unwrap();
            assert_eq!(assert_units_match_the_reference(&work), plain_count(&board), "{board:?}");
        }
    }
}

#[test]
fn turned_solutions_match_oeis() {
    // A032522 and A033148, from n = 2.
    let half =
        [0, 0, 2, 2, 4, 8, 4, 16, 12, 48, 80, 136, 420, 1240, 3000, 8152, 18104, 44184, 144620];
    let quarter = [
        0, 0, 2, 2, 0, 0, 0, 0, 0, 0, 8, 8, 0, 0, 64, 128, 0, 0, 480, 704, 0, 0, 3328, 3264, 0, 0,
        32896, 43776, 0, 0, 406784,
    ];
    for (n, count) in (2..).zip(half) {
        assert_eq!(unit_counts(&HalfTurn::new(n)).iter().sum::<u128>(), count, "n = {n}");
    }
    for (n, count) in (2..).zip(quarter) {
        assert_eq!(quarter_turn(n, &Stop::default()), Ok(count), "n = {n}");
    }
}
