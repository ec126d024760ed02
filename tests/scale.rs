//! `scale`. The statistics and the replay are tested beside their code, with made-up timings.

mod common;

use common::{Shell, await_until, finish, signal};

fn column(csv: &str, name: &str) -> Vec<String> {
    let index = csv.lines().next().unwrap().split(',').position(|column| column == name).unwrap();
    csv.lines().skip(1).map(|row| row.split(',').nth(index).unwrap().to_owned()).collect()
}

#[test]
fn an_experiment_gives_a_table_a_csv_and_a_plot() {
    let shell = Shell::new();
    let table = shell.run("scale 12 --threads 999,2 --repeat 2 --split-rows 1,2 --pin --project 16 --csv runs.csv --plot plot.svg").ok();
    for part in ["Karp-Flatt", "idle", "999*", "split rows 1", "split rows 2", "projection      6"]
    {
        assert!(table.contains(part), "{table}");
    }
    let csv = shell.read("runs.csv");
    assert_eq!(column(&csv, "threads"), ["1", "2", "999"].repeat(4));
    assert_eq!(column(&csv, "repeat"), [["1"; 6], ["2"; 6]].concat());
    assert_eq!(column(&csv, "split_rows"), ["1", "1", "1", "2", "2", "2"].repeat(2));
    assert_eq!(column(&csv, "count"), ["14200"; 12]);
    assert!(
        ["<svg", "Speed-up", "Efficiency", "ideal", "projection"]
            .iter()
            .all(|part| shell.read("plot.svg").contains(part))
    );
}

#[test]
fn json_replaces_the_table() {
    let lines = Shell::new()
        .run("scale 12 -t 2 --repeat 1 --algorithm backtrack,color-split --project 4 --json")
        .json();
    let (projections, runs): (Vec<_>, Vec<_>) =
        lines.iter().partition(|line| line["projection"] == true);
    assert_eq!((projections.len(), runs.len()), (2, 4));
    assert_eq!(runs[3]["algorithm"], "color-split");
    assert_eq!(runs[3]["worker_busy_seconds"].as_array().unwrap().len(), 2);
    assert!(runs[3]["version"] == env!("CARGO_PKG_VERSION") && runs[3]["available_cores"].is_u64());
}

#[test]
fn weak_rows_carry_a_share_and_no_count() {
    let shell = Shell::new();
    let lines = shell.run("scale 14 -t 2,4 --repeat 2 --weak --json --csv runs.csv").json();
    assert!(lines.iter().all(|line| line.get("count").is_none()));
    assert_eq!(column(&shell.read("runs.csv"), "share"), ["0.25", "0.5", "1.0"].repeat(2));
    assert_eq!(column(&shell.read("runs.csv"), "count"), [""; 6]);
}

#[test]
fn bad_options_fail_before_any_work() {
    let shell = Shell::new();
    shell.write("old.csv", "kept");
    for (args, cause) in [
        ("--threads 0", "threads"),
        ("--threads=", "threads"),
        ("--repeat 0", "from 1"),
        ("--plot missing/plot.svg", "missing/plot.svg"),
        ("--plot old.csv", "same file"),
        ("--plot ./old.csv", "same file"),
        ("--algorithm color-split --split-rows 1", "backtracking"),
        ("--weak --project 8", "--weak"),
    ] {
        shell.run(&format!("scale 26 --csv old.csv {args}")).fails(2, cause);
    }
    assert_eq!((shell.files().len(), shell.read("old.csv")), (1, "kept".to_owned()));
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_does_not_cut_the_files_short() {
    let shell = Shell::new();
    finish(
        shell.script("$0 scale 14 -t 1 --repeat 9 --json --csv runs.csv --plot plot.svg | true"),
    )
    .ok();
    assert_eq!(shell.read("runs.csv").lines().count(), 10);
    assert!(shell.read("plot.svg").contains("</svg>"));
}

#[cfg(unix)]
#[test]
fn an_interrupted_experiment_keeps_its_runs() {
    let shell = Shell::new();
    let child = shell.spawn("scale 15 -t 1 --repeat 1000000 --csv runs.csv --plot plot.svg");
    await_until(|| shell.read("runs.csv").lines().count() > 2);
    signal(&child, "TERM");
    assert!(finish(child).exits(3, "kept").out.contains("median"));
    assert!(column(&shell.read("runs.csv"), "count").iter().all(|count| count == "2279184"));
    assert!(shell.read("plot.svg").contains("</svg>"));
}
