//! The bytes that the popcount filler's lists and totals would move to and from memory, if each
//! worker had 3 MB of cache. The arguments are sizes.
//!
//! `RUSTFLAGS='--cfg simulated_cache' cargo bench --bench traffic --target-dir target/traffic -- 26 28`

use std::time::Duration;

use nqueens::{Board, Budget, Counter, Result};

fn main() -> Result<()> {
    if !cfg!(simulated_cache) {
        println!("traffic: skipped, since it needs RUSTFLAGS='--cfg simulated_cache'");
        return Ok(());
    }
    for n in std::env::args().filter_map(|argument| argument.parse().ok()) {
        // One seed draws the same pieces, so two orders of work can be compared on few of them.
        let counter = Counter::new(Board::new(n)?).threads(64).memory(200 << 30).seed(0);
        let bytes = 1e9 * counter.estimate(Budget::AtLeast(Duration::ZERO))?.cpu_seconds;
        println!("n = {n}, on 64 threads in 200 GiB: {bytes:.2e} bytes");
    }
    Ok(())
}
