//! `nqueens count`: its options make a request, which is either previewed or run. Boards
//! that nothing is stored for go by as a stream.

mod options;
mod preview;
mod shortfall;
mod stream;

use nqueens::{Count, Counter, Error, Member, Need, Outcome, Shard};

pub use self::options::Args;
use self::options::{Asked, Request};
use self::shortfall::Shortfall;
use super::jobs;
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::run::note_backtracking;
use crate::output::answers::Printer;
use crate::output::console::{self, brief, note};
use crate::output::progress::{BatchLine, ProgressLine};
use crate::plot::heat_map::HeatMap;
use crate::signals;

pub fn run(args: Args) -> Fallible {
    if args.is_stream() {
        return jobs::worst(stream::run(&args)?.failures());
    }
    let request = args.request()?;
    let mut shortfall = Shortfall { bad: request.unread, unfinished: 0 };
    let failures =
        if args.dry_run { preview::run(&request)? } else { answer(&request, &mut shortfall)? };
    jobs::worst(failures.into_iter().chain(shortfall.failures()).collect())
}

/// Answers the questions in turn, and returns all that went wrong. A board file or a stored
/// question that is bad does not keep the others from being answered.
fn answer(
    request @ Request { args, batch, asked, .. }: &Request,
    shortfall: &mut Shortfall,
) -> Fallible<Vec<Failure>> {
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

    let members = request.is_family().then(|| batch.family().questions().len());
    let progress = BatchLine::new(members, args.workers.quiet || members.is_none_or(|it| it < 2));
    let (mut failures, mut is_first, mut shard) = (Vec::new(), true, None);
    let count = |member: &Member, counter| {
        let outcome = count(request, member, counter, std::mem::take(&mut is_first))?;
        if let Outcome::Shard(own, _) = outcome {
            shard = Some(own);
        }
        Ok(outcome)
    };
    let replies: Box<dyn Iterator<Item = _>> = match args.fixed_by {
        Some(_) => Box::new(batch.run(count)),
        None => Box::new(batch.run_side_by_side(count)),
    };
    for (question, reply) in replies {
        progress.advance();
        if let Err(late @ Error::TimedOut) = reply {
            let name = question.name.clone().unwrap_or(question.board.to_string());
            shortfall.report(&Failure::from(late).about(&name));
            continue;
        }
        reply.iter().flatten().flat_map(|reply| &reply.counts).for_each(console::note_checks);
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
    drop(progress);
    if let Some(shard) = shard.filter(|_| failures.is_empty() && shortfall.unfinished == 0) {
        note(&format!("shard {shard} is done; `nqueens merge` on all the ledgers gives the total"));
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

fn count(
    request: &Request,
    member: &Member,
    counter: Counter,
    is_first: bool,
) -> nqueens::Result<Outcome> {
    let progress_line =
        ProgressLine::new(console::escaped(&member.label), request.args.workers.quiet);
    let counter = counter.on_progress(progress_line.callback());
    progress_line.log(&format!("started: {}", counter.description()));
    // A scheduler keeps a log for each shard, however short.
    if is_first && counter.own_shard().is_some_and(|shard| shard != Shard::WHOLE) {
        progress_line.release_log();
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
