//! Blocks of the popcount filler.

use std::time::Duration;

use super::*;
use crate::job::shard::{Dealer, Shard};
use crate::measure::estimate::longest_dealt;

/// A stop leaves laps in pieces, and a shard has only some.
#[test]
fn any_units_in_blocks_of_any_size_match_the_join() {
    let random = &mut Rng::with_seed(1);
    for (n, lanes, threads) in
        [(15, 1, 1), (15, 33, 7), (16, 5, 2), (16, 512, 40), (17, 70, 3), (18, 100, 2)]
    {
        let isa = *kernels().last().unwrap();
        let mut term = term(&Board::new(n).unwrap(), isa);
        let units = term.layout.units();
        let run = |start: u64| start + random.u64(..10)..units.min(start + random.u64(..70));
        let todo: UnitSet = (0..units).step_by(60).map(run).collect();
        force(&mut term, Filler::Join, &todo, 0);
        let expected = run_counts(&term, &todo, 2);
        force(&mut term, Filler::Popcount, &todo, lanes);
        assert!(term.layout.most_lanes() > 0 && expected.iter().any(|&count| count > 0));
        assert_eq!(run_counts(&term, &todo, threads), expected, "n = {n}, {lanes} lanes");
    }
}

#[test]
fn units_that_meet_a_saturated_cell_are_counted_another_way() {
    let (mut term, stop) =
        (term(&Board::new(14).unwrap(), *kernels().last().unwrap()), &Stop::default());
    let (expected, all) = (unit_counts(&term), UnitSet::all(&term.layout));
    force(&mut term, Filler::Popcount, &all, 512);
    let (scratch, mut counted) = (&mut Scratch::default(), 0);
    for block in (0..term.models.len()).filter_map(|strip| term.blocks(strip, &all)).flatten() {
        for (round, pieces) in block.pieces().into_iter().enumerate() {
            for piece in 0..pieces {
                block.fill(round, piece, scratch, stop).unwrap();
                block.deposit(round, piece, scratch);
            }
            term.store.get().unwrap().saturate_first_cell();
            let check = &mut |unit, count| {
                assert_eq!(count, expected[unit as usize], "unit {unit}");
                counted += count;
            };
            block.finish(round, scratch, stop, check).unwrap();
        }
    }
    assert!(counted > 0);
}

#[test]
fn a_short_time_limit_makes_smaller_blocks() {
    let mut work =
        ColorSplit::new(&Board::new(26).unwrap(), kernels()[0], &Stop::default()).unwrap();
    work.force(Filler::Popcount);
    let todo = &UnitSet::all(&work.layout);
    let [short, long] = [Some(Duration::from_secs(5)), None].map(|time_limit| {
        work.fit(Room { todo, threads: 2, bytes: u64::MAX, time_limit, has_one_queue: true });
        work.layout.strips.iter().max_by(|a, b| a.unit_cost.total_cmp(&b.unit_cost)).unwrap().lanes
    });
    assert!(0 < short && 4 * short < long, "{short}, {long}");
}

#[test]
fn parts_of_any_length_match_the_join() {
    let mut term = term(&Board::new(14).unwrap(), *kernels().last().unwrap());
    let (expected, all) = (unit_counts(&term), UnitSet::all(&term.layout));
    for part in [1, 5] {
        force(&mut term, Filler::Popcount, &all, 512);
        let sizes = term.models.iter_mut().flatten().flat_map(|model| &mut model.sizes);
        sizes.flat_map(|size| &mut size.blocks).for_each(|blocks| blocks.part = part);
        assert!(term.layout.most_lanes() > 0);
        assert_eq!(run_counts(&term, &all, 2), expected, "parts of {part}");
    }
}

#[test]
fn workers_with_little_memory_keep_their_blocks() {
    let mut work =
        ColorSplit::new(&Board::new(26).unwrap(), kernels()[0], &Stop::default()).unwrap();
    work.force(Filler::Popcount);
    let todo = &UnitSet::all(&work.layout);
    let [tight, ample] = [8 << 30, u64::MAX].map(|bytes| {
        let room = Room { todo, threads: 64, bytes, time_limit: None, has_one_queue: true };
        (work.fit(room), Vec::from_iter(work.layout.strips.iter().map(|strip| strip.lanes)))
    });
    assert!(tight.0 <= 8 << 30 && 2 * tight.0 < ample.0, "{} and {} bytes", tight.0, ample.0);
    assert_eq!(tight.1, ample.1);
}

#[test]
fn a_shard_waits_only_for_its_own_blocks() {
    let term = term(&Board::new(25).unwrap(), kernels()[0]);
    let pack = Pack::of(&term.split.units);
    let (dealer, blocks) =
        (Dealer { layout: &term.layout, pack: Some(&pack) }, pack.blocks.len() as u32);
    let longest = |shard| longest_dealt(dealer, &dealer.units(shard), 2);
    let each = Vec::from_iter((0..blocks).map(|index| longest(Shard::new(index, blocks).unwrap())));
    let whole = longest(Shard::WHOLE);
    assert_eq!(each.iter().copied().fold(0.0, f64::max), whole);
    assert!(each.iter().any(|&time| time < whole / 2.0));
}
