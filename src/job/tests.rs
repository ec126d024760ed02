use super::checks::{self, CheckOutcome};
use super::published::{ALL, UNCONFIRMED_29};
use super::shard::Shard;
use crate::board::Board;
use crate::board::square::Square;
use crate::engine::units::UnitSet;
use crate::engine::work::Layout;
use crate::error::Error;

#[test]
fn shards_partition_the_units_and_nest() {
    let layout = Layout { shard_block: 10, ..Layout::uniform(1003, 1.0) };
    for count in [1, 2, 7, 101, 5000] {
        let shards: Vec<_> =
            (0..count).map(|index| Shard::new(index, count).unwrap().units(&layout)).collect();
        assert_eq!(shards.iter().map(UnitSet::len).sum::<u64>(), 1003);
        assert!(
            shards.iter().fold(UnitSet::all(&layout), |left, shard| left.without(shard)).is_empty()
        );
    }
    let units = |text: &str| text.parse::<Shard>().unwrap().units(&layout);
    assert_eq!(units("1/3").ranges().take(2).collect::<Vec<_>>(), [10..20, 40..50]);
    assert_eq!(units("1/3").without(&units("1/6")), units("4/6"));
    assert_eq!(
        Shard::owners(&units("1/3"), &layout, 6),
        ["1/6".parse().unwrap(), "4/6".parse().unwrap()]
    );
}

#[test]
fn totals_that_cannot_be_right_are_mismatches() {
    let q29 = UNCONFIRMED_29 as i128;
    let blocked = |n| Board::constrained(n, [], [Square::new(0, 0)]).unwrap();
    for (board, sum, cause) in [
        (Board::new(8).unwrap(), 93, "published value is 92"),
        (Board::new(29).unwrap(), q29 + 1, "mod 8"),
        (Board::new(29).unwrap(), 0, "known terms"),
        (Board::new(29).unwrap(), 2 * q29, "known terms"),
        (blocked(8), 93, "empty board has at most 92"),
        (blocked(8), 50_000, "8!"),
        (blocked(30), 20 * q29, "empty board"),
        (blocked(8), -1, "no count"),
    ] {
        assert!(
            matches!(checks::total(&board, sum), Err(Error::Mismatch(text)) if text.contains(cause)),
            "{sum}"
        );
    }
    let last = |sum| checks::total(&Board::new(29).unwrap(), sum).unwrap().1.pop().unwrap().outcome;
    assert_eq!([last(q29), last(q29 + 8)], [CheckOutcome::Confirms, CheckOutcome::Disputes]);
    for (n, &count) in (0..).zip(&ALL) {
        checks::total(&Board::new(n).unwrap(), count as i128).unwrap();
    }
    checks::total(&blocked(64), 1 << 100).unwrap();
}
