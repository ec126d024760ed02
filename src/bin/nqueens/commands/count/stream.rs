//! `count --boards` without ledgers: boards in, and their counts out as they come.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nqueens::{Board, Count, Counter, Error};
use serde_json::{Value, json};

use super::options::Args;
use super::shortfall::Shortfall;
use crate::failure::{Failure, Fallible};
use crate::options::boards::{self, Input, Source};
use crate::options::family::Families;
use crate::options::run::{Deadline, Given, note_backtracking};
use crate::options::values;
use crate::output::progress::BatchLine;
use crate::output::{console, json};
use crate::signals;

/// How many boards are read ahead of the count.
const READ_AHEAD: usize = 512;
/// The longest that a result waits in the buffer, or a stop for the next board.
const MOMENT: Duration = Duration::from_millis(50);

/// Returns what kept boards from being counted.
pub fn run(args: &Args) -> Fallible<Shortfall> {
    let (deadline, inputs) = (Deadline::after(args.time_limit), read(args)?);
    let paths = &args.families.boards;
    let progress = BatchLine::new((paths.len() > 1).then_some(paths.len()), args.workers.quiet);
    let out = Arc::new(Mutex::new(Results { out: BufWriter::new(io::stdout()), since: None }));
    let (waiting, show) = (Arc::clone(&out), progress.callback());
    let options = args.options().on_progress(move |state| {
        // An error comes again with the next result.
        waiting.lock().iter_mut().for_each(|out| _ = out.flush());
        show(state);
    });
    let out = || out.lock().expect("nothing panics under this lock");

    let (mut shortfall, mut is_first) = (Shortfall::default(), true);
    // Boards come in bursts, so that a wait for more input holds back no result.
    let mut count_burst = |first: Input| {
        let waiting = RefCell::new(VecDeque::new());
        // Taken one by one, each would wake the reader.
        let handfuls =
            std::iter::repeat_with(|| Vec::from_iter(inputs.try_iter().take(READ_AHEAD / 2)));
        let burst =
            std::iter::once(first).chain(handfuls.take_while(|it| !it.is_empty()).flatten());
        let boards = burst.map(|(source, board)| {
            if let Ok(board) = &board
                && std::mem::take(&mut is_first)
            {
                args.method.steering_option(board).into_iter().for_each(note_backtracking);
            }
            // For a bad one, a board of size 0 keeps the place in the order.
            let counted = board.as_ref().cloned().unwrap_or_default();
            waiting.borrow_mut().push_back((source, board));
            counted
        });
        let counter = options.clone().given(deadline.left(), Counter::time_limit);
        for count in counter.count_each(boards) {
            let (source, board) = waiting.borrow_mut().pop_front().expect("each board has one");
            let about = |cause| Failure::from(cause).about(&source.place());
            let result = match (board, count) {
                (Err(bad), _) => Err((None, bad)),
                (Ok(_), Ok(count)) => Ok(count),
                (
                    Ok(board),
                    Err(cause @ (Error::TimedOut | Error::Invalid(_) | Error::Memory { .. })),
                ) => Err((Some(board), about(cause))),
                (Ok(_), Err(cause)) => return Err(about(cause)),
            };
            match result {
                Ok(count) => out().write(&line(&source, &count, args.json))?,
                Err((board, failure)) => {
                    shortfall.report(&failure);
                    if args.json
                        && let Some(line) = without_count(&source, board, &failure)
                    {
                        out().write(&line)?;
                    }
                }
            }
            progress.advance();
        }
        Ok(())
    };
    loop {
        let counted = match inputs.recv_timeout(MOMENT) {
            Ok(first) => count_burst(first),
            Err(RecvTimeoutError::Disconnected) => break,
            Err(_)
                if signals::stop_flag().load(Relaxed)
                    || deadline.left() == Some(Duration::ZERO) =>
            {
                Err(Error::Stopped.into())
            }
            Err(_) => Ok(()),
        };
        let flushed = out().flush();
        match counted.and(flushed) {
            Err(Failure::ClosedPipe) => break,
            other => other?,
        }
    }
    Ok(shortfall)
}

/// Reads on a thread of its own, which may wait for input for ever. So nothing waits for that.
fn read(args: &Args) -> Fallible<Receiver<Input>> {
    let size = Families::size_of_boards(&values::numbers(&args.sizes))?;
    let (paths, (sender, inputs)) = (args.families.boards.clone(), sync_channel(READ_AHEAD));
    let read = move || {
        paths.iter().all(|path| boards::read(path, size, &mut |it| sender.send(it).is_ok()))
    };
    let thread = std::thread::Builder::new().spawn(read);
    thread.map_err(|cause| Failure::Failed(format!("cannot start a thread: {cause}")))?;
    Ok(inputs)
}

fn line(source: &Source, count: &Count, is_json: bool) -> String {
    if is_json {
        object(source, json::count(count))
    } else {
        format!("{} {}", count.total, console::escaped(&source.name()))
    }
}

/// A program that sends a line may be waiting for an answer, so even a bad line has an object.
fn without_count(source: &Source, board: Option<Board>, failure: &Failure) -> Option<String> {
    let error = match (failure, source) {
        (Failure::Unfinished(_), _) => None,
        (_, Source::Line { .. }) => Some(failure.cause()),
        (_, Source::File(_)) => return None,
    };
    let board = board.as_ref().map(json::board).unwrap_or_default();
    let fields = [board, json!({ "complete": false }), json::optional("error", error)];
    Some(object(source, json::joined(fields)))
}

/// The fields, with those that say where the board is from.
fn object(source: &Source, fields: Value) -> String {
    let (place, id) = match source {
        Source::File(_) => (json!({ "file": source.place() }), None),
        Source::Line { number, id, .. } => (json!({ "line": number }), id.as_ref()),
    };
    let mut text = json::joined([fields, place]).to_string();
    // An id stays as it was written, since a number of any length may be one.
    if let Some(id) = id {
        text.insert_str(text.len() - 1, &format!(",\"id\":{id}"));
    }
    text
}

/// A write for each line would take as long as a small count.
struct Results {
    out: BufWriter<Stdout>,
    /// When the oldest line in the buffer came.
    since: Option<Instant>,
}

impl Results {
    fn write(&mut self, line: &str) -> Fallible {
        writeln!(self.out, "{line}").map_err(Failure::on_stdout)?;
        if self.since.get_or_insert_with(Instant::now).elapsed() > MOMENT {
            self.flush()
        } else {
            Ok(())
        }
    }

    fn flush(&mut self) -> Fallible {
        self.since = None;
        self.out.flush().map_err(Failure::on_stdout)
    }
}
