//! `nqueens count`: its options make a request, which is either previewed or run.

mod options;
mod preview;

use nqueens::{Count, Counter, Error, Member, Need, Outcome, Shard};

pub use self::options::Args;
use self::options::{Asked, Request};
use super::jobs;
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::run::note_backtracking;
use crate::output::answers::Printer;
use crate::output::console::{self, brief, counted, note};
use crate::output::progress::{self, ProgressLine};
use crate::plot::heat_map::HeatMap;
use crate::signals;

pub fn run(args: Args) -> Fallible {
    let request = args.request()?;
    let mut failures = if args.dry_run { preview::run(&request)? } else { answer(&request)? };
    if let unread @ 1.. = request.unread() {
        failures
            .push(Failure::BadInput(format!("{} could not be counted", counted(unread, "board"))));
    }
    jobs::worst(failures)
}

/// Answers the questions in turn, and returns all that went wrong. A board file or a stored
/// question that is bad does not keep the others from being answered.
fn answer(request @ Request { args, batch, asked }: &Request) -> Fallible<Vec<Failure>> {
    validate(request)?;
    if let Some(folder) = &args.ledger_dir {
        std::fs::create_dir_all(folder)
            .or_else(|cause| bad_input(format!("cannot create {}: {cause}", folder.display())))?;
    }
    let mut heat_map = HeatMap::open(args.plot.as_deref(), batch.family(), &request.inputs())?;
    batch.record()?;
    if let Some(option) = request.steering_option() {
        note_backtracking(option);
    }
    let mut printer = Printer::new(batch.family(), args.json, request.is_bare());
    if request.is_resumed() {
        printer.note_kind(batch.family());
    }

    let mut failures = Vec::new();
    for (question, reply) in batch.run(|member, counter| count(request, member, counter)) {
        let printed =
            reply.map_err(Failure::if_stopped(how_to_resume(request))).and_then(|reply| {
                let Some(reply) = reply else { return Ok(()) };
                heat_map.offer(question, &reply.answer)?;
                printer.print(question, &reply, serde_json::Value::Null)
            });
        match (printed, &question.name) {
            (Ok(()), _) => {}
            (Err(bad @ Failure::BadInput(_)), Some(name)) => failures.push(bad.about(name)),
            (Err(bad @ Failure::BadInput(_)), None) if *asked == Asked::ByFolder => {
                failures.push(bad)
            }
            (Err(Failure::ClosedPipe), _) => break,
            (Err(failure), _) => {
                // It is the exit code of a stop that tells a scheduler to run the command again.
                for earlier in &failures {
                    console::report(earlier);
                }
                batch.faults().iter().for_each(|fault| console::warn(&fault.to_string()));
                return Err(failure);
            }
        }
    }
    failures.extend(verdict_on_folder(request)?);
    Ok(failures)
}

/// What `merge` would say of the folder now. A shard cares only for faults in its own questions.
fn verdict_on_folder(Request { args, batch, .. }: &Request) -> Fallible<Vec<Failure>> {
    let Some((folder, queue)) = args.ledger_dir.as_ref().zip(batch.queue()) else {
        return Ok(Vec::new());
    };
    let queue = queue.map_err(Failure::if_stopped("stopped while reading the ledgers"))?;
    let need = match args.shard.unwrap_or_default() {
        Shard::WHOLE => Need::Answers,
        _ => Need::SoundnessOf(batch.family()),
    };
    let mut failures = jobs::failures(&queue.objections(&queue.entries(), need), true);
    if let Some(Failure::Unfinished(state)) = failures.last_mut() {
        let how = "with --ledger-dir and no size, count goes on with them all";
        *state += &format!("; {} has questions that are not answered yet; {how}", folder.display());
    }
    Ok(failures)
}

/// Finds bad options now, if a note, a record or another count would come before their error.
fn validate(request @ Request { args, batch, .. }: &Request) -> Fallible {
    let is_early =
        request.is_family() || args.ledger_dir.is_some() || request.steering_option().is_some();
    if !is_early || request.is_resumed() || args.fixed_by.is_some() {
        return Ok(());
    }
    // Planning a large size takes seconds, and options that suit the least suit all, but for the
    // split.
    let mut sizes = Vec::from_iter(batch.family().questions());
    sizes.retain(|question| question.name.is_none());
    sizes.sort_by_key(|question| question.board.size());
    if args.method.split_rows.is_none() {
        sizes.truncate(1);
    }
    for question in sizes {
        let checked = batch.counter(&question.members()[0])?.on_warning(|_| {}).validate();
        checked.map_err(Failure::if_stopped("stopped before the count began"))?;
    }
    Ok(())
}

fn count(request: &Request, member: &Member, counter: Counter) -> nqueens::Result<Outcome> {
    let progress_line =
        ProgressLine::new(console::escaped(&member.label), request.args.workers.quiet);
    let counter = counter.on_progress(progress_line.callback());
    progress_line.log(&format!("started: {}", counter.description()));
    // A scheduler keeps a log for each shard, however short.
    if counter.own_shard().is_some_and(|shard| shard != Shard::WHOLE) {
        progress::release_log();
    }
    let outcome = match request.args.fixed_by {
        Some(turn) => counter.count_fixed_by(turn).map(Outcome::Total),
        None => counter.run(),
    };
    progress_line.log(&match &outcome {
        Ok(Outcome::Total(Count { run, .. }) | Outcome::Shard(_, run)) => {
            format!("finished, after {} in all", brief(run.wall.as_secs_f64()))
        }
        Ok(_) => "finished".to_owned(),
        Err(Error::Stopped) => {
            format!("stopped by {}", signals::caught().unwrap_or("the time limit"))
        }
        Err(error) => format!("failed: {error}"),
    });
    drop(progress_line);
    match &outcome {
        Ok(Outcome::Total(count)) => console::note_checks(count),
        Ok(Outcome::Shard(shard, _)) => {
            let of =
                if request.is_bare() { String::new() } else { format!(" of {}", member.label) };
            note(&format!(
                "shard {shard}{of} is done; `nqueens merge` on all the ledgers gives the total"
            ));
        }
        _ => {}
    }
    outcome
}

fn how_to_resume(request: &Request) -> String {
    let stopped = "stopped before the end";
    match request.args.ledger.as_ref().or(request.args.ledger_dir.as_ref()) {
        Some(path) if path.exists() => format!(
            "the work so far is saved in {}; run the same command to resume",
            path.display()
        ),
        Some(_) => format!("{stopped}; run the same command to resume"),
        None if request.args.fixed_by.is_some() => stopped.to_owned(),
        None if request.is_bare() => format!("{stopped}; with --ledger FILE, a count can resume"),
        None => format!("{stopped}; with --ledger-dir FOLDER, a queue can resume"),
    }
}
