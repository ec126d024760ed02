//! The options that make a family, and the printing of its tables.

use std::path::{Path, PathBuf};

use nqueens::{Answer, Board, Count, Counter, Family, Member, Question, Shape};
use serde::Serialize;

use crate::failure::{Failure, Fallible, bad_input};
use crate::options::board::{self, Constraints};
use crate::output::console;
use crate::output::file::Output;
use crate::output::json::{self, Both, CountFields};
use crate::plot::heat_map;

#[derive(clap::Args)]
#[command(next_help_heading = "Families")]
pub struct Families {
    /// Print n, and the solutions with the top row's queen in each column
    #[arg(long, conflicts_with_all = ["by_square", "boards"])]
    by_column: bool,
    /// Print n lines of n numbers: the solutions with a queen on each square
    #[arg(long, conflicts_with = "boards")]
    by_square: bool,
    /// Count each of these board files
    #[arg(long, value_name = "FILE", num_args = 1.., conflicts_with_all = ["board", "queens", "blocked"])]
    boards: Vec<PathBuf>,
}

impl Families {
    pub fn are_given(&self) -> bool {
        self.by_column || self.by_square || !self.boards.is_empty()
    }

    pub fn files(&self) -> usize {
        self.boards.len()
    }

    /// The family that the options ask for. It reports each of `--boards` that is bad, and leaves
    /// it out. `one_board` gives the board if there is at most one size.
    pub fn family(
        &self,
        sizes: &[u32],
        constraints: &Constraints,
        one_board: impl FnOnce(Option<u32>) -> Fallible<Board>,
    ) -> Fallible<Family> {
        let boards = match sizes {
            [_, _, ..] if constraints.has_file() || !self.boards.is_empty() => {
                return bad_input("a board file has one size, not several");
            }
            _ if !self.boards.is_empty() => {
                let read = |family: Family, path: &PathBuf| match board::read_board(
                    path,
                    sizes.first().copied(),
                ) {
                    Ok((board, _)) => family.with_named(path.to_string_lossy(), board),
                    Err(failure) => {
                        console::report(&failure);
                        family
                    }
                };
                return Ok(self.boards.iter().fold(Family::default(), read));
            }
            [] | [_] => vec![one_board(sizes.first().copied())?],
            _ => sizes.iter().map(|&n| constraints.board(Some(n))).collect::<Fallible<_>>()?,
        };
        let shape = match (self.by_column, self.by_square) {
            (true, _) => Shape::ByColumn,
            (_, true) => Shape::BySquare,
            _ => Shape::Total,
        };
        for board in boards
            .iter()
            .filter(|board| board.size() > nqueens::MAX_SIZE && !board.is_constrained())
        {
            Counter::new(board.clone()).validate()?;
        }
        Ok(boards.into_iter().fold(Family::default(), |family, board| family.with(board, shape)))
    }
}

/// How a member goes by in messages.
pub fn label(question: &Question, member: &Member) -> String {
    let n = member.board.size();
    let queen =
        member.board.queens().find(|&queen| question.board.queens().all(|placed| placed != queen));
    match (&question.name, queen) {
        (Some(name), _) => console::escaped(name),
        (None, Some(queen)) => format!("n = {n}, {}", queen.name(n)),
        (None, None) => format!("n = {n}"),
    }
}

/// The label of each board that a family counts.
pub fn labels(family: &Family) -> Vec<(String, Member)> {
    let mut labels: Vec<(String, Member)> = Vec::new();
    for (question, member) in family
        .questions()
        .iter()
        .flat_map(|question| question.members().into_iter().map(move |member| (question, member)))
    {
        if labels.iter().all(|(_, known)| known.board != member.board) {
            labels.push((label(question, &member), member));
        }
    }
    labels
}

/// Prints the results of a family.
pub struct Printer {
    is_json: bool,
    plot: Option<Output>,
    has_printed_square: bool,
}

impl Printer {
    pub fn new(
        family: &Family,
        is_json: bool,
        plot: Option<&Path>,
        inputs: &[&Path],
    ) -> Fallible<Self> {
        let squares =
            family.questions().iter().filter(|question| question.shape == Shape::BySquare);
        if plot.is_some() && squares.count() != 1 {
            return bad_input("--plot draws one table by square; give --by-square and one size");
        }
        Ok(Self {
            is_json,
            plot: plot.map(|path| Output::open_svg(path, inputs)).transpose()?,
            has_printed_square: false,
        })
    }

    /// Prints the count of a board that has a name.
    pub fn named(&self, name: &str, count: &Count) -> Fallible {
        #[derive(Serialize)]
        struct Named<'a> {
            file: &'a str,
        }

        match self.is_json {
            true => {
                json::print(Both { first: CountFields::from(count), then: Named { file: name } })
            }
            false => console::print(format!("{} {}", count.total, console::escaped(name))),
        }
    }

    /// Prints a table, given the counts of its members in order.
    pub fn table(&mut self, question: &Question, counts: &[&Count]) -> Fallible {
        #[derive(Serialize)]
        struct Table {
            count: String,
            #[serde(skip_serializing_if = "Option::is_none")]
            by_column: Option<Vec<String>>,
            #[serde(skip_serializing_if = "Option::is_none")]
            by_square: Option<Vec<Vec<String>>>,
            members: usize,
            wall_seconds: f64,
            cpu_seconds: f64,
        }

        let mut totals = counts.iter().map(|count| count.total);
        let answer @ Answer { total, .. } =
            &question.answer(|_| Ok::<_, Failure>(totals.next().unwrap_or(0)))?;
        let is_square = question.shape == Shape::BySquare;
        if let Some(output) = self.plot.take_if(|_| is_square) {
            output.publish_svg(heat_map::draw(&question.board, answer))?;
        }
        let rows: Vec<Vec<String>> =
            answer.rows.iter().map(|row| row.iter().map(u128::to_string).collect()).collect();
        if self.is_json {
            let table = Table {
                count: total.to_string(),
                by_column: (!is_square).then(|| rows.concat()),
                by_square: is_square.then_some(rows),
                members: counts.len(),
                wall_seconds: counts.iter().map(|count| count.run.wall.as_secs_f64()).sum(),
                cpu_seconds: counts.iter().map(|count| count.run.cpu.as_secs_f64()).sum(),
            };
            json::print_with_board(&question.board, table)
        } else if is_square {
            let gap = std::mem::replace(&mut self.has_printed_square, true).then(String::new);
            gap.into_iter().chain(rows.iter().map(|row| row.join(" "))).try_for_each(console::print)
        } else {
            console::print(
                [vec![question.board.size().to_string()], rows.concat()].concat().join(" "),
            )
        }
    }
}
