//! The options of `count`, and the family that they ask for.

use std::path::PathBuf;
use std::time::Duration;

use nqueens::{Board, Counter, Deal, Family, MAX_SIZE, Queue, Shard, Turn};

use crate::failure::{Fallible, bad_input};
use crate::options::board::Constraints;
use crate::options::family::Families;
use crate::options::run::{Method, Workers};
use crate::options::values::{self, Span, choice};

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
    pub(super) sizes: Vec<Span<u32>>,
    /// Count a solution and its rotations and reflections as one
    #[arg(long, conflicts_with = "Families")]
    pub(super) unique: bool,
    /// Count only the solutions that this turn of the board leaves unchanged
    #[arg(long, value_name = "TURN", value_parser = choice(Turn::ALL, Turn::name))]
    #[arg(conflicts_with_all = ["unique", "Families", "ledger", "ledger_dir", "shard", "skip", "Method"])]
    pub(super) fixed_by: Option<Turn>,
    /// Print one JSON object per count
    #[arg(long)]
    pub(super) json: bool,
    #[command(flatten)]
    pub(super) workers: Workers,
    #[command(flatten)]
    pub(super) constraints: Constraints,
    #[command(flatten)]
    pub(super) families: Families,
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
    /// From n = 25: deal blocks, which are faster, or rings [default: as the job's other ledgers, or blocks]
    #[arg(long, value_parser = choice(Deal::ALL, Deal::name), requires = "shard", help_heading = "Long runs")]
    pub(super) deal: Option<Deal>,
    /// Leave out what these ledgers have finished
    #[arg(long, value_name = "LEDGER", num_args = 1.., help_heading = "Long runs")]
    pub(super) skip: Vec<PathBuf>,
    /// Check the options and the ledgers, and count nothing
    #[arg(long, help_heading = "Long runs")]
    pub(super) dry_run: bool,
}

impl Args {
    /// A folder says what to count if nothing else does.
    pub(super) fn queue_to_resume(&self) -> Fallible<Option<Queue>> {
        let says_what = !self.sizes.is_empty()
            || !self.skip.is_empty()
            || self.constraints.are_given()
            || self.families.are_given();
        Ok(self
            .ledger_dir
            .as_ref()
            .filter(|_| !says_what)
            .map(|folder| Queue::read(&[folder]))
            .transpose()?)
    }

    pub(super) fn family(&self) -> Fallible<Family> {
        let sizes = values::numbers(&self.sizes);
        if (sizes.len() > 1 || self.families.are_given())
            && (self.ledger.is_some() || !self.skip.is_empty())
        {
            return bad_input(
                "a ledger holds one size or board, not several; --ledger-dir FOLDER keeps one for each",
            );
        } else if self.shard.is_some() && self.ledger.is_none() && self.ledger_dir.is_none() {
            return bad_input(
                "--shard needs --ledger FILE or --ledger-dir FOLDER to record its part in",
            );
        }
        let family = self.families.family(&sizes, &self.constraints, |size| self.board(size))?;
        let any = Counter::new(Board::new(0)?).unique(self.unique);
        Ok(family.with_method_of(&self.method.apply(any, &self.workers)))
    }

    /// A ledger supplies a size that was not given, and the board of a size that cannot be empty.
    fn board(&self, size: Option<u32>) -> Fallible<Board> {
        let stored = self.ledger.as_ref().filter(|path| path.exists()).or(self.skip.last());
        let is_needed = !self.constraints.has_file()
            && size.is_none_or(|size| size > MAX_SIZE && !self.constraints.are_given());
        let Some(stored) = stored.filter(|_| is_needed).map(Counter::resume).transpose()? else {
            return self.constraints.board(size);
        };
        match size.unwrap_or(stored.board().size()) {
            n if n > MAX_SIZE && n == stored.board().size() && !self.constraints.are_given() => {
                Ok(stored.board().clone())
            }
            n => self.constraints.board(Some(n)),
        }
    }
}
