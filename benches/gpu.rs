//! How many cores a card is worth, how busy a real shard keeps it, and whether that shard's
//! units are the CPU's.
//!
//! `NQUEENS_GPU` names the card, if there are several. The arguments are the sizes.

use std::time::Duration;

use nqueens::{Board, Budget, Counter, Error, Ledgers, Outcome, Result, Shard};

/// The cores that an H100 must be worth at n = 30, and the share of a shard's time in which a card
/// must be busy.
const CORES_AT_30: f64 = 30.0;
const BUSY: f64 = 0.85;

fn counter(n: u32) -> Result<Counter> {
    let counter = Counter::new(Board::new(n)?).seed(1);
    Ok(match std::env::var("NQUEENS_GPU") {
        Ok(name) => counter.gpu_named(name),
        Err(_) => counter.gpu(),
    })
}

fn main() -> Result<()> {
    let mut sizes = Vec::from_iter(std::env::args().filter_map(|word| word.parse().ok()));
    if sizes.is_empty() {
        sizes = vec![28, 26, 30];
    }
    for &n in &sizes {
        let estimate = counter(n)?.estimate(Budget::AtLeast(Duration::from_secs(60)))?;
        let Some(gpu) = estimate.gpu else { continue };
        let target = if n == 30 { format!("; target {CORES_AT_30} on an H100") } else { "".into() };
        println!("n = {n}: {} is worth {:.2} of these cores{target}", gpu.name, gpu.cores);
    }

    let (n, folder) = (sizes[0], tempfile::tempdir().expect("a temporary folder"));
    let [on_card, on_cores] = ["card", "cores"].map(|name| folder.path().join(name));
    let shard = Shard::new(600, 1000)?;
    let run = |counter: Counter, ledger| match counter.shard(shard).ledger(ledger).run()? {
        Outcome::Shard(_, run) => Ok::<_, Error>(run),
        _ => unreachable!("a shard was asked for"),
    };
    let with = run(counter(n)?, &on_card)?;
    let busy = with.gpu.and_then(|gpu| gpu.busy).unwrap_or(0.0);
    println!("n = {n}, shard {shard}: {:.1?}, busy {busy:.2}; target {BUSY}", with.wall);
    let without = run(Counter::new(Board::new(n)?), &on_cores)?;
    // A merge fails if two ledgers differ in any unit.
    Ledgers::read(&[&on_card, &on_cores])?.merge()?;
    println!("without the card: {:.1?}, with the same units", without.wall);
    Ok(())
}
