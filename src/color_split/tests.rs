use std::collections::HashSet;
use std::sync::OnceLock;

use fastrand::Rng;

use super::cost::memory::MemoryPlan;
use super::cost::model::{self, Filler, TableSize};
use super::cost::sample::thin;
use super::join::placements::{Placements, Wanted};
use super::join::tree::Tree;
use super::join::{Corner, Join, cache};
use super::numbering::symmetry::Rows;
use super::numbering::units::Units;
use super::pattern::Pattern;
use super::quarter::Quarter;
use super::search::route::Route;
use super::search::{Group, Search};
use super::table::{Table, WeightClass, dot};
use super::worker::Shared;
use super::*;
use crate::bits::{all, every_other, ones};
use crate::board::square::Square;
use crate::job::published;
use crate::reference::color_split as reference;
use crate::simd::Bits512;
use crate::testing::{kernels, plain_count, random_board, random_solution, unit_counts};

/// The board with every kernel, and with each filler wherever that can be used.
fn every_way(board: &Board) -> Vec<Term> {
    let with = |isa, filler| {
        let mut term = Term::new(board, isa, &Stop::default()).unwrap();
        for (index, strip) in term.layout.strips.iter_mut().enumerate() {
            let Some(sizes) = &mut term.sizes[index] else { continue };
            for size in sizes.iter_mut() {
                size.filler = if size.search_seconds().is_finite() { filler } else { Filler::Join };
            }
            strip.steps = 0;
        }
        term
    };
    kernels()
        .into_iter()
        .flat_map(|isa| [with(isa, Filler::Join), with(isa, Filler::Search)])
        .collect()
}

/// A unit's count by the plain reference. The audit's method must agree.
fn checked_recount(term: &Term, unit: u64) -> u128 {
    let ((_, rows, weight), open, stop) =
        (term.units.get(unit), &term.units.open, &Stop::default());
    let cell_weight = |columns| match term.units.symmetry {
        Some(_) => weight * reference::transpose_weight(open.size(), rows.as_set(), columns),
        None => weight,
    };
    let board: Vec<u32> = (0..open.size()).map(|row| open.row(row)).collect();
    let plain = reference::count(&board, rows.as_set(), cell_weight, stop);
    assert_eq!(term.recount(unit, stop), plain, "unit {unit}");
    plain.unwrap()
}

/// Holds every unit of every kernel to the reference, and returns the total.
fn checked_total(board: &Board) -> u128 {
    let works = every_way(board);
    let recount = |unit| checked_recount(&works[0], unit);
    let expected: Vec<u128> = (0..works[0].layout.units()).map(recount).collect();
    for work in &works {
        assert_eq!(unit_counts(work), expected, "{board:?}, {:?}", work.isa);
    }
    expected.iter().sum()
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
    let (random, stop) = (&mut Rng::with_seed(5), Stop::default());
    for n in 17..=20 {
        let works = every_way(&Board::new(n).unwrap());
        for _ in 0..8 {
            let unit = random.u64(..works[0].layout.units());
            let expected = Ok(checked_recount(&works[0], unit));
            let end = works[0].layout.strips[works[0].layout.strip_of(unit)].units.end;
            for work in &works {
                assert_eq!(
                    work.count(unit..end, &OnceLock::new(), &mut Scratch::default(), &stop),
                    expected,
                    "n = {n}, unit {unit}"
                );
            }
        }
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
        work.memory = MemoryPlan { per_worker: 0, kept_probes: 0, trees: cache::Budget::new(0) };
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
            model::choose(n, n / 2).round(),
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
            let ((strip, rows, weight), whole) = (work.units.get(unit), OnceLock::new());
            let is_cheap =
                work.units.queens(strip).as_flattened().iter().all(|&queens| queens <= 8);
            let Some(open) = work.open(strip, &whole).filter(|_| weight > 0 && is_cheap) else {
                continue;
            };
            let joined = open.sizes.map(|size| TableSize { filler: Filler::Join, ..size });
            let sides =
                open.shared.sides.each_ref().map(|side| thin(side, side.len(), 2, random).0);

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
                work.isa = isa;
                let part = OnceLock::from(Shared::new(&work, strip, joined, sides.clone()));
                assert_eq!(
                    work.count(unit..unit + 1, &part, &mut Scratch::default(), &stop),
                    Ok(expected),
                    "n = {n}, unit {unit}"
                );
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

/// The total of all cells of a join, against the reference, on every kernel.
fn check_join(n: u32, rows: [u32; 2], columns: [u32; 2]) -> u128 {
    let stop = &Stop::default();
    let quarters =
        [0, 1].map(|parity| Quarter::new(n, rows[parity].into(), parity as u32, |_| all(n / 2)));
    let groups = [0, 1].map(|parity| [every_other(columns[parity] >> parity) as u16]);
    let wanted =
        [0, 1].map(|side| Wanted { quarter: &quarters[side], groups: &groups[side], at_once: 1 });
    let plain_rows: Vec<_> =
        ones(rows[0] | rows[1]).map(|row| (row, columns[row as usize % 2])).collect();
    let mut expected = 0;
    crate::reference::backtrack::place(&plain_rows, stop, &mut |_| expected += 1).unwrap();

    let (mut one, mut byte) = (Table::default(), Bits512::ZERO);
    byte.0[0] = 1;
    one.reset(0, 1, 1);
    one.add(0, 0, byte);
    for isa in kernels() {
        let (placements, mut table) = (&mut Placements::default(), Table::default());
        table.reset(0, 1, 1);
        let tree = Tree::new(isa, wanted[0], placements, stop).unwrap();
        let cells = (&mut table, Corner { sliced_group: 0, batch: 0 });
        Join::default().run(isa, &tree, wanted[1], placements, cells, stop).unwrap();
        let cell = dot(isa, &table, &one, [&[WeightClass::default()]; 2]);
        assert_eq!(cell, expected, "{isa:?}");
    }
    expected
}

/// Queens far apart rarely meet, so one cell overflows the 4-bit counters, the byte cells, and the
/// table's first digit.
#[test]
fn narrow_counters_carry() {
    let lines = |list: &[u32]| list.iter().fold(0, |set, line| set | 1 << line);
    let rows = [lines(&[0, 2, 4, 26, 28, 30]), lines(&[1, 3, 5, 27, 29, 31])];
    let columns = [lines(&[0, 6, 12, 18, 24, 30]), lines(&[3, 9, 15, 21, 27, 31])];
    assert!(check_join(32, rows, columns) > 1 << 10);
}

/// A pair of tables of the largest board, in which few queens meet: cells need a second digit.
#[test]
fn one_search_fills_two_tables() {
    let (units, stop) =
        (Units::of(&Board::new(32).unwrap(), &Stop::default()).unwrap(), &Stop::default());
    let lines = |list: &[u32]| list.iter().fold(0_u32, |set, line| set | 1 << line);
    let (common, last_rows) = (lines(&[0, 2, 4, 14, 16, 28, 30, 1, 9, 15, 21, 29]), [31, 23]);
    let columns = [lines(&[0, 2, 8, 14, 22, 28, 30]), lines(&[1, 3, 11, 19, 29, 31])];
    let mut largest = 0;
    let expected = last_rows.map(|last| {
        let rows: Vec<_> =
            ones(common | 1 << last).map(|row| (row, columns[row as usize % 2])).collect();
        let mut count = 0;
        crate::reference::backtrack::place(&rows, stop, &mut |_| count += 1).unwrap();
        largest = count.max(largest);
        count
    });
    assert!(largest > 1 << 8);
    let patterns = last_rows.map(|last| Pattern::fixed(u64::from(common | 1 << last)));
    let route = Route::pair(&units, DARK, patterns).unwrap();
    let [outer, inner] = [0, 1].map(|parity| every_other(columns[parity] >> parity) as u16);
    let mut one = Table::default();
    one.reset(0, 1, 1);
    one.add_to_cell(0, 0, 1);
    let mut tables: [Table; 2] = Default::default();
    tables.iter_mut().for_each(|table| table.reset(0, 1, 1));
    let isa = *kernels().last().unwrap();
    let group = Group { set: outer, row: 0, reflected_row: None };
    Search::default().run((isa, 32), &route, (&[group], &[inner]), &mut tables, stop).unwrap();
    assert_eq!(
        tables.map(|table| dot(isa, &table, &one, [&[WeightClass::default()]; 2])),
        expected
    );
}

#[test]
fn probes_hold_up_to_twelve_queens() {
    let random = &mut Rng::with_seed(8);
    for queens in 0..=12 {
        let mut lines = |len, parity: u32| {
            random.choose_multiple(0..16, len).iter().fold(0, |set, i| set | 1 << (2 * i + parity))
        };
        assert!(
            check_join(32, [lines(1, 0), lines(queens, 1)], [lines(1, 0), lines(queens, 1)]) > 0
        );
    }
}

#[test]
fn tables_and_dot_products_pass_64_bits() {
    const GROUPS: usize = 130;
    const ADDS: u128 = 70_000;
    let mut table = Table::default();
    table.reset(0, GROUPS, GROUPS);
    for (batch, group) in [(0, 0), (0, 129), (2, 0), (2, 129)] {
        (0..ADDS).for_each(|_| table.add(batch, group, Bits512([255; 64])));
    }
    // Two rows, each with a whole batch of cells and the two of the last one.
    let classes = [WeightClass::new(true, true); GROUPS];
    for isa in kernels() {
        assert_eq!(dot(isa, &table, &table, [&classes; 2]), 2 * (64 + 2) * 8 * (255 * ADDS).pow(2));
    }
    let huge = Table::filled_with_digits(GROUPS, 5);
    for isa in kernels() {
        let expected = 8 * (GROUPS as u128 * ((1 << 40) - 1)).pow(2);
        assert_eq!(dot(isa, &huge, &huge, [&classes; 2]), expected);
    }
}

#[test]
fn tiles_shrink_to_fit_the_memory() {
    let mut work = Term::new(&Board::new(28).unwrap(), kernels()[0], &Stop::default()).unwrap();
    assert!(work.fit(2, 2_000_000_000) <= 2_000_000_000);
    assert!(work.fit(2, 1 << 20) > 1 << 20);
}
