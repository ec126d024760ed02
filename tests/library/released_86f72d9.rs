//! A program written against release 86f72d9, which uses every public item that it added.
//!
//! Never edit this file to make a change pass: if it fails, users' programs fail too.

use std::collections::{BTreeSet, HashSet};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use nqueens::{
    Algorithm, Audit, Board, Check, CheckOutcome, Counter, Difference, Error, ErrorKind, Estimate,
    Ledgers, Lister, MAX_CONSTRAINED_SIZE, Merged, OwnedSolution, Report, Result, RunNote,
    Schedule, Shard, Solutions, Span, Square, Status, Turn, Verdict, cpus, published_count,
};

#[test]
fn types_keep_their_traits() {
    fn choice<T: Copy + Debug + Eq + Hash + Display + std::str::FromStr<Err = Error>>() {}
    fn label<T: Copy + Debug + Eq + Hash + Send + Sync>() {}
    fn value<T: Clone + Debug + PartialEq + Send + Sync + 'static>() {}
    fn sent<T: Debug + Send>() {}
    let _ = [choice::<Turn>, choice::<Schedule>];
    let _ = [label::<ErrorKind>, label::<CheckOutcome>, label::<Verdict>];
    let _ = [value::<Span>, value::<Check>, value::<RunNote>, value::<Difference>];
    let _ = [value::<OwnedSolution>, sent::<Solutions>, sent::<Report>, sent::<Ledgers>];
    let _ = [sent::<Counter>, sent::<Lister>];
    assert_eq!((Schedule::default(), RunNote::default().threads), (Schedule::Dynamic, 0));
    assert_eq!([Turn::Half, Turn::Quarter].map(Turn::name), ["half-turn", "quarter-turn"]);
    assert!([Schedule::Static, Schedule::Cyclic].iter().all(|one| Schedule::ALL.contains(one)));
    let kinds = HashSet::from([
        ErrorKind::LedgerLocked,
        ErrorKind::FileNotFound,
        ErrorKind::UnsupportedKernel,
        ErrorKind::Invalid,
        ErrorKind::Memory,
        ErrorKind::Stopped,
        ErrorKind::Mismatch,
        ErrorKind::Io,
    ]);
    assert!(kinds.contains(&Board::new(65).unwrap_err().kind()));
    assert_ne!(CheckOutcome::Confirms, CheckOutcome::Disputes);
    assert!(![Verdict::Failed, Verdict::Stopped].contains(&Verdict::NothingRecorded));
}

#[test]
fn large_boards_and_lists() -> Result<()> {
    let (largest, threads): (u32, usize) = (MAX_CONSTRAINED_SIZE, cpus());
    let board = Board::constrained(largest, [Square::new(0, 1)], [Square::new(5, 5)])?;
    assert!(threads > 0 && board.size() == 64);
    assert_eq!(Counter::new(board.clone()).implied_algorithm(), Algorithm::Sparse);
    let mut found: Solutions = Lister::new(board).any(true).iter();
    assert_eq!(found.next().unwrap()?.columns().next(), Some(1_u32));

    let board = Board::read(&b"letting n = 4 letting blocks = [[1,2]]"[..], None, |_: &str| {})?;
    let solutions = Lister::new(board).iter().collect::<Result<BTreeSet<OwnedSolution>>>()?;
    assert_eq!(solutions.first().unwrap().grid(), ["..Q.", "Q...", "...Q", ".Q.."]);
    Ok(())
}

#[test]
fn counts_and_estimates() -> Result<()> {
    let board = Board::new(8)?;
    let counter = Counter::new(board.clone()).exact_board(true).seed(1_u64).threads(1);
    let count = counter.clone().schedule(Schedule::Static).timeline(true).count()?;
    assert_eq!((counter.board(), Some(count.total)), (&board, published_count(8)));
    let (Check { finding, outcome, .. }, Span { start, end, is_set_up, .. }) =
        (count.checks[0].clone(), count.run.timeline[0][0]);
    assert!(finding.contains("published") && outcome == CheckOutcome::Passed);
    assert!(Duration::ZERO <= start && start <= end && !is_set_up);
    assert_eq!(counter.unique_from(count)?.total, 12);
    let turned = counter.count_fixed_by(Turn::Half)?;
    assert_eq!((turned.total, turned.fixed_by), (4, Some(Turn::Half)));
    let timeline: Vec<Vec<Span>> = counter.project(3)?.timeline;
    assert_eq!(timeline.len(), 3);

    let estimate = counter.estimate(Duration::from_secs(3600))?;
    let Estimate { least_wall_seconds, audit_cpu_seconds, unique_cpu_seconds, .. } = estimate;
    let _: (f64, Option<f64>) = (audit_cpu_seconds, unique_cpu_seconds);
    assert!(estimate.wall_seconds_in_shards(1000_u32) >= least_wall_seconds);
    Ok(())
}

#[test]
fn folders_reports_and_audits() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("q8.ledger");
    Counter::new(Board::new(8)?).algorithm(Algorithm::Sparse).ledger(&path).count()?;
    assert_eq!(Counter::resume(&path)?.count()?.total, 92);

    let jobs: Vec<Ledgers> = Ledgers::read_jobs(&[folder.path()])?;
    assert!(matches!(jobs[0].merge()?, Merged::Total(count) if count.total == 92));
    let Status { shard, units_skipped, is_running, host, updated, .. } = jobs[0].status().0;
    let _: (u64, Option<String>, Option<SystemTime>) = (units_skipped, host, updated);
    assert!(shard == Shard::WHOLE && !is_running);

    let Report { sha256, units, repeated_units, repeated_cpu, runs, .. } = jobs[0].report()?;
    assert_eq!((sha256.len(), units, repeated_units, repeated_cpu), (64, 8, 0_u64, Duration::ZERO));
    let RunNote { version, commit, kernel, threads, host, started, .. } = runs[0].clone();
    let _: ([String; 3], Option<String>, usize, Option<SystemTime>) =
        ([version, kernel, host], commit, threads, started);
    let mut merged = Vec::new();
    jobs[0].write_merged(&mut merged)?;
    assert!(merged.starts_with(b"nqueens-ledger 1 n=8 "));

    let Audit { units, share, wrong, verdict, .. } = jobs[0].auditor().unit(3_u64).audit()?;
    assert!(units == [3] && share == 18.0 / 92.0 && verdict == Verdict::Passed);
    let fields = |Difference { path, line, unit, recorded, recounted, .. }| {
        let fields: (PathBuf, [u64; 2], [i128; 2]) = (path, [line, unit], [recorded, recounted]);
        fields
    };
    assert_eq!(wrong.into_iter().map(fields).count(), 0);
    Ok(())
}
