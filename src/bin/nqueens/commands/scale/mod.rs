//! `nqueens scale`: repeated timings over thread counts.

mod peak;
mod plot;
mod records;
mod stats;
mod table;
mod timeline;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::Once;

use itertools::{Itertools, iproduct};
use nqueens::{Algorithm, Board, Counter, Kernel, Run, Schedule, Shard, Share, cpus};

use self::records::{Measured, Records};
use self::stats::{Method, Series};
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::run::{self, Given};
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
    /// Thread counts, or ranges such as 1..8; 1 is always measured [default: powers of two up to
    /// the CPUs, and that number]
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
    /// The memory that a run may use, such as 200G [default: half of what is free; projections
    /// assume 2G a thread]
    #[arg(long, value_name = "SIZE", value_parser = values::bytes)]
    memory: Option<u64>,
    /// Pin workers to distinct CPUs, physical cores first (Linux)
    #[arg(long)]
    pin: bool,
    /// Also project these thread counts, by replaying timed tasks
    #[arg(long, value_name = "LIST", value_delimiter = ',', value_parser = values::thread_counts, conflicts_with = "weak")]
    project: Vec<Span<usize>>,
    /// Write one row per run and projection to this file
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
    let counters = args.methods().into_iter().map(|method| Ok((method, args.counter(method)?)));
    let counters = counters.collect::<Fallible<Vec<_>>>()?;
    if counters.iter().any(|(method, counter)| method.algorithm != counter.implied_algorithm()) {
        run::note_backtracking(if args.no_symmetry { "--no-symmetry" } else { "--split-rows" });
    }
    let [csv, plot, timeline] = args.outputs()?;
    let has_files = csv.is_some() || plot.is_some() || timeline.is_some();
    let draft = args.csv.as_deref().filter(|_| csv.as_ref().is_some_and(Output::is_draft));
    let mut records = Records::new(csv, args.json, has_files);

    let mut series = Vec::new();
    let measured = args.measure(counters, &mut records, &mut series);
    series.retain(|series| series.timings.contains_key(&1));
    if series.is_empty() || !matches!(measured, Ok(()) | Err(Failure::Unfinished(_))) {
        return measured;
    }
    let restated = draft.map_or(Ok(()), |path| records.restate(Output::open(path, &[])?, &series));
    let plotted = plot.map_or(Ok(()), |plot| plot.publish_svg(plot::draw(&series)));
    let drawn = timeline.map_or(Ok(()), |timeline| timeline.publish_svg(timeline::draw(&series)));
    let printed = if args.json { Ok(()) } else { console::print(table::render(&series)) };
    stats::doubts(&series).iter().for_each(|doubt| console::warn(doubt));
    restated.and(plotted).and(drawn).and(measured).and(printed)
}

impl Args {
    /// The counts to measure, from 1.
    fn threads(&self) -> BTreeSet<usize> {
        if self.threads.is_empty() {
            (0..=cpus().ilog2()).map(|power| 1 << power).chain([cpus()]).collect()
        } else {
            values::numbers(&self.threads).into_iter().chain([1]).collect()
        }
    }

    fn most_threads(&self) -> usize {
        self.threads().pop_last().unwrap_or(1)
    }

    /// The CSV, the plot and the timeline.
    fn outputs(&self) -> Fallible<[Option<Output>; 3]> {
        let named = [("--csv", &self.csv), ("--plot", &self.plot), ("--timeline", &self.timeline)];
        for [(first, a), (second, b)] in named.into_iter().array_combinations() {
            if a.as_ref().zip(b.as_ref()).is_some_and(|(a, b)| are_same_file(a, b)) {
                return bad_input(format!("{first} and {second} name the same file"));
            }
        }
        let [plot, timeline] = [&self.plot, &self.timeline]
            .map(|path| path.as_deref().map(|path| Output::open_svg(path, &[])).transpose());
        Ok([self.csv.as_deref().map(|path| Output::open(path, &[])).transpose()?, plot?, timeline?])
    }

    /// What was asked for, without repeats.
    fn methods(&self) -> Vec<Method> {
        let splits =
            Vec::from_iter(self.split_rows.iter().copied().map(Some).pad_using(1, |_| None));
        let sizes = values::numbers(&self.sizes);
        let all = iproduct!(sizes, &self.algorithm, &self.kernel, splits, &self.schedule);
        let methods = all.map(|(n, &algorithm, &kernel, split_rows, &schedule)| {
            // Beside backtracking, the color split is a series without that one's options.
            let is_tuned = algorithm != Algorithm::ColorSplit || self.algorithm.len() == 1;
            let split_rows = if is_tuned { split_rows } else { None };
            let symmetry = !(self.no_symmetry && is_tuned);
            Method { n, algorithm, kernel, split_rows, symmetry, schedule, shard: self.shard }
        });
        methods.unique().collect()
    }

    /// One that has been checked.
    fn counter(&self, method: Method) -> Fallible<Counter> {
        static WARNED: Once = Once::new();
        let counter = Counter::new(Board::countable(method.n)?)
            .algorithm(method.algorithm)
            .kernel(method.kernel)
            .symmetry(method.symmetry)
            .schedule(method.schedule)
            .timeline(true)
            .self_audit(0.0)
            .pin(self.pin)
            .given(method.split_rows, Counter::split_rows)
            .given(self.memory, Counter::memory);
        counter.clone().threads(self.most_threads()).validate()?;
        Ok(counter.on_warning(|warning| WARNED.call_once(|| console::warn(warning))))
    }

    /// Does something with a counter, which shows its progress and can be stopped.
    fn watch<T>(
        &self,
        counter: &Counter,
        label: String,
        work: impl FnOnce(Counter) -> nqueens::Result<T>,
    ) -> Fallible<T> {
        let progress_line = ProgressLine::new(label, self.quiet);
        let counter = counter.clone().cancel_on(signals::stop_flag());
        work(counter.on_progress(progress_line.callback()))
            .map_err(Failure::if_stopped("the experiment was stopped; any finished runs are kept"))
    }

    /// Adds to `all` as runs finish, so that an interrupted experiment keeps them.
    fn measure(
        &self,
        asked: Vec<(Method, Counter)>,
        records: &mut Records,
        all: &mut Vec<Series>,
    ) -> Fallible {
        let &Self { weak, shard, repeat: repeats, .. } = self;
        let most = self.most_threads();
        // A size has one result. A shard has one for each series, and weak scaling also for each
        // thread count.
        let mut results = HashMap::new();
        let mut run = |(method, counter): &(Method, Counter), threads: usize, label: &str| {
            let label = format!("n = {}, {label}, {threads} threads", method.n);
            let part = |share: Share| (share.partial_sum, share.run);
            let (result, run) =
                self.watch(&counter.clone().threads(threads), label, |counter| match shard {
                    _ if weak => counter.count_share(threads as u32, most as u32).map(part),
                    Some(shard) => counter.time_shard(shard).map(part),
                    None => counter.count().map(|count| (count.total.cast_signed(), count.run)),
                })?;
            let key = (weak || shard.is_some()).then_some((*method, weak.then_some(threads)));
            let first = *results.entry((method.n, key)).or_insert(result);
            if first != result {
                let cause = format!("two runs disagree: one counted {first}, another {result}");
                return Err(Failure::Failed(cause));
            }
            Ok(Measured { result, run, share: weak.then_some(threads as f64 / most as f64) })
        };

        // The warm-up shows what `auto` stands for, which may be a series that is there already.
        let mut counters = Vec::new();
        for counter in asked {
            let Run { algorithm, kernel, split_rows, .. } = run(&counter, most, "warm-up")?.run;
            let method = Method { algorithm, kernel, split_rows, ..counter.0 };
            if all.iter().all(|series| series.method != method) {
                all.push(Series { method, is_weak: weak, ..Series::default() });
                counters.push(counter);
            }
        }
        for repeat in 1..=repeats {
            for (counter, series) in counters.iter().zip(all.iter_mut()) {
                for threads in self.threads() {
                    let label = format!("repeat {repeat} of {repeats}");
                    let (measured, peak) = peak::during(|| run(counter, threads, &label));
                    let measured = measured?;
                    let timing = series.add_run(&measured.run, peak);
                    records.add_run(
                        series.method,
                        &measured,
                        timing,
                        series.speed_up(timing),
                        repeat,
                    )?;
                }
            }
        }
        for ((_, counter), series) in counters.iter().zip(all) {
            for threads in BTreeSet::from_iter(values::numbers(&self.project)) {
                let project =
                    |counter: Counter| counter.project_shard(shard.unwrap_or_default(), threads);
                let projection =
                    self.watch(counter, format!("projecting {threads} threads"), project)?;
                records.add_projection(series.method, series.add_projection(projection))?;
            }
        }
        if !self.quiet && self.json && !self.project.is_empty() {
            note("note: projections ignore memory bandwidth and clock changes");
        }
        Ok(())
    }
}
