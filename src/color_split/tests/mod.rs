mod blocks;
mod parts;
mod pinned;

use std::collections::{BTreeSet, HashSet};
use std::sync::OnceLock;

use fastrand::Rng;

use super::fillers::join::{Allowance, cache};
use super::numbering::symmetry::Rows;
use super::numbering::units::Units;
use super::tables::pattern::DARK;
use super::*;
use crate::bits::all;
use crate::board::square::Square;
use crate::job::published;
use crate::reference::color_split as reference;
use crate::testing::{
    kernels, plain_count, random_board, random_solution, run_counts, unit_counts,
};

/// Makes a term use `filler` wherever it can, for the units `todo`.
fn force(term: &mut Term, filler: Filler, todo: &UnitSet, lanes: usize) {
    term.forced = Some(filler);
    term.choose(todo, Some(Limits::of_lanes(lanes)));
}

fn term(board: &Board, isa: Isa) -> Term {
    Term::new(board, isa, &Stop::default()).unwrap()
}

/// Each kernel with each filler.
fn every_way() -> Vec<(Isa, Filler)> {
    let with_fillers = |isa| Filler::ALL.iter().map(move |&filler| (isa, filler));
    kernels().into_iter().flat_map(with_fillers).collect()
}

/// Holds the units `todo` to the reference in every way, and returns their total.
fn checked_sum(board: &Board, todo: impl Fn(&Layout) -> UnitSet) -> u128 {
    let mut term = term(board, kernels()[0]);
    let todo = todo(&term.layout);
    let expected = Vec::from_iter(todo.ranges().flatten().map(|unit| checked_recount(&term, unit)));
    for (isa, filler) in every_way() {
        if !filler.needs_blocks() || !board.is_constrained() {
            term.split.isa = isa;
            force(&mut term, filler, &todo, 512);
            assert_eq!(run_counts(&term, &todo, 2), expected, "{board}, {isa:?}, {filler}");
        }
    }
    expected.iter().sum()
}

/// A unit's count by the plain reference. The audit's method must agree.
fn checked_recount(term: &Term, unit: u64) -> u128 {
    let ((_, rows, weight), open, stop) =
        (term.split.units.get(unit), &term.split.units.open, &Stop::default());
    let cell_weight = |columns| match term.split.units.symmetry {
        Some(_) => weight * reference::transpose_weight(open.size(), rows.as_set(), columns),
        None => weight,
    };
    let board: Vec<u32> = (0..open.size()).map(|row| open.row(row)).collect();
    let plain = reference::count(&board, rows.as_set(), cell_weight, stop);
    assert_eq!(term.recount(unit, stop), plain, "unit {unit}");
    plain.unwrap()
}

fn checked_total(board: &Board) -> u128 {
    checked_sum(board, UnitSet::all)
}

#[test]
fn every_unit_up_to_14_matches_the_reference() {
    for n in 0..=14 {
        assert_eq!(checked_total(&Board::new(n).unwrap()), published::ALL[n as usize], "n = {n}");
    }
}

#[test]
fn constrained_units_match_the_reference() {
    let random = &mut Rng::with_seed(4);
    for round in 0..200 {
        let board = random_board(random.u32(if round < 190 { 1..=11 } else { 12..=13 }), random);
        assert_eq!(checked_total(&board), plain_count(&board), "{board:?}");
    }
}

/// On the smallest boards, some terms have no units at all.
#[test]
fn a_few_blocked_squares_are_subtracted_from_the_empty_board() {
    let (random, stop) = (&mut Rng::with_seed(9), Stop::default());
    for (n, blocked) in (1..=12).flat_map(|n| (1..=6).map(move |blocked| (n, blocked))) {
        let mut squares = (0..blocked).map(|_| Square::new(random.u32(..n), random.u32(..n)));
        let board = squares.try_fold(Board::new(n).unwrap(), Board::with_blocked).unwrap();
        for isa in kernels() {
            let (terms, mut total) = (ColorSplit::new(&board, isa, &stop).unwrap(), 0);
            for (unit, count) in (0..).zip(unit_counts(&terms)) {
                assert_eq!(terms.recount(unit, &stop), Ok(count), "{board:?}, unit {unit}");
                total += terms.sign(unit) * count as i128;
            }
            assert_eq!(total, plain_count(&board) as i128, "{board:?}");
        }
    }
}

/// These have deep trees, several batches, and both ways to tally.
#[test]
fn random_units_of_middling_boards_match_the_reference() {
    let random = &mut Rng::with_seed(5);
    for n in 17..=20 {
        let starts = Vec::from_iter((0..4).map(|_| random.f64()));
        let todo = |layout: &Layout| {
            let starts = starts.iter().map(|start| (start * (layout.units() - 2) as f64) as u64);
            BTreeSet::from_iter(starts).into_iter().map(|start| start..start + 2).collect()
        };
        assert!(checked_sum(&Board::new(n).unwrap(), todo) > 0);
    }
}

#[test]
fn the_smallest_tiles_without_shared_trees_give_the_same_units() {
    for n in [15, 16, 18] {
        let mut work =
            Term::new(&Board::new(n).unwrap(), *kernels().last().unwrap(), &Stop::default())
                .unwrap();
        let mut shard = work.layout.clone();
        shard.strips.retain(|strip| n < 18 || strip.unit_cost > 2e-5);
        shard
            .strips
            .iter_mut()
            .for_each(|strip| strip.units.end = strip.units.end.min(strip.units.start + 20));
        work.layout = shard;
        let expected = unit_counts(&work);
        work.allowance = Allowance { per_worker: 0, kept_probes: 0, trees: cache::Budget::new(0) };
        assert_eq!(unit_counts(&work), expected, "n = {n}");
        assert!(expected.iter().any(|&count| count > 0));
    }
}

/// Every row set must be stood for exactly once.
#[test]
fn weights_add_up_to_the_number_of_row_sets() {
    for n in 0..=21 {
        let units = Units::of(&Board::new(n).unwrap(), &Stop::default()).unwrap();
        let all_units = (0..units.strips.last().unwrap().units.end).map(|unit| units.get(unit));
        let counted: Vec<_> = all_units.filter(|&(.., weight)| weight > 0).collect();
        assert_eq!(
            counted.iter().map(|&(.., weight)| f64::from(weight)).sum::<f64>(),
            strips::size::choose(n, n / 2).round(),
            "n = {n}"
        );
        assert_eq!(
            counted.iter().map(|(_, rows, _)| rows.as_set()).collect::<HashSet<_>>().len(),
            counted.len()
        );
    }
}

/// Stored ledgers depend on these.
#[test]
fn the_numbering_of_large_boards_is_fixed() {
    let fingerprint = |n| {
        let units = Units::of(&Board::new(n).unwrap(), &Stop::default()).unwrap();
        let len = units.strips.last().unwrap().units.end;
        let some = (0..len).step_by(len as usize / 1000).map(|unit| units.get(unit));
        (
            len,
            crc32fast::hash(
                format!(
                    "{:?}",
                    some.map(|(_, rows, weight)| (rows.as_set(), weight)).collect::<Vec<_>>()
                )
                .as_bytes(),
            ),
        )
    };
    assert_eq!(
        [20, 21, 27, 28].map(fingerprint),
        [(50360, 3096236626), (203610, 132031922), (10343242, 55311031), (10115560, 497499723)]
    );
}

/// Parts of units: small blocks of cells, until one holds a solution.
#[test]
fn cells_of_the_largest_boards_match_the_reference() {
    let (random, stop) = (&mut Rng::with_seed(6), Stop::default());
    for n in 25..=32 {
        let mut work = Term::new(&Board::new(n).unwrap(), kernels()[0], &Stop::default()).unwrap();
        let mut found = 0;
        while found == 0 {
            let unit = random.u64(..work.layout.units());
            let (strip, rows, weight) = work.split.units.get(unit);
            let is_cheap =
                work.split.queens(strip).as_flattened().iter().all(|&queens| queens <= 8);
            let Some(open) = work.open(strip).filter(|_| weight > 0 && is_cheap) else {
                continue;
            };
            let sides = open.sides.each_ref().map(|side| side.thin(side.len(), 2, random).0);

            let mut expected = 0;
            for (e, o) in (0..sides[0].len()).flat_map(|e| (0..sides[1].len()).map(move |o| (e, o)))
            {
                let columns = Rows {
                    even: sides[0].sets[DARK][e].into(),
                    odd: sides[1].sets[DARK][o].into(),
                }
                .as_set();
                let board: Vec<u32> = (0..n)
                    .map(
                        |row| {
                            if rows.as_set() >> row & 1 == 1 { columns } else { all(n) ^ columns }
                        },
                    )
                    .collect();
                let cell = reference::count(&board, rows.as_set(), |_| weight, &stop).unwrap();
                expected += cell * u128::from(sides[0].classes[e].weight(sides[1].classes[o]));
            }
            for isa in kernels() {
                work.split.isa = isa;
                let part = OnceLock::from(work.open_on(strip, [Filler::Join; 2], sides.clone()));
                let emit = &mut |_, count| assert_eq!(count, expected, "n = {n}, unit {unit}");
                work.count(unit..unit + 1, &part, &mut Scratch::default(), &stop, emit).unwrap();
            }
            found = expected;
        }
    }
}

/// The boards block all but one solution's squares, and those where nine of its rows meet their
/// columns.
#[test]
fn whole_units_of_the_largest_boards_match_the_reference_under_constraints() {
    let random = &mut Rng::with_seed(7);
    for n in 25..=32 {
        let queens = random_solution(n, random);
        let loose = random.choose_multiple(queens.iter().copied(), 9);
        let is_open = |square: &Square| {
            queens.contains(square)
                || loose.iter().any(|q| q.row == square.row)
                    && loose.iter().any(|q| q.column == square.column)
        };
        let squares = (0..n).flat_map(|row| (0..n).map(move |column| Square::new(row, column)));
        let board = squares
            .filter(|square| !is_open(square))
            .try_fold(Board::new(n).unwrap(), Board::with_blocked)
            .unwrap();
        assert!(checked_total(&board) > 0);
    }
}

#[test]
fn tiles_and_blocks_shrink_to_fit_the_memory() {
    for filler in [Filler::Join, Filler::Popcount] {
        let mut work =
            ColorSplit::new(&Board::new(28).unwrap(), kernels()[0], &Stop::default()).unwrap();
        work.force(filler);
        let todo = &UnitSet::all(&work.layout);
        let room = Room { todo, threads: 2, bytes: 0, time_limit: None, has_one_queue: true };
        let (least, mut lanes) = (work.fit(room), Vec::new());
        for bytes in [least, 2_000_000_000, 100_000_000_000] {
            assert!(work.fit(Room { bytes, ..room }) <= bytes);
            lanes.push(work.layout.strips.iter().map(|strip| strip.lanes).sum::<usize>());
        }
        assert_eq!(filler.needs_blocks(), lanes.is_sorted_by(|a, b| a < b), "{lanes:?}");
        assert!(
            memory::store(&Vec::from_iter(work.terms[0].term.models.iter().flatten().copied()))
                <= 4_000_000_000
        );
    }
}
