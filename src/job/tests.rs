use super::Algorithm;
use super::checks::{self, CheckOutcome};
use super::published::{ALL, UNCONFIRMED_29};
use super::request::Request;
use super::shard::{Deal, Dealer, Shard};
use crate::board::Board;
use crate::board::square::Square;
use crate::engine::layout::Layout;
use crate::engine::stop::Stop;
use crate::engine::units::UnitSet;
use crate::error::Error;
use crate::testing::kernels;

#[test]
fn shards_partition_the_units_and_nest() {
    let layout = Layout { chain: 10, ..Layout::uniform(1003, 1.0) };
    let dealer = Dealer { layout: &layout, pack: None };
    for count in [1, 2, 7, 101, 5000] {
        let shards: Vec<_> =
            (0..count).map(|index| dealer.units(Shard::new(index, count).unwrap())).collect();
        assert_eq!(shards.iter().map(UnitSet::len).sum::<u64>(), 1003);
        assert!(
            shards.iter().fold(UnitSet::all(&layout), |left, shard| left.without(shard)).is_empty()
        );
    }
    let units = |text: &str| dealer.units(text.parse().unwrap());
    assert_eq!(units("1/3").ranges().take(2).collect::<Vec<_>>(), [10..20, 40..50]);
    assert_eq!(units("1/3").without(&units("1/6")), units("4/6"));
    assert_eq!(dealer.owners(&units("1/3"), 6), ["1/6".parse().unwrap(), "4/6".parse().unwrap()]);
}

/// Stored ledgers depend on the checksums, of units that `scripts/verify-ledger.py` deals alike.
#[test]
fn blocks_partition_the_units_and_nest() {
    let checksum = |n| {
        let (_, plan) = Request::default()
            .plan(&Board::new(n).unwrap(), kernels()[0], &Stop::default())
            .unwrap();
        let (dealer, all) = (plan.dealer(Deal::Blocks), UnitSet::all(plan.layout()));
        let units = |text: &str| dealer.units(text.parse().unwrap());
        assert_eq!(units("0/2").len() + units("1/2").len(), all.len());
        assert_eq!(all.without(&units("0/2")), units("1/2"));
        assert_eq!(units("1/3").without(&units("1/6")), units("4/6"));
        assert_eq!(
            dealer.owners(&units("1/3"), 6),
            ["1/6", "4/6"].map(|text| text.parse().unwrap())
        );
        crc32fast::hash(format!("{:?}", units("7/100")).as_bytes())
    };
    assert_eq!([25, 26, 27, 30].map(checksum), [316233068, 1709997769, 1127817124, 1289961276]);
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

fn chosen(board: &Board, algorithm: Algorithm) -> String {
    let request = Request { algorithm, ..Request::default() };
    let choose = |isa| request.plan(board, isa, &Stop::default()).unwrap().0.method;
    let kernels = kernels();
    let method = choose(kernels[0]);
    assert!(board.size() > 20 || kernels.into_iter().all(|isa| choose(isa) == method));
    format!("{} {}", method.algorithm, method.split_rows.unwrap_or(0))
}

/// Shards that start on different machines, or with different releases, must be of one job.
#[test]
fn the_choices_for_empty_boards_are_fixed() {
    let board = |n| Board::new(n).unwrap();
    for n in 0..=32 {
        let expected = match n {
            0..=1 => "backtrack 0",
            2..=13 => "backtrack 2",
            _ => "color-split 0",
        };
        assert_eq!(chosen(&board(n), Algorithm::Auto), expected, "n = {n}");
    }
    for (n, depths) in
        [(8, [2, 1]), (12, [2, 2]), (16, [3, 4]), (20, [4, 3]), (26, [5, 3]), (32, [4, 3])]
    {
        for (algorithm, depth) in [Algorithm::Backtrack, Algorithm::Sparse].into_iter().zip(depths)
        {
            assert_eq!(chosen(&board(n), algorithm), format!("{algorithm} {depth}"));
        }
    }
}

#[test]
fn the_choices_for_constrained_boards_are_fixed() {
    for (n, queens, blocked, expected) in [
        (15, "", "c3", "backtrack 2"),
        (16, "", "c3", "color-split 0"),
        (15, "", "a1 b2 c3 d4 e5 f6", "backtrack 2"),
        (16, "", "a1 b2 c3 d4 e5 f6", "color-split 0"),
        (17, "a1", "", "backtrack 3"),
        (18, "a1", "", "color-split 0"),
        (20, "b4 d5 h8", "", "backtrack 4"),
        (24, "b4 d5 h8", "", "color-split 0"),
        (24, "a1 b3 c5 d7 e9 f11 g13 h15", "", "backtrack 3"),
        (40, "a1", "", "sparse 3"),
        (64, "e24", "", "sparse 3"),
    ] {
        let [queens, blocked] = [queens, blocked]
            .map(|names| names.split_whitespace().map(|name| Square::from_name(name, n).unwrap()));
        let board = Board::constrained(n, queens, blocked).unwrap();
        assert_eq!(chosen(&board, Algorithm::Auto), expected, "{board}");
    }
}
