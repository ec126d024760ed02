//! The statistics of a scaling experiment.

use std::collections::BTreeMap;

use nqueens::{Algorithm, Kernel, Projection, Run, Schedule, Shard, Span};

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

impl Method {
    /// With the choices that a run made.
    pub fn as_run(self, &Run { algorithm, kernel, split_rows, .. }: &Run) -> Self {
        Self { algorithm, kernel, split_rows, ..self }
    }
}

/// One run, in seconds.
#[derive(Clone, Copy, Default)]
pub struct Timing {
    pub wall: f64,
    pub cpu: f64,
    /// The busiest worker's time over the mean.
    pub imbalance: f64,
    /// The share of the workers' time in which they were not running.
    pub idle: f64,
    /// The workers' CPU time over the wall time of their tasks.
    cpu_share: f64,
}

impl Timing {
    pub fn of(run: &Run) -> Self {
        let busy: Vec<f64> = run.busy.iter().map(|busy| busy.as_secs_f64()).collect();
        let in_tasks: f64 = run.timeline.iter().map(|spans| seconds(spans)).sum();
        Self {
            cpu_share: busy.iter().sum::<f64>() / in_tasks,
            ..Self::new(run.wall.as_secs_f64(), run.cpu.as_secs_f64(), &busy)
        }
    }

    fn new(wall: f64, cpu: f64, busy: &[f64]) -> Self {
        let mean = busy.iter().sum::<f64>() / busy.len() as f64;
        let imbalance = (busy.iter().copied().fold(0.0, f64::max) / mean).max(1.0);
        Self { wall, cpu, imbalance, idle: (1.0 - mean / wall).max(0.0), cpu_share: 1.0 }
    }
}

fn seconds(spans: &[Span]) -> f64 {
    spans.iter().map(|span| (span.end - span.start).as_secs_f64()).sum()
}

pub struct Projected {
    pub threads: usize,
    pub tasks: usize,
    pub timing: Timing,
    pub speed_up: f64,
    pub memory: u64,
}

/// The tasks of each worker in one run.
#[derive(Default)]
pub struct Timeline {
    pub workers: Vec<Vec<Span>>,
    pub timing: Timing,
    pub is_projected: bool,
}

/// One method, over all thread counts.
#[derive(Default)]
pub struct Series {
    pub method: Method,
    pub is_weak: bool,
    /// By threads. There is at least one timing for one thread.
    pub timings: BTreeMap<usize, Vec<Timing>>,
    /// By threads: the most bytes that any run held, where the system tells.
    pub peaks: BTreeMap<usize, u64>,
    pub projections: Vec<Projected>,
    /// Of the latest run on the most threads, unless a projection has more.
    pub timeline: Timeline,
}

/// The repeats of one thread count.
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub threads: usize,
    /// The median, the least and the greatest.
    pub wall: [f64; 3],
    /// For each of those. In weak scaling it is scaled by the work done.
    pub speed_up: [f64; 3],
    /// Medians.
    pub cpu: f64,
    pub idle: f64,
    pub imbalance: f64,
    cpu_share: f64,
}

impl Series {
    pub fn new(method: Method, is_weak: bool) -> Self {
        Self { method, is_weak, ..Self::default() }
    }

    pub fn add_run(&mut self, run: &Run, peak: Option<u64>) {
        let timing = Timing::of(run);
        let most = peak.max(self.peaks.get(&run.threads).copied());
        self.peaks.extend(most.map(|bytes| (run.threads, bytes)));
        self.timings.entry(run.threads).or_default().push(timing);
        if run.threads >= self.timeline.workers.len() {
            self.timeline = Timeline { workers: run.timeline.clone(), timing, is_projected: false };
        }
    }

    /// The machine's speed drifts, so the times are scaled to add up to the baseline. Only the color
    /// split under a fixed schedule may add up to more, since its workers repeat each other's work.
    pub fn add_projection(
        &mut self,
        Projection { threads, tasks, cpu, wall, memory, mut timeline, .. }: Projection,
    ) -> &Projected {
        let repeats_work = self.method.algorithm == Algorithm::ColorSplit
            && self.method.schedule != Schedule::Dynamic;
        let scale = (self.baseline() / cpu.as_secs_f64().max(1e-9)).max(f64::from(repeats_work));
        for span in timeline.iter_mut().flatten() {
            (span.start, span.end) = (span.start.mul_f64(scale), span.end.mul_f64(scale));
        }
        let busy: Vec<f64> = timeline.iter().map(|spans| seconds(spans)).collect();
        let timing = Timing::new(scale * wall.as_secs_f64(), scale * cpu.as_secs_f64(), &busy);
        if threads > self.timeline.workers.len() {
            self.timeline = Timeline { workers: timeline, timing, is_projected: true };
        }
        self.projections.push(Projected {
            threads,
            tasks,
            timing,
            speed_up: self.baseline() / timing.wall,
            memory,
        });
        &self.projections[self.projections.len() - 1]
    }

    /// All speed-ups, measured or projected, are against the median on one thread.
    fn baseline(&self) -> f64 {
        spread(self.timings[&1].iter().map(|timing| timing.wall))[0]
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
        name.extend((!symmetry).then_some(", no symmetry"));
        name.extend(
            all.iter()
                .any(|series| series.method.schedule != Schedule::default())
                .then(|| format!(", {schedule}")),
        );
        name
    }

    pub fn summaries(&self) -> Vec<Summary> {
        let summary = |(&threads, timings): (&usize, &Vec<Timing>)| {
            let wall = spread(timings.iter().map(|timing| timing.wall));
            let median = |field: fn(&Timing) -> f64| spread(timings.iter().map(field))[0];
            let work = if self.is_weak { threads as f64 } else { 1.0 };
            Summary {
                threads,
                wall,
                speed_up: wall.map(|wall| work * self.baseline() / wall),
                cpu: median(|timing| timing.cpu),
                idle: median(|timing| timing.idle),
                imbalance: median(|timing| timing.imbalance),
                cpu_share: median(|timing| timing.cpu_share),
            }
        };
        self.timings.iter().map(summary).collect()
    }
}

/// Why the figures may mean little: the worst case of each kind.
pub fn doubts(all: &[Series], cpus: usize) -> Vec<String> {
    let rows: Vec<_> = all
        .iter()
        .flat_map(|series| series.summaries().into_iter().map(|summary| (series.method.n, summary)))
        .collect();
    let worst = |badness: &dyn Fn(&Summary) -> f64, limit: f64| {
        let bad = rows.iter().filter(|(_, summary)| badness(summary) > limit);
        let (n, summary) = bad.max_by(|(_, a), (_, b)| badness(a).total_cmp(&badness(b)))?;
        Some((format!("n = {n} on {}", counted(summary.threads, "thread")), summary))
    };
    let range = |summary: &Summary| (summary.wall[2] - summary.wall[1]) / summary.wall[0];
    let brief = worst(&|summary| -summary.wall[0], -BRIEF_RUN).map(|(run, summary)| {
        format!("{run} takes {:.1} ms; runs under 50 ms are too short to time well, so choose a larger size", 1000.0 * summary.wall[0])
    });
    let wide = worst(&range, WIDE_SPREAD).map(|(run, summary)| {
        format!("the repeats of {run} spread over {:.0}% of their median; use more repeats or a quieter machine", 100.0 * range(summary))
    });
    let starved = worst(
        &|summary| if summary.threads <= cpus { -summary.cpu_share } else { -1.0 },
        -STARVED,
    )
    .map(|(run, summary)| {
        format!(
            "the workers of {run} got CPU for only {:.0}% of their wall time; the machine is busy",
            100.0 * summary.cpu_share
        )
    });
    [brief, wide, starved].into_iter().flatten().collect()
}

/// The median, the least and the greatest of one or more values.
fn spread(values: impl Iterator<Item = f64>) -> [f64; 3] {
    let mut values: Vec<f64> = values.collect();
    values.sort_by(f64::total_cmp);
    let last = values.len() - 1;
    [values[last / 2].midpoint(values[last.div_ceil(2)]), values[0], values[last]]
}

/// The Karp-Flatt metric: the serial fraction at which Amdahl's law would give this speed-up.
pub fn serial_fraction(speed_up: f64, threads: usize) -> Option<f64> {
    let share = 1.0 / threads as f64;
    (threads > 1).then(|| (1.0 / speed_up - share) / (1.0 - share))
}

/// The serial fraction at which Gustafson's law would give this scaled speed-up.
pub fn scaled_serial_fraction(speed_up: f64, threads: usize) -> Option<f64> {
    (threads > 1).then(|| (threads as f64 - speed_up) / (threads - 1) as f64)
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
        let [one, four] = &series(false).summaries()[..] else { panic!("two thread counts") };
        assert_eq!((one.wall, one.speed_up[0], one.idle), ([8.0, 7.0, 20.0], 1.0, 0.0));
        assert_eq!((four.wall, four.speed_up, four.cpu), ([4.0, 2.0, 8.0], [2.0, 4.0, 1.0], 9.0));
        assert_eq!((one.imbalance, four.imbalance), (1.0, 1.5));
        assert!((four.idle - (1.0 / 3.0 + 0.6) / 2.0).abs() < 1e-12);
    }

    #[test]
    fn doubts_name_brief_runs_wide_repeats_and_starved_workers() {
        let doubts = |walls: [f64; 2], cpu_share| {
            let timings =
                walls.map(|wall| Timing { wall, cpu_share, ..Timing::default() }).to_vec();
            doubts(&[Series { timings: [(1, timings)].into(), ..Series::default() }], 2).concat()
        };
        assert_eq!(doubts([1.0, 1.1], 0.99), "");
        assert!(doubts([0.01, 0.01], 0.99).contains("under 50 ms"));
        assert!(doubts([1.0, 2.0], 0.99).contains("spread over 67%"));
        assert!(doubts([1.0, 1.0], 0.5).contains("only 50%"));
    }

    #[test]
    fn weak_speed_up_is_scaled_by_the_work() {
        assert_eq!(series(true).summaries()[1].speed_up[0], 8.0);
        assert_eq!(scaled_serial_fraction(0.25 + 0.75 * 8.0, 8), Some(0.25));
    }

    #[test]
    fn karp_flatt_inverts_amdahls_law() {
        let speed_up = 1.0 / (0.1 + 0.9 / 8.0);
        assert!((serial_fraction(speed_up, 8).unwrap() - 0.1).abs() < 1e-12);
        assert_eq!(serial_fraction(4.0, 4), Some(0.0));
        assert_eq!(serial_fraction(1.0, 1), None);
    }
}
