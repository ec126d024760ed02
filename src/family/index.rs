//! Which ledgers some folders hold, and which questions. A ledger is known by its header, whatever
//! its name, so that counting, status and merging all find the same work.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::question::{Question, Shape};
use super::{Family, record};
use crate::board::Board;
use crate::error::{Error, Result};
use crate::evidence::coverage::Coverage;
use crate::job::Method;
use crate::job::shard::Shard;
use crate::ledger::read::{Ledger, holds_no_work, read_header};

/// The ledgers of one job.
pub(super) type Files = BTreeSet<(Shard, PathBuf)>;

#[derive(Debug, Default)]
pub(super) struct Index {
    pub jobs: BTreeMap<Board, BTreeMap<Method, Files>>,
    /// Files that end within their header.
    blank: Vec<PathBuf>,
    pub faults: Vec<Error>,
    pub warnings: Vec<String>,
}

impl Index {
    /// It reads only the headers.
    pub fn of(files: Vec<PathBuf>) -> Self {
        let mut index = Self::default();
        for path in files {
            match read_header(&path) {
                Ok(Some(header)) => {
                    let jobs = index.jobs.entry(header.job.board).or_default();
                    jobs.entry(header.job.method).or_default().insert((header.shard, path));
                }
                Ok(None) => {
                    index.warnings.push(holds_no_work(&path));
                    index.blank.push(path);
                }
                Err(Error::Invalid(cause)) => index.faults.push(Error::Invalid(format!(
                    "{cause}; mend it, or move it out of the folder to have its work done again"
                ))),
                Err(fault) => index.faults.push(fault),
            }
        }
        index
    }

    /// The questions that the folders record, and those that other ledgers ask: of an empty board,
    /// or of the one that was `named`.
    pub fn family(&mut self, folders: &[&Path], named: Option<&Board>) -> Family {
        let recorded = folders.iter().flat_map(|folder| record::read(folder, &mut self.faults));
        let mut questions = record::latest(recorded);
        let members = Vec::from_iter(questions.iter().flat_map(Question::members));
        let owned: HashSet<&Board> = members.iter().map(|member| &member.board).collect();
        for (board, jobs) in self.jobs.iter().filter(|(board, _)| !owned.contains(board)) {
            let paths = jobs.values().flatten().map(|(_, path)| path);
            if board.is_constrained() && Some(board) != named {
                let how = "to merge that job, name its ledgers";
                let warning = |path: &PathBuf| {
                    format!("no question asks for {} ({board}); {how}", path.display())
                };
                self.warnings.extend(paths.take(1).map(warning));
                continue;
            }
            let ledgers = paths.filter_map(|path| Ledger::open(path).ok()?);
            for is_unique in BTreeSet::from_iter(ledgers.map(|ledger| ledger.is_unique())) {
                let mut question = Question::new(board.clone(), Shape::Total, None);
                question.method.unique = is_unique;
                questions.push(question);
            }
        }
        // A size that has only an empty file has been asked for too.
        let sizes = self.blank.iter().filter_map(|path| {
            let name = path.file_stem()?.to_str()?.split("-shard-").next()?;
            let board = Board::new(name.strip_prefix('q')?.parse().ok()?).ok()?;
            let is_known = self.jobs.contains_key(&board)
                || members.iter().any(|member| member.board.size() == board.size());
            (!is_known).then_some(board)
        });
        let sizes = BTreeSet::from_iter(sizes).into_iter();
        questions.extend(sizes.map(|board| Question::new(board, Shape::Total, None)));

        // Files of one name go by their whole paths.
        let names = questions.iter().counts_by(|question| question.name.clone());
        for question in questions.iter_mut().filter(|question| names[&question.name] > 1) {
            question.name = question.file.clone().or(question.name.take());
        }
        Family::stored(questions)
    }
}

/// Of one or more jobs of a board, the one that has come furthest, and whether it is finished. It
/// answers for the board, so all that are finished must agree.
pub(super) fn furthest<'a>(jobs: impl Iterator<Item = &'a [Ledger]>) -> Result<(usize, bool)> {
    let (mut best, mut total) = ((0, -1.0), None);
    for (i, ledgers) in jobs.enumerate() {
        let Coverage { units, sum } = Coverage::of(ledgers)?;
        let header = &ledgers[0].header;
        let done =
            if units.len() < header.units { units.len() as f64 / header.units as f64 } else { 2.0 };
        if let Some(other) = total.filter(|&other| done > 1.0 && other != sum) {
            let board = &header.job.board;
            return Err(Error::Mismatch(format!("two jobs on {board} came to {other} and {sum}")));
        }
        if done > 1.0 {
            total = Some(sum);
        }
        if done > best.1 {
            best = (i, done);
        }
    }
    Ok((best.0, total.is_some()))
}
