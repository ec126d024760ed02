//! A family: questions whose answers take several counts, and the record that a folder keeps of them.

pub(crate) mod question;
mod record;

use std::collections::HashSet;
use std::path::Path;

use self::question::{Member, Question, Shape};
use crate::board::Board;
use crate::error::Result;

/// A list of jobs, and a way to present their counts: several sizes, a folder of puzzles, or tables
/// by column and by square.
///
/// ```
/// use nqueens::{Board, Family, Shape};
///
/// let family = Family::default().with(Board::new(8)?, Shape::ByColumn);
/// // Symmetry gives the other four columns.
/// assert_eq!(family.members().len(), 4);
/// let answer = family.questions()[0].answer(|member| Ok::<_, nqueens::Error>(member.counter().count()?.total))?;
/// assert_eq!(answer.rows, [[4, 8, 16, 18, 18, 16, 8, 4]]);
/// # Ok::<(), nqueens::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Family {
    questions: Vec<Question>,
}

impl Family {
    /// Asks for a board's count in some shape.
    pub fn with(mut self, board: Board, shape: Shape) -> Self {
        self.questions.push(Question::new(board, shape, None));
        self
    }

    /// Asks for the count of a board that has a name, such as that of its file.
    pub fn with_named(mut self, name: impl Into<String>, board: Board) -> Self {
        self.questions.push(Question::new(board, Shape::Total, Some(name.into())));
        self
    }

    /// Gives the questions so far this counter's algorithm, split rows, symmetry and uniqueness. Their
    /// members' counters start from those, and the record keeps them.
    pub fn with_method_of(mut self, counter: &crate::Counter) -> Self {
        self.questions.iter_mut().for_each(|question| question.method = counter.method());
        self
    }

    /// In the order in which they were asked.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// The members of all questions, each board once.
    pub fn members(&self) -> Vec<Member> {
        let mut seen = HashSet::new();
        let all = self.questions.iter().flat_map(Question::members);
        all.filter(|member| seen.insert(member.board.clone())).collect()
    }

    /// Adds the questions to those that a folder of ledgers keeps, so that [`Queue`](crate::Queue)
    /// knows of the members that have yet to begin. It fails, and writes nothing, if a member's
    /// ledger there is or would be another job's.
    pub fn record(&self, folder: impl AsRef<Path>) -> Result<()> {
        record::add(folder.as_ref(), &self.questions)
    }

    /// Adds what a folder keeps. `damaged` hears of each line that cannot be read.
    pub(crate) fn read(&mut self, folder: &Path, damaged: &mut dyn FnMut(crate::Error)) {
        record::read(folder, &mut self.questions, damaged);
    }
}
