//! The `nqueens` command. Imports point from `commands` through `options`, `plot` and `output` to
//! `failure` and `signals`.

mod commands;
mod failure;
mod options;
mod output;
mod plot;
mod signals;

use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, Parser};
use itertools::Itertools;

use self::commands::{audit, check, count, estimate, list, merge, scale, self_test, status};
use self::failure::{Failure, Fallible};
use self::output::console;

/// Count and list the ways to place n non-attacking queens on an n by n board
#[derive(Parser)]
#[command(
    name = "nqueens",
    version,
    max_term_width = 100,
    after_help = "\
Examples:
  nqueens count 16                        Count the solutions
  nqueens self-test                       Check this machine before a long run
  nqueens count 8 --queens b4,d5          Count those that keep two queens
  nqueens count 8 --by-square             Count those with a queen on each square
  nqueens list 8 --limit 1                Show the first solution
  nqueens estimate 25                     See what a large count would cost
  nqueens count 25 --ledger q25.ledger    Count so that it can stop and resume
  nqueens count 20..25 --ledger-dir runs  Queue several sizes
  nqueens scale 19 --plot scaling.svg     Measure parallel speed-up

Exit codes: 0 done, 1 failed, 2 bad input, 3 unfinished"
)]
enum Cli {
    Count(count::Args),
    List(list::Args),
    Check(check::Args),
    Estimate(estimate::Args),
    Status(status::Args),
    Merge(merge::Args),
    Audit(audit::Args),
    Scale(scale::Args),
    SelfTest(self_test::Args),
    /// Print a completion script for a shell
    Completions {
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    signals::survive_file_size_limit();
    spare_address_space();
    match Cli::try_parse().map_or_else(explain, run) {
        Ok(()) => ExitCode::SUCCESS,
        Err(failure) => ExitCode::from(console::report(&failure)),
    }
}

/// glibc reserves 64 MB of address space for each thread's allocations, which `ulimit -v` counts.
fn spare_address_space() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[allow(unsafe_code)]
    if rustix::process::getrlimit(rustix::process::Resource::As).current.is_some() {
        // SAFETY: it only sets a number in the allocator, and no other thread has started.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, 1) };
        nqueens::internal::note_single_arena();
    }
}

fn run(cli: Cli) -> Fallible {
    match cli {
        Cli::Count(args) => count::run(args),
        Cli::List(args) => list::run(args),
        Cli::Check(args) => check::run(args),
        Cli::Estimate(args) => estimate::run(args),
        Cli::Status(args) => status::run(args),
        Cli::Merge(args) => merge::run(args),
        Cli::Audit(args) => audit::run(args),
        Cli::Scale(args) => scale::run(args),
        Cli::SelfTest(args) => self_test::run(args),
        Cli::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "nqueens", &mut script);
            console::print(String::from_utf8_lossy(&script).trim_end())
        }
    }
}

/// Prints help as it is, and turns a usage error into one line.
fn explain(error: clap::Error) -> Fallible {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
            error.print().map_err(Failure::on_stdout)
        }
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let _ = error.print();
            Err(Failure::BadInput("name a command".to_owned()))
        }
        _ => {
            let text = error.to_string();
            let is_cause =
                |line: &&str| !line.starts_with("Usage:") && !line.starts_with("For more");
            let words = text.lines().take_while(is_cause).flat_map(str::split_whitespace);
            Err(Failure::BadInput(words.skip(1).join(" ").replace(" tip:", ";")))
        }
    }
}
