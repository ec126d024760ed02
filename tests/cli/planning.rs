//! What a run says and chooses before it starts: its threads, its memory, and how soon it saves.

use crate::shell::{Shell, finish};

#[test]
fn threads_that_nobody_chose_are_as_many_as_fit() {
    let shell = Shell::new();
    let dry_run = |more: &str| shell.run(&format!("count 24 --dry-run --json {more}"));
    let refusal = dry_run("-t 1 --memory 1M").exits(2, "needs about");
    let for_one =
        serde_json::from_str::<serde_json::Value>(&refusal.out).unwrap()["memory_bytes"].clone();
    dry_run(&format!("-t 2 --memory {for_one}")).exits(2, "needs about");
    let fitted = dry_run(&format!("--memory {for_one}"));
    assert_eq!(fitted.err.contains("enough for only 1 of"), nqueens::cpus() > 1);
    assert_eq!(fitted.json()[0]["threads"], 1);
}

#[test]
fn threads_keep_to_what_slurm_grants() {
    let shell = Shell::new();
    let mut command = shell.command("count 8 --dry-run --json");
    let child = command.env("SLURM_CPUS_ON_NODE", "1").spawn().unwrap();
    assert_eq!(finish(child).json()[0]["threads"], 1);
}

#[test]
fn a_time_limit_shortens_what_a_stop_loses_or_gets_a_warning() {
    let shell = Shell::new();
    let job = "count 28 --shard 100/256 --ledger l -t 1 --memory 6G --dry-run --json";
    let lost = |limit: &str| {
        let line = shell.run(&format!("{job} --time-limit {limit}")).json().remove(0);
        assert!(line["first_save_seconds"].as_f64() > Some(0.0));
        line["lost_at_stop_seconds"].as_f64().unwrap()
    };
    // A stop loses two rounds, each of a tenth of the limit.
    assert!(lost("10m") <= 120.0 && lost("10m") < lost("10h"));
    shell.run(&format!("{job} --time-limit 2s")).exits(0, "to save anything");
    assert!(shell.files().is_empty());
}

#[test]
fn all_numbers_of_shards_above_the_advised_one_get_the_advice() {
    let shell = Shell::new();
    let dry_run =
        |shards: u32| shell.run(&format!("count 26 --shard 0/{shards} --ledger l --dry-run"));
    let advice = dry_run(1500).exits(0, "very uneven").err;
    let most: u32 =
        advice.split("use up to ").nth(1).unwrap().split(',').next().unwrap().parse().unwrap();
    assert!(!dry_run(most).err.contains("uneven"));
    dry_run(most + 1).exits(0, &format!("use up to {most},"));
}

#[test]
fn a_run_that_is_stopped_at_its_first_save_keeps_those_units() {
    let (shell, job) = (Shell::new(), "count 26 --shard 600/900 --ledger l -t 1");
    let promised =
        shell.run(&format!("{job} --dry-run --json")).json()[0]["first_save_seconds"].as_f64();
    assert!(promised.is_some_and(|seconds| seconds > 1.0));
    #[cfg(unix)]
    {
        shell.stop_at(job, "l", "\ndone ").fails(3, "is saved");
        let status = &shell.run("status l --json").json()[0];
        assert!(status["units_done"].as_u64() > Some(0) && status["complete"] == false, "{status}");
    }
}
