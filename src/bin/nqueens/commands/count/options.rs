//! The options of `count`, and the request that they make.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::internal::board_of_ledger;
use nqueens::{Batch, Counter, Deal, Shard, Turn};

use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::{Constraints, NO_BOARD};
use crate::options::family::Families;
use crate::options::run::{Given, Method, Workers};
use crate::options::values::{self, Span, choice};
use crate::output::console::warn;
use crate::output::progress;
use crate::signals;

/// Count the solutions
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  nqueens count 16
  nqueens count 8..12 14                One \"n count\" line per size
  nqueens count 12 --unique
  nqueens count 20 --blocked c3,f6
  nqueens count --boards *.param        One \"count file\" line per board
  nqueens count --boards boards.jsonl --json --time-limit-per-board 1s
  nqueens count 8..10 --by-column
  nqueens count 10 --by-square --plot squares.svg
  nqueens count 25 --ledger q25.ledger --time-limit 12h
  nqueens count 20..25 --ledger-dir runs --time-limit 12h
  nqueens count --ledger-dir runs       Resume that queue
  nqueens count 26 --ledger q26-3.ledger --shard 3/64")]
pub struct Args {
    /// Board sizes from 0 to 32 (64 with constraints), or ranges such as 8..12, which include both
    /// ends
    #[arg(value_name = "SIZE", value_parser = values::sizes, value_delimiter = ',', allow_negative_numbers = true)]
    pub(super) sizes: Vec<Span<u32>>,
    /// Count a solution and its rotations and reflections as one
    #[arg(long, conflicts_with = "Families")]
    unique: bool,
    /// Count only the solutions that this turn of the board leaves unchanged
    #[arg(long, value_name = "TURN", value_parser = choice(Turn::ALL, Turn::name))]
    #[arg(conflicts_with_all = ["Families", "ledger", "ledger_dir", "shard", "skip", "Method"])]
    pub(super) fixed_by: Option<Turn>,
    /// Print one JSON object per count
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    #[command(flatten)]
    pub(super) families: Families,
    /// Give a board up after this long, go on with the next, and exit with 3 in the end
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Families")]
    time_limit_per_board: Option<Duration>,
    /// Draw the table of --by-square as a heat map in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "shard", help_heading = "Families")]
    pub(super) plot: Option<PathBuf>,
    #[command(flatten)]
    pub(super) method: Method,
    /// Record finished work in this file, and resume from it
    #[arg(long, value_name = "FILE", help_heading = "Long runs")]
    pub(super) ledger: Option<PathBuf>,
    /// Keep a ledger for each job in this folder, and resume from them; with no size, resume all
    #[arg(long, value_name = "FOLDER", conflicts_with = "ledger", help_heading = "Long runs")]
    pub(super) ledger_dir: Option<PathBuf>,
    /// Stop after this long in all, such as 30s, 90m or 12h, and exit with 3
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Long runs")]
    pub(super) time_limit: Option<Duration>,
    /// Run only part I of K, counting from 0; needs --ledger or --ledger-dir
    #[arg(long, value_name = "I/K", help_heading = "Long runs")]
    pub(super) shard: Option<Shard>,
    /// From n = 25: deal blocks, which are faster, or rings [default: as the job's other ledgers,
    /// or blocks]
    #[arg(long, value_parser = choice(Deal::ALL, Deal::name), requires = "shard", help_heading = "Long runs")]
    deal: Option<Deal>,
    /// Leave out what these ledgers have finished
    #[arg(long, value_name = "LEDGER", num_args = 1.., help_heading = "Long runs")]
    skip: Vec<PathBuf>,
    /// Check the options and the ledgers, say what would run, and count nothing
    #[arg(long, help_heading = "Long runs")]
    pub(super) dry_run: bool,
}

/// The questions that the options come to.
pub struct Request<'a> {
    pub args: &'a Args,
    pub batch: Batch,
    pub asked: Asked,
    /// How many of `--boards` could not be read.
    pub unread: usize,
}

/// How a command has put its questions.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    /// It names one size or board.
    One,
    /// It names several, or a table.
    Several,
    /// It names none, so it takes all those of its `--ledger` and `--skip`.
    ByLedgers,
    /// Likewise those of its `--ledger-dir` and `--skip`.
    ByFolder,
}

impl Request<'_> {
    /// Whether it may take more than one ledger.
    pub fn is_family(&self) -> bool {
        matches!(self.asked, Asked::Several | Asked::ByFolder)
    }

    pub fn is_resumed(&self) -> bool {
        matches!(self.asked, Asked::ByLedgers | Asked::ByFolder)
    }

    /// Whether a total may stand without its size.
    pub fn is_bare(&self) -> bool {
        !self.is_family() && self.args.sizes.iter().all(|sizes| !sizes.is_range)
    }

    /// The option that has steered `auto` to backtracking, if one has.
    pub fn steering_option(&self) -> Option<&'static str> {
        self.args.method.steering_option(&self.batch.family().questions().first()?.board)
    }

    /// The board files that it reads.
    pub fn inputs(&self) -> Vec<&Path> {
        let files = self.args.families.boards.iter().map(PathBuf::as_path);
        files.chain(self.args.constraints.file()).collect()
    }
}

impl Args {
    /// Whether it asks only for the counts of `--boards`, which then need not all be held at once.
    pub fn is_stream(&self) -> bool {
        let is_stored = self.ledger.is_some() || self.ledger_dir.is_some() || !self.skip.is_empty();
        let wants_more = self.dry_run || self.shard.is_some() || self.plot.is_some();
        !self.families.boards.is_empty() && !is_stored && !wants_more
    }

    /// A command that names a size or a board states the whole question. One that names none takes
    /// all questions from what is stored.
    pub fn request(&self) -> Fallible<Request<'_>> {
        let sizes = values::numbers(&self.sizes);
        let stored = self.ledger.as_ref().filter(|path| path.exists()).or(self.skip.first());
        let asked = if sizes.len() > 1 || self.families.are_given() {
            Asked::Several
        } else if !sizes.is_empty() || self.constraints.are_given() {
            Asked::One
        } else if self.ledger_dir.is_some() {
            Asked::ByFolder
        } else if stored.is_some() {
            Asked::ByLedgers
        } else {
            return bad_input(NO_BOARD);
        };
        if asked == Asked::Several && (self.ledger.is_some() || !self.skip.is_empty()) {
            return bad_input(
                "a ledger holds one size or board, not several; --ledger-dir FOLDER keeps one for each",
            );
        } else if self.shard.is_some() && self.ledger.is_none() && self.ledger_dir.is_none() {
            return bad_input(
                "--shard needs --ledger FILE or --ledger-dir FOLDER to record its part in",
            );
        }

        let mut unread = 0;
        let batch = match (asked, &self.ledger_dir) {
            (Asked::ByFolder, Some(folder)) => Batch::resume(folder, &self.options()),
            (Asked::ByLedgers, _) => Batch::resume_ledgers(&self.options()),
            (_, folder) => {
                // Squares alone do not give a size, but a ledger does.
                let one_board = |size: Option<u32>| match (size, self.constraints.file(), stored) {
                    (None, None, Some(ledger)) => {
                        self.constraints.board(Some(board_of_ledger(ledger)?.size()))
                    }
                    _ => self.constraints.board(size),
                };
                // A board may be awaited on stdin, and that wait must end with a plain Ctrl-C.
                let family;
                (family, unread) = if self.families.boards.is_empty() {
                    (self.families.family(&sizes, &self.constraints, one_board)?, 0)
                } else {
                    self.families.of_boards(&sizes, folder.is_some())?
                };
                let options = self.options();
                let batch = Batch::new(family.with_method_of(&options), &options);
                folder.iter().try_fold(batch, Batch::in_folder)
            }
        };
        let batch = batch.map_err(Failure::if_stopped("stopped before the count began"))?;
        Ok(Request { args: self, batch, asked, unread })
    }

    /// What every member is counted with. From here on, signals stop the run in order.
    pub fn options(&self) -> Counter {
        let counter = self.skip.iter().fold(Counter::default(), Counter::skip);
        self.method
            .apply(counter)
            .given(self.workers.threads, Counter::threads)
            .unique(self.unique)
            .given(self.time_limit, Counter::time_limit)
            .given(self.time_limit_per_board, Counter::time_limit_per_board)
            .given(self.shard, Counter::shard)
            .given(self.deal, Counter::deal)
            .given(self.ledger.as_ref(), Counter::ledger)
            .cancel_on(signals::stop_flag())
            .on_reading(progress::of_reading(self.workers.quiet))
            .on_warning(warn)
    }
}
