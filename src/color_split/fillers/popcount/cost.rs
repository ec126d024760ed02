//! The time and memory of the popcount filler, and its samples.

use fastrand::Rng;

use super::cover::PASS;
use super::rounds::Round;
use super::store::{LINE_LANES, Store};
use super::window::{MAX_EXTRA, Piece};
use super::{Block, Buffers};
use crate::bits::ones;
use crate::color_split::strips::size::{TableSize, choose};
use crate::engine::stop::{Stop, Stopped};
use crate::simd::Kernel;
use crate::system::Stopwatch;

/// A stem has at least one inner queen.
const LEAST_QUEENS: u32 = 3;
/// The most tables that a round fills for each lane, on average over the lanes.
pub(crate) const ROUND_TABLES: f64 = 1.5;
/// The most outer placements that are worth taking at once. A third of it is 15% slower.
pub(crate) const LONGEST_PART: usize = 4096;

/// For one table, if blocks can fill it. Each form is fitted to its own pieces of n = 23 to 30, against
/// the join and the search on the same CPU. NEON and the older AVX-512 have the figures of AVX2.
pub(crate) fn seconds(size: TableSize) -> Option<f64> {
    let (board, queens) = (size.sliced.board, size.probing.queens);
    let blocks = size.blocks.filter(|_| queens >= LEAST_QUEENS)?;
    let lists = size.searched[0] as f64 * choose(board.mean_width as u32 + 1, queens - 2);
    // On an odd board, windows share less beyond the mirror images that `searched` leaves out.
    let windows = if board.mean_width.fract() == 0.0 { 1.0 } else { 1.5 };
    // Each part pays for starting and padding every list.
    let parts = |part: usize| 1.0 + size.placements(0) / part as f64;
    let starts = f64::from(queens) * parts(blocks.part) / parts(LONGEST_PART);
    let sifted = f64::from(queens - 2) * size.placements(queens - 3);
    let nanoseconds = match blocks.isa.kernel() {
        _ if blocks.isa.has_lines() => {
            0.11 * (f64::from(queens) * size.placements(queens - 2) + 66.0 * starts)
        }
        // Plain Rust looks bytes up one by one.
        Kernel::Portable => 0.94 * sifted + 12.0 * starts,
        _ => 0.235 * sifted + 3.0 * starts,
    };
    Some(1e-9 * nanoseconds * windows * lists / (1.0 + blocks.neighbours).sqrt())
}

/// For one piece.
pub(crate) fn sample_seconds(size: TableSize) -> f64 {
    let (lanes, pieces) =
        (size.blocks.map_or(0, |blocks| blocks.lanes), size.searched[0].div_ceil(2));
    seconds(size).unwrap_or(0.0) * lanes as f64 / pieces as f64
}

pub(crate) fn store_bytes(size: TableSize, lanes: usize) -> u64 {
    (size_of::<u16>() * size.sliced.groups * size.table_width) as u64
        * lanes.next_multiple_of(LINE_LANES) as u64
}

/// A worker's lists and totals, for the widest window and an outer shape with many placements.
pub(crate) fn worker_bytes(size: TableSize) -> u64 {
    let (width, queens) = (size.sliced.board.width, size.probing.queens);
    let (lanes, part) = size.blocks.map_or((0, 0), |blocks| (blocks.lanes, blocks.part));
    let sets = |columns: u32| {
        choose(width, columns) + MAX_EXTRA as f64 * choose(width - 1, columns.max(1) - 1)
    };
    let length = 0.8 * (2.0 * size.placements(0)).min(part as f64) + 128.0;
    let lists = (0..queens - 2).map(sets).sum::<f64>() * length * size_of::<u64>() as f64;
    // Passes are not full, and each pair of a window takes four bytes.
    let tables = 2.0 * ROUND_TABLES * lanes as f64 + 8.0 * PASS as f64;
    (lists + sets(queens) * (tables * size_of::<u16>() as f64 + 16.0 * choose(queens, 2))) as u64
        + (1 << 20)
}

/// The seconds of a block, from one random piece.
pub(crate) fn sample(
    block: &Block,
    random: &mut Rng,
    buffers: &mut Buffers,
    store: &Store,
    stop: &Stop,
) -> Result<f64, Stopped> {
    // Heavy rounds and pieces are drawn more often, and stand for fewer. Lines that lie far apart
    // make long lists.
    let (geometry, area) = (&block.geometry, f64::from(block.geometry.split.n.pow(2)));
    let distances = |lines: u64| {
        f64::from(
            ones(lines).flat_map(|a| ones(lines).map(move |b| a.saturating_sub(b))).sum::<u32>(),
        ) / area
    };
    let spreads = Vec::from_iter(block.rounds.iter().map(|(Round { color, visits, .. }, _)| {
        let some = visits.iter().step_by(visits.len().div_ceil(8));
        let sum: f64 = some.clone().map(|visit| distances(visit.pattern.rows())).sum();
        (*color, visits.len() as f64, sum / some.len() as f64)
    }));
    let weight = |&(color, tables, spread): &(usize, f64, f64)| {
        let alike = || spreads.iter().filter(|other| other.0 == color).map(|other| other.2);
        let usual = alike().sum::<f64>() / alike().count() as f64;
        seconds(geometry.sizes[color]).unwrap_or(1.0)
            * tables.powf(0.8)
            * (3.5 * (spread - usual)).exp()
    };
    let (round, rounds) = draw(random, spreads.iter().map(weight).collect());
    let color = block.rounds[round].0.color;
    let (piece, pieces) = draw(
        random,
        geometry.pieces[color]
            .iter()
            .map(|Piece { outer_columns, extra, .. }| {
                let columns =
                    outer_columns.iter().fold(0, |set, column| set | 1 << ((column + 16) % 64));
                (2.0 + *extra as f64) * (6.0 * distances(columns)).exp()
            })
            .collect(),
    );

    geometry.piece(color, piece);
    let mut watch = Stopwatch::start();
    block.prepare(round);
    let preparing = watch.lap().as_secs_f64();
    block.fill(round, piece, buffers, stop)?;
    block.deposit(round, piece, buffers, store);
    Ok(rounds * (preparing + pieces * watch.elapsed().as_secs_f64()))
}

/// An index in proportion to its weight, and one over its chance.
fn draw(random: &mut Rng, weights: Vec<f64>) -> (usize, f64) {
    let total: f64 = weights.iter().sum();
    let (point, mut passed) = (total * random.f64(), 0.0);
    let passes = |weight: &f64| {
        passed += weight;
        passed > point
    };
    let drawn = weights.iter().position(passes).unwrap_or(0);
    (drawn, total / weights[drawn])
}
