//! The runs of an experiment as CSV and JSON, written as each one ends.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use nqueens::{Projection, Run};
use serde_json::{Value, json};

use super::Args;
use super::stats::{Projected, Series};
use crate::failure::{Failure, Fallible, bad_input};
use crate::{console, json};

pub struct Measured {
    /// The count or, in weak scaling, a partial sum.
    pub result: i128,
    pub run: Run,
    /// In weak scaling, the part of the board that was counted.
    pub share: f64,
}

/// Fails if `path` cannot be written, and leaves it as it was.
pub fn check_writable(path: &Path) -> Fallible {
    if path == "-" {
        return bad_input("stdout carries the table, so - is no output file here; try --json");
    }
    let existed = path.symlink_metadata().is_ok();
    match File::options().append(true).create(true).open(path) {
        Ok(_) if existed => Ok(()),
        opened => opened
            .and_then(|_| fs::remove_file(path))
            .or_else(|cause| bad_input(format!("cannot write {}: {cause}", path.display()))),
    }
}

pub struct Records<'a> {
    args: &'a Args,
    /// Created with the first row, so that an earlier file outlasts a false start.
    csv: Option<File>,
    /// What JSON adds to every run; `None` without `--json`.
    machine: Option<Value>,
}

impl<'a> Records<'a> {
    pub fn new(args: &'a Args) -> Self {
        Self { args, csv: None, machine: args.json.then(machine) }
    }

    pub fn add_run(&mut self, Measured { result, run, share }: &Measured, repeat: u32) -> Fallible {
        let result = match self.args.weak {
            true => json!({ "count": null, "share": share, "partial_sum": result.to_string() }),
            false => json!({ "count": result.to_string() }),
        };
        let mut row = json::joined([
            json!({ "n": self.args.size }),
            json::run(run),
            json!({ "repeat": repeat }),
            result,
        ]);
        if let Some(path) = &self.args.csv {
            self.add_csv_row(path, &row).map_err(|cause| {
                Failure::Failed(format!("cannot write {}: {cause}", path.display()))
            })?;
        }
        if let Some(fields) = row.as_object_mut().filter(|_| self.args.weak) {
            fields.shift_remove("count");
        }
        let busy: Vec<f64> = run.busy.iter().map(|busy| busy.as_secs_f64()).collect();
        self.print([row, json!({ "projection": false, "worker_busy_seconds": busy })])
    }

    /// Projections are no runs, so the CSV leaves them out.
    pub fn add_projection(&self, series: &Series, projection: &Projection) -> Fallible {
        let Projected { threads, tasks, wall, speed_up, memory } = projection.into();
        self.print([json!({
            "n": self.args.size,
            "algorithm": series.algorithm.name(),
            "kernel": series.kernel.name(),
            "split_rows": series.split_rows,
            "threads": threads,
            "projection": true,
            "tasks": tasks,
            "wall_seconds": wall,
            "speedup": speed_up,
            "efficiency": speed_up / threads as f64,
            "memory_bytes": memory,
        })])
    }

    fn print<const N: usize>(&self, parts: [Value; N]) -> Fallible {
        let Some(machine) = &self.machine else { return Ok(()) };
        match console::print(json::joined(parts.into_iter().chain([machine.clone()]))) {
            // The files are still wanted.
            Err(Failure::ClosedPipe) if self.args.csv.is_some() || self.args.plot.is_some() => {
                Ok(())
            }
            printed => printed,
        }
    }

    /// No name or value holds a comma or a quote.
    fn add_csv_row(&mut self, path: &Path, row: &Value) -> std::io::Result<()> {
        let fields = || row.as_object().into_iter().flatten();
        let file = match &mut self.csv {
            Some(file) => file,
            None => {
                let file = self.csv.insert(File::create(path)?);
                writeln!(
                    file,
                    "{}",
                    fields().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(",")
                )?;
                file
            }
        };
        let cell = |(_, value): (&String, &Value)| {
            if value.is_null() { String::new() } else { value.to_string().replace('"', "") }
        };
        file.write_all((fields().map(cell).collect::<Vec<_>>().join(",") + "\n").as_bytes())
    }
}

fn machine() -> Value {
    let mut system = sysinfo::System::new();
    system.refresh_cpu_list(sysinfo::CpuRefreshKind::nothing());
    json!({
        "cpu_model": system.cpus().first().map(|cpu| cpu.brand().trim()),
        "available_cores": num_cpus::get(),
        "physical_cores": num_cpus::get_physical(),
        "version": env!("CARGO_PKG_VERSION"),
    })
}
