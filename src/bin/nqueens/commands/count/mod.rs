//! `nqueens count`

mod batch;
mod options;

use std::collections::HashMap;

use nqueens::Queue;

use self::batch::Batch;
pub use self::options::Args;
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::family::Printer;
use crate::options::run::Deadline;
use crate::output::console::{counted, note};
use crate::signals;

pub fn run(args: Args) -> Fallible {
    let deadline = Deadline::after(args.time_limit);
    // A board may be awaited on stdin, and that wait must end with a plain Ctrl-C.
    if !args.constraints.has_file() && args.families.files() == 0 {
        signals::stop_flag();
    }
    let queue = args.queue_to_resume()?;
    let family =
        queue.as_ref().map_or_else(|| args.family(), |queue| Ok(queue.family().clone()))?;
    let run = Batch { args: &args, queue, deadline };
    run.validate(&family)?;
    let mut bad = args.families.files().saturating_sub(family.questions().len());
    if !args.dry_run {
        let mut printer = Printer::new(
            &family,
            args.json,
            args.plot.as_deref(),
            args.constraints.file().as_slice(),
        )?;
        run.begin(&family)?;
        let mut counts = HashMap::new();
        for question in family.questions() {
            match run.answer(question, &mut counts, &mut printer) {
                // One bad file does not keep the others from being counted.
                Err(Failure::BadInput(cause)) if question.name.is_some() || run.queue.is_some() => {
                    let name = question.name.as_ref().map(|name| format!("{name}: "));
                    note(&format!("error: {}{cause}", name.unwrap_or_default()));
                    bad += 1;
                }
                Err(Failure::ClosedPipe) if bad > 0 => break,
                answered => answered?,
            }
        }
    }
    match run.queue.iter().flat_map(Queue::faults).next() {
        Some(fault) => bad_input(fault.to_string()),
        None if bad > 0 => bad_input(format!("{} could not be counted", counted(bad, "board"))),
        None => Ok(()),
    }
}
