//! A family: questions whose answers take several counts, and the record that a folder keeps of
//! them.

pub(crate) mod batch;
mod folder;
mod method;
pub(crate) mod question;
pub(crate) mod queue;
mod record;
mod stored;
pub(crate) mod verdict;

use std::path::Path;

use itertools::Itertools;

use self::question::{Member, Question, Shape};
use crate::board::Board;
use crate::counter::Counter;
use crate::engine::stop::Stop;
use crate::error::Result;
use crate::job::request::Request;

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

    /// Asks for the count of the board in a file, by the name that it was given. A folder's record
    /// knows the file by its whole path, however that was spelled, and forgets what a file held
    /// before it was edited.
    pub fn with_file(mut self, path: impl AsRef<Path>, board: Board) -> Self {
        let file = path.as_ref().canonicalize().ok().map(|file| text_of(&file));
        let question = Question::new(board, Shape::Total, Some(text_of(path.as_ref())));
        self.questions.push(Question { file, ..question });
        self
    }

    /// Counts a solution and its rotations and reflections as one, in every question.
    pub fn made_unique(mut self) -> Result<Self> {
        for question in &mut self.questions {
            question.method.unique = true;
            question.allow()?;
        }
        Ok(Self::stored(record::latest(self.questions)))
    }

    /// In the order of a stored queue: each kind together, all solutions first, and sizes rising.
    fn stored(mut questions: Vec<Question>) -> Self {
        questions.sort_by_cached_key(|question| match question.name {
            Some(_) => ((true, 0, false), String::new(), 0),
            None => {
                let kind = (false, question.shape as u8, question.board.is_constrained());
                (kind, question.heading(), question.board.size())
            }
        });
        Self { questions }
    }

    /// Gives the questions so far this counter's algorithm, split rows and symmetry, and makes them
    /// unique if it is. Their members' counters start from those, and the record keeps them.
    pub fn with_method_of(mut self, counter: &Counter) -> Self {
        for question in &mut self.questions {
            let unique = question.is_unique() || counter.is_unique();
            question.method = Request { unique, ..counter.request };
        }
        self
    }

    /// In the order in which their answers are given.
    pub fn questions(&self) -> &[Question] {
        &self.questions
    }

    /// The members of all questions, each board once.
    pub fn members(&self) -> Vec<Member> {
        let all = self.questions.iter().flat_map(Question::members);
        all.unique_by(|member| member.board.clone()).collect()
    }

    /// Adds the questions to those that a folder of ledgers keeps, so that [`Queue`](crate::Queue)
    /// knows of the members that have yet to begin.
    pub fn record(&self, folder: impl AsRef<Path>) -> Result<()> {
        record::add(folder.as_ref(), &self.questions, &Stop::default())
    }
}

/// A path as text. Bytes that are not UTF-8 are escaped, so that no two names become one.
pub fn text_of(path: &Path) -> String {
    let chunks = path.as_os_str().as_encoded_bytes().utf8_chunks();
    chunks.map(|chunk| format!("{}{}", chunk.valid(), chunk.invalid().escape_ascii())).collect()
}
