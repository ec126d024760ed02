//! The members of a family, counted one after another. Each gets all the threads.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use nqueens::{
    Board, Count, Counter, Error, Family, Member, Outcome, Question, Queue, Shape, Shard,
};

use super::options::Args;
use crate::failure::{Failure, Fallible, bad_input};
use crate::options::family::{Printer, label};
use crate::options::run::{Deadline, apply};
use crate::output::console::{self, brief, note};
use crate::output::json::{self, CountFields};
use crate::output::progress::ProgressLine;
use crate::signals;

pub struct Batch<'a> {
    pub args: &'a Args,
    /// The folder's own jobs, if it is being resumed.
    pub queue: Option<Queue>,
    pub deadline: Deadline,
}

impl Batch<'_> {
    /// Finds bad options now, if a note, a record or a count would come before their error.
    pub fn validate(&self, family: &Family) -> Fallible {
        let (Args { method, dry_run, ledger_dir, fixed_by, .. }, members) =
            (self.args, family.members());
        let is_early = members.len() > 1
            || ledger_dir.is_some()
            || members.iter().any(|member| method.implies_backtracking(&member.counter()));
        let checked = match () {
            () if *dry_run => &members[..],
            () if !is_early
                || fixed_by.is_some()
                || self.queue.is_some()
                || self.args.families.files() > 0 =>
            {
                &[]
            }
            () if method.has_split_rows() => &members[..],
            // Planning a large size takes seconds, and other options that suit the least suit all.
            () => members
                .iter()
                .min_by_key(|member| member.board.size())
                .map(std::slice::from_ref)
                .unwrap_or_default(),
        };
        for member in checked {
            apply(self.counter(member), self.deadline.left(), Counter::time_limit)
                .cancel_on(signals::stop_flag())
                .validate()?;
        }
        Ok(())
    }

    pub fn begin(&self, family: &Family) -> Fallible {
        if let Some(folder) = self.args.ledger_dir.as_ref().filter(|_| self.queue.is_none()) {
            std::fs::create_dir_all(folder).or_else(|cause| {
                bad_input(format!("cannot create {}: {cause}", folder.display()))
            })?;
            family.record(folder)?;
        }
        family
            .members()
            .iter()
            .take(usize::from(self.queue.is_none()))
            .for_each(|member| self.args.method.note_implied_algorithm(&member.counter()));
        Ok(())
    }

    /// A member's own ledger, and those that it leaves their work to.
    fn ledgers(&self, member: &Member) -> (Option<PathBuf>, Vec<PathBuf>) {
        let Args { ledger, ledger_dir, shard, skip, .. } = self.args;
        let named =
            ledger_dir.as_ref().map(|folder| member.ledger(folder, shard.unwrap_or(Shard::WHOLE)));
        let job = self.queue.iter().flat_map(Queue::jobs).find(|job| *job.board() == member.board);
        let Some(job) = job.filter(|_| shard.is_none()) else {
            return (ledger.clone().or(named), skip.clone());
        };
        // A queue that is resumed goes on from all that its folder holds, whatever the names and shards.
        let each = job.status().1;
        let own = each
            .iter()
            .find(|(_, status)| status.shard == Shard::WHOLE)
            .map(|(path, _)| path.to_path_buf());
        (own.or(named), each.iter().map(|(path, _)| path.to_path_buf()).collect())
    }

    fn counter(&self, member: &Member) -> Counter {
        let (args, (ledger, skip)) = (self.args, self.ledgers(member));
        let counter = apply(
            args.method.apply(member.counter(), &args.workers),
            args.unique.then_some(true),
            Counter::unique,
        );
        let counter = counter.exact_board(args.constraints.has_file() || args.ledger_dir.is_some());
        let counter = apply(apply(counter, ledger, Counter::ledger), args.shard, Counter::shard);
        skip.into_iter().fold(apply(counter, args.deal, Counter::deal), Counter::skip)
    }

    /// Counts those of its members that `counts` lacks, and prints the result, unless this is a shard.
    pub fn answer(
        &self,
        question: &Question,
        counts: &mut HashMap<Board, Count>,
        printer: &mut Printer,
    ) -> Fallible {
        let members = question.members();
        for member in &members {
            // A total may be a unique one, which is of no use to a table.
            if question.shape == Shape::Total
                || counts.get(&member.board).is_none_or(|count| count.unique)
            {
                counts.extend(
                    self.count(member, &label(question, member))?
                        .map(|count| (member.board.clone(), count)),
                );
            }
        }
        let Some(counts) =
            members.iter().map(|member| counts.get(&member.board)).collect::<Option<Vec<_>>>()
        else {
            return Ok(());
        };
        match (question.shape, &question.name) {
            (Shape::Total, Some(name)) => printer.named(name, counts[0]),
            (Shape::Total, None) if self.args.json => json::print(CountFields::from(counts[0])),
            (Shape::Total, None) if self.is_queue() => {
                console::print(format!("{} {}", question.board.size(), counts[0].total))
            }
            (Shape::Total, None) => console::print(counts[0].total),
            _ => printer.table(question, &counts),
        }
    }

    fn is_queue(&self) -> bool {
        let Args { sizes, families, .. } = self.args;
        sizes.len() > 1
            || sizes.iter().any(|sizes| sizes.is_range)
            || families.are_given()
            || self.queue.is_some()
    }

    /// `None` for a shard.
    fn count(&self, member: &Member, label: &str) -> Fallible<Option<Count>> {
        let progress_line = ProgressLine::new(label, self.args.workers.quiet);
        let counter = self.deadline.watch(self.counter(member), &progress_line);
        progress_line.log("started");
        let outcome = match self.args.fixed_by {
            Some(turn) => counter.count_fixed_by(turn).map(Outcome::Total),
            // Quick boards would otherwise go on past the limit.
            None if self.deadline.left() == Some(Duration::ZERO)
                && self.args.ledger_dir.is_none()
                && self.is_queue() =>
            {
                Err(Error::Stopped)
            }
            None => counter.run(),
        };
        progress_line.log(&match &outcome {
            Ok(Outcome::Total(Count { run, .. }) | Outcome::Shard(_, run)) => {
                format!("finished, after {} in all", brief(run.wall.as_secs_f64()))
            }
            Err(Error::Stopped) => {
                format!("stopped by {}", signals::caught().unwrap_or("the time limit"))
            }
            Err(error) => format!("failed: {error}"),
            Ok(_) => "finished".to_owned(),
        });
        drop(progress_line);
        match outcome
            .map_err(|error| Failure::if_stopped(error, || self.how_to_resume(member, label)))?
        {
            Outcome::Total(count) => {
                console::note_checks(&count);
                Ok(Some(count))
            }
            Outcome::Shard(shard, _) => {
                let of = if self.is_queue() { format!(" of {label}") } else { String::new() };
                note(&format!(
                    "shard {shard}{of} is done; `nqueens merge` on all the ledgers gives the total"
                ));
                Ok(None)
            }
            _ => unreachable!("the library has no other outcome"),
        }
    }

    fn how_to_resume(&self, member: &Member, label: &str) -> String {
        let stopped = format!("stopped before {label} was counted");
        match self.ledgers(member).0 {
            Some(path) if path.exists() => format!(
                "the work so far is saved in {}; run the same command to resume",
                path.display()
            ),
            Some(_) => format!("{stopped}; run the same command to resume"),
            None if self.args.fixed_by.is_some() => stopped,
            None if self.is_queue() => {
                format!("{stopped}; with --ledger-dir FOLDER, a queue can resume")
            }
            None => format!("{stopped}; with --ledger FILE, a count can resume"),
        }
    }
}
