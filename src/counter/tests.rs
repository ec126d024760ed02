//! Faults that are injected into real runs. No wrong total may get out.

use std::path::Path;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::assignment::Portion;
use super::session::Session;
use super::{Counter, Outcome};
use crate::board::Board;
use crate::color_split::fillers::Filler;
use crate::color_split::fillers::popcount::sabotage::{Fault, Saboteur};
use crate::error::{Error, Result};
use crate::evidence::{Ledgers, Merged};
use crate::job::Algorithm;
use crate::job::plan::Plan;
use crate::job::shard::Shard;

fn counter(n: u32, ledger: &Path) -> Counter {
    let counter = Counter::new(Board::new(n).unwrap()).algorithm(Algorithm::ColorSplit);
    counter.filler(Filler::Popcount).ledger(ledger).threads(2).seed(1)
}

/// A run that audits itself from its start.
fn run(counter: &Counter, saboteur: Option<Saboteur>) -> Result<Outcome> {
    let mut session = Session::open(counter, Portion::Own)?;
    session.audit.first_after = Duration::ZERO;
    if let (Plan::ColorSplit(work), Some(saboteur)) = (&session.task.plan, saboteur) {
        work.sabotage(saboteur);
    }
    session.run()
}

#[test]
fn a_flipped_bit_is_noticed_and_every_unit_is_still_right() {
    let folder = tempfile::tempdir().unwrap();
    let clean = folder.path().join("clean");
    counter(16, &clean).count().unwrap();
    let report = Ledgers::read(&[clean]).unwrap().report().unwrap();
    assert_eq!(report.host_checks, []);
    for (fault, seed) in itertools::iproduct!([Fault::Store, Fault::Waiting], 0..4) {
        let path = folder.path().join(format!("{fault:?}-{seed}"));
        let warnings = Arc::new(Mutex::new(String::new()));
        let heard = Arc::clone(&warnings);
        let counter =
            counter(16, &path).on_warning(move |text| heard.lock().unwrap().push_str(text));
        run(&counter.self_audit(0.0), Some(Saboteur::new(fault, seed))).unwrap();
        let flipped = Ledgers::read(&[path]).unwrap().report().unwrap();
        assert_eq!(flipped.sha256, report.sha256, "{fault:?}, seed {seed}");
        assert!(flipped.host_checks[0].memory_faults > 0);
        assert!(warnings.lock().unwrap().contains("is suspect"));
    }
}

#[test]
fn a_kernel_that_miscounts_voids_its_run_until_the_work_is_done_again() {
    let folder = tempfile::tempdir().unwrap();
    let [bad, other, copy, merged] =
        ["bad", "other", "copy", "merged"].map(|it| folder.path().join(it));
    let shard = |path: &Path, index| counter(19, path).shard(Shard::new(index, 2).unwrap());
    shard(&other, 1).run().unwrap();
    // A shard has no total that a published count could show to be wrong.
    let failed = run(&shard(&bad, 0).self_audit(1.0), Some(Saboteur::new(Fault::Kernel, 1)));
    let Err(Error::Mismatch(message)) = failed else { panic!("{failed:?}") };
    let text = std::fs::read_to_string(&bad).unwrap();
    let without_finding = text.lines().filter(|line| !line.starts_with("fault"));
    std::fs::write(&copy, without_finding.map(|line| format!("{line}\n")).collect::<String>())
        .unwrap();

    let all = || Ledgers::read(&[&bad, &other, &copy]).unwrap();
    let finding = all().host_checks()[0].wrong[0].clone();
    assert!(message.contains(&finding.to_string()) && finding.recorded != finding.recounted);
    assert!(
        matches!(all().merge(), Err(Error::Mismatch(text)) if text.contains("resume the count"))
    );

    shard(&bad, 0).run().unwrap();
    assert!(matches!(all().merge(), Ok(Merged::Total(count)) if count.total == 4_968_057_848));
    all().write_merged(std::fs::File::create(&merged).unwrap()).unwrap();
    let report = Ledgers::read(&[&merged, &copy]).unwrap().report().unwrap();
    assert_eq!((&report.host_checks[0].wrong[..], report.repeated_units), (&[finding][..], 0));
}

#[test]
fn a_kernel_that_miscounts_is_found_without_a_ledger() {
    let counter = Counter::new(Board::new(19).unwrap()).filler(Filler::Popcount).self_audit(1.0);
    let failed = run(&counter.threads(2).seed(2), Some(Saboteur::new(Fault::Kernel, 2)));
    assert!(matches!(failed, Err(Error::Mismatch(text)) if text.contains("but its audit counts")));
}

#[test]
fn every_algorithm_recounts_its_own_units_unless_that_is_turned_off() {
    let folder = tempfile::tempdir().unwrap();
    for (n, algorithm) in
        [(16, Algorithm::Backtrack), (18, Algorithm::ColorSplit), (14, Algorithm::Sparse)]
    {
        for share in [0.0, 0.5] {
            let path = folder.path().join(format!("{algorithm}-{share}"));
            run(&counter(n, &path).algorithm(algorithm).self_audit(share), None).unwrap();
            let checks = Ledgers::read(&[path]).unwrap().host_checks();
            assert_eq!(checks.is_empty(), share == 0.0, "{algorithm}");
            assert!(checks.iter().all(|host| host.recounted > 0 && host.wrong.is_empty()));
        }
    }
    assert!(matches!(Counter::default().self_audit(1.5).count(), Err(Error::Invalid(_))));
}

#[test]
fn the_self_test_names_a_unit_that_differs() {
    let mut case = Counter::default().cases().unwrap().remove(1);
    case.pinned[0].1 = &[(6216, 2825), (6217, 4633)];
    let differences = case.run().unwrap().differences;
    assert_eq!(differences, ["mismatch: unit 6217 of size 18 came to 4632, but is 4633"]);
}
