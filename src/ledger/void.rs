//! Which records count once a run has failed its own audit: only those that are certainly not its.
//!
//! A record does not name its run. If a `run` line is lost, the records after it seem to be those
//! of the run before, and nothing in the file shows that. So a stint must be cleared of every
//! finding by something that is there, and never by something that is missing. `docs/ledger.md`
//! has the rule.

use std::collections::BTreeSet;

use super::finding::Finding;
use super::format::RunNote;
use super::read::Ledger;
use super::stint::{Kind, Stint};
use crate::engine::units::UnitSet;
use crate::job::shard::{Deal, Shard};

/// The units that a shard is dealt.
type Dealt<'a> = &'a dyn Fn(Shard, Deal) -> UnitSet;

/// What the runs of some ledgers have found wrong with themselves, each once.
pub(crate) fn findings(ledgers: &[Ledger]) -> BTreeSet<&Finding> {
    ledgers.iter().flat_map(Ledger::findings).collect()
}

/// Marks the void stints in all ledgers of a job.
pub(crate) fn mark(ledgers: &mut [Ledger], dealt: Dealt) {
    let findings = findings(ledgers);
    let parts = ledgers.iter().flat_map(|ledger| ledger.stints.chunk_by(|a, b| a.part == b.part));
    let parts = Vec::from_iter(parts.map(|stints| {
        let shard = stints[0].part.shard.filter(|_| !findings.is_empty());
        Part { stints, units: shard.map(|(shard, deal)| dealt(shard, deal)) }
    }));
    let failures = Vec::from_iter(findings.iter().map(|finding| Failure::new(finding, &parts)));
    let is_void = |part, place| !failures.iter().all(|failure| failure.spares(part, place));
    let each = parts.iter().flat_map(|part| (0..part.stints.len()).map(|at| is_void(part, at)));
    let each = Vec::from_iter(each);
    for (stint, is_void) in ledgers.iter_mut().flat_map(|ledger| &mut ledger.stints).zip(each) {
        stint.is_void = is_void;
    }
}

/// The stints under one header.
struct Part<'a> {
    stints: &'a [Stint],
    /// Those of its shard, if that is known.
    units: Option<UnitSet>,
}

impl Part<'_> {
    fn may_own(&self, unit: u64) -> bool {
        self.units.as_ref().is_none_or(|units| units.len_within(unit..unit.saturating_add(1)) > 0)
    }

    /// The note that follows its header. All copies of a ledger have the same.
    fn first_run(&self) -> Option<&RunNote> {
        let [opening, first, ..] = self.stints else { return None };
        let is_whole = opening.records.len == 0 && opening.tally == Default::default();
        first.note.as_ref().filter(|_| is_whole)
    }

    /// Whether the two are known to have been different ledgers from their start.
    fn differs_from(&self, other: &Self) -> bool {
        let Some((own, others)) = self.stints[0].part.shard.zip(other.stints[0].part.shard) else {
            return false;
        };
        own != others || self.first_run().zip(other.first_run()).is_some_and(|(a, b)| a != b)
    }
}

/// A finding, and the parts that its run is known to have written to.
struct Failure<'a> {
    finding: &'a Finding,
    homes: Vec<&'a Part<'a>>,
}

impl<'a> Failure<'a> {
    fn new(finding: &'a Finding, parts: &'a [Part]) -> Self {
        let mut failure = Self { finding, homes: Vec::new() };
        // A run that knew of the finding from its start has only copied it.
        let is_trace = |stint: &Stint| {
            failure.is_its_run(stint)
                || stint.findings.contains(finding) && !failure.is_known_to(stint)
        };
        let is_home = |part: &&'a Part| {
            let mut written_by_runs = part.stints.iter().filter(|stint| stint.kind != Kind::Merge);
            written_by_runs.any(is_trace) && part.may_own(finding.unit)
        };
        failure.homes = parts.iter().filter(is_home).collect();
        failure
    }

    fn is_its_run(&self, stint: &Stint) -> bool {
        stint.id().is_some_and(|id| self.finding.runs.contains(&id))
    }

    /// Whether the stint's run had read the finding when it began.
    fn is_known_to(&self, stint: &Stint) -> bool {
        stint
            .note
            .as_ref()
            .is_some_and(|note| self.finding.runs.iter().all(|id| note.knows.contains(id)))
    }

    /// Whether it is certain that the stint at a `place` of a part holds none of the failed work.
    fn spares(&self, part: &Part, place: usize) -> bool {
        let (earlier, stint) = (&part.stints[..place], &part.stints[place]);
        let follows_finding = earlier.iter().any(|it| it.findings.contains(self.finding));
        if stint.kind == Kind::Merge && stint.records.len == 0 {
            return !self.is_its_run(stint);
        } else if stint.kind == Kind::Merge {
            // The merge knew of the finding, or other runs account for all that it holds.
            let with_work = || part.stints[..=place].iter().filter(|it| it.tally.units > 0);
            let accounted = with_work().map(|it| it.tally.units).fold(0, u64::saturating_add);
            return follows_finding
                || stint.findings.contains(self.finding)
                || with_work()
                    .all(|it| it.kind == Kind::Merge && it.note.is_some() && !self.is_its_run(it))
                    && accounted == stint.records.len.saturating_add(stint.repeats.units);
        }
        // No run wrote a record above a merge's tallies.
        let is_stray = part.stints[place..].iter().any(|it| it.kind == Kind::Merge);
        if stint.note.is_none() || is_stray || self.is_its_run(stint) {
            return false;
        }
        follows_finding
            || self.is_known_to(stint)
            || self.began_after(stint, &part.stints[place + 1..])
            || self.never_reached(part, stint)
    }

    /// Whether all of the failed run is among the `later` stints. It then skipped what the stint
    /// held, so a unit that both have is a stray copy of its own.
    fn began_after(&self, stint: &Stint, later: &[Stint]) -> bool {
        let own = || later.iter().filter(|it| self.is_its_run(it));
        self.finding.runs.iter().all(|&id| own().any(|it| it.id() == Some(id)))
            && own().all(|it| it.records.units.shared_with(&stint.records.units).is_empty())
    }

    /// Whether a part is no copy of the failed run's ledger. Records outside its shard show that
    /// another part was joined to it, and lost its header.
    fn never_reached(&self, part: &Part, stint: &Stint) -> bool {
        let is_other =
            !self.homes.is_empty() && self.homes.iter().all(|home| home.differs_from(part));
        (is_other || !part.may_own(self.finding.unit))
            && part.units.as_ref().is_some_and(|own| stint.records.units.without(own).is_empty())
    }
}
