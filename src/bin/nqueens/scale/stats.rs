//! The statistics of a scaling experiment.

use std::collections::BTreeMap;

use nqueens::{Algorithm, Kernel, Projection, Run};

/// One run, in seconds.
#[derive(Clone, Copy)]
pub struct Timing {
    pub wall: f64,
    pub cpu: f64,
    /// The workers' part of `cpu`.
    pub busy: f64,
}

impl Timing {
    pub fn of(run: &Run) -> Self {
        let busy = run.busy.iter().map(|busy| busy.as_secs_f64()).sum();
        Self { wall: run.wall.as_secs_f64(), cpu: run.cpu.as_secs_f64(), busy }
    }
}

pub struct Projected {
    pub threads: usize,
    pub tasks: usize,
    pub wall: f64,
    pub speed_up: f64,
    pub memory: u64,
}

impl From<&Projection> for Projected {
    fn from(&Projection { threads, tasks, cpu, wall, memory, .. }: &Projection) -> Self {
        Self {
            threads,
            tasks,
            wall: wall.as_secs_f64(),
            speed_up: cpu.div_duration_f64(wall),
            memory,
        }
    }
}

/// One method, over all thread counts.
#[derive(Default)]
pub struct Series {
    pub algorithm: Algorithm,
    pub kernel: Kernel,
    pub split_rows: Option<u32>,
    pub is_weak: bool,
    /// By threads. There is at least one timing for one thread.
    pub timings: BTreeMap<usize, Vec<Timing>>,
    pub projections: Vec<Projected>,
}

/// The repeats of one thread count.
#[derive(Debug, PartialEq)]
pub struct Summary {
    pub threads: usize,
    /// The median, the least and the greatest.
    pub wall: [f64; 3],
    /// For each of those. In weak scaling it is scaled by the work done.
    pub speed_up: [f64; 3],
    pub cpu: f64,
    /// The share of the workers' time in which they were not running.
    pub idle: f64,
}

impl Series {
    pub fn new(run: &Run, is_weak: bool) -> Self {
        Self {
            algorithm: run.algorithm,
            kernel: run.kernel,
            split_rows: run.split_rows,
            is_weak,
            ..Self::default()
        }
    }

    pub fn name(&self) -> String {
        let split = self.split_rows.map_or(String::new(), |rows| format!(", split rows {rows}"));
        format!("{}, {}{split}", self.algorithm, self.kernel)
    }

    pub fn summaries(&self) -> Vec<Summary> {
        let baseline = spread(self.timings[&1].iter().map(|timing| timing.wall))[0];
        let summary = |(&threads, timings): (&usize, &Vec<Timing>)| {
            let wall = spread(timings.iter().map(|timing| timing.wall));
            let work = if self.is_weak { threads as f64 } else { 1.0 };
            let idle = timings
                .iter()
                .map(|timing| (1.0 - timing.busy / (threads as f64 * timing.wall)).max(0.0));
            Summary {
                threads,
                wall,
                speed_up: wall.map(|wall| work * baseline / wall),
                cpu: spread(timings.iter().map(|timing| timing.cpu))[0],
                idle: spread(idle)[0],
            }
        };
        self.timings.iter().map(summary).collect()
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    fn series(is_weak: bool) -> Series {
        let timings = |walls: &[f64]| {
            walls.iter().map(|&wall| Timing { wall, cpu: 9.0, busy: 8.0 }).collect()
        };
        let timings = [(1, timings(&[8.0, 20.0, 7.0])), (4, timings(&[2.0, 8.0, 3.0, 5.0]))].into();
        Series { is_weak, timings, ..Series::default() }
    }

    #[test]
    fn summaries_compare_medians() {
        let [one, four] = &series(false).summaries()[..] else { panic!("two thread counts") };
        assert_eq!((one.wall, one.speed_up[0], one.idle), ([8.0, 7.0, 20.0], 1.0, 0.0));
        assert_eq!((four.wall, four.speed_up, four.cpu), ([4.0, 2.0, 8.0], [2.0, 4.0, 1.0], 9.0));
        assert!((four.idle - (1.0 / 3.0 + 0.6) / 2.0).abs() < 1e-12);
    }

    #[test]
    fn weak_speed_up_is_scaled_by_the_work() {
        assert_eq!(series(true).summaries()[1].speed_up[0], 8.0);
    }

    #[test]
    fn karp_flatt_inverts_amdahls_law() {
        let speed_up = 1.0 / (0.1 + 0.9 / 8.0);
        assert!((serial_fraction(speed_up, 8).unwrap() - 0.1).abs() < 1e-12);
        assert_eq!(serial_fraction(4.0, 4), Some(0.0));
        assert_eq!(serial_fraction(1.0, 1), None);
    }
}
