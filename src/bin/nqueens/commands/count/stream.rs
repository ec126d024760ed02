//! `count --boards` without ledgers: boards in, and their counts out as they come.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{Receiver, RecvTimeoutError, sync_channel};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nqueens::{Board, Count, Counter, Error};
use serde_json::json;

use super::options::Args;
use super::shortfall::Shortfall;
use crate::failure::{Failure, Fallible};
use crate::options::boards::{self, Source};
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

type Input = Fallible<(Source, Board)>;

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

    let (shortfall, mut is_first) = (RefCell::new(Shortfall::default()), true);
    // Boards come in bursts, so that a wait for more input holds back no result.
    let mut count_burst = |first: Input| {
        let sources = RefCell::new(VecDeque::new());
        let boards = std::iter::once(first).chain(inputs.try_iter()).filter_map(|input| {
            let (source, board) = input.map_err(|bad| shortfall.borrow_mut().report(&bad)).ok()?;
            if std::mem::take(&mut is_first) {
                args.method.steering_option(&board).into_iter().for_each(note_backtracking);
            }
            sources.borrow_mut().push_back((source, args.json.then(|| json::board(&board))));
            Some(board)
        });
        let counter = options.clone().given(deadline.left(), Counter::time_limit);
        for count in counter.count_each(boards) {
            let (source, board) = sources.borrow_mut().pop_front().expect("each board has one");
            match count {
                Ok(count) => out().write(&line(&source, &count, args.json))?,
                Err(cause @ (Error::TimedOut | Error::Invalid(_) | Error::Memory { .. })) => {
                    if let (Error::TimedOut, Some(board)) = (&cause, board) {
                        out().write(&object(
                            &source,
                            json::joined([board, json!({ "complete": false })]),
                        ))?;
                    }
                    shortfall.borrow_mut().report(&Failure::from(cause).about(&source.place()));
                }
                Err(cause) => return Err(Failure::from(cause).about(&source.place())),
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
    Ok(shortfall.into_inner())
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

/// The fields, with those that say where the board is from.
fn object(source: &Source, fields: serde_json::Value) -> String {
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
