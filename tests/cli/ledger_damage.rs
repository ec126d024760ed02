//! Ledgers that were joined, damaged, saved by other tools, or taken away.

use crate::shell::{Shell, await_until, finish, utf16};

/// Both shards of a job, as text.
fn shards(shell: &Shell, job: &str) -> [String; 2] {
    [0, 1].map(|index| {
        shell
            .run(&format!("count {job} --algorithm backtrack --shard {index}/2 --ledger made"))
            .ok();
        let text = shell.read("made");
        std::fs::remove_file(shell.path().join("made")).unwrap();
        text
    })
}

#[test]
fn a_header_that_is_glued_to_a_cut_line_is_seen() {
    let shell = Shell::new();
    let ([first, second], [_, other]) =
        (shards(&shell, "8 --blocked c3"), shards(&shell, "8 --blocked e5"));
    let header = first.find('\n').unwrap();
    for cut in (1..first.len()).step_by(7).chain([header, first.len() - 1]) {
        shell.write("same", format!("{}{second}{first}", &first[..cut]));
        assert_eq!(shell.run("merge same").number(), 88, "cut at {cut}");
        shell.write("mixed", format!("{}{other}", &first[..cut]));
        shell.run("merge mixed").fails(
            if cut < header { 3 } else { 2 },
            if cut < header { "no total" } else { "another job" },
        );
    }
}

#[test]
fn work_after_a_damaged_header_is_redone_whatever_its_job() {
    let shell = Shell::new();
    let ([first, second], [_, other]) =
        (shards(&shell, "8 --blocked c3"), shards(&shell, "8 --blocked e5"));
    for (joined, (part, damage)) in [&second, &other].into_iter().flat_map(|joined| {
        [("ledger", "ledgxr"), ("n=8", "n=9"), (" queens", "\nqueens")]
            .map(|damage| (joined, damage))
    }) {
        shell.write("l", first.clone() + &joined.replacen(part, damage, 1));
        shell.run("merge l").fails(3, "it was a header");
        shell.write("second", &second);
        assert_eq!(shell.run("merge l second").number(), 88);

        // What is appended after the damage must count.
        shell.write(
            "l",
            format!("{}\n{}", first.lines().next().unwrap(), joined.replacen(part, damage, 1)),
        );
        shell.run("count --ledger l").exits(0, "damaged");
        assert_eq!(shell.run("merge l second").number(), 88);
    }
}

#[test]
fn a_file_that_only_starts_like_a_ledger_is_never_changed() {
    let shell = Shell::new();
    shell.run("count 12 --ledger made").ok();
    let ledger = shell.read("made");
    for (bytes, cause) in [
        (ledger.replace('\n', "\r").into_bytes(), "carriage returns"),
        (ledger.replace('\n', " ").into_bytes(), "header"),
        (ledger.as_bytes()[..40].to_vec(), "another job"),
        (utf16(&ledger), "UTF-16"),
    ] {
        shell.write("l", &bytes);
        shell.run("count 9 --ledger l").fails(2, cause);
        assert_eq!(std::fs::read(shell.path().join("l")).unwrap(), bytes);
    }
}

#[test]
fn an_empty_board_file_is_no_wish_for_the_ledgers_board() {
    let shell = Shell::new();
    shell.run("count 8 --blocked c3 --ledger l").ok();
    shell.write("empty", "........\n".repeat(8));
    shell.run("count --board empty --ledger l").fails(2, "another job");
    shell.run("count --board empty --skip l").fails(2, "another job");
    shell.run("count 8 --skip l").fails(2, "another job");
}

#[cfg(unix)]
#[test]
fn a_ledger_that_is_taken_away_is_not_reported_as_saved() {
    for (change, cause) in
        [("rm l", "removed"), ("cp l m; mv m l", "replaced"), (": >l", "replaced")]
    {
        let shell = Shell::new();
        let child = shell.spawn("count 24 -t 1 --ledger l --filler join");
        await_until(|| shell.read("l").contains("\nrun "));
        finish(shell.script(change)).ok();
        assert!(!finish(child).fails(1, cause).err.contains("saved"));
    }
}

#[test]
fn the_records_of_a_failed_run_stay_void_when_its_note_is_lost() {
    let (shell, resumed) = (Shell::new(), include_str!("../fixtures/22645fe/resumed.ledger"));
    let lines = Vec::from_iter(resumed.split_inclusive('\n'));
    shell.write("failed", lines[..9].concat());
    shell.write("lost", lines[..4].concat() + &lines[5..9].concat());
    shell.write("copy", lines[..4].concat() + &lines[5..7].concat());
    for ledgers in ["lost", "copy failed", "copy lost"] {
        shell.run(&format!("merge {ledgers}")).fails(1, "must be counted again");
    }
    assert_eq!(shell.run("count --ledger copy --skip failed").number(), 474);
    assert_eq!(shell.run("merge copy failed").number(), 474);
    assert_eq!(shell.run("count --ledger lost").number(), 474);
}
