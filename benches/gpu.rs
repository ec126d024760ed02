//! How many cores a card is worth, and how busy a real shard keeps it.
//!
//! `NQUEENS_GPU` names the card, if there are several. The arguments are the sizes.

use std::time::Duration;

use nqueens::{Board, Budget, Counter, Outcome, Result, Shard};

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
    let shard = counter(n)?.shard(Shard::new(600, 1000)?).ledger(folder.path().join("ledger"));
    if let Outcome::Shard(_, run) = shard.run()?
        && let Some(busy) = run.gpu.and_then(|gpu| gpu.busy)
    {
        println!("n = {n}, shard 600/1000: {:.1?}, busy {busy:.2}; target {BUSY}", run.wall);
    }
    Ok(())
}
