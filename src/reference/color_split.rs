//! One unit of the color split, straight from its definition in `docs/ledger.md`.

use std::cmp::Ordering;
use std::collections::HashMap;

use super::backtrack::place;
use crate::engine::stop::{Stop, Stopped};

/// The solutions whose queens on dark squares stand in exactly `dark_rows`. Each counts for
/// `weight` of the set of columns that those queens use.
pub(crate) fn count(
    board: &[u32],
    dark_rows: u32,
    weight: impl Fn(u32) -> u32,
    stop: &Stop,
) -> Result<u128, Stopped> {
    let dark = by_columns(board, dark_rows, 0, stop)?;
    let light = by_columns(board, !dark_rows, 1, stop)?;
    let all_columns = ((1_u64 << board.len()) - 1) as u32;
    let both = dark.iter().filter_map(|(&columns, dark)| {
        Some(dark * light.get(&(all_columns ^ columns))? * u128::from(weight(columns)))
    });
    Ok(both.sum())
}

/// The placements in `rows` on the squares where row + column has the parity `color`, counted by
/// their set of columns.
fn by_columns(
    board: &[u32],
    rows: u32,
    color: u32,
    stop: &Stop,
) -> Result<HashMap<u32, u128>, Stopped> {
    let rows: Vec<(u32, u32)> = (0..)
        .zip(board)
        .filter(|(row, _)| rows >> row & 1 == 1)
        .map(|(row, open)| (row, open & 0x5555_5555 << ((row + color) % 2)))
        .collect();
    let mut placements = HashMap::new();
    place(&rows, stop, &mut [0; _], &mut |columns, _| {
        *placements.entry(columns).or_insert(0) += 1
    })?;
    Ok(placements)
}

/// On an empty board, a solution whose rows have the lower key also counts for its transpose.
pub(crate) fn transpose_weight(n: u32, dark_rows: u32, dark_columns: u32) -> u32 {
    match key(n, dark_rows).cmp(&key(n, dark_columns)) {
        Ordering::Less => 2,
        Ordering::Equal => 1,
        Ordering::Greater => 0,
    }
}

/// The size and value of the least set that rotating and reversing make of the even lines. For
/// even n, the odd lines and both complements compete too.
fn key(n: u32, lines: u32) -> (u32, u32) {
    let width = n.div_ceil(2);
    let halves = if n.is_multiple_of(2) {
        vec![lines, lines >> 1, !lines, !lines >> 1]
    } else {
        vec![lines]
    };
    let mut least = (width, ((1_u64 << width) - 1) as u32);
    for half in halves {
        for start in 0..width {
            for step in [1, width - 1] {
                let member = |i: u32| half >> (2 * ((start + i * step) % width)) & 1;
                let set: u32 = (0..width).map(|i| member(i) << i).sum();
                least = least.min((set.count_ones(), set));
            }
        }
    }
    least
}
