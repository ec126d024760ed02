//! The options that say how a count is run.

use std::time::{Duration, Instant};

use nqueens::{Algorithm, Board, Counter, Filler, Kernel};

use super::values::{bytes, choice, percentage, threads};
use crate::output::console::note;

/// Lets a chain of a builder's methods take an option.
pub trait Given: Sized {
    /// Calls `set` if the option was given.
    fn given<T>(self, option: Option<T>, set: impl FnMut(Self, T) -> Self) -> Self {
        option.into_iter().fold(self, set)
    }
}

impl<B> Given for B {}

#[derive(clap::Args)]
pub struct Workers {
    /// Worker threads [default: one per available CPU, as far as the memory allows]
    #[arg(short, long, value_name = "T", value_parser = threads, allow_negative_numbers = true)]
    pub threads: Option<usize>,
    /// Show no progress
    #[arg(short, long)]
    pub quiet: bool,
}

#[derive(clap::Args)]
pub struct Gpu {
    /// Have the GPU work beside the threads; with several, name one by its PCI address or its name
    #[arg(long, value_name = "CARD", num_args = 0..=1, require_equals = true)]
    gpu: Option<Option<String>>,
}

impl Gpu {
    pub fn apply(&self, counter: Counter) -> Counter {
        match &self.gpu {
            None => counter,
            Some(None) => counter.gpu(),
            Some(Some(name)) => counter.gpu_named(name),
        }
    }
}

#[derive(clap::Args)]
#[command(next_help_heading = "Method")]
#[group(args = ["algorithm", "kernel", "filler", "split_rows", "no_symmetry", "memory", "self_audit", "gpu"])]
pub struct Method {
    /// How to count; auto picks the fastest for the board
    #[arg(long, default_value = "auto", value_parser = choice(Algorithm::ALL, Algorithm::name))]
    algorithm: Algorithm,
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    /// For tests and benchmarks: how the color split fills its tables
    #[arg(long, hide = true, value_parser = choice(Filler::ALL, Filler::name))]
    filler: Option<Filler>,
    /// Backtrack, with one subtree per placement of the first K rows; for sparse, K branchings
    #[arg(long, value_name = "K", allow_negative_numbers = true)]
    pub split_rows: Option<u32>,
    /// Backtrack without halving the work by mirror symmetry
    #[arg(long)]
    no_symmetry: bool,
    /// Fit the work in this much memory, such as 500M or 8G [default: half of what is free]
    #[arg(long, value_name = "SIZE", value_parser = bytes)]
    memory: Option<u64>,

    /// Spend this share of a run of over a minute on recounting random units; 0 turns it off
    /// [default: 1%]
    #[arg(long, value_name = "PERCENT", value_parser = percentage)]
    self_audit: Option<f64>,
    #[command(flatten)]
    gpu: Gpu,
}

impl Method {
    /// The counter with those of the options that were given.
    pub fn apply(&self, counter: Counter) -> Counter {
        self.gpu
            .apply(counter)
            .kernel(self.kernel)
            .algorithm(self.algorithm)
            .given(self.filler, Counter::filler)
            .given(self.split_rows, Counter::split_rows)
            .given(self.no_symmetry.then_some(false), Counter::symmetry)
            .given(self.memory, Counter::memory)
            .given(self.self_audit, Counter::self_audit)
    }

    /// The option that has steered `auto` to backtracking, if one has.
    pub fn steering_option(&self, board: &Board) -> Option<&'static str> {
        let counter = self.apply(Counter::new(board.clone()));
        let is_steered = self.algorithm == Algorithm::Auto
            && counter.implied_algorithm() == Algorithm::Backtrack;
        is_steered.then_some(if self.no_symmetry { "--no-symmetry" } else { "--split-rows" })
    }
}

/// A time limit for several runs together.
#[derive(Clone, Copy)]
pub struct Deadline(Option<Duration>, Instant);

impl Deadline {
    pub fn after(limit: Option<Duration>) -> Self {
        Self(limit, Instant::now())
    }

    pub fn left(self) -> Option<Duration> {
        self.0.map(|limit| limit.saturating_sub(self.1.elapsed()))
    }
}

pub fn note_backtracking(flag: &str) {
    note(&format!(
        "note: {flag} selects the backtrack algorithm, which is much slower on large boards"
    ));
}
