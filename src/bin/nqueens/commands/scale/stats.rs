//! The statistics of a scaling experiment.

use std::collections::BTreeMap;
use std::iter::repeat;

use itertools::Itertools;
use nqueens::{Algorithm, Kernel, Projection, Run, Schedule, Shard, Span, cpus};

use crate::output::console::counted;

/// Below this many seconds, a run is mostly start-up.
const BRIEF_RUN: f64 = 0.05;
/// Repeats that lie further apart than this share of their median say little.
const WIDE_SPREAD: f64 = 0.25;
/// Workers that get less than this share of a CPU were kept waiting by the system.
const STARVED: f64 = 0.8;

/// What a series varies, besides the threads.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Method {
    pub n: u32,
    pub algorithm: Algorithm,
    pub kernel: Kernel,
    pub split_rows: Option<u32>,
    pub symmetry: bool,
    pub schedule: Schedule,
    pub shard: Option<Shard>,
}

/// One run or projection, in seconds.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub threads: usize,
    pub wall: f64,
    pub cpu: f64,
    /// The busiest worker's time over the mean.
    pub imbalance: f64,
    /// The share of the workers' time in which they were not running.
    pub idle: f64,
    /// The workers' CPU time over the wall time of their tasks.
    cpu_share: f64,
    /// The most bytes that it held, where the system tells, or those of a projection's model.
    pub memory: Option<u64>,
    /// How many were replayed, if it is a projection.
    pub tasks: Option<usize>,
}

impl Timing {
    /// `busy` has the time of each worker.
    fn new(wall: f64, cpu: f64, busy: &[f64]) -> Self {
        let threads = busy.len();
        let most = busy.iter().copied().fold(0.0, f64::max);
        let mean = busy.iter().sum::<f64>() / threads as f64;
        let (imbalance, idle) = ((most / mean).max(1.0), (1.0 - mean / wall).max(0.0));
        Self { threads, wall, cpu, imbalance, idle, ..Self::default() }
    }
}

fn seconds(spans: &[Span]) -> f64 {
    spans.iter().map(|span| (span.end - span.start).as_secs_f64()).sum()
}

/// One method, over all thread counts.
#[derive(Default)]
pub struct Series {
    pub method: Method,
    pub is_weak: bool,
    /// By threads. There is at least one timing for one thread.
    pub timings: BTreeMap<usize, Vec<Timing>>,
    pub projections: Vec<Timing>,
    /// The latest run on the most threads, unless a projection has more.
    pub widest: Timing,
    /// The tasks of each of its workers.
    pub timeline: Vec<Vec<Span>>,
}

/// The repeats of one thread count.
pub struct Summary {
    /// The medians, and the most memory.
    pub usual: Timing,
    /// The median, the least and the greatest.
    pub wall: [f64; 3],
    /// For each of those. In weak scaling it is scaled by the work done.
    pub speed_up: [f64; 3],
}

impl Series {
    pub fn add_run(&mut self, run: &Run, memory: Option<u64>) -> Timing {
        let busy: Vec<f64> = run.busy.iter().map(|busy| busy.as_secs_f64()).collect();
        let in_tasks: f64 = run.timeline.iter().map(|spans| seconds(spans)).sum();
        let timing = Timing::new(run.wall.as_secs_f64(), run.cpu.as_secs_f64(), &busy);
        let cpu_share = if in_tasks > 0.0 { busy.iter().sum::<f64>() / in_tasks } else { 1.0 };
        let timing = Timing { cpu_share, memory, ..timing };
        self.timings.entry(run.threads).or_default().push(timing);
        if run.threads >= self.widest.threads {
            (self.widest, self.timeline) = (timing, run.timeline.clone());
        }
        timing
    }

    /// The machine's speed drifts, so the times are scaled to add up to the baseline. Only the
    /// color split under a fixed schedule may add up to more, since its workers repeat each other's
    /// work.
    pub fn add_projection(&mut self, projection: Projection) -> Summary {
        let Projection { threads, tasks, cpu, wall, memory, mut timeline, .. } = projection;
        let repeats_work = self.method.algorithm == Algorithm::ColorSplit
            && self.method.schedule != Schedule::Dynamic;
        let scale = (self.baseline() / cpu.as_secs_f64().max(1e-9)).max(f64::from(repeats_work));
        for span in timeline.iter_mut().flatten() {
            (span.start, span.end) = (span.start.mul_f64(scale), span.end.mul_f64(scale));
        }
        let busy: Vec<f64> = timeline.iter().map(|spans| seconds(spans)).collect();
        let timing = Timing::new(scale * wall.as_secs_f64(), scale * cpu.as_secs_f64(), &busy);
        let timing = Timing { memory: Some(memory), tasks: Some(tasks), ..timing };
        if threads > self.widest.threads {
            (self.widest, self.timeline) = (timing, timeline);
        }
        self.projections.push(timing);
        self.summary(&[timing])
    }

    /// All speed-ups, measured or projected, are against the median on one thread.
    fn baseline(&self) -> f64 {
        spread(self.timings[&1].iter().map(|timing| timing.wall))[0]
    }

    /// Of one run, against the runs on one thread so far.
    pub fn speed_up(&self, timing: Timing) -> f64 {
        self.summary(&[timing]).speed_up[0]
    }

    pub fn scaling(&self) -> &'static str {
        if self.is_weak { "weak scaling" } else { "strong scaling" }
    }

    /// Without the size. It names the schedule unless `all` have the default one.
    pub fn name(&self, all: &[Self]) -> String {
        let Method { algorithm, kernel, split_rows, symmetry, schedule, shard, .. } = self.method;
        let mut name = format!("{algorithm}, {kernel}");
        name.extend(split_rows.map(|rows| format!(", split rows {rows}")));
        name.extend(shard.map(|shard| format!(", shard {shard}")));
        if !symmetry {
            name += ", no symmetry";
        }
        let has_others = all.iter().any(|series| series.method.schedule != Schedule::default());
        if has_others {
            name += &format!(", {schedule}");
        }
        name
    }

    pub fn measured(&self) -> Vec<Summary> {
        self.timings.values().map(|timings| self.summary(timings)).collect()
    }

    pub fn projected(&self) -> Vec<Summary> {
        self.projections.chunks(1).map(|timing| self.summary(timing)).collect()
    }

    fn summary(&self, timings: &[Timing]) -> Summary {
        let wall = spread(timings.iter().map(|timing| timing.wall));
        let median = |field: fn(&Timing) -> f64| spread(timings.iter().map(field))[0];
        let usual = Timing {
            wall: wall[0],
            cpu: median(|timing| timing.cpu),
            idle: median(|timing| timing.idle),
            imbalance: median(|timing| timing.imbalance),
            cpu_share: median(|timing| timing.cpu_share),
            memory: timings.iter().filter_map(|timing| timing.memory).max(),
            ..timings[0]
        };
        let work = if self.is_weak { usual.threads as f64 } else { 1.0 };
        Summary { usual, wall, speed_up: wall.map(|wall| work * self.baseline() / wall) }
    }

    /// The serial fraction that would give this speed-up: by Amdahl's law, which is the Karp-Flatt
    /// metric, or in weak scaling by Gustafson's.
    pub fn serial_fraction(&self, speed_up: f64, threads: usize) -> Option<f64> {
        let ideal = threads as f64;
        let lost = if self.is_weak { ideal - speed_up } else { ideal / speed_up - 1.0 };
        (threads > 1).then(|| lost / (ideal - 1.0))
    }
}

/// A legend for the runs that had more threads than CPUs, if there are any.
pub fn oversubscription(all: &[Series]) -> Option<String> {
    let has_any = all.iter().flat_map(|series| series.timings.keys()).any(|&used| used > cpus());
    has_any.then(|| format!("oversubscribed: more threads than the {} available CPUs", cpus()))
}

/// Why the figures may mean little: the worst case of each kind.
pub fn doubts(all: &[Series]) -> Vec<String> {
    let worst = |badness: fn(&Summary) -> f64, limit: f64| {
        let rows = all.iter().flat_map(|series| repeat(series.method.n).zip(series.measured()));
        let (n, row) = rows.max_by(|(_, a), (_, b)| badness(a).total_cmp(&badness(b)))?;
        let run = format!("n = {n} on {}", counted(row.usual.threads, "thread"));
        (badness(&row) > limit).then_some((run, row))
    };
    let range = |row: &Summary| (row.wall[2] - row.wall[1]) / row.wall[0];
    let starvation =
        |row: &Summary| if row.usual.threads <= cpus() { 1.0 - row.usual.cpu_share } else { 0.0 };
    let brief = worst(|row| BRIEF_RUN - row.wall[0], 0.0).map(|(run, row)| {
        format!("{run} takes {:.1} ms; runs under 50 ms are too short to time well, so choose a larger size", 1000.0 * row.wall[0])
    });
    let wide = worst(range, WIDE_SPREAD).map(|(run, row)| {
        format!("the repeats of {run} spread over {:.0}% of their median; use more repeats or a quieter machine", 100.0 * range(&row))
    });
    let starved = worst(starvation, 1.0 - STARVED).map(|(run, row)| {
        let share = 100.0 * row.usual.cpu_share;
        format!("the workers of {run} got CPU for only {share:.0}% of their wall time; the machine is busy")
    });
    [brief, wide, starved].into_iter().flatten().collect()
}

/// The median, the least and the greatest of one or more values.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let values = values.sorted_by(f64::total_cmp).collect_vec();
    let last = values.len() - 1;
    [values[last / 2].midpoint(values[last.div_ceil(2)]), values[0], values[last]]
}

#[cfg(test)]
mod tests {
    use super::*;

    fn series(is_weak: bool) -> Series {
        let timings = |busy: &[f64], walls: &[f64]| {
            walls.iter().map(|&wall| Timing::new(wall, 9.0, busy)).collect()
        };
        let timings = [
            (1, timings(&[8.0], &[8.0, 20.0, 7.0])),
            (4, timings(&[1.0, 3.0, 2.0, 2.0], &[2.0, 8.0, 3.0, 5.0])),
        ]
        .into();
        Series { is_weak, timings, ..Series::default() }
    }

    #[test]
    fn summaries_compare_medians() {
        let [one, four] = &series(false).measured()[..] else { panic!("two thread counts") };
        assert_eq!((one.wall, one.speed_up[0], one.usual.idle), ([8.0, 7.0, 20.0], 1.0, 0.0));
        assert_eq!(
            (four.wall, four.speed_up, four.usual.cpu),
            ([4.0, 2.0, 8.0], [2.0, 4.0, 1.0], 9.0)
        );
        assert_eq!((one.usual.imbalance, four.usual.imbalance), (1.0, 1.5));
        assert!((four.usual.idle - (1.0 / 3.0 + 0.6) / 2.0).abs() < 1e-12);
    }

    #[test]
    fn doubts_name_brief_runs_wide_repeats_and_starved_workers() {
        let doubts = |walls: [f64; 2], cpu_share| {
            let timings =
                walls.map(|wall| Timing { wall, cpu_share, ..Timing::default() }).to_vec();
            doubts(&[Series { timings: [(1, timings)].into(), ..Series::default() }]).concat()
        };
        assert_eq!(doubts([1.0, 1.1], 0.99), "");
        assert!(doubts([0.01, 0.01], 0.99).contains("under 50 ms"));
        assert!(doubts([1.0, 2.0], 0.99).contains("spread over 67%"));
        assert!(doubts([1.0, 1.0], 0.5).contains("only 50%"));
    }

    #[test]
    fn weak_speed_up_is_scaled_by_the_work() {
        assert_eq!(series(true).measured()[1].speed_up[0], 8.0);
        assert_eq!(series(true).serial_fraction(0.25 + 0.75 * 8.0, 8), Some(0.25));
    }

    #[test]
    fn karp_flatt_inverts_amdahls_law() {
        let speed_up = 1.0 / (0.1 + 0.9 / 8.0);
        assert!((series(false).serial_fraction(speed_up, 8).unwrap() - 0.1).abs() < 1e-12);
        assert_eq!(series(false).serial_fraction(4.0, 4), Some(0.0));
        assert_eq!(series(false).serial_fraction(1.0, 1), None);
    }
}
