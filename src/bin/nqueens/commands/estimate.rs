//! `nqueens estimate`

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use nqueens::internal::rounded_up;
use nqueens::{Board, Budget, Counter, Deal, Error, Estimate, Member, Question, Shard};
use serde::Serialize;

use crate::failure::{Fallible, bad_input};
use crate::options::board::Constraints;
use crate::options::family::Families;
use crate::options::run::{Method, Workers, apply, note_backtracking};
use crate::options::values::{self, Span};
use crate::output::console::{self, brief, counted};
use crate::output::json;
use crate::output::progress::ProgressLine;
use crate::signals;

/// Estimate the time, memory and result of a count from a sample of it
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens estimate 24
  nqueens estimate 20..25
  nqueens estimate 23 --by-column
  nqueens estimate 27 --budget 2m --threads 64 --shards 100")]
pub struct Args {
    /// Board sizes from 0 to 32 (64 with constraints), or ranges such as 20..25
    #[arg(value_name = "SIZE", value_parser = values::sizes, value_delimiter = ',', allow_negative_numbers = true)]
    sizes: Vec<Span<u32>>,
    /// The most time for each size, such as 30s or 10m [default: 10s, or as long as it needs]
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    budget: Option<Duration>,
    /// Give the wall time of K shards that run at once, each with the chosen threads
    #[arg(long, value_name = "K", default_value = "1", value_parser = values::positive::<u32>)]
    shards: u32,
    /// Estimate only part I of K
    #[arg(long, value_name = "I/K", conflicts_with = "shards")]
    shard: Option<Shard>,
    /// From n = 25: what the shards are dealt [default: blocks]
    #[arg(long, value_parser = values::choice(Deal::ALL, Deal::name))]
    deal: Option<Deal>,
    /// Fix the choice of samples [default: random]
    #[arg(long, value_name = "S")]
    seed: Option<u64>,
    /// Print one JSON object per size, and one for their total
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    #[command(flatten)]
    families: Families,
    #[command(flatten)]
    method: Method,
}

const USUAL_BUDGET: Duration = Duration::from_secs(10);
const NOISE: &str =
    "The standard error is that of sampling; it leaves out the machine's own noise.";

/// What one size or several would cost.
#[derive(Clone, Copy, Default, Serialize)]
struct Cost {
    cpu_seconds: f64,
    wall_seconds: f64,
    memory_bytes: u64,
    cpu_seconds_standard_error: f64,
    least_memory_bytes: u64,
    ledger_bytes: u64,
}

#[derive(Serialize)]
struct Fields {
    algorithm: &'static str,
    kernel: &'static str,
    threads: usize,
    shards: u32,
    samples: Option<usize>,
    #[serde(flatten)]
    cost: Cost,
    count_estimate: f64,
    count_standard_error: f64,
    audit_cpu_seconds: f64,
    unique_cpu_seconds: Option<f64>,
    cpu_model: String,
    fillers: BTreeMap<&'static str, f64>,
}

#[derive(Serialize)]
struct TotalFields {
    total: bool,
    sizes: Vec<u32>,
    #[serde(flatten)]
    cost: Cost,
}

pub fn run(args: Args) -> Fallible {
    let sizes = values::numbers(&args.sizes);
    let family =
        args.families.family(&sizes, &args.constraints, |size| args.constraints.board(size))?;
    if family.questions().len() < args.families.files().len() {
        return bad_input("not all of the boards could be read");
    }
    let questions = family.questions();
    args.method
        .steering_option(&args.counter(&questions[0].board))
        .into_iter()
        .for_each(note_backtracking);
    // The largest goes first, since the budget may be too small for it.
    let mut order: Vec<_> = questions.iter().enumerate().collect();
    order.sort_by_key(|(_, question)| Reverse(question.board.size()));
    let estimates =
        order.into_iter().map(|(index, question)| Ok((index, args.estimate(question)?)));
    let members =
        Vec::from_iter(estimates.collect::<Fallible<BTreeMap<_, _>>>()?.into_values().flatten());

    let labels = Vec::from_iter(
        members.iter().map(|(member, _)| console::escaped(member.label.trim_start_matches("n = "))),
    );
    let all =
        Vec::from_iter(members.iter().map(|(member, estimate)| (&member.board, estimate.clone())));
    let total =
        all.iter().map(|(_, estimate)| args.cost(estimate)).fold(Cost::default(), |a, b| Cost {
            cpu_seconds: a.cpu_seconds + b.cpu_seconds,
            wall_seconds: a.wall_seconds + b.wall_seconds,
            memory_bytes: a.memory_bytes.max(b.memory_bytes),
            cpu_seconds_standard_error: a
                .cpu_seconds_standard_error
                .hypot(b.cpu_seconds_standard_error),
            least_memory_bytes: a.least_memory_bytes.max(b.least_memory_bytes),
            ledger_bytes: a.ledger_bytes.saturating_add(b.ledger_bytes),
        });
    match (&all[..], args.json) {
        ([(board, estimate)], false) => console::print(args.page(board, estimate)),
        (_, false) => console::print(args.table(&labels, &all, total)),
        (_, true) => {
            all.iter().try_for_each(|(board, estimate)| {
                json::print_with_board(board, args.fields(estimate))
            })?;
            if all.len() > 1 || args.families.are_given() {
                json::print(TotalFields { total: true, sizes, cost: total })
            } else {
                Ok(())
            }
        }
    }
}

impl Args {
    /// The members of a table share the budget of its size.
    fn estimate(&self, question: &Question) -> Fallible<Vec<(Member, Estimate)>> {
        let (members, began) = (question.members(), Instant::now());
        let len = members.len() as u32;
        let estimate = |(member, done): (Member, u32)| {
            let label = format!("sampling {}", console::escaped(&member.label));
            let progress_line = ProgressLine::new(label, self.workers.quiet);
            let budget = match self.budget {
                Some(budget) => {
                    Budget::Within(budget.saturating_sub(began.elapsed()) / (len - done))
                }
                None => Budget::AtLeast(USUAL_BUDGET / len),
            };
            let counter = self.counter(&member.board).on_progress(progress_line.callback());
            let estimate = match counter.estimate_shard(self.shard.unwrap_or_default(), budget) {
                Err(Error::Budget { needed, .. }) => {
                    let (label, needed) = (&member.label, (needed * len).as_secs() + 1);
                    return bad_input(format!(
                        "the budget is too small for {label}; it needs about {needed}s, or no --budget"
                    ));
                }
                estimate => estimate?,
            };
            let shards = self.shard.map_or(self.shards, Shard::count);
            estimate.warning_for_shards(shards).iter().for_each(|warning| console::warn(warning));
            Ok((member, estimate))
        };
        members.into_iter().zip(0..).map(estimate).collect()
    }

    fn counter(&self, board: &Board) -> Counter {
        let counter = self
            .method
            .apply(Counter::new(board.clone()), &self.workers)
            .cancel_on(signals::stop_flag());
        apply(apply(counter, self.seed, Counter::seed), self.deal, Counter::deal)
            .on_warning(console::warn)
    }

    fn cost(&self, estimate: &Estimate) -> Cost {
        Cost {
            cpu_seconds: estimate.cpu_seconds,
            wall_seconds: estimate.wall_seconds_in_shards(self.shards),
            memory_bytes: estimate.memory,
            cpu_seconds_standard_error: estimate.cpu_seconds_standard_error,
            least_memory_bytes: estimate.least_memory,
            ledger_bytes: estimate.ledger_bytes,
        }
    }

    fn fields(&self, estimate: &Estimate) -> Fields {
        Fields {
            algorithm: estimate.algorithm.name(),
            kernel: estimate.kernel.name(),
            threads: estimate.threads,
            shards: self.shards,
            samples: estimate.samples,
            cost: self.cost(estimate),
            count_estimate: estimate.count,
            count_standard_error: estimate.standard_error,
            audit_cpu_seconds: estimate.audit_cpu_seconds,
            unique_cpu_seconds: estimate.unique_cpu_seconds,
            cpu_model: estimate.cpu_model.clone(),
            fillers: json::fillers(&estimate.fillers),
        }
    }

    fn per_shard(&self) -> String {
        if self.shards > 1 { format!(" for each of {} shards", self.shards) } else { String::new() }
    }

    fn page(&self, board: &Board, estimate: &Estimate) -> String {
        let basis = estimate
            .samples
            .map_or("measured: the whole count fitted in the budget".to_owned(), |samples| {
                format!("projected from {samples} samples")
            });
        let (wall, per_shard) = (self.cost(estimate).wall_seconds, self.per_shard());
        let limit = if wall == estimate.least_wall_seconds && wall >= 1.0 {
            "; start-up and the largest units set this"
        } else {
            ""
        };
        let rows = [
            (
                "Board",
                self.shard.map_or(board.to_string(), |shard| format!("{board}, shard {shard}")),
            ),
            (
                "Method",
                format!(
                    "{}{}, {} kernel; {basis}",
                    estimate.algorithm,
                    console::fillers(&estimate.fillers),
                    estimate.kernel
                ),
            ),
            ("CPU", estimate.cpu_model.clone()),
            ("CPU time", cpu_time(estimate)),
            (
                "Wall time",
                format!(
                    "{} on {}{per_shard}{limit}",
                    brief(wall),
                    counted(estimate.threads, "thread")
                ),
            ),
            (
                "Memory",
                format!(
                    "up to {}{per_shard}; it can run, more slowly, in {}",
                    rounded_up(estimate.memory),
                    rounded_up(estimate.least_memory)
                ),
            ),
            ("Ledgers", format!("about {} of disk", ByteSize(estimate.ledger_bytes))),
            ("Count", count(estimate)),
            (
                "Audit",
                format!(
                    "about {} of CPU time for the default sample",
                    brief(estimate.audit_cpu_seconds)
                ),
            ),
        ];
        let unique = estimate.unique_cpu_seconds.map(|seconds| {
            ("Unique", format!("about {} of CPU time more, for --unique", brief(seconds)))
        });
        let noise = estimate.samples.map(|_| ("", NOISE.to_owned()));
        console::page(rows.into_iter().chain(unique).chain(noise))
    }

    fn table(&self, labels: &[String], all: &[(&Board, Estimate)], total: Cost) -> String {
        let row = |name: String, cost: Cost| {
            vec![
                name,
                brief(cost.cpu_seconds),
                format!(
                    "{:.1}%",
                    100.0 * cost.cpu_seconds_standard_error
                        / cost.cpu_seconds.max(f64::MIN_POSITIVE)
                ),
                core_hours(cost.cpu_seconds),
                brief(cost.wall_seconds),
                format!(
                    "{} to {}",
                    rounded_up(cost.least_memory_bytes),
                    rounded_up(cost.memory_bytes)
                ),
                ByteSize(cost.ledger_bytes).to_string(),
            ]
        };
        let names = [
            "n",
            "CPU time",
            "error",
            "core-hours",
            "wall time",
            "memory",
            "ledgers",
            "audit",
            "--unique",
            "count",
            "fillers",
        ];
        let mut rows = vec![names.map(String::from).to_vec()];
        for (label, (_, estimate)) in labels.iter().zip(all) {
            let more = [
                brief(estimate.audit_cpu_seconds),
                estimate.unique_cpu_seconds.map_or(String::new(), brief),
                count(estimate),
                console::fillers(&estimate.fillers),
            ];
            rows.push([row(label.to_string(), self.cost(estimate)), more.to_vec()].concat());
        }
        rows.push(row("total".to_owned(), total));
        format!(
            "{}\nTimes are projections unless the count is exact. Wall time is on {}{}.\nThe CPU is {}. {NOISE}",
            console::table(&rows, 1),
            counted(all[0].1.threads, "thread"),
            self.per_shard(),
            all[0].1.cpu_model
        )
    }
}

fn core_hours(seconds: f64) -> String {
    match seconds / 3600.0 {
        hours @ ..10.0 => format!("{hours:.2}"),
        hours @ ..1e9 => format!("{hours:.0}"),
        hours => format!("{hours:.1e}"),
    }
}

fn cpu_time(
    &Estimate { cpu_seconds, cpu_seconds_standard_error: error, samples, .. }: &Estimate,
) -> String {
    let error = samples
        .filter(|_| cpu_seconds > 0.0)
        .map(|_| format!(", standard error {:.1}%", 100.0 * error / cpu_seconds));
    format!(
        "{} ({} core-hours){}",
        brief(cpu_seconds),
        core_hours(cpu_seconds),
        error.unwrap_or_default()
    )
}

fn count(&Estimate { count, standard_error, samples, .. }: &Estimate) -> String {
    match samples {
        None => count.to_string(),
        Some(_) if count == 0.0 => "none in the sample".to_owned(),
        Some(_) => format!("{count:.3e}, standard error {:.1}%", 100.0 * standard_error / count),
    }
}
