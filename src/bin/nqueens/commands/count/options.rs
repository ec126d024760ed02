//! The options of `count`, and the request that they make.

use std::path::{Path, PathBuf};
use std::time::Duration;

use nqueens::{Batch, Board, Counter, Deal, Shard, Turn};

use crate::failure::{Fallible, bad_input};
use crate::options::board::Constraints;
use crate::options::family::Families;
use crate::options::run::{Given, Method, Workers};
use crate::options::values::{self, Span, choice};
use crate::output::console::warn;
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
  nqueens count 8..10 --by-column
  nqueens count 10 --by-square --plot squares.svg
  nqueens count 25 --ledger q25.ledger --time-limit 12h
  nqueens count 20..25 --ledger-dir runs --time-limit 12h
  nqueens count --ledger-dir runs       Resume that queue
  nqueens count 26 --ledger q26-3.ledger --shard 3/64")]
pub struct Args {
    /// Board sizes from 0 to 32 (64 with constraints), or ranges such as 8..12, which include both ends
    #[arg(value_name = "SIZE", value_parser = values::sizes, value_delimiter = ',', allow_negative_numbers = true)]
    sizes: Vec<Span<u32>>,
    /// Count a solution and its rotations and reflections as one
    #[arg(long, conflicts_with = "Families")]
    unique: bool,
    /// Count only the solutions that this turn of the board leaves unchanged
    #[arg(long, value_name = "TURN", value_parser = choice(Turn::ALL, Turn::name))]
    #[arg(conflicts_with_all = ["Families", "ledger", "ledger_dir", "shard", "skip", "Method"])]
    fixed_by: Option<Turn>,
    /// Print one JSON object per count
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    workers: Workers,
    #[command(flatten)]
    constraints: Constraints,
    #[command(flatten)]
    families: Families,
    /// Draw the table of --by-square as a heat map in this SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "shard", help_heading = "Families")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    method: Method,
    /// Record finished work in this file, and resume from it
    #[arg(long, value_name = "FILE", help_heading = "Long runs")]
    ledger: Option<PathBuf>,
    /// Keep a ledger for each job in this folder, and resume from them; with no size, resume all
    #[arg(long, value_name = "FOLDER", conflicts_with = "ledger", help_heading = "Long runs")]
    ledger_dir: Option<PathBuf>,
    /// Stop after this long in all, such as 30s, 90m or 12h, and exit with 3
    #[arg(long, value_name = "TIME", value_parser = values::duration, help_heading = "Long runs")]
    time_limit: Option<Duration>,
    /// Run only part I of K, counting from 0; needs --ledger or --ledger-dir
    #[arg(long, value_name = "I/K", help_heading = "Long runs")]
    shard: Option<Shard>,
    /// From n = 25: deal blocks, which are faster, or rings [default: as the job's other ledgers, or blocks]
    #[arg(long, value_parser = choice(Deal::ALL, Deal::name), requires = "shard", help_heading = "Long runs")]
    deal: Option<Deal>,
    /// Leave out what these ledgers have finished
    #[arg(long, value_name = "LEDGER", num_args = 1.., help_heading = "Long runs")]
    skip: Vec<PathBuf>,
    /// Check the options and the ledgers, say what would run, and count nothing
    #[arg(long, help_heading = "Long runs")]
    dry_run: bool,
}

/// What the options come to.
pub struct Request<'a> {
    pub batch: Batch,
    pub fixed_by: Option<Turn>,
    /// Whether it takes more than one ledger, and whether its questions came from what is stored.
    pub is_family: bool,
    pub is_resumed: bool,
    /// How many of `--boards` could not be read.
    pub unread: usize,
    /// The option that has steered `auto` to backtracking, if one has.
    pub steering_option: Option<&'static str>,
    /// Whether the options may suit one size and not another.
    pub has_split_rows: bool,
    pub inputs: Vec<&'a Path>,
    pub ledger: Option<&'a Path>,
    pub folder: Option<&'a Path>,
    pub plot: Option<&'a Path>,
    pub is_bare: bool,
    pub is_json: bool,
    pub is_quiet: bool,
    pub is_dry: bool,
}

impl Args {
    /// A command that names a size or a board states the whole question. One that names none takes
    /// the whole question from what is stored.
    pub fn request(&self) -> Fallible<Request<'_>> {
        let sizes = values::numbers(&self.sizes);
        let folder = self.ledger_dir.as_deref();
        let is_family = sizes.len() > 1 || self.families.are_given();
        if is_family && (self.ledger.is_some() || !self.skip.is_empty()) {
            return bad_input(
                "a ledger holds one size or board, not several; --ledger-dir FOLDER keeps one for each",
            );
        } else if self.shard.is_some() && self.ledger.is_none() && folder.is_none() {
            return bad_input(
                "--shard needs --ledger FILE or --ledger-dir FOLDER to record its part in",
            );
        }
        let is_resumed =
            sizes.is_empty() && !self.constraints.are_given() && !self.families.are_given();
        let stored = self.ledger.as_ref().filter(|path| path.exists()).or(self.skip.last());
        let stored = stored.filter(|_| sizes.is_empty() && self.constraints.file().is_none());
        let stored = stored.map(Counter::resume).transpose()?;
        let is_unique =
            self.unique || is_resumed && stored.as_ref().is_some_and(Counter::is_unique);

        let (batch, is_queue) = match folder.filter(|_| is_resumed && stored.is_none()) {
            Some(folder) => (Batch::resume(folder, &self.options(is_unique))?, true),
            None => {
                let one_board = |size: Option<u32>| match stored.as_ref().map(Counter::board) {
                    Some(board) if is_resumed => Ok(board.clone()),
                    stored => self.constraints.board(size.or(stored.map(Board::size))),
                };
                // A board may be awaited on stdin, and that wait must end with a plain Ctrl-C.
                let family = self.families.family(&sizes, &self.constraints, one_board)?;
                let options = self.options(is_unique);
                let batch = Batch::new(family.with_method_of(&options), &options);
                (folder.into_iter().try_fold(batch, Batch::in_folder)?, false)
            }
        };
        let questions = batch.family().questions();
        let first = questions.first();
        let files = self.families.boards.iter().map(|path| &**path);
        Ok(Request {
            fixed_by: self.fixed_by,
            is_family: is_family || is_queue,
            is_resumed,
            unread: files.len().saturating_sub(questions.len()),
            steering_option: first.and_then(|first| self.method.steering_option(&first.board)),
            has_split_rows: self.method.split_rows.is_some(),
            inputs: files.chain(self.constraints.file()).collect(),
            ledger: self.ledger.as_deref(),
            folder,
            plot: self.plot.as_deref(),
            is_bare: !is_family && !is_queue && self.sizes.iter().all(|sizes| !sizes.is_range),
            is_json: self.json,
            is_quiet: self.workers.quiet,
            is_dry: self.dry_run,
            batch,
        })
    }

    /// What every member is counted with. From here on, signals stop the run in order.
    fn options(&self, is_unique: bool) -> Counter {
        let counter = self.skip.iter().fold(Counter::default(), Counter::skip);
        self.method
            .apply(counter)
            .given(self.workers.threads, Counter::threads)
            .unique(is_unique)
            .given(self.time_limit, Counter::time_limit)
            .given(self.shard, Counter::shard)
            .given(self.deal, Counter::deal)
            .given(self.ledger.as_ref(), Counter::ledger)
            .cancel_on(signals::stop_flag())
            .on_warning(warn)
    }
}
