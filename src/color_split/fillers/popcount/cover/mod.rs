//! Chooses the stems of a round.
//!
//! A stem is a set of all but two of a table's inner rows, and can serve every table that adds two
//! rows to it. A cover gives each table one stem. Every cover yields the same tables, but a good
//! one is much faster: `prices` says what a cover costs, and `search` looks for a cheap one.
//!
//! Rows are numbered from 0 to 63 here, and a table or a stem is a set of such numbers.

mod prices;
mod search;

use itertools::Itertools;

pub(super) use self::prices::{PASS, Prices, UsualPiece};
use self::search::Search;
use crate::bits::ones;
use crate::engine::stop::Stop;

/// The last rows of the tables of one pass lie fewer than this many rows apart.
pub(super) const PASS_ROWS: u32 = 32;

pub(super) struct Stem {
    /// In the order in which they are placed.
    pub rows: Vec<u32>,
    pub tables: Vec<u64>,
}

/// Stems for `tables`, which are distinct. The search takes so many `steps`. Stems that start with
/// the same rows come out next to each other, since they share the lists of those rows.
pub(super) fn cover(prices: &Prices, tables: &[u64], steps: usize, stop: &Stop) -> Vec<Stem> {
    let mut search = Search::new(prices, tables);
    search.improve(steps, stop);
    let mut families = search.chosen().into_group_map_by(|chosen| chosen.parent);
    let mut parents = Vec::new();
    order(prices, &[], families.keys().copied().sorted().collect(), &mut parents);

    let mut stems = Vec::new();
    for (parent, rows) in parents {
        for chosen in families.remove(&parent).unwrap_or_default() {
            let last_row = (chosen.rows ^ parent).trailing_zeros();
            stems.push(Stem { rows: [&rows[..], &[last_row]].concat(), tables: chosen.tables });
        }
    }
    stems
}

/// Orders the rows of `sets`, which all contain the rows `placed`, and adds each set to `out` with
/// its order. The next row is one that many sets have, so that they share its lists, and that keeps
/// those lists short.
fn order(prices: &Prices, placed: &[u32], mut sets: Vec<u64>, out: &mut Vec<(u64, Vec<u32>)>) {
    let done = placed.iter().fold(0, |rows, row| rows | 1 << row);
    if sets == [done] {
        return out.push((done, placed.to_vec()));
    }
    while !sets.is_empty() {
        let score = |row: u32| {
            let sharing = sets.iter().filter(|&set| set >> row & 1 == 1).count();
            sharing as f32 / prices.relative_length(done | 1 << row)
        };
        let rows = sets.iter().fold(0, |all, set| all | set) & !done;
        let best = ones(rows).map(|row| (score(row), row)).max_by(|a, b| a.0.total_cmp(&b.0));
        let (_, row) = best.expect("a set that is not finished has a row left");
        let sharing = sets.extract_if(.., |set| *set >> row & 1 == 1).collect();
        order(prices, &[placed, &[row]].concat(), sharing, out);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Half of the sets of six among thirteen odd rows.
    fn round() -> (Prices, Vec<u64>) {
        let random = &mut fastrand::Rng::with_seed(1);
        let sets = (0..13).map(|row| 1_u64 << (2 * row + 33)).combinations(6);
        let tables = sets.map(|rows| rows.iter().sum()).filter(|_| random.bool()).collect();
        let piece = UsualPiece {
            lengths: [300.0; 3],
            reads: [4000.0, 1200.0],
            lists: 1000.0,
            pairs: 45000.0,
            parts: 1.0,
        };
        (Prices::new(26, 0x0114_4050 << 32, piece), tables)
    }

    #[test]
    fn a_cover_serves_each_table_once_and_a_longer_search_needs_fewer_passes() {
        let ((prices, tables), stop) = (round(), Stop::default());
        let [greedy, searched] = [0, 2000].map(|steps| {
            let stems = cover(&prices, &tables, steps, &stop);
            let served = stems.iter().flat_map(|stem| stem.tables.iter().copied());
            assert!(served.sorted().eq(tables.iter().copied().sorted()));
            for Stem { rows, tables } in &stems {
                let set = rows.iter().fold(0, |set, row| set | 1_u64 << row);
                assert!(set.count_ones() == 4 && tables.iter().all(|table| table & set == set));
            }
            stems.iter().map(|stem| stem.tables.len().div_ceil(PASS)).sum::<usize>()
        });
        assert!(searched < greedy && searched * PASS < tables.len() * 21 / 20, "{searched}");
    }

    #[test]
    fn a_stop_ends_the_search() {
        let ((prices, tables), stop) = (round(), Stop::default());
        stop.raise();
        let stems = cover(&prices, &tables, usize::MAX, &stop);
        assert_eq!(stems.iter().map(|stem| stem.tables.len()).sum::<usize>(), tables.len());
    }
}
