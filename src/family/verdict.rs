//! The one verdict on what is stored, which counting, status, merging and audits all give.

use std::collections::{HashMap, HashSet};

use super::Family;
use super::queue::Queue;
use crate::board::Board;
use crate::error::{Error, Result};
use crate::evidence::{Ledgers, Merged};
use crate::job::results::Count;
use crate::job::shard::Shard;

/// What is stored for one member of a [`Queue`], or a spare job, which answers for none.
#[derive(Debug)]
#[non_exhaustive]
pub struct Entry<'a> {
    /// How it goes by in messages.
    pub label: String,
    /// The board that it counts.
    pub board: Board,
    /// False for a spare job.
    pub is_member: bool,
    /// `None` while the member is waiting.
    pub job: Option<&'a Ledgers>,
    /// What its ledgers come to.
    pub merged: Result<Merged>,
}

/// How much a caller needs of what is stored.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Need<'a> {
    /// An answer to every question.
    Answers,
    /// That nothing is unreadable or wrong.
    Soundness,
    /// The same, as far as it touches a shard of these questions.
    SoundnessOf(&'a Family),
}

/// All that stands in the way of a [`Need`].
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Objections<'a> {
    /// What could not be read.
    pub unreadable: Vec<&'a Error>,
    /// The entries whose ledgers disagree or hold void work, each with the cause.
    pub in_doubt: Vec<(&'a Entry<'a>, &'a Error)>,
    /// The finished tables whose rows do not add up.
    pub wrong_tables: Vec<Error>,
    /// The members that have work left, each with the shards that own it.
    pub unfinished: Vec<(&'a Entry<'a>, &'a [Shard])>,
}

impl Entry<'_> {
    /// Its total, if it has one.
    pub fn count(&self) -> Option<&Count> {
        match &self.merged {
            Ok(Merged::Total(count)) => Some(count),
            _ => None,
        }
    }
}

impl Queue {
    /// Every member, and then every spare job.
    pub fn entries(&self) -> Vec<Entry<'_>> {
        let (mut entries, mut used) = (Vec::new(), HashSet::new());
        for member in self.family().members() {
            let (job, merged) = match self.job(&member.board) {
                Ok(Some(job)) => (Some(job), job.merge()),
                Ok(None) => (None, Ok(Merged::Gaps(vec![Shard::WHOLE]))),
                Err(mismatch) => (None, Err(mismatch)),
            };
            used.extend(job.map(std::ptr::from_ref));
            let (label, board) = (member.label, member.board);
            entries.push(Entry { label, board, is_member: true, job, merged });
        }
        for job in self.jobs().iter().filter(|&job| !used.contains(&std::ptr::from_ref(job))) {
            let (label, board) =
                (format!("n = {}, spare", job.board().size()), job.board().clone());
            let (job, merged) = (Some(job), job.merge());
            entries.push(Entry { label, board, is_member: false, job, merged });
        }
        entries
    }

    /// The verdict on its [`Self::entries`]: the need is met if this is empty.
    pub fn objections<'a>(&'a self, entries: &'a [Entry], need: Need) -> Objections<'a> {
        let (unreadable, own_boards) = match need {
            Need::SoundnessOf(family) => {
                let boards = family.members().into_iter().map(|member| member.board);
                (self.faults_of_shard(family), Some(HashSet::<_>::from_iter(boards)))
            }
            Need::Answers | Need::Soundness => (self.faults().iter().collect(), None),
        };
        let is_own =
            |entry: &&Entry| own_boards.as_ref().is_none_or(|own| own.contains(&entry.board));
        let (mut objections, mut totals) =
            (Objections { unreadable, ..Objections::default() }, HashMap::new());
        for entry in entries.iter().filter(is_own) {
            match (&entry.merged, need) {
                (Err(cause), _) => objections.in_doubt.push((entry, cause)),
                _ if !entry.is_member => {}
                (Ok(Merged::Total(count)), _) => _ = totals.insert(&entry.board, count.total),
                (Ok(Merged::Gaps(shards)), Need::Answers) => {
                    objections.unfinished.push((entry, shards))
                }
                (Ok(Merged::Gaps(_)), _) => {}
            }
        }
        for question in self.family().questions() {
            let answer =
                question.answer(|member| totals.get(&member.board).copied().ok_or(None::<Error>));
            objections.wrong_tables.extend(answer.err().flatten());
        }
        objections
    }
}
