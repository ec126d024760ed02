//! The answers to a family's questions, as `count` and `merge` both print them.

use std::collections::HashSet;

use nqueens::{Family, Question, Reply, Shape};
use serde::Serialize;

use super::console;
use super::json::{self, Both, CountFields};
use crate::failure::Fallible;

pub struct Printer {
    is_json: bool,
    /// Whether a total stands without its size.
    is_bare: bool,
    has_headings: bool,
    /// That of the latest answer.
    heading: Option<String>,
}

#[derive(Serialize)]
struct Named<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    file: Option<&'a str>,
}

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

impl Printer {
    pub fn new(family: &Family, is_json: bool, is_bare: bool) -> Self {
        let kinds = HashSet::<_>::from_iter(family.questions().iter().map(Question::heading));
        Self { is_json, is_bare, has_headings: kinds.len() > 1, heading: None }
    }

    /// Says what the lines are, where no heading does and the command did not.
    pub fn note_kind(&self, family: &Family) {
        let is_odd = |question: &&Question| {
            question.name.is_none() && (question.is_unique() || question.board.is_constrained())
        };
        let first = family.questions().first().filter(|_| !self.has_headings && !self.is_json);
        first
            .filter(is_odd)
            .inspect(|odd| console::note(&format!("note: the question is: {}", odd.heading())));
    }

    /// `more` has further fields for JSON.
    pub fn print(&mut self, question: &Question, reply: &Reply, more: impl Serialize) -> Fallible {
        let (Reply { answer, counts, .. }, n) = (reply, question.board.size());
        let rows: Vec<Vec<String>> =
            answer.rows.iter().map(|row| row.iter().map(u128::to_string).collect()).collect();
        let is_square = question.shape == Shape::BySquare;
        if self.is_json && question.shape == Shape::Total {
            let then = Both { first: Named { file: question.name.as_deref() }, then: more };
            return json::print(Both { first: CountFields::from(&counts[0]), then });
        } else if self.is_json {
            let first = Table {
                count: answer.total.to_string(),
                by_column: (!is_square).then(|| rows.concat()),
                by_square: is_square.then_some(rows),
                members: counts.len(),
                wall_seconds: counts.iter().map(|count| count.run.wall.as_secs_f64()).sum(),
                cpu_seconds: counts.iter().map(|count| count.run.cpu.as_secs_f64()).sum(),
            };
            return json::print_with_board(&question.board, Both { first, then: more });
        }
        let heading = question.heading();
        match self.heading.replace(heading.clone()) {
            Some(before) if before == heading && is_square => console::print("")?,
            before if self.has_headings && before.as_ref() != Some(&heading) => {
                console::print(format!("# {heading}"))?
            }
            _ => {}
        }
        match (question.shape, &question.name) {
            (_, Some(name)) => {
                console::print(format!("{} {}", answer.total, console::escaped(name)))
            }
            (Shape::Total, _) if self.is_bare => console::print(answer.total),
            (Shape::Total, _) => console::print(format!("{n} {}", answer.total)),
            _ if is_square => rows.iter().try_for_each(|row| console::print(row.join(" "))),
            _ => console::print([vec![n.to_string()], rows.concat()].concat().join(" ")),
        }
    }
}
