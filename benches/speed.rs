//! The kernels on one thread, and whole counts and lists on all threads.

use criterion::{BenchmarkId, Criterion};
use nqueens::{Algorithm, Board, Counter, Format, Kernel, Lister};

fn board(n: u32) -> Board {
    Board::new(n).expect("a valid size")
}

fn kernels(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("kernel");
    for &kernel in
        Kernel::ALL.iter().filter(|&&kernel| kernel != Kernel::Auto && kernel.is_supported())
    {
        let counter =
            |n, algorithm| Counter::new(board(n)).algorithm(algorithm).kernel(kernel).threads(1);
        group.bench_function(BenchmarkId::new("backtrack 14", kernel), |bencher| {
            bencher.iter(|| counter(14, Algorithm::Backtrack).count().expect("a count"));
        });
        group.bench_function(BenchmarkId::new("color-split 17", kernel), |bencher| {
            bencher.iter(|| counter(17, Algorithm::ColorSplit).count().expect("a count"));
        });
        // Large boards spend their time differently: in deep trees, with few matches.
        group.bench_function(
            BenchmarkId::new("color-split 22, 1 part in 400", kernel),
            |bencher| {
                bencher.iter(|| {
                    counter(22, Algorithm::ColorSplit).count_share(1, 400).expect("a share")
                });
            },
        );
    }
}

fn whole(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("whole");
    for n in [8, 16, 18, 19] {
        group.bench_function(BenchmarkId::new("count", n), |bencher| {
            bencher.iter(|| nqueens::count(n).expect("a count"))
        });
    }
    group.bench_function("list 14", |bencher| {
        bencher.iter(|| {
            Lister::new(board(14)).write(Format::Columns, std::io::sink()).expect("a list")
        });
    });
}

fn main() {
    let mut criterion = Criterion::default().sample_size(10).configure_from_args();
    kernels(&mut criterion);
    whole(&mut criterion);
    criterion.final_summary();
}
