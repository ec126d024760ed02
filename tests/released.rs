//! A program written against release 4801afd, which uses every public item that it had.
//!
//! Never edit this file to make a change pass: if it fails, users' programs fail too.

use std::collections::{BTreeSet, HashSet};
use std::error::Error as _;
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::ops::ControlFlow;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::time::Duration;

use nqueens::{
    Algorithm, Audit, Auditor, Board, Count, Counter, Error, Estimate, Format, Kernel, Ledgers,
    Lister, MAX_SIZE, MAX_THREADS, Merged, Outcome, Progress, Projection, Result, Run, Shard,
    Share, Solution, Square, Status,
};

const HOUR: Duration = Duration::from_secs(3600);

fn flag() -> Arc<AtomicBool> {
    Arc::default()
}

fn watch(Progress { done, elapsed, remaining, .. }: Progress) {
    let _: (f64, Duration, Option<Duration>) = (done, elapsed, remaining);
}

#[test]
fn types_keep_their_traits() {
    fn choice<T: Copy + Debug + Default + Eq + Hash + Display + std::str::FromStr<Err = Error>>() {}
    fn result<T: Clone + Debug + Send + Sync + std::panic::UnwindSafe + 'static>() {}
    fn builder<T: Clone + Send + Sync>() {}
    fn shared<T: Send + Sync>() {}
    let _ = [
        choice::<Algorithm>,
        choice::<Kernel>,
        choice::<Format>,
        builder::<Counter>,
        builder::<Lister>,
        shared::<Auditor>,
    ];
    let _ = [
        result::<Count>,
        result::<Run>,
        result::<Outcome>,
        result::<Share>,
        result::<Estimate>,
        result::<Projection>,
    ];
    let _ = [
        result::<Status>,
        result::<Merged>,
        result::<Audit>,
        result::<Progress>,
        result::<Board>,
        shared::<Ledgers>,
        shared::<Error>,
    ];
    assert_eq!(HashSet::from([Board::new(1).unwrap(), Board::new(1).unwrap()]).len(), 1);
    assert_eq!(BTreeSet::from([(Square::new(0, 0), Shard::WHOLE); 2]).len(), 1);
}

#[test]
fn boards_squares_and_names() -> Result<()> {
    assert_eq!((MAX_SIZE, MAX_THREADS), (32_u32, 4096_usize));
    let queen = Square::from_name("b4", 4)?;
    assert!(
        queen == Square { row: 0, column: 1 }
            && queen.name(4) == "b4"
            && queen.attacks(Square::new(1, 2))
    );
    let board = Board::new(4)?.with_queen(queen)?.with_blocked(Square::new(3, 3))?;
    assert_eq!(Board::read_grid(&b".Q..\n....\n....\n...X\n"[..], Some(4))?, board);
    assert!(
        board.size() == 4
            && board.is_constrained()
            && board.queens().eq([queen])
            && board.blocked().count() == 1
    );
    assert_eq!(
        (board.conflict(), board.to_string()),
        (None::<String>, "size 4 with 1 queen (b4) and 1 blocked square (d1)".to_owned())
    );

    assert_eq!(
        [Algorithm::Auto, Algorithm::ColorSplit, Algorithm::Backtrack].map(Algorithm::name),
        ["auto", "color-split", "backtrack"]
    );
    let kernels = [Kernel::Auto, Kernel::Portable, Kernel::Avx2, Kernel::Avx512, Kernel::Neon];
    assert_eq!(kernels.map(Kernel::name), ["auto", "portable", "avx2", "avx512", "neon"]);
    let formats =
        [Format::Grid, Format::Leetcode, Format::Jsonl, Format::Columns, Format::Algebraic];
    assert_eq!(formats.map(Format::name), ["grid", "leetcode", "jsonl", "columns", "algebraic"]);
    assert!(
        Algorithm::ALL.contains(&"backtrack".parse()?)
            && Kernel::ALL.starts_with(&kernels)
            && Format::ALL.starts_with(&formats)
    );
    let shard: Shard = "1/3".parse()?;
    assert!(
        shard == Shard::new(1, 3)?
            && (shard.index(), shard.count()) == (1, 3)
            && shard.to_string() == "1/3"
            && Kernel::Portable.is_supported()
    );
    Ok(())
}

#[test]
fn counting() -> Result<()> {
    assert_eq!(nqueens::count(8)?, 92_u128);
    let counter = Counter::new(Board::new(8)?)
        .threads(2)
        .algorithm(Algorithm::Backtrack)
        .kernel(Kernel::Portable)
        .split_rows(2)
        .symmetry(false);
    let counter = counter
        .memory(1 << 30)
        .pin(false)
        .time_limit(HOUR)
        .cancel_on(flag())
        .on_progress(watch)
        .on_warning(|_: &str| {});
    counter.validate()?;
    let Count { total, board, unique, run, .. } = counter.clone().unique(true).count()?;
    let Run { algorithm, kernel, threads, split_rows, wall, cpu, busy, .. } = run;
    assert_eq!((total, board.size(), unique), (12, 8, true));
    assert_eq!(
        (algorithm, kernel, threads, split_rows),
        (Algorithm::Backtrack, Kernel::Portable, 2_usize, Some(2_u32))
    );
    assert!(wall < HOUR && busy.len() == 2 && cpu >= busy[0]);
    assert_eq!(counter.count()?.into_unique(Some(flag()))?.total, 12);

    let Share { partial_sum, run, .. } = counter.count_share(2, 2)?;
    assert_eq!((partial_sum, run.threads), (92_i128, 2));
    let Estimate {
        algorithm,
        kernel,
        threads,
        cpu_seconds,
        wall_seconds,
        memory,
        count,
        standard_error,
        samples,
        ..
    } = counter.estimate(HOUR)?;
    assert_eq!(
        (algorithm, kernel, threads, count, standard_error, samples),
        (Algorithm::Backtrack, Kernel::Portable, 2, 92.0_f64, 0.0_f64, None::<usize>)
    );
    assert!(cpu_seconds >= 0.0_f64 && wall_seconds >= 0.0_f64 && memory > 0_u64);
    let Projection { threads, tasks, cpu, wall, memory, .. } = counter.project(4)?;
    assert!(threads == 4 && tasks > 0_usize && wall <= cpu && cpu < HOUR && memory > 0_u64);
    Ok(())
}

#[test]
fn listing() -> Result<()> {
    let first: Vec<String> = nqueens::boards(4)?.remove(0);
    let lister = Lister::new(Board::new(4)?)
        .threads(2)
        .kernel(Kernel::Auto)
        .unique(true)
        .limit(5)
        .one_based(true);
    let lister = lister.time_limit(HOUR).cancel_on(flag()).on_progress(watch);
    let calls: u64 = lister.for_each(|solution: Solution<'_>| {
        assert!(
            solution.columns().len() == 4
                && solution.columns().eq([1_u32, 3, 0, 2])
                && solution.grid() == first
                && solution <= solution
        );
        ControlFlow::Continue(())
    })?;
    let mut text = Vec::new();
    assert_eq!(
        (calls, lister.write(Format::Columns, &mut text)?, lister.boards()?),
        (1, 1_u64, vec![first])
    );
    assert_eq!(text, b"2 4 1 3\n");
    Ok(())
}

#[test]
fn ledgers() -> Result<()> {
    let folder = tempfile::tempdir().unwrap();
    let paths = ["a", "b"].map(|name| folder.path().join(name));
    let counter = Counter::new(Board::new(9)?).algorithm(Algorithm::Backtrack);
    let outcome = counter.clone().ledger(&paths[0]).shard(Shard::new(0, 2)?).run()?;
    assert!(matches!(outcome, Outcome::Shard(shard, Run { .. }) if shard.index() == 0));
    assert!(
        matches!(Ledgers::read(&paths[..1])?.merge()?, Merged::Gaps(shards) if shards == vec![Shard::new(1, 2)?])
    );
    assert!(matches!(
        counter.ledger(&paths[1]).skip(&paths[0]).run()?,
        Outcome::Total(Count { total: 352, .. })
    ));

    let ledgers = Ledgers::read(&paths)?;
    let (board, warnings): (&Board, &[String]) = (ledgers.board(), ledgers.warnings());
    assert!(
        board.size() == 9 && warnings.is_empty() && ledgers.algorithm() == Algorithm::Backtrack
    );
    assert!(matches!(ledgers.merge()?, Merged::Total(Count { total: 352, .. })));
    let (Status { shard, units, units_done, done, wall, cpu, cpu_left, wall_left, .. }, each): (
        _,
        Vec<(&Path, Status)>,
    ) = ledgers.status();
    assert!(
        shard == Shard::WHOLE
            && units_done == units
            && done == 1.0_f64
            && wall.max(cpu) < HOUR
            && each.len() == 2
    );
    assert_eq!([cpu_left, wall_left], [Some(Duration::ZERO); 2]);
    let auditor: Auditor<'_> = ledgers
        .auditor()
        .sample(3)
        .seed(7)
        .threads(1)
        .time_limit(HOUR)
        .cancel_on(flag())
        .on_progress(watch);
    let Audit { seed, recorded, checked, is_finished, differences, .. } = auditor.audit()?;
    assert_eq!(
        (seed, recorded, checked, is_finished, differences),
        (7_u64, units, 3_u64, true, Vec::<String>::new())
    );
    Ok(())
}

#[test]
fn errors() -> Result<()> {
    assert!(matches!(Board::new(33), Err(Error::Invalid(cause)) if cause.contains("32")));
    assert!(matches!(Ledgers::read(&["no such ledger"]), Err(Error::Invalid(_))));
    let counter = Counter::new(Board::new(20)?);
    let missing = Kernel::ALL.iter().find(|kernel| !kernel.is_supported()).unwrap();
    assert!(matches!(counter.clone().kernel(*missing).count(), Err(Error::Invalid(_))));
    assert!(
        matches!(counter.clone().memory(1).count(), Err(Error::Memory { needed, available: 1_u64, .. }) if needed > 1_u64)
    );
    assert!(matches!(
        counter.cancel_on(Arc::new(AtomicBool::new(true))).count(),
        Err(Error::Stopped)
    ));
    let full = Lister::new(Board::new(8)?).write(Format::Grid, &mut [0_u8; 4][..]).unwrap_err();
    assert!(
        full.source().is_some()
            && matches!(full, Error::Io { context, source, .. } if !context.is_empty() && source.kind() == std::io::ErrorKind::WriteZero)
    );
    assert_eq!(Error::Mismatch("differs".to_owned()).to_string(), "differs");
    Ok(())
}
