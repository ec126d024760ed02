//! Ten times the members, or the shards, must take about ten times as long.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use nqueens::{Board, Counter, Family, Shard, Square};

type Fallible<T = ()> = Result<T, Box<dyn std::error::Error>>;

const SIZES: [u32; 2] = [1_000, 10_000];
/// The most that the larger may take, as a multiple of the smaller.
const TARGET: f64 = 15.0;

/// Finished puzzles, whose blocked squares spell their number.
fn boards(folder: &Path, len: u32) -> Fallible {
    let mut family = Family::default();
    for number in 1..=len {
        let bits = (0..16).filter(|bit| number >> bit & 1 == 1);
        let board = Board::constrained(6, [], bits.map(|bit| Square::new(bit / 4, bit % 4)))?;
        family = family.with_named(format!("puzzle-{number}"), board);
    }
    family.record(folder)?;
    for member in family.members() {
        member.counter().threads(1).ledger(member.ledger(folder, Shard::WHOLE)).run()?;
    }
    Ok(())
}

fn shards(folder: &Path, len: u32) -> Fallible {
    let counter = Counter::new(Board::new(12)?).split_rows(5).threads(1);
    for index in 0..len {
        let ledger = folder.join(format!("shard-{index}.ledger"));
        counter.clone().shard(Shard::new(index, len)?).ledger(ledger).run()?;
    }
    Ok(())
}

/// The median of five runs.
fn seconds(args: &[&str], folder: &Path) -> Fallible<f64> {
    let mut times = Vec::new();
    for _ in 0..5 {
        let (mut command, began) = (Command::new(env!("CARGO_BIN_EXE_nqueens")), Instant::now());
        assert!(command.args(args).arg(folder).stdout(Stdio::null()).status()?.success());
        times.push(began.elapsed().as_secs_f64());
    }
    times.sort_by(f64::total_cmp);
    Ok(times[2])
}

fn main() -> Fallible {
    for (name, fill) in [("boards", boards as fn(&Path, u32) -> Fallible), ("shards", shards)] {
        let folders = [tempfile::tempdir()?, tempfile::tempdir()?];
        folders.iter().zip(SIZES).try_for_each(|(folder, len)| fill(folder.path(), len))?;
        for args in [&["merge"][..], &["status"], &["count", "-q", "--ledger-dir"]] {
            let (few, many) =
                (seconds(args, folders[0].path())?, seconds(args, folders[1].path())?);
            let verdict = if many <= TARGET * few { "met" } else { "MISSED" };
            println!(
                "{:6} of {SIZES:?} {name}: {few:.3} s and {many:.3} s, {:.1} times: {verdict}",
                args[0],
                many / few
            );
        }
    }
    Ok(())
}
