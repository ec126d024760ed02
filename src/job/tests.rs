use super::shard::Shard;
use crate::board::Board;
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
fn a_count_that_differs_from_the_published_one_is_a_mismatch() {
    let board = Board::new(8).unwrap();
    assert!(crate::job::published::check(&board, false, 92).is_ok());
    assert!(matches!(crate::job::published::check(&board, false, 93), Err(Error::Mismatch(_))));
}
