//! Blocks of the popcount filler.

use std::task::Poll;
use std::time::Duration;

use itertools::Itertools;

use super::*;
use crate::engine::tasks::{Task, Tasks};
use crate::engine::worker::Worker;
use crate::job::shard::{Dealer, Shard};

/// The fastest kernel of each form that this CPU has.
fn forms() -> impl Iterator<Item = Isa> {
    kernels().into_iter().rev().unique_by(|isa| isa.has_vbmi2())
}

/// A stop leaves laps in pieces, and a shard has only some.
#[test]
fn any_units_in_blocks_of_any_size_match_the_join() {
    let random = &mut Rng::with_seed(1);
    for (n, laps, threads) in
        [(15, 1, 1), (15, 33, 7), (16, 5, 2), (16, 512, 40), (17, 70, 3), (18, 100, 2)]
    {
        let plans = Vec::from_iter(forms().map(|isa| (isa, term(&Board::new(n).unwrap(), isa))));
        let units = plans[0].1.layout.units();
        let run = |start: u64| start + random.u64(..10)..units.min(start + random.u64(..70));
        let todo: UnitSet = (0..units).step_by(60).map(run).collect();
        let expected = run_counts(&forced(&plans[0].1, Filler::Join, 1), &todo, 2);
        for (isa, term) in &plans {
            let blocks = forced(term, Filler::Popcount, laps);
            assert!(
                blocks.layout.grain() > Grain::Units && expected.iter().any(|&count| count > 0)
            );
            assert_eq!(
                run_counts(&blocks, &todo, threads),
                expected,
                "n = {n}, {laps} laps, {isa:?}"
            );
        }
    }
}

/// Blocks as a run of n = 24 would have them, from the smallest strip that gains by them.
#[test]
fn blocks_that_a_run_chooses_match_the_join() {
    forms().for_each(check_blocks_of_24);
}

fn check_blocks_of_24(isa: Isa) {
    let term = term(&Board::new(24).unwrap(), isa);
    let strip = term.layout.strips.iter().find(|strip| strip.units.contains(&625_000)).unwrap();
    // With a vector unit, a run of the whole job chooses such blocks by itself.
    let whole = UnitSet::from_iter(std::iter::once(0..term.layout.units()));
    let chosen = term.fitted(room(&whole, 2, 8 << 30), None).layout.grain();
    assert!(chosen >= Grain::Blocks { laps: 64 } || isa.kernel() == crate::simd::Kernel::Portable);
    // The first units of every lap make rounds of full width. They are too few for a run to choose
    // blocks, so this one is told to.
    let todo = UnitSet::from_iter(strip.units.clone().step_by(24).map(|first| first..first + 2));
    let plan = term.fitted(room(&todo, 2, 8 << 30), Some(Filler::Popcount));
    assert!(plan.layout.grain() >= Grain::Blocks { laps: 64 });
    // The join is slow, so it takes only some of the units.
    let counts = todo.ranges().flatten().zip(run_counts(&plan, &todo, 2)).step_by(17);
    let (units, counts): (Vec<_>, Vec<_>) =
        counts.map(|(unit, count)| (unit..unit + 1, count)).unzip();
    assert!(counts.iter().any(|&count| count > 0));
    assert_eq!(
        counts,
        run_counts(&forced(&term, Filler::Join, 1), &units.into_iter().collect(), 2)
    );
}

#[test]
fn units_that_meet_a_saturated_cell_are_counted_another_way() {
    let term = term(&Board::new(14).unwrap(), *kernels().last().unwrap());
    let (plan, stop) = (forced(&term, Filler::Popcount, 512), Stop::default());
    let ((sender, records), mut leftovers) = (std::sync::mpsc::channel(), 0);
    let (mut tasks, mut worker) =
        (Tasks::new(&plan, &plan.todo, 1), Worker::new(&plan, &sender, &stop));
    while let Poll::Ready(Some(task)) = tasks.poll() {
        plan.store.get().unwrap().saturate_first_cell();
        leftovers += usize::from(matches!(task, Task::Leftover(_)));
        tasks.end(&task, worker.run(&task).unwrap());
    }
    let counts = records.try_iter().flat_map(|record| record.units().zip(record.counts));
    let counts = BTreeSet::from_iter(counts).into_iter().map(|(_, count)| count.cast_unsigned());
    assert!(leftovers > 0);
    assert_eq!(Vec::from_iter(counts), unit_counts(&term));
}

#[test]
fn a_short_time_limit_makes_smaller_blocks() {
    let work = term(&Board::new(26).unwrap(), *kernels().last().unwrap());
    let [short, long] = [Some(Duration::from_secs(5)), None].map(|time_limit| {
        let room = Room { time_limit, ..room(&work.todo, 2, u64::MAX) };
        let strips = work.fitted(room, Some(Filler::Popcount)).layout.strips;
        strips.iter().max_by(|a, b| a.unit_cost.total_cmp(&b.unit_cost)).unwrap().grain
    });
    assert!(Grain::Units < short && short < long, "{short:?}, {long:?}");
}

#[test]
fn parts_of_any_length_match_the_join() {
    for (isa, part) in itertools::iproduct!(forms(), [1, 5]) {
        let term = term(&Board::new(14).unwrap(), isa);
        let mut plan = forced(&term, Filler::Popcount, 512);
        let blocks = plan.parts.iter_mut().flat_map(|part| part.model.as_mut()?.blocks.as_mut());
        assert!(blocks.map(|blocks| blocks.part = part).count() > 0);
        assert_eq!(run_counts(&plan, &plan.todo, 2), unit_counts(&term), "parts of {part}");
    }
}

#[test]
fn workers_with_little_memory_keep_their_blocks() {
    let work = term(&Board::new(26).unwrap(), *kernels().last().unwrap());
    let [tight, ample] = [8 << 30, u64::MAX]
        .map(|bytes| work.fitted(room(&work.todo, 64, bytes), Some(Filler::Popcount)));
    assert!(tight.peak <= 8 << 30 && 2 * tight.peak < ample.peak && !tight.is_cramped);
}

#[test]
fn a_shard_waits_only_for_its_own_blocks() {
    let term = term(&Board::new(25).unwrap(), kernels()[0]);
    let pack = Pack::of(&term.parts[0].split.units);
    let (dealer, blocks) =
        (Dealer { layout: &term.layout, pack: Some(&pack) }, pack.blocks().len() as u32);
    let longest = |shard| dealer.longest(&dealer.units(shard), 2);
    let each = Vec::from_iter((0..blocks).map(|index| longest(Shard::new(index, blocks).unwrap())));
    let whole = longest(Shard::WHOLE);
    assert_eq!(each.iter().copied().fold(0.0, f64::max), whole);
    assert!(each.iter().any(|&time| time < whole / 2.0));
}
