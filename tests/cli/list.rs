//! `list` and `check`.

use crate::shell::{COUNTS, Shell, await_until, finish, signal, utf16};

#[test]
fn formats_show_the_same_picture() {
    let shell = Shell::new();
    for (args, expected) in [
        ("4", ".Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...\n...Q\n.Q..\n"),
        (
            "4 -f leetcode",
            "[[\".Q..\",\"...Q\",\"Q...\",\"..Q.\"],[\"..Q.\",\"Q...\",\"...Q\",\".Q..\"]]\n",
        ),
        ("4 -f leetcode --limit 1", "[[\".Q..\",\"...Q\",\"Q...\",\"..Q.\"]]\n"),
        ("4 -f leetcode --limit 0", "[]\n"),
        ("3 -f leetcode", "[]\n"),
        ("0 -f leetcode", "[[]]\n"),
        ("1 -f leetcode", "[[\"Q\"]]\n"),
        ("4 -f jsonl", "[1,3,0,2]\n[2,0,3,1]\n"),
        ("4 -f columns --base 1", "2 4 1 3\n3 1 4 2\n"),
        ("4 -f algebraic", "b4 d3 a2 c1\nc4 a3 d2 b1\n"),
        ("4 -f algebraic --queens c4", "c4 a3 d2 b1\n"),
        ("3", ""),
    ] {
        assert_eq!(shell.run(&format!("list {args}")).ok(), expected, "{args}");
    }
}

#[test]
fn the_first_solution_of_30_matches_oeis() {
    // A141843.
    let first =
        "1 3 5 2 4 9 11 13 15 7 23 26 28 25 22 24 30 27 29 16 12 10 8 6 18 20 17 14 21 19\n";
    assert_eq!(Shell::new().run("list 30 --limit 1 -f columns --base 1").ok(), first);
}

#[test]
fn every_format_survives_check() {
    let shell = Shell::new();
    for format in ["grid", "leetcode", "jsonl", "columns", "columns --base 1", "algebraic"] {
        for (board, count) in [
            ("1", 1),
            ("10", COUNTS[10]),
            ("8 --queens b4,d5", 2),
            ("32 --limit 5 --queens af32", 5),
        ] {
            let list = shell.run(&format!("list {board} -f {format}")).ok();
            let check = if board == "1" { "check --size 1" } else { "check" };
            assert_eq!(shell.pipe(&list, check).number(), count, "{board} {format}");
            assert_eq!(
                shell.pipe(utf16(list.replace('\n', "\r\n").trim_end()), check).number(),
                count,
                "{board} {format}"
            );
        }
    }
    assert_eq!(shell.pipe("[[]]\n", "check").number(), 1);
    assert_eq!(shell.pipe("[0, 4, 7, 5, 2, 6, 1, 3]\n\n1,3,0,2\n", "check").number(), 2);
}

#[cfg(unix)]
#[test]
fn head_ends_an_endless_list_quietly() {
    let ran = finish(Shell::new().script("($0 list 22 -f columns; echo $? >&2) | head -n 1"));
    assert_eq!((ran.out.lines().count(), &*ran.err), (1, "0\n"));
}

#[cfg(unix)]
#[test]
fn an_output_file_is_whole_or_untouched() {
    let shell = Shell::new();
    assert_eq!(shell.run("list 4 -f columns -o out").ok(), "");
    let whole = "1 3 0 2\n2 0 3 1\n";
    assert_eq!(shell.read("out"), whole);

    let child = shell.spawn("list 28 -f columns -o out");
    await_until(|| shell.files().len() == 2);
    signal(&child, "TERM");
    finish(child).fails(3, "not written");
    finish(shell.script("ulimit -f 8; exec $0 list 12 -o out")).fails(1, "cannot write");
    shell.run("list 8 --queens a1 --unique -o out").fails(2, "unique");
    shell.run("list 8 -o missing/out").fails(2, "missing/out");
    assert_eq!((shell.files(), shell.read("out")), (vec!["out".to_owned()], whole.to_owned()));

    finish(shell.script("$0 list 4 -f columns -o /dev/stdout >>out")).ok();
    assert_eq!(shell.read("out"), whole.repeat(2));
}

#[cfg(unix)]
#[test]
fn links_and_descriptors_are_written_through() {
    let (shell, whole) = (Shell::new(), "1 3 0 2\n2 0 3 1\n");
    finish(shell.script("ln -s later link; $0 list 4 -f columns -o link; test -L link")).ok();
    assert_eq!(shell.read("later"), whole);
    let own = if cfg!(target_os = "linux") { "/proc/self/fd/1" } else { "/dev/fd/1" };
    for path in ["/dev/stdout", own, "to-stdout"] {
        finish(shell.script(&format!(
            "ln -sf /dev/stdout to-stdout; (echo a; $0 list 4 -f columns -o {path}; echo b) >out"
        )))
        .ok();
        assert_eq!(shell.read("out"), format!("a\n{whole}b\n"), "{path}");
    }
}

#[cfg(unix)]
#[test]
fn a_draft_is_no_more_readable_than_the_file_it_replaces() {
    use std::os::unix::fs::PermissionsExt;
    let shell = Shell::new();
    let mode =
        |name: &str| shell.path().join(name).metadata().unwrap().permissions().mode() & 0o777;
    finish(shell.script("touch out; chmod 640 out")).ok();
    let child = shell.spawn("list 28 -o out");
    await_until(|| shell.files().len() == 2);
    assert_eq!(mode(&shell.files()[0]), 0o600);
    signal(&child, "TERM");
    finish(child).fails(3, "not written");
    shell.run("list 4 -o out").ok();
    assert_eq!(mode("out"), 0o640);
}

#[cfg(unix)]
#[test]
fn no_output_replaces_an_input() {
    let (shell, puzzle) = (Shell::new(), ".Q..\n....\n....\n....\n");
    shell.write("p.txt", puzzle);
    shell.run("count 8 --ledger l").ok();
    for command in [
        "$0 list --board p.txt -o ./p.txt",
        "$0 list --board - -o p.txt <p.txt",
        "ln -s p.txt p.svg; $0 count --board p.txt --by-square --plot p.svg",
        "$0 merge l -o l",
    ] {
        finish(shell.script(command)).fails(2, "is an input");
    }
    assert_eq!(shell.read("p.txt"), puzzle);
}

#[test]
fn solutions_that_a_turn_fixes_are_those_of_the_whole_list_in_its_order() {
    let shell = Shell::new();
    let list = |options: String| -> Vec<Vec<usize>> {
        let lines = shell.run(&format!("list {options} -f columns")).ok();
        let columns = |line: &str| line.split_whitespace().map(|c| c.parse().unwrap()).collect();
        lines.lines().map(columns).collect()
    };
    let is_fixed = |turn, columns: &[usize]| {
        let opposite = |line: usize| columns.len() - 1 - line;
        columns.iter().enumerate().all(|(row, &column)| match turn {
            "half-turn" => columns[opposite(row)] == opposite(column),
            _ => columns[column] == opposite(row),
        })
    };
    for turn in ["half-turn", "quarter-turn"] {
        for unique in ["", "--unique"] {
            for n in [0, 1, 2, 4, 5, 8, 12, 13] {
                let mut expected = list(format!("{n} {unique}"));
                expected.retain(|columns| is_fixed(turn, columns));
                let options = format!("{n} {unique} --fixed-by {turn}");
                assert_eq!(shell.run(&format!("count {options}")).number(), expected.len() as u128);
                assert_eq!(list(options), expected, "{n} {turn} {unique}");
            }
        }
    }
    // Here the top rows are no longer left to the search.
    for (options, turn, len) in
        [("32", "quarter-turn", 406_784), ("24 --limit 99999", "half-turn", 99_999)]
    {
        let solutions = list(format!("{options} --fixed-by {turn} -t 3"));
        assert!(solutions.len() == len && solutions.is_sorted_by(|a, b| a < b));
        assert!(solutions.iter().all(|columns| is_fixed(turn, columns)));
    }
    let any = shell.run("list 31 --fixed-by half-turn --any -f columns").ok();
    assert_eq!(shell.pipe(&any, "check").number(), 1);
    assert_eq!(
        shell.run("list 8 --fixed-by half-turn --limit 1 -f columns --base 1").ok(),
        "3 5 2 8 1 7 4 6\n"
    );
    assert_eq!(shell.run("count 12 --fixed-by quarter-turn --unique").number(), 4);
    shell.run("list 33 --fixed-by half-turn").fails(2, "up to n = 32");
    shell.run("list 8 --fixed-by half-turn --blocked a1").fails(2, "blocked squares");
}

#[test]
fn the_ending_of_the_output_gives_the_format_unless_one_is_named() {
    let shell = Shell::new();
    for (options, start) in [
        ("a.csv", "1,3,0,2\n2,0,3,1\n"),
        ("a.CSV --base 1", "2,4,1,3\n"),
        ("a.json", "[[\".Q..\","),
        ("a.jsonl", "[1,3,0,2]\n"),
        ("a.txt", ".Q..\n"),
        ("b.csv --format columns", "1 3 0 2\n"),
    ] {
        let name = options.split(' ').next().unwrap();
        shell.run(&format!("list 4 -o {options}")).ok();
        assert!(shell.read(name).starts_with(start), "{options}");
        assert_eq!(shell.run(&format!("check {name} --all")).number(), 2);
    }
    shell.run("list 4 -o a.npy").fails(2, "cannot be written as .npy");
    assert!(!shell.files().iter().any(|name| name.contains("npy")));
}
