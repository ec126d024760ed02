//! The runs behind some ledgers. A copy is no evidence, so each counts once, however many files
//! hold it.
//!
//! A run is known by its note together with an id. Early releases noted no id, so theirs is made
//! up:
//!
//! - from the run's first record, which is the same in every copy of its ledger;
//! - failing that, from its note and wall time, which is all that their merged ledgers keep of a
//!   run. A run that such a ledger holds is not counted again from any other.

use std::collections::{BTreeMap, HashMap, HashSet};

use itertools::Itertools;

use crate::color_split::fillers::popcount::gpu::Usage;
use crate::engine::units::{Gatherer, UnitSet};
use crate::job::results::GpuUse;
use crate::ledger::finding::Finding;
use crate::ledger::format::{Repeats, RunNote, Skipped, Tally, brief};
use crate::ledger::read::Ledger;
use crate::ledger::stint::{Kind, Stint};
use crate::ledger::void::findings;

/// What the runs on one machine found when they checked themselves.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct HostChecks {
    /// The name of the machine.
    pub host: String,
    /// How many units its runs recounted by the audit's method.
    pub recounted: u64,
    /// Those of them that were wrong.
    pub wrong: Vec<Finding>,
    /// How many tables changed in its memory. The units that needed them were counted again.
    pub memory_faults: u64,
    /// How many of its GPUs' pieces the CPU filled again, and found to be right.
    pub pieces_checked: u64,
}

/// Each run with an id, and the most that any of the ledgers holds of it.
pub(crate) fn distinct(ledgers: &[Ledger]) -> Vec<(Option<RunNote>, Tally)> {
    let is_merged_without_ids =
        |ledger: &&Ledger| ledger.stints.last().is_some_and(|last| last.kind == Kind::EarlyMerge);
    let (merged, others): (Vec<_>, Vec<_>) = ledgers.iter().partition(is_merged_without_ids);
    let mut runs = Vec::<(Option<RunNote>, Tally)>::new();
    // By note and id: the place in `runs`.
    let mut places = HashMap::new();
    // The note and wall time of each run in the merged ledgers so far.
    let mut merged_runs = HashSet::new();
    for ledger in merged.into_iter().chain(others) {
        let mut own_runs = Vec::new();
        for stint @ Stint { note, first_record, .. } in &ledger.stints {
            let tally = &stint.tally();
            let note = note.clone().map(|note| RunNote { skipped: Skipped::default(), ..note });
            let text = note.as_ref().map_or(String::new(), RunNote::text);
            let text_and_time = format!("{text} {}", brief(tally.wall));
            let noted_id = note.as_ref().and_then(|note| note.id);
            if note.is_some() && noted_id.is_none() && merged_runs.contains(&text_and_time) {
                continue;
            }
            let id =
                noted_id.or(*first_record).unwrap_or(crc32fast::hash(text_and_time.as_bytes()));
            let note = note.map(|note| RunNote { id: Some(id), ..note });
            let place = *places.entry((note.as_ref().map(RunNote::text), id)).or_insert(runs.len());
            match runs.get_mut(place) {
                Some((_, known)) if *known < *tally => *known = *tally,
                Some(_) => {}
                None => runs.push((note, *tally)),
            }
            own_runs.push(text_and_time);
        }
        if is_merged_without_ids(&ledger) {
            merged_runs.extend(own_runs);
        }
    }
    runs
}

/// The GPU of the latest run that had one, with what all such runs got from theirs.
pub(super) fn gpu_use(ledgers: &[Ledger]) -> Option<GpuUse> {
    let (mut all, mut latest) = (Tally::default(), None);
    for (note, tally) in distinct(ledgers) {
        if let Some(RunNote { gpu: Some(name), started, .. }) = note {
            all += tally;
            latest = latest.max(Some((started, name)));
        }
    }
    let Usage { busy, worth, .. } = all.guards.gpu;
    let (_, name) = latest.filter(|_| !busy.is_zero())?;
    let share = busy.div_duration_f64(all.wall).min(1.0);
    Some(GpuUse { name, cores: worth.div_duration_f64(busy), busy: Some(share) })
}

/// All of those together.
pub(crate) fn tally(ledgers: &[Ledger]) -> Tally {
    let mut all = Tally::default();
    distinct(ledgers).into_iter().for_each(|(_, tally)| all += tally);
    all
}

/// The work that different runs of a finished job counted again, apart from its CPU time. The job
/// has so many `units`, and all records of one unit agree.
pub(super) fn repeats(ledgers: &[Ledger], units: u64) -> Repeats {
    // A merged ledger only states what its runs counted. That is evidence as far as it has records
    // to compare, and its word on the counts that it left out holds only while it has all its
    // records.
    let is_whole = |stint: &&Stint| !stint.is_void && stint.records.units.len() == units;
    let unproven = |ledger: &Ledger| {
        let stated =
            ledger.stints.iter().map(|stint| stint.tally().units).fold(0, u64::saturating_add);
        let held = ledger.records().map(|records| records.units.len());
        let left_out = ledger.stints.iter().filter(is_whole).map(|stint| stint.repeats.units);
        stated.saturating_sub(held.chain(left_out).fold(0, u64::saturating_add))
    };
    let unproven = ledgers.iter().map(unproven).fold(0, u64::saturating_add);
    let counted = tally(ledgers).units.saturating_sub(unproven);
    let repeated = counted.saturating_sub(units);

    let stints = || ledgers.iter().flat_map(|ledger| &ledger.stints);
    let on_several = |origin: fn(&RunNote) -> &str, stated: fn(&Repeats) -> u64| {
        // The records of a merged ledger are of no one run.
        let own = stints().filter(|stint| !stint.is_void && stint.kind == Kind::Run);
        let origins =
            own.filter_map(|stint| Some((origin(stint.note.as_ref()?), &stint.records.units)));
        let by_origin = origins.into_group_map().into_values();
        let unions =
            by_origin.map(|sets| UnitSet::union(sets.into_iter().flat_map(UnitSet::ranges)));
        let ranges = unions.flat_map(|union| Vec::from_iter(union.ranges()));
        let (_, shared) = Gatherer::from_iter(ranges).finish();
        let stated = stints().filter(is_whole).map(|stint| stated(&stint.repeats));
        stated.fold(shared.len(), u64::max).min(repeated)
    };
    Repeats {
        units: repeated,
        other_host: on_several(|run| &run.host, |repeats| repeats.other_host),
        other_kernel: on_several(|run| &run.kernel, |repeats| repeats.other_kernel),
        ..Repeats::default()
    }
}

/// For each machine whose runs have checked themselves, by name.
pub(super) fn host_checks(ledgers: &[Ledger]) -> Vec<HostChecks> {
    let of_runs = distinct(ledgers).into_iter().map(|(note, Tally { guards, .. })| HostChecks {
        host: note.map(|note| note.host).unwrap_or_default(),
        recounted: guards.recounted,
        memory_faults: guards.memory_faults,
        pieces_checked: guards.gpu.checked,
        wrong: Vec::new(),
    });
    let of_findings = findings(ledgers).into_iter().map(|finding| HostChecks {
        host: finding.host.clone(),
        wrong: vec![finding.clone()],
        ..HostChecks::default()
    });
    HostChecks::by_host(of_runs.chain(of_findings))
}

impl HostChecks {
    /// Adds up those of each machine, as of several jobs, and leaves out any that checked nothing.
    pub fn by_host(all: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut hosts = BTreeMap::<String, Self>::new();
        for Self { host, recounted, wrong, memory_faults, pieces_checked } in all {
            let sum = hosts.entry(host).or_default();
            sum.recounted = sum.recounted.saturating_add(recounted);
            sum.memory_faults = sum.memory_faults.saturating_add(memory_faults);
            sum.pieces_checked = sum.pieces_checked.saturating_add(pieces_checked);
            sum.wrong.extend(wrong);
        }
        hosts.retain(|_, checks| *checks != Self::default());
        hosts.into_iter().map(|(host, checks)| Self { host, ..checks }).collect()
    }
}
