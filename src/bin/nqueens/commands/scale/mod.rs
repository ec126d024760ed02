//! `nqueens scale`: repeated timings over thread counts.

mod peak;
mod plot;
mod records;
mod stats;
mod table;
mod timeline;

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Once;

use nqueens::{Algorithm, Board, Counter, Kernel, Schedule, Shard};

use self::peak::Peak;
use self::records::{Measured, Records};
use self::stats::{Method, Series};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::run::{self, apply};
use crate::options::values::{self, Span, choice};
use crate::output::console::{self, note};
use crate::output::file::{Output, are_same_file};
use crate::output::progress::ProgressLine;
use crate::signals;

/// Measure how a count speeds up with threads
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens scale 19 --threads 1,2,4,8 --repeat 5 --csv runs.csv --plot scaling.svg
  nqueens scale 16 --split-rows 1,2 --project 4,16,64
  nqueens scale 16 --split-rows 2 --schedule static,cyclic,dynamic --timeline workers.svg
  nqueens scale 17..20 -t 1..8 --plot sizes.svg
  nqueens scale 21 --weak --pin
  nqueens scale 26 --shard 450/900 -t 1,16,64")]
pub struct Args {
    /// Board sizes from 0 to 32, or ranges such as 17..20; one series each
    #[arg(value_name = "SIZE", required = true, value_delimiter = ',', value_parser = values::sizes, allow_negative_numbers = true)]
    sizes: Vec<Span<u32>>,
    /// Thread counts, or ranges such as 1..8; 1 is always measured [default: powers of two up to the CPUs, and that number]
    #[arg(short, long, value_name = "LIST", value_delimiter = ',', value_parser = values::thread_counts)]
    threads: Vec<Span<usize>>,
    /// Timed runs per thread count
    #[arg(long, value_name = "R", default_value = "3", value_parser = values::positive::<u32>)]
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
    /// How units are given to workers, one series each
    #[arg(long, value_name = "LIST", value_delimiter = ',', default_value = "dynamic", value_parser = choice(Schedule::ALL, Schedule::name))]
    schedule: Vec<Schedule>,
    /// Backtrack without halving the work by mirror symmetry
    #[arg(long)]
    no_symmetry: bool,
    /// Give every thread an equal share of the board, so that the work grows with the threads
    #[arg(long)]
    weak: bool,
    /// Time only part I of K, as count would deal it
    #[arg(long, value_name = "I/K", conflicts_with = "weak")]
    shard: Option<Shard>,
    /// The memory that a run may use, such as 200G [default: half of what is free; projections assume 2G a thread]
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    memory: Option<u64>,
    /// Pin workers to distinct CPUs, physical cores first (Linux)
    #[arg(long)]
    pin: bool,
    /// Also project these thread counts, by replaying timed tasks
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::thread_counts, conflicts_with = "weak")]
    project: Vec<Span<usize>>,
    /// Write one row per run to this file
    #[arg(long, value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Draw seconds, speed-up and efficiency in this SVG file
    #[arg(long, value_name = "FILE")]
    plot: Option<PathBuf>,
    /// Draw each worker's tasks over time in this SVG file
    #[arg(long, value_name = "FILE")]
    timeline: Option<PathBuf>,
    /// Print one JSON object per run, in place of the table
    #[arg(long)]
    json: bool,
    /// Show no progress
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(args: Args) -> Fallible {
    let cpus = nqueens::cpus();
    let default = (0..=cpus.ilog2())
        .map(|power| 1 << power)
        .chain([cpus])
        .filter(|_| args.threads.is_empty());
    let threads = sorted(values::numbers(&args.threads).into_iter().chain(default).chain([1]));
    let experiment =
        Experiment { args: &args, threads, projected: sorted(values::numbers(&args.project)) };
    let counters = experiment.counters()?;
    let [csv, plot, timeline] = args.outputs()?;
    signals::stop_flag();

    let mut series = Vec::new();
    let measured = experiment.measure(counters, Records::new(&args, csv), &mut series);
    series.retain(|series| series.timings.contains_key(&1));
    if series.is_empty() || !matches!(measured, Ok(()) | Err(Failure::Unfinished(_))) {
        return measured;
    }
    let plotted = plot.map_or(Ok(()), |plot| plot.publish_svg(plot::draw(&series, cpus)));
    let drawn =
        timeline.map_or(Ok(()), |timeline| timeline.publish_svg(timeline::draw(&series, cpus)));
    let printed = if args.json { Ok(()) } else { console::print(table::render(&series, cpus)) };
    stats::doubts(&series, cpus).iter().for_each(|doubt| console::warn(doubt));
    plotted.and(drawn).and(measured).and(printed)
}

fn sorted(numbers: impl IntoIterator<Item = usize>) -> Vec<usize> {
    Vec::from_iter(std::collections::BTreeSet::from_iter(numbers))
}

impl Args {
    /// The CSV, the plot and the timeline.
    fn outputs(&self) -> Fallible<[Option<Output>; 3]> {
        let named = [("--csv", &self.csv), ("--plot", &self.plot), ("--timeline", &self.timeline)];
        let given: Vec<_> =
            named.iter().filter_map(|(flag, path)| Some((*flag, path.as_ref()?))).collect();
        for (i, &(flag, path)) in given.iter().enumerate() {
            if let Some((other, _)) =
                given[..i].iter().find(|(_, other)| are_same_file(other, path))
            {
                return bad_input(format!("{other} and {flag} name the same file"));
            }
        }
        let [plot, timeline] = [&self.plot, &self.timeline]
            .map(|path| path.as_deref().map(|path| Output::open_svg(path, &[])).transpose());
        Ok([self.csv.as_deref().map(|path| Output::open(path, &[])).transpose()?, plot?, timeline?])
    }

    /// What was asked for, without repeats.
    fn methods(&self) -> Vec<Method> {
        let mut methods = Vec::new();
        for (n, &algorithm) in values::numbers(&self.sizes)
            .into_iter()
            .flat_map(|n| self.algorithm.iter().map(move |algorithm| (n, algorithm)))
        {
            // Beside backtracking, the color split is a series without that one's options.
            let is_tuned = algorithm != Algorithm::ColorSplit || self.algorithm.len() == 1;
            let splits: Vec<_> =
                self.split_rows.iter().copied().filter(|_| is_tuned).map(Some).collect();
            let symmetry = !(self.no_symmetry && is_tuned);
            for &kernel in &self.kernel {
                for &split_rows in if splits.is_empty() { &[None] } else { &splits[..] } {
                    methods.extend(self.schedule.iter().map(|&schedule| Method {
                        n,
                        algorithm,
                        kernel,
                        split_rows,
                        symmetry,
                        schedule,
                        shard: self.shard,
                    }));
                }
            }
        }
        let mut seen = HashSet::new();
        methods.retain(|&method| seen.insert(method));
        methods
    }
}

struct Experiment<'a> {
    args: &'a Args,
    /// In order, from 1.
    threads: Vec<usize>,
    projected: Vec<usize>,
}

impl Experiment<'_> {
    fn most_threads(&self) -> usize {
        self.threads.last().copied().unwrap_or(1)
    }

    /// One for each series, all checked.
    fn counters(&self) -> Fallible<Vec<(Method, Counter)>> {
        static WARNED: Once = Once::new();
        let counter = |method: Method| -> Fallible<_> {
            let counter = Counter::new(Board::new(method.n)?)
                .algorithm(method.algorithm)
                .kernel(method.kernel);
            let counter =
                apply(counter.symmetry(method.symmetry), method.split_rows, Counter::split_rows);
            let counter = counter.schedule(method.schedule).timeline(true).pin(self.args.pin);
            let counter = apply(counter, self.args.memory, Counter::memory);
            counter.clone().threads(self.most_threads()).validate()?;
            Ok((method, counter.on_warning(|warning| WARNED.call_once(|| console::warn(warning)))))
        };
        let counters =
            self.args.methods().into_iter().map(counter).collect::<Fallible<Vec<_>>>()?;
        if counters.iter().any(|(method, counter)| method.algorithm != counter.implied_algorithm())
        {
            run::note_backtracking(if self.args.no_symmetry {
                "--no-symmetry"
            } else {
                "--split-rows"
            });
        }
        Ok(counters)
    }

    /// Adds to `all` as runs finish, so that an interrupted experiment keeps them.
    fn measure(
        &self,
        asked: Vec<(Method, Counter)>,
        mut records: Records,
        all: &mut Vec<Series>,
    ) -> Fallible {
        let Args { weak, shard, repeat: repeats, quiet, json, .. } = *self.args;
        let stopped = |error| {
            Failure::if_stopped(error, || {
                "the experiment was stopped; any finished runs are kept".to_owned()
            })
        };
        let watched = |counter: &Counter, line: &ProgressLine| {
            counter.clone().cancel_on(signals::stop_flag()).on_progress(line.callback())
        };
        // A size has one result. A shard has one for each series, and weak scaling also for each thread count.
        let mut results = HashMap::new();
        let mut run = |(method, counter): &(Method, Counter),
                       threads: usize,
                       label: &str|
         -> Fallible<Measured> {
            let progress_line =
                ProgressLine::new(format!("n = {}, {label}, {threads} threads", method.n), quiet);
            let counter = watched(counter, &progress_line).threads(threads);
            let (most, peak) = (self.most_threads(), Peak::start());
            let measured = match shard {
                _ if weak => counter
                    .count_share(threads as u32, most as u32)
                    .map(|share| (share.partial_sum, share.run)),
                Some(shard) => {
                    counter.time_shard(shard).map(|share| (share.partial_sum, share.run))
                }
                None => counter.count().map(|count| (count.total.cast_signed(), count.run)),
            };
            let (result, run) = measured.map_err(stopped)?;
            let part = (weak || shard.is_some()).then_some((*method, weak.then_some(threads)));
            match *results.entry((method.n, part)).or_insert(result) {
                first if first == result => Ok(Measured {
                    result,
                    run,
                    share: threads as f64 / most as f64,
                    peak: peak.bytes(),
                }),
                first => Err(Failure::Failed(format!(
                    "two runs disagree: one counted {first}, another {result}"
                ))),
            }
        };

        // The warm-up shows what `auto` stands for, which may be a series that is there already.
        let mut counters = Vec::new();
        for counter in asked {
            let method = counter.0.as_run(&run(&counter, self.most_threads(), "warm-up")?.run);
            if all.iter().all(|series| series.method != method) {
                all.push(Series::new(method, weak));
                counters.push(counter);
            }
        }
        for repeat in 1..=repeats {
            for (counter, series) in counters.iter().zip(all.iter_mut()) {
                for &threads in &self.threads {
                    let measured = run(counter, threads, &format!("repeat {repeat} of {repeats}"))?;
                    series.add_run(&measured.run, measured.peak);
                    records.add_run(series.method, &measured, repeat)?;
                }
            }
        }
        for ((_, counter), series) in counters.iter().zip(all) {
            for &threads in &self.projected {
                let progress_line =
                    ProgressLine::new(format!("projecting {threads} threads"), quiet);
                let projection = watched(counter, &progress_line)
                    .project_shard(shard.unwrap_or_default(), threads)
                    .map_err(stopped)?;
                drop(progress_line);
                records.add_projection(series.method, series.add_projection(projection))?;
            }
        }
        if !quiet && json && !self.projected.is_empty() {
            note("note: projections ignore memory bandwidth and clock changes");
        }
        Ok(())
    }
}
