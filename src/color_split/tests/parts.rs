//! The fillers' kernels and the tables, at their limits.

use fastrand::Rng;

use crate::bits::{all, every_other, ones};
use crate::color_split::fillers::join::placements::{Placements, Wanted};
use crate::color_split::fillers::join::tree::Tree;
use crate::color_split::fillers::join::walk::{Corner, Walk};
use crate::color_split::fillers::search::{self, groups::Group, route::Route};
use crate::color_split::tables::pattern::{DARK, Pattern};
use crate::color_split::tables::quarter::Quarter;
use crate::color_split::tables::table::{Table, WeightClass, dot};
use crate::engine::stop::Stop;
use crate::simd::{Bits512, vectorised};
use crate::testing::kernels;

/// The total of all cells of a join, against the reference, on every kernel.
fn check_join(n: u32, rows: [u32; 2], columns: [u32; 2]) -> u128 {
    let stop = &Stop::default();
    let quarters =
        [0, 1].map(|parity| Quarter::new(n, rows[parity].into(), parity as u32, |_| all(n)));
    let groups = [0, 1].map(|parity| [every_other(columns[parity] >> parity) as u16]);
    let wanted =
        [0, 1].map(|side| Wanted { quarter: &quarters[side], groups: &groups[side], at_once: 1 });
    let plain_rows: Vec<_> =
        ones(rows[0] | rows[1]).map(|row| (row, columns[row as usize % 2])).collect();
    let mut expected = 0;
    crate::reference::backtrack::place(&plain_rows, stop, &mut [0; _], &mut |_, _| expected += 1)
        .unwrap();

    let (mut one, mut byte) = (Table::default(), Bits512::ZERO);
    byte.0[0] = 1;
    one.reset(0, 1, 1);
    one.add(0, 0, 0, byte);
    for isa in kernels() {
        let (placements, mut table) = (&mut Placements::default(), Table::default());
        table.reset(0, 1, 1);
        let tree = vectorised!(isa, |has| Tree::new(has, wanted[0], placements, stop)).unwrap();
        let cells = (&mut table, Corner { sliced_group: 0, batch: 0 });
        let walk = &mut Walk::default();
        vectorised!(isa, |has| walk.run(has, &tree, wanted[1], placements, cells, stop)).unwrap();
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
    let (isa, stop) = (*kernels().last().unwrap(), &Stop::default());
    let split = &super::unplanned(32, isa);
    let lines = |list: &[u32]| list.iter().fold(0_u32, |set, line| set | 1 << line);
    let (common, last_rows) = (lines(&[0, 2, 4, 14, 16, 28, 30, 1, 9, 15, 21, 29]), [31, 23]);
    let columns = [lines(&[0, 2, 8, 14, 22, 28, 30]), lines(&[1, 3, 11, 19, 29, 31])];
    let mut largest = 0;
    let expected = last_rows.map(|last| {
        let rows: Vec<_> =
            ones(common | 1 << last).map(|row| (row, columns[row as usize % 2])).collect();
        let mut count = 0;
        crate::reference::backtrack::place(&rows, stop, &mut [0; _], &mut |_, _| count += 1)
            .unwrap();
        largest = count.max(largest);
        count
    });
    assert!(largest > 1 << 8);
    let patterns = last_rows.map(|last| Pattern::fixed(u64::from(common | 1 << last)).rows());
    let route = Route::pair(split, DARK, patterns);
    let [outer, inner] = [0, 1].map(|parity| every_other(columns[parity] >> parity) as u16);
    let mut one = Table::default();
    one.reset(0, 1, 1);
    one.add_to_cell(0, 0, 1);
    let mut tables: [Table; 2] = Default::default();
    tables.iter_mut().for_each(|table| table.reset(0, 1, 1));
    let group = Group::new(outer, 0, None);
    search::Buffers::default().run(split, &route, &[group], &[inner], &mut tables, stop).unwrap();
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
        (0..ADDS).for_each(|_| table.add(0, batch, group, Bits512([255; 64])));
    }
    // Two rows, each with a whole batch of cells and the two of the last one.
    let classes = [WeightClass::new(true, true); GROUPS];
    for isa in kernels() {
        assert_eq!(dot(isa, &table, &table, [&classes; 2]), 2 * (64 + 2) * 8 * (255 * ADDS).pow(2));
    }
    let mut huge = Table::default();
    huge.reset(0, GROUPS, GROUPS);
    for cell in 0..GROUPS * GROUPS {
        huge.add_to_cell(cell / GROUPS, cell % GROUPS, (1 << 40) - 1);
    }
    for isa in kernels() {
        let expected = 8 * (GROUPS as u128 * ((1 << 40) - 1)).pow(2);
        assert_eq!(dot(isa, &huge, &huge, [&classes; 2]), expected);
    }
}
