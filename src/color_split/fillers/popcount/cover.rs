//! Covers a round's tables with stems: sets of all but two of their odd rows.
//!
//! A stem costs in proportion to the length of its lists, which are several times shorter if the
//! two missing rows are near the edges. Any cover gives the same tables.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::bits::ones;

/// How many tables one pass over a stem's lists serves.
pub(super) const PASS: usize = 8;
/// Their last rows lie fewer than this many rows apart.
pub(super) const PASS_ROWS: u32 = 32;

/// What a stem's lists cost, in passes.
const LISTS: f32 = 3.0;
/// The logarithm of a list's length grows by this over n^2 for each row between two of its queens.
const SPREAD: f32 = 5.0;
/// How many covers are tried, and how far each moves the worth of a table.
const TRIES: usize = 12;
const LEARNING: f32 = 0.15;

/// Rows are numbered from 0 to 63 here, and the odd ones are sets of such numbers.
pub(super) struct Stem {
    /// In the order in which they are placed.
    pub rows: Vec<u32>,
    pub tables: Vec<u64>,
}

/// A possible stem.
struct Candidate {
    rows: u64,
    length: f32,
    /// The tables that it could serve, as indexes.
    tables: Vec<usize>,
}

/// How the lengths of lists depend on their rows.
struct Lengths {
    /// By row: its distances from all even rows.
    from_even: [u32; 64],
    per_distance: f32,
}

impl Lengths {
    /// Queens that are far apart seldom meet. The result has no unit.
    fn of(&self, rows: u64) -> f32 {
        let from_earlier = |row: u32| {
            ones(rows).take_while(|&other| other < row).map(|other| row - other).sum::<u32>()
        };
        let distances: u32 =
            ones(rows).map(|row| self.from_even[row as usize] + from_earlier(row)).sum();
        (self.per_distance * distances as f32).exp()
    }
}

/// Stems for `tables`, which are distinct, in an order in which neighbours start with the same rows.
pub(super) fn cover(n: u32, even_rows: u64, tables: &[u64]) -> Vec<Stem> {
    let from_even = |row: usize| ones(even_rows).map(|even| even.abs_diff(row as u32)).sum();
    let lengths = Lengths {
        from_even: std::array::from_fn(from_even),
        per_distance: SPREAD / (n * n) as f32,
    };
    let mut parts = Vec::new();
    for (table, &rows) in tables.iter().enumerate() {
        for first in ones(rows) {
            let seconds = ones(rows).take_while(|&second| second < first);
            parts.extend(seconds.map(|second| (rows ^ 1 << first ^ 1 << second, table)));
        }
    }
    parts.sort_unstable();
    let candidate = |parts: &[(u64, usize)]| Candidate {
        rows: parts[0].0,
        length: lengths.of(parts[0].0),
        tables: parts.iter().map(|&(_, table)| table).collect(),
    };
    let candidates: Vec<Candidate> = parts.chunk_by(|a, b| a.0 == b.0).map(candidate).collect();

    // Tables that came out dear are worth more in the next try, so that they are served sooner.
    let (mut worth, mut best) = (vec![1.0; tables.len()], (f32::INFINITY, Vec::new()));
    for _ in 0..TRIES {
        let chosen = greedy(&candidates, &worth);
        let cost =
            |(candidate, served): &(&Candidate, Vec<usize>)| candidate.length * cost(served.len());
        let total: f32 = chosen.iter().map(cost).sum();
        for stem in &chosen {
            let share = cost(stem) / stem.1.len() as f32 / (total / tables.len() as f32);
            stem.1.iter().for_each(|&table| worth[table] += LEARNING * (share - worth[table]));
        }
        if total < best.0 {
            best = (total, chosen);
        }
    }
    let stem = |(candidate, served): (&Candidate, Vec<usize>)| {
        (candidate.rows, served.into_iter().map(|table| tables[table]).collect())
    };
    let mut stems = Vec::new();
    order(&lengths, &[], best.1.into_iter().map(stem).collect(), &mut stems);
    stems
}

/// The cost of a stem of length 1 that serves this many tables, in passes.
fn cost(tables: usize) -> f32 {
    LISTS + tables.div_ceil(PASS) as f32
}

/// Takes the stem that gives the most worth for its cost, again and again.
fn greedy<'a>(candidates: &'a [Candidate], worth: &[f32]) -> Vec<(&'a Candidate, Vec<usize>)> {
    let (mut is_served, mut served) = (vec![false; worth.len()], Vec::new());
    let mut chosen: Vec<(&Candidate, Vec<usize>)> = Vec::new();
    // Leaves the tables to serve in `served`. Positive floats sort as their bits do.
    let offer = |candidate: &Candidate, is_served: &[bool], served: &mut Vec<usize>| {
        served.clear();
        served.extend(candidate.tables.iter().filter(|&&table| !is_served[table]));
        served.sort_unstable_by_key(|&table| Reverse(worth[table].to_bits()));
        let gain = |len: usize| {
            let sum = served[..len].iter().fold(0.0, |sum, &table| sum + worth[table]);
            (sum / (candidate.length * cost(len))).to_bits()
        };
        // A last pass may not pay for the few tables in it.
        let full = served.len() / PASS * PASS;
        let (gain, len) = (gain(served.len()), served.len()).max((gain(full), full));
        served.truncate(len);
        gain
    };
    let mut offers: BinaryHeap<(u32, usize)> = (0..candidates.len())
        .map(|i| (offer(&candidates[i], &is_served, &mut served), i))
        .collect();
    let mut left = worth.len();
    // Offers only fall, so the best is found once one holds.
    while let Some((gain, i)) = offers.pop().filter(|_| left > 0) {
        let now = offer(&candidates[i], &is_served, &mut served);
        if now >= gain && !served.is_empty() {
            served.iter().for_each(|&table| is_served[table] = true);
            left -= served.len();
            match chosen.iter_mut().find(|(known, _)| std::ptr::eq(*known, &candidates[i])) {
                Some((_, tables)) => tables.extend(&served),
                None => chosen.push((&candidates[i], served.clone())),
            }
        }
        if !served.is_empty() {
            offers.push((now, i));
        }
    }
    chosen
}

/// Orders the rows of stems that all start with `placed`. The next row is one that many of them
/// have, so that they share its lists, and that keeps those short.
fn order(lengths: &Lengths, placed: &[u32], mut stems: Vec<(u64, Vec<u64>)>, out: &mut Vec<Stem>) {
    let done = placed.iter().fold(0, |rows, row| rows | 1 << row);
    while let Some(&(any, _)) = stems.first() {
        if any == done {
            return out.extend(
                stems.into_iter().map(|(_, tables)| Stem { rows: placed.to_vec(), tables }),
            );
        }
        let score = |&row: &u32| {
            let sharing = stems.iter().filter(|(rows, _)| rows >> row & 1 == 1).count() as f32;
            (sharing / lengths.of(done | 1 << row)).to_bits()
        };
        let rows = stems.iter().fold(0, |all, (rows, _)| all | rows);
        let row = ones(rows & !done).max_by_key(score).expect("a row is left");
        let sharing = stems.extract_if(.., |(rows, _)| *rows >> row & 1 == 1).collect();
        order(lengths, &[placed, &[row]].concat(), sharing, out);
    }
}
