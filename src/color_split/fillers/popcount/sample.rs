//! The time of a block, from one piece of it.

use fastrand::Rng;

use super::block::{Block, Buffers, Geometry};
use super::gpu::{Comparison, Helper};
use super::pieces::spread;
use super::rounds::Round;
use super::store::Store;
use crate::engine::stop::{Stop, Stopped};
use crate::engine::units::UnitSet;
use crate::engine::work::{Block as _, Sample};
use crate::system::Stopwatch;

/// Far more than a cache holds, and far less than a real store.
const STORE_BYTES: u64 = 64 << 20;

/// A unit's share of the time of its block. With a `helper`, the piece is also filled on its card.
pub(crate) fn sample(
    geometry: Geometry,
    todo: &UnitSet,
    unit: u64,
    helper: Option<&Helper>,
    random: &mut Rng,
    buffers: &mut impl AsMut<Buffers>,
    stop: &Stop,
) -> Result<Sample, Stopped> {
    let stand_in = &mut buffers.as_mut().stand_in;
    let store = stand_in.get_or_insert_with(|| Store::stand_in(STORE_BYTES).into()).clone();
    let block = geometry.blocks(todo, &store).into_iter().find(|block| block.has(unit));
    let block = block.expect("a unit is in a lap");
    let watch = Stopwatch::start();
    let units = block.rounds().flat_map(|round| &round.visits).map(|visit| visit.units.len());
    let units = units.sum::<usize>() as f64;
    let planning = watch.elapsed().as_secs_f64();
    let whole = of_block(&block, helper, random, buffers, stop)?;
    Ok(Sample { seconds: planning + whole.seconds, ..whole }.times(1.0 / units))
}

fn of_block(
    block: &Block,
    helper: Option<&Helper>,
    random: &mut Rng,
    buffers: &mut impl AsMut<Buffers>,
    stop: &Stop,
) -> Result<Sample, Stopped> {
    // Heavy rounds and pieces are drawn more often, and stand for fewer.
    let (geometry, n) = (&block.geometry, block.geometry.split.n);
    let spreads = Vec::from_iter(block.rounds().map(|Round { color, outer_rows, visits }| {
        let some = visits.iter().step_by(visits.len().div_ceil(8));
        let sum: f64 = some
            .clone()
            .map(|visit| spread((outer_rows | visit.inner_rows).rotate_left(32), n))
            .sum();
        (*color, visits.len() as f64, sum / some.len() as f64)
    }));
    let weight = |&(color, tables, spread): &(usize, f64, f64)| {
        let alike = || spreads.iter().filter(|other| other.0 == color).map(|other| other.2);
        let usual = alike().sum::<f64>() / alike().count() as f64;
        geometry.size.seconds(geometry.tables[color]).unwrap_or(1.0)
            * tables.powf(0.8)
            * (3.5 * (spread - usual)).exp()
    };
    let (round, rounds) = draw(random, spreads.iter().map(weight).collect());
    let color = spreads[round].0;
    let (piece, pieces) =
        draw(random, geometry.pieces(color).iter().map(|piece| piece.relative_time(n)).collect());

    geometry.piece(color, piece);
    let mut watch = Stopwatch::start();
    // A run's later rounds spend several pieces' time on their covers. A sample cannot wait for
    // that, so it comes out a little slower than a run.
    block.prepared_after(round, 0, stop);
    let preparing = watch.lap().as_secs_f64();
    block.fill(round, piece, buffers, stop)?;
    let filling = watch.lap().as_secs_f64();
    block.deposit(round, piece, buffers);
    let seconds = rounds * (preparing + pieces * (filling + watch.elapsed().as_secs_f64()));
    let time = |helper: &Helper| {
        helper.time(block.filling(round, piece, stop), &buffers.as_mut().totals, filling, stop)
    };
    let Comparison { on_core, on_card } = helper.map(time).transpose()?.unwrap_or_default();
    Ok(Sample { count: 0.0, seconds, helped: [on_core, on_card].map(|it| rounds * pieces * it) })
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
