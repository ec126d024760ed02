//! A command prints only answers to what was asked, and says what they answer.

use crate::shell::{Shell, finish, signal, utf16};

/// A puzzle of size 6 with one queen in the top row.
pub fn puzzle(column: usize) -> String {
    let mut text = "......\n".repeat(6);
    text.replace_range(column..=column, "Q");
    text
}

#[cfg(unix)]
#[test]
fn a_command_that_names_no_board_takes_the_whole_stored_question() {
    let shell = Shell::new();
    shell
        .stop_at(
            "count 18 --unique --ledger u -t 1 --kernel portable --filler popcount",
            "u",
            "\nrun ",
        )
        .fails(3, "resume");
    for command in ["count --ledger u", "merge u"] {
        assert_eq!(shell.run(command).exits(0, "unique solutions").number(), 83263591);
    }
    assert_eq!(shell.run("count 18 --ledger u").number(), 666090624);

    shell.run("count 12 --blocked a1 --ledger f").ok();
    shell.run("count 12 --ledger f").fails(2, "(a1)").fails(2, "(size 12)").fails(2, "to resume");
    assert_eq!(shell.run("count --ledger f").exits(0, "blocked a1").number(), 13700);

    let printed = shell.run("count 8..10 --unique --ledger-dir q").ok();
    assert_eq!(shell.run("merge q").ok(), printed);
}

#[test]
fn each_kind_of_question_stands_under_its_heading() {
    let shell = Shell::new();
    for args in ["8..10", "9 --unique", "9 --blocked a1", "4 --by-column"] {
        shell.run(&format!("count {args} --ledger-dir q")).ok();
    }
    let expected = "# all solutions\n8 92\n9 352\n10 724\n# unique solutions\n9 46\n\
        # all solutions; blocked a1\n9 324\n# solutions by the column of the top row's queen\n4 0 1 1 0\n";
    for command in ["count --ledger-dir q", "merge q"] {
        assert_eq!(shell.run(command).ok(), expected);
    }
}

#[test]
fn a_ledger_that_no_question_owns_is_no_size() {
    let shell = Shell::new();
    for column in [1, 0] {
        shell.write("p.txt", puzzle(column));
        shell.run("count --boards p.txt --ledger-dir q").ok();
    }
    assert_eq!(shell.run("merge q").exits(0, "no question asks for q/q6-").out, "0 p.txt\n");
    std::fs::remove_file(shell.path().join("q/queue.nqueens")).unwrap();
    for command in ["merge q", "count --ledger-dir q"] {
        shell.run(command).fails(2, "no question asks for");
    }
    assert!(shell.run("status q").ok().contains("n = 6, spare"));
}

#[cfg(target_os = "linux")]
#[test]
fn files_of_one_name_stay_apart() {
    let shell = Shell::new();
    shell.write("0", puzzle(0));
    shell.write("1", puzzle(1));
    let script = r#"for i in 0 1; do mkdir d$i; cp $i d$i/p.txt; (cd d$i; $0 count --boards p.txt --ledger-dir ../q); done
        cp 0 "$(printf '\376')"; cp 1 "$(printf '\377')"; $0 count --boards "$(printf '\376')" "$(printf '\377')" --ledger-dir q"#;
    finish(shell.script(script)).ok();
    let root = shell.path().canonicalize().unwrap().display().to_string();
    assert_eq!(
        shell.run("merge q").ok().replace(&root, ""),
        "0 /d0/p.txt\n1 /d1/p.txt\n0 \\xfe\n1 \\xff\n"
    );
}

#[test]
fn count_status_and_merge_agree_on_what_is_left() {
    let shell = Shell::new();
    for shard in ["0/2", "1/2"] {
        shell.run(&format!("count 11..12 --ledger-dir q --shard {shard}")).ok();
    }
    shell.run("count 12 --algorithm sparse --ledger-dir q --shard 0/2").ok();
    let jobs = shell.run("status q --json").exits(0, "is spare").json();
    assert!(jobs.len() == 2 && jobs.iter().all(|job| job["complete"] == true));
    let files = || shell.path().join("q").read_dir().unwrap().count();
    let before = files();
    for command in ["count 11..12 --ledger-dir q", "count --ledger-dir q", "merge q"] {
        assert_eq!((&*shell.run(command).ok(), files()), ("11 2680\n12 14200\n", before));
    }
    assert!(shell.run("status q").ok().contains("2 of 2"));
}

#[test]
fn a_new_shard_joins_the_same_one_of_two_jobs_in_every_release() {
    let shell = Shell::new();
    for algorithm in ["color-split", "backtrack"] {
        shell.run(&format!("count 12 --algorithm {algorithm} --ledger-dir q --shard 0/2")).ok();
    }
    shell.run("count 12 --ledger-dir q --shard 1/2").ok();
    assert_eq!(shell.run("merge q --json").json()[0]["algorithm"], "backtrack");
}

#[test]
fn a_folder_outlasts_a_crash_and_an_editor() {
    let shell = Shell::new();
    shell.run("count 7..8 --by-column --ledger-dir q --shard 0/2").ok();
    shell.write("q/q8-a8.ledger", [0; 4096]);
    shell.write("q/queue.nqueens", utf16(&shell.read("q/queue.nqueens").replace('\n', "\r\n")));
    shell.run("count 5 --by-square --ledger-dir q --plot q/map.svg").exits(3, "not answered yet");
    assert_eq!(shell.run("count --ledger-dir q").ok().lines().count(), 2 + 2 + 5);
    shell.run("count 5 --by-square --ledger-dir new --plot new/map.svg").ok();
}

#[cfg(unix)]
#[test]
fn a_wait_for_the_record_ends_with_a_signal_or_the_time_limit() {
    let shell = Shell::new();
    shell.run("count 4 --ledger-dir q").ok();
    let _held = crate::lock::held(&shell.path().join("q/queue.nqueens"));
    shell.run("count 5 --ledger-dir q --time-limit 100ms").fails(3, "stopped");
    let child = shell.spawn("count 5 --by-square --ledger-dir q --plot map.svg");
    crate::shell::await_until(|| shell.files().len() == 2);
    signal(&child, "TERM");
    finish(child).fails(3, "stopped");
}
