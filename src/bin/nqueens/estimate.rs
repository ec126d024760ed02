//! `nqueens estimate`

use std::time::Duration;

use bytesize::ByteSize;
use serde_json::json;

use crate::args::{self, Constraints, Method, Workers};
use crate::console::{self, ProgressLine, brief};
use crate::failure::Fallible;
use crate::{json, signals};

/// Estimate the time, memory and result of a count from a sample of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens estimate 24
  nqueens estimate 27 --budget 2m --threads 64 --shards 100")]
pub struct Args {
    /// The board's size, from 0 to 32
    #[arg(value_parser = args::size, allow_negative_numbers = true)]
    size: Option<u32>,
    /// How long to sample, such as 30s or 10m
    #[arg(long, value_name = "TIME", default_value = "10s", value_parser = args::duration)]
    budget: Duration,
    /// Give the wall time of K shards that run at once, each with the chosen threads
    #[arg(long, value_name = "K", default_value = "1", value_parser = args::positive::<u32>)]
    shards: u32,
    /// Fix the choice of samples [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Print a JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    #[command(flatten)]
    method: Method,
}

pub fn run(args: Args) -> Fallible {
    let board = args.constraints.board(args.size)?;
    args.method.note_implied_algorithm();
    let progress_line = ProgressLine::new("sampling", args.workers.quiet);
    let counter = args.method.counter(board.clone(), &args.workers).cancel_on(signals::stop_flag());
    let counter = args::apply(counter, args.seed, nqueens::Counter::seed);
    let estimate = counter.on_progress(progress_line.callback()).estimate(args.budget)?;
    drop(progress_line);

    let wall = estimate.wall_seconds / f64::from(args.shards);
    if args.json {
        let fields = json!({
            "algorithm": estimate.algorithm.name(),
            "kernel": estimate.kernel.name(),
            "threads": estimate.threads,
            "shards": args.shards,
            "samples": estimate.samples,
            "cpu_seconds": estimate.cpu_seconds,
            "wall_seconds": wall,
            "memory_bytes": estimate.memory,
            "count_estimate": estimate.count,
            "count_standard_error": estimate.standard_error,
        });
        return console::print(json::joined([json::board(&board), fields]));
    }
    let (basis, count) = match estimate.samples {
        None => (
            "measured: the whole count fitted in the budget".to_owned(),
            estimate.count.to_string(),
        ),
        Some(samples) if estimate.count == 0.0 => {
            (format!("projected from {samples} samples"), "none in the sample".to_owned())
        }
        Some(samples) => (
            format!("projected from {samples} samples"),
            format!(
                "{:.3e}, standard error {:.1}%",
                estimate.count,
                100.0 * estimate.standard_error / estimate.count
            ),
        ),
    };
    let threads =
        format!("{} thread{}", estimate.threads, if estimate.threads == 1 { "" } else { "s" });
    let per_shard = if args.shards > 1 {
        format!(" for each of {} shards", args.shards)
    } else {
        String::new()
    };
    let rows = [
        ("Board", board.to_string()),
        ("Method", format!("{}, {} kernel; {basis}", estimate.algorithm, estimate.kernel)),
        ("CPU time", brief(estimate.cpu_seconds)),
        ("Wall time", format!("{} on {threads}{per_shard}", brief(wall))),
        ("Memory", format!("up to {}{per_shard}", ByteSize(estimate.memory))),
        ("Count", count),
    ];
    console::print(console::table(&rows.map(|(name, value)| vec![name.to_owned(), value]), 2))
}
