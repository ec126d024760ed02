//! `check`: a verdict only on what it understood.

use crate::shell::Shell;

#[test]
fn check_names_the_first_fault() {
    let shell = Shell::new();
    let ran = shell.pipe("1 3 0 2\n0 2 3 1\n0 0 0 0\n2 0 3 1\n", "check").exits(1, "line 2");
    assert!(ran.out == "2\n" && ran.err.contains("c3 and d2"), "{}", ran.err);
    shell.pipe(".Q..\n...Q\nQ...\n..Q.\n\n.Q..\n...Q\nQ...\n.Q..\n", "check").exits(1, "line 6");
    shell.pipe("2 4 1 3\n", "check --base 0").exits(1, "column 4 is off the board");
    shell.pipe("b4 d3 a2 c2\n", "check").exits(1, "along a row");
    shell.pipe(".Q..\n...Q\nQ...\n....\n", "check").exits(1, "3 queens");
    shell.pipe("1 3 0 2\nhello!\n2 0 3 1\n", "check").fails(2, "line 2");
    shell.pipe(".Q..\n...Q\n", "check").fails(2, "2 of its 4 rows");
    shell.pipe("[[1,3,0,2],[2,0", "check").fails(2, "inside brackets");
}

#[test]
fn what_solvers_print_is_understood() {
    let shell = Shell::new();
    for (text, count) in [
        ("_ Q _ _\n_ _ _ Q\nQ _ _ _\n_ _ Q _\n", 1),
        ("- Q - -\n\n- - - Q\n\nQ - - -\n\n- - Q -\n----\n", 1),
        (
            "+---+---+---+---+\n|   | ♛ |   |   |\n|   |   |   | ♛ |\n| ♛ |   |   |   |\n|   |   | ♛ |   |\n+---+---+---+---+\n",
            1,
        ),
        (",Q,,\n,,,Q\nQ,,,\n,,Q,\n", 1),
        ("0100\n0001\n1000\n0010\n", 1),
        ("0 1 0 0 0 0 0 1 1 0 0 0 0 0 1 0\n0 0 1 0 1 0 0 0 0 0 0 1 0 1 0 0\n", 2),
        (
            "array([[0., 1., 0., 0.],\n [0., 0., 0., 1.],\n [1., 0., 0., 0.],\n [0., 0., 1., 0.]], dtype=float32)\n",
            1,
        ),
        (
            "[[False, True, False, False], [False, False, False, True], [True, False, False, False], [False, False, True, False]]",
            1,
        ),
        (
            "[['.', 'Q', '.', '.'], ['.', '.', '.', 'Q'], ['Q', '.', '.', '.'], ['.', '.', 'Q', '.']]",
            1,
        ),
        ("(1,2) (2,4) (3,1) (4,3)\n{(1, 3), (4, 2), (2, 1), (3, 4)}\n", 2),
        ("0 1\n1 3\n2 0\n3 2\n\n(0, 2)\n(1, 0)\n(2, 3)\n(3, 1)\n", 2),
        ("15863724\n16837425\n", 2),
        ("[1] 2 4 1 3\n[1] 3 1 4 2\n", 2),
        ("1Q2/3Q/Q3/2Q1 2Q1/Q3/3Q/1Q2\n", 2),
        ("[2 4 1 3;3 1 4 2]\n", 2),
        ("[0 1 0 0; 0 0 0 1;\n 1 0 0 0; 0 0 1 0]\n", 1),
        ("[2; 4; 1; 3]\n[3; 1; 4; 2]\n", 2),
        ("2,4,1,3,\n3,1,4,2,\n", 2),
        ("0 1\n1 3\n2 0\n3 2\n\n0 2\n1 0\n2 3\n3 1\n2\n", 2),
        ("246135, 362514, 415263, 531642\n", 4),
        ("Lösung Nr. 1: 2413\nLösung Nr. 2: 3142\nFertig nach 3 µs\n", 2),
        ("第1个解：\n2 4 1 3\n第2个解：\n3 1 4 2\n共2个解。\n", 2),
        ("Решение: 2413\nРешение: 3142\nВсего: 2\n", 2),
        ("Board A: 2413\nBoard B: 3142\n", 2),
        ("Board 1: 15863724\nSolution 2: 16837425\n", 2),
        ("N = 4\nFirst: [1, 3, 0, 2]\nSecond: [2, 0, 3, 1]\nTime: 0.5 s\nTotal: 2\n", 2),
        ("First:\n1 3 0 2\nSecond:\n2 0 3 1\n", 2),
        ("Step 1 done\nStep 2 done\n1 3 0 2\n", 1),
        ("Qs = [2, 4, 1, 3] ;\nQs = [3, 1, 4, 2].\n", 2),
        ("1. 2 4 1 3.\n2. 3 1 4 2.\n", 2),
        ("2413.\n3142.\n", 2),
        ("4\n.Q..\n...Q\nQ...\n..Q.\n\n..Q.\nQ...\n...Q\n.Q..\n2\n", 2),
        ("4\n1 3 0 2\n2 0 3 1\n5\n0 2 4 1 3\n", 3),
        ("Try 1\nTry 2\nहल मिल गया\n[0]\n[1, 3, 0, 2]\n", 2),
        ("0 1\n1 3\n2 0\n3 2\n-----\n0 2\n1 0\n2 3\n3 1\n", 2),
        ("3Q4/6Q1/2Q5/7Q/1Q6/4Q3/Q7/5Q2 w - - 0 1", 1),
        (
            "q = [2, 4, 1, 3];\n----------\nq = array1d(1..4, [3, 1, 4, 2]);\n----------\n==========\n",
            2,
        ),
        ("Qs = [2, 4, 1, 3] ;\n", 1),
        ("Output: [[1,3,0,2]]\n", 1),
        ("1. b4 d3 a2 c1\n2) c4 a3 d2 b1\n", 2),
        (
            "N-Queens for n = 4\nSolution 0, time = 0.01 s\n2 4 1 3\n\nStatistics\n  branches : 1234\n  wall time: 0.02 s\n",
            1,
        ),
        ("2 4 1 3\n3 1 4 2\n2\n", 2),
        ("[\n  [\n    1,\n    3,\n    0,\n    2\n  ]\n]\n", 1),
    ] {
        assert_eq!(
            shell.pipe(text, "check").exits(0, "note: read").out,
            format!("{count}\n"),
            "{text}"
        );
    }
    shell
        .pipe("Solution 1\n2 4 1 3\n-----\nTotal: 1\n", "check")
        .exits(0, r#"skipped 3 lines: ["Solution 1", "-----", "Total: 1"]"#);
    assert_eq!(shell.pipe("[]\n", "check").exits(0, "empty").number(), 0);
    let grids = shell.run("list 10 --limit 3").ok().replace("\n\n", "\n----------\n");
    for open in [".", "-"] {
        assert_eq!(
            shell
                .pipe(format!("----------\n{}----------\n", grids.replace('.', open)), "check")
                .number(),
            3
        );
    }
}

#[test]
fn wrong_boards_are_wrong_in_every_form() {
    let shell = Shell::new();
    for (text, fault) in [
        ("Q Q\nQ Q\n", "a2 and b2"),
        ("Q,,,\nQ,,,\nQ,,,\nQ,,,\n", "along a column"),
        ("|Q| | |\n| | |Q|\n| |Q| |\n", "c2 and b1"),
        ("-Q--\n----\nQ---\n--Q-\n", "3 queens"),
        ("0 1 0 0\n0 0 0 1\n1 0 0 0\n0 0 0 0\n", "3 queens"),
        ("[(0, 1), (1, 3), (2, 0), (2, 2)]", "along a row"),
        ("12345678\n", "a8 and b7"),
        ("0 0 0 0\n", "along a column"),
        ("1Q2/3Q/Q3/3Q\n", "along a column"),
    ] {
        shell.pipe(text, "check").exits(1, fault);
    }
}

#[test]
fn whatever_is_in_doubt_gets_no_verdict() {
    let shell = Shell::new();
    for (text, cause) in [
        ("Q\nQ\nQ\nQ\n", "line 2: one entry"),
        ("[Q][Q]\n[Q][Q]\n", "line 1: one entry"),
        ("1\n3\n0\n2\n", "line 2: one entry"),
        ("Solving 8 queens\n0\n", "no board"),
        ("1\n", "--size 1"),
        ("5\n1 3 0 2\n", "alone on line 1"),
        ("1 3 0 2\n4\n2 0 3 1\n", "alone on line 2"),
        ("First: 2413\nSecond: 1111\n", "line 2 is like a board"),
        ("Board A: 1111\nBoard B: 2413\n", "line 1 is like a board"),
        ("Решение: 2413\nВсего: 1234\n", "line 2 is like a board"),
        ("1 3 0 2\n2 O 3\n", "line 2 is like a board"),
        ("First: 1 3 0 2\nSecond: 2\n", "line 2 is like a board"),
        ("Columns: 1 2 3 4\nSolution: 2 4 1 3\n", "the labels differ"),
        ("SAT\n-1 2 -3 -4 -5 -6 -7 8 9 -10 -11 -12 -13 -14 15 -16 0\n", "SAT solver"),
        ("Answer: 1\nq(1,2) q(2,4) q(3,1) q(4,3)\nSATISFIABLE\n", "line 2"),
        ("[Q_1 = 2, Q_2 = 4, Q_3 = 1, Q_4 = 3]\n", "line 1 is like a board"),
        ("1  2 4 1 3\n2  3 1 4 2\n", "line 1: this could be a serial number"),
        (". X . .\n. . . X\nX . . .\n. . X .\n", "has no queen"),
        ("0 1 0 0\n0 0 0 1\n", "2 of its 4 rows"),
        ("1 7 8 14\n", "too large"),
        ("(0, 1)\n(1, 3)\n(2, 0)\n(3, 2)\n(0, 2)\n(1, 0)\n(2, 3)\n(3, 1)\n", "8 pairs"),
        ("14200\n", "no string of columns"),
        ("Only words\n", "no board"),
        ("", "no board"),
        ("1,3,,0,2\n", "an entry is empty"),
        ("[(0, ), (1, 3), (2, 1), (3, 4), (4, 2)]\n", "an entry is empty"),
        ("[[1,3,0,2],,[2,0,3,1]]\n", "an entry is empty"),
        ("1,3,5,2,4\n3,1,4,2,\n1,4,2,5,3\n", "line 2: this row and the first"),
        ("1 3 0 2\nc4 a3 d2 b1\n", "line 2: this is not like the first"),
        ("0 2 4 1 3\n5 2 4 1 3\n", "line 2: this counts from 1"),
        ("[2 4 1 3\n 3 1 4 2]\n", "several solutions"),
        ("Solution 1: oops\nSolution 2: 2 4 1 3\n", "line 1 is like"),
        ("2 4 1 3\n2 4 one 3\n", "line 2 is like a board"),
        ("2 4 1 3\nSolution 2: 3 1 ?? 2\n", "line 2 is like a board"),
        ("2 4 1 3\nSolution 2 3 1 4 2\n", "line 2 is like a board"),
        ("2 4 1 3\nSolution 2 .Q..\n", "line 2: cannot read"),
        ("2413\n31x42\n", "line 2"),
        ("Solution 1: 15863724\nSolution 2: 1683x425\n", "line 2"),
        ("Solution 1: 15863724\nSolution 2: 168", "line 2"),
        ("15863724\n12345678 bad\n", "line 2"),
        (".Q..\n...Q\n----------\nQ...\n..Q.\n", "2 of its 4 rows"),
        ("2 4 1 3\nKilled\n", "line 2 is like a board"),
        ("2 4 1 3\n0\n3 1 4 2\n", "one entry stands alone on line 2"),
        ("2 4 1 3\n1\n3 1 4 2\n", "closing total"),
    ] {
        let ran = shell.pipe(text, "check");
        assert_eq!(ran.code, Some(2), "{text}");
        ran.fails(2, cause);
    }
}

#[test]
fn no_cut_list_passes_unless_it_ends_with_a_whole_solution() {
    let shell = Shell::new();
    for format in ["columns", "columns --base 1", "grid", "algebraic", "jsonl"] {
        let list = shell.run(&format!("list 6 --limit 3 -f {format}")).ok();
        let each = list.len().div_ceil(3);
        for cut in each + 1..list.len() {
            let ran = shell.pipe(&list[..cut], "check");
            let is_whole = list[..cut].trim_end().len() % each == list.trim_end().len() % each;
            assert_eq!(
                ran.code,
                Some(if is_whole { 0 } else { 2 }),
                "{:?}: {}",
                &list[..cut],
                ran.err
            );
        }
    }
}

#[test]
fn distinct_names_both_lines_and_knows_a_whole_list() {
    let shell = Shell::new();
    let repeat = "1 3 0 2\n2 0 3 1\n1 3 0 2\n";
    assert_eq!(shell.pipe(repeat, "check").number(), 3);
    shell
        .pipe(repeat, "check --distinct")
        .exits(1, "line 3 (solution 3): it repeats the solution on line 1");
    shell
        .pipe(shell.run("list 11 -f leetcode").ok(), "check --distinct")
        .exits(0, "2680 of the 2680 solutions");
    shell.pipe("1 3 0 2\n", "check --distinct").exits(0, "1 of the 2 solutions");
}

#[test]
fn all_wants_every_solution_once_and_names_one_that_is_missing() {
    let shell = Shell::new();
    for board in ["", "--queens a8", "--blocked a1-h8"] {
        let list = shell.run(&format!("list 8 {board} -f columns --base 1")).ok();
        let (lines, check) = (Vec::from_iter(list.split_inclusive('\n')), format!("check {board}"));
        assert_eq!(shell.pipe(&list, &format!("{check} --all")).number(), lines.len() as u128);
        let cut = [&lines[..1], &lines[2..]].concat().concat();
        shell.pipe(&cut, &format!("{check} --all")).exits(1, &format!("columns are {}", lines[1]));
        shell.pipe(cut + lines[0], &format!("{check} --all")).exits(1, "repeats");
    }
    let crash =
        shell.run("list 8 --limit 3 -f columns").ok() + "Segmentation fault after 3 solutions\n";
    shell.pipe(&crash, "check").exits(0, "3 of the 92");
    shell.write("puzzle", "Q...\n....\n....\n....\n");
    assert_eq!(shell.pipe("[]", "check --all --board puzzle").number(), 0);
    shell.pipe("[]", "check --all").fails(2, "no size");
    shell.pipe(shell.run("list 17 --limit 1").ok(), "check --all").fails(2, "up to 20000000");
}

#[test]
fn a_stated_size_holds_for_every_board() {
    let shell = Shell::new();
    assert_eq!(
        shell.pipe("1 3 0 2\n0 2 4 1 3\n", "check --size 4").exits(1, "has size 5").out,
        "1\n"
    );
    shell.pipe("1 3 0 2\n2 0 3 1\n", "check --all --size 5").exits(1, "has size 4");
    assert_eq!(shell.pipe("[]", "check --all --size 3").number(), 0);
    shell.pipe("[]", "check --all --size 4").exits(1, "is missing");
    shell.pipe("[]", "check --all --size 4 --queens a1").ok();
    assert_eq!(shell.pipe("0\n", "check --all --size 1").number(), 1);
    shell.pipe("0\n", "check --all --size 8").fails(2, "no board");
    shell.pipe("0\n", "check --all 8").fails(2, "--size 8");
    shell.write("puzzle", "....\n".repeat(4));
    shell.pipe("1 3 0 2\n", "check --size 5 --board puzzle").fails(2, "size");
}

#[test]
fn unique_takes_images_as_one() {
    let shell = Shell::new();
    let twelve = shell.run("list 8 --unique -f columns").ok();
    let mirrored = |line: &str| line.chars().rev().collect::<String>() + "\n";
    let turned: String = twelve.lines().map(mirrored).collect();
    assert_eq!(
        shell.pipe(&turned, "check --all --unique").exits(0, "12 of the 12 unique").number(),
        12
    );
    let (first, others) = twelve.split_once('\n').unwrap();
    shell.pipe(others, "check --all --unique").exits(1, &format!("columns are {first}"));
    let with_image = twelve.clone() + &mirrored(first);
    shell.pipe(&with_image, "check --distinct").ok();
    shell.pipe(&with_image, "check --distinct --unique").exits(1, "repeats the solution on line 1");
    let all = shell.run("list 8 -f columns").ok();
    assert_eq!(shell.pipe(all, "check --distinct --unique").exits(1, "80 of 92").out, "12\n");
    shell.pipe(&twelve, "check --unique").fails(2, "--all");
    shell.pipe(&twelve, "check --all --unique --queens a1").fails(2, "--queens");
}

#[test]
fn a_line_is_skipped_only_if_it_has_a_stated_shape() {
    let shell = Shell::new();
    for text in [
        "[1, 3, 0, 2]\n[0, 2, None, None]\n",
        "_ Q _ _\n_ _ _ Q\nQ _ _ _\n_ _ Q _\n\n_ _ _ _\n_ _ _ _\n_ _ _ _\n_ _ _ _\n",
        ",Q,,\n,,,Q\nQ,,,\n,,Q,\n,,,\n,,,\n,,,\n,,,\n",
        "1 3 0 2\n[np.int64(0), np.int64(1), np.int64(2), np.int64(3)]\n",
        "Solution 1: [1, 3, 0, 2]\nSolution 2: None\n",
        "Solution 1: [1, 3, 0, 2]\nSolution 2: missing\n",
        "Solution 1\n1 3 0 2\nSolution 2\n",
        "Solution 1: 1 3 0 2\nSolution 2",
        "Solution 1: 1 3 0 2\nSolution 2: row0=1 row1=1 row2=1 row3=1\n",
        "Enter N: Solution 1\n1 3 0 2\nSolution 2\n",
        "- Q - -\n- - - Q\nQ - - -\n- - Q -\n\n- - -",
        "Attempt 1\nAttempt 2\n1 3 0 2\nAttempt 3\n2 0 3 1\n",
        "Board 1:\nBoard 2: 1 3 0 2\n",
        "#DIV/0!,4,1,3\n3,1,4,2\n",
        "1 3 0 2\n% 0 3 1\n",
        "Answer: 1\n1 3 0 2\nAnswer: 2\n",
        "Valid arrangement 1: 1 3 0 2\nValid arrangement 2: timeout\n",
        "Queens: 1 3 0 2\nQueens: 2\n",
        "Queen positions: 1 3 0 2\nQueen positions:\n",
        "q = \nq = 1 3 0 2\n",
        "Solution: 1 3 0 2\nSolution: 2 0 3 1\nSolution: 2\n",
        "# Solution 1\n1 3 0 2\n# Solution 2\n",
        "1 3 0 2\nTraceback (most recent call last):\n",
        "1 3 0 2\nIndexError: list index out of range\n",
        "1 3 0 2\nSegmentation fault (core dumped)\n",
        "1 3 0 2\n2 0 Terminated by signal\n",
        "0100\n0001\n1000\n0010\n\n0001\n",
        "1 3 0 2\n2 0 3 1\n02\n",
        "[1,3,0,2]\n[]\n",
        "[[],[1,3,0,2]]\n",
        "1Q2/3Q/Q3/2Q1 None\n",
        "_ _ _ _\n_ _ _ _\n_ _ _ _\n_ _ _ _\n\n_ Q _ _\n_ _ _ Q\nQ _ _ _\n_ _ Q _\n",
    ] {
        shell.pipe(text, "check").fails(2, "line ");
    }
    assert_eq!(
        shell.pipe("Board 1: 12345678\nBoard 2: 15863724\n", "check").exits(1, "1 of 2").out,
        "1\n"
    );
    for text in [
        "00010\n01000\n00001\n00100\n10000\n\n00001\n00100\n10000\n00010\n01000\n",
        "Board: 4x4\nAnswer: 1\n1 3 0 2\nAnswer: 2\n2 0 3 1\nResult: 2 solutions\nTime: 0.5sec\n",
        "Enter N: Solution 1\n1 3 0 2\nSolution 2\n2 0 3 1\n",
        "Solution 1: 1 3 0 2\nSolution 2: 2 0 3 1\nNodes visited: 17\n",
        ".Q..\n...Q\nQ...\n..Q.\n---\n..Q.\nQ...\n...Q\n.Q..\n---",
        "# 4 queens\n% seed 1\n# Solution 1\n1 3 0 2\n# Solution 2\n2 0 3 1\n",
        "1.\n1 3 0 2\n2.\n2 0 3 1\nQ(4) = 2\n",
        "Output:\nSolution 1:\nBoard:\n1 3 0 2\nSolution 2\nBoard:\n2 0 3 1\n",
        "# made by me [v2]\n=== Solution 1 ===\n1 3 0 2\n% time elapsed: 0.1 s\nSolution 2:\n[2, 0, 3, 1];\n",
        "Solving 4-Queens on a 4x4 board...\n#1 2413\n#2 3142\nFound 2 solutions in 3ms.\n  - conflicts : 0\nStatus: OPTIMAL\nTotal 2\nResult: 2\n",
    ] {
        assert_eq!(shell.pipe(text, "check").number(), 2, "{text}");
    }
    assert_eq!(
        shell.pipe("\nq = [2, 4, 1, 3];\n\nq = [3, 1, 4, 2];\n", "check --strict").number(),
        2
    );
    for line in ["# note", "-----", "Total: 1", "1"] {
        shell.pipe(format!("1 3 0 2\n{line}\n"), "check --strict").fails(2, "line 2");
    }
}

#[test]
fn a_solution_must_keep_the_constraints() {
    let shell = Shell::new();
    shell.write("puzzle", ".Q..\n....\n....\n...X\n");
    shell.write("padded.csv", ",Q,\n");
    for flags in ["--board puzzle", "--board padded.csv", "--queens b4", "--blocked c4"] {
        assert_eq!(shell.pipe("1 3 0 2\n", &format!("check {flags}")).number(), 1);
        shell
            .pipe("1 3 0 2\n2 0 3 1\n", &format!("check {flags}"))
            .exits(1, "line 2 (solution 2): it ");
    }
    shell.pipe("0 2 4 1 3\n", "check --board puzzle").exits(1, "the board has size 4");
    shell.pipe("1 3 0 2\n", "check --queens h8").fails(2, "off the 4 by 4 board");
    shell.pipe("1 3 0 2\n", "check --board -").fails(2, "both");
}

#[cfg(target_os = "linux")]
#[test]
fn the_longest_lines_need_little_memory() {
    let shell = Shell::new();
    let check = |text: String| {
        shell.write("long", text);
        crate::shell::finish(shell.script("ulimit -v 250000; exec $0 check long"))
    };
    for entry in ["2 ", "a1 ", "7", "Q ", ".. ", "word "] {
        check(entry.repeat(16_000_000 / entry.len())).fails(2, "line 1");
    }
    // The even columns and then the odd ones solve this size.
    let columns = (1..1_000_000).step_by(2).chain((0..1_000_000).step_by(2));
    assert_eq!(check(columns.map(|column| format!("{column} ")).collect()).number(), 1);
}

#[test]
fn ordinary_headings_and_totals_are_text_around_boards_of_every_form() {
    let shell = Shell::new();
    let text = [
        "6-Queens",
        "row1,row2,row3,row4,row5,row6",
        "q_0;q_1;q_2;q_3;q_4;q_5",
        "Total solutions for N=6: 4",
        "Found 4 solution(s)",
        "[INFO] Solving the 6 x 6 board (backtracking), 2027-01-02 12:00:07",
        "time (s): 0.04",
        "Solutions: 4 (1 unique)",
        "Found 4 solutions (100%)",
        "solve(6) = 4",
        "Enter N (4-12):",
        "Enter N (>= 4):",
    ];
    for format in ["columns", "csv", "grid", "algebraic", "jsonl", "leetcode"] {
        let list = shell.run(&format!("list 6 -f {format}")).ok();
        for line in text {
            let ran = shell.pipe(format!("{line}\n{list}\nAnd {line}\n"), "check --all");
            assert_eq!(ran.out, "4\n", "{format}, {line}: {}", ran.err);
        }
    }
}

#[test]
fn text_that_is_refused_can_be_made_a_comment_as_the_message_says() {
    let shell = Shell::new();
    for line in ["Killed", "Depth 2 3", "Valid: true", "Halfway\n2 0 3 1"] {
        shell.pipe(format!("1 3 0 2\n{line}\n"), "check").fails(2, "put `# ` in front");
        shell.pipe(format!("1 3 0 2\n# {line}\n"), "check").ok();
    }
}

#[test]
fn matrices_are_read_as_numpy_saves_them_but_not_with_other_tokens() {
    let (shell, flat) = (Shell::new(), "0 1 0 0 0 0 0 1 1 0 0 0 0 0 1 0\n");
    for [empty, queen] in
        [["0.000000000000000000e+00", "1.000000000000000000e+00"], ["0E+00", "1E+00"]]
    {
        let entries = flat.split_whitespace().map(|bit| if bit == "1" { queen } else { empty });
        assert_eq!(shell.pipe(Vec::from_iter(entries).join(" "), "check").number(), 1);
    }
    let tokens = flat.replace('1', "2").replace('0', "1");
    shell.pipe(tokens, "check --all --size 4").fails(2, "0 for empty and 1 for a queen");
}

#[test]
fn an_empty_list_is_right_only_if_its_board_has_no_solution() {
    let shell = Shell::new();
    for board in ["--size 6", "--size 0", "--size 1000", "--size 4 --queens b4"] {
        shell.pipe("[]", &format!("check {board}")).exits(1, "the list is empty, but");
    }
    for board in ["--size 3", "--size 4 --queens a4"] {
        assert_eq!(shell.pipe("[]", &format!("check {board}")).number(), 0);
        assert_eq!(shell.pipe("", &format!("check --all {board}")).number(), 0);
    }
    shell.pipe("", "check --all --size 4").fails(2, "no board");
    shell.pipe("Killed\n", "check --all --size 3").fails(2, "failure");
    for text in ["QOO\nOOQ\nOQO\n", "Found 5 solutions\n", "Usage: solver N\n"] {
        shell.pipe(text, "check --all --size 3").fails(2, "no board");
    }
    shell.pipe("[]", "check --queens a1").fails(2, "no size");
}
