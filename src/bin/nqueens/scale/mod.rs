//! `nqueens scale`: repeated timings over thread counts.

mod plot;
mod records;
mod stats;
mod table;

use std::collections::HashMap;
use std::path::PathBuf;

use nqueens::{Algorithm, Board, Counter, Kernel};
use records::{Measured, Records, check_writable};
use stats::{Series, Timing};

use crate::args::{self, apply, choice};
use crate::console::{self, ProgressLine, note};
use crate::failure::{Failure, Fallible, bad_input};
use crate::signals;

/// Measure how a count speeds up with threads
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens scale 19 --threads 1,2,4,8 --repeat 5 --csv runs.csv --plot scaling.svg
  nqueens scale 16 --split-rows 1,2 --project 4,16,64
  nqueens scale 21 --weak --pin")]
pub struct Args {
    /// The board's size, from 0 to 32
    #[arg(value_parser = args::size, allow_negative_numbers = true)]
    size: u32,
    /// Thread counts; 1 is always measured [default: powers of two up to the CPUs, and that number]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = args::threads)]
    threads: Vec<usize>,
    /// Timed runs per thread count
    #[arg(long, value_name = "R", default_value = "3", value_parser = args::positive::<u32>)]
    repeat: u32,
    /// Algorithms, one series each
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "auto", value_parser = choice(Algorithm::ALL, Algorithm::name))]
    algorithm: Vec<Algorithm>,
    /// Kernels, one series each
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Vec<Kernel>,
    /// Depths of backtracking's subtrees, one series each
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    split_rows: Vec<u32>,
    /// Give every thread an equal share of the board, so that the work grows with the threads
    #[arg(long)]
    weak: bool,
    /// Pin workers to distinct CPUs, physical cores first (Linux)
    #[arg(long)]
    pin: bool,
    /// Also project these thread counts, by replaying timed tasks
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = args::threads, conflicts_with = "weak")]
    project: Vec<usize>,
    /// Write one row per run to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw speed-up and efficiency in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Print one JSON object per run, in place of the table
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(mut args: Args) -> Fallible {
    let cores = num_cpus::get();
    if args.threads.is_empty() {
        args.threads = (0..=cores.ilog2()).map(|power| 1 << power).chain([cores]).collect();
    }
    args.threads.push(1);
    for list in [&mut args.threads, &mut args.project] {
        list.sort_unstable();
        list.dedup();
    }
    let counters = args.counters()?;
    args.csv.iter().chain(&args.plot).try_for_each(|path| check_writable(path))?;
    let absolute = |path: &Option<PathBuf>| std::path::absolute(path.as_ref()?).ok();
    if args.csv.is_some() && absolute(&args.csv) == absolute(&args.plot) {
        return bad_input("--csv and --plot name the same file");
    }
    if args.pin && cfg!(not(target_os = "linux")) {
        console::warn("threads cannot be pinned on this system");
    }

    let mut series = Vec::new();
    let measured = args.measure(&counters, &mut series);
    series.retain(|series| series.timings.contains_key(&1));
    if series.is_empty() || !matches!(measured, Ok(()) | Err(Failure::Unfinished(_))) {
        return measured;
    }
    let title = format!("n = {}, {} scaling", args.size, if args.weak { "weak" } else { "strong" });
    let plotted = args.plot.as_ref().map_or(Ok(()), |path| plot::write(path, &title, &series));
    let printed =
        if args.json { Ok(()) } else { console::print(table::render(&title, &series, cores)) };
    plotted.and(measured).and(printed)
}

impl Args {
    fn most_threads(&self) -> usize {
        self.threads.last().copied().unwrap_or(1)
    }

    /// One for each series, all checked.
    fn counters(&self) -> Fallible<Vec<Counter>> {
        let base =
            Counter::new(Board::new(self.size)?).pin(self.pin).cancel_on(signals::stop_flag());
        let mut counters = Vec::new();
        for &algorithm in &self.algorithm {
            // Beside backtracking, the color split is a series that has no split rows.
            let is_compared = algorithm == Algorithm::ColorSplit && self.algorithm.len() > 1;
            let mut splits: Vec<_> =
                self.split_rows.iter().copied().filter(|_| !is_compared).map(Some).collect();
            if splits.is_empty() {
                splits.push(None);
            } else if algorithm == Algorithm::Auto {
                args::note_backtracking("--split-rows");
            }
            for (&kernel, &rows) in
                self.kernel.iter().flat_map(|kernel| splits.iter().map(move |rows| (kernel, rows)))
            {
                let counter = apply(
                    base.clone().algorithm(algorithm).kernel(kernel),
                    rows,
                    Counter::split_rows,
                );
                counter.clone().threads(self.most_threads()).validate()?;
                counters.push(counter);
            }
        }
        Ok(counters)
    }

    /// Adds to `series` as runs finish, so that an interrupted experiment keeps them.
    fn measure(&self, counters: &[Counter], series: &mut Vec<Series>) -> Fallible {
        let mut records = Records::new(self);
        let stopped = |error| {
            Failure::if_stopped(error, || {
                "the experiment was stopped; any finished runs are kept".to_owned()
            })
        };
        // Strong scaling has one result; in weak scaling, each series has one per thread count.
        let mut results = HashMap::new();
        let mut run = |index: usize, threads: usize, label: &str| -> Fallible<Measured> {
            let progress_line =
                ProgressLine::new(format!("{label}, {threads} threads"), self.quiet);
            let counter =
                counters[index].clone().threads(threads).on_progress(progress_line.callback());
            let measured = match self.weak {
                true => counter
                    .count_share(threads as u32, self.most_threads() as u32)
                    .map(|share| (share.partial_sum, share.run)),
                false => counter.count().map(|count| (count.total.cast_signed(), count.run)),
            };
            let (result, run) = measured.map_err(stopped)?;
            match *results.entry(self.weak.then_some((index, threads))).or_insert(result) {
                first if first == result => {
                    Ok(Measured { result, run, share: threads as f64 / self.most_threads() as f64 })
                }
                first => Err(Failure::Failed(format!(
                    "two runs disagree: one counted {first}, another {result}"
                ))),
            }
        };

        for index in 0..counters.len() {
            series.push(Series::new(&run(index, self.most_threads(), "warm-up")?.run, self.weak));
        }
        for repeat in 1..=self.repeat {
            for (index, series) in series.iter_mut().enumerate() {
                for &threads in &self.threads {
                    let measured =
                        run(index, threads, &format!("repeat {repeat} of {}", self.repeat))?;
                    series.timings.entry(threads).or_default().push(Timing::of(&measured.run));
                    records.add_run(&measured, repeat)?;
                }
            }
        }
        for (counter, series) in counters.iter().zip(series) {
            for &threads in &self.project {
                let progress_line =
                    ProgressLine::new(format!("projecting {threads} threads"), self.quiet);
                let projection = counter
                    .clone()
                    .on_progress(progress_line.callback())
                    .project(threads)
                    .map_err(stopped)?;
                drop(progress_line);
                series.projections.push((&projection).into());
                records.add_projection(series, &projection)?;
            }
        }
        if !self.quiet && self.json && !self.project.is_empty() {
            note("note: projections ignore memory bandwidth and clock changes");
        }
        Ok(())
    }
}
