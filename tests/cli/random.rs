//! `list --random`, and `--any` with a seed.

use std::collections::HashMap;

use crate::ledger::falsify;
use crate::shell::Shell;

/// Requires that counts spread about their expected values as chance would have it: Pearson's
/// statistic must lie within five standard deviations of its mean.
#[track_caller]
fn assert_fits(seen_and_expected: impl Iterator<Item = (f64, f64)>, what: &str) {
    let terms = Vec::from_iter(
        seen_and_expected.map(|(seen, expected)| (seen - expected).powi(2) / expected),
    );
    let (statistic, freedom) = (terms.iter().sum::<f64>(), terms.len() as f64 - 1.0);
    assert!(
        (statistic - freedom).abs() <= 5.0 * (2.0 * freedom).sqrt() + 1e-9,
        "{what}: {statistic} for {freedom}"
    );
}

#[test]
fn every_algorithm_draws_every_solution_equally_often() {
    const EACH: usize = 200;
    let methods = [
        "color-split",
        "backtrack",
        "backtrack --split-rows 1",
        "backtrack --split-rows 5",
        "sparse",
    ];
    // Sizes 5, 6 and 7 have symmetric solutions, and a few blocked squares make negative terms.
    let boards = [
        "5",
        "6",
        "7",
        "8",
        "9",
        "8 --queens c3",
        "8 --blocked a1,d4",
        "9 --blocked e5,b2,c9",
        "9 --blocked a1-i9",
        "9 --queens e5 --blocked a2",
    ];
    for (board, method) in itertools::iproduct!(boards, methods) {
        let shell = Shell::new();
        let all = shell.run(&format!("list {board} -f columns")).ok();
        shell.run(&format!("count {board} --algorithm {method} --ledger l")).ok();
        let draws = EACH * all.lines().count();
        let drawn =
            shell.run(&format!("list --ledger l --random {draws} --seed 1 -f columns")).ok();
        let mut seen: HashMap<&str, f64> = all.lines().map(|line| (line, 0.0)).collect();
        drawn.lines().for_each(|line| *seen.get_mut(line).expect("a solution") += 1.0);
        assert_eq!(drawn.lines().count(), draws);
        assert_fits(seen.values().map(|&seen| (seen, EACH as f64)), &format!("{board}, {method}"));
    }
}

#[test]
fn squares_are_used_as_often_as_their_counts_say() {
    const DRAWS: usize = 20_000;
    let shell = Shell::new();
    for n in [16, 17] {
        let table = shell.run(&format!("count {n} --by-square")).ok();
        let drawn = shell.run(&format!("list {n} --random {DRAWS} --seed 2 -f columns")).ok();
        assert_eq!(shell.pipe(&drawn, "check").number(), DRAWS as u128);
        let mut seen = vec![0.0; n * n];
        for (i, column) in drawn.split_whitespace().enumerate() {
            seen[i % n * n + column.parse::<usize>().unwrap()] += 1.0;
        }
        let counts =
            Vec::from_iter(table.split_whitespace().map(|count| count.parse::<f64>().unwrap()));
        let scale = DRAWS as f64 / counts[..n].iter().sum::<f64>();
        assert_fits(
            seen.into_iter().zip(counts).map(|(seen, count)| (seen, scale * count)),
            &format!("n = {n}"),
        );
    }
}

#[test]
fn a_seed_repeats_the_output_with_any_threads_and_kernel() {
    let shell = Shell::new();
    for what in
        ["15 --random 50", "12 --blocked a1 --random 50", "40 --any", "20 --queens c3 --any"]
    {
        let list = |more: &str| shell.run(&format!("list {what} {more}")).ok();
        let first = list("--seed 5");
        assert_eq!([&list("--seed 5 -t 1"), &list("--seed 5 -t 7 --kernel portable")], [&first; 2]);
        assert_ne!(list("--seed 6"), first);
        shell.pipe(first, "check").ok();
    }
    let ran = shell.run("list 10 --random 4 -f leetcode").exits(0, "note: --seed ");
    let seed = ran.err.split(' ').nth(2).unwrap();
    assert_eq!(shell.run(&format!("list 10 --random 4 -f leetcode --seed {seed}")).ok(), ran.out);
}

#[test]
fn what_cannot_be_drawn_gets_a_note_or_an_error() {
    let shell = Shell::new();
    shell.run("list 3 --random 2").fails(0, "there is no solution");
    shell.run("list 4 --blocked b4,c4 --random 2").fails(0, "there is no solution");
    assert_eq!(shell.run("list 0 --random 2 -f leetcode").ok(), "[[],[]]\n");
    assert_eq!(shell.run("list 8 --random 0 --seed 1").fails(0, "").err, "");
    shell.run("list 26 --random 1 --time-limit 100ms").fails(3, "stopped");

    shell.run("count 10 --shard 0/2 --ledger half").ok();
    shell.run("count 10 --shard 1/2 --ledger rest").ok();
    for (args, cause) in [
        ("8 --random 2 --unique", "--unique"),
        ("8 --seed 2", "a seed serves only"),
        ("8 --any --seed 2 --fixed-by half-turn", "a seed serves only"),
        ("40 --random 2", "--any --seed"),
        ("--random 2 --ledger half", "not finished"),
        ("9 --random 2 --ledger half rest", "ledger of size 10"),
        ("--random 2 --ledger half rest -o rest", "is a ledger"),
    ] {
        shell.run(&format!("list {args}")).fails(2, cause);
    }
    assert_eq!(shell.run("list --random 3 --ledger half rest -f columns").ok().lines().count(), 3);

    shell.run("count 10 --blocked a1 --algorithm backtrack --ledger l").ok();
    shell.write("l", falsify(&shell.read("l")).0);
    shell.run("list --random 5000 --seed 1 --ledger l").fails(1, "the reference counts");
}

#[test]
fn a_folder_gives_draws_from_its_one_finished_board() {
    let shell = Shell::new();
    let draw = |source: &str| shell.run(&format!("list --random 3 --seed 5 {source}"));
    shell.run("count 9..10 --ledger-dir q --shard 0/2").ok();
    draw("--ledger q").fails(2, "no finished board");
    shell.run("count 9 --ledger-dir q --shard 1/2").ok();
    assert_eq!(draw("--ledger q").ok(), draw("9").ok());
    shell.run("count --ledger-dir q").ok();
    draw("--ledger q").fails(2, "2 finished boards");
    assert_eq!(shell.run("list 10 --random 3 --seed 5 --ledger q").ok(), draw("10").ok());
}

#[test]
fn a_long_draw_says_its_cost_first() {
    let log = Shell::new().run("list 26 --random 1 --time-limit 1s -t 1").fails(3, "stopped").err;
    let is_long = log.contains(" h\n") || log.contains(" days\n");
    assert!(log.contains("may take very roughly") && is_long, "{log}");
}

#[cfg(target_os = "linux")]
#[test]
fn many_draws_fit_in_little_memory_and_are_the_same() {
    let (shell, draw) = (Shell::new(), "list 8 --random 1100000 --seed 1 -f columns -t 2");
    let limited =
        crate::shell::finish(shell.script(&format!("ulimit -v 100000; exec \"$0\" {draw}")));
    assert!(limited.ok() == shell.run(draw).ok());
}

/// People publish seeds, so these must never change.
#[test]
fn a_seed_gives_what_it_gave_in_earlier_releases() {
    let shell = Shell::new();
    for (options, drawn) in [
        ("8 --random 2 --seed 1", "4 0 3 5 7 1 6 2\n4 6 0 2 7 5 3 1\n"),
        ("16 --random 1 --seed 2", "7 5 13 8 1 14 6 2 0 12 4 9 11 15 10 3\n"),
        ("10 --blocked c3,f6 --random 1 --seed 3", "5 7 2 6 3 9 0 8 4 1\n"),
        ("12 --any --seed 4", "10 6 1 9 7 3 0 2 8 5 11 4\n"),
    ] {
        assert_eq!(shell.run(&format!("list {options} -f columns")).ok(), drawn);
    }
    shell.run("count 10 --ledger ten").ok();
    assert!(shell.run("audit ten --seed 5 --sample 4").ok().ends_with(": 8 21 25 34\n"));
}
