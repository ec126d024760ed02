//! What stands behind a total: its checks, audits and the report.

use crate::shell::{Shell, await_until, finish, made_up_ledger, seal, signal, utf16};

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
        merged["repeated_units"].as_u64() > Some(0)
            && merged["repeated_units"]
                == shell.run("merge a b again --report --json").json()[0]["repeated_units"]
            && merged["runs"] == 3
            && merged["units"] == counts(&shell.read("merged")).len()
    );
    assert_eq!(shell.run("count 13 --ledger merged").number(), 73712);
}

#[test]
fn a_copy_is_no_evidence() {
    let shell = Shell::new();
    for name in ["a", "b", "c"] {
        shell.run(&format!("count 12 --ledger {name}")).ok();
    }
    let ledger = shell.read("a");
    shell.write("copy", &ledger);
    shell.write("early", &ledger[..ledger.find("done").unwrap()]);
    shell.write("joined", ledger.repeat(2));
    shell.run("merge a b -o ab").ok();
    shell.run("merge c a -o ca").ok();
    let report =
        |names: &str| shell.run(&format!("merge {names} --report --json")).json().remove(0);
    for (names, same) in [("early a copy joined", "a"), ("a ab b copy", "a b"), ("ab ca", "a b c")]
    {
        let (job, plain) = (report(names), report(same));
        let cpu = |job: &serde_json::Value| job["cpu_seconds"].as_f64().unwrap();
        assert!((cpu(&job) - cpu(&plain)).abs() < 1e-4, "{names}");
        let runs = same.split(' ').count() as u64;
        assert!(job["runs"] == runs && job["repeated_units"] == (runs - 1) * 55, "{names}: {job}");
    }
}

#[test]
fn an_audit_draws_the_same_units_however_the_job_is_stored() {
    let shell = Shell::new();
    std::fs::create_dir(shell.path().join("runs")).unwrap();
    for (shard, name) in [("0/2", "a"), ("1/2", "b"), ("1/3", "c")] {
        shell.run(&format!("count 15 --shard {shard} --ledger runs/{name}")).ok();
    }
    shell.run("merge runs -o merged").ok();
    shell.run("count 15 --ledger whole -t 1").ok();
    let audit = |input: &str| {
        shell.run(&format!("audit {input} --sample 12 --seed 7")).ok().replace("n = 15: ", "")
    };
    for input in ["runs", "runs/c runs/b runs/a", "merged"] {
        assert_eq!(audit(input), audit("whole"), "{input}");
    }
}

#[test]
fn no_output_replaces_a_ledger() {
    let shell = Shell::new();
    for args in ["8 --ledger a", "9 --ledger b", "8 --shard 0/2 --ledger half"] {
        shell.run(&format!("count {args}")).ok();
    }
    let (ledger, half) = (shell.read("b"), shell.read("half"));
    let saved = [ledger.clone().into(), ledger.replace("nqueens", "nquens").into(), utf16(&ledger)];
    for (bytes, command) in saved.iter().flat_map(|bytes| {
        ["merge a -o", "list 30 -o", "scale 26 --csv", "scale 26 --plot", "scale 26 --timeline"]
            .map(|command| (bytes, command))
    }) {
        shell.write("b", bytes);
        shell.run(&format!("{command} b")).fails(2, "ledger");
        assert_eq!(&std::fs::read(shell.path().join("b")).unwrap(), bytes);
    }
    // Of the same job: one that disagrees, one that is in use, and one that may go.
    shell.write("half", half.clone() + &seal("done 1 1 99"));
    shell.run("merge a -o half").fails(2, "disagree");
    shell.write("half", half);
    let held = crate::lock::held(&shell.path().join("half"));
    shell.run("merge a -o half").fails(2, "another process");
    drop(held);
    shell.run("merge a -o half").ok();
    assert_eq!((shell.run("merge half").number(), shell.files().len()), (92, 3));
}

#[cfg(unix)]
#[test]
fn a_draft_that_cannot_take_its_name_is_kept() {
    let shell = Shell::new();
    let child = shell.spawn("scale 8 -t 1 --repeat 1000000000 --csv runs --plot out.svg");
    await_until(|| !shell.read("runs").is_empty());
    std::fs::create_dir(shell.path().join("out.svg")).unwrap();
    signal(&child, "TERM");
    let (ran, draft) = (finish(child), &shell.files()[0]);
    assert!(ran.exits(1, draft).err.contains("is kept in") && shell.read(draft).contains("</svg>"));
}

#[cfg(target_os = "linux")]
#[test]
fn an_access_control_list_outlasts_its_file() {
    use rustix::fs::{XattrFlags, getxattr, setxattr};
    // Version 2, then the owner rw, user 1234 rw, the group nothing, the mask rw and others
    // nothing.
    let entries = [(1, 6, !0), (2, 6, 1234), (4, 0, !0), (16, 6, !0), (32, 0, !0)];
    let words =
        entries.into_iter().flat_map(|(tag, rights, id): (u32, u32, u32)| [tag | rights << 16, id]);
    let list: Vec<u8> = [2].into_iter().chain(words).flat_map(u32::to_le_bytes).collect();
    let (shell, name, mut kept) = (Shell::new(), "system.posix_acl_access", [0; 100]);
    shell.write("out", "old");
    if setxattr(shell.path().join("out"), name, &list, XattrFlags::empty()).is_err() {
        return eprintln!("NOT tested: this file system has no access control lists");
    }
    shell.run("list 4 -o out").ok();
    let len = getxattr(shell.path().join("out"), name, &mut kept[..]).unwrap();
    assert!(kept[..len] == list && shell.read("out").starts_with(".Q.."));
}
