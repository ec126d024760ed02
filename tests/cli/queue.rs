//! Queues of sizes, folders of ledgers, and what `status` says of them.

use crate::shell::{Shell, await_until, finish, seal, signal};

#[cfg(unix)]
#[test]
fn a_queue_goes_on_where_it_stopped_and_merges_to_a_b_file() {
    let shell = Shell::new();
    shell.run("count 8..10 --ledger-dir runs").ok();
    let finished = shell.read("runs/q9.ledger");
    let ran = shell
        .stop_at("count 8..10 26 --ledger-dir runs", "runs/q26.ledger", "\nrun ")
        .exits(3, "saved in runs");
    assert_eq!((&*ran.out, shell.read("runs/q9.ledger")), ("8 92\n9 352\n10 724\n", finished));
    shell.write("runs/notes.txt", "no ledger");
    assert_eq!(shell.run("merge runs").exits(3, "n = 26").out, ran.out);
    assert_eq!(shell.run("merge runs --unique").out, "8 12\n9 46\n10 92\n");
    let sizes: Vec<_> = shell
        .run("status runs --json")
        .json()
        .iter()
        .map(|job| (job["n"].as_u64().unwrap(), job["complete"] == true))
        .collect();
    assert_eq!(sizes, [(8, true), (9, true), (10, true), (26, false)]);
    shell.run("merge runs/q8.ledger runs/q9.ledger").fails(2, "different jobs");
    shell.run("merge runs -o all").fails(2, "one job");
    shell.run("count 8 26 --time-limit 1ms").exits(3, "--ledger-dir");
}

#[test]
fn a_queue_takes_shards_unique_and_json() {
    let shell = Shell::new();
    shell.run("count 7..9 --ledger-dir runs --shard 0/2").ok();
    shell.run("merge runs").fails(3, "1/2");
    shell.run("count 7..9 --ledger-dir runs --shard 1/2").ok();
    assert_eq!(shell.run("merge runs").ok(), "7 40\n8 92\n9 352\n");
    assert_eq!(shell.run("audit runs --json").json().len(), 3);
    assert_eq!(shell.run("count 8 9 --ledger-dir other --unique --json").json()[1]["count"], "46");
    std::fs::create_dir(shell.path().join("empty")).unwrap();
    shell.run("status empty").fails(2, "no ledger");
}

#[test]
fn estimates_add_up_and_no_number_of_shards_beats_start_up() {
    let lines = Shell::new().run("estimate 12..14 --shards 100000 --json").json();
    let cpu = |line: &serde_json::Value| line["cpu_seconds"].as_f64().unwrap();
    assert!(
        (lines[..3].iter().map(cpu).sum::<f64>() - cpu(&lines[3])).abs() < 1e-9
            && lines[3]["total"] == true
    );
    assert!(lines[2]["wall_seconds"].as_f64().unwrap() > cpu(&lines[2]) / 1000.0);
    // With one algorithm the extras grow with the board, and soon cost less than its count.
    let lines = Shell::new().run("estimate 10 20 --algorithm color-split --json").json();
    for extra in ["audit_cpu_seconds", "unique_cpu_seconds"] {
        let [small, large] = [0, 1].map(|line| lines[line][extra].as_f64().unwrap());
        assert!(0.0 < small && small < large && large < cpu(&lines[1]), "{extra}: {lines:?}");
    }
}

/// The first of the two units of a shard of n = 8, which took 11 s.
fn half_done(index: u32) -> String {
    [
        format!("nqueens-ledger 1 n=8 queens=- blocked=- algorithm=backtrack split-rows=1 symmetry=yes units=4 shard={index}/2"),
        format!("run version=0.1.0 kernel=avx2 threads=1 host=nqueens-ledger-{index} started=2026-01-01T00:00:00Z"),
        format!("done {index} 11 {}", 8 + 8 * index),
        "wall 11".to_owned(),
    ]
    .map(|line| seal(&line))
    .concat()
}

#[test]
fn shards_run_side_by_side_and_each_has_its_own_status() {
    let shell = Shell::new();
    shell.write("a", half_done(0));
    shell.write("b", half_done(1));
    let job = &shell.run("status a b --json").json()[0];
    assert_eq!(
        ["wall_seconds_left", "cpu_seconds_left"].map(|name| job[name].as_f64().unwrap().round()),
        [11.0, 22.0]
    );
    let first = &job["ledgers"][0];
    assert!(
        first["host"] == "nqueens-ledger-0"
            && first["updated"] == "2026-01-01T00:00:11Z"
            && first["running"] == false
    );
    shell.run("count 8 --split-rows 1 --ledger whole").ok();
    assert_eq!(&shell.run("status a whole --json").json()[0]["ledgers"][0], first);
}

#[test]
fn skipped_work_is_recorded_and_its_return_announced() {
    let shell = Shell::new();
    shell.run("count 12 --split-rows 2 --shard 0/2 --ledger half").ok();
    shell.run("count 12 --ledger rest --skip half").ok();
    let status = &shell.run("status rest --json").json()[0];
    assert!(
        status["complete"] == false
            && status["ledgers"][0]["units_skipped"] == 28
            && status["ledgers"][0]["done"] == 1.0
    );
    assert_eq!(
        shell.run("count 12 --ledger rest").exits(0, "28 will now be counted again").number(),
        14200
    );
    assert_eq!(shell.run("count 12 --ledger rest").exits(0, "").err, "");
}

#[test]
fn long_lists_of_shards_are_shortened() {
    let shell = Shell::new();
    shell.run("count 16 --shard 2/100 --ledger l").ok();
    shell.run("merge l").fails(3, "left: 0/100 1/100 3-99/100\n");
}

#[cfg(unix)]
#[test]
fn a_pause_is_no_wall_time_and_a_running_job_says_so() {
    let (shell, began) = (Shell::new(), std::time::Instant::now());
    let child = shell.spawn("count 24 -t 1 --ledger l --filler join");
    await_until(|| shell.read("l").contains("\nwall "));
    signal(&child, "STOP");
    assert_eq!(shell.run("status l --json").json()[0]["running"], true);
    let runs = shell.read("l").matches("\nrun ").count();
    // Any gap of over a second is a pause.
    std::thread::sleep(std::time::Duration::from_millis(1100));
    signal(&child, "CONT");
    await_until(|| shell.read("l").matches("\nrun ").count() > runs);
    signal(&child, "TERM");
    finish(child).fails(3, "resume");
    let elapsed = began.elapsed().as_secs_f64();
    let status = &shell.run("status l --json").json()[0];
    assert!(status["running"] == false && status["wall_seconds"].as_f64().unwrap() < elapsed - 1.0);
}

/// What `status` gives for one run of `job` that took 100 CPU seconds for `units` from `first` on.
fn wall_seconds_left(job: &str, run: &str, first: u64, units: usize, wall: &str) -> Option<f64> {
    let lines = [
        format!("nqueens-ledger 1 {job} shard=0/1"),
        format!("run version=0.1.0 kernel=avx2 threads=1 host=example{run}"),
        format!("done {first} 100{}", " 0".repeat(units)),
        format!("wall {wall}"),
    ];
    let shell = Shell::new();
    shell.write("l", lines.map(|line| seal(&line)).concat());
    shell.run("status l --json").json()[0]["wall_seconds_left"].as_f64().map(f64::round)
}

#[test]
fn a_few_units_give_no_time_left_and_set_up_is_no_part_of_the_pace() {
    let job = "n=20 queens=- blocked=- algorithm=backtrack split-rows=4 symmetry=yes units=30880";
    let status = |units, wall| wall_seconds_left(job, "", 0, units, wall);
    assert_eq!(status(4, "100"), None);
    assert_eq!(status(200, "100"), Some(15340.0));
    assert_eq!(status(200, "100 set-up=50"), Some(7670.0));
    assert_eq!(status(200, "100 set-up=95"), None);
}

#[test]
fn the_first_rounds_of_a_block_give_no_time_left() {
    let job =
        "n=26 queens=- blocked=- algorithm=color-split split-rows=- symmetry=yes units=2634840";
    let is_shown = |units, lanes| wall_seconds_left(job, lanes, 1619592, units, "100").is_some();
    assert!(is_shown(1000, ""));
    assert!(!is_shown(1000, " lanes=128"));
    assert!(is_shown(2100, " lanes=128"));
}

#[test]
fn a_family_gets_one_summary_and_lines_only_for_what_is_left() {
    let shell = Shell::new();
    shell.run("count 7 --by-square --ledger-dir q").ok();
    let audit = "recounted 102 of 102 recorded units of 10 jobs (seed 1): none differs\n";
    assert_eq!(shell.run("audit q --seed 1").ok(), audit);
    let status = shell.run("status q").ok();
    assert!(status.lines().count() == 2 && status.contains("10 of 10"), "{status}");

    shell.run("count 8 --by-square --ledger-dir q --shard 0/2").ok();
    let status = shell.run("status q").ok();
    assert!(status.contains("10 of 20") && status.contains("n = 8, d5"), "{status}");
    assert!(!status.contains("n = 7") && !status.contains("whole job"), "{status}");
    let left = shell.run("merge q").exits(3, "10 members have work left").err;
    assert!(left.lines().count() == 9 && !left.contains("n = 7"), "{left}");

    shell.run("count 9 --ledger-dir one --shard 0/2").ok();
    let status = shell.run("status one").ok();
    assert!(status.contains("whole job") && !status.contains("in all"), "{status}");
}

#[test]
fn a_job_that_was_asked_twice_has_one_report() {
    let shell = Shell::new();
    shell.run("count 9 --ledger-dir q").ok();
    shell.run("count 9 --ledger-dir q --unique").ok();
    let page = shell.run("merge q --report").ok();
    assert_eq!(page.matches("SHA-256").count(), 1);
    assert!(["352", "46", "no audit is recorded"].iter().all(|it| page.contains(it)), "{page}");
}

#[test]
fn the_time_left_follows_from_how_many_shards_have_run_at_a_time() {
    // Each of the 8 shards has one unit, and 3 have taken 100 s each.
    let finished = |index: u32, started: u32| {
        let job = "n=8 queens=- blocked=- algorithm=backtrack split-rows=1 symmetry=no units=8";
        let started = format!("2027-01-01T00:{:02}:00Z", started);
        let lines = [
            format!("nqueens-ledger 1 {job} shard={index}/8"),
            format!("run version=0.1.0 kernel=avx2 threads=1 host=h started={started} id={index}"),
            format!("done {index} 100 1"),
            "wall 100".to_owned(),
        ];
        lines.map(|line| seal(&line)).concat()
    };
    for (minutes, at_a_time, left) in [([0, 2, 4], 1, 500.0), ([0, 0, 0], 3, 500.0 / 3.0)] {
        let shell = Shell::new();
        (0..).zip(minutes).for_each(|(i, at)| shell.write(&format!("{i}.ledger"), finished(i, at)));
        let job = &shell.run("status . --json").json()[0];
        assert!((job["wall_seconds_left"].as_f64().unwrap() - left).abs() < 0.1, "{job}");
        assert!(shell.run("status .").ok().contains(&format!("assumes {at_a_time} shard")));
    }
}
