//! `nqueens count`: its options make a request, which is either previewed or run.

mod options;
mod preview;

use nqueens::{Count, Counter, Error, Member, Outcome};

pub use self::options::Args;
use self::options::Request;
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::run::note_backtracking;
use crate::output::answers::Printer;
use crate::output::console::{self, brief, counted, note};
use crate::output::progress::ProgressLine;
use crate::plot::heat_map::HeatMap;
use crate::signals;

pub fn run(args: Args) -> Fallible {
    let request = args.request()?;
    let bad = if request.is_dry { preview::run(&request).map(|()| 0) } else { answer(&request) }?;
    match (request.batch.faults(), bad + request.unread) {
        ([fault, ..], _) => bad_input(fault.to_string()),
        (_, 0) => Ok(()),
        (_, bad) => bad_input(format!("{} could not be counted", counted(bad, "board"))),
    }
}

/// Returns how many questions were bad. One of those does not keep the others from being answered.
fn answer(request @ Request { batch, .. }: &Request) -> Fallible<usize> {
    validate(request)?;
    if let Some(folder) = request.folder {
        std::fs::create_dir_all(folder)
            .or_else(|cause| bad_input(format!("cannot create {}: {cause}", folder.display())))?;
    }
    let mut heat_map = HeatMap::open(request.plot, batch.family(), &request.inputs)?;
    batch.record()?;
    if let Some(option) = request.steering_option {
        note_backtracking(option);
    }
    let mut printer = Printer::new(batch.family(), request.is_json, request.is_bare);
    let mut bad = 0;
    if request.is_resumed {
        printer.note_kind(batch.family());
    }
    for (question, reply) in batch.run(|member, counter| count(request, member, counter)) {
        let printed =
            reply.map_err(Failure::if_stopped(how_to_resume(request))).and_then(|reply| {
                let Some(reply) = reply else { return Ok(()) };
                heat_map.offer(question, &reply.answer)?;
                printer.print(question, &reply, serde_json::Value::Null)
            });
        match printed {
            Err(Failure::BadInput(cause))
                if question.name.is_some() || request.is_resumed && request.is_family =>
            {
                let name = question.name.as_ref().map(|name| format!("{name}: "));
                note(&format!("error: {}{cause}", name.unwrap_or_default()));
                bad += 1;
            }
            Err(Failure::ClosedPipe) if bad + request.unread > 0 => break,
            printed => printed?,
        }
    }
    Ok(bad)
}

/// Finds bad options now, if a note, a record or another count would come before their error.
fn validate(request @ Request { batch, .. }: &Request) -> Fallible {
    let is_early =
        request.is_family || request.folder.is_some() || request.steering_option.is_some();
    if !is_early || request.is_resumed || request.fixed_by.is_some() {
        return Ok(());
    }
    // Planning a large size takes seconds, and other options that suit the least suit all.
    let mut sizes = Vec::from_iter(batch.family().questions());
    sizes.retain(|question| question.name.is_none());
    sizes.sort_by_key(|question| question.board.size());
    for question in sizes.iter().take(if request.has_split_rows { usize::MAX } else { 1 }) {
        let checked = batch.counter(&question.members()[0])?.on_warning(|_| {}).validate();
        checked.map_err(Failure::if_stopped("stopped before the count began"))?;
    }
    Ok(())
}

fn count(request: &Request, member: &Member, counter: Counter) -> nqueens::Result<Outcome> {
    let progress_line = ProgressLine::new(console::escaped(&member.label), request.is_quiet);
    let counter = counter.on_progress(progress_line.callback());
    progress_line.log("started");
    let outcome = match request.fixed_by {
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
            let of = if request.is_bare { String::new() } else { format!(" of {}", member.label) };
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
    match request.ledger.or(request.folder) {
        Some(path) if path.exists() => format!(
            "the work so far is saved in {}; run the same command to resume",
            path.display()
        ),
        Some(_) => format!("{stopped}; run the same command to resume"),
        None if request.fixed_by.is_some() => stopped.to_owned(),
        None if request.is_bare => format!("{stopped}; with --ledger FILE, a count can resume"),
        None => format!("{stopped}; with --ledger-dir FOLDER, a queue can resume"),
    }
}
