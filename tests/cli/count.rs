//! `count`, `estimate`, and what all commands share.

use crate::shell::{COUNTS, Shell, await_until, finish, signal};

#[test]
fn one_size_prints_the_number_alone() {
    let ran = Shell::new().run("count 16");
    assert_eq!((ran.code, &*ran.out, &*ran.err), (Some(0), "14772512\n", ""));
}

#[test]
fn ranges_and_lists_name_each_size() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 8..10 4").ok(), "8 92\n9 352\n10 724\n4 2\n");
    assert_eq!(shell.run("count 8..8").ok(), "8 92\n");
    let expected: String = (0..=18).map(|n| format!("{n} {}\n", COUNTS[n])).collect();
    assert_eq!(shell.run("count 0..18 -q").ok(), expected);
}

#[test]
fn json_has_its_fields() {
    let shell = Shell::new();
    let line = &shell.run("count 8 --json -t 3 --kernel portable --algorithm color-split --queens b4,d5 --blocked a1").json()[0];
    let expected = serde_json::json!({
        "n": 8, "algorithm": "color-split", "kernel": "portable", "threads": 3, "unique": false,
        "queens": ["d5", "b4"], "blocked": ["a1"],
    });
    for (name, value) in expected.as_object().unwrap() {
        assert_eq!(&line[name], value);
    }
    assert!(
        line["count"].is_string() && line["wall_seconds"].is_f64() && line["cpu_seconds"].is_f64()
    );
    assert_eq!(shell.run("count 8 --unique --json").json()[0]["count"], "12");
}

#[test]
fn backtracking_flags_steer_auto_with_a_notice() {
    for flag in ["--split-rows 1", "--no-symmetry"] {
        let ran = Shell::new().run(&format!("count 14 --json {flag}")).exits(0, "backtrack");
        assert_eq!(ran.json()[0]["algorithm"], "backtrack");
    }
    assert_eq!(Shell::new().run("count 14 --json").json()[0]["algorithm"], "color-split");
}

#[test]
fn bad_input_is_one_line_and_exit_2() {
    let missing_kernel = if cfg!(target_arch = "aarch64") {
        "count 8 --kernel avx2"
    } else {
        "count 8 --kernel neon"
    };
    for (args, cause) in [
        ("count 33", "0 to 32"),
        ("count -1", "0 to 32"),
        ("count abc", "abc"),
        ("count 12..8", "backwards"),
        ("count", "size"),
        ("count 8 --threads 0", "threads"),
        ("count 8 --threads 1000000", "threads"),
        ("count 8 --algorithm backtrack --split-rows 9", "only 8"),
        ("count 12 4 --algorithm backtrack --split-rows 5", "only 4"),
        ("count 32 --algorithm backtrack --split-rows 20", "too large"),
        ("count 8 --algorithm color-split --no-symmetry", "backtracking"),
        (missing_kernel, "cannot run"),
        ("count 24 --memory 1M", "needs about"),
        ("count 8 --memory lots", "500M"),
        ("count 8 --time-limit 5", "30s"),
        ("count 8 --time-limit 18446744073709551615s1000ms", "too long"),
        ("count 8 --self-audit 0.5", "percentage"),
        ("count 8 --queens i1", "off the 8 by 8 board"),
        ("count 8 --blocked 44", "not a square"),
        ("count 8 --queens a\x1b[2J", r"'a\u{1b}[2J' is not"),
        ("count 8 --queens a1 --unique", "unique"),
        ("list 8 --queens a1 --unique", "unique"),
        ("count 8 4 --queens h8 --ledger-dir runs", "off the 4 by 4 board"),
        ("count 8 --blocked a1-b3", "not along"),
        ("count 8 --by-column --ledger a", "--ledger-dir"),
        ("count 8 --by-column --unique", "cannot be used"),
        ("count 8 9 --by-square --plot a.svg", "one size"),
        ("count 40 --by-column", "0 to 32"),
        ("count --ledger-dir runs", "runs"),
        ("count 8 9 --ledger a", "one size"),
        ("count 8 --shard 0/2", "--ledger"),
        ("count 8 --shard 2/2 --ledger a", "0 to K-1"),
        ("count 8 --ledger no/such/folder", "no/such/folder"),
        ("count --board missing.txt", "missing.txt"),
        ("estimate 28 --budget 1ms", "needs about"),
        ("cuont 8", "count"),
    ] {
        let shell = Shell::new();
        assert_eq!(shell.run(args).fails(2, cause).err.lines().count(), 1, "{args}");
        assert!(shell.files().is_empty());
    }
}

#[test]
fn little_memory_gives_the_same_count() {
    assert_eq!(Shell::new().run("count 18 -t 2 --memory 12M").number(), COUNTS[18]);
}

#[test]
fn clashing_constraints_have_no_solution_and_say_why() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 8 --queens b4,d5").number(), 2);
    for algorithm in ["backtrack", "color-split"] {
        assert_eq!(
            shell
                .run(&format!("count 32 --queens a1,c3 --algorithm {algorithm}"))
                .exits(0, "c3 and a1 attack")
                .number(),
            0
        );
    }
    assert_eq!(
        shell.run("count 8 --queens a1 --blocked a1").exits(0, "blocked square").number(),
        0
    );
}

#[test]
fn a_time_limit_without_a_ledger_prints_no_total() {
    Shell::new().run("count 26 --time-limit 200ms").fails(3, "--ledger");
}

#[cfg(target_os = "linux")]
#[test]
fn a_closed_pipe_is_quiet_and_a_full_disk_is_not() {
    let shell = Shell::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let ran = finish(shell.command("count 0..32").stdout(writer).spawn().unwrap());
    assert_eq!((ran.code, &*ran.err), (Some(0), ""));
    for command in ["count 8", "list 8", "completions bash"] {
        finish(shell.script(&format!("$0 {command} >/dev/full"))).fails(1, "No space left");
    }
    assert_eq!(finish(shell.script("$0 count 8 --split-rows 1 2>/dev/full")).number(), 92);
}

#[test]
fn help_and_completions() {
    let shell = Shell::new();
    assert!(shell.run("--help").ok().contains("nqueens count 16"));
    assert!(shell.run("completions zsh").ok().contains("color-split"));
}

#[test]
fn estimates_are_exact_when_small_and_near_when_sampled() {
    let shell = Shell::new();
    let small = &shell.run("estimate 10 --json").json()[0];
    assert!(small["count_estimate"] == 724.0 && small["count_standard_error"] == 0.0);
    assert!(small["cpu_seconds_standard_error"] == 0.0 && small["cpu_model"].is_string());
    for (args, count) in [("21", 314666222712.0), ("20 --algorithm backtrack", 39029188884.0)] {
        let line = shell.estimate(&format!("{args} -t 2 --seed 1"), 200);
        let field = |name: &str| line[name].as_f64().unwrap();
        let (miss, error) =
            ((field("count_estimate") - count).abs(), field("count_standard_error"));
        assert!(miss <= 4.0 * error && error < 0.15 * count, "{line}");
    }
}

#[test]
fn a_dry_run_and_an_estimate_say_what_will_run_and_what_is_amiss() {
    let shell = Shell::new();
    let dry_run =
        |more: &str| shell.run(&format!("count 26 --dry-run -t 64 --filler popcount {more}"));
    assert!(dry_run("--memory 20G").ok().starts_with("n = 26: color-split (popcount "));
    let least = dry_run("--memory 1M --json").exits(2, "needs about");
    let needed =
        least.err.split("about ").nth(1).unwrap().split(" of").next().unwrap().replace(' ', "");
    assert!(least.out.contains(r#""error":"memory""#));
    assert!(
        !dry_run(&format!("--memory {needed}"))
            .exits(0, "too little for the popcount")
            .out
            .contains("(popcount")
    );
    dry_run("--shard 0/600 --ledger l").exits(0, "very uneven;");
    let estimate = shell.estimates("25 --shards 2000 --filler search").next().unwrap();
    let line = estimate.exits(0, "and 99 are empty").json().remove(0);
    assert!(line["fillers"]["search"].as_f64() > Some(0.0));
    let fillers = &shell.estimate("23 --filler popcount", 1)["fillers"];
    assert!(fillers["popcount"].as_f64() > Some(0.0) && shell.files().is_empty());
}

#[test]
fn months_get_a_warning() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 8 --time-limit 90M").exits(0, "months").number(), 92);
    assert_eq!(shell.run("count 8 --time-limit 90m").err, "");
}

/// The stacks of 4096 threads would pass the limit.
#[cfg(target_os = "linux")]
#[test]
fn idle_threads_are_not_started() {
    assert_eq!(
        finish(Shell::new().script("ulimit -v 4000000; exec $0 count 8 -t 4096")).number(),
        92
    );
}

#[cfg(unix)]
#[test]
fn a_stop_keeps_the_sizes_that_are_done() {
    let shell = Shell::new();
    let child = shell.script("exec $0 count 7 8 32 9 >out");
    await_until(|| shell.read("out").lines().count() == 2);
    signal(&child, "TERM");
    finish(child).fails(3, "stopped");
    assert_eq!(shell.read("out"), "7 40\n8 92\n");
}

#[cfg(target_os = "linux")]
#[test]
fn limits_on_address_space_are_kept_or_named() {
    let shell = Shell::new();
    assert_eq!(
        finish(shell.script("ulimit -v 1000000; exec $0 count 18 -t 64")).number(),
        COUNTS[18]
    );
    finish(shell.script("ulimit -v 70000; exec $0 count 28 -t 2 --memory 8G"))
        .fails(2, "needs about");
    for limit in ["-v 70000", "-d 40000"] {
        assert_eq!(
            finish(shell.script(&format!("ulimit {limit}; exec $0 count 18 -t 2"))).number(),
            COUNTS[18]
        );
        finish(shell.script(&format!("ulimit {limit}; exec $0 count 28 -t 2")))
            .fails(2, &format!("ulimit {}", &limit[..2]));
    }
}

#[test]
fn the_least_memory_is_the_least_and_the_ledger_is_as_large_as_said() {
    let shell = Shell::new();
    let line = shell.estimate("15 -t 3", 16);
    let [least, ledger] =
        ["least_memory_bytes", "ledger_bytes"].map(|name| line[name].as_u64().unwrap());
    shell.run(&format!("count 15 -t 3 --memory {}", least - 1)).fails(2, "needs about");
    assert_eq!(
        shell.run(&format!("count 15 -t 3 --memory {least} --ledger l")).number(),
        COUNTS[15]
    );
    assert!((ledger / 2..2 * ledger).contains(&(shell.read("l").len() as u64)), "{line}");
    assert!(shell.run("estimate 10").ok().contains("core-hours"));
}

#[test]
fn the_estimates_of_shards_add_up() {
    let part = |shard| {
        Shell::new().estimate(&format!("14 --shard {shard}/2"), u64::MAX)["count_estimate"]
            .as_f64()
            .unwrap()
    };
    assert_eq!(part(0) + part(1), COUNTS[14] as f64);
}

#[test]
fn the_self_test_has_a_line_for_every_algorithm_and_filler() {
    let lines = Shell::new().run("self-test").ok();
    let methods = ["backtrack", "sparse", "join", "search", "popcount"];
    assert_eq!(lines.lines().count(), methods.len());
    for (line, method) in lines.lines().zip(methods) {
        assert!(line.starts_with("passed") && line.contains(method), "{line}");
    }
}
