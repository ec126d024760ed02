//! Tables by column and by square, and folders that know their members.

use crate::shell::{Shell, await_until, finish, seal, signal};

/// From OEIS A059963.
const ROWS: &str = "7 4 7 6 6 6 7 4\n8 4 8 16 18 18 16 8 4\n";

#[test]
fn tables_match_the_lists() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 7..8 --by-column").ok(), ROWS);
    assert_eq!(shell.run("count 0..2 --by-column").ok(), "0\n1 1\n2 0 0\n");
    for board in ["1", "6", "9", "8 --blocked a1-h8", "8 --queens c3", "9 --blocked b4,h4"] {
        let solutions = shell.run(&format!("list {board} -f jsonl")).json();
        let n: usize = board[..1].parse().unwrap();
        let count = |row: usize, column| {
            solutions.iter().filter(|queens| queens[row] == column).count().to_string()
        };
        let rows = Vec::from_iter(
            (0..n).map(|row| Vec::from_iter((0..n).map(|column| count(row, column)))),
        );
        let lines = Vec::from_iter(rows.iter().map(|row| row.join(" ") + "\n"));
        assert_eq!(shell.run(&format!("count {board} --by-square")).ok(), lines.concat());
        assert_eq!(
            shell.run(&format!("count {board} --by-column")).ok(),
            format!("{n} {}", lines[0])
        );
        let table = &shell.run(&format!("count {board} --by-square --json")).json()[0];
        assert_eq!(table["by_square"], serde_json::json!(rows));
        assert_eq!(table["count"], solutions.len().to_string());
    }
}

#[test]
fn only_what_symmetry_does_not_give_is_counted_and_priced() {
    let shell = Shell::new();
    for (args, members) in [("10 --by-column", 5), ("9 --by-column", 5), ("10 --by-square", 15)] {
        assert_eq!(shell.run(&format!("count {args} --json")).json()[0]["members"], members);
        let lines = shell.run(&format!("estimate {args} --json")).json();
        assert!(lines.len() == members + 1 && lines[members]["total"] == true);
    }
    shell.run("count 8 --by-square --plot map.svg").ok();
    assert!(shell.read("map.svg").contains("adds up to 92"));
    assert_eq!(shell.run("count 4..7 --queens a1").ok(), "4 0\n5 2\n6 0\n7 4\n");
}

#[test]
fn a_table_has_one_short_report() {
    let shell = Shell::new();
    shell.run("count 8 --by-square --ledger-dir q").ok();
    let report = shell.run("merge q --report").ok();
    assert!(report.contains("the sum of every row") && report.lines().count() < 30, "{report}");
    assert_eq!(report.lines().filter(|line| line.starts_with("n = 8, ")).count(), 10);
}

#[test]
fn a_row_that_does_not_add_up_is_no_result() {
    let shell = Shell::new();
    shell.run("count 8 --by-column --ledger-dir runs").ok();
    let ledger = shell.read("runs/q8-a8.ledger");
    let (header, units) = (ledger.lines().next().unwrap(), ledger.split("units=").nth(1).unwrap());
    let units: usize = units.split(' ').next().unwrap().parse().unwrap();
    shell.write(
        "runs/q8-a8.ledger",
        format!("{header}\n") + &seal(&format!("done 0 1{}", " 0".repeat(units))),
    );
    for command in ["merge runs", "count --ledger-dir runs"] {
        shell.run(command).fails(1, "adds up to 84, but the board has 92");
    }
}

#[test]
fn every_family_shards_resumes_and_merges_to_what_count_prints() {
    for family in
        ["6..8 --blocked a1", "7..8 --by-column", "5 6 --by-square", "--boards z.txt a%é.txt"]
    {
        let shell = Shell::new();
        shell.write("z.txt", ".Q..\n....\n....\n....\n");
        shell.write("a%é.txt", "letting n = 8\nletting blocks = [[8,1]]\n");
        let expected = shell.run(&format!("count {family}")).ok();
        for folder in ["runs", "half"] {
            assert_eq!(
                shell.run(&format!("count {family} --ledger-dir {folder} --shard 0/2")).ok(),
                ""
            );
        }
        shell.run("merge runs").exits(3, "no total");
        // The folder needs nothing else from here on.
        std::fs::remove_file(shell.path().join("z.txt")).unwrap();
        shell.run("count --ledger-dir runs --shard 1/2").ok();
        for command in
            ["merge runs", "count --ledger-dir runs", "count --ledger-dir half", "merge half"]
        {
            assert_eq!(shell.run(command).ok(), expected, "{family}: {command}");
        }
    }
}

#[cfg(unix)]
#[test]
fn members_that_have_not_begun_are_waiting() {
    let shell = Shell::new();
    shell.stop_at("count 8 24 9 --ledger-dir runs", "runs/q24.ledger", "\nrun ").exits(3, "resume");
    std::fs::remove_file(shell.path().join("runs/q24.ledger")).unwrap();
    assert_eq!(shell.run("merge runs").exits(3, "n = 9").exits(3, "n = 24").out, "8 92\n");
    let status = shell.run("status runs").ok();
    let states = Vec::from_iter(
        status.lines().map(|line| line.split_whitespace().take(4).collect::<Vec<_>>().join(" ")),
    );
    assert_eq!(states[1..], ["n = 9 waiting", "n = 24 waiting", "in all 1 of"]);

    // Without the record, an empty ledger is still a job.
    std::fs::remove_file(shell.path().join("runs/queue.nqueens")).unwrap();
    shell.run("merge runs").ok();
    shell.write("runs/q9.ledger", "");
    shell.run("merge runs").exits(3, "n = 9");
    assert_eq!(shell.run("count --ledger-dir runs").ok(), "8 92\n9 352\n");
}

#[test]
fn one_damaged_file_does_not_hide_the_other_jobs() {
    let shell = Shell::new();
    shell.run("count 7..9 --ledger-dir runs --unique").ok();
    assert_eq!(shell.run("count --ledger-dir runs").ok(), "7 6\n8 12\n9 46\n");
    let (ledger, record) = (shell.read("runs/q8.ledger"), shell.read("runs/queue.nqueens"));
    shell.write("runs/q8.ledger", ledger.replace("n=8", "n=3"));
    assert_eq!(shell.run("merge runs").exits(2, "q8.ledger").out, "7 6\n9 46\n");
    assert_eq!(shell.run("count --ledger-dir runs").exits(2, "q8.ledger").out, "7 6\n9 46\n");
    assert!(shell.run("status runs").exits(2, "q8.ledger").out.contains("2 of 3"));
    shell.write("runs/q8.ledger", ledger);

    shell.write("runs/queue.nqueens", record.replace("n=9", "n=3"));
    shell.run("merge runs").exits(2, "line 3 is damaged");
    shell.write("runs/queue.nqueens", format!("\u{feff}{}", record.replace('\n', "\r\n")));
    shell.run("merge runs").ok();
    shell.write("runs/queue.nqueens", &record[..record.len() - 20]);
    shell.run("merge runs").exits(2, "line 3");
    shell.run("count 10 --ledger-dir runs").ok();
    assert_eq!(
        shell.run("merge runs").ok(),
        "# all solutions\n10 724\n# unique solutions\n7 6\n8 12\n9 46\n"
    );
    shell.run("list 4 -o runs/queue.nqueens").fails(2, "not replaced");
}

#[cfg(unix)]
#[test]
fn a_long_run_logs_what_happened_and_when() {
    let shell = Shell::new();
    let child = shell.script("exec $0 count 8 24 -t 1 --filler join >out 2>log");
    await_until(|| shell.read("out") == "8 92\n");
    await_until(|| shell.read("log").contains("% done"));
    signal(&child, "TERM");
    assert_eq!(finish(child).code, Some(3));
    let log = shell.read("log");
    let events = Vec::from_iter(log.lines().filter_map(|line| Some(line.split_once("Z ")?.1)));
    // A member that is soon done adds nothing to the log.
    assert!(events[0].starts_with("n = 24: started"), "{log}");
    assert_eq!(events[events.len() - 1], "n = 24: stopped by SIGTERM");
}

#[test]
fn both_forms_of_csplib_79_are_read() {
    let count = |text: &str| Shell::new().pipe(text, "count --board -");
    assert_eq!(
        count("n =  10\nnumdiags =  5\ndiags =  [[3, 1], [12, 0], [15, 1], [6, 0], [9, 0]]\n")
            .number(),
        6
    );
    assert_eq!(count("n = 8\nnumdiags = 1\ndiags = [[0, 1], [7, 0]]\n").number(), 88);
    assert_eq!(count("letting n =  12\nletting init =  [[0, 3], [4, 9], [7, 2]]\n").number(), 16);
    for (text, cause) in [
        ("n = 65\nnumdiags = 1\ndiags = [[0, 0]]", "0 to 64"),
        ("n = 4\nnumdiags = 2\ndiags = [[0, 0]]", "line 2: numdiags is 2"),
        ("n = 4\ndiags = [[7, 0]]", "no diagonal"),
        ("letting n = 4\nletting init = [[4, 0]]", "from 0 to 3"),
    ] {
        count(text).fails(2, cause);
    }
}

#[test]
fn a_heat_map_marks_what_the_question_fixes() {
    let shell = Shell::new();
    shell.run("count 8 --by-square --queens a1 --blocked c3,d5 --plot a.svg").ok();
    shell.run("count 7 --by-square --blocked a1 --plot b.svg").ok();
    let (both, blocked) = (shell.read("a.svg"), shell.read("b.svg"));
    // The legend has one of each.
    assert_eq!((both.matches("<polygon").count(), both.matches("#CDCDCD").count()), (2, 3));
    assert!(both.contains("placed queen") && blocked.contains("blocked square"));
    assert!(!blocked.contains("placed queen"));
}
