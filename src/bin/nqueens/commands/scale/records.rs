//! The runs of an experiment as CSV and JSON, written as each one ends.

use std::sync::LazyLock;

use nqueens::Run;
use serde_json::{Value, json};

use super::stats::{Method, Series, Summary, Timing};
use crate::failure::{Failure, Fallible};
use crate::output::file::Output;
use crate::output::json::{self, optional};

static CPU_MODEL: LazyLock<String> = LazyLock::new(nqueens::cpu_model);

pub struct Records {
    /// It replaces an earlier file with the first row, so that one outlasts a false start.
    csv: Option<Output>,
    columns: Vec<String>,
    /// The rows so far, each with its series and its timing.
    rows: Vec<(Method, Timing, Value)>,
    is_json: bool,
    /// Whether the experiment is still wanted once stdout is closed.
    has_files: bool,
}

/// A timed run.
pub struct Measured {
    /// The count or, for a shard and in weak scaling, a partial sum.
    pub result: i128,
    pub run: Run,
    /// In weak scaling, the part of the board that was counted.
    pub share: Option<f64>,
}

fn series(method: Method) -> Value {
    json!({
        "n": method.n,
        "algorithm": method.algorithm.name(),
        "kernel": method.kernel.name(),
        "split_rows": method.split_rows,
    })
}

fn balance(method: Method, timing: Timing) -> Value {
    json!({ "schedule": method.schedule.name(), "imbalance": timing.imbalance, "idle": timing.idle })
}

fn gain(speed_up: f64, Timing { threads, tasks, .. }: Timing) -> Value {
    json!({ "speedup": speed_up, "efficiency": speed_up / threads as f64, "projection": tasks.is_some() })
}

impl Records {
    pub fn new(csv: Option<Output>, is_json: bool, has_files: bool) -> Self {
        Self { csv, columns: Vec::new(), rows: Vec::new(), is_json, has_files }
    }

    /// Writes the CSV anew, with every speed-up against all runs on one thread, as in the table.
    pub fn restate(mut self, csv: Output, all: &[Series]) -> Fallible {
        (self.csv, self.columns) = (Some(csv), Vec::new());
        let restated =
            std::mem::take(&mut self.rows).into_iter().filter_map(|(method, timing, row)| {
                let series = all.iter().find(|series| series.method == method)?;
                Some(json::joined([row, gain(series.speed_up(timing), timing)]))
            });
        self.write(&Vec::from_iter(restated))
    }

    fn add_row(&mut self, method: Method, timing: Timing, row: Value) -> Fallible {
        self.write(std::slice::from_ref(&row))?;
        self.rows.extend(self.csv.is_some().then_some((method, timing, row)));
        Ok(())
    }

    /// `speed_up` is against the runs on one thread so far.
    pub fn add_run(
        &mut self,
        method: Method,
        measured: &Measured,
        timing: Timing,
        speed_up: f64,
        repeat: u32,
    ) -> Fallible {
        let Measured { result, run, share } = measured;
        let is_partial = share.is_some() || method.shard.is_some();
        let times = json!({
            "threads": timing.threads,
            "wall_seconds": timing.wall,
            "cpu_seconds": timing.cpu,
            "repeat": repeat,
        });
        // Without a count, the CSV has an empty cell, and JSON no field.
        let row = |count: Option<String>| {
            json::joined([
                series(method),
                times.clone(),
                optional("count", count),
                optional("share", *share),
                optional("shard", method.shard.map(|shard| shard.to_string())),
                optional("partial_sum", is_partial.then(|| result.to_string())),
                balance(method, timing),
            ])
        };
        let count = (!is_partial).then(|| result.to_string());
        let end = json!({ "cpu_model": *CPU_MODEL, "peak_memory_bytes": timing.memory });
        let gain = gain(speed_up, timing);
        self.add_row(
            method,
            timing,
            json::joined([row(Some(count.clone().unwrap_or_default())), end, gain.clone()]),
        )?;
        let more = json!({
            "worker_busy_seconds": Value::from_iter(run.busy.iter().map(|busy| busy.as_secs_f64())),
            "peak_memory_bytes": timing.memory,
        });
        self.print([row(count), gain, more])
    }

    pub fn add_projection(
        &mut self,
        method: Method,
        Summary { usual, speed_up, .. }: Summary,
    ) -> Fallible {
        let shard = optional("shard", method.shard.map(|shard| shard.to_string()));
        let own = json!({
            "threads": usual.threads,
            "tasks": usual.tasks,
            "wall_seconds": usual.wall,
            "memory_bytes": usual.memory,
        });
        let row = json::joined([
            series(method),
            shard,
            own,
            gain(speed_up[0], usual),
            balance(method, usual),
        ]);
        self.add_row(
            method,
            usual,
            json::joined([row.clone(), json!({ "cpu_model": *CPU_MODEL })]),
        )?;
        self.print([row])
    }

    /// The first row, which is a run, gives the columns.
    fn write(&mut self, rows: &[Value]) -> Fallible {
        let (Some(output), Some(Value::Object(first))) = (&mut self.csv, rows.first()) else {
            return Ok(());
        };
        let cell = |value: &Value| match value {
            Value::Null => String::new(),
            Value::String(text) => text.clone(),
            value => value.to_string(),
        };
        let header = self.columns.is_empty().then(|| Vec::from_iter(first.keys().cloned()));
        self.columns.extend(header.iter().flatten().cloned());
        let cells = |row: &Value| self.columns.iter().map(|name| cell(&row[name])).collect();
        let mut lines = header.into_iter().chain(rows.iter().map(cells));
        let mut csv = csv::Writer::from_writer(output.file());
        let written =
            lines.try_for_each(|line| csv.write_record(line)).and_then(|()| Ok(csv.flush()?));
        drop(csv);
        written.map_err(|cause| output.failure(cause))?;
        output.publish()
    }

    fn print(&self, objects: impl IntoIterator<Item = Value>) -> Fallible {
        let machine = || {
            json!({
                "cpu_model": *CPU_MODEL,
                "available_cores": nqueens::cpus(),
                "physical_cores": num_cpus::get_physical(),
                "version": env!("CARGO_PKG_VERSION"),
            })
        };
        match self.is_json.then(|| json::print(objects.into_iter().chain([machine()]))) {
            Some(Err(Failure::ClosedPipe)) if self.has_files => Ok(()),
            printed => printed.unwrap_or(Ok(())),
        }
    }
}
