mod blocks;
mod guard;
mod parts;
mod pinned;

use std::collections::{BTreeSet, HashSet};

use fastrand::Rng;

use super::fillers::Filler;
use super::fillers::join::{Allowance, cache};
use super::numbering::symmetry::Rows;
use super::numbering::units::Units;
use super::tables::pattern::DARK;
use super::*;
use crate::bits::all;
use crate::board::square::Square;
use crate::engine::grain::Grain;
use crate::engine::work::Room;
use crate::job::published;
use crate::reference::color_split as reference;
use crate::testing::{
    kernels, plain_count, random_board, random_solution, run_counts, unit_counts,
};

/// The plan with `filler` wherever it can be used, in blocks of up to so many laps.
fn forced(plan: &ColorSplit, filler: Filler, laps: usize) -> ColorSplit {
    plan.costed_as(Grain::Blocks { laps }, Some(filler))
}

/// The plan of a board as one term.
fn term(board: &Board, isa: Isa) -> ColorSplit {
    ColorSplit::of_terms(std::slice::from_ref(board), isa, &Stop::default()).unwrap()
}

/// An empty board's strips. Planning all of them takes seconds on the largest.
fn unplanned(n: u32, isa: Isa) -> Split {
    Split::new(Units::of(&Board::new(n).unwrap(), 0, &Stop::default()).unwrap(), isa)
}

fn room(todo: &UnitSet, threads: usize, bytes: u64) -> Room<'_> {
    Room {
        todo,
        threads,
        bytes,
        fair_bytes: bytes,
        time_limit: None,
        has_one_queue: true,
        more_cores: 0.0,
    }
}

/// Holds the units `todo` to the reference with each kernel and filler, and returns their total.
fn checked_sum(board: &Board, todo: impl Fn(&Layout) -> UnitSet) -> u128 {
    let plans = Vec::from_iter(kernels().into_iter().map(|isa| (isa, term(board, isa))));
    let (first, todo) = (&plans[0].1, todo(&plans[0].1.layout));
    let expected = Vec::from_iter(todo.ranges().flatten().map(|unit| checked_recount(first, unit)));
    for (isa, plan) in &plans {
        for &filler in Filler::ALL {
            if filler != Filler::Popcount || !board.is_constrained() {
                let counts = run_counts(&forced(plan, filler, 512), &todo, 2);
                assert_eq!(counts, expected, "{board}, {isa:?}, {filler}");
            }
        }
    }
    expected.iter().sum()
}

/// A unit's count by the plain reference. The audit's method must agree.
fn checked_recount(term: &ColorSplit, unit: u64) -> u128 {
    let units = &term.part_of(unit).split.units;
    let ((_, rows, weight), open, stop) = (units.get(unit), &units.open, &Stop::default());
    let cell_weight = |columns| match units.symmetry {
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
        let mut work = term(&Board::new(n).unwrap(), *kernels().last().unwrap());
        let strips = work.layout.strips.iter().filter(|strip| n < 18 || strip.unit_cost > 2e-5);
        let todo = &strips
            .map(|Strip { units, .. }| units.start..units.end.min(units.start + 20))
            .collect();
        let expected = run_counts(&work, todo, 1);
        work.allowance = Allowance { per_worker: 0, kept_probes: 0, trees: cache::Budget::new(0) };
        assert_eq!(run_counts(&work, todo, 1), expected, "n = {n}");
        assert!(expected.iter().any(|&count| count > 0));
    }
}

/// Every row set must be stood for exactly once.
#[test]
fn weights_add_up_to_the_number_of_row_sets() {
    for n in 0..=21 {
        let units = Units::of(&Board::new(n).unwrap(), 0, &Stop::default()).unwrap();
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
        let units = Units::of(&Board::new(n).unwrap(), 0, &Stop::default()).unwrap();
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
        let split = &unplanned(n, kernels()[0]);
        let units = split.units.strips.last().unwrap().units.end;
        let mut found = 0;
        while found == 0 {
            let unit = random.u64(..units);
            let (strip, rows, weight) = split.units.get(unit);
            let is_cheap = split.queens(strip).as_flattened().iter().all(|&queens| queens <= 8);
            let model = || Model::new(split, strip, Thinning::of(&split.units.open));
            let Some(model) = (weight > 0 && is_cheap).then(model).flatten() else { continue };
            let sides = split.sides(strip).map(|side| side.thin(side.len(), 2, random).0);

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
                let split = Arc::new(Split::new(split.units.clone(), isa));
                let joins = model.choose(isa.kernel(), Some(Filler::Join), None);
                let part = OpenStrip::new(split, strip, sides.clone(), joins, &memory::ample());
                let emit = &mut |_, count| assert_eq!(count, expected, "n = {n}, unit {unit}");
                part.unwrap().count(unit..unit + 1, &mut Scratch::default(), &stop, emit).unwrap();
            }
            found = expected;
        }
    }
}

/// The boards block all but one solution's squares, and those where seven of its rows meet their
/// columns.
#[test]
fn whole_units_of_the_largest_boards_match_the_reference_under_constraints() {
    let random = &mut Rng::with_seed(7);
    for n in 25..=32 {
        let queens = random_solution(n, random);
        let loose = random.choose_multiple(queens.iter().copied(), 7);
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
fn tiles_and_blocks_grow_with_the_memory() {
    let work = term(&Board::new(28).unwrap(), *kernels().last().unwrap());
    let fitted = |bytes, filler| work.fitted(room(&work.todo, 16, bytes), Some(filler));
    for filler in [Filler::Join, Filler::Popcount] {
        let least = fitted(0, filler).peak;
        let fits = [least, 8 << 30, 200 << 30].map(|bytes| {
            let plan = fitted(bytes, filler);
            assert!(plan.peak <= bytes);
            (plan.todo.cost(&plan.layout), plan.is_cramped)
        });
        assert_eq!(filler == Filler::Popcount, fits.is_sorted_by(|a, b| a.0 > b.0), "{fits:?}");
        assert_eq!(
            fits.map(|(_, is_cramped)| is_cramped),
            [filler == Filler::Popcount, false, false]
        );
    }
}
