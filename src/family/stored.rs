//! The questions that folders and ledgers hold. They are a set: no order of files or runs chooses
//! among them.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::question::{Question, Shape};
use super::{Family, record};
use crate::board::Board;
use crate::error::Error;
use crate::evidence::Ledgers;
use crate::ledger::read::Ledger;

/// The questions in the records of some folders. `faults` gets each line that cannot be read.
pub(super) fn recorded(folders: &[&Path], faults: &mut Vec<Error>) -> Vec<Question> {
    let each = folders.iter().flat_map(|folder| record::latest(record::read(folder, faults)));
    // A question that several folders record is one question.
    let mut questions = Vec::from_iter(each.unique_by(|question| {
        let name = question.file.clone().or(question.name.clone());
        (question.board.clone(), question.shape, question.is_unique(), name)
    }));
    // Files of one name go by their whole paths.
    let names = questions.iter().counts_by(|question| question.name.clone());
    for question in questions.iter_mut().filter(|question| names[&question.name] > 1) {
        question.name = question.file.clone().or(question.name.take());
    }
    questions
}

/// The `recorded` questions, and those that the runs of `jobs` were asked. A constrained board may
/// be part of a table, so its job is a question only if its ledgers were `named`; otherwise it gets
/// a warning.
pub(super) fn family(
    mut recorded: Vec<Question>,
    jobs: &[Ledgers],
    named: Option<Board>,
    warnings: &mut Vec<String>,
) -> Family {
    let members = recorded.iter().flat_map(Question::members);
    let known: HashSet<(Board, bool)> = members.map(|it| (it.board, it.method.unique)).collect();
    let mut totals = BTreeSet::new();
    for job in jobs {
        let board = job.board();
        let is_recorded =
            [false, true].iter().any(|&unique| known.contains(&(board.clone(), unique)));
        if is_recorded || !board.is_constrained() || named.as_ref() == Some(board) {
            totals.extend(
                asked_of(job, is_recorded).into_iter().map(|unique| (board.clone(), unique)),
            );
        } else {
            let path = job.ledgers[0].path.display();
            warnings.push(format!(
                "no question asks for {path} ({board}); to merge that job, name its ledgers"
            ));
        }
    }

    for (board, unique) in totals.into_iter().filter(|total| !known.contains(total)) {
        let mut question = Question::new(board, Shape::Total, None);
        question.method.unique = unique;
        recorded.push(question);
    }
    Family::stored(recorded)
}

/// For each total that the runs of a job were asked for: whether it is the count up to symmetry.
///
/// A folder's record settles what the ledgers leave open, if the board `is_recorded`.
fn asked_of(job: &Ledgers, is_recorded: bool) -> BTreeSet<bool> {
    if is_recorded {
        // The release that first noted an id was also the first to note what it was asked.
        let runs = job.ledgers.iter().flat_map(Ledger::runs);
        return runs.filter(|run| run.id.is_some()).map(|run| run.is_unique).collect();
    }
    let asked = BTreeSet::from_iter(job.ledgers.iter().flat_map(Ledger::asked));
    if asked.is_empty() { [false].into() } else { asked }
}

/// The sizes that have a `blank` file, which ends within its header, and no job. Before folders had
/// a record, that stood for a size that was waiting.
pub(super) fn waiting(blank: &[PathBuf], jobs: &[Ledgers]) -> Vec<Question> {
    let boards = blank.iter().filter_map(|path| board_in_name(path)).unique();
    let boards = boards.filter(|board| jobs.iter().all(|job| job.board().size() != board.size()));
    boards.map(|board| Question::new(board, Shape::Total, None)).collect()
}

/// The board of `q12.ledger` or `q12-shard-0-of-2.ledger`.
fn board_in_name(path: &Path) -> Option<Board> {
    let name = path.file_stem()?.to_str()?.split("-shard-").next()?;
    Board::new(name.strip_prefix('q')?.parse().ok()?).ok()
}
