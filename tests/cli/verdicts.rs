//! Every command reads what is stored in one way, and gives the same verdict on it.

use nqueens::{Batch, Board, Counter, Family, Shape};

use crate::ledger::falsify;
use crate::questions::puzzle;
use crate::shell::{Shell, finish, seal};

const BOTH_10: &str = "# all solutions\n10 724\n# unique solutions\n10 92\n";
const BOTH_12: &str = "# all solutions\n12 14200\n# unique solutions\n12 1787\n";

/// A shell in which these commands have succeeded.
fn after(commands: &[&str]) -> Shell {
    let shell = Shell::new();
    std::fs::create_dir(shell.path().join("q")).unwrap();
    commands.iter().for_each(|command| _ = shell.run(command).ok());
    shell
}

#[test]
fn skip_supplies_work_and_hides_no_question() {
    let shell = after(&[
        "count 12 --shard 0/2 --ledger old",
        "count 11..12 --unique --ledger-dir q --shard 1/2",
    ]);
    let old = shell.read("old");
    let all = "# all solutions\n12 14200\n# unique solutions\n11 341\n12 1787\n";
    for command in ["count --ledger-dir q --skip old", "count --ledger-dir q --skip old", "merge q"]
    {
        assert_eq!(shell.run(command).ok(), all);
    }
    assert_eq!(shell.read("old"), old);
    assert_eq!(shell.run("merge q --report --json").json()[0]["repeated_units"], 0);
    shell.run("count 11 --ledger-dir q --skip old").fails(2, "another job");
}

#[test]
fn a_shard_under_the_name_of_the_whole_job_is_not_taken_for_it() {
    let shell = after(&["count 12 --shard 0/2 --ledger q/q12.ledger"]);
    assert_eq!(shell.run("count 12 --ledger-dir q").number(), 14200);
    assert_eq!(shell.run("merge q").ok(), "12 14200\n");
}

#[test]
fn a_fault_in_a_folder_fails_every_command_that_it_touches() {
    let shell = after(&["count 8 --ledger a", "count 9 --ledger b", "count 7 --ledger-dir q"]);
    shell.write("q/both.ledger", shell.read("a") + &shell.read("b"));
    let shard = |n| format!("count {n} --ledger-dir q --shard 0/2");
    for command in [
        "merge q",
        "status q",
        "audit q",
        "count --ledger-dir q",
        "count 7 --ledger-dir q",
        &shard(8),
    ] {
        shell.run(command).exits(2, "the header of another job");
    }
    shell.run(&shard(7)).ok();

    let shell = after(&["count 7..8 --ledger-dir q --shard 0/2"]);
    shell.write("q/queue.nqueens", shell.read("q/queue.nqueens").replace("n=7", "n=6"));
    for command in
        ["merge q", "count --ledger-dir q --shard 1/2", &shard(8), "count --ledger-dir q --dry-run"]
    {
        shell.run(command).exits(2, "line 1 is damaged");
    }
}

#[test]
fn no_order_of_files_chooses_among_the_questions_of_their_runs() {
    let shell =
        after(&["count 10 --shard 0/2 --unique --ledger d0", "count 10 --shard 1/2 --ledger d1"]);
    for order in ["d0 d1", "d1 d0"] {
        for command in [
            &format!("merge {order} -o m"),
            "merge m",
            "count --ledger m",
            &format!("count --skip {order}"),
        ] {
            assert_eq!(shell.run(command).ok(), BOTH_10, "{command}");
        }
    }
    assert_eq!(shell.run("merge m --unique").number(), 92);
    assert_eq!(shell.run("count 10 --ledger m").number(), 724);
}

#[test]
fn damage_to_the_note_of_a_run_gives_no_bare_number() {
    let shell = after(&["count 12 --unique --ledger f"]);
    let ledger = shell.read("f");
    let start = ledger.find("\nrun ").unwrap() + 1;
    for at in (start..start + ledger[start..].find('\n').unwrap()).step_by(5) {
        shell.write("f", format!("{}~{}", &ledger[..at], &ledger[at + 1..]));
        for command in ["merge f", "count --ledger f"] {
            assert_eq!(shell.run(command).exits(0, "line 2 is damaged").out, BOTH_12);
        }
    }
}

#[test]
fn a_file_is_one_question_however_its_path_is_spelled() {
    let shell = Shell::new();
    for (column, path) in [(0, "a.txt"), (1, "./a.txt")] {
        shell.write("a.txt", puzzle(column));
        shell.run(&format!("count --boards {path} --ledger-dir q")).ok();
    }
    assert_eq!(shell.run("merge q").ok(), "1 ./a.txt\n");
}

#[test]
fn counted_twice_means_that_two_counts_were_compared() {
    let shell = after(&["count 12 --ledger a", "merge a -o m"]);
    let repeated = |ledgers: &str| {
        let job = shell.run(&format!("merge {ledgers} --report --json")).json().remove(0);
        ["repeated_units", "repeated_on_other_host", "repeated_with_other_kernel"]
            .map(|name| job[name].as_u64().unwrap())
    };
    let merged = shell.read("m");
    shell.write("m", &merged[..merged.find("done").unwrap()]);
    shell.run("count --ledger m").ok();
    shell.run("merge m -o again").ok();
    assert_eq!([repeated("m"), repeated("again")], [[0; 3]; 2]);

    shell.run("count 12 --ledger b --shard 0/2").ok();
    let elsewhere = |line: &str| match line.rsplit_once(' ').unwrap().0 {
        run if run.starts_with("run") => seal(&run.replace(" host=", " host=other-")),
        other => seal(other),
    };
    shell.write("b", shell.read("b").lines().map(elsewhere).collect::<String>());
    let page = shell.run("merge a b -o ab --report").ok();
    assert!(page.contains("28 on another host, 0 with another kernel"), "{page}");
    assert_eq!([repeated("a b"), repeated("ab"), repeated("ab b")], [[28, 28, 0]; 3]);
}

#[cfg(unix)]
#[test]
fn ledgers_that_disagree_fail_every_command_and_name_the_one_that_settles_it() {
    let shell = after(&["count 12 --shard 0/2 --ledger q/a", "count 12 --shard 0/2 --ledger b"]);
    let (wrong, line) = falsify(&shell.read("b"));
    shell.write("q/it's $(b)", wrong);
    for command in [
        "merge q",
        "status q",
        "audit q --unit 0",
        "count --ledger-dir q",
        "count 12 --ledger-dir q --shard 1/2",
    ] {
        let ran = shell.run(command).exits(1, "disagree");
        assert!(!ran.out.contains("finished") && !ran.out.contains("none differs"), "{}", ran.out);
        let advice = ran.err.split('`').find(|part| part.starts_with("nqueens audit")).unwrap();
        let settled = finish(shell.script(&advice.replacen("nqueens", "$0", 1)));
        settled.exits(1, &format!("it's $(b) line {line}: unit"));
    }
}

#[test]
fn a_run_that_failed_its_own_audit_gives_no_total_until_its_work_is_redone() {
    let shell = after(&["count 12 --ledger l"]);
    let ledger = shell.read("l");
    let id = &ledger.split_once(" id=").unwrap().1[..8];
    let fault = seal(&format!("fault runs={id} host=h1 kernel=avx2 unit=3 recorded=9 recounted=8"));
    shell.write("l", ledger.clone() + &fault + &seal("wall 1 recounted=4 memory-faults=2"));
    shell.write("copy", &ledger);
    for command in ["merge l copy", "merge l -o m", "audit l"] {
        let ran = shell.run(command).exits(1, "on h1 with the avx2 kernel counted unit 3");
        assert!(ran.err.contains("resume the count of l") && !ran.out.contains("14200"));
    }
    shell.run("merge copy -o l").fails(2, "it notes that");
    let status = shell.run("status l").exits(1, "55 units must be counted again").out;
    assert!(
        status.contains("recounted 4 units") && status.contains("2 tables changed"),
        "{status}"
    );

    assert_eq!(shell.run("count --ledger l").exits(0, "55 units").number(), 14200);
    shell.run("merge l copy -o m").ok();
    assert!(shell.run("merge m --report").ok().contains("counted unit 3 as 9"));
    let hosts = shell.run("status m copy --json").json().remove(0)["self_checks"].take();
    let of_h1 = hosts.as_array().unwrap().iter().find(|host| host["host"] == "h1").unwrap();
    assert_eq!(of_h1["wrong"][0]["unit"], 3);
}

/// A finished ledger with a wrong count, and then the same with its run's finding.
fn before_and_after_a_finding(ledger: &str) -> [String; 2] {
    let (wrong, _) = falsify(ledger);
    let id = &ledger.split_once(" id=").unwrap().1[..8];
    let fault = seal(&format!("fault runs={id} host=h1 kernel=avx2 unit=0 recorded=9 recounted=8"));
    [wrong.clone(), wrong + &fault]
}

#[test]
fn a_copy_that_has_met_its_finding_keeps_it() {
    let shell = after(&["count 12 --blocked c3 --algorithm backtrack --ledger l"]);
    let [copy, failed] = before_and_after_a_finding(&shell.read("l"));
    for is_repaired in [false, true] {
        shell.write("copy", &copy);
        shell.write("l", &failed);
        if is_repaired {
            shell.run("count --ledger l").exits(0, "counted again");
            assert_eq!(shell.run("merge l -o l2").number(), 12972);
            shell.write("l2", shell.read("l"));
            assert_eq!(shell.run("merge l -o l2").number(), 12972);
        }
        assert_eq!(shell.run("count --ledger copy --skip l").out, "12972\n");
        if is_repaired {
            shell.run("merge copy").fails(1, "must be counted again");
        }
        assert_eq!(shell.run("count --ledger copy").out, "12972\n");
        assert_eq!(shell.run("merge copy").number(), 12972);
    }
}

#[test]
fn a_shard_in_a_folder_heeds_the_finding_in_any_copy_of_its_ledger() {
    let shell =
        after(&["count 12 --ledger-dir q --shard 0/2", "count 12 --ledger-dir q --shard 1/2"]);
    let own = "q/q12-shard-0-of-2.ledger";
    let [copy, failed] = before_and_after_a_finding(&shell.read(own));
    shell.write("q/backup.ledger", copy);
    shell.write(own, failed);
    shell.run("count --ledger-dir q --shard 0/2").exits(0, "shard 0/2 is done");
    assert_eq!(shell.run("merge q").ok(), "12 14200\n");
}

#[test]
fn the_advice_for_a_shards_ledger_answers_the_question_that_was_asked() {
    let shell = after(&["count 11 --shard 0/2 --ledger f"]);
    let refusal = shell.run("count 11 --unique --ledger f").exits(2, "no total").err;
    let advice = refusal.split('`').find(|part| part.contains("NEW")).unwrap();
    assert_eq!(shell.run(advice.strip_prefix("nqueens ").unwrap()).number(), 341);
}

#[cfg(unix)]
#[test]
fn a_closed_pipe_does_not_finish_a_queue() {
    let shell = Shell::new();
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    finish(shell.command("count 8..16 --ledger-dir p").stdout(writer).spawn().unwrap())
        .exits(3, "n = 9");
}

#[test]
fn a_batch_is_unique_whichever_of_its_parts_says_so() {
    let family = Family::default().with(Board::new(8).unwrap(), Shape::Total);
    let (plain, unique) = (Counter::default(), Counter::default().unique(true));
    let made_unique = family.clone().made_unique().unwrap().with_method_of(&plain);
    for batch in [Batch::new(family, &unique), Batch::new(made_unique, &plain)] {
        let (question, reply) = batch.run(|_, counter| counter.run()).next().unwrap();
        assert!(question.is_unique() && reply.unwrap().unwrap().answer.total == 12);
    }
    let table =
        Batch::new(Family::default().with(Board::new(8).unwrap(), Shape::ByColumn), &unique);
    assert!(table.run(|_, counter| counter.run()).all(|(_, reply)| reply.is_err()));
}

#[test]
fn a_command_says_what_it_has_not_done_and_does_nothing_else() {
    let shell = after(&["count 12 --ledger-dir q --shard 0/2"]);
    shell.run("merge q -o m").fails(3, "m is not written");
    shell.run("count 12 --ledger-dir q --shard 1/2").ok();
    assert_eq!(shell.run("count 12 --ledger-dir q --shard 0/1").number(), 14200);

    assert!(shell.run("count 20 --fixed-by half-turn --dry-run").ok().contains("backtrack"));
    shell
        .run("count 8 --fixed-by half-turn --queens a1 --dry-run")
        .fails(2, "without placed queens");
    for command in ["list 4 -o a.svg", "merge q -o a.SVG", "scale 8 --csv a.svg"] {
        shell.run(command).fails(2, "is text");
    }
    assert_eq!(shell.files(), ["q"]);
}

#[test]
fn a_finished_ledger_keeps_a_later_question() {
    for order in [["", "--unique"], ["--unique", ""]] {
        let shell = Shell::new();
        order
            .iter()
            .for_each(|option| _ = shell.run(&format!("count 10 --ledger f {option}")).ok());
        let stored = shell.read("f");
        for command in ["merge f", "count --ledger f"] {
            assert_eq!(shell.run(command).ok(), BOTH_10);
        }
        assert_eq!(shell.read("f"), stored, "a question is noted once");
    }
}

#[test]
fn a_size_asks_for_a_total_which_the_ledger_of_a_shard_cannot_give() {
    let shell = after(&["count 11 --shard 0/2 --ledger f"]);
    let refusal = shell.run("count 11 --ledger f").fails(2, "shard 0/2").err;
    let commands = Vec::from_iter(refusal.split('`').filter_map(|it| it.strip_prefix("nqueens ")));
    assert_eq!(shell.run(commands[0]).ok(), "");
    assert_eq!(shell.run(commands[1]).number(), 2680);
}
