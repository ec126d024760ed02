//! What releases have stored must keep its meaning. Never regenerate the files in `tests/fixtures`.

use std::path::Path;

use crate::shell::{COUNTS, Shell};

fn copy_of(fixtures: &str) -> Shell {
    fn copy(from: &Path, to: &Path) {
        std::fs::create_dir_all(to).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            let (from, to) = (entry.path(), to.join(entry.file_name()));
            if from.is_dir() { copy(&from, &to) } else { _ = std::fs::copy(from, to).unwrap() }
        }
    }
    let shell = Shell::new();
    copy(
        &Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixtures),
        shell.path(),
    );
    shell
}

#[test]
fn ledgers_of_format_1_still_open() {
    let shell = copy_of("format-1");
    for name in shell.files() {
        shell.run(&format!("audit {name} --sample 100000")).ok();
    }
    for (name, expected) in [
        ("color-split-13", 73712),
        ("backtrack-11", 2680),
        ("color-split-blocked", 177),
        ("color-split-difference", 604),
        ("backtrack-queens", 1214),
    ] {
        shell.run(&format!("merge {name}.ledger")).fails(3, "no total");
        assert_eq!(shell.run(&format!("count --ledger {name}.ledger")).number(), expected);
    }
    // The blocks that a shard owns are part of the format.
    for (name, other, expected) in [("backtrack-shard", "0/1", 14200), ("sparse-shard", "0/2", 88)]
    {
        assert_eq!(
            shell.run(&format!("status {name}.ledger --json")).json()[0]["ledgers"][0]["complete"],
            true
        );
        shell.run(&format!("count --skip {name}.ledger --ledger {name}.rest --shard {other}")).ok();
        assert_eq!(shell.run(&format!("merge {name}.ledger {name}.rest")).number(), expected);
    }
    let shards = "merge shard-0.ledger shard-1.ledger shard-2.ledger";
    shell.run(shards).fails(3, "left: 1/4 3/4\n");
    shell.run("count --ledger shard-1.ledger").ok();
    shell.run("count 14 --ledger shard-3.ledger --shard 3/4 --skip shard-0.ledger").ok();
    assert_eq!(shell.run(&format!("{shards} shard-3.ledger")).number(), COUNTS[14]);
}

#[test]
fn a_merged_ledger_of_86f72d9_keeps_its_total_and_digest() {
    let shell = copy_of("86f72d9");
    let job = &shell.run("merge merged.ledger --report --json").json()[0];
    assert!(job["count"] == "2680" && job["runs"] == 3 && job["units"] == 540);
    assert_eq!(job["sha256"], "bd729d716523feb1657b17f7bf63710eccb7b52e80ea296a70a7c2c17250dcfa");
    shell.run("audit merged.ledger --sample 540").ok();
}

#[test]
fn a_queue_of_86f72d9_goes_on() {
    let shell = copy_of("86f72d9");
    let finished = shell.run("merge queue").exits(3, "n = 19").out;
    assert_eq!(finished, "8 92\n9 352\n10 724\n");
    let (all, begun) = (format!("{finished}19 {}\n", COUNTS[19]), shell.read("queue/q19.ledger"));
    assert_eq!(shell.run("count 8..10 19 --ledger-dir queue").ok(), all);
    assert!(shell.read("queue/q19.ledger").starts_with(&begun));
    assert_eq!(shell.run("merge queue").ok(), all);
}

#[test]
fn shards_of_86f72d9_keep_their_units_and_finish() {
    let shell = copy_of("86f72d9");
    let shard = &shell.run("status shard-26.ledger --json").json()[0]["ledgers"][0];
    assert!(shard["units"] == 156 && shard["units_done"] == 6);

    shell.run("merge shard-0.ledger shard-1.ledger").fails(3, "left: 0-2/3\n");
    for index in 0..3 {
        shell.run(&format!("count 18 --shard {index}/3 --ledger shard-{index}.ledger")).ok();
    }
    let merged = shell.run("merge shard-0.ledger shard-1.ledger shard-2.ledger --report --json");
    let job = &merged.json()[0];
    assert!(job["count"] == COUNTS[18].to_string() && job["repeated_units"] == 0);
}

#[test]
fn queues_and_shards_of_133b124_go_on() {
    let shell = copy_of("133b124");
    let rows = "9 28 30 47 44 54 44 47 30 28\n10 64 48 65 93 92 92 93 65 48 64\n";
    assert_eq!(shell.run("merge by-column").ok(), rows);
    shell.run("merge mixed").exits(3, "n = 13");
    let all = shell.run("count --ledger-dir mixed").ok();
    for line in
        ["8 92\n", "11 341\n", "12 13700\n", "13 73712\n", "1 my puzzle.txt\n", "2 2 2 2 2\n"]
    {
        assert!(all.contains(line), "{all}");
    }
    shell.write("copy", shell.read("merged.ledger"));
    shell.run("merge part-of-merged.ledger -o new").ok();
    for (ledgers, runs) in [
        ("merged.ledger", 2),
        ("part-of-merged.ledger merged.ledger copy", 2),
        ("part-of-merged.ledger new", 1),
    ] {
        let job = &shell.run(&format!("merge {ledgers} --report --json")).json()[0];
        assert!(
            job["count"] == "724"
                && job["runs"] == runs
                && job["repeated_units"] == 36 * (runs - 1)
        );
    }

    let shard = &shell.run("status blocks.ledger --json").json()[0]["ledgers"][0];
    assert!(shard["units"] == 1482 && shard["complete"] == true);
    shell.run("count 25 --shard 1880/1901 --ledger again --filler popcount").ok();
    shell.run("merge blocks.ledger again").fails(3, "no total");
}

#[test]
fn ledgers_and_queues_of_6eb3106_go_on() {
    let shell = copy_of("6eb3106");
    let both = "# all solutions\n10 724\n# unique solutions\n10 92\n";
    for ledgers in ["merged.ledger", "unique-shard.ledger plain-shard.ledger"] {
        assert_eq!(shell.run(&format!("merge {ledgers}")).ok(), both);
    }
    let job = &shell.run("merge merged.ledger again.ledger --report --json").json()[0];
    assert!(job["runs"] == 3 && job["repeated_units"] == 36, "{job}");
    assert_eq!(shell.run("count --ledger unique.ledger").number(), 341);
    assert_eq!(shell.run("merge rest.ledger half.ledger").number(), 14200);

    shell.run("merge queue").exits(3, "n = 11");
    let all = shell.run("count --ledger-dir queue").ok();
    let lines = Vec::from_iter(all.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(lines, ["8 92", "9 352", "11 341", "9 324", "6 0 1 1 1 1 0", "1 puzzle.txt"]);

    shell.run("count 18 --filler popcount --shard 3/40 --ledger lanes-again").ok();
    shell.run("audit lanes.ledger lanes-again").ok();
}

#[test]
fn findings_and_queues_of_22645fe_keep_their_meaning() {
    let shell = copy_of("22645fe");
    for ledgers in ["resumed.ledger", "merged.ledger", "early-copy.ledger merged.ledger"] {
        let job = &shell.run(&format!("merge {ledgers} --report --json")).json()[0];
        assert!(job["count"] == "474" && job["runs"] == 3 && job["repeated_units"] == 0, "{job}");
        assert_eq!(job["self_checks"][0]["wrong"][0]["unit"], 30);
    }
    let shards = "merge queue/q11-shard-0-of-2.ledger failed-shard.ledger";
    shell.run(shards).fails(1, "22 units must be counted again");
    assert_eq!(shell.run(&format!("{shards} shard-again.ledger")).number(), 2680);

    let all = shell.run("merge queue").ok();
    let lines = Vec::from_iter(all.lines().filter(|line| !line.starts_with('#')));
    assert_eq!(lines, ["9 352", "11 2680", "12 14200", "9 46", "6 0 1 1 1 1 0"]);
    assert_eq!(shell.run("count --ledger-dir queue").ok(), all);
    assert_eq!(shell.run("count --ledger plain.ledger").number(), 724);

    let shard = &shell.run("status blocks.ledger --json").json()[0]["ledgers"][0];
    assert!(shard["complete"] == true && shard["units"] == shard["units_done"]);
}
