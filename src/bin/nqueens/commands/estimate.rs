//! `nqueens estimate`

use std::cmp::Reverse;
use std::time::{Duration, Instant};

use bytesize::ByteSize;
use itertools::Itertools;
use nqueens::internal::rounded_up;
use nqueens::{Board, Budget, Counter, Deal, Error, Estimate, Member, Question, Shard};
use serde_json::{Value, json};

use crate::failure::{Fallible, bad_input};
use crate::options::board::Constraints;
use crate::options::family::Families;
use crate::options::run::{Given, Method, Workers, note_backtracking};
use crate::options::values::{self, Span};
use crate::output::console::{self, brief, counted};
use crate::output::progress::ProgressLine;
use crate::output::{gpu, json, saving};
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
    /// Assume runs of this length, as with count --time-limit; short ones take smaller blocks
    #[arg(long, value_name = "TIME", value_parser = values::duration)]
    time_limit: Option<Duration>,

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

pub fn run(args: Args) -> Fallible {
    let sizes = values::numbers(&args.sizes);
    let family = if args.families.boards.is_empty() {
        args.families.family(&sizes, &args.constraints, |size| args.constraints.board(size))?
    } else {
        match args.families.of_boards(&sizes, false)? {
            (_, 1..) => return bad_input("not all of the boards could be read"),
            (family, _) if family.questions().is_empty() => return bad_input("there is no board"),
            (family, _) => family,
        }
    };
    let questions = family.questions();
    if let Some(option) = args.method.steering_option(&questions[0].board) {
        note_backtracking(option);
    }
    // The largest goes first, since the budget may be too small for it.
    let order = questions.iter().enumerate().sorted_by_key(|(_, it)| Reverse(it.board.size()));
    let mut all = vec![Vec::new(); questions.len()];
    for (index, question) in order {
        all[index] = args.estimate(question)?;
    }
    let all = all.concat();
    match (&all[..], args.json) {
        ([(member, estimate)], false) => console::print(args.page(&member.board, estimate)),
        (_, false) => console::print(args.table(&all)),
        (_, true) => {
            all.iter()
                .try_for_each(|(member, estimate)| args.print_json(&member.board, estimate))?;
            let sum = [json!({ "total": true, "sizes": sizes }), cost(&total(&all))];
            if all.len() > 1 || args.families.are_given() { json::print(sum) } else { Ok(()) }
        }
    }
}

/// Only the fields of [`cost`] mean anything in it.
fn total(all: &[(Member, Estimate)]) -> Estimate {
    let mut total = all[0].1.clone();
    for (_, more) in &all[1..] {
        total.cpu_seconds += more.cpu_seconds;
        total.wall_seconds += more.wall_seconds;
        total.memory = total.memory.max(more.memory);
        total.cpu_seconds_standard_error =
            total.cpu_seconds_standard_error.hypot(more.cpu_seconds_standard_error);
        total.least_memory = total.least_memory.max(more.least_memory);
        total.ledger_bytes = total.ledger_bytes.saturating_add(more.ledger_bytes);
    }
    total
}

fn cost(estimate: &Estimate) -> Value {
    json!({
        "cpu_seconds": estimate.cpu_seconds,
        "wall_seconds": estimate.wall_seconds,
        "memory_bytes": estimate.memory,
        "cpu_seconds_standard_error": estimate.cpu_seconds_standard_error,
        "least_memory_bytes": estimate.least_memory,
        "ledger_bytes": estimate.ledger_bytes,
    })
}

impl Args {
    /// The members of a table share the budget of its size. Wall times are those of `--shards`.
    fn estimate(&self, question: &Question) -> Fallible<Vec<(Member, Estimate)>> {
        let (members, began) = (question.members(), Instant::now());
        let len = members.len() as u32;
        let estimate = |(member, done): (Member, u32)| {
            let label = format!("sampling {}", console::escaped(&member.label));
            let progress_line = ProgressLine::new(label, self.workers.quiet);
            let share = |budget: Duration| budget.saturating_sub(began.elapsed()) / (len - done);
            let budget =
                self.budget.map(share).map_or(Budget::AtLeast(USUAL_BUDGET / len), Budget::Within);
            let counter = self.counter(&member.board).on_progress(progress_line.callback());
            let mut estimate = match counter.estimate_shard(self.shard.unwrap_or_default(), budget)
            {
                Err(Error::Budget { needed, .. }) => {
                    let label = &member.label;
                    let needed = (needed * len).as_secs() + 1;
                    return bad_input(format!(
                        "the budget is too small for {label}; it needs about {needed}s, or no --budget"
                    ));
                }
                estimate => estimate?,
            };
            estimate.wall_seconds = estimate.wall_seconds_in_shards(self.shards);
            let shards = self.shard.map_or(self.shards, Shard::count);
            if let Some(warning) = estimate.warning_for_shards(shards) {
                console::warn(&warning);
            }
            Ok((member, estimate))
        };
        members.into_iter().zip(0..).map(estimate).collect()
    }

    fn counter(&self, board: &Board) -> Counter {
        self.method
            .apply(Counter::new(board.clone()))
            .given(self.workers.threads, Counter::threads)
            .given(self.seed, Counter::seed)
            .given(self.deal, Counter::deal)
            .given(self.time_limit, Counter::assume_runs_of)
            .cancel_on(signals::stop_flag())
            .on_warning(console::warn)
    }

    fn print_json(&self, board: &Board, estimate: &Estimate) -> Fallible {
        let method = json!({
            "algorithm": estimate.algorithm.name(),
            "kernel": estimate.kernel.name(),
            "threads": estimate.threads,
            "shards": self.shards,
            "samples": estimate.samples,
        });
        let rest = json!({
            "count_estimate": estimate.count,
            "count_standard_error": estimate.standard_error,
            "audit_cpu_seconds": estimate.audit_cpu_seconds,
            "unique_cpu_seconds": estimate.unique_cpu_seconds,
            "cpu_model": estimate.cpu_model,
            "fillers": Value::from_iter(estimate.fillers.clone()),
        });
        json::print([
            json::board(board),
            method,
            cost(estimate),
            rest,
            saving::fields(estimate.saving),
            gpu::fields(&estimate.gpu),
        ])
    }

    fn per_shard(&self) -> String {
        if self.shards > 1 { format!(" for each of {} shards", self.shards) } else { String::new() }
    }

    fn page(&self, board: &Board, estimate: &Estimate) -> String {
        let &Estimate { algorithm, kernel, cpu_seconds: cpu, wall_seconds: wall, .. } = estimate;
        let (basis, error) = match estimate.samples {
            None => ("measured: the whole count fitted in the budget".to_owned(), String::new()),
            Some(samples) => (
                format!("projected from {samples} samples"),
                format!(", standard error {}", error(estimate)),
            ),
        };
        let is_bound = wall == estimate.least_wall_seconds && wall >= 1.0;
        let limit = if is_bound { "; start-up and the largest units set this" } else { "" };
        let fillers = console::fillers(&estimate.fillers);
        let per_shard = self.per_shard();
        let [most, least] = [estimate.memory, estimate.least_memory].map(rounded_up);
        let beside = if estimate.gpu.is_some() { " and the GPU" } else { "" };
        let threads = counted(estimate.threads, "thread") + beside;
        let audit = brief(estimate.audit_cpu_seconds);
        let mut page = vec![
            ("Board", self.shard.map_or(board.to_string(), |at| format!("{board}, shard {at}"))),
            ("Method", format!("{algorithm}{fillers}, {kernel} kernel; {basis}")),
            ("CPU", estimate.cpu_model.clone()),
            ("CPU time", format!("{} ({} core-hours){error}", brief(cpu), core_hours(cpu))),
            ("Wall time", format!("{} on {threads}{per_shard}{limit}", brief(wall))),
            ("Memory", format!("up to {most}{per_shard}; it can run, more slowly, in {least}")),
            ("Ledgers", format!("about {} of disk", ByteSize(estimate.ledger_bytes))),
            ("Saving", saving::phrase(estimate.saving)),
            ("Count", count(estimate)),
            ("Audit", format!("about {audit} of CPU time for the default sample")),
        ];
        if let Some(used) = &estimate.gpu {
            page.insert(3, ("GPU", gpu::phrase(used) + "; the CPU time is that of cores alone"));
        }
        if let Some(unique) = estimate.unique_cpu_seconds.map(brief) {
            page.push(("Unique", format!("about {unique} of CPU time more, for --unique")));
        }
        page.extend(estimate.samples.map(|_| ("", NOISE.to_owned())));
        console::page(&page)
    }

    fn table(&self, all: &[(Member, Estimate)]) -> String {
        let cost = |name: &str, estimate: &Estimate| {
            let [least, most] = [estimate.least_memory, estimate.memory].map(rounded_up);
            vec![
                ("n", console::escaped(name.trim_start_matches("n = "))),
                ("CPU time", brief(estimate.cpu_seconds)),
                ("error", error(estimate)),
                ("core-hours", core_hours(estimate.cpu_seconds)),
                ("wall time", brief(estimate.wall_seconds)),
                ("memory", format!("{least} to {most}")),
                ("ledgers", ByteSize(estimate.ledger_bytes).to_string()),
            ]
        };
        let row = |(member, estimate): &(Member, Estimate)| {
            let more = vec![
                ("audit", brief(estimate.audit_cpu_seconds)),
                ("--unique", estimate.unique_cpu_seconds.map_or(String::new(), brief)),
                ("count", count(estimate)),
                ("fillers", console::fillers(&estimate.fillers)),
            ];
            let gpu = Vec::from_iter(estimate.gpu.as_ref().map(|it| ("GPU", gpu::worth(it.cores))));
            [cost(&member.label, estimate), more, gpu].concat()
        };
        let rows = all.iter().map(row).chain([cost("total", &total(all))]);
        format!(
            "{}\nTimes are projections unless the count is exact. Wall time is on {}{}.\nThe CPU is {}. {NOISE}",
            console::table(rows, 1),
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

/// That of the CPU time.
fn error(&Estimate { cpu_seconds, cpu_seconds_standard_error: error, .. }: &Estimate) -> String {
    format!("{:.1}%", 100.0 * error / cpu_seconds.max(f64::MIN_POSITIVE))
}

fn count(&Estimate { count, standard_error, samples, .. }: &Estimate) -> String {
    match samples {
        None => count.to_string(),
        Some(_) if count == 0.0 => "none in the sample".to_owned(),
        Some(_) => format!("{count:.3e}, standard error {:.1}%", 100.0 * standard_error / count),
    }
}
