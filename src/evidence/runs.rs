//! The runs behind some ledgers. A copy is no evidence, so each counts once, however many files hold it.

use std::collections::{HashMap, HashSet};

use crate::ledger::format::{RunNote, Skipped, Tally, brief};
use crate::ledger::read::{Ledger, Stint};

/// Each run with an id, and the most that any of the ledgers holds of it.
pub(crate) fn distinct(ledgers: &[Ledger]) -> Vec<(Option<RunNote>, Tally)> {
    // A ledger that was merged without ids keeps only the note and the wall time of each run.
    let is_merged = |ledger: &&Ledger| ledger.stints.last().is_some_and(|last| last.is_unsaved);
    let (merged, others): (Vec<_>, Vec<_>) = ledgers.iter().partition(is_merged);
    let (mut runs, mut places, mut traces) = (Vec::new(), HashMap::new(), HashSet::new());
    for ledger in merged.into_iter().chain(others) {
        let mut own = Vec::new();
        for Stint { note, tally, first_record, .. } in &ledger.stints {
            let note = note.clone().map(|note| RunNote { skipped: Skipped::default(), ..note });
            let text = note.as_ref().map_or(String::new(), RunNote::text);
            let trace = format!("{text} {}", brief(tally.wall));
            let stated = note.as_ref().and_then(|note| note.id);
            if stated.is_none() && !text.is_empty() && traces.contains(&trace) {
                continue;
            }
            let id = stated.or(*first_record).unwrap_or(crc32fast::hash(trace.as_bytes()));
            let note = note.map(|note| RunNote { id: Some(id), ..note });
            let place = *places.entry((note.as_ref().map(RunNote::text), id)).or_insert(runs.len());
            match runs.get_mut(place) {
                Some((_, known)) if *known < *tally => *known = *tally,
                Some(_) => {}
                None => runs.push((note, *tally)),
            }
            if is_merged(&ledger) {
                own.push(trace);
            }
        }
        traces.extend(own);
    }
    runs
}

/// All of those together.
pub(crate) fn tally(ledgers: &[Ledger]) -> Tally {
    let mut all = Tally::default();
    distinct(ledgers).into_iter().for_each(|(_, tally)| all += tally);
    all
}
