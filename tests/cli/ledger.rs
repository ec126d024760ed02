//! Stopping, resuming, shards, merging and audits, through the real binary.

use crate::shell::{COUNTS, Shell, await_until, finish, made_up_ledger, seal, signal};
use fastrand::Rng;
use nqueens::{Board, Counter, Ledgers, Merged};

/// Every algorithm, on empty and constrained boards.
const JOBS: [(&str, u128); 5] = [
    ("8 --algorithm sparse --blocked a1", 88),
    ("12 --algorithm color-split", 14200),
    ("11 --algorithm backtrack --split-rows 3", 2680),
    ("8 --algorithm color-split --blocked a1", 88),
    ("8 --algorithm backtrack --blocked a1", 88),
];

/// Raises the last count on the first record's line, keeping its checksum valid. Returns the new
/// text and the line's number.
pub fn falsify(ledger: &str) -> (String, usize) {
    let (index, line) =
        ledger.lines().enumerate().find(|(_, line)| line.starts_with("done")).unwrap();
    let (start, count) = line.rsplit_once(' ').unwrap().0.rsplit_once(' ').unwrap();
    let wrong = seal(&format!("{start} {}", count.parse::<i128>().unwrap() + 8));
    (ledger.replace(&format!("{line}\n"), &wrong), index + 1)
}

/// Each run is cut short as soon as its ledger shows that it has begun, or has saved some work. The
/// job is far too large to end first, on any machine.
#[cfg(unix)]
#[test]
fn a_count_that_is_stopped_and_killed_keeps_right_work() {
    for job in [
        "21 --algorithm backtrack",
        "23 --filler popcount",
        "23 --filler join",
        "23 --filler search",
    ] {
        let shell = Shell::new();
        // A test that runs in the background may inherit INT and HUP as ignored, so it leaves them
        // out.
        for (name, sign) in [("TERM", "\nrun "), ("KILL", "\ndone "), ("USR1", "\ndone ")] {
            let (before, child) =
                (shell.read("l"), shell.spawn(&format!("count {job} --ledger l -t 1")));
            await_until(|| shell.read("l").matches(sign).count() > before.matches(sign).count());
            signal(&child, name);
            let ran = finish(child);
            assert_eq!((ran.code, &*ran.out), ((name != "KILL").then_some(3), ""), "{}", ran.err);
        }
        assert_eq!(shell.read("l").contains(" lanes="), job.contains("popcount"));
        shell.run("merge l").fails(3, "no total");
        let audit = shell.run("audit l --sample 4 --seed 1 --json").json().remove(0);
        assert_eq!(audit["units_recorded"], shell.run("status l --json").json()[0]["units_done"]);
    }
}

/// A kill can leave a ledger at any length, and each filler must finish from there.
#[test]
fn a_count_that_was_killed_comes_out_right() {
    for job in ["--algorithm backtrack", "--filler popcount", "--filler join", "--filler search"] {
        let (shell, command) = (Shell::new(), format!("count 16 {job} --ledger l"));
        shell.run(&command).ok();
        for threads in [1, 3] {
            let ledger = shell.read("l");
            shell.write("l", &ledger[..ledger.len() / 2]);
            shell.run("merge l").fails(3, "no total");
            assert_eq!(shell.run(&format!("{command} -t {threads}")).number(), COUNTS[16]);
        }
        assert_eq!(shell.run("merge l").number(), COUNTS[16]);
    }
}

#[test]
fn a_ledger_cut_at_any_byte_resumes() {
    let shell = Shell::new();
    for shard in ["0/2", "1/2"] {
        shell
            .run(&format!(
                "count 7 --algorithm color-split --shard {shard} --ledger {}",
                &shard[..1]
            ))
            .ok();
    }
    let lines = shell.read("0") + shell.read("1").split_once('\n').unwrap().1;
    let (header, records) = lines.split_once('\n').unwrap();
    let whole = seal(&header.rsplit_once(' ').unwrap().0.replace("0/2", "0/1")) + records;
    let path = shell.path().join("cut");
    for cut in 0..=whole.len() {
        shell.write("cut", &whole[..cut]);
        let counter = Counter::new(Board::new(7).unwrap()).ledger(&path).threads(1);
        let count = counter.on_warning(|warning| panic!("{warning}")).count().unwrap();
        assert_eq!(count.total, 40, "cut at {cut}");
        assert!(cut <= header.len() || shell.read("cut").starts_with(&whole[..cut]));
        let ledgers = Ledgers::read(&[&path]).unwrap();
        assert!(matches!(ledgers.merge(), Ok(Merged::Total(count)) if count.total == 40));
        assert!(ledgers.warnings().is_empty(), "cut at {cut}");
    }
}

#[test]
fn a_damaged_record_is_reported_and_recomputed() {
    let random = &mut Rng::with_seed(2);
    for (job, expected) in JOBS {
        let shell = Shell::new();
        shell.run(&format!("count {job} --ledger l")).ok();
        let whole = shell.read("l");
        for _ in 0..10 {
            let mut bytes = whole.clone().into_bytes();
            bytes[random.usize(whole.find("done").unwrap()..whole.find("\nwall").unwrap())] ^=
                1 << random.u8(..8);
            shell.write("l", bytes);
            shell.run("merge l").fails(3, "damaged");
            assert_eq!(shell.run("count --ledger l").exits(0, "damaged").number(), expected);
        }
    }
}

#[test]
fn a_ledger_saved_by_an_editor_still_opens() {
    let shell = Shell::new();
    shell.run("count 12 --ledger l").ok();
    shell.write("l", format!("\u{feff}{}", shell.read("l").replace('\n', " \r\n\r\n").trim_end()));
    assert_eq!(shell.run("merge l").exits(0, "").err, "");
    assert_eq!(shell.run("count 12 --ledger l").number(), 14200);
}

#[test]
fn a_wrong_file_is_refused_and_untouched() {
    let shell = Shell::new();
    shell
        .run("count 10 --algorithm backtrack --split-rows 2 --blocked a1 --shard 0/2 --ledger l")
        .ok();
    let ledger = shell.read("l");
    for (text, args, cause) in [
        (&*ledger, "11", "size"),
        (&ledger, "--algorithm color-split", "algorithm"),
        (&ledger, "--split-rows 3", "split rows"),
        (&ledger, "10 --blocked a2", "blocked"),
        (&ledger, "--shard 1/2", "shard 0/2"),
        (&ledger, "--unique", "unique"),
        (&ledger.replace("ledger 1", "ledger 2"), "10", "newer"),
        (&ledger.replace("n=10", "n=11"), "11", "header"),
        ("my notes\n", "10", "not an nqueens ledger"),
        ("my notes", "10", "not an nqueens ledger"),
    ] {
        shell.write("l", text);
        shell.run(&format!("count {args} --ledger l")).fails(2, cause);
        assert_eq!(shell.read("l"), text);
    }
    shell.run("count 10 --ledger .").fails(2, "not a regular file");
}

#[test]
fn what_the_command_leaves_out_comes_from_the_header() {
    let shell = Shell::new();
    shell.run("count 15 --no-symmetry --split-rows 4 --ledger l").ok();
    shell.write("l", shell.read("l").split_inclusive('\n').next().unwrap());
    let line = &shell.run("count 15 --ledger l --json -t 3").json()[0];
    assert!(
        line["count"] == "2279184" && line["algorithm"] == "backtrack" && line["split_rows"] == 4
    );
    let again = &shell.run("count 15 --ledger l --json --unique").json()[0];
    assert!(again["count"] == "285053" && again["cpu_seconds"].as_f64() > Some(0.0));
    let both = format!("# all solutions\n15 {}\n# unique solutions\n15 285053\n", COUNTS[15]);
    assert_eq!(shell.run("merge l").ok(), both);
}

#[cfg(unix)]
#[test]
fn a_running_job_locks_its_ledger_shows_its_status_and_survives_nohup() {
    let shell = Shell::new();
    let child = shell.script("trap '' HUP; exec $0 count 23 -t 1 --ledger l --filler join");
    await_until(|| shell.read("l").contains("\nrun "));
    signal(&child, "HUP");
    await_until(|| shell.read("l").contains("\nwall "));
    shell.run("count 23 --ledger l").fails(2, "another process");
    let status = &shell.run("status l --json").json()[0];
    assert!(
        status["complete"] == false
            && status["done"].as_f64() > Some(0.0)
            && status["cpu_seconds_left"].as_f64() > Some(0.0)
    );
    signal(&child, "TERM");
    finish(child).fails(3, "resume");
}

#[cfg(unix)]
#[test]
fn a_full_disk_stops_the_run_and_leaves_the_ledger_usable() {
    let shell = Shell::new();
    finish(shell.script("ulimit -f 4; exec $0 count 16 --ledger l")).fails(1, "cannot write l");
    assert_eq!(shell.run("count 16 --ledger l").number(), COUNTS[16]);
}

#[test]
fn shards_merge_in_any_order_once_all_are_done() {
    let random = &mut Rng::with_seed(3);
    for (job, expected) in JOBS {
        let shell = Shell::new();
        let run = |shard: &str, name: &str| {
            assert_eq!(shell.run(&format!("count {job} --shard {shard} --ledger {name}")).ok(), "")
        };
        run("0/3", "a");
        run("2/3", "b");
        shell.run("merge a b").fails(3, "left: 1/3\n");
        run("1/6", "c");
        assert!(
            shell
                .run("merge a b c --json")
                .exits(3, "left: 4/6\n")
                .out
                .contains("\"complete\":false")
        );
        run("4/6", "d");
        run("0/2", "repeat");
        let mut names = ["a", "b", "c", "d", "repeat", "a"];
        for _ in 0..4 {
            random.shuffle(&mut names);
            assert_eq!(shell.run(&format!("merge {}", names.join(" "))).number(), expected);
        }
        assert!(shell.run("status a b c d").ok().contains("whole job"));

        shell.write("repeat", falsify(&shell.read("repeat")).0);
        shell.run("merge a b c d repeat").fails(1, "disagree");
        shell.run("count 9 --ledger other").ok();
        shell.run("merge a other").fails(2, "different jobs");
    }
}

#[test]
fn skip_leaves_out_finished_work() {
    let shell = Shell::new();
    shell.run("count 12 --split-rows 2 --shard 0/2 --ledger half").ok();
    assert_eq!(shell.run("count 12 --ledger rest --skip half").number(), 14200);
    shell.run("merge rest").fails(3, "no total");
    let units = |name: &str| {
        shell.run(&format!("audit {name} --json")).json()[0]["units_recorded"].as_u64().unwrap()
    };
    assert_eq!(units("half") + units("rest"), 55);
    assert_eq!(shell.run("merge half rest --unique").number(), 1787);
    shell.run("count 13 --ledger new --skip half").fails(2, "another job");
    shell.write("blank", "");
    shell.run("count 12 --ledger new --skip blank missing").exits(2, "holds no work");
}

#[test]
fn audit_finds_a_wrong_count_with_a_valid_checksum() {
    for (job, expected) in JOBS {
        let shell = Shell::new();
        shell.run(&format!("count {job} --ledger l")).ok();
        assert!(shell.run("audit l --sample 5 --seed 1").ok().starts_with("recounted 5 of"));
        let (wrong, line) = falsify(&shell.read("l"));
        shell.write("l", &wrong);
        if !job.contains("blocked") {
            shell.run("merge l").fails(1, "published");
        }
        shell.run("audit l --sample 100000").exits(1, &format!("l line {line}:"));

        let kept = wrong.lines().enumerate().filter(|&(i, _)| i + 1 != line);
        shell.write("l", kept.map(|(_, line)| format!("{line}\n")).collect::<String>());
        assert_eq!(shell.run("count --ledger l").number(), expected);
        shell.run("audit l --time-limit 1h").ok();
    }
}

#[test]
fn totals_above_64_bits_survive() {
    let shell = Shell::new();
    let total = 339_000_000_000_000_000_000;
    shell.write("l", made_up_ledger(30, total));
    assert_eq!(shell.run("merge l").number(), total);
    assert_eq!(shell.run("count 30 --ledger l --json").json()[0]["count"], total.to_string());
}

/// Shards this small are dealt one block or none, and the first units are all zero.
#[test]
fn a_large_job_keeps_its_deal_and_merge_names_shards_by_it() {
    let shell = Shell::new();
    let count =
        |shard: u32, more: &str| shell.run(&format!("count 26 --shard {shard}/200000 {more}"));
    let has_blocks =
        |name: &str| shell.read(name).lines().next().unwrap().contains(" deal=blocks ");
    std::fs::create_dir(shell.path().join("old")).unwrap();
    count(0, "--ledger new").exits(0, "very uneven");
    count(0, "--ledger old/first --deal rings").ok();
    count(1, "--ledger old/second").ok();
    count(2, "--ledger split --skip old/first").ok();
    assert_eq!(
        ["new", "old/first", "old/second", "split"].map(has_blocks),
        [true, false, false, false]
    );
    count(0, "--ledger new --deal rings").fails(2, "was dealt blocks");
    count(0, "--ledger new").ok();

    let gaps = |ledgers: &str| {
        let out = shell.run(&format!("merge {ledgers} --json")).exits(3, "no total").out;
        let job: serde_json::Value = serde_json::from_str(&out).unwrap();
        (
            job["deal"].as_str().unwrap().to_owned(),
            job["unfinished_shards"].as_array().unwrap().len(),
        )
    };
    let (rings, blocks) = (gaps("old"), gaps("new"));
    assert_eq!(rings, ("rings".to_owned(), 2634840 / 26 - 2));
    assert!(blocks.0 == "blocks" && (700..1000).contains(&blocks.1));
    shell.run("merge old new").exits(3, "--deal rings");
}

#[cfg(unix)]
#[test]
fn a_soft_limit_on_cpu_time_stops_a_run_in_order() {
    let shell = Shell::new();
    let ran = finish(shell.script("ulimit -S -t 1; exec \"$0\" count 24 --ledger f"));
    ran.fails(3, "is saved in f");
    assert!(shell.read("f").lines().last().unwrap().starts_with("wall "));
}

#[test]
fn the_log_of_a_shard_first_says_which_it_is() {
    let shell = Shell::new();
    for command in ["count 11 --blocked c3 --shard 1/3 --ledger part", "count --ledger part"] {
        let log = shell.run(command).exits(0, "is done").err;
        let host = shell.read("part").split(" host=").nth(1).unwrap().replace(' ', "\n");
        let first = log.lines().find(|line| !line.starts_with("note: the question")).unwrap();
        for name in ["size 11", "(c3)", "shard 1/3", host.lines().next().unwrap(), "ledger part"] {
            assert!(first.contains(name), "{first}");
        }
    }
}
