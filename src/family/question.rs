//! One question, the boards that must be counted for it, and its answer.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use itertools::Itertools;

use crate::board::Board;
use crate::board::square::Square;
use crate::board::symmetry::Symmetry;
use crate::counter::Counter;
use crate::error::Error;
use crate::job::published::published_count;
use crate::job::request::Request;
use crate::job::results::Count;
use crate::job::shard::Shard;
use crate::ledger::format::board_fields;
use crate::names::named;

/// What is asked about a board.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Shape {
    /// The number of solutions.
    #[default]
    Total,
    /// For each column, the solutions whose queen in the top row stands there.
    ByColumn,
    /// For each square, the solutions that have a queen on it.
    BySquare,
}

named!(Shape, "shape": Total "total", ByColumn "by-column", BySquare "by-square");

/// One result that a [`Family`](crate::Family) is to give.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Question {
    /// The board that it is about.
    pub board: Board,
    /// What it asks.
    pub shape: Shape,
    /// The board's name, if it has one.
    pub name: Option<String>,
    /// The whole path of the file that it was read from.
    pub(super) file: Option<String>,
    pub(super) method: Request,
}

/// One job of a family.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Member {
    /// A short name that is fit for a file, such as `q8` or `q8-c8`.
    pub name: String,
    /// How it goes by in messages, such as `n = 8, c8`.
    pub label: String,
    /// The board to count.
    pub board: Board,
    pub(crate) method: Request,
}

/// The counts that a [`Question`] asks for.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Answer {
    /// The number of solutions.
    pub total: u128,
    /// From the top row down, the solutions with a queen on each square: one row by column, and all
    /// by square. Each adds up to the total.
    pub rows: Vec<Vec<u128>>,
}

/// An answer, with the counts behind it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reply {
    /// What was asked for.
    pub answer: Answer,
    /// Those of the question's members, in order.
    pub counts: Vec<Count>,
}

impl Member {
    /// A counter for its board.
    pub fn counter(&self) -> Counter {
        let mut counter = Counter::new(self.board.clone());
        counter.request = self.method;
        counter
    }

    /// The usual name of its ledger in a folder.
    pub fn ledger(&self, folder: impl AsRef<Path>, shard: Shard) -> PathBuf {
        folder.as_ref().join(match (&self.name, shard) {
            (name, Shard::WHOLE) => format!("{name}.ledger"),
            (name, _) => format!("{name}-shard-{}-of-{}.ledger", shard.index(), shard.count()),
        })
    }
}

impl Question {
    pub(super) fn new(board: Board, shape: Shape, name: Option<String>) -> Self {
        Self { board, shape, name, file: None, method: Request::default() }
    }

    /// Whether its counter was to count rotations and reflections as one. Ledgers hold all
    /// solutions.
    pub fn is_unique(&self) -> bool {
        self.method.unique
    }

    /// Fails if it asks for the unique solutions of a table or of a board file.
    pub(super) fn allow(&self) -> Result<(), Error> {
        if self.is_unique() && (self.shape != Shape::Total || self.name.is_some()) {
            return Err(Error::invalid(
                "unique solutions are for sizes, not for tables or board files",
            ));
        }
        Ok(())
    }

    /// What its answer is, apart from the size or the name. Questions of one kind have the same
    /// heading.
    pub fn heading(&self) -> String {
        let mut heading = String::from(match self.shape {
            _ if self.name.is_some() => return "solutions of board files".to_owned(),
            Shape::Total if self.is_unique() => "unique solutions",
            Shape::Total => "all solutions",
            Shape::ByColumn => "solutions by the column of the top row's queen",
            Shape::BySquare => "solutions with a queen on each square",
        });
        for (what, names) in ["queens", "blocked"].into_iter().zip(self.board.names()) {
            if !names.is_empty() {
                heading += &format!("; {what} {names}");
            }
        }
        heading
    }

    /// The jobs that it takes: none whose count symmetry gives, and the whole board of a table only
    /// if no published total can check that.
    pub fn members(&self) -> Vec<Member> {
        self.added_queens().map(|queen| self.member(queen)).collect()
    }

    /// By member.
    fn added_queens(&self) -> impl Iterator<Item = Option<Square>> {
        let whole = self.published_total().is_none().then_some(None);
        self.table().concat().into_iter().map(Some).chain(whole).sorted().dedup()
    }

    /// As [`Self::answer`], given the counts of all members in order.
    pub fn reply(&self, counts: Vec<Count>) -> Result<Reply, Error> {
        let mut given = counts.iter();
        let answer = self.answer(|member| match given.next() {
            Some(count) if count.board == member.board => Ok(count.total),
            _ => Err(Error::invalid(format!("the count of {} is missing", member.label))),
        })?;
        Ok(Reply { answer, counts })
    }

    /// The answer, given the count of each member, which `count` is asked for once and in order. A
    /// row that does not add up to the board's total is an [`Error::Mismatch`].
    pub fn answer<E: From<Error>>(
        &self,
        mut count: impl FnMut(&Member) -> Result<u128, E>,
    ) -> Result<Answer, E> {
        let counts = self.added_queens().map(|queen| Ok((queen, count(&self.member(queen))?)));
        let counts = counts.collect::<Result<HashMap<_, _>, E>>()?;
        let row = |row: &Vec<Square>| row.iter().map(|&square| counts[&Some(square)]).collect();
        let rows: Vec<Vec<u128>> = self.table().iter().map(row).collect();
        let total = self.published_total().unwrap_or_else(|| counts[&None]);
        let sums =
            rows.iter().map(|row| row.iter().fold(0_u128, |sum, &count| sum.saturating_add(count)));
        match sums.zip(1..).find(|&(sum, _)| sum != total) {
            Some((sum, row)) => Err(Error::Mismatch(format!(
                "mismatch: row {row} of the table for {} adds up to {sum}, but the board has {total} solutions",
                self.board
            )).into()),
            None => Ok(Answer { total, rows }),
        }
    }

    /// A total that only checks the rows of a table, which must come to it by themselves.
    fn published_total(&self) -> Option<u128> {
        let has_rows = self.shape != Shape::Total && self.board.size() > 0;
        if has_rows && !self.board.is_constrained() {
            published_count(self.board.size())
        } else {
            None
        }
    }

    /// For each square that is asked for, the first of those that the board's symmetries make of
    /// it.
    fn table(&self) -> Vec<Vec<Square>> {
        let n = self.board.size();
        let keeps_board = |symmetry: &Symmetry| {
            let image = |square| symmetry.square(n, square);
            Board::constrained(n, self.board.queens().map(image), self.board.blocked().map(image))
                .is_ok_and(|board| board == self.board)
        };
        let rows = match self.shape {
            Shape::Total => return Vec::new(),
            Shape::ByColumn => n.min(1),
            Shape::BySquare => n,
        };
        let symmetries = Vec::from_iter(Symmetry::all().filter(keeps_board));
        let first = |square| {
            symmetries.iter().map(|symmetry| symmetry.square(n, square)).fold(square, Ord::min)
        };
        (0..rows)
            .map(|row| (0..n).map(|column| first(Square::new(row, column))).collect())
            .collect()
    }

    /// The board with one more queen, or as it is. `docs/ledger.md` gives the names.
    fn member(&self, queen: Option<Square>) -> Member {
        let n = self.board.size();
        let (mut name, mut label) = (format!("q{n}"), format!("n = {n}"));
        if self.board.is_constrained() {
            name += &format!("-{:08x}", crc32fast::hash(board_fields(&self.board).as_bytes()));
            label += ", constrained";
        }
        name.extend(queen.map(|queen| format!("-{}", queen.name(n))));
        label.extend(queen.map(|queen| format!(", {}", queen.name(n))));
        let label = self.name.clone().unwrap_or(label);
        let board = queen.into_iter().try_fold(self.board.clone(), Board::with_queen);
        let board = board.expect("the square is on the board");
        Member { name, label, board, method: self.method }
    }
}
