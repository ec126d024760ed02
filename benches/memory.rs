//! Peak memory on two threads against its targets. Linux only; it takes a few minutes.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use nqueens::{Board, Counter, Filler, Result};

/// Prints the peak resident size during `work`.
fn measure(what: &str, target_mb: u64, work: impl FnOnce() -> Result<()>) {
    // Writing 5 here resets the peak.
    if std::fs::write("/proc/self/clear_refs", "5").is_err() {
        return println!("{what}: peak memory cannot be read on this system");
    }
    if let Err(error) = work() {
        println!("{what}: {error}");
    }
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak =
        status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next());
    let peak_kib: u64 = peak.and_then(|kib| kib.parse().ok()).expect("the status has a peak");
    println!("{what}: {} MB; the target is under {target_mb} MB", peak_kib * 1024 / 1_000_000);
}

fn main() {
    let counter = |n| Board::new(n).map(|board| Counter::new(board).threads(2));
    let minute = Duration::from_secs(60);
    measure("n = 22", 300, || counter(22)?.count().map(drop));
    measure("n = 28, random tiles", 2000, || counter(28)?.estimate(minute).map(drop));
    measure("n = 28, the join and the search", 2000, || {
        counter(28)?.memory(2_000_000_000).filler(Filler::Join).time_limit(minute).count().map(drop)
    });
    // A time limit would make the blocks smaller.
    let flag = Arc::new(AtomicBool::new(false));
    let counter =
        counter(28).map(|counter| counter.memory(4_500_000_000).cancel_on(Arc::clone(&flag)));
    measure("n = 28, the largest blocks that fit", 4500, || {
        counter?
            .on_progress(move |progress| flag.store(progress.elapsed > 3 * minute, Relaxed))
            .count()
            .map(drop)
    });
}
