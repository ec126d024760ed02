//! `--gpu`, on Mesa's software driver if the feature is on.

use crate::shell::Shell;

#[cfg(not(feature = "gpu"))]
#[test]
fn a_build_without_the_feature_says_how_to_get_it() {
    let shell = Shell::new();
    for command in ["count 8 --ledger q", "count 8..9 --ledger-dir d", "estimate 20", "self-test"] {
        shell.run(&format!("{command} --gpu")).fails(2, "--features gpu");
    }
    assert!(!shell.path().join("q").exists());
}

#[cfg(feature = "gpu")]
#[test]
fn a_card_that_is_not_there_is_bad_input() {
    let shell = Shell::new();
    for command in ["count 8 --ledger q", "count 24", "estimate 20", "self-test"] {
        shell.run(&format!("{command} --gpu=voodoo")).fails(2, "no GPU is called \"voodoo\"");
    }
    assert!(!shell.path().join("q").exists());
}

#[cfg(feature = "gpu")]
#[test]
fn work_that_a_card_does_not_help_runs_on_the_cpu() {
    let shell = Shell::new();
    for (board, count) in [("10", 724), ("8 --queens a1", 4), ("8 --algorithm backtrack", 92)] {
        let ran = shell.run(&format!("count {board} --gpu=llvmpipe"));
        assert_eq!(ran.exits(0, "the CPU counts this alone").number(), count);
    }
}

#[cfg(feature = "gpu")]
#[test]
fn shards_of_both_kinds_merge_and_the_report_names_the_card() {
    let shell = Shell::new();
    let count = "count 17 --algorithm color-split --filler popcount -t 1";
    shell.run(&format!("{count} --shard 0/2 --ledger a --gpu=llvmpipe")).ok();
    shell.run(&format!("{count} --shard 1/2 --ledger b")).ok();
    assert_eq!(shell.run("merge a b").number(), 95_815_104);
    shell.run("merge a b -o all").ok();
    for ledgers in ["a b", "all"] {
        let report = shell.run(&format!("merge {ledgers} --report")).ok();
        assert!(report.contains("llvmpipe") && report.contains("checked on a CPU"), "{report}");
    }
    let status = shell.run("status a --json").json();
    assert!(status[0]["gpu"]["cores"].as_f64().unwrap() > 0.0, "{status:?}");
}
