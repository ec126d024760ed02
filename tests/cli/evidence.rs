//! What stands behind a total: its checks, audits and the report.

use crate::shell::{Shell, made_up_ledger, seal};

const Q29: u128 = 28898919943828158328;

#[test]
fn unpublished_totals_are_checked() {
    let shell = Shell::new();
    for (n, total, code, said) in [
        (29, 7, 1, "mod 8"),
        (29, 8, 1, "known terms"),
        (29, Q29, 0, "note: the total is 28898919943828158328, which agrees"),
        (
            29,
            Q29 + 8,
            0,
            "warning: the total is 28898919943828158336, which differs from the 28898919943828158328",
        ),
        (32, Q29, 1, "known terms"),
    ] {
        shell.write("l", made_up_ledger(n, total));
        for command in ["merge l", "count --ledger l"] {
            assert_eq!(shell.run(command).exits(code, said).out.is_empty(), code == 1);
        }
    }
}

#[test]
fn turned_solutions_are_counted_and_can_be_stopped() {
    let shell = Shell::new();
    assert_eq!(shell.run("count 0 1 12 --fixed-by half-turn -t 3").ok(), "0 1\n1 1\n12 80\n");
    let line = &shell.run("count 20 --fixed-by quarter-turn --json").json()[0];
    assert!(line["count"] == "480" && line["fixed_by"] == "quarter-turn");
    shell.run("count 32 --fixed-by half-turn --time-limit 100ms").fails(3, "stopped");
    shell.run("count 8 --fixed-by half-turn --queens a1").fails(2, "without placed queens");
    shell.write("l", made_up_ledger(29, Q29));
    shell.run("merge l --unique -t 1 --time-limit 100ms").fails(3, "stopped");
}

/// The unit numbers and counts of a merged ledger.
fn counts(ledger: &str) -> Vec<i128> {
    let records = ledger.lines().filter(|line| line.starts_with("done"));
    records
        .flat_map(|line| {
            line.rsplit_once(' ').unwrap().0.split(' ').skip(3).map(|count| count.parse().unwrap())
        })
        .collect()
}

#[test]
fn an_audit_draws_mostly_by_count_and_names_its_units() {
    let shell = Shell::new();
    shell.run("count 15 --algorithm color-split --ledger made").ok();
    shell.run("merge made -o l").ok();
    let counts = counts(&shell.read("l"));
    let audit = &shell.run("audit l --sample 100 --seed 1 --json").json()[0];
    let drawn: Vec<i128> = audit["units"]
        .as_array()
        .unwrap()
        .iter()
        .map(|unit| counts[unit.as_u64().unwrap() as usize])
        .collect();
    let (zeros, share) = (
        drawn.iter().filter(|&&count| count == 0).count(),
        drawn.iter().sum::<i128>() as f64 / 2279184.0,
    );
    assert!(drawn.len() == 100 && (1..=25).contains(&zeros), "{zeros}");
    assert!(
        (audit["share_of_total"].as_f64().unwrap() - share).abs() < 1e-9
            && share > 2.0 * 100.0 / counts.len() as f64
    );
    assert_eq!(
        shell.run("audit l --sample 100 --seed 1 -t 1 --json").json()[0]["units"],
        audit["units"]
    );

    assert!(shell.run("audit l --unit 70,3 --unit 3").ok().ends_with(": 3 70\n"));
    shell.run("audit l --unit 99999").fails(2, "unit 99999");
    let unit = counts.iter().position(|&count| count > 0).unwrap();
    let header = shell.read("l").lines().next().unwrap().to_owned() + "\n";
    shell.write("false-zero", header.clone() + &seal(&format!("done {unit} 1 0")));
    shell.run("audit false-zero").exits(1, "recorded as 0");
    shell.write("empty", header);
    assert!(
        shell.run("audit empty").exits(3, "no finished unit").out.contains("nothing was checked")
    );
}

#[test]
fn the_digest_and_the_merged_ledger_do_not_depend_on_the_shards() {
    let shell = Shell::new();
    for (shard, name) in [("0/1", "whole"), ("0/2", "a"), ("1/2", "b"), ("1/4", "again")] {
        shell
            .run(&format!("count 13 --algorithm color-split --shard {shard} --ledger {name}"))
            .ok();
    }
    shell.run("merge a -o merged").fails(3, "no total");
    assert!(!shell.files().contains(&"merged".to_owned()));
    let report = shell.run("merge a b again --report -o merged").ok();
    let digest = |names: &str| {
        shell.run(&format!("merge {names} --json")).json()[0]["sha256"].as_str().unwrap().to_owned()
    };
    assert_eq!([digest("merged"), digest("again b a")], [digest("whole"), digest("whole")]);
    for part in [
        "73712",
        "equals the published value",
        "mod 8",
        "and all agree",
        "first started",
        &digest("whole"),
    ] {
        assert!(report.contains(part), "{report}");
    }
    let merged = &shell.run("merge merged --report --json").json()[0];
    assert!(
        merged["repeated_units"] == 0
            && merged["runs"] == 3
            && merged["units"] == counts(&shell.read("merged")).len()
    );
    assert_eq!(shell.run("count 13 --ledger merged").number(), 73712);
}
