//! The answers to a family's questions, as `count` and `merge` both print them.

use itertools::Itertools;
use nqueens::{Family, Question, Reply, Shape};
use serde_json::{Value, json};

use super::{console, json};
use crate::failure::Fallible;

pub struct Printer {
    is_json: bool,
    /// Whether a total stands without its size.
    is_bare: bool,
    has_headings: bool,
    /// That of the latest answer.
    heading: Option<String>,
}

impl Printer {
    pub fn new(family: &Family, is_json: bool, is_bare: bool) -> Self {
        let has_headings = !family.questions().iter().map(Question::heading).all_equal();
        Self { is_json, is_bare: is_bare && !has_headings, has_headings, heading: None }
    }

    /// Says what the lines are, where no heading does and the command did not.
    pub fn note_kind(&self, family: &Family) {
        if let Some(first) = family.questions().first().filter(|first| first.name.is_none())
            && (first.is_unique() || first.board.is_constrained())
            && !(self.has_headings || self.is_json)
        {
            console::note(&format!("note: the question is: {}", first.heading()));
        }
    }

    /// `more` has further fields for JSON.
    pub fn print(&mut self, question: &Question, reply: &Reply, more: Value) -> Fallible {
        let Reply { answer, counts, .. } = reply;
        let n = question.board.size();
        let rows: Vec<Vec<String>> =
            answer.rows.iter().map(|row| row.iter().map(u128::to_string).collect()).collect();
        let is_square = question.shape == Shape::BySquare;
        if self.is_json && question.shape == Shape::Total {
            let file = json::optional("file", question.name.as_deref());
            return json::print([json::count(&counts[0]), file, more]);
        } else if self.is_json {
            let runs = || counts.iter().map(|count| &count.run);
            let (name, rows) = if is_square {
                ("by_square", json!(rows))
            } else {
                ("by_column", json!(rows.concat()))
            };
            let table = json!({
                "count": answer.total.to_string(),
                name: rows,
                "members": counts.len(),
                "wall_seconds": runs().map(|run| run.wall.as_secs_f64()).sum::<f64>(),
                "cpu_seconds": runs().map(|run| run.cpu.as_secs_f64()).sum::<f64>(),
            });
            return json::print([json::board(&question.board), table, more]);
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
            _ => console::print(itertools::chain!([n.to_string()], rows.concat()).join(" ")),
        }
    }
}
