//! `scale`. The statistics and the replay are tested beside their code, with made-up timings.

use crate::shell::{Shell, await_until, finish, signal};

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
    let all = shell.read("runs.csv");
    assert_eq!(column(&all, "projection"), [vec!["false"; 12], vec!["true"; 2]].concat());
    assert_eq!(column(&all, "threads")[12..], ["16"; 2]);
    let csv: String = all.split_inclusive('\n').take(13).collect();
    assert_eq!(column(&csv, "threads"), ["1", "2", "999"].repeat(4));
    assert_eq!(column(&csv, "repeat"), [["1"; 6], ["2"; 6]].concat());
    assert_eq!(column(&csv, "split_rows"), ["1", "1", "1", "2", "2", "2"].repeat(2));
    assert_eq!(column(&csv, "count"), ["14200"; 12]);
    assert!(
        ["<svg", "Wall time (s)", "Speed-up", "Efficiency", "ideal", "projection"]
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
    let table = shell.run("scale 12 -t 2 --repeat 1 --weak --plot plot.svg").ok();
    assert!(
        ["scaled speed-up", "weak efficiency", "Gustafson"].iter().all(|name| table.contains(name))
    );
    assert!(!table.contains("Karp") && shell.read("plot.svg").contains("Weak efficiency"));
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
        ("--plot plot.png", ".png"),
        ("--timeline workers.html", "end in .svg"),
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

#[test]
fn schedules_and_sizes_are_series_and_identical_ones_run_once() {
    let shell = Shell::new();
    let args = "scale 10..11 10 --no-symmetry --algorithm auto,backtrack --schedule static,cyclic,dynamic,static -t 1..3 --repeat 1";
    let ran = shell
        .run(&format!("{args} --project 64 --csv runs.csv --plot plot.svg --timeline workers.svg"))
        .exits(0, "");
    assert!(ran.out.matches("strong scaling").count() == 6 && ran.out.contains("imbalance"));
    let csv = shell.read("runs.csv");
    let is_short = |seconds: &String| seconds.parse::<f64>().unwrap() < 0.05;
    assert!(ran.err.contains("under 50 ms") || !column(&csv, "wall_seconds").iter().all(is_short));
    assert!(csv.starts_with("n,algorithm,kernel,split_rows,threads,wall_seconds,cpu_seconds,repeat,count,schedule,imbalance,idle,cpu_model,peak_memory_bytes,speedup,efficiency,projection\n"));
    assert_eq!(column(&csv, "projection")[18..], ["true"; 6]);
    assert_eq!(
        column(&csv, "schedule")[..18],
        [["static"; 3], ["cyclic"; 3], ["dynamic"; 3]].concat().repeat(2)
    );
    assert_eq!(column(&csv, "count")[..18], [["724"; 9], ["2680"; 9]].concat());
    assert_eq!(shell.read("workers.svg").matches("64 workers, PROJECTED").count(), 6);
}

#[test]
fn projections_share_the_measured_baseline() {
    let lines =
        Shell::new().run("scale 13 -t 1 --repeat 1 --split-rows 1 --project 2,8 --json").json();
    let field = |line: usize, name: &str| lines[line][name].as_f64().unwrap();
    assert!([1, 2].iter().all(|&line| {
        (field(line, "speedup") * field(line, "wall_seconds") / field(0, "wall_seconds") - 1.0)
            .abs()
            < 1e-9
    }));
    assert!(field(1, "efficiency") <= 1.0 && field(2, "efficiency") <= 1.0);
}

#[test]
fn a_timeline_of_very_many_tasks_stays_small() {
    let shell = Shell::new();
    shell.run("scale 13 --split-rows 5,6 --schedule cyclic,dynamic -t 1 --repeat 1 --project 200 --timeline t.svg").ok();
    assert!((100_000..2_000_000).contains(&shell.read("t.svg").len()));
}

#[cfg(unix)]
#[test]
fn outputs_may_be_pipes_and_outlast_a_full_disk() {
    let shell = Shell::new();
    finish(
        shell.script("mkfifo fifo; cat fifo >copy & $0 scale 8 -t 1 --repeat 2 --csv fifo && wait"),
    )
    .ok();
    assert_eq!(shell.read("copy").lines().count(), 3);
    shell.write("old.svg", "kept");
    finish(shell.script("ulimit -f 2; exec $0 scale 8 -t 1 --plot old.svg"))
        .exits(1, "cannot write old.svg");
    for link in ["ln old.svg other", "ln -s old.svg other", "rm old.svg; ln -s old.svg other"] {
        assert_eq!(shell.read("old.svg"), "kept");
        finish(
            shell.script(&format!("rm -f other; {link}; $0 scale 8 --csv other --plot old.svg")),
        )
        .fails(2, "same file");
    }
}

#[test]
fn shards_are_timed_and_replayed_but_give_no_count() {
    let (shell, mut sum) = (Shell::new(), 0);
    for shard in ["0/2", "1/2"] {
        let lines = shell
            .run(&format!("scale 14 --shard {shard} -t 2 --repeat 1 --project 8 --json"))
            .json();
        assert!(
            lines.len() == 3
                && lines.iter().all(|line| line["shard"] == shard && line["count"].is_null())
        );
        assert_eq!(
            lines[0]["peak_memory_bytes"].as_u64() > Some(1 << 20),
            cfg!(target_os = "linux")
        );
        sum += lines[0]["partial_sum"].as_str().unwrap().parse::<u128>().unwrap();
    }
    assert_eq!(sum, 365_596);
    shell.run("scale 14 --shard 0/2 --weak").fails(2, "--weak");
}

#[test]
fn pictures_carry_the_warnings() {
    let shell = Shell::new();
    let ran = shell.run("scale 4 -t 1 --plot a.svg --timeline b.svg");
    for warning in ran.err.lines().filter_map(|line| line.strip_prefix("warning: ")) {
        assert!(shell.read("a.svg").contains(warning) && shell.read("b.svg").contains(warning));
    }
    assert!(ran.err.contains("warning: "));
}

/// The board of size 2 has no subtrees.
#[test]
fn a_run_without_tasks_was_not_kept_waiting() {
    let ran = Shell::new().run("scale 2 -t 2").exits(0, "too short to time");
    assert!(!ran.err.contains("the machine is busy"), "{}", ran.err);
}

#[test]
fn the_csv_has_the_speed_ups_of_the_table() {
    let shell = Shell::new();
    let table = shell.run("scale 14 -t 2 --repeat 3 --project 8 --csv runs.csv").ok();
    let numbers = |name| {
        column(&shell.read("runs.csv"), name).into_iter().map(|it| it.parse::<f64>().unwrap())
    };
    let rows =
        Vec::from_iter(numbers("threads").zip(numbers("speedup")).zip(numbers("efficiency")));
    for threads in [1.0, 2.0, 8.0] {
        let mut own = Vec::from_iter(rows.iter().filter(|row| row.0.0 == threads));
        own.sort_by(|a, b| a.1.total_cmp(&b.1));
        let ((_, speed_up), efficiency) = own[own.len() / 2];
        let shown = [format!(" {speed_up:.2} "), format!(" {:.1}% ", 100.0 * efficiency)];
        assert!(table.lines().any(|line| shown.iter().all(|it| line.contains(it))), "{table}");
    }
}
