//! An audit's count of one unit. Given its rows, it shares no code with the run, and has no join,
//! tables, bounds, slides, reflections or vectors. Tests hold it to the plain reference.
//!
//! ```text
//! for each set E of even columns:
//!     by their odd columns, count the dark placements that use exactly E,
//!     and the light ones that use all other even columns
//!     add the product for each two sets of odd columns that complement each other
//! ```
//!
//! Placements grow a row at a time, in lists, because a loop without branches is several times as
//! fast as a recursion. They keep no queens, so the few cells that a draw picks from are listed
//! again.

use std::cmp::Ordering;

use crate::board::open::Columns;
use crate::engine::stop::{Stop, Stopped};
use crate::reference;
use crate::reference::picks::Picks;

/// The most placements that are extended together.
const BATCH: usize = 512;

/// By set of even lines or of odd lines: its key, as `docs/ledger.md` defines it.
fn keys(n: u32) -> Vec<(u32, u32)> {
    let width = n.div_ceil(2);
    let kinds = if n.is_multiple_of(2) { 4 } else { 2 };
    let all = (1 << width) - 1;
    let key = |set: u32| {
        let reversed = set.reverse_bits().unbounded_shr(32 - width);
        let starts = [set, reversed, set ^ all, reversed ^ all].into_iter().take(kinds);
        let rotations =
            |set: u32| (0..width).map(move |by| (set << by | set >> (width - by)) & all);
        starts.flat_map(rotations).map(|set| (set.count_ones(), set)).min().unwrap_or((0, 0))
    };
    (0..=all).map(key).collect()
}

/// The squares of one color in one row. Bit `i` stands for column `2i` or `2i + 1`.
#[derive(Clone, Copy)]
struct Row {
    open: u32,
    /// Where its columns start in [`Placement::columns`], and among each kind of diagonal.
    shifts: [u32; 3],
}

#[derive(Clone, Copy, Default)]
struct Placement {
    /// Odd columns in the low half, even ones in the high half.
    columns: u32,
    rising: u32,
    falling: u32,
    /// The squares of the next row that are still to try.
    untried: u32,
}

impl Placement {
    fn facing(self, Row { open, shifts }: Row) -> Self {
        let attacked =
            self.columns >> shifts[0] | self.rising >> shifts[1] | self.falling >> shifts[2];
        Self { untried: open & !attacked, ..self }
    }
}

/// Offers `picks` the solutions whose queens on dark squares stand in exactly `dark_rows`, each
/// with `unit_weight`. If it `has_keys`, each counts twice, once or not at all, as the key of those
/// rows is below, at or above that of its columns.
pub(crate) fn search(
    board: &[u64],
    dark_rows: u32,
    unit_weight: u32,
    has_keys: bool,
    picks: &mut Picks,
    stop: &Stop,
) -> Result<(), Stopped> {
    let n = board.len() as u32;
    let half = |lines: u64, parity: u32| {
        (0..16).fold(0, |half, i| half | (lines >> (2 * i + parity) & 1) << i) as u32
    };
    let [even_rows, odd_rows] = [0, 1].map(|parity| half(dark_rows.into(), parity));
    let [all_even, all_odd] = [n.div_ceil(2), n / 2].map(|width| (1_u32 << width) - 1);
    let rows = [0, 1].map(|color| {
        let mut rows: Vec<u32> = (0..n).filter(|row| dark_rows >> row & 1 != color).collect();
        // Rows on even columns first, since those are given; central ones attack the most.
        rows.sort_by_key(|row| ((row + color) % 2, (2 * row).abs_diff(n)));
        let row = |row: u32| {
            let parity = (row + color) % 2;
            Row {
                open: half(board[row as usize], parity),
                shifts: [16 - 16 * parity, (row + parity) / 2, (31 - row + parity) / 2],
            }
        };
        Vec::from_iter(rows.into_iter().map(row))
    });
    let sets =
        |all: u32, like: u32| (0..=all).filter(move |set| set.count_ones() == like.count_ones());
    let odd_sets: Vec<u32> = sets(all_odd, odd_rows).collect();
    let keys = if has_keys { keys(n) } else { vec![(0, 0); all_even as usize + 1] };
    let key = |even: u32, odd: u32| {
        let of_even = keys[even as usize];
        if n.is_multiple_of(2) { of_even.min(keys[odd as usize]) } else { of_even }
    };
    let weight = |even, odd| match key(even_rows, odd_rows).cmp(&key(even, odd)) {
        Ordering::Less => 2_u128,
        Ordering::Equal => 1,
        Ordering::Greater => 0,
    };

    let mut counts = [0, 1].map(|_| vec![0_u64; all_odd as usize + 1]);
    let mut lists = vec![[Placement::default(); 2 * BATCH]; n as usize];
    // Odd columns can only lower a key, so where that of `even` alone is too low, nothing counts.
    'sets: for even in sets(all_even, even_rows).filter(|&even| weight(even, even) > 0) {
        for (color, forbidden) in [(0, even ^ all_even), (1, even)] {
            let (rows, counts) = (&rows[color], &mut counts[color]);
            counts.fill(0);
            let start = Placement { columns: forbidden << 16, ..Placement::default() };
            match rows.first().map(|&first| start.facing(first)) {
                Some(start) if start.untried == 0 => continue 'sets,
                Some(start) => extend(&mut [start], rows, &mut lists, counts, stop)?,
                None => counts[0] = 1,
            }
        }
        for &odd in &odd_sets {
            let (dark, light) = (counts[0][odd as usize], counts[1][(odd ^ all_odd) as usize]);
            let weight = u128::from(unit_weight) * weight(even, odd);
            let points = picks.pass(u128::from(dark) * u128::from(light) * weight);
            if points.len() > 0 {
                let spread =
                    |half: u32| (0..16).fold(0, |lines, i| lines | (half >> i & 1) << (2 * i));
                let columns = spread(even) | spread(odd) << 1;
                let numbers = points.map(|point| (point / weight) as usize);
                picks.found.extend(solutions_of_cell(board, dark_rows, columns, numbers, stop)?);
            }
        }
    }
    Ok(())
}

/// Some of the solutions whose dark queens use exactly these rows and columns. They are numbered by
/// their dark placement, and then by their light one.
fn solutions_of_cell(
    board: &[u64],
    dark_rows: u32,
    dark_columns: u32,
    numbers: impl Iterator<Item = usize>,
    stop: &Stop,
) -> Result<impl Iterator<Item = Columns>, Stopped> {
    let placements = |color: u32, own_rows: u32, own_columns: u32| {
        let open = |row: u32| {
            board[row as usize] as u32 & own_columns & 0x5555_5555 << ((row + color) % 2)
        };
        let rows = (0..board.len() as u32).filter(|row| own_rows >> row & 1 == 1);
        let (rows, mut all) = (Vec::from_iter(rows.map(|row| (row, open(row)))), Vec::new());
        reference::backtrack::place(&rows, stop, &mut [0; _], &mut |_, queens| all.push(*queens))?;
        Ok(all)
    };
    let dark = placements(0, dark_rows, dark_columns)?;
    let light = placements(1, !dark_rows, !dark_columns)?;
    // Each placement has zeros in the rows of the other color.
    Ok(numbers.map(move |number| {
        let (dark, light) = (dark[number / light.len()], light[number % light.len()]);
        std::array::from_fn(|row| dark[row] | light[row])
    }))
}

/// Counts every way to fill `rows` after each of `placements`, which all have a square to try.
fn extend(
    mut placements: &mut [Placement],
    rows: &[Row],
    lists: &mut [[Placement; 2 * BATCH]],
    counts: &mut [u64],
    stop: &Stop,
) -> Result<(), Stopped> {
    stop.check()?;
    let ([Row { shifts, .. }, later @ ..], [longer, lists @ ..]) = (rows, lists) else {
        return Ok(());
    };
    let mut len = 0;
    while !placements.is_empty() {
        // Each of the last few tries one square, and stays if it has more.
        let first = placements.len().saturating_sub(BATCH);
        let mut kept = first;
        for i in first..placements.len() {
            let old = placements[i];
            let queen = old.untried & old.untried.wrapping_neg();
            let columns = old.columns | queen << shifts[0];
            if let Some(&next) = later.first() {
                let rising = old.rising | queen << shifts[1];
                let falling = old.falling | queen << shifts[2];
                let new = Placement { columns, rising, falling, untried: 0 }.facing(next);
                longer[len % (2 * BATCH)] = new;
                len += usize::from(new.untried != 0);
            } else {
                counts[columns as usize & 0xFFFF] += 1;
            }
            placements[kept] = Placement { untried: old.untried ^ queen, ..old };
            kept += usize::from(old.untried != queen);
        }
        placements = &mut placements[..kept];
        if len >= BATCH || placements.is_empty() {
            extend(&mut longer[..std::mem::take(&mut len)], later, lists, counts, stop)?;
        }
    }
    Ok(())
}
