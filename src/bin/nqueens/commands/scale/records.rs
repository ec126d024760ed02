//! The runs of an experiment as CSV and JSON, written as each one ends.

use std::sync::LazyLock;

use nqueens::Run;
use serde_json::{Value, json};

use super::stats::{Method, Summary, Timing};
use crate::failure::{Failure, Fallible};
use crate::output::file::Output;
use crate::output::json::{self, optional};

static CPU_MODEL: LazyLock<String> = LazyLock::new(nqueens::cpu_model);

pub struct Records {
    /// It replaces an earlier file with the first row, so that one outlasts a false start.
    pub csv: Option<Output>,
    pub has_header: bool,
    pub is_json: bool,
    /// Whether the experiment is still wanted once stdout is closed.
    pub has_files: bool,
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

impl Records {
    pub fn add_run(
        &mut self,
        method: Method,
        measured: &Measured,
        timing: Timing,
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
        self.write(&json::joined([row(Some(count.clone().unwrap_or_default())), end]))?;
        let more = json!({
            "projection": false,
            "worker_busy_seconds": Value::from_iter(run.busy.iter().map(|busy| busy.as_secs_f64())),
            "peak_memory_bytes": timing.memory,
        });
        self.print([row(count), more])
    }

    /// Projections are no runs, so the CSV leaves them out.
    pub fn add_projection(
        &self,
        method: Method,
        Summary { usual, speed_up, .. }: Summary,
    ) -> Fallible {
        let shard = optional("shard", method.shard.map(|shard| shard.to_string()));
        let own = json!({
            "threads": usual.threads,
            "projection": true,
            "tasks": usual.tasks,
            "wall_seconds": usual.wall,
            "speedup": speed_up[0],
            "efficiency": speed_up[0] / usual.threads as f64,
            "memory_bytes": usual.memory,
        });
        self.print([series(method), shard, own, balance(method, usual)])
    }

    fn write(&mut self, row: &Value) -> Fallible {
        let (Some(output), Value::Object(row)) = (&mut self.csv, row) else { return Ok(()) };
        let cell = |value: &Value| match value {
            Value::Number(number) => number.to_string(),
            text => text.as_str().unwrap_or_default().to_owned(),
        };
        let header =
            (!std::mem::replace(&mut self.has_header, true)).then(|| row.keys().cloned().collect());
        let mut lines = header.into_iter().chain([Vec::from_iter(row.values().map(cell))]);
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
