//! The runs of an experiment as CSV and JSON, written as each one ends.

use nqueens::Run;
use serde::Serialize;

use super::Args;
use super::stats::{Method, Projected, Timing};
use crate::failure::{Failure, Fallible};
use crate::output::file::Output;
use crate::output::json::{self, Both};

pub struct Measured {
    /// The count or, for a shard and in weak scaling, a partial sum.
    pub result: i128,
    pub run: Run,
    /// In weak scaling, the part of the board that was counted.
    pub share: f64,
    pub peak: Option<u64>,
}

/// A run, as a row of the CSV and as the start of a JSON object.
#[derive(Serialize)]
struct RunRow {
    n: u32,
    algorithm: &'static str,
    kernel: &'static str,
    split_rows: Option<u32>,
    threads: usize,
    wall_seconds: f64,
    cpu_seconds: f64,
    repeat: u32,
    /// A shard and weak scaling have none. The CSV then has an empty cell, and JSON no field.
    #[serde(skip_serializing_if = "Option::is_none")]
    count: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    share: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    partial_sum: Option<String>,
    schedule: &'static str,
    imbalance: f64,
    idle: f64,
}

#[derive(Serialize)]
struct RunFields {
    #[serde(flatten)]
    row: RunRow,
    projection: bool,
    worker_busy_seconds: Vec<f64>,
    peak_memory_bytes: Option<u64>,
}

#[derive(Serialize)]
struct ProjectionFields {
    n: u32,
    algorithm: &'static str,
    kernel: &'static str,
    split_rows: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<String>,
    threads: usize,
    projection: bool,
    tasks: usize,
    wall_seconds: f64,
    speedup: f64,
    efficiency: f64,
    memory_bytes: u64,
    schedule: &'static str,
    imbalance: f64,
    idle: f64,
}

/// The last columns of the CSV.
#[derive(Serialize)]
struct Rest<'a> {
    cpu_model: &'a str,
    peak_memory_bytes: Option<u64>,
}

#[derive(Serialize)]
struct Machine {
    cpu_model: String,
    available_cores: usize,
    physical_cores: usize,
    version: &'static str,
}

pub struct Records {
    is_weak: bool,
    has_files: bool,
    /// It replaces an earlier file with the first row, so that one outlasts a false start.
    csv: Option<Output>,
    has_header: bool,
    cpu_model: String,
    /// What JSON adds to every run; `None` without `--json`.
    machine: Option<Machine>,
}

impl Records {
    pub fn new(args: &Args, csv: Option<Output>) -> Self {
        let has_files = csv.is_some() || args.plot.is_some() || args.timeline.is_some();
        Self {
            is_weak: args.weak,
            has_files,
            csv,
            has_header: false,
            cpu_model: nqueens::cpu_model(),
            machine: args.json.then(machine),
        }
    }

    pub fn add_run(
        &mut self,
        method: Method,
        Measured { result, run, share, peak }: &Measured,
        repeat: u32,
    ) -> Fallible {
        let (timing, is_partial) = (Timing::of(run), self.is_weak || method.shard.is_some());
        let mut row = RunRow {
            n: method.n,
            algorithm: method.algorithm.name(),
            kernel: method.kernel.name(),
            split_rows: method.split_rows,
            threads: run.threads,
            wall_seconds: timing.wall,
            cpu_seconds: timing.cpu,
            repeat,
            count: Some(if is_partial { String::new() } else { result.to_string() }),
            share: self.is_weak.then_some(*share),
            shard: method.shard.map(|shard| shard.to_string()),
            partial_sum: is_partial.then(|| result.to_string()),
            schedule: method.schedule.name(),
            imbalance: timing.imbalance,
            idle: timing.idle,
        };
        if let Some(output) = &mut self.csv {
            let has_header = std::mem::replace(&mut self.has_header, true);
            let mut csv =
                csv::WriterBuilder::new().has_headers(!has_header).from_writer(output.file());
            csv.serialize((&row, Rest { cpu_model: &self.cpu_model, peak_memory_bytes: *peak }))
                .and_then(|()| Ok(csv.flush()?))
                .map_err(|cause| output.failure(cause))?;
            drop(csv);
            output.publish()?;
        }
        row.count.take_if(|_| is_partial);
        self.print(RunFields {
            row,
            projection: false,
            peak_memory_bytes: *peak,
            worker_busy_seconds: run.busy.iter().map(|busy| busy.as_secs_f64()).collect(),
        })
    }

    /// Projections are no runs, so the CSV leaves them out.
    pub fn add_projection(
        &self,
        method: Method,
        &Projected { threads, tasks, timing, speed_up, memory }: &Projected,
    ) -> Fallible {
        self.print(ProjectionFields {
            n: method.n,
            algorithm: method.algorithm.name(),
            kernel: method.kernel.name(),
            split_rows: method.split_rows,
            shard: method.shard.map(|shard| shard.to_string()),
            threads,
            projection: true,
            tasks,
            wall_seconds: timing.wall,
            speedup: speed_up,
            efficiency: speed_up / threads as f64,
            memory_bytes: memory,
            schedule: method.schedule.name(),
            imbalance: timing.imbalance,
            idle: timing.idle,
        })
    }

    fn print(&self, first: impl Serialize) -> Fallible {
        let Some(then) = &self.machine else { return Ok(()) };
        match json::print(Both { first, then }) {
            // The files are still wanted.
            Err(Failure::ClosedPipe) if self.has_files => Ok(()),
            printed => printed,
        }
    }
}

fn machine() -> Machine {
    Machine {
        cpu_model: nqueens::cpu_model(),
        available_cores: nqueens::cpus(),
        physical_cores: num_cpus::get_physical(),
        version: env!("CARGO_PKG_VERSION"),
    }
}
