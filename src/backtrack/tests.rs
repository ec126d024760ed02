use fastrand::Rng;

use super::turns::{Turn, Turned};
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
    for (turn, published) in
        [(Turn::Half, &published::HALF_TURN[..=20]), (Turn::Quarter, &published::QUARTER_TURN)]
    {
        for (n, &count) in (0..).zip(published) {
            assert_eq!(
                unit_counts(&Turned::new(n, turn)).iter().sum::<u128>(),
                count,
                "n = {n}, {turn}"
            );
        }
    }
}
