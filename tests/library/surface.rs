//! What the interface promises beside its counts: traits, names, and the fields of results.

use std::error::Error as _;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nqueens::*;

const HOUR: Duration = Duration::from_secs(3600);

#[test]
fn choices_go_by_their_names_and_values_cross_threads() {
    fn names<T>(all: &[T]) -> String
    where
        T: Copy + Debug + Eq + Hash + Display + std::str::FromStr<Err = Error>,
    {
        assert!(all.iter().all(|&choice| choice.to_string().parse::<T>().unwrap() == choice));
        Vec::from_iter(all.iter().map(T::to_string)).join(" ")
    }
    assert_eq!(names(Algorithm::ALL), "auto color-split backtrack sparse");
    assert_eq!(names(Kernel::ALL), "auto portable avx2 avx512 neon");
    assert_eq!(names(Format::ALL), "grid leetcode jsonl columns algebraic csv");
    assert_eq!(names(Turn::ALL), "half-turn quarter-turn");

    fn value<T: Clone + Debug + Send + Sync + 'static>() {}
    fn shared<T: Send + Sync>() {}
    let _ =
        [value::<Counter>, value::<Lister>, value::<Outcome>, value::<Estimate>, value::<Audit>];
    let _ = [value::<Report>, value::<Status>, shared::<Ledgers>, shared::<Error>];
}

#[test]
fn a_count_says_how_it_was_made() -> Result<()> {
    let counter = Counter::new(Board::new(8)?).threads(2).split_rows(2).symmetry(false);
    let Count { total, unique, checks, run, .. } = counter.clone().unique(true).count()?;
    assert_eq!((total, unique, run.split_rows, run.busy.len()), (12, true, Some(2), 2));
    assert!(checks[0].finding.contains("published") && checks[0].outcome == CheckOutcome::Passed);
    assert!(run.cpu >= run.busy[0]);
    let estimate = counter.estimate(HOUR)?;
    assert_eq!((estimate.count, estimate.standard_error, estimate.samples), (92.0, 0.0, None));
    assert!(estimate.wall_seconds_in_shards(1000) >= estimate.least_wall_seconds);
    Ok(())
}

#[test]
fn a_report_and_an_audit_describe_their_job() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("q8.ledger");
    Counter::new(Board::new(8)?).algorithm(Algorithm::Sparse).ledger(&path).count()?;
    let ledgers = Ledgers::read(&[path])?;
    let Report { sha256, units, repeated_units, repeated_cpu, .. } = ledgers.report()?;
    assert_eq!((sha256.len(), units, repeated_units, repeated_cpu), (64, 8, 0, Duration::ZERO));
    let Status { done, cpu_left, wall_left, is_running, .. } = ledgers.status().0;
    assert!(done == 1.0 && !is_running && [cpu_left, wall_left] == [Some(Duration::ZERO); 2]);
    let Audit { units, share, verdict, .. } = ledgers.auditor().unit(3).audit()?;
    assert!(units == [3] && share == 18.0 / 92.0 && verdict == Verdict::Passed);
    Ok(())
}

#[test]
fn errors_carry_their_figures_and_sources() -> Result<()> {
    let counter = Counter::new(Board::new(20)?);
    let short = counter.clone().memory(1).count();
    assert!(matches!(short, Err(Error::Memory { needed: 2.., available: 1, .. })));
    let cancelled = counter.cancel_on(Arc::new(AtomicBool::new(true))).count();
    assert!(matches!(cancelled, Err(Error::Stopped)));
    let full = Lister::new(Board::new(8)?).write(Format::Grid, &mut [0_u8; 4][..]).unwrap_err();
    assert!(full.source().is_some() && matches!(full, Error::Io { .. }));
    Ok(())
}

#[test]
fn every_form_of_a_list_numbers_its_columns_alike() -> Result<()> {
    for (one_based, first) in [(false, [1, 3, 0, 2]), (true, [2, 4, 1, 3])] {
        let lister = Lister::new(Board::new(4)?).one_based(one_based).limit(1);
        let owned = lister.iter().next().unwrap()?;
        assert!(owned.columns().eq(first) && owned.grid()[0] == ".Q..");
        lister.for_each(|solution| {
            assert!(solution.columns().eq(first));
            std::ops::ControlFlow::Continue(())
        })?;
    }
    Ok(())
}

#[test]
fn a_size_too_large_for_an_empty_board_names_the_way_to_one() {
    assert!(
        Board::new(40).unwrap_err().to_string().contains("`Board::constrained` takes up to 64")
    );
}
