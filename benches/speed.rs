//! The kernels on one thread, and whole counts and lists on all threads. An argument chooses the
//! benchmarks whose names contain it.

use std::time::{Duration, Instant};

use nqueens::{Algorithm, Board, Counter, Format, Kernel, Lister, Result};

const RUNS: usize = 7;

/// Prints the median time of `work`, and the range.
fn measure<T>(name: &str, work: impl Fn() -> Result<T>) -> Result<()> {
    let wanted = std::env::args().skip(1).find(|argument| !argument.starts_with('-'));
    if wanted.is_none_or(|wanted| name.contains(&wanted)) {
        let time = |_| {
            let began = Instant::now();
            work().map(|_| began.elapsed())
        };
        let mut times = (0..RUNS).map(time).collect::<Result<Vec<Duration>>>()?;
        times.sort();
        println!(
            "{name:44}{:9.2?}  ({:.2?} to {:.2?})",
            times[RUNS / 2],
            times[0],
            times[RUNS - 1]
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    for &kernel in
        Kernel::ALL.iter().filter(|&&kernel| kernel != Kernel::Auto && kernel.is_supported())
    {
        let counter = |n, algorithm| {
            Board::new(n)
                .map(|board| Counter::new(board).algorithm(algorithm).kernel(kernel).threads(1))
        };
        measure(&format!("{kernel}: backtrack 14"), || counter(14, Algorithm::Backtrack)?.count())?;
        measure(&format!("{kernel}: color-split 17"), || {
            counter(17, Algorithm::ColorSplit)?.count()
        })?;
        // Large boards spend their time differently: in deep trees, with few matches.
        measure(&format!("{kernel}: color-split 22, 1 part in 400"), || {
            counter(22, Algorithm::ColorSplit)?.count_share(1, 400)
        })?;
    }
    for n in [16, 18, 19] {
        measure(&format!("count {n}"), || nqueens::count(n))?;
    }
    measure("list 14", || Lister::new(Board::new(14)?).write(Format::Columns, std::io::sink()))
}
