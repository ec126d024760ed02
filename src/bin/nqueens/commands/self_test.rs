//! `nqueens self-test`

use nqueens::{Counter, Kernel, Trial};

use super::jobs;
use crate::failure::{Failure, Fallible};
use crate::options::run::{Given, Gpu};
use crate::options::values::{choice, threads};
use crate::output::console::{self, brief, counted};
use crate::signals;

/// Check every algorithm on this machine against known counts, in some seconds
#[derive(clap::Args)]
pub struct Args {
    /// The instruction set; auto picks the best that this CPU has
    #[arg(long, default_value = "auto", value_parser = choice(Kernel::ALL, Kernel::name))]
    kernel: Kernel,
    /// Worker threads [default: one per available CPU]
    #[arg(short, long, value_name = "T", value_parser = threads, allow_negative_numbers = true)]
    threads: Option<usize>,
    #[command(flatten)]
    gpu: Gpu,
}

pub fn run(args: Args) -> Fallible {
    let counter = args
        .gpu
        .apply(Counter::default())
        .kernel(args.kernel)
        .given(args.threads, Counter::threads)
        .cancel_on(signals::stop_flag())
        .on_warning(console::warn);
    let mut failures = Vec::new();
    for trial in counter.self_test()? {
        match trial {
            Ok(trial) => {
                failures.extend(console::print(line(&trial)).err());
                failures.extend(trial.differences.into_iter().map(Failure::Failed));
            }
            Err(error) => {
                failures.push(error.into());
                break;
            }
        }
    }
    jobs::worst(failures)
}

fn line(Trial { method, kernel, gpu, sizes, units, wall, differences, .. }: &Trial) -> String {
    let verdict = if differences.is_empty() { "passed" } else { "FAILED" };
    let (units, time) = (counted(units, "pinned unit"), brief(wall.as_secs_f64()));
    let kernel = gpu.as_deref().unwrap_or(kernel.name());
    let (whole, largest) = (sizes.start(), sizes.end());
    format!(
        "{verdict}  {method:<21}  {kernel}: all of n = {whole}, and {units} up to n = {largest}, in {time}"
    )
}
